// Users' text reaches the page only as text nodes, never as markup.

const byId = (id) => document.getElementById(id);
const { runs, testSets } = JSON.parse(byId("data").textContent);
const policies = Map.groupBy(runs, (run) => run.policy);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat(Infinity));
  return element;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const line = (x1, y1, x2, y2, attributes) => svg("line", { x1, y1, x2, y2, ...attributes });
const text = (x, y, anchor, content, angle = 0) =>
  svg("text", { transform: `translate(${x} ${y}) rotate(${angle})`, "text-anchor": anchor, dy: "0.35em" }, content);
const swatch = (run) => html("span", { class: "swatch", style: `background: ${run.colour}` });
const note = (content) => html("span", { class: "note" }, content);

/** The metric chosen in a menu: its name, and each run's estimate of it. */
function chosen(id) {
  const { value: key, text: name } = byId(id).selectedOptions[0];
  return { key, name, of: (run) => run.scores[key] ?? { value: null } };
}

// Curves

const CHART = { width: 960, height: 460, left: 60, right: 945, top: 10, bottom: 410 };

/** A linear map from the range of `values` to pixels, with round numbers to mark. */
function scale(values, start, end) {
  const [least, most] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 1];
  const margin = (most - least || 1) * 0.05;
  const [low, high] = [least - margin, most + margin];
  const rough = (high - low) / 10;
  const step = [1, 2, 5, 10].map((n) => n * 10 ** Math.floor(Math.log10(rough))).find((n) => n >= rough);
  const ticks = [];
  for (let n = Math.ceil(low / step); n * step <= high; n++) ticks.push(Number((n * step).toPrecision(10)));
  return { ticks, at: (value) => start + ((value - low) / (high - low)) * (end - start) };
}

function axes(x, y) {
  const { left, right, top, bottom } = CHART;
  const grid = { class: "grid" };
  return [
    x.ticks.map((n) => [line(x.at(n), top, x.at(n), bottom, grid), text(x.at(n), bottom + 14, "middle", n)]),
    y.ticks.map((n) => [line(left, y.at(n), right, y.at(n), grid), text(left - 8, y.at(n), "end", n)]),
    text((left + right) / 2, bottom + 38, "middle", x.name),
    text(12, (top + bottom) / 2, "middle", y.name, -90),
  ];
}

const position = (run, x, y) => [x.at(x.of(run).value), y.at(y.of(run).value)];
const tooltip = (run, ...metrics) =>
  svg("title", {}, [run.label, ...metrics.map((m) => `${m.name} ${m.of(run).value?.toFixed(2) ?? "-"}`)].join("\n"));

function point(run, x, y) {
  const [cx, cy] = position(run, x, y);
  const bar = { class: "interval", stroke: run.colour };
  const bars = [
    line(x.at(x.of(run).low), cy, x.at(x.of(run).high), cy, bar),
    line(cx, y.at(y.of(run).low), cx, y.at(y.of(run).high), bar),
  ];
  const dot = svg("circle", { cx, cy, r: 4.5, fill: run.colour }, tooltip(run, y, x));
  return byId("intervals").checked ? [bars, dot] : dot;
}

function curve(members, x, y) {
  const points = members.map((run) => position(run, x, y)).sort(([a], [b]) => a - b);
  return svg("polyline", { class: "curve", stroke: members[0].colour, points: points.join(" ") });
}

function level(run, x, y) {
  const height = y.at(y.of(run).value);
  const dashes = line(CHART.left, height, CHART.right, height, { class: "level", stroke: run.colour });
  return svg("g", {}, dashes, text(CHART.left + 6, height - 9, "start", run.label), tooltip(run, y, x));
}

function drawChart() {
  const [quality, latency] = [chosen("quality"), chosen("latency")];
  const placed = runs.filter((run) => run.farOff || latency.of(run).value !== null);
  const { near = [], far = [] } = Object.groupBy(placed, (run) => (run.farOff ? "far" : "near"));
  const extent = (metric, shown) => shown.flatMap((run) => Object.values(metric.of(run)));
  const x = { ...latency, ...scale(extent(latency, near), CHART.left, CHART.right) };
  const y = { ...quality, ...scale(extent(quality, runs), CHART.bottom, CHART.top) };
  const curves = [...Map.groupBy(near, (run) => run.policy).values()];
  byId("chart").replaceChildren(
    svg(
      "svg",
      { viewBox: `0 0 ${CHART.width} ${CHART.height}`, role: "img", "aria-label": `${y.name} against ${x.name}` },
      axes(x, y),
      far.map((run) => level(run, x, y)),
      curves.map((members) => curve(members, x, y)),
      near.map((run) => point(run, x, y)),
    ),
  );
}

// Intervals and paired tests

