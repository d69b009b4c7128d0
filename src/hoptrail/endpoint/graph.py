"""Open a SPARQL endpoint as a graph. `graph.protocol` documents the graph's methods."""

from __future__ import annotations

import hashlib
import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import cast

import numpy as np

from hoptrail import storage
from hoptrail.description.tables import Description
from hoptrail.endpoint.client.connection import Connection
from hoptrail.endpoint.client.paging import Pager
from hoptrail.endpoint.queries.aggregates import Aggregates
from hoptrail.endpoint.queries.distances import EndpointDistances
from hoptrail.endpoint.queries.edges import Edges
from hoptrail.endpoint.queries.positions import SetArrays
from hoptrail.endpoint.queries.sets import Sets, as_set
from hoptrail.endpoint.queries.terms import TermLookup
from hoptrail.endpoint.queries.traversal import Traversal
from hoptrail.endpoint.survey.stored import FORMAT, Survey
from hoptrail.errors import InputError
from hoptrail.graph.positions import Pairs, Positions, Values
from hoptrail.graph.protocol import DistanceHeuristic, Handle, Listing, Order, describe_node
from hoptrail.graph.terms import Comparison, Hop, Literal, Node, Quantity, Term, Triple, ValueKind

QUICK_SURVEY = 60.0  # seconds: a slower one is not repeated unasked

logger = logging.getLogger("hoptrail")


