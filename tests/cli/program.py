"""Runs the program as a user would."""

import functools
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = str(Path(os.environ.get("GANGLION", ROOT / "build/bin/ganglion")).resolve())
XOR = ROOT / "projects/xor.yaml"
FIXTURES = ROOT / "tests/fixtures"
CPU = ("--device", "cpu")
STEPWISE = ("--device", "cuda", "--executor", "stepwise")
GRAPH = ("--device", "cuda", "--executor", "graph")
RESIDENT = ("--device", "cuda", "--executor", "resident")


def call(*words, **options):
    return subprocess.run([PROGRAM, *map(str, words)], capture_output=True, text=True, check=False, **options)


@functools.cache
def why_no_gpu():
    done = call("plan", XOR, "--device", "cuda")
    return done.stderr if "CUDA is not available" in done.stderr else ""


def is_gpu_required():
    return os.environ.get("GANGLION_REQUIRE_GPU") == "1"


# Under the sanitizers such a test takes minutes, and only repeats the steps that shorter tests take there.
trains_at_length = unittest.skipIf(os.environ.get("GANGLION_SHORT_RUNS") == "1", "GANGLION_SHORT_RUNS is set")


def needs_gpu(test):
    """Without a GPU the test is skipped, or under GANGLION_REQUIRE_GPU=1 it fails."""

    @functools.wraps(test)
    def guarded(self):
        if why_no_gpu() and is_gpu_required():
            self.fail(f"GANGLION_REQUIRE_GPU is set: {why_no_gpu().strip()}")
        if why_no_gpu():
            self.skipTest(why_no_gpu().strip())
        test(self)

    return guarded


def cpu_and(*gpu_backends):
    """For a test that runs on every device at hand. Where a GPU is required and missing, its runs then fail."""
    return (CPU, *gpu_backends) if is_gpu_required() or not why_no_gpu() else (CPU,)


class ProgramTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def succeed(self, *words):
        done = call(*words, cwd=self.folder)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    def result(self, *words):
        return json.loads(self.succeed("run", *words, "--json").stdout)

    def values(self, address, *words):
        return self.result(*words, "--print", address)["blocks"][address]["values"]

    def refuse(self, message, *words):
        done = call(*words, cwd=self.folder)
        self.assertEqual((done.returncode, done.stdout), (2, ""), done.stderr)
        self.assertIn(message, done.stderr)
        self.assertNotIn("Ran ", done.stderr)
        return done

    def write(self, name, content):
        path = self.folder / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path
