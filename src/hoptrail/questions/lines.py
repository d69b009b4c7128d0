"""A file of records as text: opened, split into lines, and parsed as JSON."""

from __future__ import annotations

import codecs
import gzip
import json
import zlib
from pathlib import Path

from hoptrail.errors import InputError

_GZIP_MAGIC = b"\x1f\x8b"


def read_text(path: Path) -> str:
    """A UTF-8 file's text, plain or gzipped, with every line break as a line feed.

    Bytes that are not UTF-8 become lone surrogates, so that `check_encoding` can blame one line.
    """
    try:
        data = path.read_bytes()
        if data.startswith(_GZIP_MAGIC):
            data = gzip.decompress(data)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file.\nCheck the path.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(
            f"{path}: the gzip data is damaged ({error}).\nCopy or compress the file again."
        ) from None
    except OSError as error:
        raise InputError(
            f"{path}: cannot be read ({error.strerror}).\nGive a file that you may read."
        ) from None
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in data[:16]:
        raise InputError(f"{path}: this is UTF-16 or binary data.\nSave it as UTF-8 text.")
    text = data.decode("utf-8-sig", "surrogateescape")
    if not text.strip():
        raise InputError(f"{path}: the file is empty.\nWrite one record a line.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def numbered_lines(text: str) -> list[tuple[int, str]]:
    """The lines that are not blank, with their numbers from 1."""
    # Not splitlines(): a JSON string may hold U+2028 and its like unescaped.
    return [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]


def check_encoding(text: str) -> None:
    """Refuse text that holds undecodable bytes, or half of a surrogate pair."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError("the text is not valid UTF-8.\nSave it as UTF-8.") from None


def parse_json_line(line: str) -> object:
    """One line of a JSON Lines file."""
    check_encoding(line)
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        cause = f"{error.msg}: column {error.colno}"
    except (ValueError, RecursionError):
        cause = "a number is too long, or the nesting too deep"
    raise InputError(
        f"not valid JSON ({cause}).\nWrite one whole JSON object a line, with double quotes."
    )
