"""Join the exported graphs into one network, and put a model's weights into it.

The `.onnx` files beside this one are written by `tools/export_onnx.py`.
"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import GraphProto, compose, helper, numpy_helper

from hoptrail.array_cache import NamedArrays
from hoptrail.policy.encoder.base import mixer_heads
from hoptrail.policy.encoder.compiled.choice import GRAPHS

_RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's own operators


def build_network(
    config: Mapping[str, Any], weights: NamedArrays, with_head: bool, quantised: bool
) -> bytes:
    """Return a serialised ONNX model of a BERT encoder.

    Its first input is the tokens' word embeddings, [texts, tokens, width].

    Args:
        config: The encoder's, as transformers saves it.
        weights: The encoder's by their names in transformers, and the head's after "head.".
        with_head: Take one text, with its marks, spans and mentions as further inputs, and give
            the fields of a `QuestionEncoding`. Otherwise give the last hidden states.
        quantised: Run the encoder's linear layers in 8 bits.
    """
    embeddings, layer, head = GRAPHS
    bert = {"epsilon": config["layer_norm_eps"], "num_heads": config["num_attention_heads"]}
    stages = [_load(embeddings, "embeddings.", bert)]
    for number in range(config["num_hidden_layers"]):
        stages.append(_load(layer, f"encoder.layer.{number}.", bert))
    if with_head:
        stages.append(_load(head, "head.", {"num_heads": mixer_heads(config["hidden_size"])}))

    graph = GraphProto(name="hoptrail", input=stages[0].input[:1], output=stages[-1].output)
    for before, stage in zip([None, *stages], stages, strict=False):
        if before is not None:
            names = [before.output[0].name], [stage.input[0].name]
            graph.node.append(helper.make_node("Identity", *names))
        graph.node.extend(stage.node)
        graph.initializer.extend(stage.initializer)
    if with_head:
        graph.input.extend(stages[-1].input[1:4])
    _fill(graph, dict(weights), quantised)
    exported = onnx.load(layer)
    model = helper.make_model(
        graph, opset_imports=exported.opset_import, ir_version=exported.ir_version
    )
    return bytes(model.SerializeToString())


def _load(path: Path, prefix: str, attributes: Mapping[str, float]) -> GraphProto:
    """Read a graph, with a prefix on its names that makes its weights' names the saved ones."""
    graph = compose.add_prefix_graph(onnx.load(path).graph, prefix)
    for node in graph.node:
        for attribute in node.attribute:
            if (name := attribute.name) in attributes:
                attribute.CopyFrom(helper.make_attribute(name, attributes[name]))
    return graph


def _fill(graph: GraphProto, weights: NamedArrays, quantised: bool) -> None:
    """Make the weights constants. A linear layer was exported as Transpose, MatMul and Add."""
    products = {node.output[0]: node for node in graph.node if node.op_type == "MatMul"}
    replaced = set()
    for node in graph.node:
        source, result = node.input[0], node.output[0]
        if node.op_type == "Transpose" and source in weights:
            weights[result] = weights[source].T
            replaced.add(result)
        elif quantised and source in products and result.startswith("encoder."):
            (x, matrix), bias = products[source].input, node.input[1]
            weights |= _quantise(matrix, weights[matrix])
            inputs = [x, matrix, f"{matrix}.scales", f"{matrix}.zero", bias]
            fused = helper.make_node("DynamicQuantizeMatMul", inputs, [result], domain=_RUNTIME)
            node.CopyFrom(fused)
            replaced.add(source)
    nodes = [node for node in graph.node if node.output[0] not in replaced]
    graph.ClearField("node")
    graph.node.extend(nodes)
    used = sorted(weights.keys() & {name for node in nodes for name in node.input})
    graph.initializer.extend(numpy_helper.from_array(weights[name], name) for name in used)


def _quantise(name: str, matrix: Any) -> NamedArrays:
    """Return a matrix in 8 bits, with a scale for each column.

    ONNX Runtime's own quantiser imports torch. The bytes are unsigned, as signed ones overflow the
    16-bit sums of CPUs that lack VNNI.
    """
    scales = np.maximum(np.abs(matrix).max(0), np.float32(1e-12)) / 127
    rounded = (np.rint(matrix / scales) + 128).astype(np.uint8)
    return {name: rounded, f"{name}.scales": scales, f"{name}.zero": np.array(128, np.uint8)}
