"""Write an ONNX graph one operation at a time."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from hoptrail.policy.encoder.phrases import Floats

# The name of a value in the graph, or a constant.
Operand = str | float | Sequence[int] | NDArray[Any]

_RUNTIME = "com.microsoft"
_FUSED = {"DynamicQuantizeMatMul", "Gelu", "MultiHeadAttention"}  # ONNX Runtime's own operations
_OPSET, _IR_VERSION = 17, 8


class Sketch:
    """Operations are fused as they are written, so a session has nothing to optimise at start."""

    def __init__(self) -> None:
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def __call__(self, operation: str, *operands: Operand, **attributes: Any) -> str:
        """Add an operation, and return the name of its result."""
        result = f"{operation}{len(self._nodes)}"
        names = [self._name(operand) for operand in operands]
        domain = _RUNTIME if operation in _FUSED else None
        self._nodes.append(
            helper.make_node(operation, names, [result], domain=domain, **attributes)
        )
        return result

    def linear(self, x: str, weight: Floats, bias: Floats, quantised: bool = False) -> str:
        """As `torch.nn.Linear`. Quantised, each output's weights have their own 8-bit scale."""
        if not quantised:
            return self("Add", self("MatMul", x, weight.T), bias)
        # Unsigned weights, as signed ones overflow the 16-bit sums of CPUs that lack VNNI.
        scales = np.maximum(np.abs(weight).max(1), np.float32(1e-12)) / 127
        rounded = (np.rint(weight / scales[:, None]) + 128).astype(np.uint8)
        return self("DynamicQuantizeMatMul", x, rounded.T, scales, np.array(128, np.uint8), bias)

    def part(self, x: str, start: int, end: int, axis: int) -> str:
        """A slice along one axis."""
        return self("Slice", x, [start], [end], [axis])

    def finish(self, inputs: Mapping[str, int], outputs: Mapping[str, str]) -> bytes:
        """The serialised model. `inputs` gives each one's number of axes; all are floats."""
        renames = [helper.make_node("Identity", [old], [new]) for new, old in outputs.items()]
        describe, kind = helper.make_tensor_value_info, TensorProto.FLOAT
        opsets = [helper.make_opsetid("", _OPSET), helper.make_opsetid(_RUNTIME, 1)]
        graph = helper.make_graph(
            [*self._nodes, *renames],
            "hoptrail",
            [describe(name, kind, [None] * axes) for name, axes in inputs.items()],
            [describe(name, kind, None) for name in outputs],
            self._constants,
        )
        model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
        return bytes(model.SerializeToString())

    def _name(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        if not isinstance(operand, np.ndarray):
            operand = np.array(operand, np.int64 if isinstance(operand, Sequence) else np.float32)
        self._constants.append(numpy_helper.from_array(operand, f"c{len(self._constants)}"))
        return str(self._constants[-1].name)
