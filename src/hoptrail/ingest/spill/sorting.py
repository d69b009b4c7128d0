"""Number more texts than memory holds, in the order of their UTF-8 bytes: a merge sort on disk."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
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
from hoptrail.ingest.spill.files import SpilledTexts, SpillFile

MOST_TERMS = 2**31 - 1

_BYTES_PER_ROW = 64
_LONG_START = 8
_SAMPLES = 128  # of each run, from which the merge's parts are chosen


class _Run(NamedTuple):
    """Some batches, whose distinct texts lie sorted from `start` to `end`."""

    start: int
    end: int
    sizes: list[int]


class ExternalSorter:
    """Takes batches of texts, and then gives each batch's numbers. Equal texts share a number."""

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
        """Append the distinct texts at once. The result gives each batch's positions in `out`."""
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
        """Where a text would stand in each run."""
        return [bisect_left(self._sorted, text, run.start, run.end) for run in self._runs]

    def _sort_waiting(self) -> None:
        if not self._waiting:
            return
        sizes, texts = list(map(len, self._waiting)), pa.concat_arrays(self._waiting)
        self._waiting, self._waiting_bytes = [], 0
        encoded = _unshared(texts).dictionary_encode()
        numbers = encoded.indices.to_numpy()
        order = pc.sort_indices(encoded.dictionary).to_numpy()
        places, examples = np.empty((2, len(order)), np.int32)
        places[order], examples[numbers] = np.arange(len(order)), np.arange(len(numbers))
        distinct = texts.take(examples[order])
        self._places.append(places[numbers])
        self._runs.append(_Run(len(self._sorted), len(self._sorted) + len(distinct), sizes))
        self._sorted.append(distinct)
        weights = np.cumsum(pc.binary_length(distinct).to_numpy() + 8)
        step = max(1, files.ROWS * _BYTES_PER_ROW // (2 * _SAMPLES))
        marks = weights.searchsorted(np.arange(0, weights[-1] if len(weights) else 0, step))
        self._samples += distinct.take(marks).to_pylist()


def _unshared(texts: pa.Array) -> pa.Array:
    """Their bytes, without the start that all have, as IRIs often do. They sort alike."""
    raw = texts.view(pa.large_binary())
    least, greatest = (end or b"" for end in pc.min_max(raw).as_py().values())
    shared = Prefix.similarity(least, greatest)
    return pc.binary_replace_slice(raw, 0, shared, b"") if shared >= _LONG_START else raw


def _merged(texts: pa.Array) -> tuple[pa.Array, NDArray[np.int32]]:
    """The distinct texts in order, and each text's place among them."""
    order = pc.sort_indices(texts)
    ordered, places = texts.take(order), np.empty(len(texts), np.int32)
    first = np.ones(len(texts), np.bool_)
    first[1:] = pc.not_equal(ordered[1:], ordered[:-1]).to_numpy(zero_copy_only=False)
    places[order.to_numpy()] = first.cumsum() - 1
    return ordered if first.all() else ordered.filter(first), places
