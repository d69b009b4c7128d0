"""Score one question's steps in numpy. `head` describes the model, and `replay` mirrors this."""

from __future__ import annotations

import random
from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import LegalStep, State
from hoptrail.policy.encoder.cues import cued_kinds
from hoptrail.policy.encoder.features import END, KINDS, MOVE, PARTS, Ints, Part, StepFeatures
from hoptrail.policy.encoder.featurizer import Featurizer
from hoptrail.policy.encoder.outputs import (
    EVIDENCE,
    MASKED,
    POLICY,
    RANK,
    VALUE,
    VALUE_FLOOR,
    QuestionEncoding,
    ScorerWeights,
)
from hoptrail.policy.encoder.phrases import OVERLAPS, Floats, Phrases
from hoptrail.policy.encoder.tokens import Tokens
from hoptrail.policy.protocol import StepScores

ATTACHMENT_OF = np.array([attachment for attachment, *_ in KINDS.values()])

_LIKELIEST_RIVALS, _RANDOM_RIVALS = 20, 10
_NEGLIGIBLE = np.float32(-60)  # much further down, numbers are subnormal and many times slower


class Record(NamedTuple):
    """Some of a question's states, with their steps and those steps' rivals."""

    tokens: Tokens
    parts: list[Part]
    word_matches: NDArray[np.float16]  # [parts, tokens]
    overlaps: Floats  # [parts, OVERLAPS]
    steps: StepFeatures
    sources: Ints  # [steps], the state that each step leaves
    arrivals: Ints  # [states], the step that leads to each state; -1 for the empty plan
    depths: Ints  # [states]

    @property
    def length(self) -> int:
        return len(self.tokens.ids)


class _Judged(NamedTuple):
    steps: StepFeatures
    place: Floats  # [tokens], where the plan has reached
    explained: Floats  # [tokens]
    rests: Floats  # [steps, tokens], where each step rests
    totals: Floats  # [steps], the score of the plan up to and with each
    log_probs: Floats


def log_sum_exp(scores: Floats) -> Floats:
    """Along the last axis."""
    across = np.ascontiguousarray(scores.T)  # numpy reduces fastest along the first axis
    peak = across.max(0)
    total: Floats = peak + np.log(np.exp(np.maximum(across - peak, _NEGLIGIBLE)).sum(0))
    return total.T


