"""Each TFLite operator that is compiled, against LiteRT's reference kernels."""

import numpy as np
import pytest
from ai_edge_litert.schema_py_generated import BuiltinOperator

import pixloom as px
from pixloom.runtime.media.networks import open_network
from pixloom.runtime.media.networks.tflite_graphs import CUSTOM
from pixloom.runtime.networks.importing import import_alone
from pixloom.runtime.networks.tflite.reader import OPERATORS
from tests import networks
from tests.tflite import Tflite, reference

IMAGE, EVEN = (2, 7, 9, 4), (1, 4, 6, 8)
SAME, VALID, RELU, RELU6 = 0, 1, 1, 3


class Case:
    """One operator on tensors of an element type, whose random scales are within `spread`."""

    def __init__(self, dtype, seed):
        self.dtype, self.net, self.given = np.dtype(dtype), Tflite(), {}
        self.random, self.is_float = np.random.default_rng(seed), dtype == "float32"
        self.first = None

    def quantisation(self, span=8.0):
        if self.is_float:
            return None
        middle = np.iinfo(self.dtype).min + 128
        return span / 255 * self.random.uniform(0.7, 1.4), middle + self.random.integers(-40, 40)

    def numbers(self, shape):
        if self.is_float:
            return self.random.normal(0, 2, shape).astype("f4")
        return self.random.integers(0, 256, shape).astype(self.dtype)

    def x(self, shape=IMAGE, alike=False, array=None):
        array = self.numbers(shape) if array is None else array
        quantisation = self.first if alike and self.first else self.quantisation()
        self.first = self.first or quantisation
        name = f"x{len(self.given)}"
        self.given[name] = array
        return self.net.input(
            array.shape, array.dtype, quantisation if array.dtype == self.dtype else None, name
        )

    def positive(self):
        return self.x(array=abs(self.numbers(IMAGE)) + 0.1)

    def truths(self, shape=IMAGE):
        return self.x(array=self.random.random(shape) < 0.5)

    def weights(self, shape, axis=0):
        """With their bias."""
        count = shape[axis]
        if self.is_float:
            return self.numbers(shape), self.numbers(count)
        scales, zero = self.random.uniform(0.001, 0.004, count), 0
        if self.dtype == "uint8":
            scales, zero = scales[:1], 120
        array = np.maximum(self.numbers(shape), -127 if zero == 0 else 0)
        bias = self.random.integers(-3000, 3000, count, "i4")
        units = scales.astype("f4") * np.float32(self.first[0])
        return self.net.constant(array, (scales, zero, axis)), self.net.constant(bias, (units, 0))

    def __call__(self, operator, inputs, options=None, *, keeps=False, to=None, count=1, **fields):
        """`keeps` says that the result has the input's scale, and `to` gives a scale or a type."""
        dtype, quantisation = self.dtype, self.first if keeps else self.quantisation()
        if isinstance(to, str):
            dtype, quantisation = to, None
        elif to and not self.is_float:
            quantisation = to[0], to[1] + np.iinfo(dtype).min
        outputs = [self.net.tensor((), dtype, quantisation, f"y{n}") for n in range(count)]
        return self.net.operator(operator, inputs, outputs, options, **fields)


def strides(down, across, padding, **more):
    return {"strideH": down, "strideW": across, "padding": padding, **more}


def convolution(c, channels=4, **options):
    return c("CONV_2D", [c.x(), *c.weights((6, 3, 2, channels))], "Conv2D", **options)


def depthwise(c, times, **options):
    inputs = [c.x(), *c.weights((1, 3, 3, 4 * times), 3)]
    return c("DEPTHWISE_CONV_2D", inputs, "DepthwiseConv2D", depthMultiplier=times, **options)


def transposed(c, size, shape, **options):
    x, (weights, bias) = c.x(), c.weights((3, size, size, 4))
    return c("TRANSPOSE_CONV", [[2, *shape, 3], weights, x, bias], "TransposeConv", **options)


def pool(c, operator, **options):
    return c(operator, [c.x()], "Pool2D", keeps=True, filterHeight=3, filterWidth=2, **options)


def best(c):
    x = c.x((3, 2, 100))
    outputs = [c.net.tensor((), c.dtype, c.first, "best"), c.net.tensor((), "int32", name="at")]
    return c.net.operator("TOPK_V2", [x, np.int32(7)], outputs)


def sparse_weights(c):
    matrix = c.numbers((9, 2, 2)) * (c.random.random((9, 2, 1)) < 0.5)
    weights = c.net.operator(
        "DENSIFY", [c.net.sparse(matrix.reshape(9, 4), 2)], c.net.tensor((9, 4))
    )
    return c("MUL", [c.x(), weights], "Mul")


