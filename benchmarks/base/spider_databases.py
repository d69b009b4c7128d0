"""Spider's training databases, with the questions of Spider, Spider-Syn and CoSQL."""

import random
import re

from entries import Entry, is_done, read_lines

from hoptrail.questions.files import read_questions
from hoptrail.questions.queries import read_query

_HELD_OUT, _SAMPLE = 10, 170
# Databases that share tables or a subject with another one. None of them is held out.
_RELATED = re.compile(
    "chinook|store|college|student|dorm|allergy|club_1|game_1|voter|restaurant|customer|cre_"
    "|insurance|local_govt|tracking|product|company|flight|party|election|ship|phone|manufact"
    "|school|department|document|music|hr_1|sakila|movie|film|cinema|e_government|e_learning"
)
# Signs that a rewritten turn still leans on an earlier one, or that its writer was guessing.
_LEANING = re.compile(
    r"\b(previous\w*|earlier|mention\w*|above[?.]|aforementioned|those|these|them|this|he|she|him"
    r"|his|her|you|just|other|also|same|specif\w+|given|listed|provided|referr\w+|identified"
    r"|context|question|query|thanks?|yes|sorry|instead|again|list of|the list)\b"
    r"|\b(of|for|in|at|from|to|is|was|about) that\b|^(and|how about|what about|ok|now|great)\b",
    re.IGNORECASE,
)


def folders(data):
    """Return the folders of the training databases."""
    return sorted(path.parent for path in (data / "spider/train").glob("*/questions.jsonl"))


def held_out_names(data):
    """Return the held-out databases: one from each tenth of the unrelated ones, by schema size."""
    rng = random.Random(0)
    free = [
        folder
        for folder in folders(data)
        if not _RELATED.search(folder.name) and len(read_lines(folder / "questions.jsonl")) >= 30
    ]
    free.sort(key=lambda folder: (folder / f"{folder.name}.sqlite").stat().st_size)
    cuts = [at * len(free) // _HELD_OUT for at in range(_HELD_OUT + 1)]
    return [rng.choice(free[cuts[at] : cuts[at + 1]]).name for at in range(_HELD_OUT)]


def build(data, work):
    """Write the questions of each database."""
    held_out = held_out_names(data)
    for folder in sorted(folders(data), key=lambda folder: folder.name not in held_out):
        if not is_done(out := work / folder.name):
            _convert(folder, Entry(out, folder / f"{folder.name}.sqlite", folder.name in held_out))


def _convert(folder, entry):
    rng, plans, seen = random.Random(folder.name), {}, set()
    for name in ("questions",) if entry.held_out else ("questions", "synonyms", "cosql"):
        records = read_lines(path := folder / f"{name}.jsonl")
        for record, question in zip(records, read_questions(path) if records else (), strict=True):
            repeated = question.text.lower() in seen and not entry.held_out
            if repeated or (name == "cosql" and not stands_alone(record)):
                continue
            seen.add(question.text.lower())
            if (key := "".join(question.sql.split())) not in plans:
                plans[key] = read_query(entry.graph, entry.linker, question).plans
            fields = ("id", "question", "tags", *("rows", "alt_rows", "ordered") * entry.held_out)
            entry.add(
                {field: record[field] for field in fields if field in record}, plans[key], rng
            )
    entry.write(None if entry.held_out else _SAMPLE)


def stands_alone(record):
    """Return whether a turn of CoSQL can be understood without those before it."""
    if record["first_turn"]:
        return True
    text = record["question"].lower()
    constants = re.findall(r"""["']%?([^"'%]+)%?["']""", record["sql"].lower())
    return not _LEANING.search(text) and all(constant.strip() in text for constant in constants)
