"""Validation rows, the best weights, early stopping, and what a sweep ranks by."""

import csv
import json
import math
import random
from xml.etree import ElementTree

from program import CPU, GRAPH, RESIDENT, ProgramTest, cpu_and

# It has far more weights than rows, so the validation loss soon rises again.
PROJECT = """\
format: 1
steps: 400
nodes:
  data: {{type: Dataset, file: rows.csv, target_column: y, standardize: true, held_out: 0.2, batch: 8{}}}
  net:
    type: Network
    optimizer: adam
    rate: 0.003
    nodes:
      hidden: {{type: Dense, units: 64, activation: tanh, inputs: data}}
      norm: {{type: BatchNorm, inputs: hidden}}
      drop: {{type: Dropout, rate: 0.1, inputs: norm}}
      out: {{type: Dense, units: 2, inputs: drop}}
      loss: {{type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}}
"""
# Its score is the mean of the rows that it is given.
MEAN = """\
format: 1
nodes:
  data: {{type: Dataset, values: {values}, {split}}}
  one: {{type: Expression, formula: 1 + 0 * x, inputs: data}}
  loss: {{type: Loss, kind: gradient, inputs: [data, one]}}
"""
WEIGHTS = "--print=net/hidden.weights", "--print=net/out.bias"
STOPPING = "--validate-every", 10, "--best", "net/loss.value", "--patience", 4


class ValidationTest(ProgramTest):
    def setUp(self):
        super().setUp()
        chance = random.Random(3)
        rows = [[chance.gauss(0, 1) for _ in range(8)] for _ in range(100)]
        lines = [",".join(map(str, row)) + f",{'yes' if row[0] + chance.gauss(0, 0.7) > 0 else 'no'}" for row in rows]
        self.write("rows.csv", "a,b,c,d,e,f,g,h,y\n" + "\n".join(lines) + "\n")
        self.project = self.write("p.yaml", PROJECT.format(", validation: 0.3"))
        self.without = self.write("without.yaml", PROJECT.format(""))

    def table(self, name):
        with (self.folder / name).open(newline="") as file:
            return list(csv.DictReader(file))

    def outcome(self, *words):
        result = self.result(self.project, *CPU, *WEIGHTS, *words)
        del result["microseconds_per_step"]
        return result


