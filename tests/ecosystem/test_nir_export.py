"""An exported graph passes the checks of the package nir, and gives in NumPy the spikes that its project gives."""

import numpy as np
from nir_reference import NirTest, simulate
from program import CPU, ROOT

STEPS = 40
LEAKY = "v = 0.9 * v + x; s = spike(v - 1); v = where(s, 0, v)"
QUICK = {"units": 6, "tau": 1, "refractory": 0}


def cell(code, states="v", **keys):
    state = {name: {"shape": [6]} for name in states.split()}
    return {
        "type": "Equations",
        "inputs": {"x": "data"},
        "sequences": "auto",
        "state": state,
        "code": code,
        "outputs": ["s"],
    } | keys


def types_in(graph):
    return sorted(type(node).__name__ for name, node in graph.nodes.items() if not name.startswith(("input", "output")))


class ExportTest(NirTest):
    def setUp(self):
        super().setUp()
        self.x = self.between(0, 1, 3, STEPS, 6)

    def saved_project(self, nodes, x, **data):
        np.save(self.folder / "data.npy", x)
        source = {"type": "Dataset", "file": "data.npy", "batch": 1, "shuffle": False} | data
        project = self.project({"data": source, **nodes, "result": {"type": "Activation", "inputs": list(nodes)[-1]}})
        (self.folder / "w.safetensors").unlink(missing_ok=True)
        self.succeed("run", project, *CPU, "--steps=0", "--save=w.safetensors")
        return project, "--load=w.safetensors"

    def check(self, nodes, x=None, stepwise=False, **data):
        """A project that is `stepwise` takes the time steps of one sequence as its rows."""
        x = (self.x if x is None else x)[: 1 if stepwise else None]
        project, weights = self.saved_project(nodes, x[0] if stepwise else x, **data)
        graph = self.exported(project, weights)
        self.assert_agree(
            self.predicted(project, [x[0] if stepwise else x], weights), simulate(graph, [x], graph.metadata["dt"])[0]
        )
        return graph


