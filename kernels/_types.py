"""The element types and parameters that the families share."""

from typing import Annotated, TypeVar

import pixloom as px
from pixloom.runtime.limits import MAX_WINDOW

Number = TypeVar("Number", px.u8, px.s8, px.u16, px.s16, px.u32, px.s32, px.f32, px.f64)
Integer = TypeVar("Integer", px.u8, px.s8, px.u16, px.s16, px.u32, px.s32)
Pixel = TypeVar("Pixel", px.u8, px.u16, px.s16, px.f32)
Light = TypeVar("Light", px.u8, px.u16, px.f32)
"""The types that run from black at 0 to white at their `peak`."""

Window = Annotated[int, px.Structural, px.Range(1, MAX_WINDOW), px.Odd]
