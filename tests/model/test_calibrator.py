import math
import random

import pytest

from hoptrail.evaluation.calibration import calibration_metrics
from hoptrail.model.calibrator import PRIOR_WEIGHTS, Calibrator, fit_weights


def test_the_error_weighs_each_bin_by_its_questions():
    scores = calibration_metrics([0.95, 0.95, 0.95, 0.15], [1, 1, 0, 0])
    assert scores["calibration_error"] == pytest.approx((0.85 + 0.15) / 4)
    assert scores["confident_hits_at_1"] == 100


def test_fitting_mends_an_overconfident_model_and_leaves_unseen_features_alone():
    rng = random.Random(0)
    cases = [{"plain": 1.0, "plain odds": rng.uniform(0, 7)} for _ in range(4000)]
    right = [rng.random() < 1 / (1 + math.exp(1 - 0.3 * c["plain odds"])) for c in cases]
    fitted = Calibrator(fit_weights(cases[:1000], right[:1000]))
    before, after = (
        calibration_metrics([*map(calibrator.confidence, cases[1000:])], right[1000:])[
            "calibration_error"
        ]
        for calibrator in (Calibrator(), fitted)
    )
    assert after < 0.04 < 0.2 < before
    assert fitted.weights["foreign"] == PRIOR_WEIGHTS["foreign"]
