"""Measure a graph's relations from its sorted groups. `layout` explains terms, slots and groups."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hoptrail.graph.layout import KIN_PER_SLOT, VALUE_KINDS
from hoptrail.graph.schema import Relation
from hoptrail.graph.terms import ValueKind

Integers = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]

_INVERSE_SHARE = 0.7


class Groups:
    """Every distinct triple, grouped by term and slot in both directions."""

    def __init__(self, triples: Integers, nodes: int, terms: int, relations: int) -> None:
        """Sort `triples`, [count, 3]: subjects, relations and objects in their final numbers."""
        self.nodes, self.terms, self.slots = nodes, terms, 2 * relations
        keys = np.concatenate([triples[:, 0], triples[:, 2]], dtype=np.int64)
        keys *= self.slots
        keys += np.concatenate([2 * triples[:, 1], 2 * triples[:, 1] + 1])
        keys, targets = _sort_pairs(keys, np.concatenate([triples[:, 2], triples[:, 0]]), terms)
        distinct = _starts(keys) | _starts(targets)
        keys, self.targets = keys[distinct], targets[distinct]
        first = np.flatnonzero(_starts(keys))
        self.keys = keys[first]
        self.offsets = np.append(first, len(keys))
        self.term = (self.keys // self.slots).astype(np.int32)
        self.slot = (self.keys % self.slots).astype(np.int32)
        self.size = np.diff(self.offsets)

    def count(self, among: Mask | slice = slice(None)) -> Floats:
        """How many of some groups each slot has."""
        return np.bincount(self.slot[among], minlength=self.slots).astype(np.float64)

    def weigh(self, among: Mask | slice = slice(None)) -> Floats:
        """How many triples some groups hold in each slot."""
        return np.bincount(self.slot[among], self.size[among], self.slots).astype(np.float64)

    def expand(self, groups: Integers) -> tuple[Integers, Integers]:
        """The group and the target of each triple in some groups."""
        sizes = self.size[groups]
        shifts = np.repeat(self.offsets[groups] - (np.cumsum(sizes) - sizes), sizes)
        return np.repeat(groups, sizes), self.targets[shifts + np.arange(len(shifts))]

    def forward(self, relations: Sequence[int]) -> tuple[Integers, Integers, Integers]:
        """The subjects, relations and objects of some relations' triples."""
        slots = [2 * relation for relation in relations]
        groups, targets = self.expand(np.flatnonzero(np.isin(self.slot, slots)))
        return self.term[groups], self.slot[groups] // 2, targets

    def incidence(self) -> sparse.csr_array[np.int32]:
        """[terms, slots], with 1 where the term has the slot."""
        ones = np.ones(len(self.keys), np.int32)
        return sparse.csr_array((ones, (self.term, self.slot)), shape=(self.terms, self.slots))


def measure_relations(
    groups: Groups,
    words: Mapping[str, str],
    *,
    labels: Mask,
    type_relations: Sequence[int],
    named: Mask,
    kinds: NDArray[np.uint8],
    values: Floats,
    native: Mask,
) -> Iterator[Relation]:
    """Each relation's statistics.

    Args:
        words: Each relation's words by its id, in the order of their numbers.
        labels: [relations], those that give names.
        named: [nodes], those with a name.
        kinds: [terms], as in `Arrays`; so too `values`.
        native: [terms], those that SPARQL compares as we do.
    """
    triples = groups.weigh()[0::2]
    count = groups.count()
    literal = groups.weigh(groups.term >= groups.nodes)[1::2] / triples
    unnamed = groups.count(np.pad(~named, (0, groups.terms - groups.nodes))[groups.term]) / count
    foreign = groups.count(~native[groups.term])[1::2]
    # A term that is both subject and object of a relation has those two groups side by side.
    both = np.flatnonzero((np.diff(groups.keys) == 1) & (groups.slot[:-1] % 2 == 0))
    chained = np.bincount(groups.slot[both], minlength=groups.slots)[0::2] / count[1::2]
    mutual = _mirrored(groups, both) / triples
    main_type = _main_types(groups, type_relations)
    typical = _typical_values(groups, kinds, values)
    ids, inverses = list(words), _inverses(groups, triples)
    for r, id in enumerate(ids):
        kind, median = typical.get(r, (None, None))
        yield Relation(
            id=id,
            words=words[id],
            triples=int(triples[r]),
            sources=int(count[2 * r]),
            targets=int(count[2 * r + 1]),
            literal=float(literal[r]),
            unnamed_sources=float(unnamed[2 * r]),
            unnamed_targets=float(unnamed[2 * r + 1]),
            chained=float(chained[r]),
            mutual=float(mutual[r]),
            same_type=bool(main_type[2 * r] == main_type[2 * r + 1] != -1),
            kind=kind,
            median=median,
            native=not foreign[r],
            label=bool(labels[r]),
            inverse=ids[inverses[r]] if r in inverses else None,
        )


