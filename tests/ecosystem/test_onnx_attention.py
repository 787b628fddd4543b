"""Attention becomes an Attention only if it is exactly one, and gives what ONNX Runtime gives either way."""

import numpy as np
from models import ExportTest, in_runtime
from onnx_draws import Graph
from program import CPU, call

ROWS, STEPS, HEADS, SIZE = 3, 5, 2, 4
WIDTH = HEADS * SIZE
LOWEST = float(np.finfo(np.float32).min)
PADDED = np.int64([[1, 1, 1, 1, 1], [1, 1, 1, 0, 0], [1, 0, 0, 0, 0]])
PAST = np.tri(STEPS, dtype=bool)


def linear(g, x, units=WIDTH):
    return g("Add", g("MatMul", x, g.noise(WIDTH, units)), g.noise(units))


def heads_of(g, x, order=(0, 2, 1, 3)):
    return g("Transpose", g("Reshape", linear(g, x), [0, 0, HEADS, SIZE]), perm=order)


def attention(g, x, mask=lambda g, s: s, context=None, values=None, scale=0.5, axis=-1, back=(0, 2, 1, 3)):
    """Returns its result and its softmax."""
    context = context or x
    scores = g("Mul", g("MatMul", heads_of(g, x), heads_of(g, context, (0, 2, 3, 1))), scale)
    shares = g("Softmax", mask(g, scores), axis=axis)
    mixed = g("Transpose", g("MatMul", shares, heads_of(g, values or context)), perm=back)
    return linear(g, g("Reshape", mixed, [0, -1, WIDTH])), shares


def over_keys(g, values):
    return g("Unsqueeze", g.data(values), [1, 2])


def as_bert(g, scores, lowest=LOWEST):
    return g("Add", scores, g("Mul", g("Sub", 1.0, g.cast(over_keys(g, PADDED), np.float32)), lowest))


def offsets(hidden, value=-np.inf):
    return lambda g, s: g("Add", s, np.float32(np.where(hidden, value, 0)))


EXACT = {
    "plain": {},
    "another scale": {"scale": 1.7},
    "causal by a sum": {"mask": offsets(~PAST)},
    "causal by a choice": {"mask": lambda g, s: g("Where", PAST, s, LOWEST)},
    "padded": {"mask": as_bert},
    "padded as in the first BERT": {"mask": lambda g, s: as_bert(g, s, -10000.0)},
    "flags that hide": {"mask": lambda g, s: g("Where", over_keys(g, PADDED == 0), -np.inf, s)},
    "padded and causal": {"mask": lambda g, s: g("Where", PAST, as_bert(g, s), LOWEST)},
}
INEXACT = {
    "a window": {"mask": offsets(~PAST | np.tri(STEPS, k=-2, dtype=bool))},
    "the future": {"mask": offsets(~PAST.T)},
    "one causal head": {"mask": offsets(np.stack([~PAST, PAST & False]))},
    "a weak mask": {"mask": offsets(~PAST, -3)},
    "a weak padding": {"mask": lambda g, s: as_bert(g, s, -2.0)},
    "a mask that is scaled down": {"mask": lambda g, s: g("Mul", offsets(~PAST, -1e4)(g, s), 1e-4)},
    "scores of zero": {"mask": lambda g, s: g("Where", PAST, s, 0.0)},
    "a learned bias": {"mask": lambda g, s: g("Add", s, g.noise(HEADS, STEPS, STEPS))},
    "a bias from the data": {"mask": lambda g, s: g("Add", s, over_keys(g, g.noise(ROWS, STEPS)))},
    "a mask for each pair": {"mask": lambda g, s: g("Where", g.data(g.noise(ROWS, 1, STEPS, STEPS) > -0.5), s, -1e9)},
    "a mask of the queries": {"mask": lambda g, s: g("Where", g("Unsqueeze", g.data(PADDED > 0), [1, 3]), s, -1e9)},
    "capped scores": {"mask": lambda g, s: g("Tanh", s)},
    "transposed scores": {"mask": lambda g, s: g("Transpose", s, perm=[0, 1, 3, 2])},
    "a softmax over the queries": {"axis": 2},
    "heads that are not put back": {"back": (0, 1, 2, 3)},
}


