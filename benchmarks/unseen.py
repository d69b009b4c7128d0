"""How a base does on graphs that it never met, with no training and no topics given.

    python benchmarks/unseen.py DATA [ROW...] [--base BASE|none] [--sample N]

DATA is laid out as docs/benchmark-data.md says.
"""

import argparse
import json
import logging
import random
import re
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from spider import AGREES, NOT_COMPARED, verdict, write_copy

import hoptrail
from hoptrail.evaluation.calibration import calibration_metrics
from hoptrail.ingest.importing import import_graph
from hoptrail.plans.queries.sql.running import Database
from hoptrail.plans.records import steps_from_json
from hoptrail.questions.files import read_questions
from hoptrail.questions.rows import same_rows

HERE = Path(__file__).parent
DROPPED = 0.1  # of the cells of a copy


def engine(graph, options):
    return hoptrail.Engine(graph, config={"base": options.base})


def is_right(answer, question):
    rows = answer.rows or [(item,) for item in answer.answers]
    return answer.status != "no_answer" and same_rows(rows, question)


def spider(options, name="questions"):
    """Execution accuracy on the development databases, and how far the answers can be trusted."""
    replies, on_copies, hidden = [], [], []
    for path in sorted((options.data / "spider/dev").glob(f"*/{name}.jsonl")):
        graph = hoptrail.open_graph(path.parent / f"{path.parent.name}.sqlite")
        asking = engine(graph, options)
        asked = [(question, asking.ask(question.text)) for question in read_questions(path)]
        replies += [(answer, is_right(answer, question)) for question, answer in asked]
        if name == "questions" and options.base != "none":
            right = [pair for pair in asked if is_right(pair[1], pair[0])]
            on_copies += still_right(graph, right)
            hidden += statuses_with_a_column_hidden(graph, right, options)
    right = [is_right for _, is_right in replies]
    answered = [is_right for answer, is_right in replies if answer.status == "answered"]
    confidences = [answer.confidence for answer, _ in replies]
    scores = {
        "questions": len(replies),
        "execution_accuracy": 100 * fmean(right),
        "calibration_error": calibration_metrics(confidences, right)["calibration_error"],
        "answered": 100 * len(answered) / len(replies),
        "right_among_answered": 100 * fmean(answered or [0]),
    }
    if on_copies:
        scores |= {"right_on_copies": 100 * fmean(on_copies), "compared": len(on_copies)}
        scores["not_answered_when_hidden"] = 100 * fmean(x != "answered" for x in hidden)
        scores |= {"declined_when_hidden": 100 * fmean(x == "no_answer" for x in hidden)}
        scores["hidden"] = len(hidden)
    return scores


def still_right(graph, right):
    """Return whether each plan gives its query's rows on a copy with shuffled and dropped cells.

    A question is left out if the copy's import guessed other keys or names for its tables.
    """
    source = Database.of(graph).place
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / source.name
        write_copy(source, path, graph.schema.mapping, source.stem, DROPPED)
        copy = import_graph([path], path.with_suffix(".graph"))
        plans = ((question.sql, steps_from_json(answer.steps)) for question, answer in right)
        verdicts = [verdict(graph, copy, sql, plan) for sql, plan in plans]
    return [found == AGREES for found in verdicts if found != NOT_COMPARED]


def statuses_with_a_column_hidden(graph, right, options):
    """Ask each `answered` question again without one column that its query and its plan use."""
    rng, needing = random.Random(0), defaultdict(list)
    for question, answer in right:
        used = {hop.relation for step in steps_from_json(answer.steps) for hop in step.hops}
        named = set(re.findall(r"\w+", question.sql.lower()))
        columns = [
            relation
            for table in graph.schema.mapping.tables
            for heading, relation in table.relations.items()
            if relation in used and heading.lower() in named and graph.schema.holds_values(relation)
        ]
        if columns and answer.status == "answered":
            needing[rng.choice(sorted(columns))].append(question.text)
    statuses = []
    for relation, texts in needing.items():
        lacking = hoptrail.open_graph(graph, {"relations": {relation: {"hide": True}}})
        statuses += [answer.status for answer in map(engine(lacking, options).ask, texts)]
    return statuses


def synonyms(options):
    return spider(options, "synonyms")


def metaqa(options):
    asking, scores = engine(options.data / "metaqa/kb.txt", options), {}
    with tempfile.TemporaryDirectory() as folder:
        for hop in ("1-hop", "2-hop", "3-hop"):
            lines = (options.data / f"metaqa/{hop}/qa_test.txt").read_text("utf-8").splitlines()
            sample = Path(folder) / "sample.txt"
            sample.write_text("\n".join(random.Random(0).sample(lines, options.sample)), "utf-8")
            scores[hop] = asking.evaluate(sample, link=True, analyse=False)["f1"]
    return scores


def pole(options):
    lines = (options.data / "pole/test-iid.jsonl").read_text("utf-8").splitlines()
    records = [x for x in map(json.loads, lines) if "string-order" not in x["tags"]]
    asked = random.Random(0).sample(records, min(options.sample, len(records)))
    scores = engine(options.data / "pole/graph", options).evaluate(asked, link=True, analyse=False)
    return {"exact": scores["exact"]}


def written(options, graph, name):
    asking, questions = engine(options.data / graph, options), HERE / f"questions/{name}.jsonl"
    scores = asking.evaluate(questions, link=True, analyse=False)
    return {metric: scores[metric] for metric in ("f1", "execution_accuracy")}


def northwind(options):
    return written(options, "northwind/northwind.sqlite", "northwind")


def buildings(options):
    return written(options, "buildings/bldg11.ttl.gz", "buildings")


ROWS = {row.__name__: row for row in (spider, synonyms, metaqa, pole, northwind, buildings)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)}; all by default")
    parser.add_argument(
        "--base", default="auto", help="a folder, or none; the shipped one by default"
    )
    parser.add_argument(
        "--sample", type=int, default=500, help="questions of POLE, and of each hop"
    )
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"no such row: {', '.join(unknown)}")
    logging.disable(logging.WARNING)
    for name in options.rows or ROWS:
        scores = {key: round(value, 3) for key, value in ROWS[name](options).items()}
        print(name, json.dumps(scores), flush=True)


if __name__ == "__main__":
    main()
