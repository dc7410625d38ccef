"""Whether a wire may be made, why not, and which node would fix it. It knows no Qt."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from pixloom.app.canvas.appearance import FROM, VALUE, PortId
from pixloom.app.canvas.descriptions import (
    NEW_INPUT,
    Description,
    named,
    parameter_of,
    signature_of,
)
from pixloom.app.canvas.templates import BlockTemplate
from pixloom.app.previews.protocol.results import Results, TensorInfo
from pixloom.runtime.documents import edits, restructure
from pixloom.runtime.documents.document import (
    EACH,
    ROW,
    SINK_SECTIONS,
    VALUE_SECTIONS,
    BlockId,
    Document,
)
from pixloom.runtime.errors import PortError
from pixloom.runtime.ir.dtypes import BY_NAME, DType, boolean, s8, string, u8, u16
from pixloom.runtime.ir.tensors import TensorType
from pixloom.runtime.language.cells import parameter_column
from pixloom.runtime.language.signature import check_shape_source
from pixloom.runtime.model.inputs import declared_type

_CHANNEL_KERNELS = ("rgb_to_gray", "gray_to_rgb")


class Fix(NamedTuple):
    """A node of one `src` and one `dst` to put into a wire."""

    label: str
    entry: Mapping[str, Any]


_SHIFT_TO_S8 = Fix(
    "Convert to s8, shifting 0…255 to -128…127",
    {"kernel": "convert", "params": {"dtype": "s8", "offset": -128}},
)
"""What a quantised network takes. Clipping would lose the bright half of the image."""


class Refusal(NamedTuple):
    reason: str
    fixes: tuple[Fix, ...] = ()
    can_force: bool = True
    """Later edits may make the wire right, as when both inputs of a node are to change type."""


@dataclass(frozen=True)
class Wiring:
    """A document with what is known of its nodes and tensors."""

    document: Document
    nodes: Mapping[str, Description | None]
    results: Results
    kernels: Mapping[str, Description]

    def info(self, source: str) -> TensorInfo | None:
        """What a source gives or, where the graph leaves that open, gives in the preview."""
        return self.results.tensors.get(source) or self.results.examples.get(source)

    def type_of(self, source: str) -> TensorType | None:
        """What a source gives, as far as that is known."""
        if info := self.results.tensors.get(source):
            return info.type
        entry = self.document.section("inputs").get(source)
        return declared_type(entry) if entry else None

    def sink_name(self, source: str, usual: str) -> str:
        """A name for a new output or outlet: for what is no image, one that says what it is."""
        kind, port = self.type_of(source), source.rpartition(".")[2]
        if kind is None or kind.is_image or (kind.item and kind.item.is_image):
            return usual
        if port != "dst":
            return port
        if kind.columns is not None:  # several would be table_out, table_out2 and so on
            return usual.replace("image", source.partition(".")[0])
        return usual.replace("image", "values" if kind.rank else "number")

    def refusal(self, one: PortId, other: PortId) -> Refusal | None:
        if one.is_output == other.is_output:
            return Refusal("a wire runs from an output to an input", can_force=False)
        start, end = (one, other) if one.is_output else (other, one)
        if start.block in {end.block} | self._after(end) and not self._is_later(end):
            return Refusal("this wire would close a cycle, which needs a delay")
        source = edits.source_name(start.block, start.port)
        return self.mismatch(source, end.block, end.port)

    def mismatch(self, source: str, block: BlockId, port: str) -> Refusal | None:
        """Why a port can't take what a source gives."""
        described = self.nodes[block.name] if block.section == "nodes" else None
        if described is None:
            return None
        if parameter := named(described, "parameters", port):
            return self._parameter_mismatch(source, parameter)
        sources = self.document.diagram.nodes[block.name].wires | {port: source}
        for fault in self._faults(described, sources):
            if fault.port == port:
                return self._refused(fault, source, sources, described)
        alone = {name: other for name, other in sources.items() if name != port}
        known = {fault.port for fault in self._faults(described, alone)}
        for fault in self._faults(described, sources):
            if fault.port not in known and (wanted := self.type_of(sources[fault.port])):
                message = f"must be like {fault.port!r}, which gets a {wanted}"
                differs = fault.convert_to and wanted.dtype.name
                return self._refused(PortError(port, message, differs), source, sources, described)
        return None

    def input_for(self, template: BlockTemplate, source: str) -> str | None:
        """The first port of a template that takes a source."""
        if template.described is None:
            return FROM if template.section in SINK_SECTIONS else None
        origin, kind = self.document.origin(source), self.type_of(source)
        is_table = kind is not None and kind.columns is not None
        if (
            is_table
            and template.described["kind"] == "graph"
            and named(template.described, "inputs", ROW)
        ):
            return EACH
        if origin and origin[0].section in VALUE_SECTIONS:
            for parameter in template.described["parameters"]:
                if not self._parameter_mismatch(source, parameter):
                    return str(parameter["name"])
        for port in template.described["inputs"]:
            name = str(port["name"])
            if name != NEW_INPUT and not self._faults(template.described, {name: source}):
                return name
        if is_table:
            for parameter in template.described["parameters"]:
                if "shape" in parameter and not self._parameter_mismatch(source, parameter):
                    return str(parameter["name"])
        return None

    def refusal_by(self, template: BlockTemplate, port: str, source: str) -> Refusal | None:
        """Why an input of a node that isn't there yet can't take a source."""
        assert template.described is not None
        faults = self._faults(template.described, {port: source})
        return (
            self._refused(faults[0], source, {port: source}, template.described) if faults else None
        )

    def fix_for(self, template: BlockTemplate, source: str) -> tuple[str, Fix] | None:
        """A template's first input, and the conversion after which that takes a source."""
        for port in template.described["inputs"][:1] if template.described else ():
            refusal = self.refusal_by(template, port["name"], source)
            if refusal and refusal.fixes and self._is_image(source):
                return port["name"], refusal.fixes[0]
        return None

    def output_for(self, template: BlockTemplate, end: PortId) -> str | None:
        """The first port of a template that may give what an input takes."""
        described = self.nodes[end.block.name] if end.block.section == "nodes" else None
        parameter = named(described, "parameters", end.port)
        port = named(described, "inputs", end.port) or {"form": parameter and "scalar"}
        if template.section in VALUE_SECTIONS:
            is_fixed = parameter and parameter["structural"] and template.section == "variables"
            return (
                VALUE if port["form"] not in ("image", "mask", "table") and not is_fixed else None
            )
        if parameter and parameter["structural"]:
            return None
        if parameter and "shape" in parameter:
            port = {"form": "table"}
        if template.described is None:
            return VALUE if template.section in ("inputs", "inlets") and not parameter else None
        return next((p["name"] for p in template.described["outputs"] if _may_fit(p, port)), None)

    def conversions(self, source: str, dtype: DType, like: str | None = None) -> tuple[Fix, ...]:
        """Conversions to an element type. The first scales white to its white, or to `like`'s."""
        kind = self.type_of(source)
        if kind is None or string in (kind.dtype, dtype):
            return ()
        white = self._white(source) if kind.is_image else None
        target = (like and self._white(like)) or (
            dtype.peak if _holds_intensities(dtype) else white
        )
        whites = [white, *([4095, 1023, 16383, 65535] if kind.dtype is u16 else [])]
        fixes = {}
        for level in whites if target and kind.is_image else ():
            if level and target:
                label = f"Convert to {dtype}, scaling {level:g} to {target:g}"
                fixes[target / level] = _convert(label, dtype, target / level)
        fits = dtype.is_float or (
            not kind.dtype.is_float and dtype.holds(kind.dtype.lo, kind.dtype.hi)
        )
        kept = "keeping the values" if fits else f"clipping to {dtype.lo}…{dtype.hi}"
        fixes[1] = _convert(f"Convert to {dtype}, {kept}", dtype, 1)
        is_shifted = kind.is_image and (kind.dtype, dtype) == (u8, s8)
        return (*[_SHIFT_TO_S8] * is_shifted, *fixes.values())

    def _white(self, source: str) -> float | None:
        """The value that stands for white, followed from the inlet through the conversions."""
        scale, passed = 1.0, set()
        while source not in passed and (kind := self.type_of(source)):
            passed.add(source)
            node = self.document.diagram.nodes.get(source.partition(".")[0] * ("." in source))
            feed = node and next(filter(self._is_image, node.wires.values()), None)
            if kind.white is not None or kind.dtype in (u8, boolean) or not (node and feed):
                return scale * kind.peak
            factor = node.params.get("scale", 1) if node.kernel == "convert" else 1
            scale, source = scale * (abs(factor) if isinstance(factor, int | float) else 1), feed
        return None

    def _is_image(self, source: str) -> bool:
        return bool((kind := self.type_of(source)) and kind.is_image)

    def _faults(self, described: Description, sources: Mapping[str, str]) -> list[PortError]:
        arriving = {port: kind for port, s in sources.items() if (kind := self.type_of(s))}
        return signature_of(described).match(arriving)[1]

    def _refused(
        self, fault: PortError, source: str, sources: Mapping[str, str], described: Description
    ) -> Refusal:
        reason = f"{fault.port} {fault.message.partition('; insert')[0]}"
        if fault.convert_to:
            dtype = BY_NAME[fault.convert_to]
            others = (s for s in sources.values() if s != source and self._is_image(s))
            like = next((s for s in others if (k := self.type_of(s)) and k.dtype is dtype), None)
            return Refusal(reason, self.conversions(source, dtype, like))
        kind, fixes = self.type_of(source), []
        types = {port: k for port, s in sources.items() if (k := self.type_of(s))}
        for name in _CHANNEL_KERNELS:
            kernel = self.kernels.get(name)
            if kind and kernel and not self._faults(kernel, {"src": source}):
                after = TensorType(kind.dtype, 2, kernel["outputs"][0]["channels"][0])
                if not signature_of(described).match(types | {fault.port: after})[1]:
                    fixes.append(Fix(f"Insert {name}", {"kernel": name}))
        return Refusal(reason, tuple(fixes))

    def _parameter_mismatch(self, source: str, parameter: Description) -> Refusal | None:
        name, kind = parameter["name"], self.type_of(source)
        variable = self.document.diagram.variables.get(source)
        is_fixed = source in self.document.diagram.constants or (
            variable is not None and variable.dtype == "string"
        )
        if parameter["structural"] and not is_fixed:
            return Refusal(f"a change of {name} compiles, so it takes a constant", can_force=False)
        if kind and "shape" in parameter:
            try:
                check_shape_source(parameter_of(parameter), kind)
            except PortError as fault:
                return Refusal(f"{name} {fault.message}")
        elif kind and kind.columns is not None and not parameter["list_depth"]:
            try:
                parameter_column(name, kind.columns)
            except PortError as fault:
                return Refusal(f"{name} takes its column from a table: {fault.message}")
        elif kind and not parameter.get("file") and kind.rank > parameter["list_depth"]:
            return Refusal(f"{name} is a parameter, and can't take a {kind}", can_force=False)
        return None

    def _is_later(self, end: PortId) -> bool:
        described = self.nodes[end.block.name] if end.block.section == "nodes" else None
        return bool((named(described, "inputs", end.port) or {}).get("later"))

    def _after(self, end: PortId) -> set[BlockId]:
        later = {
            (BlockId("nodes", name), port["name"])
            for name, described in self.nodes.items()
            for port in (described["inputs"] if described else ())
            if port.get("later")
        }
        return restructure.downstream(self.document, [end.block], later)


def _holds_intensities(dtype: DType) -> bool:
    """Images of these types use their whole range, or 0 to 1. The others hold counts and sums."""
    return dtype.is_float or dtype in (u8, u16)


def _convert(label: str, dtype: DType, scale: float) -> Fix:
    params = {"dtype": dtype.name} | ({} if scale == 1 else {"scale": scale})
    return Fix(label, {"kernel": "convert", "params": params})


def _may_fit(output: Description, port: Description) -> bool:
    if port["form"] == "scalar or table":
        return output["form"] in ("scalar", "table")
    forms = {"image" if p["form"] == "mask" else p["form"] for p in (output, port)} - {None}
    if len(forms - {"tensor"}) > 1 or forms == {"tensor", "table"}:
        return False
    if port["form"] == "scalar" and output["form"] != "scalar":
        return False
    return all(
        not (output.get(key) and port.get(key)) or set(output[key]) & set(port[key])
        for key in ("dtypes", "channels")
    )
