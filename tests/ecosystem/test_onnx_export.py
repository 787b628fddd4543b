import numpy as np
from models import ExportTest, in_runtime
from program import CPU, ROOT, XOR

VECTOR, SEQUENCE, IMAGE = [6], [5, 6], [4, 7, 6]
CURVES = """
identity sigmoid tanh relu leaky_relu softmax log_softmax elu softplus gelu silu gaussian lecun_tanh rational_sigmoid
"""

# The node `it` reads `data`, unless it names its inputs.
LAYERS = [
    *((shape, "Dense, units: 3") for shape in (VECTOR, SEQUENCE, IMAGE)),
    (VECTOR, "Dense, units: 3, use_bias: false"),
    (VECTOR, "Dense, units: 6, share: twin"),
    *((SEQUENCE, f"Activation, activation: {curve}") for curve in CURVES.split()),
    (
        IMAGE,
        "Convolution, filters: 6, groups: 2, size: [3, 2], stride: [2, 1], dilation: [1, 2], padding: [1, 0, 0, 2]",
    ),
    (IMAGE, "TransposedConvolution, filters: 2, groups: 2, size: 3, stride: 2, padding: 1, output_padding: [0, 1]"),
    ([2, 37, 35], "Convolution, filters: 2, size: [3, 2], stride: [2, 1], dilation: [2, 3], padding: [3, 1, 0, 2]"),
    ([2, 70, 67], "TransposedConvolution, filters: 2, size: [3, 2], dilation: [2, 3], padding: 1"),
    (IMAGE, "Pooling, size: 3, stride: 2, padding: [1, 0, 0, 1]"),
    (IMAGE, "Pooling, kind: average, size: 2, padding: 1"),
    (IMAGE, "Pooling, kind: average, global: true"),
    *((shape, norm) for shape in (VECTOR, SEQUENCE, IMAGE) for norm in ("BatchNorm", "LayerNorm, activation: tanh")),
    *((shape, "RMSNorm, activation: tanh") for shape in (VECTOR, SEQUENCE, IMAGE)),
    *((shape, "GroupNorm, groups: 2, epsilon: 0.01, activation: tanh") for shape in (VECTOR, SEQUENCE, IMAGE)),
    (SEQUENCE, "Positions, length: 9"),
    (SEQUENCE, "Attention, heads: 2"),
    (SEQUENCE, "Attention, heads: 3, causal: true, inputs: [data, twin]"),
    (SEQUENCE, "Attention, heads: 1, causal: true, rotary: true, rotary_base: 30"),
    (SEQUENCE, "MatMul, transpose: true, inputs: [data, twin]"),
    (IMAGE, "MatMul, transpose: true, inputs: [data, data]"),
    (VECTOR, "Dropout"),
    (VECTOR, "Gaussian, sigma: 0.5, inputs: {input: data, noise: twin}"),
    (VECTOR, "Gaussian, inputs: {input: both, noise: twin}"),
    (IMAGE, "Resize, size: [9, 4], method: nearest"),
    (IMAGE, "Resize, size: [9, 4], method: bilinear"),
    (IMAGE, "Crop, size: [4, 3]"),
    (IMAGE, "Focuser, size: 3, inputs: [data, pair]"),
    (SEQUENCE, "LSTM, cells: 4"),
    (SEQUENCE, "LSTM, cells: 4, peepholes: true"),
    (SEQUENCE, "LSTM, cells: 6, cells_per_block: 3"),
    (SEQUENCE, "LSTM, cells: 6, cells_per_block: 2, peepholes: true"),
    (SEQUENCE, "GRU, cells: 4"),
    (SEQUENCE, "ClassicGRU, cells: 4"),
    (SEQUENCE, "ClassicGRU, cells: 4, activation: sigmoid"),
    (SEQUENCE, "RNN, cells: 4"),
    (SEQUENCE, "RNN, cells: 4, activation: silu"),
    (SEQUENCE, "DarknetRNN, cells: 4, units: 3, shortcut: true"),
    (SEQUENCE, "DarknetRNN, cells: 4, units: 3, batch_norm: true"),
    (VECTOR, "Embedding, symbols: 6, units: 3, inputs: best"),
    (VECTOR, "OneHot, classes: 6, inputs: best"),
    (SEQUENCE, "Expression, formula: 'where(x > y, x % 0.3, atan2(x, y)) + clamp(y, 0, 0.2)', inputs: [data, twin]"),
    *((SEQUENCE, f"Join, operation: {kind}, inputs: [data, twin]") for kind in ("concat", "subtract", "maximum")),
    (IMAGE, "Join, inputs: [data, data]"),
    (IMAGE, "Slice, start: 1, end: -1"),
    (IMAGE, "Reshape, shape: [-1, 3]"),
    (IMAGE, "Transpose, axes: [2, 0, 1]"),
    (SEQUENCE, "Reverse"),
    (SEQUENCE, "LastStep"),
    *((SEQUENCE, f"Reduce, kind: {kind}") for kind in ("sum", "mean", "min", "norm", "argmax")),
    *((VECTOR, f"Distance, kind: {kind}, inputs: [data, twin]") for kind in ("euclidean", "cosine", "squared")),
    (VECTOR, "Gate, inputs: [data, best, twin]"),
]
PROJECT = """\
format: 1
precision: fp32
nodes:
  data: {{type: Dataset, file: rows.npy, batch: 3, shuffle: false}}
  twin: {{type: Dense, units: 6, inputs: data}}
  pair: {{type: Dense, units: 2, activation: tanh, inputs: data}}
  both: {{type: Join, inputs: [twin, twin]}}
  best: {{type: Reduce, kind: argmax, inputs: data}}
  it: {{type: {}}}
"""


