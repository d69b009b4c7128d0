// Suggestions under an answer: namesakes, near names, and what the graph does hold.
import { button, h } from "./dom.js";

export function hints({ asked, answer, go }) {
  /** Ask again from this node, in place of the other candidates. */
  function choice(node, candidates, words) {
    const kept = asked.topics.filter((topic) => !candidates.some(({ id }) => id === topic.id));
    const chooser = button(words, () => go(asked.question, [...kept, { id: node.id }]));
    chooser.title = node.id;
    if ("taken" in node) chooser.setAttribute("aria-pressed", node.taken);
    return chooser;
  }

  const mentions = [...new Set(answer.namesakes.map(({ mention }) => mention))];
  const namesakes = mentions.map((mention) => {
    const candidates = answer.namesakes.filter((node) => node.mention === mention);
    const choices = candidates.map((node) => choice(node, candidates, distinctWords(node, candidates)));
    return hint(`Which “${mention}” do you mean?`, h("div.row", choices));
  });
  const near = answer.near_names.map((node) => choice(node, answer.near_names, node.name));
  const known = answer.known.map((words) => h("li", words));
  return [
    namesakes,
    near.length > 0 && hint("Did you mean", h("div.row", near)),
    known.length > 0 && hint("What the graph does have", h("ul.row", known)),
  ];
}

function hint(title, body) {
  return h("div.hint", { role: "group", "aria-label": title }, h("p.soft", title), body);
}

function distinctWords(node, candidates) {
  const { name, description } = node;
  const words = description?.includes(name) ? description : [name, description].filter(Boolean).join(": ");
  const alike = candidates.some((other) => other !== node && other.description === description);
  return alike ? `${words} · ${node.id}` : words;
}
