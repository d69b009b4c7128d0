"""Open a file of records as text, split it into lines, and parse those as JSON."""

from __future__ import annotations

import json
import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from hoptrail.description.read_options import ReadOptions
from hoptrail.errors import InputError
from hoptrail.ingest.files.formats import is_readme_or_lock
from hoptrail.ingest.files.limits import MAX_TEXT_BYTES, MB
from hoptrail.ingest.files.messages import Origin, ReadLog
from hoptrail.ingest.files.text import utf8_chunks
from hoptrail.ingest.files.unpacking import File, disk_file, is_zip, members, memory_file, open_zip
from hoptrail.ingest.sources.workbook.reader import is_workbook

logger = logging.getLogger("hoptrail")


@contextmanager
def open_records(path: Path, options: ReadOptions | None = None) -> Iterator[File]:
    """Open a file, or the one file in a zip archive. Its warnings are logged when it is closed.

    Broken lines are always recorded and never raised, as each costs only its own record.
    """
    options = (options or ReadOptions()).for_file(str(path))
    origin = Origin(str(path), options.model_copy(update={"skip_broken": True}), ReadLog())
    if not path.exists():
        raise InputError(f"{path}: no such file.\nCheck the path.")
    file = disk_file(path, origin)
    with ExitStack() as stack:
        if path.is_fifo() or path.is_char_device():  # which can be read only once
            file = memory_file(path.read_bytes(), path.name, origin)
        if is_zip(file) and not is_workbook(archive := open_zip(file, stack)):
            inside = [one for one in members(file, archive) if not is_readme_or_lock(one.path)]
            if len(inside) != 1:
                cause = f"the archive holds {len(inside)} files"
                raise origin.error(cause, "Unpack it, and give the files of questions.")
            (file,) = inside
        yield file
    for warning in origin.log.warnings:
        logger.warning("%s", warning)


def read_text(path: Path) -> str:
    """Return a file's whole text, with every line break as a line feed.

    Args:
        path: It may be encoded and compressed as a graph file may.

    Raises:
        InputError: It is missing, empty, damaged or binary.
    """
    with open_records(path) as file:
        return whole_text(file)


def whole_text(file: File) -> str:
    """Return an open file's text, with every line break as a line feed.

    Undecodable bytes become lone surrogates, so that `check_encoding` can blame one line.
    """
    text = b"".join(utf8_chunks(file)).decode(errors="surrogateescape")
    if not text.strip():
        raise file.origin.error("the file is empty", "Write one record a line.")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\n\ufeff", "\n")


def numbered_lines(text: str) -> list[tuple[int, str]]:
    """Return the lines that are not blank, with their numbers from 1.

    Args:
        text: From `read_text`. Only a line feed ends a line.
    """
    # Not splitlines(): a JSON string may hold U+2028 and its like unescaped.
    return [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]


def check_encoding(text: str) -> None:
    """Refuse text that holds undecodable bytes, or half of a surrogate pair."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError("the text is not valid UTF-8.\nSave it as UTF-8.") from None


def parse_json_line(line: str) -> object:
    """Parse one line of a JSON Lines file.

    Args:
        line: From `numbered_lines`.

    Raises:
        InputError: It is too long, undecodable or invalid. The caller adds the file and line.
    """
    if len(line) > MAX_TEXT_BYTES:
        raise InputError(
            f"the line is longer than the limit of {MAX_TEXT_BYTES // MB} MB.\n"
            "Write one record a line."
        )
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
