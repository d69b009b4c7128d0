"""Read a file's bytes through gzip, bzip2, xz and zip, within the limit on unpacked size."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePath
from tempfile import SpooledTemporaryFile
from typing import IO
from zipfile import BadZipFile, ZipFile

from hoptrail.ingest.files.limits import MB, too_large, unpacked_limit
from hoptrail.ingest.files.messages import Origin
from hoptrail.storage import unreadable

CHUNK = MB

_IN_MEMORY_BYTES = 16 * MB
_UNPACKERS: dict[bytes, Callable[[IO[bytes]], io.BufferedIOBase]] = {
    b"\x1f\x8b": lambda raw: gzip.GzipFile(fileobj=raw, mode="rb"),
    **{b"BZh%d1AY&SY" % level: bz2.BZ2File for level in range(1, 10)},
    b"\xfd7zXZ\0": lzma.LZMAFile,
}
# What the standard library raises for damaged data, unknown methods and passwords.
_ERRORS = (OSError, EOFError, ValueError, RuntimeError, BadZipFile, zlib.error, lzma.LZMAError)


@dataclass(frozen=True, eq=False)
class File:
    """Bytes that can be read more than once: on disk, in an archive or in memory.

    Attributes:
        origin: How messages name it, and its read options.
        path: Its name, from which come a format, the ids of blank nodes, or a type.
        open: Opens the bytes as they are stored, which may be compressed.
        limit: How many bytes it may unpack to.
        discovered: It was found in a folder or archive and not named by the user, so it may be no
            part of the graph.
    """

    origin: Origin
    path: PurePath
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    limit: int
    discovered: bool = False

    @cached_property
    def head(self) -> bytes:
        """The first unpacked bytes.

        The first compressed megabyte is unpacked and thrown away here, so that a file which swells
        beyond the limit is refused before any of it is parsed.
        """
        start = self.chunks(packed_bytes=MB)
        head = next(start, b"")
        for _ in start:
            pass
        return head[:4096]

    def chunks(self, packed_bytes: int | None = None) -> Generator[bytes]:
        """Yield the unpacked content, about `CHUNK` bytes at a time.

        Args:
            packed_bytes: Stop once so many stored bytes have been read.

        Raises:
            InputError: The file cannot be read, is damaged, or unpacks to more than its limit.
        """
        with unpacking(self.origin), self.open() as raw:
            magic = raw.read(10)
            raw.seek(0)
            unpack = next((call for key, call in _UNPACKERS.items() if magic.startswith(key)), None)
            stream = raw if unpack is None else unpack(raw)
            total = 0
            # Up to a line break, so that the line whose encoding is detected is whole.
            while chunk := stream.read(CHUNK) + stream.readline(CHUNK):
                total += len(chunk)
                if unpack and total > min(self.limit, unpacked_limit(self.origin, raw.tell())):
                    raise too_large(self.origin)
                yield chunk
                if packed_bytes is not None and raw.tell() >= packed_bytes:
                    return

    def seekable(self, stack: ExitStack) -> IO[bytes]:
        """Open the unpacked content for a format that is read from its end.

        Args:
            stack: Closes it. A compressed file is unpacked into a temporary file.
        """
        with unpacking(self.origin):
            raw = stack.enter_context(self.open())
            if isinstance(raw, io.BufferedReader) and self.head.startswith(raw.read(4)):
                return raw
        unpacked = stack.enter_context(SpooledTemporaryFile(_IN_MEMORY_BYTES))  # noqa: SIM115
        for chunk in self.chunks():
            unpacked.write(chunk)
        unpacked.seek(0)
        return unpacked


def disk_file(path: Path, origin: Origin, discovered: bool = False) -> File:
    """Return a file on disk, without opening it yet.

    Args:
        path: A regular file, compressed or not.
        origin: How messages name it, and its read options.
        discovered: It was found in a folder, and not named by the user.

    Raises:
        InputError: It is missing, or its folder cannot be read.
    """
    with unpacking(origin):
        limit = unpacked_limit(origin, path.stat().st_size)
    return File(origin, path, lambda: path.open("rb"), limit, discovered)


def memory_file(content: bytes, name: str, origin: Origin) -> File:
    """Return bytes in memory as a file.

    Args:
        content: It may be compressed.
        name: Stands in for a path.
        origin: How messages name it, and its read options.
    """
    limit = unpacked_limit(origin, len(content))
    return File(origin, PurePath(name), partial(io.BytesIO, content), limit)


def is_zip(file: File) -> bool:
    """Return whether a file is a zip archive.

    Args:
        file: Judged by its first bytes, so a workbook counts too.
    """
    return file.head.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def open_zip(file: File, stack: ExitStack) -> ZipFile:
    """Open a zip archive. `zipfile` unpacks no more than the sizes that are checked here.

    Args:
        file: One for which `is_zip` holds.
        stack: Closes the archive.

    Raises:
        InputError: It is damaged, needs a password, or unpacks to more than its limit.
    """
    with unpacking(file.origin):
        archive = stack.enter_context(ZipFile(file.seekable(stack)))
    if sum(member.file_size for member in archive.infolist()) > file.limit:
        raise too_large(file.origin)
    if any(member.flag_bits & 1 for member in archive.infolist()):
        raise file.origin.error("it needs a password", "Unpack it, and give the folder.")
    return archive


def members(file: File, archive: ZipFile) -> Iterator[File]:
    """Yield an archive's files in order of name, without hidden ones.

    Args:
        file: The archive, whose limit its files share by their packed sizes.
        archive: The same, from `open_zip`. It must stay open while they are read.
    """
    packed = sum(member.compress_size for member in archive.infolist()) or 1
    for member in sorted(archive.infolist(), key=lambda member: PurePath(member.filename).parts):
        parts = PurePath(member.filename.replace("\\", "/").lstrip("/")).parts
        if not parts or member.is_dir() or any(part.startswith((".", "__")) for part in parts):
            continue
        path = file.path.joinpath(*parts)
        options = file.origin.options.for_file(str(path))
        origin = Origin(str(path), options, file.origin.log)
        limit = file.limit * member.compress_size // packed
        yield File(origin, path, partial(archive.open, member), limit, discovered=True)


@contextmanager
def unpacking(origin: Origin) -> Iterator[None]:
    """Turn failures to open or unpack into an `InputError` that names the file."""
    try:
        yield
    except _ERRORS as error:
        if isinstance(error, OSError) and error.errno not in (None, 22):  # 22: a seek to nowhere
            raise unreadable(Path(origin.label), error) from error
        raise origin.error(
            f"the compressed data is cut short or damaged ({str(error)[:100]})",
            "Copy or download the file again.",
        ) from error
