#!/usr/bin/env python3
"""Time Ganglion and its peers, PyTorch, JAX and Brian2, in one run, and print the ratios."""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import spiking_networks
from ordinary_networks import NETWORKS

HERE = Path(__file__).resolve().parent
SECONDS_OF_A_RUN = 0.4
RUNS = 3
MODES = "torch-eager,torch-graph,torch-compile,jax-scan"
SWEEPS = {
    "population": "--repeats 256",
    "population-odd": "--repeats 171",
    "population-rates": "--log-uniform net.rate=0.0001,0.1 --samples 256",
}
FOR_A_GPU = "microcircuit", "resnet18", "resnet18-bf16", "gpt"
ROLLOUTS = {"ppo": 128, "ppo-wide": 32}  # these learn once in so many steps
# What makes NAME-odd of the workload NAME.
ODD = {
    "tiny": "data.shape=[3] data.random_targets=[3] net/out.units=3",
    "mlp-online": "data.shape=[1045] data.random_classes=13 net/hidden.units=171 net/out.units=13",
    "mlp": "data.shape=[523] data.batch=85 data.random_classes=13 net/hidden.units=171 net/out.units=13",
    "lenet": "data.batch=43 data.random_classes=13 net/conv1.filters=27 net/conv2.filters=33 net/hidden.units=667 "
    "net/out.units=13",
    "lstm": "data.shape=[43,127] data.batch=21 data.random_classes=127 data.random_targets=[43] net/cell.cells=171 "
    "net/out.units=127",
    "lstm-rtrl": "data.shape=[21] data.random_targets=[21] net/cell.cells=43 net/out.units=21",
    "rnn": "data.shape=[85,127] data.batch=21 data.random_classes=127 data.random_targets=[85] net/cell.cells=171 "
    "net/cell.units=171 net/out.units=127",
    "population": "data.shape=[85] data.batch=43 data.random_classes=13 net/first.units=43 net/second.units=43 "
    "net/out.units=13",
}


@dataclass
class Timing:
    reported: float  # microseconds a step, by the program's own clock
    outside: float  # the same from the wall time of a long process less that of a short one
    start: float  # seconds of a whole run of one step, with its kernels in the cache
    backend: str
    executor: str


