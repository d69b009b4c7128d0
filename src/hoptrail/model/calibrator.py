"""What a model has learned about when to doubt itself."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from hoptrail.model.usage import WordUsage

ConfidenceFeatures = dict[str, float]

# Confidence is a logistic function of some signs. A question is `plain`, `strange` (it has words
# that no step accounts for) or `foreign` (no word asks for the plan, either), and each of these has
# its own line through the policy's log odds. Calibration moves a weight only as far as held-out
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
}


@dataclass(frozen=True)
class Calibrator:
    """The defaults are those of a model that has learned nothing.

    Attributes:
        weights: Of the signs, by name, once they are fitted on real questions.
    """

    weights: ConfidenceFeatures = field(default_factory=dict)
    usage: WordUsage = field(default_factory=dict)

    @property
    def calibrated(self) -> bool:
        return bool(self.weights)

    def confidence(self, signs: ConfidenceFeatures) -> float:
        """The probability that the first answer is right."""
        weights = self.weights or PRIOR_WEIGHTS
        score = sum(weights.get(name, 0.0) * sign for name, sign in signs.items())
        return (1 + math.tanh(score / 2)) / 2

    def to_json(self) -> dict[str, Any]:
        return {"weights": self.weights, "usage": self.usage}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Calibrator:
        return cls(fields["weights"], fields["usage"])
