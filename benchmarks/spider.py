"""How many of Spider's gold queries become plans with the same rows, and whether by meaning.

    python benchmarks/spider.py DATA [--databases N] [--copies] [--offered] [--failures]

DATA holds `spider/train/`. Each distinct query of a database is converted once, and counts for each
question that has it. With --copies, each plan is also run on two seeded copies of its database, one
with shuffled cells and one with dropped cells too, and compared with SQLite there. With
--offered, each plan is sought among the legal steps of its question, with no topics given.
"""

import argparse
import collections
import logging
import random
import re
import shutil
import sqlite3
import statistics
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import sqlglot

import hoptrail
from hoptrail.ingest.importing import import_graph
from hoptrail.linking.linker import Linker
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.rewriting import offered_form
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.queries.sql.running import Database
from hoptrail.questions.files import read_questions
from hoptrail.questions.queries import plan_rows, read_query
from hoptrail.questions.record import Question
from hoptrail.questions.rows import same_rows

COPIES = {"Plans on shuffled cells": 0.0, "Plans on shuffled and dropped cells": 0.1}
CONVERTS, AGREES = "converts, with the same rows", "agrees"
OFFERED = "every step is offered"
NOT_COMPARED = "not compared: the copy's import guessed other keys or names"


def databases(data, count=None):
    """Return the folders of the training databases: all, or `count` of them, evenly spread."""
    folders = sorted(path.parent for path in (data / "spider/train").glob("*/questions.jsonl"))
    count = min(count or len(folders), len(folders))
    return [folders[at * len(folders) // count] for at in range(count)]


def readings(folder):
    """Yield a database's graph, each of its questions, and what `read_query` made of its SQL."""
    graph = hoptrail.open_graph(folder / f"{folder.name}.sqlite")
    linker, read = Linker(graph), {}
    for question in read_questions(folder / "questions.jsonl"):
        if question.sql not in read:
            read[question.sql] = read_query(graph, linker, question)
        yield graph, question, read[question.sql]


def offers(read):
    """Yield each converted question, and how many legal steps each of its states has, or None."""
    graph = read[0][0]
    grammar, linker = Grammar(graph), Linker(graph)
    for _, question, labelled in read:
        if labelled.plans:
            space = PlanSpace(grammar, question.text, linker.link(question.text, ()), "never")
            end = offered_form(space, labelled.plans)
            states = [end.earlier(steps) for steps in range(len(end.plan))] if end else ()
            yield question, [len(space.legal_steps(state)) for state in states] or None


def write_copy(source, target, mapping, seed, dropped):
    """Copy a database, and shuffle each column that is not a row's key or its name.

    A table that nothing refers to also loses a fifth of its rows. `dropped` is the share of the
    shuffled cells that become NULL, where their column allows it.
    """
    shutil.copyfile(source, target)
    generator = random.Random(seed)
    with closing(sqlite3.connect(target)) as database, database:
        database.text_factory = lambda text: text.decode(errors="replace")
        for table in mapping.tables:
            referring = [link for link in mapping.links if link.target == table.name]
            composite = [k for k in mapping.links if k.table == table.name and k.columns[1:]]
            fixed = {*table.key, *(column for link in referring for column in link.target_columns)}
            fixed |= {*table.name_columns}  # a plan names a row by its node
            fixed |= {column for link in composite for column in link.columns}
            name = '"{}"'.format(table.name.replace('"', '""'))
            declared = database.execute(f"PRAGMA table_info({name})").fetchall()
            rows = database.execute(f"SELECT * FROM {name}").fetchall()
            columns = [list(cells) for cells in zip(*rows, strict=True)]
            for (_, heading, _, required, _, in_key), cells in zip(declared, columns, strict=False):
                if heading not in fixed and not in_key:
                    generator.shuffle(cells)
                    for at in range(len(cells)):
                        if generator.random() < dropped and not required:
                            cells[at] = None
            rows = list(zip(*columns, strict=True))
            rows = rows[:3] + [row for row in rows[3:] if referring or generator.random() > 0.2]
            database.execute(f"DELETE FROM {name}")
            marks = ", ".join("?" * len(declared))
            database.executemany(f"INSERT OR IGNORE INTO {name} VALUES ({marks})", rows)


def decisions(graph, sql):
    """Return what an import guessed of the tables that a query names."""
    mapping, words = graph.schema.mapping, set(re.findall(r"\w+", sql.lower()))
    links = {link for link in mapping.links if link.table.lower() in words}
    words |= {link.target.lower() for link in links}
    tables = [table for table in mapping.tables if table.name.lower() in words]
    return (
        [(table.name, table.form, table.name_columns) for table in tables],
        {(link.table, link.columns, link.target) for link in links},
    )


def with_nulls_last(sql):
    tree = sqlglot.parse_one(sql, "sqlite")
    for key in tree.find_all(sqlglot.exp.Ordered):
        key.set("nulls_first", False)
    return tree.sql("sqlite")


def unguarded(plan):
    return [step for step in plan if getattr(step, "test", None) not in ("has", "is a")]


def verdict(graph, copy, sql, plan):
    """Return how a plan for one graph compares with its query on the graph of a copy."""
    if decisions(graph, sql) != decisions(copy, sql):
        return NOT_COMPARED
    gold, _, _, plans = read_query(copy, None, Question("", "", sql=sql))
    rows = plan_rows(copy, plan)
    if same_rows(rows, gold):
        return AGREES
    if any(unguarded(other) == unguarded(plan) for other in plans):
        return "lacks only a guard against missing values"
    filled = tuple(row for row in gold.rows if None not in row)
    if same_rows([row for row in rows if None not in row], replace(gold, rows=filled)):
        return "differs only in rows with an empty cell, such as the group of NULL"
    if same_rows(rows, replace(gold, **Database.of(copy).run(with_nulls_last(sql))._asdict())):
        return "differs only in that SQLite sorts NULL first"
    return "differs, and another form of it agrees" if plans else "differs in every form"


def check_on_copies(graph, plans, scratch):
    """Yield a copy's name, a query and its `verdict`, for each of some plans by their queries."""
    source = Database.of(graph).place
    for name, dropped in COPIES.items():
        path = scratch / f"{source.stem}-{dropped}.sqlite"
        write_copy(source, path, graph.schema.mapping, source.stem, dropped)
        copy = import_graph([path], path.with_suffix(".graph"))
        for sql, plan in plans.items():
            yield name, sql, verdict(graph, copy, sql, plan)


def report(title, outcomes, failures):
    """Print the share of each outcome, given the database and the query of each question."""
    total = sum(len(found) for outcome, found in outcomes.items() if "not compared" not in outcome)
    print(f"\n{title}: {total:,} questions")
    for outcome, found in sorted(outcomes.items(), key=lambda item: -len(item[1])):
        share = "" if "not compared" in outcome else f"{len(found) / total:.1%}"
        print(f"{len(found):6,} {share:>6}  {outcome}")
        if failures and outcome not in (AGREES, CONVERTS, OFFERED, NOT_COMPARED):
            for database, sql in dict.fromkeys(found):
                print(f"{'':16}{database}: {sql}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--databases", type=int, help="take only so many")
    parser.add_argument("--copies", action="store_true", help="check the plans on changed copies")
    parser.add_argument("--offered", action="store_true", help="seek the plans among legal steps")
    parser.add_argument("--failures", action="store_true", help="list the queries")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    outcomes = collections.defaultdict(lambda: collections.defaultdict(list))
    sizes = []
    for folder in databases(options.data, options.databases):
        read = list(readings(folder))
        for _, question, labelled in read:
            reason = re.sub(r"(?<= )'[^']*'", "X", labelled.reason or CONVERTS)
            outcomes["Gold queries"][reason].append((folder.name, question.sql))
        for question, counts in offers(read) if options.offered else ():
            outcome = OFFERED if counts else "some step is not offered"
            outcomes["Converted plans"][outcome].append((folder.name, question.sql))
            sizes += counts or ()
        if options.copies:
            plans = {question.sql: labelled.plan for _, question, labelled in read if labelled.plan}
            uses = collections.Counter(question.sql for _, question, _ in read)
            with tempfile.TemporaryDirectory() as scratch:
                for name, sql, found in check_on_copies(read[0][0], plans, Path(scratch)):
                    outcomes[name][found] += [(folder.name, sql)] * uses[sql]
    for title, found in outcomes.items():
        report(title, found, options.failures)
    if sizes:
        median, high = statistics.median(sizes), statistics.quantiles(sizes, n=20)[-1]
        print(f"\nLegal steps a state: median {median:.0f}, 95th percentile {high:.0f}")


if __name__ == "__main__":
    main()
