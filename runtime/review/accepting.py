"""Turns present results into expectations."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from natsort import natsorted

from pixloom.runtime.errors import unknown
from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.media import outlets
from pixloom.runtime.model.settings import SettingError
from pixloom.runtime.review import expectations, renames
from pixloom.runtime.review.comparison import Comparison, allowed, as_mask
from pixloom.runtime.review.expectations import (
    VERDICT,
    Expectation,
    Expectations,
    Marks,
    Tolerance,
    is_verdict,
)
from pixloom.runtime.review.results import Output, SampleResult, Table, Tensors, columns_of
from pixloom.runtime.review.samples import Samples

_OWN_MASK = re.compile(r".*-[0-9a-f]{8}\.png")


class Acceptance:
    """`only` names the outlets and columns to expect; by default, all that a new sample gives."""

    def __init__(
        self, expected: Expectations, only: Sequence[str], tolerance: Tolerance | None
    ) -> None:
        self._expected, self._only, self._tolerance = expected, only, tolerance or None
        self._comparison = Comparison(expected.path.parent, {})

    def marks(self, result: SampleResult, is_whole: bool = False) -> Marks:
        """The sample's expectations from now on. Writes the masks that they name.

        Those that hold stay as they are, and those that broke keep their tolerance. A sample that
        has some gets no others, unless `only` names them or `is_whole`.
        """
        old = self._expected.samples.get(result.name, {})
        if result.failure:
            return old
        marks = dict(old)
        for miss in self._comparison.misses(result, old):
            if self._is_chosen(miss.key):
                if renewed := self._renewed(result, miss.key, old[miss.key]):
                    marks[miss.key] = renewed
                else:
                    del marks[miss.key]
        for name in self._only or (() if marks and not is_whole else result.outputs):
            stay = () if self._tolerance else marks.keys()
            # A mask that stays mustn't have another file written for it.
            if name not in stay or not isinstance(result.outputs.get(name), Tensors):
                marks |= {key: each for key, each in self._fresh(result, name) if key not in stay}
        return marks

    def present(self, result: SampleResult, key: str) -> Expectation | None:
        """The least that describes one result: a verdict, a value, a count, a mask or a digest."""
        output = result.outputs.get(key)
        if output is None:
            return self._renewed(result, key, Expectation(value=True))
        if isinstance(output, Table) or output.type.item:
            return Expectation(count=output.length)
        if (image := output.image) is not None and _is_mask(image, output):
            return Expectation(mask=self._saved_mask(result.name, key, image, output))
        return Expectation(digest=output.digest)

    def _is_chosen(self, key: str) -> bool:
        return not self._only or key in self._only or key.partition(".")[0] in self._only

    def _fresh(self, result: SampleResult, name: str) -> Iterator[tuple[str, Expectation]]:
        outlet, dot, column = name.partition(".")
        if name == VERDICT and name not in result.outputs and result.verdict is not None:
            yield name, Expectation(value=result.verdict)
            return
        if (output := result.outputs.get(outlet)) is None:
            raise SettingError(unknown("outlet", outlet, result.outputs))
        columns = output.columns if isinstance(output, Table) else ()
        if dot and column not in columns:
            raise SettingError(unknown("column", column, columns))
        if isinstance(output, Table) and output.length == 1:
            if not dot:
                yield outlet, Expectation(count=1)
            for each in [column] if dot else columns:
                (cell,) = output.column(each)
                tolerance = self._tolerance if isinstance(cell, float) else None
                yield f"{outlet}.{each}", Expectation(value=cell, tolerance=tolerance)
        elif whole := self._whole(result.name, outlet, output):
            yield outlet, whole

    def _whole(self, sample: str, outlet: str, output: Output) -> Expectation | None:
        tolerance = self._tolerance
        digest = None if tolerance else output.digest
        if isinstance(output, Table) or output.type.item:
            return Expectation(count=output.length, tolerance=tolerance, digest=digest)
        if (image := output.image) is not None and _is_mask(image, output):
            share = allowed(tolerance, 1) if isinstance(tolerance, str) else 0
            return Expectation(
                mask=self._saved_mask(sample, outlet, image, output),
                overlap=max(round(1.0 - share, 6), 0.01),
                digest=digest if output.type.labels else None,
            )
        # A picture can't be nearly the same, and one with the values drawn in changes with them.
        return Expectation(digest=output.digest) if digest or self._only else None

    def _renewed(self, result: SampleResult, key: str, old: Expectation) -> Expectation | None:
        """None if the result no longer has such a thing."""
        outlet, dot, column = key.partition(".")
        if is_verdict(key, old):
            return None if result.verdict is None else Expectation(value=result.verdict)
        if (output := result.outputs.get(outlet)) is None:
            return None
        if dot:
            is_there = isinstance(output, Table) and column in output.columns
            cells = output.column(column) if is_there and isinstance(output, Table) else []
            if not cells or any(cell != cells[0] for cell in cells):
                return None
            tolerance = old.tolerance if expectations.is_number(cells[0]) else None
            return Expectation(value=cells[0], tolerance=tolerance)
        mask = None
        if old.mask is not None:
            if isinstance(output, Table) or output.image is None:
                return None
            mask = self._saved_mask(result.name, outlet, output.image, output)
        return Expectation(
            count=None if old.count is None else output.length,
            tolerance=old.tolerance,
            mask=mask,
            overlap=old.overlap,
            digest=None if old.digest is None else output.digest,
        )

    def _saved_mask(self, sample: str, outlet: str, image: NDArray, output: Tensors) -> str:
        """Its name has its digest, so it replaces no file that the saved expectations name."""
        stem = re.sub(r"\W+", "_", f"{outlet}_{sample}")[-48:]
        path = self._expected.mask_folder / f"{stem}-{output.digest[:8]}.png"
        with outlets.writing(path):
            path.parent.mkdir(exist_ok=True)
        outlets.write(path, as_mask(image, output.type.alpha) * np.uint8(255))
        return f"{path.parent.name}/{path.name}"


def save_marks(
    samples: Samples, before: Expectations, changed: Mapping[str, Marks]
) -> Expectations:
    """Save these samples' new marks, and remove the masks that went with their old ones.

    Returns all that is now expected. Raises DocumentError or OSError.
    """
    marks = {name: each for name, each in {**before.samples, **changed}.items() if each}
    names, renewed = natsorted(marks), set(map(samples.item_name, changed))
    contents = {
        name: samples.content(samples.items[name])
        if name in samples.items and name in renewed
        else before.contents.get(name)
        for name in dict.fromkeys(map(samples.item_name, names))
    }
    after = replace(
        before,
        outlets=renames.wires_of(samples.program.document),
        columns=columns_of(samples.program.model),
        samples={name: marks[name] for name in names},
        contents={name: content for name, content in contents.items() if content},
    )
    expectations.save(after)
    replaced = {name: before.samples.get(name, {}) for name in changed}
    if old := own_masks(before, replaced):
        for mask in old - own_masks(after, after.samples):
            with contextlib.suppress(OSError):
                mask.unlink()
    return after


def own_masks(expected: Expectations, samples: Mapping[str, Marks]) -> set[Path]:
    """Those of these samples' masks that accepting wrote. The user's own are never removed."""
    every = (each for marks in samples.values() for each in marks.values())
    masks = {expected.path.parent / each.mask for each in every if each.mask}
    return {m for m in masks if m.parent == expected.mask_folder and _OWN_MASK.fullmatch(m.name)}


def _is_mask(image: NDArray, output: Tensors) -> bool:
    kind = output.type
    if kind.channels != 1:
        return False
    return kind.labels or (image.dtype == np.uint8 and bool(((image == 0) | (image == 255)).all()))
