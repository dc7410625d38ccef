"""A kernel's ports and parameters, read from its function's annotations."""

from __future__ import annotations

import inspect
import types
import typing
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pixloom.runtime.errors import KernelError, PortError
from pixloom.runtime.ir.dtypes import BY_NAME, NUMBERS, DType, boolean, f32, s32, string, u64
from pixloom.runtime.ir.tensors import TensorType
from pixloom.runtime.language.annotations import (
    Alpha,
    Channels,
    ColumnOf,
    Form,
    Formula,
    Mark,
    Range,
    Reach,
    Step,
    TunableWith,
)
from pixloom.runtime.language.parameters import REQUIRED, Parameter
from pixloom.runtime.language.shapes import (
    SHAPES,
    Polygon,
    Shape,
    is_shape,
    misfit,
    shape_name,
    with_article,
)

M = TypeVar("M")

_ANY_TYPE = tuple(dtype for dtype in BY_NAME.values() if dtype is not u64)
"""Pixel arithmetic stays within s64, so a port takes u64 only if it names it."""


@dataclass(frozen=True)
class Port:
    """An input or an output. With no `dtype` it has any type, and with no `channels` any count."""

    name: str
    form: Form = Form.IMAGE
    dtype: DType | TypeVar | None = None
    channels: tuple[int, ...] = ()
    optional: bool = False
    mask: bool = False
    later: bool = False
    step: Step | None = None
    reach: Reach | None = None
    alpha: Alpha | None = None
    labels: bool = False
    shapes: tuple[Shape, ...] = ()
    """What each row of a table holds."""
    aligned: bool = False
    quantisation: tuple[float, int] | None = None
    """The scale and the zero point that its integers are meant in. The editor shows them."""

    @property
    def dtypes(self) -> tuple[DType, ...]:
        if isinstance(self.dtype, DType):
            return (self.dtype,)
        return (self.dtype and self.dtype.__constraints__) or _ANY_TYPE

    def check(self, kind: TensorType) -> None:
        """Raise PortError unless the port accepts this type. `Signature.match` compares ports."""
        fits = {
            Form.IMAGE: kind.is_image,
            Form.TENSOR: kind.columns is None,
            Form.SCALAR: kind.rank == 0,
            Form.TABLE: kind.columns is not None,
            Form.SCALAR_OR_TABLE: kind.rank == 0 or kind.columns is not None,
        }
        if not fits[self.form]:
            raise PortError(self.name, f"needs {with_article(self.form.value)}, and gets a {kind}")
        for shape in self.shapes:
            if reason := misfit(shape, kind.columns or ()):
                wanted = f"a table with {with_article(shape_name(shape))} in each row"
                raise PortError(self.name, f"needs {wanted}, and gets a {kind}: {reason}")
        if kind.dtype not in self.dtypes:
            wider = [d for d in self.dtypes if d.is_float or d.holds(kind.dtype.lo, kind.dtype.hi)]
            raise PortError(
                self.name,
                f"needs {_alternatives(self.dtypes)}, and gets {kind.dtype}; insert a convert node",
                (wider or self.dtypes)[0].name,
            )
        if self.channels and kind.channels not in self.channels:
            plural = "" if self.channels == (1,) else "s"
            raise PortError(
                self.name,
                f"needs {_alternatives(self.channels)} channel{plural}, and gets {kind.channels}",
            )


def check_shape_source(parameter: Parameter, kind: TensorType) -> None:
    """Raise PortError unless a shape parameter takes a wire of this type.

    It takes a table that holds its shape, or an array of the shape's numbers.
    """
    axes = kind.rank + (kind.channels > 1)
    if kind.columns is not None or axes != (2 if parameter.shape is Polygon else 1):
        Port(parameter.name, Form.TABLE, shapes=(parameter.shape,)).check(kind)


def _alternatives(options: tuple[object, ...]) -> str:
    *others, last = map(str, options)
    return f"{', '.join(others)} or {last}" if others else last


