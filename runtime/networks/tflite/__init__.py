"""Reads the operators of a TFLite file as layers."""
