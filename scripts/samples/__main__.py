"""Writes every drawn image of the example workspace."""

from scripts.samples import (
    ball,
    brackets,
    bubble_sheet,
    dials,
    markers,
    nuclei,
    page,
    road,
    sensor,
    shapes,
    views,
)

if __name__ == "__main__":
    for module in (
        ball,
        brackets,
        bubble_sheet,
        dials,
        markers,
        nuclei,
        page,
        road,
        sensor,
        shapes,
        views,
    ):
        module.write()
