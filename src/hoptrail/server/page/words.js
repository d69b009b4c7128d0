// How numbers, nodes and the server's messages are worded.

export const number = (value) => value.toLocaleString("en", { maximumFractionDigits: 4 });
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(share * 100)}%`;
export const quoted = (texts) => texts.map((text) => `“${text}”`).join(", ");

/** The server's messages begin in lower case, to follow "error: ". */
export function sentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.?!]$/.test(text) ? "" : ".");
}

/** Without case or accents, for comparing what was typed with a name. */
export function folded(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").replaceAll("_", " ").toLowerCase();
}

/** A node's name or else its description. A literal keeps its spelling: 1995 is not "1,995". */
export function itemWords(item, nodes) {
  const node = nodes.get(item.id);
  if ("id" in item) return item.name ?? node?.name ?? node?.description ?? item.id;
  if (typeof item.value === "boolean") return item.value ? "Yes" : "No";
  return typeof item.value === "number" ? number(item.value) : String(item.value);
}

/** An IRI's last segment. Any other text stays whole. */
export const iriEnd = (text) => text.replace(/^(?:https?:\/\/|urn:)\S*[/#:](?=\S)/, "");

/** An unnamed node's description, "Type (fact; fact)", in parts. With no type, it has its id there. */
export function unnamedParts(node) {
  const parts = node?.name == null && node?.description.match(/^(.+?) \((.+)\)$/s);
  return parts ? { type: iriEnd(parts[1]), facts: parts[2].split("; ") } : null;
}

/** "A; B; C; and 7 more", or of a table's rows "A | 1; B | 2; and 7 more". */
export function listed(items, count, nodes) {
  function cellWords(item) {
    if (!item) return "–";
    const parts = unnamedParts(nodes.get(item.id));
    return parts ? `${parts.type} (${parts.facts[0]})` : itemWords(item, nodes);
  }
  const words = items.map((item) => [item].flat().map(cellWords).join(" | "));
  if (count > words.length) words.push(`and ${number(count - words.length)} more`);
  return words.join("; ") || "None";
}
