"""Builds the example plug-ins outside the tree, and uses them."""

import json
import math
import subprocess
import tempfile
import unittest
from pathlib import Path

from program import CPU, GRAPH, PROGRAM, ROOT, STEPWISE, ProgramTest, cpu_and
from test_ranks import ENVIRONMENT, HAS_MPI, launcher

EXAMPLE = ROOT / "examples/plugin"
BACKENDS = cpu_and(STEPWISE, GRAPH)
PROJECT = """\
format: 1
precision: fp32
steps: 20
nodes:
  data: {{type: Dataset, random_rows: 50, shape: [5], random_targets: [2], batch: 7}}
  net:
    type: Network
    nodes:
      stem: {{type: Dense, units: 6, inputs: data}}
      it: {{{layer}, inputs: stem}}
      curve: {{type: Expression, formula: {formula}, inputs: it}}
      out: {{type: Dense, units: 2, inputs: curve}}
      loss: {{type: Loss, inputs: [out, data.targets]}}
"""
WEIGHTS = "net/stem.weights", "net/it.weights", "net/it.bias"
PRINTED = [f"--print={address}" for address in WEIGHTS]
ADAM = "--set=net.optimizer=adam", "--set=net.clip_norm=0.5", "--set=net.l2=0.01"


class Plugins(ProgramTest):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        package = f"-Dganglion_DIR={Path(PROGRAM).parents[1]}"
        for command in (["cmake", "-S", EXAMPLE, "-B", ".", package], ["cmake", "--build", "."]):
            done = subprocess.run(command, cwd=folder.name, capture_output=True, text=True, check=False)
            if done.returncode != 0:
                raise AssertionError(done.stdout + done.stderr)
        cls.plugins = [f"--plugin={folder.name}/{name}.so" for name in ("snake", "siren")]

    def project(self, layer="type: Siren, units: 4", formula="x"):
        return self.write("p.yaml", PROJECT.format(layer=layer, formula=formula)), *self.plugins

    def weights(self, *words):
        blocks = self.result(*words, *PRINTED)["blocks"]
        return [blocks[address]["values"] for address in WEIGHTS]

    def on_ranks(self, *words):
        options = {"capture_output": True, "text": True, "timeout": 200}
        return subprocess.run(launcher(3, "run", *words), cwd=self.folder, env=ENVIRONMENT, check=False, **options)

    def assert_same_change(self, actual, expected, start):
        for address, got, wanted, first in zip(WEIGHTS, actual, expected, start, strict=True):
            self.assertLess(math.dist(got, wanted), 1e-3 * math.dist(wanted, first), address)

    def test_only_a_plugin_that_is_named_is_loaded(self):
        self.refuse("unknown type 'Snake'", "run", EXAMPLE / "snake.yaml")
        self.refuse("cannot load the plug-in", "run", EXAMPLE / "snake.yaml", "--plugin", "absent.so")
        self.assertIn("periodic", self.succeed("nodes", "Snake", *self.plugins).stdout)

    def test_the_examples_learn(self):
        for name in ("snake.yaml", "siren.yaml"):
            with self.subTest(name):
                words = EXAMPLE / name, *self.plugins
                first = self.values("net/loss.value", *words, "--steps", 1)[0]
                losses = [self.values("net/loss.value", *words, *backend)[0] for backend in BACKENDS]
                self.assertLess(losses[0], first / 20)
                for loss in losses:
                    self.assertAlmostEqual(loss, losses[0], delta=losses[0] / 100)

    def test_weights_follow_the_seed(self):
        words = *self.project(), *CPU, "--steps", 0
        first, again, other = (self.values("net/it.weights", *words, f"--set=seed={seed}") for seed in (1, 1, 2))
        self.assertEqual(first, again)
        self.assertNotEqual(first, other)
        self.assertLessEqual(max(map(abs, first)), 1)

    def test_weights_learn_as_those_of_the_same_layer_from_standard_nodes(self):
        twin = {"layer": "type: Dense, units: 4, initializer: he_uniform", "formula": "sin(x)"}
        for settings in ((), ADAM, ("--set=net.window=4", "--set=net.momentum=0.9")):
            start = self.weights(*self.project(**twin), *CPU, "--steps", 0)
            expected = self.weights(*self.project(**twin), *CPU, *settings)
            for backend in BACKENDS:
                with self.subTest(settings=settings, backend=backend):
                    self.assert_same_change(self.weights(*self.project(), *backend, *settings), expected, start)

    def test_frozen_weights_stay_and_pass_the_gradient_on(self):
        words = *self.project("type: Siren, units: 4, tasks: {update: false}"), *CPU
        start, end = self.weights(*words, "--steps", 0), self.weights(*words)
        self.assertEqual(start[1:], end[1:])
        self.assertNotEqual(start[0], end[0])

    def test_a_checkpoint_resumes_within_a_window_and_gives_its_weights(self):
        words = *self.project(), *CPU, *ADAM, "--set=net.window=4"
        saved = self.weights(*words, "--steps", 10, "--save", "a.safetensors")
        self.assertEqual(self.weights(*words, "--resume", "a.safetensors"), self.weights(*words))
        self.assertEqual(self.weights(*words, "--load", "a.safetensors", "--steps", 0), saved)

    def test_export_names_the_type_that_it_cannot_write(self):
        project, *plugins = self.project()
        self.succeed("run", project, *plugins, *CPU, "--save", "a.safetensors")
        words = "export", project, *plugins, "--load", "a.safetensors", "-o", "a.onnx"
        self.refuse("ONNX has no counterpart of 'net/it.output' of the Siren", *words)

    @unittest.skipUnless(HAS_MPI, "MPI is not installed")
    def test_ranks_give_the_weights_of_one_process(self):
        words = *self.project(), *CPU, *ADAM
        done = self.on_ranks(*words, *PRINTED, "--json")
        self.assertEqual(done.returncode, 0, done.stderr)
        shared = [json.loads(done.stdout)["blocks"][address]["values"] for address in WEIGHTS]
        self.assert_same_change(shared, self.weights(*words), self.weights(*words, "--steps", 0))

    @unittest.skipUnless(HAS_MPI, "MPI is not installed")
    def test_ranks_refuse_a_type_that_says_nothing_of_its_rows(self):
        done = self.on_ranks(EXAMPLE / "snake.yaml", *self.plugins, *CPU)
        self.assertEqual(done.returncode, 2)
        self.assertRegex(done.stderr, "net/curve: a Snake cannot work on a share of the batch.*'independent_rows'")
