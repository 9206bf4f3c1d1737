// A click on a heading sorts its table. Empty cells stay last in both directions.
const collator = new Intl.Collator(undefined, { numeric: true });
const sortKey = (cell) =>
  cell.textContent && !cell.classList.contains("text")
    ? Number((cell.dataset.value || cell.textContent.replaceAll(",", "")).replace("inf", "Infinity"))
    : cell.textContent;

const byKey = (sign) => (a, b) => {
  if (a === "" || b === "") return (a === "") - (b === "");
  if (typeof a === "number" && typeof b === "number") return sign * ((a > b) - (a < b));
  return sign * collator.compare(a, b);
};

// An element. Strings among its children are text, never markup.
const make = (tag, properties = {}, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};

document.addEventListener("click", (event) => {
  const heading = event.target.closest(".table th:has(button)");
  if (!heading) return;
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const body = heading.closest("table").tBodies[0];
  const rows = [...body.rows].map((row) => [sortKey(row.cells[heading.cellIndex]), row]);
  rows.sort(([a], [b]) => byKey(sign)(a, b));
  body.append(...rows.map(([, row]) => row));
});

for (const hint of document.querySelectorAll(".scripted")) hint.hidden = false;
