"""Arrays that grow on disk, so that an import holds only a part of its graph in memory."""

from __future__ import annotations

import mmap
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, DTypeLike, NDArray

ROWS = 1 << 20  # the most rows that any stage of an import holds at a time

_HEADER = 128  # the bytes of a one-dimensional `.npy` file before its data


class SpillFile:
    """An array on disk that is appended to, and read in parts.

    Args:
        place: A `.npy` file, which is complete once the `with` block ends. Or a folder (None for
            the system's temporary one), where the file has no name and goes with this object or its
            process.
        dtype: Whatever is appended is converted to it.
    """

    def __init__(self, place: Path | None, dtype: DTypeLike) -> None:
        self.dtype, self._length = np.dtype(dtype), 0
        if place is None or place.is_dir():
            self._file = tempfile.TemporaryFile(dir=place)  # noqa: SIM115
        else:
            self._file = place.open("w+b")
        self.close = weakref.finalize(self, self._file.close)
        self._write(0, bytes(_HEADER))

    def __len__(self) -> int:
        return self._length

    def __enter__(self) -> SpillFile:
        return self

    def __exit__(self, *_: object) -> None:
        """Write the `.npy` header, and close the file."""
        with self._file as file:
            file.seek(0)
            header = {"descr": self.dtype.str, "fortran_order": False, "shape": (self._length,)}
            np.lib.format.write_array_header_1_0(file, header)
            assert file.tell() == _HEADER

    def append(self, values: ArrayLike) -> None:
        array = np.ascontiguousarray(values, self.dtype).ravel()
        self._write(_HEADER + self._length * self.dtype.itemsize, array.data)
        self._length += len(array)

    def read(self, start: int = 0, end: int | None = None) -> NDArray[Any]:
        """Return a copy of a slice."""
        end = self._length if end is None else min(end, self._length)
        array = np.empty(end - start, self.dtype)
        self._file.seek(_HEADER + start * self.dtype.itemsize)
        self._file.readinto(array.data)
        return array

    def parts(self, width: int = 1) -> Iterator[NDArray[Any]]:
        """Yield the whole array, in parts of shape [at most `ROWS`, width]."""
        for start in range(0, self._length, ROWS * width):
            yield self.read(start, start + ROWS * width).reshape(-1, width)

    def mapped(self) -> NDArray[Any]:
        """Return a view for scattered reading, whose pages leave the process when it is dropped."""
        data = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        return np.frombuffer(data, self.dtype, self._length, _HEADER)

    def _write(self, position: int, data: bytes | memoryview) -> None:
        self._file.seek(position)
        self._file.write(data)
        self._file.flush()  # so that a full disk is met here, and not on closing


class SpilledTexts:
    """Strings on disk: their UTF-8 bytes, and where each one begins."""

    def __init__(self, data: SpillFile, offsets: SpillFile) -> None:
        self.data, self.offsets = data, offsets
        offsets.append([0])

    @classmethod
    def temporary(cls, folder: Path | None) -> SpilledTexts:
        return cls(SpillFile(folder, np.uint8), SpillFile(folder, np.int64))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> str:
        return self.data.read(*self.offsets.read(index, index + 2).tolist()).tobytes().decode()

    def append(self, texts: Sequence[str] | pa.Array) -> None:
        if len(array := as_arrow(texts)):
            _, offsets, data = array.buffers()
            ends = np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset)
            self.offsets.append(ends[1:] + (len(self.data) - ends[0]))
            self.data.append(np.frombuffer(data, np.uint8)[ends[0] : ends[-1]])

    def array(self, start: int, end: int) -> pa.Array:
        """Return a copy of a slice, as an Arrow array."""
        offsets = self.offsets.read(start, end + 1)
        return split_at(offsets - offsets[0], self.data.read(int(offsets[0]), int(offsets[-1])))

    def read(self, start: int, end: int) -> list[str]:
        return list(self.array(start, end).to_pylist())

    def take(self, indices: ArrayLike) -> list[str]:
        """Return the strings at some positions."""
        whole = split_at(self.offsets.mapped(), self.data.mapped())
        return list(whole.take(np.asarray(indices, np.int64)).to_pylist())


def as_arrow(texts: Sequence[str] | pa.Array) -> pa.Array:
    """Return strings as an Arrow array with 64-bit offsets.

    Args:
        texts: None stands for null.
    """
    if isinstance(texts, pa.Array):
        return texts if texts.type == pa.large_string() else texts.cast(pa.large_string())
    return pa.array(texts, pa.large_string())


def split_at(offsets: NDArray[np.int64], data: NDArray[np.uint8] | bytes) -> pa.Array:
    """Return UTF-8 text as an Arrow array of its pieces, without a copy.

    Args:
        offsets: [pieces + 1], in bytes.
        data: It is not checked.
    """
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)
