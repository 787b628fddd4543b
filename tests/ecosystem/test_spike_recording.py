"""Spikes as the command line writes them and Python returns them, beside the pattern that a formula gives."""

import os
import re
import resource
import shutil
import signal
import time
from subprocess import DEVNULL, Popen

import numpy as np
import pandas as pd
from program import CPU, GRAPH, PROGRAM, RESIDENT, ProgramTest, call, cpu_and

import ganglion

PROJECT = """format: 1
steps: 300
nodes:
  line:
    type: Equations
    code: |
      y = (arange(70)[None, :] * 3 + step) % 11 == 0
      level = y + (step == 7) / 4
    outputs: [y, level]
  "grid, 2":
    type: Equations
    code: |
      y = (reshape(arange(15), [3, 5]) + step) % 17 == 0
    outputs: [y]
  quiet: {type: Constant, value: [[0, 0]]}
"""
LINE, GRID = "line.y", "grid, 2.y"
FORMATS = ("spikes.npz", "spikes.csv")


def line_spikes(first, last):
    steps, neurons = np.nonzero((np.arange(70) * 3 + np.arange(first - 1, last)[:, None]) % 11 == 0)
    return pd.DataFrame({"step": steps + first, "neuron": neurons})


def grid_spikes(last):
    steps, rows, neurons = np.nonzero((np.arange(15).reshape(3, 5) + np.arange(last)[:, None, None]) % 17 == 0)
    return pd.DataFrame({"step": steps + 1, "neuron": neurons, "row": rows})


class SpikeTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.project = self.write("project.yaml", PROJECT)

    def assert_table(self, actual, wanted):
        pd.testing.assert_frame_equal(actual, wanted.reset_index(drop=True), check_dtype=False)


