"""How one round's time and memory grow with ten times the training questions.

    python benchmarks/training_size.py DATA WORK [--questions N]

Each size is a whole `hoptrail train` process on MetaQA: one round, and one pass over it.
"""

import argparse
import os
import random
import subprocess
import sys
from pathlib import Path

SETTINGS = """
rounds = 1
first_round = 1_000_000
round_questions = 1_000_000
epochs = 1
fewest_updates = 1
synthetic = 0
exclusion = "start"
"""


def measure(arguments):
    """CPU seconds, and the peak megabytes of the largest process."""
    command = [sys.executable, "-m", "hoptrail", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**10


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--questions", type=int, default=300, help="in the smaller run")
    options = parser.parse_args()
    work, folder = options.work, options.data / "metaqa"
    work.mkdir(parents=True, exist_ok=True)
    if not (graph := work / "metaqa-graph").exists():
        measure(["import", folder / "kb.txt", "--out", graph])
    files = sorted(folder.glob("*/qa_dev.txt"))
    lines = [line for file in files for line in file.read_text("utf-8").splitlines()]
    random.Random(0).shuffle(lines)
    config, dev, asked = work / "size.toml", work / "size-dev.txt", work / "size.txt"
    config.write_text(SETTINGS)
    dev.write_text("\n".join(lines[-10:]), "utf-8")
    found = []
    for count in (options.questions, 10 * options.questions):
        asked.write_text("\n".join(lines[:count]), "utf-8")
        flags = ["--out", work / "size-model", "--config", config, "--dev", dev, "--minutes", 600]
        found.append(measure(["train", graph, asked, *flags]))
        print(f"{count} questions: {found[-1][0]:.0f} CPU s, {found[-1][1]:.0f} MB", flush=True)
    print(f"time {found[1][0] / found[0][0]:.1f}x, memory {found[1][1] / found[0][1]:.2f}x")


if __name__ == "__main__":
    main()
