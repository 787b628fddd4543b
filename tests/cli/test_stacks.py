"""A Stack means the same as its copies written out."""

import json

from program import CPU, ProgramTest, call

PROJECT = """\
format: 1
steps: 20
nodes:
  data: {{type: Dataset, random_rows: 40, shape: [3], random_targets: [2], batch: 8}}
  net:
    type: Network
    rate: 0.1
    nodes:
      blocks: {}
      out: {{type: Dense, units: 2, inputs: blocks}}
      loss: {{type: Loss, inputs: [out, data.targets]}}
"""
LAYER = "layer: {type: Dense, units: 3, activation: tanh, inputs: x}"
DEEP = """\
format: 1
ports: [x]
constants: {depth: {default: 1, whole: true}, width: 3}
nodes:
  all: {type: Stack, count: 2 * depth, inputs: x, nodes: {mlp: {type: MLP, units: width, inputs: x}}}
outputs: {y: all}
"""


def stack(count=3, nodes=LAYER, more="inputs: {x: data}"):
    return f"{{type: Stack, count: {count}, {more}, nodes: {{{nodes}}}}}"


class Stacks(ProgramTest):
    def project(self, blocks):
        return self.write("p.yaml", PROJECT.format(blocks))

    def problems(self, blocks, *words):
        done = call("check", self.project(blocks), *words, timeout=120)
        self.assertEqual(done.returncode, 2, done.stderr)
        return [line for line in done.stderr.splitlines() if ": error: " in line]

    def assert_one_error(self, message, blocks, *words):
        problems = self.problems(blocks, *words)
        self.assertEqual(len(problems), 1, problems)
        self.assertIn(message, problems[0])

    def test_it_learns_as_its_copies_written_out_do(self):
        body = "both: {type: Join, inputs: [x, side]}, layer: {type: Dense, units: 4, activation: tanh, inputs: both}"
        copies = ", ".join(
            f"{number}: {{type: Group, inputs: {{x: {source}, side: data}}, nodes: {{{body}}}}}"
            for number, source in ((1, "data"), (2, "1/layer"), (3, "2/layer"))
        )
        printed = [f"--print=net/blocks/{number}/layer.weights" for number in (1, 2, 3)] + ["--print=net/out.output"]
        by_hand = self.project(f"{{type: Group, outputs: {{y: 3/layer}}, nodes: {{{copies}}}}}")
        expected = self.result(by_hand, *CPU, *printed)["blocks"]
        stacked = self.project(stack(3, body, "inputs: {x: data, side: data}"))
        self.assertEqual(self.result(stacked, *CPU, *printed)["blocks"], expected)
        self.assertEqual(len({json.dumps(block) for block in expected.values()}), 4)

    def test_the_first_output_runs_through_the_copies(self):
        nodes = "twice: {type: Expression, formula: 2 * x, inputs: x}, less: {type: Expression, formula: -x, inputs: x}"
        for outputs, block, expected in (
            ("", "s.output", -5),
            (", outputs: {y: twice, z: less}", "s.y", 40),
            (", outputs: {y: twice, z: less}", "s.z", -20),
        ):
            text = f"format: 1\nnodes: {{c: {{type: Constant, value: 5}}, s: {stack(3, nodes, 'inputs: c' + outputs)}}}"
            self.assertEqual(self.values(block, self.write("p.yaml", text), "--steps", 1), [expected])

    def test_settings_reach_all_copies_or_one(self):
        words = self.project(stack()), "--set=net/blocks.count=5", "--set=net/blocks/layer.units=4"
        words += "--set=net/blocks/5/layer.units=6", "--set=net/blocks/2/layer.tasks.update=false"
        printed = [f"--print=net/blocks/{number}/layer.weights" for number in range(1, 6)]
        before, after = (self.result(*words, *printed, "--steps", steps)["blocks"].values() for steps in (0, 5))
        self.assertEqual([block["shape"] for block in after], [[4, 3], [4, 4], [4, 4], [4, 4], [6, 4]])
        self.assertEqual([old == new for old, new in zip(before, after, strict=True)], [0, 1, 0, 0, 0])

    def test_stacks_nest_and_take_the_constants_of_a_type(self):
        self.write("deep.yaml", DEEP)
        project = self.project(stack(2, "deep: {type: deep.yaml, depth: 2, width: 5, inputs: x}"))
        shapes = self.succeed("check", project, "--set=net/blocks/2/deep/all/4/mlp.units=7").stdout
        self.assertEqual(shapes.count("Dense"), 2 * 4 * 2 + 1, shapes)
        self.assertEqual(len(self.values("net/blocks/2/deep/all/4/mlp/second.bias", project)), 5)
        self.assertEqual(len(self.values("net/out.weights", project, "--set=net/blocks/deep/all/mlp.units=7")), 14)

    def test_a_run_resumes_predicts_and_exports(self):
        project, weights = (
            self.project(stack(3, "mlp: {type: MLP, units: 3, inputs: x}")),
            "net/blocks/3/mlp/first.bias",
        )
        self.succeed("run", project, "--steps", 7, "--save", "run.safetensors")
        resumed = self.succeed("run", project, "--resume", "run.safetensors", "--print", weights, "--json")
        self.assertNotIn("warning", resumed.stderr)
        self.assertEqual(json.loads(resumed.stdout)["blocks"][weights]["values"], self.values(weights, project))
        loaded = project, "--load", "run.safetensors"
        self.assertEqual(len(self.succeed("predict", *loaded, self.write("x.csv", "1,2,3\n")).stdout.splitlines()), 2)
        self.succeed("export", *loaded, "-o", "m.onnx")
        self.assertIn(b"net/blocks/3/mlp/second", (self.folder / "m.onnx").read_bytes())
        self.refuse("untrained", "export", *loaded, "--set=net/blocks.count=4", "-o", "other.onnx")
        fewer = "--set=net/blocks.count=2", "--set=load=fitting"
        self.refuse("net/blocks.count was 3, and now it is 2", "export", *loaded, *fewer, "-o", "other.onnx")

    def test_a_mistake_in_the_body_is_told_once(self):
        for message, nodes in (
            ("p.yaml:9: error: net/blocks/1/layer: Dense has no key 'unit'", LAYER.replace("units", "units: 1, unit")),
            ("there is no node 'dota'. Did you mean 'data'?", LAYER.replace("inputs: x", "inputs: dota")),
            ("cannot find the type's file", "layer: {type: none.yaml, inputs: x}"),
            ("no node in it reads 'x'", LAYER.replace("inputs: x", "inputs: data")),
            ("'2' is the name of a copy", LAYER + ", 2: {type: Slider}"),
        ):
            with self.subTest(message):
                self.assert_one_error(message, stack(12, nodes))
        grows = "wide: {type: Join, inputs: [x, x]}, sum: {type: Join, operation: add, inputs: [x, data]}"
        self.assert_one_error("net/blocks/2/sum", stack(12, grows, "inputs: data, outputs: {y: wide}"))

    def test_what_a_stack_lacks_is_named(self):
        self.assert_one_error("'count'", stack(0))
        self.assert_one_error("'count'", stack("many"))
        self.assert_one_error("there is no copy '4'", stack(), "--set=net/blocks/4/layer.units=2")
        self.assertIn("needs an input", self.problems(stack(more="tasks: {}"))[0])
        self.assertIn("needs 'nodes'", self.problems(stack(nodes=""))[0])

    def test_huge_counts_meet_the_limits(self):
        self.assert_one_error("more than 200,000 nodes", stack(2_000_000_000))
        self.assertIn(
            "more than 200,000 nodes", self.problems(stack(3, "inner: " + stack(100_000, more="inputs: x")))[0]
        )
        table = f"table: {{type: Constant, value: {list(range(2000))}}}, {LAYER}"
        self.assert_one_error("at most 1,000,000 values", stack(1000, table))
