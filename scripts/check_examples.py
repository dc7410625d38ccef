"""Runs `pixloom build --check` for each example on each target, and prints the matrix.

    python scripts/check_examples.py [EXAMPLE...] [--target TARGET]... [--out DIR] [--verbose]

An example's reference runs once for all targets. The column `warnings` is no target: it compiles
the emitted C with gcc and clang under -Wall -Wextra -Wconversion. The exit status is 1 if any cell
fails.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from pixloom.app.cli.emit import open_emittable
from pixloom.runtime.compiler.toolchain import zig
from pixloom.runtime.emit.board import NoRoomError
from pixloom.runtime.emit.build import Build
from pixloom.runtime.emit.folder import EmitError
from pixloom.runtime.emit.log import Log
from pixloom.runtime.errors import PixloomError
from pixloom.runtime.targets import TARGETS

EXAMPLE = Path(__file__).resolve().parent.parent / "resources" / "example"
PASSED, NO_ROOM, FAILED = "ok", "no room", "FAILED"
WARNINGS = "warnings"
COLUMNS = [*TARGETS, WARNINGS]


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


def check(file: Path, columns: Sequence[str], out: Path, log: Log) -> tuple[list[str], list[str]]:
    """A cell for each column, and what there is to say about them."""
    cells, notes = [], []

    def noting(line: str) -> None:
        log(line)
        if "had to grow" in line:
            notes.append(line)

    targets = [column for column in columns if column != WARNINGS]
    try:
        example = open_emittable(file, None, None, None)
        build = Build(example, out, targets, bool(targets), (), noting)
    except PixloomError as error:
        return [FAILED] * len(columns), [str(error)]
    if build.reference:
        notes += [f"all results of {name} are empty" for name in build.reference.empty]
    for column in columns:
        try:
            if column == WARNINGS:
                require_no_warnings(out, [f"{library.stem}.c" for library in build.libraries])
            else:
                build.make(column)
        except PixloomError as error:
            cells.append(NO_ROOM if isinstance(error, NoRoomError) else FAILED)
            notes.append(str(error))
        else:
            cells.append(PASSED)
    return cells, notes


def main() -> int:
    files = examples()
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="EXAMPLE", help="by default, all")
    parser.add_argument("--target", action="append", choices=COLUMNS, help="by default, all")
    parser.add_argument("--out", type=Path, help="keep the builds in this folder")
    parser.add_argument("--verbose", action="store_true", help="print each build's report too")
    asked = parser.parse_args()
    if unknown := [name for name in asked.names if name not in files]:
        parser.error(f"there is no example {unknown[0]}; choose from {', '.join(files)}")
    targets, failed = asked.target or COLUMNS, False

    def print_row(name: str, cells: Sequence[str], notes: Sequence[str] = ()) -> None:
        widths = [max(len(target), len(NO_ROOM)) for target in targets]
        row = [name.ljust(max(map(len, files))), *map(str.ljust, cells, widths)]
        print("  ".join(row).rstrip(), *(f"    {note}" for note in notes), sep="\n", flush=True)

    def log(line: str) -> None:
        if asked.verbose:
            print(line, file=sys.stderr, flush=True)

    print_row("", targets)
    for name in asked.names or files:
        with tempfile.TemporaryDirectory() as scratch:
            cells, notes = check(files[name], targets, Path(asked.out or scratch, name), log)
        print_row(name, cells, notes)
        failed |= FAILED in cells
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
