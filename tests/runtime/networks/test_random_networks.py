"""Random stacks of the blocks that vision networks have, in C, against their own runtimes."""

import os
import random

import numpy as np
import pytest

import pixloom as px
from tests import networks
from tests.runtime.networks.nets import END, Net
from tests.tflite import Tflite, reference

SEEDS = [
    pytest.param(seed, marks=[pytest.mark.long] * (seed > 1))
    for seed in range(max(int(os.environ.get("PIXLOOM_FUZZ", 0)) // 10, 8))
]
WIDTHS = [1, 2, 3, 6, 8, 12, 17, 24, 40]


def divisor(number, choose):
    return choose([each for each in range(1, number + 1) if number % each == 0])


def onnx_block(net, x, channels, choose):
    """The result, and its number of channels. No block makes an image of 1×1 smaller."""
    wanted, size, stride = choose(WIDTHS), choose([1, 3, 3, 5]), choose([1, 1, 2, 3])
    groups, then = divisor(channels, choose), choose([None, "Relu", "SiLU", "HardSwish", "Tanh"])
    shape, window = net("Shape", x), {"strides": [stride] * 2, "pads": [size // 2] * 4}

    def convolution():
        outputs = groups * choose([1, 2, 3])
        return net.layer(x, channels, outputs, size, stride, groups, then), outputs

    def transposed():
        weights = net.filters(channels, 2, size, size)
        return net("ConvTranspose", x, weights, group=groups, **window), 2 * groups

    def shuffle():
        parts = net.side(x, 0), [groups, channels // groups], net("Slice", shape, [2], [4])
        grouped = net("Reshape", x, net("Concat", *parts, axis=0))
        return net("Reshape", net("Transpose", grouped, perm=[0, 2, 1, 3, 4]), shape), channels

    def split():
        twice = net.layer(x, channels, 2 * wanted)
        kept, passed = net("Split", twice, parts=2, axis=1)
        return net("Concat", net.layer(passed, wanted, 3, size), kept, axis=1), wanted + 3

    def group_normalisation():
        grouped, gains = net("Reshape", x, [0, groups, -1]), np.ones(groups)
        even = net("InstanceNormalization", grouped, gains, gains, epsilon=0.1)
        return net("Reshape", even, shape), channels

    def dense():
        rows = net("MatMul", net("Transpose", x, perm=[0, 2, 3, 1]), net.filters(channels, wanted))
        return net("Transpose", rows, perm=[0, 3, 1, 2]), wanted

    def pixel_shuffle():
        wide = net.layer(x, channels, 2 * stride**2)
        return net("DepthToSpace", wide, blocksize=stride, mode=choose(["CRD", "DCR"])), 2

    def heads():
        levels = (net.layer(x, channels, 6), net.layer(x, channels, 3, 3, 2))
        rows = (net("Reshape", net("Transpose", h, perm=[0, 2, 3, 1]), [0, -1, 3]) for h in levels)
        return net("Unsqueeze", net("Softmax", net("Concat", *rows, axis=1), axis=2), [1]), 1

    def gate():
        pooled = net(choose(["GlobalAveragePool", "GlobalMaxPool"]), x)
        return net("Mul", x, net.layer(pooled, channels, channels, then="Sigmoid"))

    def pyramid():
        small = net.layer(x, channels, channels, 3, 2)
        return net("Add", x, net("Resize", small, "", "", shape, mode=choose(["linear", "cubic"])))

    alike = [
        gate,
        pyramid,
        lambda: net("Add", x, net.layer(x, channels, channels, size, 1, groups, then)),
        lambda: net(choose(["MaxPool", "AveragePool"]), x, kernel_shape=[size] * 2, **window),
        lambda: net("Resize", x, "", [1.0, 1, 2, choose([1.5, 3])]),
        lambda: net("Pad", x, [0, 0, 1, size, 0, 0, 2, 0], mode=choose(["constant", "edge"])),
        lambda: net("Slice", x, [0, -1], [END, -END], [2, 3], [stride, -1]),
        lambda: net("Softmax", x, axis=choose([1, 2, 3])),
        lambda: net("Max", x, net("ReduceMean", x, axes=[choose([1, 2, 3])])),
    ]
    others = [transposed, shuffle, split, group_normalisation, dense, pixel_shuffle, heads]
    block = choose([*alike, *others, *[convolution] * 5])
    return (block(), channels) if block in alike else block()


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_onnx_network(tmp_path, seed):
    net, x, choose = Net(), "x", random.Random(seed).choice
    shape = (choose([1, 2]), channels := choose([1, 3, 16]), choose(range(7, 24)), 19 + seed % 20)
    for _ in range(4):
        x, channels = onnx_block(net, x, channels, choose)
    path = net.save(tmp_path, x, choose([shape, ("n", shape[1], "h", "w")]))
    networks.assert_compiled(path, inputs := {"x": net.random.normal(size=shape).astype("f4")})
    found = px.load(path, threads=2).run(inputs)[x]
    networks.assert_close(found, networks.onnx_runtime(path, inputs))
    np.testing.assert_array_equal(found, px.load(path, backend="reference").run(inputs)[x])


class Bytes:
    """Builds a TFLite network of 8-bit tensors, whose scales keep its signal in range."""

    def __init__(self, dtype, seed):
        self.net, self.dtype = Tflite(), np.dtype(dtype)
        self.random, self.choose = np.random.default_rng(seed), random.Random(seed).choice
        self.scales = {}

    def quantisation(self):
        middle = np.iinfo(self.dtype).min + 128
        return self.random.uniform(0.02, 0.05), middle + self.choose([-128, -30, 0, 9])

    def __call__(self, operator, inputs, options=None, to=None, **fields):
        result = self.net.tensor((), self.dtype, to := to or self.quantisation())
        self.scales[result] = to
        return self.net.operator(operator, inputs, result, options, **fields)

    def weights(self, x, shape, axis=0):
        """With their bias. Those of s8 have a scale for each output."""
        count, is_signed = shape[axis], self.dtype == np.int8
        scales = self.random.uniform(0.01, 0.02, count if is_signed else 1).astype("f4")
        scales /= np.sqrt(np.prod(shape) // count, dtype="f4")
        zero = 0 if is_signed else self.choose([120, 128, 135])
        numbers = self.random.integers(-127, 128, shape) + (0 if is_signed else 128)
        units = scales * np.float32(self.scales[x][0])
        return (
            self.net.constant(numbers.astype(self.dtype), (scales, zero, axis)),
            self.net.constant(self.random.integers(-999, 999, count, "i4"), (units, 0)),
        )

    def layer(self, x, inputs, outputs, size=1, stride=1, to=None):
        """Depthwise if it has no `inputs`."""
        shape = (outputs, size, size, inputs) if inputs else (1, size, size, outputs)
        names = ("CONV_2D", "Conv2D") if inputs else ("DEPTHWISE_CONV_2D", "DepthwiseConv2D")
        fields = {"strideH": stride, "strideW": stride} | ({} if inputs else {"depthMultiplier": 1})
        operands = [x, *self.weights(x, shape, 0 if inputs else 3)]
        then = self.choose([0, 0, 1, 3])
        return self(names[0], operands, names[1], to, fusedActivationFunction=then, **fields)

    def block(self, x, channels):
        """The result, and its number of channels."""
        choose, own = self.choose, self.scales[x]
        wanted, size, stride = choose(WIDTHS), choose([1, 3, 3, 5]), choose([1, 1, 2])
        shares = 1 / 256, np.iinfo(self.dtype).min
        pool = {"filterHeight": size, "filterWidth": 2, "strideH": stride, "strideW": stride}

        def gated(by):
            return self("MUL", [x, self("LOGISTIC", [by], to=shares)], "Mul"), channels

        def joined():
            parts = [self.layer(x, channels, wanted, size, to=own), x]
            return self("CONCATENATION", parts, "Concatenation", own, axis=3), channels + wanted

        def mean():
            return self("MEAN", [x, [1, 2]], "Reducer", keepDims=True)

        blocks = [
            *[lambda: (self.layer(x, channels, wanted, size, stride), wanted)] * 4,
            *[lambda: (self.layer(x, 0, channels, size, stride), channels)] * 2,
            lambda: (self("ADD", [x, self.layer(x, channels, channels)], "Add"), channels),
            lambda: gated(x),
            lambda: gated(self.layer(mean(), channels, channels)),
            joined,
            lambda: (self(choose(["HARD_SWISH", "RELU6"]), [x]), channels),
            lambda: (self("MAX_POOL_2D", [x], "Pool2D", own, **pool), channels),
            lambda: (self("AVERAGE_POOL_2D", [x], "Pool2D", own, **pool), channels),
            lambda: (self("PAD", [x, [[0, 0], [0, 1], [2, 1], [0, 3]]], to=own), channels + 3),
            lambda: (self("RESIZE_NEAREST_NEIGHBOR", [x, [14, 9]], to=own), channels),
        ]
        return choose(blocks)()


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_quantised_tflite_network(tmp_path, seed):
    built = Bytes("uint8" if seed % 3 == 1 else "int8", seed)
    shape = (1, built.choose(range(7, 24)), 9 + seed % 20, channels := built.choose([1, 3, 16]))
    x = built.net.input(shape, built.dtype, quantisation := built.quantisation(), name="x")
    built.scales[x] = quantisation
    for _ in range(5):
        x, channels = built.block(x, channels)
    inputs = {"x": built.random.integers(0, 256, shape).astype(built.dtype)}
    networks.assert_compiled(path := built.net.save(tmp_path / "net.tflite", x), inputs)
    (found,), (expected,) = px.load(path).run(inputs).values(), reference(path, inputs).values()
    np.testing.assert_array_equal(found, expected, strict=True)
