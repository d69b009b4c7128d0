"""Score one question's steps in numpy. `head` describes the model, and `replay` mirrors this."""

from __future__ import annotations

import random
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hoptrail.plans.space import Space
from hoptrail.plans.states import Option, State
from hoptrail.policy.cues import cued_kinds
from hoptrail.policy.features import END, KINDS, MOVE, PARTS, Describer, Part, Shape
from hoptrail.policy.outputs import (
    EVIDENCE,
    OUTSIDE,
    POLICY,
    RANK,
    VALUE,
    VALUE_FLOOR,
    Tables,
    Words,
)
from hoptrail.policy.phrases import OVERLAPS, Floats, Phrases
from hoptrail.policy.protocol import Judgement
from hoptrail.policy.tokens import Tokens

Ints = NDArray[np.int64]

ATTACHMENT_OF = np.array([attachment for attachment, *_ in KINDS.values()])

_LIKELIEST_RIVALS, _RANDOM_RIVALS = 20, 10


class Steps(NamedTuple):
    """Some steps, one to a row."""

    kinds: Ints
    parts: Ints  # [steps, PARTS], counted from 1; 0 for none
    mentions: Ints
    features: Floats


class Record(NamedTuple):
    """Some of a question's states, with their steps and those steps' rivals."""

    tokens: Tokens
    parts: list[Part]
    word_matches: NDArray[np.float16]  # [parts, tokens]
    overlaps: Floats  # [parts, OVERLAPS]
    steps: Steps
    sources: Ints  # [steps], the state that each step leaves
    arrivals: Ints  # [states], the step that leads to each state; -1 for the empty plan
    depths: Ints  # [states]

    @property
    def length(self) -> int:
        return len(self.tokens.ids)


class _Judged(NamedTuple):
    steps: Steps
    place: Floats  # [tokens], where the plan has reached
    explained: Floats  # [tokens]
    rests: Floats  # [steps, tokens], where each step rests
    totals: Floats  # [steps], the score of the plan up to and with each
    log_probs: Floats


def log_sum_exp(scores: Floats) -> Floats:
    """Along the last axis."""
    peak = scores.max(-1)
    total: Floats = peak + np.log(np.exp(scores - peak[..., None]).sum(-1))
    return total


