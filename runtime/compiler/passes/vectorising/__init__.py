"""Lowers each loop along a row to vector operations."""
