"""Each shipped type does its job, by a fact that NumPy works out without it."""

import json

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from program import CPU, GRAPH, RESIDENT, STEPWISE, ProgramTest, cpu_and, needs_gpu


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def minimal_gru(xs, gate_weights, gate_bias, candidate_weights, candidate_bias):
    h = 0
    for x in xs:
        z = sigmoid(x @ gate_weights + gate_bias)
        h = (1 - z) * h + z * (x @ candidate_weights + candidate_bias)
        yield h


def slstm(xs, input_weights, recurrent_weights, bias):
    """Without the stabiliser, which must change nothing."""
    c = n = 0
    h = np.zeros(len(recurrent_weights))
    for x in xs:
        z, i, f, o = np.split(x @ input_weights + h @ recurrent_weights + bias, 4, axis=1)
        c = sigmoid(f) * c + np.exp(i) * np.tanh(z)
        n = sigmoid(f) * n + np.exp(i)
        h = sigmoid(o) * c / n
        yield h


def linear_recurrent_unit(xs, nu_log, theta_log, b_re, b_im, c_re, c_im, d):
    eigenvalues = np.exp(-np.exp(nu_log) + 1j * np.exp(theta_log))
    assert np.all((abs(eigenvalues) > 0.399) & (abs(eigenvalues) < 0.991))
    state = 0
    for x in xs:
        state = eigenvalues * state + np.sqrt(1 - abs(eigenvalues) ** 2) * (x @ (b_re + 1j * b_im))
        yield (state @ (c_re + 1j * c_im)).real + x @ d


CELLS = [
    ("MinimalGRU", "h", minimal_gru, ["gate_weights", "gate_bias", "candidate_weights", "candidate_bias"]),
    ("SLSTM", "h", slstm, ["input_weights", "recurrent_weights", "bias"]),
    ("LinearRecurrentUnit", "y", linear_recurrent_unit, ["nu_log", "theta_log", "B_re", "B_im", "C_re", "C_im", "D"]),
]


