"""The canvas: the only importer of NodeGraphQt. It draws a document and reports gestures."""
