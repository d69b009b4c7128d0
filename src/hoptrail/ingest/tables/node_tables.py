"""A table with one row for each thing: which columns identify, name and classify its rows."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

from hoptrail.ingest.files.messages import how_to_set, quote
from hoptrail.ingest.tables.cells import mostly_values
from hoptrail.ingest.tables.grid import Row
from hoptrail.ingest.tables.layout import headings
from hoptrail.ingest.tables.layout.headings import (
    find_column,
    find_heading,
    heading_key,
    heading_words,
    word_stem,
)
from hoptrail.ingest.tables.layout.table import Table

_KEY_WORDS = ("id", "key", "code", "no", "number", "nr")
_CODES = ("code", "sku", "isbn", "ref", "number", "no")
_FIRST_NAMES = ("firstname", "givenname", "forename")
_LAST_NAMES = ("lastname", "familyname", "surname")
_LONGEST_NAME = 100


@dataclass(eq=False)
class NodeTable:
    """A node table or a plain table.

    Attributes:
        header: The headings, with "" for a column that only numbers the rows.
        key: The column of ids. Without one, the names serve.
        naming: The column of names, or those of first and last names.
        ids: Each row's id as written, and `nodes` its id in the graph.
    """

    table: Table
    header: list[str]
    rows: list[Row]
    key: int | None = None
    naming: list[int] = field(default_factory=list)
    type_column: int | None = None
    ids: list[str] = field(default_factory=list)
    nodes: list[str] = field(default_factory=list)

    def column(self, at: int) -> list[str]:
        """The filled cells of a column."""
        return [cells[at] for _, cells in self.rows if cells[at]]

    @cached_property
    def names(self) -> list[str]:
        """Each row's name, or ""."""
        return [" ".join(filter(None, (cells[at] for at in self.naming))) for _, cells in self.rows]

    @cached_property
    def noun(self) -> str:
        """What the rows are, by a heading such as `employee_id` or `film`, or the table's name."""
        for at in (self.key, self.naming[0] if len(self.naming) == 1 else None):
            if at is None or heading_key(self.header[at]) in (*headings.IDS, *headings.NAMES):
                continue
            words = heading_words(self.header[at])
            if words[1:] and words[-1] in (*_KEY_WORDS, "name", "title", "label"):
                return " ".join(words[:-1])
            if self.naming == [at]:  # and not a key such as `isbn`
                return " ".join(words)
        return headings.table_noun(self.table.grid.name)


def read_node_table(table: Table, ends: set[str]) -> NodeTable:
    """A table's rows and their ids.

    Args:
        ends: What the edge lists call their nodes. A column of those is the table's key.
    """
    node_table = NodeTable(table, list(table.header), list(table.rows()))
    _name_unheaded(node_table)
    options, header = table.origin.options, node_table.header
    node_table.key = (
        0 if table.grid.holds else _or(find_column(header, options.id), _key(node_table, ends))
    )
    others = ["" if at == node_table.key else heading for at, heading in enumerate(header)]
    node_table.type_column = _or(find_column(header, options.type), _kind(node_table, others))
    chosen = find_column(header, options.name)
    node_table.naming = _naming(node_table, others) if chosen is None else [chosen]
    if node_table.key is None and len(node_table.naming) == 1:
        node_table.key = node_table.naming[0]
    _identify(node_table)
    return node_table


def _or(chosen: int | None, usual: int | None) -> int | None:
    return usual if chosen is None else chosen


def _name_unheaded(node_table: NodeTable) -> None:
    for at, heading in enumerate(node_table.header):
        if not heading or heading.startswith("Unnamed: "):
            cells = node_table.column(at)
            index = not any(node_table.header[:at]) or at == 0
            if not cells or (index and all(map(str.isdigit, cells))):
                node_table.header[at] = ""
            else:
                node_table.header[at] = "node" if index else f"column {at + 1}"


def _is_unique(node_table: NodeTable, at: int) -> bool:
    cells = node_table.column(at)
    return len(set(cells)) == len(cells) > 0.9 * len(node_table.rows)


def _key(node_table: NodeTable, ends: set[str]) -> int | None:
    header = node_table.header
    if (at := find_heading(header, headings.IDS)) is not None:
        return at
    matter = word_stem(heading_key(headings.table_noun(node_table.table.grid.name)))
    words = list(map(heading_words, header))
    keys = [at for at, own in enumerate(words) if own[1:] and own[-1] in _KEY_WORDS]
    own = [at for at in keys if word_stem("".join(words[at][:-1])) == matter]
    first = [at for at in keys if not any(header[:at]) and words[at][-1] == "id"]
    first += [at for at, own in enumerate(words[:1]) if "".join(own) in _CODES]
    known = [
        at
        for at, heading in enumerate(header)
        if heading
        and ends
        and 2 * len(ends.intersection(node_table.column(at))) > len(node_table.rows)
    ]
    unique = (at for at in (*own, *first, *known) if _is_unique(node_table, at))
    return next(unique, 0 if _label_of(node_table, header, 0) is not None else None)


