{
  const player = document.querySelector(".player");
  const plays = JSON.parse(player.dataset.plays);
  const blocks = [...player.querySelectorAll(".block")];
  const letters = blocks.map((block) => block.textContent);
  const slider = player.querySelector("[type=range]");
  const playButton = player.querySelector("[data-play]");
  let stacks, timer;

  const describe = (move) => {
    const [earlier, before, after] = [2, 1, 0].map((back) => stacks[move - back]);
    const step = after.length > before.length
      ? `MS stacks ${letters[after.at(-1)]}`
      : `MT takes ${letters[before.at(-1)]} to the table`;
    return earlier?.join() === after.join() ? `${step}, which undoes the last move` : step;
  };

  const show = (move) => {
    slider.value = move; // which keeps it in range
    const stack = stacks[slider.value];
    const wrong = stack.findIndex((block, level) => letters[block] !== letters[level]);
    blocks.forEach((block, index) => {
      const level = stack.indexOf(index);
      const x = level < 0 ? 98 + 40 * index : 12;
      const y = 40 * (blocks.length - 1 - Math.max(level, 0));
      block.style.transform = `translate(${x}px, ${y}px)`;
      block.classList.toggle("right", level >= 0 && (wrong < 0 || level < wrong));
    });
    const word = stack.map((block) => letters[block]).join("") || "empty";
    const step = slider.valueAsNumber ? `Move ${slider.value} of ${slider.max}: ${describe(slider.value)}` : "The start";
    player.querySelector("output").value = `${step}. From the bottom: ${word}`;
  };

  const pause = () => {
    timer = clearInterval(timer);
    playButton.textContent = "Play";
  };

  const play = () => {
    if (slider.value === slider.max) show(0);
    playButton.textContent = "Pause";
    timer = setInterval(() => {
      show(slider.valueAsNumber + 1);
      if (slider.value === slider.max) pause();
    }, 550);
  };

  const begin = () => {
    const [program, start] = ["program", "start"].map((name) => player.querySelector(`[name=${name}]:checked`)?.value ?? 0);
    pause();
    stacks = plays[program][start].stacks;
    slider.max = stacks.length - 1;
    for (const text of player.querySelectorAll("[data-start]")) text.hidden = text.dataset.start !== `${program} ${start}`;
    show(0);
  };

  playButton.onclick = () => (timer ? pause() : play());
  slider.oninput = () => (pause(), show(slider.valueAsNumber));
  for (const choices of player.querySelectorAll(".choices")) choices.onchange = begin;
  for (const button of player.querySelectorAll("[data-step]")) {
    button.onclick = () => (pause(), show(slider.valueAsNumber + Number(button.dataset.step)));
  }
  begin();
}
