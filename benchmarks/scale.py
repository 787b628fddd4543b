#!/usr/bin/env python3
"""Time `ganglion plan` on generated graphs of growing size."""

from __future__ import annotations

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# Ten nodes with a cycle, a branch, a loop and a network. They read the part before, and the first part's source.
PART = """\
  last{i}: {{type: Delay, shape: [2, 4], inputs: mix{i}}}
  mix{i}: {{type: Expression, formula: tanh(x + y * z), inputs: [{before}, last{i}, source]}}
  some{i}: {{type: If, inputs: coin, nodes: {{mean: {{type: RunningAverage, inputs: mix{i}}}}}}}
  many{i}: {{type: Loop, iterations: 2, nodes: {{norm: {{type: Reduce, kind: norm, inputs: some{i}/mean}}}}}}
  net{i}:
    type: Network
    nodes:
      out: {{type: Dense, units: 1, inputs: mix{i}}}
      loss: {{type: Loss, inputs: [out, many{i}/norm]}}
  end{i}: {{type: Expression, formula: x - y, inputs: [mix{i}, net{i}/out]}}
"""
HEAD = "format: 1\nnodes:\n  source: {type: Random, shape: [2, 4]}\n  coin: {type: Random, shape: 1}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/ganglion")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder) / "large.yaml"
        for nodes in (2_500, 5_000, 10_000, 20_000, 40_000):
            parts = (PART.format(i=i, before=f"end{i - 1}" if i else "source") for i in range(nodes // 10))
            project.write_text(HEAD + "".join(parts))
            start = time.perf_counter()
            subprocess.run([args.program, "plan", project, "--device", "cpu"], stdout=subprocess.DEVNULL, check=True)
            print(f"{nodes:7,} nodes {time.perf_counter() - start:6.2f} s", flush=True)


if __name__ == "__main__":
    main()
