"""Work out a grid's layout: where its header is, and whether its rows are edges or nodes."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import median_high

from hoptrail.ingest.files.messages import how_to_set, quote
from hoptrail.ingest.tables.cells import looks_like_value, mostly_values, relation_share
from hoptrail.ingest.tables.grid import Grid, Row, column_cells, used_width
from hoptrail.ingest.tables.layout import headings
from hoptrail.ingest.tables.layout.headings import end_column, find_column, find_heading, without
from hoptrail.ingest.tables.layout.pairs import ends_in_weight, heads_pair, spelled_alike
from hoptrail.ingest.tables.layout.table import EdgeColumns, Table

MAX_TITLE_ROWS = 30
_ROLES = ("subject", "relation", "object")
_WORDS = re.compile(r"[^\W\d]{2}[^\d]*")
_ADD_HEADER = "Add a first line that names the columns, such as subject,relation,object"
_DIGIT = re.compile(r"\d")
_YEAR = re.compile(r"(19|20)\d\d(-\d\d)*")
_TIMESTAMP = re.compile(r"\d{9,13}(\.\d+)?")
_ENOUGH_ROWS = 4
_MANY_NODES = 50


def find_layout(grid: Grid, headed: bool = False) -> Table:
    """Return a grid's layout, by the options, or else by its headings, or else by its cells.

    Args:
        grid: Only its sample is read.
        headed: The grids beside it show that it has a header.

    Raises:
        InputError: The grid is empty, or its layout is ambiguous.
    """
    sample, options = grid.sample, grid.origin.options
    if grid.row_type:
        ends = EdgeColumns(0, 1, 2) if grid.row_type == "edges" else None
        return Table(grid, sample[0][1], sample[0][0] + 1, ends=ends)
    if not sample:
        raise grid.origin.error("it is empty", "Add lines of subject, relation and object.")
    if options.header is False:
        return _table_without_header(grid)
    for top in range(min(len(sample), MAX_TITLE_ROWS)):
        line, cells = sample[top]
        below = [row for _, row in sample[top + 1 :]]
        ends = _chosen_ends(grid, cells, below, named=True) or _usual_ends(cells, below)
        if ends or not _is_title(cells, below):
            break
    chosen = (options.id, options.name, options.type)
    named = any(isinstance(name, str) and find_column(cells, name) is not None for name in chosen)
    is_headed = headed or ends or named or options.header or heads_pair(cells, below)
    if not (is_headed or _is_header(grid, sample[top:])):
        return _table_without_header(grid)
    if any(_filled(above) > 1 for _, above in sample[:top]):
        title = quote(" ".join(filter(None, sample[0][1])))
        message = f"this is the header, so the rows above, from {title}, are left out."
        grid.origin.warn(message, line)
    table = Table(grid, cells[: used_width(cells)], line + 1)
    if named and ends and headings.heading_key(cells[ends.subject]) in headings.WEAK_ENDS:
        ends = None
    table.ends = _chosen_ends(grid, table.header, below, named=False) or ends
    return table


def is_tabular(grid: Grid) -> bool:
    """Return whether a grid has columns. Lines of prose have none, or a comma here and there."""
    rows = [cells for _, cells in grid.sample]
    split = sum(len(cells) > 1 for cells in rows)
    return any(_filled(cells) > 1 for cells in rows) and 2 * split >= len(rows)


def _filled(cells: Sequence[str]) -> int:
    return len(cells) - cells.count("")


def _is_title(cells: list[str], below: Sequence[list[str]]) -> bool:
    """Return whether a row is a title, a detail of the export, or names groups of columns."""
    if not below or max(map(_filled, below)) <= _filled(cells):
        return False
    usual = median_high(map(_filled, below[len(below) // 2 :]))
    # pandas leaves the heading of its index column empty.
    indexed = not cells[0] and len(cells) == usual == 3
    if _filled(cells) == 1 or (_filled(cells) == 2 and usual > 2 and not indexed):
        return True
    if len(cells) > 1 and cells[0].endswith(":"):
        return True
    gaps = any(under and not cell for cell, under in zip(cells[1:], below[0][1:], strict=False))
    return gaps and _filled(below[0]) >= usual and not any(map(looks_like_value, below[0]))


def _chosen_ends(
    grid: Grid, header: list[str], below: Sequence[list[str]], named: bool
) -> EdgeColumns | None:
    """Return the columns that the options choose. With `named`, one must be by heading."""
    options = grid.origin.options
    given = [options.subject, options.relation, options.object]
    found = [find_column(header, column) for column in given]
    # In a folder, the options are for the tables that have their columns.
    if not any(given) or found.count(None) > given.count(None):
        return None
    if named and not any(isinstance(column, str) for column in given):
        return None
    subject, relation, target = found
    others = without(header, *found)
    subject = end_column(others, headings.SUBJECTS) if subject is None else subject
    target = end_column(others, headings.OBJECTS) if target is None else target
    spare = [col for col, cell in enumerate(without(header, subject, relation, target)) if cell]
    subject, target = _fill_ends(grid, subject, relation, target, spare)
    if relation is None:
        relation = _relation(header, below, subject, target)
    return EdgeColumns(subject, relation, target)


def _fill_ends(
    grid: Grid, subject: int | None, relation: int | None, target: int | None, spare: list[int]
) -> tuple[int, int]:
    """Return the subject's and the object's columns, taking a missing one out of `spare`."""
    subject = spare.pop(0) if subject is None and spare else subject
    target = spare.pop() if target is None and spare else target
    if subject is None or target is None or len({subject, relation, target}) < 3:
        raise grid.origin.error(
            "the options do not leave the subject and the object a column each",
            f"Check them, and {how_to_set('both subject and object')}.",
        )
    return subject, target


def _usual_ends(header: list[str], below: Sequence[list[str]]) -> EdgeColumns | None:
    """Return an edge list's columns by their usual headings, or None if this is no such header."""
    subject, target = end_column(header, headings.SUBJECTS), end_column(header, headings.OBJECTS)
    if subject is None or target is None:
        return _ends_beside_relation(header, below)
    relation = _relation(header, below, subject, target)
    stated = relation is not None and headings.relation_column([header[relation]]) is not None
    ends = [header[subject], header[target]]
    recurs = relation is not None and header[relation] in column_cells(below, relation)
    if relation is not None and not stated and (recurs or min(map(len, ends)) == 1):
        return None  # a triple, whose nodes happen to be called s and t, or start and end
    if {headings.heading_words(end)[0] for end in ends} & headings.WEAK_ENDS:
        starts = column_cells(below, subject)
        dated = mostly_values(starts, 0.5) and not all(map(str.isdigit, starts))
        named = find_heading(header, headings.NAMES[:-1]) is not None
        if dated or named or (_filled(header) > 3 and not stated):
            return None
    return EdgeColumns(subject, relation, target)


