"""Have the server measure its relations, as `ingest.build.statistics` does for a file."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from hoptrail.endpoint.client import patterns
from hoptrail.endpoint.client.keys import Key, sort_key, to_int
from hoptrail.endpoint.survey.inventory import SAMPLE, Inventory
from hoptrail.endpoint.survey.listing import TermListing
from hoptrail.graph.literals.long_numbers import long_digits
from hoptrail.graph.schema import Relation
from hoptrail.graph.terms import ValueKind
from hoptrail.store.layout import COOCCURRING_PER_SLOT, VALUE_KINDS, literal_from_key

_INVERSE_SHARE = 0.7
_ENDS = ("?s", "?y")  # of a scope: the terms that have its forward slots, and its backward ones


class Statistics:
    """The relations' statistics, each measured on its first `SAMPLE` triples.

    Attributes:
        kin_slots: The slots that most often occur together with each slot, [slots,
            `COOCCURRING_PER_SLOT`].
        kin_shares: The share of the slot's terms that have each of those, in the same shape.
    """

    def __init__(self, inventory: Inventory, listed: TermListing) -> None:
        self._inventory, self._listed = inventory, listed
        slots = 2 * len(inventory.predicates)
        self.kin_slots = np.zeros((slots, COOCCURRING_PER_SLOT), np.int32)
        self.kin_shares = np.zeros((slots, COOCCURRING_PER_SLOT), np.float32)
        self._chained = np.zeros(slots)
        self._unnamed = np.zeros(slots)
        self._main_types: dict[int, Key] = {}
        self._mutual: dict[int, float] = {}
        self._opposed: dict[tuple[int, int], float] = {}

    def measure(self, scope: str) -> None:
        """Measure the relations of one scope."""
        self._measure_reversals(scope)
        for backward, end in enumerate(_ENDS):
            members = f"{{ SELECT DISTINCT ?p {end} WHERE {{ {scope} }} }}"
            sizes = self._measure_cooccurrence(members, end, backward)
            unlabelled = f"{members} FILTER(!isLiteral({end})) {self._inventory.unlabelled(end)}"
            for predicate, count in self._inventory.counts("p", unlabelled):
                slot = self._slot(predicate, backward)
                self._unnamed[slot] = min(to_int(count) / sizes.get(slot, 1), 1)
            self._measure_types(members, end, backward)

    def relations(self, words: Mapping[str, str]) -> Iterator[Relation]:
        """Yield each relation, once all scopes are measured."""
        inventory, inverses, by_iri = self._inventory, self._inverses(), self._named_by_iri()
        for r, (id, key) in enumerate(zip(inventory.ids, inventory.predicates, strict=True)):
            usage = inventory.usage[key]
            kind, median = _typical_value(self._listed, key)
            types = self._main_types.get(2 * r), self._main_types.get(2 * r + 1)
            ways = slice(2 * r, 2 * r + 2)
            unnamed = self._unnamed[ways] - by_iri[ways] / (usage.sources, usage.targets)
            yield Relation(
                id=id,
                words=words[id],
                triples=inventory.triples[key],
                sources=usage.sources,
                targets=usage.targets,
                literal=inventory.literal_share(key),
                unnamed_sources=max(float(unnamed[0]), 0.0),
                unnamed_targets=max(float(unnamed[1]), 0.0),
                chained=float(self._chained[2 * r + 1]),
                mutual=self._mutual.get(r, 0.0),
                same_type=types[0] is not None and types[0] == types[1],
                kind=kind,
                median=median,
                # Without typed copies, a query can only compare the values as they are.
                native=id not in inventory.copied,
                label=bool(inventory.roles.labels[r]),
                inverse=inventory.ids[inverses[r]] if r in inverses else None,
                long_numbers=_has_long_numbers(self._listed, key),
            )

    def _slot(self, predicate: Key, backward: int) -> int:
        return 2 * self._inventory.numbers[predicate] + backward

    def _measure_cooccurrence(self, members: str, end: str, backward: int) -> dict[int, int]:
        """Record which other slots each slot's terms have, and return how many terms each has."""
        inventory, together = self._inventory, defaultdict[int, dict[int, int]](dict)
        for other_way in (0, 1):
            having = inventory.writer.side(end, "?q", bool(other_way))
            pairs = f"{{ SELECT DISTINCT ?p ?q {end} WHERE {{ {members} {having} }} }}"
            for own, other, count in inventory.counts("p q", pairs):
                if other in inventory.numbers:
                    slot = self._slot(own, backward)
                    together[slot][self._slot(other, other_way)] = to_int(count)
        sizes = {slot: max(counts.values()) for slot, counts in together.items()}
        for slot, counts in together.items():
            self._chained[slot] = counts.get(slot ^ 1, 0) / sizes[slot]
            others = (o for o in counts if o != slot and not inventory.roles.labels[o // 2])
            best = sorted(others, key=lambda other: (-counts[other], other))[:COOCCURRING_PER_SLOT]
            self.kin_slots[slot, : len(best)] = best
            self.kin_shares[slot, : len(best)] = [counts[other] / sizes[slot] for other in best]
        return sizes

    def _measure_types(self, members: str, end: str, backward: int) -> None:
        inventory, counts = self._inventory, Counter[tuple[Key, Key]]()
        for r in inventory.roles.types:
            typed = f"{members} {end} {patterns.iri(inventory.predicates[r])} ?type ."
            counts.update({(p, t): to_int(n) for p, t, n in inventory.counts("p type", typed)})
        for predicate, type_ in sorted(counts, key=lambda pair: (-counts[pair], sort_key(pair[1]))):
            self._main_types.setdefault(self._slot(predicate, backward), type_)

    def _measure_reversals(self, scope: str) -> None:
        """Record how often a triple's object leads back to its subject, and by which relation."""
        inventory = self._inventory
        measures = "(COUNT(*) AS ?n) (SUM(IF(sameTerm(?s, ?y), 0, 1)) AS ?apart)"
        where = f"{{ SELECT ?p ?q {measures} WHERE {{ {scope} ?y ?q ?s }} GROUP BY ?p ?q }}"
        for own, other, count, apart in inventory.pager.rows("p q n apart", where):
            triples = inventory.triples[own]
            if own == other:
                self._mutual[inventory.numbers[own]] = to_int(count) / min(triples, SAMPLE)
            elif other in inventory.numbers:
                mirrored = to_int(apart) * max(triples / SAMPLE, 1)
                share = mirrored / max(triples, inventory.triples[other])
                self._opposed[inventory.numbers[own], inventory.numbers[other]] = share

    def _inverses(self) -> dict[int, int]:
        inverses: dict[int, int] = {}
        for pair in sorted(self._opposed, key=lambda pair: (-self._opposed[pair], pair)):
            if self._opposed[pair] >= _INVERSE_SHARE and inverses.keys().isdisjoint(pair):
                inverses |= {pair[0]: pair[1], pair[1]: pair[0]}
        return inverses

    def _named_by_iri(self) -> NDArray[np.int64]:
        """Count each slot's terms that have no label and are named by their IRIs, [slots]."""
        inventory, counts = self._inventory, np.zeros(len(self._unnamed), np.int64)
        writer = inventory.writer
        for chunk in writer.chunks(self._listed.by_iri):
            table = writer.table("?x ?i", chunk)
            for backward in (0, 1):
                step = writer.side("?x", "?p", bool(backward))
                having = f"{{ SELECT DISTINCT ?p ?x WHERE {{ {table} {step} }} }}"
                for predicate, count in inventory.counts("p", having):
                    if predicate in inventory.numbers:
                        counts[self._slot(predicate, backward)] += to_int(count)
        return counts


def _has_long_numbers(listed: TermListing, predicate: Key) -> bool:
    values = listed.values.get(predicate, ())
    numbers = (key for key in values if listed.parsed.get(key, "-")[0] == "number")
    return any(long_digits(literal_from_key(key[1:])) for key in numbers)


def _typical_value(listed: TermListing, predicate: Key) -> tuple[ValueKind | None, float | None]:
    """Return the most common kind of a relation's values, and the median of that kind."""
    counts, parsed = listed.values.get(predicate, Counter()), listed.parsed
    kinds = Counter(dict.fromkeys(VALUE_KINDS, 0))
    for key in counts.keys() & parsed.keys():
        kinds[parsed[key][0]] += counts[key]
    ((kind, total),) = kinds.most_common(1)
    if not total:
        return None, None
    values = sorted((parsed[k][1], n) for k, n in counts.items() if parsed.get(k, "-")[0] == kind)
    middle = np.cumsum([n for _, n in values]).searchsorted([(total + 1) // 2, total // 2 + 1])
    return kind, sum(values[place][0] / 2 for place in middle.tolist())
