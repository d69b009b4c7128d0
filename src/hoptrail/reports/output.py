"""Write a report. Its libraries are an extra, so they are imported only here, and late."""

from __future__ import annotations

import logging
import tempfile
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from hoptrail.errors import HoptrailError, InputError
from hoptrail.storage import replace_file

_LIBRARIES = ("matplotlib", "jinja2")

_log = logging.getLogger("hoptrail")


def check_report(path: Path, charts: bool = True) -> None:
    """Fail now, rather than after the work, if a report could not be written.

    Args:
        path: The HTML file to write.
        charts: The report has charts, which need matplotlib.

    Raises:
        HoptrailError: The `report` extra is not installed.
        InputError: The path is a folder, another kind of file, or not writable.
    """
    needed = _LIBRARIES if charts else ("jinja2",)
    if missing := [name for name in needed if find_spec(name) is None]:
        raise HoptrailError(
            f"a report needs {' and '.join(missing)}.\n"
            "Install the extra, with pip install '.[report]' in hoptrail's folder, or leave out "
            "--report."
        )
    if path.is_dir():
        raise InputError(f"{path} is a folder.\nGive the name of a file, such as report.html.")
    # `--report *.jsonl`, with the report's name forgotten, must not replace a question file.
    if path.is_file() and path.stat().st_size and path.suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"{path} exists and is not named as an HTML file, so it is not replaced.\n"
            "Give the report a name that ends in .html."
        )
    if path.is_file() or not path.exists():
        try:
            tempfile.TemporaryFile(
                dir=next(p for p in path.resolve().parents if p.exists())
            ).close()
        except OSError as error:
            raise InputError(
                f"{path} cannot be written: {error.strerror}.\nChoose another place."
            ) from error


def write_report(path: Path, title: str, diagnosis: Mapping[str, Any]) -> None:
    """Write a diagnosis as one self-contained HTML page.

    Args:
        path: The file, which is replaced whole or not at all.
        title: The page's heading.
        diagnosis: The JSON of `diagnose`, which must hold the `scores`.
    """
    from hoptrail.reports.page import render

    _write(path, render(title, diagnosis))


def write_graph_report(path: Path, title: str, summary: Mapping[str, Any]) -> None:
    """Write a graph's shape as one self-contained HTML page.

    Args:
        path: The file, which is replaced whole or not at all.
        title: The page's heading.
        summary: The JSON of `info`.
    """
    from hoptrail.reports.graph_page import render

    _write(path, render(title, summary))


def _write(path: Path, page: str) -> None:
    with replace_file(path) as file:
        file.write_text(page, encoding="utf-8", errors="backslashreplace")
    _log.info("Wrote the report %s.", path)