class Validation(ValidationTest):
    def test_its_rows_are_neither_trained_on_nor_tested(self):
        for shuffle in "true", "false":
            split = f"held_out: 0.2, validation: 0.3, shuffle: {shuffle}, batch: 5"
            project = self.write("m.yaml", MEAN.format(values=[2**row for row in range(10)], split=split))
            result = self.result(project, "--steps=1", "--validate-every=1", "--evaluate", "--print=data.features")
            parts = (
                round(sum(result["blocks"]["data.features"]["values"])),
                round(3 * result["validation"]["loss.value"]),
                round(2 * result["evaluation"]["loss.value"]),
            )
            self.assertEqual(([part.bit_count() for part in parts], sum(parts)), ([5, 3, 2], 1023))
            self.write("m.yaml", project.read_text().replace("validation: 0.3, ", ""))
            self.assertEqual(self.result(project, "--steps=1", "--evaluate")["evaluation"], result["evaluation"])
        self.assertEqual(parts, (0b11111, 0b111 << 5, 0b11 << 8))

    def test_paired_data_sets_validate_on_the_same_rows(self):
        source = f"{{type: Dataset, values: {list(range(20))}, held_out: 0.2, validation: 0.3, batch: 4}}"
        nodes = f"a: {source}, b: {source}, loss: {{type: Loss, inputs: [a, b]}}"
        words = self.write("m.yaml", f"format: 1\nnodes: {{{nodes}}}"), "--steps=2", "--validate-every=1"
        self.assertEqual(self.result(*words)["validation"]["loss.rmse"], 0)
        self.refuse("the same 'validation'", "run", *words, "--set=b.validation=0.1")

    def test_it_changes_no_bit_of_the_training(self):
        for backend in cpu_and(GRAPH, RESIDENT):
            files = []
            for words in (), ("--validate-every", 7), ("--validate-every", "0.001s"):
                self.succeed("run", self.project, *backend, "--steps", 60, *words, "--save", "run.safetensors")
                files.append((self.folder / "run.safetensors").read_bytes())
            self.assertEqual(len(set(files)), 1)

    def test_it_stops_early_and_ends_with_the_best_weights(self):
        stopped = self.outcome(*STOPPING, "--log", "run.csv", "--evaluate", "--save", "best.safetensors")
        logged = {int(row["step"]): float(row["net/loss.value"]) for row in self.table("run.validation.csv")}
        best = min(logged, key=logged.get)
        self.assertEqual(
            (stopped["validation_step"], stopped["steps"], stopped["stopped_early"]), (best, best + 40, True)
        )
        self.assertEqual(list(logged), list(range(10, best + 41, 10)))
        for same in ("--steps", best), ("--steps", 0, "--load", "best.safetensors"):
            plain = self.outcome(*same, "--evaluate", "--validate-every", 1000)
            for key in "blocks", "evaluation", "validation":
                self.assertEqual(stopped[key], plain[key])

    def test_a_score_is_maximized_if_more_is_better_and_measured_each_epoch(self):
        result = self.outcome("--best", "net/loss.auc", "--steps", 70, "--log", "run.csv")
        rows = self.table("run.validation.csv")
        self.assertEqual([int(row["step"]) for row in rows], list(range(7, 71, 7)))
        self.assertAlmostEqual(result["validation"]["net/loss.auc"], max(float(row["net/loss.auc"]) for row in rows), 6)

    def test_early_stopping_resumes_exactly(self):
        whole = self.outcome(*STOPPING, "--log", "whole.csv")
        best = whole["validation_step"]
        for first in 3, best - 3, best, best + 3, best + 20, whole["steps"]:
            with self.subTest(first):
                self.outcome(*STOPPING, "--steps", first, "--save", "run.safetensors")
                self.assertEqual(self.outcome(*STOPPING, "--resume", "run.safetensors"), whole)
                self.assertEqual(self.outcome("--resume", "run.safetensors"), whole)
        more = self.outcome(*STOPPING[:-1], 9)
        self.assertEqual(self.outcome("--resume", "run.safetensors", "--patience", 9), more)
        # As after a kill, from a checkpoint that was saved on the way.
        self.outcome(*STOPPING, "--save", "way.safetensors", "--save-every", 10, "--log", "way.csv")
        self.assertEqual(self.outcome("--resume", "way.old-2.safetensors", "--log", "way.csv"), whole)
        self.assertEqual(self.table("way.validation.csv"), self.table("whole.validation.csv"))

    def test_a_text_has_validation_rows_and_a_perplexity(self):
        text = "ab" * 40 + "b" * 10 + "a" * 10
        nodes = "out: {type: Dense, units: 2, inputs: data}, "
        nodes += "loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}"
        project = self.write(
            "t.yaml",
            f"format: 1\nnodes: {{data: {{type: Text, text: {text}, window: 3, validation: 0.1}}, "
            f"net: {{type: Network, rate: 0.5, nodes: {{{nodes}}}}}}}",
        )
        result = self.result(project, "--steps=40", "--validate-every=20", "--evaluate")
        for scores in result["validation"], result["evaluation"]:
            self.assertEqual(scores["net/loss.accuracy"], 0)  # it has never seen a letter follow itself
            self.assertAlmostEqual(scores["net/loss.perplexity"], math.exp(scores["net/loss.value"]))
        self.assertNotEqual(result["validation"], result["evaluation"])

    def test_weights_that_saw_the_validation_rows_get_a_warning(self):
        self.succeed("run", self.without, "--steps", 20, "--save", "all.safetensors")
        self.succeed("run", self.project, "--steps", 20, "--save", "part.safetensors")
        for name, is_warned in ("all", True), ("part", False):
            done = self.succeed("run", self.project, "--load", f"{name}.safetensors", "--steps=1", "--patience=1")
            self.assertEqual("now validation rows" in done.stderr, is_warned)

    def test_mistakes_are_refused_before_the_run(self):
        self.refuse("'validation: 0.1'", "run", self.without, "--patience", 3)
        self.refuse("leaves none to learn from", "run", self.project, "--set=data.validation=0.8")
        self.refuse("Did you mean 'net/loss.f1'", "run", self.project, "--best", "net/los.f1")
        self.refuse("--patience needs", "run", self.project, "--patience", 0)
        self.refuse("--validate-every needs", "run", self.project, "--validate-every", "often")
        self.refuse("ends in .svg", "run", self.project, "--plot", "curves.png")
        self.refuse("not an SVG picture", "run", self.project, "--plot", self.write("notes.svg", "mine"))

    def test_a_plot_has_a_curve_for_training_and_for_validation(self):
        self.outcome("--steps", 1000, "--validate-every", 100, "--plot", "run.svg")
        root = ElementTree.parse(self.folder / "run.svg").getroot()
        self.assertLessEqual({"net/loss.value", "validation net/loss.value"}, set(root.itertext()))
        curves = [each.get("d").count("L") for each in root.iter() if "L" in each.get("d", "")]
        self.assertEqual(sorted(curves), [10, 250])


