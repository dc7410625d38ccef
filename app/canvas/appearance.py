"""What the canvas draws for each block of a document, and how large it is. It knows no Qt."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePath
from typing import Any, NamedTuple

from pixloom.app.canvas.descriptions import Description, plain_help, shape_of, source_form
from pixloom.app.previews.protocol.results import TensorInfo
from pixloom.runtime.documents import edits, schema
from pixloom.runtime.documents.document import SINK_SECTIONS, BlockId, Document, wires_into
from pixloom.runtime.documents.edits import NOTES, Point
from pixloom.runtime.documents.workspace import PREFIX

WIDTH, HEAD, ROW = 156, 26, 19
_PICTURE, _SUMMARY = 100, 30
"""The height for thumbnails, and for the line that stands for a number or a table."""
_STACKED = 13
"""Between the ports of a collapsed block."""
_NO_PICTURE = ("scalar", "table", "scalar or table")
VALUE, FROM = "value", "from"
"""The port of a block that gives one value, and of an output or an outlet."""
_LISTED, _LISTED_IF_SMALL = 5, 3
"""A node lists this many parameters, and beyond those the ones that are wired."""


class PortId(NamedTuple):
    """A port of a block."""

    block: BlockId
    port: str
    is_output: bool


class BlockRow(NamedTuple):
    """A port or a parameter. `dtype` is its element type if it has just one."""

    name: str
    label: str
    dtype: str | None = None
    form: str | None = None
    value: str = ""


class Appearance(NamedTuple):
    role: str
    """The name of the theme's colour for its title."""
    caption: str
    inputs: tuple[BlockRow, ...] = ()
    outputs: tuple[BlockRow, ...] = ()
    parameters: tuple[BlockRow, ...] = ()
    mark: str = ""
    """`host`, `bypassed`, `missing` or `untrusted`."""
    help: str = ""
    has_thumbnails: bool = True
    """Whether it has room for its results."""
    is_collapsed: bool = False

    @property
    def result_height(self) -> int:
        if self.is_collapsed or not self.has_thumbnails:
            return 0
        return _SUMMARY if _is_small(self.outputs or self.inputs) else _PICTURE

    @property
    def port_rows(self) -> int:
        return max(len(self.inputs), len(self.outputs), 1)

    @property
    def size(self) -> Point:
        if self.is_collapsed:
            ports = max(len(self.inputs) + len(self.parameters), len(self.outputs), 1)
            return WIDTH, HEAD + _STACKED * (ports - 1)
        rows = self.port_rows + len(self.parameters)
        return WIDTH, HEAD + 6 + ROW * rows + self.result_height

    def levels(self) -> Iterator[tuple[BlockRow, bool, float]]:
        """Each row, whether it is an output, and the y of its port."""
        top, pitch = (HEAD / 2, _STACKED) if self.is_collapsed else (HEAD + 3 + ROW / 2, ROW)
        below = len(self.inputs) if self.is_collapsed else self.port_rows
        sides = (self.inputs, False, 0), (self.outputs, True, 0), (self.parameters, False, below)
        for rows, is_output, first in sides:
            for index, row in enumerate(rows, first):
                yield row, is_output, top + pitch * index


def _is_small(results: Iterable[BlockRow]) -> bool:
    """Whether none of a block's results can be a picture."""
    return {row.form in _NO_PICTURE for row in results} == {True}


def port_id_of(document: Document, source: str) -> PortId | None:
    """Where a wire starts, unless its source names no block."""
    origin = document.origin(source)
    return origin and PortId(origin[0], VALUE if origin[1] is None else origin[1], True)


def role_of(section: str, entry: Mapping[str, Any]) -> str:
    """The name of a block's colour."""
    if section == NOTES:
        return "backdrop" if entry.get("backdrop") else "note"
    if section == "nodes":
        is_own = (entry.get("kernel") or "").startswith(PREFIX)
        return "graph" if entry.get("graph") else "workspace" if is_own else "kernel"
    return (
        "sink"
        if section in SINK_SECTIONS
        else "source"
        if section in ("inputs", "inlets")
        else "value"
    )


