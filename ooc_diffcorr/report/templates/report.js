"use strict";
// Names reach the page only through textContent, so that they stay text.

function makeSortable(table) {
  const body = table.tBodies[0], heads = [...table.tHead.rows[0].cells];
  const collator = new Intl.Collator("en", { numeric: true });
  heads.forEach((head, column) => head.addEventListener("click", () => {
    const sign = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    heads.forEach((other) => other.removeAttribute("aria-sort"));
    head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const byText = (a, b) => sign * collator.compare(a.textContent, b.textContent);
    const byNumber = (a, b) => {
      const x = parseFloat(a.dataset.value), y = parseFloat(b.dataset.value);
      return isNaN(x) - isNaN(y) || sign * (x - y) || 0; // gaps go last
    };
    const compare = head.classList.contains("text") ? byText : byNumber;
    body.append(...[...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column])));
  }));
}

function makeSearchable(table) {
  const box = document.getElementById(`${table.id}-search`), rows = [...table.tBodies[0].rows];
  const names = rows.map((row) =>
    [...row.querySelectorAll(".name")].map((cell) => cell.textContent).join("\n").toLowerCase());
  box.addEventListener("input", () => {
    const words = box.value.toLowerCase().split(/\s+/);
    rows.forEach((row, at) => { row.hidden = !words.every((word) => names[at].includes(word)); });
    const shown = rows.filter((row) => !row.hidden).length;
    box.nextElementSibling.textContent = `${shown} of ${rows.length} rows`;
  });
}

function draw(parent, tag, attributes, text) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  if (text !== undefined) node.textContent = text;
  return parent.appendChild(node);
}

const shorten = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

// Maps values to pixels, and carries round ticks.
function makeScale(values, from, to, most) {
  const known = values.filter((value) => value !== null);
  const least = Math.min(...known), range = Math.max(...known) - least || 1;
  const low = least - 0.06 * range, span = 1.12 * range;
  const scale = (value) => from + ((value - low) / span) * (to - from);
  const power = 10 ** Math.floor(Math.log10(span / most));
  const step = power * [1, 2, 5, 10].find((factor) => span / (power * factor) <= most);
  const first = Math.ceil(low / step);
  scale.ticks = Array.from({ length: most + 1 }, (_, at) => +((first + at) * step).toPrecision(10))
    .filter((tick) => tick <= low + span);
  return scale;
}

function drawAxes(svg, box, x, y, names) {
  const centred = { "text-anchor": "middle" }, grid = { stroke: "#e8edf1" };
  for (const tick of x.ticks) {
    draw(svg, "line", { x1: x(tick), x2: x(tick), y1: box.top, y2: box.bottom, ...grid });
    draw(svg, "text", { x: x(tick), y: box.bottom + 13, ...centred }, tick);
  }
  for (const tick of y.ticks) {
    draw(svg, "line", { x1: box.left, x2: box.right, y1: y(tick), y2: y(tick), ...grid });
    draw(svg, "text", { x: box.left - 4, y: y(tick) + 4, "text-anchor": "end" }, tick);
  }
  draw(svg, "path", { d: `M${box.left},${box.top}V${box.bottom}H${box.right}`, fill: "none", stroke: "#9aa6b2" });
  draw(svg, "text", { x: (box.left + box.right) / 2, y: box.bottom + 29, ...centred }, shorten(names[0], 18));
  const turned = `translate(11,${(box.top + box.bottom) / 2}) rotate(-90)`;
  draw(svg, "text", { transform: turned, ...centred }, shorten(names[1], 22));
}

function drawPoints(svg, points, colour) {
  const look = { r: points.length > 150 ? 2 : 3.2, fill: colour, "fill-opacity": 0.65 };
  for (const [cx, cy] of points) draw(svg, "circle", { cx, cy, ...look });
  const mean = (term) => points.reduce((sum, point) => sum + term(...point), 0) / points.length;
  const mx = mean((x) => x), my = mean((_, y) => y), xs = points.map(([x]) => x);
  const slope = mean((x, y) => (x - mx) * (y - my)) / mean((x) => (x - mx) ** 2);
  if (!Number.isFinite(slope)) return;
  const ends = [Math.min(...xs), Math.max(...xs)].map((x) => `${x},${my + slope * (x - mx)}`);
  draw(svg, "polyline", { points: ends.join(" "), stroke: colour, "stroke-width": 1.8 });
}

// One panel a class, all on the same scales.
function drawPair(data, pair) {
  const holder = document.getElementById("scatter"), many = data.classes.length > 2;
  const [width, height] = many ? [172, 240] : [350, 248];
  const box = { left: 44, right: width - 8, top: many ? 38 : 24, bottom: height - 36 };
  const [xs, ys] = pair.genes.map((gene) => data.values[gene]);
  const names = pair.genes.map((gene) => data.genes[gene]);
  const x = makeScale(xs, box.left, box.right, many ? 4 : 7), y = makeScale(ys, box.bottom, box.top, 6);
  document.getElementById("scatter-title").textContent = names.join(" and ");
  holder.replaceChildren();
  holder.classList.toggle("many", many);
  data.classes.forEach((group, at) => {
    const svg = draw(holder, "svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": group.name });
    const heading = { x: box.left, y: 15, fill: "#24303c", "font-size": 12.5, "font-weight": 600 };
    draw(svg, "text", heading, shorten(group.name, many ? 16 : 22));
    const place = many ? { x: box.left, y: 30 } : { x: box.right, y: 15, "text-anchor": "end" };
    draw(svg, "text", place, `r = ${pair.r[at].toFixed(2)}, n = ${pair.n[at]}`);
    drawAxes(svg, box, x, y, names);
    const points = xs.map((value, sample) => [value, ys[sample]]).slice(group.start, group.stop)
      .filter((point) => !point.includes(null)).map(([a, b]) => [x(a), y(b)]);
    drawPoints(svg, points, group.colour);
  });
}

function makeSelectable(table, data) {
  const rows = [...table.tBodies[0].rows];
  const choose = (row) => {
    rows.forEach((other) => other.removeAttribute("aria-current"));
    row.setAttribute("aria-current", "true");
    drawPair(data, data.pairs[rows.indexOf(row)]);
  };
  for (const row of rows) {
    row.tabIndex = 0;
    row.addEventListener("click", () => choose(row));
    row.addEventListener("focus", () => choose(row));
    row.addEventListener("keydown", (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!step) return;
      event.preventDefault();
      const shown = [...table.tBodies[0].rows].filter((other) => !other.hidden);
      shown[shown.indexOf(row) + step]?.focus();
    });
  }
  choose(rows[0]);
}

for (const table of document.querySelectorAll("table")) {
  makeSortable(table);
  makeSearchable(table);
}
const pairData = document.getElementById("pair-data");
if (pairData) makeSelectable(document.getElementById("pair-table"), JSON.parse(pairData.textContent));
