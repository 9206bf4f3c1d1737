// A search box shows the cards whose titles have all of its words; or else, whose text has.
for (const group of document.querySelectorAll(".cards")) {
  const cards = [...group.querySelectorAll(".card")], box = group.querySelector("input");
  box.addEventListener("input", () => {
    const words = box.value.toLowerCase().split(/\s+/);
    const matches = (node) => words.every((word) => node.textContent.toLowerCase().includes(word));
    const named = cards.filter((card) => matches(card.querySelector("h3")));
    const found = new Set(named.length ? named : cards.filter(matches));
    for (const card of cards) card.hidden = !found.has(card);
    group.querySelector("output").value = box.value && `${found.size} of ${cards.length}`;
  });
}
