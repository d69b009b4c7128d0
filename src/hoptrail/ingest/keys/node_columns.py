"""Choose the id, name and type columns of a table that stands alone or beside edges.

Other files and stored models refer to such a table's rows by their ids, and a name serves as the
id where there is no other. To change one of these rules is to change ids.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from hoptrail.english.inflection import heading_stem
from hoptrail.ingest.files.messages import how_to_set, quote
from hoptrail.ingest.keys.matching import cell_text
from hoptrail.ingest.staging.database import Staging
from hoptrail.ingest.staging.tables import StagedColumn, StagedTable
from hoptrail.ingest.tables.cells import mostly_values
from hoptrail.ingest.tables.layout import headings
from hoptrail.ingest.tables.layout.headings import find_heading, heading_key, heading_words

_KEY_WORDS = ("id", "key", "code", "no", "number", "nr")
_CODES = ("code", "sku", "isbn", "ref", "number", "no")
_FIRST_NAMES = ("firstname", "givenname", "forename")
_LAST_NAMES = ("lastname", "familyname", "surname")
_MAX_MEAN_NAME_LENGTH = 100
_MAX_TYPES_EXAMINED = 10_000


@dataclass(frozen=True)
class NodeColumns:
    """The columns with a special part in a node table.

    Attributes:
        key: The column of ids, which may repeat. Where there is no other, the one of names.
        names: The column of names, or those of first and last names, or none.
        type: The column that gives each row's type.
        key_is_stated: The format, an option or a heading says that `key` holds ids.
        warnings: Messages about these choices, which are not yet logged.
    """

    key: StagedColumn | None
    names: tuple[StagedColumn, ...]
    type: StagedColumn | None
    key_is_stated: bool
    warnings: list[str] = field(default_factory=list)


def choose_node_columns(
    staging: Staging, table: StagedTable, ends: str | None = None, first_is_id: bool = False
) -> NodeColumns:
    """Return the columns that give a node table's ids, names and types.

    Args:
        staging: Holds the table.
        table: Its columns named "" are passed over. Its options `id`, `name` and `type` apply.
        ends: A query for what the edge lists call their nodes. A column of those is the key.
        first_is_id: The format says that the first column holds ids.
    """
    cells = _Cells(staging, table)
    options, header = table.origin.options, cells.header
    stated = 0 if first_is_id else headings.find_column(header, options.id)
    key = _key_column(cells, ends) if stated is None else stated
    others = headings.without(header, key)
    chosen = headings.find_column(header, options.type)
    type_column = _type_column(cells, others) if chosen is None else chosen
    others = headings.without(others, type_column)
    warnings: list[str] = []
    if (chosen := headings.find_column(header, options.name)) is not None:
        names = [chosen]
    else:
        names = _headed_names(cells, others, key, first_is_id)
        names = names or _text_names(cells, others, key, warnings)
    if key is None and len(names) == 1:
        key = names[0]
    return NodeColumns(
        None if key is None else table.columns[key],
        tuple(table.columns[col] for col in names),
        None if type_column is None else table.columns[type_column],
        key is not None and (stated is not None or heading_key(header[key]) in headings.IDS),
        warnings,
    )


class _Cells:
    """Answers questions about a table's filled cells, by the position of their column."""

    def __init__(self, staging: Staging, table: StagedTable) -> None:
        self._staging, self._table = staging, table
        self.name, self.rows = table.name, table.rows
        self.header = [column.name for column in table.columns]

    def aggregate(self, col: int, expression: str) -> float:
        """Return an SQL aggregate of a column's filled cells, each called `cell`; 0 for none."""
        return float(self._staging.run(f"SELECT {expression} FROM {self._of(col)}")[0][0] or 0)

    def first(self, col: int, count: int, distinct: bool = False) -> list[str]:
        """Return a column's first filled cells."""
        query = f"SELECT {'DISTINCT' * distinct} cell FROM {self._of(col)} LIMIT {count}"
        return [cell for (cell,) in self._staging.run(query)]

    def repeats(self, col: int) -> bool:
        """Return whether two filled cells of a column are the same."""
        return self.aggregate(col, "count(*) - count(DISTINCT cell)") > 0

    def _of(self, col: int) -> str:
        cell = cell_text(self._table.columns[col])
        return f"(SELECT {cell} AS cell FROM {self._table.sql} WHERE {cell} <> '')"


