"""Measure a graph's relations. `store.layout` defines terms, slots and groups."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hoptrail.graph.schema import Relation
from hoptrail.graph.terms import ValueKind
from hoptrail.ingest.build.groups import Blocks, Floats, Groups, Mask
from hoptrail.ingest.spill.records import RecordSorter
from hoptrail.store.adjacency import Indices
from hoptrail.store.layout import COOCCURRING_PER_SLOT, KINDS_BY_CODE

_INVERSE_SHARE = 0.7
_VALUE = np.dtype([("slot", "i4"), ("kind", "u1"), ("value", "f8"), ("triples", "i4")])


class Statistics:
    """The relations' statistics. Each is a sum over terms, so each block adds its own."""

    def __init__(self, blocks: Blocks, type_relations: Sequence[int], scratch: Path | None) -> None:
        self._blocks, self._type_relations = blocks, type_relations
        _, terms, slots = blocks.counts
        self._count, self._unnamed, self._not_native = np.zeros((3, slots))
        self._chained, self._mutual, self._long = np.zeros((3, slots))
        self._cooccurrences = sparse.csr_array((slots, slots), dtype=np.int32)
        self._reversed_pairs = sparse.csr_array((slots // 2, slots // 2), dtype=np.int32)
        self._types = sparse.csr_array((slots, terms), dtype=np.int32)
        self._values = RecordSorter(scratch, _VALUE)
        self._value_counts = np.zeros((slots, max(KINDS_BY_CODE) + 1), np.int64)

    def add_nodes(self, groups: Groups, named: Mask) -> None:
        """Add a block of nodes. `named` is [span], those with a name."""
        has = self._add(groups)
        self._unnamed += groups.count(~named[groups.place])
        # A term that is both subject and object of a relation has those two groups side by side.
        both = np.flatnonzero((np.diff(groups.keys) == 1) & (groups.slot[:-1] % 2 == 0))
        self._chained += np.bincount(groups.slot[both], minlength=groups.slots)
        self._mutual += _mirrored(groups, both)
        self._reversed_pairs = self._reversed_pairs + _reversed_pairs(groups)
        if self._type_relations:
            members, _, types = groups.forward(self._type_relations)
            shape = len(groups.span), groups.terms
            self._types = self._types + has @ _ones(members - groups.span.start, types, shape)

    def add_literals(
        self, groups: Groups, kinds: NDArray[np.uint8], values: Floats, native: Mask, long: Mask
    ) -> None:
        """Add a block of literals: [span] each, as `Arrays`, `is_native` and `long_digits` say."""
        self._add(groups)
        self._not_native += groups.count(~native[groups.place])
        self._long += groups.count(long[groups.place])
        parsed = np.flatnonzero(kinds[groups.place])
        places = groups.place[parsed]
        slots, sizes = groups.slot[parsed], groups.size[parsed]
        self._values.add(slots, kinds[places], values[places], sizes)
        np.add.at(self._value_counts, (slots, kinds[places]), sizes)

    def relations(self, words: Mapping[str, str], labels: Mask) -> Iterator[Relation]:
        """Yield each relation with its statistics.

        Args:
            words: Each relation's words by its id, in the order of their numbers.
            labels: [relations], those that give names.
        """
        triples, count, main_type = self._blocks.triples, self._count, self._main_types()
        typical = dict(_typical_values(self._values, self._value_counts))
        ids, inverses = list(words), self._inverses()
        for r, id in enumerate(ids):
            kind, median = typical.get(r, (None, None))
            forward, backward = 2 * r, 2 * r + 1
            yield Relation(
                id=id,
                words=words[id],
                triples=int(triples[r]),
                sources=int(count[forward]),
                targets=int(count[backward]),
                literal=float(self._blocks.literal[r]),
                unnamed_sources=float(self._unnamed[forward] / count[forward]),
                unnamed_targets=float(self._unnamed[backward] / count[backward]),
                chained=float(self._chained[forward] / count[backward]),
                mutual=float(self._mutual[forward] / triples[r]),
                same_type=bool(main_type[forward] == main_type[backward] != -1),
                kind=kind,
                median=median,
                native=not self._not_native[backward],
                label=bool(labels[r]),
                inverse=ids[inverses[r]] if r in inverses else None,
                long_numbers=bool(self._long[backward]),
            )

    def cooccurring(self, excluded: Mask) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """Return `Arrays.kin_slots` and `kin_shares`, without the [relations] that are excluded."""
        counts, wanted = self._cooccurrences, ~np.repeat(excluded, 2)
        slots = np.zeros((len(wanted), COOCCURRING_PER_SLOT), np.int32)
        shares = np.zeros((len(wanted), COOCCURRING_PER_SLOT), np.float32)
        for slot in np.flatnonzero(wanted).tolist():
            row = slice(counts.indptr[slot], counts.indptr[slot + 1])
            others, shared = counts.indices[row], counts.data[row].astype(np.int64)
            ranked = np.sort((others - (shared << 32))[wanted[others] & (others != slot)])
            best = ranked[:COOCCURRING_PER_SLOT]
            slots[slot, : len(best)] = best & 0xFFFFFFFF
            shares[slot, : len(best)] = -(best >> 32) / self._count[slot]
        return slots, shares

    def _add(self, groups: Groups) -> sparse.csr_array[np.int32]:
        """Count a block's slots, and return [slots, span], with 1 where the term has the slot."""
        self._count += groups.count()
        incidence = _ones(groups.place, groups.slot, (len(groups.span), groups.slots))
        has = incidence.T.tocsr()
        self._cooccurrences = self._cooccurrences + has @ incidence
        return has

    def _main_types(self) -> Indices:
        """Return the most common type among each slot's terms, or -1."""
        self._types.sort_indices()
        return np.where(np.diff(self._types.indptr) > 0, self._types.argmax(axis=1), -1)

    def _inverses(self) -> dict[int, int]:
        """Pair the relations of which each holds most of the other's triples, reversed."""
        mirrored, triples = (
            sparse.coo_array(self._reversed_pairs + self._reversed_pairs.T),
            self._blocks.triples,
        )
        firsts, seconds = mirrored.coords
        shares = mirrored.data / np.maximum(triples[firsts], triples[seconds])
        inverses: dict[int, int] = {}
        order = np.lexsort((firsts, seconds, -shares))
        for i in order[: np.count_nonzero(shares >= _INVERSE_SHARE)]:
            first, second = int(firsts[i]), int(seconds[i])
            if first != second and first not in inverses and second not in inverses:
                inverses |= {first: second, second: first}
        return inverses


def _ones(rows: Indices, columns: Indices, shape: tuple[int, int]) -> sparse.csr_array[np.int32]:
    return sparse.csr_array((np.ones(len(rows), np.int32), (rows, columns)), shape=shape)


def _mirrored(groups: Groups, both: Indices) -> Indices:
    """Return for each forward slot how many triples have their mirror image stored too."""
    outgoing, targets = groups.expand(both)
    incoming, sources = groups.expand(both + 1)
    forward, backward = outgoing * groups.terms + targets, (incoming - 1) * groups.terms + sources
    shared = np.intersect1d(forward, backward, assume_unique=True)
    return np.bincount(groups.slot[shared // groups.terms], minlength=groups.slots)


def _reversed_pairs(groups: Groups) -> sparse.csr_array[np.int32]:
    """Return [relations, relations]: how many a < b have the first a to b, and the second back."""
    sources, slots = groups.term.repeat(groups.size), groups.slot.repeat(groups.size)
    once = (sources < groups.targets) & (groups.targets < groups.nodes)
    keys = sources[once].astype(np.int64) * groups.terms + groups.targets[once]
    pairs, rows = np.unique(keys, return_inverse=True)
    relations, backward = np.divmod(slots[once], 2)
    upwards, back = (
        _ones(rows[way], relations[way], (len(pairs), groups.slots // 2))
        for way in (backward == 0, backward == 1)
    )
    return sparse.csr_array(upwards.T @ back)


def _typical_values(
    values: RecordSorter, counts: NDArray[np.int64]
) -> Iterator[tuple[int, tuple[ValueKind, float]]]:
    """Yield each relation that has values, with their commonest kind and that kind's median.

    Args:
        values: Records of `_VALUE`.
        counts: [slots, kinds], how many triples they stand for.
    """
    slots = np.flatnonzero(counts.any(axis=1))
    codes = counts[slots].argmax(axis=1)
    sizes = counts[slots, codes]
    starts = counts.cumsum().reshape(counts.shape)[slots, codes] - sizes
    # The two middle triples of each, counted through all the sorted values.
    middles = np.column_stack([starts + (sizes - 1) // 2, starts + sizes // 2])
    found, passed = np.zeros(middles.shape), 0
    for part in filter(len, values.sorted()):
        ends = part["triples"].cumsum() + passed
        within = (passed <= middles) & (middles < ends[-1])
        found[within] = part["value"][ends.searchsorted(middles[within], "right")]
        passed = ends[-1]
    # Halved first, so that the mean of two huge values stays finite.
    medians = (found / 2).sum(axis=1)
    for slot, code, median in zip(slots.tolist(), codes.tolist(), medians.tolist(), strict=True):
        yield slot // 2, (KINDS_BY_CODE[code], median)
