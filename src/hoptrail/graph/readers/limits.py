"""How much a file may ask of a reader. `docs/formats.md` states each of these."""

from __future__ import annotations

from hoptrail.errors import InputError
from hoptrail.graph.readers.notes import Place, setting

MB = 2**20
LONGEST_TEXT = 16 * MB  # a table's line or row; a term of RDF; a text in XML or JSON-LD
MOST_COLUMNS = 16_384
MOST_LINES_IN_ROW = 10_000
DEEPEST_NESTING = 100
LONGEST_ENTITY = 1_000

_FREE_BYTES = 16 * MB
_RATIO = 200


def unpacked_limit(place: Place, packed: int) -> int:
    """How many bytes so many compressed ones may unpack to."""
    if place.options.max_unpacked_mb is not None:
        return place.options.max_unpacked_mb * MB
    return _FREE_BYTES + _RATIO * packed


def too_large(place: Place) -> InputError:
    """The error for compressed data that is over `unpacked_limit`."""
    chosen = place.options.max_unpacked_mb
    limit = f"{chosen} MB" if chosen else f"{_FREE_BYTES // MB} MB and {_RATIO} times its own size"
    return place.error(
        None,
        f"it unpacks to more than the limit of {limit}",
        f"If you trust the file, unpack it yourself, or {setting('a larger max_unpacked_mb')}.",
    )


def too_long(place: Place, line: int | None, what: str) -> InputError:
    """The error for a line or a term that is over `LONGEST_TEXT`."""
    return place.error(
        line,
        f"{what} is longer than the limit of {LONGEST_TEXT // MB} MB",
        "Look for an unclosed quote or missing line breaks.",
    )


def too_deep(place: Place, line: int) -> InputError:
    """The error for brackets or elements that are over `DEEPEST_NESTING`."""
    return place.error(
        line,
        f"the nesting is deeper than the limit of {DEEPEST_NESTING} levels",
        "Give the inner nodes ids, and describe them at the top level.",
    )


def check_width(place: Place, line: int | None, columns: int) -> None:
    """Refuse a row of more than `MOST_COLUMNS`."""
    if columns > MOST_COLUMNS:
        raise place.error(
            line,
            f"there are {columns:,} columns, and the limit is {MOST_COLUMNS:,}",
            "Look for missing line breaks, or write one triple a line.",
        )