class Attention(ExportTest):
    def start(self, opset=17):
        g = Graph(self.random, opset)
        return g, g.data(self.noise(ROWS, STEPS, WIDTH))

    def check(self, g, outputs):
        """Returns the project's text."""
        model, inputs = self.write("m.onnx", g.model(outputs).SerializeToString()), list(g.inputs.values())
        self.succeed("import", model, "-o", "p.yaml")
        self.succeed("run", "p.yaml", *CPU)
        for ours, theirs in zip(
            self.results_of("p.yaml", inputs, len(outputs)), in_runtime(model, inputs), strict=True
        ):
            self.assert_close(ours, theirs)
        return (self.folder / "p.yaml").read_text()

    def assert_fused(self, text, is_fused=True):
        self.assertEqual(("type: Attention" in text, "type: MatMul" in text), (is_fused, not is_fused))

    def test_only_the_exact_pattern_is_fused(self):
        for name, settings in (EXACT | INEXACT).items():
            with self.subTest(name):
                g, x = self.start()
                self.assert_fused(self.check(g, attention(g, x, **settings)[:1]), name in EXACT)

    def test_a_loss_leaves_out_what_the_mask_hides(self):
        g, x = self.start()
        model = self.write("m.onnx", g.model(attention(g, x, as_bert)[:1]).SerializeToString())
        self.succeed("import", model, "-o", "p.yaml", "--loss", "squared")
        self.assertIn("target: data.targets, length: ", (self.folder / "p.yaml").read_text())
        self.succeed("run", "p.yaml", "--steps", 2, *CPU)

    def test_keys_and_values_need_one_context(self):
        g, x = self.start()
        self.assert_fused(self.check(g, attention(g, x, context=g.data(self.noise(ROWS, 7, WIDTH)))[:1]))
        g, x = self.start()
        self.assert_fused(self.check(g, attention(g, x, as_bert, context=g("Neg", x))[:1]))
        g, x = self.start()
        self.assert_fused(self.check(g, attention(g, x, values=g("Neg", x))[:1]), False)

    def test_shares_that_are_an_output_keep_their_nodes(self):
        g, x = self.start()
        self.assert_fused(self.check(g, attention(g, x)), False)

    def test_a_mask_that_is_no_length_stops_with_the_cause(self):
        g, x = self.start()
        self.check(g, attention(g, x, as_bert)[:1])
        words = "p.yaml", "data=data.npy", "data_2=data_2.npy", "--set=data.batch=2", "--set=data_2.batch=2"
        self.succeed("predict", *words, "-o", "out.npy")
        self.assert_close(np.load(self.folder / "out.npy"), in_runtime(self.folder / "m.onnx", g.inputs.values())[0])
        again = self.exported("p.yaml")
        for row in ([0, 0, 1, 1, 1], [1, 0, 1, 0, 0], [0, 0, 0, 0, 0], [1, 0.5, 0, 0, 0]):
            with self.subTest(row):
                mask = np.float32([*PADDED[:2], row])
                np.save(self.folder / "data_2.npy", mask)
                told = self.refuse("row 3 gets no prediction", "predict", *words).stderr
                self.assertIn("all its padding at the end", told)
                done = call("run", "p.yaml", *CPU, "--set=data_2.file=data_2.npy", "--steps=3", cwd=self.folder)
                self.assertEqual(done.returncode, 1)
                self.assertIn("all its padding at the end", done.stderr)
                [result] = in_runtime(again, [g.inputs["x0"], mask])
                self.assertEqual(np.isnan(result).all((1, 2)).tolist(), [False, False, True])

    def test_the_operator(self):
        cases = [
            (True, HEADS, None, {}),
            (True, HEADS, None, {"is_causal": 1, "scale": 0.9}),
            (True, HEADS, lambda g: g("Expand", over_keys(g, PADDED > 0), [1, 1, STEPS, 1]), {}),
            (False, HEADS, lambda g: g.noise(STEPS, STEPS), {}),
            (False, HEADS, None, {"softcap": 0.7}),
            (False, 1, None, {"is_causal": 1}),
        ]
        for is_fused, shared, mask, settings in cases:
            with self.subTest(shared=shared, has_mask=bool(mask), **settings):
                g, x = self.start(23)
                inputs = [linear(g, x), linear(g, x, shared * SIZE), linear(g, x, shared * SIZE)]
                inputs += [mask(g)] if mask else []
                mixed = g("Attention", *inputs, q_num_heads=HEADS, kv_num_heads=shared, **settings)
                self.assert_fused(self.check(g, [linear(g, mixed)]), is_fused)

    def test_norms_and_gelu_that_are_spelled_out(self):
        for axis, root_two, is_exact in ((-1, 2**0.5, True), (1, 1.4, False)):
            g, x = self.start(11)

            def normalized(x, g=g, axis=axis):
                root = g("Sqrt", g("Add", g("ReduceMean", g("Pow", x, 2.0), axes=[axis]), 0.01))
                return g("Mul", g("Div", x, root), g.noise(WIDTH))

            y = linear(g, g("Add", normalized(g("Sub", x, g("ReduceMean", x, axes=[axis]))), g.noise(WIDTH)))
            bent = g("Mul", g("Mul", y, g("Add", g("Erf", g("Div", y, root_two)), 1.0)), 0.5)
            text = self.check(g, [normalized(bent)])
            found = ["type: LayerNorm" in text, "type: RMSNorm" in text, "type: Expression" not in text]
            self.assertEqual(found, [is_exact] * 3)

    def project_of(self, shape, **settings):
        np.save(self.folder / "rows.npy", self.noise(4, *shape))
        nodes = {"data": {"type": "Dataset", "file": "rows.npy", "batch": 4, "shuffle": False}}
        nodes["steps"] = {"type": "Dataset", "values": [5, 2, 0, 99], "batch": 4, "shuffle": False}
        project = self.write_project(
            nodes | {"result": {"type": "Attention", "heads": 2, "inputs": "data", **settings}}
        )
        self.save_random_weights(project)
        return project, "--load=w.safetensors"

    def test_an_export_comes_back(self):
        ports = {"input": "data", "length": "steps"}
        for settings in ({}, {"causal": True}, {"inputs": ports}, {"inputs": ports, "causal": True, "rotary": True}):
            with self.subTest(**settings):
                words = self.project_of((STEPS, WIDTH), **settings)
                inputs = [np.load(self.folder / "rows.npy"), np.float32([[5], [2], [0], [99]])]
                inputs = inputs if "inputs" in settings else inputs[:1]
                [ours] = self.arrays(["result.output"], *words)
                model = self.exported(*words)
                self.assert_close(ours, in_runtime(model, inputs)[0])
                self.succeed("import", model, "-o", "back.yaml")
                self.assert_close(ours, self.results_of("back.yaml", inputs)[0])
                self.assert_fused((self.folder / "back.yaml").read_text(), "inputs" not in settings)

    def test_padded_sequences_keep_their_lengths(self):
        rows, lengths = self.noise(4, STEPS, WIDTH), np.float32([[5], [2], [0], [99]])
        np.save(self.folder / "rows.npy", rows)
        nodes = {"data": {"type": "Dataset", "file": "rows.npy", "batch": 4, "shuffle": False}}
        nodes["steps"] = {"type": "Dataset", "values": lengths.tolist(), "batch": 4, "shuffle": False}
        for kind in ("LastStep", "Reverse"):
            project = self.write_project(nodes | {"result": {"type": kind, "inputs": ["data", "steps"]}})
            [ours] = self.arrays(["result.output"], project)
            self.assert_close(ours, in_runtime(self.exported(project), [rows, lengths])[0])
        for kind in ("LSTM", "GRU", "ClassicGRU", "RNN"):
            layer = {"type": kind, "cells": 3, "inputs": {"input": "data", "length": "steps"}}
            project = self.write_project(nodes | {"result": layer})
            words = project, self.first_weights(project)
            [ours] = self.arrays(["result.output"], *words)
            self.assert_close(ours, in_runtime(self.exported(*words), [rows, lengths])[0])
        project = self.write_project(nodes | {"result": layer | {"stateful": True}})
        self.refuse("'stateful' layer with a 'length'", "export", project, self.first_weights(project), "-o", "m.onnx")

    def test_a_vector_attends_to_a_sequence(self):
        rows = self.noise(4, STEPS, WIDTH)
        np.save(self.folder / "rows.npy", rows)
        nodes = {"data": {"type": "Dataset", "file": "rows.npy", "batch": 4, "shuffle": False}}
        nodes["last"] = {"type": "LastStep", "inputs": "data"}
        project = self.write_project(nodes | {"result": {"type": "Attention", "heads": 2, "inputs": ["last", "data"]}})
        words = project, self.first_weights(project)
        self.assert_close(self.arrays(["result.output"], *words)[0], in_runtime(self.exported(*words), [rows])[0])

    def test_positions_of_vectors_count_in_a_state(self):
        rows = self.noise(1, WIDTH)
        nodes = {"data": {"type": "Dataset", "values": rows.tolist()}}
        project = self.write_project(nodes | {"result": {"type": "Positions", "length": 4, "inputs": "data"}})
        words = project, self.first_weights(project)
        model, steps = self.exported(*words), np.zeros((1, 1), np.float32)
        for count in (1, 2, 3):
            theirs, steps = in_runtime(model, [rows, steps])
            self.assert_close(self.arrays(["result.output"], *words, "--steps", count)[0], theirs)

    def test_a_cache_is_not_exported(self):
        self.refuse("gives it sequences", "export", *self.project_of((WIDTH,), causal=True, memory=4), "-o", "m.onnx")
