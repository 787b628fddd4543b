"""Equations nodes against a float64 reference: their values, and their gradients against central differences."""

import json
import random
import re

import numpy as np
from equations_programs import UPDATES, Case, noise, random_case
from equations_reference import Tape, Unfit, evaluate, functions, real
from program import CPU, GRAPH, RESIDENT, STEPWISE, ProgramTest, needs_gpu
from safetensors.numpy import save_file

RATE = 1 / 64
SHAPES = {"a": (3, 5), "b": (3, 5), "row": (1, 5), "column": (3, 1), "v": (5,), "u": (3,), "k": (), "unit": (1, 1)}
SHAPES |= {"M": (5, 2), "A": (2, 3, 5), "B": (2, 5, 3), "C": (1, 5, 7), "D": (3, 1, 2, 3), "wide": (2, 37)}
FORMULAS = """
a + b; a - row; column * row; a / (2 + v); k + k; k * a; unit - A; -a; +a; 2 - a; 1 / (2 + a); a; a * a; a - b - v
(3 * a) // (b + 2); (3 * a) % (b - 2); a ** 2; a ^ 3; -a ** 2; 2 ** a; (2 + a) ** b; (2 + a) ** -1; 2 ** 2 ** k
a < b; a <= row; a > 0; column >= v; (a > 0) == (b > 0); (a > 0) != (v > 0); a and b; a or v or column; not a
not a > 0 and b > 0 or v < 0; where(a, b, v); where(column > 0, k, row); where(k > 0, a, 2); where(1, a, b)
a @ M; a @ b.T; a.T @ b; M.T @ a.T; v @ v; a @ v; u @ a; A @ v; u @ A; column @ row; row @ row.T; unit @ row
A @ M; A @ B; a @ B; A @ C; B.T @ A.T; D @ a; D @ A; u @ D.T; wide @ wide.T; a[:, ::-1] @ M[::-1]; a[::2, ::2] @ b
a[:, 1:3] @ M[:2]; (a @ M) @ M.T; A[:, 0] @ B[1]; a.T; A.T; a.T.T; column.T; D.T
a[0]; a[-1]; a[1, 2]; a[:, 0]; a[:, n:2*n]; a[..., ::-1]; a[:, None]; a[None]; a[..., None]; v[None, :, None]
a[::-1, ::-2]; a[:, 3:0:-1]; a[:, -2::-2]; a[:, -9:9]; a[:, 9:-9:-3]; a[1:, :-1]; a[:, 1::3]; a[...]; k[None]
A[1, ..., 2]; A[:, ::-1][..., 1:][0]; A.T[:, 1::2]; D[:, 0, ::-1, None, 1]; v[-5]; a[:, width(a) - 1]; row[::-1]
a[:, :3] * a[:, 2:]; a[:, ::2] + a[:, :3]; column[:, 0]; wide[:, 35:1:-7]
abs(a); sign(a); sqrt(2 + a); exp(a); expm1(a); log(2 + a); log1p(a / 2); sin(a); cos(a); tan(a); tanh(a)
sigmoid(a); erf(a); relu(a); softplus(3 * a); silu(3 * a); gelu(3 * a); floor(3 * a); ceil(3 * a); round(3 * a)
isnan(where(a, nan, b)); min(a, v); max(column, row); max(a, 0); pow(2 + a, k); atan2(a, v); clamp(a, -0.5, 0.25)
clamp(a, v / 4 - 0.5, column / 4 + 0.5); stop_gradient(a) * b * a; spike(a); spike(k) * a; pi * a * dt; a * step
sum(a); sum(a, 0); sum(a, axis=-1, keepdims=True); sum(A, (0, 2)); sum(k); sum(row, 0); sum(a, keepdims=True)
mean(a); mean(A, 1); mean(D, axis=(-1, 0), keepdims=True); mean(wide, 1); mean(A.T[:, ::-2], 1); sum(column + 0 * v)
amax(a); amax(a, 0); amax(A, (0, 1), True); amin(a); amin(A, axis=-2); amax(column, 1); amin(wide[:, ::-1], 1)
argmax(a); argmax(a, 0); argmax(a.T); argmin(A, -1, keepdims=True); argmin(A); argmax(wide[:, ::-1], 1)
softmax(a); softmax(a, 0); softmax(A, axis=1); softmax(v); softmax(column); softmax(wide)
concat([a, b]); concat([a, row, a], 0); concat([v, u]); concat([a]); concat([A.T, B], axis=1); concat((a, column))
concat([a, b])[:, 3:7]; concat([a[:, ::-1], eye(3)]); concat([k[None], v])
cumsum(a, 0); cumsum(a, -1); cumsum(A.T, axis=1); cumsum(column, 1); cumsum(wide[:, ::-1], 1); cumsum(v, 0)
roll(a, 1, 0); roll(a, -2, 1); roll(A, 13, axis=-1); roll(a, 5, 1); roll(column, 1, 1); roll(a.T, shift=n, axis=0)
reshape(a, [-1]); reshape(a, [5, 3]); reshape(a.T, [3, 5]); reshape(A.T, [-1, 6]); reshape(k, [1, 1])
reshape(A[:, ::-1], (6, 5)) @ M; reshape(reshape(A, [5, 6]).T, [2, -1]).T; reshape(unit, []); reshape(a, 15)
arange(5) * a; eye(3) @ a; eye(1) * k; one_hot(argmax(a, 1), 5) * b; one_hot(n, 5) * v; one_hot(a > 0, 2)
take(a, argmax(b, 0)); take(v, a > 0); take(A, 1); take(a.T, 4 - arange(5)); take(M, argmin(v)); take(eye(2), a > 0)
"""
EDGES = """
round(e); floor(e); ceil(e); sign(e); spike(e); e % 2; e % -2; e // 2; e // -2; e ** 0; e ** 3; e <= 0.5; e >= 0.5
e == 0.5; not e; e and 1; e or 0; where(e, 1, 2); argmax(abs(e)); argmin(abs(e) > 1); argmax(0 * e); atan2(0, e)
take(e, 2 * e + 4); take(e, e); take(e, 4 * e); take(e, nan * e); one_hot(e, 3); softmax(1000 * e); sigmoid(1000 * e)
softplus(1000 * e); silu(1000 * e); gelu(1000 * e); tanh(1000 * e); 1e9 * expm1(e / 1e9); 1e9 * log1p(e / 1e9)
sqrt(e); amax(sqrt(e)); amin(sqrt(e)); argmax(sqrt(e)); min(sqrt(e), 1); max(1, sqrt(e)); relu(sqrt(e))
where(e > 0, sqrt(e), 7); 0 * sqrt(e); sqrt(e) != sqrt(e); clamp(e, 1, -1); -7 // 2 + e; -7 % 2 + e; .5e1 * e + 2.
argmin(sqrt(e)[None], 0)
"""


