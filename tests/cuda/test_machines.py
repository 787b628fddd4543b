"""Old drivers, missing libraries, and GPUs that are small or nearly full."""

import json
import os
import unittest
from pathlib import Path

from machine import BUILD, MAJOR, MOCKS, RELEASE, MockTest, dense, events
from program import CPU, GRAPH, RESIDENT, STEPWISE, XOR, call

TOOLKIT = "libnvrtc libcublas libcublasLt libcudnn"
LARGE = dense(512, 512, batch=512)
SMALL = dense(200, 100, batch=64)  # fused, it needs no cuBLAS
CONVOLUTION = """format: 1
steps: 1
nodes:
  data: {type: Dataset, random_rows: 32, shape: [64, 32, 32], batch: 32}
  maps: {type: Convolution, filters: 64, size: 3, padding: 1, inputs: data}
"""
RECURRENCE = """format: 1
steps: 1
nodes:
  data: {type: Dataset, random_rows: 4, shape: [9, 5], random_targets: [9, 256], batch: 4}
  net:
    type: Network
    nodes:
      cell: {type: LSTM, cells: 256, inputs: data}
      loss: {type: Loss, inputs: [cell, data.targets]}
"""


class Drivers(MockTest):
    def test_an_old_driver_is_named_with_the_version_that_is_needed(self):
        needed = "12.3" if MAJOR == 12 else f"{MAJOR}.0"
        message = f"the NVIDIA driver supports CUDA 11.4, and this program needs {needed} or later"
        project = self.write("p.yaml", LARGE)
        old = os.environ | {"LD_LIBRARY_PATH": str(MOCKS)}
        asked = call("run", project, "--device", "cuda", env=old)
        self.assertEqual(asked.returncode, 2)
        self.assertIn(message, asked.stderr)
        self.assertNotIn("no NVIDIA driver", asked.stderr)
        self.assertRegex(call("plan", project, env=old).stdout, f"^Device cpu.*{message}")

    def test_a_missing_driver_is_named(self):
        done = self.on_mock("run", XOR, "--device", "cuda", absent="libcuda", status=2)
        self.assertIn("no NVIDIA driver was found", done.stderr)

    def test_a_driver_that_refuses_the_ptx_is_explained_and_auto_takes_the_cpu(self):
        machine = {"driver": MAJOR * 1000 + 30, "module_error": 222}
        project = self.write("p.yaml", LARGE)
        error = self.on_mock("run", project, *STEPWISE, status=2, **machine).stderr
        self.assertRegex(error, f"supports CUDA {MAJOR}.3.*built with CUDA {RELEASE}; update the driver")
        self.assertRegex(self.on_mock("plan", project, **machine).stdout, "^Device cpu.*update the driver")

    def test_nvrtc_gives_ptx_only_to_a_gpu_that_is_newer_than_it(self):
        for architecture, form in (86, "machine code"), (89, "machine code"), (990, "PTX"):
            done = self.on_mock("run", XOR, "--steps", 1, *GRAPH, architecture=architecture)
            self.assertEqual(set(events(done, "module")), {"precompiled", form})


