"""Keep on disk what can be read from its source only once, or only slowly."""

from __future__ import annotations

import pickle
import tempfile
import weakref
from collections.abc import Iterator
from typing import Generic, TypeVar

from hoptrail.errors import HoptrailError

T = TypeVar("T")


class Spool(Generic[T]):
    """Objects in a temporary file that has no name, and goes with this object or its process."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._ends = [0]
        weakref.finalize(self, self._file.close)

    def append(self, item: T) -> None:
        """Write an object after the others.

        Raises:
            HoptrailError: The disk is full.
        """
        try:
            self._file.seek(self._ends[-1])
            pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)
            self._file.flush()
        except OSError as error:
            raise HoptrailError(
                f"A temporary file cannot be written in {tempfile.gettempdir()}: {error.strerror}."
                "\nFree some space, or set TMPDIR to a folder on another disk."
            ) from error
        self._ends.append(self._file.tell())

    def __iter__(self) -> Iterator[T]:
        """Yield the objects in order. Several iterations may be under way at once."""
        for start in self._ends[:-1]:
            self._file.seek(start)
            yield pickle.load(self._file)
