"""How well confidence predicts that the first answer is right."""

from collections.abc import Sequence

import numpy as np

_BINS = 10


def calibration_metrics(confidences: Sequence[float], right: Sequence[float]) -> dict[str, float]:
    """Return the expected calibration error, and Hits@1 on the more confident half.

    Args:
        confidences: Each question's, from 0 to 1. They fall into ten bins of equal width.
        right: Each question's Hits@1, 0 or 1.
    """
    believed, truth = np.array(confidences), np.array(right)
    bins = np.minimum((believed * _BINS).astype(int), _BINS - 1)
    surest = np.argsort(-believed, kind="stable")[: -(-len(believed) // 2)]
    return {
        "calibration_error": float(np.abs(np.bincount(bins, believed - truth)).sum() / len(bins)),
        "confident_hits_at_1": 100 * float(truth[surest].mean()),
    }
