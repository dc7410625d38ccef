"""Times `pixloom tune`: three detuned parameters of two examples, from 20 marked samples each.

The marks come from how each picture was drawn. The tuned program is then checked on 20 other
pictures. The rival is a random search with the same number of trials.
"""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from pixloom.runtime.review import opening, tunables
from pixloom.runtime.review.checking import Review
from scripts.samples import IMAGES, parts

SAMPLES = 20
Size = tuple[int, int]
Sample = tuple[dict[str, np.ndarray], dict[str, Any]]
"""An image for each inlet, and what is expected of them."""


def bracket(number: int, random: np.random.Generator, size: Size = (400, 260)) -> Sample:
    """Half are good, and the others have a scratch, a large hole or a narrow arm."""
    start = random.uniform((-0.75, 0), (-0.6, 0.2))
    scratched = parts.scratched(parts.bracket, 0.025, start, start + np.array([0.4, 0.5]), 150)
    faulty = scratched, partial(parts.bracket, hole=0.38), partial(parts.bracket, arm=0.58)
    part = faulty[number // 2 % 3] if number % 2 else parts.bracket
    image, far = parts.ground(*size), np.subtract(size, 120)
    parts.paint(image, part, 160, *random.uniform((140, 120, -180), (*far, 180)))
    image *= np.linspace(*random.uniform(0.75, 1.15, 2), size[0], dtype=np.float32)
    return {"photo": parts.photographed(image, random, noise=1)}, {"results.pass": not number % 2}


def field(_: int, random: np.random.Generator, size: Size = (320, 240)) -> Sample:
    """Nuclei alone and in touching pairs, among specks of debris."""
    dna, count, across = np.zeros(size[::-1], np.float32), 0, size[0] // 80
    sites = across * (size[1] // 80)
    for site in random.permutation(sites)[: random.integers(sites // 2, sites + 1)]:
        centre = complex(42 + site % across * 78, 42 + site // across * 78)
        radius, turn = int(random.integers(8, 13)), np.exp(1j * random.uniform(0, np.pi))
        for offset in ([0], [-0.85, 0.85])[site % 2]:
            at, count = centre + offset * radius * turn, count + 1
            cv2.circle(dna, (round(at.real), round(at.imag)), radius, random.uniform(70, 90), -1)
        cv2.circle(dna, (int(centre.real) + 30, int(centre.imag) + 30), 1, 200, -1)
    image = parts.photographed(dna + 20, random, noise=16, blur=0.8)
    return {"dna": image, "marker": image}, {"summary.count": count}


MAKERS = {"inspection": bracket, "nuclei": field}
JOBS: list[tuple[str, dict[str, float]]] = [
    ("inspection", {"hole.contrast": 200, "surface.contrast": 0.6, "surface.min_area": 3000}),
    ("inspection", {"verdict.low[1]": 11, "verdict.high[0]": 8, "surface.min_area": 500}),
    (
        "nuclei",
        {
            "count.find.bright.noise_margin": 19,
            "count.find.split.sensitivity": 0,
            "count.find.min_area": 900,
        },
    ),
]
"""In the second, the good values of each limit are less than 1% of its range."""


def mark(program: Path, make: Callable[[int, np.random.Generator], Sample], seed: int) -> None:
    random, inlets, samples = np.random.default_rng(seed), {}, {}
    for number in range(SAMPLES):
        images, samples[f"{number}.png"] = make(number, random)
        for inlet, image in images.items():
            inlets[inlet] = f"{inlet}{seed}"
            (program.parent / inlets[inlet]).mkdir(exist_ok=True)
            cv2.imwrite(str(program.parent / inlets[inlet] / f"{number}.png"), image)
    tree = {"format": 1, "inlets": inlets, "samples": samples}
    program.with_suffix(".expected.json").write_text(json.dumps(tree))


def met(review: Review, values: dict[str, Any]) -> int:
    samples = review.samples
    outcomes = samples.map(review.outcome, samples.items.values(), threading.Event(), values)
    return sum(not outcome.misses for outcome in outcomes)


def at_random(review: Review, chosen: list[tunables.Tunable], trials: int) -> dict[str, Any]:
    """The first values of a random search that meet the most."""
    flat, random = review.samples.program.model.flat, np.random.default_rng(0)
    tried = ([each.value_at(random.random()) for each in chosen] for _ in range(trials))
    return max(map(partial(tunables.values_of, flat, chosen), tried), key=partial(met, review))


def main() -> None:
    for name, numbers in (job for job in JOBS if job[0] in (sys.argv[1:] or MAKERS)):
        make = MAKERS[name]
        with tempfile.TemporaryDirectory() as folder:
            shutil.copytree(IMAGES.parent, folder, dirs_exist_ok=True)
            mark(program := Path(folder, f"{name}.program.json"), make, seed=1)
            review = opening.one_program(opening.Call(program), keep=True)
            model = review.samples.program.model
            chosen = tunables.choose(model, [*numbers])
            detuned = tunables.values_of(model.flat, chosen, [*numbers.values()])
            before = met(review, detuned)  # this also compiles
            command = [sys.executable, "-m", "pixloom", "tune", str(program), *numbers, "--json"]
            command += [f"--set={path}={json.dumps(value)}" for path, value in detuned.items()]
            start = time.perf_counter()
            found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
            seconds = time.perf_counter() - start
            tuned = tunables.values_of(model.flat, chosen, [*found["values"].values()])
            after, rival = met(review, tuned), at_random(review, chosen, found["trials"])
            mark(program, make, seed=2)
            unseen = opening.one_program(opening.Call(program))
            print(
                f"{name}: {before} → {after} of {SAMPLES} in {seconds:.1f} s, of which the search "
                f"takes {found['seconds']:.1f} s for {found['trials']} trials. Of {SAMPLES} new "
                f"samples {met(unseen, tuned)} are right; at random, {met(unseen, rival)}"
            )
            for path, value in found["values"].items():
                print(f"  {path} = {value}, as good within {found['spans'][path]}")


if __name__ == "__main__":
    main()
