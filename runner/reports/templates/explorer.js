// DataTables searches, sorts and pages a table. Above it go its filters and a choice of columns.
const MOST_CHOICES = 30, PAGE = 25, ON_PAPER = 250;

function filterOf(table, at, name) {
  const cells = table.column(at).nodes().toArray(), keys = cells.map(sortKey);
  const labels = new Map(cells.map((cell, row) => [cell.textContent, keys[row]]));
  labels.delete("");
  const keep = (test) => table.search.fixed(`column ${at}`, (text, data, row) => test(row)).draw();
  if (labels.size > MOST_CHOICES && [...labels.values()].every((key) => typeof key === "number")) {
    const [low, high] = ["from", "to"].map((end) =>
      make("input", { type: "number", step: "any", placeholder: end, ariaLabel: `${name} ${end}` }));
    const open = (box) => box.value === "";
    low.oninput = high.oninput = () =>
      keep((row) => (open(low) && open(high)) || (keys[row] !== "" &&
        (open(low) || keys[row] >= low.valueAsNumber) && (open(high) || keys[row] <= high.valueAsNumber)));
    return make("label", {}, make("span", {}, name), make("span", {}, low, high));
  }
  const choices = [...labels].sort(([, a], [, b]) => byKey(1)(a, b)).map(([text]) => new Option(text, text));
  const choice = make("select", { name }, new Option("all", ""), ...choices);
  choice.onchange = () => keep((row) => !choice.value || cells[row].textContent === choice.value);
  return make("label", {}, make("span", {}, name), choice);
}

function columnChoice(table, names, pinned) {
  const boxes = names.slice(pinned).map((name, at) => {
    const box = make("input", { type: "checkbox", checked: true });
    box.onchange = () => table.column(pinned + at).visible(box.checked);
    return make("label", {}, box, name);
  });
  return make("details", { className: "columns" }, make("summary", {}, "Columns"), make("div", {}, ...boxes));
}

function explore(holder) {
  const element = holder.querySelector("table"), headings = [...element.tHead.rows[0].cells];
  const names = headings.map((cell) => (cell.textContent = cell.textContent));
  const tools = make("div", { className: "tools" });
  element.parentElement.replaceWith(tools, element);
  holder.querySelector(".scrolls")?.remove();
  const table = new DataTable(element, {
    order: [], autoWidth: false, orderClasses: false, pageLength: PAGE, paging: element.tBodies[0].rows.length > PAGE,
    lengthMenu: [PAGE, 100, { label: "all", value: -1 }],
    columns: names.map((ariaTitle) => ({ ariaTitle, type: "cell", orderDataType: "cell" })),
    layout: { topStart: null, topEnd: null, bottomStart: ["info", "pageLength"], bottomEnd: { paging: { buttons: 5, firstLast: false } } },
    language: {
      info: "Rows _START_ to _END_ of _TOTAL_", infoEmpty: "No rows", infoFiltered: "that match, of _MAX_",
      lengthMenu: "Show _MENU_", zeroRecords: "No row matches.",
    },
  });
  Object.assign(element.parentElement, { className: "scroll", tabIndex: 0 });
  const search = make("input", { type: "search", oninput: () => table.search(search.value).draw() });
  const filters = JSON.parse(holder.dataset.filters).map((at) => filterOf(table, at, names[at]));
  const columns = columnChoice(table, names, Number(holder.dataset.pinned));
  tools.append(make("label", {}, make("span", {}, "Search"), search), ...filters, columns);

  // Paper gets more rows than a page. Capturing, this runs before the tables are copied for it.
  let shown;
  addEventListener("beforeprint", () => {
    shown ??= table.page.info();
    table.page.len(shown.length < 0 ? -1 : ON_PAPER).draw();
  }, true);
  addEventListener("afterprint", () => {
    if (shown) table.page.len(shown.length).page(shown.page).draw("page");
    shown = null;
  });
}

if (window.DataTable) {
  DataTable.ext.order.cell = function (settings, at) {
    return this.api().column(at, { order: "index" }).nodes().toArray().map(sortKey);
  };
  DataTable.type("cell", { order: { asc: byKey(1), desc: byKey(-1) }, search: (html) => DataTable.util.stripHtml(html) });
  document.querySelectorAll(".explorer").forEach(explore);
}
