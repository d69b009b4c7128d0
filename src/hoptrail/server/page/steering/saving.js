// Saving a correction, and saying truly whether what is on show has been saved.
import * as api from "../api.js";
import { announce, button, fill, h } from "../dom.js";
import { sentence } from "../words.js";

const unsaved = document.getElementById("unsaved");
const overdue = new Map(); // from a question to the notice that its correction failed

/**
 * The state of one control that saves. `current()` gives the correction's fields as they now stand.
 * Returns `{outcome, save, refresh, complain}`. Call `refresh` whenever `current()` may have changed.
 */
export function saver(view, current) {
  const outcome = h("span.outcome");
  const keyNow = () => JSON.stringify([current()?.answers?.map((a) => JSON.stringify(a)).sort() ?? current()]);
  let [sent, failed] = [null, null]; // the key last sent, and `{key, correction, error}`

  function report(kind, text) {
    if (text && text !== outcome.textContent) announce(text);
    fill(outcome, text || null).className = `outcome small ${kind}`;
  }

  function refresh() {
    const key = keyNow();
    if (failed?.key === key) report("error", notSaved(failed.error));
    else if (view.saved?.key === key && view.saved.outcome === outcome) report("saved", savedWords(view.saved.reply));
    else if (sent && sent !== key) report("changed", "Changed, and not saved yet");
    else report("", "");
  }

  /** Resolves to the failure, if there was one. */
  async function save(trigger) {
    // `disabled` would drop the keyboard's focus.
    if (trigger.hasAttribute("aria-disabled") || outcome.matches(".saved")) return null;
    const [key, correction] = [keyNow(), { ...view.context, ...current() }];
    trigger.setAttribute("aria-disabled", true);
    [sent, failed] = [key, null];
    try {
      const [reply, earlier] = [await send(correction), view.saved];
      view.saved = { key, reply, outcome, refresh };
      earlier?.refresh();
    } catch (error) {
      if (!(error instanceof api.Failure)) throw error;
      failed = { key, correction, error };
      if (!trigger.offsetParent || keyNow() !== key) keepInSight(correction, error);
    } finally {
      trigger.removeAttribute("aria-disabled");
    }
    if (!view.signal.aborted) refresh();
    return failed?.error;
  }

  view.signal.addEventListener("abort", () => {
    const lost = failed && !api.isRefusal(failed.error) && !view.saved;
    if (lost) keepInSight(failed.correction, failed.error);
  });
  return { outcome, save, refresh, complain: (text) => report("error", text) };
}

const notSaved = (error) => `Not saved. ${sentence(error.message)}`;
const savedWords = (reply) => (reply.applied ? "Saved, and in use for this question" : "Saved for training");

async function send(correction) {
  const reply = await api.correct(correction);
  dismiss(correction);
  return reply;
}

function dismiss({ question }) {
  overdue.get(question)?.remove();
  overdue.delete(question);
}

/** A failure that outlives its answer's card stays until it is saved or dismissed. */
function keepInSight(correction, error) {
  const retry = () =>
    send(correction).then(
      (reply) => announce(savedWords(reply)),
      (again) => fill(cause, sentence(again.message)),
    );
  const cause = h("span", sentence(error.message));
  const notice = h(
    "div.notice.row.spread",
    { role: "alert" },
    h("p", "The correction to “", h("bdi", correction.question), "” was not saved. ", cause),
    h("div.row", !api.isRefusal(error) && button("Save again", retry), button("Dismiss", () => dismiss(correction))),
  );
  dismiss(correction);
  overdue.set(correction.question, notice);
  unsaved.append(notice);
}
