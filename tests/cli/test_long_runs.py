"""Counters, sums and curves stay right, however long a run has been and however large its values are."""

import math

from graphs import BACKENDS, GraphTest
from program import call

LATE = 10**9


def expression(name, formula, more=""):
    return f'{name}: {{type: Expression, formula: "{formula}", {more}}}'


class Step(GraphTest):
    def test_formulas_of_step_are_exact(self):
        formulas = (
            "step % 2",
            "step % 1000 == 0",
            "step > 20000001",
            "step % (2**24 + 1) % 1000",
            "sin(step * 0.01)",
            "cos(2 * pi * step / 7)",
            "tan(step) / 100",
            "floor(step / 3) % 5",
            "floor(step * 0.01) % 3",
            "(-1)**step",
            "0.999999999**step",
            "max(min(step - 999999998, 9), -9)",
        )
        self.graph(*(expression(f"f{i}", formula) for i, formula in enumerate(formulas)))
        for backend in BACKENDS:
            for step in (100, 20_000_001, 20_000_002, LATE, LATE + 1):
                state = {f"f{i}.runs": step for i in range(len(formulas))}
                outputs = self.blocks(*(f"f{i}.output" for i in range(len(formulas))), state=state, backend=backend)
                wanted = [eval(formula, vars(math) | {"step": step}) for formula in formulas]
                self.assert_close([output[0] for output in outputs], wanted, 1e-6)

    def test_so_are_those_with_inputs_of_any_shape(self):
        self.graph(
            "periods: {type: Constant, value: [[2, 3, 7]]}",
            "shifts: {type: Constant, value: [[0], [1]]}",
            expression("it", "x * ((step * x + y) % 11)", "inputs: [periods, shifts]"),
        )
        wanted = [x * (((LATE + 1) * x + y) % 11) for y in (0, 1) for x in (2, 3, 7)]
        for backend in BACKENDS:
            self.assertEqual(self.blocks("it.output", state={"it.runs": LATE + 1}, backend=backend), [wanted])

    def test_so_is_the_gradient_of_a_phase(self):
        wave = expression("wave", "sin(step + x)", "inputs: phase")
        loss = "loss: {type: Loss, kind: gradient, inputs: [wave, one]}"
        nodes = f"phase: {{type: Parameter, shape: [1, 1]}}, {wave}, {loss}"
        for window in (1, 2):
            self.graph(
                "one: {type: Constant, value: 1}",
                f"net: {{type: Network, rate: 1, window: {window}, nodes: {{{nodes}}}}}",
            )
            (phase,) = self.blocks("net/phase.values", steps=window, state={"net/wave.runs": LATE + 1})
            self.assert_close(phase, [-sum(math.cos(LATE + 1 + i) for i in range(window)) / window], 1e-6)

    def test_it_counts_on_past_the_last_odd_float(self):
        self.graph(expression("odd", "step % 2"))
        self.assertEqual(self.blocks("odd.output", steps=2**24 + 4), [[1]])

    def test_a_late_wave_keeps_its_edges(self):
        self.graph("wave: {type: Wave, form: square, period: 6, window: 6, batch: 6}")
        self.assertEqual(
            self.blocks("wave.features", state={"wave.time": 6 * 10**11 + 6}), self.blocks("wave.features")
        )


class Sums(GraphTest):
    def test_a_million_steps(self):
        self.graph(
            expression("x", "where(step < 50000, 1000, 1001)"),
            "e: {type: Constant, value: [[0.1]]}",
            expression("end", "step == 999999"),
            "mean: {type: RunningAverage, rate: 0, inputs: x}",
            "pid: {type: PID, proportional: 0, integral: 10, interval: 0.0001, inputs: e}",
            "score: {type: EpisodeAverage, inputs: [e, end]}",
            "recent: {type: WindowAverage, steps: 300001, inputs: e}",
        )
        outputs = self.blocks("mean.output", "pid.output", "score.output", "recent.output", steps=10**6)
        for (value,), exact in zip(outputs, (1000.95, 100, 100_000, 0.1), strict=True):
            self.assertAlmostEqual(value, exact, delta=exact * 2e-7)

    def test_the_last_of_a_billion_steps(self):
        self.graph(
            "one: {type: Constant, value: [[1]]}",
            "far: {type: Constant, value: [[2000]]}",
            expression("end", "step == 9999"),
            "mean: {type: RunningAverage, rate: 0, inputs: far}",
            "slow: {type: RunningAverage, rate: 1e-8, inputs: far}",
            "pid: {type: PID, proportional: 0, integral: 1, inputs: one}",
            "score: {type: EpisodeAverage, inputs: [one, end]}",
        )
        state = {"mean.runs": LATE, "slow.runs": LATE, "pid.runs": LATE, "mean.last": [[1000]], "slow.last": [[1000]]}
        state |= {"pid.accumulated": [[LATE]], "score.totals": [[LATE]]}
        for backend in BACKENDS:
            addresses = "mean.output", "slow.output", "pid.output", "score.output"
            outputs = self.blocks(*addresses, steps=10_000, state=state, backend=backend)
            for (value,), exact in zip(outputs, (1000.01, 1000.1, LATE + 10_000, LATE + 10_000), strict=True):
                self.assertAlmostEqual(value, exact, delta=exact * 1e-7)


