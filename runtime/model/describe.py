"""A kernel's signature as plain data, for listings, help and the reference."""

from __future__ import annotations

import functools
import hashlib
import math
import pickle
from pathlib import Path
from typing import Any, TypeVar

from pixloom.runtime import user_cache
from pixloom.runtime.documents.edits import as_json
from pixloom.runtime.documents.registry import (
    ENTRY_POINT,
    AnyKernel,
    built_in_folder,
    packs,
    registry,
)
from pixloom.runtime.ir.dtypes import DType
from pixloom.runtime.language.parameters import REQUIRED, Parameter
from pixloom.runtime.language.shapes import shape_name
from pixloom.runtime.language.signature import Port
from pixloom.runtime.model.kernel_graphs import signature_with


@functools.cache
def describe_registry() -> dict[str, dict[str, Any]]:
    """Each kernel's description, by name. They are kept on disk, which spares importing them.

    Not so with another pack installed, since there is no telling what its kernels depend on.
    """
    if any(pack.module != ENTRY_POINT for pack in packs()):
        return _describe_all()
    folders = built_in_folder(), Path(__file__).parents[1]
    key = hashlib.sha256(user_cache.source_stamp(*folders)).hexdigest()
    if content := user_cache.read(path := user_cache.folder("descriptions") / key):
        return dict(pickle.loads(content))
    described = _describe_all()
    if not registry().failures:
        user_cache.write(path, pickle.dumps(described))
    return described


def _describe_all() -> dict[str, dict[str, Any]]:
    return {name: describe_kernel(kernel) for name, kernel in registry().kernels.items()}


def describe_kernel(kernel: AnyKernel) -> dict[str, Any]:
    signature = kernel.signature

    def explained(entry: dict[str, Any]) -> dict[str, Any]:
        return entry | {"help": kernel.explanations.get(entry["name"], "")}

    described: dict[str, Any] = {
        "name": kernel.name,
        "kind": kernel.kind,
        "family": kernel.family,
        "help": kernel.help,
        "aliases": list(kernel.aliases),
        "inputs": [explained(_port(port)) for port in signature.inputs.values()],
        "outputs": [_port(port) for port in signature.outputs.values()],
        "parameters": [explained(_parameter(each)) for each in signature.parameters.values()],
    }
    if kernel.has_varying_ports:
        usual = signature_with(kernel, {})
        described["default_ports"] = {
            "inputs": [explained(_port(port)) for port in usual.inputs.values()],
            "outputs": [_port(port) for port in usual.outputs.values()],
        }
    return described


def _port(port: Port) -> dict[str, Any]:
    """Empty `dtypes` or `channels` mean any. Ports with the same `shares` take the same type."""
    return {
        "name": port.name,
        "form": "mask" if port.mask else port.form.value,
        "dtypes": [dtype.name for dtype in port.dtypes] if port.dtype else [],
        "channels": list(port.channels),
        "optional": port.optional,
        "later": port.later,
        "shapes": [shape_name(shape) for shape in port.shapes],
        "shares": port.dtype.__name__ if isinstance(port.dtype, TypeVar) else None,
    } | ({"quantisation": list(port.quantisation)} if port.quantisation else {})


def _parameter(parameter: Parameter) -> dict[str, Any]:
    element = parameter.dtype.name if isinstance(parameter.dtype, DType) else "pixel"
    entry: dict[str, Any] = {
        "name": parameter.name,
        "type": element if parameter.kind == "value" else parameter.kind,
        "list_depth": parameter.depth,
        "structural": parameter.structural,
        "odd": parameter.odd,
        "colour": parameter.colour,
    }
    if (default := parameter.default) is not REQUIRED:
        entry["default"] = default.name if isinstance(default, DType) else default
        if parameter.shape:
            entry["default"] = as_json(parameter.parse(default))
    if parameter.shape:
        entry["shape"] = shape_name(parameter.shape)
    if parameter.low is not None:
        entry["range"] = [n if math.isfinite(n) else None for n in parameter.bounds]
    if parameter.column_of:
        entry["column_of"] = parameter.column_of
    if parameter.names_layer:
        entry["names_layer"] = True
    if parameter.formula is not None:
        entry["formula"] = list(parameter.formula)
    if parameter.choices:
        entry["choices"] = list(parameter.choices)
    return entry
