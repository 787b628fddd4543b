import contextlib
import csv
import gzip
import os
import pty
import struct
import subprocess
import unittest

from program import CPU, PROGRAM, ROOT, XOR, ProgramTest, call, why_no_gpu


class Run(ProgramTest):
    def test_json_has_the_documented_form(self):
        result = self.result(XOR, *CPU, "--steps", 3, "--print", "data.targets", "--evaluate")
        self.assertEqual((result["steps"], result["device"], result["executor"]), (3, "cpu", "cpu"))
        self.assertGreater(result["microseconds_per_step"], 0)
        self.assertEqual(result["blocks"], {"data.targets": {"shape": [4, 1], "values": [0, 1, 1, 0]}})
        self.assertEqual(
            set(result["evaluation"]),
            {f"net/loss.{name}" for name in ("value", "accuracy", "precision", "recall", "f1", "auc")},
        )

    def test_json_keeps_every_digit_and_has_no_nan(self):
        self.write("p.yaml", "format: 1\nnodes: {'a\"b': {type: Constant, value: [0.123456789, .nan, .inf]}}")
        values = self.values('a"b.output', "p.yaml", "--steps", 1)
        self.assertEqual(struct.pack("f", values[0]), struct.pack("f", 0.123456789))
        self.assertEqual(values[1:], [None, None])

    def test_reads_gzipped_idx_from_the_data_path(self):
        (self.folder / "sets").mkdir()
        self.write("sets/images.gz", gzip.compress(struct.pack(">4I4B", 0x803, 1, 2, 2, 0, 2, 4, 6)))
        self.write("p.yaml", "format: 1\nsteps: 1\nnodes: {data: {type: Dataset, file: images.gz, scale: 0.5}}")
        self.refuse("GANGLION_DATA", "run", "p.yaml")
        environment = os.environ | {"GANGLION_DATA": str(self.folder / "sets")}
        done = call("run", self.folder / "p.yaml", "--print", "data.features", env=environment)
        self.assertEqual(done.stdout.split(), ["data.features", "[1,", "1,", "2,", "2]", "0", "1", "2", "3"])

    def test_a_log_has_every_step_across_a_resume(self):
        track = ("--track", "net/loss.value", "--track", "net/out.output")
        self.result(XOR, "--steps", 30, *track, "--log", "whole.csv")
        self.result(XOR, "--steps", 10, *track, "--log", "parts.csv", "--save", "a")
        self.result(XOR, "--steps", 5, *track, "--log", "parts.csv", "--resume", "a")
        last = self.values("net/loss.value", XOR, "--steps", 20, *track, "--log", "parts.csv", "--resume", "a")
        text = (self.folder / "parts.csv").read_text()
        self.assertEqual(text, (self.folder / "whole.csv").read_text())
        header, *rows = csv.reader(text.splitlines())
        self.assertEqual(header[:3], ["step", "net/loss.value", "net/out.output[0]"])
        self.assertEqual([int(row[0]) for row in rows], list(range(1, 31)))
        self.assertEqual([float(rows[-1][1])], last)
        self.refuse("other columns", "run", XOR, "--resume", "a", "--log", "parts.csv")

    def test_a_name_in_a_log_is_no_formula(self):
        self.write("p.yaml", "format: 1\nsteps: 1\nnodes: {'=1+1': {type: Constant}}")
        self.result("p.yaml", "--track", "=1+1.output", "--log", "log.csv")
        self.assertEqual((self.folder / "log.csv").read_text(), "step,'=1+1.output\n1,0\n")

    def test_a_terminal_gets_a_bar_and_epochs(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        shown = b""
        with subprocess.Popen([PROGRAM, "run", XOR, "--steps", "9"], stderr=theirs, env=os.environ | {"TERM": "xterm"}):
            os.close(theirs)
            with contextlib.suppress(OSError):  # how a terminal ends
                while part := os.read(ours, 4096):
                    shown += part
        self.assertRegex(
            shown.decode(), r"(?s)Total +33.*\[#+ +\] +\d+% .* steps/s .* left  loss \d.*epoch 9  step 9  loss"
        )

    def test_mistakes_are_refused_before_the_run(self):
        project = self.write("p.yaml", XOR.read_text())
        for message, *words in (
            ("Did you mean '--steps'?", "--stpes", 3),
            ("whole number", "--steps", -1),
            ("Did you mean 'cuda'?", "--device", "cdua"),
            ("only on the device 'cuda'", "--device", "cpu", "--executor", "graph"),
            ("Did you mean 'rate'?", "--set", "net.rte=1"),
            ("Did you mean 'net/out'?", "--set", "net/ot.units=1"),
            ("ADDRESS=VALUE", "--set", "seed"),
            ("Did you mean 'net/out.bias'?", "--print", "net/out.bais"),
            ("there is no folder", "--save", "absent/a"),
            ("would replace the project", "--save", "p.yaml"),
            ("would replace a checkpoint", "--save", "a", "--log", "./a"),
            ("install a newer one", "--set", "format=2"),
        ):
            with self.subTest(words):
                self.refuse(message, "run", project, *words)
        self.refuse("has no test data", "run", ROOT / "projects/two-neurons.yaml", "--evaluate")
        self.refuse("absent.yaml: cannot open it", "run", "absent.yaml")
        self.refuse("Did you mean 'run'?", "rnu")

    @unittest.skipUnless(why_no_gpu(), "there is a GPU")
    def test_cuda_says_why_it_cannot_run(self):
        self.refuse("CUDA is not available: ", "run", XOR, "--device", "cuda")


class OtherCommands(ProgramTest):
    def test_check_shows_shapes_or_every_error(self):
        self.assertRegex(self.succeed("check", XOR).stdout, r"net/hidden +Dense +24 +\[4, 8\]")
        self.write("p.yaml", "format: 1\nnodes:\n  a: {type: Dens}\n  b: {type: Los}\n")
        self.refuse("Did you mean 'Dense'?\np.yaml:4: error: b:", "check", "p.yaml")

    def test_plan_shows_the_executor_and_what_is_fused(self):
        self.assertRegex(self.succeed("plan", XOR).stdout, r"(?s)executor cpu: a step is too small.*fused into.*Gemm")
        self.assertIn("none fused", self.succeed("plan", XOR, "--skip-pass", "fuse").stdout)

    def test_nodes_describes_a_type(self):
        self.assertIn("Dropout", self.succeed("nodes").stdout)
        self.assertRegex(self.succeed("nodes", "Dense").stdout, r"units +the number of outputs")
        self.refuse("Did you mean 'Dense'?", "nodes", "dens")

    def test_the_node_manual_is_current(self):
        self.assertEqual((ROOT / "docs/nodes.md").read_text(), self.succeed("nodes", "--markdown").stdout)
