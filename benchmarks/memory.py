#!/usr/bin/env python3
"""Measure how the projects' peak memory grows with their batch and their sequence length."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import spiking_networks
from ordinary_networks import NETWORKS

ROOT = Path(__file__).resolve().parents[1]
FACTORS = (1, 5, 10)
# A project, what grows in it, its usual size, and the settings that give it another.
SIZES: tuple[tuple[str, str, int, str | Callable[[int], str]], ...] = (
    ("projects/fashion-mlp", "batch", 64, "data.batch={0}"),
    ("projects/fashion-lenet", "batch", 64, "data.batch={0}"),
    ("projects/fashion-vae", "batch", 128, "data.batch={0}"),
    ("projects/text-lstm", "batch", 16, "data.batch={0}"),
    ("projects/text-lstm", "time steps", 64, "data.window={0}"),
    ("projects/text-darknet-rnn", "time steps", 64, "data.window={0}"),
    ("benchmarks/workloads/slstm", "batch", 16, "data.batch={0} data.random_rows={0}"),
    (
        "benchmarks/workloads/slstm",
        "time steps",
        64,
        "data.shape=[{0},96] data.random_targets=[{0}] data.random_rows=16",
    ),
    ("benchmarks/workloads/fast-weights", "batch", 32, "data.batch={0} data.random_rows={0}"),
    (
        "benchmarks/workloads/fast-weights",
        "time steps",
        128,
        "data.shape=[{0},48] data.random_targets=[{0}] data.random_rows=32",
    ),
    ("projects/brunel", "synapses", spiking_networks.BRUNEL_SYNAPSES, spiking_networks.brunel_with),
)


def gpu_megabytes() -> float:
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return float(subprocess.check_output(query, text=True).split()[0]) * 2**20 / 1e6


def on_cpu(command: list[str]) -> float:
    process = subprocess.Popen([*command, "--steps", "2"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return usage.ru_maxrss * 1024 / 1e6


def on_gpu(command: list[str]) -> float:
    """Nothing is allocated during a step, so the memory at the first logged row is the peak."""
    before = gpu_megabytes()
    endless = [*command, "--steps", "1e12", "--log", "/dev/stdout"]
    with subprocess.Popen(endless, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        if not (process.stdout and process.stdout.readline() and process.stdout.readline()):
            sys.exit(f"failed: {' '.join(command)}")
        used = gpu_megabytes() - before
        process.kill()
    return used


def gpu_peak(command: list[str]) -> float:
    before = peak = gpu_megabytes()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, gpu_megabytes())
    return peak - before


def compare_with_pytorch(program: Path, only: str) -> None:
    names = "lstm-large", "mlp-wide", *(name for name in NETWORKS if not name.startswith("odd"))
    for name in (name for name in names if only in name):
        with tempfile.TemporaryDirectory() as folder:
            project = (
                NETWORKS[name].write(Path(folder)) if name in NETWORKS else ROOT / f"benchmarks/workloads/{name}.yaml"
            )
            ours = on_gpu([str(program), "run", str(project), "--device", "cuda"])
        theirs = gpu_peak([sys.executable, str(ROOT / "benchmarks/peers.py"), "--only", name, "--modes", "torch-eager"])
        print(f"{name:14} Ganglion {ours:6.0f} MB   PyTorch {theirs:6.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cpu")
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/ganglion")
    parser.add_argument("--pytorch", action="store_true", help="compare the larger workloads with PyTorch on the GPU")
    parser.add_argument("--only", default="", help="the projects whose paths contain this text")
    args = parser.parse_args()
    if args.pytorch:
        compare_with_pytorch(args.program, args.only)
        return
    measure = on_cpu if args.device == "cpu" else on_gpu
    print(f"Megabytes at {', '.join(map(str, FACTORS))} times the size:")
    for name, what, size, settings in (case for case in SIZES if args.only in case[0]):
        command = [str(args.program), "run", str(ROOT / f"{name}.yaml"), "--device", args.device]
        sized = settings.format if isinstance(settings, str) else settings
        changes = ([f"--set={each}" for each in sized(size * factor).split()] for factor in FACTORS)
        peaks = [measure([*command, *change]) for change in changes]
        print(f"{Path(name).name:18}{what:13}" + "".join(f"{peak:8.0f}" for peak in peaks), flush=True)


if __name__ == "__main__":
    main()
