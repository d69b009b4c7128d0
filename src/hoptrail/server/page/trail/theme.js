// Cytoscape's style sheet, in the colours that the page has at the moment.
import { FONT, LINE_HEIGHT, SIZES } from "./layout.js";

export function style() {
  const root = getComputedStyle(document.documentElement);
  const colour = (name) => root.getPropertyValue(`--${name}`).trim();
  const paint = (background, border, text) => ({
    "background-color": colour(background),
    "border-color": colour(border),
    color: colour(text),
  });
  const rules = {
    node: {
      ...paint("card", "edge", "ink"),
      shape: "round-rectangle",
      "corner-radius": "8",
      width: "data(width)",
      height: "data(height)",
      "border-width": 1,
      label: "data(label)",
      "font-family": FONT,
      "font-size": SIZES.box,
      "line-height": LINE_HEIGHT,
      "text-valign": "center",
      "text-wrap": "wrap",
      "overlay-opacity": 0,
    },
    ".mentioned": { ...paint("card", "accent", "ink"), "border-width": 2, "font-weight": 600 },
    ".answer": { ...paint("accent", "accent", "on-accent"), "font-weight": 600 },
    ".fold": { ...paint("page", "edge", "soft"), "border-style": "dashed" },
    ".fold.answer": paint("tint", "accent", "accent"),
    ".label": { ...paint("page", "page", "soft"), "border-width": 0, "font-size": SIZES.label },
    edge: {
      width: 1.25,
      "line-color": colour("edge"),
      "source-arrow-color": colour("edge"),
      "target-arrow-color": colour("edge"),
      "arrow-scale": 0.8,
      "curve-style": "unbundled-bezier",
      "edge-distances": "endpoints",
      "control-point-weights": "data(weights)",
      "control-point-distances": "data(distances)",
      "source-endpoint": "data(leaves)",
      "target-endpoint": "data(arrives)",
      events: "no",
    },
    ".forward": { "target-arrow-shape": "triangle" },
    ".backward": { "source-arrow-shape": "triangle" },
  };
  return Object.entries(rules).map(([selector, style]) => ({ selector, style }));
}
