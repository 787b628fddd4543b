"""`predict`, an exported model that is fed the raw rows, and that model imported again give the same answers."""

import json

import numpy as np
import onnx
from models import ExportTest, in_runtime
from program import CPU, ROOT
from safetensors.numpy import save_file

LAYERS = [
    "LSTM, cells: 4",
    "LSTM, cells: 4, peepholes: true",
    "LSTM, cells: 4, cells_per_block: 2, peepholes: true",
    "GRU, cells: 4",
    "ClassicGRU, cells: 4",
    "RNN, cells: 4",
    "RNN, cells: 4, activation: silu",
    "DarknetRNN, cells: 4, units: 3, shortcut: true, batch_norm: true",
]
LOSS = "loss: {type: Loss, inputs: [out, data.targets]}"


def stream(model, *inputs):
    """One row at each call, with each state carried from its output to its input."""
    graph = onnx.load(model).graph
    ports = graph.input[len(inputs) :]
    states = [np.zeros([size.dim_value or 1 for size in port.type.tensor_type.shape.dim], np.float32) for port in ports]
    assert [port.name + ":next" for port in ports] == [port.name for port in graph.output[1 : 1 + len(ports)]]
    answers = []
    for row in range(len(inputs[0])):
        answer, *states = in_runtime(model, [rows[row : row + 1] for rows in inputs] + states[: len(ports)])
        answers.append(answer[0])
    return np.array(answers)