class Sweeps(ValidationTest):
    VARIED = "--vary", "net.rate=0.00001,0.003,0.1", "--repeats", 2, *CPU

    def members(self, *words):
        return json.loads(self.succeed("sweep", *words, "--json").stdout)

    def test_it_ranks_on_validation_rows_and_tests_only_the_winner(self):
        words = *STOPPING, "--evaluate", "--metric", "net/loss.f1"
        members = self.members(self.project, *self.VARIED, *words, *WEIGHTS, "-o", "out")
        means = [members[first]["metric"] + members[first + 1]["metric"] for first in (0, 2, 4)]
        self.assertGreater(len({member["steps"] for member in members}), 1)
        for place, member in enumerate(members):
            rate = member["settings"]["net.rate"]
            alone = self.outcome(*words[:-2], f"--set=net.rate={rate}", "--seed", member["seed"])
            self.assertEqual(member["metric"], alone["validation"]["net/loss.f1"])
            self.assertEqual((member["steps"], member["blocks"]), (alone["steps"], alone["blocks"]))
            self.assertEqual(member["evaluation"], alone["evaluation"] if place // 2 == means.index(max(means)) else {})
        ranking = self.table("out/ranking.csv")
        self.assertAlmostEqual(float(ranking[0]["validation net/loss.f1"]), max(means) / 2)
        self.assertEqual([bool(row["test net/loss.f1"]) for row in ranking], [True, False, False])

    def test_it_takes_a_share_where_the_project_has_none(self):
        words = self.without, *self.VARIED, "--steps", 30
        done = self.succeed("sweep", *words, "--evaluate", "-o", "out", "--plot", "sweep.svg")
        self.assertIn("--set data.validation=0.1", done.stderr)
        self.assertIn("validation net/loss.value", done.stdout)
        self.assertEqual((self.folder / "sweep.svg").read_text(), (self.folder / "out/curves.svg").read_text())
        best = self.result("out/best.yaml", *CPU, "--steps=0", "--evaluate")["evaluation"]["net/loss.value"]
        self.assertIn(f"{best:.9g}", [row["test net/loss.value"] for row in self.table("out/results.csv")])
        self.assertNotIn("validation", self.succeed("sweep", *words).stderr)

    def test_a_winner_that_ended_in_an_earlier_call_is_tested(self):
        words = self.project, *self.VARIED, *STOPPING, "--evaluate", "-o", "out"
        whole = self.members(*words)
        for path in (self.folder / "out/members").glob("*.json"):
            (kept,) = json.loads(path.read_text())
            report = json.loads(kept["report"]) | {"evaluation": {}}
            report.pop("confusion", None)
            figures = [figure for figure in kept["figures"] if not figure[0].startswith("test ")]
            path.write_text(json.dumps([kept | {"is_tested": False, "figures": figures, "report": json.dumps(report)}]))
        self.assertEqual(self.members(*words), whole)
