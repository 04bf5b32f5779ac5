"use strict";

for (const button of document.querySelectorAll("[data-copy]")) {
  const label = button.textContent;
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(button.dataset.copy);
      button.textContent = "Copied";
      setTimeout(() => (button.textContent = label), 1500);
    } catch {
      prompt("This browser keeps the page from the clipboard. Copy from here:", button.dataset.copy);
    }
  };
}

// A term cannot be broken across lines, so a long one is set smaller before it has to scroll.
function fitMaths(within) {
  for (const maths of within.querySelectorAll(".maths")) {
    if (maths.scrollWidth <= maths.clientWidth) continue;
    const size = parseFloat(getComputedStyle(maths).fontSize) * maths.clientWidth / maths.scrollWidth;
    maths.style.fontSize = `${Math.max(12, 0.97 * size)}px`;
  }
}

// A tree too large for its frame starts at its root, and offers to shrink.
function frameTrees(within) {
  for (const tree of within.querySelectorAll(".tree")) {
    const frame = tree.querySelector(".scroll");
    const overflows = frame.scrollWidth > frame.clientWidth || frame.scrollHeight > frame.clientHeight;
    if (!overflows) continue;
    tree.querySelector(".fit").hidden = false;
    const root = tree.querySelector(".node").getBoundingClientRect();
    frame.scrollLeft += root.x + root.width / 2 - frame.getBoundingClientRect().x - frame.clientWidth / 2;
  }
}

// `positions[chart][group][member]` lists x and y, in tenths of a point, for each of a group's dots.
function chooseMember(front, positions, member) {
  front.querySelector(`input[value="${member}"]`).checked = true;
  for (const part of front.querySelectorAll("[data-member]")) part.hidden = part.dataset.member !== member;
  for (const point of front.querySelectorAll("[class^=gp-point]")) {
    point.classList.toggle("chosen", point.classList.contains(`gp-point-${member}`));
  }
  for (const [chart, groups] of Object.entries(positions)) {
    for (const [group, members] of Object.entries(groups)) {
      front.querySelectorAll(`[data-chart="${chart}"] .${group} use`).forEach((dot, index) => {
        dot.setAttribute("x", members[member][2 * index] / 10);
        dot.setAttribute("y", members[member][2 * index + 1] / 10);
      });
    }
  }
  fitMaths(front);
  frameTrees(front);
}

for (const front of document.querySelectorAll(".front")) {
  const choose = chooseMember.bind(null, front, JSON.parse(front.querySelector("script").text));
  front.querySelector(".choices").onchange = (event) => choose(event.target.value);
  // The nearest point, since a finger covers several.
  front.querySelector(".points").onclick = (click) => {
    const distances = [...front.querySelectorAll("[class^=gp-point]")].map((point) => {
      const { x, y, width, height } = point.getBoundingClientRect();
      return Math.hypot(x + width / 2 - click.x, y + height / 2 - click.y);
    });
    choose(String(distances.indexOf(Math.min(...distances))));
  };
  choose(front.querySelector(".choices :checked").value);
}

fitMaths(document);
frameTrees(document);
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
