"""Ships a kernel or a document: as C sources, a Python package, a model or a build."""
