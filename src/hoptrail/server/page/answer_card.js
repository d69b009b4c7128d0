// The first card: the answers and how far to trust them, or why there are none.
import { answerList } from "./answers.js";
import { markButton, ownAnswerForm } from "./corrections.js";
import { downloadCsv } from "./csv.js";
import { button, h } from "./dom.js";
import { hints } from "./hints.js";
import { counted, listed, percent, sentence } from "./words.js";

export function answerCard(view) {
  const { answer } = view;
  const reason = answer.reason && sentence(answer.reason);
  const body =
    answer.status === "no_answer"
      ? [h("h2", "No answer"), h("p.reason", reason)]
      : [
          h("div.head.row.spread", h("h2", title(answer)), confidence(answer)),
          answerList(view),
          reason && h("p.notice", reason),
          !answer.complete && h("p.notice", "A limit cut this short, so it may be incomplete."),
        ];
  return h(`section.card.${answer.status}`, { id: "verdict" }, body, hints(view), actions(view));
}

/** The card in a sentence, for a screen reader. */
export function summary({ answer, nodes }) {
  if (answer.status === "no_answer") return `No answer. ${sentence(answer.reason ?? "")}`;
  const first = listed(answer.answers.slice(0, 3), answer.answers.length, nodes);
  return `${title(answer)}: ${first}. Confidence ${percent(answer.confidence)}.`;
}

function title({ status, answers, complete }) {
  const many = answers.length > 1 && `${complete ? "" : "At least "}${counted(answers.length, "answer")}`;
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
  const csv = answer.answers.length > 0 && button("Download CSV", () => downloadCsv(answer), ".quiet");
  if (!graph.corrections) return csv && h("div.actions.row.spread", h("span"), csv);
  const { opener, form } = ownAnswerForm(view);
  const mark = answer.status !== "no_answer" && markButton(view, answer.sparql, "This is right");
  return h("div.actions.row.spread", h("div.row", mark, opener), csv, form);
}