function withInterval({ value, low, high }, signDisplay = "auto") {
  if (value === null) return "-";
  const { format } = new Intl.NumberFormat("en", { minimumFractionDigits: 2, maximumFractionDigits: 2, signDisplay });
  return [format(value), note(` [${format(low)}, ${format(high)}]`)];
}

function gainCells(run, quality) {
  if (typeof run.gains === "string") return html("td", { colspan: 2 }, note(run.gains));
  const gain = run.gains[quality.key];
  const [value, interval] = withInterval(gain, "always");
  return [html("td", {}, html(gain.p < 0.05 ? "strong" : "span", {}, value), interval), html("td", {}, gain.p.toFixed(3))];
}

function drawTests() {
  const [quality, latency] = [chosen("quality"), chosen("latency")];
  const headings = ["Run", latency.name, quality.name, `${quality.name} gain at the same LAAL`, "p"];
  const row = (run) => [
    html("td", {}, swatch(run), run.label),
    [latency, quality].map((metric) => html("td", {}, withInterval(metric.of(run)))),
    gainCells(run, quality),
  ];
  byId("tests").replaceChildren(
    html("tr", {}, headings.map((heading) => html("th", {}, heading))),
    ...runs.map((run) => html("tr", {}, row(run))),
  );
}

// Staircases

const CELL = 20;
const LETTER = 7.5;

function staircase(source, target, delays, colour) {
  const longest = (words) => Math.max(0, ...words.map((word) => word.length)) * LETTER;
  const slant = longest(source) * Math.SQRT1_2;
  const x = (heard) => longest(target) + 12 + heard * CELL;
  const y = (written) => slant + 16 + written * CELL;
  const [right, bottom] = [x(source.length), y(target.length)];
  const steps = delays.map((delay, written) => `H${x(delay)} V${y(written + 1)}`).join(" ");
  const grid = { class: "grid" };
  return svg(
    "svg",
    { width: right + slant + 4, height: bottom + 4, role: "img", "aria-label": `Delays: ${delays.join(", ")}` },
    source.map((word, i) => [line(x(i), y(0), x(i), bottom, grid), text(x(i + 0.5), y(0) - 8, "start", word, -45)]),
    target.map((word, i) => [line(x(0), y(i), right, y(i), grid), text(x(0) - 8, y(i + 0.5), "end", word)]),
    svg("path", { class: "grid", fill: "none", d: `M${x(0)} ${bottom} H${right} V${y(0)}` }),
    svg("path", { class: "curve", stroke: colour, d: `M${x(0)} ${y(0)} ${steps} H${right}` }),
  );
}

/** In a whole talk, words are also written before their sentence starts and after it ends. */
function withNeighbours(source, delays) {
  const before = -Math.min(0, ...delays);
  const after = Math.max(source.length, ...delays) - source.length;
  const others = (count) => Array(count).fill("·");
  return [[...others(before), ...source, ...others(after)], delays.map((delay) => delay + before)];
}

function sentenceFigure(run, index) {
  const caption = html("figcaption", {}, swatch(run), html("strong", {}, run.label));
  if (!run.outputs[index]) return html("figure", {}, caption, note("This run has no such sentence."));
  const [source, reference] = testSets[run.testSet][index];
  const [words, delays] = run.outputs[index];
  const [heard, steps] = withNeighbours(source ? source.split(" ") : [], delays);
  const texts = { Source: source, Reference: reference, Output: words.join(" ") };
  return html(
    "figure",
    {},
    caption,
    Object.entries(texts).map(([name, content]) => html("p", {}, note(`${name}: `), content)),
    html("div", { class: "scroll" }, staircase(heard, words, steps, run.colour)),
  );
}

function drawStaircases() {
  const shown = [...byId("choices").querySelectorAll(":checked")].map((box) => runs[box.value]);
  byId("staircases").replaceChildren(...shown.map((run) => sentenceFigure(run, byId("sentence").value - 1)));
}

// Controls

function drawScores() {
  drawChart();
  drawTests();
}

const shownAtFirst = [...policies.values()].slice(0, 2).map(([first]) => first);
for (const [index, run] of runs.entries()) {
  const box = html("input", { type: "checkbox", value: index });
  box.checked = shownAtFirst.includes(run);
  byId("choices").append(html("label", {}, box, " ", run.label));
}
for (const [policy, [run]] of policies) byId("legend").append(html("span", {}, swatch(run), policy));
byId("sentence").max = Math.max(...testSets.map((sentences) => sentences.length));

for (const id of ["quality", "latency", "intervals"]) byId(id).addEventListener("input", drawScores);
for (const id of ["choices", "sentence"]) byId(id).addEventListener("input", drawStaircases);
drawScores();
drawStaircases();
