"""Collect subqueries, send them as one query, and cache the replies."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

from hoptrail.endpoint.client.keys import Key, Row, to_int
from hoptrail.endpoint.client.paging import Pager
from hoptrail.endpoint.client.patterns import Among, Pattern, iri, triple
from hoptrail.endpoint.survey.stored import Survey
from hoptrail.graph.protocol import Order

Counts = dict[int, int]  # triples by slot
_Take = Callable[[list[Key], list[Row]], None]  # caches the rows for a chunk of terms

COUNTING = -1
FEW_ENDS = 8  # a side always comes with the ends of its slots that have at most this many

_COLUMNS = "k i p n y"
_TERMS_PER_BATCH, _LIGHT_ROWS = 800, 20_000
_SUBQUERIES_PER_QUERY, _CHARACTERS_PER_QUERY = 40, 250_000


@dataclass
class ReplyCache:
    """The server's replies. A *side* is a term's forward triples, or its backward ones.

    Attributes:
        sides: The counts of each term's forward side, and those of its backward side.
        ends: By slot, where it leads from each term. The garbage collector skips tuples of strings.
        degrees: How many triples hold each term.
        ranks: By order, each term's sort key, or None if it has no value.
        walked: By slot, how many triples the server has walked for whole sets, which leaves nothing
            here about single terms. `COUNTING` has those that it has counted.
        term_weight: Roughly how many terms all of the above hold.
        replies: The results for whole sets, by name.
        weight: Roughly how many terms those hold.
    """

    sides: tuple[dict[Key, Counts], ...] = field(default_factory=lambda: ({}, {}))
    ends: dict[int, dict[Key, tuple[Key, ...]]] = field(default_factory=lambda: defaultdict(dict))
    degrees: dict[Key, int] = field(default_factory=dict)
    ranks: dict[Order, dict[Key, float | Decimal | None]] = field(default_factory=dict)
    walked: Counter[int] = field(default_factory=Counter)
    term_weight: int = 0
    replies: dict[object, Any] = field(default_factory=dict)
    weight: int = 0


class _Subquery(NamedTuple):
    select: str  # what follows `SELECT` in a subquery, with some of the columns i, p, n and y
    take: Callable[[list[Row]], None]


class RequestBatch:
    """Subqueries that are queued and then sent together by `run`, which caches their results."""

    def __init__(self, pager: Pager, survey: Survey, cache: ReplyCache) -> None:
        self.cache, self._pager, self._writer = cache, pager, pager.writer
        self._survey, self._slots = survey, survey.keys.forward_slots
        self._subqueries: dict[object, _Subquery] = {}
        self._sides: tuple[dict[Key, int], ...] = ({}, {})
        self._light: tuple[set[Key], ...] = (set(), set())
        self._blank_nodes: tuple[list[Key], ...] = ([], [])

    def queue_sides(self, keys: Iterable[Key], backward: bool, most: int | None) -> None:
        """Queue some terms' counts on one side, and their ends in each slot of at most `most`.

        None is for terms that should have few triples: a simpler query fetches them all.
        """
        for key in keys:
            if key[0] == '"' and not backward:
                self.cache.sides[backward][key] = {}
            elif not self._writer.can_name(key):
                self._queue_blank_nodes(key, backward)
            elif most is None:
                self._light[backward].add(key)
            else:
                self._sides[backward][key] = max(most, self._sides[backward].get(key, 0))

    def is_full(self) -> bool:
        """Return whether it holds as many terms as are worth fetching speculatively."""
        return sum(map(len, (*self._light, *self._sides))) > _TERMS_PER_BATCH

    def queue_ends(self, keys: Collection[Key], slot: int, most: int) -> None:
        """Queue a slot's ends for some terms. A chunk of them with over `most` ends gets none."""
        step = triple("?x", iri(self._survey.keys.predicates[slot // 2]), "?y", bool(slot % 2))

        def take(chunk: list[Key], rows: list[Row]) -> None:
            if len(rows) <= most:
                found: list[dict[Key, None]] = [{} for _ in chunk]
                for _, place, _, _, end in rows:
                    found[to_int(place)][end] = None
                self.cache.ends[slot].update(zip(chunk, map(tuple, found), strict=True))

        self.queue_sides((key for key in keys if not self._writer.can_name(key)), bool(slot % 2), 0)
        self.queue_each(
            keys, lambda x: f"DISTINCT ?i ?y WHERE {{ {x} {step} }} LIMIT {most + 1}", take
        )

    def queue_degrees(self, keys: Collection[Key]) -> None:
        """Queue some terms' degrees. Those that cannot be named need their sides instead."""

        def take(chunk: list[Key], rows: list[Row]) -> None:
            found = {to_int(place): to_int(n) for _, place, _, n, _ in rows}
            self.cache.degrees.update((key, found.get(i, 0)) for i, key in enumerate(chunk))

        ignored = self._survey.record.ignored
        self.queue_each(keys, lambda x: self._writer.degrees("?i", x, ignored), take)

    def queue_set_counts(self, pattern: Pattern, backward: bool, most: int) -> None:
        """Queue a set's counts on one side, from at most `most` of its members."""
        members = self._writer.pattern(pattern)
        # Virtuoso scans the whole graph for each literal of a table that is in a subquery.
        if not isinstance(pattern, Among) or len(pattern.keys) > most:
            members = f"{{ SELECT ?x WHERE {{ {members} }} LIMIT {most} }}"
        step, slots = self._writer.side("?x", "?p", backward), self._slots
        self.queue(
            ("set counts", pattern, backward),
            f"?p (COUNT(*) AS ?n) WHERE {{ {members} {step} }} GROUP BY ?p",
            lambda rows: {slots[p] + backward: to_int(n) for _, _, p, n, _ in rows if p in slots},
        )

    def queue_size(self, pattern: Pattern) -> None:
        """Queue a set's size, to be cached under `("size", pattern)`."""
        select = f"(COUNT(*) AS ?n) WHERE {{ {self._writer.pattern(pattern)} }}"
        self.queue(("size", pattern), select, lambda rows: sum(to_int(row[3]) for row in rows))

    def queue_members(self, pattern: Pattern, tail: str) -> None:
        """Queue a set's members, under `(tail, pattern)`. `tail` is a LIMIT and any ORDER BY ?y."""
        select = f"?y WHERE {{ {self._writer.pattern(pattern, '?y')} }} {tail}"
        self.queue((tail, pattern), select, lambda rows: frozenset(row[4] for row in rows))

    def queue(self, name: object, select: str, read: Callable[[list[Row]], object]) -> None:
        """Queue a subquery unless its name is cached. `read` turns its rows into what is cached."""
        cache = self.cache

        def take(rows: list[Row]) -> None:
            cache.replies[name] = read(rows)
            cache.weight += len(rows) + len(select) // 50

        if name not in cache.replies:
            self._subqueries[name] = _Subquery(select, take)

    def run(self) -> ReplyCache:
        """Send what is queued, in one query unless that would be too long, and return the cache."""
        if not (self._subqueries or any(self._sides) or any(self._light)):
            return self.cache
        for backward in (False, True):
            self._add_sides(self._sides[backward], backward)
            self._add_light(self._light[backward], backward)
        parts, self._subqueries = self._subqueries, {}
        self._sides, self._light = ({}, {}), (set(), set())
        for query in _split_into_queries(parts.values()):
            where = " UNION ".join(
                f"{{ {{ SELECT {part.select} }} BIND({k} AS ?k) }}" for k, part in enumerate(query)
            )
            found: list[list[Row]] = [[] for _ in query]
            for row in self._pager.rows(_COLUMNS, where):
                found[to_int(row[0])].append(row)
            for part, rows in zip(query, found, strict=True):
                part.take(rows)
        return self.run() if any(self._sides) else self.cache

    def queue_each(self, keys: Iterable[Key], select: Callable[[str], str], take: _Take) -> None:
        """Queue a subquery for each chunk of terms. `select` gets them as ?x, numbered by ?i."""
        for chunk in self._writer.chunks(keys):
            self._add_chunk(select(self._writer.table("?x ?i", chunk)), chunk, take)

    def _add_chunk(self, select: str, chunk: list[Key], take: _Take) -> None:
        def weigh_and_take(rows: list[Row]) -> None:
            self.cache.term_weight += len(chunk) + len(rows)
            take(chunk, rows)

        self._subqueries[select] = _Subquery(select, weigh_and_take)

    def _add_light(self, keys: Collection[Key], backward: bool) -> None:
        def take(chunk: list[Key], rows: list[Row]) -> None:
            if len(rows) < _LIGHT_ROWS:
                self._take_sides(backward, chunk, rows)
            else:  # a hub was among them
                self.queue_sides(chunk, backward, FEW_ENDS)

        step = self._writer.side("?x", "?p", backward)
        tail = f"{step} }} LIMIT {_LIGHT_ROWS}"
        self.queue_each(keys, lambda x: f"?i ?p (?z AS ?y) WHERE {{ {x} {tail}", take)

    def _add_sides(self, wanted: dict[Key, int], backward: bool) -> None:
        for chunk in self._writer.chunks(wanted):
            table = self._writer.table("?x ?i ?most", chunk, [wanted[key] for key in chunk])
            where = f"{table} {self._writer.side('?x', '?p', backward)}"
            columns = "?x ?i ?most ?p"
            counted = f"SELECT {columns} (COUNT(*) AS ?n) WHERE {{ {where} }} GROUP BY {columns}"
            ends = f"OPTIONAL {{ {triple('?x', '?p', '?y', backward)} FILTER(?n <= ?most) }}"
            select = f"?i ?p ?n ?y WHERE {{ {{ {counted} }} {ends} }}"
            self._add_chunk(select, chunk, partial(self._take_sides, backward))

    def _queue_blank_nodes(self, key: Key, backward: bool) -> None:
        """Queue the triples of all blank nodes, as no query can pick out one."""
        name = ("blank nodes", backward)
        if self._pager.relabels or name in self.cache.replies:
            self.cache.sides[backward].setdefault(key, {})
            return
        self._blank_nodes[backward].append(key)
        self.queue(
            name,
            f"?i ?p ?y WHERE {{ {triple('?i', '?p', '?y', backward)} FILTER(isBlank(?i)) }}",
            partial(self._take_sides, backward, self._blank_nodes[backward]),
        )

    def _take_sides(self, backward: bool, keys: list[Key], rows: list[Row]) -> None:
        sides: dict[Key, Counts] = {key: {} for key in keys}
        groups: dict[tuple[Key, int], dict[Key, None]] = defaultdict(dict)
        for _, place, predicate, count, end in rows:
            if (slot := self._slots.get(predicate)) is not None:
                key = place if place[0] == "_" else keys[to_int(place)]
                if end:
                    groups[key, slot + backward][end] = None
                else:
                    sides[key][slot + backward] = to_int(count)
        for (key, slot), ends in groups.items():
            self.cache.ends[slot][key] = tuple(ends)
            sides.setdefault(key, {})[slot] = len(ends)
        self.cache.sides[backward].update(sides)


def _split_into_queries(parts: Iterable[_Subquery]) -> Iterator[list[_Subquery]]:
    query: list[_Subquery] = []
    characters = 0
    for part in parts:
        characters += len(part.select)
        if query and (len(query) == _SUBQUERIES_PER_QUERY or characters > _CHARACTERS_PER_QUERY):
            yield query
            query, characters = [], len(part.select)
        query.append(part)
    if query:
        yield query
