"""Print example questions with their answers: python questions.py HETIONET_FOLDER

They stand in for the questions that a graph's users ask. The wordings are model-written.
"""

import csv
import gzip
import json
import random
import sys
from collections import defaultdict
from pathlib import Path

# A relation, the end of it that the question names, and a wording.
WORDINGS = [
    ("CtD", "source", "What does {} treat?"),
    ("CtD", "target", "Which drugs treat {}?"),
    ("CpD", "target", "What relieves the symptoms of {}?"),
    ("CbG", "source", "Which genes does {} bind?"),
    ("CbG", "target", "Which compounds target {}?"),
    ("DlA", "source", "Which body parts does {} affect?"),
]
EACH, MOST_ANSWERS = 10, 20


def rows(path, delimiter):
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        yield from csv.DictReader(file, delimiter=delimiter)


def main(folder):
    names = {row["id"]: row["name"] for row in rows(folder / "hetionet-v1.0-nodes.tsv.gz", "\t")}
    answers = defaultdict(lambda: defaultdict(list))
    for path in sorted(folder.glob("*_edges.csv.gz")):
        for edge in rows(path, ","):
            for end, other in (("source", "target"), ("target", "source")):
                answers[edge["metaedge"], end][edge[end]].append(names[edge[other]])
    chance = random.Random(0)
    for relation, end, wording in WORDINGS:
        short = [item for item in answers[relation, end].items() if len(item[1]) <= MOST_ANSWERS]
        for node, found in chance.sample(short, EACH):
            print(json.dumps({"question": wording.format(names[node]), "answers": found}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
