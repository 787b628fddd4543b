"""What a Loss counts, and which targets it takes."""

import json
import math
import subprocess
import unittest

from data_files import DataTest, npy
from program import CPU, GRAPH, RESIDENT, STEPWISE, needs_gpu
from test_ranks import ENVIRONMENT, HAS_MPI, launcher

NAN = math.nan
FEATURES = [1, -2, 0.5, 3, -1, 2]
TARGETS = [0.25, 0.75, NAN, NAN, 1, NAN, NAN, NAN, NAN, NAN, 0, 1]  # two for each row
KNOWN = (0, 2, 5)
KINDS = ("squared", "huber", "gradient", "cross_entropy", "softmax_cross_entropy", "sigmoid_cross_entropy")


class LossTest(DataTest):
    def learner(self, data, kind="squared", units=2, target="data.targets", window=1, **more):
        layer = {"type": "Dense", "units": units, "inputs": "data"}
        members = {
            "out": layer | {"activation": "softmax" if kind == "cross_entropy" else "identity"},
            "loss": {"type": "Loss", "kind": kind, "inputs": ["out", target]},
        }
        nodes = {"data": {"type": "Dataset", "shuffle": False, **data}, **more}
        nodes["net"] = {"type": "Network", "rate": 0.1, "window": window, "nodes": members}
        return self.write("p.yaml", json.dumps({"format": 1, "steps": 4, "precision": "fp32", "nodes": nodes}))

    def arrays(self, features, targets, *axes):
        rows = len(features) // math.prod(axes)
        self.write("x.npy", npy(features, [rows, *axes, 1]))
        self.write("y.npy", npy(targets, [rows, *axes, len(targets) // len(features)]))
        return {
            "file": "x.npy",
            "target_file": "y.npy",
            "test_file": "x.npy",
            "test_target_file": "y.npy",
            "batch": rows,
        }

    def outcome(self, project, *words):
        return self.numbers(self.result(project, *self.WORDS, *(words or CPU)))

    WORDS = ("--evaluate", "--print=net/out.weights", "--print=net/out.bias", "--print=net/loss.value")

    def numbers(self, result):
        return [value for block in result["blocks"].values() for value in block["values"]] + [
            result["evaluation"]["net/loss.value"]
        ]

    def known_alone(self, **options):
        targets = [value for row in KNOWN for value in TARGETS[2 * row : 2 * row + 2]]
        return self.outcome(self.learner(self.arrays([FEATURES[row] for row in KNOWN], targets), **options))

    def assert_near(self, actual, expected):
        self.assertEqual(len(actual), len(expected))
        self.assertLess(math.dist(actual, expected), 1e-5, (actual, expected))


class RowsWithoutATarget(LossTest):
    def test_they_leave_the_divisor(self):
        self.write("t.csv", "x,y\n1,2\n0,2\n1,NA\n0,NA\n")
        table = {"file": "t.csv", "test_file": "t.csv", "target_column": "y", "missing": "mean"}
        zeros = ("--set", "net/out.initializer=zeros")
        for batch in (4, 3, 1):
            project = self.learner(table | {"batch": batch}, units=1)
            self.assertEqual(self.values("net/loss.value", project, *zeros, "--steps", 1), [4])
            self.assertEqual(
                self.result(project, *zeros, "--steps", 0, "--evaluate")["evaluation"]["net/loss.value"], 4
            )
        # The last of these steps has no target at all.
        self.assertEqual(self.values("net/loss.value", project, "--steps", 3), [0])

    def check_kinds(self, backend, kinds):
        for kind in kinds:
            expected = self.known_alone(kind=kind)
            for axes in ((), (3,)):
                with self.subTest(kind, axes=axes):
                    project = self.learner(self.arrays(FEATURES, TARGETS, *axes), kind)
                    self.assert_near(self.outcome(project, *backend), expected)

    def test_every_kind_learns_as_without_them_also_in_sequences(self):
        self.check_kinds(CPU, KINDS)

    @needs_gpu
    def test_a_gpu_leaves_them_out_too(self):
        for backend in (STEPWISE, GRAPH, RESIDENT):
            self.check_kinds(backend, ["softmax_cross_entropy"])

    def test_a_window_counts_the_rows_of_each_step(self):
        expected = self.known_alone(window=2)
        self.assert_near(self.outcome(self.learner(self.arrays(FEATURES, TARGETS), window=2)), expected)

    def test_an_unknown_class_counts_in_no_score(self):
        results = [
            self.result(self.learner(self.arrays(x, y), "softmax_cross_entropy"), *self.WORDS)
            for x, y in (([1, 5, 2, 7, 1], [0, NAN, 1, NAN, 1]), ([1, 2, 1], [0, 1, 1]))
        ]
        self.assert_near(*map(self.numbers, results))
        self.assertEqual(*(result["evaluation"]["net/loss.accuracy"] for result in results))

    def test_any_node_may_give_them(self):
        expected = self.known_alone()
        data = self.arrays(FEATURES, TARGETS)
        sources = {
            "Expression": {"formula": "x", "inputs": "data.targets"},
            "Reshape": {"shape": [2], "inputs": "data.targets"},
            "Dataset": {"file": "y.npy", "test_file": "y.npy", "batch": 6, "shuffle": False},
        }
        for name, properties in sources.items():
            with self.subTest(name):
                project = self.learner(data, target="y", y={"type": name, **properties})
                self.assert_near(self.outcome(project), expected)

    def test_a_score_of_no_rows_is_no_number(self):
        self.write("none.npy", npy([NAN] * 12, [6, 2]))
        project = self.learner(self.arrays(FEATURES, TARGETS) | {"test_target_file": "none.npy"})
        self.assertIsNone(self.result(project, "--evaluate")["evaluation"]["net/loss.value"])

    @unittest.skipUnless(HAS_MPI, "MPI is not installed")
    def test_ranks_divide_by_the_whole_batch(self):
        for window in (1, 2):
            expected = self.known_alone(window=window)
            words = launcher(
                2, "run", self.learner(self.arrays(FEATURES, TARGETS), window=window), *CPU, *self.WORDS, "--json"
            )
            done = subprocess.run(words, env=ENVIRONMENT, capture_output=True, text=True, timeout=200, check=False)
            self.assertEqual(done.returncode, 0, done.stderr)
            self.assert_near(self.numbers(json.loads(done.stdout)), expected)

    def test_complete_targets_are_not_counted(self):
        for targets, is_counted in (([1] * 12, False), (TARGETS, True)):
            plan = self.succeed("plan", self.learner(self.arrays(FEATURES, targets)), *CPU).stdout
            self.assertEqual("KnownRows" in plan, is_counted)


class Targets(LossTest):
    def scores(self, targets, kind="squared", units=1):
        data = {"values": [0, 1, 2, 3], "target_values": targets, "held_out": 0.25}
        return set(self.result(self.learner(data, kind, units), "--evaluate")["evaluation"])

    def test_a_regression_has_no_accuracy(self):
        errors = {"net/loss.value", "net/loss.rmse", "net/loss.mae", "net/loss.r2"}
        for kind in ("squared", "huber"):
            self.assertEqual(self.scores([0, 2, 4, 6], kind), errors)
        self.assertEqual(self.scores([0, 2, 4, 6], "gradient"), {"net/loss.value"})
        self.assertEqual(self.scores([0, 0.25, 0.75, 1]), errors)
        self.assertEqual(self.scores([[0, 1], [1, 1], [0, 0], [1, 0]], units=2), errors)

    def test_classes_have_one_under_any_kind(self):
        self.assertIn("net/loss.accuracy", self.scores([0, 1, 1, 0]))
        self.assertIn("net/loss.accuracy", self.scores([[0, 1], [1, 0], [0, 1], [1, 0]], units=2))

    def test_binary_labels_are_refused_until_they_are_classes(self):
        for low, high in ((1, 2), (-1, 1)):
            self.write("t.csv", f"x,y\n1,{low}\n1,{high}\n1,{high}\n1,{high}\n")
            table = {"file": "t.csv", "test_file": "t.csv", "target_column": "y", "batch": 4}
            self.refuse(f"classes: [{low}, {high}]", "run", self.learner(table, "sigmoid_cross_entropy", 1))
            self.refuse("'classes'", "run", self.learner(table, "softmax_cross_entropy", 2))
            project = self.learner(table | {"classes": [low, high]}, "sigmoid_cross_entropy", 1)
            self.assertEqual(
                self.result(project, "--steps", 200, "--evaluate")["evaluation"]["net/loss.accuracy"], 0.75
            )

    def test_a_cross_entropy_takes_only_probabilities(self):
        for kind in KINDS[3:]:
            data = {"values": [[0, 255], [255, 0]], "target_values": [[1, -1], [-1, 1]]}
            self.refuse("run from -1 to 1", "check", self.learner(data, kind))
            self.refuse("run from 0 to 255", "check", self.learner(data, kind, target="data"))
            self.succeed("check", self.learner(data | {"scale": 0.003922}, kind, target="data"))
            self.refuse("'standardize'", "check", self.learner(data | {"standardize": True}, kind, target="data"))
            self.refuse("'standardize_targets'", "check", self.learner(data | {"standardize_targets": True}, kind))

    def test_labels_in_a_data_set_of_their_own_are_checked_too(self):
        labels = {"type": "Dataset", "values": [1, 2], "shuffle": False}
        project = self.learner({"values": [0, 1]}, "softmax_cross_entropy", target="y", y=labels)
        self.refuse("the targets run from 1 to 2", "check", project)