class Libraries(MockTest):
    def test_with_the_toolkit_auto_takes_the_gpu(self):
        self.assertRegex(self.on_mock("plan", self.write("p.yaml", LARGE)).stdout, r"^Device cuda \(Mock GPU\)")

    def test_without_cublas_auto_gives_the_result_of_the_cpu_and_says_why(self):
        for project, absent in (LARGE, TOOLKIT), (LARGE, "libcublas"), (SMALL, TOOLKIT):
            words = self.write("p.yaml", project), "--print", "net/out.bias"
            done = self.on_mock("run", *words, "--json", absent=absent)
            self.assertEqual(json.loads(done.stdout)["blocks"], self.result(*words, *CPU)["blocks"])
            self.assertRegex(self.on_mock("plan", words[0], absent=absent).stdout, "^Device cpu.*Mock GPU.*cuBLAS")

    def test_a_step_that_needs_no_cublas_does_not_load_it(self):
        project = self.write("p.yaml", SMALL)
        done = self.on_mock("plan", project)
        self.assertRegex(done.stdout, "^Device cuda")
        self.assertNotIn("libcublas", done.stderr)
        self.assertRegex(
            self.on_mock("plan", project, "--executor", "stepwise", absent="libcublas").stdout, "^Device cpu"
        )

    def test_a_gpu_that_was_asked_for_names_what_it_lacks(self):
        done = self.on_mock("run", self.write("p.yaml", LARGE), "--device", "cuda", absent=TOOLKIT, status=2)
        self.assertRegex(done.stderr, "cuBLAS.*CUDA_HOME")

    def test_without_nvrtc_or_its_builtins_nothing_is_fused(self):
        for absent in "libnvrtc", "libnvrtc-builtins":
            done = self.on_mock("plan", self.write("p.yaml", LARGE), absent=absent)
            self.assertRegex(done.stdout, f"^Device cuda.*nothing is fused.*{absent}.so")

    def test_without_nvrtc_auto_keeps_a_plugins_kernels_on_the_cpu(self):
        words = "plan", self.write("p.yaml", LARGE), "--plugin", MOCKS / "libplugin_with_kernels.so"
        self.assertRegex(self.on_mock(*words, absent="libnvrtc").stdout, "^Device cpu.*NVRTC")

    def test_nvrtc_finds_its_builtins_under_cuda_home_alone(self):
        for layout in "lib64", "lib":
            folder = self.folder / f"toolkit-{layout}" / layout
            folder.parent.mkdir()
            folder.symlink_to(Path(os.environ["CUDA_LIBRARIES"]))
            environment = {"CUDA_HOME": str(folder.parent), "XDG_CACHE_HOME": str(folder.parent)}
            done = self.on_mock(
                "run", XOR, "--steps", 1, *GRAPH, environment=environment, unlisted="libnvrtc libnvrtc-builtins"
            )
            self.assertIn(f"{folder}/libnvrtc.so.{MAJOR}", events(done, "library"))
            self.assertIn("machine code", events(done, "module"))


class SmallGpus(MockTest):
    def test_a_resident_cluster_is_as_large_as_the_gpu_allows(self):
        project = self.write("p.yaml", dense(300, 64, batch=1))
        for allowed, team in (
            (16, "cluster of 8 thread blocks"),
            (8, "cluster of 8 thread blocks"),
            (7, "cluster of 4 thread blocks"),
            (2, "cluster of 2 thread blocks"),
            (1, "in 64 thread blocks"),
            (0, "in 64 thread blocks"),
        ):
            self.assertIn(team, self.on_mock("plan", project, *RESIDENT, cluster=allowed).stdout)
        self.assertIn("in 64 thread blocks", self.on_mock("plan", project, *RESIDENT, architecture=89).stdout)

    def test_a_recurrence_keeps_to_the_cluster_that_the_gpu_allows(self):
        words = "plan", self.write("p.yaml", RECURRENCE), *GRAPH
        self.assertIn("8 thread blocks for each row", self.on_mock(*words, cluster=8).stdout)
        self.assertNotIn("thread blocks for each row", self.on_mock(*words, cluster=4).stdout)  # it does not fit in 4
        self.write("p.yaml", RECURRENCE.replace("256", "128"))
        self.assertIn("2 thread blocks for each row", self.on_mock(*words, cluster=2).stdout)

    @unittest.skipIf("CUDA_DNN_HEADERS-NOTFOUND" in (BUILD / "CMakeCache.txt").read_text(), "built without cuDNN")
    def test_cudnn_takes_its_best_engine_that_leaves_half_of_the_free_memory(self):
        words = "run", self.write("p.yaml", CONVOLUTION), *GRAPH, "--print", "maps.bias", "--track", "maps.output"
        for free, workspace in (80_000, "3000"), (8_400, "3000"), (4_000, "200"), (700, "200"), (400, "0"):
            self.assertEqual(set(events(self.on_mock(*words, free_mb=free), "workspace")), {workspace}, free)
