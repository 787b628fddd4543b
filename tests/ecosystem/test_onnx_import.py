import itertools

import numpy as np
import onnx
from models import ModelTest, in_runtime, model_of
from onnx.helper import make_node, make_tensor_value_info
from program import CPU, ROOT, call

PYTORCH = ROOT / "tests/ecosystem/pytorch"


class Import(ModelTest):
    def test_exports_of_pytorch(self):
        models = sorted(PYTORCH.glob("*.onnx"))
        self.assertGreaterEqual(len(models), 15)
        for model in models:
            with self.subTest(model.name):
                recorded = np.load(PYTORCH / (model.stem.split("-")[0] + ".npz"))
                self.succeed("import", model, "-o", "p.yaml")
                self.assertEqual(self.succeed("check", "p.yaml").stderr, "")
                self.assert_close(self.results_of("p.yaml", [recorded["input"]])[0], recorded["output"])
                self.succeed("run", "p.yaml", *CPU)
                name, text = model.stem.split("-")[0], (self.folder / "p.yaml").read_text()
                self.assertEqual("type: Attention" in text, name in ("attention", "bert", "gpt"))
                self.assertEqual("type: GroupNorm" in text, name == "images")

    def check_recurrence(self, kind, gates, direction, peepholes=False, start=None, **attributes):
        count, cells = 2 if direction == "bidirectional" else 1, 4
        weights = {
            "W": self.noise(count, gates * cells, 3),
            "R": self.noise(count, gates * cells, cells),
            "B": self.noise(count, 2 * gates * cells),
        }
        inputs, outputs = ["x", "W", "R", "B"], ["y", "h", "c"][: 3 if kind == "LSTM" else 2]
        first = {f"first_{name}": self.noise(count, 2, cells) for name in outputs[1:] if start}
        inputs += ["", *first] if start else ["", "", ""] * peepholes
        if peepholes:
            weights["P"] = self.noise(count, 3 * cells)
            inputs += ["P"]
        node = make_node(kind, inputs, outputs, hidden_size=cells, direction=direction, **attributes)
        if start == "stored":
            weights |= {name: first.pop(name)[:, [0, 0]] for name in list(first)}
        model = onnx.load_from_string(
            model_of([node], [5, 2 if start == "stored" else "n", 3], weights, outputs=outputs)
        )
        model.graph.input.extend(
            make_tensor_value_info(name, onnx.TensorProto.FLOAT, [count, "n", cells]) for name in first
        )
        model = self.write("m.onnx", model.SerializeToString())
        given = [self.noise(5, 2, 3), *first.values()]
        self.succeed("import", model, "-o", "p.yaml")
        results = self.results_of("p.yaml", [each.swapaxes(0, 1).copy() for each in given], len(outputs))
        for ours, expected in zip(results, in_runtime(model, given), strict=True):
            self.assert_close(ours, np.moveaxis(expected, -2, 0))

    def test_gates_with_random_weights_are_in_their_order(self):
        layers = (
            ("LSTM", 4, {}),
            ("LSTM", 4, {"peepholes": True}),
            ("GRU", 3, {}),
            ("GRU", 3, {"linear_before_reset": 1}),
            ("RNN", 1, {}),
        )
        directions, starts = ("forward", "reverse", "bidirectional"), (None, "input", "stored")
        for (kind, gates, more), direction, start in itertools.product(layers, directions, starts):
            with self.subTest(kind, direction=direction, start=start, **more):
                self.check_recurrence(kind, gates, direction, start=start, **more)

    def test_a_state_keeps_its_batch_second_beside_data_that_has_it_first(self):
        text = """<ir_version: 8, opset_import: ["": 17]>
        g (float[n, 5, 3] x, float[2, n, 4] first) => (float[1, n, 4] last) <int64[1] one = {1}, int64[1] two = {2}> {
            steps = Transpose<perm = [1, 0, 2]>(x)
            second = Slice(first, one, two)
            all, last = GRU<hidden_size = 4>(steps, W, R, "", "", second)
        }"""
        model = onnx.parser.parse_model(text)
        model.graph.initializer.extend(
            map(onnx.numpy_helper.from_array, (self.noise(1, 12, 3), self.noise(1, 12, 4)), "WR")
        )
        path, rows, first = self.write("m.onnx", model.SerializeToString()), self.noise(2, 5, 3), self.noise(2, 2, 4)
        self.assertIn("'first' has the batch on axis 1", self.succeed("import", path, "-o", "p.yaml").stderr)
        [ours] = self.results_of("p.yaml", [rows, first.swapaxes(0, 1).copy()])
        self.assert_close(ours, in_runtime(path, [rows, first])[0])

    def test_an_import_learns(self):
        self.succeed("import", PYTORCH / "lenet-script.onnx", "-o", "p.yaml", "--loss", "softmax_cross_entropy")
        np.save(self.folder / "x.npy", self.noise(8, *np.load(PYTORCH / "lenet.npz")["input"].shape[1:]))
        np.save(self.folder / "y.npy", np.arange(8) % 4)
        words = "p.yaml", *CPU, "--set=data.file=x.npy", "--set=data.target_file=y.npy", "--set=data.batch=8"
        first, last = (self.values("net/loss.value", *words, "--steps", steps)[0] for steps in (1, 1000))
        self.assertLess(last, first / 3)

    def test_imported_attention_learns_on_padded_rows(self):
        self.succeed("import", PYTORCH / "bert-script.onnx", "-o", "p.yaml", "--loss", "softmax_cross_entropy")
        tokens = np.load(PYTORCH / "bert.npz")["input"]
        np.save(self.folder / "x.npy", tokens)
        np.save(self.folder / "y.npy", tokens % 6)
        words = "p.yaml", *CPU, "--set=data.file=x.npy", "--set=data.target_file=y.npy", "--set=data.batch=3"
        self.assertEqual(self.succeed("check", "p.yaml").stderr, "")
        first, last = (self.values("net/loss.value", *words, "--steps", steps)[0] for steps in (1, 2000))
        self.assertLess(last, first / 3)

    def test_a_loss_reads_the_logits_of_each_pixel(self):
        logits, labels = self.noise(1, 3, 2, 4), self.random.integers(0, 3, (1, 2, 4))
        by_class = np.log(np.exp(logits).sum(1)) - np.take_along_axis(logits, labels[:, None], 1)[:, 0]
        turned, flags = logits.transpose(0, 3, 1, 2), self.random.integers(0, 2, (1, 4, 3, 2))
        bent = [make_node("Sigmoid", ["x"], ["a"]), make_node("Transpose", ["a"], ["y"], perm=[0, 3, 1, 2])]
        for nodes, kind, targets, expected in (
            ([make_node("Identity", ["x"], ["y"])], "softmax", labels, by_class.mean()),
            ([make_node("Softmax", ["x"], ["y"], axis=1)], "softmax", labels, by_class.mean()),
            (bent, "sigmoid", flags, (np.log1p(np.exp(turned)) - flags * turned).sum()),
        ):
            with self.subTest(nodes[0].op_type):
                model = self.write("m.onnx", model_of(nodes, ["n", 3, 2, 4]))
                self.succeed("import", model, "-o", "p.yaml", "--loss", f"{kind}_cross_entropy")
                np.savez(self.folder / "rows.npz", x=logits)
                np.save(self.folder / "y.npy", targets)
                words = "p.yaml", "--set=data.file=rows.npz", "--set=data.target_file=y.npy", "--steps=1"
                self.assertAlmostEqual(self.values("net/loss.value", *words)[0], expected, places=4)

    def test_a_layer_that_is_used_twice_stays_one(self):
        nodes = [make_node("Gemm", ["x", "w", "b"], ["a"]), make_node("Gemm", ["a", "w", "b"], ["y"])]
        model = self.write("m.onnx", model_of(nodes, ["n", 3], {"w": self.noise(3, 3), "b": self.noise(3)}))
        self.assertIn("so it shares them", self.succeed("import", model, "-o", "p.yaml").stderr)
        self.assertRegex(self.succeed("check", "p.yaml").stdout, r"Total +12\n")
        rows = self.noise(2, 3)
        self.assert_close(self.results_of("p.yaml", [rows])[0], in_runtime(model, [rows])[0])

    def test_predict_takes_an_import_as_it_is(self):
        recorded = np.load(PYTORCH / "mlp.npz")
        np.save(self.folder / "x.npy", recorded["input"])
        self.succeed("import", PYTORCH / "mlp-script.onnx", "-o", "p.yaml")
        self.succeed("predict", "p.yaml", "x.npy", "-o", "y.npy")
        self.assert_close(np.load(self.folder / "y.npy"), recorded["output"])

    def test_weights_in_another_file_are_read_only_from_the_models_folder(self):
        weights = {"w": self.noise(3, 2)}
        model = onnx.load_from_string(model_of([make_node("MatMul", ["x", "w"], ["y"])], ["n", 3], weights))
        (self.folder / "in").mkdir()
        onnx.save(model, self.folder / "in/m.onnx", save_as_external_data=True, location="m.data", size_threshold=0)
        self.succeed("import", "in/m.onnx", "-o", "p.yaml")
        rows = self.noise(4, 3)
        self.assert_close(self.results_of("p.yaml", [rows])[0], rows @ weights["w"])
        (self.folder / "in/m.data").rename(self.folder / "m.data")
        self.refuse("m.data", "import", "in/m.onnx", "-o", "q.yaml")
        model.graph.initializer[0].external_data[0].value = "../m.data"
        self.write("in/m.onnx", model.SerializeToString())
        self.refuse("m.data", "import", "in/m.onnx", "-o", "q.yaml")

    def test_each_input_takes_a_shape(self):
        text = """<ir_version: 8, opset_import: ["": 17]>
        g (float[n, a] left, float[n, 2, b] right) => (float[n, c] y) {
            flat = Flatten(right)
            y = Concat<axis = 1>(left, flat)
        }"""
        model = self.write("m.onnx", onnx.parser.parse_model(text).SerializeToString())
        inputs = [self.noise(2, 3), self.noise(2, 2, 5)]
        for shapes in (("3", "2,5"), ("right=2x5", "left=3"), ("right=2,5", "3")):
            with self.subTest(shapes):
                done = self.succeed("import", *(f"--shape={shape}" for shape in shapes), model, "-o", "p.yaml")
                self.assertNotIn("free sizes", done.stderr)
                self.assert_close(self.results_of("p.yaml", inputs)[0], in_runtime(model, inputs)[0])
        self.assertIn("right=SIZES (--shape)", self.succeed("import", model, "--shape=3", "-o", "p.yaml").stderr)
        for message, shapes in (
            ("it has 2 inputs, [left, right], and 3 shapes are given", ("3", "2,5", "1")),
            ("no input 'middle'; its inputs are [left, right]", ("middle=3",)),
            ("its input 'left' is given two shapes", ("3", "left=4")),
            ("so it cannot be [3, 5]", ("right=3,5",)),
            ("not 'left='", ("left=",)),
        ):
            self.refuse(message, "import", model, *(f"--shape={shape}" for shape in shapes), "-o", "q.yaml")

    def test_a_refusal_names_its_causes_and_writes_nothing(self):
        unknown = [make_node("Det", ["x"], ["a"]), make_node("Relu", ["a"], ["b"]), make_node("Acosh", ["b"], ["y"])]
        for message, content in (
            ("operators Acosh, Det", model_of(unknown, [1, 2, 2])),
            ("opset 6", model_of([make_node("Relu", ["x"], ["y"])], [1, 2], opset=6)),
            ("not finite", model_of([make_node("MatMul", ["x", "w"], ["y"])], [1, 1], {"w": np.float32([[np.nan]])})),
            ("m.onnx", (PYTORCH / "mlp-script.onnx").read_bytes()[:500]),
            ("m.onnx", b""),
        ):
            with self.subTest(message):
                self.refuse(message, "import", self.write("m.onnx", content), "-o", "p.yaml")
                self.assertEqual([path.name for path in self.folder.iterdir()], ["m.onnx"])

    def test_an_import_opens_in_the_editor(self):
        self.succeed("import", PYTORCH / "lstm-script.onnx", "-o", "p.yaml")
        done = call("edit", "p.yaml", "--steps", 1, "--screenshot", "p.png", cwd=self.folder)
        if "without its editor" in done.stderr:
            self.skipTest(done.stderr)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertTrue((self.folder / "p.png").read_bytes().startswith(b"\x89PNG"))
