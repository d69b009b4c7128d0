"""Export the encoder's torch modules to the ONNX graphs that ship with the package.

    python tools/export_onnx.py

Run it after changing `Head.forward`. A graph takes its weights as inputs and holds no sizes, so it
serves every BERT and every layout, and nothing is exported when a model is trained or used.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import onnx
import onnxscript.optimizer
import torch
from torch import Tensor, nn
from transformers import AttentionInterface, BertConfig, BertModel

from hoptrail.policy.encoder.compiled.choice import GRAPHS
from hoptrail.policy.encoder.features import MARKS, MENTION_FEATURES
from hoptrail.policy.encoder.head import Head

_OPSET = 20  # the first with Gelu
_WIDTH, _TEXTS, _TOKENS, _MENTIONS = 8, 2, 5, 3  # of the examples that are traced


def export_graphs(folder: Path) -> None:
    """Write the graphs of BERT's embeddings, of one of its layers, and of the head."""
    AttentionInterface.register("onnxruntime", _bert_attention)
    config = BertConfig(hidden_size=_WIDTH, num_attention_heads=2, num_hidden_layers=1)
    config._attn_implementation = "onnxruntime"
    bert, head = BertModel(config), Head(_WIDTH)
    head.mixer.self_attn = _MixerAttention(_WIDTH, 1)

    def embed(module: Any, words: Tensor) -> Any:
        positions = torch.arange(words.shape[1])[None]
        return module(inputs_embeds=words, position_ids=positions, token_type_ids=positions * 0)

    def encode(module: Any, hidden: Tensor, *inputs: Tensor) -> Any:
        return module(hidden, torch.ones(hidden.shape[:2], dtype=torch.bool), *inputs)

    hidden = {"hidden": torch.zeros(_TEXTS, _TOKENS, _WIDTH)}
    question = {
        "hidden": torch.zeros(1, _TOKENS, _WIDTH),
        "marks": torch.zeros(1, _TOKENS, len(MARKS)),
        "spans": torch.zeros(1, _MENTIONS, _TOKENS),
        "mentions": torch.zeros(1, _MENTIONS, len(MENTION_FEATURES)),
    }
    graphs = (
        _export(bert.embeddings, embed, hidden),
        _without_reshapes(_export(bert.encoder.layer[0], lambda module, x: module(x), hidden)),
        _export(head, encode, question),
    )
    for path, graph in zip(GRAPHS, graphs, strict=True):
        onnx.save(graph, folder / path.name)


def _export(
    module: nn.Module, call: Callable[..., Any], examples: dict[str, Tensor]
) -> onnx.ModelProto:
    """Export `call(module, *examples)`. The module's weights become inputs, under their names."""
    weights = dict(module.eval().named_parameters()) | dict(module.named_buffers())

    class Stateless(nn.Module):
        def forward(self, inputs: Sequence[Tensor], values: Sequence[Tensor]) -> Any:
            named = dict(zip(weights, values, strict=True))
            return call(
                lambda *args, **kwargs: torch.func.functional_call(module, named, args, kwargs),
                *inputs,
            )

    free = [
        {a: torch.export.Dim.DYNAMIC for a, n in enumerate(x.shape) if n in (2, 3, 5)}
        for x in examples.values()
    ]
    program = torch.onnx.export(
        Stateless().eval(),
        ([*examples.values()], [weight.detach() for weight in weights.values()]),
        input_names=[*examples, *weights],
        dynamic_shapes=(free, [None] * len(weights)),
        opset_version=_OPSET,
        dynamo=True,
        optimize=False,
        verbose=False,
    )
    assert program is not None
    # The optimiser must not learn the examples' sizes, or it would fold them into the graph.
    return _without_details(onnxscript.optimizer.optimize(_without_details(program.model_proto)))


def _without_details(model: onnx.ModelProto) -> onnx.ModelProto:
    """Remove the sizes of values, and the stack traces, which name this machine's files."""
    graph = model.graph
    graph.ClearField("value_info")
    for value in (*graph.input, *graph.output):
        for axis in value.type.tensor_type.shape.dim:
            axis.Clear()
    for item in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        item.ClearField("metadata_props")
    return model


def _without_reshapes(layer: onnx.ModelProto) -> onnx.ModelProto:
    """Bypass a BERT layer's reshapes, which split its heads only to join them again.

    They would fix the heads' width, and every node slows the start of a session.
    """
    sources: dict[str, str] = {}
    for node in layer.graph.node:
        node.input[:] = [sources.get(name, name) for name in node.input]
        if node.op_type == "Reshape":
            sources[node.output[0]] = node.input[0]
    return _without_details(onnxscript.optimizer.optimize(layer))


def _attention(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """Trace as ONNX Runtime's fused attention. `network` sets its number of heads."""
    return torch.onnx.ops.symbolic(
        "com.microsoft::MultiHeadAttention",
        (query, key, value),
        {"num_heads": 1},
        dtype=query.dtype,
        shape=query.shape,
        version=1,
    )


def _bert_attention(
    _: nn.Module, query: Tensor, key: Tensor, value: Tensor, *_args: Any, **_kwargs: Any
) -> tuple[Tensor, None]:
    texts, _heads, tokens, _width = query.shape
    joined = (x.transpose(1, 2).reshape(texts, tokens, -1) for x in (query, key, value))
    return _attention(*joined), None


class _MixerAttention(nn.MultiheadAttention):
    """Self-attention without a mask: a compiled policy reads one question at a time."""

    def forward(self, query: Tensor, *_args: Any, **_kwargs: Any) -> tuple[Tensor, None]:
        stacked = nn.functional.linear(query, self.in_proj_weight, self.in_proj_bias)
        thirds = stacked.view(*query.shape[:2], 3, -1)
        return self.out_proj(_attention(*(thirds[:, :, i] for i in range(3)))), None


if __name__ == "__main__":
    export_graphs(GRAPHS[0].parent)
