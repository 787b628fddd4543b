import collections
import json
import math
import random
import statistics
import struct

from equations import ONE, ROWS, EquationsTest, equations, network, pushed
from program import CPU, GRAPH, RESIDENT, call, needs_gpu

NOISY = """
format: 1
steps: 23
nodes:
  data: {type: Random, shape: [2, 3]}
  rows: {type: Random, shape: [2, 4, 3]}
  restart: {type: Random, shape: [2, 1], distribution: bernoulli, probability: 0.2}
  net:
    type: Network
    optimizer: adam
    rate: 0.05
    window: 4
    nodes:
      cell:
        type: Equations
        inputs: {x: data, reset: restart}
        weights: {W: {shape: [3, 3]}, H: {shape: [3, 3]}}
        state: {v: {shape: [3], start: normal()}, count: {shape: [3]}}
        derivatives: {v: tanh(x @ W) - v}
        dt: 0.5
        method: rk4
        code: |
          noise = 0.1 * normal(v)
          count = 0.5 * count + poisson(3 * x)
          drive = v @ H + noise
          y = drive + 0.1 * count * sin(step)
        rule: change = x.T @ y + uniform(H); H += 0.01 * (change - H)
        outputs: [y]
      reader:
        type: Equations
        inputs: {x: rows, context: cell}
        sequences: [x]
        stateful: true
        weights: {U: {shape: [3, 3]}}
        state: {h: {shape: [3], start: uniform()}}
        code: early = x @ U; inner = h @ U; h = tanh(early + inner + context + 0.1 * normal(h))
        outputs: [h]
      last: {type: Equations, inputs: {h: reader}, code: "y = h[:, -1]", outputs: [y]}
      loop:
        type: Loop
        iterations: 3
        nodes:
          past: {type: Delay, shape: [2, 3], gradient: true, inputs: {input: next, start: last}}
          next:
            type: Equations
            inputs: {x: past}
            weights: {V: {shape: [3, 3]}}
            code: change = tanh(x @ V); y = x + change * uniform(x)
            outputs: [y]
      loss: {type: Loss, inputs: [loop/next, data]}
"""


def safetensors(arrays):
    header, body = {}, b""
    for name, (shape, values) in arrays.items():
        header[name] = {"dtype": "F32", "shape": shape, "data_offsets": [len(body), len(body) + 4 * len(values)]}
        body += struct.pack(f"<{len(values)}f", *values)
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + body


