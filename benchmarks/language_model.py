"""Reproduce the MetaQA figure of docs/language-models.md, through the command line.

    python benchmarks/language_model.py DATA WORK [--backbone NAME] [--rounds N] [--keep]

DATA holds `metaqa/`. The model learns from the three development files, and is scored on a sample
of each hop's test file. Rounds bound the work, so that a slower machine trains the same model.
"""

import argparse
import json
import os
import random
import time
from pathlib import Path
from statistics import fmean

from accuracy import HOPS, hoptrail, lines


def timed(*arguments):
    """A command's output, and its seconds on the clock and on the processor."""
    began, before = time.monotonic(), os.times()
    said = hoptrail(*arguments)
    after = os.times()
    used = after.children_user + after.children_system
    used -= before.children_user + before.children_system
    return said, {"seconds": round(time.monotonic() - began), "cpu_seconds": round(used)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--backbone", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--sample", type=int, default=100, help="test questions a hop")
    parser.add_argument("--keep", action="store_true", help="score the model already in WORK")
    options = parser.parse_args()
    folder, work, results = options.data / "metaqa", options.work, {}
    graph, model = work / "metaqa-graph", work / "language-model"

    def note(name, result):
        results[name] = result
        (work / "language-model.json").write_text(json.dumps(results, indent=1))
        print(name, json.dumps(result), flush=True)

    work.mkdir(parents=True, exist_ok=True)
    if not graph.exists():
        hoptrail("import", folder / "kb.txt", "--out", graph)
    if not (options.keep and model.exists()):
        config = work / "language-model.toml"
        config.write_text(f"rounds = {options.rounds}\n")
        questions = [folder / hop / "qa_dev.txt" for hop in HOPS]
        flags = ["--backbone", options.backbone, "--config", config, "--minutes", options.minutes]
        said, cost = timed("train", graph, *questions, "--out", model, *flags)
        note("train", cost | {"said": said.split("\n")[:2]})
    for hop in HOPS if options.sample else ():
        sample = random.Random(0).sample(lines(folder / hop / "qa_test.txt"), options.sample)
        test = work / "language-model-sample.txt"
        test.write_text("\n".join(sample), "utf-8")
        said, cost = timed("eval", graph, test, "--model", model, "--json", "--no-analysis")
        scores = json.loads(said)
        note(hop, {key: round(scores[key], 2) for key in ("f1", "exact", "hits_at_1")} | cost)
    if options.sample:
        note("all", {"f1": round(fmean(results[hop]["f1"] for hop in HOPS), 2)})


if __name__ == "__main__":
    main()
