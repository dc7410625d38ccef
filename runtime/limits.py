"""The stated limits. Past one of them, Pixloom refuses quickly and says which."""

MAX_SIDE = 1 << 20
"""Pixels along one side of an image."""

MAX_PIXELS = (1 << 31) - 1
"""Pixels in one image, or elements in one tensor."""

MAX_CHANNELS = 512

MAX_WINDOW = 255
"""The side of a filter's window, and the furthest that one `.at()` reaches."""

MAX_LISTED = 4096
"""Numbers in one parameter, each of which is compiled by itself."""

MAX_DOCUMENT_BYTES = 16 << 20

MAX_CSV_BYTES = 8 << 20
"""The table becomes a constant of the C code."""

MAX_CSV_COLUMNS = 1000
"""Each is compiled by itself, in every kernel that takes the table."""

MAX_CALIBRATION_BYTES = 1 << 20
"""Enough for OpenCV's files with the corners of some hundred pictures. YAML is slow to parse."""

MAX_NETWORK_BYTES = (1 << 31) - 1
"""Of a network's own file, as protobuf and FlatBuffers have it. External data may be larger."""

MAX_WEIGHT_BYTES = 8 << 30
"""Of a network with all its external data, which is held in memory."""

MAX_LABELS_BYTES = 4 << 20
"""The names of a network's classes."""

MAX_NODES = 20_000
"""Nodes after nested graphs are flattened."""

MAX_NESTING = 32
"""Graphs inside graphs."""

MAX_EACH_NESTING = 4
"""Nodes with `each` inside each other."""

MAX_KEPT_SAMPLE_BYTES = 1 << 30
"""Decoded samples that stay in memory between edits or trials. The rest are read again."""

MAX_THUMBNAILS = 20_000
"""In one report or results view. Later samples have their row, and no picture."""

MAX_REPORT_CELLS = 1_000_000
"""Cells of tables with several rows that a report holds. Past that, it has only their counts."""

MAX_REVIEWED_SAMPLES = 100_000
"""Rows of the editor's results view."""

MAX_PLOTTED_CELLS = 10_000_000
"""Cells of tables with several rows that the results view keeps for its histogram."""

MAX_SWEPT_VALUES = 25

MAX_SWEPT_SAMPLES = 1000
"""Samples that a sweep runs with each value. Of more, it takes an even spread."""

MAX_TUNED = 12
"""Numbers that one search varies."""
