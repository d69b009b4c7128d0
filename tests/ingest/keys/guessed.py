"""Stage tables that are written as comma-separated text, and give their guessed keys as text."""

from typing import NamedTuple

import pyarrow as pa

from hoptrail.description.read_options import ReadOptions
from hoptrail.ingest.files.messages import Origin, ReadLog
from hoptrail.ingest.keys.decisions import Guesses
from hoptrail.ingest.keys.guessing import guess_keys
from hoptrail.ingest.staging.tables import StagedColumn, StagedTable


class Guessed(NamedTuple):
    """`links` is from "table.column" to "table.column". Several columns are joined by "+"."""

    keys: dict
    links: dict
    names: dict
    decisions: str
    guesses: Guesses


def stage(staging, name, text, /, **options):
    """Stage a table whose rows are separated by " / "."""
    header, *rows = (row.split(",") for row in text.split(" / "))
    origin = Origin(name, ReadOptions(**options), ReadLog())
    table = StagedTable(name, origin, [StagedColumn(heading) for heading in header])
    columns = [
        pa.array([row[at] or None for row in rows], pa.string()) for at in range(len(header))
    ]
    return staging.add(table, [[pa.array(range(len(rows)), pa.int64()), *columns]])


def stage_query(staging, name, header, query):
    """Stage the rows of an SQL query, whose first column is their numbers."""
    table = stage(staging, name, header)
    [(table.rows,)] = staging.run(f"INSERT INTO {table.sql} {query}")
    return table


def guess(staging, texts, **options):
    return guess_staged(staging, [stage(staging, *item, **options) for item in texts.items()])


def guess_staged(staging, tables, given=None):
    guesses = guess_keys(staging, tables, given)
    links = {
        f"{table.name}.{joined(key.columns)}": f"{key.target.name}.{joined(key.target_columns)}"
        for table in tables
        for key in table.foreign_keys
    }
    return Guessed(
        {table.name: joined(table.primary_key) for table in tables},
        links,
        {table.name: joined(guesses.names[table]) for table in tables},
        "\n".join(warning.message for warning in guesses.warnings if warning.needs_decision),
        guesses,
    )


def joined(columns):
    return "+".join(column.name for column in columns)
