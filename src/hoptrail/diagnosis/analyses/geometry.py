"""Measures of vectors: separability (DR², section 5.4) and diversity (FD-PORT, section 5.6)."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist, pdist

Vectors = NDArray[np.floating]

_NO_SPREAD = 1e-6  # of the vectors' length: the rounding of float32


def separability(first: Vectors, second: Vectors) -> float | None:
    """The mean Euclidean distance between two groups, over the mean of those within each (eq. 5).

    None where a group has a single vector, or neither has any spread.
    """
    if min(len(first), len(second)) < 2:
        return None
    within = (pdist(first).mean() + pdist(second).mean()) / 2
    if within <= _NO_SPREAD * np.linalg.norm(first[0]):
        return None
    return float(cdist(first, second).mean() / within)


def principal_plane(vectors: Vectors) -> NDArray[np.float64]:
    """Each vector's place along the first two principal components, [vectors, 2]."""
    centred = (vectors - vectors.mean(0)).astype(np.float64)
    left, sizes, _ = np.linalg.svd(centred, full_matrices=False)
    places = np.zeros((len(vectors), 2))
    places[:, : len(sizes)] = (left * sizes)[:, :2]
    return places


def diversity(vectors: Vectors) -> float:
    """The mean cosine distance over all pairs of at least two vectors."""
    return float(pdist(vectors, "cosine").mean())
