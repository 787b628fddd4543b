"""Types in files, shared weights and live constants."""

import json
import math
import shutil
import struct

from equations import ONE, ROWS, EquationsTest, equations, network, pushed
from program import CPU, FIXTURES, GRAPH, RESIDENT, STEPWISE, call, cpu_and

PROJECT = "types-format-1.yaml"
LEARNED = ["net/first/first.weights", "net/first/middle.W", "clusters.centres"]
SCALED = """format: 1
ports: [x]
constants: {factor: 2}
code: y = factor * x
outputs: [y]
"""


def saved_names(path):
    content = path.read_bytes()
    return set(json.loads(content[8 : 8 + struct.unpack("<Q", content[:8])[0]]))


class TypesTest(EquationsTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(FIXTURES / "types", self.folder / "types")
        shutil.copy(FIXTURES / PROJECT, self.folder)

    def change(self, name, old, new):
        text = (self.folder / name).read_text()
        self.assertIn(old, text)
        self.write(name, text.replace(old, new))


class Files(TypesTest):
    def test_a_type_means_its_equations(self):
        cell = {"type": "types/leaky.yaml", "inputs": "data"}
        words = (self.project(data=ROWS, cell=cell | {"units": 1, "leak": 0.25}), "--steps=2")
        weights, sums = self.printed(["cell.W", "cell.v"], *words)
        rows = [sum(x * w for x, w in zip(row, weights, strict=True)) for row in ROWS["value"]]
        self.assert_close(sums, [2 * 1.25 * row for row in rows])
        for setting in ("cell.leak=0.5", "cell.Leak=0.5", "cell.constants.leak=0.5", "cell.constants.Leak=0.5"):
            self.assert_close(self.printed(["cell.v"], *words, "--set", setting)[0], [3 * row for row in rows])
        wired = cell | {"constants": {"units": 1, "leak": 1}, "inputs": {"x": "data", "gain": "one", "reset": "one"}}
        self.assert_close(self.printed(["cell.v"], self.project(data=ROWS, one=ONE, cell=wired), "--steps=2")[0], rows)
        self.assertEqual(len(self.printed(["cell.v"], "project.yaml", "--set=cell.units=5")[0]), 10)

    def test_a_group_hands_its_constants_on(self):
        project = self.project(data=ROWS, block={"type": "types/block.yaml", "n": 3, "scale": -2, "inputs": "data"})
        names = ["block/first.output", "block.sum", "block/last.output", "block.y"]
        first, sums, last, scaled = self.printed(names, project)
        self.assertEqual([len(first), len(sums), len(last), min(first)], [12, 8, 6, 0])
        self.assert_close(scaled, [-2 * value for value in last])
        first, sums = self.printed(names[:2], project, "--set=block.kind=tanh", "--set=block/middle.units=7")
        self.assertEqual([len(sums), min(first) < 0], [14, True])

    def test_the_reference_lists_and_describes_them(self):
        for words in (["nodes"], ["nodes", PROJECT]):
            self.assertRegex(self.succeed(*words).stdout, r"(?s)MinimalGRU.*types/block.yaml +Two layers")
        text = self.succeed("nodes", "types/leaky.yaml").stdout
        self.assertRegex(text, r"leak +the share that stays \(a number, at least 0 and at most 1; default 0.5\)")
        self.write("copy.yaml", self.succeed("nodes", "oja", "--source").stdout)
        shipped, copied = (
            self.printed(["cell.W"], self.project(data=ROWS, cell={"type": name, "inputs": "data"}))
            for name in ("Oja", "copy.yaml")
        )
        self.assertEqual(shipped, copied)

    def test_mistakes_name_the_file_and_its_use(self):
        group = "format: 1\nports: [x]\nconstants: {size: 2}\nnodes:\n  inner: {%s}\noutputs: [%s]\n"
        files = {
            "name": SCALED.replace("* x", "* z"),
            "key": SCALED.replace("code", "cod"),
            "later": SCALED.replace("format: 1", "format: 2"),
            "taken": SCALED.replace("factor", "batch"),
            "cases": SCALED.replace("factor: 2", "factor: 2, Factor: 3"),
            "needed": SCALED.replace("factor: 2", "factor: {help: what it multiplies by}"),
            "a": group % ("type: b.yaml, size: size, inputs: x", "inner"),
            "b": group % ("type: a.yaml, size: size, inputs: x", "inner"),
            "misspelt": group % ("type: Dense, units: 2 * sise, inputs: x", "inner"),
            "outside": group % ("type: Dense, units: size, inputs: data", "inner"),
            "output": group % ("type: Dense, units: size, inputs: x", "iner"),
        }
        for name, text in files.items():
            self.write(f"{name}.yaml", text)
        leaky = "types/leaky.yaml"
        self.refuse_all(
            [
                ({"inputs": "data"} | node, message)
                for node, message in [
                    ({"type": "name.yaml"}, "name.yaml:4: column 20, in 'code': 'z' has no value here"),
                    ({"type": "key.yaml"}, "key.yaml:4: a type's file has no key 'cod'. Did you mean 'code'?"),
                    ({"type": "later.yaml"}, "later.yaml:1: the file has format 2"),
                    ({"type": "taken.yaml"}, "taken.yaml:3: 'batch' is a key of the node"),
                    ({"type": "cases.yaml"}, "differs only in case"),
                    ({"type": "needed.yaml"}, "needs 'factor': what it multiplies by"),
                    ({"type": "a.yaml"}, "the type uses itself: a.yaml -> b.yaml -> a.yaml"),
                    ({"type": "misspelt.yaml"}, "misspelt.yaml:5: in '2 * sise': there is no constant 'sise'. Did"),
                    ({"type": "outside.yaml"}, "outside.yaml:5: the type has no node or port 'data'"),
                    ({"type": "output.yaml"}, "name 'iner', which is no node in it. Did you mean 'inner'?"),
                    ({"type": "types/leeky.yaml"}, "Did you mean 'types/leaky.yaml'?"),
                    ({"type": "MinimalGUR"}, "Did you mean 'MinimalGRU'?"),
                    ({"type": leaky, "leek": 1}, "has no key 'leek'. Did you mean 'leak'?"),
                    ({"type": leaky, "constants": {"ofset": 1}}, "has no constant 'ofset'. Did you mean 'offset'?"),
                    ({"type": leaky, "leak": 1, "constants": {"leak": 1}}, "'leak' is given twice"),
                    ({"type": leaky, "leak": 2}, "'leak' must be a number, at least 0 and at most 1"),
                    ({"type": leaky, "code": "v = 1"}, "has no key 'code'"),
                    ({"type": leaky, "inputs": {"gain": "one"}}, "nothing is wired to the port 'x'"),
                    ({"type": "types/block.yaml", "n": 1.5}, "'n' must be a whole number"),
                    ({"type": "Group", "file": "types/block.yaml"}, "write its path as the node's 'type'"),
                ]
            ]
        )
        self.write(
            "use.yaml", "format: 1\nnodes:\n  one: {type: Constant, value: 1}\n  it: {type: name.yaml, inputs: one}"
        )
        self.refuse("use.yaml:4: error: it: name.yaml:4: column 20", "check", "use.yaml")
        self.refuse("is a type and no project", "run", leaky)


class Checkpoints(TypesTest):
    def test_a_saved_run_resumes_bit_for_bit(self):
        self.result(PROJECT, *CPU, "--steps=37", "--save=run")
        whole = self.printed(LEARNED, PROJECT)
        self.assertEqual(self.printed(LEARNED, PROJECT, "--resume=run"), whole)
        for found, wanted in zip(
            self.printed(LEARNED, PROJECT, "--resume", FIXTURES / "types-format-2.safetensors"), whole, strict=True
        ):
            self.assert_close(found, wanted, 1e-3)

    def test_a_changed_file_is_noticed(self):
        self.result(PROJECT, *CPU, "--steps=5", "--save=run")
        resume = ("run", PROJECT, *CPU, "--resume=run")
        self.change("types/leaky.yaml", "the squashed sum", "another help")
        self.assertNotIn("warning", self.succeed(*resume).stderr)
        self.change("types/leaky.yaml", "tanh(v)", "sin(v)")
        self.assertIn("net/first/middle.code was", self.succeed(*resume).stderr)

    def test_only_constants_of_the_forward_pass_bind_the_weights(self):
        self.write(
            "rule.yaml",
            SCALED.replace("2}", "2, rate: 1}").replace("* x", "* x + w") + "weights: {w: {shape: 1}}\nrule: w += rate",
        )
        project = self.project(data=ROWS, cell={"type": "rule.yaml", "inputs": "data"})
        self.result(project, *CPU, "--save=run")
        self.assertNotIn("warning", self.succeed("run", project, *CPU, "--load=run", "--set=cell.rate=3").stderr)
        done = self.succeed("run", project, *CPU, "--load=run", "--set=cell.factor=3")
        self.assertIn("cell.constants.factor was 2, and now it is 3", done.stderr)

    def test_a_sweep_reaches_the_constants_and_notices_a_changed_file(self):
        self.write("types/scaled.yaml", SCALED)
        project = self.project(one=ONE, cell={"type": "types/scaled.yaml", "inputs": "one"})
        sweep = ("sweep", project, *CPU, "--vary=cell.factor=5,3", "--metric=cell.y", "-o", "swept")
        self.succeed(*sweep)
        self.assertEqual(self.printed(["cell.y"], "swept/best.yaml"), [[3]])
        self.change("types/scaled.yaml", "* x", "+ x")
        self.refuse("the type types/scaled.yaml", *sweep)


class Sharing(TypesTest):
    def test_gradients_add_up_and_the_weights_move_once(self):
        linear = {"weights": {"w": {"shape": [1], "start": 1}}, "inputs": {"x": "one"}}
        nodes = {
            "a": equations("y = 3 * w * x", share="b", **linear),
            "b": equations("y = 5 * w * x", **linear),
            "push_a": pushed("a"),
            "push_b": pushed("b"),
        }
        project = self.project(one=ONE, net=network(nodes))
        for backend in cpu_and(STEPWISE, GRAPH, RESIDENT):
            found = self.printed(["net/b.w", "net/a.y"], project, "--steps=2", backend=backend)
            self.assertEqual(found, [[1 - 2 * 8 * 0.125], [0]])

    def test_only_the_owner_runs_its_rule(self):
        counter = equations("y = w + 0", weights={"w": {"shape": [1]}}, rule="w += 1")
        reader = equations("y = w + 0", weights={"w": {"shape": [1]}}, share="b")
        project = self.project(
            one=ONE, a=counter | {"share": "b"}, b=counter, net=network({"c": reader, "loss": pushed("c")})
        )
        self.assertEqual(self.printed(["b.w", "a.y", "b.y", "net/c.y"], project, "--steps=3"), [[3], [2], [2], [2]])

    def test_groups_share_all_their_weights_and_are_saved_once(self):
        first, second = self.printed(["net/first.y", "net/second.y"], PROJECT, "--save=run")
        self.assert_close(second, [0.5 * value for value in first])
        names = saved_names(self.folder / "run")
        self.assertLessEqual({"net/first/norm.scale", "net/first/middle.W", "net/second/middle.v"}, names)
        self.assertFalse({"net/second/norm.scale", "net/second/middle.W", "net/second/first.weights"} & names)

    def test_what_cannot_be_shared_is_refused(self):
        leaky = {"type": "types/leaky.yaml", "inputs": "data"}
        norm = {"type": "Group", "nodes": {"norm": {"type": "BatchNorm", "inputs": "data"}}}
        self.refuse_all(
            [
                (leaky, ""),
                (leaky | {"share": "n0", "units": 4}, "it needs 'n0.W' in the shape [3, 4], and another layer"),
                (leaky | {"share": "data"}, "only the weights of a node of equations, and 'data' is none"),
                (leaky | {"share": "n3"}, "leads round in a circle"),
                (equations("y = V", weights={"V": {"shape": [1]}}, share="n0"), "'n0' has no weight 'V' to share"),
                (norm, ""),
                (norm | {"share": "n5"}, "a BatchNorm cannot share its own"),
                ({"type": "types/block.yaml", "share": "n5", "inputs": "data"}, "which has no Dense of this name"),
                (norm | {"share": "n8"}, "leads round in a circle"),
            ]
        )


class LiveConstants(EquationsTest):
    def cell(self, code, **constants):
        return self.project(data=ROWS, cell=equations(code, constants=constants, inputs={"x": "data"}))

    def test_their_values_reach_no_kernel(self):
        project = self.cell("y = where(on, x * exp(-1 / tau) + bias, x) ** power", tau=2, bias=0, on=1, power=2)
        other = ("--set=cell.constants={tau: 7, bias: 1, on: 0, power: 1}",)
        sources = [call("plan", project, "--source", "--skip-pass=drop_unread", *words).stdout for words in ((), other)]
        self.assertIn("ApplyLive", sources[0])
        self.assertEqual(*sources)
        # exp(-1 / tau) is no command.
        self.assertEqual(self.succeed("plan", project, *CPU, "--skip-pass=drop_unread").stdout.count("Apply"), 4)
        for backend in cpu_and(STEPWISE, GRAPH, RESIDENT):
            self.assert_close(
                self.printed(["cell.y"], project, backend=backend)[0], [x * x / math.e for x in range(1, 7)]
            )
            self.assertEqual(self.printed(["cell.y"], project, *other, backend=backend), [[1, 2, 3, 4, 5, 6]])

    def test_a_time_loop_with_them_stays_on_the_chip_and_gives_what_numbers_give(self):
        data = {"type": "Dataset", "random_rows": 8, "shape": [5, 3], "batch": 4}
        keys = {"inputs": "data", "sequences": ["x"], "state": {"y": {"shape": [3]}}}
        kernels, weights = [], []
        for leak, constants in (("0.75", {}), ("leak", {"leak": 0.75})):
            cell = equations(f"y = tanh({leak} * y + y @ U + x)", weights={"U": {"shape": [3, 3]}}, **keys)
            loss = {"type": "Loss", "kind": "squared", "inputs": ["cell", "data"]}
            project = self.project(data=data, net=network({"cell": cell | {"constants": constants}, "loss": loss}))
            kernels.append(call("plan", project, "--source", "--executor=graph").stdout.count("ClusterProduct<"))
            weights += [self.printed(["net/cell.U"], project, "--steps=3", backend=each)[0] for each in cpu_and(GRAPH)]
        self.assertEqual(*kernels)
        self.assertGreater(kernels[0], 0)
        for found in weights[1:]:
            self.assert_close(found, weights[0])

    def test_they_keep_their_digits_beside_the_step(self):
        project = self.cell("y = (step + 1e9) * tick % 1", tick=0.1234567891234)
        for backend in cpu_and(STEPWISE, GRAPH, RESIDENT):
            self.assert_close(self.printed(["cell.y"], project, backend=backend)[0], [0.1234])

    def test_an_infinite_slope_on_the_side_not_taken_passes_no_gradient(self):
        cell = equations("y = where(tau > 0, w / tau, w)", constants={"tau": 0}, weights={"w": {"shape": [1]}})
        project = self.project(one=ONE, net=network({"cell": cell, "loss": pushed("cell")}))
        self.assertEqual(self.printed(["net/cell.w"], project), [[-0.125]])
