"""The report's page. Every value is escaped unless it is a figure of our own."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from hoptrail.english.inflection import counted
from hoptrail.reports import figures, wording

MAX_ROWS = 2000  # of a list: beyond that, browsers slow down and nobody reads on


def render(title: str, diagnosis: Mapping[str, Any]) -> str:
    """Return a whole HTML document, which loads nothing and runs no script."""
    environment = Environment(
        loader=PackageLoader("hoptrail.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "counted": counted,
        "number": "{:,}".format,
        "percent": "{:.0%}".format,
        "fixed": _fixed,
    }
    with figures.styled():
        return environment.get_template("report.html").render(
            diagnosis,
            title=title,
            coverage=wording.coverage(diagnosis),
            verdicts=wording.VERDICTS,
            error_names=wording.ERRORS,
            draw=figures,
            most_rows=MAX_ROWS,
        )


def _fixed(value: float, places: int = 1) -> str:
    return f"{value:.{places}f}"
