"""`pixloom check`."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from pixloom.app.batch.progress import printable, say
from pixloom.app.cli import options
from pixloom.app.cli.build import Target
from pixloom.app.wording import counted
from pixloom.runtime.execution.runner import Backend
from pixloom.runtime.files import replacing, save_bytes
from pixloom.runtime.review import built, opening, page
from pixloom.runtime.review.accepting import Acceptance, save_marks
from pixloom.runtime.review.checking import Outcome, Review, Suite, junit
from pixloom.runtime.review.expectations import Marks, Tolerance
from pixloom.runtime.review.results import SampleResult


def check(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A program, a graph, an application or a model.")
    ],
    accept: Annotated[
        bool, typer.Option("--accept", help="Save the present results as the expected ones.")
    ] = False,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="OUTLET[.COLUMN]", help="Accept only this. May be repeated."),
    ] = None,
    tolerance: Annotated[
        str | None,
        typer.Option(metavar="N[%]", help="How far the accepted values may be off from now on."),
    ] = None,
    prune: Annotated[
        bool, typer.Option("--prune", help="With --accept, forget the samples that are gone.")
    ] = False,
    target: Annotated[
        Target | None,
        typer.Option("--target", metavar="TARGET", help="Check a build for this target."),
    ] = None,
    junit_file: Annotated[
        Path | None, typer.Option("--junit", metavar="FILE.xml", help="Write JUnit XML.")
    ] = None,
    page_file: Annotated[
        Path | None, typer.Option("--report", metavar="FILE.html", help="Write a report.")
    ] = None,
    expected_file: options.Expected = None,
    inlets: options.Inlets = None,
    settings: options.Settings = None,
    backend: Annotated[Backend, typer.Option(help="Compiled C, or NumPy.")] = "native",
    jobs: options.Jobs = None,
) -> None:
    """Run a program on its samples, and say which of them don't give what is expected."""
    if not accept and (only or tolerance or prune):
        raise typer.BadParameter("--only, --tolerance and --prune go with --accept")
    if accept and (target or junit_file or page_file):
        raise typer.BadParameter("--target, --junit and --report don't go with --accept")
    for path, suffix in ((junit_file, ".xml"), (page_file, ".html")):
        if path and path.suffix.lower() != suffix:  # so that a slip replaces no document
            raise typer.BadParameter(f"the name of {path} must end in {suffix}")
    reach, name = _tolerance(tolerance), target.value if target else None
    files, chosen = options.inlet_paths(inlets), options.pairs(settings, "--set")
    call = opening.Call(file, files, chosen, expected_file, backend, jobs)
    with options.stopping() as stop:
        if accept:
            review = opening.one_program(call, "check PROGRAM --accept")
            with review.samples:
                _say_renamed(review)
                return _accept(review, Acceptance(review.expected, only or (), reach), prune, stop)
        reviews, unmarked = opening.marked_programs(call)
        suites = _suites(reviews, name, page_file, stop)
    if junit_file:
        junit_file.parent.mkdir(parents=True, exist_ok=True)
        save_bytes(junit_file, junit(suites))
    for review, suite in zip(reviews, suites, strict=True):
        title = f"{review.document.name}: " * (len(reviews) + len(unmarked) > 1)
        _print_outcomes(review, suite.outcomes, title, name)
    for program in unmarked:
        print(printable(f"{program}: nothing is expected of it"))
    raise typer.Exit(int(any(outcome.misses for suite in suites for outcome in suite.outcomes)))


def _say_renamed(review: Review) -> None:
    for old, new in review.renamed.items():
        say(f"{old} is now {new}")


def _print_outcomes(
    review: Review, outcomes: list[Outcome], title: str, target: str | None
) -> None:
    broken = [outcome for outcome in outcomes if outcome.misses]
    for outcome in broken:
        print(printable("\n  ".join([f"{title}{outcome.sample}:", *outcome.reasons])))
    unmarked = len(review.samples.items) - len(review.samples.items_of(review.marked))
    print(
        printable(
            f"{title}{len(outcomes) - len(broken)} of {len(outcomes)} samples are as expected"
        )
        + f" on {target}" * bool(target)
        + f"; nothing is expected of {unmarked} more" * bool(unmarked)
    )


