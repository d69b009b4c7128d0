// The list of answers: large for one, and with a filter and pages for many.
import * as api from "./api.js";
import { button, fill, h } from "./dom.js";
import { folded, iriEnd, itemWords, number, unnamedParts } from "./words.js";

const FEW = 12;
export const FIRST_PAGE = 30;
const PAGE = 200;
const SHORT = 60; // characters that still read well in large type
const FACT = 36;

export function answerList({ answer, nodes, signal }) {
  const items = answer.answers;
  if (!items.length) {
    return h("div", h("p.none", "None"), h("p.soft", "Nothing in the graph fits the plan below."));
  }
  const repeated = repeatedNames(items);
  const list = h("ul", { "aria-label": "Answers" });
  let [matching, limit] = [items, FIRST_PAGE];

  function row(item) {
    const parts = unnamedParts(nodes.get(item.id));
    // An id tells namesakes apart.
    const twin = item.name != null && repeated.has(item.name) && iriEnd(item.id);
    const aside = parts?.facts.map(shortened).join(" · ") ?? twin;
    const words = [parts?.type ?? itemWords(item, nodes), aside && [" ", h("span.soft", aside)]];
    return h("li", { title: parts ? `${item.id}: ${itemWords(item, nodes)}` : item.id, dir: "auto" }, words);
  }

  const tally = h("span.soft.small", { role: "status" });
  const more = button("Show more", () => {
    limit += PAGE;
    list.tabIndex = 0; // it may scroll now
    if (limit >= matching.length) list.focus();
    draw();
  });

  function draw() {
    const shown = matching.slice(0, limit);
    fill(list, shown.map(row));
    fill(tally, `Showing ${number(shown.length)} of ${number(matching.length)}`);
    more.hidden = shown.length === matching.length;
    describe(shown.filter((item) => "id" in item && item.name == null && !nodes.has(item.id)));
  }

  async function describe(unnamed) {
    // Where this fails, the ids stay.
    const found = await api.nodes(unnamed.map((item) => item.id), signal).catch(() => new Map());
    for (const [id, node] of found) nodes.set(id, node);
    if (found.size) fill(list, matching.slice(0, limit).map(row));
  }

  function applyFilter({ target }) {
    const wanted = folded(target.value.trim());
    matching = items.filter((item) => folded(itemWords(item, nodes)).includes(wanted));
    draw();
  }

  draw();
  const size = sizeOf(items);
  if (items.length <= FIRST_PAGE) return h(`div.answers${size}`, list);
  const label = "Filter the answers";
  const filter = h("input", { type: "search", placeholder: label, "aria-label": label, oninput: applyFilter });
  return h(`div.answers${size}`, list, h("div.row", filter, more, tally));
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
