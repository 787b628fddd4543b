"""Padded sequences, with a length for each."""

import json
import math
import statistics

from data_files import npy
from program import GRAPH, RESIDENT, STEPWISE, ProgramTest, call, cpu_and

BACKENDS = cpu_and(STEPWISE, GRAPH, RESIDENT)
SEQUENCES = [[[10 * row + time] for time in range(1, 4)] for row in range(4)]


class Lengths(ProgramTest):
    def project(self, lengths, kind="LastStep", shuffle=False, **settings):
        order = {"type": "Dataset", "batch": 4, "shuffle": shuffle}
        nodes = {
            "data": order | {"values": SEQUENCES},
            "lengths": order | {"values": lengths},
            "it": {"type": kind, "inputs": {"input": "data", "length": "lengths"}, **settings},
        }
        return self.write("p.yaml", json.dumps({"format": 1, "steps": 1, "nodes": nodes}))

    def test_each_sequence_ends_at_its_length(self):
        expected = {"LastStep": [2, 0, 23, 33], "Reverse": [2, 1, 3, 11, 12, 13, 23, 22, 21, 33, 32, 31]}
        for kind, values in expected.items():
            for backend in BACKENDS:
                self.assertEqual(self.values("it.output", self.project([2, 0, 3, 9], kind), *backend), values)

    def test_what_is_no_length_stops_the_run(self):
        for kind, settings in (("LastStep", {}), ("Reverse", {}), ("Attention", {"heads": 1})):
            for wrong in (-2, 2.5):
                for backend in BACKENDS:
                    done = call("run", self.project([2, wrong, 3, 1], kind, **settings), *backend)
                    self.assertEqual(done.returncode, 1)
                    self.assertIn("'it' failed in its run 1: a 'length' must be a whole number", done.stderr)

    def test_too_few_lengths_are_refused(self):
        self.refuse("'data' has 4 samples and 'lengths' has 3", "check", self.project([1, 2, 3]))
        self.refuse("'data' has 4 samples and 'lengths' has 2", "check", self.project([1, 2], shuffle=True))
        self.assertEqual(self.values("it.output", self.project([1, 2])), [1, 12, 21, 32])

    def test_too_few_targets_or_weights_are_named(self):
        def project(wires):
            nodes = {"x": {"type": "Dataset", "values": [1, 2, 3, 4], "target_values": [1, 2, 3, 4], "batch": 2}}
            nodes["few"] = {"type": "Dataset", "values": [1, 2, 3], "batch": 2}
            nodes["loss"] = {"type": "Loss", "inputs": wires}
            return self.write("p.yaml", json.dumps({"format": 1, "nodes": nodes}))

        self.assertIn("a row does not keep its target", self.succeed("check", project(["x", "few"])).stderr)
        self.refuse("each row needs its own weight", "check", project(["x", "x.targets", "few"]))


