// Corrections: mark a shown plan as right, or type the right answers.
import * as api from "../api.js";
import { completeWhole } from "../asking/completion.js";
import { button, fill, h } from "../dom.js";
import { saver } from "./saving.js";

/** One click saves a reading. `right` is the field of a correction that names it. */
export function markButton(view, right, label, describedBy) {
  const { outcome, save } = saver(view, () => right);
  const mark = button(label, () => save(mark));
  if (describedBy) mark.setAttribute("aria-describedby", describedBy);
  return h("div.row", mark, outcome);
}

/** A form for the right answers, and the button that opens it. */
export function ownAnswerForm(view) {
  const chosen = new Map(); // from a key to [the answer as it is sent, its words]
  let isNone = false;
  const input = h("input", { "aria-label": "A right answer", placeholder: "A name or a value", autocomplete: "off" });
  const chips = h("div.row");
  const { outcome, save, refresh, complain } = saver(view, () => {
    const answers = [...[...chosen.values()].map(([answer]) => answer), input.value.trim()].filter(Boolean);
    return answers.length || isNone ? { answers } : null;
  });

  function add(answer, words) {
    if (words) chosen.set(JSON.stringify(answer), [answer, words]);
    input.value = "";
    draw();
  }

  function draw() {
    isNone &&= !chosen.size && !input.value.trim();
    none.setAttribute("aria-pressed", isNone);
    fill(chips, [...chosen].map(([key, [, words]]) => {
      const onclick = () => (chosen.delete(key), draw(), input.focus());
      return h("button.chip", { type: "button", onclick, "aria-label": `Remove ${words}` }, h("bdi", words));
    }));
    refresh();
  }

  const addTyped = () => add(input.value.trim(), input.value.trim());

  async function submit(event) {
    event.preventDefault();
    addTyped();
    if (!chosen.size && !isNone) {
      complain("Give at least one answer, or say that there is none.");
      return input.focus();
    }
    const failure = await save(submitter);
    if (api.isRefusal(failure) && !input.value) takeBack(failure.message);
  }

  /** Move the typed answer that was refused back into the box, where typing replaces it. */
  function takeBack(message) {
    const typed = [...chosen.values()].map(([answer]) => answer).filter((answer) => typeof answer === "string");
    const refused = typed.find((text) => message.includes(`'${text}'`) || message.includes(`"${text}"`)) ?? typed.at(-1);
    if (refused === undefined) return;
    chosen.delete(JSON.stringify(refused));
    input.value = refused;
    draw();
    input.focus();
    input.select();
  }

  const submitter = h("button.primary", "Save");
  const another = button("Add another", () => (addTyped(), input.focus()));
  const none = button("There is none", () => {
    isNone = !isNone;
    chosen.clear();
    add();
  });
  const controls = h("div.row", h("div.field", input), another, none, submitter);
  const form = h("form.correction", { hidden: "", onsubmit: submit, oninput: draw }, chips, controls, outcome);
  const opener = button("Give the right answer", () => {
    form.hidden = !form.hidden;
    opener.setAttribute("aria-expanded", !form.hidden);
    input.focus();
  });
  opener.setAttribute("aria-expanded", false);
  completeWhole(input, ({ id, name }) => add(id ? { id } : name, name));
  draw();
  return { opener, form };
}
