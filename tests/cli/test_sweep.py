import csv
import json
import signal
import statistics
import subprocess
import time
from xml.etree import ElementTree

from program import CPU, PROGRAM, RESIDENT, XOR, ProgramTest, call, needs_gpu


class Sweep(ProgramTest):
    def members(self, *words):
        return json.loads(self.succeed("sweep", *words, "--json").stdout)

    def check_members(self, backend):
        common = XOR, *backend, "--steps", 20, "--print", "net/out.weights", "--evaluate"
        varied = "--vary", "net.rate=0.01, 0.1", "--vary", "net/hidden.activation=tanh,relu"
        members = self.members(*common, *varied, "--repeats", 2, "--seed", 5)
        self.assertEqual(
            [(*member["settings"].values(), member["seed"]) for member in members],
            [(rate, curve, seed) for rate in (0.01, 0.1) for curve in ("tanh", "relu") for seed in (5, 6)],
        )
        for member in members:
            settings = [f"--set={address}={value}" for address, value in member["settings"].items()]
            alone = self.result(*common, *settings, "--seed", member["seed"])
            for key in ("steps", "blocks", "evaluation"):
                self.assertEqual(member[key], alone[key])

    def test_members_equal_their_own_runs(self):
        self.check_members(CPU)

    @needs_gpu
    def test_members_of_one_launch_equal_their_own_runs(self):
        self.check_members(RESIDENT)

    def test_losses_in_different_units_are_not_ranked(self):
        data = {"type": "Dataset", "values": list(range(60)), "target_values": list(range(60)), "validation": 0.2}
        layers = {
            "out": {"type": "Dense", "units": 1, "inputs": "data"},
            "loss": {"type": "Loss", "inputs": ["out", "data.targets"]},
        }
        nodes = {"data": data | {"standardize": True}, "net": {"type": "Network", "nodes": layers}}
        project = self.write("p.yaml", json.dumps({"format": 1, "steps": 3, "nodes": nodes}))
        for varied in "data.standardize_targets=true,false", "net/loss.kind=squared,huber":
            self.refuse("--metric net/loss.rmse", "sweep", project, *CPU, "--vary", varied)
            self.assertEqual(len(self.members(project, *CPU, "--vary", varied, "--metric=net/loss.rmse")), 2)
        self.succeed("sweep", project, *CPU, "--vary", "data.standardize=true,false")

    def test_a_list_is_one_value_and_lengths_may_differ(self):
        project = self.write("p.yaml", "format: 1\nnodes:\n  c: {type: Constant, value: 0}\n")
        members = self.members(project, "--vary", "c.value=[[1, 2]],3", "--vary", "steps=4,2", "--print", "c.output")
        self.assertEqual(
            [(member["blocks"]["c.output"]["values"], member["steps"]) for member in members],
            [([1, 2], 4), ([1, 2], 2), ([3], 4), ([3], 2)],
        )

    def test_each_member_has_its_own_files_and_resumes(self):
        words = XOR, *CPU, "--repeats", 2, "--print", "net/out.weights"
        self.members(*words, "--steps", 3, "--save", "a.safetensors", "--log", "a.csv")
        resumed = self.members(*words, "--steps", 2, "--resume", "a.safetensors", "--log", "a.csv")
        whole = self.members(*words, "--steps", 5)
        self.assertEqual([member["blocks"] for member in resumed], [member["blocks"] for member in whole])
        self.assertEqual(len((self.folder / "a-2.csv").read_text().splitlines()), 6)

    def test_a_failing_member_does_not_stop_the_rest(self):
        nodes = "  early: {type: Expression, formula: step < 3}\n  check: {type: Assert, inputs: early}\n"
        project = self.write("p.yaml", "format: 1\nnodes:\n" + nodes)
        done = call("sweep", project, "--vary", "check.after=0,1000", "--steps", 100, "--json")
        self.assertEqual(done.returncode, 1)
        self.assertIn("member 1, check.after=0: 'check' failed", done.stderr)
        self.assertEqual(json.loads(done.stdout)[1]["steps"], 100)

    def table(self, name):
        with (self.folder / name).open(newline="") as file:
            return list(csv.DictReader(file))

    def test_settings_are_ranked_by_their_mean_with_its_spread(self):
        words = XOR, *CPU, "--vary", "net.rate=0.0001,0.05,0.003", "--repeats", 3, "--steps", 200, "--evaluate"
        done = self.succeed("sweep", *words, "-o", "out")
        self.assertIn("too few rows to spare some for validation", done.stderr)
        self.assertRegex(done.stdout, r"rank +net.rate +net/loss.value +deviation.*\n *1 +0.05 .*\n *2 +0.003 ")
        losses = [member["evaluation"]["net/loss.value"] for member in self.members(*words)]
        metrics = [float(row["net/loss.value"]) for row in self.table("out/results.csv")][3:6]
        best = self.table("out/ranking.csv")[0]
        self.assertAlmostEqual(float(best["test net/loss.value"]), statistics.mean(losses[3:6]))
        self.assertAlmostEqual(float(best["net/loss.value"]), statistics.mean(metrics))
        self.assertAlmostEqual(float(best["deviation"]), statistics.stdev(metrics))
        self.assertEqual([row["seed"] for row in self.table("out/results.csv")], ["1", "2", "3"] * 3)
        kept = self.result("out/best.yaml", *CPU, "--steps", 0, "--evaluate")
        self.assertEqual(kept["evaluation"]["net/loss.value"], losses[3 + metrics.index(min(metrics))])
        self.assertRegex(self.succeed("sweep", *words, "--goal", "max").stdout, r"\n *1 +0.0001 ")

    def test_random_draws_fill_their_ranges_and_repeat(self):
        words = XOR, *CPU, "--steps", 1, "--log-uniform", "net.rate=1e-6,1", "--uniform", "net/hidden.units=2,4"
        drawn = [member["settings"] for member in self.members(*words, "--samples", 60)]
        self.assertEqual({each["net/hidden.units"] for each in drawn}, {2, 3, 4})
        self.assertTrue(all(1e-6 <= each["net.rate"] <= 1 for each in drawn))
        self.assertIn(sum(each["net.rate"] < 1e-3 for each in drawn), range(20, 41))
        self.assertEqual([member["settings"] for member in self.members(*words, "--samples", 5)], drawn[:5])

    def test_members_that_cannot_start_or_diverge_come_last(self):
        words = XOR, *CPU, "--set=net.optimizer=sgd", "--set=net/loss.kind=squared", "--vary=net.rate=1e6,fast,0.1"
        self.assertEqual(call("sweep", *words, "-o", "out", cwd=self.folder).returncode, 1)
        self.assertEqual([bool(row["error"]) for row in self.table("out/results.csv")], [True, True, False])
        self.assertEqual([row["rank"] for row in self.table("out/ranking.csv")], ["1", "", ""])

    def test_users_text_stays_text(self):
        self.succeed("sweep", XOR, *CPU, "--steps", 9, "--vary", "name==1+1,<b>&", "-o", "out")
        self.assertEqual([row["name"] for row in self.table("out/results.csv")], ["'=1+1", "<b>&"])
        self.assertIn("name=<b>&", "".join(ElementTree.parse(self.folder / "out/curves.svg").getroot().itertext()))

    def test_an_interrupted_sweep_goes_on_to_the_same_results(self):
        words = ["sweep", str(XOR), *CPU, "--vary", "net.rate=1e-6,1e-5", "--steps", "200000", "--save-every", "2000"]
        self.succeed(*words, "-o", "whole")
        for number in (signal.SIGINT, signal.SIGKILL):
            with self.subTest(number.name):
                command = [PROGRAM, *words, "-o", number.name]
                with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
                    while not (self.folder / number.name / "members/2.safetensors").exists() and run.poll() is None:
                        time.sleep(0.002)
                    run.send_signal(number)
                    run.communicate()
                self.assertEqual(run.returncode, -number)
                self.assertNotIn("Ran 200,000", self.succeed(*words, "-o", number.name).stderr)
                self.assertEqual(self.table(f"{number.name}/results.csv"), self.table("whole/results.csv"))
        self.refuse("holds another sweep", *words, "--set", "net/hidden.units=3", "-o", "whole")

    def test_a_folder_is_refused_once_anything_that_decides_its_results_has_changed(self):
        files = {
            "p.yaml": "format: 1\nsteps: 3\nnodes:\n  data: {type: Dataset, file: rows.csv}\n"
            "  part: {type: Group, file: part.yaml}\n",
            "part.yaml": "format: 1\nnodes:\n  level: {type: Constant, value: 1.5}\n",
            "rows.csv": "a\n1.5\n2\n",
        }
        for name, text in files.items():
            self.write(name, text)
        words = "sweep", "p.yaml", "--repeats", 2, "--metric", "data.features", "-o", "out"
        self.succeed(*words)
        self.refuse("seed was 0 and is now 7", *words, "--seed", 7)
        for name in ("part.yaml", "rows.csv"):
            self.write(name, files[name].replace("1.5", "2.5"))
            self.refuse(name, *words)
            self.write(name, files[name])
        self.write("p.yaml", files["p.yaml"] + "editor: {view: part}\n")
        self.assertIn("results of 2 members already", self.succeed(*words).stderr)

    def test_an_agent_is_ranked_by_its_score(self):
        shown = self.succeed("sweep", XOR.with_name("cartpole-dqn.yaml"), *CPU, "--repeats", 2, "--steps", 50).stdout
        self.assertRegex(shown, "rank +score.output")

    def test_mistakes_are_refused_before_the_run(self):
        for message, *words in (
            ("needs --vary, --uniform, --log-uniform or --repeats",),
            ("ADDRESS=V1,V2", "--vary", "net.rate"),
            ("ADDRESS=V1,V2", "--vary", "net.rate=1,,2"),
            ("twice", "--vary", "net.rate=1", "--vary", "net.rate=2"),
            ("member 1, net.rate=fast", "--vary", "net.rate=fast,slow"),
            ("0 < LOW < HIGH", "--log-uniform", "net.rate=0,1"),
            ("LOW < HIGH", "--uniform", "net.rate=2,1"),
            ("--samples needs", "--repeats", 2, "--samples", 3),
            ("net/loss", "--repeats", 2, "--metric", "net/los.value"),
            ("unknown goal", "--repeats", 2, "--goal", "most"),
            ("vary the steps", "--vary", "steps=1,2", "--steps", 3),
            ("whole number", "--repeats", 0),
            ("not both", "--vary", "seed=1,2", "--seed", 3),
        ):
            with self.subTest(words):
                self.refuse(message, "sweep", XOR, *words)
