// Corrections: mark a shown plan as right, or type the right answers.
import * as api from "./api.js";
import { completeWhole } from "./completion.js";
import { announce, button, fill, h } from "./dom.js";
import { sentence } from "./words.js";

/** One click saves the reading with this query. */
export function markButton(view, sparql, label, describedBy) {
  const outcome = h("span.outcome");
  const mark = button(label, () => save(view, { sparql }, mark, outcome));
  if (describedBy) mark.setAttribute("aria-describedby", describedBy);
  return h("div.row", mark, outcome);
}

/** A form for the right answers, and the button that opens it. */
export function ownAnswerForm(view) {
  const chosen = new Map(); // from a key to [the answer as it is sent, its words]
  const input = h("input", { "aria-label": "A right answer", placeholder: "A name or a value", autocomplete: "off" });
  const [chips, outcome] = [h("div.row"), h("p.outcome")];

  function add(answer, words) {
    if (words) chosen.set(JSON.stringify(answer), [answer, words]);
    input.value = "";
    drawChips();
  }

  function drawChips() {
    fill(chips, [...chosen].map(([key, [, words]]) => {
      const onclick = () => (chosen.delete(key), drawChips(), input.focus());
      return h("button.chip", { type: "button", onclick, "aria-label": `Remove ${words}` }, words);
    }));
  }

  const addTyped = () => add(input.value.trim(), input.value.trim());

  function submit(event) {
    event.preventDefault();
    addTyped();
    const answers = [...chosen.values()].map(([answer]) => answer);
    if (answers.length) return save(view, { answers }, saver, outcome);
    report(outcome, "error", "Give at least one answer, or say that there is none.");
    input.focus();
  }

  const saver = h("button.primary", "Save");
  const another = button("Add another", () => (addTyped(), input.focus()));
  const none = button("There is none", () => save(view, { answers: [] }, none, outcome));
  const controls = h("div.row", h("div.field", input), saver, another, none);
  const form = h("form.correction", { hidden: "", onsubmit: submit }, chips, controls, outcome);
  const opener = button("Give the right answer", () => {
    form.hidden = !form.hidden;
    opener.setAttribute("aria-expanded", !form.hidden);
    input.focus();
  });
  opener.setAttribute("aria-expanded", false);
  completeWhole(input, ({ id, name }) => add(id ? { id } : name, name));
  return { opener, form };
}

async function save(view, right, trigger, outcome) {
  const key = JSON.stringify(right);
  // `disabled` would drop the keyboard's focus.
  if (trigger.hasAttribute("aria-disabled") || (view.saved === key && outcome.matches(".saved"))) return;
  trigger.setAttribute("aria-disabled", true);
  try {
    await api.correct({ ...view.asked, ...right });
    view.saved = key;
    if (view.signal.aborted) return;
    for (const earlier of document.querySelectorAll(".saved")) report(earlier, "", "");
    report(outcome, "saved", "Saved for training");
  } catch (error) {
    report(outcome, "error", `Not saved. ${sentence(error.message)}`);
  } finally {
    trigger.removeAttribute("aria-disabled");
  }
}

function report(outcome, kind, text) {
  fill(outcome, text || null).className = `outcome small ${kind}`;
  announce(text);
}
