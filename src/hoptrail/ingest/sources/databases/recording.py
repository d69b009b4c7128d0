"""Record how a database holds its tables, so that plans can be written as queries on it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from hoptrail.graph.literals.values import parse_value
from hoptrail.graph.sources import Form, SourceColumn
from hoptrail.graph.terms import Literal
from hoptrail.ingest.literals.columns import Notation, ValueColumn
from hoptrail.ingest.literals.forms import FORMLESS, form_bit, shared_form
from hoptrail.ingest.staging.database import Staging
from hoptrail.ingest.staging.tables import StagedColumn, StagedTable

# A query lists a column's cells that are no values, so there must be few.
MAX_OTHERS = 8

_COLUMNS_PER_QUERY = 64


def source_columns(
    staging: Staging,
    table: StagedTable,
    columns: Sequence[StagedColumn],
    values: Mapping[StagedColumn, ValueColumn],
) -> Iterator[tuple[str, SourceColumn]]:
    """Yield the name and the record of each column that a query can use.

    Args:
        staging: Holds the table.
        table: One of a database.
        columns: Those of its columns whose cells were not split.
        values: Those that became literals, with their notations inferred.
    """
    columns = [column for column in columns if column.storage and not column.is_list]
    for start in range(0, len(columns), _COLUMNS_PER_QUERY):
        some = columns[start : start + _COLUMNS_PER_QUERY]
        [found] = staging.run(f"SELECT {', '.join(map(_measures, some))} FROM {table.sql}")
        for column, (filled, bits, padded, accented) in zip(some, found, strict=True):
            assert column.storage is not None
            value = values.get(column)
            form, others = _form(staging, table, column, bits or 0, value)
            yield (
                column.name,
                SourceColumn(
                    storage=column.storage,
                    form=form,
                    others=others,
                    complete=filled == table.rows,
                    padded=bool(padded),
                    collated=column.collated,
                    ambiguous=column.collated and _is_ambiguous(staging, table, column),
                    capitals=_capitals(staging, table, column) if accented else "",
                ),
            )


def _bit(column: StagedColumn) -> str:
    return form_bit(column.sql, column.storage in ("integer", "decimal", "float32", "mixed"))


def _measures(column: StagedColumn) -> str:
    cell = column.sql
    return (
        f"[count({cell}), bit_or({_bit(column)}), count_if({cell} = '' OR trim({cell}) <> {cell}), "
        f"count_if(strlen({cell}) <> length({cell}))]::BIGINT[]"
    )


def _form(
    staging: Staging, table: StagedTable, column: StagedColumn, bits: int, value: ValueColumn | None
) -> tuple[Form | None, tuple[str, ...]]:
    form = shared_form(bits, value.notation if value else Notation())
    if form is None or not bits & FORMLESS:
        return form, ()
    found = staging.run(
        f"SELECT DISTINCT left({column.sql}, 65) FROM {table.sql} "
        f"WHERE {_bit(column)} = {FORMLESS} LIMIT {MAX_OTHERS + 1}"
    )
    others = tuple(sorted(text for (text,) in found))
    literals = (Literal(text, value.datatype(text) if value else "") for text in others)
    if len(others) > MAX_OTHERS or max(map(len, others)) > 64 or any(map(parse_value, literals)):
        return None, ()
    return form, others


def _is_ambiguous(staging: Staging, table: StagedTable, column: StagedColumn) -> bool:
    # Some collations take all emoji for one, and ß for s or ss.
    plain = f"replace(replace(lower(strip_accents(rtrim({column.sql}))), 'ß', 's'), 'ss', 's')"
    folded = rf"regexp_replace({plain}, '[\x{{10000}}-\x{{10FFFF}}]', '?', 'g')"
    counts = f"count(DISTINCT {column.sql}) > count(DISTINCT {folded})"
    return bool(staging.run(f"SELECT {counts} FROM {table.sql}")[0][0])


def _capitals(staging: Staging, table: StagedTable, column: StagedColumn) -> str:
    cell = column.sql
    found = staging.run(
        rf"SELECT DISTINCT unnest(regexp_extract_all({cell}, '[^\P{{Lu}}A-Z]')) "
        f"FROM {table.sql} WHERE strlen({cell}) <> length({cell})"
    )
    return "".join(sorted(letter for (letter,) in found))
