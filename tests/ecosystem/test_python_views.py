"""Blocks as views through DLPack, and tensors on a GPU as values. The tests on a GPU need PyTorch."""

import gc
import importlib
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
from numpy.testing import assert_array_equal
from program import PROGRAM, XOR, ProgramTest, is_gpu_required, needs_gpu

import ganglion

WEIGHTS = "net/out.weights"
EXECUTORS = "stepwise", "graph", "resident"
MOCK = Path(PROGRAM).parents[1] / "tests/cuda/libmock_cuda.so"

ON_THE_MOCK = """
import sys, ganglion, test_python_views as tests
simulation = ganglion.Simulation(tests.doubling(), device="cuda", executor="stepwise")
other = ganglion.Simulation(tests.doubling(), device=sys.argv[1])
simulation["given.output"] = [[1, 2, 3], [4, 5, 6]]
view = simulation.view("given.output")
assert view.__dlpack_device__() == (2, 0)
for action in "other['given.output'] = view", "simulation.step()", "del view; simulation.step()", "simulation.step()":
    print("mock sharing: next", file=sys.stderr, flush=True)
    exec(action)
assert other["given.output"].sum() == 21
"""


def doubling(shape=(2, 3)):
    project = ganglion.Project()
    project.add("given", "Constant", value=0, shape=list(shape))
    project.add("twice", "Expression", formula="2 * x", inputs="given")
    return project


def convolutions(precision):
    project = ganglion.Project(seed=1, precision=precision)
    project.add("data", "Dataset", random_rows=256, shape=[16, 16, 16], random_classes=4, batch=64)
    project.add("net", "Network", rate=0.01)
    project.add("net/first", "Convolution", filters=32, size=3, padding=1, activation="relu", inputs="data")
    project.add("net/second", "Convolution", filters=32, size=3, padding=1, activation="relu", inputs="first")
    project.add("net/out", "Dense", units=4, inputs="second")
    project.add("net/loss", "Loss", kind="softmax_cross_entropy", inputs=["out", "data.targets"])
    return project


class ViewTest(ProgramTest):
    def assert_views_follow(self, simulation, take, to_host):
        views = {address: take(simulation.view(address)) for address in simulation}
        for tracked in (), "net/loss.value", ():  # a new one plans the step again
            before = to_host(views[WEIGHTS]).copy()
            simulation.step(3, track=tracked)
            seen = {address: to_host(view).copy() for address, view in views.items()}
            self.assertFalse(np.array_equal(seen[WEIGHTS], before))
            for address, values in seen.items():
                self.assertEqual(values.shape, simulation.blocks[address])
                assert_array_equal(values.astype(np.float32), simulation[address], address)


class OnTheCpu(ViewTest):
    def test_a_view_follows_the_steps(self):
        for project in XOR, convolutions("bf16"):
            simulation = ganglion.Simulation(project, device="cpu")
            self.assert_views_follow(simulation, np.from_dlpack, np.asarray)
        position = np.from_dlpack(simulation.view("data.position"))
        self.assertEqual((position.dtype, position.item(), position.flags.writeable), (np.int64, 9 * 64, False))

    def test_a_working_block_must_be_observed(self):
        simulation = ganglion.Simulation(XOR, device="cpu")
        self.assertRaisesRegex(ganglion.InputError, "observe it", simulation.view, "net/out.bias_delta")
        self.assertRaisesRegex(ganglion.InputError, "own rows", simulation.view, "data.all_features")
        simulation.observe("net/out.bias_delta")
        simulation.step()
        self.assert_views_follow(simulation, np.from_dlpack, np.asarray)
        self.assertTrue(np.from_dlpack(simulation.view("net/out.bias_delta")).any())

    def test_a_view_outlives_its_simulation(self):
        simulation = ganglion.Simulation(doubling((1000, 1000)), device="cpu")
        simulation["given.output"] = 3
        simulation.step()
        twice = np.from_dlpack(simulation.view("twice.output"))
        del simulation
        gc.collect()
        self.assertEqual((twice.min(), twice.max()), (6, 6))

    def test_blocks_do_not_move_from_under_a_view(self):
        simulation = ganglion.Simulation(XOR, device="cpu")
        simulation.step(5)
        simulation.save(saved := self.folder / "run.safetensors")
        earlier, row = simulation[WEIGHTS], np.from_dlpack(simulation.view(WEIGHTS))[0]
        simulation.step(5)
        self.assertRaisesRegex(ganglion.InputError, f"resume while a view of '{WEIGHTS}'", simulation.resume, saved)
        self.assertRaisesRegex(ganglion.InputError, "a view", simulation.set, "data.values", np.eye(4, 2))
        self.assertEqual(pickle.loads(pickle.dumps(simulation)).steps_done, 10)
        simulation.load(saved)
        assert_array_equal(row, earlier[0])
        del row
        simulation.resume(saved)
        self.assertEqual(simulation.steps_done, 5)
        self.assertRaisesRegex(ganglion.InputError, "run a step first", simulation.view, "net/out.output")

    def test_on_a_mock_gpu_the_engine_waits_until_a_view_has_gone(self):
        if not MOCK.exists():
            self.skipTest("this build has no mock of a GPU")
        for device in "cuda", "cpu":
            words = [sys.executable, "-B", "-c", ON_THE_MOCK, device]
            environment = os.environ | {"LD_PRELOAD": str(MOCK)}
            done = subprocess.run(words, env=environment, capture_output=True, text=True, check=False)
            self.assertEqual(done.returncode, 0, done.stderr)
            events = " ".join(line.split()[-1] for line in done.stderr.splitlines() if line.startswith("mock sharing"))
            assigning, viewed, dropped, later = (part.split() for part in events.split("next")[1:])
            self.assertEqual(
                (assigning, set(viewed), dropped, later), (["wait", "copy", "wait"], {"wait"}, ["wait"], [])
            )


