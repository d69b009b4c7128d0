"""Collect what is wanted from the server, ask for it in one query, and remember the reply."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from hoptrail.graph.endpoint.keys import Keys
from hoptrail.graph.endpoint.paging import Pager
from hoptrail.graph.endpoint.patterns import Among, Pattern, Writer, iri, triple
from hoptrail.graph.endpoint.replies import Key, Row, number
from hoptrail.graph.protocol import Order

Counts = dict[int, int]  # triples by slot
Ends = dict[Key, tuple[Key, ...]]  # the garbage collector passes over tuples of strings

COUNTING = -1
FEW_ENDS = 8  # a side always comes with the ends of its slots that have at most this many

_COLUMNS = "k i p n y"
_TERMS_PER_ERRAND, _LIGHT_ROWS = 800, 20_000
_PARTS_PER_QUERY, _CHARACTERS_PER_QUERY = 40, 250_000


@dataclass
class Memory:
    """What the server has said. A *side* is a term's forward triples, or its backward ones.

    Attributes:
        sides: The counts of each term's forward side, and those of its backward side.
        ends: By slot, where it leads from each term.
        ranks: By order, each term's place as a number, or None if it has no value.
        rent: By slot, the triples that the server has walked for whole sets, of which nothing is
            left about single terms. `COUNTING` has those that it has counted.
        term_weight: Roughly how many terms all of the above hold.
        replies: To the questions about whole sets.
        weight: Roughly how many terms those hold.
    """

    sides: tuple[dict[Key, Counts], ...] = field(default_factory=lambda: ({}, {}))
    ends: dict[int, Ends] = field(default_factory=lambda: defaultdict(dict))
    degrees: dict[Key, int] = field(default_factory=dict)
    ranks: dict[Order, dict[Key, float | None]] = field(default_factory=dict)
    rent: Counter[int] = field(default_factory=Counter)
    term_weight: int = 0
    replies: dict[object, Any] = field(default_factory=dict)
    weight: int = 0


class Source(NamedTuple):
    """A server, and what it takes to write queries for it.

    Attributes:
        ignored: The predicates that an export adds, which are no relations of the graph.
    """

    pager: Pager
    writer: Writer
    keys: Keys
    ignored: Sequence[Key]


class _Part(NamedTuple):
    select: str  # what follows `SELECT` in a subquery, with some of the columns i, p, n and y
    take: Callable[[list[Row]], None]


class Errand:
    """Nothing is sent until `run`. Results go into the memory."""

    def __init__(self, source: Source, memory: Memory) -> None:
        self.memory, self._source, self._writer = memory, source, source.writer
        self._slots = source.keys.forward_slots
        self._parts: dict[object, _Part] = {}
        self._sides: tuple[dict[Key, int], ...] = ({}, {})
        self._light: tuple[set[Key], ...] = (set(), set())
        self._blank_nodes: tuple[list[Key], ...] = ([], [])

    def want_sides(self, keys: Iterable[Key], backward: bool, most: int | None) -> None:
        """Some terms' counts on one side, and their ends in each slot that has at most `most`.

        None is for terms that should have few triples: a plainer query fetches them all.
        """
        for key in keys:
            if key[0] == '"' and not backward:
                self.memory.sides[backward][key] = {}
            elif not self._writer.can_name(key):
                self._want_blank_nodes(key, backward)
            elif most is None:
                self._light[backward].add(key)
            else:
                self._sides[backward][key] = max(most, self._sides[backward].get(key, 0))

    def is_full(self) -> bool:
        """Whether it holds as many terms as are worth fetching on the chance that they are used."""
        return sum(map(len, (*self._light, *self._sides))) > _TERMS_PER_ERRAND

    def want_ends(self, keys: Collection[Key], slot: int, most: int) -> None:
        """Where a slot leads from some terms. A chunk of them with too many ends gets none."""
        step = triple("?x", iri(self._source.keys.predicates[slot // 2]), "?y", bool(slot % 2))

        def take(chunk: list[Key], rows: list[Row]) -> None:
            if len(rows) <= most:
                found: list[dict[Key, None]] = [{} for _ in chunk]
                for _, place, _, _, end in rows:
                    found[number(place)][end] = None
                self.memory.ends[slot].update(zip(chunk, map(tuple, found), strict=True))

        self.want_sides((key for key in keys if not self._writer.can_name(key)), bool(slot % 2), 0)
        self.want_each(
            keys, lambda x: f"DISTINCT ?i ?y WHERE {{ {x} {step} }} LIMIT {most + 1}", take
        )

    def want_degrees(self, keys: Collection[Key]) -> None:
        """How many triples hold each term. Those that cannot be named need their sides instead."""

        def take(chunk: list[Key], rows: list[Row]) -> None:
            found = {number(place): number(n) for _, place, _, n, _ in rows}
            self.memory.degrees.update((key, found.get(i, 0)) for i, key in enumerate(chunk))

        self.want_each(keys, lambda x: self._writer.degrees("?i", x, self._source.ignored), take)

    def want_tally(self, pattern: Pattern, backward: bool, most: int) -> None:
        """A set's counts on one side, from at most `most` of its members."""
        members = self._writer.pattern(pattern)
        # Virtuoso scans the whole graph for each literal of a table that is in a subquery.
        if not isinstance(pattern, Among) or len(pattern.keys) > most:
            members = f"{{ SELECT ?x WHERE {{ {members} }} LIMIT {most} }}"
        step, slots = self._writer.side("?x", "?p", backward), self._slots
        self.want(
            ("tally", pattern, backward),
            f"?p (COUNT(*) AS ?n) WHERE {{ {members} {step} }} GROUP BY ?p",
            lambda rows: {slots[p] + backward: number(n) for _, _, p, n, _ in rows if p in slots},
        )

    def want_size(self, pattern: Pattern) -> None:
        """How many members a set has."""
        select = f"(COUNT(*) AS ?n) WHERE {{ {self._writer.pattern(pattern)} }}"
        self.want(("size", pattern), select, lambda rows: sum(number(row[3]) for row in rows))

    def want_members(self, pattern: Pattern, tail: str) -> None:
        """A set's members, under a LIMIT and any ORDER BY ?y."""
        select = f"?y WHERE {{ {self._writer.pattern(pattern, '?y')} }} {tail}"
        self.want((tail, pattern), select, lambda rows: frozenset(row[4] for row in rows))

    def want(self, name: object, select: str, read: Callable[[list[Row]], object]) -> None:
        """The reply to a subquery, to be remembered under a name."""
        memory = self.memory

        def take(rows: list[Row]) -> None:
            memory.replies[name] = read(rows)
            memory.weight += len(rows) + len(select) // 50

        if name not in memory.replies:
            self._parts[name] = _Part(select, take)

    def run(self) -> Memory:
        """Send what is wanted: in one query, unless that would be too long."""
        if not (self._parts or any(self._sides) or any(self._light)):
            return self.memory
        for backward in (False, True):
            self._add_sides(self._sides[backward], backward)
            self._add_light(self._light[backward], backward)
        parts, self._parts = self._parts, {}
        self._sides, self._light = ({}, {}), (set(), set())
        for batch in _batches(parts.values()):
            where = " UNION ".join(
                f"{{ {{ SELECT {part.select} }} BIND({k} AS ?k) }}" for k, part in enumerate(batch)
            )
            found: list[list[Row]] = [[] for _ in batch]
            for row in self._source.pager.rows(_COLUMNS, where):
                found[number(row[0])].append(row)
            for part, rows in zip(batch, found, strict=True):
                part.take(rows)
        return self.run() if any(self._sides) else self.memory

    def want_each(
        self,
        keys: Iterable[Key],
        select: Callable[[str], str],
        take: Callable[[list[Key], list[Row]], None],
    ) -> None:
        """A subquery for each chunk of the terms. `select` gets them as ?x, numbered by ?i."""
        for chunk in self._writer.chunks(keys):
            self._add_chunk(select(self._writer.table("?x ?i", chunk)), chunk, take)

    def _add_chunk(
        self, select: str, chunk: list[Key], take: Callable[[list[Key], list[Row]], None]
    ) -> None:
        def weigh_and_take(rows: list[Row]) -> None:
            self.memory.term_weight += len(chunk) + len(rows)
            take(chunk, rows)

        self._parts[select] = _Part(select, weigh_and_take)

    def _add_light(self, keys: Collection[Key], backward: bool) -> None:
        def take(chunk: list[Key], rows: list[Row]) -> None:
            if len(rows) < _LIGHT_ROWS:
                self._take_sides(chunk, backward, rows)
            else:  # a hub was among them
                self.want_sides(chunk, backward, FEW_ENDS)

        step = self._writer.side("?x", "?p", backward)
        tail = f"{step} }} LIMIT {_LIGHT_ROWS}"
        self.want_each(keys, lambda x: f"?i ?p (?z AS ?y) WHERE {{ {x} {tail}", take)

    def _add_sides(self, wanted: dict[Key, int], backward: bool) -> None:
        for chunk in self._writer.chunks(wanted):
            table = self._writer.table("?x ?i ?most", chunk, [wanted[key] for key in chunk])
            where = f"{table} {self._writer.side('?x', '?p', backward)}"
            columns = "?x ?i ?most ?p"
            counted = f"SELECT {columns} (COUNT(*) AS ?n) WHERE {{ {where} }} GROUP BY {columns}"
            ends = f"OPTIONAL {{ {triple('?x', '?p', '?y', backward)} FILTER(?n <= ?most) }}"
            select = f"?i ?p ?n ?y WHERE {{ {{ {counted} }} {ends} }}"
            self._add_chunk(
                select, chunk, lambda keys, rows: self._take_sides(keys, backward, rows)
            )

    def _want_blank_nodes(self, key: Key, backward: bool) -> None:
        """No query can pick out one blank node, so they are fetched all at once."""
        name = ("blank nodes", backward)
        if self._source.pager.relabels or name in self.memory.replies:
            self.memory.sides[backward].setdefault(key, {})
            return
        self._blank_nodes[backward].append(key)
        self.want(
            name,
            f"?i ?p ?y WHERE {{ {triple('?i', '?p', '?y', backward)} FILTER(isBlank(?i)) }}",
            partial(self._take_sides, self._blank_nodes[backward], backward),
        )

    def _take_sides(self, keys: list[Key], backward: bool, rows: list[Row]) -> None:
        sides: dict[Key, Counts] = {key: {} for key in keys}
        groups: dict[tuple[Key, int], dict[Key, None]] = defaultdict(dict)
        for _, place, predicate, count, end in rows:
            if (slot := self._slots.get(predicate)) is not None:
                key = place if place[0] == "_" else keys[number(place)]
                if end:
                    groups[key, slot + backward][end] = None
                else:
                    sides[key][slot + backward] = number(count)
        for (key, slot), ends in groups.items():
            self.memory.ends[slot][key] = tuple(ends)
            sides.setdefault(key, {})[slot] = len(ends)
        self.memory.sides[backward].update(sides)


def _batches(parts: Iterable[_Part]) -> Iterator[list[_Part]]:
    batch: list[_Part] = []
    characters = 0
    for part in parts:
        characters += len(part.select)
        if batch and (len(batch) == _PARTS_PER_QUERY or characters > _CHARACTERS_PER_QUERY):
            yield batch
            batch, characters = [], len(part.select)
        batch.append(part)
    if batch:
        yield batch
