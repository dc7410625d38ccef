"""`@px.kernel`: a function, its signature, and the tracing of a call with checked arguments."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, Generic, ParamSpec, TypeVar, overload

from pixloom.runtime.errors import KernelError, PortError
from pixloom.runtime.ir.calls import Result
from pixloom.runtime.ir.dtypes import DType, boolean, string
from pixloom.runtime.ir.loops.alignment import is_aligned
from pixloom.runtime.ir.points import Const, const
from pixloom.runtime.language import cells, functions, rows, shapes, tracing
from pixloom.runtime.language.alpha import evaluate_with_alpha
from pixloom.runtime.language.docstrings import read_docstring
from pixloom.runtime.language.loops import structures
from pixloom.runtime.language.masks import is_mask
from pixloom.runtime.language.parameters import REQUIRED, Parameter, map_leaves
from pixloom.runtime.language.shape_values import shape_fields
from pixloom.runtime.language.signature import Port, Signature, check_shape_source, read_signature
from pixloom.runtime.language.state import Pending
from pixloom.runtime.language.value import Value, lift

P = ParamSpec("P")
R = TypeVar("R")

PortsHook = Callable[..., tuple[list[Port], list[Port]]]
"""Gives the inputs and outputs from the structural parameters that it names."""
Aliases = str | Iterable[str]
"""What other tools call a kernel, and the tasks that it does. Commas part the names in a text."""


class Kernel(Generic[P, R]):
    """A pixel kernel. Calling it from another kernel traces it in place."""

    kind = "pixel"

    def __init__(
        self, function: Callable[P, R], ports: PortsHook | None = None, aliases: Aliases = ()
    ) -> None:
        functools.update_wrapper(self, function)
        self.function, self._ports = function, ports
        self.name = function.__name__
        self.help, self.explanations = read_docstring(inspect.getdoc(function) or "")
        names = aliases.split(",") if isinstance(aliases, str) else aliases
        self.aliases = tuple(filter(None, map(str.strip, names)))
        self.family = function.__module__.rpartition(".")[2]
        self.file, self.line = function.__code__.co_filename, function.__code__.co_firstlineno

    @property
    def is_built_in(self) -> bool:
        return self.function.__module__.startswith("pixloom.kernels.")

    @functools.cached_property
    def signature(self) -> Signature:
        try:
            return read_signature(self.function)
        except Exception as error:
            raise KernelError(tracing.describe(error), self.file, self.line) from error

    @property
    def has_varying_ports(self) -> bool:
        return self._ports is not None

    def signature_for(self, structural: Mapping[str, Any]) -> Signature:
        """The signature with the ports that these parameter values bring."""
        fixed = self.signature
        if self._ports is None:
            return fixed
        inputs, outputs = call_by_name(self._ports, structural)
        return Signature(
            fixed.inputs | {port.name: port for port in inputs},
            fixed.outputs | {port.name: port for port in outputs},
            fixed.parameters,
        )

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        tracing.current()
        given = inspect.signature(self.function).bind_partial(*args).arguments | kwargs
        outputs = self.apply(given)
        result: Any = outputs
        if self.signature.result is not None:
            result = self.signature.result(**outputs)
        elif self.signature.outputs:
            result = outputs["dst"]
        return result  # type: ignore[no-any-return]

    def apply(self, given: Mapping[str, Any]) -> dict[str, Value[Any]]:
        """Trace the kernel on its inputs and parameters, and give its outputs by name."""
        parameters = self.signature.parameters
        arguments = {name: given.get(name, p.default) for name, p in parameters.items()}
        for name, parameter in parameters.items():
            if arguments[name] is REQUIRED:
                raise PortError(name, f"{self.name} needs a value for it")
            if parameter.structural:
                arguments[name] = _parsed(parameter, arguments[name])
        signature = self.signature_for(arguments)
        if unknown := given.keys() - signature.inputs.keys() - parameters.keys():
            raise KernelError(f"{self.name} has no port or parameter {min(unknown)!r}")
        arriving = {}
        for name, port in signature.inputs.items():
            operand = given.get(name)
            if operand is None and not port.optional:
                raise PortError(name, f"{self.name} needs this input")
            if not isinstance(operand, Value | Pending | None):
                operand = lift(operand)
            if isinstance(operand, Value):
                arriving[name] = operand.tensor.type
            arguments[name] = operand
        bindings, faults = signature.match(arriving)
        if faults:
            raise faults[0]
        for name, parameter in parameters.items():
            if not parameter.structural and arguments[name] is not None:
                traced = _shape_table if parameter.shape else _tunable
                arguments[name] = traced(parameter.typed(bindings), arguments[name])
        evaluate = functools.partial(self._evaluate, signature)
        outputs = evaluate_with_alpha(evaluate, signature, arguments, bindings)
        for name, port in signature.outputs.items():
            try:
                port.check(outputs[name].tensor.type)
            except PortError as fault:
                raise KernelError(f"the output {name!r} {fault.message}") from None
        return outputs

    def _evaluate(
        self, signature: Signature, arguments: dict[str, Any], bindings: dict[TypeVar, DType]
    ) -> dict[str, Value[Any]]:
        results = name_results(self.compute(arguments, signature, bindings), signature)
        inputs = [
            (port, arguments[name])
            for name, port in signature.inputs.items()
            if isinstance(arguments[name], Value) and arguments[name].is_image
        ]
        outputs = {}
        for name, port in signature.outputs.items():
            if self.kind != "pixel" and not (port.aligned or self.is_built_in):
                _note_if_moved(results[name])
            value = _in_port_type(results[name], port, bindings)
            if port.mask:
                _check_mask(name, value, inputs)
            if value.columns is not None:
                value = _with_shapes(value, port, arguments)
            outputs[name] = _with_content(value, port, inputs)
        return outputs

    def compute(
        self, arguments: dict[str, Any], signature: Signature, bindings: dict[TypeVar, DType]
    ) -> Any:
        """The function's result on checked arguments. Each kind of kernel has its own way."""
        function: Callable[..., Any] = self.function
        return function(**arguments)


