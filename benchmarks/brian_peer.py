#!/usr/bin/env python3
"""Time a spiking workload in Brian2, compiled to a C++ program in single precision. It only counts its spikes.

Brian2 2.9 needs a C++ compiler and NumPy below 2.3. The time leaves out compiling and drawing the connections.
"""

from __future__ import annotations

import argparse
import json
import tempfile
from typing import Any

import brian2 as b

STEPS = 20_000


def project(sources: Any, cells: Any, chance: float, effect: str, **options: Any) -> Any:
    synapses = b.Synapses(sources, cells, on_pre=effect, **options)
    synapses.connect(p=chance)
    return synapses


def cuba() -> list[Any]:
    equations = """
    dv/dt = (-49 - v + excitation + inhibition) / (20*ms) : 1 (unless refractory)
    dexcitation/dt = -excitation / (5*ms) : 1
    dinhibition/dt = -inhibition / (10*ms) : 1
    """
    cells = b.NeuronGroup(4000, equations, "euler", threshold="v > -50", reset="v = -60", refractory=5 * b.ms)
    cells.v = "-60 + 10 * rand()"
    return [
        cells,
        project(cells[:3200], cells, 0.02, "excitation += 1.62"),
        project(cells[3200:], cells, 0.02, "inhibition -= 9"),
    ]


def brunel() -> list[Any]:
    equation = "dv/dt = -v / (20*ms) : 1 (unless refractory)"
    cells = b.NeuronGroup(12_500, equation, "euler", threshold="v > 20", reset="v = 10", refractory=2 * b.ms)
    return [
        cells,
        project(cells[:10_000], cells, 0.1, "v += 0.1", delay=1.5 * b.ms),
        project(cells[10_000:], cells, 0.1, "v -= 0.5", delay=1.5 * b.ms),
        b.PoissonInput(cells, "v", N=1000, rate=20 * b.Hz, weight=0.1),
    ]


def main() -> None:
    networks = {"cuba": cuba, "brunel": brunel}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=networks)
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    b.prefs.core.default_float_dtype = b.float32
    b.prefs.devices.cpp_standalone.openmp_threads = args.threads if args.threads > 1 else 0  # 0 leaves OpenMP out
    with tempfile.TemporaryDirectory() as folder:
        b.set_device("cpp_standalone", directory=folder)
        cells, *others = networks[args.workload]()
        monitor, duration = b.SpikeMonitor(cells, record=False), STEPS * b.defaultclock.dt
        b.Network(cells, monitor, *others).run(duration, namespace={})
        rate = float(monitor.num_spikes / len(cells) / duration)
        print(json.dumps({"microseconds_per_step": b.device._last_run_time / STEPS * 1e6, "rate": rate}))


if __name__ == "__main__":
    main()
