"""ONNX Runtime, set up to stay on this machine and to survive a fork."""

from __future__ import annotations

import os
from typing import Any


def open_session(network: bytes) -> Any:
    """A session that starts no thread, so a forked process may go on using it."""
    # Or the import starts a thread that reports to the library's maker.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # on Windows, which ignores the variable
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
