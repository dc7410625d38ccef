"""The chain in the editor: a tab for each of its levels, the tree, and making and renaming them."""
