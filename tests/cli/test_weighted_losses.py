"""Class weights, row weights and the names of classes. The cases in tests/cases/tuning hold them against PyTorch."""

import json
import math
import subprocess
import unittest

from data_files import DataTest, fruit_table
from program import CPU
from test_ranks import ENVIRONMENT, HAS_MPI, launcher

TABLE = "x,y,w\n1,ash,1\n2,ash,2\n3,ash,0\n-1,elm,1\n0.5,ash,1\n-2,oak,3\n"
DATA = {"file": "t.csv", "test_file": "t.csv", "target_column": "y", "columns": "x", "batch": 6, "shuffle": False}
WORTH = {"type": "Dataset", "file": "t.csv", "test_file": "t.csv", "columns": "w", "batch": 6, "shuffle": False}


class WeightedLosses(DataTest):
    def setUp(self):
        super().setUp()
        self.write("t.csv", TABLE)

    def learner(self, loss, wires=("data.targets",), data=DATA, units=3, **more):
        members = {
            "out": {"type": "Dense", "units": units, "inputs": "data"},
            "loss": {"type": "Loss", "kind": "softmax_cross_entropy", "inputs": ["out", *wires]} | loss,
        }
        nodes = {"data": {"type": "Dataset", **data}, **more, "net": {"type": "Network", "rate": 0.1, "nodes": members}}
        return self.write("p.yaml", json.dumps({"format": 1, "steps": 5, "precision": "fp32", "nodes": nodes}))

    def assert_near(self, actual, expected):
        self.assertLess(math.dist(actual, expected), 1e-5, (actual, expected))

    def test_the_forms_of_class_weights(self):
        sigmoid = {"kind": "sigmoid_cross_entropy"}
        flags = {"values": [1, 2, 3, 4], "target_values": [[1, 0], [0, 1], [0, 1], [0, 1]], "batch": 4}
        for project, expected in (
            (lambda: self.learner({"class_weights": "balanced"}), [0.5, 2, 2]),
            (lambda: self.learner({"class_weights": {"Oak": 5}}), [1, 1, 5]),
            (lambda: self.learner({"class_weights": [2, 2, 0]}), [2, 2, 0]),
            (lambda: self.learner({"class_weights": "balanced"}, units=4), [0.5, 2, 2, 1]),
            (lambda: self.learner({"class_weights": "balanced"}, data=flags, units=2), [2, 2 / 3]),
            (lambda: self.learner({"class_weights": "balanced"} | sigmoid, data=flags, units=2), [3, 1 / 3]),
        ):
            self.assert_near(self.values("net/loss.class_weights", project()), expected)

    def test_a_balanced_sigmoid_ends_at_even_odds(self):
        data = {"values": [0] * 5, "target_values": [0, 0, 0, 0, 1], "batch": 5}
        project = self.learner({"kind": "sigmoid_cross_entropy", "class_weights": "balanced"}, data=data, units=1)
        self.assert_near(self.values("net/loss.prediction", project, "--steps", 600), [0.5] * 5)

    def test_balanced_counts_only_the_training_rows(self):
        data = {"values": [0] * 6, "target_values": [0, 0, 0, 1, 1, 1], "held_out": 0.34, "shuffle": False, "batch": 2}
        project = self.learner({"class_weights": "balanced"}, data=data, units=2)
        self.assert_near(self.values("net/loss.class_weights", project), [2 / 3, 2])

    def outcome(self, project):
        result = self.result(project, *CPU, "--evaluate", "--print=net/out.weights")
        return [*result["blocks"]["net/out.weights"]["values"], result["evaluation"]["net/loss.value"]]

    def test_a_weight_counts_as_repeats(self):
        loss = {"class_weights": [1, 2, 3], "label_smoothing": 0.1}
        weighted = self.outcome(self.learner(loss, ("data.targets", "worth"), worth=WORTH))
        header, *rows = TABLE.splitlines(keepends=True)
        self.write("t.csv", header + "".join(row * int(row[-2]) for row in rows))
        self.assert_near(weighted, self.outcome(self.learner(loss, data=DATA | {"batch": 8})))

    def test_weights_may_go_after_training(self):
        project = self.learner({"class_weights": "balanced"}, ("data.targets", "worth"), worth=WORTH)
        weighted = self.result(project, "--evaluate", "--save=w.safetensors")["evaluation"]
        answers = self.succeed("predict", project, "--load=w.safetensors", "data=t.csv").stdout
        plain = self.result(self.learner({}), "--load=w.safetensors", "--steps=0", "--evaluate")["evaluation"]
        self.assertNotEqual(weighted.pop("net/loss.value"), plain["net/loss.value"])
        weighted["net/loss.value"] = weighted.pop("net/loss.plain_value")
        self.assertEqual(weighted, plain)
        self.assertEqual(self.succeed("predict", project, "--load=w.safetensors", "t.csv").stdout, answers)

    def test_perplexity_ignores_weights_and_smoothing(self):
        text = {"type": "Text", "text": "abcab" * 40, "window": 4, "batch": 4}
        project = self.learner({"label_smoothing": 0.5, "class_weights": [1, 2, 9]}, data=text)
        scores = self.result(project, "--evaluate", "--save=w.safetensors")["evaluation"]
        plain = self.result(self.learner({}, data=text), "--load=w.safetensors", "--steps=0", "--evaluate")
        self.assertAlmostEqual(scores["net/loss.perplexity"], math.exp(plain["evaluation"]["net/loss.value"]))

    @unittest.skipUnless(HAS_MPI, "MPI is not installed")
    def test_ranks_divide_by_the_weights_of_the_whole_batch(self):
        project = self.learner({"class_weights": "balanced"}, ("data.targets", "worth"), worth=WORTH)
        words = project, *CPU, "--print=net/out.weights", "--print=net/loss.value"
        command = launcher(2, "run", *words, "--json")
        done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, timeout=200, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)
        for address, block in self.result(*words)["blocks"].items():
            self.assert_near(json.loads(done.stdout)["blocks"][address]["values"], block["values"])

    def test_mistakes_are_named(self):
        for message, loss in {
            "lists 2 weights, and there are 3 classes": {"class_weights": [1, 2]},
            "no class 'fir' among [ash, elm, oak]": {"class_weights": {"fir": 2}},
            "at least 0, not '-1'": {"class_weights": [1, -1, 1]},
            "every class has the weight 0": {"class_weights": [0, 0, 0]},
            "a list, or balanced, not 'even'": {"class_weights": "even"},
        }.items():
            self.refuse(message, "check", self.learner(loss))
        numbers = {"values": [1, 2], "target_values": [3, 4]}
        smooth = {"kind": "squared", "label_smoothing": 0.1}
        self.refuse("needs a cross entropy", "check", self.learner(smooth, data=numbers, units=1))
        computed = {"type": "Expression", "formula": "2 - x", "inputs": "data.targets"}
        self.refuse("list the weights", "check", self.learner({"class_weights": "balanced"}, ["y"], y=computed))
        for message, worth in {
            "must be at least 0": WORTH | {"columns": "x"},
            "standardized weights": WORTH | {"standardize": True},
            "one weight for each row": WORTH | {"columns": ["w", "x"]},
            "would not stay paired": WORTH | {"shuffle": True},
        }.items():
            self.refuse(message, "check", self.learner({}, ("data.targets", "worth"), worth=worth))
        single = self.learner({"class_weights": "balanced"}, data=DATA | {"batch": 1})
        self.assertIn("the weights cancel", self.succeed("check", single).stderr)

    def test_a_computed_negative_weight_stops_the_run(self):
        worth = {"type": "Expression", "formula": "x", "inputs": "data"}
        with self.assertRaisesRegex(AssertionError, "not finite"):
            self.succeed("run", self.learner({}, ("data.targets", "worth"), worth=worth))

    def test_class_names_follow_the_targets(self):
        self.write("t.csv", fruit_table())
        data = {"file": "t.csv", "target_column": "fruit", "held_out": 0.2, "standardize": True, "batch": 6}
        kept = {"type": "StopGradient", "inputs": "data.targets"}
        for node in {"type": "Reshape", "shape": [1]}, {"type": "OneHot", "classes": 3}:
            project = self.learner({"class_weights": "balanced"}, ["y"], data, kept=kept, y=node | {"inputs": "kept"})
            confusion = self.result(project, "--evaluate", "--save=w.safetensors")["confusion"]["net/loss"]
            self.assertEqual(confusion["classes"], ["apple", "pear", "plum"])
            self.assertEqual(sum(map(sum, confusion["counts"])), 18)
            answers = self.succeed("predict", project, "--load=w.safetensors", "t.csv").stdout
            self.assertEqual(answers.splitlines()[0], "class,p(apple),p(pear),p(plum)")
