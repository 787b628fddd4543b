"""What the tests of the library's spiking types share."""

from program import ProgramTest


class SpikingTest(ProgramTest):
    def project(self, *nodes):
        return self.write("p.yaml", "format: 1\nnodes:\n" + "".join(f"  {node}\n" for node in nodes))

    def course(self, address, steps, *words):
        """The block's values, in a list for each step."""
        self.succeed("run", "p.yaml", "--steps", steps, "--track", address, "--log", "log.csv", *words)
        lines = (self.folder / "log.csv").read_text().splitlines()[1:]
        return [[float(value) for value in line.split(",")[1:]] for line in lines]

    def spike_steps(self, address, steps, *words):
        """For each neuron the steps in which it fires, counted from 1."""
        trains = zip(*self.course(address, steps, *words), strict=True)
        return [[step for step, value in enumerate(train, 1) if value] for train in trains]
