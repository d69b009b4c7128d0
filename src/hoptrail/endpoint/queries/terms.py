"""Look up the degrees and names of single terms: in the survey, or else on the server."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from hoptrail.endpoint.client import patterns
from hoptrail.endpoint.client.keys import Key, Row, own_iris, term_of, to_int
from hoptrail.endpoint.queries.sets import RemoteSet, Sets
from hoptrail.endpoint.queries.traversal import Traversal, spaced_sample
from hoptrail.graph.literals.values import is_native, parse_value
from hoptrail.graph.terms import Literal
from hoptrail.ingest.build.naming import apply_iris, apply_labels

_UNSENDABLE = re.compile("[\ud800-\udfff]")
_FEW_UNKNOWN = 20  # terms that are looked up one by one are about to be walked from
_HOLDERS, _SCANNED = 1000, 100_000  # terms that are fetched, from at most this many triples


class TermLookup:
    """Looks up terms. Named nodes and values are in the survey, and others cost a query."""

    def __init__(self, sets: Sets, traversal: Traversal, language: str) -> None:
        self._sets, self._survey = sets, sets.survey
        self._traversal, self._language = traversal, language

    def degrees(self, keys: Collection[Key]) -> dict[Key, int]:
        """Return how many triples hold each term: 0 for one that the graph lacks."""
        found = {key: self._survey.degree(key) for key in keys if not _UNSENDABLE.search(key)}
        if all(found.values()):
            return found
        found = {key: degree for key, degree in found.items() if degree or not _is_ill_formed(key)}
        batch = self._sets.batch()
        cache, can_name = batch.cache, self._sets.writer.can_name
        uncached = [key for key in found if not found[key] and key not in cache.degrees]
        unknown = [key for key in uncached if not all(key in sides for sides in cache.sides)]
        walked = [key for key in unknown if len(unknown) <= _FEW_UNKNOWN or not can_name(key)]
        for backward in (False, True):
            self._traversal.queue_sides(batch, walked, backward)
        batch.queue_degrees(set(unknown).difference(walked))
        batch.run()
        for key in uncached:
            if key not in cache.degrees:
                cache.degrees[key] = sum(sum(sides[key].values()) for sides in cache.sides)
        return {key: degree or cache.degrees[key] for key, degree in found.items()}

    def best_connected(self, members: RemoteSet, limit: int | None) -> tuple[list[Key], bool]:
        """Return at least the first `limit` members by degree and id, and whether all were seen."""
        sets, ignored = self._sets, self._survey.record.ignored
        selector = sets.selector(members)
        if selector is not None and limit is not None and limit <= sets.small < members.size:
            batch, name = sets.batch(), ("best connected", selector, limit)
            counted = sets.writer.degrees("?x", sets.writer.pattern(selector), ignored)
            batch.queue(
                name,
                f"(?x AS ?y) ?n WHERE {{ {{ SELECT {counted} }} }} "
                f"ORDER BY DESC(?n) ?x LIMIT {limit}",
                lambda rows: {key: to_int(count) for _, _, _, count, key in rows},
            )
            degrees = batch.run().replies[name]
        else:
            members = sets.listed(members)
            keys = sets.keys(members)
            degrees = dict.fromkeys(keys, 0) | (self.degrees(keys) if len(keys) > 1 else {})
        place = self._survey.keys.place
        return sorted(degrees, key=lambda key: (-degrees[key], place(key))), members.complete

    def holders(self, slot: int, limit: int) -> Sequence[Key]:
        """Return terms that have a slot, spaced evenly over the first that the server finds."""
        keys, batch = self._survey.keys, self._sets.batch()
        most = min(max(limit, _HOLDERS), self._sets.most)
        step = patterns.triple("?y", patterns.iri(keys.predicates[slot // 2]), "?z", slot % 2 == 1)
        scanned = f"SELECT ?y WHERE {{ {step} }} LIMIT {_SCANNED}"
        batch.queue(
            ("holders", slot, most),
            f"DISTINCT ?y WHERE {{ {{ {scanned} }} }} LIMIT {most}",
            lambda rows: sorted((row[4] for row in rows), key=keys.place),
        )
        return spaced_sample(batch.run().replies["holders", slot, most], limit)

    def name(self, key: Key) -> str | None:
        """Return a node's preferred name."""
        if (name := self._survey.name(key)) or self._survey.whole:
            return name
        return self.load_names([key]).get(key) or None

    def load_names(self, keys: Collection[Key]) -> dict[Key, str]:
        """Fetch the names that a capped or outdated survey lacks, and return all fetched so far."""
        if self._survey.whole:
            return {}
        batch = self._sets.batch()
        names: dict[Key, str] = batch.cache.replies.setdefault("names", {})
        ranks = self._survey.record.label_ranks
        wanted = [
            key
            for key in keys
            if key[0] == "<" and key not in names and not _UNSENDABLE.search(key)
            if not self._survey.name(key)
        ]

        def take(chunk: list[Key], rows: list[Row]) -> None:
            found = [""] * len(chunk)
            labels = [(to_int(i), ranks[p], y[1:]) for _, i, p, _, y in rows if y[0] == '"']
            apply_labels(found, sorted(labels), self._language)
            apply_iris(found, [key[1:] for key in chunk], own_iris(chunk), ())
            names.update(zip(chunk, found, strict=True))

        among = f"FILTER(?p IN ({', '.join(map(patterns.iri, ranks))}))" if ranks else "FILTER(0)"
        batch.queue_each(wanted, lambda x: f"?i ?p ?y WHERE {{ {x} ?x ?p ?y {among} }}", take)
        batch.run()
        return names


def _is_ill_formed(key: Key) -> bool:
    """Return whether a literal is invalid for its datatype. Virtuoso reads such a number as 0."""
    term = term_of(key)
    return isinstance(term, Literal) and parse_value(term) is None and not is_native(term, None)
