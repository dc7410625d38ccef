"""The IR after any pass as text, for `pixloom inspect --passes` and for the snapshot tests."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from pixloom.runtime.compiler.passes.program import ImageProgram
from pixloom.runtime.compiler.passes.scheduling import Schedule, ScheduledCall
from pixloom.runtime.compiler.passes.tasks import TaskGraph
from pixloom.runtime.compiler.plan.nests import Counter, Nest, Pointer, Total
from pixloom.runtime.compiler.plan.phases import Group, Plan, TensorPhase
from pixloom.runtime.compiler.plan.rows import RowAddress, RowLoad, is_fixed
from pixloom.runtime.compiler.plan.stages import RowLoop, Stage
from pixloom.runtime.compiler.plan.storage import Buffer, Storage
from pixloom.runtime.compiler.plan.vectors import Body, Place, Vector, VectorLoop
from pixloom.runtime.compiler.planner import IR
from pixloom.runtime.compiler.printing.text import Distinct
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.loops.text import function_text
from pixloom.runtime.ir.printer import ExprPrinter
from pixloom.runtime.ir.routines import Routine


def dump(ir: IR) -> str:
    writer = _Writer()
    match ir:
        case ImageProgram():
            writer.program(ir)
        case TaskGraph():
            writer.tasks(ir)
        case Schedule():
            writer.schedule(ir)
        case Plan():
            writer.plan(ir)
    return "\n".join(writer.show.lines)


class _Writer:
    def __init__(self) -> None:
        self.show = ExprPrinter(self._describe)
        self._names = Distinct()

    def _name(self, storage: Storage) -> str:
        return self._names.numbered(storage, f"@{storage.name}")

    def _describe(self, expr: Expr, operands: list[str]) -> str | None:
        if isinstance(expr, Total):
            return "total"
        if isinstance(expr, Pointer):
            terms = [f"{a} * {b}" for a, b in zip(operands[::2], operands[1::2], strict=True)]
            rows, columns = (
                " + ".join(t) or "0" for t in (terms[: expr.row_terms], terms[expr.row_terms :])
            )
            return f"&{expr.storage.name}[{rows}, {columns}]"
        if isinstance(expr, RowAddress):
            return f"row({self._name(expr.storage)}, {operands[0]})"
        if isinstance(expr, RowLoad):
            wide = f" {expr.bytes} bytes at" * bool(expr.bytes)
            return f"load{wide} {_element(operands[0], operands[1], expr.step, expr.offset)}"
        if isinstance(expr, Place):
            shift, sign = operands[1] * (operands[1] != "0"), "-" if expr.backwards else "+"
            pixel = f"({shift} {sign} x)" if shift or expr.backwards else "x"
            further = f" {sign} {_count(expr.vectors, 'vector')}" * bool(expr.vectors)
            return f"&{_element(operands[0], pixel, expr.step, expr.offset)}{further}"
        if isinstance(expr, Vector):
            return f"{expr.opcode}({', '.join([*operands, *map(str, expr.constants)])})"
        return None

    def program(self, program: ImageProgram) -> None:
        for expr, buffer in program.outputs:
            self.show.add(f"{buffer.role} {buffer.name} = {self.show(expr)}")
        self.show.all(program.effects)

    def tasks(self, graph: TaskGraph) -> None:
        for number, phase in enumerate(graph.phases):
            with self.show.block(f"phase {number}", scoped=False):
                for task, rate in phase.items():
                    pace = "" if task.is_call else f", {_count(rate, 'row')} a step"
                    self.show.add(
                        f"{'run' if task.is_call else 'store'} {self.show(task.expr)}{pace}"
                    )

    def schedule(self, schedule: Schedule) -> None:
        for number, phase in enumerate(schedule.phases):
            if isinstance(phase, ScheduledCall):
                arrays = ", ".join(map(self._name, phase.arrays))
                self.show.add(f"phase {number}: call {phase.call.routine.name}({arrays})")
                continue
            with self.show.block(f"phase {number}"):
                for scheduled in phase:
                    with self._stage(scheduled.stage):
                        sources = dict.fromkeys(map(self._name, scheduled.sources.values()))
                        self.show.add(f"reads {', '.join(sources) or 'nothing'}")

    def plan(self, plan: Plan) -> None:
        for number, phase in enumerate(plan.phases):
            with self.show.block(f"phase {number}"):
                if isinstance(phase, Group):
                    self._group(phase)
                    continue
                for storage in phase.stores:
                    self.show.add(f"uses {self._storage(storage)}")
                self.show.add(f"call {phase.routine.name}({self.show.all(phase.scalars)})")
                for nest in phase.routine.nests if isinstance(phase, TensorPhase) else ():
                    self._nest(nest)
                if isinstance(phase.routine, Routine):
                    for line in function_text(phase.routine.function):
                        self.show.add(line)

    def _storage(self, storage: Storage) -> str:
        kind = f"{storage.dtype}{f'×{storage.channels}' * (storage.channels > 1)}"
        if isinstance(storage, Buffer):
            slot = "" if storage.slot is None else f" in slot {storage.slot}"
            return f"{self._name(storage)}, {kind}, {storage.role} buffer{slot}"
        border = f", {storage.border.mode} {storage.left} left and {storage.right} right"
        sides = border * bool(storage.left or storage.right)
        return f"{self._name(storage)}, {kind}, ring of {_count(storage.rows, 'row')}{sides}"

    @contextmanager
    def _stage(self, stage: Stage) -> Iterator[None]:
        work = ", ".join(stage.nodes) or "copy"
        with self.show.block(
            f"stage {work} ({_count(stage.rate, 'row')} a step, lead {stage.lead})"
        ):
            for target in stage.targets:
                self.show.add(f"writes {self._storage(target)}")
            yield

    def _group(self, group: Group) -> None:
        self.show.all(group.invariants)
        for stage in group.stages:
            with self._stage(stage):
                if not stage.needed.lo:
                    self.show.add(f"only if {self.show(stage.needed)}")
                for prefetch in stage.prefetches:
                    self.show.add(f"prefetch({self.show.all(prefetch.roots)})")
                if (primitive := stage.primitive) is not None:
                    self.show.add(f"{primitive.name}({self.show.all(primitive.roots)})")
                for loop in stage.loops:
                    self._loop(loop)

    def _nest(self, nest: Nest) -> None:
        show, folded, vectors = self.show, nest.accumulation, nest.vectors

        def loops(counters: Iterable[Counter]) -> list[str]:
            return [f"{show(index)} < {show(extent)}" for index, extent in counters]

        size = f" in tiles of {folded.size}" if folded else ""
        tile = [loops([nest.tile])[0] + size] if nest.tile else []
        lanes = f"x < {show(nest.width)}{' in vectors' * nest.vectorised}"
        with show.block(f"for {', '.join([*loops(nest.outer), *tile, lanes])}"):
            if folded:
                show.add(f"total = {show.all(vectors.start if vectors else [folded.start])}")
                with show.block(f"for {', '.join(loops(folded.loops))}"):
                    show.add(f"total = {show.all(vectors.step if vectors else [folded.step])}")
            if vectors:
                show.all(vectors.stores)
            else:
                show.add(f"{show(nest.target)}[x] = {show(nest.value)}")

    def _loop(self, loop: RowLoop) -> None:
        show = self.show
        show.all(expr for expr in loop.nodes if isinstance(expr, RowAddress) and is_fixed(expr))
        show.all(write.row for write in loop.writes)
        head = f"for x < {show(loop.length)}"
        if loop.vectors:
            head += f", in vectors of {8 * loop.vectors.unit}-bit lanes"
            head += f", {loop.vectors.abreast} abreast" * (loop.vectors.abreast > 1)
        if loop.condition is not ar.every([]):
            head = f"if {show(loop.condition)}, {head}"
        with self.show.block(head):
            if loop.vectors:
                self._vectors(loop.vectors)
                return
            for holds, values in loop.shortcuts:
                show.add(f"where {show(holds)}, it may write {show.all(values)}")
            for row, step_size, offset, value, fold in loop.writes:
                element = _element(show(row), "x", step_size, offset)
                show.add(f"{element} {fold or ''}= {show(value)}")

    def _vectors(self, loop: VectorLoop) -> None:
        for mask, body in loop.shortcuts:
            with self.show.block(f"where all of {self.show(mask)}"):
                self._body(body)
        self._body(loop.body)
        self.show.all(part for each in loop.partials for part in each)

    def _body(self, body: Body) -> None:
        for kept in body.ahead:
            self.show.add(f"ahead: {self.show.all(kept)}")
        self.show.all([*body.prefetches, *body.stores])


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _element(row: str, index: str, step: int, offset: int) -> str:
    if not step:
        return f"{row}[{offset}]"
    shift = f" {'+' if offset > 0 else '-'} {abs(offset)}" * bool(offset)
    return f"{row}[{f'{step} * ' * (step != 1)}{index}{shift}]"
