"""Find the files or sheets that are parts of one table, and give tables names of their own."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile

from hoptrail.english.numbers import MONTH_NUMBERS
from hoptrail.ingest.staging.database import Staging
from hoptrail.ingest.staging.tables import StagedTable
from hoptrail.ingest.tables.layout.headings import heading_key, heading_words, table_noun

_PART_WORDS = frozenset({"part", "chunk", "batch", "page", "copy", *MONTH_NUMBERS})


def group_parts(staging: Staging, tables: Sequence[StagedTable]) -> list[list[StagedTable]]:
    """Group the tables that have one header, and names that differ only by a number or a date.

    Tables that number their rows alike, as two years' lists of the same staff do, stay apart.
    """
    alike: defaultdict[object, list[StagedTable]] = defaultdict(list)
    for table in tables:
        header = tuple((column.name, column.is_list) for column in table.columns)
        alike[_noun(table), header, table.origin.options.model_dump_json()].append(table)
    groups = []
    for group in alike.values():
        groups += [[own] for own in group] if _share_ids(staging, group) else [group]
    return groups


def merge(staging: Staging, parts: Sequence[StagedTable]) -> StagedTable:
    """Move the rows of all parts into the first, and return it under their common name."""
    table, *others = parts
    if not others:
        return table
    for other in others:
        staging.run(f"INSERT INTO {table.sql} FROM {other.sql}")
        staging.run(f"DROP TABLE {other.sql}")
        table.rows += other.rows
        for column, theirs in zip(table.columns, other.columns, strict=True):
            column.type = column.type if column.type == theirs.type else None
            column.stored_numbers |= theirs.stored_numbers
    letters = zip(*(part.name for part in parts), strict=False)
    common = "".join(own[0] for own in takewhile(lambda own: len({*own}) == 1, letters))
    common = common.rstrip("0123456789_-. (")
    noun = _noun(table)
    table.name = common if noun and heading_words(common) == tuple(noun.split()) else noun or "rows"
    table.origin = replace(table.origin, label=f"{table.origin.label} or a part like it")
    return table


def unique_labels(containers: Mapping[StagedTable, str]) -> list[str]:
    """Return a name for each table that no other has.

    Args:
        containers: Each table's database, workbook or folder, which goes before a shared name.
    """
    uses, taken, labels = Counter(table.name for table in containers), set[str](), []
    for table, container in containers.items():
        name = table.name or "table"
        stem = f"{container}_{name}" if container and uses[name] > 1 else name
        label, number = stem, 1
        while label in taken:
            number += 1
            label = f"{stem}_{number}"
        taken.add(label)
        labels.append(label)
    return labels


def _noun(table: StagedTable) -> str:
    return " ".join(word for word in table_noun(table.name).split() if word not in _PART_WORDS)


def _share_ids(staging: Staging, tables: Sequence[StagedTable]) -> bool:
    """Return whether a first column of ids is unique within each table, and not across them."""
    column = next((column for column in tables[0].columns if column.name), None)
    if len(tables) < 2 or column is None or not heading_key(column.name).endswith("id"):
        return False
    queries = [f"SELECT {column.sql} AS id FROM {table.sql}" for table in tables]

    def repeats(query: str) -> bool:
        return bool(staging.run(f"SELECT count(id) > count(DISTINCT id) FROM ({query})")[0][0])

    return repeats(" UNION ALL ".join(queries)) and not any(map(repeats, queries))