class EndpointGraph:
    """A graph that stays on its server. Open one with `hoptrail.open_graph`.

    Attributes:
        connection: Its `queries` counts the queries that this process has sent.
        warnings: Those of its survey.
    """

    def __init__(self, pager: Pager, survey: Survey, description: Description) -> None:
        self.connection, self.description = pager.connection, description
        self.schema = description.apply(survey.record.schema)
        self.names, self.warnings = survey.names, survey.record.warnings
        self._survey, self._keys = survey, survey.keys
        self._sets = Sets(pager, survey, description.endpoint.most_members)
        self._traversal = Traversal(self._sets)
        self._terms = TermLookup(self._sets, self._traversal, description.names.language)
        self._edges = Edges(self._sets, self._traversal, self.schema)
        self._aggregates = Aggregates(self._sets, self._traversal, self.schema)
        self._arrays = SetArrays(self._sets, self._traversal)
        self._visible = [not self.schema.relations[hop.relation].hidden for hop in self._keys.hops]

    def name(self, term: Term) -> str | None:
        if isinstance(term, Literal):
            return term.text
        return self.schema.type_words.get(term.id) or self._terms.name(self._keys.key(term))

    def degree(self, term: Term) -> int:
        return sum(self._terms.degrees([self._keys.key(term)]).values())

    def value(self, term: Term) -> Quantity | None:
        parsed = self._aggregates.value(self._keys.key(term))
        if parsed is None or not self.degree(term):
            return None
        return self._aggregates.point(self._keys.key(term), parsed)

    def prefetch(self, handles: Iterable[Handle], moves: Iterable[tuple[Handle, Hop]] = ()) -> None:
        sets, batch = self._sets, self._sets.batch()
        wanted = [as_set(handle) for handle in handles]
        steps = [(as_set(handle), slot) for handle, hop in moves for slot in self._keys.slots(hop)]
        small = list(filter(sets.is_small, [*wanted, *(members for members, _ in steps)]))
        for members in small:
            sets.queue_listed(batch, members)
        batch.run()
        for members in small:
            sets.listed(members)
        for members in wanted:
            self._traversal.queue_counts(batch, members)
            if not batch.is_full():
                self._edges.queue_common(batch, members)
        for members, slot in steps:
            self._traversal.queue_follow(batch, members, slot)
        batch.run()

    def select(self, terms: Iterable[Term]) -> Handle:
        degrees = self._terms.degrees({*map(self._keys.key, terms)})
        return self._sets.of(key for key, degree in degrees.items() if degree)

    def members(self, handle: Handle, limit: int, order: Order | None = None) -> Listing[Term]:
        keys, whole = self._terms.best_connected(as_set(handle), None if order else limit)
        if order is not None and len(keys) > 1:
            ranks, ranked = self._aggregates.ranks(keys, order)
            keys.sort(key=lambda key: ranks.get(key, float("inf")))
            whole &= ranked
        self._terms.load_names(keys[:limit])
        return Listing([*map(self._keys.term, keys[:limit])], whole and handle.size <= limit)

    def holders(self, hop: Hop, limit: int) -> list[Term]:
        slots = self._keys.slots(hop)
        if len(slots) != 1 or hop.repeat or limit < 1:
            return []
        return [*map(self._keys.term, self._terms.holders(slots[0], limit))]

    def follow(self, handle: Handle, hop: Hop) -> Handle:
        cache = self._sets.batch().cache
        known: Handle | None = cache.replies.get((handle, hop))
        if known is None:
            known = cache.replies[handle, hop] = self._traversal.follow(as_set(handle), hop)
            cache.weight += 4 + len(known.keys or ()) // 4
        return known

    def neighbours(self, handle: Handle, hops: Sequence[Hop]) -> Handle:
        return reduce(self.union, (self.follow(handle, hop) for hop in hops), self.select(()))

    def having(self, handle: Handle, hop: Hop, ends: Handle) -> Handle:
        found = self._edges.having(as_set(handle), hop, as_set(ends))
        return found or self.intersect(handle, self.follow(ends, hop.reverse()))

    def union(self, first: Handle, second: Handle) -> Handle:
        return self._sets.union(as_set(first), as_set(second))

    def intersect(self, first: Handle, second: Handle) -> Handle:
        return self._sets.intersect(as_set(first), as_set(second))

    def subtract(self, first: Handle, second: Handle) -> Handle:
        return self._sets.subtract(as_set(first), as_set(second))

    def compare(self, handle: Handle | None, test: Comparison, quantity: Quantity) -> Handle:
        sets = self._sets
        if handle is None:
            found = sets.of(self._survey.compare(test, quantity))
            return found if self._survey.whole else sets.cut(found)
        members = sets.listed(as_set(handle))
        return sets.of(self._aggregates.compare(sets.keys(members), test, quantity), members)

    def extreme(self, handle: Handle, kind: ValueKind, largest: bool) -> Quantity | None:
        return self._aggregates.extreme(sorted(self._sets.keys(as_set(handle))), kind, largest)

    def top(self, handle: Handle, order: Order, first: int, last: int) -> Handle:
        members = self._sets.listed(as_set(handle))
        ranks, whole = self._aggregates.ranks(self._sets.keys(members), order)
        places = sorted(ranks.values())[first - 1 : last]
        best = (key for key, rank in ranks.items() if places and places[0] <= rank <= places[-1])
        found = self._sets.of(best, members)
        return found if whole else self._sets.cut(found)

    def total(self, handle: Handle, path: Sequence[Hop]) -> tuple[float, int]:
        owners = reduce(self.follow, path[:-1], handle)
        if handle.complete and not owners.complete:
            raise self._aggregates.too_many(path[-1])
        return self._aggregates.total(as_set(owners), path[-1])

    def edges(self, sources: Handle, hop: Hop, targets: Handle, limit: int) -> Listing[Triple]:
        pairs, whole = self._edges.edges(as_set(sources), hop, as_set(targets), limit)
        term = self._keys.term
        triples = [(cast("Node", term(s)), hop.relation, term(o)) for s, o in pairs[:limit]]
        return Listing(triples, whole and len(pairs) <= limit)

    def hops(self, handle: Handle) -> Mapping[Hop, int]:
        cache = self._sets.batch().cache
        known: dict[Hop, int] | None = cache.replies.get((handle, "hops"))
        if known is None:
            counts = self._traversal.counts(as_set(handle))
            known = {self._keys.hops[s]: counts[s] for s in sorted(counts) if self._visible[s]}
            cache.replies[handle, "hops"] = known
            cache.weight += 4 + len(known) // 2
        return known

    def cooccurring(self, hop: Hop) -> Mapping[Hop, float]:
        found: dict[Hop, float] = {}
        for slot in self._keys.slots(hop):
            for other, share in self._survey.cooccurring(slot):
                if self._visible[other] and share > found.get(self._keys.hops[other], 0):
                    found[self._keys.hops[other]] = share
        return found

    def common_values(self, handle: Handle, limit: int) -> Sequence[tuple[Hop, Term, float]]:
        hops, term = self._keys.hops, self._keys.term
        found = self._edges.common_values(as_set(handle))[:limit]
        return [(hops[slot], term(key), share) for slot, key, share in found]

    def listed(self, handle: Handle) -> Handle:
        return self._sets.listed(as_set(handle))

    def cut(self, handle: Handle) -> Handle:
        return self._sets.cut(as_set(handle))

    def pairs(self, handle: Handle, hop: Hop) -> Pairs:
        return self._arrays.pairs(as_set(handle), hop)

    def values(self, handle: Handle, kind: ValueKind) -> Values:
        keys = self._arrays.positions(as_set(handle))
        found = self._aggregates.values(keys, kind)
        return np.array([found.get(key, np.nan) for key in keys], float)

    def names_of(self, handle: Handle) -> list[str | None]:
        keys = self._arrays.positions(as_set(handle))
        self._terms.load_names(keys)
        return [self.name(self._keys.term(key)) for key in keys]

    def terms_at(self, handle: Handle, positions: Positions) -> list[Term]:
        keys = self._arrays.keys_at(as_set(handle), positions)
        self._terms.load_names(set(keys))  # they are about to be shown
        return [*map(self._keys.term, keys)]

    def subset(self, handle: Handle, positions: Positions) -> Handle:
        members = as_set(handle)
        if len(positions) == members.size:  # it keeps the pattern by which the server knows it
            return members
        return self._sets.of(self._arrays.keys_at(members, positions), members)

    def positions_in(self, handle: Handle, other: Handle) -> Positions:
        return self._arrays.positions_in(as_set(handle), as_set(other))

    def distance_heuristic(self, goals: Handle) -> DistanceHeuristic:
        return EndpointDistances(self._sets, self._traversal, goals)

    def describe(self, node: Node) -> str:
        return describe_node(self, node)


