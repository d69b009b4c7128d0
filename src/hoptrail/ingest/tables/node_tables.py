"""Tables with one node a row: find the columns that give its id, its name and its type."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

from hoptrail.english.inflection import heading_stem
from hoptrail.ingest.files.messages import Origin, how_to_set, quote
from hoptrail.ingest.tables.cells import mostly_values
from hoptrail.ingest.tables.grid import Grid, Row
from hoptrail.ingest.tables.layout import headings
from hoptrail.ingest.tables.layout.headings import find_heading, heading_key, heading_words
from hoptrail.ingest.tables.layout.table import Table

_KEY_WORDS = ("id", "key", "code", "no", "number", "nr")
_CODES = ("code", "sku", "isbn", "ref", "number", "no")
_FIRST_NAMES = ("firstname", "givenname", "forename")
_LAST_NAMES = ("lastname", "familyname", "surname")
_MAX_MEAN_NAME_LENGTH = 100


@dataclass(eq=False)
class NodeTable:
    """A table with one node a row, held in memory.

    Attributes:
        header: The headings, with "" for a column that only numbers the rows.
        key: The column of ids. Without one, the names serve.
        name_columns: The column of names, or those of first and last names.
        type_column: The column that gives each row's type.
        ids: Each row's id as written.
        nodes: Each row's id in the graph, which `NodeIndex` fills in.
    """

    grid: Grid
    origin: Origin
    header: list[str]
    rows: list[Row]
    key: int | None = None
    name_columns: list[int] = field(default_factory=list)
    type_column: int | None = None
    ids: list[str] = field(default_factory=list)
    nodes: list[str] = field(default_factory=list)

    def column(self, col: int) -> list[str]:
        """Return the filled cells of a column."""
        return [cells[col] for _, cells in self.rows if cells[col]]

    @cached_property
    def names(self) -> list[str]:
        """Each row's name, or ""."""
        return [
            " ".join(filter(None, (cells[col] for col in self.name_columns)))
            for _, cells in self.rows
        ]

    @cached_property
    def noun(self) -> str:
        """What the rows are, by a heading such as `employee_id` or `film`, or the table's name."""
        for col in (self.key, self.name_columns[0] if len(self.name_columns) == 1 else None):
            if col is None or heading_key(self.header[col]) in (*headings.IDS, *headings.NAMES):
                continue
            words = heading_words(self.header[col])
            if words[1:] and words[-1] in (*_KEY_WORDS, "name", "title", "label"):
                return " ".join(words[:-1])
            if self.name_columns == [col]:  # and not a key such as `isbn`
                return " ".join(words)
        return headings.table_noun(self.grid.name)


def read_node_table(layout: Table, ends: set[str]) -> NodeTable:
    """Read a table's rows, and find their ids, names and types.

    Args:
        layout: A table that is no edge list.
        ends: What the edge lists call their nodes. A column of those is the table's key.

    Raises:
        InputError: An id is empty, or two rows give it different names.
    """
    table = NodeTable(layout.grid, layout.origin, list(layout.header), list(layout.rows()))
    _name_unheaded(table)
    options, header = table.origin.options, table.header
    chosen = 0 if table.grid.row_type else headings.find_column(header, options.id)
    table.key = _key_column(table, ends) if chosen is None else chosen
    others = headings.without(header, table.key)
    chosen = headings.find_column(header, options.type)
    table.type_column = _type_column(table, others) if chosen is None else chosen
    chosen = headings.find_column(header, options.name)
    table.name_columns = _name_columns(table, others) if chosen is None else [chosen]
    if table.key is None and len(table.name_columns) == 1:
        table.key = table.name_columns[0]
    _assign_ids(table)
    return table


def _name_unheaded(table: NodeTable) -> None:
    for col, heading in enumerate(table.header):
        if not heading or heading.startswith("Unnamed: "):
            cells = table.column(col)
            index = not any(table.header[:col]) or col == 0
            if not cells or (index and all(map(str.isdigit, cells))):
                table.header[col] = ""
            else:
                table.header[col] = "node" if index else f"column {col + 1}"


def _is_unique(table: NodeTable, col: int) -> bool:
    cells = table.column(col)
    return len(set(cells)) == len(cells) > 0.9 * len(table.rows)