class Export(ExportTest):
    def check_sample(self, name, scale=1):
        project = ROOT / f"projects/{name}.yaml"
        self.succeed("run", project, *CPU, "--steps", 20, "--save", "trained.safetensors")
        model = self.exported(project, "--load", "trained.safetensors")
        self.succeed("import", model, "-o", "back.yaml")
        for batch in (1, 5):
            words = "--load=trained.safetensors", "--set=net.learn=false", f"--set=data.batch={batch}", "--steps=1"
            features, *ours = self.arrays(["data.features", "net/out.output", "net/loss.prediction"], project, *words)
            raw = np.round(features / scale)
            for theirs in (in_runtime(model, [raw]), self.results_of("back.yaml", [raw], 2)):
                self.assert_close(theirs[0], ours[0])
                self.assert_close(theirs[1], ours[1])

    def test_the_mlp_sample(self):
        self.check_sample("fashion-mlp", 1 / 255)

    def test_the_lenet_sample(self):
        self.check_sample("fashion-lenet", 1 / 255)

    def test_the_lstm_sample(self):
        self.check_sample("text-lstm")

    def test_every_layer_with_random_weights_and_another_batch(self):
        for shape, layer in LAYERS:
            with self.subTest(layer, shape=shape):
                rows = self.noise(5, *shape)
                np.save(self.folder / "rows.npy", rows)
                project = self.write("p.yaml", PROJECT.format(layer + ("" if "inputs" in layer else ", inputs: data")))
                self.save_random_weights(project)
                model = self.exported(project, "--load=w.safetensors", "--print=it.output")
                [ours] = self.arrays(["it.output"], project, "--load=w.safetensors", "--steps=1", "--set=data.batch=5")
                [theirs] = in_runtime(model, [rows])
                self.assertEqual(ours.shape, theirs.shape)
                self.assert_close(ours, theirs)

    def test_standardizing_is_inside_the_model(self):
        rows = self.noise(8, 3) * [1, 10, 100] + 5
        np.save(self.folder / "rows.npy", rows)
        data = {"type": "Dataset", "file": "rows.npy", "standardize": True, "batch": 8, "shuffle": False}
        project = self.write_project({"data": data, "result": {"type": "Dense", "units": 2, "inputs": "data"}})
        [theirs] = in_runtime(self.exported(project, self.first_weights(project)), [rows.astype(np.float32)])
        self.assert_close(self.arrays(["result.output"], project)[0], theirs)

    def test_rational_sigmoid_ends_at_one(self):
        curve = {"type": "Activation", "activation": "rational_sigmoid", "inputs": "data"}
        project = self.write_project({"data": {"type": "Dataset", "values": [1]}, "result": curve})
        [theirs] = in_runtime(self.exported(project), [np.float32([[1e20], [-1e20]])])
        self.assertEqual(theirs.tolist(), [[1], [-1]])

    def test_untrained_weights_and_changed_layers_are_refused(self):
        self.refuse("these weights are untrained: [net/hidden.weights", "export", XOR, "-o", "m.onnx")
        changed = "--set=net/hidden.activation=relu"
        self.refuse("activation was tanh", "export", XOR, self.first_weights(XOR), changed, "-o", "m.onnx")
        self.refuse("is not an ONNX model", "export", XOR, self.first_weights(XOR), "-o", "first.safetensors")
        self.assertFalse((self.folder / "m.onnx").exists())

    def test_unix_times_are_predicted_to_the_second_and_not_exported(self):
        times = 1_700_000_000 + np.arange(8)
        self.write("t.csv", "start,end\n" + "".join(f"{time},{time + 10}\n" for time in times))
        data = {"type": "Dataset", "file": "t.csv", "target_column": "end", "columns": "start", "batch": 8}
        layers = {
            "out": {"type": "Dense", "units": 1, "inputs": "data"},
            "loss": {"type": "Loss", "inputs": ["out", "data.targets"]},
        }
        data |= {"standardize": True, "standardize_targets": True}
        project = self.write_project({"data": data, "net": {"type": "Network", "rate": 0.2, "nodes": layers}})
        self.succeed("run", project, "--steps=200", "--save=w")
        table = self.succeed("predict", project, "--load=w", "t.csv").stdout.split()
        self.succeed("predict", project, "--load=w", "t.csv", "-o", "out.npy")
        for predicted in (np.float64(table[1:]), np.load(self.folder / "out.npy").ravel()):
            np.testing.assert_allclose(predicted, times + 10, rtol=0, atol=0.01)
        self.refuse("more digits", "export", project, "--load=w", "-o", "m.onnx")

    def test_what_cannot_be_exported_is_named(self):
        nodes = {"data": {"type": "Dataset", "values": [1, 2]}, "late": {"type": "Edge", "inputs": "data"}}
        project = self.write_project(nodes)
        self.refuse("'late.output' of the Edge", "export", project, "--print=late.output", "-o", "m.onnx")
        self.refuse("--print", "export", project, "-o", "m.onnx")
        self.refuse("would replace", "export", project, "--print=data.features", "-o", project)
        self.assertFalse((self.folder / "m.onnx").exists())
