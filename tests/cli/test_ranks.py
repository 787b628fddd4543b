"""Runs under mpirun, with all ranks on this machine."""

import json
import math
import os
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

from program import CPU, GRAPH, PROGRAM, XOR, ProgramTest, needs_gpu

HAS_MPI = shutil.which("mpirun") and (Path(PROGRAM).parents[1] / "lib/ganglion/mpi.so").exists()
ENVIRONMENT = os.environ | {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_pml": "ob1",
    "ASAN_OPTIONS": "detect_leaks=0",  # Open MPI's own
}
PROJECT = """\
format: 1
precision: fp32
steps: 20
nodes:
  data: {{{data}, batch: 7}}
  net:
    type: Network
    {network}
    nodes: {{{layers}, loss: {{type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}}}}
"""
NETWORKS = {
    "dense": {
        "data": "type: Dataset, random_rows: 50, shape: [5], random_classes: 3",
        "network": "optimizer: adam\n    clip_norm: 0.5\n    l2: 0.01",
        "layers": "it: {type: Dense, units: 9, activation: tanh, inputs: data}, drop: {type: Dropout, inputs: it},"
        "out: {type: Dense, units: 3, inputs: drop}",
    },
    "convolutional": {
        "data": "type: Dataset, random_rows: 50, shape: [2, 8, 8], random_classes: 3",
        "network": "momentum: 0.9",
        "layers": "seen: {type: Augment, shift: 2, flip: true, rotate: 10, noise: 0.1, inputs: data},"
        "it: {type: Convolution, filters: 4, size: 3, activation: relu, inputs: seen},"
        "pool: {type: Pooling, size: 2, inputs: it}, out: {type: Dense, units: 3, inputs: pool}",
    },
    "recurrent": {
        "data": f"type: Text, text: {'the quick brown fox jumps over a lazy dog ' * 9}, window: 6",
        "network": "rate: 0.5",
        "layers": "it: {type: LSTM, cells: 8, stateful: true, inputs: data},"
        "out: {type: Dense, inputs: {input: it, like: data}}",
    },
    # The weights have as many rows as one of four ranks has.
    "equations": {
        "data": "type: Dataset, random_rows: 50, shape: [4, 2], random_classes: 3",
        "network": "rate: 0.1",
        "layers": "it: {type: Equations, inputs: {x: data}, sequences: [x], stateful: true, batch: 7, outputs: [h],"
        "weights: {recurrent_weights: {shape: [2, 5]}}, state: {h: {shape: [5], start: normal()}},"
        "code: 'W = recurrent_weights; h = tanh(h / 2 + x @ (W + normal(W) / 4)) * (uniform(h) < 0.8)"
        " + poisson(2 * sigmoid(h)) / 4'},"
        "last: {type: LastStep, inputs: it}, out: {type: Dense, units: 3, inputs: last}",
    },
}


def launcher(ranks, *words):
    return ["mpirun", "--oversubscribe", "-n", str(ranks), PROGRAM, *map(str, words)]


