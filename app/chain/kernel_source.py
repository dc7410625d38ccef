"""Kernel files as text: what they define, found without running them, and a new one's code."""

from __future__ import annotations

import ast
import keyword
import re
from collections.abc import Sequence
from dataclasses import dataclass

from pixloom.runtime.documents.edits import EditError

ELEMENTS = ("u8", "s8", "u16", "s16", "u32", "s32", "f32", "f64")
_TAKEN = frozenset({"px", "sum", "range", "value", "Annotated", "NamedTuple", "Outputs"})


def defined_kernels(source: str | bytes) -> dict[str, int] | None:
    """The line of each decorated function, or None if the file doesn't parse."""
    try:
        body = ast.parse(source).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return {
        item.name: item.lineno
        for item in body
        if isinstance(item, ast.FunctionDef)
        and not item.name.startswith("_")
        and any(
            re.match(r"(\w+\.)?(kernel|loop|host)\b", ast.unparse(d)) for d in item.decorator_list
        )
    }


def check_name(name: str, what: str = "kernel") -> None:
    if not name.isidentifier() or keyword.iskeyword(name) or name.startswith("_"):
        raise EditError(f"a {what}'s name is a Python name that starts with a letter, like my_blur")
    if name in _TAKEN:
        raise EditError(f"a kernel's code needs the name {name!r}; choose another for the {what}")


@dataclass(frozen=True)
class NewPort:
    name: str
    element: str = "u8"
    channels: int = 0
    """The e0 size. 0 takes any."""
    step: tuple[int, int] = (1, 1)
    reach: tuple[int, int, int, int] = (0, 0, 0, 0)


def kernel_code(name: str, inputs: Sequence[NewPort], outputs: Sequence[NewPort]) -> str:
    """A kernel with these ports, which gives the mean of all that it reads. Raises EditError."""
    check_name(name)
    ports = [*inputs, *outputs]
    for port in ports:
        check_name(port.name, "port")
    if len({port.name for port in ports}) < len(ports):
        raise EditError("two ports have the same name")
    if not inputs or not outputs:
        raise EditError("a kernel needs an input and an output")
    mixed = len({port.channels for port in ports}) > 1
    body = [line for port in inputs for line in _reading(port, mixed)]
    total = " + ".join(port.name for port in inputs)
    value = total if len(inputs) == 1 else "value"
    if len(inputs) > 1:
        body.append(f"value = ({total}) / {len(inputs)}")
    head, gives = [], _annotation(outputs[0])
    if [port.name for port in outputs] == ["dst"]:
        body.append(f"return {_giving(outputs[0], value, mixed)}")
    else:
        fields = [f"    {port.name}: {_annotation(port)}" for port in outputs]
        head, gives = ["class Outputs(NamedTuple):", *fields, "", ""], "Outputs"
        body += [
            "return Outputs(",
            *(f"    {p.name}={_giving(p, value, mixed)}," for p in outputs),
            ")",
        ]
    lines = [
        *head,
        "@px.kernel",
        f"def {name}(",
        *(f"    {port.name}: {_annotation(port)}," for port in inputs),
        f") -> {gives}:",
        '    """Say here what the kernel does."""',
        *(f"    {line}" for line in body),
    ]
    code = "\n".join(lines) + "\n"
    needed = [word for word in ("Annotated", "NamedTuple") if word in code]
    imports = f"from typing import {', '.join(needed)}\n\n" if needed else ""
    return f"{imports}import pixloom as px\n\n\n{code}"


def _annotation(port: NewPort) -> str:
    marks = [f"px.Channels({port.channels})"] if port.channels else []
    marks += [f"px.Step{port.step}"] if port.step != (1, 1) else []
    marks += [f"px.Reach{port.reach}"] if any(port.reach) else []
    image = f"px.Image[px.{port.element}]"
    return f"Annotated[{', '.join([image, *marks])}]" if marks else image


def _reading(port: NewPort, mixed: bool) -> list[str]:
    name, (left, right, top, bottom), lines = port.name, port.reach, []
    if any(port.reach):
        x, y = ("dx", "dy") if name not in ("dx", "dy") else ("across", "down")
        window = f"for {y} in range({-top}, {bottom + 1}) for {x} in range({-left}, {right + 1})"
        terms = f"{name}.at({x}, {y}) {window}"
        lines.append(f"{name} = sum({terms}) / {(left + right + 1) * (top + bottom + 1)}")
    if port.step != (1, 1):
        lines.append(f"{name} = {name}.every{port.step}  # one pixel of each block")
    if mixed and port.channels != 1:
        lines.append(f"{name} = sum({name}) / {name}.channels")
    return lines


def _giving(port: NewPort, value: str, mixed: bool) -> str:
    if mixed and port.channels > 1:
        value = f"px.stack(*[{value}] * {port.channels})"
    row = f"[{', '.join([value] * port.step[0])}]"
    return value if port.step == (1, 1) else f"px.tile([{', '.join([row] * port.step[1])}])"