class Windows(GraphTest):
    def test_the_mean_at_each_place_of_the_ring(self):
        lengths = 1, 3, 4
        self.graph(
            "scales: {type: Constant, value: [[1, 2], [3, 4]]}",
            expression("x", "x * step^2", "inputs: scales"),
            *(f"w{length}: {{type: WindowAverage, steps: {length}, inputs: x}}" for length in lengths),
        )
        for steps in range(1, 10):
            outputs = self.blocks(*(f"w{length}.output" for length in lengths), steps=steps)
            for length, means in zip(lengths, outputs, strict=True):
                window = [step**2 for step in range(steps)][-length:]
                self.assert_close(means, [scale * sum(window) / len(window) for scale in (1, 2, 3, 4)], 1e-4)

    def test_a_bad_value_counts_until_it_leaves_the_window(self):
        for bad in ("nan", "1 / 0", "1e30"):
            self.graph(
                expression("x", f"where(step == 7, {bad}, 0.5)"),
                "mean: {type: WindowAverage, steps: 5, inputs: x}",
                expression("is_right", "(x == 0.5) == (step < 7 or step >= 12)", "inputs: mean"),
                "share: {type: RunningAverage, rate: 0, inputs: is_right}",
            )
            for backend in BACKENDS:
                self.assertEqual(self.blocks("share.output", steps=20, backend=backend), [[1]])


class Activations(GraphTest):
    def test_huge_arguments_reach_the_limits(self):
        self.graph(
            "x: {type: Constant, value: [[1e20, -1e20, 0]]}",
            expression("endless", "x * 1e30", "inputs: x"),
            "rational: {type: Activation, activation: rational_sigmoid, inputs: x}",
            "softmax: {type: Activation, activation: softmax, inputs: endless}",
        )
        for backend in BACKENDS:
            self.assertEqual(self.blocks("rational.output", "softmax.output", backend=backend), [[1, -1, 0], [1, 0, 0]])


class Replays(GraphTest):
    def test_transitions_close_ranks_among_few_copies_or_many(self):
        for copies in (5, 65, 700):
            kept = [copy for copy in range(copies) if copy % 3 != 1]
            self.graph(
                f"copy: {{type: Constant, value: {[[copy] for copy in range(copies)]}}}",
                expression("start", "x % 3 == 1", "inputs: copy"),
                f"replay: {{type: Replay, capacity: {2 * len(kept)}, inputs: [copy, copy, copy, start, start]}}",
            )
            wanted = [value for lap in (0, 1) for copy in kept for value in (lap * copy, copy, copy, copy, 0)]
            for backend in BACKENDS:
                self.assertEqual(self.blocks("replay.transitions", steps=2, backend=backend), [wanted])


class Evaluations(GraphTest):
    def test_a_cache_that_the_test_rows_overfill_is_named(self):
        self.write("t.csv", "x,y\n" + "".join(f"{row % 7},{row % 5}.5\n" for row in range(600)))
        project = self.write(
            "p.yaml",
            "format: 1\nsteps: 10\nnodes:\n  data: {type: Dataset, file: t.csv, target_column: y, held_out: 0.5}\n"
            "  net: {type: Network, window: 2, nodes: {mix: {type: Attention, heads: 1, inputs: data},"
            " loss: {type: Loss, inputs: [mix, data.targets]}}}\n",
        )
        done = call("run", project, "--evaluate", "--save=w.safetensors", cwd=self.folder)
        self.assertEqual(done.returncode, 1)
        self.assertIn("'net/mix' failed in its run 257: its cache holds 256 time steps", done.stderr)
        self.assertTrue((self.folder / "w.safetensors").exists())
        self.succeed("run", project, "--evaluate", "--set=net/mix.memory=8")