class OnTheGpu(ViewTest):
    def library(self, name):
        try:
            return importlib.import_module(name)
        except ImportError:
            if is_gpu_required() and name == "torch":
                raise
            self.skipTest(f"{name} is not installed")

    @needs_gpu
    def test_a_view_follows_the_steps_on_every_executor(self):
        torch = self.library("torch")
        cases = [(XOR, executor) for executor in EXECUTORS]
        for project, executor in cases + [(convolutions(precision), "graph") for precision in ("fp32", "bf16")]:
            with self.subTest(executor):
                simulation = ganglion.Simulation(project, device="cuda", executor=executor)
                self.assert_views_follow(simulation, torch.from_dlpack, lambda tensor: tensor.cpu().numpy())
                first, second = (torch.from_dlpack(simulation.view(WEIGHTS)) for _ in range(2))
                self.assertEqual((first.is_cuda, first.data_ptr()), (True, second.data_ptr()))

    @needs_gpu
    def test_work_on_other_streams_comes_first(self):
        torch = self.library("torch")
        for executor in EXECUTORS:
            simulation = ganglion.Simulation(doubling(), device="cuda", executor=executor)
            given, kept = torch.zeros(2, 3, device="cuda"), torch.zeros(2, 3, device="cuda")
            simulation.step()
            for value in 1, 2:  # the first loads kernels, which waits by itself
                with self.subTest(executor), torch.cuda.stream(torch.cuda.Stream()):
                    torch.cuda._sleep(10**8)
                    simulation["given.output"] = given.fill_(value)
                    twice = torch.from_dlpack(simulation.view("twice.output"))
                    torch.cuda._sleep(10**8)
                    kept.copy_(twice)
                    del twice
                    simulation.step()
                    self.assertEqual(kept.unique().tolist(), [2 * (value - 1)])
                    self.assertTrue((simulation["twice.output"] == 2 * value).all())

    @needs_gpu
    def test_a_view_outlives_its_simulation(self):
        torch = self.library("torch")
        simulation = ganglion.Simulation(doubling((1000, 1000)), device="cuda")
        simulation["given.output"] = 3
        simulation.step()
        twice = torch.from_dlpack(simulation.view("twice.output"))
        del simulation
        gc.collect()
        ganglion.Simulation(doubling((1000, 1000)), device="cuda").step()
        self.assertEqual(twice.unique().tolist(), [6])

    @needs_gpu
    def test_tensors_of_any_kind_are_assigned(self):
        torch = self.library("torch")
        counted = torch.arange(6.0, device="cuda").reshape(2, 3)
        for device in "cuda", "cpu":
            simulation = ganglion.Simulation(doubling(), device=device)
            strided, learning = counted.T.contiguous().T, counted.clone().requires_grad_()
            for tensor in (
                counted[None],
                strided,
                learning,
                counted.bfloat16(),
                counted.long(),
                counted > 2,
                counted[1, 1],
            ):
                simulation["given.output"] = -1
                simulation["given.output"] = tensor
                simulation.step()
                wanted = (2 * tensor.detach().float()).expand(1, 2, 3)[0]
                assert_array_equal(simulation["twice.output"], wanted.cpu().numpy())
            self.assertRaisesRegex(
                ganglion.InputError, "has the shape", simulation.__setitem__, "given.output", counted.T
            )
            self.assertRaisesRegex(ganglion.InputError, "anew", simulation.__setitem__, "twice.output", counted)
        simulation = ganglion.Simulation(XOR, device="cuda")
        simulation[WEIGHTS] = ones = torch.ones(simulation.blocks[WEIGHTS], device="cuda")
        self.assertRaisesRegex(ganglion.InputError, "finite", simulation.__setitem__, WEIGHTS, ones / 0)
        self.assertTrue((simulation[WEIGHTS] == 1).all())

    def assert_works_with(self, library):
        simulation = ganglion.Simulation(doubling(), device="cuda")
        for value in 1, 2:
            simulation["given.output"] = value * library.arange(6).reshape(3, 2).T
            simulation.step()
            twice = library.from_dlpack(simulation.view("twice.output"))
            self.assertEqual((twice.__dlpack_device__()[0], twice[0].tolist()), (2, [0, 4 * value, 8 * value]))
        simulation = ganglion.Simulation(XOR, device="cuda")
        simulation.step()
        assert_array_equal(simulation.predict(library.eye(2)), simulation.predict(np.eye(2)))

    @needs_gpu
    def test_cupy(self):
        self.assert_works_with(self.library("cupy"))

    @needs_gpu
    def test_jax(self):
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        self.assert_works_with(self.library("jax.numpy"))

    @needs_gpu
    def test_every_executor_picks_the_rows_of_a_split_array(self):
        for dtype in np.float32, np.uint8:
            project = ganglion.Project(seed=1)
            rows = np.arange(200, dtype=dtype).reshape(50, 4)
            project.add("data", "Dataset", values=rows, target_values=rows[:, 0], held_out=0.2, validation=0.2, batch=8)
            wanted = ganglion.Simulation(project, device="cpu").step(9, track="data.features")["data.features"]
            for executor in EXECUTORS:
                simulation = ganglion.Simulation(project, device="cuda", executor=executor)
                assert_array_equal(simulation.step(9, track="data.features")["data.features"], wanted)
