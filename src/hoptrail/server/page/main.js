// The page's entry point: read the address, ask, and show the reply that belongs to it.
import { canUndo, readAddress, writeAddress } from "./address.js";
import { alternativesCard } from "./answer/alternatives.js";
import { answerCard, summary } from "./answer/answer_card.js";
import { FIRST_PAGE } from "./answer/paging.js";
import * as api from "./api.js";
import { contextOf, historyAfter, showThread } from "./asking/conversation.js";
import * as box from "./asking/question_box.js";
import { announce, button, fill, h } from "./dom.js";
import { failureCard, loadingCard } from "./states.js";
import { focusStep, planCard } from "./steering/plan.js";
import { triplesOf } from "./trail/evidence.js";
import { trailCard } from "./trail/trail.js";
import { counted } from "./words.js";

const byId = (id) => document.getElementById(id);
const result = byId("result");
const controls = { go, reword: () => box.reword(shown.turn.question) };
let graph = null;
let shown = {}; // the `turn` on show, with its `answer` or its `error` once there is one
let visit = new AbortController(); // aborted when another answer takes the page

function go(turn, isEdit = false) {
  writeAddress(turn, isEdit);
  show();
}

/** Show the address's turn. `edited` is `{answer, at}` where an edit has already brought the answer. */
async function show(edited = null) {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const before = shown;
  shown = {};
  try {
    const turn = (shown.turn = readAddress());
    showWaiting(turn, Boolean(before.answer) && before.turn.question === turn?.question);
    const about = await describeGraph();
    if (!turn || signal.aborted) return;
    if (box.faultOf(turn.question)) throw new api.Failure(box.faultOf(turn.question), 422);
    const context = contextOf(turn);
    const answer = edited?.answer ?? (await (turn.steps ? api.run({ ...context, steps: turn.steps }, signal) : api.ask(context, signal)));
    const nodes = await api.nodes(termsOf(turn, answer), signal);
    if (signal.aborted) return;
    shown.answer = answer;
    const triples = triplesOf(answer, nodes, about);
    const view = { turn, context, answer, nodes, triples, graph: about, signal, ...controls, ...steering(turn, answer, signal) };
    showAnswer(view, edited?.at);
  } catch (error) {
    if (signal.aborted) return;
    shown.error = error;
    showThread(shown.turn, controls);
    fill(result, failureCard(error, () => show())).removeAttribute("aria-busy");
    if (shown.turn) box.restore(shown.turn.question);
    if (!(error instanceof api.Failure)) throw error;
  }
}

/** The ways to another plan for the same question. Undo reverses each. */
function steering(turn, answer, signal) {
  return {
    choose: (steps) => go({ ...turn, steps }, true),
    /** Where the edit is refused, it rejects, and the page stays as it is. */
    async edit(change) {
      const next = await api.edit({ ...contextOf(turn), steps: answer.steps, ...change }, signal);
      if (signal.aborted) return;
      writeAddress({ ...turn, steps: next.steps }, true);
      await show({ answer: next, at: change.at });
    },
  };
}

/** Another plan for the same question leaves the old answer in place until the new one is there. */
function showWaiting(turn, isSameQuestion) {
  document.title = turn ? `${turn.question} · hoptrail` : "hoptrail";
  // The focused element is about to be removed. Focusing the box would open a phone's keyboard.
  if (!turn) box.focus();
  else if (!box.hasFocus()) result.focus({ preventScroll: true });
  if (!isSameQuestion || box.holds(turn.question)) box.clear(Boolean(turn)); // else a follow-up is being typed
  showThread(turn, controls);
  if (isSameQuestion) return result.setAttribute("aria-busy", true);
  fill(result, turn && loadingCard()).removeAttribute("aria-busy");
  scrollTo(0, 0);
}

function showAnswer(view, editedAt) {
  showThread(view.turn, controls, view.nodes);
  fill(result, answerCard(view), planCard(view), trailCard(view), alternativesCard(view)).removeAttribute("aria-busy");
  scrollTo(0, 0);
  if (editedAt !== undefined) focusStep(editedAt);
  if (view.answer.status === "no_answer") box.restore(view.turn.question);
  announce(summary(view));
}

/** Fetched once, or again after a failure. */
function describeGraph() {
  graph ??= api.graph().then(showGraph, (error) => {
    graph = null;
    throw error;
  });
  return graph;
}

function showGraph(about) {
  const counts = ["triple", "node", "relation"].filter((noun) => about[`${noun}s`] != null);
  fill(byId("counts"), counts.map((noun) => counted(about[`${noun}s`], noun)).join(" · "));
  byId("untrained").hidden = about.trained;
  byId("examples").hidden = !about.examples.length;
  const examples = about.examples.map((question) => h("li", button(question, () => go({ question }))));
  fill(byId("examples").querySelector("ul"), examples);
  box.limitTo(about.most_characters);
  return about;
}

function termsOf(turn, answer) {
  const others = answer.alternatives.flatMap((other) => other.rows?.flat() ?? other.answers);
  const items = [...turn.topics, ...answer.answers.slice(0, FIRST_PAGE), ...others];
  const ends = answer.evidence.flatMap(([subject, , object]) => [subject, object]);
  return [...items.filter((item) => item?.id && !item.name).map((item) => item.id), ...ends];
}

box.onQuestion(({ question, topics }, isRewording) => {
  const { turn, answer } = shown;
  if (!turn) return go({ question, topics });
  if (question === turn.question) return go({ ...turn, steps: null, topics: topics.length ? topics : turn.topics });
  go({ question, topics, history: isRewording ? turn.history : historyAfter(turn, answer) });
});
addEventListener("hashchange", () => show());
addEventListener("token", () => shown.error?.status === 401 && show());
addEventListener("keydown", (event) => {
  const isUndo = event.key === "z" && (event.ctrlKey || event.metaKey) && !event.shiftKey;
  if (isUndo && canUndo() && !event.target.matches("input, textarea")) history.back();
});
show();
