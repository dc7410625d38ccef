"""Runs `pixloom build --check` for each example on each target, and prints the matrix.

    python scripts/check_examples.py [EXAMPLE...] [--target TARGET]... [--record FILE]

An example is a name from the example workspace, or any document's path. Its reference runs once for
all targets. The column `warnings` is no target: it compiles the emitted C with gcc and clang under
-Wall -Wextra -Wconversion. The exit status is 1 if any cell fails.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from pixloom.app.cli.emit import open_emittable
from pixloom.runtime.compiler.toolchain import zig
from pixloom.runtime.cores import available_cores
from pixloom.runtime.emit.board import NoRoomError
from pixloom.runtime.emit.build import Build
from pixloom.runtime.emit.folder import EmitError
from pixloom.runtime.errors import PixloomError
from pixloom.runtime.targets import TARGETS

EXAMPLE = Path(__file__).resolve().parent.parent / "resources" / "example"
PASSED, NO_ROOM, FAILED = "ok", "no room", "FAILED"
WARNINGS = "warnings"
COLUMNS = [*TARGETS, WARNINGS]


class Cell(NamedTuple):
    example: str
    column: str
    result: str
    notes: list[str]
    seconds: float
    """An example's first cell includes its emit and its reference."""


def examples() -> dict[str, Path]:
    """By name. An application's ends in `.app`."""
    files = [*EXAMPLE.glob("*.program.json"), *EXAMPLE.glob("*.app.json")]
    return {file.stem.removesuffix(".program"): file for file in sorted(files)}


def require_no_warnings(folder: Path, libraries: Sequence[str]) -> None:
    """gcc finds some only while it optimises. clang reads the code for each kind of vectors."""
    headers = zig.executable().with_name("lib") / "include"
    clang = [zig.executable(), "clang", "-fsyntax-only", "-ffreestanding", "-isystem", headers]
    machines = ("x86_64 -mavx2", "aarch64", "wasm32 -msimd128", "thumbv7em-none-eabihf")
    others = [file.name for file in folder.glob("*.c") if file.name not in libraries]
    commands = [
        ["gcc", "-O2", "-march=native", "-S", *libraries],
        ["gcc", "-fsyntax-only", *libraries, *others],
        *([*clang, "-target", *machine.split(), *libraries] for machine in machines),
    ]
    for command in commands:
        strict = [*command, "-std=c11", "-Wall", "-Wextra", "-Wconversion", "-Werror"]
        done = subprocess.run(strict, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode:
            raise EmitError(done.stderr[:2000])


def check(name: str, file: Path, columns: Sequence[str], out: Path) -> Iterator[Cell]:
    targets = [column for column in columns if column != WARNINGS]
    start, report = time.monotonic(), list[str]()
    try:
        example = open_emittable(file, None, None, None)
        build = Build(example, out, targets, bool(targets), (), report.append)
    except PixloomError as error:
        yield from (Cell(name, column, FAILED, [str(error)], 0) for column in columns)
        return
    empty = build.reference.empty if build.reference else []
    for column in columns:
        result, notes = PASSED, [f"all results of {outlet} are empty" for outlet in empty]
        try:
            if column == WARNINGS:
                require_no_warnings(out, [f"{library.stem}.c" for library in build.libraries])
            else:
                build.make(column)
        except PixloomError as error:
            result = NO_ROOM if isinstance(error, NoRoomError) else FAILED
            notes.append(str(error))
        notes += [line for line in report if "had to grow" in line]
        yield Cell(name, column, result, notes, round(time.monotonic() - start, 1))
        start = time.monotonic()
        report.clear()


def record_checks(name: str, file: Path, columns: Sequence[str], out: Path, record: Path) -> None:
    """Adds a line to the record as soon as a cell is known."""
    for cell in check(name, file, columns, out / name):
        with record.open("a", encoding="utf-8") as lines:
            lines.write(json.dumps(cell) + "\n")
        print(f"{name} {cell.column}: {cell.result} ({cell.seconds} s)", file=sys.stderr)


def recorded(record: Path) -> dict[tuple[str, str], Cell]:
    """The latest result of each example and column."""
    lines = record.read_text("utf-8").splitlines() if record.exists() else []
    return {(c.example, c.column): c for c in (Cell(*json.loads(line)) for line in lines)}


def print_matrix(rows: Sequence[Sequence[Cell]]) -> None:
    table = [["", *(cell.column for cell in rows[0])]]
    table += [[row[0].example, *(cell.result for cell in row)] for row in rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for line in table:
        print("  ".join(map(str.ljust, line, widths)).rstrip())
    for note in dict.fromkeys(note for row in rows for cell in row for note in cell.notes):
        print(f"\n{note}")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="EXAMPLE", help="by default, all")
    parser.add_argument("--target", action="append", choices=COLUMNS, help="by default, all")
    parser.add_argument("--out", type=Path, help="keep the builds in this folder")
    parser.add_argument("--jobs", type=int, default=available_cores(), help="examples at a time")
    parser.add_argument(
        "--record", type=Path, help="keep each result in this file, and skip what it has as passed"
    )
    asked, known = parser.parse_args(), examples()
    asked.files = {}
    for name in asked.names or known:
        if name not in known and not Path(name).is_file():
            parser.error(f"there is no example {name}; choose from {', '.join(known)}")
        asked.files[Path(name).name.removesuffix(".program.json")] = known.get(name, Path(name))
    return asked


def main() -> int:
    asked = parse_arguments()
    columns = list(dict.fromkeys(asked.target or COLUMNS))
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(asked.jobs) as pool:
        out, record = asked.out or Path(scratch), asked.record or Path(scratch, "record.jsonl")
        done = {key for key, cell in recorded(record).items() if cell.result != FAILED}
        jobs = [
            pool.submit(record_checks, name, file.absolute(), missing, out, record)
            for name, file in asked.files.items()
            if (missing := [column for column in columns if (name, column) not in done])
        ]
        try:
            for job in jobs:
                job.result()
        finally:
            pool.shutdown(cancel_futures=True)
        cells = recorded(record)
    rows = [[cells[name, column] for column in columns] for name in asked.files]
    print_matrix(rows)
    return int(any(cell.result == FAILED for row in rows for cell in row))


if __name__ == "__main__":
    sys.exit(main())
