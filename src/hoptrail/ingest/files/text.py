"""A file as UTF-8, whatever it was saved as, and as lines."""

from __future__ import annotations

import codecs
import io
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import IO

from hoptrail.ingest.files.limits import MAX_TEXT_BYTES, too_long
from hoptrail.ingest.files.unpacking import CHUNK, File

NOT_TEXT = (
    "this is not UTF-8 text, or it holds a NUL character",
    "Save the file as UTF-8, or name its encoding with --encoding.",
)

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_DECLARED = re.compile(rb"""\A\s*(<\?xml\s[^>]*?)\sencoding\s*=\s*["']([\w.-]+)["']""")
_ASCII = bytes(range(128))
_UNDECODED = re.compile("[\udc80-\udcff]")
_FOREIGN = re.compile(rb"[\x80-\xff]{3,}")
_NOT_IN_1252 = re.compile(rb"[\x81\x8d\x8f\x90\x9d]")
_ACCENTED_WORD = re.compile(rb"[A-Za-z]{0,20}[\x80-\xff][A-Za-z\x80-\xff]{0,20}")


def utf8_chunks(file: File) -> Generator[bytes]:
    """The content as UTF-8, with no byte-order mark and no XML declaration of an encoding.

    Bytes that are wrong in a UTF-8 file are passed on, so that one line can be blamed for them.
    """
    try:
        chunks = _recoded(file)
        yield _DECLARED.sub(rb"\1", next(chunks, b"").removeprefix(codecs.BOM_UTF8))
        yield from chunks
    except UnicodeError as error:
        raise file.origin.error(
            None, f"this is not {getattr(error, 'encoding', 'valid')} text", NOT_TEXT[1]
        ) from error


def read_lines(file: File) -> Iterator[str]:
    """The lines with their endings. Check each with `is_text`."""
    stream = as_stream(_short_lines(file))
    return io.TextIOWrapper(stream, "utf-8", errors="surrogateescape", newline="")


def is_text(line: str) -> bool:
    """Whether a line was decoded in full, and holds no NUL."""
    return "\0" not in line and (line.isascii() or not _UNDECODED.search(line))


def as_stream(chunks: Iterable[bytes]) -> IO[bytes]:
    """Chunks as a file that a parser can read."""
    return io.BufferedReader(_Chunks(chunks), CHUNK)


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        return size


def _short_lines(file: File) -> Iterator[bytes]:
    line, length = 1, 0
    for chunk in utf8_chunks(file):
        breaks = [at for at in (chunk.find(b"\n"), chunk.find(b"\r")) if at >= 0]
        length += min(breaks, default=len(chunk))
        if length > MAX_TEXT_BYTES:
            raise too_long(file.origin, line, "the line")
        if breaks:
            line += chunk.count(b"\n") or chunk.count(b"\r")
            length = len(chunk) - 1 - max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))
        yield chunk


def _recoded(file: File) -> Iterator[bytes]:
    encoding = _stated_encoding(file)
    chunks: Iterator[bytes] = file.chunks()
    line = 1
    # ASCII reads the same either way, so the choice waits for the first other byte.
    while encoding is None and (chunk := next(chunks, b"")):
        if chunk.isascii():
            line += chunk.count(b"\n")
            yield chunk
        else:
            encoding, chunks = _utf8_or_1252(file, chunk, line), chain([chunk], chunks)
    if encoding in (None, "utf-8"):
        yield from chunks
    else:
        yield from (text.encode() for text in codecs.iterdecode(chunks, str(encoding)))


def _stated_encoding(file: File) -> str | None:
    """The encoding that a mark, an option, the NULs of UTF-16 or an XML declaration gives."""
    head = file.head
    marked = (name for mark, name in _MARKS.items() if head.startswith(mark))
    if encoding := next(marked, file.origin.options.encoding):
        return encoding
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > max(len(head) / 16, 4 * min(even, odd), 1):
        return "utf-16-be" if even > odd else "utf-16-le"
    if b"\0" in head[:16]:
        raise file.origin.error(None, "this is binary data, not text", NOT_TEXT[1])
    if declared := _DECLARED.match(head):
        with suppress(LookupError):
            name = declared[2].decode()
            # A declaration that could be read as ASCII is not in UTF-16, whatever it says.
            if "<".encode(name) == b"<" and codecs.lookup(name).name != "utf-8":
                return name
    return None


def _utf8_or_1252(file: File, chunk: bytes, line: int) -> str:
    text, _ = codecs.utf_8_decode(chunk, "surrogateescape", len(chunk) < CHUNK)
    high = len(chunk.translate(None, _ASCII))
    wrong = len(text.encode(errors="surrogateescape")) - len(text.encode(errors="ignore"))
    if 2 * wrong <= high:
        return "utf-8"
    word = _ACCENTED_WORD.search(chunk)
    assert word is not None
    line += chunk.count(b"\n", 0, word.start())
    # Western words have an accent here and there. Other scripts have nothing else.
    if _NOT_IN_1252.search(chunk) or 3 * sum(map(len, _FOREIGN.findall(chunk))) > high:
        raise file.origin.error(
            line,
            "the text is neither UTF-8 nor, it seems, Windows-1252",
            "Save the file as UTF-8, or name its encoding: --encoding cp1251, gbk or shift_jis.",
        )
    file.origin.warn(
        line,
        f"this is not UTF-8, and is read as Windows-1252: {word[0].decode('cp1252')!r}. "
        "If that looks wrong, name the encoding with --encoding.",
    )
    return "cp1252"
