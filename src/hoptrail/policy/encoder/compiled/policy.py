"""A saved encoder policy on ONNX Runtime. It is compiled on first use, and kept in the cache."""

from __future__ import annotations

import logging
import os
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from hoptrail.array_cache import NamedArrays, cached_arrays, map_arrays
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.policy.encoder.base import (
    BACKBONE,
    PHRASES,
    PRETRAINED,
    WEIGHTS,
    EncoderBase,
    by_length,
    configure_tokenizer,
    read_phrases,
    read_trained,
)
from hoptrail.policy.encoder.compiled.choice import CONFIG, GRAPHS, saved_config
from hoptrail.policy.encoder.features import Floats, kind_attachments
from hoptrail.policy.encoder.layout import current_layout
from hoptrail.policy.encoder.phrases import EmbeddingStats, PrecomputedPhrases
from hoptrail.policy.encoder.scoring.formulas import QuestionEncoding, ScorerWeights
from hoptrail.policy.encoder.scoring.search import EncoderScorer

_FORMAT = 2  # of what the cache keeps: raise it with any change to the arrays or to `network`
_TOKENIZER = f"{BACKBONE}/tokenizer.json"
_MANY_PHRASES = 500

logger = logging.getLogger("hoptrail")


class CompiledPolicy(EncoderBase):
    """The Policy protocol without torch, for a backbone that `is_compilable`.

    Args:
        folder: What `EncoderPolicy.save` wrote. It is only read.
        checksums: Of the folder's files, by their paths within it. They are the cache's key.
        quantised: Questions go through the encoder in 8 bits. Phrases never do.

    Raises:
        OSError, ValueError, KeyError: The folder is damaged.
    """

    def __init__(self, folder: Path, checksums: Mapping[str, int], quantised: bool = True) -> None:
        self._config, self._pretrained = saved_config(folder), map_arrays(folder / PRETRAINED)
        trained = read_trained(folder)
        self._weights = ScorerWeights(*(trained[f"head.{name}"] for name in ScorerWeights._fields))
        self._tuned = {name.removeprefix("backbone."): w for name, w in trained.items()}
        self._encoders: dict[bool, Any] = {}  # in full precision, by whether they are pretrained
        text = (folder / _TOKENIZER).read_text(encoding="utf-8")
        tokenizer = configure_tokenizer(Tokenizer.from_str(text))
        # Looked up outside the network, so that the largest weights stay mapped and mostly unread.
        self._embeddings = embeddings = self._pretrained["embeddings.word_embeddings.weight"]

        def make() -> NamedArrays:
            weights = self._pretrained | self._tuned | {"head.attachments": kind_attachments()}
            network = self._compile(weights, True, quantised)
            stats = EmbeddingStats.of(embeddings)
            phrases = PrecomputedPhrases(tokenizer, embeddings, stats, self._weights)
            return network | stats._asdict() | phrases.precompute(read_phrases(folder))

        backbone = [checksums[name] for name in (f"{BACKBONE}/{CONFIG}", _TOKENIZER, PRETRAINED)]
        graphs = [zlib.crc32(path.read_bytes()) for path in GRAPHS]
        self._backbone_key = [_FORMAT, *graphs, *backbone]
        self._key = [*self._backbone_key, checksums[WEIGHTS], checksums[PHRASES]]
        arrays = cached_arrays("policy", [*self._key, current_layout(), quantised], make)
        self._session = _open_session(arrays)
        stats = EmbeddingStats(arrays["mean"], arrays["scales"])
        self._precomputed = PrecomputedPhrases(tokenizer, embeddings, stats, self._weights)
        self._precomputed.extend(arrays)
        super().__init__(tokenizer, self._precomputed)

    def read(self, spaces: Sequence[PlanSpace]) -> list[EncoderScorer]:
        """Encode each question alone, so that none depends on its batch."""
        return list(map(self._read_one, spaces))

    def _read_one(self, space: PlanSpace) -> EncoderScorer:
        featurizer = self.prepare(space.grammar)
        tokens = self._tokens(space)
        inputs = {
            "embeddings.hidden": self._embeddings.take([tokens.ids], 0),
            "head.marks": tokens.marks[None],
            "head.spans": tokens.spans[None],
            "head.mentions": tokens.mentions[None],
        }
        encoding = QuestionEncoding(*(batch[0] for batch in self._session.run(None, inputs)))
        return EncoderScorer(space, tokens, encoding, self._weights, featurizer, self.phrases)

    def _add_phrases(self, texts: Sequence[str]) -> None:
        def make() -> NamedArrays:
            if len(texts) >= _MANY_PHRASES:
                logger.info("Reading the graph's %d relations and types, once.", len(texts))
            vectors = self._encode_phrases(texts)
            self._encoders.clear()  # each is large, and seldom needed again
            return self._precomputed.precompute(vectors)

        self._precomputed.extend(cached_arrays("phrases", [*self._key, texts], make))

    def _states(self, texts: Sequence[Sequence[int]], pretrained: bool) -> list[Floats]:
        def make() -> NamedArrays:
            weights = self._pretrained if pretrained else self._pretrained | self._tuned
            return self._compile(weights, with_head=False, quantised=False)

        if pretrained not in self._encoders:
            key = self._backbone_key if pretrained else self._key
            self._encoders[pretrained] = _open_session(cached_arrays("encoder", key, make))

        def run(batch: list[Sequence[int]]) -> Any:
            words = self._embeddings.take(batch, 0)
            return self._encoders[pretrained].run(None, {"embeddings.hidden": words})[0]

        return by_length(texts, len, run)

    def _compile(self, weights: NamedArrays, with_head: bool, quantised: bool) -> NamedArrays:
        from hoptrail.policy.encoder.compiled.network import build_network

        network = build_network(self._config, weights, with_head, quantised)
        return {"network": np.frombuffer(network, np.uint8)}


def _open_session(arrays: NamedArrays) -> Any:
    """Open a network in a session that starts no thread, so a forked process may go on using it."""
    # Or the import starts a thread that reports to the library's maker.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # on Windows, which ignores the variable
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    network = arrays["network"].tobytes()
    return onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
