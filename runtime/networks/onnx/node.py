"""An ONNX node, as the function of its operator sees it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pixloom.runtime.media.networks import library
from pixloom.runtime.networks.tensors import Tensor, UnsupportedError, constant

_NEEDED: Any = object()


class Node:
    """It notes which attributes were asked for, since one that wasn't might change the result."""

    def __init__(self, proto: Any, version: int, inputs: Sequence[Tensor | None]) -> None:
        self.operator: str = proto.op_type
        self.version, self.inputs, self.output_count = version, list(inputs), len(proto.output)
        self._attributes = {attribute.name: attribute for attribute in proto.attribute}
        self._unread = set(self._attributes) - {"consumed_inputs"}

    def __getitem__(self, position: int) -> Tensor:
        if (tensor := self.optional(position)) is None:
            raise LookupError(position)
        return tensor

    def optional(self, position: int) -> Tensor | None:
        return self.inputs[position] if position < len(self.inputs) else None

    @property
    def operands(self) -> list[Tensor]:
        return [self[position] for position in range(len(self.inputs))]

    def attribute(self, name: str, default: Any = _NEEDED) -> Any:
        self._unread.discard(name)
        if name not in self._attributes and default is not _NEEDED:
            return default
        value = library("onnx").helper.get_attribute_value(self._attributes[name])
        return value.decode() if isinstance(value, bytes) else value

    def ignore(self, *names: str) -> None:
        """These attributes have no bearing on the result."""
        self._unread.difference_update(names)

    def require(self, name: str, value: Any) -> None:
        """Only this value of an attribute, which is its default, is compiled."""
        if (found := self.attribute(name, value)) != value:
            raise UnsupportedError(f"with {name}={found}")

    def numbers(self, position: int, attribute: str = "", default: Any = _NEEDED) -> list[Any]:
        """A list that is an input, or in older versions of its operator an attribute."""
        if attribute in self._attributes:
            return constant(self.attribute(attribute)).numbers()
        if default is not _NEEDED and self.optional(position) is None:
            return list(default)
        return self[position].numbers()

    def check_all_read(self) -> None:
        if self._unread:
            raise UnsupportedError(f"with {min(self._unread)}")


Operator = Callable[[Node], Tensor | Sequence[Tensor]]
