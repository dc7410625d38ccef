"""The groups of pipelines, and the command-line options that choose among them."""

from __future__ import annotations

import argparse
import pkgutil

from benchmarks.drawing import Pipeline

GROUPS = {
    "twelve": "benchmarks.suite:PIPELINES",
    "six": "benchmarks.suite_six:SIX",
    "untuned": "benchmarks.untuned:UNTUNED",
}
"""A group is imported only when it is chosen."""


def pipeline_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("only", nargs="*", help="words in the names of the pipelines to run")
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=["twelve", "six"])
    return parser


def chosen(options: argparse.Namespace) -> list[tuple[str, Pipeline]]:
    found = [
        (group, pipeline)
        for group in options.groups
        for pipeline in pkgutil.resolve_name(GROUPS[group])
        if not options.only or any(word in pipeline.name for word in options.only)
    ]
    if not found:
        raise SystemExit(f"no pipeline has {' or '.join(options.only)} in its name")
    return found
