"""The page of `hoptrail diagnose --report`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from hoptrail.reports import figures, wording
from hoptrail.reports.templating import MAX_ROWS, template


def render(title: str, diagnosis: Mapping[str, Any]) -> str:
    """Return a whole HTML document, which loads nothing and runs no script."""
    with figures.styled():
        return template("report.html").render(
            diagnosis,
            title=title,
            coverage=wording.coverage(diagnosis),
            verdicts=wording.VERDICTS,
            error_names=wording.ERRORS,
            draw=figures,
            most_rows=MAX_ROWS,
        )
