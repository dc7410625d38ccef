"""ONNX's own cases of each operator that is compiled. A case is right, or says why it isn't."""

import re
import warnings

import numpy as np
import onnx
import pytest

import pixloom as px
from pixloom.runtime.media.networks import open_network
from pixloom.runtime.networks.importing import import_alone
from pixloom.runtime.networks.onnx.reader import OPERATORS

IN_C = (
    "averagepool_2d_ceil", "conv_with_strides_and_asymmetric_padding", "convtranspose_group_2",
    "argmax_keepdims_random_select_last_index", "qlinearconv", "reflect_pad", "gemm_all_attributes",
    "resize_upsample_scales_cubic", "softmax_axis_1", "depthtospace_crd_mode_example",
    "top_k_smallest", "scatternd",
)  # fmt: skip
LEFT_TO_THE_RUNTIME = re.compile(
    r"on (b?float\d|u?int[24]|uint64|object)|empty|training|block_size|Mod on floats|"
    r"Pow on integers|storage_order|output_shape|Resize with (tf_crop|align)|ceil_mode and count|"
    r"reduction=mean"
)
"""The uses of these operators that docs/networks.md says aren't compiled."""


@pytest.fixture(scope="module")
def cases():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from onnx.backend.test.case.node import collect_testcases

        found = collect_testcases()
    return {
        case.name.removeprefix("test_"): case
        for case in found
        if len(nodes := case.model.graph.node) == 1
        and nodes[0].op_type in OPERATORS[""]
        and all(port.type.HasField("tensor_type") for port in case.model.graph.input)
    }


def obstacle_or_right(case, folder, backend):
    """The cases give sizes and scales as inputs. If that is in the way, they become weights."""
    inputs, outputs = (
        [
            onnx.numpy_helper.to_array(a) if isinstance(a, onnx.TensorProto) else np.asarray(a)
            for a in side
        ]
        for side in case.data_sets[0]
    )
    named = [*zip((port.name for port in case.model.graph.input), inputs, strict=True)]
    for count in dict.fromkeys((len(named), 1, 0)):
        (model := onnx.ModelProto()).CopyFrom(case.model)
        model.graph.initializer.extend(onnx.numpy_helper.from_array(a, n) for n, a in named[count:])
        onnx.save(model, path := folder / f"{case.name}{count}.onnx")
        shapes = {name: array.shape for name, array in named[:count]}
        if any(0 in shape for shape in shapes.values()):
            continue
        network = open_network(path)
        if (obstacle := import_alone(network, shapes)[1].obstacle) is None:
            found = px.load(path, backend=backend).run(dict(named[:count]))
            for port, expected in zip(network.outputs, outputs, strict=True):
                np.testing.assert_allclose(
                    found[port.name], expected, case.rtol, case.atol, err_msg=case.name, strict=True
                )
            break
    return obstacle


@pytest.mark.long
def test_every_case_on_the_reference(cases, tmp_path):
    compiled = set()
    for case in cases.values():
        if obstacle := obstacle_or_right(case, tmp_path, "reference"):
            assert LEFT_TO_THE_RUNTIME.search(obstacle), case.name
        else:
            compiled.add(case.model.graph.node[0].op_type)
    assert compiled == OPERATORS[""].keys()


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("name", IN_C)
def test_a_case_in_c(cases, tmp_path, name):
    assert obstacle_or_right(cases[name], tmp_path, "native") is None
