"""The library's neurons and codes, against values that can be worked out by hand."""

import itertools
import math
import statistics

from spiking_projects import SpikingTest

LEAKY = "LIF", "AdaptiveLIF", "CurrentLIF", "TwoCurrentLIF", "ConductanceLIF"
NEURONS = *LEAKY, "Izhikevich", "AdEx", "HodgkinHuxley"


def gaps(steps):
    return [later - earlier for earlier, later in itertools.pairwise(steps)]


class Neurons(SpikingTest):
    def driven(self, kind, current, keys=""):
        self.project(
            f"drive: {{type: Constant, value: [{current}]}}",
            f"cells: {{type: {kind}, units: {len(current)}, inputs: {{current: drive}}, {keys}}}",
        )

    def test_a_steady_drive_gives_the_exact_period(self):
        for kind in "LIF", "CurrentLIF", "TwoCurrentLIF":
            self.driven(kind, [14.9, 20, 40])
            silent, *trains = self.spike_steps("cells.spikes", 1000)
            self.assertEqual(silent, [])
            for current, train in zip((20, 40), trains, strict=True):
                rise = math.ceil(200 * math.log(current / (current - 15)))
                self.assertEqual((train[0], set(gaps(train))), (rise, {rise + 19}), kind)

    def test_the_refractory_period_is_exact_in_steps(self):
        # 0.3 / 0.1 is below 3 in floats. With v_reset above the threshold, only the period holds a neuron back.
        for kind, (keys, steps) in itertools.product(
            LEAKY, (("refractory: 0.3", 3), ("refractory: 0", 1), ("dt: 0.25, v_reset: 0", 8))
        ):
            self.driven(kind, [1e5], keys)
            self.assertEqual(self.spike_steps("cells.spikes", 30), [list(range(1, 31, steps))], (kind, keys))

    def test_a_current_gives_the_exact_potential_even_with_equal_time_constants(self):
        for tau, after in (
            (5, lambda t: (math.exp(-t / 20) - math.exp(-t / 5)) / 3),
            (20, lambda t: t / 20 / math.exp(t / 20)),
        ):
            self.project(
                "kick: {type: Expression, formula: step == 0}",
                "cells: {type: CurrentLIF, units: 1, dt: 1, v_rest: 0, v_threshold: 1, inputs: kick}",
            )
            for time, (v,) in enumerate(self.course("cells.v", 40, f"--set=cells.tau_synapse={tau}")):
                self.assertAlmostEqual(v, after(time), delta=1e-6)

    def test_neurons_without_input_stay_silent_from_random_starts(self):
        for kind in NEURONS:
            self.project(f"cells: {{type: {kind}, units: 200, v_start: -66, v_spread: 4}}")
            self.assertEqual(self.succeed("check", "p.yaml").stderr, "")
            starts = self.values("cells.v", "p.yaml", "--steps", 0)
            self.assertTrue(-66 <= min(starts) < -65.5 and -62.5 < max(starts) <= -62, kind)
            self.assertEqual(sum(map(sum, self.course("cells.spikes", 200))), 0, kind)

    def test_adapting_neurons_slow_down(self):
        for kind, current in ("AdaptiveLIF", 40), ("Izhikevich", 10), ("AdEx", 1000):
            self.driven(kind, [current])
            first, *_, last = gaps(*self.spike_steps("cells.spikes", 3000))
            self.assertGreater(last, 1.5 * first, kind)

    def test_the_squid_axon_fires_at_its_known_rate(self):
        self.driven("HodgkinHuxley", [10], "dt: 0.02, method: rk4")
        self.assertAlmostEqual(0.02 * gaps(*self.spike_steps("cells.spikes", 3000))[-1], 14.64, delta=0.03)

    def test_no_voltage_makes_a_rate_undefined(self):
        for kind, keys in (
            ("HodgkinHuxley", "v_start: -40"),
            ("HodgkinHuxley", "v_start: -55"),
            ("AdEx", "v_start: 500, method: rk4"),
        ):
            self.project(f"cells: {{type: {kind}, units: 1, {keys}}}")
            self.assertEqual(len(*self.spike_steps("cells.spikes", 100)), 1, keys)

    def test_a_wire_gives_each_neuron_its_own_constant(self):
        nodes = "drive: {type: Constant, value: [[10]]}", "jump: {type: Constant, value: [[8, 2]]}"
        self.project(*nodes, "cells: {type: Izhikevich, units: 2, inputs: {current: drive, d: jump}}")
        wired = self.spike_steps("cells.spikes", 1000)
        self.refuse("'d' is both an input and a constant", "run", "p.yaml", "--set", "cells.d=3")
        self.project(*nodes, "cells: {type: Izhikevich, units: 1, inputs: {current: drive}}")
        self.assertEqual(wired, [self.spike_steps("cells.spikes", 1000, f"--set=cells.d={d}")[0] for d in (8, 2)])
        self.assertNotEqual(*wired)

    def test_a_forgotten_time_step_is_an_error(self):
        self.project(
            "noise: {type: PoissonSource, units: 2}",
            "syn: {type: Synapses, units: 2, probability: 1, inputs: noise}",
            "cells: {type: LIF, units: 2, dt: 1, inputs: syn}",
            "rate: {type: FiringRate, dt: 0.001, inputs: cells}",
        )
        self.refuse("cells: its 'dt' is 1, but that of 'noise' is 0.1", "check", "p.yaml")
        mended = "check", "p.yaml", "--set=noise.dt=1"
        self.succeed(*mended)
        self.refuse("'dt' is in seconds here; write dt: 0.001", *mended, "--set=rate.dt=1")
        rule = "--set=syn.traces={x: 20}", "--set=syn.on_pre=x += 1; output = x", "--set=cells.dt=0.5"
        self.refuse("its 'dt' is 0.5, but that of 'syn' is 1", *mended, *rule)

    def test_an_own_neuron_is_held_to_the_time_step_too(self):
        self.project(
            "noise: {type: PoissonInput, units: 2, sources: 9, rate: 9, weight: 1}",
            "own: {type: Equations, dt: 0.05, inputs: {x: noise}, state: {v: {shape: [2]}}, derivatives: {v: x - v},"
            " code: y = v > 1, outputs: [y]}",
            "both: {type: Expression, formula: 2 * x, inputs: own}",
            "rate: {type: FiringRate, inputs: both}",
        )
        self.refuse("a step of 'noise' is 0.1 ms by default", "check", "p.yaml")
        self.refuse("a step of 'rate' is 0.1 ms by default", "check", "p.yaml", "--set=noise.dt=0.05")
        self.succeed("check", "p.yaml", "--set=noise.dt=0.05", "--set=rate.dt=0.00005")

    def test_wires_that_would_pass_by_chance_are_errors(self):
        self.project(
            "syn: {type: Synapses, units: 10, probability: 1, inputs: cells}",
            "cells: {type: LIF, units: 10, inputs: syn}",
            "rate: {type: FiringRate, inputs: cells}",
        )
        self.refuse("'units' is 10 here, and 1 in 'syn'", "check", "p.yaml", "--set=syn.units=1")
        self.refuse("wire 'cells.spikes'", "check", "p.yaml", "--set=rate.inputs=cells.v")
        self.refuse("Did you mean 'v_threshold'?", "check", "p.yaml", "--set=cells.v_thresh=1")

    def test_a_conductance_inhibits_with_either_sign(self):
        self.project(
            "jumps: {type: Constant, value: [[0.1, -0.1]]}",
            "cells: {type: ConductanceLIF, units: 2, inputs: {inhibit: jumps}}",
        )
        first, second = self.values("cells.v", "p.yaml", "--steps=100")
        self.assertEqual(first, second)
        self.assertLess(first, -70)

    def test_leaky_neurons_learn_from_sequences(self):
        self.project(
            "data: {type: Dataset, values: [[0, 0], [0, 1], [1, 0], [1, 1]], target_values: [0, 1, 1, 0], batch: 4}",
            "code: {type: RateCode, time_steps: 8, inputs: data}",
            "net:\n    type: Network\n    optimizer: adam\n    rate: 0.02\n    nodes:",
            "    into: {type: Dense, units: 16, inputs: code}",
            "    cells: {type: LIF, units: 16, dt: 1, v_rest: 0, v_threshold: 1, refractory: 0, inputs: into}",
            "    count: {type: Equations, inputs: {s: cells}, code: 'n = sum(s, 1)', outputs: [n]}",
            "    out: {type: Dense, units: 2, inputs: count, tasks: {update: false}}",
            "    loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}",
        )
        self.assertLess(self.values("net/loss.value", "p.yaml", "--steps", 300)[0], 0.1)


