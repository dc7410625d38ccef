"""The tensors and nodes of a loaded graph or network."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from pixloom.runtime import arguments
from pixloom.runtime.errors import RunError
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.language.shapes import SHAPES, Shape
from pixloom.runtime.model.listing import ANY_SIZE, ListedTensor, Role


class TensorIndexError(RunError, IndexError):
    """An index doesn't fit a tensor."""


class _Owner(Protocol):
    """An output may share its name with an input, so a tensor is a name and a side."""

    def _describe(self, name: str, is_input: bool) -> ListedTensor: ...
    def _value(self, name: str, is_input: bool) -> NDArray: ...
    def _reshape(self, name: str, is_input: bool, shape: tuple[int, ...]) -> None: ...
    def _attach(self, name: str, is_input: bool, array: NDArray | None) -> None: ...
    def _has_run(self) -> bool: ...


class GraphTensor:
    """A tensor by name. It always shows the present shape and the last run's value."""

    def __init__(self, owner: _Owner, name: str, is_input: bool) -> None:
        self.name, self._owner, self._is_input = name, owner, is_input

    @property
    def _listed(self) -> ListedTensor:
        return self._owner._describe(self.name, self._is_input)

    @property
    def role(self) -> Role:
        return self._listed.role

    @property
    def dtype(self) -> np.dtype[Any]:
        """The element type. A table's has a field for each column."""
        return self._listed.dtype

    @property
    def layout(self) -> str | None:
        """`NCHW` or `NHWC`; `HWC` for an image with channels."""
        return self._listed.format

    @property
    def alpha(self) -> int | None:
        """The channel that is alpha, if one is."""
        return self._listed.alpha

    @property
    def white(self) -> int | None:
        """The value of white in an image, such as 255, 4095 for 12 bits, or 1 for floats."""
        return self._listed.white

    @property
    def labels(self) -> bool:
        """Whether its values number objects or classes, and so are no intensities."""
        return self._listed.labels

    @property
    def quantisation(self) -> tuple[float, int] | None:
        """A scale and a zero point, if an integer `q` stands for `scale * (q - zero_point)`."""
        return self._listed.quantisation

    @property
    def shapes(self) -> tuple[Shape, ...]:
        """What the rows of a table hold, such as `px.Circle`, the most specific first."""
        return tuple(SHAPES[name] for name in self._listed.shapes)

    @property
    def shape(self) -> tuple[int, ...]:
        """As in NumPy, with -1 for a size that isn't known yet. An input's can be set."""
        dims = self._listed.dims
        if (dims is None or ANY_SIZE in dims) and self._owner._has_run():
            value: Any = self.numpy()
            return (len(value),) if isinstance(value, list) else tuple(value.shape)
        if dims is None:
            raise RunError(f"the shape of {self.name!r} isn't known until every input's type is")
        return tuple(dims)

    @shape.setter
    def shape(self, shape: Sequence[int]) -> None:
        self._owner._reshape(self.name, self._is_input, arguments.integers("a shape", shape))

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def nbytes(self) -> int:
        if ANY_SIZE in (shape := self.shape):
            raise RunError(f"the size of {self.name!r} isn't known yet; set the inputs' shapes")
        return math.prod(shape) * self.dtype.itemsize

    def numpy(self) -> NDArray:
        """Its value in the last run, or a RunError if that can no longer be known exactly."""
        return self._owner._value(self.name, self._is_input)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray:
        return np.array(self.numpy(), dtype, copy=copy)

    def __getitem__(self, index: Any) -> Any:
        array = self.numpy()
        try:
            return array[index]
        except (IndexError, KeyError, TypeError, ValueError, OverflowError) as error:
            raise TensorIndexError(f"{self.name!r} of shape {self.shape}: {error}") from None

    def __iter__(self) -> Iterator[Any]:
        if getattr(array := self.numpy(), "ndim", None) == 0:
            raise arguments.ArgumentError(f"{self.name!r} is a scalar, and has no items")
        return iter(array)

    def bind(self, buffer: Any) -> None:
        """Have every run read or write the caller's memory, or with None no longer.

        A buffer of plain bytes, such as a `bytearray` or an `mmap`, takes the tensor's shape.
        """
        if buffer is not None and not isinstance(buffer, np.ndarray):
            try:
                view = memoryview(buffer)
                buffer = np.asarray(view)
            except (TypeError, ValueError):
                raise RunError(f"a {type(buffer).__name__} is no buffer to bind") from None
            if view.ndim == 1 and view.format in "Bbc":
                if view.nbytes != self.nbytes or not view.c_contiguous:
                    message = (
                        f"needs {self.nbytes} bytes in a row, and the buffer has {view.nbytes}"
                    )
                    raise RunError(f"{self.name!r} {message}")
                buffer = buffer.view(self.dtype).reshape(self.shape)
        self._owner._attach(self.name, self._is_input, buffer)

    def __repr__(self) -> str:
        listed = self._listed
        return f"<tensor {self.name!r}: {listed.type} {listed.dims}>"


@dataclass(frozen=True)
class GraphNode:
    """`inputs` and `outputs` are by port. `attributes` are the parameters that have no wire."""

    name: str
    operation: str
    attributes: dict[str, Any]
    inputs: dict[str, GraphTensor]
    outputs: dict[str, GraphTensor]
    notes: tuple[str, ...] = ()
    """What to know about how it runs, such as the operator that keeps a network uncompiled."""