def _ends_beside_relation(header: list[str], below: Sequence[list[str]]) -> EdgeColumns | None:
    """Return the columns under a header such as (entity, attribute, value)."""
    relation = find_heading(header, headings.RELATIONS[:7])
    name = find_heading(header, ("name", "fullname", "title"))
    if (
        relation is None
        or _filled(header) != 3
        or header[relation] in column_cells(below, relation)
    ):
        return None
    subject, target = (col for col, cell in enumerate(header) if cell and col != relation)
    if headings.heading_key(header[subject]) in ("value", *headings.OBJECTS):
        subject, target = target, subject
    if name is not None and headings.heading_key(header[target]) != "value":
        return None
    return EdgeColumns(subject, relation, target)


def _relation(
    header: list[str], below: Sequence[list[str]], subject: int, target: int
) -> int | None:
    others = without(header[:100], subject, target)
    for col in range(len(others)) if below else ():
        if all(cell.lower() in headings.DIRECTIONS for cell in column_cells(below, col)):
            others[col] = ""
    found = headings.relation_column(others)
    if found is None and _filled(header) == 3 and _filled(others) == 1:
        col = others.index(max(others))
        return None if mostly_values(set(column_cells(below, col)), 0.5) else col
    return found


def _is_header(grid: Grid, rows: Sequence[Row]) -> bool:
    """Return whether the first of some rows holds headings, though not those of an edge list.

    Raises:
        InputError: It could as well be a header as a triple.
    """
    (line, first), *rest = rows
    used = [col for col, cell in enumerate(first) if cell]
    names = [first[col] for col in used]
    below = [cells for _, cells in rest if len(cells) > used[-1] and cells != first]
    columns = [column_cells(below, col) for col in used]
    keyed = has_key_heading(names) or names[1:2] == [f"{names[0]}Label"]
    if len(used) < 2 or any(name in column for name, column in zip(names, columns, strict=True)):
        return keyed and (len(used) != 3 or names[1] not in columns[1])
    # Years head columns, but only beside other headings.
    if keyed or (len(used) > 3 and not looks_like_value(names[0])):
        years = len(list(filter(_YEAR.fullmatch, names)))
        return keyed or sum(map(looks_like_value, names)) in (0, years if years > 1 else 0)
    if any(map(looks_like_value, names)) or not below:
        return False
    numeric = [mostly_values(set(column), 0.8) for column in columns]
    if len(used) == 2:
        if {*names} & (ids := {*columns[0], *columns[1]}) or spelled_alike(names, ids):
            return False
        if not any(numeric):
            remedy = f"If it is an edge, {how_to_set('header = false')}."
            grid.origin.warn(f"{quote(', '.join(names))} is read as a header. {remedy}", line)
        return True
    subjects, _, targets = columns
    if {names[0], names[2]} & {*subjects, *targets}:
        return False
    return numeric[0] or numeric[1] or _is_header_of_3(grid, line, names, columns, numeric[2])


