"""How a base does on graphs that it never met, with no training and no topics given.

    python benchmarks/unseen.py DATA [ROW...] [--base BASE|none] [--sample N]

DATA is laid out as docs/benchmarks.md says.
"""

import argparse
import json
import logging
import random
import tempfile
from pathlib import Path
from statistics import fmean

import hoptrail
from hoptrail.evaluation.calibration import calibration_metrics
from hoptrail.questions.files import read_questions
from hoptrail.questions.rows import same_rows

HERE = Path(__file__).parent


def engine(graph, options):
    return hoptrail.Engine(graph, config={"base": options.base})


def spider(options, name="questions"):
    """Execution accuracy on the development databases, and how well the confidence foretells it."""
    replies = []
    for path in sorted((options.data / "spider/dev").glob(f"*/{name}.jsonl")):
        asking = engine(path.parent / f"{path.parent.name}.sqlite", options)
        for question in read_questions(path):
            answer = asking.ask(question.text)
            rows = answer.rows or [(item,) for item in answer.answers]
            replies.append((answer, answer.status != "no_answer" and same_rows(rows, question)))
    right = [is_right for _, is_right in replies]
    answered = [is_right for answer, is_right in replies if answer.status == "answered"]
    confidences = [answer.confidence for answer, _ in replies]
    return {
        "questions": len(replies),
        "execution_accuracy": 100 * fmean(right),
        "calibration_error": calibration_metrics(confidences, right)["calibration_error"],
        "answered": 100 * len(answered) / len(replies),
        "right_among_answered": 100 * fmean(answered or [0]),
    }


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
