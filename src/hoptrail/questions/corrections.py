"""A question file that corrections are added to, one line each.

Each addition writes the whole file under a temporary name and renames it. A plain append can be
cut off by a kill, and training would stop at the half line.
"""

from __future__ import annotations

import glob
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
_ANOTHER = "Name a new file for corrections. Training reads several files at once."

_log = logging.getLogger("hoptrail")
_turn = threading.Lock()  # threads queue here, where the file's lock would have them poll


def correction_line(record: Mapping[str, Any]) -> bytes:
    """A record as the file holds it. Raises `InputError` for one too long to be read back."""
    line = json.dumps({**record, FORMAT_FIELD: FORMAT}, ensure_ascii=False).encode()
    if len(line) > MAX_TEXT_BYTES:
        raise InputError(
            f"the answers take more than the {MAX_TEXT_BYTES // MB} MB that a record may.\n"
            "Correct a question with fewer answers."
        )
    return line + b"\n"


def check_corrections(path: Path) -> None:
    """Raise `InputError` now, if corrections could not be added later. Nothing is changed."""
    _contents(path)
    try:
        tempfile.TemporaryFile(dir=next(p for p in path.resolve().parents if p.exists())).close()
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}.\nChoose a place that you may write to."
        ) from error


def add_corrections(path: Path, lines: bytes) -> None:
    """Add whole lines. They are on the disk when this returns, whoever else is adding some."""
    _check_place(path)
    with _turn, locked(path):
        kept, torn = _contents(path)
        place = path.resolve()
        for stale in place.parent.glob(glob.escape(f".{place.name}.hoptrail-") + "[0-9a-f]" * 8):
            stale.unlink(missing_ok=True)  # from a writer that was killed
        if torn:
            _set_aside(path, torn)
        with replace_file(path) as new:
            if path.exists():
                shutil.copymode(path, new)
            new.write_bytes(kept + lines)


def _check_place(path: Path) -> None:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a file.\nGive a name such as corrections.jsonl.")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"{path} is read-only.\n{_ANOTHER}")
        if (path.resolve().parent / MANIFEST).exists():
            raise InputError(
                f"{path} lies in the folder of a model or graph, which is replaced as a whole.\n"
                "Keep corrections outside it."
            )
    except OSError as error:
        raise unreadable(path, error) from error


def _contents(path: Path) -> tuple[bytes, bytes]:
    """The file's whole lines, and a last one that breaks off, as another program may leave it."""
    _check_place(path)
    try:
        content = path.read_bytes() if path.exists() else b""
    except OSError as error:
        raise unreadable(path, error) from error
    last = content[max(content.rfind(b"\n"), content.rfind(b"\r")) + 1 :]
    torn = last if last.startswith(b"{") and _parsed(last.decode(errors="replace")) is None else b""
    kept = content[: len(content) - len(torn)]
    try:
        first = kept.decode("utf-8-sig").lstrip().partition("\n")[0].partition("\r")[0]
    except UnicodeDecodeError:
        raise InputError(f"{path} is compressed, or is not UTF-8 text.\n{_ANOTHER}") from None
    if first and not (isinstance(record := _parsed(first), dict) and "question" in record):
        raise InputError(f"{path} is not a question file in JSON Lines.\n{_ANOTHER}")
    if (newest := max(map(int, _VERSIONS.findall(kept)), default=0)) > FORMAT:
        raise InputError(
            f"{path} holds corrections in format {newest}, and this hoptrail writes {FORMAT}.\n"
            "Upgrade hoptrail."
        )
    return (kept if not kept or kept.endswith(b"\n") else kept + b"\n"), torn


def _parsed(line: str) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def _set_aside(path: Path, torn: bytes) -> None:
    aside = path.with_name(f"{path.name}.torn")
    with replace_file(aside) as new:
        new.write_bytes((aside.read_bytes() if aside.exists() else b"") + torn + b"\n")
    _log.warning("The last line of %s broke off, so it was moved to %s.", path, aside)
