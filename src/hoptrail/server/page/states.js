// The cards shown while an answer loads, and when a request fails.
import { announce, button, h } from "./dom.js";
import { counted, sentence } from "./words.js";

export function loadingCard() {
  announce("Looking for the answer");
  return h("section.card.loading", h("h2", "Looking for the answer"), h("div.bar"), h("div.bar"));
}

export function failureCard(error, retry) {
  const unaskable = error.status === 413 || error.status === 422;
  const busy = error.status === 503;
  const title = unaskable ? "Cannot be asked" : busy ? "The server is busy" : "That failed";
  const wait = error.retryAfter > 0 && `Wait ${counted(error.retryAfter, "second")} first.`;
  announce(`${title}. ${sentence(error.message)}`);
  return h(
    "section.card.failed",
    h("h2", title),
    h("p.reason", sentence(error.message)),
    !unaskable && h("div.row", button("Try again", retry), h("span.soft.small", wait)),
  );
}
