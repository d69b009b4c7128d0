"""A file's bytes, through gzip, bzip2, xz and zip, within the limit on unpacked size."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path, PurePath
from typing import IO
from zipfile import BadZipFile, ZipFile

from hoptrail.ingest.files.limits import MB, too_large, unpacked_limit
from hoptrail.ingest.files.messages import Origin
from hoptrail.storage import unreadable

CHUNK = MB

_UNPACKERS: dict[bytes, Callable[[IO[bytes]], io.BufferedIOBase]] = {
    b"\x1f\x8b": lambda raw: gzip.GzipFile(fileobj=raw, mode="rb"),
    **{b"BZh%d1AY&SY" % level: bz2.BZ2File for level in range(1, 10)},
    b"\xfd7zXZ\0": lzma.LZMAFile,
}
# What the standard library raises for damaged data, unknown methods and passwords.
_UNPACK_ERRORS = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    BadZipFile,
    zlib.error,
    lzma.LZMAError,
)


@dataclass(frozen=True, eq=False)
class File:
    """Bytes that can be read more than once: on disk, in an archive or in memory.

    Attributes:
        path: Its name, which gives a format, a blank nodes' scope or a type.
        limit: How many bytes it may unpack to.
        listed: It was found in a folder or archive, so it may be no part of the graph.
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
        """The unpacked content, or only as much as some first bytes of the file hold."""
        with unpacking(self.origin), self.open() as raw:
            magic = raw.read(10)
            raw.seek(0)
            unpack = next((call for key, call in _UNPACKERS.items() if magic.startswith(key)), None)
            stream = raw if unpack is None else unpack(raw)
            total = 0
            # Up to a line break, so that a word is not cut in two for the detection of its encoding.
            while chunk := stream.read(CHUNK) + stream.readline(CHUNK):
                total += len(chunk)
                if unpack and total > min(self.limit, unpacked_limit(self.origin, raw.tell())):
                    raise too_large(self.origin)
                yield chunk
                if packed_bytes is not None and raw.tell() >= packed_bytes:
                    return

    def seekable(self, stack: ExitStack) -> IO[bytes]:
        """The unpacked content for a format that is read from its end. The stack closes it."""
        with unpacking(self.origin):
            raw = stack.enter_context(self.open())
            if isinstance(raw, io.BufferedReader) and self.head.startswith(raw.read(4)):
                return raw
        return io.BytesIO(b"".join(self.chunks()))


def disk_file(path: Path, origin: Origin, discovered: bool = False) -> File:
    """A file on disk."""
    with unpacking(origin):
        limit = unpacked_limit(origin, path.stat().st_size)
    return File(origin, path, lambda: path.open("rb"), limit, discovered)


def memory_file(content: bytes, name: str, origin: Origin) -> File:
    """Bytes in memory, as if they were a file of that name."""
    limit = unpacked_limit(origin, len(content))
    return File(origin, PurePath(name), partial(io.BytesIO, content), limit)


def is_zip(file: File) -> bool:
    """Whether a file is a zip archive, as workbooks are too."""
    return file.head.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def open_zip(file: File, stack: ExitStack) -> ZipFile:
    """A zip archive. `zipfile` unpacks no more than the sizes that are checked here."""
    with unpacking(file.origin):
        archive = stack.enter_context(ZipFile(file.seekable(stack)))
    if sum(member.file_size for member in archive.infolist()) > file.limit:
        raise too_large(file.origin)
    if any(member.flag_bits & 1 for member in archive.infolist()):
        raise file.origin.error("it needs a password", "Unpack it, and give the folder.")
    return archive


def members(file: File, archive: ZipFile) -> Iterator[File]:
    """An archive's files by name, without hidden ones. They share its limit."""
    packed = sum(member.compress_size for member in archive.infolist()) or 1
    for member in sorted(archive.infolist(), key=lambda member: PurePath(member.filename).parts):
        parts = PurePath(member.filename.replace("\\", "/").lstrip("/")).parts
        if not parts or member.is_dir() or any(part.startswith((".", "__")) for part in parts):
            continue
        path = file.path.joinpath(*parts)
        origin = replace(
            file.origin, label=str(path), options=file.origin.options.for_file(str(path))
        )
        limit = file.limit * member.compress_size // packed
        yield File(origin, path, partial(archive.open, member), limit, discovered=True)


@contextmanager
def unpacking(origin: Origin) -> Iterator[None]:
    """Turn the failures of opening and unpacking into errors that name the file."""
    try:
        yield
    except _UNPACK_ERRORS as error:
        if isinstance(error, OSError) and error.errno not in (None, 22):  # 22: a seek to nowhere
            raise unreadable(Path(origin.label), error) from error
        raise origin.error(
            f"the compressed data is cut short or damaged ({str(error)[:100]})",
            "Copy or download the file again.",
        ) from error
