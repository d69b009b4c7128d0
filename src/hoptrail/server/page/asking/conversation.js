// The conversation: its earlier questions, the one on show, and what that one carried over.
import { button, fill, h } from "../dom.js";
import { itemWords } from "../words.js";

const thread = document.getElementById("thread");

/** What the server is sent with every request about a turn. */
export function contextOf({ question, topics, history }) {
  return { question, topics, history: history.map(({ question, topics, steps }) => ({ question, topics, steps })) };
}

/** The history of the turn after this one. A turn with no plan leaves nothing to build on. */
export function historyAfter({ question, topics, steps, history }, answer) {
  if (!answer?.steps) return history;
  return [...history, { question, steps: answer.steps, ...(topics.length && { topics }), ...(steps && { edited: true }) }];
}

/** Draw the thread, or with no turn remove it. `nodes` names the topics. */
export function showThread(turn, { go, reword }, nodes = new Map()) {
  if (!turn) return fill(thread);
  const earlier = turn.history.map(({ question, topics, steps, edited }, at) => {
    const back = () => go({ question, topics, steps: edited ? steps : null, history: turn.history.slice(0, at) });
    return h("li", button(h("bdi", question), back, ".quiet"));
  });
  const topics = turn.topics.map((topic) => {
    const name = itemWords(topic, nodes);
    const onclick = () => go({ ...turn, steps: null, topics: turn.topics.filter((other) => other !== topic) });
    return h("button.chip", { onclick, "aria-label": `Remove ${name}` }, h("bdi", name));
  });
  fill(
    thread,
    earlier.length > 0 && h("ol.earlier", { "aria-label": "Earlier questions" }, earlier),
    h(
      "div.row.spread",
      h("h1", { id: "asked", dir: "auto" }, turn.question),
      h("div.row.turn", button("Reword", reword, ".quiet"), h("a", { href: "#" }, "Start afresh")),
    ),
    topics.length > 0 && h("div.row", h("span.soft.small", "About"), topics),
  );
}

/** Mark parts of the question on show. A span counts code points, and excludes its end. */
export function markWords(spans) {
  const heading = document.getElementById("asked");
  const characters = [...heading.textContent];
  const parts = [];
  let done = 0;
  for (const [start, end] of [...spans].sort(([a], [b]) => a - b)) {
    if (end <= done) continue;
    const from = Math.max(start, done);
    parts.push(characters.slice(done, from).join(""), h("mark", characters.slice(from, end).join("")));
    done = end;
  }
  fill(heading, parts, characters.slice(done).join(""));
}

/** What a follow-up took from the turn before. */
export function carriedOver({ turn, answer, go }) {
  if (!turn.history.length || turn.steps || !answer.steps) return null;
  if (!answer.carried_over.length) return h("p.soft.small.carried", "Read as a new subject: nothing was carried over.");
  return h(
    "div.row.spread.carried",
    h("p.soft.small", "Carried over: ", h("b", answer.carried_over.join(" → "))),
    button("Ask it on its own", () => go({ ...turn, history: [] }), ".quiet"),
  );
}
