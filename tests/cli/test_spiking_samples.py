"""The spiking samples fire at the rates that Brian2 and GeNN give, and learn what they are meant to."""

import re

from program import CPU, ROOT, ProgramTest, call, cpu_and, needs_gpu, trains_at_length

GPU = "--device", "cuda"
GENN_RATES = 0.91, 3.00, 4.41, 5.91, 7.82, 8.67, 1.11, 7.87


def sample(name):
    return ROOT / f"projects/{name}.yaml"


class SpikingSamples(ProgramTest):
    def check_rate(self, name, steps, rate):
        for backend in cpu_and(GPU):
            (ours,) = self.values("rate.output", sample(name), *backend, "--steps", steps)
            self.assertAlmostEqual(ours / rate, 1, delta=0.1, msg=backend)

    def test_cuba(self):
        self.check_rate("cuba", 10_000, 5.55)

    @trains_at_length
    def test_brunel(self):
        self.check_rate("brunel", 2000, 38)

    @needs_gpu
    def test_microcircuit(self):
        for ours, theirs in zip(self.values("rate.populations", sample("microcircuit"), *GPU), GENN_RATES, strict=True):
            self.assertAlmostEqual(ours / theirs, 1, delta=0.1)

    def test_the_microcircuit_with_few_synapses_takes_its_first_steps(self):
        thinned = re.sub(r"(count: \d+)\d{3}\b", r"\1", sample("microcircuit").read_text())
        rates = self.values("rate.populations", self.write("thin.yaml", thinned), *CPU, "--steps", 100)
        self.assertEqual(max(rates), rates[6], "L6E has the most input from outside")
        self.assertGreater(min(rates), 0)

    def test_izhikevich_bursts_under_more_excitation(self):
        words = sample("izhikevich"), "--steps", 1000
        (calm,) = self.values("rate.output", *words)
        self.assertTrue(5 < calm < 12, calm)
        self.assertGreater(self.values("rate.output", *words, "--set=synapses.constants.excitation=0.6")[0], 3 * calm)

    @trains_at_length
    def test_stdp_finds_the_pattern(self):
        for backend in cpu_and(GPU):
            words = "--print=score.hits", "--print=score.false_alarms"
            blocks = self.result(sample("stdp-pattern"), *backend, *words)["blocks"]
            self.assertGreater(blocks["score.hits"]["values"][0], 0.9)
            self.assertLess(blocks["score.false_alarms"]["values"][0], 0.05)

    def accuracy(self, *words):
        if "cannot find" in call("check", sample("fashion-spiking")).stderr:
            self.skipTest("Fashion-MNIST is not installed")
        return self.result(sample("fashion-spiking"), *words, "--evaluate")["evaluation"]["net/loss.accuracy"]

    @trains_at_length
    def test_the_classifier_begins_to_learn(self):
        self.assertGreater(self.accuracy(*CPU, "--set", "steps=60"), 0.6)

    @needs_gpu
    def test_the_classifier_on_the_gpu(self):
        self.assertGreaterEqual(self.accuracy(*GPU), 0.83)