class Export(ExportTest):
    def test_a_neuron_however_it_is_spelled(self):
        for code, states, kind in (
            (LEAKY, "v", "LIF"),
            ("v += (x - v / 10); s = v > 1; v *= 1 - s", "v", "LIF"),
            ("v = 0.9 * v * (1 - stop_gradient(s)) + x; s = spike(v - 1)", "v s", "LIF"),
            ("v = 0.8 * where(s > 0, -0.5, v) + x; s = spike(2 * v - 3)", "v s", "LIF"),
            ("v = 0.9 * v * (1 - spike(v - 1)) + x; s = spike(v - 1)", "v", "LIF"),
            ("v = (0.5 + arange(6) / 20) * v + x; s = 1 < v; v -= s * (v - 0.2)", "v", "LIF"),
            ("v += x / 2; s = v > 1; v = where(s, 0.25, v)", "v", "IF"),
            ("i = 0.5 * i + x; v = 0.9 * v + i / 3; s = v > 1; v = where(s, 0, v)", "v i", "CubaLIF"),
            ("v = 0.9 * v + x + 0 * normal(x); s = where(learning, 0, v)", "v", "LI"),
        ):
            with self.subTest(code):
                self.assertEqual(types_in(self.check({"it": cell(code, states)})), [kind])

    def test_a_threshold_that_counts_itself(self):
        code = "v += x; s = v >= 2; v = where(v < 2, v, 0)"
        self.assertEqual(types_in(self.check({"it": cell(code)}, self.spikes(3, STEPS, 6))), ["IF"])

    def test_what_takes_several_of_nirs_parts(self):
        for code, states in (
            ("v = 0.9 * v + x; s = v > 1; v -= s", "v"),
            ("v = 0.9 * v + x - s; s = v > 1", "v s"),
            ("v = 0.9 * v + x - w; s = v > 1; v = where(s, 0, v); w = 0.9 * w + 0.1 * s", "v w"),
            ("v = 0.9 * v + x - 0.2; s = v > 1; v = where(s, 0, v)", "v"),
            ("s = v + 2 * x; v = x", "v"),
        ):
            with self.subTest(code):
                self.check({"it": cell(code, states)})

    def test_inputs_have_the_order_of_the_project_or_of_the_command(self):
        source = {"type": "Dataset", "random_rows": 3, "shape": [STEPS, 6], "batch": 1}
        neurons = cell(LEAKY.replace("+ x", "+ y + 2 * x"), inputs={"y": "a", "x": "b"})
        project = self.project({"b": source, "a": source, "result": neurons})
        for words, order in ([], "ba"), (["--input=a.features", "--input=b.features"], "ab"):
            nodes = self.exported(project, *words).nodes
            self.assertEqual("".join(nodes[name].metadata["block"][0] for name in ("input", "input_2")), order)

    def test_derivatives_by_each_method(self):
        for method in "euler", "rk4", "exponential_euler":
            with self.subTest(method):
                state = {"v": {"shape": [6], "start": -60}}
                keys = {"derivatives": {"v": "(-65 - v + 60 * x) / 5"}, "dt": 2, "method": method, "state": state}
                self.check({"it": cell("s = v > -50; v = where(s, -70, v)", **keys)})

    def test_a_recurrent_cell_needs_no_delay(self):
        weights = {
            "W": {"shape": [6, 6], "start": "uniform() / 4"},
            "U": {"shape": [6, 6]},
            "b": {"shape": [6], "start": 0.05},
        }
        code = "v = 0.9 * v * (1 - s) + x @ W + s @ U + b; s = spike(v - 1)"
        self.assertEqual(types_in(self.check({"it": cell(code, "v s", weights=weights)})), ["Affine", "LIF", "Linear"])

    def test_the_library(self):
        for kind, inputs, types in (
            ("LIF", {"current": "data"}, ["LIF", "Scale"]),
            ("AdaptiveLIF", {"current": "data"}, ["LIF", "Scale"]),
            ("CurrentLIF", {"input": "data"}, ["CubaLIF", "Delay", "Scale"]),
            ("TwoCurrentLIF", {"excite": "data"}, ["CubaLIF", "Delay", "Scale"]),
            ("TwoCurrentLIF", {"excite": "data", "inhibit": "data", "current": "data"}, None),
        ):
            with self.subTest(kind):
                neurons = {"type": kind, "inputs": inputs, "v_reset": -68, **QUICK} | (
                    {"rise": 0} if "Ad" in kind else {}
                )
                graph = self.check({"it": neurons}, scale=50 if "LIF" in (types or []) else 10)
                self.assertEqual(types_in(graph), types or types_in(graph))

    def test_the_time_step_is_that_of_the_neurons(self):
        graph = self.check({"it": {"type": "LIF", "inputs": {"current": "data"}, **QUICK, "dt": 0.5}}, scale=50)
        self.assertAlmostEqual(graph.metadata["dt"], 0.0005)

    def test_synapses(self):
        for delay in "1", "1 + floor(4 * uniform())":
            with self.subTest(delay):
                drawn = {"type": "Synapses", "units": 6, "count": 40, "delay": delay}
                nodes = {
                    "feed": drawn | {"inputs": "data", "weight": "5 * uniform()"},
                    "back": drawn | {"inputs": "cells", "weight": "3 * normal()"},
                    "cells": {"type": "CurrentLIF", "inputs": {"input": "feed", "background": "back"}, **QUICK},
                }
                self.check(nodes, self.spikes(1, 200, 6), stepwise=True)

    def test_layers_one_step_at_a_time(self):
        nodes = {
            "maps": {"type": "Convolution", "filters": 3, "size": 3, "padding": 1, "inputs": "data"},
            "norm": {"type": "BatchNorm", "epsilon": 0.5, "inputs": "maps"},
            "small": {"type": "Pooling", "kind": "average", "size": 2, "inputs": "norm"},
            "some": {"type": "Dropout", "inputs": "small"},
            "dense": {"type": "Dense", "units": 6, "inputs": "some"},
            "before": {"type": "Delay", "shape": [1, 6], "inputs": "it"},
            "back": {"type": "Dense", "units": 6, "use_bias": False, "inputs": "before"},
            "both": {"type": "Join", "operation": "subtract", "inputs": ["dense", "back"]},
            "it": cell(LEAKY, inputs={"x": "both"}),
        }
        graph = self.check(nodes, self.between(-9, 9, 1, 100, 2, 4, 4), stepwise=True)
        self.assertEqual(types_in(graph), ["Affine", "AvgPool2d", "Conv2d", "Flatten", "LIF", "Linear"])

    def test_the_classifier_lacks_only_its_code_and_its_mean(self):
        project = ROOT / "projects/fashion-spiking.yaml"
        self.succeed("run", project, *CPU, "--steps=20", "--save=w.safetensors")
        told = self.succeed("export", project, "--load=w.safetensors", "-o", "model.nir").stderr
        self.assertIn("the model starts at 'pixels.spikes'", told)
        self.assertIn("take the mean of the model's output", told)
        words = "--load=w.safetensors", "--steps=1", "--set=net.learn=false", "--set=data.batch=4"
        blocks = self.result(project, *CPU, *words, "--print=pixels.spikes", "--print=net/out.output")["blocks"]
        x, y = (
            np.reshape(blocks[name]["values"], blocks[name]["shape"]) for name in ("pixels.spikes", "net/out.output")
        )
        graph = self.exported(project, "--load=w.safetensors")
        self.assertEqual(types_in(graph), ["Affine", "Affine", "LIF"])
        self.assert_agree(y, simulate(graph, [x], graph.metadata["dt"])[0].mean(axis=1))


