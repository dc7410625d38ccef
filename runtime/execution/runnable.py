"""What `px.load` gives: the calls that a graph and a network share, and their tensors and nodes."""

from __future__ import annotations

import abc
import functools
import operator
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from concurrent.futures import Future
from typing import Any, Literal, Self, overload

import numpy as np

from pixloom.runtime import arguments, forks
from pixloom.runtime.cores import MOST_THREADS, available_cores
from pixloom.runtime.errors import RunError, unknown
from pixloom.runtime.execution.handles import GraphNode, GraphTensor
from pixloom.runtime.execution.run_queue import RunQueue
from pixloom.runtime.execution.snapshot import InputSnapshot
from pixloom.runtime.execution.variables import Variables
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.model.listing import ListedTensor, ModelListing
from pixloom.runtime.model.settings import SettingError

Arrays = Mapping[str, NDArray]
Results = dict[str, NDArray]
Shape = tuple[int, ...]


class Runnable(abc.ABC):
    """A loaded graph or network. Any thread may call it, and the calls take effect in order."""

    def __init__(self, sources: Sequence[str], threads: int | None, taps: Sequence[str]) -> None:
        if threads is not None and not 1 <= arguments.integer("threads", threads) <= MOST_THREADS:
            raise RunError(f"threads must be from 1 to {MOST_THREADS}")
        self.threads = int(threads or available_cores())
        self.taps = arguments.texts("taps", taps)
        self._sources = tuple(sources)
        self._queue = RunQueue()
        self._shapes: dict[str, Shape] = {}
        """Of the inputs: as they were last set, bound or given."""
        self._bound_in: Results = {}
        self._bound_out: Results = {}
        self._results: Results | None = None
        self._output_names: frozenset[str] = frozenset()
        """The keys of the last `out`, which need not be checked again."""
        self._passed: tuple[str, ...] = ()
        """The inputs that the last run was passed, and so didn't take from a bound buffer."""
        self._snapshot = InputSnapshot()
        self._listed: tuple[dict[str, Shape], ModelListing, dict[str, int]] | None = None
        forks.register(self, Runnable._after_fork)

    @overload
    def run(
        self, inputs: Mapping[str, Any] | None = None, out: Arrays | None = None, *,
        block: Literal[True] = True,
    ) -> Results: ...  # fmt: skip
    @overload
    def run(
        self, inputs: Mapping[str, Any] | None = None, out: Arrays | None = None, *,
        block: Literal[False],
    ) -> Future[Results]: ...  # fmt: skip
    def run(
        self,
        inputs: Mapping[str, Any] | None = None,
        out: Arrays | None = None,
        *,
        block: bool = True,
    ) -> Results | Future[Results]:
        """Run one frame, and give each output and tap by name. No later run touches them.

        `inputs` and `out` stand in for the bound buffers. With `block=False` the result is a
        future, and the arrays must stay as they are until it is done.
        """
        if inputs is not None and not isinstance(inputs, (dict, Mapping)):
            example = f"{{{next(iter(self._sources), 'image')!r}: array}}"
            raise RunError(f"run takes its inputs by name, as in run({example})")
        if out is not None and (type(out) is not dict or not self._output_names.issuperset(out)):
            out = arguments.by_name("out", out)
            self._output_names = frozenset(out)
        if block is not True:
            if not isinstance(block, int | np.bool_):
                raise arguments.wrong("block", "True or False", block)
            if not block:
                run = functools.partial(self.run, dict(inputs or {}), dict(out or {}))
                return self._queue.submit(run)
        with self._queue.lock():
            given = {**self._bound_in, **inputs} if inputs else self._bound_in
            out = {**self._bound_out, **out} if out else self._bound_out
            last, self._results = self._results, None
            if (results := self._run_again(given, out)) is not None:
                self._snapshot.take(given)
            else:
                self._results = last  # inputs that are refused leave the last run's tensors
                arrays = self._inputs(given)
                self._results, self._passed = None, tuple(inputs) if inputs else ()
                results = self._run(arrays, out)
                # Beside the decoding of an inlet's file, a copy costs nothing.
                self._snapshot.take(arrays, len(given) < len(arrays))
            self._passed = tuple(inputs) if inputs else ()
            self._results = results.copy()
            return results

    def prerun(self, shapes: Mapping[str, Sequence[int]] | None = None) -> None:
        """Compile and allocate now what the first run would. `shapes` are those of the inputs."""
        with self._queue.lock():
            for name, shape in arguments.by_name("shapes", shapes).items():
                self.tensor(name).shape = shape
            self._prepare()

    def postrun(self) -> None:
        """Wait for the runs that were started, and release the memory and the state."""
        with self._queue.lock():
            self._release()
            self._results, self._snapshot = None, InputSnapshot()
            self._queue.stop_worker()

    def close(self) -> None:
        """`postrun`, and let go of the bound buffers. A later run prepares again."""
        with self._queue.lock():
            self.postrun()
            self._bound_in, self._bound_out = {}, {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is KeyboardInterrupt:
            self._queue.interrupt()
        self.close()

    @property
    def variables(self) -> MutableMapping[str, Any]:
        """The variables by name. It also takes the path of any parameter."""
        return Variables(self)

    def get(self, name: str) -> Any:
        """The value of a variable or a parameter."""
        raise SettingError(f"{self.name} has no variables or parameters")

    def set(self, name: str, value: Any) -> None:
        """Change a variable or a parameter."""
        raise SettingError(f"{self.name} has nothing to set")

    def _variable_names(self) -> list[str]:
        return []

    def reset(self) -> None:  # noqa: B027
        """Forget what `delay` and other kernels kept, so that the next frame is a first one."""

    @property
    def listing(self) -> ModelListing:
        """The flat model, with the present shapes and values."""
        return self._index()[0]

    @property
    def name(self) -> str:
        return self.listing.name

    def tensor(self, name: str) -> GraphTensor:
        """Any tensor, by any of its names."""
        arguments.text("a tensor's name", name)
        with self._queue.lock():
            if name not in self._sources and name not in (index := self._index()[1]):
                raise RunError(unknown("tensor", name, index))
            return GraphTensor(self, name, name in self._sources)

    @property
    def tensors(self) -> dict[str, GraphTensor]:
        return {tensor.name: self.tensor(tensor.name) for tensor in self.listing.all_tensors}

    @property
    def inputs(self) -> dict[str, GraphTensor]:
        return {name: GraphTensor(self, name, True) for name in self._sources}

    @property
    def outputs(self) -> dict[str, GraphTensor]:
        return {name: GraphTensor(self, name, False) for name in self.listing.output_names}

    @property
    def nodes(self) -> list[GraphNode]:
        """In running order, with those of nested graphs named by their paths."""
        listing = self.listing

        def named(ports: list[str], positions: list[int]) -> dict[str, GraphTensor]:
            tensors = (self.tensor(listing.all_tensors[i].name) for i in positions)
            return dict(zip(ports, tensors, strict=True))

        return [
            GraphNode(
                node.name,
                node.operation,
                dict(node.attributes),
                named(node.input_ports, node.input_index),
                named(node.output_ports, node.output_index),
                tuple(node.notes),
            )
            for node in listing.nodes
        ]

    def node(self, name: str) -> GraphNode:
        nodes = {node.name: node for node in self.nodes}
        if arguments.text("a node's name", name) not in nodes:
            raise RunError(unknown("node", name, nodes))
        return nodes[name]

    @property
    def input_nodes(self) -> list[GraphNode]:
        """The nodes that read an input."""
        return self._nodes_where(operator.attrgetter("input_index"))

    @property
    def output_nodes(self) -> list[GraphNode]:
        """The nodes that give an output."""
        return self._nodes_where(operator.attrgetter("output_index"))

    def _nodes_where(self, side: Callable[[Any], list[int]]) -> list[GraphNode]:
        with self._queue.lock():
            ends, pairs = set(side(self.listing)), zip(self.nodes, self.listing.nodes, strict=True)
            return [node for node, listed in pairs if ends.intersection(side(listed))]

    def _describe(self, name: str, is_input: bool) -> ListedTensor:
        listing, index = self._index()
        if not is_input and name in listing.output_names:  # it may share its name with an input
            return listing.all_tensors[listing.output_index[listing.output_names.index(name)]]
        return listing.all_tensors[index[name]]

    def _value(self, name: str, is_input: bool) -> NDArray:
        with self._queue.lock():
            listed = self._describe(name, is_input)
            if listed.data is not None:
                return np.array(listed.data, None if listed.type == "string" else listed.dtype)
            if is_input and name in self._bound_in and name not in self._passed:
                return self._bound_in[name]
            if self._results is None:
                raise RunError(f"{name!r} has no value until a run has succeeded")
            for known in () if is_input else (name, *listed.aliases, listed.name):
                if known in self._results and self._describe(known, False) is listed:
                    return self._results[known]
            self._snapshot.keep_copying()
            return self._recompute(listed.name)

    def _after_fork(self) -> None:
        if self._queue.reset_after_fork():
            self._results = self._listed = None
            self._unload()

    def _has_run(self) -> bool:
        return self._results is not None

    def _reshape(self, name: str, is_input: bool, shape: Shape) -> None:
        with self._queue.lock():
            if not is_input:
                raise RunError(f"the shape of {name!r} follows from the inputs; set theirs")
            if name in self._bound_in and self._bound_in[name].shape == shape:
                return
            self._expect(name, None, shape)
            self._bound_in.pop(name, None)

    def _attach(self, name: str, is_input: bool, array: NDArray | None) -> None:
        with self._queue.lock():
            if array is None:
                (self._bound_in if is_input else self._bound_out).pop(name, None)
            elif is_input:
                self._expect(name, array.dtype, array.shape)
                self._bound_in[name] = array
                self._passed = tuple(other for other in self._passed if other != name)
            else:
                listed = self._describe(name, False)
                if listed.data is not None or listed.type in ("table", "sequence"):
                    what = listed.type if listed.data is None else listed.role
                    raise RunError(f"{name!r} is a {what}, and takes no buffer")
                if listed.type and array.dtype != listed.dtype:
                    raise RunError(f"{name!r} is {listed.dtype}, and the buffer is {array.dtype}")
                if not array.flags.writeable:
                    raise RunError(f"the buffer for {name!r} is read-only")
                if name not in (*self.listing.output_names, *self.taps):
                    self.taps += (name,)
                    self._unload()
                self._bound_out[name] = array

    def _index(self) -> tuple[ModelListing, dict[str, int]]:
        with self._queue.lock():
            if self._listed is None or self._listed[0] != self._shapes:
                listing = self._list()
                index = {
                    name: position
                    for position, tensor in enumerate(listing.all_tensors)
                    for name in (*tensor.aliases, tensor.name)
                }
                self._listed = (dict(self._shapes), listing, index)
            return self._listed[1:]

    def _inputs(self, given: Mapping[str, Any]) -> Results:
        arrays = {}
        for name in given:
            if name not in self._sources:
                raise RunError(unknown("input", arguments.text("a name", name), self._sources))
        for name in self._sources:
            array = given[name] if name in given else self._unstated(name)
            if type(array) is not np.ndarray:
                array = self._converted(name, array)
            if not array.dtype.isnative:
                array = array.astype(array.dtype.newbyteorder("="))
            arrays[name] = array
        return arrays

    def _converted(self, name: str, given: Any) -> NDArray:
        """Python's numbers and lists have no element type, so they take that of the input."""
        if isinstance(given, np.ndarray) and np.ma.is_masked(given):
            raise RunError(f"the input {name!r} has masked elements; pass its .filled(value)")
        try:
            array = np.asarray(given)
        except (ValueError, TypeError, RuntimeError) as error:  # as from a tensor on a GPU
            raise RunError(f"the input {name!r} is no array: {error}") from None
        listed = self._describe(name, True) if isinstance(given, int | float | list) else None
        if listed is None or listed.type is None or array.dtype.kind not in "if":
            return array
        with np.errstate(all="ignore"):
            typed = array.astype(listed.dtype)
        return typed if listed.dtype.kind == "f" or (typed == array).all() else array

    def _unstated(self, name: str) -> NDArray:
        raise RunError(f"the input {name!r} is missing; pass it to run, or bind a buffer to it")

    def _run_again(self, inputs: Mapping[str, Any], out: Arrays) -> Results | None:
        """A shorter way for the arrays of the last run, which need no check, or else None."""
        return None

    @abc.abstractmethod
    def _run(self, inputs: Results, out: Arrays) -> Results: ...

    @abc.abstractmethod
    def _expect(self, name: str, dtype: np.dtype[Any] | None, shape: Shape) -> None:
        """Check an input that is to come, and note its shape."""

    @abc.abstractmethod
    def _prepare(self) -> None: ...

    @abc.abstractmethod
    def _unload(self) -> None:
        """Drop what was compiled or loaded, so that the next run prepares again."""

    @abc.abstractmethod
    def _recompute(self, name: str) -> NDArray:
        """A tensor of the last run that the run didn't give."""

    @abc.abstractmethod
    def _list(self) -> ModelListing: ...

    @abc.abstractmethod
    def _release(self) -> None: ...
