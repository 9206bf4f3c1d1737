// One candidate in full, or two side by side, in a dialog. reports/sweep/leaderboard.py has the data.
const candidates = (() => {
  const source = document.getElementById("candidates");
  if (!source) return { has: () => false, caption: () => "" };
  const { texts, folds, metrics, command, keys, byId, foldsNote } = JSON.parse(source.textContent);
  const table = source.parentElement.querySelector("table");
  const headings = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
  const dialog = make("dialog", { ariaLabel: "Candidate" });
  document.body.append(dialog);
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());

  let ticked = [];
  dialog.addEventListener("close", () => {
    if (ticked.length > 1) for (const box of ticked.splice(0)) box.checked = false;
  });
  for (const row of table.tBodies[0].rows) {
    const cells = [...row.cells].map((cell) => cell.textContent), id = cells[1];
    const swept = headings.flatMap((name, at) => (keys.includes(name) && cells[at] ? `${name}=${cells[at]}` : []));
    Object.assign(byId[id], { cells, label: swept.join(" ") });
    const box = make("input", { type: "checkbox", value: id, ariaLabel: `Compare ${id}` });
    row.cells[1].replaceChildren(box, make("button", { className: "link" }, id));
    row.addEventListener("click", (event) => {
      const selectsText = !getSelection().isCollapsed && row.contains(getSelection().anchorNode);
      if (event.target !== box && (!selectsText || event.target.matches("button"))) open(id);
    });
    box.addEventListener("change", () => {
      ticked = box.checked ? [...ticked, box] : ticked.filter((other) => other !== box);
      if (ticked.length > 1) open(...ticked.map((other) => other.value));
    });
  }

  const title = (id) => (byId[id].cells[0] ? `${id}, rank ${byId[id].cells[0]}` : id);
  const has = (id) => id in byId;
  const caption = (id) =>
    has(id) && `${title(id)}\n${byId[id].label}\n${headings[2]}: ${byId[id].cells[2]}`;

  // Each line is a heading, and then a cell's content for each candidate.
  const grid = (columns, lines, className = "") =>
    make("table", { className },
      make("thead", {}, make("tr", {}, ...columns.map((name) => make("th", { scope: "col" }, name)))),
      make("tbody", {}, ...lines.map(([name, ...cells]) =>
        make("tr", {}, make("th", { scope: "row" }, name), ...cells.map((cell) => make("td", {}, ...[cell].flat()))))));

  function pipelines(ids) {
    const steps = ids.map((id) => byId[id].steps.map((step) => step.map((part) => part.map((at) => texts[at]).join(""))));
    const roles = [];
    for (const own of steps) {
      let next = 0;
      for (const [role] of own) {
        if (!roles.includes(role)) roles.splice(next, 0, role);
        next = roles.indexOf(role) + 1;
      }
    }
    const shown = ([, name, parameters, about]) =>
      make("div", {}, make("strong", {}, name), " ", parameters ? make("code", {}, parameters) : "", make("small", {}, about));
    const inRole = (own, role) =>
      own.some(([r]) => r === role) ? own.filter(([r]) => r === role).map(shown) : "none";
    const lines = roles.map((role) => [role, ...steps.map((own) => inRole(own, role))]);
    const made = grid(["Step", ...ids], lines);
    for (const row of made.tBodies[0].rows) {
      if (ids.length > 1 && row.cells[1].textContent !== row.cells[2].textContent) row.className = "marked";
    }
    return made;
  }

  function foldScores(ids, metric) {
    const scores = ids.map((id) => folds.map((_, at) => byId[id].scores[metric]?.[at] ?? null));
    const largest = Math.max(...scores.flat().map(Math.abs)) || 1;
    const places = Math.min(Math.max(3 - Math.floor(Math.log10(largest * 0.99999)), 0), 20);
    if (ids.length > 1) {
      scores.push(scores[0].map((first, at) => (first === null || scores[1][at] === null ? null : scores[1][at] - first)));
    }
    const lines = folds.map((fold, at) => [fold, ...scores.map((own) => own[at]?.toFixed(places).replace(/^-(?=[0.]*$)/, "") ?? "")]);
    return grid(["Fold", ...ids, ...(ids.length > 1 ? ["2nd − 1st"] : [])], lines, "numbers");
  }

  function foldsPart(ids) {
    if (!folds.length || ids.every((id) => !byId[id].scores.length)) return [];
    const holder = make("div", {}, foldScores(ids, 0));
    const choice = make("select", { ariaLabel: "Metric" }, ...metrics.map((name, at) => new Option(name, at)));
    choice.onchange = () => holder.replaceChildren(foldScores(ids, choice.value));
    return [make("h3", {}, "Fold scores ", choice), holder, make("p", { className: "caption" }, foldsNote)];
  }

  function rerun(id) {
    if (byId[id].cells[headings.indexOf("status")] === "skipped") {
      return make("p", {}, `${id} was skipped, as it can't run on this table.`);
    }
    const text = make("pre", {}, `${command} ${id}`), button = make("button", { className: "copy" }, "Copy");
    button.onclick = async () => {
      getSelection().selectAllChildren(text);
      const write = async () => navigator.clipboard.writeText(text.textContent);
      const copied = await write().then(() => true, () => document.execCommand("copy"));
      button.textContent = copied ? "Copied" : "Selected";
    };
    return make("div", { className: "command" }, text, button);
  }

  function body(ids) {
    const scores = headings
      .map((name, at) => [name, ...ids.map((id) => byId[id].cells[at])])
      .filter(([name, ...cells], at) => at > 1 && !keys.includes(name) && cells.some(Boolean));
    const notes = ids.filter((id) => texts[byId[id].note]);
    return [
      ...ids.map((id) => make("p", {}, make("strong", {}, title(id)), " ", byId[id].label && make("code", {}, byId[id].label))),
      ...notes.map((id) => make("p", { className: "remark" }, `Note on ${id}: ${texts[byId[id].note]}`)),
      make("h3", {}, ids.length > 1 ? "Pipelines, shaded where they differ" : "Pipeline"),
      pipelines(ids),
      make("h3", {}, ids.length > 1 ? "Run them again" : "Run it again"),
      ...ids.map(rerun),
      make("div", { className: "pair" },
        make("div", {}, ...foldsPart(ids)),
        make("div", {}, make("h3", {}, "In the leaderboard"), grid(["", ...ids], scores, "numbers"))),
    ];
  }

  function open(id, other = "") {
    const rest = Object.keys(byId).filter((name) => name !== id);
    const options = rest.map((name) => new Option(`${title(name)}: ${byId[name].label}`.slice(0, 120), name));
    const choice = make("select", {}, new Option("none", ""), ...options), content = make("div");
    choice.value = other;
    (choice.onchange = () => content.replaceChildren(...body([id, choice.value].filter(Boolean))))();
    const close = make("button", { autofocus: true, onclick: () => dialog.close() }, "Close");
    const label = make("label", { hidden: !rest.length }, "Side by side with ", choice);
    dialog.replaceChildren(make("div", {}, make("div", { className: "tools" }, label, close), content));
    hideTip();
    dialog.showModal();
    dialog.scrollTop = 0;
  }

  return { has, caption, open };
})();
