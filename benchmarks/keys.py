"""How many of a database's declared keys are found again once it is saved as a folder of CSV files.

    python benchmarks/keys.py DATA [--split train] [--errors]

DATA holds `spider/` and `northwind/`. Each folder goes through the ordinary import. A primary key
is its set of columns, and a foreign key is its set of columns with the table that it refers to.
Each figure is precision / recall, counted in two ways:

- every key: each declared key must be found, and each guess that is not declared is wrong.
- checkable keys: without declared keys that the rows cannot show (on a table or a column without
  values, or with most values dangling), and without guesses that the schema neither confirms nor
  contradicts by another choice: a primary key where none is declared, a link in a database that
  declares none, and a link that follows from declared ones. Other undeclared links are still wrong.
"""

import argparse
import collections
import contextlib
import csv
import logging
import sqlite3
import tempfile
from pathlib import Path
from typing import NamedTuple

from hoptrail.errors import InputError
from hoptrail.ingest.source_files import read_graph

KINDS = ("foreign", "primary")
COUNTINGS = ("every key", "checkable keys")


class Key(NamedTuple):
    """Names are in lower case, as SQLite compares them. A primary key has no target."""

    table: str
    columns: frozenset
    target: str = ""

    @classmethod
    def of(cls, table, columns, target=""):
        return cls(table.lower(), frozenset(map(str.lower, columns)), target.lower())

    @property
    def kind(self):
        return "foreign" if self.target else "primary"

    def __str__(self):
        return (
            f"{self.table}({', '.join(sorted(self.columns))}){self.target and ' -> '}{self.target}"
        )


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def save_as_csv(database, tables, folder):
    for table in tables:
        rows = database.execute(f"SELECT * FROM {quoted(table)}")
        with (folder / f"{table}.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(column[0] for column in rows.description)
            writer.writerows(["" if isinstance(c, bytes) else c for c in row] for row in rows)


def primary_key(database, table):
    query = "SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk"
    return [name for (name,) in database.execute(query, [table])]


def filled_values(database, table, columns):
    """Return the distinct values of some columns as text, or none if the columns do not exist."""
    cells = ", ".join(f"CAST(t.{quoted(column)} AS TEXT)" for column in columns)
    try:
        rows = database.execute(f"SELECT {cells} FROM {quoted(table)} AS t")
    except sqlite3.OperationalError:
        return set()
    return {tuple(cell.removesuffix(".0") for cell in row) for row in rows if all(row)}


def declared_keys(database, tables):
    """Return whether the rows bear out each declared key, and the column each column refers to."""
    keys, references = {}, collections.defaultdict(set)
    for table in tables:
        if columns := primary_key(database, table):
            keys[Key.of(table, columns)] = bool(filled_values(database, table, columns))
        links = collections.defaultdict(list)
        query = 'SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id, seq'
        for number, target, *pair in database.execute(query, [table]):
            links[number, target].append(pair)
        for (_, target), pairs in links.items():
            columns, to = zip(*pairs, strict=True)
            to = to if all(to) else primary_key(database, target)
            values = filled_values(database, table, columns)
            found = values & filled_values(database, target, to)
            keys[Key.of(table, columns, target)] = 2 * len(found) >= len(values) > 0
            for column, other in zip(columns, to, strict=False):
                references[table.lower(), column.lower()].add((target.lower(), other.lower()))
    return keys, references


def guessed_keys(folder):
    mapping = read_graph([folder]).facts.mapping
    if mapping is None:
        raise InputError("it was not read as tables")
    primary = {Key.of(table.name, table.key) for table in mapping.tables if table.key}
    return primary | {Key.of(link.table, link.columns, link.target) for link in mapping.links}


def is_implied(key, references):
    """Return whether declared foreign keys lead from each of a link's columns to its target."""
    for column in key.columns:
        reached, last = set(), {(key.table, column)}
        while last := {other for own in last for other in references[own]} - reached:
            reached |= last
        if key.target not in {table for table, _ in reached}:
            return False
    return True


def is_checkable(key, declared, references):
    """Return whether the schema can say if a guess is right."""
    if key in declared:
        return declared[key]
    alike = [other for other in declared if other.kind == key.kind]
    if key.kind == "primary":
        return any(other.table == key.table and declared[other] for other in alike)
    is_broken = any(other[:2] == key[:2] and not declared[other] for other in alike)
    return bool(alike) and not is_broken and not is_implied(key, references)


def score(path, show_errors):
    """Return how many keys are right, guessed and declared, by the counting and the kind of key."""
    uri = f"{path.resolve().as_uri()}?immutable=1"
    with (
        contextlib.closing(sqlite3.connect(uri, uri=True)) as database,
        tempfile.TemporaryDirectory() as folder,
    ):
        database.text_factory = lambda data: data.decode(errors="replace")
        query = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"
        tables = [name for (name,) in database.execute(query)]
        save_as_csv(database, tables, Path(folder))
        declared, references = declared_keys(database, tables)
        try:
            guessed = guessed_keys(Path(folder))
        except InputError as error:
            print(f"{path.stem}: all keys are missed: {error}")
            guessed = set()
    counts = collections.Counter()
    for key in sorted(guessed | set(declared), key=str):
        checkable = is_checkable(key, declared, references)
        for counting in COUNTINGS[: 1 + checkable]:
            counts[counting, key.kind, "guessed"] += key in guessed
            counts[counting, key.kind, "declared"] += key in declared
            counts[counting, key.kind, "right"] += key in guessed and key in declared
        if show_errors and (key in guessed) != (key in declared):
            verdict = "missed" if key in declared else "not declared"
            print(f"{path.stem}: {key}: {verdict}{'' if checkable else ', not checkable'}")
    return counts


def figures(counts, counting, kinds):
    right, guessed, declared = (
        sum(counts[counting, kind, what] for kind in kinds)
        for what in ("right", "guessed", "declared")
    )
    return (
        f"{100 * right / max(guessed, 1):.1f} / {100 * right / max(declared, 1):.1f} ({declared})"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=("train", "dev", "northwind"), help="only this part")
    parser.add_argument("--errors", action="store_true", help="list each wrong or missed key")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    patterns = {
        "train": "spider/train/*/*.sqlite",
        "dev": "spider/dev/*/*.sqlite",
        "northwind": "northwind/*.sqlite",
    }
    totals = {}
    for split in [arguments.split] if arguments.split else patterns:
        paths = sorted(arguments.data.glob(patterns[split]))
        if not paths:
            parser.error(f"{arguments.data} has no {patterns[split]}")
        totals[split] = sum((score(p, arguments.errors) for p in paths), collections.Counter())
    if not arguments.split:
        totals["train and dev"] = totals["train"] + totals["dev"]
        totals["all"] = totals["train and dev"] + totals["northwind"]
    print("Precision / recall (declared keys)\n")
    print("| Counting | Databases | Foreign keys | Primary keys | Both |")
    print("| --- | --- | --- | --- | --- |")
    for counting in COUNTINGS:
        for split, counts in totals.items():
            cells = (figures(counts, counting, kinds) for kinds in (KINDS[:1], KINDS[1:], KINDS))
            print(f"| {counting} | {split} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
