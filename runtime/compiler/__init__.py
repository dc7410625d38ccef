"""From the IR to a plan, to C, to a loaded library."""
