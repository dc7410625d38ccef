"""The layers of a network in the kernel language. Both file formats use them.

Each is its textbook formula, in the file's own order of axes. The compiler chooses the layout in
memory, computes what depends on constants alone, and fuses.
"""
