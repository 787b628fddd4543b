"""Runs a few nodes, from a state of the test's choosing."""

import json
import struct

from program import CPU, GRAPH, RESIDENT, STEPWISE, ProgramTest, cpu_and

BACKENDS = cpu_and(STEPWISE, GRAPH, RESIDENT)


def safetensors(blocks):
    """A whole number is a counter, and a list is a block of floats with up to two axes."""
    header, body = {}, b""
    for address, values in blocks.items():
        if isinstance(values, int):
            kind, shape, content = "I64", [1], struct.pack("<q", values)
        else:
            is_matrix = isinstance(values[0], list)
            flat = [value for row in values for value in row] if is_matrix else values
            shape = [len(values), len(values[0])] if is_matrix else [len(values)]
            kind, content = "F32", struct.pack(f"<{len(flat)}f", *flat)
        header[address] = {"dtype": kind, "shape": shape, "data_offsets": [len(body), len(body) + len(content)]}
        body += content
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + body


class GraphTest(ProgramTest):
    def graph(self, *nodes):
        self.write("p.yaml", "format: 1\nnodes:\n" + "".join(f"  {node}\n" for node in nodes))

    def blocks(self, *addresses, steps=1, state=None, backend=CPU):
        """The values of each block after the run."""
        load = ("--load", self.write("state.safetensors", safetensors(state))) if state else ()
        prints = (f"--print={address}" for address in addresses)
        printed = self.result("p.yaml", *backend, "--steps", steps, *load, *prints)["blocks"]
        return [printed[address]["values"] for address in addresses]

    def warnings(self, project="p.yaml"):
        done = self.succeed("check", project)
        return [line for line in (done.stdout + done.stderr).splitlines() if ": warning: " in line]

    def assert_close(self, values, wanted, within):
        for value, exact in zip(values, wanted, strict=True):
            self.assertAlmostEqual(value, exact, delta=within)