@dataclass(frozen=True)
class Signature:
    inputs: dict[str, Port]
    outputs: dict[str, Port]
    parameters: dict[str, Parameter]
    result: type | None = None
    """The NamedTuple that holds several outputs."""

    def match(
        self, arriving: dict[str, TensorType]
    ) -> tuple[dict[TypeVar, DType], list[PortError]]:
        """Bind the type variables, and list what doesn't fit.

        Ports that share a variable take the same element type, and images the same channels.
        """
        first: dict[TypeVar, tuple[str, TensorType]] = {}
        faults = []
        for name, port in self.inputs.items():
            if (kind := arriving.get(name)) is None:
                continue
            try:
                port.check(kind)
                if isinstance(port.dtype, TypeVar):
                    _check_pair(port, kind, *first.setdefault(port.dtype, (name, kind)))
            except PortError as fault:
                faults.append(fault)
        return {variable: kind.dtype for variable, (_, kind) in first.items()}, faults


def _check_pair(port: Port, kind: TensorType, other: str, wanted: TensorType) -> None:
    if kind.dtype is not wanted.dtype:
        raise PortError(
            port.name,
            f"gets {kind.dtype} while {other!r} gets {wanted.dtype}, and a wire never converts; "
            "insert a convert node",
            wanted.dtype.name,
        )
    if kind.is_image and wanted.is_image and kind.channels != wanted.channels and not port.channels:
        raise PortError(
            port.name,
            f"the channels differ: {kind.channels} here, and {wanted.channels} at {other!r}",
        )


def read_signature(function: Callable[..., Any]) -> Signature:
    hints = typing.get_type_hints(function, include_extras=True)
    inputs, parameters = {}, {}
    for name, argument in inspect.signature(function).parameters.items():
        if argument.kind is argument.VAR_KEYWORD:
            continue
        if name not in hints:
            raise KernelError(f"{name!r} needs an annotation, such as px.Image[px.u8] or int")
        default = REQUIRED if argument.default is argument.empty else argument.default
        base, marks = _unwrap(hints[name])
        if _find(marks, Form):
            inputs[name] = replace(_port(name, base, marks), optional=default is None)
        else:
            parameters[name] = _parameter(name, base, marks, default)
            _check_default(parameters[name])
    base, marks = _unwrap(hints.get("return"))
    if _find(marks, Form):
        return Signature(inputs, {"dst": _port("dst", base, marks)}, parameters)
    if typing.get_origin(base) is dict:
        return Signature(inputs, {}, parameters)
    fields = typing.get_type_hints(base, include_extras=True) if hasattr(base, "_fields") else {}
    outputs = {name: _unwrap(hint) for name, hint in fields.items()}
    if not outputs or not all(_find(marks, Form) for _, marks in outputs.values()):
        raise KernelError(
            "annotate the result: `-> px.Image[px.u8]`, or a NamedTuple of ports for several"
        )
    for name in outputs.keys() & parameters.keys():
        if parameters[name].shape is Polygon:  # both would be the tensor NODE.NAME
            raise KernelError(f"the polygon parameter {name!r} has an output's name; rename one")
    return Signature(inputs, {n: _port(n, *hint) for n, hint in outputs.items()}, parameters, base)


def _unwrap(hint: Any) -> tuple[Any, list[Any]]:
    """A hint without `Annotated` and `| None`, and the annotations that it had."""
    marks: list[Any] = []
    while True:
        origin, args = typing.get_origin(hint), typing.get_args(hint)
        if origin is Annotated:
            hint, marks = args[0], [*marks, *args[1:]]
            for marker in (Range, Channels, Step, Reach, TunableWith, ColumnOf, Formula):
                if marker in marks:
                    raise KernelError(f"px.{marker.__name__} needs its arguments in brackets")
        elif origin in (typing.Union, types.UnionType) and args[1:] in ((type(None),), (Any,)):
            hint = args[0]
        else:
            return hint, marks


def _find(marks: list[Any], kind: type[M]) -> M | None:
    return next((mark for mark in marks if isinstance(mark, kind)), None)


