"""How a batch shows itself: in a terminal, and in the editor's dialog."""
