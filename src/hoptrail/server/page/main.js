// The page's entry point: read the address, ask, and show the reply that belongs to it.
import { readAddress, writeAddress } from "./address.js";
import { FIRST_PAGE } from "./answers.js";
import * as api from "./api.js";
import { completeWithin } from "./completion.js";
import { announce, button, fill, h } from "./dom.js";
import { triplesOf } from "./evidence.js";
import { alternativesCard } from "./alternatives.js";
import { failureCard, loadingCard } from "./states.js";
import { trailCard } from "./trail.js";
import { answerCard, summary } from "./answer_card.js";
import { counted, itemWords } from "./words.js";

const byId = (id) => document.getElementById(id);
const [input, result, topics] = ["question", "result", "topics"].map(byId);
let graph = null;
let visit = new AbortController(); // aborted when another question takes the page

function go(question, chosen = []) {
  writeAddress({ question, topics: chosen });
  show();
}

async function show() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const asked = readAddress();
  input.value = asked?.question ?? "";
  document.title = asked ? `${asked.question} · hoptrail` : "hoptrail";
  // The focused element is about to be removed. Focusing the input would open a phone's keyboard.
  if (asked && document.activeElement !== input) result.focus({ preventScroll: true });
  fill(topics);
  fill(result, asked && loadingCard());
  scrollTo(0, 0);
  try {
    const [about, answer] = await Promise.all([describeGraph(), asked && api.ask(asked, signal)]);
    if (!answer || signal.aborted) return;
    const nodes = await api.nodes(termsOf(asked, answer), signal);
    if (signal.aborted) return;
    const triples = triplesOf(answer, nodes, about);
    const view = { asked, answer, nodes, triples, graph: about, signal, go };
    fill(result, answerCard(view), trailCard(view), alternativesCard(view));
    showTopics(asked, nodes);
    announce(summary(view));
  } catch (error) {
    if (signal.aborted) return;
    fill(result, failureCard(error, show));
    if (asked) showTopics(asked, new Map());
    if (!(error instanceof api.Failure)) throw error;
  }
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
  const examples = about.examples.map((text) => h("li", button(text, () => go(text))));
  fill(byId("examples").querySelector("ul"), examples);
  return about;
}

function showTopics(asked, nodes) {
  const chips = asked.topics.map((topic) => {
    const name = itemWords(topic, nodes);
    const onclick = () => go(asked.question, asked.topics.filter((other) => other !== topic));
    return h("button.chip", { onclick, "aria-label": `Remove the topic ${name}` }, name);
  });
  fill(topics, chips.length > 0 && [h("span.soft.small", "Starting from"), chips]);
}

function termsOf(asked, answer) {
  const others = answer.alternatives.flatMap((other) => other.rows?.flat() ?? other.answers);
  const items = [...asked.topics, ...answer.answers.slice(0, FIRST_PAGE), ...others];
  const ends = answer.evidence.flatMap(([subject, , object]) => [subject, object]);
  return [...items.filter((item) => item?.id && !item.name).map((item) => item.id), ...ends];
}

byId("ask").addEventListener("submit", (event) => {
  event.preventDefault();
  const [question, asked] = [input.value.trim(), readAddress()];
  if (question) go(question, question === asked?.question ? asked.topics : []);
  else input.focus();
});
addEventListener("hashchange", show);
completeWithin(input);
show();
