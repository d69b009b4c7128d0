// The server's routes. Paths are relative, so the page also works under a proxy's prefix.
import { askForToken, token } from "./token.js";

const MOST_IDS = 5000;

/** A failure whose message is a sentence for the reader. */
export class Failure extends Error {
  constructor(message, status = 0, retryAfter = 0) {
    super(message);
    Object.assign(this, { status, retryAfter });
  }
}

/** Whether the request itself is at fault, so that sending it again cannot help. */
export const isRefusal = (error) => error?.status === 413 || error?.status === 422;

export const graph = () => request("v1/graph");
export const ask = (asked, signal) => request("v1/ask", asked, signal);
export const run = (given, signal) => request("v1/run", given, signal);
export const edit = (change, signal) => request("v1/edit", change, signal);
export const nextSteps = (place, signal) => request("v1/next_steps", place, signal);
export const correct = (correction) => request("v1/corrections", correction);

/** The nodes that fit a text, and then the values, which have a `name` alone. */
export async function names(text, limit, signal) {
  const found = await request(`v1/names?${new URLSearchParams({ q: text, limit })}`, null, signal);
  return [...found.names, ...found.values.map((name) => ({ name }))];
}

/** A Map from id to `{name, description}`, without the ids that are no node. */
export async function nodes(ids, signal) {
  const wanted = [...new Set(ids)].slice(0, MOST_IDS);
  if (!wanted.length) return new Map();
  return new Map(Object.entries((await request("v1/nodes", { ids: wanted }, signal)).nodes));
}

async function request(path, body, signal) {
  const sent = token();
  const headers = sent ? { Authorization: `Bearer ${sent}` } : {};
  if (body) headers["Content-Type"] = "application/json";
  const options = body ? { method: "POST", body: JSON.stringify(body) } : {};
  const response = await fetch(path, { ...options, headers, signal }).catch(() => {
    throw new Failure("The server cannot be reached. Check that it is still running.");
  });
  if (response.status === 401) {
    if (token() !== sent || (await askForToken())) return request(path, body, signal);
    throw new Failure("This server needs a token.", 401);
  }
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  const detail = typeof reply?.detail === "string" ? reply.detail : null;
  throw new Failure(
    detail ?? foreignReply(response.status),
    response.status,
    Number(response.headers.get("Retry-After")) || 0,
  );
}

/** The server's own errors all have a `detail`, so any other reply was made on the way. */
function foreignReply(status) {
  if (status === 504) return "A proxy gave up waiting for the server (status 504).";
  if (status === 502 || status === 503) return `A proxy could not reach the server (status ${status}). It may be restarting.`;
  return `The reply, with status ${status}, is not hoptrail's. Check any proxy in front of the server, or reload to sign in to it.`;
}
