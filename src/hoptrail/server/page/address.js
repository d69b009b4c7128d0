// The question and its topics live after the address's "#", so that links and Back work.

/** `{question, topics}` as /v1/ask takes them, or null on the first page. */
export function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const question = fields.get("q")?.trim();
  return question ? { question, topics: fields.getAll("topic").map((id) => ({ id })) } : null;
}

export function writeAddress({ question, topics }) {
  const fields = new URLSearchParams([["q", question], ...topics.map(({ id }) => ["topic", id])]);
  if (location.hash !== `#${fields}`) history.pushState(null, "", `#${fields}`);
}
