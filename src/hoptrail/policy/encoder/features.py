"""A step as the encoder sees it: a kind, a few phrases in their roles, and some numbers.

Saved models depend on the order and meaning of these tables.
"""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hoptrail.graph.schema import Relation

# How a step attaches to the word that the plan has reached. Only MOVE steps leave that word.
MOVE, SIDE, END = range(3)

# Each kind of step: how it attaches, its score before training, and plain words that suggest it.
KINDS: dict[str, tuple[int, float, str]] = {
    "start": (MOVE, 0, ""),
    "start type": (MOVE, -2, ""),
    "follow": (MOVE, -1, ""),
    "follow both": (MOVE, -1.5, ""),
    "follow repeat": (MOVE, -3, "all any anywhere indirectly ultimately level depth"),
    "=": (SIDE, -1, ""),
    "implied": (SIDE, -4, ""),
    "is a": (SIDE, -2, ""),
    "!=": (SIDE, -7, "not except other outside excluding besides"),
    "<": (SIDE, -4, "less fewer smaller lower below under before earlier"),
    "<=": (SIDE, -4, "at most, no more than, up to, or less, until"),
    ">": (SIDE, -4, "more greater larger higher above over exceeding after later"),
    ">=": (SIDE, -4, "at least, no less than, or more, since"),
    "has": (SIDE, -4, "with has have any some"),
    "has not": (SIDE, -8, "without no not never lacking missing"),
    "during": (SIDE, -3, "during in at while"),
    "largest": (SIDE, -4, "largest biggest highest greatest most latest last newest top"),
    "smallest": (SIDE, -4, "smallest lowest least fewest earliest first oldest bottom"),
    "count": (END, -2, "how many number count"),
    "exists": (END, -3, "is does did are was whether"),
    "sum": (END, -4, "total sum combined altogether"),
    "average": (END, -4, "average mean typical"),
    "minimum": (END, -4, "minimum lowest smallest earliest"),
    "maximum": (END, -4, "maximum highest largest latest"),
    "stop": (END, 0, ""),
}
ROLES = (
    *("follow forward", "follow backward", "follow both"),
    *("side forward", "side backward", "side both"),
    *("end forward", "end backward", "end both"),
    *("cue", "value", "target type", "end type"),
)
MEASURE_CUES = {"count": "most fewest number of", "sum": "total combined sum"}
WAY_CUES = {"up": "above, up, higher, containing", "down": "below, under, inside, contained in"}
PARTS = 4
STEP_FEATURES, OPTION_FEATURES, STATE_FEATURES = 10, 7, 9
FEATURES = STEP_FEATURES + OPTION_FEATURES + STATE_FEATURES

Ints = NDArray[np.int64]
Part = tuple[int, str]  # a role and a phrase


class StepFeatures(NamedTuple):
    """Some steps, one to a row."""

    kinds: Ints
    parts: Ints  # [steps, PARTS], counted from 1; 0 for none
    mentions: Ints
    features: NDArray[np.float32]


def relation_phrase(relation: Relation) -> str:
    """A relation's words and synonyms, with a colon before what a dotted name puts last."""
    *prefix, last = re.split(r"[/#]", relation.id)[-1].split(".")
    words, own = relation.words.split(), len(last.split("_"))
    phrase = relation.words
    if prefix and own < len(words):
        phrase = f"{' '.join(words[:-own])}: {' '.join(words[-own:])}"
    return ", ".join((phrase, *relation.synonyms))
