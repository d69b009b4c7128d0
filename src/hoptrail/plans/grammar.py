"""What a graph allows, whatever the question: the hops and side paths that suit a set."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple

from hoptrail.graph.protocol import Graph, Handle
from hoptrail.graph.terms import Hop, Literal, Node, Path, Term, ValueKind
from hoptrail.plans.states import Option
from hoptrail.plans.steps import Follow

_ABSENT_HOPS = 16
_BALANCED, _CHAINED, _STORED_BOTH_WAYS = 0.15, 0.1, 0.9
_KIN_SHARE = 0.001
_KIN_SAMPLE = 24
_VALUED_PATHS = 24
_PROFILED_TYPES = 200


class Reach(NamedTuple):
    """The hops open to a set.

    Attributes:
        hops: With the number of triples each would use: 0 for one that only like nodes have.
        valued: Side paths that end in parsed values.
        follows: A step for each hop.
    """

    hops: dict[Hop, int]
    valued: list[tuple[Path, ValueKind]]
    follows: list[Option]


class Grammar:
    """Cached answers about one graph, shared by all questions."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._relations = graph.schema.relations
        self._has_values = any(relation.kind for relation in self._relations.values())
        self.reach = lru_cache(2048)(self._reach)
        self.paths_to = lru_cache(2048)(self._paths_to)
        self._twin = lru_cache(None)(self.twin)
        self._follow = lru_cache(None)(Follow)
        self._variants = lru_cache(None)(self._variants_of)

    def unnamed(self, hop: Hop) -> float:
        """The share of a hop's targets that are nodes without a name, such as mediators."""
        relation = self._relations.get(hop.relation)
        return relation.unnamed(hop) if relation else 0.0

    def twin(self, hop: Hop) -> Hop | None:
        """The hop that means the same, in a graph that stores the relation both ways."""
        relation = self._relations.get(hop.relation)
        if relation is None or relation.inverse is None:
            return None
        return Hop(relation.inverse, hop.reverse().direction, hop.repeat)

    def ways_back(self, hop: Hop) -> tuple[Hop, ...]:
        """The hops that undo this one."""
        twin = self.twin(hop.reverse())
        return (hop.reverse(), twin) if twin else (hop.reverse(),)

    def plain(self, hop: Hop) -> Hop:
        """The hop, or its twin if that one reads forwards."""
        return (hop.direction == "backward" and self.twin(hop)) or hop

    def climbs(self, hop: Hop) -> bool:
        """Whether a hop leads from many nodes to few, as it does up a hierarchy."""
        relation = self._relations.get(hop.relation)
        narrows = relation is None or relation.targets <= relation.sources
        return narrows == (hop.direction != "backward")

    def target_type(self, hop: Hop) -> Node | None:
        """The type that a hop most often leads to."""
        return self._target_types.get(
            Hop(hop.relation, "backward" if hop.direction == "backward" else "forward")
        )

    @cached_property
    def _target_types(self) -> dict[Hop, Node]:
        graph, best = self.graph, dict[Hop, tuple[int, Node]]()
        for type_ in graph.schema.types[:_PROFILED_TYPES]:
            for relation in graph.schema.type_relations:
                instances = graph.follow(graph.select([type_]), Hop(relation, "backward"))
                for hop, count in graph.hops(instances).items():
                    if hop.relation != relation and count > best.get(hop, (0,))[0]:
                        best[hop] = count, type_
        return {hop.reverse(): type_ for hop, (_, type_) in best.items()}

    def _variants_of(self, hop: Hop) -> tuple[Hop, ...]:
        """A hop, with its two-way and repeated forms where its relation joins like nodes."""
        relation = self._relations[hop.relation]
        if relation.label or relation.hidden:
            return ()
        if relation.symmetric:
            return (Hop(hop.relation, "both"),)
        variants = [hop]
        linked = relation.chained * relation.targets  # nodes on both sides of it
        fewer, more = sorted((relation.sources, relation.targets))
        # Even a relation shaped like a tree may be symmetric: a friendship stored once, say.
        alike = relation.same_type or linked >= _BALANCED * more
        if alike and relation.mutual < _STORED_BOTH_WAYS and not relation.hierarchy:
            variants.append(Hop(hop.relation, "both"))
        if relation.hierarchy or (linked >= _CHAINED * fewer and relation.mutual < 0.1):
            variants.append(Hop(hop.relation, hop.direction, repeat=True))
        return tuple(variants)

    def _reach(self, members: Handle, arrival: Hop | None) -> Reach:
        """The hops of the members, and those of like nodes: "none" can be the true answer."""
        present = self.graph.hops(members)
        hops: dict[Hop, int] = {}
        for hop, count in [*present.items(), *((hop, 0) for hop in self._absent(present, arrival))]:
            for variant in self._variants(hop):
                hops[variant] = hops.get(variant, 0) + count
        hops = {hop: count for hop, count in hops.items() if not self._redundant(hop, hops)}
        follows = [Option(self._follow(hop), -1, count) for hop, count in hops.items()]
        return Reach(hops, self._valued(hops) if self._has_values else [], follows)

    def _redundant(self, hop: Hop, hops: Mapping[Hop, int]) -> bool:
        """Of two twins, the one that finds more is offered; on a tie, the one that reads best."""
        twin = self._twin(hop)
        if twin is None or twin not in hops:
            return False
        return (hops[hop], hop.direction, hop.relation) < (
            hops[twin],
            twin.direction,
            twin.relation,
        )

    def _absent(self, present: Mapping[Hop, int], arrival: Hop | None) -> list[Hop]:
        shares: Counter[Hop] = Counter()
        if arrival is not None:
            shares.update(self.graph.kin(Hop(arrival.relation, arrival.reverse().direction)))
            shares[Hop(arrival.relation, arrival.reverse().direction)] = arrival.direction != "both"
        else:
            typing = self.graph.schema.type_relations
            own = [hop for hop in present if hop.relation not in typing]
            for hop in own[:: len(own) // _KIN_SAMPLE + 1]:
                shares.update(self.graph.kin(hop))
        likely = (hop for hop, share in shares.most_common() if share >= _KIN_SHARE)
        return [h for h in likely if h not in present and h.relation in self._relations][
            :_ABSENT_HOPS
        ]

    def _valued(self, hops: Iterable[Hop]) -> list[tuple[Path, ValueKind]]:
        near: list[tuple[Path, ValueKind]] = []
        far: list[tuple[Path, ValueKind]] = []
        for hop in hops:
            if kind := self._kind(hop):
                near.append(((hop,), kind))
            elif not hop.repeat and hop.relation not in self.graph.schema.type_relations:
                for onward, share in self.graph.kin(hop.reverse()).items():
                    if share >= 0.2 and (kind := self._kind(onward)):
                        far.append(((hop, onward), kind))
        return near + far[: max(0, _VALUED_PATHS - len(near))]

    def _kind(self, hop: Hop) -> ValueKind | None:
        return self._relations[hop.relation].kind if hop.direction == "forward" else None

    def _paths_to(self, terms: tuple[Term, ...]) -> dict[Hop, list[Path]]:
        """The side paths that can end at the terms, by their first hop.

        A path has two hops where the node between is a mediator, or the owner of a value.
        """
        graph, paths = self.graph, dict[Path, None]()
        ends = graph.select(terms)
        outwards = graph.hops(ends)
        for outward in outwards:
            lasts = [hop.reverse() for hop in self._variants(outward)]
            paths |= dict.fromkeys((last,) for last in lasts)
            passable = isinstance(terms[0], Literal) or self.unnamed(outward) > 0.5
            if lasts and passable and not self._redundant(outward, outwards):
                for further in graph.hops(graph.follow(ends, outward)):
                    if further != lasts[0] and not self._relations[further.relation].literal:
                        firsts = (h.reverse() for h in self._variants(further) if not h.repeat)
                        paths |= dict.fromkeys((first, lasts[0]) for first in firsts)
        by_first: dict[Hop, list[Path]] = {}
        for path in paths:
            by_first.setdefault(path[0], []).append(path)
        for hop, listed in list(by_first.items()):
            if twin := self._twin(hop):
                by_first.setdefault(twin, listed)
        return by_first
