"""The legal steps that narrow a set: Keep, During and Top."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain, islice, permutations
from operator import itemgetter

from hoptrail.graph.protocol import Handle, Order
from hoptrail.graph.terms import AMOUNTS, Hop, Measure, Path, Quantity, ValueKind
from hoptrail.plans.legal.grammar import Grammar, PathsToTerms
from hoptrail.plans.legal.states import LegalStep
from hoptrail.plans.mentions import Mention
from hoptrail.plans.parts.paths import instances_of, reverse, walk
from hoptrail.plans.steps import During, Keep, Step, Test, Top, ValueOf

_PATHS_PER_MENTION = 24
_IMPLIED_VALUES = 16
_TESTED_HOPS = 6
_DATED_HOPS = 4
_LAST_PLACE = 100
_YEARS = (1000, 2200)
_COMPARISONS: tuple[Test, ...] = ("=", "!=", "<", "<=", ">", ">=")


class Conditions:
    """Lists the ways to filter one set. A mentioned condition is offered even if nothing meets it.

    Args:
        grammar: That of the set's graph.
        members: The set.
        arrival: The last hop followed, or None before the first.
    """

    def __init__(self, grammar: Grammar, members: Handle, arrival: Hop | None) -> None:
        self._grammar, self._graph = grammar, grammar.graph
        self._members, self._arrival = members, arrival
        self._available = grammar.available(members, arrival)

    def mentioned(self, mention: Mention) -> Iterator[Step]:
        """Yield the Keep and During steps that use a mention.

        Args:
            mention: An ordinal gives none here; see `superlatives`.
        """
        if mention.kind == "type":
            yield from self._types(mention)
        elif mention.kind in ("entity", "value"):
            yield from self._terms(mention)
        elif mention.kind == "quantity" and mention.quantity:
            yield from self._comparisons(mention, mention.quantity)
            yield from self._periods(mention.quantity)

    def on_values(self, mention: Mention) -> Iterator[Step]:
        """Yield tests of the values that a Follow has just reached, as in "is its price above 50?".

        Args:
            mention: Only a quantity or a value gives any.
        """
        if self._arrival is None:
            return
        kind = self._graph.schema.relations[self._arrival.relation].kind
        if mention.kind == "quantity" and mention.quantity and mention.quantity.kind == kind:
            yield from (Keep((), test, mention.quantity) for test in _COMPARISONS)
        elif mention.kind == "value" and self._could_arrive(self._graph.select(mention.terms)):
            yield Keep((), "=", mention.terms)

    def implied(self, mentions: Sequence[Mention]) -> Iterator[LegalStep]:
        """Yield tests for common values of the members, which a word such as "son" may stand for.

        Args:
            mentions: All of the question's. A given topic is not offered again, unless as a type.
        """
        named = {term for mention in mentions if mention.topics for term in mention.terms}
        typing = self._graph.schema.type_relations
        for hop, value, share in self._graph.common_values(self._members, _IMPLIED_VALUES):
            unmentioned = not named or value not in named or hop.relation in typing
            if unmentioned and (step := self._grammar.category(hop, value)):
                yield LegalStep(step, -1, share)

    def flags(self) -> Iterator[Step]:
        """Return the tests of each yes-or-no column, as "discontinued products" asks for."""
        return chain.from_iterable(map(self._grammar.side_paths.flags, self._tested_hops))

    def presence(self) -> Iterator[LegalStep]:
        """Return the tests for having a relation at all, and for lacking it."""
        return chain.from_iterable(map(_presence, self._tested_hops))

    def superlatives(
        self, mention: Mention | None = None, position: int = -1
    ) -> Iterator[LegalStep]:
        """Yield a Top for each order that suits the set, in both directions.

        Args:
            mention: A number asks for the first few, an ordinal for the nth, and None for the
                first.
            position: The mention's position among the question's, to put in the legal steps.
        """
        if not (ranks := (1, 1) if mention is None else places(mention)):
            return
        first, last = ranks
        for path, kind in self._available.valued:
            yield from _tops(path, "value", kind, first, last, position)
            if kind in AMOUNTS and self._grammar.side_paths.fans_out(path[0]):
                yield from _tops(path, "sum", kind, first, last, position)
        for hop in filter(self._grammar.side_paths.fans_out, self._tested_hops):
            yield from _tops((hop,), "count", "number", first, last, position)

    @cached_property
    def _tested_hops(self) -> list[Hop]:
        """The set's single hops; in a graph of very many relations, those with the most triples."""
        hops, typing = self._available.hops, self._graph.schema.type_relations
        many = self._graph.schema.has_many_relations
        counted = sorted(hops.items(), key=itemgetter(1), reverse=True) if many else hops.items()
        plain = (hop for hop, _ in counted if not hop.repeat and hop.relation not in typing)
        return list(islice(plain, _TESTED_HOPS if many else None))

    def _could_arrive(self, candidates: Handle) -> bool:
        """Return whether terms with the candidates' relations could be among the members."""
        theirs = self._grammar.available(candidates, None).hops
        if self._arrival is not None:
            once = Hop(self._arrival.relation, self._arrival.direction)
            return any(hop in theirs for hop in self._grammar.reverse_hops(once))
        typing = self._graph.schema.type_relations
        return any(hop in self._available.hops and hop.relation not in typing for hop in theirs)

    def _types(self, mention: Mention) -> Iterator[Step]:
        instances = instances_of(self._graph, self._graph.select(mention.terms))
        kept = self._graph.intersect(self._members, instances).size
        if kept < self._members.size and (kept or self._could_arrive(instances)):
            yield Keep((), "is a", mention.terms)

    def _terms(self, mention: Mention) -> Iterator[Step]:
        terms, ends = mention.terms, self._grammar.ends(mention.terms)
        paths = self._paths_to(ends)
        named = ends.members
        if self._could_arrive(named) or self._graph.intersect(self._members, named).size:
            paths.append(())
        for path in paths:
            yield Keep(path, "=", terms)
            if len(path) < 2:
                yield Keep(path, "!=", terms)
        for path, _ in self._available.valued:
            if len(path) == 1 and path[0] in self._graph.hops(named):
                yield Keep(path, "<", ValueOf(terms))
                yield Keep(path, ">", ValueOf(terms))

    def _paths_to(self, ends: PathsToTerms) -> list[Path]:
        """Return side paths to some terms. If too many, those that a member has come first."""
        paths = list(chain.from_iterable(filter(None, map(ends.paths.get, self._available.hops))))
        if len(paths) > _PATHS_PER_MENTION:
            paths.sort(key=lambda path: (not self._joins(path, ends.members), len(path)))
        return paths[:_PATHS_PER_MENTION]

    def _joins(self, path: Path, ends: Handle) -> bool:
        """Return whether a path leads from some member to one of the ends."""
        graph, first = self._graph, path[0]
        if first.direction != "both" and Hop(*first[:2]) not in self._present:
            return False
        return graph.having(self._members, first, walk(graph, ends, reverse(path[1:]))).size > 0

    @cached_property
    def _present(self) -> Mapping[Hop, int]:
        return self._graph.hops(self._members)

    def _comparisons(self, mention: Mention, quantity: Quantity) -> Iterator[Step]:
        paths = [path for path, kind in self._available.valued if kind == quantity.kind]
        is_range = quantity.kind == "number" and quantity.high > quantity.low
        for path in paths:
            for test in _COMPARISONS[:2] if is_range else _COMPARISONS:
                yield Keep(path, test, quantity)
        if mention.terms:
            equal = self._paths_to(self._grammar.ends(mention.terms))
            yield from (Keep(path, "=", quantity) for path in equal if path not in paths)

    def _periods(self, when: Quantity) -> Iterator[Step]:
        def fits(hop: Hop) -> bool:
            if when.kind != "number":
                return when.kind != "duration"
            median = self._graph.schema.relations[hop.relation].median or 0
            return all(_YEARS[0] <= year <= _YEARS[1] for year in (median, when.low))

        valued = self._available.valued
        bounds = [p[0] for p, kind in valued if len(p) == 1 and kind == when.kind and fits(p[0])]
        yield from (During(*pair, when) for pair in permutations(bounds[:_DATED_HOPS], 2))


def places(mention: Mention) -> tuple[int, int] | None:
    """Return the first and last place that "the top 5" or "the 2nd" keeps; otherwise None."""
    place = mention.quantity
    if place is None or mention.kind == "month" or place.kind != "number" or place.high > place.low:
        return None
    last = int(place.low) if place.low in range(2, _LAST_PLACE) else 0
    return (last if mention.kind == "ordinal" else 1, last) if last else None


@lru_cache(1 << 14)
def _presence(hop: Hop) -> tuple[LegalStep, ...]:
    return LegalStep(Keep((hop,), "has")), LegalStep(Keep((hop,), "has not"))


@lru_cache(1 << 14)
def _tops(
    path: Path, by: Measure, kind: ValueKind, first: int, last: int, mention: int
) -> tuple[LegalStep, ...]:
    orders = (Order(path, by, descending, kind) for descending in (True, False))
    return tuple(LegalStep(Top(order, first, last), mention) for order in orders)
