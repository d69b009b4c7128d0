"""Sort records of numbers on disk."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hoptrail.ingest.spill import files
from hoptrail.ingest.spill.files import SpillFile

Records = NDArray[np.void]

_SAMPLES = 128  # of each run, from which the merge's parts are chosen


class RecordSorter:
    """Sorts records by their fields in turn, holding about `files.ROWS` of them at a time.

    Args:
        folder: For its spill file, or None for the system's temporary one.
        dtype: The records' fields.
    """

    def __init__(self, folder: Path | None, dtype: np.dtype[np.void]) -> None:
        self._file, self._dtype, self._ends = SpillFile(folder, dtype), dtype, [0]
        self._waiting: list[Records] = []
        self._samples: list[Records] = []

    def add(self, *columns: ArrayLike) -> None:
        """Add records, given as one array for each field."""
        self._waiting.append(np.rec.fromarrays(columns, dtype=self._dtype).view(np.ndarray))
        if sum(map(len, self._waiting)) >= files.ROWS:
            self._write_run()

    def sorted(self) -> Iterator[Records]:
        """Yield all records in order, in parts."""
        self._write_run()
        if len(self._ends) < 3:
            yield self._file.read()
            return
        cuts = self._in_order(self._samples)[_SAMPLES::_SAMPLES]
        bounds = [
            [start, *(self._file.read(start, end).searchsorted(cuts) + start).tolist(), end]
            for start, end in pairwise(self._ends)
        ]
        for part in range(len(cuts) + 1):
            yield self._in_order([self._file.read(*own[part : part + 2]) for own in bounds])

    def _write_run(self) -> None:
        if self._waiting:
            run, self._waiting = self._in_order(self._waiting), []
            self._file.append(run)
            self._ends.append(len(self._file))
            self._samples.append(run[:: max(1, files.ROWS // _SAMPLES)].copy())

    def _in_order(self, parts: list[Records]) -> Records:
        records = np.concatenate(parts, dtype=self._dtype)
        fields = reversed(self._dtype.names or ())
        return records.take(np.lexsort([records[field] for field in fields]))
