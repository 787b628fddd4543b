"""Ordinary use that must give the right result, or stop and name the cause. Each check runs on every front."""

import json
import shutil
import subprocess
import time
import unittest
import warnings

import fronts
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from program import FIXTURES, PROGRAM, ProgramTest
from safetensors import safe_open
from safetensors.numpy import save_file

import ganglion

ROWS = "x,y\n" + "".join(f"{i / 8},{i / 4}\n" for i in range(40))
OUT = "out: {type: Dense, units: 1, inputs: data}"
TWO_LAYERS = (
    "hidden: {type: Dense, units: 3, activation: tanh, inputs: data}, out: {type: Dense, units: 1, inputs: hidden}"
)
BIAS = "net/out.bias"


def dataset(more=""):
    return f"data: {{type: Dataset, file: t.csv, target_column: y, batch: 4, {more}}}"


def network(layers=OUT, more="rate: 0.01", loss="inputs: [out, data.targets]"):
    return f"net: {{type: Network, {more}, nodes: {{{layers}, loss: {{type: Loss, {loss}}}}}}}"


def noise_table(rows, seed=0):
    values = np.random.default_rng(seed).normal(size=(rows, 3))
    return ["a,b,y\n", *(",".join(f"{value:.4f}" for value in row) + "\n" for row in values)]