class EncoderScorer:
    """The Reading protocol for the encoder. It needs neither torch nor the encoder any more."""

    def __init__(
        self,
        space: PlanSpace,
        tokens: Tokens,
        words: QuestionEncoding[Floats],
        tables: ScorerWeights[Floats],
        featurizer: Featurizer,
        phrases: Phrases,
    ) -> None:
        self.value = float(words.value)
        self._space, self._tokens, self._words, self._tables = space, tokens, words, tables
        self._featurizer, self._phrases = featurizer, phrases
        self._directions = phrases.directions(tokens.ids)
        self._cues = cued_kinds(space.text, space.mentions)
        self._judged: dict[State, _Judged] = {}
        self._parts: list[Part] = []
        self._rows = np.zeros(1, np.int64)  # of the describer's parts in the tables below, or 0
        self._matches = self._word_matches = np.zeros((1, len(tokens.ids)), np.float32)
        self._own = np.zeros(1, np.float32)
        self._overlaps = np.zeros((1, OVERLAPS), np.float32)
        located = tokens.spans.any(1, keepdims=True)
        self._allowed = np.where(located & (tokens.spans == 0), MASKED, 0).astype(np.float32)

        weights = tables.feature_weights.copy()
        weights[..., EVIDENCE] += words.feature_weights[ATTACHMENT_OF]
        self._feature_weights = weights.transpose(1, 0, 2).reshape(weights.shape[1], -1)
        self._outputs = words.outputs.transpose(1, 0, 2).reshape(len(tokens.ids), -1)
        self._resting = np.ascontiguousarray(words.outputs[..., EVIDENCE])

    def score_steps(self, state: State, legal_steps: Sequence[LegalStep]) -> StepScores:
        if not legal_steps:
            return StepScores(np.empty(0, np.float32), np.empty(0, np.float32))
        return self.judge_all([state], [legal_steps])[0]

    def judge_all(
        self, states: Sequence[State], offers: Sequence[Sequence[LegalStep]]
    ) -> list[StepScores]:
        """`judge` for several states in one go. Each has some options."""
        words, tables = self._words, self._tables
        kinds, parts, mentions, features = self._featurizer.describe(
            states, offers, self._space, self._cues
        )
        parts, attachments = self._part_rows(parts), ATTACHMENT_OF[kinds]
        places, explained, totals = map(np.array, zip(*map(self._position, states), strict=True))
        sizes, count = list(map(len, offers)), len(kinds)
        bounds = [0, *accumulate(sizes)]
        owners = np.arange(len(states)).repeat(sizes)

        links = np.log(places @ words.links).reshape(-1, places.shape[1])
        resting = links.take(attachments * len(states) + owners, 0)
        resting += self._matches.take(parts.T, 0).sum(0)
        resting += self._resting.take(kinds, 0) + self._allowed.take(mentions, 0)
        resting -= tables.reuse[kinds, None] * explained.take(owners, 0)
        found = log_sum_exp(resting)
        rests = np.exp(np.maximum(resting - found[:, None], _NEGLIGIBLE))

        # For every kind at once, which is quicker than a product for each step with its own.
        own_kind = np.arange(count) * len(KINDS) + kinds
        scores = (features @ self._feature_weights).reshape(-1, 3).take(own_kind, 0)
        rested = (rests @ self._outputs).reshape(-1, 3).take(own_kind, 0)
        evidence = scores[:, EVIDENCE] + found + self._own.take(parts.T).sum(0)
        evidence += (mentions >= 0) * words.mention_scores[mentions, attachments]
        # Not `@`: OpenBLAS has flagged this small product as invalid, and numpy then warns.
        evidence -= (attachments == END) * ((1 - explained) * words.needs).sum(1)[owners]
        logits = evidence + scores[:, POLICY] + rested[:, POLICY]
        logits -= np.maximum.reduceat(logits, bounds[:-1])[owners]
        log_probs = logits - np.log(np.add.reduceat(np.exp(logits), bounds[:-1]))[owners]
        before, slope = totals.astype(np.float32)[owners], tables.value_slope
        raw = scores[:, VALUE] + rested[:, VALUE] + slope[0] * evidence + slope[1] * before
        values, after = VALUE_FLOOR + (1 - VALUE_FLOOR) * (np.tanh(raw) + 1) / 2, before + evidence

        owns = list(map(slice, bounds, bounds[1:]))
        for state, place, seen, own in zip(states, places, explained, owns, strict=True):
            steps = StepFeatures(kinds[own], parts[own], mentions[own], features[own])
            self._judged[state] = _Judged(
                steps, place, seen, rests[own], after[own], log_probs[own]
            )
        return [StepScores(log_probs[own], values[own]) for own in owns]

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
        steps = StepFeatures(*(np.concatenate(column) for column in zip(*blocks, strict=True)))
        used, parts = np.unique(np.append(steps.parts, 0), return_inverse=True)
        return Record(
            self._tokens,
            [self._parts[row - 1] for row in used[1:]],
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

    def _part_rows(self, numbers: Ints) -> Ints:
        if (most := int(numbers.max())) >= len(self._rows):
            grown = np.zeros(2 * most, np.int64)
            grown[: len(self._rows)], self._rows = self._rows, grown
        rows = self._rows.take(numbers)
        # In the order met, or their rounding would depend on the questions that came before.
        if fresh := list(dict.fromkeys(numbers[(rows == 0) & (numbers > 0)].tolist())):
            start = len(self._parts)
            self._parts += map(self._featurizer.parts.__getitem__, fresh)
            self._rows[fresh] = np.arange(start + 1, len(self._parts) + 1)
            self._match(self._parts[start:])
            rows = self._rows.take(numbers)
        return rows

    def _match(self, parts: Sequence[Part]) -> None:
        """Match new phrases against every token."""
        words, tables = self._words, self._tables
        uses, texts = zip(*parts, strict=True)
        roles, sheaf = np.array(uses), self._phrases.gather(texts, tables)
        word_matches, overlaps = self._phrases.overlap(sheaf, self._directions)
        word_matches = word_matches.astype(np.float16).astype(np.float32)  # as a record holds them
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