def _is_header_of_3(
    grid: Grid, line: int, names: list[str], columns: list[list[str]], ends_in_values: bool
) -> bool:
    """Return whether three words that occur on no other line are a header, and not a triple."""
    subjects, relations, _ = columns
    if len(relations) < 2 or not all(map(_WORDS.fullmatch, names)):
        return False
    one_each = len(set(subjects)) == len(subjects)
    alike = len({name[0].islower() for name in names}) == 1
    relation_like = relation_share(relations) > 0.5
    if one_each and alike and (ends_in_values or (names[1].islower() and not relation_like)):
        return True
    if relation_like and not (alike and (len(relations) >= _ENOUGH_ROWS or names[1].istitle())):
        return False
    if relation_like and not (one_each and 2 * len(set(relations)) <= len(relations)):
        grid.origin.warn(
            f"this is read as a triple, though {quote(names[1])} is on no other line. "
            "If it is a header, rename the columns subject, relation and object.",
            line,
        )
        return False
    raise grid.origin.error(
        f"{quote(', '.join(names))} may be a header or a triple",
        f"If it is a triple, {how_to_set('header = false')}. If it heads a table with one row for "
        "each node, set header = true. If it heads triples, rename the columns subject, relation "
        "and object.",
        line,
    )


def _table_without_header(grid: Grid) -> Table:
    """Return a grid as edges, in the columns that the options number, or else in the usual order.

    Raises:
        InputError: There are too few or too many columns, or they seem to be in another order.
    """
    origin, options = grid.origin, grid.origin.options
    rows = [cells for _, cells in grid.sample]
    spans = Counter(_span(cells) for cells in rows)
    # Gaps and broken lines make other spans. Three columns win a tie.
    left, width = max(spans, key=lambda s: (s[1] - s[0] > 1, spans[s], s[1] - s[0] == 3))
    line = next(line for line, cells in grid.sample if _span(cells) == (left, width))
    given = [options.subject, options.relation, options.object]
    subject, relation, target = (
        column - 1 if isinstance(column, int) and column <= width else None for column in given
    )
    spare = [col for col in range(left, width) if col not in (subject, relation, target)]
    if width - left < 2:
        raise origin.error(
            "expected columns separated by commas, semicolons, tabs or bars",
            f"""If spaces separate them, {how_to_set('delimiter = " "')}. If this is RDF, end """
            "the file's name with .nt or .ttl.",
            line,
        )
    if subject is None and target is None and _is_timed_pair(rows, spare):
        subject, target = spare.pop(0), spare.pop(0)
    if (subject is None or target is None) and width - left > 3:
        raise origin.error(
            f"expected 3 columns (subject, relation, object) or a header, found {width - left}",
            f"{_ADD_HEADER}, or {how_to_set('subject, relation and object to column numbers')}.",
            line,
        )
    subject, target = _fill_ends(grid, subject, relation, target, spare)
    relation = spare[0] if relation is None and len(spare) == 1 else relation
    ends = EdgeColumns(subject, relation, target)
    if not any(isinstance(column, int) for column in given) and ends.relation is not None:
        ends = _check_order(grid, line, [row for row in rows if _span(row) == (left, width)], ends)
    roles = dict(zip(ends, _ROLES, strict=True))
    header = [roles.get(col, f"column {col + 1}" if col >= left else "") for col in range(width)]
    return Table(grid, header, 0, headed=False, ends=ends)