def _key_column(cells: _Cells, ends: str | None) -> int | None:
    header = cells.header
    if (col := find_heading(header, headings.IDS)) is not None:
        return col
    stem = headings.stem_key(headings.table_noun(cells.name))
    words = list(map(heading_words, header))
    keys = [col for col, own in enumerate(words) if own[1:] and own[-1] in _KEY_WORDS]
    named = [col for col in keys if heading_stem("".join(words[col][:-1])) == stem]
    named += [col for col in keys if not any(header[:col]) and words[col][-1] == "id"]
    named += [col for col, own in enumerate(words[:1]) if "".join(own) in _CODES]
    for col in named:
        if _is_unique(cells, col):
            return col
    among_ends = f"count(DISTINCT cell) FILTER (cell IN ({ends}))"
    for col, heading in enumerate(header if ends else ()):
        if heading and 2 * cells.aggregate(col, among_ends) > cells.rows and _is_unique(cells, col):
            return col
    return 0 if header and _label_column(cells, header, 0) is not None else None


def _is_unique(cells: _Cells, col: int) -> bool:
    return cells.aggregate(col, "count(*)") > 0.9 * cells.rows and not cells.repeats(col)


def _label_column(cells: _Cells, header: list[str], col: int | None) -> int | None:
    """Return the column that names a column of IRIs, as `itemLabel` does `item`."""
    if col is None or not (heading := heading_key(cells.header[col])):
        return None
    label = find_heading(header, [heading], ("label", "name"))
    if label is None or not cells.rows:
        return None
    return label if cells.aggregate(col, "count_if(contains(cell, '://'))") == cells.rows else None


def _type_column(cells: _Cells, others: list[str]) -> int | None:
    col, label = find_heading(others, headings.TYPES), find_heading(others, ["label"])
    if col is None and label is not None and find_heading(others, headings.NAMES) != label:
        col = label if cells.repeats(label) else None
    if col is None or mostly_values(cells.first(col, _MAX_TYPES_EXAMINED, distinct=True), 0.5):
        return None
    return col


def _headed_names(
    cells: _Cells, others: list[str], key: int | None, first_is_id: bool
) -> list[int]:
    """Return the columns whose headings say that they are names, or else a key of words."""
    if (label := _label_column(cells, others, key)) is not None:
        return [label]
    first, last = find_heading(others, _FIRST_NAMES), find_heading(others, _LAST_NAMES)
    col = find_heading(others, headings.NAMES[:-2])
    if col is None and first is not None and last is not None:
        return [first, last]  # before `title`, which is then a job's
    if (col := find_heading(others, headings.NAMES)) is not None:
        return [col]
    if key is not None and (
        first_is_id or not any(char.isdigit() for char in "".join(cells.first(key, 20)))
    ):
        return [key]
    return []


def _text_names(
    cells: _Cells, others: list[str], key: int | None, warnings: list[str]
) -> list[int]:
    """Return the best column of short texts that mostly differ, if there is one."""
    texts = [col for col, heading in enumerate(others) if heading and _could_name(cells, col)]
    stem = headings.stem_key(cells.name)
    best = [col for col in texts if headings.stem_key(others[col]) == stem]
    best += [col for col in texts if heading_words(others[col])[-1:] in (("name",), ("title",))]
    if not best and len(texts) > 1 and any(cells.header[: texts[0]]) and key is None:
        warnings.append(
            f"rows are named by the column {quote(others[texts[0]])}. "
            f"""To choose another, {how_to_set('name = "COLUMN"')}."""
        )
    return [*best, *texts][:1]


def _could_name(cells: _Cells, col: int) -> bool:
    return (
        not mostly_values(cells.first(col, 200), 0.5)
        and cells.aggregate(col, "avg(length(cell))") < _MAX_MEAN_NAME_LENGTH
        and cells.aggregate(col, "count(DISTINCT cell)") > 0.8 * cells.rows
    )
