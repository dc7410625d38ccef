"""Running programs over files."""
