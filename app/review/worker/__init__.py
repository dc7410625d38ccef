"""The process that runs the samples for the results view. It loads no Qt."""
