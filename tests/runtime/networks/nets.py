"""Small ONNX networks with random weights, in the shapes that real ones have."""

import numpy as np

from tests import networks

END = 2**63 - 1


class Net:
    """Builds a network from the input `x`, a node at a time. Arrays and lists become weights."""

    def __init__(self):
        self.nodes, self.weights, self.random = [], {}, np.random.default_rng(0)

    def __call__(self, operator, *inputs, parts=0, **attributes):
        """With `parts`, it has that many outputs."""
        names = [each if isinstance(each, str) else self.weight(each) for each in inputs]
        own = f"t{len(self.nodes)}"
        self.nodes.append(
            (operator, names, [f"{own}.{n}" for n in range(parts)] or own, attributes)
        )
        return self.nodes[-1][2]

    def weight(self, value):
        array = np.asarray(value)
        name = f"w{len(self.weights)}"
        self.weights[name] = array.astype(np.float32) if array.dtype.kind == "f" else array
        return name

    def filters(self, *shape):
        """Of a size that keeps a signal as strong as it was."""
        return self.random.normal(0, (2 / np.prod(shape[1:])) ** 0.5, shape)

    def conv(self, x, size, stride=1, filters=1, operator="Conv", **more):
        return self(operator, x, self.filters(filters, 1, size, size), strides=[stride] * 2, **more)

    def layer(self, x, inputs, outputs, size=1, stride=1, groups=1, then=None):
        """A padded convolution with a bias, and `then` an activation."""
        weights, bias = (
            self.filters(outputs, inputs // groups, size, size),
            self.filters(outputs) / 9,
        )
        x = self("Conv", x, weights, bias, strides=[stride] * 2, pads=[size // 2] * 4, group=groups)
        if then == "SiLU":
            return self("Mul", x, self("Sigmoid", x))
        return self(then, x) if then else x

    def side(self, x, axis):
        return self("Unsqueeze", self("Gather", self("Shape", x), axis), [0])

    def save(self, folder, output, shape=("n", 1, "h", "w")):
        ports = {"x": shape}, {output: None}
        return networks.save_onnx(folder / "net.onnx", self.nodes, *ports, self.weights)


def random_layer(net, x, choose):
    size, stride, pads = (
        choose([1, 2, 3, 5]),
        choose([1, 1, 2, 3]),
        [choose([0, 1]) for _ in "tlbr"],
    )
    padding = choose([{"pads": pads}, {"pads": pads}, {"auto_pad": "SAME_UPPER"}])
    pool = {"kernel_shape": [size + 1] * 2, "strides": [stride] * 2, "pads": pads}
    scale = choose([0.3, 0.5, 0.7, 1.1, 1.5, 2.0])
    layers = [
        lambda: net.conv(x, size, stride, **padding),
        lambda: net.conv(x, size, stride, dilations=[2, 3], pads=pads),
        lambda: net.conv(x, size, stride, operator="ConvTranspose", **padding),
        lambda: net.conv(x, size, 2, operator="ConvTranspose", output_padding=[1, 0]),
        lambda: net(choose(["MaxPool", "AveragePool"]), x, ceil_mode=choose([0, 1]), **pool),
        lambda: net("Resize", x, "", [1, 1, scale, 1 / scale]),
        lambda: net("Pad", x, [0, 0, size, 0, 0, 0, -1, stride]),
        lambda: net("Slice", x, [size, -90], [choose([END, -3, 100]), END], [2, -1], [stride, 1]),
        lambda: net("Slice", x, [-size], [choose([-END, 4])], [3], [-stride]),
        lambda: net("Concat", x, net("Sigmoid", x), axis=choose([2, 3])),
        lambda: net("Transpose", x, perm=[0, 1, 3, 2]),
        lambda: net("Tile", x, [1, 1, 2, 1]),
    ]
    return choose(layers)()


def detector(net):
    """Three scales in one row, with a grid made from each one's shape, as YOLO exports it."""
    rows, x = [], "x"
    for _ in range(3):
        x = net.conv(x, 3, 2, pads=[1] * 4)
        height, width = (net("Cast", net("Gather", net("Shape", x), i), to=1) for i in (2, 3))
        columns = net("Reshape", net("Range", 0.0, width, 1.0), [1, -1])
        target = net("Concat", net.side(net("Range", 0.0, height, 1.0), 0), net.side(x, 3), axis=0)
        ones = net("Expand", [1], net("Shape", target)) if rows else net.weight([1, 1])
        grid = net("Expand", columns, net("Where", net("Equal", target, [-1]), ones, target))
        flat = net("Concat", net.side(x, 0), [6], [-1], axis=0)
        scores = net("Reshape", net.conv(x, 1, filters=6), flat)
        rows.append(net("Add", scores, net("Reshape", grid, [-1])))
    return net("Concat", *rows, axis=2)


def back_to_the_input_size(net):
    small = net.conv(net.conv("x", 3, 2), 3, 2)
    first = net("Slice", net("Shape", small), [0], [2])
    sizes = net("Concat", first, net("Slice", net("Shape", "x"), [2], [END]), axis=0)
    return net("Resize", small, "", "", sizes)


def padded_to_a_multiple(net):
    missing = [net("Mod", net("Neg", net.side("x", axis)), [32]) for axis in (2, 3)]
    padded = net("Pad", "x", net("Concat", [0] * 6, *missing, axis=0))
    return net("DepthToSpace", net("SpaceToDepth", padded, blocksize=8), blocksize=2)


def scaled_by_arithmetic(net):
    sides = net("Cast", net("Slice", net("Shape", "x"), [2], [4]), to=1)
    scaled = net("Cast", net("Floor", net("Mul", sides, 0.6)), to=7)
    return net("Resize", "x", "", "", net("Concat", [1, 1], net("Div", scaled, 2), axis=0))


def best_few(net):
    flat = net("Flatten", net.conv("x", 8, 8))
    return net("TopK", flat, net("Min", net.side(flat, 1), [300]), parts=2)[0]


def mobile(net):
    """As MobileNetV3: inverted residuals, with squeezing and excitation."""
    x = net.layer("x", 3, 8, 3, 2, then="HardSwish")
    for size, stride in ((3, 1), (5, 2)):
        wide = net.layer(net.layer(x, 8, 24, then="Relu"), 24, 24, size, stride, 24, "HardSwish")
        squeezed = net.layer(net("GlobalAveragePool", wide), 24, 6, then="Relu")
        narrow = net.layer(net("Mul", wide, net.layer(squeezed, 6, 24, then="HardSigmoid")), 24, 8)
        x = net("Add", x, narrow) if stride == 1 else net("Clip", narrow, 0.0, 6.0)
    features = net("Flatten", net("GlobalAveragePool", x))
    return net("Softmax", net("Gemm", features, net.filters(5, 8), net.filters(5), transB=1))


def yolo(net):
    """As YOLOv8: split blocks, a pyramid of pools, a neck, and distributions over distances."""
    fine = net.layer("x", 3, 8, 3, 2, then="SiLU")
    kept, passed = net("Split", net.layer(fine, 8, 16, 3, 2, then="SiLU"), [8, 8], parts=2, axis=1)
    pools = [net("Add", passed, net.layer(passed, 8, 8, 3, then="LeakyRelu"))]
    for _ in range(2):
        pools.append(net("MaxPool", pools[-1], kernel_shape=[5, 5], pads=[2] * 4))
    coarse = net.layer(net("Concat", kept, *pools, axis=1), 32, 8, then="SiLU")
    larger = net("Resize", coarse, "", [1.0, 1, 2, 2], mode="nearest")
    heads = net.layer(net("Concat", larger, fine, axis=1), 16, 19), net.layer(coarse, 8, 19)
    rows = net("Concat", *(net("Reshape", head, [0, 19, -1]) for head in heads), axis=2)
    bins = net("Reshape", net("Slice", rows, [0], [16], [1]), [0, 4, 4, -1])
    shares = net("Softmax", net("Transpose", bins, perm=[0, 2, 1, 3]), axis=1)
    sides = net("Reshape", net("Conv", shares, np.arange(4.0).reshape(1, 4, 1, 1)), [0, 4, -1])
    return net("Concat", sides, net("Sigmoid", net("Slice", rows, [16], [END], [1])), axis=1)


def unet(net):
    """Down twice, and up by a transposed convolution and by interpolation."""
    pool = {"kernel_shape": [2, 2], "strides": [2, 2]}
    first = net.layer(
        net("Pad", "x", [0, 0, 2, 2, 0, 0, 2, 2], mode="reflect"), 3, 6, 3, then="Relu"
    )
    second = net.layer(net("MaxPool", first, **pool), 6, 10, 3, then="Relu")
    third = net.layer(net("AveragePool", second, **pool), 10, 12, 3, then="Relu")
    x = net("ConvTranspose", third, net.filters(12, 10, 2, 2), net.filters(10), strides=[2, 2])
    x = net.layer(net("Concat", x, second, axis=1), 20, 6, 3, then="Relu")
    x = net("Add", net("Resize", x, "", [1.0, 1, 2, 2], mode="linear"), first)
    return net.layer(net("Slice", x, [2, 2], [-2, -2], [2, 3]), 6, 2, then="Sigmoid")


def shuffle(net):
    """As ShuffleNet, with its batch normalisations left in."""
    x = net.layer("x", 3, 12, 3, 2, then="Relu")
    for _ in range(2):
        kept, passed = net("Split", x, parts=2, axis=1)
        passed = net.layer(net.layer(passed, 6, 6, groups=2), 6, 6, 3, groups=6)
        passed = net("BatchNormalization", passed, *net.random.uniform(0.5, 2, (4, 6)))
        x = net("Concat", kept, net("PRelu", passed, net.filters(6, 1, 1)), axis=1)
        sides = net("Slice", shape := net("Shape", x), [2], [4])
        grouped = net("Reshape", x, net("Concat", net.side(x, 0), [2, 6], sides, axis=0))
        x = net("Reshape", net("Transpose", grouped, perm=[0, 2, 1, 3, 4]), shape)
    return net("MatMul", net("ReduceMean", x, axes=[2, 3], keepdims=0), net.filters(12, 4))


def signal(net):
    """One-dimensional convolutions along the rows, and grouped transposed ones."""
    x = net("Conv", net("Reshape", "x", [0, 6, -1]), net.filters(4, 3, 5), dilations=[3], group=2)
    x = net("InstanceNormalization", x, net.filters(4), net.filters(4))
    options = {"strides": [3], "dilations": [2], "pads": [4, 1], "group": 2, "output_padding": [1]}
    return net("Tanh", net("ConvTranspose", x, net.filters(4, 3, 3), net.filters(6), **options))


def segnet(net):
    """Up again to the places that a pool noted."""
    pool = {"kernel_shape": [2, 2], "strides": [2, 2]}
    best, places = net("MaxPool", net.layer("x", 3, 4, 3, then="Relu"), parts=2, **pool)
    return net.layer(net("MaxUnpool", net.layer(best, 4, 4), places, **pool), 4, 2, 3)
