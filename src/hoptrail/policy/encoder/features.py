"""The encoder policy's inputs: a question's tokens and mentions, and the features of steps.

A step is a kind, a few phrases in their roles, and some numbers.
Weights are saved under the names in these tables (see `layout`). Add a name anywhere, but never
change one, or what it means.
"""

from __future__ import annotations

import re
import typing
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hoptrail.graph.schema import Relation
from hoptrail.linking.scoring import MatchFeatures
from hoptrail.plans.mentions import Mention, MentionKind, Span
from hoptrail.policy.encoder.schema_words import SCHEMA_MARKS

Ints = NDArray[np.int64]
Floats = NDArray[np.float32]

# How a step attaches to the token that the plan has reached. Only MOVE steps leave that token.
ATTACHMENTS = 3
MOVE, SIDE, END = range(ATTACHMENTS)


class Kind(NamedTuple):
    """A kind of step, as the policy tells them apart.

    Attributes:
        attachment: MOVE, SIDE or END.
        prior: Its evidence before training.
    """

    attachment: int
    prior: float


KINDS = {
    "start": Kind(MOVE, 0),
    "start type": Kind(MOVE, -2),
    "follow": Kind(MOVE, -1),
    "follow both": Kind(MOVE, -1.5),
    "follow repeat": Kind(MOVE, -3),
    "=": Kind(SIDE, -1),
    "implied": Kind(SIDE, -4),
    "is a": Kind(SIDE, -2),
    "!=": Kind(SIDE, -7),
    "<": Kind(SIDE, -4),
    "<=": Kind(SIDE, -4),
    ">": Kind(SIDE, -4),
    ">=": Kind(SIDE, -4),
    "has": Kind(SIDE, -4),
    "has not": Kind(SIDE, -8),
    "during": Kind(SIDE, -3),
    "largest": Kind(SIDE, -4),
    "smallest": Kind(SIDE, -4),
    "contains": Kind(SIDE, -4),
    "starts with": Kind(SIDE, -5),
    "ends with": Kind(SIDE, -5),
    "group": Kind(MOVE, -5),
    "and": Kind(SIDE, -5),
    "or": Kind(SIDE, -6),
    "all but": Kind(SIDE, -7),
    "sort up": Kind(SIDE, -5),
    "sort down": Kind(SIDE, -5),
    "column": Kind(SIDE, -5),
    "count column": Kind(SIDE, -5),
    "sum column": Kind(SIDE, -6),
    "average column": Kind(SIDE, -6),
    "minimum column": Kind(SIDE, -6),
    "maximum column": Kind(SIDE, -6),
    "computed column": Kind(SIDE, -6),
    "everything": Kind(SIDE, -5),
    "count": Kind(END, -2),
    "exists": Kind(END, -3),
    "sum": Kind(END, -4),
    "average": Kind(END, -4),
    "minimum": Kind(END, -4),
    "maximum": Kind(END, -4),
    "stop": Kind(END, 0),
}

# A part of a step is a phrase in a role, such as a relation's words as "follow backward".
Part = tuple[int, str]
PARTS = 4  # at most, in one step
ROLES = (
    *("follow forward", "follow backward", "follow both"),
    *("side forward", "side backward", "side both"),
    *("end forward", "end backward", "end both"),
    *("cue", "value", "target type", "end type", "second operand", "carried"),
)

# Of a step wherever it stands; of a step in one state and question; and of the state it leaves.
STEP_FEATURES = (
    *("to mediators", "to literals", "triples", "fan-out", "fan-in", "backward", "any depth"),
    *("long path", "indirect operand", "by aggregate"),
    *("either", "negated", "of itself", "of group", "of all", "by text", "by date part"),
    *("longest path", "to several", "to numbers", "to dates", "to keys", "to names"),
    *("greater", "later", "and also", "all but"),
)
CONTEXT_FEATURES = (
    *("amount", "several", "goes back", "same hop", "share", "given topic", "cued"),
    *("cued beside", "other cued beside", "just tested"),
)
STATE_FEATURES = (
    *("unused topics", "unused mentions", "members", "several members", "at mediators"),
    *("plan length", "after start", "after condition", "after top"),
    *("grouped", "after column", "order unmet", "groups unmet", "columns unmet"),
    *("at first type", "at named type", "past first type"),
)
# Of a step in a follow-up question, beside the previous plan. They are 0 for any other question.
FOLLOW_UP_FEATURES = (
    *("as before", "like before", "relation as before", "type as before", "carried", "replaced"),
    *("follow-up", "steps carried", "conditions left", "moves left", "layout left"),
)
FEATURES = (*STEP_FEATURES, *CONTEXT_FEATURES, *STATE_FEATURES, *FOLLOW_UP_FEATURES)

