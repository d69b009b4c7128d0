// The first card: the answers and how far to trust them, or why there are none.
import { canUndo } from "../address.js";
import { carriedOver } from "../asking/conversation.js";
import { copyButton } from "../clipboard.js";
import { button, h } from "../dom.js";
import { markButton, ownAnswerForm } from "../steering/corrections.js";
import { counted, listed, percent, sentence } from "../words.js";
import { answerList } from "./answers.js";
import { downloadCsv } from "./csv.js";
import { hints } from "./hints.js";
import { answerTable } from "./table.js";

export function answerCard(view) {
  const { answer } = view;
  const body = answer.status === "no_answer" ? declined(view) : answered(view);
  const notes = answer.notes.length > 0 && h("ul.remarks", { "aria-label": "Notes" }, answer.notes.map((note) => h("li", sentence(note))));
  return h(`section.card.${answer.status}`, { id: "verdict" }, body, notes, hints(view), whatNext(answer), carriedOver(view), actions(view));
}

function declined({ answer }) {
  return [h("h2", "No answer"), h("p.reason", sentence(answer.reason))];
}

/** A doubt comes before the answer, and the label says what was in fact looked up. */
function answered(view) {
  const { answer } = view;
  const label = answer.label && h("p.label", answer.status === "unsure" && "What it did answer: ", h("bdi", answer.label));
  return [
    h("div.head.row.spread", h("h2", title(answer)), view.turn.steps ? ownPlan(view) : confidence(answer)),
    answer.reason && h("p.notice", sentence(answer.reason)),
    h("div", label, answer.rows?.length ? answerTable(view) : answerList(view)),
    !answer.complete && h("p.notice", cutNote(answer)),
  ];
}

function whatNext({ status, steps, alternatives }) {
  if (status === "answered") return null;
  const other = steps ? ", or change a step of the plan below" : alternatives.length ? ", or open a reading below and change its steps" : "";
  return h("p.soft.next", `${steps ? "If this is not what you meant, reword" : "Reword"} the question${other}.`);
}

/** A plan that the user chose has no confidence. */
function ownPlan({ choose }) {
  return h(
    "div.row.own",
    h("span.tag", "Your plan"),
    canUndo() && button("Undo", () => history.back(), ".quiet"),
    h("button.quiet", { onclick: () => choose(null), title: "Back to the model's plan" }, "Reset"),
  );
}

function cutNote({ rows }) {
  if (!rows) return "A limit cut this short, so it may be incomplete.";
  return `The table is cut at ${counted(rows.length, "row")}. Sorting, the chart and the CSV cover only those.`;
}

/** The card in a sentence, for a screen reader. */
export function summary({ turn, answer, nodes }) {
  if (answer.status === "no_answer") return `No answer. ${sentence(answer.reason ?? "")}`;
  const items = answer.rows ?? answer.answers;
  const first = listed(items.slice(0, 3), items.length, nodes);
  return `${title(answer)}: ${first}.${turn.steps ? "" : ` Confidence ${percent(answer.confidence)}.`}`;
}

function title({ status, answers, rows, complete }) {
  const count = (rows ?? answers).length;
  const many = count > 1 && `${complete ? "" : "At least "}${counted(count, rows ? "row" : "answer")}`;
  if (status === "unsure") return `Unsure · best guess${many ? ` · ${many}` : ""}`;
  return many || "Answer";
}

function confidence({ confidence: share, calibrated, source }) {
  if (source === "correction") return h("span.tag", "From a saved correction");
  return h(
    "p.confidence.row",
    h("span.gauge", h("span", { style: `width: ${percent(share)}` })),
    h("span", h("b", percent(share)), " confidence", !calibrated && ", not calibrated on real questions"),
  );
}

function actions(view) {
  const { turn, answer, graph } = view;
  const csv = (answer.rows ?? answer.answers).length > 0 && button("Download CSV", () => downloadCsv(view), ".quiet");
  const exports = h("div.row.exports", answer.steps && copyButton("Copy link", () => location.href, ".quiet"), csv);
  if (!graph.corrections) return answer.steps && h("div.actions.row.spread", h("span"), exports);
  const { opener, form } = ownAnswerForm(view);
  const mark = answer.steps && markButton(view, { steps: answer.steps }, turn.steps ? "Save as the right plan" : "This is right");
  return h("div.actions.row.spread", h("div.row", mark, opener), exports, form);
}
