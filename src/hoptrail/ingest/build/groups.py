"""Sort triples into the groups of `store.layout`, a block of terms at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from hoptrail.ingest.spill import files
from hoptrail.ingest.spill.files import SpillFile
from hoptrail.store.adjacency import Indices, ranges, run_starts

Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]
NewArray = Callable[[str, DTypeLike], SpillFile]

_TERM_WEIGHT = 4  # a term's text takes as much room as so many of its triples


class Counts(NamedTuple):
    """The sizes of a whole graph."""

    nodes: int
    terms: int
    slots: int


class Groups:
    """The distinct triples of the terms in `span`, grouped by term and slot.

    Attributes:
        place: Each group's term, counted from the first of the span.
    """

    def __init__(
        self, counts: Counts, span: range, keys: Indices, offsets: Indices, targets: Indices
    ) -> None:
        self.nodes, self.terms, self.slots = counts
        self.span, self.keys, self.offsets, self.targets = span, keys, offsets, targets
        self.term = (keys // self.slots).astype(np.int32)
        self.slot = (keys - self.term.astype(np.int64) * self.slots).astype(np.int32)
        self.place, self.size = self.term - span.start, np.diff(offsets)

    def count(self, among: Mask | slice = slice(None)) -> Floats:
        """Return [slots], how many of some groups each has."""
        return np.bincount(self.slot[among], minlength=self.slots).astype(np.float64)

    def triple_counts(self, among: Mask | slice = slice(None)) -> Floats:
        """Return [slots], how many triples some groups hold in each."""
        return np.bincount(self.slot[among], self.size[among], self.slots).astype(np.float64)

    def expand(self, groups: Indices) -> tuple[Indices, Indices]:
        """Return the group and the target of each triple in some groups."""
        sizes = self.size[groups]
        return groups.repeat(sizes), self.targets[ranges(self.offsets[groups], sizes)]

    def forward(self, relations: Sequence[int]) -> tuple[Indices, Indices, Indices]:
        """Return the subjects, relations and objects of some relations' triples."""
        wanted = np.zeros(self.slots, np.bool_)
        wanted[::2][list(relations)] = True
        groups, targets = self.expand(np.flatnonzero(wanted[self.slot]))
        return self.term[groups], self.slot[groups] // 2, targets


class Blocks:
    """Writes a graph's four arrays of groups, and reads them back in blocks.

    A block holds nodes or literals, never both. No term is split, however many triples it has.

    Attributes:
        triples: [relations], how many distinct ones each has.
        literal: [relations], the share of those that end at a literal.
    """

    def __init__(
        self, triples: SpillFile, counts: Counts, array: NewArray, scratch: Path | None
    ) -> None:
        """`array` creates one of `Arrays`, by its name. `triples` is used up."""
        self.counts = counts
        self._term_groups, self._keys = array("term_groups", "i8"), array("group_keys", "i8")
        self._offsets, self._targets = array("group_offsets", "i8"), array("targets", "i4")
        self._term_groups.append([0])
        self._offsets.append([0])
        self.spans = _spans(triples, counts)
        weights = np.zeros((2, counts.slots))
        for span, entries in zip(
            self.spans, _partitioned(triples, self.spans, scratch), strict=True
        ):
            groups = _grouped(entries, span, counts)
            weights[int(span.start >= counts.nodes)] += groups.triple_counts()
            ends = np.bincount(groups.place, minlength=len(span)).cumsum()
            self._term_groups.append(ends + len(self._keys))
            self._offsets.append(groups.offsets[1:] + len(self._targets))
            self._keys.append(groups.keys)
            self._targets.append(groups.targets)
        self.triples: Floats = weights[0, ::2]
        self.literal: Floats = weights[1, 1::2] / self.triples

    def of_nodes(self) -> Iterator[Groups]:
        return (self.read(span) for span in self.spans if span.start < self.counts.nodes)

    def of_literals(self) -> Iterator[Groups]:
        return (self.read(span) for span in self.spans if span.start >= self.counts.nodes)

    def read(self, span: range) -> Groups:
        first, end = (int(self._term_groups.read(at, at + 1)[0]) for at in (span.start, span.stop))
        offsets = self._offsets.read(first, end + 1)
        targets = self._targets.read(int(offsets[0]), int(offsets[-1]))
        return Groups(self.counts, span, self._keys.read(first, end), offsets - offsets[0], targets)

    def degrees(self, terms: Indices) -> Indices:
        """Return how many triples hold each of some terms."""
        groups, offsets = self._term_groups.mapped(), self._offsets.mapped()
        return np.asarray(offsets[groups[terms + 1]] - offsets[groups[terms]])


def _spans(triples: SpillFile, counts: Counts) -> list[range]:
    """Cut the terms into blocks of about `ROWS` triples each."""
    weights = np.full(counts.terms, _TERM_WEIGHT, np.int64)
    for part in triples.parts(3):
        np.add.at(weights, part[:, ::2].ravel(), 1)
    np.cumsum(weights, out=weights)
    cuts = weights.searchsorted(np.arange(0, weights[-1], files.ROWS)).tolist()
    return [range(*pair) for pair in pairwise(sorted({*cuts, counts.nodes, counts.terms}))]


def _partitioned(
    triples: SpillFile, spans: Sequence[range], scratch: Path | None
) -> Iterator[Indices]:
    """Yield for each span the [entries, 3] terms, slots and targets, in both directions."""
    numbers = np.arange(len(spans), dtype=np.min_scalar_type(len(spans)))
    span_of, spill, bounds = numbers.repeat(list(map(len, spans))), SpillFile(scratch, np.int32), []
    for part in triples.parts(3):
        part[:, 1] *= 2
        for entries in (part, part[:, ::-1] + np.array([0, 1, 0], np.int32)):
            owners = span_of[entries[:, 0]]
            sizes = np.bincount(owners, minlength=len(spans))
            bounds.append(len(spill) + 3 * np.concatenate([[0], sizes.cumsum()]))
            spill.append(entries.take(owners.argsort(kind="stable"), 0))
    triples.close()
    for number in range(len(spans)):
        pieces = [spill.read(*own[number : number + 2].tolist()) for own in bounds]
        yield np.concatenate(pieces).reshape(-1, 3)


def _grouped(entries: Indices, span: range, counts: Counts) -> Groups:
    keys = (entries[:, 0] - span.start).astype(np.int64) * counts.slots + entries[:, 1]
    bits = counts.terms.bit_length()
    if len(span) * counts.slots << bits < 2**63:
        # Packed into one number, the pairs sort several times faster.
        packed = np.sort(keys << bits | entries[:, 2])
        keys, targets = packed >> bits, (packed & (1 << bits) - 1).astype(np.int32)
    else:
        order = np.lexsort((entries[:, 2], keys))
        keys, targets = keys[order], entries[order, 2]
    distinct = run_starts(keys) | run_starts(targets)
    keys, targets = keys[distinct], targets[distinct]
    first = np.flatnonzero(run_starts(keys))
    keys, offsets = keys[first] + span.start * counts.slots, np.append(first, len(targets))
    return Groups(counts, span, keys, offsets, targets)
