// A chart shows the values of the mark nearest the pointer. The arrow keys go from mark to mark.
const tip = make("div", { className: "tip", role: "status", hidden: true });
const ring = make("div", { className: "ring", hidden: true });
document.body.append(ring, tip);
const hideTip = () => (tip.hidden = ring.hidden = true);

function showTip([x, y], text) {
  tip.textContent = text;
  tip.hidden = ring.hidden = false;
  const place = (element, left, top) =>
    Object.assign(element.style, { left: `${left + scrollX}px`, top: `${top + scrollY}px` });
  place(ring, x, y);
  place(tip, 0, 0);
  const room = document.documentElement.clientWidth - tip.offsetWidth - 4;
  const above = y - tip.offsetHeight - 12;
  place(tip, Math.max(4, Math.min(x + 12, room)), above > 48 ? above : y + 14);
}

for (const source of document.querySelectorAll("figure > script")) {
  const plot = source.parentElement.querySelector(".plot"), image = plot.firstElementChild;
  const marks = JSON.parse(source.textContent).filter(([, , text, id]) => text || candidates.has(id));
  let current = -1;
  const where = ([x, y], box) => [box.x + (x * box.width) / 1000, box.y + (y * box.height) / 1000];
  const show = (at) => {
    current = at;
    const [, , text, id] = marks[at] ?? [];
    plot.style.cursor = candidates.has(id) ? "pointer" : "";
    if (at < 0) return hideTip();
    const words = [candidates.caption(id), text].filter(Boolean).join("\n");
    showTip(where(marks[at], image.getBoundingClientRect()), words);
  };
  const point = (event) => {
    const box = image.getBoundingClientRect();
    const distances = marks.map((mark) => {
      const [x, y] = where(mark, box);
      return Math.hypot(x - event.clientX, y - event.clientY);
    });
    const least = Math.min(...distances);
    show(least < (marks[distances.indexOf(least)]?.[3] ? 40 : 120) ? distances.indexOf(least) : -1);
  };
  const choose = () => candidates.has(marks[current]?.[3]) && candidates.open(marks[current][3]);
  plot.addEventListener("pointermove", point);
  plot.addEventListener("click", (event) => (point(event), choose()));
  plot.addEventListener("pointerleave", (event) => event.pointerType === "touch" || show(-1));
  plot.addEventListener("blur", hideTip);
  plot.addEventListener("keydown", (event) => {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (event.key === "Escape") show(-1);
    if (!marks.length || !(step || event.key === "Enter")) return;
    event.preventDefault();
    if (!step) return choose();
    const next = (Math.max(current + step, -1) + marks.length) % marks.length;
    plot.scrollLeft = (marks[next][0] * image.width) / 1000 - plot.clientWidth / 2;
    show(next);
  });
}
