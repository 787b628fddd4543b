"""The samples' kernels under the oldest supported NVRTC, which scripts/test-requirements.txt installs."""

import os
import sysconfig
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from machine import MAJOR, MockTest, dense, events
from program import GRAPH, RESIDENT, ROOT, XOR, call

OLDEST = Path(sysconfig.get_path("platlib")) / "nvidia/cuda_nvrtc/lib"
ARCHITECTURES = 75, 90
TOO_LARGE_TO_BE_RESIDENT = "fashion-lenet", "fashion-vae", "spiking-cell", "text-darknet-rnn", "text-lstm"
TOO_LARGE_TO_BE_RESIDENT += "fashion-resnet", "text-gpt", "text-generate"
LEFT_OUT = {(name, RESIDENT, architecture) for name in TOO_LARGE_TO_BE_RESIDENT for architecture in ARCHITECTURES}
# A resident agent takes ten seconds to compile, so one stands for both, on one target.
LEFT_OUT |= {("pong-dqn", RESIDENT, 75), ("pong-dqn", RESIDENT, 90), ("cartpole-dqn", RESIDENT, 90)}
# The other agents differ from that one only in kernels, which one target compiles.
AGENTS = "cartpole-evolution", "cartpole-memory", "cartpole-ppo", "cartpole-traces", "pendulum-ppo"
LEFT_OUT |= {(name, *way) for name in AGENTS for way in ((GRAPH, 75), (RESIDENT, 75), (RESIDENT, 90))}
# Worlds of formulas all go through one generator, for which the arm stands.
WORLDS = "acrobot-ppo", "breakout-ppo", "mountaincar-ppo", "tictactoe-ppo"
LEFT_OUT |= {(name, executor, target) for name in WORLDS for executor in (GRAPH, RESIDENT) for target in ARCHITECTURES}
LEFT_OUT |= {("arm-ppo", GRAPH, 75), ("arm-ppo", RESIDENT, 75), ("arm-ppo", RESIDENT, 90)}
# Equations all go through one generator, so these take one target, and fashion-map stands for them when resident.
EQUATIONS = "fashion-rbm", "growing-flower", "lorenz-reservoir", "reaction-diffusion", "text-cell"
LEFT_OUT |= {(name, *way) for name in EQUATIONS for way in ((GRAPH, 75), (RESIDENT, 75), (RESIDENT, 90))}
# The samples to play with have no kernels that others lack.
PLAYED = "fashion-drawing", "pong-play"
LEFT_OUT |= {(name, executor, target) for name in PLAYED for executor in (GRAPH, RESIDENT) for target in ARCHITECTURES}
# The cache of attention is plain kernels, which one target compiles.
LEFT_OUT |= {("text-gpt-generate", *way) for way in ((GRAPH, 75), (RESIDENT, 75), (RESIDENT, 90))}
# cuba and stdp-pattern stand for the spiking networks, whose largest would take gigabytes.
SPIKING = "brunel", "fashion-spiking", "izhikevich", "microcircuit"
LEFT_OUT |= {(name, executor, target) for name in SPIKING for executor in (GRAPH, RESIDENT) for target in ARCHITECTURES}
LEFT_OUT |= {("stdp-pattern", RESIDENT, target) for target in ARCHITECTURES}  # plastic synapses are never resident


@unittest.skipUnless((OLDEST / "libnvrtc-builtins.so.12.4").exists(), "pip's NVRTC 12.4 is not installed")
class OldestNvrtc(MockTest):
    def setUp(self):
        super().setUp()
        (self.folder / f"libnvrtc.so.{MAJOR}").symlink_to(OLDEST / "libnvrtc.so.12")
        (self.folder / "libnvrtc-builtins.so.12.4").symlink_to(OLDEST / "libnvrtc-builtins.so.12.4")

    def compile(self, project, *words, environment=None, **machine):
        environment = {"LD_LIBRARY_PATH": str(self.folder)} | (environment or {})
        done = self.on_mock("run", project, "--steps", 1, *words, environment=environment, **machine)
        self.assertIn(str(self.folder / "libnvrtc-builtins.so.12.4"), events(done, "library"))
        self.assertIn("machine code", events(done, "module"))
        return done

    def test_it_compiles_the_samples_fused_and_resident(self):
        def compile_sample(project, executor, architecture):
            if project.stem.startswith("fashion") and "cannot find" in call("check", project).stderr:
                self.skipTest("Fashion-MNIST is not installed")
            self.compile(project, *executor, architecture=architecture)

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            results = {
                (project.stem, executor, architecture): pool.submit(compile_sample, project, executor, architecture)
                for project in sorted((ROOT / "projects").glob("*.yaml"))
                for executor in (GRAPH, RESIDENT)
                for architecture in ARCHITECTURES
                if (project.stem, executor, architecture) not in LEFT_OUT
            }
        for case, result in results.items():
            with self.subTest(case):
                result.result()

    def test_it_compiles_a_resident_cluster_of_any_size(self):
        for size in 4, 8:
            self.compile(self.write("p.yaml", dense(300, 64, batch=1)), *RESIDENT, cluster=size)

    def test_it_leaves_the_locale_alone(self):
        done = self.compile(XOR, *GRAPH, environment=self.without_kernel_cache())
        self.assertEqual(set(events(done, "locale")), {"kept"})
