// The plan's card: each step with its size and its words in the question, and the ways to change it.
import { markWords } from "../asking/conversation.js";
import { button, fill, h } from "../dom.js";
import { counted, quoted } from "../words.js";
import { attempt, offerList, valueForm } from "./editors.js";

export function planCard(view) {
  const { answer } = view;
  if (!answer.steps) return null;
  const steps = answer.step_details.map((step, at) => ({ ...step, at })).filter(({ text }) => text);
  const problem = h("p.error.small", { role: "alert" });
  let opened = null; // the `{opener, panel}` of the one editor that is open

  /** A button that opens an editor, and the place where it does. */
  function disclosure(label, kind, contents) {
    const onkeydown = ({ key, defaultPrevented }) => key === "Escape" && !defaultPrevented && (toggle(), opener.focus());
    const panel = h("div.editor", { hidden: "", onkeydown });
    const opener = button(label, toggle, kind);
    opener.setAttribute("aria-expanded", false);

    function toggle() {
      const wasOpen = opened?.opener === opener;
      if (opened) (fill(opened.panel).hidden = true), opened.opener.setAttribute("aria-expanded", false);
      opened = wasOpen ? null : { opener, panel };
      if (wasOpen) return;
      fill(panel, contents()).hidden = false;
      opener.setAttribute("aria-expanded", true);
      panel.scrollIntoView({ block: "nearest" });
    }
    return { opener, panel };
  }

  function row(step) {
    const { opener, panel } = disclosure(h("bdi", step.text), ".step", () => stepEditor(view, step, step === steps.at(-1)));
    opener.dataset.at = step.at;
    const remove = () => attempt(view, { action: "remove", at: step.at }, problem);
    const [mark, unmark] = [() => markWords(step.spans), () => view.signal.aborted || markWords([])];
    return h(
      "li",
      { onmouseenter: mark, onfocusin: mark, onmouseleave: unmark, onfocusout: unmark },
      opener,
      h(
        "span.about.small.soft",
        step.carried && h("span.tag", "carried over"),
        step.words.length > 0 && h("span.words", "for ", quoted(step.words)),
        step.size != null && h("span.size", counted(step.size, "result")),
      ),
      step.removable && h("button.quiet.remove", { onclick: remove, title: "Remove", "aria-label": `Remove the step: ${step.text}` }, "×"),
      panel,
    );
  }

  const adders = [
    disclosure("Add a step", ".quiet.add", () => offerList(view, "Steps to add", {})),
    disclosure("Add a column", ".quiet.add", () => offerList(view, "Columns to add", { kind: "column" })),
  ];
  return h(
    "section.card",
    { id: "plan" },
    h("div.head.row.spread", h("h2", "Plan"), h("p.soft.small", "Choose a step to change it")),
    h("ol.plan", { "aria-label": "Plan" }, steps.map(row)),
    answer.unexplained.length > 0 && h("p.small.unexplained", "No step accounts for ", quoted(answer.unexplained), "."),
    problem,
    h("div.row.adders", adders.map(({ opener }) => opener)),
    adders.map(({ panel }) => panel),
  );
}

/** Change a step's value, swap the step, or put another after it. */
function stepEditor(view, step, isLast) {
  const offers = h("div");
  const modes = [
    ["Swap it", () => offerList(view, "Steps to swap it for", { at: step.at, replace: true }, !isLast)],
    !isLast && ["Add a step after it", () => offerList(view, "Steps to add after it", { at: step.at + 1 }, true)],
  ].filter(Boolean);
  const switches = modes.map(([label], i) => button(label, () => open(i)));

  function open(chosen) {
    switches.forEach((one, i) => one.setAttribute("aria-pressed", i === chosen));
    fill(offers, modes[chosen][1]());
  }

  open(0);
  return [step.value && valueForm(view, step), isLast ? h("p.soft.small", "Swap it for") : h("div.row", switches), offers];
}

const stepButtons = () => [...document.querySelectorAll(".plan .step")];

/** After an edit, keep the keyboard where it was: on the step at that position, or else the last. */
export function focusStep(at) {
  const buttons = stepButtons();
  (buttons.find(({ dataset }) => dataset.at >= at) ?? buttons.at(-1))?.focus({ preventScroll: true });
}

/** Open a step's editor, ready to type another value. */
export function changeValue(at) {
  const opener = stepButtons().find(({ dataset }) => Number(dataset.at) === at);
  if (opener.getAttribute("aria-expanded") === "false") opener.click();
  const input = opener.parentNode.querySelector("input");
  input.focus();
  input.select();
}
