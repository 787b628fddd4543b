import os
import struct
import unittest
from pathlib import Path

from program import FIXTURES, PROGRAM, XOR, ProgramTest, call

HEADLESS = {
    key: value for key, value in os.environ.items() if key not in {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}
}


@unittest.skipUnless(Path(PROGRAM).with_name("ganglion-editor").exists(), "the editor was not built")
class Screenshots(ProgramTest):
    def shoot(self, *words, status=0, **variables):
        done = call("edit", *words, "--screenshot", "shot.png", cwd=self.folder, env=HEADLESS | variables)
        self.assertEqual(done.returncode, status, done.stderr)
        picture = (self.folder / "shot.png").read_bytes()
        self.assertEqual(picture[:4], b"\x89PNG")
        return picture, done.stderr

    def test_it_runs_the_steps_without_a_display(self):
        project = self.write(
            "log.yaml",
            "format: 1\nnodes:\n  n: {type: Expression, formula: step}\n"
            "  log: {type: Logger, file: n.csv, inputs: n}\n",
        )
        self.shoot(project, "--steps", 37)
        self.assertEqual(len((self.folder / "n.csv").read_text().splitlines()), 1 + 37)

    def test_themes_and_high_resolution(self):
        dark, _ = self.shoot(XOR)
        self.assertNotEqual(dark, self.shoot(XOR, "--theme", "light")[0])
        sharp, _ = self.shoot(XOR, QT_SCALE_FACTOR="2")
        self.assertEqual(
            struct.unpack(">II", sharp[16:24]), tuple(2 * side for side in struct.unpack(">II", dark[16:24]))
        )

    def test_released_projects_open(self):
        for project in FIXTURES.glob("*.yaml"):
            self.shoot(project, "--steps", 3)

    def test_errors_are_drawn_and_reported(self):
        project = self.write("wrong.yaml", "format: 1\nnodes:\n  layer: {type: Dnese}\n")
        self.assertIn("Did you mean 'Dense'", self.shoot(project, "--steps", 3, status=2)[1])

    def test_a_window_needs_a_display(self):
        done = call("edit", XOR, env=HEADLESS)
        self.assertEqual(done.returncode, 2)
        self.assertIn("needs a display", done.stderr)

    def test_a_missing_project_is_named(self):
        self.refuse("absent.yaml", "edit", "absent.yaml", "--screenshot", "shot.png")


class Options(ProgramTest):
    def test_wrong_options_are_refused_before_qt_starts(self):
        self.refuse("--steps needs a whole number", "edit", XOR, "--steps", "many")
        self.refuse("Did you mean 'light'", "edit", XOR, "--theme", "ligth")
        self.refuse("would overwrite the project", "edit", XOR, "--screenshot", XOR)
        self.refuse("nowhere", "edit", XOR, "--screenshot", "nowhere/shot.png")
