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
_LONG_PREFIX = 8
_SAMPLES = 128  # of each run, from which the merge's parts are chosen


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
            distinct, places = _sorted_distinct(pa.concat_arrays(parts))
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
    keys = texts.view(pa.large_binary())
    least, greatest = (end or b"" for end in pc.min_max(keys).as_py().values())
    # IRIs often share a long prefix, without which they sort alike, and faster.
    if (shared := Prefix.similarity(least, greatest)) >= _LONG_PREFIX:
        keys = pc.binary_replace_slice(keys, 0, shared, b"")
    encoded = keys.dictionary_encode()
    numbers, order = encoded.indices.to_numpy(), pc.sort_indices(encoded.dictionary).to_numpy()
    places, examples = np.empty((2, len(order)), np.int32)
    places[order], examples[numbers] = np.arange(len(order)), np.arange(len(numbers))
    return texts.take(examples[order]), places[numbers]
