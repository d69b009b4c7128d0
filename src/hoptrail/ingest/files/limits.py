"""Limits on the size and shape of input files. `docs/formats.md` states each of them."""

from __future__ import annotations

from hoptrail.errors import InputError
from hoptrail.ingest.files.messages import Origin, how_to_set

MB = 2**20
MAX_TEXT_BYTES = 16 * MB  # a table's line or row; a term of RDF; a text in XML or JSON-LD
MAX_COLUMNS = 16_384
MAX_LINES_IN_ROW = 10_000
MAX_NESTING = 100
MAX_ENTITY = 1_000  # the characters that an XML entity expands to
MAX_ID_BYTES = 64  # of a binary cell of Parquet or a frame. A longer one is a blob
BYTES_PER_CELL = 8  # the least that a cell of xlsx, or a row of Parquet, counts as when unpacked

_FREE_BYTES = 16 * MB
_RATIO = 200


def unpacked_limit(origin: Origin, packed: int) -> int:
    """Return how many bytes some compressed data may unpack to.

    Args:
        origin: Its `max_unpacked_mb` option replaces the default limit.
        packed: The compressed size in bytes.
    """
    if origin.options.max_unpacked_mb is not None:
        return origin.options.max_unpacked_mb * MB
    return _FREE_BYTES + _RATIO * packed


def too_large(origin: Origin) -> InputError:
    """Return the error for compressed data that is over `unpacked_limit`."""
    chosen = origin.options.max_unpacked_mb
    limit = f"{chosen} MB" if chosen else f"{_FREE_BYTES // MB} MB and {_RATIO} times its own size"
    return origin.error(
        f"it unpacks to more than the limit of {limit}",
        f"If you trust the file, unpack it yourself, or {how_to_set('a larger max_unpacked_mb')}.",
    )


def too_long(origin: Origin, what: str, line: int | None = None) -> InputError:
    """Return the error for text that is over `MAX_TEXT_BYTES`. `what` names it: "the line"."""
    return origin.error(
        f"{what} is longer than the limit of {MAX_TEXT_BYTES // MB} MB",
        "Look for an unclosed quote or missing line breaks.",
        line,
    )


def too_deep(origin: Origin, line: int) -> InputError:
    """Return the error for brackets or elements that nest deeper than `MAX_NESTING`."""
    return origin.error(
        f"the nesting is deeper than the limit of {MAX_NESTING} levels",
        "Give the inner nodes ids, and describe them at the top level.",
        line,
    )


def check_width(origin: Origin, columns: int, line: int | None = None) -> None:
    """Raise `InputError` for a row of more than `MAX_COLUMNS` columns."""
    if columns > MAX_COLUMNS:
        raise origin.error(
            f"there are {columns:,} columns, and the limit is {MAX_COLUMNS:,}",
            "Look for missing line breaks, or write one triple a line.",
            line,
        )
