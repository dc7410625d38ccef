"""Everything that runs without Qt."""
