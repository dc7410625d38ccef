"""Writes docs/kernel-reference.md from the registry."""

import importlib
import json
import textwrap
from itertools import groupby
from pathlib import Path
from typing import Any

from pixloom.runtime.documents.registry import ENTRY_POINT, registry
from pixloom.runtime.model.describe import describe_kernel

PAGE = Path(__file__).parent.parent / "docs" / "kernel-reference.md"

OPENVX = {
    "ABSDIFF": "`abs_diff`",
    "ADD": "`add`",
    "AND": "`bitwise_and`",
    "BILATERAL_FILTER": "`bilateral`",
    "BOX_3x3": "`box_blur`",
    "CANNY_EDGE_DETECTOR": "`canny`",
    "CHANNEL_COMBINE": "`combine_channels`",
    "CHANNEL_EXTRACT": "`extract_channel`, `split_channels`",
    "COLOR_CONVERT": "`yuv_to_rgb`, `rgb_to_yuv`, `add_alpha`, `drop_alpha`",
    "CONVERTDEPTH": "`convert_depth`",
    "COPY": "`copy`",
    "CUSTOM_CONVOLUTION": "`convolve`",
    "DILATE_3x3": "`dilate`",
    "EQUALIZE_HISTOGRAM": "`equalize_hist`",
    "ERODE_3x3": "`erode`",
    "FAST_CORNERS": "`fast_corners`",
    "GAUSSIAN_3x3": "`gaussian_blur`",
    "GAUSSIAN_PYRAMID": "`gaussian_pyramid`",
    "HALFSCALE_GAUSSIAN": "`half_scale_gaussian`",
    "HARRIS_CORNERS": "`harris_corners`, with a `quality` of 0 and a `limit` that is high enough",
    "HISTOGRAM": "`histogram`",
    "HOG_CELLS": (
        "`hog_cells`. Its f32 bins cover a half turn and are divided by the cell's area; OpenVX's "
        "are s16 sums over a full turn. Their sum is OpenVX's magnitude"
    ),
    "HOG_FEATURES": (
        "`hog_features`. It gives each block once, as an f32 pixel, and not grouped by window, and "
        "doesn't first divide a cell by its magnitude"
    ),
    "HOUGH_LINES_P": "`hough_lines`",
    "INTEGRAL_IMAGE": "`integral`",
    "LAPLACIAN_PYRAMID": "`laplacian_pyramid`",
    "LAPLACIAN_RECONSTRUCT": "`laplacian_reconstruct`",
    "LBP": "`lbp` with `openvx`. A kernel size of 5 is a `radius` of 2",
    "MAGNITUDE": "`magnitude`",
    "MATCH_TEMPLATE": "`match_template`, `match_large_template`",
    "MAX": "`max`",
    "MEAN_STDDEV": "`mean_stddev`",
    "MEDIAN_3x3": "`median_blur`",
    "MIN": "`min`",
    "MINMAXLOC": "`min_max`; for every location, `threshold_range` and `find_points`",
    "MULTIPLY": "`multiply`",
    "NON_LINEAR_FILTER": "`nonlinear_filter`",
    "NON_MAX_SUPPRESSION": "`non_max_suppression`",
    "NOT": "`bitwise_not`",
    "OPTICAL_FLOW_PYR_LK": "`optical_flow`, which makes its own pyramids",
    "OR": "`bitwise_or`",
    "PHASE": "`phase`",
    "REMAP": "`remap`",
    "SCALAR_OPERATION": "`scalar_operation`",
    "SCALE_IMAGE": "`resize`",
    "SELECT": "`select`",
    "SOBEL_3x3": "`sobel`",
    "SUBTRACT": "`subtract`",
    "TABLE_LOOKUP": "`lookup`",
    "TENSOR_ADD": "`add`",
    "TENSOR_CONVERT_DEPTH": "`convert`, `convert_depth`",
    "TENSOR_MATRIX_MULTIPLY": "`matrix_multiply`",
    "TENSOR_MULTIPLY": "`multiply`",
    "TENSOR_SUBTRACT": "`subtract`",
    "TENSOR_TABLE_LOOKUP": "`lookup`",
    "TENSOR_TRANSPOSE": "`transpose`",
    "THRESHOLD": "`threshold`, `threshold_range`",
    "WARP_AFFINE": "`warp_affine`",
    "WARP_PERSPECTIVE": "`warp_perspective`",
    "WEIGHTED_AVERAGE": "`weighted_average`",
    "XOR": "`bitwise_xor`",
}
"""The names of `vx_kernel_e` in Khronos's vx_kernels.h, less `VX_KERNEL_`."""

_INTRODUCTION = """\
# Kernel reference

The registry has {count} kernels. All become C but the {hosts} marked *host*, which run in Python.
`pixloom kernels --json` gives the same facts as data, and `scripts/kernel_reference.py` writes
this page.

- A mask is u8, 0 or 255. Colour is RGB. `x` runs to the right and `y` down, from the centre of the
  top left pixel. Past its edge an image repeats the edge's pixels, unless a kernel says otherwise.
- A port takes any number of channels unless it lists them. "As `src`" means the same element type.
- A *structural* parameter compiles when it changes. The others are free to change, and take wires.
- A table starts with room for `capacity` rows, and [grows](loop-kernels.md#capacity) except in
  emitted C. Its port names the [shapes](shapes.md) that each row holds. A parameter that is a shape
  can be wired from such a table.
"""

