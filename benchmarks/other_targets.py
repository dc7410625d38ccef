"""Estimates each pipeline's cycles per pixel on Cortex-A53 and A76, and names its scalar loops.

The `a53-bare` library runs under qemu, whose log tells how often each path around a loop is taken.
llvm-mca gives the cycles of a turn along each hot path. It knows nothing of cache misses or of
wrong branch predictions, so the figures compare one version of the code with another, and aren't
times.
"""

from __future__ import annotations

import re
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from benchmarks.drawing import Frame, Pipeline
from benchmarks.emitting import emittable
from benchmarks.groups import chosen, pipeline_parser
from pixloom.runtime.compiler.plan.phases import Group
from pixloom.runtime.compiler.toolchain import zig
from pixloom.runtime.emit.build import build

CORES = {"A53": "cortex-a53", "A76": "neoverse-n1"}
"""LLVM 19 describes `cortex-a76` with its model of the A57. The N1 is the A76's server form."""
MCA, OBJDUMP, QEMU = TOOLS = ("llvm-mca-19", "llvm-objdump-19", "qemu-aarch64")
TURNS = 20
HOT = 0.98
"""The share of instructions to analyse. The others are taken to run at the same rate."""
NOTABLE = 0.03
"""The share of the A53's cycles from which scalar code is named."""
VECTOR = re.compile(r"\b(v\d+\.\d+[bhsd]|q\d+)\b")

START = """\
#include "pipeline.h"

static pipeline_context context;
static _Alignas(64) unsigned char scratch[1 << 28];
{files}
void _start(void)
{{
    int status = pipeline_init(&context);
{runs}
    register long code __asm__("x0") = status != PX_OK, exit_call __asm__("x8") = 93;
    __asm__ volatile("svc 0" : : "r"(code), "r"(exit_call));
}}
"""


class Instruction(NamedTuple):
    function: str
    text: str


Turn = list[Instruction]


def executable(pipeline: Pipeline, frames: list[Frame], folder: Path) -> Path:
    """It has the frames in it, runs each once, and needs no C library."""
    build(emittable(pipeline, frames[0]), folder, ["a53-bare"], False, (), lambda _: None)
    files, runs = [], []
    for number, frame in enumerate(frames):
        for name, array in frame.items():
            array.tofile(folder / (label := f"{name}_{number}"))
            files.append(f'__asm__(".data; .balign 64; {label}: .incbin \\"{label}\\"; .text");')
            files.append(f"extern const unsigned char {label}[];")
            height, width = array.shape[:2]
            runs.append(f"context.inputs.{name} = px_image({label}, {width}, {height}, 0);")
        runs.append("status |= pipeline_run(&context, scratch, sizeof scratch, NULL);")
    start = START.format(files="\n".join(files), runs="\n".join(runs))
    (folder / "start.c").write_text(start, encoding="utf-8")
    target = ["-target", "aarch64-freestanding", "-nostdlib", "-O2"]
    command = ["cc", *target, "start.c", "libpipeline.a", "-o", "pipeline.elf"]
    zig.run_zig(command, folder, folder, folder)
    return folder / "pipeline.elf"


def output(*command: str | Path, given: str | None = None) -> str:
    done = subprocess.run(command, input=given, check=False, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command[0]} ended with status {done.returncode}\n{done.stderr}")
    return done.stdout


def disassembled(program: Path) -> dict[int, Instruction]:
    code, function = {}, ""
    for line in output(OBJDUMP, "-d", "--no-show-raw-insn", program).splitlines():
        if label := re.fullmatch(r"\w+ <(.+)>:", line):
            function = label[1]
        elif found := re.match(r" *(\w+):\s+([^/]+)", line):
            text = re.sub(r"0x\w+ <.*|(?<=, )0x\w+$", "elsewhere", found[2].strip())
            code[int(found[1], 16)] = Instruction(function, text)
    return code


def loop_turns(blocks: Iterable[int]) -> Counter[tuple[int, ...]]:
    """Splits a run into closed paths: whenever a block comes again, what lay between is one."""
    turns: Counter[tuple[int, ...]] = Counter()
    path: dict[int, None] = {}
    for block in blocks:
        if block in path:
            turn = [path.popitem()[0]]
            while turn[-1] != block:
                turn.append(path.popitem()[0])
            turns[tuple(reversed(turn))] += 1
        path[block] = None
    return turns + Counter([tuple(path)])


