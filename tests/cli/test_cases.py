"""The reference cases, whose expected values come from PyTorch in float64."""

import subprocess
import sys
import unittest

from program import CPU, GRAPH, PROGRAM, RESIDENT, ROOT, STEPWISE, needs_gpu


class Cases(unittest.TestCase):
    def check(self, options):
        cases = ROOT / "tests/cases"
        command = [sys.executable, cases / "check.py", PROGRAM, cases, *options]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def test_cpu(self):
        self.check(CPU)

    @needs_gpu
    def test_stepwise(self):
        self.check(STEPWISE)

    @needs_gpu
    def test_graph(self):
        self.check(GRAPH)

    @needs_gpu
    def test_resident(self):
        self.check(RESIDENT)
