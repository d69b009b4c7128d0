"""Run the step scorer in numpy as a search unfolds, and record states for training to replay."""

from __future__ import annotations

import random
from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import LegalStep, State
from hoptrail.policy.encoder.features import PARTS, Floats, Ints, Part, StepFeatures, Tokens
from hoptrail.policy.encoder.featurizer import Featurizer, cued_kinds
from hoptrail.policy.encoder.phrases import OVERLAPS, Phrases
from hoptrail.policy.encoder.scoring.formulas import (
    NUMPY,
    Formulas,
    PartScores,
    Progress,
    QuestionEncoding,
    ScorerWeights,
)
from hoptrail.policy.protocol import StepScores

_HARD_NEGATIVES, _RANDOM_NEGATIVES = 20, 10


class Record(NamedTuple):
    """Some of a question's states, with the steps that led to them and some that were not taken."""

    tokens: Tokens
    parts: list[Part]  # the first stands for no part
    word_matches: NDArray[np.float16]  # [parts, tokens]
    overlaps: Floats  # [parts, OVERLAPS]
    steps: StepFeatures
    sources: Ints  # [steps], the state that each step leaves
    arrivals: Ints  # [states], the step that leads to each state; -1 for the empty plan
    depth: int  # of the longest plan

    @property
    def length(self) -> int:
        return len(self.tokens.ids)


class _Scored(NamedTuple):
    """A state whose steps have been scored. They are the `rows` of the arrays of their batch."""

    progress: Progress
    rows: range
    steps: StepFeatures
    alignments: Floats
    totals: Floats  # the score of the plan up to and with each step
    log_probs: Floats


