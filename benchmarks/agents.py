#!/usr/bin/env python3
"""Time whole experiments with agents from launch to exit, and see what the samples learn with several seeds."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
SAMPLES = (
    "cartpole-ppo",
    "pendulum-ppo",
    "acrobot-ppo",
    "mountaincar-ppo",
    "arm-ppo",
    "breakout-ppo",
    "cartpole-memory",
    "cartpole-traces",
    "cartpole-evolution",
    "cartpole-dqn",
    "pong-dqn",
)


def timed(*words: str | Path) -> tuple[Any, float]:
    start = time.perf_counter()
    done = subprocess.run([*words, "--json"], capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout), seconds


def time_experiments(program: Path, device: str, seeds: int) -> None:
    project = ROOT / "benchmarks/workloads/ppo.yaml"
    for name, words in ("one seed", ["run"]), (f"{seeds} seeds", ["sweep", f"--repeats={seeds}"]):
        command: list[str | Path] = [program, *words, project, f"--device={device}"]
        timed(*command, "--steps=1")  # fills the cache of kernels
        print(f"500,000 world steps of ppo, {name}: {timed(*command)[1]:.2f} s", flush=True)


def score(program: Path, device: str, sample: str, *options: str) -> tuple[float, float]:
    project = ROOT / f"projects/{sample}.yaml"
    result, seconds = timed(program, "run", project, f"--device={device}", "--print=score.output", *options)
    return result["blocks"]["score.output"]["values"][0], seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("experiments", "samples"))
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/ganglion")
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cpu")
    parser.add_argument("--seeds", type=int, help="by default 256 for experiments, and 5 for samples")
    parser.add_argument("--only", default="", help="the samples whose names contain this text")
    args = parser.parse_args()
    if args.what == "experiments":
        time_experiments(args.program, args.device, args.seeds or 256)
        return
    for sample in (name for name in SAMPLES if args.only in name):
        runs = [score(args.program, args.device, sample, f"--seed={seed + 1}") for seed in range(args.seeds or 5)]
        scores = " ".join(f"{value:.3g}" for value, _ in runs)
        print(f"{sample:20} {scores}   in at most {max(seconds for _, seconds in runs):.1f} s", flush=True)


if __name__ == "__main__":
    main()
