"""Types of synapses from files, and the library's rules against values that can be worked out by hand."""

import math

from spiking_projects import SpikingTest

FADING = """format: 1
type: Synapses
help: Each spike shrinks the weight.
constants: {kept: 0.5}
delay: 2
on_pre: weight *= kept
"""


def pulse(name, *steps):
    return f"{name}: {{type: Expression, formula: {' or '.join(f'step == {step - 1}' for step in steps)}}}"


class OwnTypes(SpikingTest):
    def setUp(self):
        super().setUp()
        self.write("fading.yaml", FADING)
        self.project(
            pulse("a", 1, 2), "syn: {type: fading.yaml, units: 1, probability: 1, weight: 16 * kept, inputs: a}"
        )

    def test_the_file_gives_the_rule_and_defaults_and_the_node_the_connections(self):
        self.assertEqual(self.course("syn.output", 5), [[0], [0], [8], [4], [0]])
        self.assertEqual(self.course("syn.output", 3, "--set=syn.kept=0.25", "--set=syn.delay=1"), [[0], [4], [1]])

    def test_a_node_cannot_replace_the_rule(self):
        self.refuse("has no key 'on_pre'", "check", "p.yaml", "--set", "syn.on_pre=weight = 0")

    def test_mistakes_in_the_file_name_its_line(self):
        for old, new, message in (
            ("*= kept", "*= kep", "fading.yaml:6: column 19"),
            ("delay: 2", "ports: [x]", "fading.yaml:5: a type of synapses has the ports and blocks of Synapses"),
            ("{kept:", "{weight:", "fading.yaml:4: 'weight' is a key of the node"),
            ("delay: 2", "on_post: weight += 1", "nothing is wired to the port 'post'"),
            ("type: Synapses", "type: Dense", "fading.yaml:"),
        ):
            self.write("fading.yaml", FADING.replace(old, new))
            self.refuse(message, "check", "p.yaml")


class Rules(SpikingTest):
    def weight_after(self, kind, arrivals, spikes, keys="", reward=()):
        wires = "[a, b, r]" if reward else "[a, b]"
        self.project(
            pulse("a", *(step - 1 for step in arrivals)),
            pulse("b", *spikes),
            *([pulse("r", *reward)] if reward else []),
            f"syn: {{type: {kind}, units: 1, probability: 1, weight: 0.5, w_max: 1, dt: 1, inputs: {wires}, {keys}}}",
        )
        self.assertEqual(self.succeed("check", "p.yaml").stderr, "")
        return self.values("syn.weights", "p.yaml", "--steps", 5000)[0]

    def test_stdp_has_its_window_and_bounds(self):
        for arrivals, spikes, keys, change in (
            ([10], [20], "", 0.01 * math.exp(-0.5)),
            ([10], [10], "", 0.01),
            ([30], [10], "", -0.0105 * math.exp(-1)),
            ([10, 20], [30], "", 0.01 * (math.exp(-1) + math.exp(-0.5))),
            ([10, 20], [30, 31], "nearest: true", 0.01 * math.exp(-0.5)),
            ([10], [11], "potentiation: 9", 0.5),
            ([11], [10], "potentiation: 9", -0.5),
            ([10], [20], "learn: false", 0),
        ):
            self.assertAlmostEqual(self.weight_after("STDP", arrivals, spikes, keys), 0.5 + change, delta=1e-6)

    def test_weights_must_start_within_their_bounds(self):
        self.project(
            "cells: {type: PoissonSource, units: 2}",
            "syn: {type: STDP, units: 2, probability: 1, w_max: 0.5, inputs: [cells, cells]}",
        )
        self.refuse("starts with the weight 1, and 'w_min' and 'w_max' allow 0 to 0.5", "check", "p.yaml")
        self.refuse("'w_min' is 0, which is above 'w_max' of -1", "check", "p.yaml", "--set=syn.w_max=-1")
        self.succeed("check", "p.yaml", "--set=syn.weight=clamp(normal(), w_min, w_max)")

    def test_a_formula_over_many_pairs_says_what_it_costs(self):
        self.project(
            "cells: {type: PoissonSource, units: 20000}",
            "syn: {type: Synapses, units: 20000, probability: exp(-distance), inputs: cells}",
        )
        self.assertIn("all 400,000,000 pairs", self.succeed("check", "p.yaml").stderr)

    def test_only_a_reward_changes_a_marked_synapse(self):
        self.assertEqual(self.weight_after("RewardSTDP", [10, 4000], [20], reward=[9000]), 0.5)
        change = 0.01 * math.exp(-0.5) * math.exp(-0.5) / 1.2
        for later in [4900], [600, 700, 4900]:  # further spikes only make it catch up
            weight = self.weight_after("RewardSTDP", [10, *later], [20], reward=[520])
            self.assertAlmostEqual(weight, 0.5 + change, delta=1e-6)

    def test_short_term_plasticity_changes_the_second_response(self):
        share = 0.1 + 0.9 * 0.1 * math.exp(-0.02)
        for kind, wanted in (
            ("ShortTermDepression", (0.5, 0.5 * (1 - 0.5 * math.exp(-20 / 800)))),
            ("ShortTermFacilitation", (0.1, share * (1 - 0.1 * math.exp(-0.2)))),
        ):
            self.project(pulse("a", 1, 201), f"syn: {{type: {kind}, units: 1, probability: 1, inputs: a}}")
            responses = [value for (value,) in self.course("syn.output", 210) if value]
            self.assertLess(math.dist(responses, wanted), 1e-5, kind)
