"""`pixloom tune`."""

from __future__ import annotations

import contextlib
import json
import shlex
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from pixloom.app.batch.progress import printable, say
from pixloom.app.cli import options
from pixloom.runtime.documents import edits, storage
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.review import opening, search, tunables
from pixloom.runtime.review.search import SearchProgress, Tally, Tuning
from pixloom.runtime.review.tunables import Tunable

_PROGRESS_SECONDS = 2


def tune(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A program, a graph or a model.")],
    names: Annotated[
        list[str],
        typer.Argument(metavar="NAME[=LOW:HIGH]...", help="The variables or parameters to vary."),
    ],
    apply: Annotated[
        bool, typer.Option("--apply", help="Save the values in the documents.")
    ] = False,
    hold_out: Annotated[
        float,
        typer.Option(min=0, max=0.9, metavar="SHARE", help="Samples to keep from the search."),
    ] = search.USUAL_HOLD_OUT,
    trials: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=100_000,
            metavar="N",
            help=f"About how many to try; by default {search.TRIALS_FOR_EACH_NUMBER} a name.",
        ),
    ] = None,
    expected_file: options.Expected = None,
    inlets: options.Inlets = None,
    settings: options.Settings = None,
    jobs: options.Jobs = None,
    as_json: options.AsJson = False,
) -> None:
    """Search for the values that meet the most expectations, with the widest margin."""
    files, given = options.inlet_paths(inlets), options.pairs(settings, "--set")
    call = opening.Call(file, files, given, expected_file, jobs=jobs)
    review = opening.one_program(call, "tune PROGRAM NAME...", keep=True)
    program, document = review.samples.program, review.document
    if apply and program.model_file:
        advice = "tune its program and emit it again, or run the model with --set"
        raise typer.BadParameter(f"a model file is never changed; {advice}", param_hint="--apply")
    kernel_prints = contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout)
    with review.samples, options.stopping() as stop, kernel_prints:
        review.require_marks()
        chosen = tunables.choose(program.model, names)
        found = search.tune(review, chosen, hold_out, trials, _watcher(), stop)
    if as_json:
        print(json.dumps(_as_json(chosen, found), indent=2))
    else:
        print(printable("\n".join(_lines(chosen, found))))
    if not apply:
        pairs = (f"{path}={json.dumps(edits.as_json(v))}" for path, v in found.values.items())
        say("Nothing was changed. --apply saves the values, and a run takes them with")
        say("  " + " ".join(f"--set {shlex.quote(pair)}" for pair in pairs))
    elif found.searched.met < found.searched.met_before:
        raise edits.EditError("nothing was changed, since the present values meet more")
    else:
        # A search takes a while, so the values go into the documents as they are now.
        workspace = Workspace(program.workspace.root)
        for each in tunables.edited(workspace.open(document.path), workspace, found.values):
            storage.save(each)
            say(f"saved {each.path}")
    if stop.is_set():
        raise typer.Exit(options.INTERRUPTED)


def _watcher() -> Callable[[SearchProgress], None]:
    due, met = 0.0, -1

    def watch(progress: SearchProgress) -> None:
        nonlocal due, met
        if progress.met > met or time.monotonic() > due:
            due, met = time.monotonic() + _PROGRESS_SECONDS, progress.met
            doing = ", and finding the margins" * progress.is_centring
            say(f"trial {progress.trials}: {met} of {progress.expectations} are met{doing}")

    return watch


def _lines(chosen: Sequence[Tunable], found: Tuning) -> list[str]:
    lines = []
    for place, (each, number) in enumerate(zip(chosen, found.numbers, strict=True)):
        margin = ""
        if found.spans:
            low, high = found.spans[place]
            is_free = (low, high) == (each.low, each.high)
            margin = f", as good from {low:g} to {high:g}" + ", which is its whole range" * is_free
        lines.append(f"{each.name} = {number:g} (was {each.present:g}){margin}")
    for title, tally in (("searched", found.searched), ("held out", found.held_out)):
        if not tally.samples:
            lines.append("no sample was held out, so nothing shows how new ones will do")
            continue
        lines.append(
            f"{title}, {tally.samples} samples: {tally.met} of {tally.expectations} expectations "
            f"are met ({tally.met_before} before)"
        )
        lines += [f"  {o.sample}: {reason}" for o in tally.broken for reason in o.reasons]
    ending = "" if found.spans else "; it was stopped, and these are the best so far"
    return [*lines, f"{found.trials} trials in {found.seconds:.1f} s{ending}"]


def _as_json(chosen: Sequence[Tunable], found: Tuning) -> dict[str, Any]:
    def tally(each: Tally) -> dict[str, Any]:
        return each._asdict() | {"broken": {o.sample: o.reasons for o in each.broken}}

    names = [each.name for each in chosen]
    return {
        "values": dict(zip(names, found.numbers, strict=True)),
        "spans": found.spans and dict(zip(names, found.spans, strict=True)),
        "searched": tally(found.searched),
        "held_out": tally(found.held_out),
        "trials": found.trials,
        "seconds": round(found.seconds, 3),
        "stopped": found.spans is None,
    }
