// The turn on show lives after the address's "#", so that links, Back and Undo work.
// A turn is `{question, topics, steps, history}`. Its `steps` are null until the user chooses a plan.
import { Failure } from "./api.js";

const MOST_TURNS = 10; // of the history, to keep links short

/** The turn, or null on the first page. */
export function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const question = fields.get("q")?.trim();
  if (!question) return null;
  const topics = fields.getAll("topic").map((id) => ({ id }));
  const steps = parsed(fields.get("steps"), (value) => Array.isArray(value?.plan));
  const history = parsed(fields.get("history"), (value) => value.every((turn) => typeof turn.question === "string"));
  return { question, topics, steps, history: history ?? [] };
}

/** `isEdit` marks the new entry as one that Undo can leave. */
export function writeAddress({ question, topics = [], steps = null, history: earlier = [] }, isEdit = false) {
  const fields = new URLSearchParams([["q", question], ...topics.map(({ id }) => ["topic", id])]);
  if (steps) fields.set("steps", JSON.stringify(steps));
  if (earlier.length) fields.set("history", JSON.stringify(earlier.slice(-MOST_TURNS)));
  if (location.hash !== `#${fields}`) history.pushState({ isEdit }, "", `#${fields}`);
}

export const canUndo = () => Boolean(history.state?.isEdit);

function parsed(text, isSound) {
  if (text === null) return null;
  try {
    const value = JSON.parse(text);
    if (isSound(value)) return value;
  } catch {
    // Reported below.
  }
  throw new Failure("This link is damaged: part of it may have been cut off. Copy all of it, or ask the question again.", 422);
}