def _is_timed_pair(rows: Sequence[list[str]], cols: Sequence[int]) -> bool:
    """Return whether four columns are two numbered nodes, a weight and a timestamp."""
    cells = [column_cells(rows, col) for col in cols]
    return (
        len(cols) == 4
        and all(map(str.isdigit, cells[0] + cells[1]))
        and mostly_values(cells[2], 1)
        and all(map(_TIMESTAMP.fullmatch, cells[3]))
    )


def has_key_heading(names: Sequence[str]) -> bool:
    """Return whether some headings include one of ids or of names."""
    # In the middle of three, `name` is a relation.
    outer = [names[0], names[2]] if len(names) == 3 else names
    known = (*headings.IDS[:4], *headings.NAMES[:-1])
    return find_heading(outer, known) is not None or any(
        headings.heading_words(name)[1:][-1:] in (("id",), ("name",)) for name in names[:1]
    )


def _span(cells: Sequence[str]) -> tuple[int, int]:
    return next(col for col, cell in enumerate(cells) if cell), used_width(cells)


def _check_order(
    grid: Grid, line: int, rows: Sequence[list[str]], ends: EdgeColumns
) -> EdgeColumns:
    """Refuse columns that do not look like subject, relation and object, in that order."""
    assert ends.relation is not None
    first, middle, last = (
        {cells[col] for cells in rows} for col in range(ends.subject, ends.object + 1)
    )
    if ends_in_weight(first, middle, last):
        if not any("." in cell for cell in last):
            choice = f"relation = {ends.relation + 1} or relation = {ends.object + 1}"
            grid.origin.warn(
                f"there is no header, and column {ends.object + 1} is read as the weight of an "
                f"edge between the other two. If a column holds relations, {how_to_set(choice)}.",
                line,
                needs_decision=True,
            )
        return ends._replace(relation=None, object=ends.relation)
    for col, texts, other in ((ends.object, last, first), (ends.subject, first, last)):
        if len(texts) < len(rows) and _is_more_like_relations(
            texts, middle, other, col == ends.object
        ):
            subject, target = (
                other + 1 for other in range(ends.subject, ends.object + 1) if other != col
            )
            choice = f"subject = {subject}, relation = {col + 1} and object = {target}"
            raise grid.origin.error(
                f"there is no header, and column {col + 1} ({quote(rows[0][col])}) looks more like "
                f"the relation than column {ends.relation + 1} ({quote(rows[0][ends.relation])})",
                f"{_ADD_HEADER}, in their order, or {how_to_set(choice)}.",
                line,
            )
    _check_direction(grid, rows, ends)
    return ends


def _is_more_like_relations(texts: set[str], middle: set[str], other: set[str], last: bool) -> bool:
    """Return whether an outer column's cells make better relations than the middle one's."""
    if len(texts) > len(middle) or mostly_values(texts, 0.5):
        return False
    relation_like, usual = relation_share(texts), relation_share(middle)
    if relation_like >= 0.9 and usual <= 0.5:
        return True
    if relation_like < usual or texts & other or len(texts) == len(middle):
        return False
    # Nodes turn up at both ends of edges, have ids of one sort, and far outnumber relations.
    shared = 5 * len(middle & other) >= len(middle)
    numbered = all(map(_DIGIT.search, middle | other)) and not all(map(_DIGIT.search, texts))
    return shared or numbered or (last and len(middle) >= max(_MANY_NODES, 5 * len(texts)))


def _check_direction(grid: Grid, rows: Sequence[list[str]], ends: EdgeColumns) -> None:
    """Warn where values stand as subjects and never as objects, as if the columns were reversed."""
    assert ends.relation is not None
    if any(looks_like_value(cells[ends.object]) for cells in rows):
        return
    subjects = defaultdict(set)
    for cells in rows:
        subjects[cells[ends.relation]].add(cells[ends.subject])
    numeric = [relation for relation, texts in subjects.items() if mostly_values(texts, 1)]
    others = set[str]().union(*(subjects[relation] for relation in subjects.keys() - numeric))
    if numeric and others and not any(subjects[relation] & others for relation in numeric):
        choice = f"subject = {ends.object + 1} and object = {ends.subject + 1}"
        grid.origin.warn(
            f"the subjects of {quote(numeric[0])} are all numbers or dates, and no object is. "
            f"If the columns are the other way round, {how_to_set(choice)}."
        )
