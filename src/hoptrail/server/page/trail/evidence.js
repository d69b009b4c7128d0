// The evidence, which comes as bare texts, in the form that answers have: `{id, name}` or `{value}`.

/** A key under which the node 54 and the value "54" differ. */
export const keyOf = (term) => ("id" in term ? `node ${term.id}` : `value ${term.value}`);

/** Each triple as `{subject, relation, words, object}`, where `words` are the relation's. */
export function triplesOf(answer, nodes, graph) {
  const relations = new Map(graph.relation_details.map((relation) => [relation.id, relation]));
  const node = (id) => ({ id, name: nodes.get(id)?.name ?? null });
  return answer.evidence.map(([subject, relation, object]) => {
    const { words = relation, kind } = relations.get(relation) ?? {};
    // Where ids are numbers, a duration or an age is often some node's id as well.
    const literal = !nodes.has(object) || (kind && /^[+-]?\d/.test(object));
    return { subject: node(subject), relation, words, object: literal ? { value: object } : node(object) };
  });
}
