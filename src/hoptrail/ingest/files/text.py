"""Decode a file, in chunks or by line. Graph files and question files both come through here."""

from __future__ import annotations

import codecs
import io
import re
from collections.abc import Generator, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import IO

from hoptrail.ingest.files.limits import MAX_TEXT_BYTES, too_long
from hoptrail.ingest.files.messages import Origin, quote
from hoptrail.ingest.files.unpacking import CHUNK, File

NOT_TEXT = (
    "this is not UTF-8 text, or it holds a NUL character",
    "Save the file as UTF-8, or name its encoding with --encoding.",
)

# With more candidates, a short Windows-1252 file is often taken for Mac Roman or Cyrillic.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# These are candidates only so that text which is not Western is refused. They fit Cyrillic too.
_REFUSED = ("gb18030", "cp932", "cp949", "big5hkscs")
_LINE_SAMPLE = 200  # bytes on each side of the first word that is not ASCII
# Up to a space, without splitting a character, and then the line's ASCII.
_AFTER_WORD = re.compile(rb"\S{0,%d}[\x80-\xff]*[ -~]{0,%d}" % (_LINE_SAMPLE, _LINE_SAMPLE))
_WIDE_SAMPLE = 256  # bytes. The sample ends at a multiple of 4, between characters of UTF-32
_NON_ASCII_WORD = re.compile(rb"\0|(?<![A-Za-z])[A-Za-z]*+[\x80-\xff][A-Za-z\x80-\xff]*")
# Programs declare UTF-8 or UTF-16 whatever they write, so only other names are believed.
_XML_ENCODING = re.compile(
    rb"""\A\s*(<\?xml\s[^>]*?)\sencoding\s*=\s*["'](?:(?i:utf)[\w-]*|([\w.-]+))["']"""
)
_UNDECODED = re.compile("[\udc80-\udcff]")


def utf8_chunks(file: File) -> Generator[bytes]:
    """Yield a file's content as UTF-8, without a byte-order mark or an XML encoding declaration.

    Args:
        file: Its `encoding` option, or else its XML declaration, overrides detection.

    Yields:
        At least one chunk. Undecodable bytes are passed on, so that the parser blames their line.

    Raises:
        InputError: The file is binary data, or is not in the stated encoding.
    """
    try:
        chunks = _transcode(file)
        yield _XML_ENCODING.sub(rb"\1", next(chunks, b"").removeprefix(codecs.BOM_UTF8))
        yield from chunks
    except (UnicodeError, LookupError) as error:
        raise file.origin.error(f"the text cannot be decoded ({error})", NOT_TEXT[1]) from error


def read_lines(file: File) -> Iterator[tuple[int, str]]:
    """Yield each line's number, from 1, and its text with its ending.

    Args:
        file: A line may hold undecodable bytes as surrogates, so check it with `is_text`.

    Raises:
        InputError: A line is over the length limit, or `utf8_chunks` refuses the file.
    """
    stream = io.TextIOWrapper(as_stream(utf8_chunks(file)), "utf-8", "surrogateescape", newline="")
    for number, line in enumerate(iter(partial(stream.readline, MAX_TEXT_BYTES + 1), ""), 1):
        if len(line) > MAX_TEXT_BYTES:
            raise too_long(file.origin, "the line", number)
        yield number, line


def is_text(line: str) -> bool:
    """Return whether a line was decoded in full, and holds no NUL."""
    return "\0" not in line and (line.isascii() or not _UNDECODED.search(line))


def as_stream(chunks: Iterable[bytes]) -> IO[bytes]:
    """Wrap chunks as a binary file that a parser can read once."""
    return io.BufferedReader(_ChunkReader(chunks), CHUNK)


class _ChunkReader(io.RawIOBase):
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


def _transcode(file: File) -> Iterator[bytes]:
    declared = _XML_ENCODING.match(file.head)
    encoding = file.origin.options.encoding or (declared and declared[2] and declared[2].decode())
    chunks: Iterator[bytes] = file.chunks()
    line = 1
    # Plain ASCII says nothing of the encoding, so it is passed on until another byte comes.
    while not encoding and (chunk := next(chunks, b"")):
        if chunk.isascii() and b"\0" not in chunk:
            line += chunk.count(b"\n")
            yield chunk
        else:
            encoding, chunks = _detect_encoding(chunk, file.origin, line), chain([chunk], chunks)
    if encoding and encoding != "utf-8":
        # Each undecodable stretch becomes the byte FF, which is not valid in UTF-8 either.
        codecs.register_error("hoptrail", lambda error: ("\udcff", getattr(error, "end", 0)))
        stream = io.TextIOWrapper(as_stream(chunks), str(encoding), "hoptrail", newline="")
        chunks = iter(lambda: stream.read(CHUNK).encode(errors="surrogateescape"), b"")
    yield from chunks


def _detect_encoding(chunk: bytes, origin: Origin, line: int) -> str:
    """Ask chardet for the encoding of a chunk that starts at `line` and is not plain ASCII."""
    import chardet

    word = _NON_ASCII_WORD.search(chunk)
    assert word is not None
    line += chunk.count(b"\n", 0, word.start())
    # One word decides, with a little of its line, so that a later bad byte breaks its own line
    # and not the whole file.
    # Text with NULs, as UTF-16 has, cannot be cut into lines before it is decoded.
    start = max(chunk.rfind(b"\n", 0, word.start()) + 1, word.start() - _LINE_SAMPLE)
    rest = _AFTER_WORD.match(chunk, word.end())
    text = chunk[start : (rest or word).end()] + b"\n"
    sample = chunk[: word.end() // 4 * 4 + _WIDE_SAMPLE] if b"\0" in chunk else text
    found = chardet.detect(sample, include_encodings=_ENCODINGS + _REFUSED, compat_names=False)
    if found["encoding"] is None:
        raise origin.error("this is binary data, not text", NOT_TEXT[1], line)
    encoding = codecs.lookup(found["encoding"]).name
    if encoding in _REFUSED:
        raise origin.error(
            "the text is neither UTF-8 nor, it seems, Windows-1252",
            "Save the file as UTF-8, or name its encoding: --encoding cp1251, gbk or shift_jis.",
            line,
        )
    if encoding == "cp1252":
        shown = quote(word[0].decode(encoding, "replace"))
        origin.warn(
            f"this is not UTF-8, and is read as Windows-1252: {shown}. "
            "If that looks wrong, name the encoding: --encoding cp1251, gbk or shift_jis.",
            line,
        )
    return encoding
