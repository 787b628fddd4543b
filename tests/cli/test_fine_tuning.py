"""Freezing, rates for some layers, and loading the weights that fit."""

from program import CPU, ProgramTest

PROJECT = """\
format: 1
steps: 3
nodes:
  data: {type: Dataset, random_rows: 16, shape: [4], random_targets: [2], batch: 4}
  net:
    type: Network
    nodes:
      body:
        type: Group
        nodes:
          layer1: {type: Dense, units: 4, inputs: data}
          norm: {type: BatchNorm, inputs: layer1}
          layer2: {type: Dense, units: 4, activation: tanh, inputs: norm}
          twin: {type: Dense, units: 4, share: layer2, inputs: layer2}
          hebb:
            type: Equations
            inputs: {x: twin}
            weights: {W: {shape: [4], start: 1}}
            code: y = x * W
            rule: W += 0.01
            outputs: [y]
      deep: {type: Stack, count: 2, inputs: {x: body/hebb}, nodes: {layer: {type: Dense, units: 4, inputs: x}}}
      head: {type: Dense, units: 2, inputs: deep}
      loss: {type: Loss, inputs: [head, data.targets]}
"""
BODY = {"body/layer1.weights", "body/norm.mean", "body/layer2.weights", "body/hebb.W"}
DEEP = {"deep/1/layer.weights", "deep/2/layer.weights"}
HEAD = {"head.weights"}


class FineTuning(ProgramTest):
    def setUp(self):
        super().setUp()
        self.project = self.write("p.yaml", PROJECT)

    def weights(self, *words):
        printed = (f"--print=net/{name}" for name in BODY | DEEP | HEAD)
        blocks = self.result(self.project, *CPU, *words, *printed)["blocks"]
        return {address.removeprefix("net/"): block["values"] for address, block in blocks.items()}

    def test_what_is_picked_keeps_its_weights(self):
        start = self.weights("--steps=0")
        for settings, learners in {
            "freeze=body": DEEP | HEAD,
            "freeze=[net/body,deep/2]": {"deep/1/layer.weights"} | HEAD,
            "freeze=*layer?": {"body/norm.mean", "body/hebb.W"} | DEEP | HEAD,
            "freeze=deep/[2-3]": BODY | {"deep/1/layer.weights"} | HEAD,
            "train=head": HEAD,
            "freeze=body train=body/layer1": {"body/layer1.weights"} | DEEP | HEAD,
        }.items():
            with self.subTest(settings):
                words = [f"--set=net.{setting}" for setting in settings.split()]
                self.assertEqual(self.succeed("check", self.project, *words).stderr, "")
                self.assertEqual({name for name, now in self.weights(*words).items() if now != start[name]}, learners)

    def test_picking_layers_needs_a_loss(self):
        self.succeed("check", self.project, "--set=net.train=head", "--set=net.learn=false")
        imported = self.write(
            "i.yaml",
            "format: 1\nsteps: 1\nnodes:\n  data: {type: Dataset, values: [1, 2]}\n  net:\n    type: Network\n"
            "    learn: false\n    nodes:\n      norm: {type: BatchNorm, inputs: data}\n",
        )
        for setting in "train=norm", "freeze=norm", "rate_factors={norm: 2}":
            self.refuse("or import the model again with --loss", "run", imported, f"--set=net.{setting}")

    def test_frozen_layers_at_the_start_have_no_backward_pass(self):
        plan = self.succeed("plan", self.project, *CPU, "--set=net.train=head").stdout
        self.assertIn("net/head backward", plan)
        self.assertNotRegex(plan, r"net/(body|deep)\S* backward")

    def test_a_factor_scales_the_step_of_an_embedding_too(self):
        project = self.write(
            "e.yaml",
            "format: 1\nnodes:\n  data: {type: Dataset, values: [1, 2], target_values: [5, 6], batch: 2}\n"
            "  net: {type: Network, nodes: {table: {type: Embedding, symbols: 5000, units: 1, inputs: data},\n"
            "        loss: {type: Loss, inputs: [table, data.targets]}}}\n",
        )
        scaled, slower = (
            self.values("net/table.weights", project, *CPU, "--steps=1", f"--set=net.{setting}")
            for setting in ("rate_factors.table=0.5", "rate=0.005")
        )
        self.assertEqual(scaled, slower)

    def test_a_run_with_factors_resumes_exactly(self):
        words = "--set=net.optimizer=adam", "--set=net.rate_factors={body: 0.1}", "--set=net.freeze=deep"
        self.weights(*words, "--steps=1", "--save=half.safetensors")
        self.assertEqual(self.weights(*words, "--resume=half.safetensors"), self.weights(*words))

    def test_a_name_must_fit_something(self):
        for setting, message in {
            "freeze=bdy": "Did you mean 'body'?",
            "train=loss": "fits no node with weights",
            "freeze=body/twin": "fits no node with weights",
            "rate_factors={tail: 1}": "'tail' in 'rate_factors'",
            "rate_factors={head: -1}": "at least 0, not '-1'",
        }.items():
            self.refuse(message, "check", self.project, f"--set=net.{setting}")

    def test_the_weights_that_fit_are_loaded_and_the_rest_are_named(self):
        trained = self.weights("--save=w.safetensors")
        changed = "--set=net/head.units=3", "--set=data.random_targets=3", "--set=net/deep.count=1", "--steps=0"
        self.refuse("'load: fitting'", "run", self.project, *changed, "--load=w.safetensors")
        fitting = self.project, *changed, "--load=w.safetensors", "--set=load=fitting"
        told = self.succeed("run", *fitting).stderr
        self.assertIn("net/deep/2/layer.bias (not in the project)", told)
        self.assertIn("net/head.weights ([2, 4] in the file, [3, 4] in the project)", told)
        self.assertIn("start anew: net/head.weights, net/head.bias\n", told)
        self.assertEqual(self.values("net/body/layer2.weights", *fitting), trained["body/layer2.weights"])
        self.assertEqual(*(self.values("net/head.weights", *words) for words in (fitting, fitting[:-2])))
        self.refuse("untrained: [net/head.weights", "run", *fitting, "--set=data.held_out=0.25", "--evaluate")

    def test_a_file_of_which_nothing_fits_is_refused(self):
        self.weights("--save=w.safetensors")
        other = self.write("other.yaml", PROJECT.replace("  net:", "  other:"))
        self.refuse("none of its weights fits", "run", other, "--set=load=fitting", "--load=w.safetensors")