class Library(ProgramTest):
    def setUp(self):
        super().setUp()
        self.random = np.random.default_rng(1)

    def source(self, rows, batch, name="data"):
        np.save(self.folder / f"{name}.npy", np.float32(rows))
        return {"type": "Dataset", "file": f"{name}.npy", "batch": batch, "shuffle": False}

    def blocks(self, addresses, steps, backend=CPU, **nodes):
        self.write("project.yaml", json.dumps({"format": 1, "steps": steps, "precision": "fp32", "nodes": nodes}))
        done = self.succeed("run", "project.yaml", *backend, "--json", *(f"--print={name}" for name in addresses))
        self.assertNotIn("warning", done.stderr)
        blocks = json.loads(done.stdout)["blocks"]
        return [np.reshape(blocks[name]["values"], blocks[name]["shape"]) for name in addresses]

    def learned(self, type_name, names, rows, batch, steps, /, **keys):
        node = {"type": type_name, "inputs": "data"} | keys
        return self.blocks([f"it.{name}" for name in names], steps, data=self.source(rows, batch), it=node)

    def test_cells_follow_their_papers_on_sequences_and_step_by_step(self):
        xs = 3 * self.random.normal(size=(6, 3, 4))
        for name, output, reference, weights in CELLS:
            cell = {"type": name, "cells": 5, "inputs": "data"}
            addresses = [f"it.{each}" for each in [output, *weights]]
            for backend in cpu_and(GRAPH):
                with self.subTest(name, backend=backend):
                    whole, *values = self.blocks(addresses, 2, backend, data=self.source(xs.swapaxes(0, 1), 3), it=cell)
                    wanted = np.stack(list(reference(xs, *values)), axis=1)
                    assert_allclose(whole, wanted, atol=1e-4)
                    (last,) = self.blocks(addresses[:1], 6, backend, data=self.source(xs.reshape(-1, 4), 3), it=cell)
                    assert_allclose(last, wanted[:, -1], atol=1e-4)

    def test_cells_learn_to_remember_the_first_time_step(self):
        xs = self.random.choice([-1, 1], size=(32, 5, 1))
        for name, *_ in CELLS:
            nodes = {
                "cell": {"type": name, "cells": 16, "inputs": "data"},
                "last": {"type": "LastStep", "inputs": "cell"},
                "out": {"type": "Dense", "units": 1, "inputs": "last"},
                "loss": {"type": "Loss", "kind": "squared", "inputs": ["out", "first"]},
            }
            (guesses,) = self.blocks(
                ["net/out.output"],
                1500,
                data=self.source(xs, 32),
                first=self.source(xs[:, 0], 32, "first"),
                net={"type": "Network", "optimizer": "adam", "rate": 0.02, "nodes": nodes},
            )
            self.assertGreater(np.mean(np.sign(guesses) == xs[:, 0]), 0.95, name)

    def test_the_reservoir_finds_the_ridge_regression(self):
        for batch, tolerance in ((1, 0.002), (4, 0.05)):
            xs = self.random.uniform(-1, 1, (400, batch, 2))
            targets = np.roll(xs, 1, axis=0)[..., :1] * 0.5 + xs[..., 1:] ** 2
            w_in, w, bias, readout = self.blocks(
                ["it.W_in", "it.W", "it.bias", "it.W_out"],
                len(xs),
                data=self.source(xs.reshape(-1, 2), batch),
                wanted=self.source(targets.reshape(-1, 1), batch, "wanted"),
                it={"type": "EchoStateNetwork", "cells": 30, "leak": 0.8, "inputs": ["data", "wanted"]},
            )
            states = [np.zeros((batch, 30))]
            for x in xs:
                states.append(0.2 * states[-1] + 0.8 * np.tanh(x @ w_in + states[-1] @ w + bias))
            h = np.concatenate(states[1:])
            best = np.linalg.solve(h.T @ h + 0.01 * np.eye(30), h.T @ targets.reshape(-1, 1))
            self.assertLess(np.std(h @ (readout - best)), tolerance * np.std(targets))

    def test_hebb_learns_the_correlation(self):
        rows = self.random.normal(size=(20, 3))
        targets = self.random.normal(size=(20, 2))
        node = {"type": "Hebb", "units": 2, "rate": 0.1, "decay": 2, "inputs": ["data", "wanted"]}
        (w,) = self.blocks(
            ["it.W"], 100, data=self.source(rows, 20), wanted=self.source(targets, 20, "wanted"), it=node
        )
        assert_allclose(w, rows.T @ targets / 20 / 2, atol=1e-5)
        (w,) = self.learned("Hebb", ["W"], rows[:, :1] * [1, -1, 1], 1, 1000)
        assert_array_equal(w * w[0], [[1], [-1], [1]])

    def test_oja_finds_the_principal_components(self):
        axes = np.linalg.qr(self.random.normal(size=(6, 6)))[0]
        rows = (self.random.normal(size=(1024, 6)) * [2, 1.2, 0.5, 0.3, 0.2, 0.1]) @ axes
        components = np.linalg.svd(rows, full_matrices=False)[2][:2]
        for batch in (1, 32):
            (w,) = self.learned("Oja", ["W"], rows.reshape(-1, 2, 3), batch, 3000, units=2)
            assert_allclose(abs(np.diag(components @ w)), 1, atol=0.03)

    def test_k_means_and_the_gas_find_planted_centres(self):
        planted = 1000 + 5 * self.random.normal(size=(6, 5))
        rows = planted[self.random.integers(6, size=1500)] + 0.3 * self.random.normal(size=(1500, 5))
        for name, block, keys in (
            ("KMeans", "centres", {"clusters": 6}),
            ("NeuralGas", "W", {"units": 12, "decay_steps": 1500}),
        ):
            for batch in (1, 50):
                (centres,) = self.learned(name, [block], rows, batch, 2000, **keys)
                misses = np.linalg.norm(planted[:, None] - centres, axis=2).min(axis=1)
                # Units of the gas that share a cluster part from its middle, within the noise of 0.67.
                self.assertLess(misses.max(), 0.2 if name == "KMeans" else 0.5, (name, batch))

    def test_the_map_unfolds_over_a_square(self):
        rows = self.random.uniform(size=(2000, 2))
        for batch in (1, 20):
            keys = {"rows": 4, "columns": 5, "decay_steps": 2000}
            w, position = self.learned("SelfOrganizingMap", ["W", "position"], rows, batch, 2501, **keys)
            grid = w.reshape(4, 5, 2)
            down, right = np.diff(grid, axis=0)[:, :-1], np.diff(grid, axis=1)[:-1]
            areas = down[..., 0] * right[..., 1] - down[..., 1] * right[..., 0]
            self.assertEqual(abs(np.sign(areas).sum()), areas.size, "no cell of the grid is folded over")
            distances = np.linalg.norm(rows[:, None] - w, axis=2)
            self.assertLess(distances.min(axis=1).mean(), 0.11)
            assert_array_equal(position[0], divmod(distances[2500 * batch % 2000].argmin(), 5))

    def test_hopfield_recalls_damaged_patterns(self):
        patterns = self.random.choice([-1, 1], size=(6, 100))
        cues = patterns * self.random.choice([1, -1], p=[0.8, 0.2], size=patterns.shape)
        node = {"type": "Hopfield", "inputs": ["data", "stored"]}
        for batch in (1, 6):
            sources = {"data": self.source(cues, batch), "stored": self.source(patterns, batch, "stored")}
            recalled, w = self.blocks(["it.y", "it/memory.W"], 60 // batch, it=node, **sources)
            assert_allclose(w, patterns.T @ patterns / 6 - np.eye(100), atol=1e-5)
            assert_array_equal(recalled, patterns[-batch:])
        (w,) = self.learned("Hopfield", ["energy"], patterns[:1] > 0, 1, 2)
        self.assertEqual(w.item(), -100 * 99 / 2)

    def test_the_rbm_learns_bars(self):
        bars = self.random.integers(2, size=(512, 4, 1))
        rows = np.broadcast_to(bars, (512, 4, 4)).reshape(512, 1, 4, 4)
        for batch in (1, 16):
            w, hidden_bias, visible_bias = self.learned(
                "RBM", ["W", "hidden_bias", "visible_bias"], rows, batch, 3000, units=12
            )

            def free_energy(v, w=w, hidden_bias=hidden_bias, visible_bias=visible_bias):
                return -v @ visible_bias - np.logaddexp(0, v @ w.T + hidden_bias).sum(axis=1)

            flat = rows.reshape(512, 16)
            back = sigmoid(sigmoid(flat @ w.T + hidden_bias) @ w + visible_bias)
            self.assertLess(np.mean((back - flat) ** 2), 0.01)
            # Stripes the other way are far less likely.
            self.assertLess(free_energy(flat).mean() + 5, free_energy(rows.swapaxes(2, 3).reshape(512, 16)).mean())

    @needs_gpu
    def test_the_learners_agree_across_executors(self):
        data = self.source(self.random.uniform(size=(30, 7)), 3)
        weights = {"Hebb": ".W", "Oja": ".W", "KMeans": ".centres", "SelfOrganizingMap": ".W", "NeuralGas": ".W"}
        weights |= {"Hopfield": "/memory.W", "RBM": ".W", "EchoStateNetwork": ".P"}
        nodes = {name: {"type": name, "inputs": "data"} for name in weights}
        nodes["EchoStateNetwork"] |= {"inputs": ["data", "data"], "cells": 9, "ridge": 1}
        nodes["Hopfield"] |= {"threshold": 0.5}
        nodes["KMeans"] |= {"clusters": 2}
        addresses = [name + block for name, block in weights.items()]
        wanted = self.blocks(addresses, 30, data=data, **nodes)
        for backend in (STEPWISE, GRAPH, RESIDENT):
            for address, found, on_cpu in zip(
                addresses, self.blocks(addresses, 30, backend, data=data, **nodes), wanted, strict=True
            ):
                assert_allclose(found, on_cpu, atol=1e-3, err_msg=f"{address} on {backend}")