def call_by_name(function: Callable[..., R], available: Mapping[str, Any]) -> R:
    """Call a function with those of the arguments that it names, or all if it takes `**`."""
    wanted = inspect.signature(function).parameters
    everything = any(p.kind is p.VAR_KEYWORD for p in wanted.values())
    return function(**{k: v for k, v in available.items() if everything or k in wanted})


def name_results(result: Any, signature: Signature) -> dict[str, Any]:
    names = list(signature.outputs)
    if isinstance(result, dict) and result.keys() == set(names):
        return result
    if result is None:
        raise KernelError("the kernel returns nothing; end it with `return` and its result")
    if len(names) == 1 and signature.result is None:
        return {names[0]: result}
    if not isinstance(result, tuple) or len(result) != len(names):
        raise KernelError(f"the kernel must return its {len(names)} outputs: {', '.join(names)}")
    return dict(zip(names, result, strict=True))


def _note_if_moved(result: Any) -> None:
    """A user's loop or host kernel may have moved its pixels. Tests place the built-in ones."""
    made = result.expr if isinstance(result, Value) and result.is_image else None
    if isinstance(made, Result) and not is_aligned(made):
        tracing.current().regions[made] = tracing.Region(made, ())


def _parsed(parameter: Parameter, value: Any) -> Any:
    try:
        return parameter.parse(value)
    except ValueError as error:
        raise PortError(parameter.name, str(error)) from None


def _tunable(parameter: Parameter, given: Any) -> Any:
    """A tunable as a scalar value that is known to be in range, or a tuple of them."""
    name = parameter.name
    if isinstance(given, Value) and parameter.depth:
        given = _elements(name, given)
    elif isinstance(given, list):
        given = tuple(tuple(row) if isinstance(row, list) else row for row in given)
    elif parameter.depth and not isinstance(given, tuple):
        given = (given,)
    dtype = parameter.dtype
    if not isinstance(dtype, DType):
        raise KernelError(f"no input has the type variable of {name!r}")
    low, high = parameter.bounds
    single = replace(parameter, depth=0, default=REQUIRED)

    def scalar(_: str, item: Any) -> Value[Any]:
        if not isinstance(item, Value):
            return Value(const(_parsed(single, item), dtype), (), dtype)
        if item.columns is not None and dtype is not string:
            item = cells.parameter_cell(parameter, item)
        if item.dims or item.channels > 1:
            raise PortError(name, f"needs one number, and gets a {item.tensor.type}")
        if item.dtype.numpy.kind.replace("u", "i") != dtype.numpy.kind.replace("u", "i"):
            message = f"needs {dtype}, and gets {item.dtype}; insert a convert node"
            raise PortError(name, message, dtype.name)
        if dtype.is_integer:
            return Value(tracing.within(item.expr, int(low), int(high), name, name), (), dtype)
        if dtype.is_float and parameter.low is not None:
            inside = ((item >= float(low)) & (item <= float(high))).expr
            message = f"{name} must be from {low:g} to {high:g}, and is {{}}"
            tracing.require(inside, message, item.expr, port=name)
        checked: Value[Any] = item if dtype is string else item.astype(dtype)
        return checked

    return map_leaves(name, given, scalar)


