"""The spiking workloads, which are samples in projects/, and their peers' times."""

from __future__ import annotations

import json
import os
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
NAMES = ("cuba", "brunel", "microcircuit")
BRUNEL_SYNAPSES = 15_625_000
# Microseconds a step of GeNN 5.4 on an H100 80GB, stepped from Python and recording every spike. They were measured
# once, so a ratio to them means something only on that card.
GENN_ON_H100 = {"cuba": 11.5, "brunel": 24.3, "microcircuit": 20.8}


def options(name: str, folder: Path) -> list[str]:
    """For `ganglion run`, which then writes every spike to a file."""
    return [str(HERE.parent / f"projects/{name}.yaml"), "--spikes=cells.spikes", f"--spike-log={folder / 'spikes.npz'}"]


def brunel_with(synapses: int) -> str:
    """Settings for more neurons with as many synapses each as before, so that they fire at the same rate."""
    units = synapses // 1250
    border, chance = units * 4 // 5, 1250 / units
    return (
        f"synapses.units={units} noise.units={units} cells.units={units} "
        f"synapses.projections.excite.from=[0,{border}] synapses.projections.excite.probability={chance} "
        f"synapses.projections.inhibit.from=[{border},{units}] synapses.projections.inhibit.probability={chance}"
    )


def time_peer(name: str, device: str, python: str) -> dict[str, float]:
    """On a CPU it is Brian2, on one thread and on all. The result is empty where there is no peer."""
    if device == "cuda":
        return {"genn-on-h100": GENN_ON_H100[name]}
    times = {}
    for threads in sorted({1, len(os.sched_getaffinity(0))}):
        command = [python, str(HERE / "brian_peer.py"), name, f"--threads={threads}"]
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
        if done.returncode == 0:
            times[f"brian2-{threads}"] = json.loads(done.stdout.splitlines()[-1])["microseconds_per_step"]
    return times