def traced(program: Path) -> list[tuple[Turn, int]]:
    """Each path with the number of its turns, from the one that runs the most instructions."""
    log = program.with_suffix(".log")
    output(QEMU, "-cpu", "cortex-a53", "-d", "in_asm,exec,nochain", "-D", log, program)
    text, code = log.read_text("utf-8"), disassembled(program)
    blocks = {}
    for listing in re.findall(r"^IN:.*\n((?:0x.*\n)+)", text, re.M):
        addresses = [int(line.partition(":")[0], 16) for line in listing.splitlines()]
        blocks[addresses[0]] = [code[address] for address in addresses]
    run = (int(found[1], 16) for found in re.finditer(r"\[\w+/(\w+)/", text))
    paths = [
        ([instruction for block in turn for instruction in blocks[block]], count)
        for turn, count in loop_turns(run).items()
    ]
    return sorted(paths, key=lambda path: -len(path[0]) * path[1])


def cycles_of(turns: list[Turn], cpu: str) -> list[float]:
    regions = (
        "\n".join(["# LLVM-MCA-BEGIN", *(each.text for each in turn), "# LLVM-MCA-END\n"])
        for turn in turns
    )
    options = ["-mtriple=aarch64", f"-mcpu={cpu}", f"-iterations={TURNS}", "-call-latency=1"]
    quiet = ["-instruction-info=0", "-resource-pressure=0"]
    report = output(MCA, *options, *quiet, given="".join(regions))
    return [int(total) / TURNS for total in re.findall(r"Total Cycles: +(\d+)", report)]


def estimated(paths: list[tuple[Turn, int]]) -> tuple[dict[str, Counter[str]], Counter[str]]:
    """Each core's cycles by function, and the A53's on paths with no vector instruction."""
    everything, covered, hot = sum(len(turn) * count for turn, count in paths), 0, []
    for turn, count in paths:
        if covered < HOT * everything:
            hot.append((turn, count))
            covered += len(turn) * count
    cycles: dict[str, Counter[str]] = {core: Counter() for core in CORES}
    scalar: Counter[str] = Counter()
    for core, cpu in CORES.items():
        for (turn, count), each in zip(hot, cycles_of([t for t, _ in hot], cpu), strict=True):
            share = each * count / len(turn) * everything / covered
            lengths = Counter(instruction.function for instruction in turn)
            shares = {function: share * length for function, length in lengths.items()}
            cycles[core].update(shares)
            if core == "A53" and not any(VECTOR.search(instruction.text) for instruction in turn):
                scalar.update(shares)
    return cycles, scalar


def without_vector_form(pipeline: Pipeline, frame: Frame) -> list[str]:
    """The stages with a pixel loop that the planner left plain, but for those of odd sizes."""
    (library,) = emittable(pipeline, frame).libraries()
    groups = [phase for phase in library.plan.phases if isinstance(phase, Group)]
    stages = [stage for group in groups for stage in group.stages]
    return [s.name for s in stages for loop in s.loops if not (loop.vectors or loop.rare)]


def main() -> None:
    parser = pipeline_parser(__doc__)
    parser.add_argument("--size", nargs=2, type=int, default=[640, 240], metavar=("W", "H"))
    parser.add_argument("--functions", action="store_true", help="add a row for each function")
    options = parser.parse_args()
    if missing := [tool for tool in TOOLS if not shutil.which(tool)]:
        parser.error(f"{', '.join(missing)} not found; install llvm-19 and qemu-user")
    width, height = options.size
    print(f"Estimates by llvm-mca, in cycles for each pixel of a {width}×{height} input.\n")
    head = ["Pipeline", *CORES, "No vector form", "Scalar code, share on the A53"]
    print("|", " | ".join(head), f"|\n|{' --- |' * len(head)}", flush=True)
    for _, pipeline in chosen(options):
        frames = pipeline.frames(width, height)
        with tempfile.TemporaryDirectory() as folder:
            cycles, scalar = estimated(traced(executable(pipeline, frames, Path(folder))))
        pixels, whole = width * height * len(frames), cycles["A53"].total()
        notable = [f"{f} {n / whole:.0%}" for f, n in scalar.most_common() if n >= NOTABLE * whole]
        plain = dict.fromkeys(without_vector_form(pipeline, frames[0]))
        totals = [f"{each.total() / pixels:.2f}" for each in cycles.values()]
        rows = [[pipeline.name, *totals, ", ".join(plain), ", ".join(notable)]]
        for function, _ in cycles["A53"].most_common() if options.functions else ():
            parts = [f"{each[function] / pixels:.2f}" for each in cycles.values()]
            rows.append([f"`{function}`", *parts, "", ""])
        for row in rows:
            print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
