// The evidence drawn by Cytoscape, with its legend and zoom. The table has the same for a keyboard.
import { fill, h } from "../dom.js";
import cytoscape from "../vendor/cytoscape.js";
import { counted, iriEnd, itemWords, number, unnamedParts } from "../words.js";
import { fold } from "./folding.js";
import { layOut } from "./layout.js";
import { style } from "./theme.js";

const MARGIN = 20;
const MOST_HEIGHT = { wide: 720, tall: 1100 };
const GOOD_ZOOM = 0.85;
const LEAST_ZOOM = 0.75; // a larger drawing is dragged rather than shrunk further
// In order of preference, at first and once unfolded. A group shows `limit` terms.
const SHAPES = [
  [
    { tall: false, room: 170, limit: 6 },
    { tall: false, room: 110, limit: 6 },
    { tall: true, room: 120, limit: 5 },
    { tall: true, room: 84, limit: 2 },
  ],
  [
    { tall: false, room: 170, limit: 16 },
    { tall: true, room: 84, limit: 16 },
  ],
];
const dark = matchMedia("(prefers-color-scheme: dark)");

export function draw(frame, view, showTable) {
  const { triples, signal } = view;
  const described = `A drawing of ${counted(triples.length, "triple")}, which the Triples tab lists`;
  const canvas = h("div.canvas", { role: "img", "aria-label": described });
  const legend = h("div.legend.row");
  fill(frame, canvas, legend);
  let [cy, width, unfolded] = [null, 0, 0];

  function redraw() {
    const drawing = bestLayout(view, width, SHAPES[unfolded]);
    cy?.destroy();
    cy = cytoscape({
      container: canvas,
      elements: drawing.elements,
      style: style(),
      layout: { name: "preset", fit: false },
      userZoomingEnabled: false, // the wheel scrolls the page
      boxSelectionEnabled: false,
      autoungrabify: true,
      autounselectify: true,
    });
    cy.on("tap", ".fold", () => (unfolded ? showTable() : setTimeout(unfold)));
    cy.on("mouseover", "node", ({ target }) => point(target));
    cy.on("mouseout", "node", () => point(null));
    const has = (kind) => drawing.boxes.some((box) => box.classes.includes(kind));
    fill(
      legend,
      has("mentioned") && h("span", "in the question"),
      has("answer") && h("span.answer", "answer"),
      has("fold") && h("span.fold", unfolded ? "folded: click for the table" : "folded: click to open"),
      h("div.zoom", zoomer("−", "Zoom out", 1 / 1.25), zoomer("+", "Zoom in", 1.25)),
    );
    fit(drawing);
  }

  function unfold() {
    unfolded = 1;
    redraw();
  }

  function point(node) {
    canvas.title = node?.data("title") ?? "";
    canvas.style.cursor = node?.hasClass("fold") ? "pointer" : cy.userPanningEnabled() ? "grab" : "";
  }

  function fit({ fitting, most }) {
    const { w, h: height, x1, y1 } = cy.elements().boundingBox();
    const zoom = Math.max(LEAST_ZOOM, fitting);
    canvas.style.height = `${Math.min(most, height * zoom) + 2 * MARGIN}px`;
    cy.resize();
    const lead = (room, size) => Math.max(MARGIN / 2, (room - size * zoom) / 2);
    cy.viewport({ zoom, pan: { x: lead(width, w) - x1 * zoom, y: lead(cy.height(), height) - y1 * zoom } });
    // While everything is in view, a finger on the drawing scrolls the page.
    cy.userPanningEnabled(fitting < zoom);
    if (fitting < zoom) legend.lastChild.before(h("em", "Drag to see the rest"));
  }

  function zoomer(sign, label, factor) {
    function onclick() {
      const level = Math.min(3, Math.max(0.1, cy.zoom() * factor));
      cy.zoom({ level, renderedPosition: { x: cy.width() / 2, y: cy.height() / 2 } });
      cy.userPanningEnabled(true);
    }
    return h("button.quiet", { onclick, "aria-label": label, title: label }, sign);
  }

  // The frame has no width while another tab is open.
  const observer = new ResizeObserver(() => requestAnimationFrame(() => {
    if (signal.aborted || !frame.clientWidth || frame.clientWidth === width) return;
    width = frame.clientWidth;
    redraw();
  }));
  observer.observe(frame);
  dark.addEventListener("change", () => cy?.style(style()), { signal });
  signal.addEventListener("abort", () => (observer.disconnect(), cy?.destroy()));
}

/** The first shape whose text stays legible at this width, or else the one that comes nearest. */
function bestLayout(view, width, shapes) {
  let best = null;
  for (const shape of shapes) {
    const folded = fold(view.answer, view.triples, shape.limit);
    const boxes = folded.boxes.map((box) => boxText(box, view.nodes));
    const drawing = layOut(boxes, folded.links, shape);
    const most = shape.tall ? MOST_HEIGHT.tall : MOST_HEIGHT.wide;
    const fitting = Math.min(1, (width - MARGIN) / drawing.width, most / drawing.height);
    if (!best || fitting > best.fitting) best = { ...drawing, boxes, most, fitting };
    if (fitting >= GOOD_ZOOM) break;
  }
  return best;
}

function boxText({ term, hidden, role }, nodes) {
  if (hidden) return { words: `${number(hidden)} more`, classes: `fold ${role}` };
  const [title, parts] = [itemWords(term, nodes), unnamedParts(nodes.get(term.id))];
  // An unnamed node is known by its type and its first value.
  const second = parts?.facts[0].replace(/^.*?: /, "");
  return { title, words: parts?.type ?? iriEnd(title), second, classes: role };
}
