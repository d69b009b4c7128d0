"""Measures of vectors: separability (DR², section 5.4) and diversity (FD-PORT, section 5.6)."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist, pdist

Vectors = NDArray[np.floating]

_NO_SPREAD = 1e-6  # of the vectors' length: the rounding of float32


def separability(first: Vectors, second: Vectors) -> float | None:
    """Return the mean distance between two groups over the mean distance within them (eq. 5).

    Args:
        first: One group's vectors, [questions, width].
        second: The other's, [questions, width].

    Returns:
        The ratio; None where a group has a single vector, or neither has any spread.
    """
    if min(len(first), len(second)) < 2:
        return None
    within = (pdist(first).mean() + pdist(second).mean()) / 2
    if within <= _NO_SPREAD * np.linalg.norm(first[0]):
        return None
    return float(cdist(first, second).mean() / within)


def principal_plane(vectors: Vectors) -> NDArray[np.float64]:
    """Project [vectors, width] on the first two principal components, giving [vectors, 2]."""
    centred = (vectors - vectors.mean(0)).astype(np.float64)
    left, sizes, _ = np.linalg.svd(centred, full_matrices=False)
    places = np.zeros((len(vectors), 2))
    places[:, : len(sizes)] = (left * sizes)[:, :2]
    return places


def diversity(vectors: Vectors) -> float:
    """Return the mean cosine distance over all pairs of [vectors, width], at least two."""
    return float(pdist(vectors, "cosine").mean())
