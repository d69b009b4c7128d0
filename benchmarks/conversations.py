"""How a base does on follow-up questions, and on a change of subject, on graphs it never met.

    python benchmarks/conversations.py DATA [ROW...] [--base BASE|none] [--sample N]
    python benchmarks/conversations.py WORK [ROW...] --held-out

DATA is laid out as docs/benchmark-data.md says. With --held-out, the graphs are those held out of
the corpus that benchmarks/base built in WORK. Tune on those. Most of their follow-ups are worded
as the training ones are, and search offers the plan of each, so they score above people's.
"""

import argparse
import json
import logging
import random
import tomllib
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from unseen import is_right

import hoptrail
from hoptrail.questions.files import read_questions


def graphs(options):
    """Yield each graph's source, its file of single questions, and its file of conversations."""
    if options.held_out:
        corpus = tomllib.loads((options.data / "conversations.toml").read_text("utf-8"))
        for graph in corpus["graphs"]:
            if graph.get("held_out") and len(graph["questions"]) == 2:
                yield [options.data / name for name in (graph["source"], *graph["questions"])]
        return
    for path in sorted((options.data / "spider/dev").glob("*/questions.jsonl")):
        yield path.with_name(f"{path.parent.name}.sqlite"), path, path.with_name("sparc.jsonl")


def sampled(items, options):
    return random.Random(0).sample(items, min(options.sample or len(items), len(items)))


def percent(outcomes):
    return round(100 * fmean(outcomes), 1)


def follow_ups(engine, _questions, turns, options):
    """Yield each turn's outcomes: after the model's own earlier answers, and with no history."""
    conversations = defaultdict(list)
    for question in read_questions(turns) if turns.exists() else ():
        conversations[question.conversation].append(question)
    for first, *later in sampled(list(conversations.values()), options):
        history = [engine.ask(first.text)]
        yield "first turns", {"alone": is_right(history[0], first)}
        for question in later:
            history.append(engine.ask(question.text, after=list(history)))
            outcomes = {
                "with_history": is_right(history[-1], question),
                "alone": is_right(engine.ask(question.text), question),
            }
            for group in ("later turns", *question.tags[: options.held_out]):
                yield group, outcomes


def unrelated(engine, questions, _turns, options):
    """Yield each question's outcomes: after another that has a different answer, and alone.

    The other is drawn from the same graph, so it is often about the same table.
    """
    rng, asked = random.Random(0), sampled(list(read_questions(questions)), options)
    alone = [(question, engine.ask(question.text)) for question in asked]
    for question, answer in alone:
        gold = question.rows, question.answers
        if others := [x for other, x in alone if (other.rows, other.answers) != gold]:
            after = engine.ask(question.text, after=rng.choice(others))
            outcomes = {"after_another": is_right(after, question)}
            yield "questions", outcomes | {"alone": is_right(answer, question)}


ROWS = {"follow-ups": follow_ups, "unrelated": unrelated}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)}; all by default")
    parser.add_argument(
        "--base", default="auto", help="a folder, or none; the shipped one by default"
    )
    parser.add_argument("--held-out", action="store_true", help="DATA is the corpus's folder")
    parser.add_argument("--sample", type=int, help="conversations, and questions, of each graph")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"no such row: {', '.join(unknown)}")
    logging.disable(logging.WARNING)

    found = defaultdict(list)
    for source, questions, turns in graphs(options):
        engine = hoptrail.Engine(source, config={"base": options.base})
        for name in options.rows or ROWS:
            for group, outcomes in ROWS[name](engine, questions, turns, options):
                found[name, group].append(outcomes)
    if not found:
        parser.error(f"{options.data} holds no such questions: see docs/benchmark-data.md")
    for (name, group), outcomes in sorted(found.items()):
        scores = {key: percent([outcome[key] for outcome in outcomes]) for key in outcomes[0]}
        print(f"{name}, {group}", json.dumps({"questions": len(outcomes)} | scores))


if __name__ == "__main__":
    main()
