"""Small projects of equations, for the tests of that node and of gradients through wires."""

import json

from program import CPU, ProgramTest, call

ONE = {"type": "Constant", "value": [[1]]}
ROWS = {"type": "Constant", "value": [[1, 2, 3], [4, 5, 6]]}


def equations(code, outputs=("y",), **keys):
    return {"type": "Equations", "code": code, "outputs": outputs, **keys}


def network(nodes, **keys):
    return {"type": "Network", "rate": 0.125, "nodes": nodes, **keys}


def pushed(source):
    """A loss whose gradient is 1."""
    return {"type": "Loss", "kind": "gradient", "inputs": [source, "one"]}


class EquationsTest(ProgramTest):
    def project(self, **nodes):
        content = {"format": 1, "steps": 1, "precision": "fp32", "nodes": nodes}
        return self.write("project.yaml", json.dumps(content, ensure_ascii=False))

    def printed(self, addresses, *words, backend=CPU):
        blocks = self.result(*words, *backend, *(f"--print={address}" for address in addresses))["blocks"]
        return [blocks[address]["values"] for address in addresses]

    def assert_close(self, found, wanted, tolerance=1e-5):
        for each, other in zip(found, wanted, strict=True):
            self.assertAlmostEqual(each, other, delta=tolerance * (1 + abs(other)), msg=(found, wanted))

    def refuse_all(self, nodes_and_messages):
        """One check reports each node that is wrong."""
        nodes = {f"n{index}": node for index, (node, _) in enumerate(nodes_and_messages)}
        done = call("check", self.project(data=ROWS, one=ONE, **nodes))
        self.assertEqual(done.returncode, 2, done.stderr)
        for index, (node, message) in enumerate(nodes_and_messages):
            with self.subTest(str(node)[:200]):
                lines = [line for line in done.stderr.splitlines() if f": n{index}:" in line or f": n{index}/" in line]
                self.assertIn(message, "\n".join(lines))
