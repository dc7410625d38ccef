"""Tensor types, plain values and signatures, to and from a model file's records."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from dataclasses import astuple
from pathlib import Path
from typing import Any, TypeVar, cast

from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir.dtypes import BY_NAME, DType
from pixloom.runtime.ir.tensors import Column, TensorType
from pixloom.runtime.language.annotations import Form, Reach, Step
from pixloom.runtime.language.parameters import REQUIRED, Parameter
from pixloom.runtime.language.shapes import SHAPES, Polygon, Shape, shape_name
from pixloom.runtime.language.signature import Port, Signature
from pixloom.runtime.language.state import Pending
from pixloom.runtime.model.pxm import schema


def dtype_name(dtype: DType) -> schema.DTypeName:
    return cast(schema.DTypeName, dtype.name)


def write_columns(columns: tuple[Column, ...]) -> tuple[schema.Column, ...]:
    return tuple(
        schema.Column(
            name=c.name, dtype=dtype_name(c.dtype), labels=c.labels, shapes=c.shapes,
            items=None if c.items is None else write_item(c.items),
        )
        for c in columns
    )  # fmt: skip


def read_columns(columns: tuple[schema.Column, ...]) -> tuple[Column, ...]:
    return tuple(
        Column(
            c.name, BY_NAME[c.dtype], c.labels, c.shapes, read_item(c.items) if c.items else None
        )
        for c in columns
    )


def write_item(item: DType | tuple[Column, ...]) -> schema.DTypeName | tuple[schema.Column, ...]:
    return dtype_name(item) if isinstance(item, DType) else write_columns(item)


def read_item(item: schema.DTypeName | tuple[schema.Column, ...]) -> DType | tuple[Column, ...]:
    return BY_NAME[item] if isinstance(item, str) else read_columns(item)


def write_type(kind: TensorType) -> schema.TensorType:
    return schema.TensorType(
        dtype=dtype_name(kind.dtype), rank=kind.rank, channels=kind.channels, layout=kind.layout,
        columns=None if kind.columns is None else write_columns(kind.columns),
        alpha=kind.alpha, white=kind.white, labels=kind.labels, quantisation=kind.quantisation,
    )  # fmt: skip


def read_type(kind: schema.TensorType) -> TensorType:
    return TensorType(
        BY_NAME[kind.dtype], rank=kind.rank, channels=kind.channels, layout=kind.layout,
        columns=None if kind.columns is None else read_columns(kind.columns),
        alpha=kind.alpha, white=kind.white, labels=kind.labels, quantisation=kind.quantisation,
    )  # fmt: skip


def _unwritable(value: Any) -> schema.Argument:
    raise KernelError(f"it hands {value!r:.60} to a host kernel; use a node for that")


def write_value(
    value: Any, other: Callable[[Any], schema.Argument] = _unwritable
) -> schema.Argument:
    """A parameter's value. What is no plain value goes to `other`."""
    if isinstance(value, DType):
        return schema.ElementType(name=dtype_name(value))
    if isinstance(value, Pending):
        return schema.Later(port=value.port)
    if isinstance(value, tuple | list):
        return schema.List(items=tuple(write_value(item, other) for item in value))
    return value if isinstance(value, int | float | str | None) else other(value)


def write_file(path: Path) -> schema.File:
    """A model's files lie somewhere new each time that it is opened, so content identifies them."""
    return schema.File(
        sha256=hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None
    )


def read_value(value: schema.Argument) -> Any:
    if isinstance(value, schema.List):
        return tuple(map(read_value, value.items))
    if isinstance(value, schema.ElementType):
        return BY_NAME[value.name]
    if isinstance(value, schema.File | schema.Later | schema.Tensor):
        raise ValueError(f"{value!r:.60} is no plain value")
    return value


def write_signature(signature: Signature) -> schema.Signature:
    return schema.Signature(
        inputs=tuple(map(_write_port, signature.inputs.values())),
        outputs=tuple(map(_write_port, signature.outputs.values())),
        parameters=tuple(map(_write_parameter, signature.parameters.values())),
    )


def _write_dtype(dtype: DType | TypeVar) -> schema.DTypeName | schema.TypeVariable:
    if isinstance(dtype, DType):
        return dtype_name(dtype)
    choices = tuple(map(dtype_name, dtype.__constraints__))
    return schema.TypeVariable(name=dtype.__name__, choices=choices)


def _write_port(port: Port) -> schema.Port:
    return schema.Port(
        name=port.name, form=port.form.value,
        dtype=None if port.dtype is None else _write_dtype(port.dtype),
        channels=port.channels, optional=port.optional, mask=port.mask, later=port.later,
        step=astuple(port.step) if port.step else None,
        reach=astuple(port.reach) if port.reach else None,
        shapes=tuple(map(_write_shape, port.shapes)),
    )  # fmt: skip


def _write_shape(shape: Shape) -> schema.ShapeName:
    return cast(schema.ShapeName, shape_name(shape))


def _write_parameter(p: Parameter) -> schema.Parameter:
    default = p.default
    if p.shape and default not in (REQUIRED, None):
        default = p.parse(default).points if p.shape is Polygon else p.parse(default)
    return schema.Parameter(
        name=p.name, kind=p.kind, dtype=_write_dtype(p.dtype), required=p.default is REQUIRED,
        default=None if p.default is REQUIRED else write_value(default, str),
        depth=p.depth, structural=p.structural, low=p.low, high=p.high, choices=p.choices,
        odd=p.odd, colour=p.colour, rounded_down=p.rounded_down, tunable_with=p.tunable_with,
        pixel_size=p.pixel_size,
        shape=p.shape and _write_shape(p.shape),
    )  # fmt: skip


class SignatureReader:
    """Reads the signatures of one kernel, whose ports share a type variable by its name."""

    def __init__(self) -> None:
        self._variables: dict[tuple[str, ...], TypeVar] = {}

    def __call__(self, signature: schema.Signature) -> Signature:
        return Signature(
            {port.name: self._port(port) for port in signature.inputs},
            {port.name: self._port(port) for port in signature.outputs},
            {parameter.name: self._parameter(parameter) for parameter in signature.parameters},
        )

    def _dtype(self, dtype: schema.DTypeName | schema.TypeVariable) -> DType | TypeVar:
        if isinstance(dtype, str):
            return BY_NAME[dtype]
        variable = cast(Any, TypeVar)(dtype.name, *(BY_NAME[name] for name in dtype.choices))
        return self._variables.setdefault((dtype.name, *dtype.choices), variable)

    def _port(self, port: schema.Port) -> Port:
        return Port(
            port.name, form=Form(port.form),
            dtype=None if port.dtype is None else self._dtype(port.dtype),
            channels=port.channels, optional=port.optional, mask=port.mask, later=port.later,
            step=port.step and Step(*port.step), reach=port.reach and Reach(*port.reach),
            shapes=tuple(SHAPES[name] for name in port.shapes),
        )  # fmt: skip

    def _parameter(self, p: schema.Parameter) -> Parameter:
        return Parameter(
            p.name, kind=p.kind, dtype=self._dtype(p.dtype),
            default=REQUIRED if p.required else read_value(p.default),
            depth=p.depth, structural=p.structural, low=p.low, high=p.high, choices=p.choices,
            odd=p.odd, colour=p.colour, rounded_down=p.rounded_down, tunable_with=p.tunable_with,
            pixel_size=p.pixel_size,
            shape=p.shape and SHAPES[p.shape],
        )  # fmt: skip
