"""A question as the encoder takes it: its tokens, with its mentions marked."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hoptrail.plans.mentions import Mention
from hoptrail.policy.encoder.features import MARKS, MENTION_FEATURES, MENTION_KINDS, Floats


class Tokens(NamedTuple):
    """A question's tokens and mentions. The last mention is blank: -1 stands for none."""

    ids: list[int]
    marks: Floats  # [tokens, MARKS]
    spans: Floats  # [mentions + 1, tokens]
    mentions: Floats  # [mentions + 1, MENTION_FEATURES]


def tokenize(tokenizer: Any, text: str, mentions: Sequence[Mention]) -> Tokens:
    """Split a question with a `tokenizers.Tokenizer`, and find its mentions among the tokens."""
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
        dated = mention.quantity is not None and mention.quantity.kind != "number"
        features[number] = *mention.match, *kinds, given, dated
        if mention.span is None:
            continue
        inside = (starts < mention.span[1]) & (ends > mention.span[0]) & (ends > starts)
        spans[number] = inside
        strength = 1.0 if given else mention.match[0]
        own = np.zeros_like(marks)
        own[inside, :-2] = *(strength * kind for kind in kinds), given, dated, number == 0
        own[inside.nonzero()[0][:1], -2] = own[inside.nonzero()[0][-1:], -1] = strength
        marks = np.maximum(marks, own)
    return Tokens(ids[kept].tolist(), marks, spans, features)
