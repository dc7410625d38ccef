"""Help in the editor: a page for each kernel, and the examples, with pictures that are computed."""