def listed(text):
    return re.split("; |\n", text.strip())


def table_case(formula, drivers, time=0, batch=2):
    """Each operand is a weight, or in turn one of the `drivers` moves it: the input x or the state h."""
    used = [name for name in SHAPES if re.search(rf"\b{name}\b", formula)]
    moves = [drivers[index % len(drivers)] for index in range(len(used))]
    lines = [f"{name} = w_{name}" + f" + 0.1 * mean({by})" * bool(by) for name, by in zip(used, moves, strict=True)]
    lines += [f"y = {formula}", "z = " + " + ".join(f"mean({name})" for name in used)]
    spec = {
        "constants": {"n": 2},
        "weights": {f"w_{name}": {"shape": list(SHAPES[name])} for name in used},
        "outputs": ["y", "z"],
    }
    if "h" in drivers:
        spec["state"] = {"h": {"shape": [2], "start": 0.5}}
        lines.append("h = 0.5 * h + x * sin(mean(y))")
    spec |= {"code": "\n".join(lines)} | ({"sequences": ["x"]} if time else {})
    source = random.Random(formula)
    for _ in range(20):
        weights = {f"w_{name}": noise(source, SHAPES[name]) for name in used}
        case = Case(spec, {"x": noise(source, (UPDATES, batch, *[time] * bool(time), 2))}, weights)
        try:
            case.expect(0, weights, None)
        except Unfit:
            continue
        return case
    raise AssertionError(f"no values suit {formula}")


def address(network, case, name):
    return f"{network}/{name}.values" if name.startswith("to_") else f"{network}/{case.cell()}.{name}"


