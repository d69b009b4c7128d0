// The cards shown while an answer loads, and when a request fails.
import { isRefusal } from "./api.js";
import { announce, button, h } from "./dom.js";
import { counted, sentence } from "./words.js";

const TITLES = { 401: "No token", 502: "Not available just now", 503: "Not available just now" };

export function loadingCard() {
  announce("Looking for the answer");
  return h("section.card.loading", h("h2", "Looking for the answer"), h("div.bar"), h("div.bar"));
}

export function failureCard(error, retry) {
  const unaskable = isRefusal(error);
  const title = unaskable ? "Cannot be asked" : (TITLES[error.status] ?? "That failed");
  const wait = error.retryAfter > 0 && `Wait ${counted(error.retryAfter, "second")} first.`;
  announce(`${title}. ${sentence(error.message)}`);
  return h(
    "section.card.failed",
    h("h2", title),
    h("p.reason", sentence(error.message)),
    !unaskable && h("div.row", button("Try again", retry), h("span.soft.small", wait)),
  );
}
