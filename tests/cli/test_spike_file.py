"""SpikeFile plays the spikes that its file lists."""

import random

from program import GRAPH, RESIDENT, STEPWISE, cpu_and
from spiking_projects import SpikingTest


class SpikeFile(SpikingTest):
    def playing(self, text, keys="units: 3"):
        self.write("spikes.csv", text)
        self.project(f"cells: {{type: SpikeFile, file: spikes.csv, {keys}}}")

    def test_it_plays_spikes_in_any_order_on_every_executor(self):
        chance = random.Random(1)
        trains = [sorted(chance.sample(range(1, 41), chance.choice((0, 1, 9, 40)))) for _ in range(2 * 7)]
        lines = [f"{place % 7},{step},{place // 7}\n" for place, train in enumerate(trains) for step in train]
        chance.shuffle(lines)
        self.playing("neuron,step,row\n" + "".join(lines), "units: 7, batch: 2")
        for backend in cpu_and(STEPWISE, GRAPH, RESIDENT):
            self.assertEqual(self.spike_steps("cells.spikes", 50, *backend), trains, backend)

    def test_a_period_repeats_the_file(self):
        self.playing("step,neuron\n1,0\n4,0\n2,2\n", "units: 3, period: 4")
        self.assertEqual(self.spike_steps("cells.spikes", 10), [[1, 4, 5, 8, 9], [], [2, 6, 10]])

    def test_a_late_spike_costs_no_memory_for_the_steps_before_it(self):
        self.playing(f"step,neuron\n{10**15},0\n3,1\n", "units: 2")
        self.assertEqual(self.spike_steps("cells.spikes", 5), [[], [3]])

    def test_it_resumes(self):
        self.playing("step,neuron\n2,0\n5,0\n6,1\n7,0\n")
        self.succeed("run", "p.yaml", "--steps", 5, "--save", "run.safetensors")
        self.assertEqual(self.values("cells.spikes", "p.yaml", "--resume", "run.safetensors", "--steps", 2), [1, 0, 0])

    def test_it_plays_what_a_run_recorded(self):
        sources = (
            "a: {type: PoissonSource, units: 5, batch: 2, rate: 2000}",
            "b: {type: PoissonSource, units: 3, rate: %d}",
        )
        for rate, file, recorded, played, keys in (
            (3000, "one.csv", "b", "b", "units: 3"),
            (3000, "rows.npz", "a", "a", "units: 5, batch: 2"),
            (3000, "two.csv", "ab", "b", "units: 3, block: b.spikes"),
            (3000, "two.npz", "ab", "a", "units: 5, batch: 2, block: 0"),
            (0, "none.csv", "b", "b", "units: 3"),
            (0, "none.npz", "b", "b", "units: 3"),
        ):
            self.project(sources[0], sources[1] % rate)
            words = [f"--spikes={name}.spikes" for name in recorded]
            self.succeed("run", "p.yaml", "--steps", 40, *words, "--spike-log", file)
            wanted = self.spike_steps(f"{played}.spikes", 40)
            self.project(f"cells: {{type: SpikeFile, file: {file}, {keys}}}")
            self.assertEqual(self.spike_steps("cells.spikes", 40), wanted, file)

    def test_a_header_that_may_lack_a_name_gets_a_warning(self):
        for text, warns in (
            ("step,neuron\n5,1,0\n6,2,1\n", True),
            ("step,neuron\n1,5,0\n2,6,1\n", False),
            (",step,neuron\n0,5,0\n1,6,1\n", False),
            ("index,step,neuron\n7,5,0\n3,6,1\n", False),
        ):
            self.playing(text, "units: 3")
            self.assertEqual("first column has no name" in self.succeed("check", "p.yaml").stderr, warns, text)

    def test_errors_name_the_line(self):
        for text, keys, message in (
            ("step,neuron\n1,0\n0,1\n", "", "line 3: 'step' is 0, but a step is a whole number from 1"),
            ("step,neuron\n1.5,0\n", "", "line 2: 'step' is 1.5"),
            ("step,neuron\n5,0\n", "period: 4", "line 2: 'step' is 5, but a 'period' has the steps from 1 to 4"),
            ("step,neuron\n1,3\n", "", "line 2: 'neuron' is 3, but 'units' is 3"),
            ("step,neuron\n1,-1\n", "", "line 2: 'neuron' is -1"),
            ("step,neuron,row\n1,0,1\n", "", "line 2: 'row' is 1, but 'batch' is 1"),
            ("step,neuron\n1,0\n", "batch: 2", "it needs a column 'row'"),
            ("step,neuron\n4,1\n2,1\n4,1\n", "", "line 4: it repeats the spike of line 2"),
            ("step,neuron\n1,0\n2,\n", "", "line 3"),
            ("step,neuron\n5 ms,0\n", "", "'5 ms' is not a number; mend it\n"),
            ("time,neuron\n1,0\n", "", "it needs a column 'step'"),
            ("step,neuron,block\n1,0,a.s\n1,0,b.s\n", "", "choose one with 'block'"),
            ("step,neuron,block\n1,0,a.s\n", "block: b.s", "no spike of the block 'b.s'"),
            ("step,neuron\n1,0\n", "block: b.s", "no column 'block'"),
        ):
            self.playing(text, f"units: 3, {keys}")
            self.refuse(message, "check", "p.yaml")