class Refusals(ExportTest):
    def refuse_export(self, message, nodes, *words, x=None):
        with self.subTest(message):
            project, weights = self.saved_project(nodes, self.x if x is None else x)
            self.refuse(message, "export", project, weights, "-o", "model.nir", *words)
            self.assertFalse((self.folder / "model.nir").exists())

    def test_equations(self):
        for message, code, states in (
            ("NIR has no noise", LEAKY.replace("+ x", "+ x + 0.1 * normal(x)"), "v"),
            ("NIR has no clock", LEAKY.replace("+ x", "+ x + step"), "v"),
            ("not linear", LEAKY.replace("+ x", "+ tanh(x)"), "v"),
            ("multiplies two values", LEAKY.replace("+ x", "+ x * (2 - v)"), "v"),
            ("keeps from 1.1 to 1.1", LEAKY.replace("0.9", "1.1"), "v"),
            ("fires when 'v' falls", LEAKY.replace("v - 1", "1 - v"), "v"),
            ("reset to a fixed voltage", LEAKY.replace("s, 0", "s, v / 2"), "v"),
            ("give only their spikes", LEAKY + "; s = v", "v"),
            ("moves or adds up values", LEAKY.replace("+ x", "+ roll(x, 1, axis=1)"), "v"),
            ("refractory period", "v = where(n > 0, 0, 0.9 * v + x); s = v > 1; n = where(s, 3, n - 1)", "v n"),
        ):
            self.refuse_export(message, {"it": cell(code, states)})

    def test_the_library(self):
        for message, kind, port, settings in (
            ("as a refractory period does", "LIF", "current", {"refractory": 2}),
            ("the reset loses that input", "LIF", "input", {}),
            ("starts at random", "LIF", "current", {"v_spread": 1}),
            ("its threshold moves with 'adaptation'", "AdaptiveLIF", "current", {}),
            ("as a conductance does", "ConductanceLIF", "excite", {}),
        ):
            self.refuse_export(message, {"it": {"type": kind, "inputs": {port: "data"}, **QUICK, **settings}})

    def test_other_nodes(self):
        synapses = {"type": "Synapses", "units": 6, "probability": 0.5}
        for message, node in (
            ("'it' cannot be exported: NIR has no relu", {"type": "Dense", "units": 3, "activation": "relu"}),
            ("no counterpart of the LSTM", {"type": "LSTM", "cells": 3}),
            ("NIR has no plasticity", synapses | {"on_pre": "weight += 0.1"}),
            ("NIR has no plasticity", {"type": "Oja", "units": 2}),
            ("only dense matrices", synapses | {"units": 2_000_000, "probability": 1e-4, "delay": "1 + i"}),
        ):
            self.refuse_export(message, {"it": node | {"inputs": "data"}}, x=self.x[0])

    def test_noise_can_stay_outside(self):
        nodes = {"noisy": cell("s = uniform(x) < x", ""), "it": cell(LEAKY, inputs={"x": "noisy"})}
        self.refuse_export("'noisy' cannot be exported: it draws random numbers", nodes)
        self.assertEqual(types_in(self.exported("project.yaml", "--input=noisy.s")), ["LIF"])
        self.refuse(
            "do not depend on 'data.features'",
            "export",
            "project.yaml",
            "-o",
            "model.nir",
            "--input=noisy.s",
            "--input=data.features",
        )

    def test_another_file_stays(self):
        project, _ = self.saved_project({"it": cell(LEAKY)}, self.x)
        self.refuse("it is not a NIR model", "export", project, "-o", self.write("notes.nir", "notes"))
        self.refuse("are for NIR models", "export", project, "-o", "model.onnx", "--dt", 0.001)
