"""Computes the pictures of the panes and the stage, and leaves out those that were sent before."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from pixloom.app.previews import shading
from pixloom.app.previews.protocol.messages import Picture, Pictures, PreviewRequest
from pixloom.app.previews.worker.context import PreviewContext
from pixloom.app.previews.worker.evaluator import Evaluation
from pixloom.app.previews.worker.lineage import Lineage
from pixloom.app.previews.worker.staging import StagePlan
from pixloom.app.previews.worker.tensors import has_same_bytes, states_pose
from pixloom.runtime.documents.document import EACH, BlockId
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.media.display import pane_image
from pixloom.runtime.model.each import entry_name


class PictureMaker:
    def __init__(self) -> None:
        self._sent: dict[str, Picture] = {}
        self._lineages: dict[str, Lineage] = {}

    def make(
        self, request: PreviewRequest, contexts: Mapping[str, PreviewContext]
    ) -> tuple[Pictures, bool]:
        """The reply, and whether a replay has yet to catch up. `contexts` are by their prefix."""
        reply, is_replaying = Pictures({}, [], []), False
        for prefix, context in contexts.items():
            is_replaying |= self._add(reply, request, prefix, context).replayed is not None
        made = {name: picture for name, picture in reply.pictures.items() if picture}
        reply.pictures = {n: None if p is self._sent.get(n) else p for n, p in made.items()}
        self._sent = made
        return reply, is_replaying

    def _add(
        self, reply: Pictures, request: PreviewRequest, prefix: str, context: PreviewContext
    ) -> Evaluation:
        lineage = self._lineages.get(prefix)
        if lineage is None or lineage.model is not context.shown.model:
            lineage = self._lineages[prefix] = Lineage(context.shown)
        lineage.follow_sizes()
        tensors, pins = context.tensors(), request.options.pins
        wanted = _panes(context, tensors, pins)
        reply.names += [prefix + name for name in wanted]
        sources = {tensor: source for source, tensor in reversed(tensors.items())}
        names = sources | {tensor: name for name, tensor in reversed(wanted.items())}
        plan = None if prefix else _plan(request, context, lineage, tensors)
        poses = [t for t in sources if not prefix and states_pose(lineage.type_of(t))]
        for tensor in (*(plan.wanted if plan else ()), *poses):
            wanted.setdefault(names.get(tensor, tensor), tensor)
        loops = _enclosing_tables(context)
        computed = context.shown.compute([*wanted.values(), *loops.values()])
        reply.faults += context.localise(computed.faults)
        reply.poses += [names[tensor] for tensor in poses]
        reply.rows = {n: len(computed.arrays[t]) for n, t in loops.items() if t in computed.arrays}
        for name, tensor in wanted.items():
            if (array := computed.arrays.get(tensor)) is not None:
                origin = lineage.origin(tensor)
                draft = Picture(
                    array, computed.types[tensor], (0, 1), _note(context, name, tensor, computed),
                    origin=origin and prefix + origin, source=sources.get(tensor, ""),
                    pixel_size=lineage.pixel_size(origin) if origin else None,
                    added=lineage.added_columns(tensor),
                )  # fmt: skip
                old = self._sent.get(prefix + name)
                reply.pictures[prefix + name] = (
                    old
                    if old and _is_same(old, draft)
                    else _finished(draft, lineage.may_be_mask(tensor), bool(prefix))
                )

        def is_layer(tensor: str) -> bool:
            picture = reply.pictures.get(names.get(tensor, tensor))
            is_mask = picture.is_mask if picture else lineage.may_be_mask(tensor)
            return is_mask or lineage.type_of(tensor).labels

        if plan:
            pinned = [tensors[pin] for pin in pins if pin in tensors]
            reply.stage = plan.stage(pinned, lambda tensor: names.get(tensor, tensor), is_layer)
        return computed


def _panes(
    context: PreviewContext, tensors: Mapping[str, str], pins: tuple[str, ...]
) -> dict[str, str]:
    """The tensor of each pane, or an empty name where a fault leaves it none."""
    shown = [*context.document.sources, *filter(context.document.origin, pins)]
    panes = {name: tensors.get(name, "") for name in shown}
    for name in context.document.sinks:
        panes[f"{name} (out)" if name in panes else name] = context.graph.outputs.get(name, "")
    return panes


def _plan(
    request: PreviewRequest, context: PreviewContext, lineage: Lineage, tensors: Mapping[str, str]
) -> StagePlan | None:
    if request.target and request.target.kernel:  # its outputs have panes anyway
        block = BlockId("nodes", next(iter(context.document.diagram.nodes)))
        plan = StagePlan(context, lineage, block, tensors)
        return plan if plan.has_settings else None
    selected = request.options.selected
    if selected is None or selected not in context.document.blocks:
        return None
    return StagePlan(context, lineage, selected, tensors)


def _enclosing_tables(context: PreviewContext) -> dict[str, str]:
    """The table of each node with `each` that the document lies inside, the outermost first."""
    nodes, nesting = context.shown.model.flat.nodes, context.nesting
    paths = (".".join(nesting[: depth + 1]) for depth in range(len(nesting)))
    entries = {path: nodes.get(entry_name(path)) for path in paths}
    return {path: entry.inputs.get(EACH, "") for path, entry in entries.items() if entry}


def _is_same(old: Picture, new: Picture) -> bool:
    """An equal picture needn't be sent, and the window keeps what it has drawn of it."""
    before, now = (
        (p.type, p.note, p.origin, p.source, p.pixel_size, p.array.shape, p.array.dtype)
        for p in (old, new)
    )
    return before == now and has_same_bytes(old.array, new.array)


def _is_black_or_white(image: NDArray) -> bool:
    signed = image.view(np.int8)  # in which 255 is -1
    return bool(signed.min(initial=0) >= -1 and signed.max(initial=0) <= 0)


def _finished(picture: Picture, may_be_mask: bool, is_in_application: bool) -> Picture:
    array, kind = picture.array, picture.type
    is_mask = may_be_mask and (array.dtype == bool or _is_black_or_white(array))
    is_in_display = is_in_application and kind.is_image and kind.channels <= 4
    return replace(
        picture,
        range=shading.natural_range(array, kind),
        is_mask=bool(is_mask),
        pane=pane_image(array, kind) if is_in_display else None,
    )


def _note(context: PreviewContext, name: str, tensor: str, computed: Evaluation) -> str:
    """The remark under a pane: where an input comes from, or what limits a result's state."""
    evaluator = context.shown
    if name in context.placeholders:
        return "a sample photo" + "; Live switches the camera on" * (
            context.document.kind == "program"
        )
    if tensor in evaluator.readers:
        return evaluator.readers[tensor].label(evaluator.frame)
    if evaluator.has_state and any(reader.is_separate for reader in evaluator.readers.values()):
        return "state starts again for each file, as the inlet has no rate"
    if computed.replayed is not None:
        return f"replaying frame {computed.replayed} of {evaluator.frame}…"
    return ""
