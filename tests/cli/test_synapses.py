"""Synapses as a user writes them: how connections are drawn and read, what is refused, and resuming."""

import collections
import math
import statistics
import struct
import unittest
import zipfile

from program import CPU, GRAPH, RESIDENT, ProgramTest, call, cpu_and

SOURCE = '  cells: {{type: Equations, code: "s = {}", outputs: [s]}}\n'
NETWORK = """
  cells:
    type: Equations
    inputs: {x: syn}
    state: {v: {shape: [600], start: uniform()}}
    code: v = 0.9 * v + x + 0.2 * uniform(v); s = v > 1.3; v = where(s, 0, v)
    outputs: [s]
  rate: {type: FiringRate, inputs: cells, sizes: [100, 500]}
  syn:
    type: Synapses
    units: 600
    probability: 0.1
    constants: {J: 0.02}
    weight: J * normal()
    delay: 2 + floor(9 * uniform())
"""
STATIC = NETWORK + "    inputs: cells\n"
PLASTIC = (
    NETWORK
    + """    inputs: {pre: cells, post: cells}
    traces: {early: 10, late: 10}
    on_pre: early += 0.001; weight -= late; output *= uniform() < 0.9
    on_post: late += 0.001; weight += early
"""
)


def npy(values, kind="<f8"):
    header = f"{{'descr': '{kind}', 'fortran_order': False, 'shape': ({len(values)},), }}\n".encode()
    code = {"<f8": "d", "<i8": "q"}[kind]
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + struct.pack(f"<{len(values)}{code}", *values)


class SynapsesTest(ProgramTest):
    def project(self, nodes, steps=1):
        return self.write("p.yaml", f"format: 1\nseed: 3\nsteps: {steps}\nnodes:\n{nodes}")

    def wired(self, keys, neurons=300, units=200, value="1", steps=1):
        synapses = f"  syn: {{type: Synapses, units: {units}, inputs: cells, {keys}}}\n"
        return self.project(SOURCE.format(f"zeros([1, {neurons}]) + {value}") + synapses, steps)

    def blocks(self, names, *words):
        printed = [word for name in names for word in ("--print", name)]
        found = self.result(*words, *printed)["blocks"]
        return [found[name]["values"] for name in names]

    def connections(self, project, backend=CPU):
        return list(
            zip(*self.blocks(["syn.pre", "syn.post", "syn.weights", "syn.delay"], project, *backend), strict=True)
        )