class Checks:
    front = None

    def project(self, *nodes, table=None, head="steps: 1000"):
        self.write("p.yaml", f"format: 1\n{head}\nnodes:\n" + "".join(f"  {node}\n" for node in nodes))
        if table:
            self.write("t.csv", "".join(table))

    def go(self, steps=1, project="p.yaml", **more):
        files = {key: self.folder / more[key] for key in ("load", "resume", "save") if key in more}
        return self.front(self.folder / project, steps=steps, **{**more, **files})

    def block(self, address, steps=1, **more):
        return self.go(steps, read=[address], **more).blocks[address]

    def stops(self, cause, steps=1, **more):
        with self.assertRaisesRegex(fronts.StoppedError, cause):
            self.go(steps, **more)

    def content(self, name):
        return (self.folder / name).read_bytes()

    # Nothing is lost or leaked.

    def test_a_checkpoint_replaces_no_other_kind_of_file(self):
        self.project(dataset(), network(), table=ROWS)
        self.write("notes.txt", "mine")
        self.write("other.yaml", "format: 1\nnodes: {}\n")
        save_file({BIAS: np.float32([1])}, self.folder / "pytorch.safetensors")
        for name in ("p.yaml", "t.csv", "notes.txt", "other.yaml", "pytorch.safetensors"):
            before = self.content(name)
            self.stops(name, save=name)
            self.assertEqual(self.content(name), before)

    def test_another_runs_checkpoint_is_kept(self):
        self.project(dataset(), network(), table=ROWS)
        contents = []
        for rate in (0.01, 0.02, 0.03):
            self.project(dataset(), network(more=f"rate: {rate}"))
            told = self.go(5, save="m.st").told
            contents.append(self.content("m.st"))
        self.assertIn("m.step-5-2.st", told)
        self.go(5, resume="m.st", save="m.st")
        self.assertEqual([self.content(path.name) for path in sorted(self.folder.glob("m.step*"))], contents[1::-1])

    def test_a_second_writer_is_refused(self):
        self.project(dataset(), network(), table=ROWS)
        words = [PROGRAM, "run", "p.yaml", "--device=cpu", "--steps=1e12", "--save=m.st", "--save-every=0.01s"]
        with subprocess.Popen(words, cwd=self.folder, stderr=subprocess.DEVNULL) as first:
            try:
                while not (self.folder / "m.st").exists() and first.poll() is None:
                    time.sleep(0.01)
                self.stops("another run is writing .*m.st", save="m.st")
            finally:
                first.kill()
        self.go(save="m.st")

    def test_a_checkpoint_holds_nothing_private(self):
        self.project(
            f"data: {{type: Dataset, file: {self.folder}/t.csv, target_column: y}}  # note to self",
            "listed: {type: Dataset, values: [[4321.25], [4321.25]]}",
            "words: {type: Text, text: a secret recipe, held_out: 0}",
            "goal: {type: Constant, value: [[8765.5]]}",
            "on: {type: Constant, value: 1}",
            network(
                "all: {type: Join, inputs: [data, listed, goal]}, out: {type: Dense, units: 1, inputs: all}",
                "rate: 0, window: 2, inputs: {learn: on}",
            ),
            table="x,y\n1234.5,1\n1234.5,2\n",
            head="editor: {observers: {my own title: {kind: text}}}",
        )
        self.go(4, save="m.st")
        texts = ("note to self", str(self.folder), "4321.25", "8765.5", "secret", "my own title")
        for part in (*map(str.encode, texts), *(np.float32(x).tobytes() for x in (1234.5, 4321.25, 8765.5))):
            self.assertNotIn(part, self.content("m.st"))
        self.assertIn("file: t.csv", safe_open(self.folder / "m.st", "numpy").metadata()["ganglion.project"])

    # A run goes on where it stopped.

    def test_a_resume_takes_the_runs_seed(self):
        layers = "drop: {type: Dropout, inputs: data}, out: {type: Dense, units: 1, inputs: drop}"
        self.project(dataset(), network(layers), table=ROWS, head="seed: 5")
        whole = self.block(BIAS, 30)
        self.go(10, save="m.st")
        self.project(dataset(), network(layers), head="seed: 6")
        assert_array_equal(self.block(BIAS, 20, resume="m.st"), whole)

    def test_what_an_if_holds_outlasts_a_resume(self):
        self.project(
            "early: {type: Expression, formula: step < 3}",
            "once: {type: If, inputs: early, nodes: {noise: {type: Random, shape: [1, 2]}}}",
            "sum: {type: RunningAverage, inputs: once/noise}",
        )
        self.go(10, save="m.st")
        assert_array_equal(self.block("sum.output", 10, resume="m.st"), self.block("sum.output", 20))

    def test_the_releases_checkpoints_resume_to_its_values(self):
        for name, wanted in json.loads((FIXTURES / "step-100.json").read_text()).items():
            with self.subTest(name):
                blocks = [address for address, value in wanted.items() if isinstance(value, list)]
                start = FIXTURES / f"{name}-format-1"
                options = {"resume": f"{start}.safetensors", "read": blocks, "evaluate": len(blocks) < len(wanted)}
                outcome = self.go(63, f"{start}.yaml", **options)
                self.assertNotRegex(outcome.told, "changed| was ")
                for address, value in wanted.items():
                    assert_allclose({**outcome.blocks, **outcome.scores}[address], value, 1e-4, 1e-5, err_msg=address)

    def test_a_resume_notices_a_changed_file(self):
        self.project("words: {type: Text, file: a.txt}", "feed: {type: Stream, file: t.csv, shape: [1, 1]}")
        self.write("a.txt", "abc" * 20)
        self.write("t.csv", "1\n2\n3\n")
        self.go(2, save="m.st")
        self.write("t.csv", "1\n2\n3\n4\n")
        self.assertEqual(self.block("feed.output", 2, resume="m.st"), 4)
        self.assertNotIn("changed", self.go(resume="m.st").told)
        self.write("a.txt", "cba" * 20)
        self.assertIn("a.txt of 'words' has changed", self.go(resume="m.st").told)
        self.write("t.csv", "7\n8\n9\n")
        self.stops("t.csv of 'feed' has changed", resume="m.st")

    def test_a_divergence_stops_the_run(self):
        self.project(dataset(), network(more="rate: 1000"), table=ROWS)
        self.stops("not finite", 50)

    def test_a_longer_run_does_not_go_on_at_rate_0(self):
        for schedule in ("cosine", "linear"):
            self.project(dataset(), network(more=f"rate: 0.001, schedule: {schedule}"), table=ROWS, head="steps: 100")
            whole = self.block(BIAS, 100)
            self.project(dataset(), network(more=f"rate: 0.001, schedule: {schedule}"), head="steps: 10")
            if self.front is fronts.command_line:
                assert_array_equal(self.block(BIAS, 100), whole)
            else:
                self.stops("fallen to 0.* after step 10; raise the project's 'steps'", 100)
        self.project(dataset(), network(more="schedule: cosine, decay_steps: 10"), head="steps: 10")
        self.stops("raise its 'decay_steps'", 100)

    # Evaluation is honest.

    def test_trained_rows_never_become_test_rows(self):
        for count in (40, 20_000):
            head, *rows = noise_table(count)
            self.project(dataset("held_out: 0.25"), network(), table=[head, *rows])
            honest = self.go(5, save=f"{count}.st", evaluate=True).scores
            again = {"steps": 0, "load": f"{count}.st", "evaluate": True}
            self.assertEqual(self.go(**again).scores, honest)
            for table, split in (
                (rows[1:], "held_out: 0.25"),
                (rows[::-1], "held_out: 0.25"),
                (rows, "held_out: 0.3"),
                (rows, "held_out: 0.25, shuffle: false"),
            ):
                self.project(dataset(split), network(), table=[head, *table])
                self.stops("'held_out' may take rows that they were trained on", **again)
            # More training does not make the weights forget.
            self.go(5, load=f"{count}.st", save="more.st")
            self.stops("held_out", 0, load="more.st", evaluate=True)
            self.project(dataset("held_out: 0.25"), network(), table=noise_table(count, seed=1))
            self.assertIn("net/loss.value", self.go(**again).scores)

    def test_a_trained_file_does_not_become_the_test_file(self):
        self.project(dataset(), network(), table=noise_table(30))
        self.go(5, save="m.st")
        shutil.copy(self.folder / "t.csv", self.folder / "old.csv")
        self.project(dataset("test_file: old.csv"), network(), table=noise_table(30, seed=1))
        self.stops("trained on rows that are now test rows", 0, load="m.st", evaluate=True)

    def test_a_trained_text_does_not_become_held_out(self):
        words = np.random.default_rng(0).choice(list("abcdefgh "), 6000)
        text = "data: {type: Text, file: t.csv, held_out: %s}"
        net = network(
            "out: {type: Dense, inputs: [data, data]}", loss="kind: softmax_cross_entropy, inputs: [out, data.targets]"
        )
        self.project(text % 0.1, net, table=words.tolist())
        honest = self.go(5, save="m.st", evaluate=True).scores
        self.assertEqual(self.go(0, load="m.st", evaluate=True).scores, honest)
        self.project(text % 0.3, net)
        self.stops("held_out", 0, load="m.st", evaluate=True)

    def test_test_rows_that_repeat_training_rows_are_counted(self):
        head, *rows = noise_table(20)
        self.write("test.csv", "".join([head, *rows[:3], *noise_table(4, seed=1)[1:]]))
        self.project(dataset("test_file: test.csv"), network(), table=[head, *rows])
        self.assertRegex(self.go(evaluate=True).told, r"\b3 of .*7 test")

    def test_an_untrained_layer_is_not_evaluated(self):
        self.project(dataset("held_out: 0.25"), network(), table=ROWS)
        self.go(save="m.st")
        layers = "new: {type: Dense, units: 1, inputs: data}, out: {type: Dense, units: 1, inputs: new}"
        self.project(dataset("held_out: 0.25"), network(layers))
        self.stops("untrained: .*net/new.weights", 0, load="m.st", evaluate=True)
        self.project(dataset("held_out: 0.25"), network(layers, "rate: 0"))
        self.stops("untrained: .*net/new.weights", 5, load="m.st", evaluate=True)
        self.project(dataset("held_out: 0.25"), network(layers))
        self.go(0, load="m.st", save="copy.st")
        self.stops("untrained: .*net/new.weights", 0, load="copy.st", evaluate=True)
        trained_on = self.go(5, load="m.st", evaluate=True)
        self.assertIn("start anew: net/new.weights, net/new.bias", trained_on.told)
        self.assertIn("net/loss.value", trained_on.scores)

    def test_weights_are_not_evaluated_under_another_meaning(self):
        table = "a,b,y\n" + "".join(f"{i},{i % 5},{'pq'[i % 2]}\n" for i in range(20, 0, -1))
        loss = "kind: sigmoid_cross_entropy, inputs: [out, data.targets]"
        self.write("test.csv", "a,b,y\n0.5,1,p\n1.5,2,q\n")

        def write(more="columns: [a, b]", layers=TWO_LAYERS, rate="rate: 0.01"):
            self.project(dataset("test_file: test.csv, " + more), network(layers, rate, loss), table=table)

        write()
        honest = self.go(5, save="m.st", evaluate=True).scores
        again = {"steps": 0, "load": "m.st", "evaluate": True}
        between = TWO_LAYERS.replace("inputs: hidden", "inputs: more") + ", more: {type: %s, inputs: hidden}"
        for cause, change in {
            "scale": {"more": "columns: [a, b], scale: 0.5"},
            "standardize": {"more": "columns: [a, b], standardize: true"},
            "columns": {"more": "columns: [b, a]"},
            "classes": {"more": "columns: [a, b], classes: [q, p]"},
            "activation was tanh, and now it is relu": {"layers": TWO_LAYERS.replace("tanh", "relu")},
            "now it reads net/more": {"layers": between % "Activation, activation: relu"},
        }.items():
            write(**change)
            self.stops(f"cannot evaluate: .*{cause}", **again)
            self.assertRegex(self.go(3, load="m.st", evaluate=True).told, cause)
        for harmless in (
            {"rate": "optimizer: adam"},
            {"layers": between % "Dropout"},
            {"layers": TWO_LAYERS.replace("tanh", "TANH, initializer: zeros, use_bias: true")},
            {"more": "columns: [a, b], shuffle: false, scale: 1.0"},
        ):
            write(**harmless)
            self.assertEqual(self.go(**again).scores, honest)

    def test_columns_without_names_and_a_formulas_inputs_keep_their_order(self):
        def write(columns="[1, 2]", inputs="{a: hidden, b: data}"):
            layers = TWO_LAYERS.replace("units: 3", "units: 2").replace("inputs: hidden", "inputs: both")
            self.project(
                dataset(f"held_out: 0.25, columns: {columns}").replace("target_column: y", "target_column: 3"),
                network(f"{layers}, both: {{type: Expression, formula: a - b, inputs: {inputs}}}"),
                table=noise_table(20)[1:],
            )

        write()
        honest = self.go(5, save="m.st", evaluate=True).scores
        again = {"steps": 0, "load": "m.st", "evaluate": True}
        write(inputs="{b: data, a: hidden}")
        self.assertEqual(self.go(**again).scores, honest)
        write(inputs="{b: hidden, a: data}")
        self.stops("'net/both' read", **again)
        write(columns="[2, 1]")
        self.stops(r"the columns \[1, 2\]", **again)

    def test_weights_saved_under_a_changed_graph_still_belong_to_the_old_one(self):
        changed = TWO_LAYERS.replace("tanh", "relu")
        self.project(dataset("held_out: 0.25"), network(TWO_LAYERS), table=ROWS)
        honest = self.go(5, save="m.st", evaluate=True).scores
        self.project(dataset("held_out: 0.25"), network(changed))
        self.go(0, load="m.st", save="copy.st")
        self.stops("activation was tanh", 0, load="copy.st", evaluate=True)
        self.project(dataset("held_out: 0.25"), network(TWO_LAYERS))
        self.assertEqual(self.go(0, load="copy.st", evaluate=True).scores, honest)

    def test_one_networks_training_does_not_vouch_for_another(self):
        other = network(TWO_LAYERS, "learn: %s").replace("net:", "other:")
        self.project(dataset("held_out: 0.25"), network(), other % "true", table=ROWS)
        self.go(5, save="m.st")
        self.project(dataset("held_out: 0.25"), network(), other.replace("tanh", "relu") % "false")
        self.stops("other/hidden.activation was tanh", 5, load="m.st", evaluate=True)

    def test_rows_without_a_target_do_not_dilute_the_loss(self):
        layers = OUT.replace("units: 1", "units: 1, initializer: zeros")
        self.project(dataset("test_file: t.csv, missing: mean"), network(layers), table="x,y\n1,2\n0,2\n1,NA\n0,NA\n")
        expected = {"net/loss.value": 4, "net/loss.rmse": 2, "net/loss.mae": 2, "net/loss.r2": 0}
        self.assertEqual(self.go(0, evaluate=True).scores, expected)
        self.assertEqual(self.block("net/loss.value"), 4)

    def test_missing_values_are_filled_from_training_rows(self):
        self.project(
            dataset("held_out: 0.2, shuffle: false, missing: mean"), table="x,y\nNA,0\n1,0\n1,0\n1,0\n1000,0\n"
        )
        assert_array_equal(self.block("data.features"), [1, 1, 1, 1])

    # Learning does what the graph says.

    def test_data_sets_stay_paired(self):
        sets = (
            f"{name}: {{type: Dataset, values: {[[by * x] for x in range(-2, 3)]}, batch: 5}}"
            for name, by in (("data", 1), ("y", 2))
        )
        self.project(*sets, network(more="rate: 0.05", loss="inputs: [out, y]"))
        assert_allclose(self.block("net/out.weights", 500), 2, atol=0.01)

    def test_frozen_weights_stay(self):
        layers = (
            "d: {type: Dense, units: 1, %s, inputs: x}, n: {type: BatchNorm, tasks: {update: false}, inputs: d}, "
            "loss: {type: Loss, inputs: [n, x]}"
        )
        self.project(
            "x: {type: Constant, value: [[1], [3]]}",
            "G: {type: Network, nodes: {%s}}" % (layers % "share: D/d"),
            "D: {type: Network, learn: false, nodes: {%s}}" % (layers % "initializer: ones"),
        )
        blocks = self.go(5, read=["D/d.weights", "G/n.mean"]).blocks
        self.assertEqual((blocks["D/d.weights"], blocks["G/n.mean"]), (1, 0))

    def test_a_graph_that_cannot_learn_gets_a_warning(self):
        self.project(dataset(), OUT, "loss: {type: Loss, inputs: [out, data.targets]}", table=ROWS)
        self.assertIn("Network", self.go().told)

    def test_a_huge_block_is_refused(self):
        self.project("noise: {type: Random, shape: [50000, 50000]}")
        self.stops("noise")