def run_ganglion(command: list[str], steps: int) -> tuple[dict[str, Any], float, str]:
    start = time.perf_counter()
    done = subprocess.run([*command, "--steps", str(steps)], capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if done.returncode:
        sys.exit(done.stderr)
    backend = next(line for line in done.stderr.splitlines() if line.startswith("Device"))
    result = json.loads(done.stdout)
    return result[0] if isinstance(result, list) else result, seconds, backend.split(",")[0]


def command_for(program: Path, name: str, device: str, folder: Path) -> list[str]:
    if name in spiking_networks.NAMES:
        return [str(program), "run", *spiking_networks.options(name, folder), "--device", device, "--json"]
    if name in NETWORKS:
        return [str(program), "run", str(NETWORKS[name].write(folder)), "--device", device, "--json"]
    base = name.removesuffix("-odd").removesuffix("-rates")
    words = ["sweep", *SWEEPS[name].split()] if name in SWEEPS else ["run"]
    words += [f"--set={setting}" for setting in ODD[base].split()] if name.endswith("-odd") else []
    return [str(program), *words, str(HERE / "workloads" / f"{base}.yaml"), "--device", device, "--json"]


def time_ganglion(program: Path, name: str, device: str, from_outside: bool) -> Timing:
    with tempfile.TemporaryDirectory() as folder:
        return time_command(
            command_for(program, name, device, Path(folder)), ROLLOUTS.get(name, 1), device, from_outside
        )


def time_command(command: list[str], period: int, device: str, from_outside: bool) -> Timing:
    def whole(count: float) -> int:
        """The first step only starts a rollout, and a run that ended within one would miss its learning."""
        return max(1, int(count - 1) // period) * period + 1

    first, _, backend = run_ganglion(command, whole(2 if device == "cpu" else 100))
    # The first few steps are mostly warming up, so a longer try sets the length.
    first = run_ganglion(command, whole(SECONDS_OF_A_RUN * 1e5 / first["microseconds_per_step"]))[0]
    steps = whole(SECONDS_OF_A_RUN * 1e6 / first["microseconds_per_step"])
    runs = [run_ganglion(command, steps) for _ in range(RUNS)]
    reported = statistics.median(result["microseconds_per_step"] for result, _, _ in runs)
    if not from_outside:
        return Timing(reported, float("nan"), float("nan"), backend, first["executor"])
    more = whole(10 * SECONDS_OF_A_RUN * 1e6 / reported) - 1
    extra_seconds = run_ganglion(command, steps + more)[1] - statistics.median(seconds for _, seconds, _ in runs)
    start = statistics.median(run_ganglion(command, 1)[1] for _ in range(RUNS))
    return Timing(reported, extra_seconds * 1e6 / more, start, backend, first["executor"])


def time_peer(names: list[str], device: str, modes: list[str]) -> dict[str, dict[str, float]]:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "peers.json"
        command = [sys.executable, str(HERE / "peers.py"), "--device", device, "--only", ",".join(names)]
        subprocess.run([*command, "--json", str(output), "--modes", ",".join(modes)], stdout=sys.stderr, check=False)
        times: dict[str, dict[str, float]] = json.loads(output.read_text()) if output.exists() else {}
        return times


def time_peers(names: list[str], device: str, modes: list[str]) -> dict[str, dict[str, float]]:
    """Each framework has a process of its own, since JAX frees memory while PyTorch records a graph, and both fail."""
    times: dict[str, dict[str, float]] = {name: {} for name in names}
    for framework in ("jax", "torch"):
        if own := [mode for mode in modes if mode.startswith(framework)]:
            for name, row in time_peer(names, device, own).items():
                times[name] |= row
    return times


def main() -> int:
    known = sorted(path.stem for path in (HERE / "workloads").glob("*.yaml")) + [f"{name}-odd" for name in ODD]
    known += ["population-rates", *NETWORKS, *spiking_networks.NAMES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--only", help="workloads, with commas between them")
    parser.add_argument("--modes", default=MODES, help="the peers' modes, as in peers.py; all by default")
    parser.add_argument("--brian", default=sys.executable, help="a Python that has Brian2")
    parser.add_argument("--no-peers", action="store_true", help="time Ganglion alone")
    parser.add_argument("--outside", action="store_true", help="also time Ganglion and its start from outside")
    parser.add_argument("--rounds", type=int, default=1, help="on a busy machine, take each side's best of several")
    parser.add_argument("--program", type=Path, default=HERE.parent / "build/bin/ganglion")
    args = parser.parse_args()
    usual = [name for name in known if name not in FOR_A_GPU or args.device == "cuda"]
    names = args.only.split(",") if args.only else usual
    if unknown := [name for name in names if name not in known]:
        parser.error(f"unknown workload {unknown[0]!r}; there are {', '.join(known)}")
    if not args.program.exists():
        parser.error(f"{args.program} is not built; run scripts/demo first")

    ours: dict[str, Timing] = {}
    peers: dict[str, dict[str, float]] = {name: {} for name in names}
    for _ in range(args.rounds):
        for name in names:
            timing = time_ganglion(args.program, name, args.device, args.outside)
            print(f"{name:14} ganglion {timing.reported:.2f} us", file=sys.stderr, flush=True)
            ours[name] = min(timing, ours.get(name, timing), key=lambda each: each.reported)
        twins = {name: name.removesuffix("-rates").removesuffix("-equations") for name in names}
        ordinary = sorted(set(twins.values()) - set(spiking_networks.NAMES))
        times = time_peers(ordinary, args.device, args.modes.split(",") if ordinary and not args.no_peers else [])
        for name in (name for name in spiking_networks.NAMES if name in names):
            times[name] = {} if args.no_peers else spiking_networks.time_peer(name, args.device, args.brian)
        for name, twin in twins.items():
            peers[name] |= {mode: min(figure, peers[name].get(mode, figure)) for mode, figure in times[twin].items()}
    print(f"{ours[names[0]].backend}. Microseconds a step:")
    for name, timing in ours.items():
        line = f"{name:16} {timing.executor:8} {timing.reported:10.2f}"
        if args.outside:
            line += f"   from outside {timing.outside:10.2f}   one step in {timing.start:5.2f} s"
        if peers.get(name):
            mode, fastest = min(peers[name].items(), key=lambda item: item[1])
            line += f"   {mode:13} {fastest:10.2f}   ratio {fastest / timing.reported:6.2f}"
        if name.endswith("-equations") and (built_in := ours.get(name.removesuffix("-equations"))):
            line += f"   {timing.reported / built_in.reported:.2f} times the built-in layer's time"
        print(line)
    if not args.no_peers and not all(peers.get(name) for name in names):
        sys.exit("Some workloads have no peer's time. The peers need: pip install numpy torch jax brian2")
    return 0


if __name__ == "__main__":
    sys.exit(main())