def measure_kin(groups: Groups, unasked: Mask) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """For each slot, the other slots that its terms most often have, and the share that do."""
    incidence = groups.incidence()
    together = sparse.csr_array(incidence.T @ incidence)
    count = groups.count()
    wanted = ~np.repeat(unasked, 2)
    kin = np.zeros((groups.slots, KIN_PER_SLOT), np.int32)
    shares = np.zeros((groups.slots, KIN_PER_SLOT), np.float32)
    for slot in np.flatnonzero(wanted):
        row = slice(together.indptr[slot], together.indptr[slot + 1])
        others, shared = together.indices[row], together.data[row]
        order = np.lexsort((others, -shared))
        best = order[(wanted[others] & (others != slot))[order]][:KIN_PER_SLOT]
        kin[slot, : len(best)] = others[best]
        shares[slot, : len(best)] = shared[best] / count[slot]
    return kin, shares


def _starts(values: Integers) -> Mask:
    return np.concatenate([[True], values[1:] != values[:-1]])


def _sort_pairs(keys: Integers, targets: Integers, terms: int) -> tuple[Integers, Integers]:
    if (int(keys.max()) + 1) * terms >= 2**63:
        order = np.lexsort((targets, keys))
        return keys[order], targets[order]
    # Packed into one number, the pairs sort in place and several times faster.
    keys *= terms
    keys += targets
    keys.sort()
    targets = (keys % terms).astype(np.int32)
    keys //= terms
    return keys, targets


def _mirrored(groups: Groups, both: Integers) -> Integers:
    """For each relation, how many triples have their mirror image stored too."""
    outgoing, targets = groups.expand(both)
    incoming, sources = groups.expand(both + 1)
    shared = np.intersect1d(
        outgoing * groups.terms + targets,
        (incoming - 1) * groups.terms + sources,
        assume_unique=True,
    )
    return np.bincount(groups.slot[shared // groups.terms], minlength=groups.slots)[0::2]


def _inverses(groups: Groups, triples: Floats) -> dict[int, int]:
    """The pairs of relations of which each holds most of the other's triples, mirrored."""
    sources, slots = groups.term.repeat(groups.size), groups.slot.repeat(groups.size)
    once = (sources < groups.targets) & (groups.targets < groups.nodes)
    keys = sources[once].astype(np.int64) * groups.terms + groups.targets[once]
    pairs, rows = np.unique(keys, return_inverse=True)
    uses = sparse.csr_array(
        (np.ones(len(rows), np.int32), (rows, slots[once])), shape=(len(pairs), groups.slots)
    )
    opposed = uses[:, 0::2].T @ uses[:, 1::2]
    mirrored = sparse.coo_array(opposed + opposed.T)
    firsts, seconds = mirrored.coords
    shares = mirrored.data / np.maximum(triples[firsts], triples[seconds])
    inverses: dict[int, int] = {}
    for i in np.argsort(-shares, kind="stable")[: np.count_nonzero(shares >= _INVERSE_SHARE)]:
        first, second = int(firsts[i]), int(seconds[i])
        if first != second and first not in inverses and second not in inverses:
            inverses |= {first: second, second: first}
    return inverses


def _main_types(groups: Groups, type_relations: Sequence[int]) -> Integers:
    """The most common type among each slot's terms, or -1."""
    if not type_relations:
        return np.full(groups.slots, -1)
    members, _, types = groups.forward(type_relations)
    typing = sparse.csr_array(
        (np.ones(len(members), np.int32), (members, types)), shape=(groups.terms, groups.terms)
    )
    counts = sparse.csr_array(groups.incidence().T @ typing)
    counts.sort_indices()
    return np.where(np.diff(counts.indptr) > 0, counts.argmax(axis=1), -1)


def _typical_values(
    groups: Groups, kinds: NDArray[np.uint8], values: Floats
) -> dict[int, tuple[ValueKind, float]]:
    """The most common kind of value of each relation that has any, and the median of that kind."""
    parsed = np.flatnonzero(kinds[groups.term])
    if not len(parsed):
        return {}
    parsed = parsed[np.argsort(groups.slot[parsed], kind="stable")]
    kind_of = {code: kind for kind, code in VALUE_KINDS.items()}
    typical = {}
    for run in np.split(parsed, np.flatnonzero(np.diff(groups.slot[parsed])) + 1):
        terms = np.repeat(groups.term[run], groups.size[run])
        code = int(np.bincount(kinds[terms]).argmax())
        # Halved first, so that the mean of two huge values stays finite.
        median = 2 * float(np.median(values[terms[kinds[terms] == code]] / 2))
        typical[int(groups.slot[run[0]]) // 2] = (kind_of[code], median)
    return typical
