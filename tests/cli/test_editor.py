import os
import shutil
import struct
import subprocess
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


@unittest.skipUnless(Path(PROGRAM).with_name("ganglion-editor").exists(), "the editor was not built")
class Recordings(ProgramTest):
    def record(self, name, *words, project=XOR, status=0, **variables):
        done = call("edit", project, "--record", name, "--steps", 10, *words, cwd=self.folder, env=HEADLESS | variables)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr

    def test_a_gif_has_a_frame_for_every_few_steps(self):
        self.record("a.gif", "--observer", "Loss", "--every", 4, "--size", "300x200")
        gif = (self.folder / "a.gif").read_bytes()
        self.assertEqual((gif[:6], struct.unpack("<HH", gif[6:10])), (b"GIF89a", (300, 200)))
        self.assertEqual(gif.count(b"\x21\xf9\x04\x05\x05\x00\xff\x00"), 3)  # each frame's delay of 50 ms

    @unittest.skipUnless(shutil.which("ffprobe"), "ffmpeg is not installed")
    def test_a_video_of_the_window(self):
        self.record("./-a: $b.mp4", "--every", 5, "--size", "1001x601")
        words = "-v", "error", "-count_frames", "-show_entries", "stream=width,height,nb_read_frames", "-of", "csv=p=0"
        probed = subprocess.check_output(["ffprobe", *words, self.folder / "-a: $b.mp4"], text=True)
        self.assertEqual(probed.strip(), "1000,600,2")

    def test_no_file_is_lost(self):
        self.write("notes.gif", "my notes")
        self.assertIn("not a recording", self.record("notes.gif", status=2))
        self.assertEqual((self.folder / "notes.gif").read_text(), "my notes")
        self.write("cat.gif", "GIF89a of a cat")
        self.assertIn("kept as", self.record("cat.gif", "--observer", "Loss"))
        self.assertEqual((self.folder / "cat.kept.gif").read_text(), "GIF89a of a cat")

    def test_what_cannot_be_recorded_is_named(self):
        self.assertIn("needs the program ffmpeg", self.record("a.mp4", status=2, PATH=str(self.folder)))
        self.assertIn("Did you mean 'Loss'", self.record("a.gif", "--observer", "Los", status=2))
        self.assertIn(".gif, .mp4 or .webm", self.record("a.avi", status=2))
        self.assertIn("WIDTHxHEIGHT", self.record("a.gif", "--size", "big", status=2))
        self.assertEqual(list(self.folder.iterdir()), [])
        self.refuse("--record needs --steps", "edit", XOR, "--record", "a.gif")
        self.refuse("--every needs --record", "edit", XOR, "--every", 3)


class Options(ProgramTest):
    def test_wrong_options_are_refused_before_qt_starts(self):
        self.refuse("--steps needs a whole number", "edit", XOR, "--steps", "many")
        self.refuse("Did you mean 'light'", "edit", XOR, "--theme", "ligth")
        self.refuse("would overwrite the project", "edit", XOR, "--screenshot", XOR)
        self.refuse("nowhere", "edit", XOR, "--screenshot", "nowhere/shot.png")
