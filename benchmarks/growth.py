#!/usr/bin/env python3
"""Time jobs at one size and at ten times that, to see that no cost grows faster than its job."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import spiking_networks

ROOT = Path(__file__).resolve().parents[1]
RUNS = 3


@dataclass
class Bench:
    program: Path
    device: str
    folder: Path

    def step_seconds(self, steps: int, *nodes: str) -> float:
        project = self.folder / "project.yaml"
        project.write_text(f"format: 1\nsteps: {steps}\nnodes:\n" + "".join(f"  {node}\n" for node in nodes))
        return self.seconds_of(project)

    def seconds_of(self, project: Path, *options: str) -> float:
        words: list[str | Path] = [self.program, "run", project, *options, "--device", self.device, "--json"]
        done = subprocess.run(words, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(done.stderr)
        return float(json.loads(done.stdout)["microseconds_per_step"]) / 1e6


def replay(bench: Bench, copies: int) -> float:
    return bench.step_seconds(
        100,
        f"action: {{type: Random, distribution: bernoulli, shape: [{copies}, 1]}}",
        "world: {type: CartPole, inputs: action}",
        "replay: {type: Replay, inputs: [world, action, world.reward, world.terminal, world.start]}",
    )


def embedding(bench: Bench, symbols: int, batch: int = 256) -> float:
    return bench.step_seconds(
        3000,
        f"codes: {{type: Random, distribution: integer, high: {symbols}, shape: [{batch}, 1]}}",
        f"zero: {{type: Constant, shape: [{batch}, 32]}}",
        "net: {type: Network, nodes: {embed: {type: Embedding, units: 32, inputs: codes}, "
        "loss: {type: Loss, inputs: [embed, zero]}}}",
    )


def window_average(bench: Bench, steps: int) -> float:
    return bench.step_seconds(
        300_000, "x: {type: Random, shape: [1, 8]}", f"mean: {{type: WindowAverage, steps: {steps}, inputs: x}}"
    )


def equations(bench: Bench, workload: str, batch: int, length: int) -> float:
    """A workload with a class for each time step, on two batches of sequences with 48 features."""
    project = ROOT / "benchmarks/workloads" / f"{workload}.yaml"
    sizes = f"batch={batch}", f"random_rows={2 * batch}", f"shape=[{length},48]", f"random_targets=[{length}]"
    return bench.seconds_of(project, "--steps=5", *(f"--set=data.{size}" for size in sizes))


def brunel(bench: Bench, synapses: int, steps: int = 2000) -> float:
    return bench.seconds_of(
        ROOT / "projects/brunel.yaml",
        f"--steps={steps}",
        *(f"--set={each}" for each in spiking_networks.brunel_with(synapses).split()),
    )


def brunel_start(bench: Bench, synapses: int) -> float:
    start = time.perf_counter()
    brunel(bench, synapses, steps=1)
    return time.perf_counter() - start


def ppo(bench: Bench, copies: int) -> float:
    steps = 33 if bench.device == "cpu" else 641
    return bench.seconds_of(
        ROOT / "benchmarks/workloads/ppo-wide.yaml", f"--steps={steps}", f"--set=world.copies={copies}"
    )


def load(bench: Bench, nodes: int) -> float:
    project, weights = bench.folder / "many.yaml", bench.folder / f"{nodes}.safetensors"
    layers = "".join(f"  l{i}: {{type: Dense, units: 2, inputs: x}}\n" for i in range(nodes))
    project.write_text(f"format: 1\nsteps: 0\nnodes:\n  x: {{type: Constant, shape: [1, 2]}}\n{layers}")
    words: list[str | Path] = [bench.program, "run", project, "--device", bench.device]
    subprocess.run([*words, "--save", weights], capture_output=True, check=True)
    start = time.perf_counter()
    subprocess.run([*words, "--load", weights], capture_output=True, check=True)
    return time.perf_counter() - start


# What grows, its smaller size, the ratio of the costs that the job itself has, and what gives the seconds.
CASES: list[tuple[str, int, int, Callable[[Bench, int], float]]] = [
    ("Replay, copies", 4096, 10, replay),
    ("Embedding under SGD, symbols", 10_000, 1, embedding),
    ("Embedding under SGD, batch", 1024, 10, lambda bench, batch: embedding(bench, 10_000, batch)),
    ("WindowAverage, steps", 1000, 1, window_average),
    ("sLSTM as equations, batch", 16, 10, lambda bench, batch: equations(bench, "slstm", batch, 64)),
    ("sLSTM as equations, time steps", 64, 10, lambda bench, length: equations(bench, "slstm", 16, length)),
    ("Fast weights, batch", 32, 10, lambda bench, batch: equations(bench, "fast-weights", batch, 128)),
    ("Fast weights, time steps", 128, 10, lambda bench, length: equations(bench, "fast-weights", 32, length)),
    ("Brunel's step, synapses", spiking_networks.BRUNEL_SYNAPSES, 10, brunel),
    ("Brunel's start, synapses", spiking_networks.BRUNEL_SYNAPSES, 10, brunel_start),
    ("PPO, copies", 4096, 10, ppo),
    ("A run with --load, nodes", 1000, 10, load),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/ganglion")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--only", default="", help="the cases whose names contain this text")
    args = parser.parse_args()
    print(f"{'':32}{'size':>12}{'ms at 1x':>12}{'ms at 10x':>12}{'ratio':>8}{'ideal':>8}")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(args.program.resolve(), args.device, Path(folder))
        for name, size, ideal, measure in (case for case in CASES if args.only in case[0]):
            small, large = (1000 * min(measure(bench, times * size) for _ in range(RUNS)) for times in (1, 10))
            print(f"{name:32}{size:12,}{small:12.4g}{large:12.4g}{large / small:8.1f}{ideal:8}", flush=True)


if __name__ == "__main__":
    main()