def _shapes(name: str, base: Any) -> tuple[Shape, ...]:
    shapes = [arg for arg in typing.get_args(base) if typing.get_origin(arg) is not typing.Unpack]
    if strays := [shape for shape in shapes if not is_shape(shape)]:
        known = _alternatives(tuple(f"px.{shape.__name__}" for shape in SHAPES.values()))
        raise KernelError(f"{name!r}: {strays[0]!r} is no shape; write {known}")
    return tuple(shapes)


def _port(name: str, base: Any, marks: list[Any]) -> Port:
    if Form.TABLE in marks:
        return Port(name, Form.TABLE, later=Mark.LATER in marks, shapes=_shapes(name, base))
    dtype = next(iter(typing.get_args(base)), None)
    if dtype is Any or (isinstance(dtype, TypeVar) and dtype.__module__ == Form.__module__):
        dtype = None
    if not isinstance(dtype, DType | TypeVar | None):
        raise KernelError(
            f"{name!r}: {dtype!r} is no element type; write px.u8, px.f32 or the like, or for "
            'several a T = TypeVar("T", px.u8, px.f32)'
        )
    channels = _find(marks, Channels)
    return Port(
        name, _find(marks, Form) or Form.IMAGE, dtype, channels.counts if channels else (),
        mask=Mark.MASK in marks, later=Mark.LATER in marks,
        step=_find(marks, Step), reach=_find(marks, Reach),
        alpha=_find(marks, Alpha), labels=Mark.LABELS in marks, aligned=Mark.ALIGNED in marks,
    )  # fmt: skip


def _check_default(parameter: Parameter) -> None:
    try:
        if parameter.default is not REQUIRED:
            parameter.parse(parameter.default)
    except ValueError as error:
        raise KernelError(f"the default of {parameter.name!r} {error}") from None


_PLAIN: dict[Any, DType] = {int: s32, float: f32, bool: boolean, str: string}


def _parameter(name: str, base: Any, marks: list[Any], default: Any) -> Parameter:
    depth = 0
    while typing.get_origin(base) is tuple:
        base, inner = _unwrap(typing.get_args(base)[0])
        depth, marks = depth + 1, [*marks, *inner]
    bounds, companion = _find(marks, Range), _find(marks, TunableWith)
    column, formula = _find(marks, ColumnOf), _find(marks, Formula)
    parameter = Parameter(
        name, "value", default=default, depth=depth, structural=Mark.STRUCTURAL in marks,
        low=bounds.low if bounds else None, high=bounds.high if bounds else None,
        odd=Mark.ODD in marks, colour=Mark.COLOUR in marks,
        rounded_down=Mark.ROUNDED_DOWN in marks, pixel_size=Mark.PIXEL_SIZE in marks,
        tunable_with=companion.other if companion else None,
        column_of=column.port if column else None, formula=formula.parameters if formula else None,
        names_layer=Mark.LAYER in marks,
    )  # fmt: skip
    if typing.get_origin(base) is Literal:
        return replace(parameter, kind="choice", choices=typing.get_args(base), structural=True)
    if is_shape(base):
        if depth or marks:
            raise KernelError(f"{name!r}: a shape parameter is one shape, with no annotations")
        return replace(parameter, kind="shape", dtype=f32, shape=base)
    if base is DType:
        names = tuple(dtype.name for dtype in (*NUMBERS, boolean))
        return replace(parameter, kind="dtype", choices=names, structural=True)
    if base is Path:
        return replace(parameter, kind="path", structural=True)
    if not isinstance(dtype := _find(marks, DType) or _PLAIN.get(base, base), DType | TypeVar):
        raise KernelError(
            f"{name!r} can't be a {base!r}; a parameter is an int, float, bool, str, Path, "
            "Literal, px.DType or element type, a tuple of them, or a shape such as px.Circle"
        )
    return replace(parameter, dtype=dtype, structural=parameter.structural or base is str)
