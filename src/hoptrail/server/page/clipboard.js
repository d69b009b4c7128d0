// Copying, also over plain HTTP, where a browser has no clipboard API except on loopback.
import { announce, button, fill, h } from "./dom.js";

/** A button that copies `text()`, and beside it the outcome. */
export function copyButton(label, text, kind = "") {
  const outcome = h("span.soft.small.outcome");
  const copier = button(label, copy, kind);

  async function copy() {
    let copied = true;
    try {
      await navigator.clipboard.writeText(text());
    } catch {
      const box = h("textarea", { readonly: "", rows: 2, "aria-label": "The text to copy" }, text());
      fill(outcome, "Selected: copy it with the keyboard", box);
      box.focus();
      box.select();
      copied = document.execCommand("copy");
    }
    if (copied) fill(outcome, "Copied"), copier.focus();
    announce(outcome.firstChild.textContent);
  }

  return h("div.row.copy", copier, outcome);
}
