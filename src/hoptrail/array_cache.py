"""Arrays that are slow to compute, kept in the cache and mapped from there.

Each entry is one safetensors file. All can be computed again, so a cache that is damaged, full or
read-only costs only time.
"""

from __future__ import annotations

import hashlib
import json
import logging
import mmap
import os
import shutil
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hoptrail.errors import HoptrailError
from hoptrail.storage import cache_folder, replace_file

NamedArrays = dict[str, NDArray[Any]]

KEPT_ENTRIES = 32

_CHECKSUM = "checksum"
_DIGITS = 24  # of its key's digest, in an entry's name
_TYPES = {"F32": "<f4", "F16": "<f2", "I64": "<i8", "I32": "<i4", "U8": "u1"}

logger = logging.getLogger("hoptrail")


def array_cache_folder() -> Path:
    """Return the folder that holds the entries."""
    return cache_folder().parent / "derived"


def entry(kind: str, key: object) -> Path:
    """Return the path of an entry, which need not exist.

    Args:
        kind: The start of its name.
        key: JSON data that holds all that the entry depends on.
    """
    digest = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()
    return array_cache_folder() / f"{kind}-{digest[:_DIGITS]}"


def cached_arrays(kind: str, key: object, make: Callable[[], NamedArrays]) -> NamedArrays:
    """Return some arrays from the cache, computing and storing them if they are absent or damaged.

    Args:
        kind: The start of the entry's name.
        key: JSON data that holds all that the arrays depend on.
        make: Computes them.
    """
    path = entry(kind, key)
    with suppress(OSError, ValueError, KeyError):
        arrays = map_arrays(path)
        if arrays.pop(_CHECKSUM).tolist() == [_checksum(arrays)]:
            mark_used(path)
            return arrays
    import safetensors.numpy

    arrays = {name: np.ascontiguousarray(array) for name, array in make().items()}
    sealed = arrays | {_CHECKSUM: np.array([_checksum(arrays)], np.int64)}
    try:
        with replace_file(path) as new:
            new.write_bytes(safetensors.numpy.save(sealed))
    except HoptrailError as error:
        warn_not_cached(error)
    drop_unused(KEPT_ENTRIES)
    return arrays


def map_arrays(path: Path) -> NamedArrays:
    """Return read-only views of a safetensors file, which its own library would copy.

    Args:
        path: It stays mapped while any of the arrays is in use.

    Raises:
        ValueError: The file is damaged.
    """
    with path.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    start = 8 + int.from_bytes(data[:8], "little")
    arrays = {}
    try:
        for name, field in json.loads(data[8:start]).items():
            if name != "__metadata__":
                begin, end = field["data_offsets"]
                raw = np.frombuffer(data, np.uint8, end - begin, start + begin)
                arrays[name] = raw.view(_TYPES[field["dtype"]]).reshape(field["shape"])
    except (KeyError, TypeError, AttributeError, OverflowError) as error:
        raise ValueError(f"{path.name} cannot be read: {error!r}") from error
    return arrays


def pack(data: object) -> NDArray[np.uint8]:
    """Return data as an array of bytes, to be cached beside other arrays.

    Args:
        data: Anything that JSON can hold.
    """
    return np.frombuffer(json.dumps(data).encode(), np.uint8)


def unpack(array: NDArray[np.uint8]) -> Any:
    """Return the data that an array holds.

    Args:
        array: [bytes], a result of `pack`.
    """
    return json.loads(array.tobytes())


def mark_used(path: Path) -> None:
    """Make an entry the last to be dropped.

    Args:
        path: From `entry`. A cache that cannot be written is left as it is.
    """
    with suppress(OSError):
        os.utime(path)


def entries() -> list[Path]:
    """Return the paths of all entries. Other files in their folder are left out."""
    return list(array_cache_folder().glob("[!.]*-" + "[0-9a-f]" * _DIGITS))


def drop_unused(kept: int) -> None:
    """Delete the least recently used entries.

    Args:
        kept: How many stay.
    """
    with suppress(OSError):  # another process may be doing the same
        for path in sorted(entries(), key=lambda path: -path.stat().st_mtime)[kept:]:
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()


def warn_not_cached(error: HoptrailError) -> None:
    """Warn that an entry could not be written.

    Args:
        error: Its first line is shown as the cause.
    """
    logger.warning(
        "%s\nEach start will be slower until HOPTRAIL_CACHE names a folder that can be written.",
        str(error).splitlines()[0],
    )


def _checksum(arrays: Mapping[str, NDArray[Any]]) -> int:
    checksum = 0
    for name, array in sorted(arrays.items()):
        checksum = zlib.crc32(f"{name}{array.shape}{array.dtype}".encode(), checksum)
        checksum = zlib.crc32(array.ravel().data, checksum)
    return checksum
