"""Compare cells with keys and names in SQL, overlooking differences that people overlook."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import pyarrow as pa

from hoptrail.ingest.staging.database import Staging
from hoptrail.ingest.staging.tables import StagedColumn, StagedTable
from hoptrail.ingest.tables.cells import MISSING_VALUE

# A missing value with its outer spaces, or spaces alone.
MISSING = rf"(?i)\s*({MISSING_VALUE})?\s*"

_TARGETS_PER_QUERY = 64


def comparable(cell: str) -> str:
    """Return SQL for a text without its outer spaces, its letter case or a whole number's ".0".

    pandas saves a column of whole numbers as 1.0, 2.0 and so on if it has an empty cell.

    Args:
        cell: SQL for a text.
    """
    return (
        f"CASE WHEN suffix({cell}, '.0') AND regexp_full_match({cell}, '-?[0-9]+[.]0') "
        f"THEN left({cell}, -2) "
        f"ELSE lower(nfc_normalize(trim(replace({cell}, chr(160), ' ')))) END"
    )


def is_missing(cell: str) -> str:
    """Return SQL for whether a text is empty or a usual way to write a missing value, like `n/a`.

    Args:
        cell: SQL for a text.
    """
    return f"regexp_full_match({cell}, '{MISSING}')"


def cell_text(column: StagedColumn) -> str:
    """Return SQL for a column's cell as one text. A list's items are joined by U+001F."""
    return f"array_to_string({column.sql}, chr(31))" if column.is_list else column.sql


def find_values(
    staging: Staging,
    values: Collection[str],
    targets: Sequence[tuple[StagedTable, Sequence[StagedColumn]]],
) -> list[set[str]]:
    """Return, for each target, those of some values that it holds. Each target is read once.

    Args:
        staging: Holds the targets.
        values: Few enough to keep in memory.
        targets: Each is a table and some of its columns, whose cells are joined by a space.
    """
    found: list[set[str]] = [set() for _ in targets]
    if not values or not targets:
        return found
    probes = StagedTable("probes", targets[0][0].origin, [StagedColumn("value")])
    staging.add(probes, [[pa.nulls(len(values), pa.int64()), pa.array(values, pa.string())]])
    value = probes.columns[0].sql
    scans = [
        f"SELECT {at} AS target, concat_ws(' ', {', '.join(map(cell_text, columns))}) AS cell "
        f"FROM {table.sql}"
        for at, (table, columns) in enumerate(targets)
    ]
    for start in range(0, len(scans), _TARGETS_PER_QUERY):
        cells = " UNION ALL ".join(scans[start : start + _TARGETS_PER_QUERY])
        for at, text in staging.run(
            f"SELECT DISTINCT target, {value} FROM ({cells}) "
            f"JOIN {probes.sql} ON {comparable('cell')} = {comparable(value)}"
        ):
            found[at].add(text)
    staging.run(f"DROP TABLE {probes.sql}")
    return found


def included_share(
    staging: Staging,
    table: StagedTable,
    columns: Sequence[StagedColumn],
    target: StagedTable,
    target_columns: Sequence[StagedColumn],
    rows: int = 1000,
) -> float:
    """Return the share of some columns' first filled `rows` that a target holds, or 0 for none."""
    own = ", ".join(f"{comparable(cell_text(c))} AS k{at}" for at, c in enumerate(columns))
    filled = " AND ".join(f"{cell_text(column)} <> ''" for column in columns)
    equal = " AND ".join(
        f"k{at} = {comparable(cell_text(column))}" for at, column in enumerate(target_columns)
    )
    [(found, probed)] = staging.run(
        f"WITH probes AS (SELECT {own} FROM {table.sql} WHERE {filled} LIMIT {rows}) "
        f"SELECT (SELECT count(*) FROM probes SEMI JOIN {target.sql} ON {equal}), "
        "(SELECT count(*) FROM probes)"
    )
    return float(found / max(probed, 1))
