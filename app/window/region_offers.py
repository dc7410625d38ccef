"""What can be done with a region that was drawn, going by the kernels' declarations. No Qt."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pixloom.app.canvas.descriptions import Description
from pixloom.app.canvas.templates import BlockTemplate
from pixloom.app.previews.models.handles import converted
from pixloom.runtime.language.shapes import SHAPES, Box, Rectangle, Shape, shape_name

CROP, MASK, MEASURE, DRAW, TEACH = TASKS = "Crop", "Mask", "Measure", "Draw", "Teach this part to"
_IMAGE_FORMS = ("image", "mask")


class Offer(NamedTuple):
    task: str
    template: BlockTemplate
    image: str
    """The input that takes the picture."""
    taker: str
    """The parameter that takes the region or, to teach, the input that takes its pixels."""
    shape: Shape
    """The kind of shape that it takes."""
    pose: str = ""
    """The input that makes the region follow a part, if the kernel has one."""
    part: str = ""
    """The input that takes the taught picture of the part that it follows, if it needs that."""
    takes_table: bool = False
    """Whether `image` takes what was found in the picture instead, as a counting line does."""


def offers_for(drawn: Shape, templates: Iterable[BlockTemplate]) -> list[Offer]:
    """In the order of `TASKS`, and within each those that take the very shape first."""
    found = [offer for template in templates for offer in _offers(drawn, template)]
    return sorted(found, key=lambda o: (TASKS.index(o.task), o.shape is not type(drawn)))


def _offers(drawn: Shape, template: BlockTemplate) -> Iterator[Offer]:
    kernel = template.described
    if kernel is None or not kernel["outputs"] or kernel["kind"] == "graph":
        return
    needed = [port for port in kernel["inputs"] if not port["optional"]]
    takes_table = [port["form"] for port in needed] == ["table"]
    if not needed or not (takes_table or all(port["form"] in _IMAGE_FORMS for port in needed)):
        return
    image, has_area = needed[0]["name"], converted(drawn, Box) is not None
    if has_area and (taught := taught_input(kernel)):
        yield Offer(TEACH, template, image, taught, Box)
    takers = {p["shape"]: p["name"] for p in reversed(kernel["parameters"]) if "shape" in p}
    kinds = (SHAPES[name] for name in (shape_name(type(drawn)), *SHAPES) if name in takers)
    kind = next((kind for kind in kinds if converted(drawn, kind) is not None), None)
    pose = next((port["name"] for port in kernel["inputs"] if "pose" in port["shapes"]), "")
    if kind and len(needed) <= (2 if pose else 1):
        part = "".join(port["name"] for port in needed[1:])
        for task in _tasks(kernel, has_area):
            if has_area or task == MEASURE or kind is not Rectangle:  # a line only aims calipers
                yield Offer(
                    task, template, image, takers[shape_name(kind)], kind, pose, part, takes_table
                )


def _tasks(kernel: Description, has_area: bool) -> list[str]:
    forms = [port["form"] for port in kernel["outputs"]]
    if forms[0] == "image":
        return [CROP if has_area else DRAW, *[MASK] * ("mask" in forms)]
    return [MASK if forms[0] == "mask" else MEASURE]


def taught_input(kernel: Description | None) -> str | None:
    """Of a kernel that finds the poses of a part, the input that takes the part's picture."""
    if kernel is None or kernel["kind"] == "graph" or not kernel["outputs"]:
        return None
    needed = [port for port in kernel["inputs"] if not port["optional"]]
    has_two_images = [port["form"] in _IMAGE_FORMS for port in needed] == [True, True]
    return (
        needed[1]["name"] if has_two_images and "pose" in kernel["outputs"][0]["shapes"] else None
    )
