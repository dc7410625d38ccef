"""A kernel whose first stage is read only at one of its settings."""

import pixloom as px


@px.kernel
def choice(src: px.Image[px.u8], widen: bool = True) -> px.Image[px.u8]:
    return px.select(widen, px.max([src.at(dx, 0) for dx in (-2, -1, 1, 2)]), src)
