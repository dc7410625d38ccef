"""The canvas: the only importer of NodeGraphQt. It draws a document and reports gestures."""

from pixloom.app.canvas import qt_names

qt_names.load_lazily()
