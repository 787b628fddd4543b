"""GANGLION_REQUIRE_GPU=1 turns each kind of test that would go without a GPU into a failure."""

import os
import subprocess
import sys
import unittest
from pathlib import Path

from program import PROGRAM, ROOT

UNITTEST = sys.executable, "-B", "-m", "unittest"


class RequiredGpu(unittest.TestCase):
    def check(self, command, when_optional, when_required):
        for required, status, text in ("0", 0, when_optional), ("1", 1, when_required):
            hidden = {"CUDA_VISIBLE_DEVICES": "", "GANGLION": PROGRAM, "GANGLION_REQUIRE_GPU": required}
            environment = {name: value for name, value in os.environ.items() if not name.startswith("GTEST_")} | hidden
            done = subprocess.run(
                command, cwd=ROOT / "tests/cli", env=environment, capture_output=True, text=True, check=False
            )
            self.assertEqual(done.returncode, status, done.stdout + done.stderr)
            self.assertIn(text, done.stdout + done.stderr)

    def test_a_cpp_test(self):
        command = Path(PROGRAM).with_name("unit_tests"), "--gtest_filter=Host.ClosesALoopOnTheGpu"
        self.check(command, "[  SKIPPED ] 1 test", "GANGLION_REQUIRE_GPU is set: CUDA is not available")

    def test_a_python_test(self):
        command = *UNITTEST, "-k", "test_resume_is_exact_on_the_gpu", "test_checkpoints"
        self.check(command, "OK (skipped=1)", "GANGLION_REQUIRE_GPU is set: ")

    def test_a_python_test_of_every_device(self):
        command = *UNITTEST, "-k", "test_no_row_is_dropped", "test_simulator"
        self.check(command, "Ran 1 test", "CUDA is not available")