class EncoderScorer:
    """The RecordingScorer protocol for the encoder. It needs neither torch nor the network."""

    def __init__(
        self,
        space: PlanSpace,
        tokens: Tokens,
        encoding: QuestionEncoding[Floats],
        weights: ScorerWeights[Floats],
        featurizer: Featurizer,
        phrases: Phrases,
    ) -> None:
        self.value = float(encoding.value)
        self._space, self._tokens, self._weights = space, tokens, weights
        self._featurizer, self._phrases = featurizer, phrases
        blank = np.zeros((1, len(tokens.ids)), np.float32)
        self._formulas = Formulas(NUMPY, encoding, weights, tokens.spans, 1 - blank[0])
        self._directions = phrases.directions(tokens.ids)
        self._cues = cued_kinds(space.requests)
        self._scored: dict[State, _Scored] = {}
        # The parts met so far, one to a row. Row 0 stands for no part.
        self._parts: list[Part] = [(0, "")]
        self._part_scores = PartScores(blank, np.zeros(1, np.float32))
        self._word_matches, self._overlaps = blank, np.zeros((1, OVERLAPS), np.float32)
        self._rows = np.zeros(1, np.int64)  # by the featurizer's number; 0 until it is met

    def score_steps(self, state: State, legal_steps: Sequence[LegalStep]) -> StepScores:
        if not legal_steps:
            return StepScores(np.empty(0, np.float32), np.empty(0, np.float32))
        return self.score_steps_batch([state], [legal_steps])[0]

    def score_steps_batch(
        self, states: Sequence[State], legal_steps: Sequence[Sequence[LegalStep]]
    ) -> list[StepScores]:
        """Do `score_steps` for several states at once. Each has at least one legal step."""
        steps = self._featurizer.featurize(states, legal_steps, self._space, self._cues)
        steps = steps._replace(parts=self._part_rows(steps.parts))
        sizes = list(map(len, legal_steps))
        bounds, sources = [0, *accumulate(sizes)], np.arange(len(states)).repeat(sizes)
        progresses = list(map(self._progress, states))
        progress = Progress(*map(np.array, zip(*progresses, strict=True)))
        earlier = np.array(self.plan_scores(states), np.float32)[sources]

        evidence, logits, value_logits, alignments = self._formulas.score(
            steps, sources, progress, self._part_scores
        )
        values, totals = self._formulas.values(value_logits, evidence, earlier), earlier + evidence
        logits -= np.maximum.reduceat(logits, bounds[:-1])[sources]
        log_probs = logits - np.log(np.add.reduceat(np.exp(logits), bounds[:-1]))[sources]

        for state, own, rows in zip(
            states, progresses, map(range, bounds, bounds[1:]), strict=True
        ):
            self._scored[state] = _Scored(own, rows, steps, alignments, totals, log_probs)
        return [StepScores(log_probs[own], values[own]) for own in map(slice, bounds, bounds[1:])]

    def plan_scores(self, states: Sequence[State]) -> list[float]:
        return list(map(self._plan_score, states))

    def alignment(self, state: State) -> list[tuple[tuple[int, int], float]]:
        """Return each token's characters, with its share in the last step of a scored plan."""
        assert state.parent is not None
        scored = self._scored[state.parent]
        weights = scored.alignments[scored.rows[state.choice]].tolist()
        return list(zip(self._tokens.offsets, weights, strict=True))

    def record(
        self, states: Sequence[State], normalised: Collection[State], rng: random.Random
    ) -> Record:
        """Of the steps not taken, keep the likeliest and a sample, to normalise log π over."""
        taken: dict[State, list[int]] = {}
        for state in states:
            if state.parent is not None:
                taken.setdefault(state.parent, []).append(state.choice)
        numbers = {state: number for number, state in enumerate(states)}
        blocks, sources = [], list[int]()
        rows: dict[tuple[State | None, int], int] = {(None, -1): -1}
        for parent, choices in taken.items():
            scored = self._scored[parent]
            own = slice(scored.rows.start, scored.rows.stop)
            if parent in normalised:
                choices = list(dict.fromkeys(choices + _negatives(scored.log_probs[own], rng)))
            rows |= {(parent, choice): len(sources) + i for i, choice in enumerate(choices)}
            sources += [numbers[parent]] * len(choices)
            blocks.append([column[own][choices] for column in scored.steps])
        steps = StepFeatures(*(np.concatenate(column) for column in zip(*blocks, strict=True)))
        used, parts = np.unique(np.append(steps.parts, 0), return_inverse=True)
        return Record(
            self._tokens,
            [self._parts[row] for row in used],
            self._word_matches[used].astype(np.float16),
            self._overlaps[used],
            steps._replace(parts=parts[:-1].reshape(-1, PARTS)),
            np.array(sources),
            np.array([rows[state.parent, state.choice] for state in states]),
            max(len(state.plan) for state in states),
        )

    def _plan_score(self, state: State) -> float:
        if state.parent is None:
            return 0.0
        parent = self._scored[state.parent]
        return float(parent.totals[parent.rows[state.choice]])

    def _progress(self, state: State) -> Progress:
        if state.parent is None:
            first = np.eye(1, len(self._tokens.ids), dtype=np.float32)[0]
            return Progress(first, np.zeros_like(first))
        progress, rows, steps, alignments, _, _ = self._scored[state.parent]
        row = rows[state.choice]
        return self._formulas.advance(
            progress, alignments[row], steps.attachments[row], steps.mentions[row]
        )

    def _part_rows(self, numbers: Ints) -> Ints:
        """Turn the featurizer's numbers of parts into rows, matching any part that is new."""
        if (most := int(numbers.max())) >= len(self._rows):
            grown = np.zeros(2 * most, np.int64)
            grown[: len(self._rows)], self._rows = self._rows, grown
        rows = self._rows.take(numbers)
        # In the order met, or their rounding would depend on the questions that came before.
        if new := list(dict.fromkeys(numbers[(rows == 0) & (numbers > 0)].tolist())):
            self._rows[new] = len(self._parts) + np.arange(len(new))
            self._add_parts([self._featurizer.parts[number] for number in new])
            rows = self._rows.take(numbers)
        return rows

    def _add_parts(self, parts: Sequence[Part]) -> None:
        roles, texts = zip(*parts, strict=True)
        batch = self._phrases.gather(texts, self._weights)
        word_matches, overlaps = self._phrases.overlap(batch, self._directions)
        word_matches = word_matches.astype(np.float16).astype(np.float32)  # as a record holds them
        scores = self._formulas.match(
            np.array(roles), batch.vectors, batch.queries, word_matches, overlaps
        )
        self._parts += parts
        self._part_scores = PartScores(
            *map(np.concatenate, zip(self._part_scores, scores, strict=True))
        )
        self._word_matches = np.concatenate([self._word_matches, word_matches])
        self._overlaps = np.concatenate([self._overlaps, overlaps])


def _negatives(log_probs: Floats, rng: random.Random) -> list[int]:
    """Return the positions of a state's likeliest steps, and of a sample of the rest."""
    ranked: list[int] = np.argsort(-log_probs, kind="stable").tolist()
    rest = ranked[_HARD_NEGATIVES:]
    return ranked[:_HARD_NEGATIVES] + rng.sample(rest, min(len(rest), _RANDOM_NEGATIVES))
