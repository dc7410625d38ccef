"""The pages of the results view, and their parts."""