def moved(operator, *more, options=None, shape=IMAGE, **fields):
    return lambda c: c(operator, [c.x(shape), *more], options, keeps=True, **fields)


def resized(operator, options):
    ways = {
        "": {},
        " by corners": {"alignCorners": True},
        " by centres": {"halfPixelCenters": True},
    }
    return {
        f"{operator} to {size}{name}": moved(operator, size, options=options, **way)
        for name, way in ways.items()
        for size in ([14, 18], [5, 13])
    }


def unary(operator, options=None, to=None, **fields):
    return lambda c: c(operator, [c.x()], options, to=to, **fields)


def binary(operator, options=None, to=None, **fields):
    return lambda c: c(operator, [c.x(), c.x((9, 1))], options, to=to, **fields)


def sliced(begin, end, steps, **masks):
    return moved("STRIDED_SLICE", begin, end, steps, options="StridedSlice", **masks)


EXACT = {
    "convolution": lambda c: convolution(c, **strides(2, 1, SAME, fusedActivationFunction=RELU6)),
    "dilated": lambda c: convolution(
        c, **strides(1, 1, VALID, dilationHFactor=2, dilationWFactor=3)
    ),
    "grouped": lambda c: convolution(c, 2, **strides(1, 2, SAME, fusedActivationFunction=RELU)),
    "depthwise": lambda c: depthwise(c, 1, **strides(2, 2, SAME)),
    "depthwise twice": lambda c: depthwise(c, 2, **strides(1, 1, SAME, dilationHFactor=2)),
    "transposed": lambda c: transposed(c, 3, (14, 18), **strides(2, 2, SAME)),
    "transposed to odd": lambda c: transposed(c, 4, (13, 26), **strides(2, 3, SAME)),
    "transposed valid": lambda c: transposed(c, 2, (20, 18), **strides(3, 2, VALID)),
    "dense": lambda c: c("FULLY_CONNECTED", [c.x(), *c.weights((5, 36))], "FullyConnected"),
    "dense rows": lambda c: c(
        "FULLY_CONNECTED", [c.x(), *c.weights((5, 4))], "FullyConnected", keepNumDims=True
    ),
    "max pool": lambda c: pool(c, "MAX_POOL_2D", **strides(2, 2, SAME)),
    "average pool": lambda c: pool(c, "AVERAGE_POOL_2D", **strides(2, 1, SAME)),
    "whole pools": lambda c: pool(c, "AVERAGE_POOL_2D", **strides(2, 3, VALID)),
    "add": binary("ADD", "Add", fusedActivationFunction=RELU),
    "sub": binary("SUB", "Sub"),
    "mul": binary("MUL", "Mul"),
    "prelu": binary("PRELU"),
    "leaky": unary("LEAKY_RELU", "LeakyRelu", alpha=0.1),
    **{
        name: unary(name) for name in ("RELU", "RELU6", "RELU_N1_TO_1", "RELU_0_TO_1", "HARD_SWISH")
    },
    "logistic": unary("LOGISTIC", to=(1 / 256, 0)),
    "tanh": unary("TANH", to=(1 / 128, 128)),
    "mean": lambda c: c("MEAN", [c.x(), [1, 2]], "Reducer", to=(0.004, 128), keepDims=True),
    "sum": lambda c: c("SUM", [c.x(), [-1]], "Reducer"),
    "reduce max": moved("REDUCE_MAX", [1, 3], options="Reducer"),
    "reduce min": moved("REDUCE_MIN", [0], options="Reducer", keepDims=True),
    "arg max": lambda c: c("ARG_MAX", [c.x(), [3]], "ArgMax", to="int64", outputType=4),
    "arg min": lambda c: c("ARG_MIN", [c.x(), [1]], "ArgMin", to="int32", outputType=2),
    "maximum": lambda c: c("MAXIMUM", [c.x(), c.x((4,), alike=True)], keeps=True),
    "minimum": lambda c: c("MINIMUM", [c.x(), c.x(alike=True)], keeps=True),
    "concatenation": lambda c: c(
        "CONCATENATION", [c.x(), c.x((2, 3, 9, 4), True)], "Concatenation", keeps=True, axis=-3
    ),
    "pack": lambda c: c(
        "PACK", [c.x((3, 4)), c.x((3, 4), True)], "Pack", keeps=True, axis=-1, valuesCount=2
    ),
    "unpack": moved("UNPACK", options="Unpack", count=4, axis=3, num=4),
    "split": lambda c: c("SPLIT", [np.int32(2), c.x()], "Split", keeps=True, count=3, numSplits=3),
    "split by sizes": moved(
        "SPLIT_V", [2, -1], np.int32(1), options="SplitV", count=2, numSplits=2
    ),
    "reshape": moved("RESHAPE", [-1, 21, 4]),
    "reshape by option": moved("RESHAPE", options="Reshape", newShape=[8, -1]),
    "transpose": moved("TRANSPOSE", [0, 3, 1, 2]),
    "squeeze": moved("SQUEEZE", options="Squeeze", shape=(1, 5, 1), squeezeDims=[-1]),
    "expand": moved("EXPAND_DIMS", [-2], shape=(3, 4)),
    "pad": moved("PAD", [[0, 0], [1, 2], [0, 3], [1, 0]]),
    "pad with": lambda c: c(
        "PADV2", [c.x((3, 4)), [[1, 0], [2, 2]], c.net.constant(c.numbers(1), c.first)], keeps=True
    ),
    "reflect": moved("MIRROR_PAD", [[0, 0], [3, 2], [1, 4], [0, 0]], options="MirrorPad", mode=0),
    "symmetric": moved("MIRROR_PAD", [[0, 0], [3, 2], [1, 4], [0, 0]], options="MirrorPad", mode=1),
    "slice": moved("SLICE", [0, 2, 1, 0], [1, -1, 5, 3]),
    "strided": sliced([0, -1, 1, 0], [0, 0, -2, 9], [1, -2, 3, 1], beginMask=1, endMask=3),
    "shrunk": sliced([1, -2], [2, 0], [1, 1], shrinkAxisMask=3),
    "ellipsis": sliced([0, 0, 1], [0, 0, 3], [1, 1, 1], ellipsisMask=1, newAxisMask=2),
    "gather": moved("GATHER", [[3, 0], [1, 1]], options="Gather", shape=(5, 4, 2), axis=1),
    "gather slices": moved("GATHER_ND", [[[1, 6], [0, 0], [1, 2]]]),
    "best": best,
    "reverse": moved("REVERSE_V2", [2]),
    "tile": moved("TILE", [1, 2, 1, 3]),
    "broadcast": moved("BROADCAST_TO", [2, 3, 4], shape=(3, 1)),
    "depth to space": moved("DEPTH_TO_SPACE", options="DepthToSpace", shape=EVEN, blockSize=2),
    "space to depth": moved("SPACE_TO_DEPTH", options="SpaceToDepth", shape=EVEN, blockSize=2),
    "space to batch": moved("SPACE_TO_BATCH_ND", [2, 3], [[1, 2], [0, 3]]),
    "batch to space": moved("BATCH_TO_SPACE_ND", [2, 3], [[1, 0], [2, 1]], shape=(12, 3, 4, 2)),
    "shape": unary("SHAPE", "Shape", "int32", outType=2),
    **resized("RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighbor"),
    **resized("RESIZE_BILINEAR", "ResizeBilinear"),
}
"""These give the very integers that LiteRT does, unless it computes them in floats."""
SIGNED_ONLY = {"squared difference": binary("SQUARED_DIFFERENCE")}
NEAR = {
    "softmax": unary("SOFTMAX", "Softmax", (1 / 256, 0), beta=0.7),
    "gelu": unary("GELU", "Gelu"),
    "quick gelu": unary("GELU", "Gelu", approximate=True),
    **{name: unary(name) for name in ("ABS", "ELU", "EXP")},
    "unit length": unary("L2_NORMALIZATION", "L2Norm", (1 / 128, 128)),
    "log softmax": unary("LOG_SOFTMAX", to=(1 / 16, 255)),
    "matrices": lambda c: c("BATCH_MATMUL", [c.x(), c.x((7, 5, 4))], "BatchMatMul", adjY=True),
}
FLOATS = {
    **{
        name: unary(name)
        for name in ("CEIL", "COS", "FLOOR", "NEG", "ROUND", "SIGN", "SIN", "SQUARE")
    },
    **{name: lambda c, name=name: c(name, [c.positive()]) for name in ("LOG", "RSQRT", "SQRT")},
    **{name: binary(name) for name in ("FLOOR_DIV", "FLOOR_MOD")},
    **{
        name: binary(name, to="bool")
        for name in ("EQUAL", "NOT_EQUAL", "GREATER", "GREATER_EQUAL", "LESS", "LESS_EQUAL")
    },
    **{
        name: lambda c, name=name: c(name, [c.truths(), c.truths()], to="bool")
        for name in ("LOGICAL_AND", "LOGICAL_OR")
    },
    "not": lambda c: c("LOGICAL_NOT", [c.truths()], to="bool"),
    "select rows": lambda c: c("SELECT", [c.truths(2), c.x(), c.x()]),
    "select": lambda c: c("SELECT_V2", [c.truths(4), c.x(), c.x((9, 1))]),
    "div": binary("DIV", "Div"),
    "pow": lambda c: c("POW", [c.positive(), c.x((4,))]),
    "add several": lambda c: c("ADD_N", [c.x(), c.x(), c.x()]),
    "product": lambda c: c("REDUCE_PROD", [c.x(), [3]], "Reducer"),
    "cast": unary("CAST", to="int32"),
    "fill": lambda c: c("FILL", [[2, 3], c.x(())]),
    "range": lambda c: (c.x(), c("RANGE", [*map(np.int32, (9, -4, -3))], to="int32"))[1],
    "response": unary(
        "LOCAL_RESPONSE_NORMALIZATION",
        "LocalResponseNormalization",
        radius=1,
        bias=2.0,
        alpha=0.3,
        beta=0.6,
    ),
    "sparse weights": sparse_weights,
    "half weights": lambda c: c(
        "MUL",
        [c.x(), c.net.operator("DEQUANTIZE", [np.float16([1.5, -2, 0.1, 3])], c.net.tensor((4,)))],
        "Mul",
    ),
}
CONVERSIONS = {
    "halves": lambda c: c(
        "QUANTIZE", [c.x(array=np.arange(-9, 9, dtype="f4") / 8)], to=(0.25, 128)
    ),
    "dequantise": unary("DEQUANTIZE", to="float32"),
    "quantise": lambda c: c("QUANTIZE", [c.x(array=c.random.normal(0, 2, IMAGE).astype("f4"))]),
    "rescale": unary("QUANTIZE"),
    "from u8": lambda c: c(
        "QUANTIZE", [c.net.operator("QUANTIZE", [c.x()], c.net.tensor(IMAGE, "uint8", (0.04, 99)))]
    ),
}
CASES = [
    *(("float32", name, build) for name, build in (EXACT | SIGNED_ONLY | NEAR | FLOATS).items()),
    *(("int8", name, build) for name, build in (EXACT | SIGNED_ONLY | NEAR | CONVERSIONS).items()),
    *(("uint8", name, build) for name, build in (EXACT | CONVERSIONS).items()),
]