class Sources(SpikingTest):
    def test_poisson_sources_fire_at_their_rates(self):
        self.project("cells: {type: PoissonSource, units: 10000, batch: 2, rate: 1000}")
        self.assertAlmostEqual(sum(self.values("cells.spikes", "p.yaml", "--steps", 1)), 2000, delta=150)
        self.project(
            "rates: {type: Constant, value: [[0, 100, 2000]]}",
            "cells: {type: PoissonSource, units: 3, dt: 1, inputs: rates}",
        )
        never, sometimes, always = map(len, self.spike_steps("cells.spikes", 2000))
        self.assertEqual((never, always), (0, 2000))
        self.assertAlmostEqual(sometimes, 200, delta=45)

    def test_poisson_input_has_the_mean_and_variance_of_its_count(self):
        self.project("noise: {type: PoissonInput, units: 20000, sources: 1000, rate: 20, weight: 0.5}")
        values = self.values("noise.output", "p.yaml", "--steps", 1)
        self.assertAlmostEqual(statistics.fmean(values), 1, delta=0.02)
        self.assertAlmostEqual(statistics.pvariance(values), 0.5, delta=0.02)

    def test_a_rate_code_fires_by_value(self):
        self.project(
            "data: {type: Constant, value: [[[0, 0.5], [1, 2]]]}",
            "code: {type: RateCode, time_steps: 2000, gain: 0.5, inputs: data}",
        )
        block = self.result("p.yaml", "--steps", 1, "--print", "code.spikes")["blocks"]["code.spikes"]
        self.assertEqual(block["shape"], [1, 2000, 4])
        for place, chance in enumerate((0, 0.25, 0.5, 1)):
            self.assertAlmostEqual(statistics.fmean(block["values"][place::4]), chance, delta=0.035)

    def test_latency_codes_fire_once_and_large_values_first(self):
        self.project(
            "data: {type: Constant, value: [[0, 0.01, 0.5, 1, 3]]}",
            "code: {type: LatencyCode, time_steps: 5, inputs: data}",
            "cells: {type: LatencySource, period: 5, inputs: data}",
        )
        self.assertEqual(self.spike_steps("cells.spikes", 10), [[], [5, 10], [3, 8], [1, 6], [1, 6]])
        sequence = self.values("code.spikes", "p.yaml", "--steps", 1)
        self.assertEqual(sequence, list(itertools.chain(*self.course("cells.spikes", 5))))