@unittest.skipUnless(HAS_MPI, "MPI is not installed")
class Ranks(ProgramTest):
    def on_ranks(self, ranks, *words, status=0):
        options = {"capture_output": True, "text": True, "timeout": 200}
        done = subprocess.run(launcher(ranks, *words), cwd=self.folder, env=ENVIRONMENT, check=False, **options)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def project(self, name, **changes):
        return self.write("p.yaml", PROJECT.format(**NETWORKS[name] | changes))

    def watched(self, name):
        weights = "net/it.recurrent_weights" if name in ("recurrent", "equations") else "net/it.weights"
        return [f"--print={address}" for address in (weights, "net/out.weights", "net/out.output", "net/loss.value")]

    def assert_same_change(self, done, alone, start):
        blocks = json.loads(done.stdout)["blocks"]
        for address, block in alone["blocks"].items():
            change = math.dist(block["values"], start["blocks"][address]["values"])
            self.assertLess(math.dist(blocks[address]["values"], block["values"]), 1e-3 * change, address)

    def check_networks(self, counts, backend):
        for name in NETWORKS:
            words = self.project(name), *backend, *self.watched(name)
            start, alone = self.result(*words, "--steps", 0), self.result(*words)
            for ranks in counts:
                with self.subTest(name, ranks=ranks):
                    done = self.on_ranks(ranks, "run", *words, "--json")
                    self.assertIn("by NCCL" if "cuda" in backend else "by MPI", done.stderr)
                    self.assert_same_change(done, alone, start)

    def test_uneven_shares_give_the_weights_of_one_process(self):
        self.check_networks((2, 4), CPU)

    @needs_gpu
    def test_one_rank_sums_through_nccl(self):
        self.check_networks((1,), GRAPH)

    def test_they_stop_early_where_one_process_does(self):
        words = self.project("dense"), *CPU, *self.watched("dense")[:2], "--set=data.validation=0.3", "--set=steps=900"
        start = self.result(*words, "--steps", 0)
        words += "--set=net.rate=0.02", "--validate-every=3", "--patience=3"
        alone, done = self.result(*words), self.on_ranks(2, "run", *words, "--json")
        self.assertTrue(alone["stopped_early"])
        for key in "steps", "validation_step":
            self.assertEqual(json.loads(done.stdout)[key], alone[key])
        self.assert_same_change(done, alone, start)

    def test_a_checkpoint_resumes_on_another_number_of_ranks(self):
        for name in ("dense", "recurrent", "equations"):
            with self.subTest(name):
                words = self.project(name), *CPU, *self.watched(name)
                self.on_ranks(2, "run", *words, "--steps", 5, "--save", "a.safetensors")
                self.succeed("run", *words, "--steps", 5, "--resume", "a.safetensors", "--save", "b.safetensors")
                done = self.on_ranks(3, "run", *words, "--resume", "b.safetensors", "--json")
                self.assert_same_change(done, self.result(*words), self.result(*words, "--steps", 0))

    def test_the_first_rank_logs_and_evaluates(self):
        done = self.on_ranks(3, "run", XOR, *CPU, "--steps", 20, "--log", "shared.csv", "--evaluate", "--json")
        alone = self.result(XOR, *CPU, "--steps", 20, "--log", "alone.csv", "--evaluate")
        self.assertAlmostEqual(*(run["evaluation"]["net/loss.value"] for run in (json.loads(done.stdout), alone)), 4)
        logs = ((self.folder / name).read_text().splitlines()[1:] for name in ("shared.csv", "alone.csv"))
        for rows in zip(*logs, strict=True):
            self.assertAlmostEqual(*(float(row.split(",")[1]) for row in rows), 4)
        self.assertEqual(len((self.folder / "shared.csv").read_text().splitlines()), 21)

    def test_spikes_are_refused(self):
        done = self.on_ranks(2, "run", XOR, "--spikes", "data.targets", status=2)
        self.assertIn("spikes cannot be recorded on several ranks", done.stderr)

    def test_a_frozen_batch_norm_can_be_split(self):
        layers = "norm: {type: BatchNorm, tasks: {update: false}, inputs: it}, "
        layers += "it: {type: Dense, units: 4, inputs: data}, out: {type: Dense, units: 3, inputs: norm}"
        words = self.project("dense", layers=layers), *CPU, *self.watched("dense")
        done = self.on_ranks(2, "run", *words, "--json")
        self.assert_same_change(done, self.result(*words), self.result(*words, "--steps", 0))

    def test_a_product_of_stacks_can_be_split_unless_its_rows_meet(self):
        layers = "it: {type: Dense, units: 6, activation: tanh, inputs: data},"
        layers += "a: {type: Reshape, shape: [2, 3], inputs: it},"
        layers += (
            "b: {type: MatMul, transpose: true, inputs: [LEFT, a]}, flat: {type: Reshape, shape: [-1], inputs: b},"
        )
        layers += "row: {type: Slice, end: 3, inputs: it}, out: {type: Dense, units: 3, inputs: flat}"
        words = self.project("dense", layers=layers.replace("LEFT", "a")), *CPU, *self.watched("dense")
        done = self.on_ranks(2, "run", *words, "--json")
        self.assert_same_change(done, self.result(*words), self.result(*words, "--steps", 0))
        self.project("dense", layers=layers.replace("LEFT", "row"))
        self.assertIn("net/b: it mixes the rows of the batch", self.on_ranks(2, "run", *words, status=2).stderr)

    def test_what_cannot_be_split_is_named_once(self):
        layers = "it: {type: BatchNorm, inputs: data}, out: {type: Dense, units: 3, inputs: it}"
        told = self.on_ranks(2, "run", self.project("dense", layers=layers), *CPU, status=2).stderr
        self.assertEqual(told.count("net/it: batch norm learns from the whole batch"), 1)
        for batch, message in ((1, "net: it learns from no"), (2, "data: its batch of 2")):
            self.assertIn(message, self.on_ranks(3, "run", XOR, *CPU, f"--set=data.batch={batch}", status=2).stderr)

    def test_equations_that_tie_rows_together_are_named(self):
        causes = {
            "code: 'y = x - mean(x, 0)'": "it computes across the rows of the batch for 'y'",
            "code: 'y = x / width(x[:, 0])'": "it depends on the number of rows in the batch",
            "code: 'y = roll(x, 1, 0)'": "it depends on the places of the rows",
            "code: 'y = x; seen = amax(x)'": "it computes across the rows of the batch for 'seen'",
            "code: 'y = x + normal(x.T).T'": "it draws random numbers for a value whose first axis",
            "code: 'y = x * W', weights: {W: {shape: [5]}}, rule: 'W += sum(y, 0)'": "its rule learns from the whole",
        }
        layers = "".join(
            f"n{index}: {{type: Equations, inputs: {{x: data}}, outputs: [y], {keys}}}, "
            for index, keys in enumerate(causes)
        )
        project = self.project("dense", layers=layers + "out: {type: Dense, units: 3, inputs: n0}")
        told = self.on_ranks(2, "run", project, *CPU, status=2).stderr
        for index, cause in enumerate(causes.values()):
            self.assertIn(f"net/n{index}: {cause}", told)

    def test_equations_in_a_window_resume_in_its_middle(self):
        words = self.project("equations", network="window: 3"), *CPU, *self.watched("equations")
        self.on_ranks(2, "run", *words, "--steps", 5, "--save", "a.safetensors")
        done = self.succeed("run", *words, "--resume", "a.safetensors", "--json")
        self.assert_same_change(done, self.result(*words), self.result(*words, "--steps", 0))

    # A rank of one row fuses more than one of two, which could change the order of their sums.
    def test_ranks_meet_in_the_same_sums(self):
        net = "{type: Network, nodes: {out: {type: Dense, units: 2, use_bias: false, inputs: data}, loss: {type: Loss, "
        net += "inputs: [out, data.targets]}}}"
        data = "{type: Dataset, random_rows: 50, shape: [1], random_targets: [2], batch: 3}"
        pair = self.write("pair.yaml", f"format: 1\nnodes:\n  data: {data}\n  net: {net}\n  second: {net}\n")
        for project in (pair, XOR.with_name("sine-bptt.yaml")):
            words = project, *CPU, "--set=data.batch=3", "--print=net/out.weights", "--print=net/loss.value", "--steps"
            done = self.on_ranks(2, "run", *words, 50, "--json")
            self.assert_same_change(done, self.result(*words, 50), self.result(*words, 0))

    def test_saving_on_the_way_keeps_an_earlier_run(self):
        self.succeed("run", XOR, *CPU, "--save", "a.safetensors")
        earlier = (self.folder / "a.safetensors").read_bytes()
        command = launcher(2, "run", XOR, *CPU, "--steps", 10**12, "--save", "a.safetensors")
        with subprocess.Popen(command, cwd=self.folder, env=ENVIRONMENT, stderr=subprocess.DEVNULL) as job:
            while (self.folder / "a.safetensors").read_bytes() == earlier and job.poll() is None:
                time.sleep(0.02)
            job.terminate()
        self.assertEqual((self.folder / "a.step-500.safetensors").read_bytes(), earlier)

    def test_a_dead_rank_ends_the_job_and_leaves_a_checkpoint(self):
        words = self.project("dense"), *CPU
        command = launcher(2, "run", *words, "--steps", 10**12, "--save", "a.safetensors", "--save-every", 50)
        with subprocess.Popen(command, cwd=self.folder, env=ENVIRONMENT, stderr=subprocess.DEVNULL) as job:
            while not (self.folder / "a.safetensors").exists():
                self.assertIsNone(job.poll())
                time.sleep(0.02)
            os.kill(int(subprocess.check_output(["pgrep", "-n", "-P", str(job.pid)])), signal.SIGKILL)
            self.assertNotEqual(job.wait(100), 0)
        self.assertEqual(self.result(*words, "--resume", "a.safetensors", "--steps", 1)["steps"] % 50, 1)

    def test_a_sweep_is_spread_over_the_ranks(self):
        words = "sweep", XOR, *CPU, "--vary", "net.rate=0.01,0.02,0.03", "--steps", 30, "-o"
        shared = self.on_ranks(2, *words, "shared")
        self.assertIn("for 2 members on the first of 2 ranks", shared.stderr)
        self.assertEqual(shared.stdout, self.succeed(*words, "alone").stdout)
        for name in ("results.csv", "curves.svg", "best.safetensors"):
            self.assertEqual(*((self.folder / folder / name).read_bytes() for folder in ("shared", "alone")))
