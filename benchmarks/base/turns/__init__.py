"""Conversations on the corpus's graphs: its plans split into turns, and CoSQL's own turns.

Each graph gets `turns.jsonl` beside its questions. A turn's previous plan is that of the record
before it in its conversation. The wordings are model-written, around phrases of real questions.
"""

import json
import random
import re
from itertools import pairwise
from pathlib import Path

from entries import TURNS, Entry, read_lines, write_lines
from spider_databases import stands_alone

from hoptrail.plans.records import steps_from_json
from hoptrail.questions.files import read_questions
from hoptrail.questions.queries import read_query
from turns.conversations import ConversationMaker, Turn

# How many turns after the first a graph gets, by its part. A small database gets fewer.
_TURNS = {"spider": 42, "shapes": 28, "chains": 26, "wikidata": 20, "freebase": 220}
_HELD_OUT, _REAL = 30, 12  # the same for a held-out graph; and the most pairs from CoSQL
# An exchange that clarifies a question, or a rewriting that failed.
_UNUSABLE = re.compile(r"\||\bGPT\b")


def build(_data, work):
    """Write the conversations of each graph that the other parts have finished."""
    for path in sorted(work.parent.glob("*/*/entry.json")):
        if not (path.parent / TURNS).exists():
            write_lines(path.parent / TURNS, graph_turns(path.parent))


def graph_turns(folder):
    """Return the records of one graph's conversations."""
    listed = json.loads((folder / "entry.json").read_text(encoding="utf-8"))
    entry = Entry(folder, Path(listed["source"]), listed["held_out"])
    rng, questions = random.Random(f"turns/{folder.name}"), read_lines(folder / "questions.jsonl")
    maker = ConversationMaker(entry, questions, rng)
    count = _HELD_OUT if entry.held_out else min(_TURNS[folder.parent.name], len(questions))
    conversations = [*_cosql(entry, maker, questions, rng), *maker.conversations(count)]
    return [
        record
        for number, turns in enumerate(conversations)
        for record in maker.records(f"{folder.parent.name}-{folder.name}-{number}", turns)
    ]


def _cosql(entry, maker, questions, rng):
    """Yield pairs of CoSQL's consecutive turns: first those whose second leans on the first."""
    if not (records := read_lines(path := entry.source.with_name("cosql.jsonl"))):
        return
    known = {x["id"]: steps_from_json(x["steps"]) for x in questions if "steps" in x}
    pairs = [
        (first, second)
        for first, second in pairwise(zip(records, read_questions(path), strict=True))
        if _number(second[0]) == _number(first[0]) + 1 and not second[0]["first_turn"]
        if not _UNUSABLE.search(second[0]["question"])
        and (first[0]["first_turn"] or not entry.held_out)
    ]
    rng.shuffle(pairs)
    leaning = [pair for pair in pairs if not stands_alone(pair[1][0])]
    others = [pair for pair in pairs if stands_alone(pair[1][0])]

    def plans(record, question):
        if record["id"] in known:
            return (known[record["id"]],)
        return read_query(entry.graph, entry.linker, question).plans

    for first, second in leaning[: 2 * _REAL] + others[: _REAL // 4]:
        if (earlier := plans(*first)) and (later := plans(*second)):
            text = first[0]["question"]
            previous = known.get(first[0]["id"]) or entry.offered(text, earlier)[0] or earlier[0]
            if turn := maker.checked(second[0]["question"], later, previous, "cosql"):
                yield [Turn(text, previous, "first"), turn]


def _number(record):
    return int(record["id"].rpartition("-")[2])
