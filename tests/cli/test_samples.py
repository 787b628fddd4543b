import itertools
import math
import os
import re
import statistics

from program import CPU, GRAPH, RESIDENT, ROOT, STEPWISE, ProgramTest, call, needs_gpu, trains_at_length

PROJECTS = ROOT / "projects"
# What shows the first steps of the samples whose weights, if they have any, are still as they started.
STATES = {"lorenz-reservoir": [b"net/reservoir.h", b"portrait.trace"], "reaction-diffusion": [b"dish.u", b"dish.v"]}
# These have tests of their own in test_spiking_samples.py. One rounding can move a spike, and all that follows it.
SPIKING = "brunel", "cuba", "fashion-spiking", "izhikevich", "microcircuit", "stdp-pattern"
ORDINARY = [project for project in PROJECTS.glob("*.yaml") if project.stem not in SPIKING]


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
        for project in ORDINARY:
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

    def tracked(self, project, *words):
        """A row for each step, without the step's number."""
        self.succeed("run", PROJECTS / project, *words, "--log", "log.csv")
        lines = (self.folder / "log.csv").read_text().splitlines()[1:]
        return [[float(value) for value in line.split(",")[1:]] for line in lines]

    @trains_at_length
    def test_the_reservoir_follows_the_path_and_then_keeps_to_the_attractor(self):
        rows = self.tracked("lorenz-reservoir.yaml", "--steps", 2000, "--track=lorenz.point", "--track=net/reservoir.y")
        errors = [math.dist(row[:3], row[3:]) for row in rows]
        self.assertLess(max(errors[1400:1500]), 0.01)
        self.assertLess(max(errors[1500:1520]), 0.1)
        self.assertGreater(max(errors[1520:]), 1, "it would stay on the path if it still heard the truth")
        truth, guess = (statistics.pstdev(row[column] for row in rows[1700:]) for column in (2, 5))
        self.assertAlmostEqual(guess / truth, 1, delta=0.3)

    @trains_at_length
    def test_the_drops_grow_into_a_pattern(self):
        values = self.values("dish.v", PROJECTS / "reaction-diffusion.yaml", "--steps", 2500)
        borders = sum((left > 0.2) != (right > 0.2) for left, right in itertools.pairwise(values))
        self.assertGreater(borders, len(values) / 20)

    @trains_at_length
    def test_the_boltzmann_machine_rebuilds_clothes(self):
        self.require_data(PROJECTS / "fashion-rbm.yaml")
        errors = [row[0] for row in self.tracked("fashion-rbm.yaml", "--steps", 300, "--track=rbm.error")]
        self.assertLess(statistics.mean(errors[-20:]), 0.05)  # the mean image has an error of 0.087

    @trains_at_length
    def test_the_flower_begins_to_grow(self):
        errors = [row[0] for row in self.tracked("growing-flower.yaml", "--set", "steps=1280", "--track=view.error")]
        seed, grown = errors[-128], errors[-65]  # in the last life of the first bed
        self.assertLess(grown, seed / 2)

    @trains_at_length
    def test_the_gan_covers_its_ring(self):
        values = self.values("generator/point.output", PROJECTS / "ring-gan.yaml", *CPU)
        points = list(zip(values[::2], values[1::2], strict=True))
        self.assertLess(statistics.mean(abs(math.hypot(*point) - 1) for point in points), 0.08)
        self.assertEqual(len({math.atan2(*point) // (math.pi / 4) for point in points}), 8)

    @trains_at_length
    def test_text_samples_take_any_text(self):
        self.write("other.txt", "раз, два, три. " * 100)
        for name in ("text-lstm", "text-darknet-rnn", "text-cell"):
            words = PROJECTS / f"{name}.yaml", "--set", "data.file=other.txt", "--steps", 60, "--evaluate"
            self.assertGreater(self.result(*words)["evaluation"]["net/loss.accuracy"], 0.9)

    @trains_at_length
    def test_the_transformer_writes_on_beyond_its_window(self):
        self.write("song.txt", "раз, два, три. " * 100)
        text = "--set", "data.file=song.txt", "--set", "net/blocks.count=2"
        self.result(PROJECTS / "text-gpt.yaml", *text, "--set", "steps=150", "--set", "data.batch=4", "--save", "gpt")
        settings = "--set", "prompt.text=раз, д", "--set", "next.temperature=0", "--load", "gpt", "--steps", 299
        settings += "--set", "writer/blocks.count=2", "--set", "net.learn=false"
        done = self.succeed("run", PROJECTS / "text-gpt-generate.yaml", *text, *settings)
        self.assertEqual(done.stdout.strip(), ("раз, два, три. " * 20).strip())
        self.assertNotIn("warning", done.stderr)

    def test_a_transformer_that_sees_its_targets_gets_a_warning(self):
        done = self.succeed("check", PROJECTS / "text-gpt.yaml", "--set", "net/blocks/block.causal=false")
        self.assertIn("sees the characters that are to be predicted", done.stderr)

    def test_the_residual_network_takes_cifar_as_its_comment_says(self):
        (self.folder / "cifar-10-batches-bin").mkdir()
        for name in ("data_batch_1", "test_batch"):
            self.write(f"cifar-10-batches-bin/{name}.bin", b"".join(bytes([label] * 3073) for label in range(10)))
        project = PROJECTS / "fashion-resnet.yaml"
        words = [f"--set={setting}" for setting in re.findall(r"--set (\S+)", project.read_text())]
        result = self.result(project, *words, "--set=data.batch=2", "--steps", 1, "--print=varied.output", "--evaluate")
        self.assertEqual(result["blocks"]["varied.output"]["shape"], [2, 3, 32, 32])

    @needs_gpu
    def test_the_residual_network_learns_in_bf16(self):
        project = PROJECTS / "fashion-resnet.yaml"
        self.require_data(project)
        scores = self.result(project, *GRAPH, "--set=precision=bf16", "--evaluate")["evaluation"]
        self.assertGreaterEqual(scores["net/loss.accuracy"], 0.93)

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
        for project in ORDINARY:
            with self.subTest(project.name):
                self.require_data(project)
                words = [project, "--steps", 20, "--set", "precision=fp32"]
                if project.stem == "spiking-cell":  # a rounding can move a spike, and that changes all that follows
                    words += ["--set", "net/cell.code=v = leak * v * (1 - s) + x @ W + s @ U; s = sigmoid(v - 1)"]
                self.succeed("run", *words, *CPU, "--save", "cpu.safetensors")
                header = (self.folder / "cpu.safetensors").read_bytes()
                # Hidden outputs say little: a rate that differs in its last bit moves LeNet's by 0.2%.
                blocks = re.findall(rb'"([^"\\]+(?:weights|\.W|loss\.value))":{', header)
                blocks = STATES.get(project.stem) or blocks or re.findall(rb'"([^"\\]+\.output)":{', header)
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
        layers = ("lenet", "net/conv1.weights"), ("lstm", "net/cell.bias"), ("vae", "net/code.bias")
        equations = ("fast-weights", "net/cell.K"), ("force", "model.w"), ("hodgkin-huxley", "model.v")
        projects = [(ROOT / f"benchmarks/workloads/{name}.yaml", address) for name, address in layers + equations]
        for project, address in [*projects, (PROJECTS / "text-gpt.yaml", "net/norm.scale")]:
            words = "run", project, *CPU, "--steps", 3, "--print", address
            one, *others = (call(*words, env={**os.environ, "OMP_NUM_THREADS": count}).stdout for count in "1237")
            self.assertIn(address, one)
            self.assertEqual(others, [one] * 3, project.name)
