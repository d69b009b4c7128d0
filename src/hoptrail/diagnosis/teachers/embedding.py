"""The default teacher, which needs no language model."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from hoptrail.diagnosis.examples import replace_names
from hoptrail.diagnosis.teachers.protocol import ClassifyRequest, Side, WriteRequest

Vectors = NDArray[np.float32]


class EmbeddingTeacher:
    """Judges by sentence embeddings, and writes by putting names into a training question.

    Args:
        embed: A unit vector for each text.
    """

    shown = 16

    def __init__(self, embed: Callable[[Sequence[str]], Sequence[Vectors]]) -> None:
        self._embed = embed
        self._vectors: dict[str, Vectors] = {}

    def classify(self, requests: Sequence[ClassifyRequest]) -> list[int | None]:
        texts = {
            text: None
            for question, sides in requests
            for text in (question, *_texts(sides[0]), *_texts(sides[1]))
            if text not in self._vectors
        }
        self._vectors |= dict(zip(texts, self._embed(list(texts)), strict=True))
        return [
            int(self._similarity(question, second) > self._similarity(question, first))
            for question, (first, second) in requests
        ]

    def write(self, requests: Sequence[WriteRequest]) -> list[str | None]:
        return [
            replace_names(samples[0].question, samples[0].names, names)
            if samples and samples[0].alike
            else plan
            for names, plan, samples in requests
        ]

    def _similarity(self, question: str, side: Side) -> float:
        """Add the highest and the mean cosine, since one structure is worded in several ways."""
        cosines = np.array([self._vectors[t] for t in _texts(side)]) @ self._vectors[question]
        return float(cosines.max() + cosines.mean())


def _texts(side: Side) -> tuple[str, ...]:
    return (*side.questions, side.plan)
