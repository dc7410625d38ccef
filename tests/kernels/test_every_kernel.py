"""Every registry kernel's native result equals its reference, bit for bit."""

import pytest

import pixloom as px
from tests.kernels.cases import EVERY_KERNEL, KERNELS, case
from tests.support import assert_same


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("name", EVERY_KERNEL)
def test_native_equals_reference(name):
    """Two frames at each size, so that a kernel with state uses it."""
    done = []
    for dtype, channels in ((px.u8, 1), (px.f32, 3)):
        sized = [case(name, *size, dtype, channels) for size in ((71, 23), (1, 1))]
        if sized[0].tree in done:
            continue
        done.append(sized[0].tree)
        with sized[0].load() as native, sized[0].load(backend="reference") as reference:
            for inputs in (each.inputs for each in sized):
                turned = {k: a[::-1].copy() if a.ndim > 1 else a for k, a in inputs.items()}
                for frame in (inputs, turned):
                    assert_same(native.run(frame), reference.run(frame))


@pytest.mark.parametrize("name", KERNELS)
def test_a_kernel_has_help(name):
    assert KERNELS[name].help.partition("\n")[0].endswith(".")


@pytest.mark.parametrize("name", KERNELS)
def test_a_kernel_explains_every_parameter_and_has_other_names(name):
    kernel = KERNELS[name]
    parameters, inputs = kernel.signature.parameters, kernel.signature.inputs
    assert kernel.explanations.keys() - inputs.keys() == parameters.keys()
    assert all(text.endswith(".") for text in kernel.explanations.values())
    assert kernel.aliases
