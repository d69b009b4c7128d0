"""Triples on disk, in batches that each number their own terms, until all are numbered as one."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from rapidfuzz.distance import Prefix

from hoptrail.errors import InputError
from hoptrail.ingest.spill import files
from hoptrail.ingest.spill.files import SpilledTexts, SpillFile, as_arrow

MOST_TERMS = 2**31 - 1

_BYTES_PER_ROW = 64
_LONG_PREFIX = 8
_SAMPLES = 128  # of each run, from which the merge's parts are chosen


class TripleBatch(NamedTuple):
    """Some triples, with their terms. A term may be listed twice.

    Attributes:
        nodes: Their ids.
        literals: By `literal_key`.
        triples: [count, 3]. Relations have their numbers in `Facts`. Literal `n` is written `~n`.
        iris: [nodes], those that came as IRIs, whose last part may serve as a name.
        names: [the first so many nodes], null where a node has none.
        fallback: Those names count only for nodes that get no other.
    """

    nodes: Sequence[str] | pa.Array
    literals: Sequence[str] | pa.Array
    triples: NDArray[np.int32]
    iris: NDArray[np.bool_]
    names: pa.Array | None = None
    fallback: bool = False


class GivenNames:
    """The names that formats give nodes outright, on disk. The last one given to a node wins."""

    def __init__(self, folder: Path | None) -> None:
        self._texts, self._places = SpilledTexts.temporary(folder), SpillFile(folder, np.int32)
        self._chosen = np.empty(0, np.int32)  # [nodes], positions in `_texts`; or empty
        self._texts.append([""])
        self._places.append([0])

    def __len__(self) -> int:
        return len(self._texts)

    def add(self, names: pa.Array) -> None:
        """Add the names of a batch's first nodes. A null or blank one is no name."""
        given = pc.fill_null(pc.not_equal(pc.utf8_trim_whitespace(names), ""), False)
        self._texts.append(names.filter(given))
        self._places.append(np.flatnonzero(given.to_numpy(zero_copy_only=False)))

    def assign(self, own: range, nodes: NDArray[np.int32], count: int, fallback: bool) -> None:
        """Give one batch's names to their nodes.

        Args:
            own: The positions of its names.
            nodes: The final numbers of its nodes.
            count: How many nodes the graph has.
            fallback: Pass over the nodes that have a name.
        """
        if not len(self._chosen):
            self._chosen = np.zeros(count, np.int32)
        named, positions = nodes[self._places.read(own.start, own.stop)], np.array(own, np.int32)
        wanted = self._chosen[named] == 0 if fallback else slice(None)
        self._chosen[named[wanted]] = positions[wanted]

    def of(self, nodes: NDArray[np.integer]) -> list[str]:
        """Return the names of some nodes, by their final numbers, with "" for none."""
        return self._texts.take(self._chosen[nodes]) if len(self._chosen) else [""] * len(nodes)


class SpilledTriples:
    """Batches of triples in spill files.

    Attributes:
        folder: Where the files lie, or None for the system's temporary folder.
        count: How many triples have been added.
        names: Those of the batches. They can be looked up after `renumber`.
    """

    def __init__(self, folder: Path | None) -> None:
        self.folder, self.count = folder, 0
        self._nodes, self._literals = ExternalSorter(folder), ExternalSorter(folder)
        self._triples, self._iris = SpillFile(folder, np.int32), SpillFile(folder, np.bool_)
        self._sizes: list[int] = []
        self.names = GivenNames(folder)
        self._named: dict[int, tuple[range, bool]] = {}

    def add(self, batch: TripleBatch) -> None:
        if batch.names is not None:
            start = len(self.names)
            self.names.add(batch.names)
            self._named[len(self._sizes)] = range(start, len(self.names)), batch.fallback
        self._nodes.add(as_arrow(batch.nodes))
        self._literals.add(as_arrow(batch.literals))
        self._triples.append(batch.triples)
        self._iris.append(batch.iris)
        self._sizes.append(batch.triples.size)
        self.count += len(batch.triples)

    def renumber(
        self, terms: SpilledTexts, relations: NDArray[np.int32]
    ) -> tuple[SpillFile, NDArray[np.bool_]]:
        """Sort the terms, and give the triples their final numbers. This uses the object up.

        Args:
            terms: Receives the nodes' ids, and then the literals' keys.
            relations: [relations], each one's final number.

        Returns:
            The triples, some perhaps twice; and [nodes], those that came as IRIs.
        """
        node_numbers = self._nodes.finish(terms)
        iris = np.zeros(len(terms), np.bool_)
        batches = zip(self._sizes, node_numbers, self._literals.finish(terms), strict=True)
        numbered, start, first_node = SpillFile(self.folder, np.int32), 0, 0
        for number, (size, nodes, literals) in enumerate(batches):
            if number in self._named:
                own, fallback = self._named[number]
                self.names.assign(own, nodes, len(iris), fallback)
            triples = self._triples.read(start, start + size).reshape(-1, 3)
            both = np.concatenate([nodes, literals[::-1]])  # as an index, ~n counts from the end
            for column, numbers in enumerate((both, relations, both)):
                triples[:, column] = numbers[triples[:, column]]
            numbered.append(triples)
            iris[nodes[self._iris.read(first_node, first_node + len(nodes))]] = True
            start, first_node = start + size, first_node + len(nodes)
        del self._nodes, self._literals, self._triples, self._iris
        return numbered, iris


