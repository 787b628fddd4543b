import json

from program import CPU, RESIDENT, XOR, ProgramTest, call, needs_gpu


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

    def test_the_table_shows_the_losses(self):
        shown = self.succeed("sweep", XOR, "--vary", "net.rate=0.01,0.1", "--steps", 5).stdout
        self.assertRegex(shown, r"Member +net.rate +seed +net/loss.value\n +1 +0.01 +1 +0\.\d+\n +2 +0.1 ")

    def test_mistakes_are_refused_before_the_run(self):
        for message, *words in (
            ("needs --vary or --repeats",),
            ("ADDRESS=V1,V2", "--vary", "net.rate"),
            ("ADDRESS=V1,V2", "--vary", "net.rate=1,,2"),
            ("twice", "--vary", "net.rate=1", "--vary", "net.rate=2"),
            ("member 2, net.rate=fast", "--vary", "net.rate=1,fast"),
            ("whole number", "--repeats", 0),
            ("not both", "--vary", "seed=1,2", "--seed", 3),
        ):
            with self.subTest(words):
                self.refuse(message, "sweep", XOR, *words)
