"""A BERT encoder and `Head.forward` as ONNX graphs, written straight from their weights.

Tracing them with torch's exporter would need torch, and take many times as long.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from hoptrail.policy.encoder.base import MAX_TOKENS
from hoptrail.policy.encoder.compiled.sketch import Sketch
from hoptrail.policy.encoder.features import FEATURES, KINDS
from hoptrail.policy.encoder.outputs import (
    ATTACHMENTS,
    GAIN,
    LINK_BOUND,
    LINK_RANK,
    MAX_DISTANCE,
    RANK,
    VALUE_FLOOR,
    QuestionEncoding,
    mixer_heads,
)
from hoptrail.policy.encoder.phrases import Floats

Weights = Mapping[str, Floats]

_TORCH_EPSILON = 1e-5


def encoder_network(config: Mapping[str, Any], encoder: Weights) -> bytes:
    """From `embedded` to `hidden`, both [texts, tokens, width], in full precision."""
    op = Sketch()
    hidden = _bert(_Layers(op, encoder, quantised=False), config)
    return op.finish({"embedded": 3}, {"hidden": hidden})


def question_network(
    config: Mapping[str, Any], encoder: Weights, head: Weights, quantised: bool
) -> bytes:
    """From one question's `embedded` tokens, `marks`, `spans` and `mentions` to its `QuestionEncoding`."""
    op = Sketch()
    hidden = _bert(_Layers(op, encoder, quantised), config)
    words = _head(_Layers(op, head, quantised=False), hidden)
    return op.finish({"embedded": 3, "marks": 2, "spans": 2, "mentions": 2}, words._asdict())


class _Layers:
    """Torch's modules, by the names of their weights."""

    def __init__(self, op: Sketch, weights: Weights, quantised: bool) -> None:
        self.op, self.weights, self._quantised = op, weights, quantised

    def pair(self, name: str) -> tuple[Floats, Floats]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def linear(self, name: str, x: str) -> str:
        return self.op.linear(x, *self.pair(name), self._quantised)

    def norm(self, name: str, x: str, epsilon: float = _TORCH_EPSILON) -> str:
        return self.op("LayerNormalization", x, *self.pair(name), epsilon=epsilon)

    def attend(self, x: str, weight: Floats, bias: Floats, heads: int) -> str:
        """The weights are those of the queries, keys and values, stacked."""
        op, width = self.op, weight.shape[1]
        stacked = op.linear(x, weight, bias, self._quantised)
        parts = (op.part(stacked, i * width, (i + 1) * width, 2) for i in range(3))
        return op("MultiHeadAttention", *parts, num_heads=heads)


def _bert(layers: _Layers, config: Mapping[str, Any]) -> str:
    op, epsilon = layers.op, config["layer_norm_eps"]

    def output(name: str, inner: str, skipped: str) -> str:
        added = op("Add", layers.linear(f"{name}.dense", inner), skipped)
        return layers.norm(f"{name}.LayerNorm", added, epsilon)

    x = layers.norm("embeddings.LayerNorm", "embedded", epsilon)
    for number in range(config["num_hidden_layers"]):
        name = f"encoder.layer.{number}"
        pairs = (layers.pair(f"{name}.attention.self.{use}") for use in ("query", "key", "value"))
        weight, bias = map(np.concatenate, zip(*pairs, strict=True))
        attended = layers.attend(x, weight, bias, config["num_attention_heads"])
        x = output(f"{name}.attention.output", attended, x)
        x = output(f"{name}.output", op("Gelu", layers.linear(f"{name}.intermediate.dense", x)), x)
    return x


def _head(layers: _Layers, hidden: str) -> QuestionEncoding[str]:
    op, weights = layers.op, layers.weights
    mixed = _mixer(layers, op("Add", hidden, op("MatMul", "marks", weights["marks.weight"].T)))
    words = layers.norm("norm", mixed)

    def split(x: str, size: int) -> str:
        """From [tokens, groups * size] to [groups, tokens, size]."""
        return op("Transpose", op("Reshape", x, [0, -1, size]), perm=[1, 0, 2])

    keys = split(layers.linear("keys", words), RANK)
    outputs = layers.linear("outputs", words)
    by_kind = split(op.part(outputs, 1, 1 + 3 * len(KINDS), 1), 3)
    whole = layers.linear("question", op("ReduceMean", words, axes=[0], keepdims=0))
    own = op("Reshape", op.part(whole, 1, 1 + ATTACHMENTS * FEATURES, 0), [ATTACHMENTS, FEATURES])
    value = op("Tanh", op("Reshape", op.part(whole, 0, 1, 0), []))
    return QuestionEncoding(
        op("LpNormalization", mixed, axis=1),
        op("Mul", op("Add", op.part(keys, 0, 1, 0), op.part(keys, 1, 1 << 30, 0)), 0.5),
        op("Add", by_kind, weights["kind_scores"][:, None] * GAIN),
        _links(op, split(layers.linear("links", words), LINK_RANK), weights["distances"]),
        op("Softplus", op("Sub", op("Reshape", op.part(outputs, 0, 1, 1), [-1]), 2.0)),
        op("Mul", own, 0.3),
        _mention_scores(layers, words),
        op("Add", op("Mul", op("Add", value, 1.0), (1 - VALUE_FLOOR) / 2), VALUE_FLOOR),
    )


def _mixer(layers: _Layers, x: str) -> str:
    op = layers.op
    weight, bias = (layers.weights[f"mixer.self_attn.in_proj_{n}"] for n in ("weight", "bias"))
    heads = mixer_heads(weight.shape[1])
    attended = layers.attend(layers.norm("mixer.norm1", x), weight, bias, heads)
    x = op("Add", x, layers.linear("mixer.self_attn.out_proj", attended))
    inner = op("Gelu", layers.linear("mixer.linear1", layers.norm("mixer.norm2", x)))
    return op("Squeeze", op("Add", x, layers.linear("mixer.linear2", inner)), [0])


def _mention_scores(layers: _Layers, words: str) -> str:
    op = layers.op
    sizes = op("Max", op("ReduceSum", "spans", [1]), 1.0)
    inside = op("Div", op("MatMul", "spans", words), sizes)
    both = op("Concat", op("Mul", inside, 0.5), op("Mul", "mentions", 3.0), axis=1)
    scores = layers.linear("mention.2", op("Gelu", layers.linear("mention.0", both)))
    return op("Add", scores, op("MatMul", "mentions", layers.weights["match"] * GAIN))


def _links(op: Sketch, ends: str, distances: Floats) -> str:
    tokens = op("Shape", ends, start=1, end=2)
    places = np.arange(MAX_TOKENS)
    apart = (places[None] - places[:, None]).clip(-MAX_DISTANCE, MAX_DISTANCE) + MAX_DISTANCE
    table = distances[apart].transpose(2, 0, 1) * GAIN
    by_distance = op("Slice", table, [0, 0], op("Concat", tokens, tokens, axis=0), [1, 2])
    targets = op("Transpose", op.part(ends, 0, 1, 0), perm=[0, 2, 1])
    scores = op("Div", op("MatMul", op.part(ends, 1, 1 + ATTACHMENTS, 0), targets), LINK_RANK**0.5)
    scores = op("Tanh", op("Div", op("Add", scores, by_distance), LINK_BOUND))
    return op("Div", op("Exp", op("Mul", scores, LINK_BOUND)), op("CastLike", tokens, scores))
