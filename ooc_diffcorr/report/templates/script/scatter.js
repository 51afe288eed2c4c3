// The scatter plots of one pair, from what scatter.py gives: a panel a class, on the same scales.

const PANEL = { width: 210, height: 205 };
const BOX = { left: 46, right: PANEL.width - 10, top: 38, bottom: PANEL.height - 36 };

// Maps values to pixels, and carries round ticks.
function makeScale(values, from, to, mostTicks) {
  const known = values.filter((value) => value !== null);
  const least = Math.min(...known), range = Math.max(...known) - least || 1;
  const low = least - 0.06 * range, span = 1.12 * range;
  const scale = (value) => from + ((value - low) / span) * (to - from);
  const power = 10 ** Math.floor(Math.log10(span / mostTicks));
  const step = power * [1, 2, 5, 10].find((factor) => span / (power * factor) <= mostTicks);
  const first = Math.ceil(low / step);
  scale.ticks = Array.from({ length: mostTicks + 1 }, (_, at) => +((first + at) * step).toPrecision(10))
    .filter((tick) => tick <= low + span);
  return scale;
}

function drawAxes(x, y, names) {
  const centred = { "text-anchor": "middle" }, grid = { stroke: "#e8edf1" };
  const turned = `translate(11,${(BOX.top + BOX.bottom) / 2}) rotate(-90)`;
  return [
    ...x.ticks.flatMap((tick) => [
      svg("line", { x1: x(tick), x2: x(tick), y1: BOX.top, y2: BOX.bottom, ...grid }),
      svg("text", { x: x(tick), y: BOX.bottom + 14, ...centred }, tick),
    ]),
    ...y.ticks.flatMap((tick) => [
      svg("line", { x1: BOX.left, x2: BOX.right, y1: y(tick), y2: y(tick), ...grid }),
      svg("text", { x: BOX.left - 4, y: y(tick) + 4, "text-anchor": "end" }, tick),
    ]),
    svg("path", { d: `M${BOX.left},${BOX.top}V${BOX.bottom}H${BOX.right}`, fill: "none", stroke: "#9aa6b2" }),
    svg("text", { x: (BOX.left + BOX.right) / 2, y: BOX.bottom + 30, ...centred }, shorten(names[0], 20)),
    svg("text", { transform: turned, ...centred }, shorten(names[1], 20)),
  ];
}

// With their least-squares line.
function drawPoints(points, colour) {
  const look = { r: points.length > 150 ? 1.6 : 2.8, fill: colour, "fill-opacity": 0.65 };
  const circles = points.map(([cx, cy]) => svg("circle", { cx, cy, ...look }));
  const mean = (term) => points.reduce((sum, point) => sum + term(...point), 0) / points.length;
  const mx = mean((x) => x), my = mean((_, y) => y), xs = points.map(([x]) => x);
  const slope = mean((x, y) => (x - mx) * (y - my)) / mean((x) => (x - mx) ** 2);
  if (!Number.isFinite(slope)) return circles;
  const ends = [Math.min(...xs), Math.max(...xs)].map((x) => `${x},${my + slope * (x - mx)}`);
  return [...circles, svg("polyline", { points: ends.join(" "), stroke: colour, "stroke-width": 1.6 })];
}

function drawPair(data, pair) {
  const genes = pair.genes.map((gene) => data.genes[gene]), names = genes.map((gene) => gene.name);
  const [xs, ys] = genes.map(({ least, step, steps }) => steps.map((n) => (n === null ? null : least + n * step)));
  const x = makeScale(xs, BOX.left, BOX.right, 5), y = makeScale(ys, BOX.bottom, BOX.top, 6);
  const look = { viewBox: `0 0 ${PANEL.width} ${PANEL.height}`, role: "img", fill: "#5a6775", "font-size": 11.5 };
  return data.classes.map((group, at) => {
    const points = xs.map((value, sample) => [value, ys[sample]]).slice(group.start, group.stop)
      .filter((point) => !point.includes(null)).map(([a, b]) => [x(a), y(b)]);
    const numbers = `r = ${pair.r[at].toFixed(2)}, n = ${pair.n[at]}`;
    return svg("svg", { ...look, "aria-label": `${group.name}: ${numbers}` },
      svg("text", { x: BOX.left, y: 14, fill: "#24303c", "font-weight": 600 }, shorten(group.name, 20)),
      svg("text", { x: BOX.left, y: 30 }, numbers),
      ...drawAxes(x, y, names),
      ...drawPoints(points, group.colour));
  });
}

// The panels as one image.
function joinPanels(panels) {
  const columns = Math.min(panels.length, 4);
  const width = columns * PANEL.width, height = Math.ceil(panels.length / columns) * PANEL.height;
  const placed = panels.map((panel, at) => {
    const corner = { x: (at % columns) * PANEL.width, y: Math.floor(at / columns) * PANEL.height };
    return fill(panel.cloneNode(true), { ...corner, ...PANEL }, []);
  });
  const whole = svg("svg", { width, height, "font-family": "Helvetica, Arial, sans-serif" }, ...placed);
  return `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(whole))}`;
}
