// The list of answers: large for one, and with a filter and pages for many.
import * as api from "../api.js";
import { fill, h } from "../dom.js";
import { folded, iriEnd, itemWords, unnamedParts } from "../words.js";
import { FIRST_PAGE, pager } from "./paging.js";

const FEW = 12;
const SHORT = 60; // characters that still read well in large type
const FACT = 36;

export function answerList({ answer, nodes, signal }) {
  const items = answer.answers;
  if (!items.length) {
    return h("div", h("p.none", "None"), h("p.soft", "Nothing in the graph fits the plan below."));
  }
  const repeated = repeatedNames(items);
  const list = h("ul", { "aria-label": "Answers", tabindex: items.length > FEW ? 0 : null }); // it may scroll
  let matching = items;

  function row(item) {
    const parts = unnamedParts(nodes.get(item.id));
    // An id tells namesakes apart.
    const twin = item.name != null && repeated.has(item.name) && iriEnd(item.id);
    const aside = parts?.facts.map(shortened).join(" · ") ?? twin;
    const words = [parts?.type ?? itemWords(item, nodes), aside && [" ", h("span.soft", aside)]];
    return h("li", { title: parts ? `${item.id}: ${itemWords(item, nodes)}` : item.id, dir: "auto" }, words);
  }

  const { controls, page } = pager({ noun: "answer", holder: list, filter, draw });

  function draw() {
    const shown = page(matching);
    fill(list, shown.map(row));
    describe(shown.filter((item) => "id" in item && item.name == null && !nodes.has(item.id)));
  }

  async function describe(unnamed) {
    // Where this fails, the ids stay.
    const found = await api.nodes(unnamed.map((item) => item.id), signal).catch(() => new Map());
    for (const [id, node] of found) nodes.set(id, node);
    if (found.size) fill(list, page(matching).map(row));
  }

  function filter(wanted) {
    list.scrollTop = 0;
    matching = items.filter((item) => folded(itemWords(item, nodes)).includes(wanted));
    draw();
  }

  draw();
  return h(`div.answers${sizeOf(items)}`, list, items.length > FIRST_PAGE && controls);
}

function sizeOf(items) {
  if (items.length > 1 && items[0].name === null) return ".many.unnamed";
  if (items.length > FEW) return ".many";
  const lengths = items.map((item) => String(item.name ?? item.value ?? "").length);
  if (Math.max(...lengths) > SHORT) return items.length > 1 ? ".many" : "";
  return items.length > 1 ? "" : ".one";
}

function shortened(fact) {
  return fact.length > FACT ? `${[...fact].slice(0, FACT - 1).join("")}…` : fact;
}

function repeatedNames(items) {
  const [seen, repeated] = [new Set(), new Set()];
  for (const { name } of items) (seen.has(name) ? repeated : seen).add(name);
  return repeated;
}
