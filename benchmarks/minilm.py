#!/usr/bin/env python3
"""Import all-MiniLM-L6-v2, and compare its results and its speed on the CPU with those of ONNX Runtime.

The model is onnx/model.onnx of Xenova/all-MiniLM-L6-v2 on Hugging Face. This needs numpy and onnxruntime.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnxruntime

ROOT = Path(__file__).resolve().parents[1]
DATASETS = {"input_ids": "data", "attention_mask": "data_2", "token_type_ids": "data_3"}
TOLERANCE = 1e-4
STEPS = 10


class Comparison:
    def __init__(self, program: Path, model: Path, folder: Path, length: int, threads: int) -> None:
        self.program, self.folder, self.length, self.threads = program.resolve(), folder, length, threads
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self.session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self.ganglion("import", model.resolve(), "-o", "p.yaml", *(f"--shape={name}={length}" for name in DATASETS))
        # A run leaves out what nobody reads, so it tracks this sum of the result.
        with (folder / "p.yaml").open("a", encoding="utf-8") as project:
            project.write("  total: {type: Reduce, over: all, inputs: result}\n")

    def ganglion(self, *words: str | Path) -> str:
        environment = os.environ | {"OMP_NUM_THREADS": str(self.threads)}
        done = subprocess.run(
            [self.program, *words], cwd=self.folder, env=environment, capture_output=True, text=True, check=False
        )
        if done.returncode:
            sys.exit(done.stderr)
        return done.stdout

    def rows(self, lengths: list[int]) -> dict[str, np.ndarray]:
        """Random tokens, padded with zeros. They are also saved for the project."""
        mask = (np.arange(self.length) < np.array(lengths)[:, None]).astype(np.int64)
        tokens = np.random.default_rng(1).integers(1000, 30000, mask.shape) * mask
        inputs = dict(zip(DATASETS, (tokens, mask, 0 * mask), strict=True))
        for name, values in inputs.items():
            np.save(self.folder / f"{DATASETS[name]}.npy", values.astype(np.float32))
        return inputs

    def largest_difference(self) -> float:
        """Over all time steps, the padded ones too."""
        inputs = self.rows([self.length, self.length - 1, self.length // 3, 1])
        files = (f"{data}={data}.npy" for data in DATASETS.values())
        self.ganglion("predict", "p.yaml", *files, "--device=cpu", "-o", "ours.npy")
        return float(np.abs(np.load(self.folder / "ours.npy") - self.session.run(None, inputs)[0]).max())

    def milliseconds(self, batch: int) -> tuple[float, float]:
        """Of a batch without padding, which would let Ganglion skip keys: ours, and ONNX Runtime's."""
        inputs = self.rows([self.length] * batch)
        settings = [
            f"--set={data}.{each}" for data in DATASETS.values() for each in (f"file={data}.npy", f"batch={batch}")
        ]
        settings.append("--track=total.output")
        result = json.loads(self.ganglion("run", "p.yaml", *settings, "--device=cpu", f"--steps={STEPS}", "--json"))
        self.session.run(None, inputs)
        start = time.perf_counter()
        for _ in range(STEPS):
            self.session.run(None, inputs)
        return result["microseconds_per_step"] / 1000, (time.perf_counter() - start) * 1000 / STEPS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/ganglion")
    parser.add_argument("--length", type=int, default=256)
    parser.add_argument("--batches", type=int, nargs="+", default=[1, 8])
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        comparison = Comparison(args.program, args.model, Path(folder), args.length, args.threads)
        difference = comparison.largest_difference()
        print(f"Largest difference from ONNX Runtime {onnxruntime.__version__}: {difference:.1e}", flush=True)
        for batch in args.batches:
            rounds = [comparison.milliseconds(batch) for _ in range(args.rounds)]
            ours, theirs = (statistics.median(times) for times in zip(*rounds, strict=True))
            print(
                f"Batch {batch}: {ours:.1f} ms, ONNX Runtime {theirs:.1f} ms, speed ratio {theirs / ours:.2f}",
                flush=True,
            )
    if not difference < TOLERANCE:
        sys.exit(f"the results differ by more than {TOLERANCE}")


if __name__ == "__main__":
    main()