class PaddedLearning(ProgramTest):
    LENGTHS = (3, 1, 0, 2, 4, 1)

    def padded(self, value, filler):
        rows = enumerate(self.LENGTHS)
        return [[[value(row, time) if time < count else filler] for time in range(4)] for row, count in rows]

    def project(self, filler=0, units=2, cell=None, loss=None, more=None, network=None, **settings):
        features = self.padded(lambda row, time: math.sin(3 * row + time), filler)
        targets = self.padded(lambda row, time: int((row + time) % 3 == 0), filler)
        order = {"type": "Dataset", "batch": 4}
        nodes = {
            "cell": {"type": "LSTM", "cells": 4, "inputs": {"input": "data", "length": "lengths"}} | (cell or {}),
            "out": {"type": "Dense", "units": units, "inputs": "cell"},
            "loss": {"type": "Loss", "kind": "softmax_cross_entropy"}
            | {"inputs": {"input": "out", "target": "data.targets", "length": "lengths"}}
            | (loss or {}),
        }
        rows = {"values": features, "target_values": targets, "test_values": features, "test_target_values": targets}
        top = {
            "data": order | rows | {"missing": "keep"} | settings,
            "lengths": order | {"values": self.LENGTHS, "test_values": self.LENGTHS},
            "net": {"type": "Network", "rate": 0.3, "nodes": nodes | (more or {})} | (network or {}),
        }
        text = json.dumps({"format": 1, "steps": 5, "precision": "fp32", "nodes": top})
        return self.write("p.yaml", text.replace("NaN", ".nan"))

    def test_the_padding_changes_no_score(self):
        for settings in (
            {},
            {"loss": {"class_weights": "balanced"}},
            {"units": 1, "loss": {"kind": "sigmoid_cross_entropy"}},
            {"units": 1, "loss": {"kind": "squared"}},
        ):
            for backend in BACKENDS:
                first, *others = (
                    self.result(self.project(filler, **settings), "--evaluate", *backend)["evaluation"]
                    for filler in (0, -100, math.nan)
                )
                self.assertGreater(len(first), 3)
                self.assertEqual(others, [first, first], settings)

    def test_the_scores_are_those_of_the_steps_that_count(self):
        project = self.project(classes=["no", "yes"])
        scores = self.result(project, "--evaluate", "--set", "net.rate=0")["evaluation"]
        whole = ("--set", "data.batch=6", "--set", "lengths.batch=6", "--set", "net.rate=0")
        in_order = ("--set", "data.shuffle=false", "--set", "lengths.shuffle=false")
        shares = self.values("net/loss.prediction", project, *whole, *in_order)
        of_truth = [
            shares[8 * row + 2 * time + ((row + time) % 3 == 0)]
            for row, count in enumerate(self.LENGTHS)
            for time in range(count)
        ]
        self.assertAlmostEqual(scores["net/loss.value"], -sum(map(math.log, of_truth)) / 11, places=5)
        self.assertAlmostEqual(scores["net/loss.accuracy"], sum(share > 0.5 for share in of_truth) / 11, places=5)

    def test_errors_keep_the_units_of_the_targets(self):
        project = self.project(math.nan, 1, loss={"kind": "squared"}, standardize_targets=True)
        done = self.result(project, "--evaluate", "--print", "data.target_deviation")
        scores, (deviation,) = done["evaluation"], done["blocks"]["data.target_deviation"]["values"]
        self.assertAlmostEqual(scores["net/loss.rmse"], deviation * math.sqrt(scores["net/loss.value"]), places=5)

    def test_standardizing_leaves_the_padding_out(self):
        steps = [(row, time) for row, count in enumerate(self.LENGTHS) for time in range(count)]
        features = [math.sin(3 * row + time) for row, time in steps]
        targets = [(row + time) % 3 == 0 for row, time in steps]
        both = {"units": 1, "loss": {"kind": "squared"}, "standardize": True, "standardize_targets": True}
        for filler in 0, 99:
            for block, expected in (
                ("mean", statistics.mean(features)),
                ("deviation", statistics.pstdev(features)),
                ("target_mean", statistics.mean(targets)),
            ):
                self.assertAlmostEqual(
                    self.values(f"data.{block}", self.project(filler, **both))[0], expected, places=5
                )
        self.refuse("'standardize' would count the padding", "check", self.project(**both), "--set=lengths.scale=2")

    def classifier(self, filler, **layers):
        last = {"last": {"type": "LastStep", "inputs": ["cell", "lengths"]}}
        return self.project(filler, cell={"inputs": "data"}, more=last | layers)

    def test_nan_in_the_padding_needs_a_length_on_the_recurrent_layer(self):
        self.refuse("of 'net/cell'; wire 'lengths.features' to its 'length'", "check", self.classifier(math.nan))
        self.succeed("check", self.classifier(math.nan), "--set=net.learn=false")

    def test_batch_norm_does_not_learn_from_the_padding(self):
        before = {
            "norm": {"type": "BatchNorm", "inputs": "data"},
            "cell": {"type": "GRU", "cells": 2, "inputs": "norm"},
        }
        after = {"norm": {"type": "BatchNorm", "inputs": "cell"}}
        for make in lambda: self.classifier(0, **before), lambda: self.project(more=after):
            self.refuse("batch norm would count the padding", "check", make())
            self.succeed("check", make(), "--set=net.freeze=norm")
        self.succeed("check", self.classifier(0, norm={"type": "BatchNorm", "inputs": "last"}))

    def test_text_tags_may_be_padded_with_empty_texts(self):
        tags = self.padded(lambda row, time: "yes" if (row + time) % 3 == 0 else "no", "")
        self.write("tags.npy", npy([tag for row in tags for (tag,) in row], [6, 4], "U3"))
        numbered = self.result(self.project(), "--evaluate")["evaluation"]
        project = json.loads(self.project().read_text())
        for part in "", "test_":
            del project["nodes"]["data"][f"{part}target_values"]
            project["nodes"]["data"][f"{part}target_file"] = "tags.npy"
        self.write("p.yaml", json.dumps(project))
        self.assertEqual(self.result("p.yaml", "--evaluate", "--save=w.safetensors")["evaluation"], numbered)

        self.write("x.npy", npy([1, -1, 2, -2], [1, 4, 1]))
        self.write("n.npy", npy([4], [1]))
        done = self.succeed("predict", "p.yaml", "--load=w.safetensors", "data=x.npy", "lengths=n.npy")
        row = dict(zip(*(line.split(",") for line in done.stdout.splitlines()), strict=True))
        self.assertEqual(len(row), 12)
        for step in range(4):
            self.assertEqual(row[f"class[{step}]"], "yes" if float(row[f"p(yes)[{step}]"]) > 0.5 else "no")

    def test_an_output_without_a_class_gets_a_warning(self):
        self.assertIn("stand for no class", self.succeed("check", self.project(units=3, classes=["a", "b"])).stderr)
        self.assertNotIn("no class", self.succeed("check", self.project(classes=["a", "b"])).stderr)

    def test_a_sequence_of_no_steps_keeps_its_state(self):
        in_order = ("--set", "data.shuffle=false", "--set", "lengths.shuffle=false")
        words = self.project(7, cell={"stateful": True}), *in_order, "--set=data.batch=1", "--set=lengths.batch=1"
        second, third = (self.values("net/cell.state", *words, "--steps", steps) for steps in (2, 3))
        self.assertEqual(second, third)
        self.assertTrue(all(second))

    def test_a_wrong_class_that_counts_is_still_refused(self):
        self.refuse("a whole number from 0 to 1", "check", self.project(target_values=self.padded(max, 0)))

    def test_a_forgotten_length_is_refused(self):
        plain = {"inputs": ["out", "data.targets"]}
        self.refuse("the loss would count the padding; wire 'lengths.features'", "check", self.project(loss=plain))
        self.succeed("check", self.project(math.nan, loss=plain))
        last = {"last": {"type": "LastStep", "inputs": "cell"}}
        self.refuse("their ends would be missed", "check", self.project(more=last))
        last["last"]["inputs"] = ["cell", "lengths"]
        self.refuse("as 'net/last' shows", "check", self.project(cell={"inputs": "data"}, loss=plain, more=last))
        block = {
            "wide": {"type": "Dense", "units": 4, "inputs": "data"},
            "cell": {"type": "TransformerBlock", "heads": 1, "hidden": 4, "inputs": {"x": "wide", "length": "lengths"}},
        }
        done = self.succeed("check", self.project(loss=plain, more=block))
        self.assertIn("would count the padding", done.stdout + done.stderr)

    def test_what_cannot_have_a_length_is_refused(self):
        project = self.project(cell={"stateful": True}, network={"window": 2})
        self.refuse("set 'window' to 1, or 'stateful' to false", "check", project)
        self.refuse("'length' is for sequences", "check", self.project(shape=[4]))
