"""What the panes compute from shapes and pixels. It loads no Qt."""