class Agreement(ExportTest):
    def project(self, rows, *nodes, data=""):
        np.save(self.folder / "rows.npy", rows)
        data = data if "file: t.csv" in data else "file: rows.npy, " + data
        lines = [f"data: {{type: Dataset, batch: 3, {data}}}", *nodes]
        self.write("p.yaml", "format: 1\nprecision: fp32\nnodes:\n" + "".join(f"  {line}\n" for line in lines))
        self.save_random_weights("p.yaml")

    def predicted(self, *words, project=("p.yaml", "--load=w.safetensors")):
        self.succeed("predict", *project, *(words or ["rows.npy"]), *CPU, "-o", "answers.npy")
        answers = np.load(self.folder / "answers.npy")
        (self.folder / "answers.npy").unlink()
        return answers

    def model(self, *words):
        return self.exported("p.yaml", "--load=w.safetensors", *words)

    def imported(self, *words):
        self.succeed("import", "model.onnx", "-o", "back.yaml")
        return self.predicted(*words, project=["back.yaml"])

    def check_stream(self, rows, *nodes, imports=True, **options):
        self.project(rows, *nodes, **options)
        ours = self.predicted()
        self.assert_close(stream(self.model(), rows), ours)
        if imports:
            self.assert_close(self.imported(), ours)
        return ours

    def test_a_recurrent_layer_sees_one_stream(self):
        rows = np.float32([[1], [0], [0], [0]])
        self.project(rows, "result: {type: RNN, cells: 1, activation: identity, inputs: data}")
        weights = {"input_weights": [[1]], "recurrent_weights": [[0.5]], "input_bias": [0], "recurrent_bias": [0]}
        save_file(
            {f"result.{name}": np.float32(value) for name, value in weights.items()}, self.folder / "w.safetensors"
        )
        for answers in (self.predicted(), stream(self.model(), rows), self.imported()):
            self.assertEqual(answers.ravel().tolist(), [1, 0.5, 0.25, 0.125])

    def test_every_layer_carries_its_state(self):
        for layer in LAYERS:
            has_operator = not any(word in layer for word in ("block", "silu", "Darknet"))
            for shape, more in (([3], ""), ([2, 3], ", stateful: true")):
                with self.subTest(layer, shape=shape):
                    node = f"result: {{type: {layer}{more}, inputs: data}}"
                    self.check_stream(self.noise(4, *shape), node, imports=has_operator or not more)
                    if has_operator:
                        self.assertIn("stateful: true", (self.folder / "back.yaml").read_text())

    def test_types_from_files_and_shared_weights(self):
        for kind in ("MinimalGRU", "SLSTM", "LinearRecurrentUnit"):
            for shape in ([3], [2, 3]):
                with self.subTest(kind, shape=shape):
                    rows = self.noise(5, *shape)
                    nodes = [
                        f"first: {{type: {kind}, inputs: data}}",
                        "twice: {type: Expression, formula: 2 * x, inputs: data}",
                        f"result: {{type: {kind}, share: first, inputs: twice}}",
                    ]
                    self.project(rows, *nodes)
                    (self.folder / "w.safetensors").unlink()
                    self.succeed("run", "p.yaml", *CPU, "--steps=0", "--save=w.safetensors")
                    self.assert_close(stream(self.model(), rows), self.predicted())
                    batch = onnx.load(self.folder / "model.onnx").graph.input[0].type.tensor_type.shape.dim[0]
                    self.assertEqual(batch.dim_param, "batch")

    def test_each_row_of_a_call_is_a_stream_of_its_own(self):
        rows = self.noise(3, 2)
        self.project(rows, "result: {type: GRU, cells: 4, inputs: data}")
        model, ours = self.model(), self.predicted()
        first, state = in_runtime(model, [rows[:2], np.zeros((2, 4), np.float32)])
        second, _ = in_runtime(model, [rows[1:], state])
        self.assert_close(np.array([first[0], second[0]]), ours[:2])

    def test_a_reset_clears_the_state(self):
        rows = np.float32([[1], [0.2], [1], [0.2], [1], [0.2]])
        for signal in ("formula: x > 0.5, inputs: data", 'formula: "step % 2 == 0"'):
            for layer in ("LSTM, cells: 4", "RNN, cells: 4, activation: silu", "History, steps: 3"):
                with self.subTest(layer, signal=signal):
                    nodes = (
                        f"again: {{type: Expression, {signal}}}",
                        f"result: {{type: {layer}, inputs: [data, again]}}",
                    )
                    ours = self.check_stream(rows, *nodes)
                    np.testing.assert_array_equal(ours[:2], ours[4:])

    def test_the_data_comes_before_a_signal(self):
        rows, resets = self.noise(4, 2), np.float32([[0], [0], [1], [0]])
        np.save(self.folder / "resets.npy", resets)
        begin = "begin: {type: Dataset, file: resets.npy, batch: 3}"
        self.project(rows, begin, "result: {type: GRU, cells: 4, inputs: [data, begin]}")
        self.assert_close(stream(self.model(), rows, resets), self.predicted("rows.npy", "begin=resets.npy"))

    def test_a_delay_is_state(self):
        for steps in (1, 3):
            late = f"late: {{type: Delay, shape: [3, 2], steps: {steps}, inputs: result}}"
            self.check_stream(
                self.noise(7, 2), late, "result: {type: Expression, formula: x + y / 2, inputs: [data, late]}"
            )
        self.refuse("its 'initial' is not 0", "export", "p.yaml", "--set=late.initial=1", "-o", "other.onnx")

    def test_scale_and_the_targets_scaling_are_inside(self):
        self.write("t.csv", "x,y\n" + "".join(f"{row % 7},{2 * (row % 7)}\n" for row in range(40)))
        net = f"net: {{type: Network, rate: 0.3, nodes: {{out: {{type: Dense, units: 1, inputs: data}}, {LOSS}}}}}"
        rows = np.float32([[3], [5]])
        self.project(rows, net, data="file: t.csv, target_column: y, standardize_targets: true")
        self.succeed("run", "p.yaml", *CPU, "--steps=500", "--set=data.scale=0.1", "--save=trained.safetensors")
        trained = "p.yaml", "--load=trained.safetensors", "--set=data.scale=0.1"
        [theirs] = in_runtime(self.exported(*trained), [rows])
        for answers in (theirs, self.predicted(project=trained), self.imported()):
            np.testing.assert_allclose(answers, [[6], [10]], atol=0.01)
        metadata = {entry.key: entry.value for entry in onnx.load(self.folder / "model.onnx").metadata_props}
        self.assertEqual(json.loads(metadata["data.recipe"])["scale"], 1)

    def test_each_loss_is_scaled_back_by_its_own_targets(self):
        self.write("t.csv", "x,a,b\n1,0,1000\n2,2,1200\n")
        rows = np.float32([[1], [-2]])
        heads = ["parts: {type: Fork, sizes: [1, 1], inputs: data.targets}"]
        heads += [f"loss_{part}: {{type: Loss, inputs: [data, parts.part_{part}]}}" for part in (1, 2)]
        self.project(rows, *heads, data="file: t.csv, target_column: [a, b], standardize_targets: true")
        theirs = in_runtime(self.exported("p.yaml"), [rows])
        self.assertEqual([answers.tolist() for answers in theirs], [[[2], [-1]], [[1200], [900]]])
        table = self.succeed("predict", "p.yaml", "rows.npy", "--print=loss_2.prediction").stdout
        self.assertEqual(table.split(), ["b", "1200", "900"])

    def test_targets_that_cannot_be_scaled_back_are_refused(self):
        twice = "twice: {type: Expression, formula: 2 * x, inputs: data.targets}"
        data = "target_values: [1, 5], standardize_targets: true"
        self.project(self.noise(2, 1), twice, "loss: {type: Loss, inputs: [data, twice]}", data=data)
        self.refuse("cannot be scaled back", "predict", "p.yaml", "rows.npy")
        self.refuse("cannot be scaled back", "export", "p.yaml", "-o", "model.onnx")

    def test_a_classifier_gives_its_logits_and_then_its_probabilities(self):
        rows = self.noise(3, 2)
        for kind, units in (("softmax_cross_entropy", 3), ("sigmoid_cross_entropy", 1)):
            out = f"out: {{type: Dense, units: {units}, inputs: data}}"
            self.project(rows, out, LOSS.replace("Loss,", f"Loss, kind: {kind},"), data="target_values: [0, 1, 1]")
            logits, probabilities = in_runtime(self.model(), [rows])
            self.assert_close(logits, self.predicted("rows.npy", "--print=out.output"))
            self.assert_close(probabilities, self.predicted())
            [only] = in_runtime(self.model("--print=loss.prediction"), [rows])
            self.assert_close(only, probabilities)

    def test_bytes_with_their_channels_last(self):
        rows = self.random.integers(0, 256, (4, 5, 4, 3), np.uint8)
        for more in ("scale: 0.01", "standardize: true", "scale: 0.01, shape: [60]"):
            self.project(rows, "result: {type: Dense, units: 2, inputs: data}", data="channels_last: true, " + more)
            self.assert_close(in_runtime(self.model(), [np.float32(rows)])[0], self.predicted())

    def test_missing_values_in_windows_are_filled(self):
        self.write("t.csv", "a,kind,b\n1,x,NA\nNA,y,20\n5,z,60\n3,NA,10\n")
        coded = np.float32([[1, 1, 0, 0, np.nan], [np.nan, 0, 1, 0, 20], [5, 0, 0, 1, 60], [3, *[np.nan] * 3, 10]])
        data = "file: t.csv, missing: mean, window: 2, horizon: 0, standardize: true"
        self.project(coded, "result: {type: GRU, cells: 2, inputs: data}", data=data)
        windows = np.array([coded[row : row + 2] for row in range(3)])
        self.assert_close(in_runtime(self.model(), [windows])[0], self.predicted("t.csv"))
        known = np.nan_to_num(windows)
        np.save(self.folder / "windows.npy", known)
        self.assert_close(self.imported("windows.npy"), in_runtime(self.folder / "model.onnx", [known])[0])

    def test_an_index_that_is_no_symbol_gives_no_number(self):
        rows = np.float32([[0], [2], [1]])
        for layer in ("Embedding, symbols: 3, units: 2", "OneHot, classes: 3"):
            self.check_stream(rows, f"result: {{type: {layer}, inputs: data}}", imports=False)
            [theirs] = in_runtime(self.folder / "model.onnx", [np.float32([[-1], [0.5], [3], [np.nan]])])
            self.assertTrue(np.isnan(theirs).all())

    def test_a_gaussian_gives_its_mean_unless_it_generates(self):
        rows = np.float32([[0.2, 0.3], [0.9, 0.1], [-0.4, 2]])
        ours = self.check_stream(rows, "result: {type: Gaussian, inputs: [data, dream]}", "dream: {type: Slider}")
        np.testing.assert_array_equal(ours, rows[:, :1])
        [theirs] = in_runtime(self.model("--set=dream.value=1"), [rows])
        self.assertEqual([theirs.tolist(), self.predicted("rows.npy", "--set=dream.value=1").tolist()], [[[0]] * 3] * 2)

    def test_a_model_that_mixes_rows_takes_one_at_a_call(self):
        total = "total: {type: Reduce, over: batch, inputs: data}"
        self.check_stream(self.noise(4, 2), total, "result: {type: Expression, formula: x + y, inputs: [data, total]}")
        self.assertEqual(
            onnx.load(self.folder / "model.onnx").graph.input[0].type.tensor_type.shape.dim[0].dim_value, 1
        )

    def test_what_would_run_differently_is_refused(self):
        inner = "nodes: {inner: {type: GRU, cells: 2, inputs: data}}"
        result = "result: {type: Activation, inputs: unit/inner}"
        words = "export", "p.yaml", "-o", "model.onnx"
        self.project(self.noise(2, 2), f"unit: {{type: Loop, iterations: 2, {inner}}}", result)
        self.refuse("a Loop changes its state", *words)
        self.project(self.noise(2, 2), "on: {type: Slider}", f"unit: {{type: If, inputs: on, {inner}}}", result)
        self.refuse("the If 'unit' may skip it", *words)
        self.refuse("is switched off", *words, "--print=unit/inner.output", "--set=unit/inner.tasks.forward=false")

    def test_a_text_model_names_its_alphabet(self):
        model = onnx.load(self.exported(project := ROOT / "projects/text-lstm.yaml", self.first_weights(project)))
        alphabet = "".join(sorted(set((ROOT / "projects/ferry.txt").read_text())))
        self.assertEqual([(entry.key, entry.value) for entry in model.metadata_props], [("data.alphabet", alphabet)])

    def test_an_imported_model_takes_each_of_its_inputs(self):
        text = (
            "g (float[N,2] a, float[N,2] b) => (float[N,2] c) <float[2] w = {1, 2}> { d = Add(a, b)\n c = Mul(d, w) }"
        )
        onnx.save(
            onnx.parser.parse_model('<ir_version: 8, opset_import: ["": 17]> ' + text), self.folder / "model.onnx"
        )
        np.save(self.folder / "a.npy", np.float32([[1, 1]]))
        np.save(self.folder / "b.npy", np.float32([[2, 3]]))
        self.assertEqual(self.imported("a.npy", "data_2=b.npy").tolist(), [[3, 8]])
        self.refuse("depends on the Dataset 'data_2'", "predict", "back.yaml", "a.npy")
