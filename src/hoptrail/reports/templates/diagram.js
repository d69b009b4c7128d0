// Draws a graph's types as boxes and its links as arrows. Users' text is only ever set as text.

const { boxes, arrows } = JSON.parse(document.getElementById("data").textContent);
const frame = document.getElementById("diagram");

const LINE = 18, HEAD = 28, PAD = 10, GAP = 40, LETTERS = 32, LABELS = 4;
const SMALLEST = 0.7; // the scale below which text cannot be read, so the frame scrolls instead
const ROWS = boxes.length <= 20 ? 18 : boxes.length <= 40 ? 6 : 2;

const ruler = document.createElement("canvas").getContext("2d");

function widthOf(text, bold = false) {
  ruler.font = `${bold ? 700 : 400} 13px ${getComputedStyle(document.body).fontFamily}`;
  return ruler.measureText(text).width;
}

function shortened(text) {
  const letters = [...text];
  return letters.length > LETTERS ? `${letters.slice(0, LETTERS - 1).join("")}…` : text;
}

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

/** The first few of some items, with one more that counts the others. */
function limited(items, most, other) {
  if (items.length <= most + 1) return items;
  return [...items.slice(0, most), other(`and ${items.length - most} more`)];
}

function measure() {
  for (const box of boxes) {
    const rows = box.rows.map((row) => ({ ...row, text: shortened(row.text) }));
    box.lines = limited(rows, ROWS, (text) => ({ text, kind: "", rest: true }));
    const widths = box.lines.map((row) => widthOf(row.text, row.key) + widthOf(row.kind));
    const title = widthOf(shortened(box.title), true) + widthOf(box.count);
    box.width = Math.max(80, title, ...widths) + 4 * PAD;
    box.height = HEAD + (box.lines.length ? box.lines.length * LINE + PAD : 0);
  }
  for (const arrow of arrows) {
    arrow.lines = limited(arrow.labels.map(shortened), boxes.length > 3 ? LABELS : 20, String);
    arrow.width = Math.max(...arrow.lines.map((line) => widthOf(line))) + PAD;
    arrow.height = arrow.lines.length * LINE;
  }
}

/** The sets of boxes that arrows connect, the largest first. */
function components() {
  const sets = new Map(boxes.map((box) => [box.id, [box]]));
  for (const { from, to } of arrows) {
    if (sets.get(from) === sets.get(to)) continue;
    const joined = [...sets.get(from), ...sets.get(to)];
    for (const box of joined) sets.set(box.id, joined);
  }
  return [...new Set(sets.values())].sort((a, b) => b.length - a.length);
}

/** Places one component. A box's loops are stacked above it, in room that is kept for them. */
function layOut(members) {
  const graph = new dagre.graphlib.Graph({ multigraph: true });
  graph.setGraph({ rankdir: "LR", nodesep: 24, edgesep: 14, ranksep: 72 });
  const numbers = new Map(members.map((box, number) => [box.id, String(number)]));
  const own = arrows.filter((arrow) => numbers.has(arrow.from));
  const between = own.filter((arrow) => arrow.from !== arrow.to);
  for (const box of members) {
    box.loops = own.filter((arrow) => arrow.from === box.id && arrow.to === box.id);
    box.above = box.loops.reduce((sum, loop) => sum + loop.height + 2 * PAD, 0);
    box.width = Math.max(box.width, ...box.loops.map((loop) => loop.width + 2 * PAD));
    graph.setNode(numbers.get(box.id), { width: box.width, height: box.height + box.above });
  }
  const edge = (arrow, number) => ({ v: numbers.get(arrow.from), w: numbers.get(arrow.to), name: String(number) });
  between.forEach((arrow, number) => {
    graph.setEdge(edge(arrow, number), { width: arrow.width, height: arrow.height, labelpos: "c" });
  });
  dagre.layout(graph);
  for (const box of members) {
    const { x, y } = graph.node(numbers.get(box.id));
    Object.assign(box, { x: x - box.width / 2, y: y - (box.height - box.above) / 2 });
  }
  between.forEach((arrow, number) => {
    const { x, y, points } = graph.edge(edge(arrow, number));
    Object.assign(arrow, { x, y, points: points.slice(1, -1) });
  });
  for (const box of members) attach(box, between);
  return { members, between, width: graph.graph().width, height: graph.graph().height };
}

/** Spreads the arrows that meet a box along its two sides, in the order in which they come. */
function attach(box, between) {
  const ends = [
    ...between.filter((a) => a.from === box.id).map((arrow) => [arrow, "start", arrow.points[0]]),
    ...between.filter((a) => a.to === box.id).map((arrow) => [arrow, "end", arrow.points.at(-1)]),
  ];
  for (const right of [false, true]) {
    const side = ends.filter(([, , near]) => near.x > box.x === right).sort((a, b) => a[2].y - b[2].y);
    side.forEach(([arrow, end, near], place) => {
      const spread = box.y + (box.height * (place + 1)) / (side.length + 1);
      const level = side.length === 1 && near.y > box.y + 6 && near.y < box.y + box.height - 6;
      const y = level ? near.y : spread;
      arrow[end] = { x: box.x + (right ? box.width : 0), y };
    });
  }
}

