// Evidence made small enough to read: like terms are grouped, and a large group is folded.
import { keyOf } from "./evidence.js";

/**
 * Terms are alike when they lie equally far from the start, and are reached by the same relation.
 * A group shows at most `limit` of them, chosen as whole trails so that each stays connected.
 *
 * Returns `boxes`, each `{term, role}` or the fold `{hidden, role}`, and `links`, each
 * `{near, far, relation, words, forward}` between two boxes, of which `near` is nearer the start.
 */
export function fold(answer, triples, limit) {
  const places = explore(answer, triples);
  const groups = new Map();
  for (const place of places.values()) {
    const key = JSON.stringify([place.depth, place.role, place.via]);
    if (!groups.has(key)) groups.set(key, { places: [], shown: 0 });
    place.group = groups.get(key);
    place.group.places.push(place);
  }
  const deepestFirst = [...places.values()].sort((a, b) => b.depth - a.depth);
  const ranked = answer.answers.map((item) => places.get(keyOf(item))).filter(Boolean);
  for (const place of [...ranked, ...deepestFirst]) showTrail(place, limit);

  const boxes = [];
  const rank = (place) => (ranked.includes(place) ? ranked.indexOf(place) : ranked.length);
  for (const group of groups.values()) {
    group.places.sort((a, b) => rank(a) - rank(b));
    const hidden = group.places.filter((place) => !place.shown);
    const folded = hidden.length > 1 && { hidden: hidden.length, role: hidden[0].role };
    for (const place of group.places) {
      place.box = !place.shown && folded ? folded : { term: place.term, role: place.role };
      if (place.box !== folded) boxes.push(place.box);
    }
    if (folded) boxes.push(folded);
  }
  const answerFolds = boxes.filter((box) => box.hidden && box.role === "answer");
  // The answers whose evidence was cut belong in the fold too.
  if (answerFolds.length === 1) answerFolds[0].hidden += answer.answers.length - ranked.length;
  return { boxes, links: linksOf(triples, places, boxes) };
}

/** Each term's place, by key: breadth first from the plan's start, then from whatever is left. */
function explore({ entities, answers }, triples) {
  const terms = new Map();
  for (const { subject, relation, object } of triples) {
    for (const [term, other, forward] of [[subject, object, true], [object, subject, false]]) {
      if (!terms.has(keyOf(term))) terms.set(keyOf(term), { term, neighbours: [] });
      terms.get(keyOf(term)).neighbours.push([keyOf(other), [relation, forward]]);
    }
  }
  const starts = startsOf(entities, triples[0], terms);
  const mentioned = new Set([...starts, ...entities.map(keyOf).filter((key) => terms.has(key))]);
  const found = new Set(answers.map(keyOf));
  const places = new Map();

  function visit(key, parent, via) {
    const role = found.has(key) ? "answer" : mentioned.has(key) ? "mentioned" : "other";
    places.set(key, { ...terms.get(key), role, parent, via, depth: parent ? parent.depth + 1 : 0 });
    return places.get(key);
  }

  for (const roots of [starts, ...[...mentioned, ...terms.keys()].map((key) => [key])]) {
    const queue = roots.filter((key) => !places.has(key)).map((key) => visit(key));
    for (const place of queue) {
      for (const [key, via] of place.neighbours) {
        if (!places.has(key)) queue.push(visit(key, place, via));
      }
    }
  }
  return places;
}

/** The first mention's terms. A date may be spelled otherwise, but the first triple touches it. */
function startsOf(entities, { subject, object }, terms) {
  const first = entities.filter(({ mention }) => mention === entities[0].mention);
  const present = [...new Set(first.map(keyOf))].filter((key) => terms.has(key));
  if (present.length) return present;
  const degree = (term) => terms.get(keyOf(term)).neighbours.length;
  return [keyOf("value" in object || degree(object) >= degree(subject) ? object : subject)];
}

/** Show a place and the way to it, if each group on the way has room. */
function showTrail(end, limit) {
  const trail = [];
  for (let place = end; place && !place.shown; place = place.parent) trail.push(place);
  if (trail.some(({ group }) => group.shown >= limit)) return;
  for (const place of trail) {
    place.shown = true;
    place.group.shown += 1;
  }
}

function linksOf(triples, places, boxes) {
  const order = new Map(boxes.map((box, i) => [box, i]));
  const links = new Map();
  for (const { subject, relation, words, object } of triples) {
    const [from, to] = [subject, object].map((term) => order.get(places.get(keyOf(term)).box));
    const [near, far, forward] = [Math.min(from, to), Math.max(from, to), from <= to];
    links.set(JSON.stringify([from, relation, to]), { near, far, relation, words, forward });
  }
  // The layout starts from this order, which has the best answer first and a fold last.
  return [...links.values()].sort((a, b) => a.near - b.near || a.far - b.far);
}
