// The other readings of the question, each of which can be marked as the right one.
import { markButton } from "./corrections.js";
import { h } from "./dom.js";
import { listed, percent } from "./words.js";

const [SHOWN, ROWS_SHOWN] = [5, 2];

export function alternativesCard(view) {
  const { answer, nodes, graph } = view;
  if (!answer.alternatives.length) return null;
  const rows = answer.alternatives.map((other, i) =>
    h(
      "li",
      h("span.soft.small", percent(other.confidence)),
      h(
        "div",
        { id: `reading-${i}` },
        h("b", listed(other.rows?.slice(0, ROWS_SHOWN) ?? other.answers.slice(0, SHOWN), other.count, nodes)),
        h("p.soft.small", other.plan.join(" → ")),
      ),
      graph.corrections && markButton(view, other.sparql, "This one is right", `reading-${i}`),
    ),
  );
  return h("section.card", { id: "readings" }, h("h2", "Other readings"), h("ul.readings", rows));
}
