"""The Graph, Connection and Kernel palettes."""
