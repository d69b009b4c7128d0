// The filter, "Show more" and the tally under a long list or table.
import { button, fill, h } from "../dom.js";
import { folded, number } from "../words.js";

export const FIRST_PAGE = 30;
const PAGE = 200;

/**
 * Returns `{controls, page}`. `page(items)` gives those to show, and updates the controls.
 * `filter(text)` and `draw()` are called to fill `holder`, whose children are the rows.
 */
export function pager({ noun, holder, filter, draw }) {
  let limit = FIRST_PAGE;
  const label = `Filter the ${noun}s`;
  const oninput = () => filter(folded(box.value.trim()));
  const box = h("input", { type: "search", placeholder: label, "aria-label": label, oninput });
  const tally = h("span.soft.small", { role: "status" });
  const more = button("Show more", () => {
    const before = holder.children.length;
    limit += PAGE;
    draw();
    reveal(holder.children[before]);
  });

  function page(items) {
    const shown = items.slice(0, limit);
    const counts = `Showing ${number(shown.length)} of ${number(items.length)}`;
    fill(tally, items.length ? counts : `No ${noun} contains “${box.value.trim()}”.`);
    more.hidden = shown.length === items.length;
    return shown;
  }

  /** Scroll the first new row to near the top of its frame, with an old one above it. */
  function reveal(row) {
    const frame = holder.closest("[tabindex]");
    const above = (frame.querySelector("thead")?.offsetHeight ?? 0) + row.offsetHeight;
    frame.scrollTop += row.getBoundingClientRect().top - frame.getBoundingClientRect().top - above;
    row.scrollIntoView({ block: "nearest" });
    if (more.hidden) frame.focus({ preventScroll: true });
  }

  return { controls: h("div.row", box, more, tally), page };
}
