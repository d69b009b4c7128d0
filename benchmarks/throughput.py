"""How many questions with gold plans a run learns from in a second.

    python benchmarks/throughput.py GRAPH QUESTIONS.jsonl train|pretrain [MINUTES]

QUESTIONS have answers and SPARQL. The run starts from nothing and has the default settings, but no
synthetic questions and no DR². Run it on one core. `train` works with version 0.1 too.
"""

import json
import logging
import os
import sys
import tempfile
import time
from pathlib import Path

import hoptrail


def main(graph, questions, command, minutes=5):
    logging.disable(logging.WARNING)
    os.environ["HOPTRAIL_BASE"] = "none"
    config = {"synthetic": 0, "minutes": float(minutes), "dr2": {"dpo": False}}
    hoptrail.open_graph(graph)
    with tempfile.TemporaryDirectory() as folder:
        out, corpus = Path(folder) / "model", Path(folder) / "corpus.toml"
        source, file = (json.dumps(str(Path(path).resolve())) for path in (graph, questions))
        corpus.write_text(f"[[graphs]]\nsource = {source}\nquestions = [{file}]\n")
        inputs, began = (graph, questions) if command == "train" else (corpus,), time.monotonic()
        rounds = getattr(hoptrail, command)(*inputs, out, config=config).history
        seconds = time.monotonic() - began
    learned = sum(entry["questions"] for entry in rounds)
    within = learned / sum(entry["seconds"] for entry in rounds)
    print(f"{command}: {learned} questions in {seconds:.0f} s, {learned / seconds:.1f} a second")
    print(f"{within:.1f} a second within the rounds")


if __name__ == "__main__":
    main(*sys.argv[1:])
