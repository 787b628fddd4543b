"""Exported Equations nodes in ONNX Runtime, against the float64 reference."""

import json

import numpy as np
import onnx
import test_equations_numpy as numpy_tests
from equations_programs import random_case
from equations_reference import Reference, Tape, Unfit, real
from models import ExportTest, in_runtime
from program import call
from safetensors.numpy import save_file

# Of x [batch, 6], A [batch, 3, 6] and the weights W [6, 3], v [6] and k [].
ROW_BY_ROW = """
x @ W; A @ W; A @ v; A.T @ A; W.T @ A.T; x[:, None] @ A.T; (W.T @ x.T).T; x[:, :, None] * x[:, None]; x * k + v
reshape(A, [-1, 18]); reshape(reshape(A, [-1, 2]) * v[:2], [-1, 6, 3]); x[:, 0]; x[:, ::-2]; A[:, 1:, 4:0:-3]
sum(A, (1, 2)); mean(x, 1, True); amax(A, 1); argmin(A, -1); argmax(reshape(A, [-1, 18]), 1); softmax(A, 1)
cumsum(A, 1); roll(x, 2, 1); concat([x, 0 * x + v, where(1, 2, x)]); take(W, argmax(x, 1)); one_hot(argmax(x, 1), 6)
take(x.T, arange(2)).T; x * arange(6) * (1 + step); where(learning, x - mean(x, 0), x) + learning * normal(x)
x + (n - 2) * normal(x); where(n - 2, x[::-1], x)
"""
ACROSS_ROWS = """
x - mean(x, 0) / 2; x @ x.T @ x; cumsum(x, 0); roll(x, 1, 0); x[::-1]; softmax(x, 0) * x; x * width(x.T); x + x[0]
x + arange(width(x.T))[:, None]; x + take(x, 0); x / sum(abs(x)); reshape(x.T, [-1, 6]); x[:4]
"""


def sizes_of(port):
    return [size.dim_value for size in port.type.tensor_type.shape.dim]