function drawBox(parent, box) {
  const { width, height } = box;
  const kind = box.named ? "box" : "box unnamed";
  const group = add(parent, "g", { class: kind, transform: `translate(${box.x} ${box.y})` });
  add(group, "title", {}, box.title);
  add(group, "rect", { class: "body", width, height, rx: 5 });
  add(group, "rect", { class: "top", width, height: HEAD, rx: 5 });
  add(group, "text", { class: "title", x: PAD, y: 19 }, shortened(box.title));
  add(group, "text", { class: "count", x: width - PAD, y: 19 }, box.count);
  box.lines.forEach((row, line) => {
    const y = HEAD + (line + 1) * LINE;
    add(group, "text", { class: row.key ? "is-key" : row.rest ? "rest" : "", x: PAD, y }, row.text);
    add(group, "text", { class: "kind", x: width - PAD, y }, row.kind);
  });
  box.element = group;
  group.addEventListener("mouseenter", () => highlight(box));
  group.addEventListener("mouseleave", () => highlight(null));
}

function drawArrow(parent, arrow, route, tip, angle) {
  const group = add(parent, "g", { class: arrow.guessed ? "arrow guessed" : "arrow" });
  add(group, "title", {}, arrow.labels.join("\n"));
  add(group, "path", { d: route });
  const transform = `translate(${tip.x} ${tip.y}) rotate(${angle})`;
  add(group, "polygon", { points: "0,0 -9,-4 -9,4", transform });
  arrow.lines.forEach((text, line) => {
    add(group, "text", { x: arrow.x, y: arrow.y - arrow.height / 2 + line * LINE + 13 }, text);
  });
  arrow.element = group;
}

/** A curve that is level at each point of its route, and under its label. */
function drawBetween(parent, arrow) {
  const sign = Math.sign(arrow.end.x - arrow.start.x);
  const level = (point) => {
    const half = point.x === arrow.x ? (sign * arrow.width) / 2 : 0;
    return half ? [{ x: point.x - half, y: point.y }, { x: point.x + half, y: point.y }] : [point];
  };
  const last = { x: arrow.end.x - sign * 9, y: arrow.end.y };
  const points = [arrow.start, ...arrow.points.flatMap(level), last];
  const curves = points.slice(1).map(({ x, y }, before) => {
    const middle = (points[before].x + x) / 2;
    return `C ${middle} ${points[before].y} ${middle} ${y} ${x} ${y}`;
  });
  const route = `M ${arrow.start.x} ${arrow.start.y} ${curves.join(" ")}`;
  drawArrow(parent, arrow, route, arrow.end, sign > 0 ? 0 : 180);
}

function drawLoops(parent, box) {
  let top = box.y;
  box.loops.forEach((loop, number) => {
    const inset = PAD / (number + 1), left = box.x + inset, right = box.x + box.width - inset;
    Object.assign(loop, { x: box.x + box.width / 2, y: top - PAD - loop.height / 2 + 2 });
    top -= loop.height + 2 * PAD;
    const y = top + 8;
    const route = `M ${left} ${box.y} V ${y + 8} q 0 -8 8 -8 H ${right - 8} q 8 0 8 8 V ${box.y - 8}`;
    drawArrow(parent, loop, route, { x: right, y: box.y }, 90);
  });
}

function highlight(box) {
  const near = new Set([box?.id]);
  for (const arrow of arrows) {
    const touches = box !== null && [arrow.from, arrow.to].includes(box.id);
    if (touches) near.add(arrow.from).add(arrow.to);
    arrow.element.classList.toggle("faded", box !== null && !touches);
  }
  for (const other of boxes) other.element.classList.toggle("faded", box !== null && !near.has(other.id));
}

/** Draws the components in rows, and returns the size of the whole. */
function draw(svg, room) {
  const parts = components().map(layOut);
  const limit = Math.max(room, ...parts.map((part) => part.width));
  let x = 0, y = 0, width = 1, height = 1;
  for (const part of parts) {
    if (x + part.width > limit) [x, y] = [0, height + GAP];
    const group = add(svg, "g", { transform: `translate(${x} ${y})` });
    for (const arrow of part.between) drawBetween(group, arrow);
    for (const box of part.members) drawLoops(group, box);
    for (const box of part.members) drawBox(group, box);
    [width, height] = [Math.max(width, x + part.width), Math.max(height, y + part.height)];
    x += part.width + GAP;
  }
  return [width + 2 * PAD, height + 2 * PAD];
}

measure();
const svg = add(frame, "svg", { role: "img", "aria-label": "The graph's types and their links" });
const room = frame.clientWidth - 40;
const [width, height] = draw(svg, room - 2 * PAD);
svg.setAttribute("viewBox", `${-PAD} ${-PAD} ${width} ${height}`);

const fitted = Math.min(1.2, room / width, 960 / height);
let scale;
function zoom(chosen) {
  scale = chosen;
  svg.style.width = `${width * scale}px`;
}
zoom(Math.max(fitted, SMALLEST));
document.getElementById("smaller").addEventListener("click", () => zoom(scale / 1.25));
document.getElementById("larger").addEventListener("click", () => zoom(scale * 1.25));
document.getElementById("fit").addEventListener("click", () => zoom(fitted));

// A drawing that must scroll opens at the type with the most links.
const degree = (box) => arrows.filter((arrow) => [arrow.from, arrow.to].includes(box.id)).length;
const [hub] = [...boxes].sort((a, b) => degree(b) - degree(a));
if (hub) {
  const own = hub.element.getBoundingClientRect(), around = frame.getBoundingClientRect();
  frame.scrollTo(own.x - around.x - around.width / 2, own.y - around.y - around.height / 2);
}
