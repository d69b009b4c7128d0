"""A table with one row for each thing: which columns identify, name and classify its rows."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

from hoptrail.graph.readers import headings
from hoptrail.graph.readers.cells import mostly_values
from hoptrail.graph.readers.grid import Row
from hoptrail.graph.readers.headings import find_column, first_of, heading_words, singular, squeezed
from hoptrail.graph.readers.notes import quote, setting
from hoptrail.graph.readers.table import Table

_KEY_WORDS = ("id", "key", "code", "no", "number", "nr")
_CODES = ("code", "sku", "isbn", "ref", "number", "no")
_FIRST_NAMES = ("firstname", "givenname", "forename")
_LAST_NAMES = ("lastname", "familyname", "surname")
_LONGEST_NAME = 100


@dataclass(eq=False)
class Things:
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
    kind: int | None = None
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
            if at is None or squeezed(self.header[at]) in (*headings.IDS, *headings.NAMES):
                continue
            words = heading_words(self.header[at])
            if words[1:] and words[-1] in (*_KEY_WORDS, "name", "title", "label"):
                return " ".join(words[:-1])
            if self.naming == [at]:  # and not a key such as `isbn`
                return " ".join(words)
        return headings.subject_matter(self.table.grid.name)


def read_things(table: Table, ends: set[str]) -> Things:
    """A table's rows and their ids.

    Args:
        ends: What the edge lists call their nodes. A column of those is the table's key.
    """
    things = Things(table, list(table.header), list(table.rows()))
    _name_unheaded(things)
    options, header = table.place.options, things.header
    things.key = 0 if table.grid.holds else _or(find_column(header, options.id), _key(things, ends))
    others = ["" if at == things.key else heading for at, heading in enumerate(header)]
    things.kind = _or(find_column(header, options.type), _kind(things, others))
    chosen = find_column(header, options.name)
    things.naming = _naming(things, others) if chosen is None else [chosen]
    if things.key is None and len(things.naming) == 1:
        things.key = things.naming[0]
    _identify(things)
    return things


def _or(chosen: int | None, usual: int | None) -> int | None:
    return usual if chosen is None else chosen


def _name_unheaded(things: Things) -> None:
    for at, heading in enumerate(things.header):
        if not heading or heading.startswith("Unnamed: "):
            cells = things.column(at)
            index = not any(things.header[:at]) or at == 0
            if not cells or (index and all(map(str.isdigit, cells))):
                things.header[at] = ""
            else:
                things.header[at] = "node" if index else f"column {at + 1}"


def _is_unique(things: Things, at: int) -> bool:
    cells = things.column(at)
    return len(set(cells)) == len(cells) > 0.9 * len(things.rows)


def _key(things: Things, ends: set[str]) -> int | None:
    header = things.header
    if (at := first_of(header, headings.IDS)) is not None:
        return at
    matter = singular(squeezed(headings.subject_matter(things.table.grid.name)))
    words = list(map(heading_words, header))
    keys = [at for at, own in enumerate(words) if own[1:] and own[-1] in _KEY_WORDS]
    own = [at for at in keys if singular("".join(words[at][:-1])) == matter]
    first = [at for at in keys if not any(header[:at]) and words[at][-1] == "id"]
    first += [at for at, own in enumerate(words[:1]) if "".join(own) in _CODES]
    known = [
        at
        for at, heading in enumerate(header)
        if heading and ends and 2 * len(ends.intersection(things.column(at))) > len(things.rows)
    ]
    unique = (at for at in (*own, *first, *known) if _is_unique(things, at))
    return next(unique, 0 if _label_of(things, header, 0) is not None else None)


def _label_of(things: Things, header: list[str], at: int | None) -> int | None:
    """The column that names a column of IRIs, as `itemLabel` does `item` in a query's results."""
    if at is None or not (heading := squeezed(things.header[at])):
        return None
    iris = things.rows and all("://" in cells[at] for _, cells in things.rows)
    return first_of(header, [heading], ("label", "name")) if iris else None


