"""The discrete Fourier transform of an image, and its inverse."""

from typing import Annotated

import pixloom as px
from pixloom.kernels._spectra import _real_inverse, _spectrum
from pixloom.kernels._types import Flag, Image, Pixel


def _rolled(src: Image, right: Image, down: Image) -> Image:
    x, y = px.coords(src)
    x, y = x - right, y - down
    x, y = px.select(x < 0, x + src.width, x), px.select(y < 0, y + src.height, y)
    # A spectrum keeps its image's pixel size and place, so that the inverse has them again.
    return src.gather(x, y).showing(src)


@px.kernel(aliases="dft, fft2, fft_image, Fourier transform, spectrum, frequency")
def fft(
    src: Annotated[px.Image[Pixel], px.Channels(1), px.Alpha.IGNORED], centred: Flag = False
) -> px.Image[px.f32]:
    """The Fourier spectrum of a gray image, with a real and an imaginary channel.

    Its first pixel is the sum of the image. `centred` moves that to the middle, with the low
    frequencies around it. Any size works, and sides with no prime factor above 7 are the fastest.

    Args:
        centred: Whether the low frequencies lie in the middle instead of the corners.
    """
    waves = _spectrum(src).holding()
    return _rolled(waves, src.width // 2, src.height // 2) if centred else waves


@px.kernel(aliases="idft, ifft2, fft_image_inv, inverse Fourier transform")
def inverse_fft(
    src: Annotated[px.Image[px.f32], px.Channels(2)], centred: Flag = False
) -> px.Image[px.f32]:
    """The image that has a spectrum: `fft` undone. Give both the same `centred`.

    If a changed spectrum is that of no real image, this is the real part.

    Args:
        centred: Whether the spectrum has its low frequencies in the middle.
    """
    waves = _rolled(src, (src.width + 1) // 2, (src.height + 1) // 2) if centred else src
    return _real_inverse(waves).holding()
