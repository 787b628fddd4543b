#!/usr/bin/env python3
"""Run the samples of equations that have no test data to their end, and measure how well they do their jobs."""

from __future__ import annotations

import argparse
import math
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median, pstdev

ROOT = Path(__file__).resolve().parents[1]


@dataclass
class Bench:
    command: list[str]
    folder: Path

    def track(self, sample: str, blocks: list[str], *options: str) -> list[list[float]]:
        """The blocks' values, with a row for each step."""
        words = [*self.command, str(ROOT / f"projects/{sample}.yaml"), "--log=log.csv", *options]
        words += [f"--track={block}" for block in blocks]
        done = subprocess.run(words, cwd=self.folder, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(done.stderr)
        lines = (self.folder / "log.csv").read_text().splitlines()[1:]
        return [[float(value) for value in line.split(",")[1:]] for line in lines]


def reservoir(bench: Bench) -> str:
    """After its first 1,000 steps it listens for 500 and runs free for 500. Errors are shares of the series' spread."""
    rows = bench.track("lorenz-reservoir", ["lorenz.point", "net/reservoir.y"])
    spread = math.hypot(*(pstdev(row[axis] for row in rows) for axis in range(3)))
    errors = [math.dist(row[:3], row[3:]) / spread for row in rows]
    lost = 0.4  # the usual end of a forecast's valid time
    free_runs = [errors[start : start + 500] for start in range(1500, len(errors), 1000)]
    valid = median(next((step for step, error in enumerate(run) if not error < lost), 500) for run in free_runs)
    one_step = math.sqrt(mean(error**2 for error in errors[-950:-500]))
    return f"error one step ahead {one_step:.2g}; a free run stays on the path for {valid:.0f} steps"


def flower(bench: Bench) -> str:
    """Twenty lives of one bed, with the weights fixed. A life has 128 steps, and the cut comes in its middle."""
    bench.track("growing-flower", [], "--save=flower.safetensors")
    rows = bench.track(
        "growing-flower", ["view.error"], "--load=flower.safetensors", "--set=net.learn=false", f"--steps={20 * 128}"
    )
    ages = {"seed": 0, "grown": 63, "cut": 64, "healed": 127}
    return "; ".join(f"{name} {mean(row[0] for row in rows[age::128]):.2g}" for name, age in ages.items())


def last_error(bench: Bench, sample: str, block: str, pixels: int = 1) -> str:
    """`pixels` is the number that the block sums over."""
    return f"squared error of a pixel {mean(row[0] for row in bench.track(sample, [block])[-1000:]) / pixels:.3g}"


MEASURES = {
    "lorenz-reservoir": reservoir,
    "fashion-map": lambda bench: last_error(bench, "fashion-map", "map.error", 28 * 28),
    "fashion-rbm": lambda bench: last_error(bench, "fashion-rbm", "rbm.error"),
    "growing-flower": flower,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/ganglion")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--only", nargs="+", choices=MEASURES, default=list(MEASURES))
    args = parser.parse_args()
    for name in args.only:
        for seed in args.seeds:
            with tempfile.TemporaryDirectory() as folder:
                command = [str(args.program.resolve()), "run", f"--device={args.device}", f"--seed={seed}"]
                print(f"{name:18}seed {seed}: {MEASURES[name](Bench(command, Path(folder)))}", flush=True)


if __name__ == "__main__":
    main()