def built(dtype, build, folder):
    case = Case(dtype, seed=len(dtype))
    outputs = build(case)
    return case.net.save(folder / "net.tflite", outputs), case.given


@pytest.mark.parametrize(("dtype", "name", "build"), CASES, ids=[f"{d} {n}" for d, n, _ in CASES])
def test_an_operator(tmp_path, dtype, name, build):
    path, given = built(dtype, build, tmp_path)
    networks.assert_compiled(path, given)
    found = px.load(path, backend="reference").run(given)
    # The reference kernel leaves out the last channel of a response's window. No other does.
    usual = open_network(path).session(1).run(given) if name == "response" else None
    for port, expected in (usual or reference(path, given)).items():
        if expected.dtype.kind == "f":
            networks.assert_close(found[port], expected, 1e-5)
        else:
            is_exact = name not in NEAR and not (dtype == "uint8" and "BILINEAR" in name)
            np.testing.assert_allclose(found[port], expected, 0, 0 if is_exact else 1, strict=True)


def test_every_operator_that_is_claimed_has_a_case():
    used = set()
    for dtype, _, build in CASES:
        build(case := Case(dtype, 0))
        used |= {code.builtinCode for code in case.net.codes}
    assert used == {getattr(BuiltinOperator, name) for name in OPERATORS if CUSTOM not in name}


def test_dynamic_range_quantisation_is_left_to_litert(tmp_path):
    """Floats would be closer to the original network, but 1% away from what LiteRT gives."""
    case = Case("float32", 0)
    weights = case.net.constant(case.random.integers(-127, 127, (5, 4), "i1"), (0.01, 0))
    path = case.net.save(tmp_path / "net.tflite", case("FULLY_CONNECTED", [case.x(), weights]))
    obstacle = import_alone(open_network(path), {"x0": IMAGE})[1].obstacle
    assert "FULLY_CONNECTED on floats with 8-bit weights" in obstacle
    expected = open_network(path).session(1).run(case.given)["y0"]
    np.testing.assert_array_equal(px.load(path).run(case.given)["y0"], expected)