def _label_of(node_table: NodeTable, header: list[str], at: int | None) -> int | None:
    """The column that names a column of IRIs, as `itemLabel` does `item` in a query's results."""
    if at is None or not (heading := heading_key(node_table.header[at])):
        return None
    iris = node_table.rows and all("://" in cells[at] for _, cells in node_table.rows)
    return find_heading(header, [heading], ("label", "name")) if iris else None


def _kind(node_table: NodeTable, others: list[str]) -> int | None:
    at, label = find_heading(others, headings.TYPES), find_heading(others, ["label"])
    if at is None and label is not None and find_heading(others, headings.NAMES) != label:
        at = label if len(set(node_table.column(label))) < len(node_table.column(label)) else None
    return None if at is None or mostly_values(set(node_table.column(at)), 0.5) else at


def _naming(node_table: NodeTable, others: list[str]) -> list[int]:
    others = ["" if at == node_table.type_column else heading for at, heading in enumerate(others)]
    if (label := _label_of(node_table, others, node_table.key)) is not None:
        return [label]
    first, last = find_heading(others, _FIRST_NAMES), find_heading(others, _LAST_NAMES)
    at = find_heading(others, headings.NAMES[:-2])
    if at is None and first is not None and last is not None:
        return [first, last]  # before `title`, which is then a job's
    if (at := _or(at, find_heading(others, headings.NAMES))) is not None:
        return [at]
    if node_table.key is not None and (
        node_table.table.grid.holds
        or not any(char.isdigit() for char in "".join(node_table.column(node_table.key)[:20]))
    ):
        return [node_table.key]
    texts = [at for at, heading in enumerate(others) if heading and _could_name(node_table, at)]
    matter = word_stem(heading_key(node_table.table.grid.name))
    best = [at for at in texts if word_stem(heading_key(others[at])) == matter]
    best += [at for at in texts if heading_words(others[at])[-1:] in (("name",), ("title",))]
    if (
        not best
        and len(texts) > 1
        and any(node_table.header[: texts[0]])
        and node_table.key is None
    ):
        node_table.table.origin.warn(
            None,
            f"rows are named by the column {quote(others[texts[0]])}. "
            f"""To choose another, {how_to_set('name = "COLUMN"')}.""",
        )
    return [*best, *texts][:1]


def _could_name(node_table: NodeTable, at: int) -> bool:
    cells = node_table.column(at)
    return (
        len(set(cells)) > 0.8 * len(node_table.rows)
        and sum(map(len, cells)) < _LONGEST_NAME * len(cells)
        and not mostly_values(cells[:200], 0.5)
    )


def _identify(node_table: NodeTable) -> None:
    """Give each row its id. Rows that repeat an id describe one thing, but a name may be shared."""
    origin, key = node_table.table.origin, node_table.key
    by_name = key is None or (node_table.naming == [key] and not _is_stated(node_table))
    rows, names = [], []
    seen: dict[str, tuple[int, str]] = {}
    identical: set[tuple[str, ...]] = set()
    for number, (row, name) in enumerate(zip(node_table.rows, node_table.names, strict=True), 1):
        line, cells = row
        id = name if key is None else cells[key]
        if not id and key is not None:
            origin.reject_line(
                line,
                f"the column {quote(node_table.header[key])} is empty",
                "Fill it in, or remove the row.",
            )
            continue
        id = id or f"_:{node_table.table.grid.name or 'row'}.{number}"
        earlier, other = seen.setdefault(id, (line, name))
        if by_name and tuple(cells) in identical:
            continue
        if by_name:
            identical.add(tuple(cells))
        if earlier != line and by_name:
            origin.warn(
                None,
                "rows that share a name are read as different things. "
                f"""If they are one, {how_to_set(f'id = "{node_table.header[node_table.naming[0]]}"')}.""",
            )
            id = f"{id} (row {number})"
        elif name and other and name != other:
            cause = f"{quote(id)} is already the id of {quote(other)}, on {origin.unit} {earlier}"
            origin.reject_line(line, cause, "Give each thing an id of its own.")
            continue
        rows.append(row)
        names.append(name)
        node_table.ids.append(id)
    node_table.rows, node_table.names = rows, names


def _is_stated(node_table: NodeTable) -> bool:
    """Whether the format, an option or a heading says that the key column holds ids."""
    assert node_table.key is not None
    chosen = find_column(node_table.header, node_table.table.origin.options.id) is not None
    return (
        chosen
        or bool(node_table.table.grid.holds)
        or heading_key(node_table.header[node_table.key]) in headings.IDS
    )
