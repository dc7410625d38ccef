"""Validation and previews, which run in a worker process, and the panes that show them."""
