"""The training questions of WebQSP and ComplexWebQuestions, on their slice of Freebase."""

from entries import Entry, is_done, read_lines

import hoptrail
from hoptrail.plans.execution import execute
from hoptrail.questions.files import read_questions
from hoptrail.training.data.questions import training_questions

_SAMPLE = 2000


def build(data, work):
    """Import the graph, and write the questions whose plans reach their answers."""
    if is_done(folder := work / "slice"):
        return
    if not (source := folder / "graph").exists():
        folder.mkdir(parents=True, exist_ok=True)
        hoptrail.import_graph(data / "freebase/graph.ttl.gz", source)
    entry = Entry(folder, source)
    for name in ("webqsp", "cwq-slice"):
        path = data / "freebase" / name / "train.jsonl"
        items = training_questions(entry.graph, entry.linker, read_questions(path), True)
        for record, item in zip(read_lines(path), items, strict=True):
            entry.tried += 1
            if item.gold and _reaches(entry.graph, item.gold, item.question.answers):
                entry.keep({key: record[key] for key in ("id", "question", "topics")}, item.gold)
    entry.write(_SAMPLE)


def _reaches(graph, plan, answers):
    """Return whether a plan's answers have an F1 of at least a half."""
    if not (members := execute(graph, plan).members) or not members.size:
        return False
    terms = graph.members(members, 3 * len(answers)).items
    found = {*terms, *map(graph.name, terms)}
    return 4 * len(found.intersection(answers)) >= members.size + len(answers)