def _shape_table(parameter: Parameter, given: Any) -> Value[Any]:
    """A shape parameter as a table: the one that is wired to it, or else one of a single row."""
    name, shape = parameter.name, parameter.shape
    if isinstance(given, Value):
        check_shape_source(parameter, given.tensor.type)
        if given.columns is not None:
            return given
        if shape is not shapes.Polygon:
            return _shape_table(parameter, _elements(name, given))
        if functions.known(given.shape[1]) != 2:
            raise PortError(name, f"needs pairs of x and y, and gets a {given.tensor.type}")
        return rows.polygon_table(given)
    if not structures.leaves(given, Value):
        given = _parsed(parameter, given)
    try:
        fields = shape_fields(shape, given)
    except ValueError as error:
        raise PortError(name, str(error)) from None
    if shape is shapes.Polygon:
        return rows.polygon_table(tuple(fields["points"]))
    return rows.shape_table(shape, {field: lift(number) for field, number in fields.items()})


def _elements(name: str, value: Value[Any]) -> Any:
    """A vector or an image that is wired to a list parameter, as nested tuples of scalars."""
    if not value.dims:
        return tuple(value)
    if len(value.dims) > 2 or any(
        not isinstance(side, Const) or side.hi > 1024 for side in value.dims
    ):
        raise PortError(name, f"needs a short list of fixed length, and gets a {value.tensor.type}")
    height, width = (side.hi for side in value.expr.size)
    rows = tuple(tuple(value.gather(x, y) for x in range(width)) for y in range(height))
    return rows if len(value.dims) == 2 else rows[0]


def _in_port_type(result: Any, port: Port, bindings: dict[TypeVar, DType]) -> Value[Any]:
    """A result in its port's type."""
    dtype = bindings.get(port.dtype) if isinstance(port.dtype, TypeVar) else port.dtype
    if isinstance(result, Value) and (result.columns is not None or result.dtype is string):
        value = result
    elif (value := lift(result, dtype)).dtype is boolean and port.mask:
        value = functions.mask(value)
    elif value.dtype is boolean and dtype not in (boolean, None):
        raise KernelError(
            f"{port.name!r} is {dtype} and gets a condition; write px.mask(condition) for 255 and "
            "0, or px.select(condition, a, b)"
        )
    elif dtype is not None:
        value = value.astype(dtype)
    elif value.declared is None:
        raise KernelError(f"{port.name!r} has no element type; end its value with .astype(dtype)")
    return value


def _check_mask(name: str, value: Value[Any], inputs: list[tuple[Port, Value[Any]]]) -> None:
    masks = {image.expr for port, image in inputs if port.mask}
    if not is_mask(value.expr, {image.expr: image.expr in masks for _, image in inputs}):
        raise KernelError(
            f"{name!r} is a mask, and gets numbers that may be neither 0 nor 255; return a "
            "condition, such as `value != 0`, or make the port a px.Image[px.u8]"
        )


def _with_shapes(table: Value[Any], port: Port, arguments: dict[str, Any]) -> Value[Any]:
    tables = [value for value in arguments.values() if isinstance(value, Value)]
    sources = [column for value in tables for column in value.columns or ()]
    columns = shapes.marked(table.columns or (), port.shapes, sources)
    return Value(table.expr, table.dims, table.dtype, columns=columns)


def _with_content(
    value: Value[Any], port: Port, inputs: list[tuple[Port, Value[Any]]]
) -> Value[Any]:
    """An output image, with what it holds settled.

    The result of arithmetic has the white of the inputs whose type it is declared to share, and
    their alpha if it has their channels too.
    """
    if not value.is_image:
        return value
    if port.mask or port.labels:
        return value.holding(labels=port.labels)
    if value.content is not None:
        return value
    alike = [
        image
        for source, image in inputs
        if image.dtype is value.dtype and port.dtype in (None, source.dtype)
    ]
    alphas = [image.alpha for image in alike if image.channels == value.channels]
    return value.holding(
        alpha=next((alpha for alpha in alphas if alpha is not None), None),
        white=next((image.peak for image in alike if image.peak != image.dtype.peak), None),
    )


@overload
def kernel(function: Callable[P, R], /) -> Kernel[P, R]: ...
@overload
def kernel(
    *, ports: PortsHook | None = None, aliases: Aliases = ()
) -> Callable[[Callable[P, R]], Kernel[P, R]]: ...
def kernel(
    function: Any = None, /, *, ports: PortsHook | None = None, aliases: Aliases = ()
) -> Any:
    """Make a pixel kernel of a function: expressions over a pixel and its neighbours.

    With `ports`, the function takes the further inputs as `**inputs` and returns a dict. Search
    finds the kernel by its `aliases` too.
    """
    make = functools.partial(Kernel, ports=ports, aliases=aliases)
    return make(function) if function else make
