"""What the editor calls each form and each target."""

from pixloom.runtime import targets

FORMS = {"c": "C sources", "python": "Python module", "model": "Model"}
TARGETS = {name: target.title for name, target in targets.TARGETS.items()}