def _kind(things: Things, others: list[str]) -> int | None:
    at, label = first_of(others, headings.KINDS), first_of(others, ["label"])
    if at is None and label is not None and first_of(others, headings.NAMES) != label:
        at = label if len(set(things.column(label))) < len(things.column(label)) else None
    return None if at is None or mostly_values(set(things.column(at)), 0.5) else at


def _naming(things: Things, others: list[str]) -> list[int]:
    others = ["" if at == things.kind else heading for at, heading in enumerate(others)]
    if (label := _label_of(things, others, things.key)) is not None:
        return [label]
    first, last = first_of(others, _FIRST_NAMES), first_of(others, _LAST_NAMES)
    at = first_of(others, headings.NAMES[:-2])
    if at is None and first is not None and last is not None:
        return [first, last]  # before `title`, which is then a job's
    if (at := _or(at, first_of(others, headings.NAMES))) is not None:
        return [at]
    if things.key is not None and (
        things.table.grid.holds
        or not any(char.isdigit() for char in "".join(things.column(things.key)[:20]))
    ):
        return [things.key]
    texts = [at for at, heading in enumerate(others) if heading and _could_name(things, at)]
    matter = singular(squeezed(things.table.grid.name))
    best = [at for at in texts if singular(squeezed(others[at])) == matter]
    best += [at for at in texts if heading_words(others[at])[-1:] in (("name",), ("title",))]
    if not best and len(texts) > 1 and any(things.header[: texts[0]]) and things.key is None:
        things.table.place.warn(
            None,
            f"rows are named by the column {quote(others[texts[0]])}. "
            f"""To choose another, {setting('name = "COLUMN"')}.""",
        )
    return [*best, *texts][:1]


def _could_name(things: Things, at: int) -> bool:
    cells = things.column(at)
    return (
        len(set(cells)) > 0.8 * len(things.rows)
        and sum(map(len, cells)) < _LONGEST_NAME * len(cells)
        and not mostly_values(cells[:200], 0.5)
    )


def _identify(things: Things) -> None:
    """Give each row its id. Rows that repeat an id describe one thing, but a name may be shared."""
    place, key = things.table.place, things.key
    by_name = key is None or (things.naming == [key] and not _is_stated(things))
    rows, names = [], []
    seen: dict[str, tuple[int, str]] = {}
    identical: set[tuple[str, ...]] = set()
    for number, (row, name) in enumerate(zip(things.rows, things.names, strict=True), 1):
        line, cells = row
        id = name if key is None else cells[key]
        if not id and key is not None:
            place.broken(
                line,
                f"the column {quote(things.header[key])} is empty",
                "Fill it in, or remove the row.",
            )
            continue
        id = id or f"_:{things.table.grid.name or 'row'}.{number}"
        earlier, other = seen.setdefault(id, (line, name))
        if by_name and tuple(cells) in identical:
            continue
        if by_name:
            identical.add(tuple(cells))
        if earlier != line and by_name:
            place.warn(
                None,
                "rows that share a name are read as different things. "
                f"""If they are one, {setting(f'id = "{things.header[things.naming[0]]}"')}.""",
            )
            id = f"{id} (row {number})"
        elif name and other and name != other:
            cause = f"{quote(id)} is already the id of {quote(other)}, on {place.unit} {earlier}"
            place.broken(line, cause, "Give each thing an id of its own.")
            continue
        rows.append(row)
        names.append(name)
        things.ids.append(id)
    things.rows, things.names = rows, names


def _is_stated(things: Things) -> bool:
    """Whether the format, an option or a heading says that the key column holds ids."""
    assert things.key is not None
    chosen = find_column(things.header, things.table.place.options.id) is not None
    return (
        chosen
        or bool(things.table.grid.holds)
        or squeezed(things.header[things.key]) in headings.IDS
    )
