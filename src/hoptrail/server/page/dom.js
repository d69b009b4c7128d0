// Every element of the page is made here. Strings become text nodes, so markup is never parsed.

/** `h("p.soft", {title: "…", onclick}, "text", child)`. Null and false are left out. */
export const h = (selector, ...parts) => make("http://www.w3.org/1999/xhtml", selector, parts);
export const svg = (selector, ...parts) => make("http://www.w3.org/2000/svg", selector, parts);

function make(namespace, selector, parts) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElementNS(namespace, tag);
  element.classList.add(...classes);
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null) element.setAttribute(name, value);
  }
  return fill(element, parts);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((c) => c != null && c !== false));
  return element;
}

export function button(label, onclick, kind = "") {
  return h(`button${kind}`, { type: "button", onclick }, label);
}

/** Say something to a screen reader. */
export function announce(text) {
  document.getElementById("announcement").textContent = text;
}
