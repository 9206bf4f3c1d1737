// For paper, folded parts open, and a table that is too wide is cut into parts that each fit.
// Every part repeats the columns that say which row it is.
const PAPER_WIDTH = 690;
let unfolded = [];

function plainCopy(table) {
  const copy = table.cloneNode(true);
  for (const part of copy.querySelectorAll("input, colgroup")) part.remove();
  for (const part of copy.querySelectorAll("th, button")) {
    part.matches("th") ? part.replaceChildren(part.textContent) : part.replaceWith(part.textContent);
  }
  copy.removeAttribute("id");
  return copy;
}

function columnGroups(widths, pinned) {
  const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
  const room = PAPER_WIDTH - sum(widths.slice(0, pinned)), rest = widths.slice(pinned);
  const cut = (limit) => {
    const groups = [[]];
    let used = 0;
    rest.forEach((width, at) => {
      if (used && used + width > limit) {
        groups.push([]);
        used = 0;
      }
      groups.at(-1).push(pinned + at);
      used += width;
    });
    return groups;
  };
  // As few parts as can be, and about equally wide.
  const fewest = cut(room), even = cut(Math.min(room, sum(rest) / fewest.length + Math.max(0, ...rest)));
  return even.length > fewest.length ? fewest : even;
}

function restore() {
  for (const part of document.querySelectorAll(".paper")) part.remove();
  for (const part of unfolded.splice(0)) part.open = false;
}

addEventListener("afterprint", restore);
addEventListener("beforeprint", () => {
  restore();
  hideTip();
  unfolded = [...document.querySelectorAll(".blocks > details:not([open])")];
  for (const part of unfolded) part.open = true;
  const papers = [...document.querySelectorAll(".table .scroll")].map((scroll) => {
    const paper = make("div", { className: "paper" }, plainCopy(scroll.querySelector("table")));
    scroll.before(paper);
    return paper;
  });
  const widths = papers.map((paper) => [...paper.firstChild.rows[0].cells].map((cell) => cell.offsetWidth));
  papers.forEach((paper, at) => {
    const pinned = Number(paper.closest(".table").dataset.pinned), whole = paper.firstChild;
    const groups = columnGroups(widths[at], pinned);
    if (groups.length < 2) return;
    paper.replaceChildren(...groups.flatMap((group, number) => {
      const part = whole.cloneNode(true);
      for (const row of part.rows) {
        [...row.cells].forEach((cell, column) => column < pinned || group.includes(column) || cell.remove());
      }
      const caption = `The same rows, with more columns: part ${number + 1} of ${groups.length}.`;
      return number ? [make("p", { className: "caption" }, caption), part] : [part];
    }));
  });
});
