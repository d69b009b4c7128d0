"""Words that mean about the same, as a pretrained encoder sees them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from hoptrail.answering.confidence.coverage import word_vector
from hoptrail.english import morphology
from hoptrail.policy.encoder.phrases import Floats, Phrases, unit

_SHORTLIST = 24
_LEAST_LIKENESS = 0.38
_SHORTEST = 3
_COMMON_WORDS = 4000

# The names are only there to show the encoder what names of people and of places look like.
_PROTOTYPES = {
    "who": "john mary david sarah michael james maria robert anna smith jones person employee",
    "where": "london texas france india paris california canada tokyo city county country place",
}
_LEAST_RESEMBLANCE = 0.3


class Thesaurus:
    """Likeness is the mean of two cosines, of input embeddings and of the encoder's output.

    The first is free, and makes a shortlist. The second knows more, and is fetched by `prepare`.

    Args:
        vocabulary: The encoder's tokens, the most frequent first.
        embed: The encoder's unit vector for each text.
    """

    def __init__(
        self,
        vocabulary: Iterable[str],
        phrases: Phrases,
        embed: Callable[[Sequence[str]], Sequence[Floats]],
    ) -> None:
        plain = dict.fromkeys(token.lstrip("▁Ġ") for token in vocabulary)
        spelled = (w for w in plain if len(w) >= _SHORTEST and w.isalpha() and w.islower())
        self._words = [word for word in spelled if morphology.known(word)]
        self._phrases, self._embed = phrases, embed
        self._table = unit(np.array([self._static(word) for word in self._words or ["word"]]))
        self._vectors: dict[str, Floats] = {}
        self._shortlists: dict[str, list[str]] = {}
        self._prototypes = {wh: self._static(text) for wh, text in _PROTOTYPES.items()}
        common = self._words[:_COMMON_WORDS]
        self.nouns = [word for word in common if morphology.noun(word) == word] or ["thing"]

    def _static(self, text: str) -> Floats:
        return word_vector(self._phrases, text)

    def prepare(self, words: Iterable[str]) -> None:
        """Look the words up, all at once."""
        new = [word for word in dict.fromkeys(words) if word not in self._shortlists]
        for word in new:
            scores = self._table @ self._static(word)
            count = min(_SHORTLIST, len(self._words)) if morphology.known(word) else 0
            nearest = np.argpartition(-scores, min(count, len(scores) - 1))[:count]
            self._shortlists[word] = [self._words[i] for i in sorted(nearest)]
        listed = dict.fromkeys(w for word in new for w in (word, *self._shortlists[word]))
        missing = [word for word in listed if word not in self._vectors]
        for word, vector in zip(missing, self._embed(missing), strict=True):
            self._vectors[word] = unit(np.concatenate([unit(self._static(word)), vector]))

    def likeness(self, first: str, second: str) -> float:
        """Of two words that are prepared, or are near one that is."""
        return float(self._vectors[first] @ self._vectors[second])

    def near(self, word: str) -> dict[str, float]:
        """Other words for a prepared one, with their likeness. Its own inflections are left out."""
        own = {morphology.noun(word), morphology.verb(word)} - {None}
        return {
            other: likeness
            for other in self._shortlists.get(word, ())
            if (likeness := self.likeness(word, other)) >= _LEAST_LIKENESS
            and not {morphology.noun(other), morphology.verb(other)} - {None} <= own
        }

    def themes(self, groups: Sequence[Sequence[str]], count: int) -> list[str]:
        """Nouns near several groups of prepared words, as "car" is to "wheel" and "drive"."""
        listed = dict.fromkeys(w for g in groups for word in g for w in self._shortlists[word])
        scores = {}
        for word in listed:
            likeness = sorted(max(self.likeness(word, own) for own in group) for group in groups)
            derived = any(word[:4] == own[:4] for group in groups for own in group)
            if morphology.noun(word) and len(groups) > 2 and likeness[-1] < 0.55 and not derived:
                scores[word] = sum(likeness[-5:-1])
        return sorted(scores, key=lambda word: -scores[word])[:count]

    def question_word(self, names: Sequence[str]) -> str:
        """ "Who" for what sound like people, "where" for places, and otherwise "what"."""
        if not names:
            return "what"
        vectors = np.array([self._static(name) for name in names])
        scores = {wh: float(np.median(vectors @ p)) for wh, p in self._prototypes.items()}
        best = max(scores, key=scores.__getitem__)
        return best if scores[best] >= _LEAST_RESEMBLANCE else "what"
