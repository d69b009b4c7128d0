"""Load the reports' templates, which escape every value unless it is marked as our own."""

from __future__ import annotations

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from hoptrail.english.inflection import counted

MAX_ROWS = 2000  # of a list: beyond that, browsers slow down and nobody reads on


def template(name: str) -> Template:
    """Return one of the files in `templates`."""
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
    return environment.get_template(name)


def _fixed(value: float, places: int = 1) -> str:
    return f"{value:.{places}f}"
