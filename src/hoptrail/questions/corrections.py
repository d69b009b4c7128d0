"""A question file that corrections are added to, one line each.

Each addition writes the whole file under a temporary name and renames it. A plain append can be
cut off by a kill, and training would stop at the half line.
"""

from __future__ import annotations

import json
import logging
import os
import re
import shutil
import tempfile
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hoptrail.errors import InputError
from hoptrail.ingest.files.limits import MAX_TEXT_BYTES, MB
from hoptrail.storage import MANIFEST, locked, replace_file, unreadable

# Every record carries the version, so that the file needs no header and stays an ordinary one.
FORMAT_FIELD, FORMAT = "correction_format", 1

_VERSIONS = re.compile(rb'[{,] *"%b": *(\d{1,9})' % FORMAT_FIELD.encode())
_USE_NEW_FILE = "Name a new file for corrections. Training reads several files at once."

_log = logging.getLogger("hoptrail")
_thread_lock = threading.Lock()  # threads queue here, where the file's lock would have them poll


def correction_line(record: Mapping[str, Any]) -> bytes:
    """Return a record as a line of a corrections file.

    Args:
        record: A question's JSON fields, to which the format's version is added.

    Raises:
        InputError: The line would be too long to be read back.
    """
    line = json.dumps({**record, FORMAT_FIELD: FORMAT}, ensure_ascii=False).encode()
    if len(line) > MAX_TEXT_BYTES:
        raise InputError(
            f"the answers take more than the {MAX_TEXT_BYTES // MB} MB that a record may.\n"
            "Correct a question with fewer answers."
        )
    return line + b"\n"


def check_corrections(path: Path) -> None:
    """Check that corrections could be added to a file later. Nothing is changed.

    Args:
        path: It need not exist yet.

    Raises:
        InputError: It cannot be written, holds something else, or is in a newer format.
    """
    _contents(path)
    try:
        tempfile.TemporaryFile(dir=next(p for p in path.resolve().parents if p.exists())).close()
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}.\nChoose a place that you may write to."
        ) from error


def add_corrections(path: Path, lines: bytes) -> None:
    """Append corrections. They are on the disk when this returns, whoever else is adding some.

    Args:
        path: It is made if it is missing. A last line that breaks off is moved to `NAME.torn`.
        lines: One or more results of `correction_line`, joined.

    Raises:
        InputError: As for `check_corrections`.
    """
    _check_path(path)
    with _thread_lock, locked(path):
        kept, partial = _contents(path)
        if partial:
            _set_aside(path, partial)
        with replace_file(path) as new:
            if path.exists():
                shutil.copymode(path, new)
            new.write_bytes(kept + lines)


def _check_path(path: Path) -> None:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a file.\nGive a name such as corrections.jsonl.")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"{path} is read-only.\n{_USE_NEW_FILE}")
        if (path.resolve().parent / MANIFEST).exists():
            raise InputError(
                f"{path} lies in the folder of a model or graph, which is replaced as a whole.\n"
                "Keep corrections outside it."
            )
    except OSError as error:
        raise unreadable(path, error) from error


def _contents(path: Path) -> tuple[bytes, bytes]:
    """Return the file's whole lines, and a last one that another program left unfinished."""
    _check_path(path)
    try:
        content = path.read_bytes() if path.exists() else b""
    except OSError as error:
        raise unreadable(path, error) from error
    last = content[max(content.rfind(b"\n"), content.rfind(b"\r")) + 1 :]
    unfinished = last.startswith(b"{") and _json_or_none(last.decode(errors="replace")) is None
    partial = last if unfinished else b""
    kept = content[: len(content) - len(partial)]
    try:
        first = kept.decode("utf-8-sig").lstrip().partition("\n")[0].partition("\r")[0]
    except UnicodeDecodeError:
        raise InputError(f"{path} is compressed, or is not UTF-8 text.\n{_USE_NEW_FILE}") from None
    if first and not (isinstance(record := _json_or_none(first), dict) and "question" in record):
        raise InputError(f"{path} is not a question file in JSON Lines.\n{_USE_NEW_FILE}")
    if (newest := max(map(int, _VERSIONS.findall(kept)), default=0)) > FORMAT:
        raise InputError(
            f"{path} holds corrections in format {newest}, and this hoptrail writes {FORMAT}.\n"
            "Upgrade hoptrail."
        )
    return (kept if not kept or kept.endswith(b"\n") else kept + b"\n"), partial


def _json_or_none(line: str) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def _set_aside(path: Path, partial: bytes) -> None:
    aside = path.with_name(f"{path.name}.torn")
    with replace_file(aside) as new:
        new.write_bytes((aside.read_bytes() if aside.exists() else b"") + partial + b"\n")
    _log.warning("The last line of %s broke off, so it was moved to %s.", path, aside)