class CommandLine(Checks, ProgramTest):
    front = staticmethod(fronts.command_line)


class SavesProjects:
    def test_a_project_replaces_no_other_kind_of_file(self):
        self.project(dataset(), network(), table=ROWS)
        self.go(save="m.st")
        self.write("compose.yaml", "services: {}\n")
        for name in ("m.st", "t.csv", "compose.yaml"):
            before = self.content(name)
            with self.assertRaisesRegex((fronts.StoppedError, ganglion.InputError), "is not a project"):
                self.save_project(self.folder / name)
            self.assertEqual(self.content(name), before)

    def test_another_project_is_kept(self):
        self.project(dataset(), network(), table=ROWS)
        self.write("other.yaml", "format: 1\nnodes: {}  # hours of work\n")
        for name in ("p.yaml", "other.yaml", "other.yaml"):
            self.save_project(self.folder / name)
        self.assertEqual(self.content("other.yaml"), self.content("p.yaml"))
        self.assertEqual([path.name for path in self.folder.glob("*.kept*")], ["other.kept.yaml"])
        self.assertIn(b"hours of work", self.content("other.kept.yaml"))


class Python(Checks, SavesProjects, ProgramTest):
    front = staticmethod(fronts.python)

    def save_project(self, path):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            ganglion.Project.open(self.folder / "p.yaml").save(path)


@unittest.skipUnless(fronts.EDITOR_DRIVER.exists(), "the editor is not built")
class Editor(Checks, SavesProjects, ProgramTest):
    front = staticmethod(fronts.editor)

    def save_project(self, path):
        fronts.in_the_editor(f"open={self.folder / 'p.yaml'}", f"save_project={path}")
