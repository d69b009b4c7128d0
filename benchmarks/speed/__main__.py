"""Measure the figures of docs/speed.md, each beside its baseline.

    python benchmarks/speed DATA WORK [ROW...] [OPTION...]

DATA and WORK are those of accuracy.py, whose rows `webqsp` and `metaqa` make the models used here.
Each row runs in a process of its own, on one thread, and leaves its samples in WORK/speed-ROW.json.
"""

import argparse
import json
import os
from pathlib import Path

import answering
import grouping
import importing
import running
import tables
import training
from measuring import Bench, apart

ROWS = {
    "warm": answering.warm,
    "cold": answering.cold,
    "first": answering.first,
    "batch": answering.batch,
    "import": importing.once,
    "plans": running.plans,
    "grouped-sum": grouping.grouped_sum,
    "tables": tables.once,
    "tenfold-import": importing.tenfold,
    "tenfold-tables": tables.tenfold,
    "tenfold-warm": answering.tenfold,
    "tenfold-training": training.tenfold,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"Of {', '.join(ROWS)}; or all.")
    parser.add_argument("--rounds", type=int, default=3, help="Turns that each side takes.")
    parser.add_argument("--questions", type=int, default=500)
    parser.add_argument("--clock", choices=("cpu", "wall"), default="wall")
    parser.add_argument("--config", type=Path, help="Search settings for the warm questions.")
    options = parser.parse_args()
    if unknown := set(options.rows) - ROWS.keys():
        parser.error(f"there is no row {min(unknown)}. Choose from {', '.join(ROWS)}.")
    if not (options.data / "freebase").is_dir():
        parser.error(f"{options.data} holds no freebase/. See docs/benchmark-data.md.")
    if min(options.rounds, options.questions) < 1:
        parser.error("--rounds and --questions are at least 1.")
    options.work.mkdir(parents=True, exist_ok=True)
    os.environ |= {"OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
    # An installed package has its bytecode. Both sides keep theirs in WORK.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = str(options.work.resolve() / "bytecode")
    settings = vars(options).copy()
    rows, bench = settings.pop("rows"), Bench(**settings)
    for row in rows or ROWS:
        figures = apart(ROWS[row], bench)
        samples = [vars(figure) for figure in figures]
        (options.work / f"speed-{row}.json").write_text(json.dumps(samples))
        print(*figures, sep="\n", flush=True)


if __name__ == "__main__":
    main()
