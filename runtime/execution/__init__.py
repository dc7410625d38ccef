"""The two back ends, and the Python API over them."""
