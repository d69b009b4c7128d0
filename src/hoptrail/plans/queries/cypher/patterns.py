"""Hops as patterns: along a relationship, to a property, or to a relationship's own properties."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from hoptrail.graph.sources import SourceProperty
from hoptrail.graph.terms import Hop, Path
from hoptrail.plans.queries.cypher.clauses import (
    Clause,
    EdgeRef,
    Members,
    NodeRef,
    Ref,
    ValueRef,
    own,
    variables,
)
from hoptrail.plans.queries.cypher.terms import Terms, comparison, exists, name, not_null
from hoptrail.plans.queries.translating import (
    ALWAYS,
    NEVER,
    Condition,
    UntranslatableError,
    all_of,
    any_of,
)

_ARROWS = {"forward": "-[{}]->", "backward": "<-[{}]-", "both": "-[{}]-"}


class Move(NamedTuple):
    """How a hop is taken. With no `pattern` and no `items`, its end is at hand.

    Attributes:
        end: Where it leads.
        pattern: What to match.
        defines: The pattern's new variables.
        test: What a match must pass.
        items: The list whose items are the ends.
    """

    end: Ref
    pattern: str = ""
    defines: tuple[str, ...] = ()
    test: Condition = ALWAYS
    items: str = ""


class Patterns:
    """Writes hops. Any method may raise `UntranslatableError`."""

    def __init__(self, terms: Terms) -> None:
        self._terms, self._source = terms, terms.source

    def moves(self, ref: Ref, hop: Hop) -> list[Move]:
        """Return how a hop is taken: mostly in one move, and in none if it leads nowhere."""
        source, relation = self._source, self._terms.graph.schema.relations.get(hop.relation)
        if ref is None or relation is None:
            return []
        if relation.literal == 0 and hop.relation in source.relationships:
            return self._along(ref, hop) if isinstance(ref, NodeRef) else []
        if hop.repeat and (hop.direction == "both" or relation.literal == 0):
            raise UntranslatableError("a hop through a value or a mediator is repeated")
        type, key = self.owner(hop.relation)
        if relation.literal == 0 and type is not None and key in ("details", "target"):
            return self._to_or_from_edge(ref, hop, type, key)
        key = key.removesuffix(" value") if key in ("details value", "target value") else key
        held = (source.properties if type is None else source.relationships[type].properties).get(
            key
        )
        if relation.literal < 1 or held is None:
            raise UntranslatableError(f"{hop.relation} is no one property or type")
        if not isinstance(ref, ValueRef):
            is_holder = ref.type == type if isinstance(ref, EdgeRef) else type is None
            if hop.direction == "backward" or not is_holder:
                return []
            end = ValueRef(f"{ref.variable}.{name(key)}", held, hop.relation, relation.kind)
            if not held.is_list:
                return [Move(end)]
            item = self._terms.variable("item")
            return [Move(replace(end, text=item), defines=(item,), items=end.text)]
        if hop.direction == "forward":
            return []
        holders = self.holders(hop.relation)
        value = ValueRef(f"{own(holders.end)}.{name(key)}", held, hop.relation, relation.kind)
        if not self._terms.may_equal(value, ref):
            return []
        return [holders._replace(test=_holds(held, value.text, ref.text))]

    def owner(self, relation: str) -> tuple[str | None, str]:
        """Return the type of relationship whose property a relation is, or None; and its key."""
        if relation not in self._source.properties:
            for type in self._source.relationships:
                if relation.startswith(f"{type}."):
                    return type, relation.removeprefix(f"{type}.")
        return None, relation

    def holders(self, relation: str) -> Move:
        """Return the pattern of all nodes or relationships that may have a property."""
        type, key = self.owner(relation)
        if type is not None:
            return self.edges(type)._replace(test=ALWAYS)
        node = self._terms.node(self._source.holders.get(key))
        return Move(node, f"({node.variable})", (node.variable,))

    def edges(self, type: str, start: NodeRef | None = None, end: NodeRef | None = None) -> Move:
        """Return the pattern of a type's relationships that have a property, with given ends."""
        terms, found = self._terms, self._source.relationships[type]
        if found.undirected:
            raise UntranslatableError("an undirected edge has a mediator for each direction")
        first, last = start or terms.node(found.starts), end or terms.node(found.ends)
        edge = EdgeRef(terms.variable("r"), type, first, last)
        pattern = f"({first.variable})-[{edge.variable}:{name(type)}]->({last.variable})"
        given = (node.variable for node in (start, end) if node)
        defines = tuple(sorted(set(variables(edge)).difference(given)))
        filled = any_of(not_null(f"{edge.variable}.{name(key)}") for key in found.properties)
        return Move(edge, pattern, defines, filled)

    def _along(self, node: NodeRef, hop: Hop) -> list[Move]:
        found = self._source.relationships[hop.relation]
        direction = "both" if found.undirected else hop.direction
        namings = {"forward": [found.ends], "backward": [found.starts]}
        naming = self._terms.merged(*namings.get(direction, [found.starts, found.ends]))
        lengths = ["*" * hop.repeat]
        if hop.repeat and direction == "both":  # one pattern never takes an edge there and back
            lengths = ["", "*0.."]
        moves = []
        for length in lengths:
            arrow, end = (
                _ARROWS[direction].format(f":{name(hop.relation)}{length}"),
                self._terms.node(naming),
            )
            moves.append(Move(end, f"({node.variable}){arrow}({end.variable})", (end.variable,)))
            node = end
        return moves

    def _to_or_from_edge(self, ref: Ref, hop: Hop, type: str, key: str) -> list[Move]:
        leaves = "backward" if key == "details" else "forward"
        if isinstance(ref, EdgeRef) and ref.type == type and hop.direction in (leaves, "both"):
            node, far = (ref.start, ref.end) if key == "details" else (ref.end, ref.start)
            if node != ref.optional_at:
                return [Move(node)]
            # The same node, but null where the relationship is.
            same = self._terms.node(node.naming)
            arrow = _ARROWS[leaves].format(f":{name(type)}")
            pattern = f"({far.variable}){arrow}({same.variable})"
            return [
                Move(same, pattern, (same.variable,), comparison(same.variable, "=", node.variable))
            ]
        if isinstance(ref, NodeRef) and hop.direction != leaves:
            return [self.edges(type, start=ref) if key == "details" else self.edges(type, end=ref)]
        return []

    def at_hand(self, ref: Ref, path: Path) -> tuple[Ref] | None:
        """Return a path's one end if that takes no clause, and otherwise None."""
        for hop in path:
            with self._terms.trying():
                moves = self.moves(ref, hop)
            if any(move.pattern or move.items for move in moves):
                return None
            ref = moves[-1].end if moves else None
        return (ref,)

    def walk(self, members: Members, ref: Ref, path: Path, optional: bool = False) -> Ref:
        """Return a path's end. The members then have a row for each way to it.

        Args:
            members: Takes the clauses.
            ref: Where the path begins.
            path: The hops.
            optional: Keep the rows from which it leads nowhere.
        """
        for hop in path:
            moves = self.moves(ref, hop)
            for move in moves:
                if move.pattern:
                    where = [] if move.test == ALWAYS else [move.test.holds]
                    head = f"{'OPTIONAL ' * optional}MATCH {move.pattern}"
                    members.clauses.append(Clause(head, move.defines, where))
                elif move.items:
                    items = f"coalesce({move.items}, [null])" if optional else move.items
                    members.clauses.append(
                        Clause(f"UNWIND {items} AS {own(move.end)}", move.defines)
                    )
                elif not optional and isinstance(move.end, ValueRef):
                    members.keep(not_null(move.end.text))
            start, ref = ref, moves[-1].end if moves else None
            if optional and isinstance(ref, EdgeRef) and isinstance(start, NodeRef):
                ref = replace(ref, optional_at=start)
        if ref is None and not optional:
            members.keep(NEVER)
        return ref

    def once(self, members: Members, keys: list[str], ref: Ref) -> tuple[Ref, list[str]]:
        """Keep one row for each term and some variables. Return the term, and the new keys."""
        items = {}
        if isinstance(ref, ValueRef) and "." in self._terms.identity(ref):
            items = {self._terms.variable("value"): ref.text}
            ref = replace(ref, text=next(iter(items)))
        keys = list(dict.fromkeys([*keys, *variables(ref)]))
        members.clauses.append(Clause(keys=keys, items=items, distinct=True))
        return ref, keys

    def some(self, ref: Ref, path: Path, test: Callable[[Ref], Condition]) -> Condition:
        """Return the test that some end of a path passes a test, which null does not."""
        if not path:
            return test(ref)
        if not (moves := self.moves(ref, path[0])):
            return NEVER
        found = self.some(moves[-1].end, path[1:], test)
        for move in reversed(moves):
            if move.pattern:
                found = exists(move.pattern, all_of([move.test, found]))
            elif move.items and found == not_null(own(move.end)):
                found = comparison(f"size({move.items})", ">", "0")
            elif move.items and found != NEVER:
                if "EXISTS {" in found.holds:
                    raise UntranslatableError("an item of a list is matched in a subquery")
                holds = f"any({own(move.end)} IN {move.items} WHERE {found.holds})"
                found = Condition(holds, f"NOT coalesce({holds}, false)")
        return found


def _holds(held: SourceProperty, property: str, value: str) -> Condition:
    return comparison(value, "IN", property) if held.is_list else comparison(property, "=", value)
