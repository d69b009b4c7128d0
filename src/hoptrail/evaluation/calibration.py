"""How well confidence foretells that the first answer is right."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

_BINS = 10


def calibration_metrics(confidences: Sequence[float], right: Sequence[float]) -> dict[str, float]:
    """The expected error over bins of equal width, and Hits@1 on the more confident half."""
    believed, truth = np.array(confidences), np.array(right)
    bins = np.minimum((believed * _BINS).astype(int), _BINS - 1)
    surest = np.argsort(-believed, kind="stable")[: -(-len(believed) // 2)]
    return {
        "calibration_error": float(np.abs(np.bincount(bins, believed - truth)).sum() / len(bins)),
        "confident_hits_at_1": 100 * float(truth[surest].mean()),
    }