class Chance(EquationsTest):
    def assert_spread(self, values, mean, deviation):
        """Within five standard errors."""
        error = 5 * deviation / math.sqrt(len(values))
        self.assertAlmostEqual(statistics.fmean(values), mean, delta=error)
        self.assertAlmostEqual(math.dist(values, [mean] * len(values)) / math.sqrt(len(values)), deviation, delta=error)

    def test_new_arrays(self):
        code = """a = stack([x, -x], -1)[0]
b = x * stack([1, 0.5, 0])
c = concat([x, ones([len(x), 1]), zeros([2, 1])])
d = transpose(stack([x, 10 * x]), [2, 0, 1])[0]
y = softmax(where(x > 4.5, x * 0, -inf)[1])"""
        project = self.project(data=ROWS, it=equations(code, inputs={"x": "data"}))
        self.assertEqual(
            self.printed([f"it.{name}" for name in "abcdy"], project),
            [
                [1, -1, 2, -2, 3, -3],
                [1, 1, 0, 4, 2.5, 0],
                [1, 2, 3, 1, 0, 4, 5, 6, 1, 0],
                [1, 4, 10, 40],
                [0, 0.5, 0.5],
            ],
        )

    def test_a_state_that_blows_up_stops_the_run(self):
        def project(code):
            return self.project(it=equations(code, outputs=["v"], state={"v": {"shape": [1], "start": 2}}))

        saved = self.folder / "saved.safetensors"
        for code, saving in (("v = v * v", []), ("v = v * v + 0 * v", ["--save", saved])):
            done = call("run", project(code), "--steps", 1000, *saving)
            self.assertEqual(done.returncode, 1, done.stderr)
            self.assertIn("step 7 gave values that are not finite", done.stderr)  # 2 ** 128 is beyond a float
        self.assertFalse(saved.exists())
        for meant in ("v = min(v, -inf)", "v = where(step > 3, nan, v)"):
            self.succeed("run", project(meant), "--steps", 20)

    def test_starts(self):
        spreads = {
            None: (0, math.sqrt(2 / 125)),
            "glorot_normal": (0, math.sqrt(2 / 125)),
            "he_normal": (0, math.sqrt(2 / 25)),
            "he_uniform": (0, math.sqrt(2 / 25)),
            "lecun_normal": (0, math.sqrt(1 / 25)),
            "2 + k * normal()": (2, 3),
            "uniform() - uniform()": (0, math.sqrt(1 / 6)),
        }
        weights = {f"w{i}": {"shape": [25, 100]} | ({"start": s} if s else {}) for i, s in enumerate(spreads)}
        exact = {
            "bias": ({"shape": [2]}, [0, 0]),
            "unit": ({"shape": [2], "start": "ones"}, [1, 1]),
            "ramp": ({"shape": [2, "width(x)"], "start": "arange(k)[::-1]"}, [2, 1, 0, 2, 1, 0]),
            "upper": ({"shape": [2, 2], "start": "eye(2) + concat([eye(2)[1:], 0 * eye(2)[1:]], 0)"}, [1, 1, 0, 1]),
        }
        weights |= {name: entry for name, (entry, _) in exact.items()} | {"twin": {"shape": [25, 100]}}
        cell = equations("", list(weights), inputs={"x": "data"}, constants={"k": 3}, weights=weights)
        project = self.project(data=ROWS, cell=cell)
        found = dict(zip(weights, self.printed([f"cell.{name}" for name in weights], project), strict=True))
        for index, (start, spread) in enumerate(spreads.items()):
            with self.subTest(start):
                self.assert_spread(found[f"w{index}"], *spread)
        self.assertLessEqual(max(map(abs, found["w0"])), math.sqrt(6 / 125))
        self.assertEqual([found[name] for name in exact], [values for _, values in exact.values()])
        self.assertNotEqual(found["twin"], found["w0"])
        self.assertNotEqual(self.values("cell.w0", project, "--seed=9"), found["w0"])

    def test_a_reset_draws_the_start_of_its_rows_again(self):
        restart = {"type": "Dataset", "values": [[0], [0], [0], [1], [0], [1]], "batch": 2, "shuffle": False}
        state = {"v": {"shape": [500], "start": "5 + normal()"}}
        project = self.project(restart=restart, cell=equations("y = v", inputs={"reset": "restart"}, state=state))
        runs = [self.values("cell.y", project, f"--steps={steps}") for steps in (1, 2, 3)]
        self.assertEqual(len({tuple(run[:500]) for run in runs}), 1)
        self.assertEqual(len({tuple(run[500:]) for run in runs}), 3)
        self.assert_spread(runs[0][:500] + [value for run in runs for value in run[500:]], 5, 1)

    def check_draws(self, backend):
        means = [0.05, 1, 7.5, 15.9, 16, 90.5, 4000, 5000, 1e6]
        code = "x = 0 * arange(8000); a = normal(x); b = normal(x); u = uniform(x); none = poisson(x)\n"
        code += "\n".join(f"p{index} = poisson(x + {mean})" for index, mean in enumerate(means))
        names = ["a", "b", "u", "none", *(f"p{index}" for index in range(len(means)))]
        project = self.project(cell=equations(code, ["a"]))
        a, b, u, none, *counts = self.printed([f"cell.{name}" for name in names], project, backend=backend)
        self.assert_spread(a, 0, 1)
        self.assert_spread([x + y for x, y in zip(a, b, strict=True)], 0, math.sqrt(2))
        self.assertAlmostEqual(sum(abs(x) < 1 for x in a) / len(a), 0.6827, delta=0.026)
        self.assert_spread(u, 0.5, math.sqrt(1 / 12))
        self.assertTrue(min(u) >= 0 and max(u) < 1)
        self.assertEqual(set(none), {0})
        for mean, values in zip(means, counts, strict=True):
            with self.subTest(mean=mean):
                seen, gap, widest = collections.Counter(values), 0, 0
                self.assertTrue(all(count >= 0 and count == int(count) for count in seen))
                for count in range(max(0, int(mean - 7 * mean**0.5)), int(mean + 7 * mean**0.5) + 3):
                    gap += seen[count] / len(values) - math.exp(count * math.log(mean) - mean - math.lgamma(count + 1))
                    widest = max(widest, abs(gap))
                self.assertLess(widest, 2.2 / math.sqrt(len(values)))  # Kolmogorov's bound for one chance in 8,000

    def test_distributions(self):
        self.check_draws(CPU)

    @needs_gpu
    def test_distributions_on_the_gpu(self):
        self.check_draws(GRAPH)

    def test_each_step_time_step_and_iteration_draws_anew(self):
        walk = {"state": {"v": {"shape": [1000]}}, "code": "v += normal(v)", "outputs": ["v"], "type": "Equations"}
        project = self.project(
            times={"type": "Constant", "shape": [1, 4, 1]},
            steps=walk,
            sequence=walk | {"inputs": {"x": "times"}, "sequences": ["x"], "stateful": True},
            loop={"type": "Loop", "iterations": 4, "nodes": {"cell": walk}},
        )
        steps, sequence, loop = self.printed(["steps.v", "sequence.v", "loop/cell.v"], project, "--steps=4")
        self.assert_spread(steps, 0, 2)
        self.assert_spread(sequence[-1000:], 0, 4)
        self.assert_spread(loop, 0, 4)

    def test_the_gradient_sees_the_draws_of_the_forward_pass(self):
        weights = {"W": {"shape": [1], "start": 1}}
        cell = equations("v += W * normal(v); y = v", weights=weights, state={"v": {"shape": [1]}})
        cell |= {"inputs": {"x": "times"}, "sequences": ["x"]}
        total = equations("y = sum(x, 1)", inputs={"x": "cell"})
        net = network({"cell": cell, "total": total, "loss": pushed("total")})
        project = self.project(one=ONE, times={"type": "Constant", "shape": [1, 5, 1]}, net=net)
        [total], weight = self.printed(["net/total.y", "net/cell.W"], project)
        self.assert_close(weight, [1 - total / 8])


