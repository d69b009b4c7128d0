// The box for questions. What is typed there is the next turn, unless it rewords the one on show.
import { fill } from "../dom.js";
import { counted, number } from "../words.js";
import { completeWithin } from "./completion.js";

const [form, input, message] = ["ask", "question", "box-message"].map((id) => document.getElementById(id));
const FIRST_PROMPT = input.placeholder;
const pinned = new Map(); // from a name to the namesake that was picked for it
const closeNames = completeWithin(input, ({ name, id }) => pinned.set(name, id));
let [isRewording, mostCharacters] = [false, Infinity];

/** `submit({question, topics}, isRewording)` is called with each question that can be asked. */
export function onQuestion(submit) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const question = input.value.trim();
    const fault = faultOf(question);
    if (fault) return say(fault, true), input.focus();
    const topics = [...pinned].filter(([name]) => question.includes(name)).map(([, id]) => ({ id }));
    submit({ question, topics }, isRewording);
  });
  input.addEventListener("input", () => {
    if (!input.value) (isRewording = false), pinned.clear();
    if (!isRewording || input.hasAttribute("aria-invalid")) say("");
  });
}

export const limitTo = (characters) => (mostCharacters = characters);
export const hasFocus = () => document.activeElement === input;
export const holds = (question) => input.value.trim() === question;
export const focus = () => input.focus();

/** Why a question cannot be asked, or null. */
export function faultOf(question) {
  if (!question) return "Type a question first.";
  const length = [...question].length;
  if (length <= mostCharacters) return null;
  return `That question has ${counted(length, "character")}, and the limit is ${number(mostCharacters)}. Shorten it.`;
}

export function clear(canFollowUp) {
  [input.value, isRewording] = ["", false];
  input.placeholder = canFollowUp ? "Follow up, or ask anew" : FIRST_PROMPT;
  pinned.clear();
  closeNames();
  say("");
}

/** Put a question back to be changed. */
export function reword(question) {
  [input.value, isRewording] = [question, true];
  say("What you ask now replaces the question below.");
  input.focus();
}

/** Put back a question that got no answer, unless another is being typed. */
export function restore(question) {
  input.value ||= question;
}

function say(text, isFault = false) {
  fill(message, text || null).className = `small ${isFault ? "error" : "soft"}`;
  if (isFault) input.setAttribute("aria-invalid", true);
  else input.removeAttribute("aria-invalid");
}
