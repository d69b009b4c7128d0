// The trail's card: the evidence as a drawing or a table, and the queries.
import { copyButton } from "../clipboard.js";
import { fill, h } from "../dom.js";
import { counted, itemWords, number } from "../words.js";
import { keyOf } from "./evidence.js";

const PANELS = { Drawing: drawingPanel, Triples: triplesPanel };
const LANGUAGES = ["SQL", "Cypher", "SPARQL"];
let preferred = "Drawing"; // stays from one question to the next

export function trailCard(view) {
  const { answer } = view;
  if (!answer.plan.length) return null;
  const names = [...Object.keys(PANELS), ...LANGUAGES.filter((name) => answer[name.toLowerCase()])];
  const panel = h("div", { id: "panel", role: "tabpanel" });
  const made = {};

  function open(name) {
    preferred = name;
    tabs.forEach((tab, i) => {
      tab.setAttribute("aria-selected", names[i] === name);
      tab.tabIndex = names[i] === name ? 0 : -1;
    });
    panel.setAttribute("aria-labelledby", `tab-${name}`);
    made[name] ??= PANELS[name]?.(view, () => moveTo("Triples")) ?? queryPanel(name, answer[name.toLowerCase()]);
    fill(panel, made[name]);
  }

  function moveTo(name) {
    open(name);
    tabs[names.indexOf(name)].focus();
  }

  function onkeydown({ key }) {
    const step = { ArrowRight: 1, ArrowLeft: names.length - 1 }[key];
    if (step) moveTo(names[(names.indexOf(preferred) + step) % names.length]);
  }

  const tabs = names.map((name) =>
    h("button", { id: `tab-${name}`, role: "tab", "aria-controls": "panel", onclick: () => open(name) }, name),
  );
  open(names.includes(preferred) ? preferred : names.at(-1));
  return h(
    "section.card",
    { id: "trail" },
    h("div.head.row.spread", h("h2", "Trail"), h("div", { role: "tablist", "aria-label": "Views of the trail", onkeydown }, tabs)),
    panel,
    !answer.evidence_complete && h("p.soft.small", cutNote(view)),
  );
}

function cutNote({ answer: { answers }, triples }) {
  const terms = new Set(triples.flatMap(({ subject, object }) => [subject, object]).map(keyOf));
  const held = answers.filter((item) => terms.has(keyOf(item))).length;
  const some = answers.length > 1 && held < answers.length;
  const whose = some ? `, which lead to ${number(held)} of the ${number(answers.length)} answers` : "";
  return `The evidence is cut at ${counted(triples.length, "triple")}${whose}.`;
}

function noEvidence() {
  return h("div.frame", h("p.soft", "This plan met no triples, so there are none to show."));
}

function drawingPanel(view, showTable) {
  if (!view.triples.length) return noEvidence();
  const frame = h("div.frame", h("div.canvas"));
  // The libraries are most of the page's weight, so no answer waits for them.
  import("./drawing.js").then(
    ({ draw }) => view.signal.aborted || draw(frame, view, showTable),
    () => fill(frame, h("p.soft", "The drawing could not be loaded. Triples has the same evidence.")),
  );
  return frame;
}

function triplesPanel({ triples, nodes }) {
  if (!triples.length) return noEvidence();
  const cell = (id, words) => h("td", { title: id }, h("bdi", words));
  const term = (item) => cell(item.id, itemWords(item, nodes));
  const rows = triples.map(({ subject, relation, words, object }) =>
    h("tr", term(subject), cell(relation, words), term(object)),
  );
  const heads = ["Subject", "Relation", "Object"].map((words) => h("th", { scope: "col" }, words));
  const table = h("table", h("thead", h("tr", heads)), h("tbody", rows));
  return h("div.frame.triples", { tabindex: 0, role: "region", "aria-label": "Evidence" }, table);
}

function queryPanel(language, text) {
  return h("div", h("div.frame", h("pre", text)), copyButton(`Copy ${language}`, () => text));
}