class AgainstNumpy(ProgramTest):
    def arrays(self, addresses, *words):
        blocks = self.result("project.yaml", *words, *(f"--print={address}" for address in addresses))["blocks"]
        return {name: real(block["values"]).reshape(block["shape"]) for name, block in blocks.items()}

    def write_project(self, nodes):
        self.write("project.yaml", json.dumps({"format": 1, "precision": "fp32", "nodes": nodes}))

    def check(self, cases, backends=(CPU,), updates=UPDATES):
        """The cases of one window share a project, in which each has a network of its own."""
        compared = 0
        for window in {case.window for case in cases}:
            networks = {f"net{index}": case for index, case in enumerate(cases) if case.window == window}
            nodes, starts, outputs = {"one": {"type": "Constant", "value": [[1]]}}, {}, []
            for network, case in networks.items():
                nodes |= case.nodes(network, RATE)
                starts |= {address(network, case, name): value for name, value in case.weights.items()}
                outputs += [address(network, case, name) for name in case.spec["outputs"]]
            self.write_project(nodes)
            save_file(
                {name: np.atleast_1d(value).astype("f4") for name, value in starts.items()}, self.folder / "start"
            )
            for backend in backends:
                runs = [
                    self.arrays([*starts, *outputs], *backend, "--load=start", f"--steps={(update + 1) * window}")
                    for update in range(updates)
                ]
                for network, case in networks.items():
                    with self.subTest(backend=backend, window=window, iterations=case.iterations, spec=case.spec):
                        compared += self.compare(network, case, runs)
        self.assertGreater(compared, 0.9 * len(cases) * len(backends) * updates)

    def compare(self, network, case, runs):
        """Returns the number of updates that lay clear of jumps."""
        before, state = case.weights, None
        for update, found in enumerate(runs):
            try:
                outputs, ruled, state, slopes = case.expect(update, before, state)
            except Unfit:
                return update
            after = {name: found[address(network, case, name)].reshape(old.shape) for name, old in before.items()}
            for name, wanted in outputs.items():
                self.assertEqual(found[address(network, case, name)].shape, wanted.shape, name)
                np.testing.assert_allclose(found[address(network, case, name)], wanted, 1e-4, 1e-4, err_msg=name)
            for name in set(before) - set(case.trained()):
                np.testing.assert_allclose(after[name], ruled[name], 1e-4, 1e-4, err_msg=name)
            for name, direction, slope in slopes:
                terms = direction * (before[name] - after[name]) / RATE
                tolerance = 1e-4 * (np.linalg.norm(terms) + np.linalg.norm(direction))
                self.assertAlmostEqual(terms.sum(), slope, delta=tolerance, msg=f"{name} in update {update}")
            before = after
        return len(runs)

    def check_table(self, *drivers, every=1, backends=(CPU,), **sizes):
        self.check([table_case(formula, drivers, **sizes) for formula in listed(FORMULAS)[::every]], backends, 1)

    def test_formulas_of_weights(self):
        self.check_table("")

    def test_formulas_of_an_input(self):
        self.check_table("x", "", every=5)

    def test_formulas_of_a_sequence(self):
        self.check_table("x", "", time=3, every=2)

    def test_formulas_of_a_state(self):
        self.check_table("h", "x", time=3)

    def test_formulas_that_a_sequence_does_not_move(self):
        self.check_table("", "h", time=2, every=7)

    def test_formulas_with_one_row_and_one_time_step(self):
        self.check_table("h", "x", time=1, batch=1, every=6)

    def check_edges(self, backend):
        e = real([[-2.5, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2.5]])
        formulas = {f"y{index}": formula for index, formula in enumerate(listed(EDGES))}
        code = "e = x[0]\n" + "\n".join(f"{name} = {formula}" for name, formula in formulas.items())
        cell = {"type": "Equations", "inputs": {"x": "x"}, "code": code}
        self.write_project({"x": {"type": "Constant", "value": e.tolist()}, "cell": cell})
        found = self.arrays([f"cell.{name}" for name in formulas], *backend, "--steps=1")
        for name, formula in formulas.items():
            with self.subTest(formula), np.errstate(all="ignore"):
                wanted = evaluate(formula, {"e": e[0]}, functions(Tape(allows_ties=True)))
                np.testing.assert_allclose(found[f"cell.{name}"], np.atleast_1d(wanted), 1e-5, 1e-6)

    def test_ties_nans_and_large_values(self):
        self.check_edges(CPU)

    def test_assignments_and_states(self):
        source, cases = random.Random(1), []
        for code in (
            "old = p; p = q; q = old + x @ W",
            "old = p; p = q; q = old; p += x * W[0]",
            "q = p; p = x @ W",
            "p = x; q = q @ W + p",
            "p = 0.25; q = q * p + W[1]",
            "p = p[:, ::-1]; q = q[::-1] + p * x @ W",
            "p = roll(p, 1, 1) + x; q = (W @ q.T).T + p",
            "p += x; p -= q; p *= W[0]; p /= 3; q @= W; t = 2 + sin(p); t **= 2; t ^= 0.25; t %= 0.7; q += t",
            "x = x @ W; x = x * p; t = 3 * x + 0.1; t //= 0.7; q = q + x + t / 8",
        ):
            for time, window, stateful in ((0, 3, False), (3, 1, False), (1, 2, True), (2, 2, True)):
                spec = {
                    "weights": {"W": {"shape": [3, 3]}},
                    "state": {"p": {"shape": [3], "start": "arange(3) / 4 + 0.1"}, "q": {"shape": [3], "start": -0.5}},
                    "code": code,
                    "outputs": ["q", "p"],
                } | ({"sequences": ["x"], "stateful": stateful} if time else {})
                x = noise(source, (UPDATES * window, 2, *[time] * bool(time), 3))
                reset = real(noise(source, (UPDATES * window, 2, 1)) > 0.5)
                weights = {"W": noise(source, (3, 3)), "to_x": noise(source, x.shape[1:])}
                cases.append(Case(spec, {"x": x, "reset": reset}, weights, window))
        self.check(cases)

    def test_random_programs(self):
        self.check([random_case(seed) for seed in range(30)])

    @needs_gpu
    def test_on_the_gpu(self):
        self.check([random_case(seed) for seed in range(12)], (STEPWISE, GRAPH))
        for seeds in range(6), range(6, 12):  # a resident kernel takes at most 600 commands
            self.check([random_case(seed) for seed in seeds], (RESIDENT,))
        self.check_table("h", "x", time=3, every=5, backends=(GRAPH,))
        self.check_edges(GRAPH)