class Drawing(SynapsesTest):
    def assert_spread(self, counts, size, mean, variance):
        values = [counts[index] for index in range(size)]
        self.assertAlmostEqual(statistics.mean(values), mean, delta=4 * math.sqrt(variance / size) + 1e-9)
        self.assertAlmostEqual(statistics.pvariance(values), variance, delta=4 * variance * math.sqrt(2 / size))

    def degrees(self, keys):
        found = self.connections(self.wired(keys))
        self.assertEqual([each[:2] for each in found], sorted(each[:2] for each in found))
        pairs = collections.Counter(each[:2] for each in found)
        return collections.Counter(each[0] for each in found), collections.Counter(each[1] for each in found), pairs

    def test_each_pair_has_the_probability(self):
        for keys in ("probability: 0.2", "probability: 0.2 + 0 * sin(i * j)"):
            sent, received, pairs = self.degrees(keys)
            self.assertEqual(max(pairs.values()), 1)
            self.assert_spread(sent, 300, 40, 32)
            self.assert_spread(received, 200, 60, 48)

    def test_each_unit_gets_its_in_degree_from_different_neurons(self):
        sent, received, pairs = self.degrees("in_degree: 30")
        self.assertEqual(max(pairs.values()), 1)
        self.assert_spread(received, 200, 30, 0)
        self.assert_spread(sent, 300, 20, 18)

    def test_a_count_is_exact_and_even(self):
        sent, received, pairs = self.degrees("count: 12000")
        self.assertEqual(sum(pairs.values()), 12000)
        self.assertAlmostEqual(len(pairs), 60000 * -math.expm1(-0.2), delta=150)
        self.assert_spread(sent, 300, 40, 40)
        self.assert_spread(received, 200, 60, 60)

    def test_without_autapses_every_other_pair_can_be_drawn(self):
        others = {(i, j) for i in range(1, 5) for j in range(2, 6) if i != j}
        for rule in ("probability: 1", "probability: 1 + 0 * sin(i)", "count: 2000"):
            found = self.connections(self.wired(f"{rule}, autapses: false, from: [1, 5], to: [2, 6]"))
            self.assertEqual({each[:2] for each in found}, others, rule)
        found = self.connections(self.wired("in_degree: 3, autapses: false, from: [1, 5], to: [2, 5]"))
        self.assertEqual({each[:2] for each in found}, {pair for pair in others if pair[1] < 5})

    def test_formulas_see_the_pair_and_its_distance(self):
        ring = 'distance: "min(abs(i - j), n - abs(i - j))", constants: {n: 9}'
        keys = f"{ring}, probability: distance <= 2, weight: i + j / 16, delay: 1 + distance * 1.3"
        distances = {(i, j): min(abs(i - j), 9 - abs(i - j)) for i in range(9) for j in range(9)}
        expected = [(i, j, i + j / 16, round(1 + 1.3 * d)) for (i, j), d in distances.items() if d <= 2]
        for backend in cpu_and(GRAPH):
            self.assertEqual(self.connections(self.wired(keys, 9, 9), backend), expected)

    def test_projections_may_overlap_and_take_the_nodes_keys(self):
        keys = (
            "weight: 2, ranges: {A: [1, 3]}, projections: {wide: {from: A, probability: 1}, "
            "few: {from: [2, 4], to: A, one_to_one: true, weight: -1, delay: 3}}"
        )
        expected = [(i, j, 2, 1) for i in (1, 2) for j in range(4)] + [(2, 1, -1, 3), (3, 2, -1, 3)]
        for backend in cpu_and(GRAPH, RESIDENT):
            self.assertCountEqual(self.connections(self.wired(keys, 5, 4), backend), expected)
            self.assertEqual(self.values("syn.output", self.wired(keys, 5, 4, steps=4), *backend), [4, 3, 3, 4])

    def test_random_values_are_independent_also_for_a_repeated_pair(self):
        found = self.connections(self.wired("count: 5000, weight: 3 + 2 * normal(), delay: 10 + normal()", 2, 2))
        weights, delays = [each[2] for each in found], [each[3] for each in found]
        self.assertAlmostEqual(statistics.mean(weights), 3, delta=0.12)
        self.assertAlmostEqual(statistics.pstdev(weights), 2, delta=0.08)
        self.assertLess(abs(statistics.correlation(weights, delays)), 0.06)

    def test_no_connections_give_zeros(self):
        self.assertEqual(self.values("syn.output", self.wired("probability: 0", 3, 2, steps=3)), [0, 0])

    def test_the_matrix_sums_the_weights_in_its_bins(self):
        project = self.wired("count: 3000, weight: floor(9 * uniform())", 600, 300)
        expected = [0] * (200 * 150)
        for pre, post, weight, _ in self.connections(project):
            expected[int(pre) // 3 * 150 + int(post) // 2] += weight
        self.assertEqual(self.values("syn.matrix", project), expected)


class Files(SynapsesTest):
    EXPECTED = ((2, 1, 0.5, 3), (0, 1, -1.25, 1), (2, 1, 2, 1))

    def read(self, content, keys="", name="c.csv"):
        self.write(name, content)
        return self.connections(self.wired(f"file: {name}{keys}", 3, 2))

    def test_tables_as_programs_save_them(self):
        for content in (
            "pre,post,weight,delay\n2,1,0.5,3\n0,1,-1.25,1\n2,1,2,1\n",
            "\ufeffDelay;Weight;Pre;Post\r\n3;0,5;2;1\r\n1;-1,25;0;1\r\n1;2;2;1\r\n",
            ",pre,post,weight,delay\n0,2.0,1.0,0.5,3.0\n1,0.0,1.0,-1.25,1.0\n2,2.0,1.0,2.0,1.0\n",
            "# pre post weight delay\n2e0 1e0 5e-1 3e0\n0 1 -1.25 1\n2 1 2 1\n",
            "pre,post,weight,delay,kind\n2,1,0.5,3,AMPA\n0,1,-1.25,1,GABA\n2,1,2,1,AMPA\n",
        ):
            with self.subTest(content=content):
                self.assertEqual(tuple(self.read(content)), self.EXPECTED)

    def test_arrays(self):
        with zipfile.ZipFile(self.folder / "c.npz", "w") as archive:
            for name, values in zip(("pre", "post", "weight", "delay"), zip(*self.EXPECTED, strict=True), strict=True):
                archive.writestr(f"{name}.npy", npy(values, "<f8" if name == "weight" else "<i8"))
        self.assertEqual(tuple(self.connections(self.wired("file: c.npz", 3, 2))), self.EXPECTED)

    def test_the_node_gives_what_the_file_lacks(self):
        self.assertEqual(self.read("pre,post\n2,1\n0,0\n", ", weight: i + 1"), [(2, 1, 3, 1), (0, 0, 1, 1)])

    def test_errors_name_the_line(self):
        start = "pre,post,weight,delay\n0,0,1,1\n"
        for content, message in (
            (start + "3,0,1,1\n", "line 3: 'pre' is 3, but the values of the input are numbered from 0 to 2"),
            (start + "-1,0,1,1\n", "line 3: 'pre' is -1"),
            (start + "0,2,1,1\n", "line 3: 'post' is 2, but the units are numbered from 0 to 1"),
            (start + "0,0.5,1,1\n", "line 3: 'post' is 0.5"),
            (start + "0,0,1,0\n", "line 3: 'delay' is 0, but a delay is a whole number of steps from 1"),
            (start + "0,0,1,1.5\n", "line 3: 'delay' is 1.5"),
            (start + "0,0,,1\n", "line 3, column 3 ('weight'): the value is missing"),
            ("pre,post,w\n0,0,1\n", "it has no column 'weight', and its column 'w' means nothing here"),
            ("i,j\n0,0\n", "it needs a column 'pre'"),
            ("0,0,1,1\n1,1,1,1\n", "its first line must name the columns"),
        ):
            with self.subTest(content=content):
                self.write("c.csv", content)
                self.refuse(message, "check", self.wired("file: c.csv", 3, 2))


class Refusals(SynapsesTest):
    def test_wrong_keys(self):
        for keys, message in (
            ("weight: 1", "it needs one of probability, in_degree, count, one_to_one, projections and file"),
            ("probability: 0.1, count: 3", "both 'probability' and 'count'"),
            ("probability: 10", "'probability' must be from 0 to 1, not 10"),
            ("probability: 1 - distance", "the probability -"),
            ("in_degree: 301", "'in_degree' must be from 0 to 300"),
            ("count: 5, from: [0, 301]", "'from' ends at 301, and 'pre' has only 300"),
            ("count: 5, to: E", "'to' must be [first, end], or a name from 'ranges'"),
            ("count: 5, delay: 0", "'delay' counts steps, so it must be a whole number of at least 1, not 0"),
            ("count: 5, delay: 1.5", "not 1.5"),
            ("count: 5, delay: 1e8", "at most 10,000,000 steps"),
            ("count: 5, weight: log(-1 - i)", "the weight"),
            ("count: 5, weight: sum(arange(3) * i)", "a synapse has single values"),
            ("count: 5, batch: 2", "but 'batch' is 2"),
            ("count: 5, on_pre: w = weight + 1", "nothing reads 'w'"),
            ("count: 5, on_post: weight += 1", "'on_post' needs a wire at the port 'post'"),
            ("count: 5, traces: {a: 0}, on_pre: a += 1", "the tau of 'a' must be above 0"),
            ("projections: {a: {count: 5, wieght: 2}}", "Did you mean 'weight'?"),
        ):
            with self.subTest(keys=keys):
                self.refuse(message, "check", self.wired(keys))

    def test_one_bad_delay_among_many_is_named(self):
        project = self.wired("probability: 1, delay: 1 - (i == 17) * (j == 123)")
        for backend in cpu_and(GRAPH):
            self.refuse("syn: it gives the connection from 17 to 123 the delay 0", "run", project, *backend)

    def test_too_many_connections_are_refused_before_any_is_drawn(self):
        self.refuse("about 5e+11 connections", "check", self.wired("probability: 0.5", 10**6, 10**6))

    def test_a_value_that_no_sum_can_hold_stops_the_run(self):
        for value in ("1e30 * (step == 2)", "sqrt(1 - step)"):
            for backend in cpu_and(GRAPH, RESIDENT):
                done = call("run", self.wired("probability: 0.5", value=value, steps=9), *backend)
                self.assertEqual(done.returncode, 1)
                self.assertIn("'syn' failed in its run 3: 'pre' holds a NaN or a value beyond", done.stderr)


class Running(SynapsesTest):
    def test_resuming_is_bit_for_bit(self):
        names = ["cells.v", "syn.weights", "rate.output", "rate.populations"]
        for nodes, backends in ((STATIC, cpu_and(GRAPH, RESIDENT)), (PLASTIC, cpu_and(GRAPH))):
            project = self.project(nodes, 300)
            for backend in backends:
                self.succeed("run", project, *backend, "--steps", 133, "--save", "half.safetensors")
                resumed = self.blocks(names, project, *backend, "--resume", "half.safetensors")
                self.assertEqual(resumed, self.blocks(names, project, *backend))
                self.assertGreater(resumed[2][0], 20)
                self.assertAlmostEqual((resumed[3][0] + 5 * resumed[3][1]) / 6, resumed[2][0], delta=0.01)

    def test_a_checkpoint_leaves_out_what_the_seed_gives(self):
        self.succeed("run", self.wired("probability: 1", 1000, 1000), "--save", "a.safetensors")
        self.assertLess((self.folder / "a.safetensors").stat().st_size, 40_000)

    def test_spikes_in_flight_keep_their_weight_when_the_weights_change(self):
        project = self.wired("probability: 1, weight: 0.75, delay: 5", 2, 1, steps=2)
        self.succeed("run", project, "--save", "a.safetensors")
        for steps, expected in ((5, 1.5), (6, 2000)):
            words = ("--resume", "a.safetensors", "--set", "syn.weight=1000", "--steps", steps)
            self.assertEqual(self.values("syn.output", project, *words), [expected])

    def test_learned_weights_do_not_load_into_other_connections(self):
        project = self.project(PLASTIC.replace("probability: 0.1", "count: 900"), 5)
        self.succeed("run", project, "--save", "a.safetensors")
        self.refuse("trained with another 'syn.p", "run", project, "--seed", 4, "--load", "a.safetensors")

    def test_weights_stay_without_learning(self):
        project = self.project(PLASTIC, 100)
        start = self.values("syn.weights", project, "--steps", 1)
        self.assertEqual(self.values("syn.weights", project, "--set", "syn.learn=false"), start)
        self.assertNotEqual(self.values("syn.weights", project), start)

    def test_a_loop_counts_its_iterations_as_steps(self):
        body = """
      syn: {type: Synapses, units: 2, inputs: cells, probability: 1, delay: 2 + j}
      cells: {type: Equations, inputs: {x: syn}, state: {n: {shape: [2]}}, code: "n += x; s = 0 * x + 1", outputs: [s]}
"""
        project = self.project("  loop:\n    type: Loop\n    iterations: 5\n    nodes:" + body, 3)
        for backend in cpu_and(GRAPH, RESIDENT):
            self.assertEqual(self.values("loop/cells.n", project, *backend), [26, 24])


if __name__ == "__main__":
    unittest.main()
