// Completion of the graph's names in a text box, as an ARIA combobox.
import * as api from "../api.js";
import { fill, h } from "../dom.js";
import { folded } from "../words.js";

const SHOWN = 6;
const PAUSE_MS = 120;
const MOST_WORDS = 4;
// Names begin with these too, but someone who has just typed one is rarely after a name.
const COMMON = new Set(
  `the and are did does for from has have how many much not that was were what when where which who
   whom whose with`.split(/\s+/),
);
const CARET_KEYS = ["ArrowLeft", "ArrowRight", "Home", "End"];
let boxes = 0;

/**
 * Complete the name at the caret, within a longer text. `pin` gets a node that was picked among namesakes.
 * Returns a function that closes the list.
 */
export function completeWithin(input, pin) {
  async function find(signal) {
    const caret = input.selectionStart;
    const before = input.value.slice(0, caret);
    if (!/[\p{L}\p{N}]$/u.test(before)) return [];
    const starts = [...before.matchAll(/(?<=^|[\s"“(\[])[\p{L}\p{N}]/gu)].slice(-MOST_WORDS);
    const tails = starts.map(({ index }) => before.slice(index)).filter(worthCompleting);
    const found = await Promise.all(tails.map((tail) => api.names(tail, 3 * SHOWN, signal)));
    const options = new Map(); // from the longest tail first
    tails.forEach((tail, i) => {
      for (const match of found[i]) {
        const fits = [match.name, match.matched].some((text) => text && folded(text).startsWith(folded(tail)));
        const key = match.id ?? match.name;
        if (!fits || options.has(key)) continue;
        const hasNamesake = found[i].some((other) => other.id && other.id !== match.id && other.name === match.name);
        options.set(key, { ...match, hasNamesake, start: caret - tail.length, caret });
      }
    });
    return [...options.values()].filter(({ name, start, hasNamesake }) => hasNamesake || name !== before.slice(start));
  }
  return combobox(input, find, (option) => {
    input.setRangeText(option.name, option.start, endOfName(input.value, option), "end");
    if (option.id && option.hasNamesake) pin(option);
  });
}

/** Where the text that a name replaces ends: after the caret's word, and any further words of the name. */
function endOfName(text, { name, matched, start, caret }) {
  let end = caret + text.slice(caret).match(/^[\p{L}\p{M}\p{N}]*/u)[0].length;
  const spellings = [name, matched].filter(Boolean).map(folded);
  const base = end;
  for (const { index, 0: word } of text.slice(base).matchAll(/[\p{L}\p{M}\p{N}]+/gu)) {
    const rest = folded(text.slice(base, base + index + word.length));
    if (!spellings.some((spelling) => spelling.includes(rest))) break;
    const whole = folded(text.slice(start, base)) + rest;
    if (spellings.some((spelling) => spelling.endsWith(rest) || `${spelling} `.startsWith(`${whole} `))) {
      end = base + index + word.length;
    }
  }
  return end;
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
    const isAlias = option.matched && folded(option.matched) !== folded(option.name);
    const aside = [isAlias && `also “${option.matched}”`, option.description];
    const words = [h("bdi", option.name), " ", h("span.soft.small", aside.filter(Boolean).join(" · "))];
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
      if (event.key === "Escape" && options.length) event.preventDefault(); // it closes the list alone
      close();
    }
  });
  // What was found belongs to the caret's place at the time.
  input.addEventListener("keyup", ({ key }) => CARET_KEYS.includes(key) && close());
  input.addEventListener("click", close);
  input.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus
  show([]);
  return close;
}
