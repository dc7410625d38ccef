"""Reads the nodes of an ONNX file as layers."""
