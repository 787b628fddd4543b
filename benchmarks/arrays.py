#!/usr/bin/env python3
"""Time the way from an array in Python to the first step of a network, and count the copies that it takes."""

from __future__ import annotations

import argparse
import json
import resource
import statistics
import subprocess
import sys
import time
from typing import Any

import numpy as np

import ganglion

WIDTH = 784
KINDS = ("float32", "float64", "uint8", "DataFrame")


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def data_of(kind: str, size: int) -> Any:
    """It is filled in place, so that the peak of memory so far is the array itself."""
    dtype = np.dtype("float32" if kind == "DataFrame" else kind)
    rows = size // (WIDTH * dtype.itemsize)
    values = np.empty((rows, WIDTH), dtype, order="F" if kind == "DataFrame" else "C")
    noise = np.random.default_rng(1).random((4096, WIDTH)) * (255 if kind == "uint8" else 1)
    piece = np.asarray(noise, dtype, order="F" if kind == "DataFrame" else "C")
    for first in range(0, rows, len(piece)):
        values[first : first + len(piece)] = piece[: rows - first]
    if kind != "DataFrame":
        return values
    import pandas as pd

    return pd.DataFrame(values, columns=[f"x{column}" for column in range(WIDTH)], copy=False)


def measure(kind: str, size: int, device: str, split: bool) -> tuple[float, float]:
    """The seconds, and the growth of the peak of memory in sizes of the array."""
    values = data_of(kind, size)
    labels = np.arange(len(values)) % 10
    before, start = peak_bytes(), time.perf_counter()
    project = ganglion.Project()
    project.add("data", "Dataset", values=values, target_values=labels, batch=64)
    if split:
        project.set("data.held_out", 0.1)
        project.set("data.validation", 0.1)
    project.add("net", "Network")
    project.add("net/hidden", "Dense", units=128, activation="relu", inputs="data")
    project.add("net/out", "Dense", units=10, inputs="hidden")
    project.add("net/loss", "Loss", kind="softmax_cross_entropy", inputs=["out", "data.targets"])
    ganglion.Simulation(project, device=device).step()
    return time.perf_counter() - start, (peak_bytes() - before) / size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=KINDS, help=f"some of {', '.join(KINDS)}")
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--split", action="store_true", help="set random rows aside for a test and for validation")
    parser.add_argument("--runs", type=int, default=3, help="each in a new process")
    parser.add_argument("--once", action="store_true", help="measure the first kind in this process, and print JSON")
    options = parser.parse_args()
    if options.once:
        print(json.dumps(measure(options.kinds[0], options.megabytes * 10**6, options.device, options.split)))
        return
    print("| Data | Seconds to the first step | Copies |\n|---|---|---|")
    for kind in options.kinds:
        words = [kind, "--once", f"--megabytes={options.megabytes}", f"--device={options.device}"]
        words += ["--split"] * options.split
        runs = [json.loads(subprocess.check_output([sys.executable, __file__, *words])) for _ in range(options.runs)]
        seconds, copies = zip(*runs, strict=True)
        print(f"| {kind} | {statistics.median(seconds):.2f} | {max(copies):.2f} |", flush=True)


if __name__ == "__main__":
    main()
