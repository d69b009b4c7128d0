"""The calibrator, which turns features of an answer into the probability that it is right."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from hoptrail.model.usage import ANY_WORD, SOLVED, STEP_PREFIX, UNSOLVED, WordUsage

# A number for each feature's name: its value for one answer, or its weight. Models store the names.
ConfidenceFeatures = dict[str, float]

# Confidence is a logistic function of the features. A question is `plain`, `strange` (it has words
# that no step accounts for) or `foreign` (no word asks for the plan, either), and each of these has
# its own line through the policy's log odds. Fitting moves a weight only as far as held-out
# questions bear on it, so a model that never met a foreign question still distrusts one.
PRIOR_WEIGHTS: ConfidenceFeatures = {
    "plain": 0.0,
    "plain odds": 0.55,
    "strange": -0.6,
    "strange odds": 0.35,
    "foreign": -1.7,
    "foreign odds": 0.3,
    "unused mention": -0.8,
    "linked": 0.0,
    "weak link": -1.5,
    "empty": -0.5,
    "unasked steps": -0.5,
    "difficulty": 0.0,
    "answers": 0.0,
    "steps": 0.0,
    "value": 0.0,
    "inexact name": -0.7,
    "link score": 0.0,
    "unexplained words": 0.0,
    "schema words left": 0.0,
    "fit": 0.0,
    "log probability": 0.0,
    "hops": 0.0,
    "follow-up": 0.0,
}

_PRIOR_PRECISION = 2.0  # counts about as much as ten uncertain questions
_MAX_ITERATIONS = 3000


@dataclass(frozen=True)
class Calibrator:
    """The part of a profile that confidence comes from. The defaults are uncalibrated.

    Attributes:
        weights: Of the features, once they are fitted on real questions; until then empty.
        usage: The words of the training questions, from which several features are computed.
    """

    weights: ConfidenceFeatures = field(default_factory=dict)
    usage: WordUsage = field(default_factory=dict)

    @property
    def calibrated(self) -> bool:
        """Whether the weights were fitted, or are only the prior."""
        return bool(self.weights)

    @cached_property
    def is_general(self) -> bool:
        """Whether it is a base's, whose word usage knows none of the graph's relations."""
        parts = self.usage.get(ANY_WORD, {}).keys() - {SOLVED, UNSOLVED}
        return bool(parts) and all(part.startswith(STEP_PREFIX) for part in parts)

    def confidence(self, features: ConfidenceFeatures) -> float:
        """Return the probability that the first answer is right.

        Args:
            features: Of that answer. One that is left out is 0.

        Returns:
            A number from 0 to 1.
        """
        weights = self.weights or PRIOR_WEIGHTS
        score = sum(weights.get(name, 0.0) * value for name, value in features.items())
        return (1 + math.tanh(score / 2)) / 2


def fit_weights(cases: Sequence[ConfidenceFeatures], right: Sequence[bool]) -> ConfidenceFeatures:
    """Fit a logistic regression, with a Gaussian prior about `PRIOR_WEIGHTS`.

    Args:
        cases: The features of each held-out question's first answer.
        right: Whether each of those answers was right.

    Returns:
        A weight for every feature.
    """
    prior = np.array([*PRIOR_WEIGHTS.values()])
    inputs = np.array([[case.get(name, 0.0) for name in PRIOR_WEIGHTS] for case in cases])
    weights, truth = prior.copy(), np.array(right, float)
    # An upper bound on the Hessian, so that no Newton step overshoots.
    hessian = inputs.T @ inputs / 4 + _PRIOR_PRECISION * np.eye(len(prior))
    for _ in range(_MAX_ITERATIONS):
        predicted = (1 + np.tanh(inputs @ weights / 2)) / 2
        gradient = inputs.T @ (truth - predicted) - _PRIOR_PRECISION * (weights - prior)
        step = np.linalg.solve(hessian, gradient)
        weights += step
        if np.abs(step).max() < 1e-6:
            break
    return {name: round(float(w), 4) for name, w in zip(PRIOR_WEIGHTS, weights, strict=True)}
