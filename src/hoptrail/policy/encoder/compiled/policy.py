"""A saved encoder policy, compiled on first use and then kept in the cache."""

from __future__ import annotations

import json
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from hoptrail.plans.legal.space import PlanSpace
from hoptrail.policy.encoder.base import (
    BACKBONE,
    PHRASES,
    WEIGHTS,
    EncoderBase,
    by_length,
    configure_tokenizer,
)
from hoptrail.policy.encoder.compiled.choice import CONFIG, saved_config
from hoptrail.policy.encoder.compiled.phrases import PrecomputedPhrases
from hoptrail.policy.encoder.compiled.runtime import open_session
from hoptrail.policy.encoder.outputs import QuestionEncoding, scorer_weights
from hoptrail.policy.encoder.phrases import EmbeddingStats, Floats
from hoptrail.policy.encoder.scorer import EncoderScorer
from hoptrail.policy.encoder.tokens import Tokens, tokenize
from hoptrail.store.array_cache import NamedArrays, cached_arrays, map_arrays

_FORMAT = 1  # of what the cache keeps: raise it with any change to the arrays or the network
_TOKENIZER, _PRETRAINED = "tokenizer.json", "model.safetensors"
_MANY_PHRASES = 500

logger = logging.getLogger("hoptrail")


class CompiledPolicy(EncoderBase):
    """The Policy protocol, from what `EncoderPolicy.save` wrote. The folder is only read.

    Args:
        checksums: Of the folder's files, by their paths within it. They are the cache's key.
        quantised: Questions go through the encoder in 8 bits. Phrases never do.
    """

    def __init__(self, folder: Path, checksums: Mapping[str, int], quantised: bool = True) -> None:
        self._config = saved_config(folder)
        self._pretrained = map_arrays(folder / BACKBONE / _PRETRAINED)
        trained = map_arrays(folder / WEIGHTS)
        self._tuned = self._pretrained | _within(trained, "backbone.")
        head = _within(trained, "head.")
        self._tables = scorer_weights(SimpleNamespace(**head))
        self._encoders: dict[bool, Any] = {}
        splitter = configure_tokenizer(Tokenizer.from_str(_text(folder / BACKBONE / _TOKENIZER)))
        embeddings = self._pretrained["embeddings.word_embeddings.weight"]

        def make() -> NamedArrays:
            from hoptrail.policy.encoder.compiled.network import question_network

            network = question_network(self._config, self._tuned, head, quantised)
            texts, spread = json.loads(_text(folder / PHRASES)), EmbeddingStats.of(embeddings)
            vectors = dict(zip(texts, trained["phrases"].astype(np.float32), strict=True))
            laid = PrecomputedPhrases(splitter, embeddings, spread, self._tables).lay_out(vectors)
            return {"network": np.frombuffer(network, np.uint8), **spread._asdict(), **laid}

        backbone = [f"{BACKBONE}/{name}" for name in (CONFIG, _TOKENIZER, _PRETRAINED)]
        self._backbone_key = [_FORMAT, *(checksums[name] for name in backbone)]
        self._key = [*self._backbone_key, checksums[WEIGHTS], checksums[PHRASES]]
        arrays = cached_arrays("policy", [*self._key, quantised], make)
        self._session = open_session(arrays["network"].tobytes())
        spread = EmbeddingStats(arrays["mean"], arrays["scales"])
        self._stocked = PrecomputedPhrases(splitter, embeddings, spread, self._tables)
        self._stocked.stock(arrays)
        super().__init__(splitter, self._stocked)

    def read(self, spaces: Sequence[PlanSpace]) -> list[EncoderScorer]:
        """Each question goes through the network alone, so none depends on its batch."""
        scorers = []
        for space in spaces:
            featurizer = self.prepare(space.grammar)
            tokens = tokenize(self._splitter, space.text, space.mentions)
            words = self.words(tokens)
            scorers.append(
                EncoderScorer(space, tokens, words, self._tables, featurizer, self.phrases)
            )
        return scorers

    def words(self, tokens: Tokens) -> QuestionEncoding[Floats]:
        """`Head.forward` of the encoder's output."""
        inputs = tokens._asdict()
        inputs["embedded"] = self._embedded([inputs.pop("ids")])
        return QuestionEncoding(*self._session.run(QuestionEncoding._fields, inputs))

    def _embedded(self, ids: Sequence[Sequence[int]]) -> Floats:
        """Looked up here, so that the largest weights stay mapped and mostly unread."""
        words, types, places = (
            self._pretrained[f"embeddings.{name}_embeddings.weight"]
            for name in ("word", "token_type", "position")
        )
        return np.asarray(words.take(ids, 0) + types[0] + places[: len(ids[0])])

    def _meet(self, texts: Sequence[str]) -> None:
        def make() -> NamedArrays:
            if len(texts) >= _MANY_PHRASES:
                logger.info("Reading the graph's %d relations and types, once.", len(texts))
            vectors = self._encode(texts)
            self._encoders.clear()
            return self._stocked.lay_out(vectors)

        self._stocked.stock(cached_arrays("phrases", [*self._key, texts], make))

    def _hidden(self, texts: Sequence[Sequence[int]], pretrained: bool) -> list[Floats]:
        def make() -> NamedArrays:
            from hoptrail.policy.encoder.compiled.network import encoder_network

            network = encoder_network(self._config, self._pretrained if pretrained else self._tuned)
            return {"network": np.frombuffer(network, np.uint8)}

        if pretrained not in self._encoders:
            arrays = cached_arrays("encoder", self._backbone_key if pretrained else self._key, make)
            self._encoders[pretrained] = open_session(arrays["network"].tobytes())
        found: dict[int, Floats] = {}
        for batch in by_length([len(ids) for ids in texts]):
            inputs = {"embedded": self._embedded([texts[i] for i in batch])}
            found |= dict(zip(batch, self._encoders[pretrained].run(None, inputs)[0], strict=True))
        return [found[i] for i in range(len(texts))]


def _within(weights: NamedArrays, prefix: str) -> NamedArrays:
    return {name.removeprefix(prefix): w for name, w in weights.items() if name.startswith(prefix)}


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8")
