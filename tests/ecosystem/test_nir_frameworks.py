"""Models travel to and from snnTorch and Norse with the same spikes. Both need PyTorch, so install them by hand."""

import importlib.util
import unittest

import nir
import numpy as np
from nir_reference import NirTest

HAS_BOTH = all(importlib.util.find_spec(name) for name in ("snntorch", "norse"))
if HAS_BOTH:
    import torch

    # Norse 1.1 compiles some functions with this, which PyTorch has dropped. They give the same results without it.
    if not hasattr(torch.jit, "script"):
        torch.jit.script = lambda function: function
    import norse.torch as norse
    import snntorch
    from snntorch.export_nir import export_to_nir
    from snntorch.import_nir import import_from_nir


def through_time(step, x):
    """`step` takes the input and the state, and gives the output and the state."""
    state, outputs = None, []
    with torch.no_grad():
        for now in torch.from_numpy(x).unbind(1):
            output, state = step(now, state)
            outputs.append(output.numpy().copy())
    return np.stack(outputs, axis=1)


@unittest.skipUnless(HAS_BOTH, "snntorch and norse are not installed")
class Frameworks(NirTest):
    def setUp(self):
        super().setUp()
        torch.manual_seed(1)
        self.x = 2 * self.spikes(3, 50, 12)

    def test_from_snntorch(self):
        def each(low, high):
            return torch.from_numpy(self.between(low, high, 20))

        for kind in "Leaky", "Synaptic", "RLeaky", "RSynaptic":
            with self.subTest(kind):
                settings = {
                    "beta": each(0.6, 0.95),
                    "threshold": each(0.5, 1),
                    "reset_mechanism": "zero",
                    "reset_delay": kind == "RSynaptic",
                }
                settings |= {"alpha": each(0.3, 0.6)} if "Synaptic" in kind else {}
                settings |= {"linear_features": 20} if kind.startswith("R") else {}
                net = torch.nn.Sequential(
                    torch.nn.Linear(12, 20), getattr(snntorch, kind)(**settings, init_hidden=True)
                )
                graph = export_to_nir(net, torch.zeros(1, 12), ignore_dims=[0])
                net[1].reset_mem()

                def step(x, _, net=net):
                    spikes = net(x)
                    # snnTorch 1.0's RSynaptic raises a TypeError without its reset_delay, so we reset it at once here.
                    if net[1].reset_delay:
                        net[1].mem = net[1].mem * (1 - spikes)
                    return spikes, None

                self.assert_agree(self.imported(graph, [self.x])[0], through_time(step, self.x))

    def test_from_norse(self):
        def each(low, high):
            return torch.from_numpy(self.between(low, high, 20))

        settings = norse.LIFBoxParameters(
            tau_mem_inv=each(100, 500), v_leak=each(-0.1, 0.1), v_th=each(0.15, 0.3), v_reset=torch.zeros(20)
        )
        net = norse.SequentialState(torch.nn.Linear(12, 20), norse.LIFBoxCell(settings))
        graph = norse.to_nir(net, torch.zeros(12), dt=1)
        self.assert_agree(self.imported(graph, [self.x], "--dt=0.001")[0], through_time(net, self.x))

    def test_to_both(self):
        current = "i = 0.6 * i + x / 2; v = 0.9 * v + i; s = v > 0.7; v = where(s, 0, v)"
        nodes = {
            "data": {"type": "Dataset", "random_rows": 3, "shape": [50, 12], "batch": 3},
            "first": {"type": "Dense", "units": 20, "inputs": "data"},
            "cells": {
                "type": "LIF",
                "units": 20,
                "tau": 1,
                "v_threshold": -64.7,
                "refractory": 0,
                "inputs": {"current": "first"},
            },
            "second": {"type": "Dense", "units": 8, "inputs": "cells"},
            "result": {
                "type": "Equations",
                "inputs": {"x": "second"},
                "sequences": ["x"],
                "state": {"i": {"shape": [8]}, "v": {"shape": [8]}},
                "code": current,
                "outputs": ["s"],
            },
        }
        project = self.project(nodes)
        self.succeed("run", project, "--steps=0", "--save=w.safetensors")
        ours = self.predicted(project, [self.x], "--load=w.safetensors")
        self.assert_agree(
            ours, through_time(norse.from_nir(self.exported(project, "--load=w.safetensors"), dt=1e-4), self.x)
        )
        net = import_from_nir(nir.read(self.folder / "exported.nir"))
        self.assert_agree(ours, through_time(lambda x, _: net(x), self.x))