def _key_column(table: NodeTable, ends: set[str]) -> int | None:
    header = table.header
    if (col := find_heading(header, headings.IDS)) is not None:
        return col
    stem = headings.stem_key(headings.table_noun(table.grid.name))
    words = list(map(heading_words, header))
    keys = [col for col, own in enumerate(words) if own[1:] and own[-1] in _KEY_WORDS]
    own = [col for col in keys if heading_stem("".join(words[col][:-1])) == stem]
    first = [col for col in keys if not any(header[:col]) and words[col][-1] == "id"]
    first += [col for col, own in enumerate(words[:1]) if "".join(own) in _CODES]
    known = [
        col
        for col, heading in enumerate(header)
        if heading and ends and 2 * len(ends.intersection(table.column(col))) > len(table.rows)
    ]
    unique = (col for col in (*own, *first, *known) if _is_unique(table, col))
    return next(unique, 0 if _label_column(table, header, 0) is not None else None)


def _label_column(table: NodeTable, header: list[str], col: int | None) -> int | None:
    """Return the column that names a column of IRIs, as `itemLabel` does `item`."""
    if col is None or not (heading := heading_key(table.header[col])):
        return None
    iris = table.rows and all("://" in cells[col] for _, cells in table.rows)
    return find_heading(header, [heading], ("label", "name")) if iris else None


def _type_column(table: NodeTable, others: list[str]) -> int | None:
    col, label = find_heading(others, headings.TYPES), find_heading(others, ["label"])
    if col is None and label is not None and find_heading(others, headings.NAMES) != label:
        col = label if len(set(table.column(label))) < len(table.column(label)) else None
    return None if col is None or mostly_values(set(table.column(col)), 0.5) else col


def _name_columns(table: NodeTable, others: list[str]) -> list[int]:
    others = headings.without(others, table.type_column)
    if (label := _label_column(table, others, table.key)) is not None:
        return [label]
    first, last = find_heading(others, _FIRST_NAMES), find_heading(others, _LAST_NAMES)
    col = find_heading(others, headings.NAMES[:-2])
    if col is None and first is not None and last is not None:
        return [first, last]  # before `title`, which is then a job's
    if (col := find_heading(others, headings.NAMES)) is not None:
        return [col]
    if table.key is not None and (
        table.grid.row_type
        or not any(char.isdigit() for char in "".join(table.column(table.key)[:20]))
    ):
        return [table.key]
    texts = [col for col, heading in enumerate(others) if heading and _could_name(table, col)]
    stem = headings.stem_key(table.grid.name)
    best = [col for col in texts if headings.stem_key(others[col]) == stem]
    best += [col for col in texts if heading_words(others[col])[-1:] in (("name",), ("title",))]
    if not best and len(texts) > 1 and any(table.header[: texts[0]]) and table.key is None:
        table.origin.warn(
            f"rows are named by the column {quote(others[texts[0]])}. "
            f"""To choose another, {how_to_set('name = "COLUMN"')}."""
        )
    return [*best, *texts][:1]


def _could_name(table: NodeTable, col: int) -> bool:
    cells = table.column(col)
    return (
        len(set(cells)) > 0.8 * len(table.rows)
        and sum(map(len, cells)) < _MAX_MEAN_NAME_LENGTH * len(cells)
        and not mostly_values(cells[:200], 0.5)
    )


def _assign_ids(table: NodeTable) -> None:
    """Give each row its id. Rows that repeat an id describe one node, but a name may be shared."""
    origin, key = table.origin, table.key
    by_name = key is None or (table.name_columns == [key] and not _has_stated_key(table))
    rows, names = [], []
    seen: dict[str, tuple[int, str]] = {}
    identical: set[tuple[str, ...]] = set()
    for number, (row, name) in enumerate(zip(table.rows, table.names, strict=True), 1):
        line, cells = row
        id = name if key is None else cells[key]
        if not id and key is not None:
            origin.reject_line(
                line,
                f"the column {quote(table.header[key])} is empty",
                "Fill it in, or remove the row.",
            )
            continue
        id = id or f"_:{table.grid.name or 'row'}.{number}"
        earlier, other = seen.setdefault(id, (line, name))
        if by_name and tuple(cells) in identical:
            continue
        if by_name:
            identical.add(tuple(cells))
        if earlier != line and by_name:
            remedy = how_to_set(f'id = "{table.header[table.name_columns[0]]}"')
            origin.warn(f"rows that share a name are read as two nodes. If they are one, {remedy}.")
            id = f"{id} (row {number})"
        elif name and other and name != other:
            cause = f"{quote(id)} is already the id of {quote(other)}, on {origin.unit} {earlier}"
            origin.reject_line(line, cause, "Give each node an id of its own.")
            continue
        rows.append(row)
        names.append(name)
        table.ids.append(id)
    table.rows, table.names = rows, names


def _has_stated_key(table: NodeTable) -> bool:
    """Return whether the format, an option or a heading says that the key column holds ids."""
    assert table.key is not None
    if table.grid.row_type or heading_key(table.header[table.key]) in headings.IDS:
        return True
    return headings.find_column(table.header, table.origin.options.id) is not None