class Appearances:
    """Those of one document's blocks. An edit changes few nodes, so the others' are kept."""

    def __init__(self) -> None:
        self._known: dict[BlockId, tuple[object, Appearance]] = {}

    def of(
        self,
        document: Document,
        nodes: Mapping[str, Description | None],
        starts: Iterable[PortId | None],
        trusted: bool,
    ) -> dict[BlockId, Appearance]:
        """`starts` are the wires'. Such a port is drawn even if its kernel or graph is missing."""
        used: dict[BlockId, dict[str, None]] = {}
        for start in filter(None, starts):
            used.setdefault(start.block, {})[start.port] = None
        found, collapsed, known, self._known = {}, edits.collapsed(document), self._known, {}
        for block in document.blocks:
            entry = document.section(block.section)[block.name]
            if block.section == "nodes":
                # Values count as they are written, since 1, 1.0 and true are equal in Python.
                causes = entry, nodes[block.name], tuple(used.get(block, ())), trusted
                key, (old, look) = (causes, repr(entry.params)), known.get(block, (None, None))
                look = look if look and old == key else node_appearance(*causes)
                self._known[block] = key, look
            else:
                form = source_form(getattr(entry, "source", None), nodes)
                look = _port_block_appearance(block.section, entry, form)
            if block in collapsed:
                wired = getattr(entry, "wires", ())
                parameters = tuple(row for row in look.parameters if row.name in wired)
                look = look._replace(is_collapsed=True, parameters=parameters)
            found[block] = look
        return found


def _port_block_appearance(section: str, entry: Any, form: str | None) -> Appearance:
    """`form` is that of what arrives, for an output or an outlet."""
    role, caption = role_of(section, {}), section.removesuffix("s")
    if section in SINK_SECTIONS:
        row = BlockRow(FROM, getattr(entry, "type", ""), None, form)
        return Appearance(role, caption, inputs=(row,), help=entry.note)
    if isinstance(entry, schema.Variable):
        label = PurePath(entry.path).name if entry.path else value_text(entry.value)
        row = BlockRow(VALUE, label, entry.dtype, "scalar")
    elif isinstance(entry, schema.Inlet):
        row = BlockRow(VALUE, PurePath(entry.path or "").name)
    else:
        row = BlockRow(VALUE, PurePath(entry.sample or "").name, entry.dtype)
    return Appearance(
        role, caption, outputs=(row,), help=entry.note, has_thumbnails=role != "value"
    )


def node_appearance(
    node: schema.Node, described: Description | None, used: Iterable[str] = (), trusted: bool = True
) -> Appearance:
    role = role_of("nodes", {"kernel": node.kernel, "graph": node.graph})
    mark = "bypassed" if node.bypass else ""
    if described is None:
        mark = "untrusted" if role == "workspace" and not trusted else "missing"
        described = {"inputs": (), "outputs": (), "parameters": (), "help": "", "kind": ""}
    inputs, outputs = (
        {
            p["name"]: BlockRow(
                p["name"], p["name"].lstrip("/"), _only_dtype(p["dtypes"]), p["form"]
            )
            for p in described[side]
        }
        for side in ("inputs", "outputs")
    )
    parameters, listed = {}, _LISTED_IF_SMALL if _is_small(outputs.values()) else _LISTED
    for index, parameter in enumerate(described["parameters"]):
        name = parameter["name"]
        if index < listed or name in node.wires or "shape" in parameter:
            value = value_text(node.params.get(name, parameter.get("default")))
            value = "" if name in node.wires else value
            dtype, form = (None, "table") if "shape" in parameter else (parameter["type"], "scalar")
            parameters[name] = BlockRow(name, name, dtype, form, value)
    strays = [n for n in wires_into(node) if n not in inputs and n not in parameters]
    inputs |= {n: BlockRow(n, n.lstrip("/")) for n in strays}
    outputs |= {n: BlockRow(n, n) for n in used if n not in outputs}
    return Appearance(
        role,
        (node.graph or node.kernel or "").removeprefix(PREFIX),
        tuple(inputs.values()),
        tuple(outputs.values()),
        tuple(parameters.values()),
        mark or ("host" if described["kind"] == "host" else ""),
        "\n\n".join(filter(None, (node.note, plain_help(described["help"])))),
    )


def _only_dtype(dtypes: list[str]) -> str | None:
    return dtypes[0] if len(dtypes) == 1 else None


def value_text(value: Any) -> str:
    """A value in a few characters."""
    if isinstance(value, dict):
        points = value.get("points")
        return (
            f"{len(points)} points" if isinstance(points, list) else value_text([*value.values()])
        )
    shape = shape_of(value)
    if len(shape) > 1 or (shape and shape[0] > 6):
        return f"[{'×'.join(map(str, shape))}]"
    if shape:
        return ", ".join(map(value_text, value))
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.5g}" if isinstance(value, float) else "" if value is None else str(value)[:80]


def tensor_text(info: TensorInfo) -> str:
    """Such as `u8×3 640×480`: an image's size is its width and then its height."""
    kind = info.type
    if kind.columns is not None:
        return "table"
    if kind.item:
        return "sequence"
    element = f"{kind.dtype}×{kind.channels}" if kind.channels > 1 else str(kind.dtype)
    dims = (info.shape or ())[: kind.rank]
    return f"{element} {'×'.join(map(str, dims[::-1] if kind.is_image else dims))}".strip()
