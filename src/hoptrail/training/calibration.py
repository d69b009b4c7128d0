"""Fit a model's confidence on questions that it did not train on."""

from __future__ import annotations

import copy
import logging
from collections.abc import Sequence

import numpy as np

from hoptrail.answering.answerer import Answerer
from hoptrail.evaluation.evaluator import Evaluator
from hoptrail.model.calibrator import PRIOR_WEIGHTS, ConfidenceFeatures
from hoptrail.questions.record import Question
from hoptrail.search.settings import SearchSettings

FEWEST_HELD_OUT = 50

_PULL = 2.0  # of the prior on each weight: about as much as ten doubtful questions
_MOST_STEPS = 3000

_log = logging.getLogger("hoptrail")


def calibrate(
    answerer: Answerer, search: SearchSettings, held_out: Sequence[Question], deadline: float
) -> ConfidenceFeatures:
    """The weights of the signs, with the search that will answer; none if too few were reached."""
    answerer = copy.copy(answerer)
    answerer.settings = search
    # A third are asked without their topics, so that the weights of weak links are fitted too.
    parts = ([*held_out[::3], *held_out[1::3]], False), (held_out[2::3], True)
    cases = [
        (outcome.signs, outcome.first_right)
        for questions, link in parts
        for outcome in Evaluator(answerer, link, assess_answers=True, deadline=deadline).run(
            questions
        )
        if outcome.signs
    ]
    if len(cases) < 0.8 * FEWEST_HELD_OUT:
        _log.info("too few held-out questions were reached to calibrate the confidence")
        return {}
    return fit([signs for signs, _ in cases], [right for _, right in cases])


def fit(cases: Sequence[ConfidenceFeatures], right: Sequence[bool]) -> ConfidenceFeatures:
    """Logistic regression, with a Gaussian prior about `PRIOR_WEIGHTS`."""
    prior = np.array([*PRIOR_WEIGHTS.values()])
    signs = np.array([[case.get(name, 0.0) for name in PRIOR_WEIGHTS] for case in cases])
    weights, truth = prior.copy(), np.array(right, float)
    curvature = signs.T @ signs / 4 + _PULL * np.eye(len(prior))  # a bound, so no step overshoots
    for _ in range(_MOST_STEPS):
        believed = (1 + np.tanh(signs @ weights / 2)) / 2
        step = np.linalg.solve(curvature, signs.T @ (truth - believed) - _PULL * (weights - prior))
        weights += step
        if np.abs(step).max() < 1e-6:
            break
    return {
        name: round(float(weight), 4) for name, weight in zip(PRIOR_WEIGHTS, weights, strict=True)
    }
