"""How tensors become pixels on the screen."""

from dataclasses import replace

import numpy as np
import pytest

from pixloom.app.previews import shading
from pixloom.runtime.ir.tensors import type_of
from pixloom.runtime.media.display import pane_image


def typed(image, **contents):
    return replace(type_of(image), **contents)


def shade(image, **contents):
    kind = typed(image, **contents)
    return shading.shade(image, shading.natural_range(image, kind), kind)


@pytest.mark.parametrize(
    ("values", "white", "shown"),
    [
        (np.uint8([10, 100]), None, [10, 100]),
        (np.uint16([0, 819]), 4095, [0, 51]),
        (np.uint16([0, 4095]), None, [0, 255]),
        (np.uint16([0, 65535]), 4095, [0, 255]),
        (np.int16([-300, 0, 100]), None, [0, 128, 170]),
        (np.float32([0.2, 0.4, np.nan, np.inf]), None, [51, 102, 0, 255]),
        (np.float64([0, 1e-6]), None, [0, 255]),
        (np.bool_([0, 1]), None, [0, 255]),
    ],
)
def test_every_type_shows_in_its_natural_range(values, white, shown):
    assert shade(values[None], white=white).tolist() == [shown]


def test_only_the_type_makes_a_channel_alpha():
    four, two = np.uint8([[[200, 100, 50, 0]]]), np.uint8([[[200, 51]]])
    assert shade(four).tolist() == [[[200, 100, 50]]]
    assert shade(four, alpha=3).tolist() == [[[0, 0, 0, 0]]]
    assert shade(two).tolist() == [[[200, 51, 0]]]
    assert shade(two, alpha=1).tolist() == [[[40, 40, 40, 51]]]
    assert shading.channel_names(4, typed(four)) == list("0123")
    assert shading.channel_names(4, typed(four, alpha=3)) == list("RGBA")


def test_12_bit_alpha_is_opaque_at_its_white():
    assert shade(np.uint16([[[819, 4095]]]), alpha=1, white=4095).tolist() == [[[51, 51, 51, 255]]]


@pytest.mark.parametrize("dtype", ["u1", "u2", "i4"])
def test_labels_have_the_displays_colours(dtype):
    labels = np.arange(200, dtype=dtype).reshape(10, 20)
    kind = typed(labels, labels=True)
    np.testing.assert_array_equal(shade(labels, labels=True), pane_image(labels, kind))


def test_a_thumbnail_averages_neither_labels_nor_hidden_colours():
    stripes = np.tile(np.int32([1, 3]), (60, 30))
    small = shading.thumbnail(stripes, (0, 3), typed(stripes, labels=True), (20, 20))
    one, two, three = shade(np.int32([[1, 2, 3]]), labels=True)[0].astype(int)
    assert (np.minimum(one, three) <= small).all() and (small <= np.maximum(one, three)).all()
    assert not (small == two).all(axis=2).any()

    hidden_red = np.tile(np.uint8([[255, 0, 0, 0], [0, 0, 255, 255]]), (60, 30, 1))
    small = shading.thumbnail(hidden_red, (0, 255), typed(hidden_red, alpha=3), (20, 20))
    assert (small[:, :, 0] == small[:, :, 1]).all() and (small[:, :, 2] > small[:, :, 0]).all()


def test_each_point_of_a_sparse_mask_shows_in_its_thumbnail():
    mask = np.zeros((1080, 1920), np.uint8)
    mask[[5, 501, 1079], [7, 1003, 1919]] = 255
    small = shading.thumbnail(mask, (0, 255), typed(mask), (192, 128))
    assert np.argwhere(small[:, :, 0] == 255).tolist() == [[0, 0], [50, 100], [107, 191]]
