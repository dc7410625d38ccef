"""`pixloom kernels`."""

from __future__ import annotations

import json
import sys

from pixloom.app.cli.options import AsJson
from pixloom.runtime.documents.registry import registry
from pixloom.runtime.model.describe import describe_kernel


def kernels(as_json: AsJson = False) -> None:
    """List the registry's kernels."""
    found = registry()
    described = [describe_kernel(kernel) for _, kernel in sorted(found.kernels.items())]
    if as_json:
        print(json.dumps(described, indent=2))
    else:
        for entry in described:
            print(f"{entry['name']:26}{entry['kind']:7}{entry['help'].partition(chr(10))[0]}")
    for pack, failure in found.failures.items():
        print(f"{pack} failed to load: {failure}", file=sys.stderr)
