// What changes a plan: the list of steps that the graph offers, and the form for a step's value.
import * as api from "../api.js";
import { completeWhole } from "../asking/completion.js";
import { button, fill, h } from "../dom.js";
import { counted, listed, number, sentence } from "../words.js";

const [FIRST_OFFERS, MORE_OFFERS] = [5, 20];
const PAUSE_MS = 150;
const VALUE_NOUNS = { entity: "name", type: "type", quantity: "number or date", text: "text", places: "number" };
const NAMED = ["entity", "type", "value"];

/**
 * The legal steps, the likeliest first. Choosing one edits the plan.
 * `where` goes to /v1/next_steps. With `hasLaterSteps`, the user says who chooses those.
 */
export function offerList(view, label, where, hasLaterSteps = false) {
  const list = h("ul.offers", { "aria-label": label });
  const [status, problem] = [h("p.soft.small", { role: "status" }), h("p.error.small", { role: "alert" })];
  const search = h("input", { type: "search", placeholder: "Find a step", "aria-label": "Find a step", oninput });
  const redo = h("input", { type: "checkbox", checked: where.replace && !view.turn.steps ? "" : null });
  const more = button("Show more steps", () => load(next), ".quiet");
  let [next, timer, request] = [null, 0, null];

  function oninput() {
    clearTimeout(timer);
    request.abort();
    timer = setTimeout(load, PAUSE_MS, 0);
  }

  async function load(offset) {
    request?.abort();
    const { signal } = (request = new AbortController());
    const page = { offset, limit: offset ? MORE_OFFERS : FIRST_OFFERS, search: search.value.trim() };
    try {
      const found = await api.nextSteps({ ...view.context, steps: view.answer.steps, ...where, ...page }, signal);
      if (signal.aborted) return;
      const rows = found.offers.map(row);
      fill(list, offset ? [...list.children] : [], rows);
      if (offset) rows[0]?.firstChild.focus();
      next = found.next_offset;
      more.hidden = next === null;
      const none = page.search ? `No step here contains “${page.search}”.` : "The graph has no such step to offer here.";
      fill(status, found.count ? `${number(list.children.length)} of ${number(found.count)}, the likeliest first` : none);
      fill(problem);
      if (!offset) list.closest(".editor")?.scrollIntoView({ block: "nearest" });
    } catch (error) {
      if (signal.aborted) return;
      fill(status);
      fill(problem, sentence(error.message), !api.isRefusal(error) && [" ", button("Try again", () => load(offset))]);
    }
  }

  function row({ step, at, text, size, members }) {
    const change = { action: where.replace ? "replace" : "insert", step, at, complete: hasLaterSteps && redo.checked };
    const sample = members.length > 0 && `: ${listed(members, size, view.nodes)}`;
    const words = [h("bdi", text), " ", h("span.soft.small", size != null && counted(size, "result"), sample)];
    return h("li", button(words, () => attempt(view, change, problem)));
  }

  more.hidden = true;
  fill(status, "Looking for steps");
  load(0);
  const choice = hasLaterSteps && h("label.row.small", redo, "Let the model redo the later steps");
  return h("div.offering", h("div.row.spread", search, choice), list, problem, h("div.row.spread", status, more));
}

/** Another entity, value or number for a step. */
export function valueForm(view, { at, value }) {
  const label = `Another ${VALUE_NOUNS[value.kind] ?? "value"}`;
  const input = h("input", { value: value.text, autocomplete: "off", dir: "auto", "aria-label": label });
  const problem = h("p.error.small", { role: "alert" });
  const set = (given) => attempt(view, { action: "set", at, value: given }, problem);

  function onsubmit(event) {
    event.preventDefault();
    if (input.value.trim()) set(input.value.trim());
    else fill(problem, `Type ${label.toLowerCase()} first.`);
  }

  const field = h("div.field", input);
  if (NAMED.includes(value.kind)) completeWhole(input, ({ id, name }) => ((input.value = name), set(id ? { id } : { value: name })));
  return h("form.value", { onsubmit }, h("p.soft.small", label), h("div.row", field, h("button.primary", "Change")), problem);
}

/** Make an edit, or say in `problem` why it was not made. */
export async function attempt(view, change, problem) {
  fill(problem);
  try {
    await view.edit(change);
  } catch (error) {
    if (!(error instanceof api.Failure)) throw error;
    if (!view.signal.aborted) fill(problem, sentence(error.message)).scrollIntoView({ block: "nearest" });
  }
}
