import os
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd
from models import ModelTest, in_runtime
from numpy.testing import assert_array_equal
from program import ROOT, XOR

import ganglion

ENDLESS = 10**14


def on_cpu(project):
    return ganglion.Simulation(project, device="cpu")


def with_function(function):
    project = ganglion.Project()
    project.define("Mine", function, inputs=["x"], outputs={"output": (1, 2)})
    project.add("source", "Expression", formula="step")
    project.add("mine", "Mine", inputs="source")
    return project


class Python(ModelTest):
    def test_a_run_equals_the_command_line(self):
        project = ganglion.Project.open(ganglion.SAMPLES / "xor.yaml")
        project.set("net.rate", 0.02)
        simulation = on_cpu(project)
        losses = simulation.run(track="net/loss.value")["net/loss.value"]
        weights, loss = self.arrays(["net/out.weights", "net/loss.value"], XOR, "--set=net.rate=0.02")
        assert_array_equal(simulation["net/out.weights"], weights)
        self.assertEqual((len(losses), losses[-1].item(), simulation.steps_done), (500, loss.item(), 500))
        self.assertEqual(simulation.evaluate()["net/loss.accuracy"], 1)

    def test_a_built_project_is_saved_as_an_ordinary_file(self):
        project = ganglion.Project(seed=3, steps=200)
        rows = self.noise(16, 2)
        project.add("data", "Dataset", values=rows, target_values=rows @ np.float32([[2], [-1]]), batch=16)
        project.add("net", "Network", rate=0.5)
        project.add("net/no", "Dense", units=1, use_bias=False, inputs="data")
        project.add("net/loss", "Loss", inputs={"input": "no", "target": "data.targets"})
        project.save(self.folder / "built.yaml")
        self.assert_close(self.arrays(["net/no.weights"], "built.yaml")[0], np.float32([[2, -1]]))

    def test_a_constant_that_sizes_nothing_changes_during_a_run(self):
        cell = "format: 1\nconstants: {n: 2, tau: 1, first: 3}\nweights: {w: {shape: [n], start: first}}\n"
        path = self.write("cell.yaml", cell + "code: y = w * exp(-1 / tau)\noutputs: [y]")
        group = "format: 1\nconstants: {half: 1}\nnodes: {cell: {type: cell.yaml, tau: 2 * half}}\noutputs: [cell]"
        project = ganglion.Project()
        project.add("cell", str(path))
        project.add("group", str(self.write("group.yaml", group)))
        project.add("plain", "Equations", constants={"k": 0}, code="y = k + 1", outputs=["y"])
        simulation = on_cpu(project)
        for address, value, block, wanted in [
            ("cell.tau", 2, "cell.y", 3 * np.exp(-1 / 2)),
            ("cell.constants.tau", 4, "cell.y", 3 * np.exp(-1 / 4)),
            ("group.half", 4, "group.cell", 3 * np.exp(-1 / 8)),
            ("plain.constants.k", 5, "plain.y", 6),
        ]:
            simulation.set(address, value)
            simulation.step(1)
            self.assertAlmostEqual(simulation[block].flat[0], wanted, 6)
        for address in ("cell.n", "cell.first"):
            self.assertRaisesRegex(ganglion.InputError, "can change during a run", simulation.set, address, 5)
        self.write("cell.yaml", cell + "code: y = w * tau\noutputs: [y]")
        self.assertRaisesRegex(ganglion.InputError, "has changed since", simulation.set, "cell.tau", 5)

    def test_a_function_may_take_the_name_of_a_shipped_type(self):
        project = ganglion.Project()
        project.define("KMeans", lambda: [[7]], outputs={"output": (1, 1)})
        project.add("mine", "KMeans")
        self.assertEqual(on_cpu(project).step(1, track="mine.output")["mine.output"].item(), 7)

    def test_frames_and_tensors_are_taken_by_their_values(self):
        class Tensor:
            """Like PyTorch's, it gives its values only once it is detached."""

            def __init__(self, values, is_detached=False):
                self.values, self.is_detached = values, is_detached

            def __array__(self, *_, **__):
                assert self.is_detached
                return self.values

            def detach(self):
                return Tensor(self.values, is_detached=True)

            def cpu(self):
                return self

            def is_floating_point(self):
                return False

        rows = 100 + np.arange(12.0).reshape(4, 3)
        mixed = pd.DataFrame({"a": [1, 2, 3, 4], "b": [True, False, True, False], "c": pd.array([1, 2, 3, 4], "Int64")})
        for values, wanted in ((pd.DataFrame(rows), rows), (Tensor(rows), rows), (mixed, mixed.to_numpy(float))):
            project = ganglion.Project()
            project.add(
                "data",
                "Dataset",
                values=values,
                target_values=pd.Series([5, 6, 7, 8], index=[3, 2, 1, 0]),
                batch=4,
                shuffle=False,
            )
            project.add("held", "Constant", shape=[4, 3])
            simulation = on_cpu(project)
            simulation["held.output"] = values
            simulation.step()
            assert_array_equal(simulation["data.features"], wanted)
            assert_array_equal(simulation["held.output"], wanted)
            assert_array_equal(simulation["data.targets"].ravel(), [5, 6, 7, 8])
        with self.assertRaisesRegex(ganglion.InputError, "dates"):
            project.set("data.values", pd.Series(pd.date_range("2020-01-01", periods=4)))

    def test_a_frames_columns_keep_their_names(self):
        frame = pd.DataFrame(self.noise(16, 2), columns=["age", "pay"])
        other_order = frame[["pay", "age"]]

        def made(values, test_values):
            project = ganglion.Project(steps=300)
            targets = 2 * frame["age"] - frame["pay"]
            project.add("data", "Dataset", values=values, target_values=targets, batch=16)
            project.set("data.test_values", test_values + 1)
            project.set("data.test_target_values", targets + 1)
            project.add("net", "Network", rate=0.5)
            project.add("net/out", "Dense", units=1, inputs="data")
            project.add("net/loss", "Loss", inputs=["out", "data.targets"])
            return project

        made(frame, frame).save(self.folder / "p.yaml")
        self.succeed("run", "p.yaml", "--save", "w")
        self.write("new.csv", "pay,age\n1,3\n")
        self.assertAlmostEqual(float(self.succeed("predict", "p.yaml", "--load=w", "new.csv").stdout.split()[1]), 5, 3)
        self.assertEqual(on_cpu(made(frame, other_order)).evaluate(), on_cpu(made(frame, frame)).evaluate())
        with self.assertRaisesRegex(ganglion.InputError, r"'test_values' has the columns \[pay, age\]"):
            listed = made(frame, frame)
            listed.set("data.values", frame.to_dict("list"))
            listed.set("data.test_values", other_order.to_dict("list"))
            listed.check()
        simulation = on_cpu(made(other_order, other_order))
        with self.assertWarnsRegex(UserWarning, "columns") as caught:
            simulation.load(self.folder / "w")
        self.assertEqual(caught.filename, __file__)
        with self.assertRaisesRegex(ganglion.InputError, r"had the columns \[age, pay\]"):
            simulation.evaluate()

    def test_gymnasiums_actions_are_rounded_and_count_from_its_start(self):
        class Echo(gymnasium.Env):
            observation_space = gymnasium.spaces.Box(-9, 9, (2,))

            def __init__(self, space):
                self.action_space = space

            def reset(self, **_):
                return np.zeros(2, np.float32), {}

            def step(self, action):
                return np.full(2, action, np.float32), 0, False, False, {}

        def seen(space, action):
            project = ganglion.Project()
            ganglion.define_gymnasium(project, "Gym", Echo(space))
            project.add("action", "Constant", value=[action])
            project.add("world", "Gym", inputs="action")
            return on_cpu(project).step(2, track="world.observation")["world.observation"][-1, 0].tolist()

        spaces = gymnasium.spaces
        self.assertEqual(seen(spaces.Discrete(3, start=-1), [0]), [-1, -1])
        self.assertEqual(seen(spaces.Discrete(3), [1.9999]), [2, 2])
        self.assertEqual(seen(spaces.MultiDiscrete([3, 3], start=[-1, 5]), [0.2, 1.8]), [-1, 7])
        self.assertEqual(seen(spaces.MultiBinary(2), [0.9, 0.1]), [1, 0])
        self.assertEqual(seen(spaces.Box(-3, 3, (2,)), [0.25, -1.5]), [0.25, -1.5])
        with self.assertRaisesRegex(ganglion.InputError, "lies outside"):
            seen(spaces.Discrete(3), [3])

    def test_weights_that_diverged_are_used_for_nothing(self):
        project = ganglion.Project.open(XOR)
        project.set("net.optimizer", "sgd")
        project.set("net/loss.kind", "squared")
        project.set("net.rate", 1e6)
        simulation = on_cpu(project)
        for act in (
            simulation.run,
            simulation.evaluate,
            lambda: simulation.export_onnx(self.folder / "a"),
            lambda: simulation.save(self.folder / "a"),
        ):
            with self.assertRaisesRegex(ganglion.Error, "not finite"):
                act()
        self.assertFalse(np.isfinite(simulation["net/out.weights"]).all())
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_an_export_takes_trained_weights_and_replaces_only_a_model(self):
        simulation = on_cpu(XOR)
        with self.assertRaisesRegex(ganglion.InputError, "untrained"):
            simulation.export_onnx(self.folder / "m.onnx")
        simulation.step()
        simulation.save(self.folder / "run")
        with self.assertRaisesRegex(ganglion.InputError, "not an ONNX model"):
            simulation.export_onnx(self.folder / "run")
        for _ in range(2):
            simulation.step()
            simulation.export_onnx(self.folder / "m.onnx")
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["m.onnx", "run"])
        ganglion.import_model(self.folder / "m.onnx", self.folder / "p.yaml")
        edited = (self.folder / "p.yaml").read_text() + "# mine\n"
        self.write("p.yaml", edited)
        with self.assertWarnsRegex(UserWarning, "p.kept.yaml"):
            ganglion.import_model(self.folder / "m.onnx", self.folder / "p.yaml")
        self.assertEqual((self.folder / "p.kept.yaml").read_text(), edited)

    def test_a_checkpoint_holds_a_groups_file_as_it_was_at_the_start(self):
        group = "format: 1\nnodes:\n  level: {type: Constant, value: %s}\n"
        self.write("group.yaml", group % 5)
        simulation = on_cpu(self.write("p.yaml", "format: 1\nnodes:\n  part: {type: Group, file: group.yaml}\n"))
        self.write("group.yaml", group % 6)
        simulation.save(self.folder / "run")
        self.assertIn(b"value: 5", (self.folder / "run").read_bytes())

    def test_blocks_are_written_and_gradients_observed(self):
        simulation = on_cpu(XOR)
        simulation["net/out.weights"] = 0
        simulation["net/out.bias"] = [2]
        simulation.set("net.rate", 0)
        simulation.observe("net/out.bias_delta")
        simulation.step(3)
        assert_array_equal(simulation["net/out.output"], np.full((4, 1), 2))
        self.assertAlmostEqual(simulation["net/out.bias_delta"].item(), 1 / (1 + np.exp(-2)) - 0.5, places=5)

    def test_a_resumed_run_goes_on_exactly(self):
        first, second = on_cpu(XOR), on_cpu(XOR)
        first.step(30)
        first.save(self.folder / "a.safetensors")
        second.resume(self.folder / "a.safetensors")
        for simulation in (first, second):
            simulation.run()
        assert_array_equal(first["net/hidden.weights"], second["net/hidden.weights"])

    def test_mistakes_name_their_causes_and_leave_the_simulation_whole(self):
        simulation = on_cpu(XOR)
        for message, mistake in (
            ("net/out", lambda: simulation["net/otu.weights"]),
            (r"shape \[1, 8\]", lambda: simulation.__setitem__("net/out.weights", [1, 2])),
            ("finite", lambda: simulation.__setitem__("net/out.bias", np.nan)),
            ("change during a run", lambda: simulation.set("net/hidden.units", 3)),
            ("fast", lambda: simulation.set("net.rate", "fast")),
            ("nowhere", lambda: simulation.step(track="nowhere.output")),
            ("absent", lambda: simulation.resume(self.folder / "absent")),
            ("absent", lambda: ganglion.Project.open(self.folder / "absent")),
            ("abacus", lambda: ganglion.Simulation(XOR, device="abacus")),
        ):
            with self.subTest(message), self.assertRaisesRegex(ganglion.InputError, message):
                mistake()
        simulation.run()
        assert_array_equal(simulation["net/out.weights"], self.arrays(["net/out.weights"], XOR)[0])

    def test_a_function_is_a_node(self):
        simulation = on_cpu(with_function(lambda x: [x.item(), x.item() ** 2]))
        tracked = simulation.step(4, track=["source.output", "mine.output"])
        assert_array_equal(tracked["mine.output"][:, 0], tracked["source.output"] ** [1, 2])

    def test_a_functions_exception_reaches_the_caller(self):
        simulation = on_cpu(with_function(lambda x: [0, 1 / (3 - x.item())]))
        with self.assertRaises(ZeroDivisionError):
            simulation.step(10)
        self.assertEqual(simulation.steps_done, 3)
        with self.assertRaisesRegex(ganglion.InputError, "Mine.output"):
            on_cpu(with_function(lambda x: [1, 2, 3])).step()

    # Only another thread can end these runs, so they show that it gets the GIL.
    def test_ctrl_c_ends_a_run_between_two_steps(self):
        for project in (XOR, with_function(lambda x: [0, 0])):
            simulation = on_cpu(project)

            def interrupt(running=simulation):
                while running.steps_done == 0:
                    time.sleep(0.01)
                os.kill(os.getpid(), signal.SIGINT)

            usual = signal.signal(signal.SIGINT, signal.default_int_handler)
            self.addCleanup(signal.signal, signal.SIGINT, usual)
            with self.assertRaises(KeyboardInterrupt):
                threading.Thread(target=interrupt).start()
                simulation.step(ENDLESS)
            done = simulation.steps_done
            simulation.step(2)
            self.assertEqual(simulation.steps_done, done + 2)

    def test_gymnasiums_environment_is_a_world(self):
        project = ganglion.Project()
        ganglion.define_gymnasium(project, "Gym", gymnasium.make("CartPole-v1"), seed=5)
        project.add("action", "Constant", value=1, shape=[1, 1])
        project.add("world", "Gym", inputs="action")
        seen = on_cpu(project).step(30, track=["world.observation", "world.done"])
        twin = gymnasium.make("CartPole-v1")
        expected, is_over = [twin.reset(seed=5)[0]], False
        while len(expected) < 30:
            observation, _, is_over, *_ = (twin.reset()[0], 0, False) if is_over else twin.step(1)
            expected.append(observation)
        assert_array_equal(seen["world.observation"][:, 0], expected)
        self.assertGreater(seen["world.done"].sum(), 1)
        again = on_cpu(project).step(30, track="world.observation")
        assert_array_equal(again["world.observation"], seen["world.observation"])

    def test_a_vector_environment_equals_its_copies(self):
        def seen(environments, action):
            project = ganglion.Project()
            ganglion.define_gymnasium(project, "Gym", environments, seed=5)
            project.add("action", "Constant", value=action)
            project.add("world", "Gym", inputs="action")
            blocks = [f"world.{name}" for name in ("observation", "reward", "done", "terminal", "start")]
            return [on_cpu(project).step(40, track=blocks) for _ in range(2)][-1]

        for name, options in ("CartPole-v1", {}), ("Pendulum-v1", {"max_episode_steps": 9}), ("Blackjack-v1", {}):
            ours = seen(gymnasium.make_vec(name, 3, "sync", **options), [[0], [1], [1]])
            for block, values in seen([gymnasium.make(name, **options) for _ in range(3)], [[0], [1], [1]]).items():
                assert_array_equal(ours[block], values, f"{name} {block}")
            self.assertGreater(ours["world.start"].sum(), 6)
        native = seen(gymnasium.make_vec("CartPole-v1", 2, "vector_entry_point"), [[0], [1]])
        assert_array_equal(native["world.start"][1:], native["world.done"][:-1])
        other = gymnasium.make_vec("CartPole-v1", 2, "sync", vector_kwargs={"autoreset_mode": "SameStep"})
        self.assertRaisesRegex(ganglion.InputError, "NEXT_STEP", seen, other, [[0], [1]])

    def test_the_doctor_finds_libraries_where_pip_puts_them(self):
        def doctor(**variables):
            own = {name: value for name, value in os.environ.items() if name != "GANGLION_NVIDIA_WHEELS"}
            words = [sys.executable, "-m", "ganglion", "doctor"]
            return subprocess.check_output(words, text=True, env=own | {"CUDA_VISIBLE_DEVICES": ""} | variables)

        shown = doctor()
        self.assertRegex(shown, r"\nCPU +found .*\nGPU +missing .*\n +Projects run on the CPU")
        if not (found := re.search(r"\ncuBLAS +found +(/.*)", shown)):
            self.skipTest("there is no cuBLAS")
        wheel = self.folder / "nvidia/cublas/lib"
        wheel.mkdir(parents=True)
        for library in Path(found[1]).parent.glob("libcublas*"):
            (wheel / library.name).symlink_to(library)
        path = f"{self.folder}:{os.environ.get('PYTHONPATH', '')}"
        self.assertIn(f"found    {wheel}/libcublas.so", doctor(PYTHONPATH=path))
        self.assertNotIn(str(wheel), doctor(PYTHONPATH=path, GANGLION_NVIDIA_WHEELS=""))

    def test_a_program_may_end_while_a_daemon_thread_steps(self):
        program = f"""import ganglion, threading
simulation = ganglion.Simulation({str(XOR)!r})
threading.Thread(target=simulation.step, args=[{ENDLESS}], daemon=True).start()
while simulation.steps_done == 0: pass"""
        self.assertEqual(subprocess.run([sys.executable, "-c", program], check=False).returncode, 0)

    def test_the_example_learns_in_gymnasium(self):
        example = ROOT / "examples/python/gymnasium_cartpole.py"
        shown = subprocess.check_output([sys.executable, example, "3000"], text=True)
        self.assertGreater(float(shown.split()[-1]), 30, "random play lasts 22 steps")

    def test_models_go_out_and_come_in(self):
        simulation = on_cpu(XOR)
        simulation.run()
        simulation.export_onnx(self.folder / "m.onnx")
        back = ganglion.import_model(self.folder / "m.onnx", self.folder / "back.yaml")
        rows = self.noise(1, 2)
        np.save(self.folder / "x.npy", rows)
        back.set("data.file", self.folder / "x.npy")
        ours = on_cpu(back).run(track="result.output")["result.output"]
        self.assertAlmostEqual(ours.item(), in_runtime(self.folder / "m.onnx", [rows])[0].item(), places=4)

    def test_the_module_is_the_command_too(self):
        shown = subprocess.check_output([sys.executable, "-m", "ganglion", "--version"], text=True)
        self.assertEqual(shown, f"ganglion {ganglion.__version__}\n")
