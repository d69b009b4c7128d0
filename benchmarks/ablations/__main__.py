"""Reproduce the comparisons of docs/ablations.md.

    python benchmarks/ablations DATA WORK SET [ROW...] [--seeds 0 1 2] [--dev-only]

SET is pole, cwq, webqsp or corpus. A row is `NAME`, or `NAME/KEY=VALUE` with a setting changed.
Results gather in WORK, and a run that is there is not repeated. Each run has a time limit, so give
it one core that nothing else uses. `corpus` needs WORK/corpus.toml, from benchmarks/base.
"""

import argparse
import json
import logging
import os
from pathlib import Path
from statistics import fmean, stdev

import torch
from base_corpus import CorpusStudy
from rows import ROWS
from study import Study

from hoptrail.garbage import collect_seldom


def read_runs(path):
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def table(runs):
    """Yield a line for each row and split: each score's mean and deviation over the seeds."""
    groups = {}
    for run in runs:
        for split, scores in run["scores"].items():
            groups.setdefault((split, run["row"]), []).append(scores)
    for (split, row), own in sorted(groups.items(), key=lambda group: group[0][0]):
        cells = (f"{name} {_spread([scores[name] for scores in own])}" for name in own[0])
        yield " | ".join([split, row, f"{len(own)} seeds", *cells])


def _spread(values):
    digits = 1 if abs(fmean(values)) > 1 else 3
    deviation = f" ± {stdev(values):.{digits}f}" if len(values) > 1 else ""
    return f"{fmean(values):.{digits}f}{deviation}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("set", choices=list(ROWS))
    parser.add_argument("rows", nargs="*", metavar="ROW", help="see rows.py; all by default")
    parser.add_argument("--seeds", type=int, nargs="*", default=[0, 1, 2])
    parser.add_argument("--dev-only", action="store_true", help="do not score the test file")
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("hoptrail").setLevel(logging.INFO)
    os.environ["HOPTRAIL_WORKERS"] = "1"
    torch.set_num_threads(1)
    collect_seldom()
    options.work.mkdir(parents=True, exist_ok=True)
    results = options.work / f"ablations-{options.set}.jsonl"
    splits = ["dev"] if options.dev_only else ["dev", "test"]
    done = {(run["row"], run["seed"]) for run in read_runs(results)}
    wanted = [(row, seed) for seed in options.seeds for row in options.rows or ROWS[options.set]]
    if waiting := [run for run in wanted if run not in done]:
        kind = CorpusStudy if options.set == "corpus" else Study
        study = kind(options.data, options.work, options.set)
        for row, seed in waiting:
            line = json.dumps({"row": row, "seed": seed} | study.run(row, seed, splits))
            with results.open("a") as file:
                print(line, file=file)
            print(line, flush=True)
    print("\n".join(table(read_runs(results))))


if __name__ == "__main__":
    main()
