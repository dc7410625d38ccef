"""What a kernel says of itself: its help, its arguments and its other names."""

import pytest

import pixloom as px
from pixloom.runtime.language.docstrings import read_docstring
from pixloom.runtime.model.describe import describe_kernel


def clip(src: px.Image[px.u8], low: int = 0, high: int = 9, gain: int = 1) -> px.Image[px.u8]:
    """Hold values in a range.

    Args:
        src: The image.
        low, high: The ends of the range,
            both included: nothing passes them.

    It is cheap.
    """
    return src


@pytest.mark.parametrize("decorator", [px.kernel, px.loop, px.host])
@pytest.mark.parametrize("aliases", ["clamp, limit values,", ["clamp", "limit values"]])
def test_every_kind_of_kernel_takes_aliases_and_explains_its_arguments(decorator, aliases):
    described = describe_kernel(decorator(aliases=aliases)(clip))
    assert described["aliases"] == ["clamp", "limit values"]
    assert described["help"] == "Hold values in a range.\n\nIt is cheap."
    assert described["inputs"][0]["help"] == "The image."
    ends = "The ends of the range, both included: nothing passes them."
    assert [each["help"] for each in described["parameters"]] == [ends, ends, ""]


def test_a_type_in_brackets_and_blank_lines_are_passed_over():
    text = "Blur.\n\nArgs:\n  size (int): The side.\n\n  sigma:\n    The spread."
    assert read_docstring(text) == ("Blur.", {"size": "The side.", "sigma": "The spread."})