class Running(EquationsTest):
    def counter(self, **keys):
        """W counts the runs of the rule."""
        code = "seen = learning; runs = step + 1; y = x * b + W"
        weights = {"W": {"shape": [1]}, "b": {"shape": [1]}}
        return equations(code, inputs={"x": "one"}, weights=weights, rule="W += 1", **keys)

    def test_where_a_rule_runs(self):
        flag = {"type": "Expression", "formula": "learning"}
        learner = {"cell": self.counter(), "flag": flag, "loss": pushed("cell")}
        alone = {"cell": self.counter(), "flag": flag}
        project = self.project(
            one=ONE,
            tick={"type": "Expression", "formula": "step % 3 == 0"},
            free={"type": "Group", "nodes": alone},
            net=network(learner),
            windowed=network(learner, window=4),
            frozen=network(learner, learn=False),
            gated=network(learner, inputs={"learn": "tick"}),
            off=network(learner | {"cell": self.counter(tasks={"rule": False})}),
            rarely={"type": "If", "inputs": {"when": "tick"}, "nodes": alone},
            loop={"type": "Loop", "iterations": 3, "nodes": alone},
            outer=network({"loop": {"type": "Loop", "iterations": 3, "nodes": alone}}, learn=False),
        )
        wanted = {"free": [6, 6, 1], "net": [6, 6, 1], "windowed": [6, 6, 1], "frozen": [0, 6, 0], "gated": [2, 6, 0]}
        wanted |= {"off": [0, 6, 1], "rarely": [2, 2, 1], "loop": [18, 18, 1], "outer/loop": [0, 18, 0]}
        blocks = ("cell.W", "cell.runs", "cell.seen", "flag.output")
        found = iter(self.printed([f"{group}/{block}" for group in wanted for block in blocks], project, "--steps=6"))
        for group, (ruled, runs, learning) in wanted.items():
            with self.subTest(group):
                self.assertEqual([next(found)[0] for _ in blocks], [ruled, runs, learning, learning])

    def test_a_rule_sees_the_weights_of_the_forward_pass(self):
        weights = {"W": {"shape": [1]}, "V": {"shape": [1], "start": 5}, "b": {"shape": [1], "start": 2}}
        cell = equations("y = x * b * V", inputs={"x": "one"}, weights=weights, rule="old = W; W = b + V; V = old")
        project = self.project(one=ONE, net=network({"cell": cell, "loss": pushed("cell")}))
        self.assertEqual(self.printed([f"net/cell.{name}" for name in weights], project), [[7], [0], [2 - 5 / 8]])

    def test_switching_off_forward_does_not_wipe_a_rules_weight(self):
        cell = equations(
            "y = W", weights={"W": {"shape": [1], "start": 2}}, rule="W = abs(W)", tasks={"forward": False}
        )
        self.assertEqual(self.values("cell.W", self.project(cell=cell), "--steps=2"), [2])

    def test_evaluation_and_prediction_run_no_rule(self):
        data = {"type": "Dataset", "values": [[1]], "target_values": [0], "test_values": [[1]] * 3}
        cell = equations(
            "y = x * W + 100 * learning", inputs={"x": "data"}, weights={"W": {"shape": [1]}}, rule="W += 1"
        )
        flag = {"type": "Expression", "formula": "x + 1000 * learning", "inputs": "cell"}
        loss = {"type": "Loss", "inputs": ["flag", "data.targets"]}
        net = network({"cell": cell, "flag": flag, "loss": loss})
        project = self.project(data=data | {"test_target_values": [0] * 3}, net=net)
        result = self.result(project, "--steps=4", "--evaluate", "--save=saved", "--print=net/cell.W")
        self.assertEqual(result["blocks"]["net/cell.W"]["values"], [4])
        self.assertEqual(result["evaluation"]["net/loss.value"], 16)
        rows = self.succeed("predict", project, "--load=saved", self.write("new.csv", "1\n2\n3\n")).stdout.split()
        self.assertEqual(list(map(float, rows[1:])), [4, 8, 12])

    def test_a_formula_of_step_has_double_precision(self):
        project = self.project(cell=equations("y = (step + 2 ** 40) % 7 + k * 1e9 % 1", constants={"k": 1 + 2**-32}))
        self.assert_close(self.values("cell.y", project, "--steps=4"), [(3 + 2**40) % 7 + 1e9 / 2**32])

    def test_a_remainder_is_smaller_than_its_divisor(self):
        project = self.project(one=ONE, cell=equations("y = x * 2 ** (20 + 5 * arange(5)) % 7", inputs={"x": "one"}))
        self.assertEqual(self.values("cell.y", project), [2**power % 7 for power in range(20, 45, 5)])

    def test_nan_in_a_branch_that_is_not_taken_stays_out_of_the_gradient(self):
        formulas = ["sqrt(v)", "amax(sqrt(v))", "amin(log(v))", "softmax(sqrt(v))", "cumsum(v ** 0.5, 0)", "take(v, v)"]
        weights = {"W": {"shape": [2], "start": "arange(2) - 0.5"}}
        nets = {
            f"n{index}": network(
                {
                    "cell": equations(
                        f"v = W * x[0]; y = sum(where(x < 0, {formula}, W), 1, True)",
                        inputs={"x": "one"},
                        weights=weights,
                    ),
                    "loss": pushed("cell"),
                }
            )
            for index, formula in enumerate(formulas)
        }
        found = self.printed([f"{name}/cell.W" for name in nets], self.project(one=ONE, **nets))
        self.assertEqual(found, [[-0.625, 0.375]] * len(formulas))

    def test_the_gradient_of_take_costs_the_rows_taken(self):
        """A mask of the table's rows for each index would not fit into a block."""
        rows, uses = 100_000, 30_000
        code = f"y = sum(take(E, arange({uses}) % 3 * 5 - 1 + 0 * x), 1)"
        cell = equations(code, inputs={"x": "one"}, weights={"E": {"shape": [rows, 1], "start": 0}})
        net = network({"cell": cell, "loss": pushed("cell")})
        found = self.values("net/cell.E", self.project(one=ONE, net=net), *CPU)
        self.assertEqual(
            {row: value for row, value in enumerate(found) if value}, dict.fromkeys((4, 9, rows - 1), -1250)
        )

    def test_the_methods_on_a_decay(self):
        def cell(method, rate="2 - k * v", k=3):
            keys = {"derivatives": {"v": rate}, "dt": 0.25, "method": method, "constants": {"k": k}}
            return equations("y = v", state={"v": {"shape": [1], "start": 1}}, **keys)

        cells = {
            "euler": (cell("euler"), 2 / 3 + 0.25**2 / 3),
            "rk4": (cell("rk4"), 2 / 3 + sum((-0.75) ** n / math.factorial(n) for n in range(5)) ** 2 / 3),
            "exact": (cell("exponential_euler"), 2 / 3 + math.exp(-1.5) / 3),
            "fast": (cell("exponential_euler", k=1000), 0.002),
            "slow": (cell("exponential_euler", k=0.02), 100 - 99 * math.exp(-0.01)),
            "level": (cell("exponential_euler", k=0), 2),
            "summed": (cell("exponential_euler", "2 - k * sum(v)"), 2 / 3 + 0.25**2 / 3),
        }
        project = self.project(**{name: node for name, (node, _) in cells.items()})
        found = self.printed([f"{name}.y" for name in cells], project, "--steps=2")
        self.assert_close([y for [y] in found], [wanted for _, wanted in cells.values()], 1e-6)

    def check_resume(self, backend):
        project = self.write("project.yaml", NOISY)
        self.succeed("run", project, *backend, "--save=whole")
        for steps in (1, 10, 12):
            self.succeed("run", project, *backend, f"--steps={steps}", "--save=first")
            self.succeed("run", project, *backend, "--resume=first", "--save=second")
            self.assertEqual((self.folder / "second").read_bytes(), (self.folder / "whole").read_bytes(), steps)

    def test_resume_is_exact(self):
        self.check_resume(CPU)

    @needs_gpu
    def test_resume_is_exact_on_the_gpu(self):
        self.check_resume(GRAPH)
        self.check_resume(RESIDENT)

    def test_printing_a_name_changes_no_result(self):
        project = self.write("project.yaml", NOISY)
        weights = ["net/cell.W", "net/cell.H", "net/reader.U", "net/loop/next.V"]
        plain = self.printed(weights, project)
        for first, last in zip(self.printed(weights, project, "--steps=0"), plain, strict=True):
            self.assertGreater(math.dist(first, last), 0.01)
        for name in ("cell.noise", "cell.drive", "cell.change", "reader.early", "reader.inner", "loop/next.change"):
            with self.subTest(name):
                *found, extra = self.printed([*weights, f"net/{name}"], project, f"--track=net/{name}")
                self.assertEqual(found, plain)
                self.assertEqual(len(set(extra)), len(extra))

    def mixer(self):
        data = {
            "type": "Dataset",
            "values": [[1, 2], [3, 5], [0, 1], [2, 2]],
            "target_values": [1, 2, 3, 4],
            "batch": 4,
        }
        weights = {"W": {"shape": [2, 1]}}
        cell = equations("y = (x + mean(x, 0)) @ W", inputs={"x": "data"}, weights=weights)
        loss = {"type": "Loss", "inputs": ["cell", "data.targets"]}
        return self.project(data=data, net=network({"cell": cell, "loss": loss}, rate=0.001))

    def test_a_prediction_does_not_depend_on_the_other_rows(self):
        project = self.mixer()
        a, b = self.values("net/cell.W", project, "--save=saved", "--set=data.batch=1")
        rows = [(1, 2), (7, -3), (0, 4), (5, 5), (-2, 1)]
        new = self.write("new.csv", "".join(f"{x},{y}\n" for x, y in rows))
        self.refuse("it computes across the rows of the batch", "predict", project, "--load=saved", new)
        found = self.succeed("predict", project, "--load=saved", "--set=data.batch=1", new).stdout.split()[1:]
        self.assert_close(list(map(float, found)), [2 * (a * x + b * y) for x, y in rows])


