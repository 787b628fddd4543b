"""Small networks of the library's types give the spikes and weights that Brian2 gave. brian/make.py recorded those."""

import json
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from program import GRAPH, RESIDENT, STEPWISE, ProgramTest, cpu_and

RECORDED = dict(np.load(Path(__file__).parent / "brian/recorded.npz"))
STEPS, SOURCES, UNITS = 3000, 30, 10
CURRENTS = {"LIF": 10, "AdaptiveLIF": 10, "CurrentLIF": 16, "TwoCurrentLIF": 16, "ConductanceLIF": 10}
CURRENTS |= {"Izhikevich": 20, "AdEx": 700, "HodgkinHuxley": 2}
STDP = {"type": "STDP", "potentiation": 0.25, "depression": 0.125, "tau_post": 30, "w_max": 3}


class Brian(ProgramTest):
    def connections(self, name, factor, delay=None):
        pre, post, weight, delays = RECORDED[name].T
        delays = np.full_like(delays, delay) if delay else delays
        np.savez(self.folder / f"{name}.npz", pre=pre, post=post, weight=factor * weight, delay=delays)
        return {"type": "Synapses", "units": UNITS, "file": f"{name}.npz"}

    def network(self, neuron, delay=None):
        step, source = RECORDED["spikes"].T
        np.savez(self.folder / "input.npz", step=step, neuron=source)
        ports = ("excite", "inhibit") if neuron in ("TwoCurrentLIF", "ConductanceLIF") else ("input", "background")
        factors = (1 / 16, 1 / 16) if neuron == "ConductanceLIF" else (1, -1)
        wires = dict(zip(ports, ("excite", "inhibit"), strict=True)) | {"current": "current"}
        return {
            "sources": {"type": "SpikeFile", "units": SOURCES, "file": "input.npz"},
            "current": {"type": "Constant", "shape": [1, 1], "value": CURRENTS[neuron]},
            "excite": self.connections("excite", factors[0], delay) | {"inputs": {"pre": "sources"}},
            "inhibit": self.connections("inhibit", factors[1]) | {"inputs": {"pre": "cells"}},
            "cells": {"type": neuron, "units": UNITS, "inputs": wires},
        }

    def compare(self, name, nodes, *backends):
        self.write("project.yaml", json.dumps({"format": 1, "steps": STEPS, "nodes": nodes}))
        for backend in cpu_and(*backends):
            with self.subTest(name, backend=backend):
                words = "--track=cells.spikes", "--log=log.csv", "--print=cells.v", "--print=excite.weights"
                blocks = self.result("project.yaml", *backend, *words)["blocks"]
                log = np.loadtxt(self.folder / "log.csv", delimiter=",", skiprows=1)
                rows, neurons = np.nonzero(log[:, 1:])
                assert_array_equal(np.stack([log[rows, 0], neurons], axis=1), RECORDED[f"{name}.spikes"])
                assert_allclose(blocks["cells.v"]["values"], RECORDED[f"{name}.v"], atol=0.02)
                if nodes["excite"]["type"] != "Synapses":
                    assert_allclose(blocks["excite.weights"]["values"], RECORDED[f"{name}.weights"], atol=1e-4)

    def test_each_neuron(self):
        for neuron in CURRENTS:
            self.compare(neuron, self.network(neuron), RESIDENT)

    def test_stdp(self):
        for name, delay, keys in (
            ("STDP", None, {}),
            ("STDP-one-delay", 1, {}),
            ("STDP-nearest", None, {"nearest": True}),
        ):
            nodes = self.network("LIF", delay)
            nodes["excite"] |= STDP | keys | {"inputs": {"pre": "sources", "post": "cells"}}
            self.compare(name, nodes, GRAPH, STEPWISE)

    def test_reward_modulated_stdp(self):
        nodes = self.network("LIF")
        formula = " + ".join(f"{size} * (step == {step - 1})" for step, size in RECORDED["rewards"])
        nodes["reward"] = {"type": "Expression", "formula": formula}
        nodes["excite"] |= STDP | {"type": "RewardSTDP", "tau_eligibility": 100, "tau_dopamine": 20}
        nodes["excite"] |= {"w_min": -99, "w_max": 99, "inputs": ["sources", "cells", "reward"]}
        self.compare("RewardSTDP", nodes, GRAPH, STEPWISE)

    def test_short_term_plasticity(self):
        for name, keys in (
            ("ShortTermDepression", {"release": 0.75}),
            ("ShortTermFacilitation", {"release": 0.5, "tau_facilitation": 100}),
        ):
            nodes = self.network("LIF")
            nodes["excite"] |= {"type": name, "tau_recovery": 40} | keys
            self.compare(name, nodes, GRAPH, STEPWISE)
