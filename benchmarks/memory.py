#!/usr/bin/env python3
"""Measure how the samples' peak memory grows with their batch and their sequence length."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FACTORS = (1, 5, 10)
SIZES = (
    ("fashion-mlp", "data.batch", 64),
    ("fashion-lenet", "data.batch", 64),
    ("fashion-vae", "data.batch", 128),
    ("text-lstm", "data.batch", 16),
    ("text-lstm", "data.window", 64),
    ("text-darknet-rnn", "data.window", 64),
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cpu")
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/ganglion")
    args = parser.parse_args()
    measure = on_cpu if args.device == "cpu" else on_gpu
    print(f"Megabytes at {', '.join(map(str, FACTORS))} times the size:")
    for name, address, size in SIZES:
        command = [str(args.program), "run", str(ROOT / "projects" / f"{name}.yaml"), "--device", args.device]
        peaks = [measure([*command, "--set", f"{address}={size * factor}"]) for factor in FACTORS]
        print(f"{name:18}{address:13}" + "".join(f"{peak:8.0f}" for peak in peaks), flush=True)


if __name__ == "__main__":
    main()