class LikeTheLayers(EquationsTest):
    LSTM = """
g = x @ input_weights.T + h @ recurrent_weights.T + bias
c = sigmoid(g[:, n:2*n]) * c + sigmoid(g[:, :n]) * tanh(g[:, 2*n:3*n])
h = sigmoid(g[:, 3*n:]) * tanh(c)
"""
    GRU = """
a = x @ input_weights.T + input_bias
b = h @ recurrent_weights.T + recurrent_bias
r = sigmoid(a[:, :n] + b[:, :n]); z = sigmoid(a[:, n:2*n] + b[:, n:2*n])
h = (1 - z) * tanh(a[:, 2*n:] + r * b[:, 2*n:]) + z * h
"""

    def check_cell(self, kind, code, states, shapes, backend):
        source, nodes, starts, pairs = random.Random(1), {}, {}, []
        nodes["restart"] = {"type": "Random", "shape": [2, 1], "distribution": "bernoulli", "probability": 0.3}
        for mode, (time, stateful, window) in enumerate([([4], False, 1), ([4], True, 2), ([], False, 3)]):
            nodes[f"x{mode}"] = {"type": "Random", "shape": [2, *time, 5], "low": -1}
            nodes[f"t{mode}"] = {"type": "Random", "shape": [2, *time, 3]}
            lasting = {"stateful": True} if stateful else {}
            layer = {"type": kind, "cells": 3, "inputs": [f"x{mode}", "restart"]}
            written = equations(code, ["h"], inputs={"x": f"x{mode}", "reset": "restart"}, constants={"n": 3})
            written |= {"weights": {name: {"shape": shape} for name, shape in shapes.items()}}
            written |= {"state": {name: {"shape": ["n"]} for name in states}} | ({"sequences": ["x"]} if time else {})
            loss = {"type": "Loss", "inputs": ["cell", f"t{mode}"]}
            for name, cell in (("layer", layer), ("written", written)):
                nodes[f"{name}{mode}"] = network({"cell": cell | lasting, "loss": loss}, window=window, l2=0.1)
            for name, shape in shapes.items():
                pairs += [f"layer{mode}/cell.{name}", f"written{mode}/cell.{name}"]
                starts |= dict.fromkeys(pairs[-2:], (shape, [source.uniform(-1, 1) for _ in range(math.prod(shape))]))
        self.write("start", safetensors(starts))
        found = self.printed(pairs, self.project(**nodes), "--load=start", "--steps=12", backend=backend)
        for address, layer, written in zip(pairs[::2], found[::2], found[1::2], strict=True):
            with self.subTest(address):
                self.assertGreater(math.dist(layer, starts[address][1]), 0.01)
                self.assert_close(written, layer)

    def check_cells(self, backend):
        shapes = {"input_weights": [12, 5], "recurrent_weights": [12, 3], "bias": [12]}
        self.check_cell("LSTM", self.LSTM, "hc", shapes, backend)
        shapes = {"input_weights": [9, 5], "recurrent_weights": [9, 3], "input_bias": [9], "recurrent_bias": [9]}
        self.check_cell("GRU", self.GRU, "h", shapes, backend)

    def test_an_lstm_and_a_gru_learn_alike(self):
        self.check_cells(CPU)

    @needs_gpu
    def test_on_the_gpu(self):
        self.check_cells(GRAPH)