class Exports(ExportTest):
    def project(self, spec, shapes, weights):
        nodes = {
            name: {"type": "Dataset", "values": np.zeros(shape).tolist(), "batch": shape[0]}
            for name, shape in shapes.items()
        }
        declared = {name: {"shape": list(values.shape)} for name, values in weights.items()}
        inputs = {name: name for name in shapes}
        self.write_project(nodes | {"cell": {"type": "Equations", "inputs": inputs, **spec, "weights": declared}})
        save_file({f"cell.{name}": np.atleast_1d(np.float32(w)) for name, w in weights.items()}, self.folder / "w")
        return "project.yaml", *["--load=w"] * bool(weights), *(f"--print=cell.{name}" for name in spec["outputs"])

    def is_free(self):
        return sizes_of(onnx.load(self.folder / "model.onnx").graph.input[0])[0] == 0

    def compare(self, spec, steps, weights, tape=None):
        """Calls the model for each step's inputs, with a state that starts from zeros."""
        graph = onnx.load(self.folder / "model.onnx").graph
        rows = len(steps[0]["x"])
        given = {port.name: np.zeros([size or rows for size in sizes_of(port)], "f4") for port in graph.input}
        reference, state = Reference(spec, tape or Tape(allows_ties=True)), None
        reference.table |= {"learning": 0, "normal": np.ones_like}
        for step, inputs in enumerate(steps):
            given |= {f"{name}.features": np.float32(values) for name, values in inputs.items()}
            results = in_runtime(self.folder / "model.onnx", [given[port.name] for port in graph.input])
            found = {port.name: values for port, values in zip(graph.output, results, strict=True)}
            given |= {name.removesuffix(":next"): values for name, values in found.items()}
            with np.errstate(all="ignore"):
                outputs, _, state = reference.step(step, inputs, weights, state)
            for (name, wanted), values in zip(outputs.items(), results, strict=False):
                self.assertEqual(values.shape, wanted.shape, name)
                np.testing.assert_allclose(values, wanted, 1e-4, 1e-4, err_msg=f"{name} in {spec}")

    def check_formulas(self, formulas, batch, rows, time=()):
        code = "\n".join(f"y{index} = {formula}" for index, formula in enumerate(formulas))
        spec = {"code": code + "\nused = W + v[0] + k", "outputs": [f"y{index}" for index in range(len(formulas))]}
        spec |= {"constants": {"n": 2}} | ({"sequences": ["x"]} if time else {})
        weights = {"W": real(self.noise(6, 3)), "v": real(self.noise(6)), "k": real(0.75)}
        self.exported(*self.project(spec, {"x": (batch, *time, 6), "A": (batch, 3, 6)}, weights))
        steps = [{"x": real(self.noise(rows, *time, 6)), "A": real(self.noise(rows, 3, 6))} for _ in range(2)]
        self.compare(spec, steps, weights)

    def test_independent_rows_leave_the_batch_free(self):
        # A batch of 3 or 6 looks like the other axes, and in a batch of 1 nothing shows of the rows.
        for batch, rows, time in ((1, 4, ()), (3, 1, ()), (6, 7, ()), (3, 5, (3,)), (1, 2, (1,))):
            with self.subTest(batch=batch, time=time):
                self.check_formulas(numpy_tests.listed(ROW_BY_ROW), batch, rows, time)
                self.assertTrue(self.is_free())

    def test_other_equations_need_a_batch_of_one(self):
        spec = {"code": "y = x - mean(x, 0)", "outputs": ["y"]}
        words = self.project(spec, {"x": (6, 2)}, {})
        self.refuse("the answer that it gets in a batch of 6", "export", *words, "-o", "model.onnx")
        for formula in numpy_tests.listed(ACROSS_ROWS):
            with self.subTest(formula):
                self.check_formulas([formula], 1, 1)
                self.assertFalse(self.is_free())

    def test_every_operation(self):
        formulas = numpy_tests.listed(numpy_tests.FORMULAS)
        weights = {name: real(self.noise(*shape)) for name, shape in numpy_tests.SHAPES.items()}
        for code, x in (
            ([f"y{index} = {formula}" for index, formula in enumerate(formulas)], [[1]]),
            (
                [f"y{index} = {formula}" for index, formula in enumerate(numpy_tests.listed(numpy_tests.EDGES))],
                [np.arange(-2.5, 3, 0.5)],
            ),
        ):
            outputs = [line.split()[0] for line in code]
            used = "used = " + " + ".join(f"sum({name})" for name in weights)
            spec = {"constants": {"n": 2}, "code": "\n".join(["e = x[0]", *code, used]), "outputs": [*outputs, "e"]}
            self.exported(*self.project(spec, {"x": np.shape(x)}, weights))
            self.compare(spec, [{"x": real(x)}] * 2, weights)

    def test_a_cell_with_state(self):
        cell = {
            "state": {"v": {"shape": [3], "start": "arange(3) - 0.5"}, "M": {"shape": [3, 3]}},
            "derivatives": {"v": "x @ W - (2 + M[:, 0] ** 5) * v"},
            "dt": 0.25,
            "code": "M = 0.5 * M + tanh(v[:, :, None] * u[:, None]); y = sum(M, 1) * cos(step); k = sum(W)",
            "outputs": ["y", "v", "k"],
        }
        weights = {"W": real(self.noise(2, 3))}
        for keys in (
            {"method": "rk4"},
            {"sequences": ["x"]},
            {"sequences": ["x", "u"], "stateful": True},
            {"batch": 2},
        ):
            with self.subTest(keys):
                rows = {"x": (2,), "u": (3,), "reset": (1,)}
                rows |= {name: (4, *rows[name]) for name in keys.get("sequences", [])}
                spec = cell | {"method": "exponential_euler"} | keys
                self.exported(*self.project(spec, {name: (2, *row) for name, row in rows.items()}, weights))
                self.compare(spec, [{n: real(self.noise(5, *row)) for n, row in rows.items()} for _ in "abc"], weights)

    def test_random_programs(self):
        compared = {True: 0, False: 0}
        for seed in range(40):
            case = random_case(seed)
            spec = {key: value for key, value in case.spec.items() if key != "rule"}
            weights = {name: values for name, values in case.weights.items() if name in spec["weights"]}
            spec["code"] += "\nz = x + 0 * (" + " + ".join(["0", *(f"sum({name})" for name in weights)]) + ")"
            spec["outputs"] = [*spec["outputs"], "z"]
            steps = [{name: values[step] for name, values in case.inputs.items()} for step in range(2)]
            words = self.project(spec, {name: values.shape for name, values in steps[0].items()}, weights)
            done = call("export", *words, "-o", "model.onnx", cwd=self.folder)
            with self.subTest(seed):
                if done.returncode != 0:
                    self.assertGreater(len(steps[0]["x"]), 1, done.stderr)
                    self.assertIn("a row alone would not get the answer", done.stderr)
                    continue
                rows = len(steps[0]["x"]) if self.is_free() else 1
                steps = [{n: np.resize(v, (rows, *v.shape[1:])) for n, v in step.items()} for step in steps]
                try:
                    self.compare(spec, steps, weights, Tape())
                except Unfit:
                    continue
                compared[self.is_free()] += 1
        self.assertGreater(min(compared.values()), 0)
        self.assertGreater(sum(compared.values()), 12)

    def test_among_other_nodes(self):
        cell = {"type": "Equations", "inputs": {"x": "first", "t": "data.targets", "reset": "odd"}}
        cell |= {"state": {"h": {"shape": [2], "start": 1}}, "code": "h = h / 2 + x; error = h - t"}
        nodes = {
            "data": {"type": "Dataset", "values": [[1, 2]], "target_values": [[0, 0]], "batch": 4},
            "odd": {"type": "Expression", "formula": "step % 2"},
            "first": {"type": "Expression", "formula": "2 * x", "inputs": "data"},
            "cell": cell | {"outputs": ["h", "error"]},
            "result": {"type": "Reduce", "inputs": "cell"},
        }
        model = self.exported(self.write_project(nodes))
        names = [port.name for port in onnx.load(model).graph.input]
        self.assertEqual(names, ["data.features", "odd.runs", "cell.h", "cell.has-started"])
        rows, states, answers = np.float32([[1, 2], [0, 0], [3, 3]]), [np.zeros((3, n), "f4") for n in (1, 2, 1)], []
        for _ in range(3):
            answer, *states = in_runtime(model, [rows, *states])
            answers.append(answer.ravel().tolist())
        self.assertEqual(answers, [[7, 1, 13], [7, 1, 13], [9.5, 0.5, 18.5]])

    def test_what_cannot_be_exported_is_named(self):
        weights = {"W": real([2])}
        for keys, cause in (
            ({"code": "y = x * W", "rule": "W += 1"}, "it has a rule"),
            ({"code": "y = x * W + normal(x)"}, "it draws random numbers"),
            ({"code": "y = poisson(x * W)"}, "it draws random numbers"),
            ({"code": "s += x * W; y = s", "state": {"s": {"shape": [2], "start": "uniform()"}}}, "it draws random"),
            ({"code": "y = x * W + x[2]"}, "it depends on the places of the rows in the batch"),
            ({"code": "y = W * x @ x.T"}, "the answer that it gets in a batch of 3"),
        ):
            with self.subTest(json.dumps(keys)):
                words = self.project(keys | {"outputs": ["y"]}, {"x": (3, 2)}, weights)
                self.refuse(cause, "export", *words, "-o", "refused.onnx")
                self.assertFalse((self.folder / "refused.onnx").exists())

    def test_what_a_rule_has_learned_can_be_exported_without_it(self):
        words = self.project({"code": "y = x * W", "rule": "W += 1", "outputs": ["y"]}, {"x": (3, 1)}, {"W": real([2])})
        self.succeed("run", *words, "--save=ruled")
        model = self.exported("project.yaml", "--load=ruled", "--print=cell.y", "--set=cell.tasks.rule=false")
        self.assertEqual(in_runtime(model, [np.float32([[2]])])[0].tolist(), [[10]])
