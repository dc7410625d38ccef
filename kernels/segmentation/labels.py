"""Label images: choosing among their objects, growing them, outlining them and relating them."""

from typing import Annotated, Any, NamedTuple, TypeVar

import pixloom as px
from pixloom.kernels._rows import CAPACITY, Capacity, require_columns, require_same_size
from pixloom.kernels._runs import Label, LabelPlane, _by_object, label_runs, label_type, paint
from pixloom.kernels._types import Flag, Plane
from pixloom.kernels.segmentation.distance import nearest_pixels
from pixloom.runtime.language.annotations import ColumnOf
from pixloom.runtime.limits import MAX_SIDE

ParentLabel = TypeVar("ParentLabel", px.u8, px.s8, px.u16, px.s16, px.u32, px.s32, px.s64)


class LabelsAndMask(NamedTuple):
    dst: px.Image[Any]
    mask: px.Mask


def _with_mask(labels: Any, like: Any) -> LabelsAndMask:
    labels = labels.showing(like)
    return LabelsAndMask(labels.astype(like.dtype).holding(labels=True), labels > 0)


@px.loop
def _place(ordered: Any, value: Any) -> Any:
    """The position of a value in a sorted list, or -1."""
    low, high = 0, len(ordered)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if ordered[middle] < value else (low, middle)
    return low if low < len(ordered) and ordered[low] == value else -1


@px.loop
def _listed_labels(
    first: px.Tensor[px.s32], label: px.Tensor[Any], objects: px.Table, column: str, invert: Flag
) -> px.Tensor[Any]:
    listed = px.list(px.s64, capacity=px.capacity(objects))
    for row in objects:
        listed.append(row[column])
    listed.sort()
    kept = px.empty_like(label)
    for run in range(first[first.width - 1]):
        kept[run] = label[run] if (_place(listed, label[run]) >= 0) != invert else 0
    return kept


@px.kernel(aliases="select_shape, select_obj, filter objects, filter labels, remove objects")
def keep_objects(
    labels: LabelPlane[Label],
    objects: px.Table,
    column: Annotated[str, ColumnOf("objects")] = "label",
    invert: Flag = False,
) -> LabelsAndMask:
    """Keep the objects whose labels a table lists in `column`, or with `invert` the others.

    Filter the table of `measure_objects`, and this shows which objects are left. They keep their
    labels.

    Args:
        column: The column of `objects` that holds the labels.
        invert: Whether to keep the objects that aren't listed instead.
    """
    require_columns(objects, "column", column)
    runs = label_runs(labels)
    kept = _listed_labels(runs.first, runs.label, objects, column, invert)
    return _with_mask(paint(runs._replace(label=kept), labels), labels)


@px.kernel(aliases="expand_labels, expand_region, Voronoi, dilate labels, cells from nuclei")
def grow_labels(
    labels: LabelPlane[Label],
    within: Plane | None = None,
    distance: Annotated[float, px.Range(0, MAX_SIDE)] = 5,
) -> LabelsAndMask:
    """Give each background pixel the label of the nearest object, up to `distance` away.

    Objects grow until they meet, and never over each other. With `within` they gain only pixels of
    that mask. Distances are straight lines; `watershed` grows around obstacles.

    Args:
        distance: How far each object may grow, in pixels.
    """
    x, y = px.coords(labels)
    column, rows = nearest_pixels(labels > 0, distance)
    above, below = (labels.gather(column, y + side * rows, outside=0) for side in (-1, 1))
    across, down, reach = (px.cast(v, px.f32) for v in (column - x, rows, distance))
    near = across * across + down * down <= reach * reach
    gained = near if within is None else near & (within != 0) | (labels > 0)
    return _with_mask(px.select(gained, px.select(above > 0, above, below), 0), labels)