class EncoderReading:
    """The Reading protocol for the encoder. It needs neither torch nor the encoder any more."""

    def __init__(
        self,
        space: Space,
        tokens: Tokens,
        words: Words[Floats],
        tables: Tables[Floats],
        describer: Describer,
        phrases: Phrases,
    ) -> None:
        self.value = float(words.value)
        self._space, self._tokens, self._words, self._tables = space, tokens, words, tables
        self._describer, self._phrases = describer, phrases
        self._directions = phrases.directions(tokens.ids)
        self._cues = cued_kinds(space.text, space.mentions)
        self._judged: dict[State, _Judged] = {}
        self._rows: dict[Part, int] = {}
        self._shape_rows: dict[tuple[Part, ...], tuple[int, ...]] = {}
        self._matches = self._word_matches = np.zeros((1, len(tokens.ids)), np.float32)
        self._own = np.zeros(1, np.float32)
        self._overlaps = np.zeros((1, OVERLAPS), np.float32)
        located = tokens.spans.any(1, keepdims=True)
        self._allowed = np.where(located & (tokens.spans == 0), OUTSIDE, 0).astype(np.float32)

    def judge(self, state: State, options: Sequence[Option]) -> Judgement:
        if not options:
            return Judgement(np.empty(0, np.float32), np.empty(0, np.float32))
        words, tables, space = self._words, self._tables, self._space
        shapes, features = self._describer.describe(state, options, space, self._cues)
        kinds = np.array([shape.kind for shape in shapes])
        mentions = np.array([option.mention for option in options])
        parts, attachments = self._part_rows(shapes), ATTACHMENT_OF[kinds]
        place, explained, total = self._position(state)

        outputs = words.outputs[kinds]
        resting = np.log(place @ words.links)[attachments] + self._matches[parts].sum(1)
        resting += outputs[..., EVIDENCE] + self._allowed[mentions]
        resting -= tables.reuse[kinds, None] * explained
        found = log_sum_exp(resting)
        rests = np.exp(resting - found[:, None])

        scores = (features[:, None] @ tables.feature_weights[kinds])[:, 0]
        scores[:, 1:] += (rests[:, None] @ outputs)[:, 0, 1:]
        evidence = scores[:, EVIDENCE] + found + self._own[parts].sum(1)
        evidence += (features * words.feature_weights[attachments]).sum(1)
        evidence += (mentions >= 0) * words.mention_scores[mentions, attachments]
        evidence -= (attachments == END) * (words.needs @ (1 - explained))
        logits = evidence + scores[:, POLICY]
        log_probs = logits - log_sum_exp(logits)
        raw = scores[:, VALUE] + tables.value_slope[0] * evidence + tables.value_slope[1] * total
        steps = Steps(kinds, parts, mentions, features)
        self._judged[state] = _Judged(steps, place, explained, rests, total + evidence, log_probs)
        return Judgement(log_probs, VALUE_FLOOR + (1 - VALUE_FLOOR) * (np.tanh(raw) + 1) / 2)

    def plan_scores(self, states: Sequence[State]) -> list[float]:
        return [float(self._judged[s.parent].totals[s.choice]) if s.parent else 0 for s in states]

    def record(
        self, states: Sequence[State], normalised: Collection[State], rng: random.Random
    ) -> Record:
        """Of a state's other steps, keeps the likeliest and a sample to normalise log π over."""
        taken: dict[State, list[int]] = {}
        for state in states:
            if state.parent is not None:
                taken.setdefault(state.parent, []).append(state.choice)
        numbers = {state: number for number, state in enumerate(states)}
        blocks, sources = [], list[int]()
        rows: dict[tuple[State | None, int], int] = {(None, -1): -1}
        for parent, choices in taken.items():
            judged = self._judged[parent]
            if parent in normalised:
                ranked = np.argsort(-judged.log_probs, kind="stable").tolist()
                rest = ranked[_LIKELIEST_RIVALS:]
                rivals = ranked[:_LIKELIEST_RIVALS] + rng.sample(
                    rest, min(len(rest), _RANDOM_RIVALS)
                )
                choices = list(dict.fromkeys(choices + rivals))
            rows |= {(parent, choice): len(sources) + i for i, choice in enumerate(choices)}
            sources += [numbers[parent]] * len(choices)
            blocks.append([column[choices] for column in judged.steps])
        steps = Steps(*(np.concatenate(column) for column in zip(*blocks, strict=True)))
        used, parts = np.unique(np.append(steps.parts, 0), return_inverse=True)
        known = list(self._rows)
        return Record(
            self._tokens,
            [known[row - 1] for row in used[1:]],
            self._word_matches[used[1:]].astype(np.float16),
            self._overlaps[used[1:]],
            steps._replace(parts=parts[:-1].reshape(-1, PARTS)),
            np.array(sources),
            np.array([rows[state.parent, state.choice] for state in states]),
            np.array([len(state.plan) for state in states]),
        )

    def _position(self, state: State) -> tuple[Floats, Floats, float]:
        """Where a plan has reached in the question, what it has explained, and its score."""
        if state.parent is None:
            nothing = np.zeros(len(self._tokens.ids), np.float32)
            return np.eye(1, len(nothing), dtype=np.float32)[0], nothing, 0.0
        before, row = self._judged[state.parent], state.choice
        rest, span = before.rests[row], self._tokens.spans[before.steps.mentions[row]]
        place = rest if ATTACHMENT_OF[before.steps.kinds[row]] == MOVE else before.place
        explained = 1 - (1 - before.explained) * (1 - rest) * (1 - span)
        return place, explained, float(before.totals[row])

    def _part_rows(self, shapes: Sequence[Shape]) -> Ints:
        known, rows, fresh = self._shape_rows, self._rows, []
        for shape in shapes:
            if shape.parts not in known:
                for part in shape.parts:
                    if part not in rows:
                        rows[part] = len(rows) + 1
                        fresh.append(part)
                padding = (0,) * (PARTS - len(shape.parts))
                known[shape.parts] = (*(rows[part] for part in shape.parts), *padding)
        if fresh:
            self._match(fresh)
        return np.array([known[shape.parts] for shape in shapes])

    def _match(self, parts: Sequence[Part]) -> None:
        """Match new phrases against every token."""
        words, tables = self._words, self._tables
        roles = np.array([role for role, _ in parts])
        sheaf = self._phrases.gather([text for _, text in parts], tables)
        word_matches, overlaps = self._phrases.overlap(sheaf, self._directions)
        word_matches = word_matches.astype(np.float16).astype(np.float32)
        scales = tables.scales[roles]
        by_role = sheaf.queries @ words.keys.reshape(-1, RANK).T
        matches = by_role.reshape(len(parts), len(words.keys), -1)[np.arange(len(parts)), roles]
        cosines = sheaf.vectors.reshape(2 * len(parts), -1) @ words.units.T
        matches += scales[:, :1] * cosines[::2] + scales[:, 1:2] * cosines[1::2]
        matches += scales[:, 2:3] * word_matches
        peaks = log_sum_exp(matches) - np.float32(np.log(matches.shape[1]))
        own = (scales[:, 3:-1] * overlaps).sum(1) + scales[:, -1] * peaks
        self._matches = np.concatenate([self._matches, matches])
        self._own = np.concatenate([self._own, own])
        self._word_matches = np.concatenate([self._word_matches, word_matches])
        self._overlaps = np.concatenate([self._overlaps, overlaps])