class Files(SpikeTest):
    def words(self, name, *more, blocks=(LINE,)):
        return ["run", self.project, *(f"--spikes={block}" for block in blocks), "--spike-log", name, *more]

    def table(self, name):
        if name.endswith(".csv"):
            return pd.read_csv(self.folder / name)
        with np.load(self.folder / name) as arrays:
            return pd.DataFrame(dict(arrays))

    def start_endless(self, name, *more):
        (self.folder / "run.safetensors").unlink(missing_ok=True)
        words = self.words(name, *CPU, "--steps=1e12", "--save=run.safetensors", "--keep=1", *more)
        process = Popen([PROGRAM, *map(str, words)], cwd=self.folder, stdout=DEVNULL, stderr=DEVNULL)
        self.addCleanup(process.kill)
        while not (self.folder / "run.safetensors").exists():
            self.assertIsNone(process.poll())
            time.sleep(0.002)
        return process

    def saved_step(self):
        return self.result(self.project, "--resume=run.safetensors", "--steps=0")["steps"]

    def test_a_file_holds_every_spike(self):
        for backend in cpu_and(GRAPH, RESIDENT):
            for name in FORMATS:
                self.succeed(*self.words(name, *backend))
                self.assert_table(self.table(name), line_spikes(1, 300))
        self.assertEqual(sorted(os.listdir(self.folder)), ["project.yaml", "spikes.csv", "spikes.npz"])

    def test_a_batch_and_several_blocks_add_columns_also_after_a_resume(self):
        for name, labels in zip(FORMATS, [(0, 1), (GRID, LINE)], strict=True):
            self.succeed(*self.words(name, "--steps=100", "--save=run.safetensors", blocks=(GRID, LINE)))
            self.succeed(*self.words(name, "--resume=run.safetensors", blocks=(GRID, LINE)))
            parts = [grid_spikes(300).assign(block=labels[0]), line_spikes(1, 300).assign(row=0, block=labels[1])]
            self.assert_table(self.table(name), pd.concat(parts).sort_values("step", kind="stable"))

    def test_spikes_are_counted_without_a_file_and_beside_a_log(self):
        words = (self.project, "--spikes", LINE, "--spikes=quiet.output", "--track", LINE, "--log=log.csv")
        count = len(line_spikes(1, 300))
        self.assertEqual(self.result(*words)["spikes"], {LINE: count, "quiet.output": 0})
        self.assertIn(f"Recorded {count:,} spikes of {LINE}", self.succeed("run", *words).stdout)
        self.assertEqual(self.table("log.csv").drop(columns="step").to_numpy().sum(), count)

    def test_silence_gives_an_empty_table(self):
        for name in FORMATS:
            self.succeed(*self.words(name, blocks=["quiet.output"]))
            self.assertEqual((list(self.table(name).columns), len(self.table(name))), (["step", "neuron"], 0))

    def test_an_earlier_checkpoint_repeats_no_spike(self):
        self.succeed("run", self.project, "--steps=120", "--save=run.safetensors")
        for name in FORMATS:
            self.succeed(*self.words(name))
            self.succeed(*self.words(name, "--resume=run.safetensors", "--steps=0"))
            self.assert_table(self.table(name), line_spikes(1, 300))
            self.succeed(*self.words(name, "--resume=run.safetensors", "--steps=50"))
            self.assert_table(self.table(name), line_spikes(1, 170))

    def test_a_gap_and_another_subject_are_refused(self):
        self.succeed("run", self.project, "--steps=120", "--save=run.safetensors")
        for name in FORMATS:
            for cause, words in [
                ("would leave a gap", self.words(name, "--steps=119")),
                ("with the seed 5", self.words(name, "--seed=5")),
                ("it holds the spikes of quiet.output", self.words(name, blocks=["quiet.output"])),
            ]:
                self.succeed(*words)
                before = (self.folder / name).read_bytes()
                self.refuse(cause, *self.words(name, "--resume=run.safetensors"))
                self.assertEqual((self.folder / name).read_bytes(), before)

    def test_a_copy_goes_on_too(self):
        for name in FORMATS:
            self.succeed(*self.words(name, "--steps=120", "--save=run.safetensors"))
            shutil.copyfile(self.folder / name, self.folder / f"copy-{name}")
            self.succeed(*self.words(f"copy-{name}", "--resume=run.safetensors"))
            self.assert_table(self.table(f"copy-{name}"), line_spikes(1, 300))

    def test_a_copied_table_must_be_in_order_and_reach_the_checkpoint(self):
        self.succeed("run", self.project, "--steps=120", "--save=run.safetensors")
        for name, cause, table in [
            ("short.csv", "its last spike is in step 119", line_spikes(1, 119)),
            ("sorted.csv", "is not as Ganglion wrote it", line_spikes(1, 300).sort_values("neuron")),
        ]:
            table.to_csv(self.folder / name, index=False)
            self.refuse(cause, *self.words(name, "--resume=run.safetensors"))

    def test_ctrl_c_leaves_a_whole_file(self):
        for name in FORMATS:
            process = self.start_endless(name, "--save-every=1000")
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(), -signal.SIGINT)
            self.assert_table(self.table(name), line_spikes(1, self.saved_step()))

    def test_a_killed_run_is_resumed_without_a_gap(self):
        for name in FORMATS:
            process = self.start_endless(name, "--save-every=20000")
            process.kill()
            process.wait()
            with open(self.folder / name.replace("npz", "npz.part"), "ab") as file:
                file.write(b"99")  # half a record
            self.succeed(*self.words(name, "--resume=run.safetensors", "--steps=10"))
            self.assert_table(self.table(name), line_spikes(1, self.saved_step() + 10))
            self.assertFalse((self.folder / "spikes.npz.part").exists())

    def test_a_failed_assertion_leaves_a_whole_file(self):
        more = "  early: {type: Expression, formula: step < 40}\n  check: {type: Assert, inputs: early}\n"
        self.write("project.yaml", PROJECT + more)
        for name in FORMATS:
            done = call(*self.words(name, "--save=run.safetensors"), cwd=self.folder)
            self.assertEqual(done.returncode, 1, done.stderr)
            self.assert_table(self.table(name), line_spikes(1, self.saved_step()))

    def test_a_value_that_is_no_spike_stops_the_run_and_the_file_before_it(self):
        for name in FORMATS:
            done = call(*self.words(name, blocks=["line.level"]), cwd=self.folder)
            self.assertEqual(done.returncode, 1)
            self.assertRegex(done.stderr, "'line.level'.*step 8")
            last = int(re.search(r"up to step ([0-7]) ", done.stderr)[1])
            self.assert_table(self.table(name), line_spikes(1, last))

    def test_a_full_disk_stops_the_run(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

        for name in FORMATS:
            done = call(*self.words(name, *CPU, "--steps=1e12"), cwd=self.folder, preexec_fn=limit)
            self.assertEqual(done.returncode, 1)
            self.assertIn("cannot write the spikes", done.stderr)
        written = self.table("spikes.csv")
        self.assert_table(written, line_spikes(1, written.step.max()))

    def test_no_file_of_the_users_is_lost(self):
        np.savez(self.folder / "mine.npz", step=[1], neuron=[2])
        self.write("mine.csv", "name,age\nAda,36\n")
        self.write("other.npz.part", "half a download")
        for name, kept in ("mine.npz", "mine.npz"), ("mine.csv", "mine.csv"), ("other.npz", "other.npz.part"):
            before = (self.folder / kept).read_bytes()
            self.refuse("will not replace", *self.words(name))
            self.assertEqual((self.folder / kept).read_bytes(), before)
        self.write("input.csv", "step,neuron\n1,2\n")
        self.succeed(*self.words("input.csv"))
        self.assertEqual((self.folder / "input.kept.csv").read_text(), "step,neuron\n1,2\n")

    def test_wrong_options_are_refused(self):
        self.refuse("needs --spikes", *self.words("spikes.csv", blocks=()))
        self.refuse("ends in .npz or .csv", *self.words("spikes.npy"))
        self.refuse("Did you mean", *self.words("spikes.csv", blocks=["line.levl"]))
        self.refuse("a file of its own", *self.words("spikes.csv", "--track", LINE, "--log=spikes.csv"))
        self.refuse("cannot be recorded in a sweep", "sweep", self.project, "--repeats=2", "--spikes", LINE)
        self.assertEqual(os.listdir(self.folder), ["project.yaml"])


class Arrays(SpikeTest):
    def test_steps_count_on_from_call_to_call(self):
        for backend in cpu_and(GRAPH):
            simulation = ganglion.Simulation(self.project, device=backend[1])
            first = simulation.step(100, spikes=[GRID, "quiet.output"])
            self.assert_table(pd.DataFrame(first[GRID]), grid_spikes(100))
            self.assertEqual(first["quiet.output"]["step"].tolist(), [])
            simulation.step(20)
            last = simulation.run(spikes=LINE, track=GRID)
            self.assert_table(pd.DataFrame(last[LINE]), line_spikes(121, 300).assign(row=0))
            self.assertEqual(last[GRID].shape, (180, 3, 5))

    def test_a_simulation_outlasts_a_wrong_block(self):
        simulation = ganglion.Simulation(self.project, device="cpu")
        with self.assertRaisesRegex(ganglion.InputError, "both track and spikes"):
            simulation.step(spikes=LINE, track=LINE)
        with self.assertRaisesRegex(ganglion.InputError, "line.z"):
            simulation.step(spikes="line.z")
        with self.assertRaisesRegex(ganglion.Error, "'line.level'.*step 8"):
            simulation.step(20, spikes="line.level")
        done = simulation.steps_done
        spikes = simulation.step(30, spikes=LINE)[LINE]
        self.assert_table(pd.DataFrame(spikes), line_spikes(done + 1, done + 30).assign(row=0))


class Assigning(ProgramTest):
    def test_fixed_connections_are_refused_and_plastic_weights_take_effect(self):
        self.write("wires.csv", "pre,post\n0,0\n")
        for keys in "probability: 1", "file: wires.csv", "probability: 1, on_pre: output = weight":
            nodes = f"one: {{type: Constant, value: [[1]]}}, syn: {{type: Synapses, units: 1, {keys}, inputs: one}}"
            project = ganglion.Project.open(self.folder / self.write("p.yaml", f"format: 1\nnodes: {{{nodes}}}"))
            simulation = ganglion.Simulation(project, device="cpu")
            is_plastic = "on_pre" in keys
            for address in ["syn.delay"] if is_plastic else ["syn.delay", "syn.weights"]:
                with self.assertRaisesRegex(ganglion.InputError, "is fixed when a simulation is built"):
                    simulation[address] = [5]
        simulation["syn.weights"] = [5]
        simulation.step(2)
        self.assertEqual(simulation["syn.output"], [[5]])
