"""The passes for tensors that are defined element by element, such as the layers of a network."""
