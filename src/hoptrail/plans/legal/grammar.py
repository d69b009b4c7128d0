"""What a graph allows, whatever the question: the hops and side paths that suit a set."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache, partial
from itertools import filterfalse, islice, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hoptrail.graph.protocol import Graph, Handle
from hoptrail.graph.terms import Hop, Literal, Node, Path, Term, ValueKind
from hoptrail.plans.legal.side_paths import SidePathIndex
from hoptrail.plans.legal.states import LegalStep
from hoptrail.plans.steps import Follow, Keep, Step

_ABSENT_HOPS = 16
_BALANCED, _CHAINED, _STORED_BOTH_WAYS = 0.15, 0.1, 0.9
_LEAST_SHARE = 0.001
_SAMPLED_HOPS = 24
_VALUED_PATHS = 24
_PROFILED_TYPES = 200
_FEW_VALUES, _MANY_HOLDERS = 100, 45

# As `LegalStep._make`, without a call in Python for each.
_legal_step: Callable[[tuple[Step, int, float]], LegalStep] = partial(tuple.__new__, LegalStep)


class AvailableHops(NamedTuple):
    """The hops and side paths that are open to a set.

    Attributes:
        hops: Each with the number of triples that it would use: 0 where only similar nodes have it.
        valued: Side paths that end in numbers, dates or times, each with that kind.
    """

    hops: dict[Hop, int]
    valued: list[tuple[Path, ValueKind]]


class PathsToTerms(NamedTuple):
    """Some mentioned terms, and the side paths that can end at them, by their first hop."""

    members: Handle
    paths: dict[Hop, tuple[Path, ...]]


class Grammar:
    """Cached answers about one graph, shared by all questions.

    Args:
        graph: Must not change while the grammar is in use.

    Attributes:
        available: `(members, arrival)` gives the `AvailableHops` of a set, which was reached by the
            hop `arrival` or, with None, is a start.
        ends: `(terms)` gives the `PathsToTerms` of a mention's terms.
        category: `(hop, value)` gives the Keep for a category-like value, or None for any other.
    """

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._relations = graph.schema.relations
        self._has_values = any(relation.kind for relation in self._relations.values())
        self.available = lru_cache(2048)(self._available)
        self.ends = lru_cache(128)(self._ends)
        self.category = lru_cache(1 << 15)(self._category)
        self._numbers = defaultdict[Hop, int](itertools.count().__next__)
        self._columns = lru_cache(None)(self._cooccurring_columns)
        self._likely = lru_cache(None)(self._likely_after)
        self._inward = lru_cache(None)(self._inward_of)
        self._equivalent = lru_cache(None)(self.equivalent)
        self._rival = lru_cache(None)(self._rival_of)
        self._follow = lru_cache(None)(Follow)
        self._variants = lru_cache(None)(self._variants_of)

    def follows(self, available: AvailableHops) -> Iterator[LegalStep]:
        """Return a Follow for each hop, with its number of triples as the amount.

        Args:
            available: What `available` gave for the current set.
        """
        fields = zip(map(self._follow, available.hops), repeat(-1), available.hops.values())
        return map(_legal_step, fields)

    def unnamed(self, hop: Hop) -> float:
        """Return the share of a hop's targets that are nodes without a name, such as mediators.

        Args:
            hop: One of an unknown relation gives 0.
        """
        relation = self._relations.get(hop.relation)
        return relation.unnamed(hop) if relation else 0.0

    def equivalent(self, hop: Hop) -> Hop | None:
        """Return the hop that means the same by the inverse relation, if there is one.

        Args:
            hop: For `directed_by` backwards, the result may be `directed` forwards.
        """
        relation = self._relations.get(hop.relation)
        if relation is None or relation.inverse is None:
            return None
        return Hop(relation.inverse, hop.reverse().direction, hop.repeat)

    def reverse_hops(self, hop: Hop) -> tuple[Hop, ...]:
        """Return the hops that lead back: the reverse, and its equivalent if it has one.

        Args:
            hop: The hop to undo.
        """
        equivalent = self.equivalent(hop.reverse())
        return (hop.reverse(), equivalent) if equivalent else (hop.reverse(),)

    def canonical(self, hop: Hop) -> Hop:
        """Return one spelling for a hop and its equivalent, which is forwards where either is.

        Args:
            hop: Returned as it is unless it is backward and its relation has an inverse.
        """
        return (hop.direction == "backward" and self.equivalent(hop)) or hop

    def is_upward(self, hop: Hop) -> bool:
        """Return whether a hop leads from many nodes to few, as it does up a hierarchy.

        Args:
            hop: An unknown relation counts as upward when it is not taken backwards.
        """
        relation = self._relations.get(hop.relation)
        narrows = relation is None or relation.targets <= relation.sources
        return narrows == (hop.direction != "backward")

    def target_type(self, hop: Hop) -> Node | None:
        """Return the type that a hop most often leads to, or None if its targets have none.

        Args:
            hop: A two-way hop counts as forward.
        """
        side = hop.direction if hop.direction != "both" else "forward"
        return self._target_types.get(Hop(hop.relation, side))

    @cached_property
    def side_paths(self) -> SidePathIndex:
        """The side paths that tables may use."""
        return SidePathIndex(self.graph)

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
        """Return a hop, with its two-way and repeated forms if it links similar nodes."""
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

    def _available(self, members: Handle, arrival: Hop | None) -> AvailableHops:
        """Return the members' hops, and some that similar nodes have: "none" can be the answer."""
        present = self.graph.hops(members)
        offered = {**present, **dict.fromkeys(self._absent(present, arrival), 0)}
        found: dict[Hop, int] = {}
        for variants, count in zip(map(self._variants, offered), offered.values(), strict=True):
            for variant in variants:
                found[variant] = found.get(variant, 0) + count
        for hop in [hop for hop in found if self._redundant(hop, found)]:
            del found[hop]
        return AvailableHops(found, self._valued(found) if self._has_values else [])

    def _rival_of(self, hop: Hop) -> tuple[Hop | None, bool]:
        """Return a hop's equivalent, and if that wins a tie. Otherwise the one with more wins."""
        other = self.equivalent(hop)
        return other, bool(
            other and (other.direction, other.relation) > (hop.direction, hop.relation)
        )

    def _redundant(self, hop: Hop, hops: Mapping[Hop, int]) -> bool:
        """Return whether the equivalent hop wins: it finds more, or ties and is forward."""
        other, wins_ties = self._rival(hop)
        return other is not None and hops.get(other, -1) + wins_ties > hops[hop]

    def _absent(self, present: Mapping[Hop, int], arrival: Hop | None) -> Iterator[Hop]:
        likely = self._likely_beside(present) if arrival is None else self._likely(arrival)
        return islice(filterfalse(present.__contains__, likely), _ABSENT_HOPS)

    def _likely_after(self, arrival: Hop) -> list[Hop]:
        """Return the hops that the targets of a hop have, the most common first."""
        back = Hop(arrival.relation, arrival.reverse().direction)
        shares = {**self.graph.cooccurring(back), back: arrival.direction != "both"}
        ranked = sorted(shares, key=shares.__getitem__, reverse=True)
        return [h for h in ranked if shares[h] >= _LEAST_SHARE and h.relation in self._relations]

    def _likely_beside(self, present: Mapping[Hop, int]) -> list[Hop]:
        """Return the hops that occur with the present ones, by share; of equals, the first met."""
        typing = self.graph.schema.type_relations
        own = [hop for hop in present if hop.relation not in typing]
        if not own:
            return []
        rows = map(self._columns, own[:: len(own) // _SAMPLED_HOPS + 1])
        hops, numbers, shares = map(np.concatenate, zip(*rows, strict=True))
        places = np.arange(len(numbers))
        first = np.full(len(self._numbers), len(numbers))
        np.minimum.at(first, numbers, places)
        totals = np.bincount(numbers, shares)[numbers] * (first[numbers] == places)
        ranked = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals >= _LEAST_SHARE)]
        return list(hops[ranked[: len(present) + _ABSENT_HOPS]].tolist())

    def _cooccurring_columns(self, hop: Hop) -> tuple[NDArray[Any], ...]:
        """Return `Graph.cooccurring` as arrays: the hops, a number for each, and their shares."""
        shares = self.graph.cooccurring(hop)
        numbers = np.fromiter(map(self._numbers.__getitem__, shares), np.int64)
        return np.fromiter(shares, object), numbers, np.fromiter(shares.values(), np.float64)

    def _category(self, hop: Hop, value: Term) -> Keep | None:
        """Return a test for a type, for one of few values, or for a common value; otherwise None.

        Any other value would only single members out by chance.
        """
        if hop.relation in self.graph.schema.type_relations:
            return Keep((), "is a", (value,))
        relation = self._relations[hop.relation]
        if relation.targets > _FEW_VALUES:
            holders = self.graph.follow(self.graph.select([value]), hop.reverse()).size
            if holders < min(_MANY_HOLDERS, relation.triples / _FEW_VALUES * 2):
                return None
        return Keep((hop,), "=", (value,))

    def _valued(self, hops: Iterable[Hop]) -> list[tuple[Path, ValueKind]]:
        near: list[tuple[Path, ValueKind]] = []
        far: list[tuple[Path, ValueKind]] = []
        for hop in hops:
            if kind := self._kind(hop):
                near.append(((hop,), kind))
            elif not hop.repeat and hop.relation not in self.graph.schema.type_relations:
                for onward, share in self.graph.cooccurring(hop.reverse()).items():
                    if share >= 0.2 and (kind := self._kind(onward)):
                        far.append(((hop, onward), kind))
        return near + far[: max(0, _VALUED_PATHS - len(near))]

    def _kind(self, hop: Hop) -> ValueKind | None:
        return self._relations[hop.relation].kind if hop.direction == "forward" else None

    def _ends(self, terms: tuple[Term, ...]) -> PathsToTerms:
        """Return paths to some terms: one hop, or two through a mediator or a value's owner."""
        graph, by_first = self.graph, defaultdict[Hop, dict[Path, None]](dict)
        ends = graph.select(terms)
        outwards, valued = graph.hops(ends), isinstance(terms[0], Literal)
        for outward in outwards:
            lasts, _, mediated = self._inward(outward)
            for last in lasts:
                by_first[last][last,] = None
            if lasts and (valued or mediated) and not self._redundant(outward, outwards):
                last = lasts[0]
                for further in graph.hops(graph.follow(ends, outward)):
                    for first in self._inward(further)[1] if further != last else ():
                        by_first[first][first, last] = None
        paths = {hop: tuple(listed) for hop, listed in by_first.items()}
        for other, listed in list(zip(map(self._equivalent, paths), paths.values(), strict=True)):
            if other:
                paths.setdefault(other, listed)
        return PathsToTerms(ends, paths)

    def _inward_of(self, outward: Hop) -> tuple[list[Hop], list[Hop], bool]:
        """Return the reverse hops, those that may begin a path, and if it meets mediators."""
        lasts = [hop.reverse() for hop in self._variants(outward)]
        literal = self.graph.schema.holds_values(outward.relation)
        firsts = [hop for hop in lasts if not (hop.repeat or literal)]
        return lasts, firsts, self.unnamed(outward) > 0.5
