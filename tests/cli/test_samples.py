import math
import os
import re

from program import CPU, GRAPH, RESIDENT, ROOT, STEPWISE, ProgramTest, call, needs_gpu, trains_at_length

PROJECTS = ROOT / "projects"


class Samples(ProgramTest):
    def require_data(self, project):
        if "cannot find" in call("check", project).stderr:
            self.skipTest("Fashion-MNIST is not installed")

    def test_samples_and_workloads_have_no_warnings(self):
        for project in [*PROJECTS.glob("*.yaml"), *(ROOT / "benchmarks/workloads").glob("*.yaml")]:
            with self.subTest(project.name):
                self.require_data(project)
                self.assertEqual(self.succeed("check", project).stderr, "")

    def test_every_sample_takes_its_first_steps(self):
        for project in PROJECTS.glob("*.yaml"):
            with self.subTest(project.name):
                self.require_data(project)
                self.assertEqual(self.result(project, *CPU, "--steps", 2)["steps"], 2)

    def test_xor(self):
        for seed in range(5):
            scores = self.result(PROJECTS / "xor.yaml", "--seed", seed, "--evaluate")["evaluation"]
            self.assertEqual(scores["net/loss.accuracy"], 1)

    def test_two_neurons(self):
        for value in self.values("net/out.output", PROJECTS / "two-neurons.yaml"):
            self.assertAlmostEqual(value, 0.3, places=3)

    def test_sines_are_predicted_from_memory(self):
        # Without memory the best loss is 0.47.
        for name in ("sine-rtrl", "sine-bptt"):
            self.assertLess(self.result(PROJECTS / f"{name}.yaml", "--evaluate")["evaluation"]["net/loss.value"], 0.05)

    @trains_at_length
    def test_spiking_neurons_learn(self):
        self.require_data(PROJECTS / "spiking-cell.yaml")
        scores = self.result(PROJECTS / "spiking-cell.yaml", "--set", "steps=200", "--evaluate")["evaluation"]
        self.assertGreater(scores["net/loss.accuracy"], 0.6)

    @trains_at_length
    def test_the_map_puts_similar_units_side_by_side(self):
        self.require_data(PROJECTS / "fashion-map.yaml")
        weights = self.values("map.W", PROJECTS / "fashion-map.yaml", "--steps", 3000)
        units = [weights[first : first + 784] for first in range(0, len(weights), 784)]
        near, far = (sum(map(math.dist, units, units[gap:] + units[:gap])) for gap in (1, 78))
        self.assertLess(near, far / 3)

    @trains_at_length
    def test_text_samples_take_any_text(self):
        self.write("other.txt", "раз, два, три. " * 100)
        for name in ("text-lstm", "text-darknet-rnn"):
            words = PROJECTS / f"{name}.yaml", "--set", "data.file=other.txt", "--steps", 60, "--evaluate"
            self.assertGreater(self.result(*words)["evaluation"]["net/loss.accuracy"], 0.9)

    @needs_gpu
    def test_lenet_and_vae_on_the_gpu(self):
        self.require_data(PROJECTS / "fashion-lenet.yaml")
        lenet, vae = (
            self.result(PROJECTS / f"fashion-{name}.yaml", *GRAPH, "--evaluate")["evaluation"]
            for name in ("lenet", "vae")
        )
        self.assertGreaterEqual(lenet["net/loss.accuracy"], 0.89)
        self.assertLessEqual(vae["net/loss.value"] + vae["net/latent.kl"], 247)

    @needs_gpu
    def test_executors_agree_over_the_first_steps(self):
        for project in PROJECTS.glob("*.yaml"):
            with self.subTest(project.name):
                self.require_data(project)
                words = [project, "--steps", 20, "--set", "precision=fp32"]
                if project.stem == "spiking-cell":  # a rounding can move a spike, and that changes all that follows
                    words += ["--set", "net/cell.code=v = leak * v * (1 - s) + x @ W + s @ U; s = sigmoid(v - 1)"]
                self.succeed("run", *words, *CPU, "--save", "cpu.safetensors")
                header = (self.folder / "cpu.safetensors").read_bytes()
                # Hidden outputs say little: a rate that differs in its last bit moves LeNet's by 0.2%.
                blocks = re.findall(rb'"([^"\\]+(?:weights|\.W|loss\.value))":{', header)
                blocks = blocks or re.findall(rb'"([^"\\]+\.output)":{', header)
                words += [f"--print={address.decode()}" for address in blocks]
                expected = self.result(*words, *CPU)["blocks"]
                self.assertTrue(expected)
                fits = call("plan", project, *RESIDENT).returncode == 0
                for backend in [STEPWISE, GRAPH, *([RESIDENT] if fits else [])]:
                    for address, block in self.result(*words, *backend)["blocks"].items():
                        ours, theirs = ([x or 0 for x in each["values"]] for each in (block, expected[address]))
                        self.assertLessEqual(math.dist(ours, theirs), 1e-3 * math.hypot(*theirs), (backend, address))

    @needs_gpu
    def test_samples_learn_on_the_chip(self):
        self.assertEqual(
            self.result(PROJECTS / "xor.yaml", *RESIDENT, "--evaluate")["evaluation"]["net/loss.accuracy"], 1
        )
        for name in ("sine-rtrl", "sine-bptt"):
            scores = self.result(PROJECTS / f"{name}.yaml", *RESIDENT, "--evaluate")["evaluation"]
            self.assertLess(scores["net/loss.value"], 0.05)
        self.assertGreaterEqual(self.values("score.output", PROJECTS / "cartpole-dqn.yaml", *RESIDENT)[0], 400)

    def check_fashion(self, backend):
        project = PROJECTS / "fashion-mlp.yaml"
        self.require_data(project)
        self.assertGreaterEqual(self.result(project, *backend, "--evaluate")["evaluation"]["net/loss.accuracy"], 0.87)

    @trains_at_length
    def test_fashion_on_the_cpu(self):
        self.check_fashion(CPU)

    @needs_gpu
    def test_fashion_on_the_gpu(self):
        self.check_fashion(GRAPH)

    def test_the_number_of_threads_changes_no_result(self):
        for name, address in (("lenet", "net/conv1.weights"), ("lstm", "net/cell.bias"), ("vae", "net/code.bias")):
            words = "run", ROOT / f"benchmarks/workloads/{name}.yaml", *CPU, "--steps", 3, "--print", address
            one, *others = (call(*words, env={**os.environ, "OMP_NUM_THREADS": count}).stdout for count in "1237")
            self.assertIn(address, one)
            self.assertEqual(others, [one] * 3, name)
