"""Padded sequences, with a length for each."""

import json

from program import GRAPH, RESIDENT, STEPWISE, ProgramTest, call, cpu_and

BACKENDS = cpu_and(STEPWISE, GRAPH, RESIDENT)
SEQUENCES = [[[10 * row + time] for time in range(1, 4)] for row in range(4)]


class Lengths(ProgramTest):
    def project(self, lengths, kind="LastStep", shuffle=False, **settings):
        order = {"type": "Dataset", "batch": 4, "shuffle": shuffle}
        nodes = {
            "data": order | {"values": SEQUENCES},
            "lengths": order | {"values": lengths},
            "it": {"type": kind, "inputs": {"input": "data", "length": "lengths"}, **settings},
        }
        return self.write("p.yaml", json.dumps({"format": 1, "steps": 1, "nodes": nodes}))

    def test_each_sequence_ends_at_its_length(self):
        expected = {"LastStep": [2, 0, 23, 33], "Reverse": [2, 1, 3, 11, 12, 13, 23, 22, 21, 33, 32, 31]}
        for kind, values in expected.items():
            for backend in BACKENDS:
                self.assertEqual(self.values("it.output", self.project([2, 0, 3, 9], kind), *backend), values)

    def test_what_is_no_length_stops_the_run(self):
        for kind, settings in (("LastStep", {}), ("Reverse", {}), ("Attention", {"heads": 1})):
            for wrong in (-2, 2.5):
                for backend in BACKENDS:
                    done = call("run", self.project([2, wrong, 3, 1], kind, **settings), *backend)
                    self.assertEqual(done.returncode, 1)
                    self.assertIn("'it' failed in its run 1: a 'length' must be a whole number", done.stderr)

    def test_too_few_lengths_are_refused(self):
        self.refuse("'data' has 4 samples and 'lengths' has 3", "check", self.project([1, 2, 3]))
        self.refuse("'data' has 4 samples and 'lengths' has 2", "check", self.project([1, 2], shuffle=True))
        self.assertEqual(self.values("it.output", self.project([1, 2])), [1, 12, 21, 32])

    def test_too_few_targets_or_weights_are_named(self):
        def project(wires):
            nodes = {"x": {"type": "Dataset", "values": [1, 2, 3, 4], "target_values": [1, 2, 3, 4], "batch": 2}}
            nodes["few"] = {"type": "Dataset", "values": [1, 2, 3], "batch": 2}
            nodes["loss"] = {"type": "Loss", "inputs": wires}
            return self.write("p.yaml", json.dumps({"format": 1, "nodes": nodes}))

        self.assertIn("a row does not keep its target", self.succeed("check", project(["x", "few"])).stderr)
        self.refuse("each row needs its own weight", "check", project(["x", "x.targets", "few"]))
