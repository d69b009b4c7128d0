"""How many of Spider's gold queries become plans with the same rows, and whether by meaning.

    python benchmarks/spider.py DATA [--databases N] [--copies] [--failures]

DATA holds `spider/train/`. Each distinct query of a database is converted once, and counts for each
question that has it. With --copies, each plan is also run on two seeded copies of its database, one
with shuffled cells and one with dropped cells too, and compared with SQLite there.
"""

import hoptrail
from hoptrail.linking.linker import Linker
from hoptrail.questions.files import read_questions
from hoptrail.questions.queries import read_query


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


def converted(data, count=None):
    """Yield the graph, the question and the plans with the right rows, for each question."""
    for folder in databases(data, count):
        for graph, question, labelled in readings(folder):
            yield graph, question, labelled.plans
