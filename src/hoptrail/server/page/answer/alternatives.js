// The other readings of the question, each of which can be opened, or marked as the right one.
import { button, h } from "../dom.js";
import { markButton } from "../steering/corrections.js";
import { listed, percent } from "../words.js";

const [SHOWN, ROWS_SHOWN] = [5, 2];

export function alternativesCard(view) {
  const { answer, nodes, graph } = view;
  if (!answer.alternatives.length) return null;

  function opener({ steps }, i) {
    const open = button("Open", () => view.choose(steps));
    open.setAttribute("aria-describedby", `reading-${i}`);
    return open;
  }

  const rows = answer.alternatives.map((other, i) =>
    h(
      "li",
      h("span.soft.small", percent(other.confidence)),
      h(
        "div",
        { id: `reading-${i}` },
        h("b", listed(other.rows?.slice(0, ROWS_SHOWN) ?? other.answers.slice(0, SHOWN), other.count, nodes)),
        h("p.soft.small", other.wording.join(" → ")),
      ),
      h("div.row", opener(other, i), graph.corrections && markButton(view, { steps: other.steps }, "This one is right", `reading-${i}`)),
    ),
  );
  return h("section.card", { id: "readings" }, h("h2", "Other readings"), h("ul.readings", rows));
}
