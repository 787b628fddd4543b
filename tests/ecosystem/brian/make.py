#!/usr/bin/env python3
"""Run small networks in Brian2, and write their input, spikes and last values to recorded.npz for test_brian.py.

Brian2 2.9 needs an older NumPy than the tests use, so give it an environment of its own: pip install brian2 'numpy<2.3'
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import brian2 as b
import numpy as np

STEPS, SOURCES, UNITS = 3000, 30, 10
DT = 0.1 * b.ms
LEAKY = {"threshold": "v > -50", "reset": "v = -65", "refractory": 2 * b.ms, "method": "exact"}
SQUID = """
dv/dt = (2 + 120 * m**3 * h * (50 - v) + 36 * n**4 * (-77 - v) + 0.3 * (-54.387 - v)) / ms : 1
dm/dt = (0.1 * (v + 40) / (1 - exp(-(v + 40) / 10)) * (1 - m) - 4 * exp(-(v + 65) / 18) * m) / ms : 1
dh/dt = (0.07 * exp(-(v + 65) / 20) * (1 - h) - h / (1 + exp(-(v + 35) / 10))) / ms : 1
dn/dt = (0.01 * (v + 55) / (1 - exp(-(v + 55) / 10)) * (1 - n) - 0.125 * exp(-(v + 65) / 80) * n) / ms : 1
"""
DECAYS = "dge/dt = -ge / (5*ms) : 1\ndgi/dt = -gi / (10*ms) : 1\n"

# For each type: its equations, the other arguments of its group, its starts, and what excitation and inhibition do.
# With some other drives, Izhikevich and HodgkinHuxley are so sensitive that a change of 2e-5 moves Brian2's own spikes.
NEURONS: dict[str, tuple[str, dict[str, Any], dict[str, float], str, str]] = {
    "LIF": ("dv/dt = (-65 + 10 - v) / (20*ms) : 1 (unless refractory)", LEAKY, {}, "v += w", "v -= w"),
    "AdaptiveLIF": (
        "dv/dt = (-65 + 10 - v) / (20*ms) : 1 (unless refractory)\ndlift/dt = -lift / (200*ms) : 1",
        LEAKY | {"threshold": "v > -50 + lift", "reset": "v = -65; lift += 2"},
        {},
        "v += w",
        "v -= w",
    ),
    "CurrentLIF": (
        "dv/dt = (-65 + 16 + g - v) / (20*ms) : 1 (unless refractory)\ndg/dt = -g / (5*ms) : 1",
        LEAKY,
        {},
        "g += w",
        "g -= w",
    ),
    "TwoCurrentLIF": (
        DECAYS + "dv/dt = (-65 + 16 + ge + gi - v) / (20*ms) : 1 (unless refractory)",
        LEAKY,
        {},
        "ge += w",
        "gi -= w",
    ),
    "ConductanceLIF": (
        DECAYS + "dv/dt = (-65 + 10 - v + ge * (0 - v) + gi * (-80 - v)) / (20*ms) : 1 (unless refractory)",
        LEAKY | {"method": "euler"},
        {},
        "ge += w / 16",
        "gi += w / 16",
    ),
    "Izhikevich": (
        "dv/dt = (0.04 * v**2 + 5 * v + 140 - u + 20) / ms : 1\ndu/dt = 0.02 * (0.2 * v - u) / ms : 1",
        {"threshold": "v > 30", "reset": "v = -65; u += 8", "method": "euler"},
        {"u": -13},
        "v += w",
        "v -= w",
    ),
    "AdEx": (
        "dv/dt = (30 * (-70.6 - v) + 30 * 2 * exp((v + 50.4) / 2) + 700 - z) / (281*ms) : 1\n"
        "dz/dt = (4 * (v + 70.6) - z) / (144*ms) : 1",
        {"threshold": "v > -40.4", "reset": "v = -70.6; z += 80.5", "method": "euler"},
        {"v": -70.6},
        "v += w",
        "v -= w",
    ),
    "HodgkinHuxley": (
        SQUID,
        {"threshold": "v > 0", "refractory": "v > 0", "method": "exponential_euler"},
        {"m": 0.0529, "h": 0.5961, "n": 0.3177},
        "v += w",
        "v -= w",
    ),
}

TRACES = "dapre/dt = -apre / (20*ms) : 1 (event-driven)\ndapost/dt = -apost / (30*ms) : 1 (event-driven)\n"
STDP = {
    "model": TRACES + "w : 1",
    "on_pre": "v_post += w; apre += 0.25; w = clip(w - apost, 0, 3)",
    "on_post": "apost += 0.125; w = clip(w + apre, 0, 3)",
}
SUPPLY = "w : 1\ndsupply/dt = (1 - supply) / (40*ms) : 1 (event-driven)\n"

# The excitatory synapses onto LIF neurons.
RULES: dict[str, dict[str, Any]] = {
    "STDP": STDP,
    "STDP-one-delay": STDP,
    "STDP-nearest": STDP
    | {
        "on_pre": "v_post += w; w = clip(w - apost, 0, 3); apre = 0.25; apost = 0",
        "on_post": "w = clip(w + apre, 0, 3); apost = 0.125; apre = 0",
    },
    "RewardSTDP": {
        "model": TRACES + "dc/dt = -c / (100*ms) : 1 (clock-driven)\ndd/dt = -d / (20*ms) : 1 (clock-driven)\n"
        "dw/dt = c * d / (20*ms) : 1 (clock-driven)",
        "on_pre": "v_post += w; apre += 0.25; c -= apost",
        "on_post": "apost += 0.125; c += apre",
        "method": "rk4",
    },
    "ShortTermDepression": {"model": SUPPLY, "on_pre": "v_post += w * 0.75 * supply; supply *= 0.25"},
    "ShortTermFacilitation": {
        "model": SUPPLY + "dshare/dt = -share / (100*ms) : 1 (event-driven)",
        "on_pre": "share += 0.5 * (1 - share); v_post += w * share * supply; supply -= share * supply",
    },
}


def draw_input() -> dict[str, np.ndarray]:
    """Sources excite the neurons, which inhibit each other. Steps count from 1."""
    random = np.random.default_rng(7)
    step, neuron = np.nonzero(random.random((STEPS, SOURCES)) < 0.004)
    given = {"spikes": np.stack([step + 1, neuron], axis=1)}
    for name, sources, count in ("excite", SOURCES, 120), ("inhibit", UNITS, 30):
        pre, post, delay = (random.integers(end, size=count) for end in (sources, UNITS, 25))
        given[name] = np.stack([pre, post, random.integers(32, 160, size=count) / 64, delay + 1], axis=1)
    # The one in the last step makes Ganglion's weights catch up.
    given["rewards"] = np.array([[400, 1], [450, 0.5], [1300, -1], [2200, 1], [STEPS, 1]])
    return given


def connect(source: Any, cells: Any, table: np.ndarray, **model: Any) -> Any:
    synapses = b.Synapses(source, cells, **model)
    synapses.connect(i=table[:, 0].astype(int), j=table[:, 1].astype(int))
    synapses.w, synapses.delay = table[:, 2], table[:, 3] * DT
    if "supply" in synapses.variables:
        synapses.supply = 1
    return synapses


def record(name: str, given: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    equations, options, starts, on_excite, on_inhibit = NEURONS.get(name, NEURONS["LIF"])
    cells = b.NeuronGroup(UNITS, equations, **options)
    cells.set_states({"v": -65} | starts)
    sources = b.SpikeGeneratorGroup(SOURCES, given["spikes"][:, 1], (given["spikes"][:, 0] - 1) * DT)
    table = given["excite"].copy()
    if name == "STDP-one-delay":
        table[:, 3] = 1
    excite = connect(sources, cells, table, **RULES.get(name, {"model": "w : 1", "on_pre": on_excite}))
    inhibit = connect(cells, cells, given["inhibit"], model="w : 1", on_pre=on_inhibit)
    if name == "RewardSTDP":
        rewards = np.zeros(STEPS)
        rewards[given["rewards"][:, 0].astype(int) - 1] = given["rewards"][:, 1]
        excite.namespace["reward"] = b.TimedArray(rewards, dt=DT)
        excite.run_regularly("d += reward(t)", when="end")
    monitor = b.SpikeMonitor(cells)
    b.Network(cells, sources, excite, inhibit, monitor).run(STEPS * DT, namespace={})
    spikes = np.stack([np.rint(monitor.t / DT) + 1, monitor.i], axis=1).astype(np.int16)
    print(f"{name}: {len(spikes)} spikes")
    return {f"{name}.spikes": spikes, f"{name}.v": cells.v[:], f"{name}.weights": excite.w[:]}


def main() -> None:
    b.prefs.codegen.target = "numpy"
    b.defaultclock.dt = DT
    arrays = draw_input()
    for name in [*NEURONS, *RULES]:
        arrays |= record(name, arrays)
    np.savez_compressed(Path(__file__).parent / "recorded.npz", allow_pickle=False, **arrays)


if __name__ == "__main__":
    main()
