"""The property inspector."""
