// The first card: the answers and how far to trust them, or why there are none.
import { answerList } from "./answers.js";
import { markButton, ownAnswerForm } from "./corrections.js";
import { downloadCsv } from "./csv.js";
import { button, h } from "./dom.js";
import { hints } from "./hints.js";
import { answerTable } from "./table.js";
import { counted, listed, percent, sentence } from "./words.js";

export function answerCard(view) {
  const { answer } = view;
  const reason = answer.reason && sentence(answer.reason);
  const body =
    answer.status === "no_answer"
      ? [h("h2", "No answer"), h("p.reason", reason)]
      : [
          h("div.head.row.spread", h("h2", title(answer)), confidence(answer)),
          answer.rows?.length ? answerTable(view) : answerList(view),
          reason && h("p.notice", reason),
          !answer.complete && h("p.notice", cutNote(answer)),
        ];
  return h(`section.card.${answer.status}`, { id: "verdict" }, body, remarks(answer), hints(view), actions(view));
}

function cutNote({ rows }) {
  if (!rows) return "A limit cut this short, so it may be incomplete.";
  return `The table is cut at ${counted(rows.length, "row")}. Sorting, the chart and the CSV cover only those.`;
}

/** How names were read, and the answer's notes. */
function remarks({ readings, notes }) {
  const read = readings.map(({ mention, read_as: name, how }) => [`“${mention}” was read as `, h("b", h("bdi", name)), ` (${how}).`]);
  const items = [...read, ...notes.map(sentence)].map((words) => h("li", words));
  return items.length > 0 && h("ul.remarks", { "aria-label": "Notes" }, items);
}

/** The card in a sentence, for a screen reader. */
export function summary({ answer, nodes }) {
  if (answer.status === "no_answer") return `No answer. ${sentence(answer.reason ?? "")}`;
  const items = answer.rows ?? answer.answers;
  const first = listed(items.slice(0, 3), items.length, nodes);
  return `${title(answer)}: ${first}. Confidence ${percent(answer.confidence)}.`;
}

function title({ status, answers, rows, complete }) {
  const count = (rows ?? answers).length;
  const many = count > 1 && `${complete ? "" : "At least "}${counted(count, rows ? "row" : "answer")}`;
  if (status === "unsure") return `Unsure · best guess${many ? ` · ${many}` : ""}`;
  return many || "Answer";
}

function confidence({ confidence: share, calibrated }) {
  return h(
    "p.confidence.row",
    h("span.gauge", h("span", { style: `width: ${percent(share)}` })),
    h("span", h("b", percent(share)), " confidence", !calibrated && ", not calibrated on real questions"),
  );
}

function actions(view) {
  const { answer, graph } = view;
  const csv = (answer.rows ?? answer.answers).length > 0 && button("Download CSV", () => downloadCsv(view), ".quiet");
  if (!graph.corrections) return csv && h("div.actions.row.spread", h("span"), csv);
  const { opener, form } = ownAnswerForm(view);
  const mark = answer.status !== "no_answer" && markButton(view, answer.sparql, "This is right");
  return h("div.actions.row.spread", h("div.row", mark, opener), csv, form);
}
