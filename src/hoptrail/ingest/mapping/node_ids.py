"""Give ids to the rows of tables that stand alone or beside edges: the bare key, or the name.

Other files and stored models refer to rows by these ids, so the rules cannot change.
"""

from __future__ import annotations

from collections.abc import Sequence

from hoptrail.ingest.files.messages import how_to_set, quote
from hoptrail.ingest.mapping.rows import constant, count, create, joined, key_text
from hoptrail.ingest.staging.database import Staging
from hoptrail.ingest.staging.tables import StagedColumn, StagedTable
from hoptrail.ingest.tables.layout.headings import stem_key

IS_NUMBER = "regexp_full_match(id, '[0-9]+')"


def with_ids(
    staging: Staging,
    table: StagedTable,
    names: Sequence[StagedColumn],
    by_name: bool,
    count_copies: bool,
) -> str:
    """Return a query in brackets for a table's rows, with the columns `id` and `name`.

    Args:
        staging: Holds the table.
        table: Its primary key, if any, gives the ids. Rows that repeat one describe one node.
        names: The columns that name a row.
        by_name: The names serve as ids, so rows that share one are different nodes.
        count_copies: So are rows that are alike in every cell.

    Raises:
        InputError: An id is empty, or two rows give it different names.
    """
    origin, key = table.origin, table.primary_key
    unnamed = constant(f"_:{table.name or 'row'}.") + " || (rowid + 1)"
    id = key_text(key) if key else f"coalesce({joined(names)}, {unnamed})"
    rows = f"(SELECT *, rowid + 1 AS place, {id} AS id, {joined(names)} AS name FROM {table.sql})"
    for batch in staging.batches(f"SELECT line FROM {rows} WHERE id IS NULL"):
        cause = f"the column {' or '.join(quote(column.name) for column in key)} is empty"
        for line in batch[0].to_pylist():
            origin.reject_line(line, cause, "Fill it in, or remove the row.")
    rows = f"(SELECT * FROM {rows} WHERE id IS NOT NULL)"
    shared = create(staging, f"SELECT id FROM {rows} GROUP BY id HAVING count(*) > 1")
    if not count(staging, shared):
        return rows
    sharing = f"(SELECT * FROM {rows} SEMI JOIN {shared} USING (id))"
    if not by_name:
        return f"(FROM {rows} ANTI JOIN {_conflicts(staging, table, sharing)} USING (place))"
    if not count_copies:
        cells = ", ".join(column.sql for column in table.columns)
        later = f"row_number() OVER (PARTITION BY {cells} ORDER BY place) > 1"
        copies = create(staging, f"SELECT place FROM {sharing} QUALIFY {later}")
        rows, sharing = (
            f"(FROM {own} ANTI JOIN {copies} USING (place))" for own in (rows, sharing)
        )
    later = "row_number() OVER (PARTITION BY id ORDER BY place) > 1"
    namesakes = create(staging, f"SELECT place, place AS number FROM {sharing} QUALIFY {later}")
    if count(staging, namesakes):
        remedy = how_to_set(f'id = "{(key or names)[0].name}"')
        origin.warn(f"rows that share a name are read as two nodes. If they are one, {remedy}.")
    return (
        "(SELECT own.* REPLACE (concat(id, ' (row ' || number || ')') AS id) "
        f"FROM {rows} AS own LEFT JOIN {namesakes} USING (place))"
    )


def _conflicts(staging: Staging, table: StagedTable, sharing: str) -> str:
    """Reject the rows that give an id another name, and return a staged table of their places."""
    origin = table.origin
    conflicts = create(
        staging,
        "SELECT line, id, first_value(name) OVER same AS other, first_value(line) OVER same, place "
        f"FROM {sharing} WINDOW same AS (PARTITION BY id ORDER BY place) QUALIFY name <> other",
    )
    for batch in staging.batches(f"SELECT * EXCLUDE (place) FROM {conflicts} ORDER BY line"):
        for line, id, other, earlier in zip(*batch.to_pydict().values(), strict=True):
            cause = f"{quote(id)} is already the id of {quote(other)}, on {origin.unit} {earlier}"
            origin.reject_line(line, cause, "Give each node an id of its own.")
    return conflicts


def with_nodes(staging: Staging, tables: Sequence[tuple[str, str]]) -> list[str]:
    """Add the column `node` to each table: its id, after a prefix if tables disagree on that id.

    Args:
        staging: Holds the tables.
        tables: Each one's rows from `with_ids`, and its prefix. Those whose prefixes are one noun
            share their ids.
    """
    prefixes: dict[str, str] = {}
    spaces = [constant(prefixes.setdefault(stem_key(own), own)) for _, own in tables]
    if len(prefixes) < 2:
        return [f"(SELECT *, id AS node FROM {rows})" for rows, _ in tables]
    uses = " UNION ALL ".join(
        f"SELECT id, {space} AS space, coalesce(name, '') AS name, {number} AS number, place "
        f"FROM {rows}"
        for number, ((rows, _), space) in enumerate(zip(tables, spaces, strict=True))
    )
    last = "row_number() OVER (PARTITION BY id, space ORDER BY number DESC, place DESC) = 1"
    repeated = f"(SELECT id FROM ({uses}) GROUP BY id HAVING count(*) > 1)"
    latest = f"(SELECT * FROM ({uses}) SEMI JOIN {repeated} USING (id) QUALIFY {last})"
    stated = "count(DISTINCT name) FILTER (name NOT IN ('', id))"
    clashing = create(
        staging,
        f"SELECT id FROM {latest} GROUP BY id HAVING count(*) > 1 AND "
        f"({stated} > 1 OR {IS_NUMBER} AND (count(DISTINCT name) > 1 OR {stated} = 0))",
    )
    if not count(staging, clashing):
        return [f"(SELECT *, id AS node FROM {rows})" for rows, _ in tables]
    prefixed = create(
        staging,
        f"SELECT id, space, CASE WHEN space || ':' || id IN (SELECT id FROM ({uses})) THEN ':' "
        "ELSE '' END || space || ':' || id AS prefixed "
        f"FROM (SELECT DISTINCT id, space FROM ({uses}) SEMI JOIN {clashing} USING (id))",
    )
    return [
        f"(SELECT own.*, coalesce(prefixed, own.id) AS node FROM {rows} AS own "
        f"LEFT JOIN (FROM {prefixed} WHERE space = {space}) USING (id))"
        for (rows, _), space in zip(tables, spaces, strict=True)
    ]
