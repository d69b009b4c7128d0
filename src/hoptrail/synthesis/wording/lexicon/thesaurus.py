"""Find words that mean about the same, by a pretrained encoder's vectors."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from hoptrail.answering.confidence.coverage import word_vector
from hoptrail.english.morphology import is_content_word, noun_lemma, verb_lemma
from hoptrail.english.stock.phrases import PROTOTYPES
from hoptrail.policy.encoder.features import Floats
from hoptrail.policy.encoder.phrases import Phrases, unit

_SHORTLIST = 24
_MIN_SIMILARITY = 0.38
_MIN_PROTOTYPE_SIMILARITY = 0.3
_MIN_WORD_LENGTH = 3
_COMMON_WORDS = 4000


class Thesaurus:
    """Synonyms among the words of an encoder's vocabulary.

    Similarity is the mean of two cosines: of input embeddings, and of the encoder's output. The
    first costs nothing, and makes a shortlist. The second is better, and is computed by `prepare`.

    Args:
        vocabulary: The encoder's tokens, the most frequent first.
        phrases: Its input embeddings.
        embed: Gives its unit vector, [hidden], for each text.

    Attributes:
        nouns: Frequent singular nouns.
    """

    def __init__(
        self,
        vocabulary: Iterable[str],
        phrases: Phrases,
        embed: Callable[[Sequence[str]], Sequence[Floats]],
    ) -> None:
        plain = dict.fromkeys(token.lstrip("▁Ġ") for token in vocabulary)
        spelled = (w for w in plain if len(w) >= _MIN_WORD_LENGTH and w.isalpha() and w.islower())
        self._words = [word for word in spelled if is_content_word(word)]
        self._static, self._embed = partial(word_vector, phrases), embed
        self._table = unit(np.array([self._static(word) for word in self._words or ["word"]]))
        self._vectors: dict[str, Floats] = {}
        self._shortlists: dict[str, list[str]] = {}
        self._prototypes = {wh: self._static(text) for wh, text in PROTOTYPES.items()}
        common = self._words[:_COMMON_WORDS]
        self.nouns = [word for word in common if noun_lemma(word) == word] or ["thing"]

    def prepare(self, words: Iterable[str]) -> None:
        """Shortlist the synonyms of some words, and embed them all in one batch."""
        new = [word for word in dict.fromkeys(words) if word not in self._shortlists]
        for word in new:
            scores = self._table @ self._static(word)
            count = min(_SHORTLIST, len(self._words)) if is_content_word(word) else 0
            nearest = np.argpartition(-scores, min(count, len(scores) - 1))[:count]
            self._shortlists[word] = [self._words[i] for i in sorted(nearest)]
        listed = dict.fromkeys(w for word in new for w in (word, *self._shortlists[word]))
        missing = [word for word in listed if word not in self._vectors]
        for word, vector in zip(missing, self._embed(missing), strict=True):
            self._vectors[word] = unit(np.concatenate([unit(self._static(word)), vector]))

    def similarity(self, first: str, second: str) -> float:
        """Return the similarity of two words that are prepared, or shortlisted for one that is."""
        return float(self._vectors[first] @ self._vectors[second])

    def synonyms(self, word: str) -> dict[str, float]:
        """Return a prepared word's synonyms with their similarity, without its own inflections."""
        own = {noun_lemma(word), verb_lemma(word), None}
        return {
            other: similarity
            for other in self._shortlists.get(word, ())
            if (similarity := self.similarity(word, other)) >= _MIN_SIMILARITY
            and not {noun_lemma(other), verb_lemma(other)} <= own
        }

    def common_nouns(self, groups: Sequence[Sequence[str]], count: int) -> list[str]:
        """Return nouns near several groups of prepared words: "car" for "wheel" and "drive"."""
        listed = dict.fromkeys(w for g in groups for word in g for w in self._shortlists[word])
        scores = {}
        for word in listed:
            closest = sorted(max(self.similarity(word, own) for own in group) for group in groups)
            derived = any(word[:4] == own[:4] for group in groups for own in group)
            if noun_lemma(word) and len(groups) > 2 and closest[-1] < 0.55 and not derived:
                scores[word] = sum(closest[-5:-1])
        return sorted(scores, key=lambda word: -scores[word])[:count]

    def question_word(self, names: Sequence[str]) -> str:
        """Return "who" for what sound like people, "where" for places, and otherwise "what"."""
        if not names:
            return "what"
        vectors = np.array([self._static(name) for name in names])
        scores = {wh: float(np.median(vectors @ p)) for wh, p in self._prototypes.items()}
        best = max(scores, key=scores.__getitem__)
        return best if scores[best] >= _MIN_PROTOTYPE_SIMILARITY else "what"
