"""Image, tensor and table files."""
