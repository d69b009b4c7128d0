"""One round of training on MetaQA, with some questions and with ten times as many."""

import random

from measuring import HOPTRAIL, Figure

QUESTIONS = 200
SETTINGS = """
rounds = 1
first_round = 1_000_000
round_questions = 1_000_000
epochs = 1
fewest_updates = 1
synthetic = 0
exclusion = "start"
"""


def tenfold(bench):
    files = sorted((bench.data / "metaqa").glob("*/qa_dev.txt"))
    lines = [line for file in files for line in file.read_text("utf-8").splitlines()]
    random.Random(0).shuffle(lines)

    def written(name, text):
        (bench.work / name).write_text(text, "utf-8")
        return bench.work / name

    command = [*HOPTRAIL, "train", bench.graph("metaqa"), "--out", bench.work / "speed-model"]
    command += ["--config", written("round.toml", SETTINGS), "--minutes", 600]
    command += ["--dev", written("round-dev.txt", "\n".join(lines[-10:]))]
    few = min(QUESTIONS, bench.questions)
    asked = (written(f"round-{n}.txt", "\n".join(lines[:n])) for n in (10 * few, few))
    large, small = bench.in_turn(*([*command, file] for file in asked))
    measure, baseline = "Ten times the questions, one round:", f"{few} questions"
    return [
        Figure(f"{measure} {what}", unit, [u[i] for u in large], baseline, [u[i] for u in small])
        for i, (what, unit) in enumerate((("time", "s"), ("peak memory", "MB")))
    ]
