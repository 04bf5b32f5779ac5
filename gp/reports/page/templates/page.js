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
    maths.style.fontSize = "";
    if (maths.scrollWidth <= maths.clientWidth) continue;
    const size = parseFloat(getComputedStyle(maths).fontSize) * maths.clientWidth / maths.scrollWidth;
    maths.style.fontSize = `${Math.max(12, 0.97 * size)}px`;
  }
}

// A table that would be cut off gives each row a block, with every number under its heading.
function fitTables(within) {
  for (const table of within.querySelectorAll("table:has(thead):not(:has(.code))")) {
    table.classList.remove("stacked");
    if (innerWidth > 736 || table.offsetWidth <= table.parentElement.clientWidth) continue;
    table.classList.add("stacked");
    for (const cell of table.querySelectorAll("td")) {
      cell.dataset.heading = table.rows[0].cells[cell.cellIndex]?.textContent ?? "";
    }
  }
}

// A tree too large for its frame starts at its root, and offers to shrink.
function frameTrees(within) {
  for (const tree of within.querySelectorAll(".tree")) {
    const frame = tree.querySelector(".scroll");
    const overflows = frame.scrollWidth > frame.clientWidth || frame.scrollHeight > frame.clientHeight;
    tree.querySelector(".fit").hidden = !overflows && !tree.querySelector(":checked");
    if (!overflows) continue;
    const root = tree.querySelector(".node").getBoundingClientRect();
    frame.scrollLeft += root.x + root.width / 2 - frame.getBoundingClientRect().x - frame.clientWidth / 2;
  }
}

function fit(within) {
  fitMaths(within);
  fitTables(within);
  frameTrees(within);
}

// The index of the point nearest to a click, since a finger covers several.
function nearest(points, click) {
  const distances = [...points].map((point) => {
    const { x, y, width, height } = point.getBoundingClientRect();
    return Math.hypot(x + width / 2 - click.x, y + height / 2 - click.y);
  });
  return distances.indexOf(Math.min(...distances));
}

// `positions[chart].dots[group][axis][member]` has a place, in tenths of a point, for each dot.
function chooseMember(front, positions, member) {
  front.querySelector(`input[value="${member}"]`).checked = true;
  for (const part of front.querySelectorAll("[data-member]")) part.hidden = part.dataset.member !== member;
  for (const part of front.querySelectorAll("[class^=gp-point], [class^=gp-curve]")) {
    part.classList.toggle("chosen", part.classList[0].endsWith(`-${member}`));
  }
  for (const [name, { dots, ticks }] of Object.entries(positions)) {
    const chart = front.querySelector(`[data-chart="${name}"]`);
    for (const [group, axes] of Object.entries(dots)) {
      chart.querySelectorAll(`.${group} use`).forEach((dot, index) => {
        for (const axis in axes) dot.setAttribute(axis, axes[axis][member][index] / 10);
      });
    }
    chart.querySelectorAll(".gp-tick text").forEach((label, index) => (label.textContent = ticks[member][index]));
  }
  fit(front);
}

for (const front of document.querySelectorAll(".front")) {
  const choose = chooseMember.bind(null, front, JSON.parse(front.querySelector("script").text));
  front.querySelector(".choices").onchange = (event) => choose(event.target.value);
  front.querySelector(".points").onclick = (click) =>
    choose(String(nearest(front.querySelectorAll("[class^=gp-point]"), click)));
  choose(front.querySelector(".choices :checked").value);
}

// Each chart has a dot for each row of the table, in the same order.
for (const pareto of document.querySelectorAll(".pareto")) {
  const slider = pareto.querySelector("[type=range]");
  const choose = (member) => {
    const row = pareto.querySelector("tbody").rows[member];
    slider.value = member;
    pareto.querySelectorAll("dd, pre").forEach((part, column) => (part.textContent = row.cells[column].textContent));
    pareto.querySelector("code span").textContent = row.dataset.index;
    for (const dots of pareto.querySelectorAll(".gp-members")) {
      dots.querySelectorAll("use").forEach((dot, index) => dot.classList.toggle("chosen", index === member));
    }
  };
  slider.oninput = () => choose(slider.valueAsNumber);
  for (const chart of pareto.querySelectorAll("svg")) {
    chart.onclick = (click) => choose(nearest(chart.querySelectorAll(".gp-members use"), click));
  }
  choose(0);
}

fit(document);
// A phone's height also changes as it scrolls, which must not move the trees.
let width = innerWidth;
addEventListener("resize", () => width !== (width = innerWidth) && fit(document));
addEventListener("toggle", (event) => fitTables(event.target), true);
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
