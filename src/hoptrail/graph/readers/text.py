"""Lines and rows of files that may be gzipped, with errors that say where they are."""

from __future__ import annotations

import csv
import gzip
import io
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from hoptrail.errors import InputError
from hoptrail.storage import unreadable

Row = tuple[int, list[str]]

_LONGEST_CELL = 2**24


def bad_line(path: Path, line: int, cause: str, remedy: str) -> InputError:
    """The error to raise for one line of a file."""
    return InputError(f"{path}, line {line}: {cause}.\n{remedy}")


def bare_name(path: Path) -> str:
    """A file's name without its suffix and `.gz`."""
    return (Path(path.stem) if path.suffix.lower() == ".gz" else path).stem


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    """A file's content, decompressed if need be, and after any byte-order mark."""
    try:
        with path.open("rb") as raw:
            stream = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
            if stream.peek(3).startswith(b"\xef\xbb\xbf"):
                stream.read(3)
            yield cast(BinaryIO, stream)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(
            f"{path}: the gzip data is cut short or damaged.\nCopy or download the file again."
        ) from error
    except OSError as error:
        raise unreadable(path, error) from error


def read_lines(path: Path) -> Generator[str]:
    """A UTF-8 file's lines, with their endings."""
    with (
        open_bytes(path) as stream,
        io.TextIOWrapper(stream, "utf-8", errors="surrogateescape", newline="") as text,
    ):
        for number, line in enumerate(text, start=1):
            if "\0" in line or not (line.isascii() or _is_unicode(line)):
                raise bad_line(
                    path,
                    number,
                    "this is not UTF-8 text",
                    'Save the file as UTF-8. In a spreadsheet, choose "CSV UTF-8".',
                )
            # Files joined end to end have marks in the middle.
            yield line.removeprefix("\ufeff")


def read_rows(path: Path, delimiter: str, quoted: bool) -> Generator[Row]:
    """The rows that are not blank, each with its first line's number. Cells lose their padding."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    reader = csv.reader(
        read_lines(path),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    line = 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise bad_line(
            path,
            line,
            f"the row cannot be split into columns ({error})",
            'Close every quoted value, and double a quote inside one: "a ""b"" c".',
        ) from error


def _is_unicode(line: str) -> bool:
    try:
        line.encode()
    except UnicodeEncodeError:
        return False
    return True
