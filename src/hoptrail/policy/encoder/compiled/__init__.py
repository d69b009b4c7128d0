"""The encoder policy on ONNX Runtime, which answers without torch."""