@px.kernel(aliases="find_boundaries, boundary, Outline, object edges")
def outline_labels(
    labels: LabelPlane[Label], thickness: Annotated[int, px.Structural, px.Range(1, 15)] = 1
) -> LabelsAndMask:
    """Each object's own pixels within `thickness` steps of the background or another object.

    Steps go along rows and columns. The image's border is no outline.

    Args:
        thickness: The outline's width, in pixels.
    """
    sides = ((1, 0), (-1, 0), (0, 1), (0, -1))
    rim: Any = False
    for side in sides:
        rim = (labels.at(*side) != labels) | rim
    for _ in range(thickness - 1):
        rim = px.max(rim.astype(px.u8), *(rim.astype(px.u8).at(*side) for side in sides)) != 0
    return _with_mask(px.select(rim & (labels > 0), labels, 0), labels)


class _Families(NamedTuple):
    children: px.Table
    parent_of_run: px.Tensor[Any]


@px.loop
def _commonest(runs: Any, parents: Any, shares: Any) -> Any:
    """The label above 0 under most pixels of these runs, the least of equals, and their number."""
    shares.clear()
    for run in runs:
        for value in parents[run.y, run.start : run.stop]:
            if shares and shares[-1].label == int(value):
                shares[-1].area += 1
            elif value > 0:
                shares.append((int(value), 1))
    shares.sort(key="label")
    best = most = area = 0
    for i, share in enumerate(shares):
        area = share.area + (area if i and shares[i - 1].label == share.label else 0)
        if area > most:
            best, most = share.label, area
    return best, most


@px.loop
def _find_parents(
    first: px.Tensor[px.s32], spans: px.Tensor[px.s32], label: px.Tensor[Any],
    largest: px.Scalar[Any], parents: px.Image[Any], capacity: Capacity,
) -> _Families:  # fmt: skip
    children = px.table(capacity, label=label.dtype, parent=label_type(parents), overlap=px.f64)
    parent_of_run = px.empty_like(label, label_type(parents))
    shares = px.list(label=px.s64, area=px.s32)
    runs, begins = _by_object(first, spans, label, largest)
    for i in range(len(begins) - 1):
        own = runs[begins[i] : begins[i + 1]]
        parent, shared = _commonest(own, parents, shares)
        area = 0
        for run in own:
            area += run.stop - run.start
            parent_of_run[run.number] = parent
        children.append((label[own[0].number], parent, px.cast(shared, px.f64) / area))
    return _Families(children, parent_of_run)


@px.loop
def _count_children(
    first: px.Tensor[px.s32], spans: px.Tensor[px.s32], label: px.Tensor[Any],
    largest: px.Scalar[Any], children: px.Table, capacity: Capacity,
) -> px.Table:  # fmt: skip
    parents = px.table(capacity, label=label.dtype, children=px.s32)
    listed = px.list(label.dtype, capacity=capacity)
    runs, begins = _by_object(first, spans, label, largest)
    for i in range(len(begins) - 1):
        parents.append((label[runs[begins[i]].number], 0))
        listed.append(parents[i].label)
    for child in children:
        if child.parent:
            parents[_place(listed, child.parent)].children += 1
    return parents


class Relations(NamedTuple):
    child_rows: px.Table
    parent_rows: px.Table
    labels: px.Image[Any]


@px.kernel(aliases="parent and child, spots per cell, colocalisation, overlap")
def relate_objects(
    children: LabelPlane[Label],
    parents: Annotated[px.Image[ParentLabel], px.Channels(1)],
    capacity: Capacity = CAPACITY,
) -> Relations:
    """Find each child's parent, the object that covers most of it, such as a spot's nucleus.

    `child_rows` has each child's `label`, its `parent` or 0, and as `overlap` the share of it that
    the parent covers. `parent_rows` has each parent's `label` and its number of `children`, which
    may be 0. In `labels` each child has its parent's label, to measure a family as one object.

    Args:
        capacity: How many rows emitted C has room for. In Python and the editor a table grows.
    """
    require_same_size(children, parents)
    runs = label_runs(children)
    rows, parent_of_run = _find_parents(*runs, parents, capacity)
    families = (
        paint(runs._replace(label=parent_of_run), children).showing(children).holding(labels=True)
    )
    return Relations(rows, _count_children(*label_runs(parents), rows, capacity), families)