_CONTENTS = """\
## Alpha, white, labels and missing data

These rules apply to images [whose type says what they hold](kernels.md#what-images-hold).

| Kernels | With alpha |
| --- | --- |
| Blurs, `erode`, `dilate`, `open`, `close`, resizes, pyramids, warps and cross-fades | A pixel \
counts as much as it is opaque, so clear pixels leave no rim. `convolve` and `separable_filter` \
do this if they leave a flat area unchanged, and otherwise keep alpha |
| Tone, thresholds, derivatives, `unsharp_mask` and arithmetic | They work on the colours, and \
the result has the first input's alpha. `min`, `max`, `bitwise_and` and `bitwise_or` treat alpha \
as any channel |
| Colour spaces, `in_range` and template matching | Alpha is ignored |
| Drawing | Paint is opaque |
| Those that move pixels, and measurements | Alpha is a channel like any other |

- A fill colour with one value sets alpha too, so the default of 0 is clear. One with a value for
  each colour is opaque.
- With a white below the type's, such as 4095 in a u16, tone, filters and drawing work to that white
  and clip at it. Arithmetic doesn't clip there. `convert` gives a result with the type's own white.
- Labels stay labels through kernels that move or pick pixels. Warps, `downsample` and the default
  of `resize` take the nearest label.
- NaN stands for no data. Measurements and histograms pass over it, and no threshold selects it,
  with `invert` or without. Filters and resizes spread it to the pixels that it touches.
"""

_OPENVX = """\
## OpenVX 1.3

Each of OpenVX's {count} functions, by its name after `VX_KERNEL_`, and the kernels that do its job.
Pixloom isn't an OpenVX implementation: its rounding, borders and parameters are as described above.
"""


def _table(head: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ("---",) * len(head), *rows))


def _port(port: dict[str, Any], inputs: list[dict[str, Any]]) -> str:
    twin = next((p for p in inputs if port["shares"] and p["shares"] == port["shares"]), port)
    types = ", ".join(port["dtypes"]) if twin is port else f"as `{twin['name']}`"
    parts = [f"{port['form']}, {types}" if types and port["form"] != "mask" else port["form"]]
    if port["shapes"]:
        parts = [f"table: {', '.join(port['shapes'])}"]
    if counts := port["channels"]:
        parts.append(f"{' or '.join(map(str, counts))} channel{'s' * (counts != [1])}")
    return "; ".join(parts + ["optional"] * port["optional"])


def _parameter(parameter: dict[str, Any]) -> str:
    kind = "in the input's type" if parameter["type"] == "pixel" else parameter["type"]
    parts = ["list of " * parameter["list_depth"] + parameter.get("shape", kind)]
    if "choices" in parameter:
        parts = [", ".join(f"`{choice}`" for choice in parameter["choices"])]
    if "range" in parameter:
        parts.append(" to ".join("any" if n is None else f"{n:.10g}" for n in parameter["range"]))
    return "; ".join(parts + [flag for flag in ("odd", "structural") if parameter[flag]])


def _entry(kernel: dict[str, Any]) -> str:
    rows = [
        (f"`{port['name']}`", role, _port(port, kernel["inputs"]), "", port.get("help", ""))
        for role in ("input", "output")
        for port in kernel[f"{role}s"]
    ]
    rows += [
        (
            f"`{p['name']}`",
            "parameter",
            _parameter(p),
            f"`{json.dumps(p['default'])}`" if "default" in p else "required",
            p["help"],
        )
        for p in kernel["parameters"]
    ]
    text = "*Host.* " * (kernel["kind"] == "host") + kernel["help"]
    names = textwrap.fill(f"Also called: {', '.join(kernel['aliases'])}.", 100)
    table = _table(("Name", "Role", "Type", "Default", "Meaning"), rows)
    return f"### {kernel['name']}\n\n{text}\n\n{names}\n\n{table}"


def page() -> str:
    built_in = (
        k for k in registry().kernels.values() if k.function.__module__.startswith(ENTRY_POINT)
    )
    kernels = sorted(map(describe_kernel, built_in), key=lambda k: (k["family"], k["name"]))
    families = {
        family: list(members) for family, members in groupby(kernels, lambda k: k["family"])
    }
    hosts = sum(kernel["kind"] == "host" for kernel in kernels)
    index = [
        (family.capitalize(), ", ".join(f"[{k['name']}](#{k['name']})" for k in members))
        for family, members in families.items()
    ]
    parts = [
        _INTRODUCTION.format(count=len(kernels), hosts=hosts),
        _table(("Family", "Kernels"), index),
        _CONTENTS,
    ]
    for family, members in families.items():
        about = importlib.import_module(f"{ENTRY_POINT}.{family}").__doc__ or ""
        parts += [
            f"## {family.capitalize()} kernels",
            textwrap.fill(about.partition("\n\n")[0], 100),
            *map(_entry, members),
        ]
    parts += [
        _OPENVX.format(count=len(OPENVX)),
        _table(("OpenVX", "Pixloom"), [(f"`{name}`", ours) for name, ours in OPENVX.items()]),
    ]
    return "\n\n".join(part.strip() for part in parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
