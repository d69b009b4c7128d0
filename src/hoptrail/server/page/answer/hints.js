// The ways forward under an answer: how names were read, close calls, near names, and what the graph holds.
import { button, h } from "../dom.js";
import { changeValue } from "../steering/plan.js";

const READ_AS = { respelled: "the nearest spelling", partial: "a longer name", abbreviation: "an abbreviation", related: "a related name" };

export function hints(view) {
  const { turn, answer, go } = view;
  const names = answer.choices.filter(({ kind }) => kind === "name");
  const mentions = new Set([...answer.readings, ...names].map(({ mention }) => mention));
  const readings = answer.choices.filter(({ kind }) => kind === "reading").map((one) => choice(view, one));
  const near = answer.near_names.map(({ id, name }) => button(h("bdi", name), () => go({ ...turn, topics: [...turn.topics, { id }] })));
  const available = answer.available.map(({ label, steps }) => button(h("bdi", label), () => view.choose(steps)));
  // One question at a time: which name, else which relation, else which reading.
  const asksName = names.length > 0 && answer.status !== "no_answer";
  const [title, options] = available.length ? ["What the graph does have", available] : ["Which do you mean?", readings];
  const next = options.length > 0 && hint(title, h("div.choices", options));
  return [
    [...mentions].map((mention) => nameHint(view, mention, names.filter((one) => one.mention === mention))),
    near.length > 0 && hint("Did you mean", h("div.row", near)),
    !asksName && next,
  ];
}

/** How one name was read, with the others that it may mean. */
function nameHint(view, mention, candidates) {
  const reading = view.answer.readings.find((one) => one.mention === mention);
  const said = ["“", h("bdi", mention), "”"];
  const title = reading
    ? [said, " was read as ", h("b", h("bdi", reading.read_as)), READ_AS[reading.how] && `, ${READ_AS[reading.how]}`, "."]
    : ["Which ", said, " do you mean?"];
  const at = view.answer.step_details.findIndex(({ value, words }) => value && words.some((text) => text.includes(mention)));
  const other = at >= 0 && button("Another name", () => changeValue(at));
  const element = hint(title, h("div.choices", candidates.map((one) => choice(view, one)), other));
  element.classList.toggle("read", Boolean(reading));
  return element;
}

function choice({ answer, choose }, { label, description, taken, steps }) {
  const isShown = taken && Boolean(answer.steps);
  const chooser = button([h("bdi", label), " ", h("span.soft.small", description)], () => isShown || choose(steps));
  chooser.setAttribute("aria-pressed", isShown);
  return chooser;
}

function hint(title, body) {
  const heading = h("p", title);
  return h("div.hint", { role: "group", "aria-label": heading.textContent }, heading, body);
}