# Of each token of the question, and of each mention.
MENTION_KINDS: tuple[MentionKind, ...] = typing.get_args(MentionKind)
_MENTION_MARKS = (*MENTION_KINDS, "given", "date", "first mention", "first token", "last token")
MARKS = (*_MENTION_MARKS, *SCHEMA_MARKS)
MENTION_FEATURES = (*MatchFeatures._fields, *MENTION_KINDS, "given", "date")


class StepFeatures(NamedTuple):
    """Some steps, one to a row."""

    kinds: Ints  # positions in KINDS
    attachments: Ints
    parts: Ints  # [steps, PARTS], counted from 1; 0 for none
    mentions: Ints  # -1 for none
    features: Floats  # [steps, FEATURES]


def kind_attachments() -> Ints:
    """Return the attachment of each kind, [kinds]."""
    return np.array([kind.attachment for kind in KINDS.values()], np.int64)


def relation_phrase(relation: Relation) -> str:
    """Return a relation's words and synonyms, with a colon before what a dotted name puts last."""
    *prefix, last = re.split(r"[/#]", relation.id)[-1].split(".")
    words, own = relation.words.split(), len(last.split("_"))
    phrase = relation.words
    if prefix and own < len(words):
        phrase = f"{' '.join(words[:-own])}: {' '.join(words[-own:])}"
    return ", ".join((phrase, *relation.synonyms))


class Tokens(NamedTuple):
    """A question's tokens and mentions. The last mention is blank: -1 stands for none."""

    ids: list[int]
    marks: Floats  # [tokens, MARKS]
    spans: Floats  # [mentions + 1, tokens]
    mentions: Floats  # [mentions + 1, MENTION_FEATURES]
    offsets: list[tuple[int, int]]  # each token's characters


def tokenize(
    tokenizer: Any, text: str, mentions: Sequence[Mention], marked: Iterable[tuple[Span, str]] = ()
) -> Tokens:
    """Split a question with a `tokenizers.Tokenizer`, and find its mentions among the tokens.

    `marked` is what `SchemaWords.find` yields for the text.
    """
    encoding = tokenizer.encode(text)
    ids, (starts, ends) = np.array(encoding.ids), np.array(encoding.offsets).T
    kept = np.ones(len(ids), bool)
    for span in {mention.span for mention in mentions if len(mention.topics) == 1}:
        if span is not None:  # the middle of a topic's name says nothing about the plan
            kept[((starts < span[1]) & (ends > span[0])).nonzero()[0][2:-1]] = False
    starts, ends = starts[kept], ends[kept]
    marks = np.zeros((len(starts), len(MARKS)), np.float32)
    spans = np.zeros((len(mentions) + 1, len(starts)), np.float32)
    features = np.zeros((len(mentions) + 1, len(MENTION_FEATURES)), np.float32)
    for number, mention in enumerate(mentions):
        kinds, given = [mention.kind == kind for kind in MENTION_KINDS], bool(mention.topics)
        dated = mention.quantity is not None and mention.quantity.kind in ("date", "time")
        features[number] = *mention.match, *kinds, given, dated
        if mention.span is None:
            continue
        inside = (starts < mention.span[1]) & (ends > mention.span[0]) & (ends > starts)
        spans[number] = inside
        strength = 1.0 if given else mention.match[0]
        own = np.zeros_like(by_mentions := marks[:, : len(_MENTION_MARKS)])
        own[inside, :-2] = *(strength * kind for kind in kinds), given, dated, number == 0
        own[inside.nonzero()[0][:1], -2] = own[inside.nonzero()[0][-1:], -1] = strength
        np.maximum(by_mentions, own, out=by_mentions)
    for (start, end), mark in marked:
        marks[(starts < end) & (ends > start), MARKS.index(mark)] = 1
    offsets = list(zip(starts.tolist(), ends.tolist(), strict=True))
    return Tokens(ids[kept].tolist(), marks, spans, features, offsets)
