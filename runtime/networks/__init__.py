"""Imports ONNX and TFLite networks as expressions, which are compiled like any kernel's."""
