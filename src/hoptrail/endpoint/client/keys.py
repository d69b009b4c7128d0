"""Convert between hoptrail's terms and hops and an endpoint's keys and slots."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from hoptrail.endpoint.client.results import Key
from hoptrail.graph import iris
from hoptrail.graph.schema import Schema
from hoptrail.graph.terms import Hop, Literal, Node, Term
from hoptrail.store.layout import literal_from_key, literal_key

ENCODED = "<" + iris.NODE_PREFIX

_BLANK = "_::"  # no IRI and no blank node of a file begins so
_CACHE_SIZE = 1 << 17


def term_of(key: Key) -> Term:
    """Return a key's term. A node of an export gets the id that it had before the export."""
    if key[0] == '"':
        return literal_from_key(key[1:])
    return Node(iris.decode(key[1:], iris.NODE_PREFIX) if key[0] == "<" else _BLANK + key[1:])


def sort_key(key: Key) -> str:
    """Return a text that sorts terms as the embedded store does: nodes by id, then literals."""
    term = term_of(key)
    return f"0{term.id}" if isinstance(term, Node) else f"1{key}"


def own_iris(keys: Sequence[Key]) -> list[int]:
    """Return the positions of the IRIs that no export made up, and which may so serve as names."""
    return [i for i, key in enumerate(keys) if key[0] == "<" and not key.startswith(ENCODED)]


class Keys:
    """One graph's conversions. A *slot* is a relation's number times two, plus one for backwards.

    Args:
        schema: Its order numbers the relations.
        predicates: Each relation's key, in that order.
        encoded: The graph is an export, in which ids that are not IRIs are encoded.
    """

    def __init__(self, schema: Schema, predicates: Sequence[Key], encoded: bool) -> None:
        self._schema, self._encoded, self.predicates = schema, encoded, predicates
        self.hops = [Hop(id, way) for id in schema.relations for way in ("forward", "backward")]
        self.forward_slots = {key: 2 * number for number, key in enumerate(predicates)}
        self._slots = {id: 2 * number for number, id in enumerate(schema.relations)}
        self.term = lru_cache(_CACHE_SIZE)(term_of)
        self.place = lru_cache(_CACHE_SIZE)(sort_key)
        self.key = lru_cache(_CACHE_SIZE)(self._key)

    def slots(self, hop: Hop) -> tuple[int, ...]:
        """Return a hop's slot: two for both directions, none if the graph lacks the relation."""
        slot = self._slots.get(hop.relation)
        if slot is None:
            return ()
        return (slot, slot + 1) if hop.direction == "both" else (slot + (hop[1] == "backward"),)

    def _key(self, term: Term) -> Key:
        if isinstance(term, Literal):
            return '"' + literal_key(term)
        if term.id.startswith(_BLANK):
            return "_" + term.id.removeprefix(_BLANK)
        encoded = self._encoded or term.id.startswith("_:")
        return "<" + (iris.node_iri(self._schema, term.id) if encoded else term.id)
