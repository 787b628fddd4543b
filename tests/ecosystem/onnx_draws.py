"""Draws small ONNX models at random. Each function of FAMILIES takes a Graph, and returns the model's outputs."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

BATCH = 2
EDGES = [0, -0.0, 0.5, -0.5, 1, -1, 1.5, -1.5, 2.5, -2.5, 3, -3, 7, 1e-3, -0.04, 1e-20, 20, -20, 100, -100, 1e20, -1e20]
INTEGERS = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64]


class Graph:
    def __init__(self, random, opset=None):
        self.random, self.opset = random, opset or int(random.choice([7, 9, 10, 11, 12, 13, 17, 18, 19, 21]))
        self.nodes, self.weights, self.inputs = [], [], {}

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def between(self, least, most, count=None):
        return self.random.integers(least, most + 1, count).tolist()

    def noise(self, *shape):
        return self.random.uniform(-1, 1, shape).astype(np.float32)

    def since(self, opset):
        self.opset = max(self.opset, opset)

    def data(self, values):
        name = f"x{len(self.inputs)}"
        self.inputs[name] = values
        return name

    def sample(self, *shape):
        return self.data(self.noise(BATCH, *shape))

    def named(self, value):
        """A list becomes int64, and a float becomes float32."""
        if isinstance(value, str):
            return value
        values = np.asarray(value, np.float32 if type(value) is float else None)
        self.weights.append(numpy_helper.from_array(values, f"w{len(self.weights)}"))
        return self.weights[-1].name

    def __call__(self, operator, *inputs, outputs=1, **attributes):
        names = [f"{operator}_{len(self.nodes)}_{port}" for port in range(outputs)]
        self.nodes.append(helper.make_node(operator, list(map(self.named, inputs)), names, **attributes))
        return names if outputs > 1 else names[0]

    def listed(self, operator, data, since, key, values, **attributes):
        """For a list that is an attribute before an opset, and an input from then on."""
        if self.opset >= since:
            return self(operator, data, values, **attributes)
        return self(operator, data, **{key: values}, **attributes)

    def cast(self, value, *types):
        for each in types:
            value = self("Cast", value, to=helper.np_dtype_to_tensor_dtype(np.dtype(each)))
        return value

    def edges(self):
        """A Dataset holds finite values only, so the model divides its way to the others."""
        values = np.float32([*EDGES, 1, -1, 0])
        return self("Div", self.data(np.stack([values, -values])), np.float32([1] * len(EDGES) + [0] * 3))

    def model(self, outputs):
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), ["batch", *x.shape[1:]])
            for name, x in self.inputs.items()
        ]
        ports = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self.nodes, "drawn", inputs, ports, self.weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)], ir_version=10)


def curves(g):
    g.since(20)
    x = g.edges()
    plain = """Abs Neg Sqrt Reciprocal Exp Log Erf Floor Ceil Round Relu Sigmoid Tanh Softplus Softsign HardSwish Mish
    Selu Clip"""
    alpha, beta = g.pick(0.3, 1.0, 2.5), g.pick(-0.5, 0.0, 0.7)
    return [
        *(g(name, x) for name in plain.split()),
        # At minus infinity ONNX Runtime gives NaN for these, and we give the limit.
        g("Gelu", g("Clip", x, -3e38)),
        g("LeakyRelu", g("Clip", x, -3e38) if beta == 0 else x, alpha=beta),
        *(g(name, g("Clip", x, -100.0, 100.0)) for name in ("Sin", "Cos", "Tan")),
        *(g(name, x, alpha=alpha) for name in ("Elu", "Celu")),
        g("ThresholdedRelu", x, alpha=beta),
        g("Sign", g("Where", g("IsNaN", x), 0.0, x)),
        g("Selu", x, alpha=alpha, gamma=2.0),
        g("HardSigmoid", x, alpha=alpha, beta=beta),
        g("Gelu", x, approximate="tanh"),
        g("Clip", x, beta),
        g("Clip", x, beta, g.pick(-1.0, 2.0)),
    ]


def pairs(g):
    g.since(16)
    x = g.edges()
    others = g.random.permutation(np.float32([*EDGES, np.inf, -np.inf, 2]))
    y = g.pick(others, others[0], g("Gather", x, g.random.permutation(len(others)), axis=1))
    a, b = g.pick((x, y), (y, x))
    tests = [g(name, a, b) for name in ("Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual")]
    tests += [g("And", *tests[::3]), g("Or", *tests[:2]), g("Not", tests[1]), g.cast(x, bool)]
    return [
        *(g(name, a, b) for name in ("Add", "Sub", "Mul", "Div", "Pow", "Min", "Max", "Sum", "Mean")),
        *(g.cast(test, np.float32) for test in tests),
        g("Where", tests[1], a, b),
        g("PRelu", x, np.clip(others, -5, 5)),
    ]


def remainders(g):
    g.since(10)
    x = g.data(np.float32(g.between(-40, 40, (BATCH, 200)) * g.random.choice([0.1, 0.25, 1e4, 1e9, 1e30], 200)))
    divisors = np.float32(g.random.choice([-3, -0.75, 0.1, 0.3, 2, np.pi, 1000.1, np.inf, 0], 200))
    return [g("Mod", x, g.pick(divisors, divisors[0]), fmod=1), g("Mod", divisors, x, fmod=1)]


def casts(g):
    g.since(13)
    halves = [2049, 2051, 0.1, 1.00048828125, 65519, 65520, -7e4, 1e-6, 3e-8, 2.98e-8, -6.1e-5, 1e20]
    reals = np.float32([*halves, *(g.noise(40) * 10 ** g.random.uniform(-8, 5, 40))])
    whole = np.int64([-32769, -129, -128, -1, 0, 127, 128, 255, 256, 300, 32768, 65536, *g.between(-99999, 99999, 40)])
    small = np.float32([-2.5, -1, -0.5, 0, 0.5, 0.99, 1.5, 127.9, *g.noise(44) * 100])
    zero = g.data(np.zeros((BATCH, len(reals)), np.float32))
    outputs = []
    for values, types in ((reals, [np.float16, np.float64]), (whole, [*INTEGERS, bool]), (small, [np.int8, np.int64])):
        for source in (values, g.data(np.stack([values, values[::-1]]))):
            outputs += [g.cast(source, each, np.float32) for each in types]
            if values is reals:
                outputs.append(g.cast(g("Cast", source, to=TensorProto.BFLOAT16), np.float32))
                # What rounding took away, enlarged until the comparison sees it.
                outputs += [g("Mul", g("Div", g("Sub", each, source), source), 1e4) for each in outputs[-3::2]]
    return [g("Add", zero, each) for each in outputs]


def constants(g):
    g.since(14)
    tens, tenths = np.float32(g.between(1, 10, 20)) * 10, np.float32(g.between(1, 30, 20)) / 10
    whole = g.pick(np.int32, np.int64)
    a, b = whole(g.between(-50, 50, 20)), whole(g.random.choice([-7, -2, 1, 3, 5], 20))
    narrow = g.pick(np.int8, np.uint8, np.int32)
    large = (np.iinfo(narrow).max - np.int64(g.between(0, 9, 20))).astype(narrow)
    results = [
        g("Floor", g("Mul", tens, tenths)),
        g("Ceil", g("Div", tens, tenths)),
        g("Floor", g("Mul", np.float64(tens), np.float64(tenths))),
        g("Sub", g("Add", tenths, 16777216.0), 16777216.0),
        g("Mul", g("Sub", np.float64(tenths) + 1e-9, np.float64(tenths)), np.float64(1e9)),
        g("Equal", g("Mul", g("Div", tenths, 3.0), 3.0), tenths),
        g("Round", g("Mul", tenths, 5.0)),
        g("Mod", tens, -tenths, fmod=1),
        g("Add", large, large),
        *(g(name, a, b) for name in ("Div", "Mul", "Min", "Mod")),
        g("Mod", a, b, fmod=1),
        g("Pow", a, np.abs(b) % 3),
        g("ReduceSum", g("Mul", g.sample(1), g("Floor", g("Range", 0.0, tenths[0], 0.1))), [1]),
    ]
    zero = g.data(np.zeros((BATCH, 20), np.float32))
    return [g("Add", zero, g.cast(each, np.float32)) for each in results]


def resizing(g):
    sides = g.pick(g.between(1, 30, 2), g.between(1, 9, 2), [28, 14])
    x, mode = g.sample(2, *sides), g.pick("nearest", "linear")
    scales = [g.pick(0.3, 0.5, 0.7, 1, 1.1, 1.5, 2, 3) for _ in sides]
    scales = np.float32(
        [1, 1, *(max(by, 1 if g.opset < 10 or side < 4 else 0) for by, side in zip(scales, sides, strict=True))]
    )
    if g.opset < 10:
        return [g.listed("Upsample", x, 9, "scales", scales, mode=mode)]
    if g.opset == 10:
        return [g("Resize", x, scales, mode=mode)]
    ways = ["half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners"]
    way = g.pick(*ways, *(["tf_half_pixel_for_nn"] if g.opset < 13 and mode == "nearest" else []))
    rounding = g.pick("floor", "ceil", "round_prefer_floor", "round_prefer_ceil")
    size = [scales]
    if way == "align_corners" or g.pick(True, False):
        planes = g("Slice", g("Shape", x), [0], [2])
        size = [np.float32([]), g("Concat", planes, g.pick(g.between(1, 40, 2), [32, 19]), axis=0)]
    return [g("Resize", x, np.float32([]), *size, mode=mode, coordinate_transformation_mode=way, nearest_mode=rounding)]


def window(g, size, most_padding):
    padding = g.pick("NOTSET", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")
    pads = {"pads": [g.between(0, most) for most in most_padding * 2]} if padding == "NOTSET" else {}
    # Runtimes differ on SAME with a stride beyond the window.
    strides = [g.between(1, each if "SAME" in padding else 3) for each in size]
    return {"auto_pad": padding, "strides": strides, **pads}


def convolutions(g):
    sides, groups = g.between(5, 9, g.pick(1, 2)), g.pick(1, 2)
    size = g.between(1, 3, len(sides))
    settings = window(g, size, [2] * len(sides))
    if "SAME" not in settings["auto_pad"]:
        settings["dilations"] = g.between(1, 2, len(sides))
    x, weights = g.sample(2 * groups, *sides), g.noise(2 * groups, 2, *size)
    extras = [g.between(0, stride - 1) for stride in settings["strides"]]
    return [
        g("Conv", x, weights, g.noise(2 * groups), group=groups, **settings),
        g("ConvTranspose", x, weights, group=groups, output_padding=extras, **settings),
    ]


def pooling(g):
    sides = g.between(4, 9, g.pick(1, 2))
    size = g.between(1, 4, len(sides))
    settings = {"kernel_shape": size, **window(g, size, [each - 1 for each in size])}
    if g.opset >= 10:
        settings["ceil_mode"] = g.pick(0, 1)
    x = g.sample(2, *sides)
    pads = [0, 0, *g.between(0, 2, len(sides)), 0, 0, *g.between(0, 2, len(sides))]
    return [
        g("MaxPool", x, **settings),
        g("AveragePool", x, count_include_pad=g.pick(0, 1), **settings),
        g("GlobalMaxPool", g.listed("Pad", x, 11, "pads", pads)),
        g("GlobalAveragePool", x),
    ]


def moves(g):
    shape = g.between(1, 4, g.pick(1, 2, 3))
    axis = g.between(1, len(shape))
    length = shape[axis - 1] = g.between(3, 7)
    x, either = g.sample(*shape), axis - g.pick(0, len(shape) + 1) * (g.opset >= 11)
    indices = g.random.integers(-length, length, g.pick((), (1,), (5,), (2, 3), (70,)))
    start, end = g.pick((1, 99), (-2, 2**63 - 1), (-99, -1), (0, 2))
    outputs = [
        g("Gather", x, indices, axis=either),
        g("Transpose", x, perm=[0, *g.random.permutation(len(shape)) + 1]),
        g("Concat", x, g("Neg", x), axis=either),
        g("Tile", x, [1, *g.between(1, 2, len(shape))]),
        g("Reshape", x, [0, -1, length]),
        g("Flatten", g.listed("Unsqueeze", x, 13, "axes", [axis])),
        *g.listed("Split", x, 13, "split", [1, length - 1], axis=either, outputs=2),
    ]
    if g.opset < 10:
        return [*outputs, g("Slice", x, starts=[start], ends=[end], axes=[axis])]
    start, end, step = g.pick((start, end, g.pick(1, 2, 3)), (g.pick(99, -1), g.pick(0, -(2**63)), g.pick(-1, -2)))
    planes = g.sample(8, 2, 3)
    return [
        *outputs,
        g("Slice", x, [start], [end], [either], [step]),
        g("Expand", g("Reshape", x, [0, 1, -1]), [1, 3, 1]),
        g("DepthToSpace", planes, blocksize=2, **({"mode": g.pick("DCR", "CRD")} if g.opset >= 11 else {})),
    ]


def lookups(g):
    symbols = g.between(1, 6)
    indices = g.random.integers(-symbols, symbols, (BATCH, *g.pick((), (1,), (4,), (2, 3))))
    table = g.noise(symbols, *g.pick((), (3,), (2, 2)))
    return [g("Gather", table, g.cast(g.data(indices), g.pick(np.int32, np.int64)))]


def reductions(g):
    shape = g.between(1, 4, g.pick(1, 2, 3))
    x = g.data(np.float32(g.between(-2, 2, (BATCH, *shape))))  # with many ties
    shift = g.pick(0, len(shape) + 1) * (g.opset >= 11)
    axes = (g.random.permutation(len(shape))[: g.between(1, len(shape))] + 1 - shift).tolist()
    keep = g.pick(0, 1)
    mask = np.float32(g.random.choice([0, 0, -np.inf], shape))
    return [
        g.listed("ReduceSum", x, 13, "axes", axes, keepdims=keep),
        *(g.listed("Reduce" + name, x, 18, "axes", axes, keepdims=keep) for name in ("Mean", "Max", "Min", "L2")),
        g.cast(g("ArgMax", x, axis=axes[0], keepdims=keep), np.float32),
        *(g(name, g("Mul", x, 50.0), axis=axes[0]) for name in ("Softmax", "LogSoftmax")),
        g("Add", x, mask),
    ]


def layers(g):
    channels, rows, width = g.between(1, 4), g.between(1, 4), g.between(2, 5)
    x, flat, epsilon = g.sample(channels, rows, width), g.sample(width), g.pick(1e-5, 0.1)
    turned = g.pick(0, 1)
    weights = g.noise(3, width) if turned else g.noise(width, 3)
    scale, bias, mean = g.noise(3, channels)
    outputs = [
        g("Gemm", flat, weights, g.noise(*g.pick((), (1,), (3,), (1, 3))), transB=turned, alpha=0.5, beta=-2.0),
        g("MatMul", x, g.noise(*g.pick((width,), (width, 3), (channels, width, 2)))),
        g("MatMul", g.noise(*g.pick((rows,), (3, rows))), x),
        g("MatMul", x, g("Transpose", x, perm=[0, 1, 3, 2])),
        g("BatchNormalization", x, scale, bias, mean, scale + 1, epsilon=epsilon),
        g("InstanceNormalization", x, scale, bias, epsilon=0.1),
        g("Dropout", x),
        g("Add", g("MatMul", flat, g.noise(width, 3)), np.float32([0, -np.inf, 1])),
    ]
    if g.opset >= 17:
        row = g.pick((width,), (rows, width))
        outputs.append(g("LayerNormalization", x, g.noise(*row), g.noise(*row), axis=-len(row), epsilon=0.1))
    return outputs


def padding(g):
    g.since(19)
    shape = g.between(3, 5, g.pick(1, 2, 3))
    x, rank = g.sample(*shape), len(shape) + 1
    skipped = min(g.pick(1, 2), rank - 1)

    def pads(least):
        return [0 if axis % rank < skipped else g.between(least, 2) for axis in range(2 * rank)]

    return [
        *(g("Pad", x, pads(0), mode=mode) for mode in ("reflect", "edge", "wrap", "constant")),
        g("Pad", x, pads(-1), 0.7),
        g("Pad", x, g.between(0, 2, 2), "", [-1], mode="reflect"),
    ]


def gathers(g):
    g.since(13)
    height, width = g.between(2, 6, 2)
    x, pattern = g.sample(2, height, width), g.pick((3,), (4, 2), (9, 8))
    pixels = np.stack([g.random.integers(-side, side, pattern) for side in (height, width)], -1)
    picked = g("GatherND", g("Transpose", x, perm=[2, 3, 0, 1]), pixels)
    # Each row reads its own values out of those of the whole batch.
    rows = g("Range", np.int64(0), g("Gather", g("Shape", x), np.int64(0)), np.int64(1))
    own = g("Add", g("Mul", g("Unsqueeze", rows, [1]), [2 * height * width]), g.between(0, 2 * height * width - 1, 5))
    table = g("GatherElements", g.noise(height, 7), g.random.integers(-7, 7, (height, width)), axis=1)
    return [
        g("Transpose", picked, perm=[len(pattern), len(pattern) + 1, *range(len(pattern))]),
        g("Gather", g("Reshape", x, [-1]), own),
        g("Add", x, table),
    ]


def products(g):
    rows, depth, columns = g.between(1, 4, 3)
    stacks = [[g.pick(1, size) for size in (2, 3)] for _ in range(2)]
    left, right = g.sample(*stacks[0], rows, depth), g.sample(*stacks[1], depth, columns)
    return [
        g("MatMul", left, right),
        g("MatMul", left, g.noise(*stacks[1], depth, columns)),
        g("MatMul", g.noise(*stacks[0][1:], rows, depth), right),
    ]


def norms(g):
    g.since(23)
    x, flat = g.sample(6, 2, 3), g.sample(6)
    return [
        g("RMSNormalization", x, g.noise(*g.pick((3,), (1,))), epsilon=0.1),
        g("RMSNormalization", x, g.noise(2, 3), axis=2),
        g("GroupNormalization", x, g.noise(6), g.noise(6), num_groups=g.pick(1, 2, 6), epsilon=0.1),
        g("GroupNormalization", flat, g.noise(6), g.noise(6), num_groups=2, epsilon=0.1),
    ]


FAMILIES = {
    padding: 12,
    gathers: 6,
    products: 12,
    norms: 3,
    curves: 3,
    pairs: 8,
    remainders: 4,
    casts: 1,
    constants: 4,
    resizing: 60,
    convolutions: 15,
    pooling: 25,
    moves: 15,
    lookups: 10,
    reductions: 10,
    layers: 8,
}
