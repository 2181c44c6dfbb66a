// Hover and focus for the view. Where scripts do not run, the numbers and the titles say the same.
(() => {
  // A notebook holds one copy of this for each note that it shows.
  if (window.anamnexView) return;
  window.anamnexView = true;

  const SVG = "http://www.w3.org/2000/svg";
  const MAX_TIES = 30;
  let undo = [];

  const numbers = (list) => (list ? list.split(" ") : []);
  const pieces = (note, number) => [...note.querySelectorAll(`[data-marks~="${number}"]`)];
  const firstBox = (elements) => elements.find((element) => element.closest(".text"))?.getClientRects()[0];

  function clear() {
    undo.forEach((step) => step());
    undo = [];
  }

  function overlay(note, element) {
    note.closest(".anamnex").append(element);
    undo.push(() => element.remove());
    // In some notebooks, fixed positions count from the cell and not from the window.
    element.style.left = element.style.top = "0";
    return element.getBoundingClientRect();
  }

  function linkedTo(note, number) {
    const own = note.querySelector(`[data-links][data-marks="${number}"]`);
    const owners = [...note.querySelectorAll(`[data-links~="${number}"]`)].map((tag) => tag.dataset.marks);
    return [...numbers(own?.dataset.links), ...owners].slice(0, MAX_TIES);
  }

  function drawTies(note, from, others) {
    const svg = document.createElementNS(SVG, "svg");
    svg.classList.add("ties");
    const origin = overlay(note, svg);
    const point = (box) => [box.left + box.width / 2 - origin.left, box.top - origin.top];
    for (const to of others.filter((box) => box && (box.left !== from.left || box.top !== from.top))) {
      const [[x1, y1], [x2, y2]] = [point(from), point(to)];
      const top = Math.min(y1, y2) - 16;
      const path = svg.appendChild(document.createElementNS(SVG, "path"));
      path.setAttribute("d", `M${x1} ${y1} C${x1} ${top} ${x2} ${top} ${x2} ${y2}`);
    }
  }

  function showCard(note, target) {
    const card = document.createElement("div");
    const words = target.title;
    // Without its title for now, the element does not also get the browser's own tooltip.
    target.removeAttribute("title");
    undo.push(() => (target.title = words));
    Object.assign(card, { className: "card", role: "tooltip", textContent: words });
    const origin = overlay(note, card);
    const box = target.getBoundingClientRect();
    const fitsBelow = box.bottom + origin.height + 12 < innerHeight;
    card.style.left = `${Math.max(4, Math.min(box.left, innerWidth - origin.width - 24)) - origin.left}px`;
    card.style.top = `${(fitsBelow ? box.bottom + 8 : box.top - origin.height - 20) - origin.top}px`;
  }

  function show(event) {
    clear();
    const target = event.target.closest?.(".anamnex [data-marks]");
    if (!target) return;
    const note = target.closest("article");
    const [number] = numbers(target.dataset.marks);
    const [own, ...others] = [number, ...linkedTo(note, number)].map((n) => pieces(note, n));
    const from = firstBox(own);
    if (from) drawTies(note, from, others.map(firstBox));
    for (const element of [own, ...others].flat()) {
      element.classList.add("lit");
      undo.push(() => element.classList.remove("lit"));
    }
    if (target.title) showCard(note, target);
  }

  document.addEventListener("mouseover", show);
  document.addEventListener("focusin", show);
  document.addEventListener("scroll", clear, true);
  document.addEventListener("keydown", (event) => event.key === "Escape" && clear());
  document.addEventListener("click", (event) => {
    const row = event.target.closest?.(".anamnex tr[data-marks]");
    if (row) pieces(row.closest("article"), row.dataset.marks)[0].scrollIntoView({ block: "nearest" });
  });
})();
