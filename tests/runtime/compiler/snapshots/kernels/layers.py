"""A small network, whose layers the compiler should fuse, lay out and tile."""

import numpy as np

import pixloom as px


@px.kernel
def layers(src: px.Image[px.u8]) -> px.Tensor[px.f32]:
    """A 3×3 convolution to 16 channels, its activation, and the strongest of each channel."""
    weights = px.constant(np.linspace(-1, 1, 16 * 27, dtype=np.float32).reshape(16, 3, 3, 3))
    shape = (16, src.height, src.width)

    def convolved(o, y, x):
        def term(dy, dx, c):
            return src.element(y + dy - 1, x + dx - 1, c, outside=0) * weights.element(o, c, dy, dx)

        return px.sum_over((3, 3, 3), term)

    active = px.max(px.compute(shape, convolved), 0)
    return px.compute((16,), lambda o: px.max_over(shape[1:], lambda y, x: active.element(o, y, x)))
