"""How many questions with gold plans a run learns from in a second of processor time.

    python benchmarks/throughput.py GRAPH QUESTIONS.jsonl train|pretrain

QUESTIONS have answers and SPARQL; `hoptrail ask --questions FILE --json` writes such a file. The
second round is timed, from nothing, in one process: run it on one core. `train` works with the
first release too.
"""

import json
import logging
import os
import sys
import tempfile
import time
from pathlib import Path

import hoptrail

ROUND = 400


def main(graph, questions, command):
    logging.disable(logging.WARNING)
    os.environ["HOPTRAIL_BASE"] = "none"
    config = {"rounds": 2, "first_round": ROUND, "round_questions": ROUND, "synthetic": 0}
    config |= {"dev_questions": 10, "exclusion": "back", "fewest_updates": 1, "dr2": {"dpo": False}}
    times = []

    def note(progress):
        if progress.stage.endswith(("searching", "learning")):
            times.append((progress.stage[:7], time.process_time()))

    with tempfile.TemporaryDirectory() as folder:
        out, corpus = Path(folder) / "model", Path(folder) / "corpus.toml"
        source, file = (json.dumps(str(Path(path).resolve())) for path in (graph, questions))
        corpus.write_text(f"[[graphs]]\nsource = {source}\nquestions = [{file}]\n")
        inputs = (graph, questions) if command == "train" else (corpus,)
        report = getattr(hoptrail, command)(*inputs, out, config=config, on_progress=note)
    ends = dict(times)
    rate = report.history[1]["questions"] / (ends["round 2"] - ends["round 1"])
    print(f"{command}: {rate:.1f} questions a second")


if __name__ == "__main__":
    main(*sys.argv[1:])