def _suites(
    reviews: list[Review], target: str | None, page_file: Path | None, stop: threading.Event
) -> list[Suite]:
    """The report is written while the samples run, so that their pictures needn't be kept."""
    suites: list[Suite] = []

    def rows(review: Review) -> Iterator[page.Row]:
        start, outcomes = time.monotonic(), []
        _say_renamed(review)
        with review.samples:
            for outcome, row in _checked(review, target, bool(page_file), stop):
                outcomes.append(outcome)
                yield row
        name = review.document.name + f".{target}" * bool(target)
        outcomes = review.completed(outcomes, review.marked)
        suites.append(Suite(name, outcomes, time.monotonic() - start))

    sections = [page.Section(each.document.name, each.limits, rows(each)) for each in reviews]
    if page_file:
        page_file.parent.mkdir(parents=True, exist_ok=True)
        with replacing(page_file) as partial:
            page.write(partial, ", ".join(section.title for section in sections), sections)
    else:
        for section in sections:
            list(section.rows)
    return suites


def _checked(
    review: Review, target: str | None, has_rows: bool, stop: threading.Event
) -> Iterator[tuple[Outcome, page.Row]]:
    """Each sample that was run, and then each marked one that wasn't found."""

    def summarise(result: SampleResult) -> tuple[Outcome, page.Row]:
        outcome = review.outcome(result)
        return outcome, page.row_of(result, list(map(str, outcome.misses))) if has_rows else {}

    samples, reached = review.samples, {}
    items = samples.items_of(review.marked)
    for outcome, row in (
        map(summarise, built.results(samples, items, target, say, stop))
        if target
        else samples.map(summarise, items, stop)
    ):
        reached[outcome.sample] = outcome
        yield outcome, row
    if stop.is_set():
        raise typer.Exit(options.INTERRUPTED)
    absent = review.completed(reached.values(), [n for n in review.marked if n not in reached])
    yield from (summarise(SampleResult(each.sample, failure=each.failure)) for each in absent)


def _accept(review: Review, acceptance: Acceptance, prune: bool, stop: threading.Event) -> None:
    samples, before = review.samples, review.expected.samples

    def summarise(result: SampleResult) -> tuple[str, str | None, Marks]:
        return result.name, result.failure, acceptance.marks(result)

    found = list(samples.map(summarise, samples.items.values(), stop))
    if stop.is_set():
        raise typer.Exit(options.INTERRUPTED)
    failures = {name: failure for name, failure, _ in found if failure}
    failures |= samples.program.pairing.failures
    marks = {name: each for name, failure, each in found if not failure}
    changed = sum(each != before.get(name, {}) for name, each in marks.items())
    print(f"Accepted {counted(len(marks), 'sample')}, with {changed:,} new or changed")
    for name in [name for name in review.marked if name not in marks]:
        is_gone = samples.item_name(name) not in failures
        if is_gone:
            say(f"{name} is gone, " + ("and forgotten" if prune else "and --prune would forget it"))
        if is_gone and prune:
            marks[name] = {}
    save_marks(samples, review.expected, marks)
    print(printable(str(review.expected.path)))
    for name, failure in failures.items():
        say(f"{name} isn't accepted: {failure}")
    raise typer.Exit(int(bool(failures)))


def _tolerance(text: str | None) -> Tolerance | None:
    if text is None:
        return None
    try:
        reach: Tolerance = msgspec.convert(text if "%" in text else float(text), Tolerance)
    except ValueError:
        message = f"{text!r} is no tolerance such as 0.05 or 2%"
        raise typer.BadParameter(message, param_hint="--tolerance") from None
    return reach
