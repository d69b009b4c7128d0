// Where each box, label and line of the drawing goes, as Cytoscape's elements. dagre decides.
import dagre from "../vendor/dagre.js";

export const FONT = 'system-ui, "Segoe UI", Helvetica, Arial, sans-serif';
export const SIZES = { box: 14, label: 12 };
export const LINE_HEIGHT = 1.25;
const MOST_LINES = 3;
const textMeasurer = document.createElement("canvas").getContext("2d");

/**
 * Boxes carry `words` and `classes`, and may carry a `second` line. Links carry `words`.
 * With `tall`, the trail runs downwards. `room` is the width of a box's text.
 */
export function layOut(boxes, links, { tall, room }) {
  const graph = new dagre.graphlib.Graph();
  const ranksep = (tall ? 24 : 36) * (links.some((link) => crosses(link, links)) ? 2 : 1);
  graph.setGraph({ rankdir: tall ? "TB" : "LR", nodesep: 10, edgesep: 10, ranksep });
  boxes.forEach((box, i) => {
    const lines = box.second
      ? [box.words, box.second].flatMap((words) => wrapped(words, SIZES.box, room, 1))
      : wrapped(box.words, SIZES.box, room, MOST_LINES);
    graph.setNode(`box${i}`, { ...box, ...measured(lines, SIZES.box, 9, 7) });
  });
  for (const link of links) {
    const label = labelOf(link, links);
    const lines = ending(link.words, SIZES.label, tall ? room : 0.65 * room);
    graph.setNode(label, { title: link.words, classes: "label", ...measured(lines, SIZES.label, 2, 2) });
    // The arrow always points at the triple's object, as it is stored.
    graph.setEdge(`box${link.near}`, label, { classes: link.forward ? "" : "backward" });
    graph.setEdge(label, `box${link.far}`, { classes: link.forward ? "forward" : "" });
  }
  dagre.layout(graph);
  keepOrder(graph, boxes.map((_, i) => graph.node(`box${i}`)), tall);
  const nodes = graph.nodes().map((id) => {
    const { x, y, classes, title, label, width, height } = graph.node(id);
    return { data: { id, title, label, width, height }, position: { x, y }, classes };
  });
  const { width, height } = graph.graph();
  return { width, height, elements: [...nodes, ...graph.edges().map((edge) => curve(graph, edge, tall))] };
}

/** Lines that both fan out and fan in need room to be told apart. */
function crosses(link, links) {
  return ["near", "far"].every((end) => links.some((other) => other !== link && other[end] === link[end]));
}

/** dagre may put the first answer last. Its mirror image has as few crossings. */
function keepOrder(graph, boxes, tall) {
  const [along, across] = tall ? ["y", "x"] : ["x", "y"];
  const trend = boxes.slice(1).reduce((sum, box, i) => {
    return sum + (box[along] === boxes[i][along] ? Math.sign(box[across] - boxes[i][across]) : 0);
  }, 0);
  if (trend >= 0) return;
  const routes = graph.edges().flatMap((edge) => graph.edge(edge).points);
  for (const point of [...graph.nodes().map((id) => graph.node(id)), ...routes]) point[across] *= -1;
}

/** Links that fan out from one box, or in to one, share a label, which is a node of its own. */
function labelOf(link, links) {
  const alike = links.filter((other) => other.relation === link.relation && other.forward === link.forward);
  const fan = (end) => alike.filter((other) => other[end] === link[end]).length;
  const end = fan("near") >= fan("far") ? "near" : "far";
  return `label${links.indexOf(alike[0])}${end}${link[end]}`;
}

/** An edge that leaves and arrives squarely, and keeps to dagre's route in between. */
function curve(graph, { v: source, w: target }, tall) {
  const { points, classes } = graph.edge(source, target);
  const [along, size] = tall ? ["y", "height"] : ["x", "width"];
  const [from, to] = [graph.node(source), graph.node(target)];
  const sign = Math.sign(to[along] - from[along]); // negative only on a node's link to itself
  const side = (node, way) => ({ x: node.x, y: node.y, [along]: node[along] + (way * node[size]) / 2 });
  const [start, end] = [side(from, sign), side(to, -sign)];
  const route = points.slice(1, -1);
  // Turning early makes the middle slant. Upright, the middles of all lines would merge into one.
  const turn = (tip, next) => ({ ...tip, [along]: (tip[along] + next[along]) / 2 });
  const turns = [turn(start, route[0]), ...route.slice(1, -1), turn(end, route.at(-1))];
  // Cytoscape takes a control point as a share of the straight line, and a distance from it.
  const [dx, dy] = [end.x - start.x, end.y - start.y];
  const length = Math.hypot(dx, dy);
  const offset = (way) => (tall ? `0% ${way * 50}%` : `${way * 50}% 0%`);
  const data = {
    source,
    target,
    weights: turns.map(({ x, y }) => ((x - start.x) * dx + (y - start.y) * dy) / length ** 2),
    distances: turns.map(({ x, y }) => ((y - start.y) * dx - (x - start.x) * dy) / length),
    leaves: offset(sign),
    arrives: offset(-sign),
  };
  return { data, classes };
}

/** A long relation's last words, since its first are often a prefix that many share. */
function ending(words, fontSize, room) {
  const lines = wrapped(words, fontSize, room, Infinity);
  if (lines.length <= MOST_LINES) return lines;
  const [first, ...rest] = lines.slice(-MOST_LINES);
  return [`…${first}`, ...rest];
}

/** The words in at most so many lines that fit the room. */
function wrapped(words, fontSize, room, most) {
  const lines = [""];
  // A word breaks anywhere if it is much longer than a line, or if there is no next line.
  const pieces = (words.slice(0, 300).match(/\s*\S+/gu) ?? []).flatMap((word) =>
    most === 1 || widthOf(word, fontSize) > 1.3 * room ? [...word] : word,
  );
  for (const piece of pieces) {
    const longer = lines.at(-1) + piece.replace(/\s+/, " ");
    if (lines.at(-1) && widthOf(longer, fontSize) > room) lines.push(piece.trim());
    else lines[lines.length - 1] = longer;
  }
  if (lines.splice(most).length) lines[most - 1] += "…";
  return lines;
}

function measured(lines, fontSize, padX, padY) {
  return {
    label: lines.join("\n"),
    width: Math.ceil(Math.max(...lines.map((line) => widthOf(line, fontSize)))) + 2 * padX,
    height: Math.ceil(lines.length * fontSize * LINE_HEIGHT) + 2 * padY,
  };
}

function widthOf(text, fontSize) {
  textMeasurer.font = `600 ${fontSize}px ${FONT}`;
  return textMeasurer.measureText(text).width;
}
