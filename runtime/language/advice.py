"""What to write in place of a name that an author brings from NumPy or OpenCV."""

from __future__ import annotations

from pixloom.runtime.errors import unknown

_INSTEAD = {
    "where": "px.select(condition, a, b)", "clip": "px.clamp(x, low, high)", "abs": "abs(x)",
    "minimum": "px.min(a, b)", "maximum": "px.max(a, b)", "power": "px.pow(a, b)",
    "arctan2": "px.atan2(y, x)", "mean": "px.sum(x) / (x.width * x.height)", "uint8": "px.u8",
    "int8": "px.s8", "uint16": "px.u16", "int16": "px.s16", "int32": "px.s32", "float32": "px.f32",
    "float64": "px.f64",
}  # fmt: skip
_OF_A_VALUE = {
    "sum": "px.sum(x)", "min": "px.amin(x)", "max": "px.amax(x)", "round": "px.round(x)",
    "copy": "the value itself, which never changes", **dict.fromkeys("rgb", "r, g, b = x"),
}  # fmt: skip


def missing_name(error: AttributeError) -> str | None:
    """The message for a name that `px` or a traced value lacks, and None for any other object."""
    name, owner = error.name or "", error.obj
    if getattr(owner, "__name__", None) == "pixloom":
        what, instead, known = "px", _INSTEAD, owner.__all__  # type: ignore[attr-defined]
    elif type(owner).__module__ == "pixloom.runtime.language.value":
        what, instead = "a pixel value", _INSTEAD | _OF_A_VALUE
        known = [each for each in dir(type(owner)) if not each.startswith("_")]
    else:
        return None
    if name in instead:
        return f"{what} has no {name!r}; write {instead[name]}"
    return unknown(f"name of {what}", name, known)
