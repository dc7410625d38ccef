"""Graphs, programs and applications as immutable values, and their files."""