class _Run(NamedTuple):
    """Some batches, whose distinct texts lie sorted from `start` to `end`."""

    start: int
    end: int
    sizes: list[int]


class ExternalSorter:
    """Sorts batches of texts, and gives each text its rank. Equal texts share one."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._sorted, self._places = SpilledTexts.temporary(folder), SpillFile(folder, np.int32)
        self._runs: list[_Run] = []
        self._samples: list[str] = []
        self._waiting: list[pa.Array] = []
        self._waiting_bytes = 0

    def add(self, texts: pa.Array) -> None:
        self._waiting.append(texts)
        self._waiting_bytes += texts.nbytes
        if self._waiting_bytes >= files.ROWS * _BYTES_PER_ROW:
            self._sort_waiting()

    def finish(self, out: SpilledTexts) -> Iterator[NDArray[np.int32]]:
        """Append the sorted, distinct texts to `out`, and return each batch's positions there."""
        self._sort_waiting()
        numbers = SpillFile(self._folder, np.int32)
        pieces: list[list[tuple[int, int]]] = [[] for _ in self._runs]
        cuts = [self._cuts(text) for text in sorted(self._samples)[_SAMPLES::_SAMPLES]]
        bounds = [[run.start for run in self._runs], *cuts, [run.end for run in self._runs]]
        for starts, ends in pairwise(bounds if self._runs else []):
            parts = list(map(self._sorted.array, starts, ends))
            distinct, places = _merged(pa.concat_arrays(parts))
            if len(out) + len(distinct) > MOST_TERMS:
                raise InputError(
                    f"The graph has more than the limit of {MOST_TERMS:,} nodes and values.\n"
                    "Load it into a SPARQL server, and give that server's URL as GRAPH."
                )
            offsets = np.cumsum([len(numbers), *map(len, parts)]).tolist()
            for own, piece in zip(pieces, pairwise(offsets), strict=True):
                own.append(piece)
            numbers.append(places + len(out))
            out.append(distinct)
        del self._sorted
        return self._numbers(numbers, pieces)

    def _numbers(
        self, numbers: SpillFile, pieces: list[list[tuple[int, int]]]
    ) -> Iterator[NDArray[np.int32]]:
        start = 0
        for run, own in zip(self._runs, pieces, strict=True):
            final = np.concatenate([numbers.read(*piece) for piece in own])
            for size in run.sizes:
                yield final[self._places.read(start, start + size)]
                start += size

    def _cuts(self, text: str) -> list[int]:
        """Return where a text would stand in each run."""
        return [bisect_left(self._sorted, text, run.start, run.end) for run in self._runs]

    def _sort_waiting(self) -> None:
        if not self._waiting:
            return
        sizes, texts = list(map(len, self._waiting)), pa.concat_arrays(self._waiting)
        self._waiting, self._waiting_bytes = [], 0
        distinct, places = _sorted_distinct(texts)
        self._places.append(places)
        self._runs.append(_Run(len(self._sorted), len(self._sorted) + len(distinct), sizes))
        self._sorted.append(distinct)
        weights = np.cumsum(pc.binary_length(distinct).to_numpy() + 8)
        step = max(1, files.ROWS * _BYTES_PER_ROW // (2 * _SAMPLES))
        marks = weights.searchsorted(np.arange(0, weights[-1] if len(weights) else 0, step))
        self._samples += distinct.take(marks).to_pylist()


def _sorted_distinct(texts: pa.Array) -> tuple[pa.Array, NDArray[np.int32]]:
    """Return the distinct texts in order, and each text's position among them."""
    encoded = _sort_keys(texts).dictionary_encode()
    numbers, order = encoded.indices.to_numpy(), pc.sort_indices(encoded.dictionary).to_numpy()
    places, examples = np.empty((2, len(order)), np.int32)
    places[order], examples[numbers] = np.arange(len(order)), np.arange(len(numbers))
    return texts.take(examples[order]), places[numbers]


def _merged(texts: pa.Array) -> tuple[pa.Array, NDArray[np.int32]]:
    """Do `_sorted_distinct` for sorted runs, in which too few texts repeat for hashing to pay."""
    order = pc.sort_indices(texts)
    ordered, places = texts.take(order), np.empty(len(texts), np.int32)
    first = np.ones(len(texts), np.bool_)
    first[1:] = pc.not_equal(ordered[1:], ordered[:-1]).to_numpy(zero_copy_only=False)
    places[order.to_numpy()] = first.cumsum() - 1
    return ordered.filter(first), places


def _sort_keys(texts: pa.Array) -> pa.Array:
    """Return texts less a long prefix that all share, as IRIs do. They sort alike, but faster."""
    keys = texts.view(pa.large_binary())
    least, greatest = (end or b"" for end in pc.min_max(keys).as_py().values())
    shared = Prefix.similarity(least, greatest)
    return pc.binary_replace_slice(keys, 0, shared, b"") if shared >= _LONG_PREFIX else keys
