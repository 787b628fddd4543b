"""What `cmake --install` gives, after a move to a path with a space."""

import subprocess
import unittest
from pathlib import Path

from program import CPU, PROGRAM, ProgramTest

BUILD = Path(PROGRAM).parents[1]
CACHE = BUILD / "CMakeCache.txt"


@unittest.skipIf(not CACHE.exists() or "-fsanitize" in CACHE.read_text(), "it needs an ordinary build")
class Install(ProgramTest):
    def output_of(self, *command):
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def test_a_moved_prefix_runs_is_embedded_and_takes_a_plugin(self):
        self.output_of("cmake", "--install", BUILD, "--prefix", "first")
        prefix = (self.folder / "first").rename(self.folder / "moved here")
        shared = prefix / "share/ganglion"
        self.assertIn(
            "accuracy", self.output_of(prefix / "bin/ganglion", "run", shared / "projects/xor.yaml", "--evaluate")
        )

        self.output_of("cmake", "-S", shared / "examples/embed", "-B", "embed", f"-DCMAKE_PREFIX_PATH={prefix}")
        self.output_of("cmake", "--build", "embed")
        self.assertEqual([round(float(line)) for line in self.output_of("embed/learn_xor").split()], [0, 1, 1, 0])

        example = shared / "examples/plugin"
        self.output_of("cmake", "-S", example, "-B", "plugin", f"-DCMAKE_PREFIX_PATH={prefix}")
        self.output_of("cmake", "--build", "plugin", "--target", "snake")
        words = "run", example / "snake.yaml", "--plugin", "plugin/snake.so", *CPU, "--print", "net/loss.value"
        self.assertIn("net/loss.value", self.output_of(prefix / "bin/ganglion", *words))
