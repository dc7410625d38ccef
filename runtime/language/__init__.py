"""The kernel language: Python that is traced or parsed into the IR."""
