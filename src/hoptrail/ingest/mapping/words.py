"""How tables, columns and foreign keys read in a question."""

from __future__ import annotations

import re
from collections.abc import Sequence

from hoptrail.english.inflection import heading_stem
from hoptrail.ingest.staging.tables import ForeignKey, StagedColumn, StagedTable
from hoptrail.ingest.tables.layout import headings
from hoptrail.ingest.tables.layout.headings import heading_key, heading_words

_KEY_WORDS = ("id", "key", "code", "no", "number", "nr")
_LINK_ENDINGS = (*_KEY_WORDS, "ids", "fk", "uuid", "guid", "ref")
_TABLE_MARKERS = ("tbl", "tb")
# What a junction table's name may hold besides the two tables that it joins.
_JOINING_WORDS = frozenset(
    {"and", "to", "x", "2", "map", "mapping", "link", "links", "rel", "xref", "join", "assoc"}
    | {"bridge", "junction"}
)
_SINGULAR_ENDINGS = (
    (r"people$", "person"),
    (r"children$", "child"),
    (r"\b(series|species|news)$", r"\1"),
    (r"\b(movie|cookie|tie|pie|calorie|cache|niche)s$", r"\1"),
    (r"(ss|x|ch|sh|zz|\bbus|status|campus)es$", r"\1"),
    (r"ies$", "y"),
    (r"(?<=\w[^\Wsui])s$", ""),
)


def type_words(name: str) -> str:
    """Return a table's name as people say it: "invoice line" for `tblInvoiceLine`."""
    first, *others = heading_words(name) or (name,)
    return " ".join(others if others and first in _TABLE_MARKERS else (first, *others))


def singular(words: str) -> str:
    """Return what one row is called: "order detail" for "order details"."""
    for ending, replacement in _SINGULAR_ENDINGS:
        if re.search(ending, words):
            return re.sub(ending, replacement, words)
    return words


def row_noun(table: StagedTable, key: StagedColumn | None, names: Sequence[StagedColumn]) -> str:
    """Return what a node table's rows are, by a heading such as `employee_id`, or by its name.

    The result is the id of their type, so this rule cannot change.
    """
    for column in (key, names[0] if len(names) == 1 else None):
        if column is None or heading_key(column.name) in (*headings.IDS, *headings.NAMES):
            continue
        words = heading_words(column.name)
        if words[1:] and words[-1] in (*_KEY_WORDS, "name", "title", "label"):
            return " ".join(words[:-1])
        if list(names) == [column]:  # and not a key such as `isbn`
            return " ".join(words)
    return headings.table_noun(table.name)


def column_words(column: StagedColumn, table_words: str) -> str:
    """Return how a column of values reads. A bare `id` takes its table's noun: "customer id"."""
    words = " ".join(heading_words(column.name)) or column.name
    return f"{singular(table_words)} id" if words == "id" else words


def link_words(key: ForeignKey) -> str:
    """Return how a foreign key reads: "support rep" for `SupportRepId`, or its target's noun."""
    noun = singular(type_words(key.target.name))
    if len(key.columns) > 1:
        # What the columns add to their targets' names is the role: "home" in `home_team_no`.
        known = {word for column in key.target_columns for word in heading_words(column.name)}
        known.update(noun.split(), type_words(key.target.name).split(), _LINK_ENDINGS)
        own = (word for column in key.columns for word in heading_words(column.name))
        return " ".join([*dict.fromkeys(word for word in own if word not in known), noun])
    words = list(heading_words(key.columns[0].name))
    if words and words[0] in ("id", "fk"):
        del words[0]
    if words and words[-1] in _LINK_ENDINGS:
        del words[-1]
    if len(words) == 1 and words[0].endswith("id"):  # `customerid`, as PostgreSQL folds it
        return noun if words[0][:-2] == noun.replace(" ", "") else words[0]
    return " ".join(words) or noun


def junction_words(table: StagedTable) -> tuple[ForeignKey, ForeignKey, str]:
    """Return the start and the end of a junction table's edges, and how they read.

    `PlaylistTrack` leads from a playlist to its "track", and `Has_Pet` from a student by "has pet".
    """
    start, end = sorted(table.foreign_keys, key=lambda key: table.columns.index(key.columns[0]))
    words = type_words(table.name).split()
    at_start, at_end = _place(start, words), _place(end, words)
    if start.target is not end.target and (
        (at_end and at_end.start == 0 and at_end.stop < len(words) and at_end != at_start)
        or (at_start and not at_end and at_start.stop == len(words) and at_start.start > 0)
    ):
        start, end, at_start = end, start, at_end
    if at_start and at_start.start == 0:
        words = words[at_start.stop :]
    rest = [word for word in words if word not in _JOINING_WORDS]
    nouns = (heading_stem(type_words(key.target.name).replace(" ", "")) for key in (start, end))
    own, other = nouns
    both = re.fullmatch(f"({re.escape(own)}\\w{{0,3}})?{re.escape(other)}", _stem(rest))
    return start, end, link_words(end) if both or not rest else " ".join(words)


def is_named_after(table: StagedTable, key: ForeignKey) -> bool:
    """Return whether a table's name holds that of a key's target, as `InvoiceLine` does."""
    return key.target is not table and _place(key, type_words(table.name).split()) is not None


def _place(key: ForeignKey, words: Sequence[str]) -> range | None:
    """Return the first stretch of some words that names a key's target."""
    noun = _stem(type_words(key.target.name).split())
    stretches = (range(a, b) for a in range(len(words)) for b in range(a + 1, len(words) + 1))
    return next((own for own in stretches if _stem(words[own.start : own.stop]) == noun), None)


def _stem(words: Sequence[str]) -> str:
    return heading_stem("".join(words))
