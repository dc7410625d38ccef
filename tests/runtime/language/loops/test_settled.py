"""Skipping settled calls saves parsing, and changes nothing in a kernel's statements."""

import pytest

from pixloom.runtime.documents.registry import find_kernel
from pixloom.runtime.ir.calls import Call
from pixloom.runtime.ir.dtypes import u8
from pixloom.runtime.ir.expr import walk
from pixloom.runtime.ir.loops.text import function_text
from pixloom.runtime.ir.tensors import TensorType
from pixloom.runtime.language import tracing
from pixloom.runtime.language.inputs import input_tensor
from pixloom.runtime.language.loops import dependencies
from pixloom.runtime.language.loops.settled import SettledCall
from pixloom.runtime.language.value import Value


def statements(name):
    image = Value.of(input_tensor("src", TensorType(u8)))
    with tracing.recording(tracing.Trace("node")):
        outputs = find_kernel(name).apply({"src": image})
    calls = [e for e in walk(v.expr for v in outputs.values()) if isinstance(e, Call)]
    return [function_text(call.routine.function) for call in calls]


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("skips", ["as usual", "with other arguments too"])
def test_the_statements_are_those_of_full_parses(monkeypatch, skips):
    monkeypatch.setattr(dependencies, "digest", lambda *_: None)  # nothing is remembered
    with monkeypatch.context() as patch:
        patch.setattr(SettledCall, "just_parsed", lambda *_: None)
        wanted = statements("contours")
    skipped, repeat = [], SettledCall.repeat
    monkeypatch.setattr(SettledCall, "repeat", lambda *args: skipped.append(1) or repeat(*args))
    if skips != "as usual":
        monkeypatch.setattr(SettledCall, "fits", lambda *_: True)
    assert statements("contours") == wanted
    assert wanted and skipped
