"""The built-in kernels, a file for each family, written as a user would write them."""
