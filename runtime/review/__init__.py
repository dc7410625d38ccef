"""A program's results over its samples: reported, checked against expectations, and tuned."""
