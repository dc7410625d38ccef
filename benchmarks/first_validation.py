"""How long an example's first validation takes, with an empty cache, and then its second.

python -m benchmarks.first_validation [EXAMPLE ...]
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from importlib.resources import files

TIMED = """
import sys, time, pixloom
start = time.perf_counter()
assert not pixloom.validate(sys.argv[1])
print(time.perf_counter() - start)
"""


def main(names: list[str]) -> None:
    print("| Example | Empty cache | Again, in a new process |\n| --- | --- | --- |")
    for name in names or ["grader", "inspection"]:
        path = files("pixloom.resources") / "example" / f"{name}.program.json"
        with tempfile.TemporaryDirectory() as cache:
            command, env = [sys.executable, "-c", TIMED, str(path)], {"PIXLOOM_CACHE": cache}
            times = [subprocess.check_output(command, env=os.environ | env) for _ in range(2)]
        print(f"| {name} | {' | '.join(f'{float(time):.2f} s' for time in times)} |")


if __name__ == "__main__":
    main(sys.argv[1:])
