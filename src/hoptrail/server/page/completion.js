// Completion of the graph's names in a text box, as an ARIA combobox.
import * as api from "./api.js";
import { fill, h } from "./dom.js";
import { folded } from "./words.js";

const SHOWN = 6;
const PAUSE_MS = 120;
const MOST_WORDS = 4;
// Names begin with these too, but someone who has just typed one is rarely after a name.
const COMMON = new Set(
  `the and are did does for from has have how many much not that was were what when where which who
   whom whose with`.split(/\s+/),
);
let boxes = 0;

/** Complete the name that is being typed at the caret, within a longer text. */
export function completeWithin(input) {
  async function find(signal) {
    const caret = input.selectionStart;
    const before = input.value.slice(0, caret);
    if (!/[\p{L}\p{N}]$/u.test(before)) return [];
    const starts = [...before.matchAll(/(?<=^|[\s"“(\[])[\p{L}\p{N}]/gu)].slice(-MOST_WORDS);
    const tails = starts.map(({ index }) => before.slice(index)).filter(worthCompleting);
    const found = await Promise.all(tails.map((tail) => api.names(tail, 3 * SHOWN, signal)));
    const options = new Map(); // by name, from the longest tail first
    tails.forEach((tail, i) => {
      for (const { name, description } of found[i]) {
        if (options.has(name) || !folded(name).startsWith(folded(tail))) continue;
        options.set(name, { name, description, start: caret - tail.length, end: caret });
      }
    });
    return [...options.values()].filter(({ name, start }) => name !== before.slice(start));
  }
  combobox(input, find, ({ name, start, end }) => input.setRangeText(name, start, end, "end"));
}

/** Offer the nodes whose names fit the whole box, and hand over the one that is chosen. */
export function completeWhole(input, choose) {
  const find = (signal) => (input.value.trim() ? api.names(input.value, SHOWN, signal) : []);
  combobox(input, find, choose);
}

function worthCompleting(tail) {
  const long = tail.length >= (/^[ -~]*$/.test(tail) ? 3 : 2);
  return long && !COMMON.has(tail.toLowerCase());
}

function combobox(input, find, choose) {
  const id = `names-${++boxes}`;
  const list = h("ul", { id, role: "listbox", "aria-label": "Names in the graph" });
  let [options, active, timer, search] = [[], -1, 0, null];
  input.after(list);
  input.setAttribute("role", "combobox");
  input.setAttribute("aria-autocomplete", "list");
  input.setAttribute("aria-controls", id);

  function show(found, selected = -1) {
    [options, active] = [found.slice(0, SHOWN), selected];
    fill(list, options.map(row)).hidden = !options.length;
    input.setAttribute("aria-expanded", options.length > 0);
    input.setAttribute("aria-activedescendant", active < 0 ? "" : `${id}-${active}`);
  }

  function row(option, i) {
    const attributes = { id: `${id}-${i}`, role: "option", "aria-selected": i === active };
    const words = [option.name, h("span.soft.small", option.description)];
    return h("li", { ...attributes, onclick: () => take(option) }, words);
  }

  function close() {
    clearTimeout(timer);
    search?.abort();
    show([]);
  }

  function take(option) {
    close();
    choose(option);
  }

  async function suggest() {
    const { signal } = (search = new AbortController());
    try {
      const found = await find(signal);
      if (!signal.aborted) show(found);
    } catch (error) {
      if (!(error instanceof api.Failure)) throw error; // asking works without completion
    }
  }

  input.addEventListener("input", () => {
    close();
    timer = setTimeout(suggest, PAUSE_MS);
  });
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (step && options.length) {
      event.preventDefault();
      const places = options.length + 1; // the box itself is one
      show(options, ((active + 1 + step + places) % places) - 1);
    } else if ((event.key === "Enter" || event.key === "Tab") && active >= 0) {
      event.preventDefault();
      take(options[active]);
    } else if (event.key === "Escape" || event.key === "Enter") {
      close();
    }
  });
  input.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus
  show([]);
}
