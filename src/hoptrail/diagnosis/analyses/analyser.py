"""Run every analysis over a set of examined questions."""

from __future__ import annotations

import random
import typing
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hoptrail.answering.answer import Json
from hoptrail.answering.answerer import Answerer
from hoptrail.diagnosis.analyses.agreement import ErrorKind, edge_hit_rate, edges, edit_distance
from hoptrail.diagnosis.analyses.certainty import SURE, delta_q_by_hop, gold_probability
from hoptrail.diagnosis.analyses.geometry import Vectors, diversity, principal_plane, separability
from hoptrail.diagnosis.error_sampling import QuestionErrors
from hoptrail.diagnosis.examples import GoldExample
from hoptrail.diagnosis.observation import Observation
from hoptrail.diagnosis.pairs import ConfusedPair
from hoptrail.evaluation.evaluator import Outcome
from hoptrail.plans.structure import word_structure
from hoptrail.questions.record import Question

if TYPE_CHECKING:
    from hoptrail.policy.trainable import TrainablePolicy

# These two analyses run the encoder again, so they take samples.
_PAIRS_DRAWN, _POINTS_A_SIDE = 6, 24
_DIVERSITY_QUESTIONS = 60


class ScoredQuestion(NamedTuple):
    """A question with its score, and the observation that was made while it was answered."""

    question: Question
    outcome: Outcome

    @property
    def seen(self) -> Observation:
        """The observation; blank for a question that could not be asked."""
        return self.outcome.observed or Observation()


@dataclass(frozen=True)
class Analyser:
    """Runs the analyses of one model.

    Attributes:
        answerer: The model on its graph.
        embed: Sentence embeddings, from an encoder that has not been trained on the graph.
        link: The questions were asked without their topics.
    """

    answerer: Answerer
    embed: Callable[[Sequence[str]], Sequence[Vectors]]
    link: bool = False

    def run(
        self,
        rows: Sequence[ScoredQuestion],
        pairs: Sequence[ConfusedPair],
        groups: Mapping[str, Sequence[GoldExample]],
    ) -> Json:
        """Return the `analyses` of the JSON. One that has nothing to measure is None or empty.

        Args:
            rows: Each question with its score and observation.
            pairs: The judged pairs, the worst first.
            groups: The questions by gold structure.
        """
        known = [(row, row.seen.finding) for row in rows if row.seen.finding]
        probabilities = [finding.probability for _, finding in known]
        errors = Counter(row.seen.error for row in rows if not row.outcome.score.exact)
        drawn = (
            (number, pair)
            for number, pair in enumerate(pairs)
            if (pair.verdict != "too few examples" or pair.accuracy is not None)
            and all(len(groups.get(side.structure, ())) > 1 for side in pair.sides)
        )
        return {
            "separability": [
                {"pair": number, **self._separability(pair, groups)}
                for number, pair in islice(drawn, _PAIRS_DRAWN)
            ],
            "gold_probability": gold_probability(probabilities) if known else None,
            "confusable": _confusable(known),
            "agreement": self._agreement(known) if known else None,
            "errors": {kind: errors[kind] for kind in typing.get_args(ErrorKind)},
            "delta_q": delta_q_by_hop(hop for row in rows for hop in row.seen.by_hop),
            "value_head_used": self.answerer.settings.value_weight > 0,
            "path_diversity": self._diversity(rows),
        }

    def _separability(
        self, pair: ConfusedPair, groups: Mapping[str, Sequence[GoldExample]]
    ) -> Json:
        policy, rng = typing.cast("TrainablePolicy", self.answerer.policy), random.Random(0)
        whole = (groups[side.structure] for side in pair.sides)
        sides = [rng.sample(group, min(len(group), _POINTS_A_SIDE)) for group in whole]
        spaces = [self.answerer.space(case.question, self.link) for s in sides for case in s]
        split = len(sides[0])

        def view(pretrained: bool) -> Json:
            vectors = policy.represent(spaces, pretrained)
            places = principal_plane(vectors)
            if places[:split, 0].mean() > 0:  # a component's sign is arbitrary
                places[:, 0] *= -1
            return {
                "score": separability(vectors[:split], vectors[split:]),
                "points": [side.round(4).tolist() for side in np.split(places, [split])],
            }

        questions = [[case.question.text for case in side] for side in sides]
        return {"questions": questions, "before": view(True), "after": view(False)}

    def _agreement(self, known: Sequence[tuple[ScoredQuestion, QuestionErrors]]) -> Json:
        grammar = self.answerer.grammar
        by_edges: dict[int, list[tuple[float | None, int]]] = {}
        for row, finding in known:
            chosen, gold = row.seen.chosen, finding.case.gold.plan
            scores = edge_hit_rate(grammar, chosen, gold), edit_distance(grammar, chosen, gold)
            by_edges.setdefault(len(edges(grammar, gold)), []).append(scores)

        def means(group: Sequence[tuple[float | None, int]]) -> Json:
            rates = [rate for rate, _ in group if rate is not None]
            return {
                "questions": len(group),
                "edge_hit_rate": fmean(rates) if rates else None,
                "edit_distance": fmean(distance for _, distance in group),
            }

        return means([both for group in by_edges.values() for both in group]) | {
            "by_edges": [{"edges": n, **means(group)} for n, group in sorted(by_edges.items())]
        }

    def _diversity(self, rows: Sequence[ScoredQuestion]) -> Json | None:
        varied = [row.seen.plans for row in rows if len(row.seen.plans) > 1]
        if not varied:
            return None
        sample = random.Random(0).sample(varied, min(len(varied), _DIVERSITY_QUESTIONS))
        worded = [[word_structure(self.answerer.graph, plan) for plan in own] for own in sample]
        texts = list(dict.fromkeys(text for own in worded for text in own))
        vectors: dict[str, Any] = dict(zip(texts, self.embed(texts), strict=True))
        distances = [diversity(np.array([vectors[text] for text in own])) for own in worded]
        return {
            "mean": fmean(distances),
            "questions": len(varied),
            "distances": [round(distance, 4) for distance in distances],
        }


def _confusable(known: Sequence[tuple[ScoredQuestion, QuestionErrors]]) -> Json | None:
    """Score the questions whose gold structure has an error anywhere (DR², appendix M)."""
    confused = {finding.case.gold.structure for _, finding in known if finding.errors}
    subset = [(row, finding) for row, finding in known if finding.case.gold.structure in confused]
    if not subset:
        return None
    return {
        "questions": len(subset),
        "f1": 100 * fmean(row.outcome.score.f1 for row, _ in subset),
        "share_above_0_9": fmean(finding.probability > SURE for _, finding in subset),
    }
