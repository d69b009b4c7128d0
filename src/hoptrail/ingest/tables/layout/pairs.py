"""Recognise two columns of ids, under any headings or none, as the ends of edges."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence

from hoptrail.ingest.files.messages import how_to_set, quote
from hoptrail.ingest.tables.cells import looks_like_value, mostly_values
from hoptrail.ingest.tables.grid import Row, column_cells
from hoptrail.ingest.tables.layout import headings
from hoptrail.ingest.tables.layout.derived import derived_grid
from hoptrail.ingest.tables.layout.headings import heading_key, heading_words
from hoptrail.ingest.tables.layout.table import EdgeColumns, Table

_ID_WORDS = {"id", "ids", "key", "uid", "uuid"}
# These tell two headings of one noun apart: `user_a` and `user_b`.
_SIDES = {
    *("a", "b", "i", "j", "u", "v", "one", "two", "first", "second", "left", "right", "other"),
    *("from", "to", "src", "dst", "dest", "source", "target", "start", "end", "co"),
}
# What one node is to another of its own kind.
_ROLE = re.compile(
    r"friend|follow(er|ee|ed|ing|s)?|parent|child|manager|boss|supervisor|mentor|mentee|spouse"
    r"|cit(ing|ed|er|es)|referenced?|sender|receiver|recipient|calle[re]|winner|loser|neighbou?r"
    r"|partner|contact|collaborator|related|similar|predecessor|successor|prerequisite|origin"
    r"|destination|ego|alter|trust(er|or|ee)|pay[e]?[re]|depend(ent|ency)"
)
_WEIGHTS = ("weight", "strength", "score", "count", "rating", "distance", "similarity", "sign")
_DIGITS = re.compile(r"\d+")
_MAX_OTHER_COLUMNS = 3
_SHORTEST_TIMESTAMP = 9


def heads_pair(header: Sequence[str], below: Sequence[list[str]]) -> bool:
    """Return whether a row starts with the headings of two ends, such as `author1` and `author2`.

    Args:
        header: It may instead be the first edge, as `user1,user2` is above `user3,user4`.
        below: The rows under it.
    """
    cols = [col for col, heading in enumerate(header) if heading]
    if len(cols) < 2 or any(looks_like_value(header[col]) for col in cols):
        return False
    first, second = (header[col] for col in cols[:2])
    cells = [cell for col in cols[:2] for cell in column_cells(below, col)]
    if {first, second} & {*cells} or spelled_alike([first, second], cells):
        return False
    has_ids = _is_id(first) and _is_id(second)
    return bool(cells) and (
        has_ids or _are_twins(first, second) or _count_roles(first, second) == 2
    )


def spelled_alike(texts: Collection[str], others: Collection[str]) -> bool:
    """Return whether each of some texts differs from another only in digits, as `n1` from `n2`.

    Args:
        texts: Each needs a digit.
        others: Those that they are compared with.
    """
    shapes = {_DIGITS.sub("0", text) for text in others}
    return all(_DIGITS.search(text) and _DIGITS.sub("0", text) in shapes for text in texts)


def ends_in_weight(first: set[str], middle: set[str], last: set[str]) -> bool:
    """Return whether three columns with no header are two nodes and a weight, and no triple.

    Args:
        first: The distinct cells of the first column.
        middle: Those of the second, which would be a triple's relations.
        last: Those of the third.
    """
    if not mostly_values(last, 1):
        return False
    if not mostly_values(middle, 1):
        return 3 * len(middle & first) >= len(middle) or spelled_alike(middle, first)
    # Triples may number their relations, which are then far fewer than their objects.
    is_whole = all(cell.isdigit() and len(cell) < _SHORTEST_TIMESTAMP for cell in last)
    return any("." in cell for cell in last) or (
        mostly_values(first, 1) and not (is_whole and 2 * len(middle) <= len(last))
    )


def pair_columns(table: Table) -> EdgeColumns | None:
    """Return the ends of a plain table that is two columns of ids, with at most a few details.

    Args:
        table: An option that chooses its id, name or links keeps it a table of nodes.
    """
    options, header = table.origin.options, table.header
    cols = [col for col, own in enumerate(header) if own and not own.startswith("Unnamed: ")]
    if options.id or options.name or options.links or not 0 <= len(cols) - 2 <= _MAX_OTHER_COLUMNS:
        return None
    subject, target, *others = cols
    rows = [cells for line, cells in table.grid.sample if line >= table.start and cells != header]
    starts, ends = column_cells(rows, subject), column_cells(rows, target)
    if not len(starts) == len(ends) == len(rows) > 0 or not all(map(_could_be_id, starts + ends)):
        return None
    rest = headings.without(header, subject, target)
    if headings.find_heading(rest, (*headings.IDS, *headings.NAMES[:-1])) is not None:
        return None
    relation = headings.relation_column(rest)
    if relation is not None and mostly_values(column_cells(rows, relation), 0.5):
        relation = None
    found = EdgeColumns(subject, relation, target)
    first, second = header[subject], header[target]
    if _are_twins(first, second):
        return found
    details = [col for col in others if col != relation]
    if not all(mostly_values(column_cells(rows, col), 0.8) for col in details):
        return None
    is_keyed = len(set(starts)) == len(starts)
    if is_keyed and (
        heading_key(first) in (*headings.IDS, *headings.NAMES)
        or set(ends) <= set(starts)  # a link to other rows, such as each one's manager
        or not all(heading_key(header[col]) in _WEIGHTS for col in details)
    ):
        return None
    if (_is_id(first) and _is_id(second)) or _count_roles(first, second) == 2:
        return found
    is_shared = 4 * len(set(starts) & set(ends)) >= min(len(set(starts)), len(set(ends)))
    is_numbered = mostly_values(ends, 0.5) and not _count_roles(first, second)
    return found if is_shared and not is_numbered else None


def as_edges(table: Table, ends: EdgeColumns) -> Table:
    """Return a table of pairs as an edge list. Numbers of two kinds of thing get their nouns.

    Args:
        table: Under `user_id,film_id`, the row `1,1` joins two nodes: "user 1" and "film 1".
        ends: From `pair_columns`.
    """
    cols = ends.subject, ends.object
    first, second = (table.header[col] for col in cols)
    rows = [cells for line, cells in table.grid.sample if line >= table.start]
    is_numbered = all(mostly_values(column_cells(rows, col), 0.5) for col in cols)
    nouns = [" ".join(_noun(heading)) for heading in (first, second)]
    if not (is_numbered and all(nouns)) or _are_twins(first, second) or _count_roles(first, second):
        return Table(table.grid, table.header, table.start, ends=ends)
    choice = how_to_set(f'subject = "{first}" and object = "{second}"')
    table.origin.warn(
        f"{quote(first)} and {quote(second)} are read as ids of two kinds of thing, such as "
        f"{quote(f'{nouns[0]} {rows[0][cols[0]]}')}. If one number is one node in both, {choice}.",
        needs_decision=True,
    )

    def prefixed() -> Iterator[Row]:
        for line, cells in table.rows():
            own = dict(zip(cols, nouns, strict=True))
            yield line, [f"{own[at]} {c}" if c and at in own else c for at, c in enumerate(cells)]

    return Table(derived_grid(table.grid, prefixed), table.header, table.start, ends=ends)


def _could_be_id(cell: str) -> bool:
    return cell.isdigit() or not looks_like_value(cell)


def _words(heading: str) -> list[str]:
    """Return a heading's words without their digits."""
    return [word for own in heading_words(heading) if (word := _DIGITS.sub("", own))]


def _is_id(heading: str) -> bool:
    return not _ID_WORDS.isdisjoint(_words(heading))


def _noun(heading: str) -> list[str]:
    return [word for word in _words(heading) if word not in _ID_WORDS and word not in _SIDES]


def _are_twins(first: str, second: str) -> bool:
    """Return whether two headings have one noun, as `author_id` and `coauthor_id` do."""
    one, other = ("".join(_noun(heading)) for heading in (first, second))
    if other == f"co{one}":
        return True
    bare = [
        [word for word in heading_words(own) if word not in _ID_WORDS] for own in (first, second)
    ]
    return one == other and bare[0] != bare[1] and any(bare)


def _count_roles(first: str, second: str) -> int:
    """Return how many of two headings name a role, such as `follower`."""
    return sum(any(map(_ROLE.fullmatch, _words(heading))) for heading in (first, second))