def open_endpoint(url: str, description: Description | None = None) -> EndpointGraph:
    """Open the graph behind a query URL, and survey it unless the cache has a usable survey.

    Args:
        url: It takes SPARQL queries, and may name graphs by `default-graph-uri`.
        description: Its `endpoint` table sets the time limits and caps.

    Returns:
        A graph whose triples stay on the server.

    Raises:
        InputError: The URL or the credentials are wrong, or the graph is empty.
        EndpointError: The server failed.
    """
    description = description or Description()
    connection = Connection(url, description.endpoint)
    pager = Pager(connection)
    connection.client.seconds = description.endpoint.survey_seconds
    size, folder = pager.count("?s ?p ?o"), _folder(connection, description)
    survey = _usable(folder, size)
    if survey is None:
        from hoptrail.endpoint.survey.build import build_survey

        with storage.locked(folder):
            # Another process may have surveyed it while this one waited.
            if (survey := _usable(folder, size)) is None:
                graph = f"{connection.name}, of {size:,} triples"
                logger.info("Surveying %s. Later commands reuse the survey.", graph)
                storage.discard_if_damaged(folder, FORMAT.kind)
                build_survey(pager, description, size, folder)
                survey = Survey(folder, size)
    if not survey.current:
        logger.warning(
            "%s has changed since its names were indexed, so new names are not found. "
            "Run `hoptrail cache --clear` on it to survey it again.",
            connection.name,
        )
    connection.client.seconds = description.endpoint.seconds
    pager.relabels = survey.record.relabels
    return EndpointGraph(pager, survey, description)


def _folder(connection: Connection, description: Description) -> Path:
    """Return the survey's place in the cache, which depends on every setting that shapes it."""
    settings = (connection.identity, description.import_key(), description.endpoint.most_names)
    host = re.sub(r"[^\w.]+", "-", connection.name.split("/")[2].partition("?")[0])
    digest = hashlib.sha256(ascii(settings).encode()).hexdigest()
    return storage.cache_folder() / f"{host[:40]}-{digest[:16]}"


def _usable(folder: Path, size: int) -> Survey | None:
    """Return the stored survey, unless it is missing, damaged, or outdated and quick to repeat."""
    try:
        survey = Survey(folder, size)
    except InputError:
        return None
    return survey if survey.current or survey.record.seconds > QUICK_SURVEY else None
