"""Equations nodes with their data, what the reference expects of them, and a maker of random ones."""

import dataclasses
import math
import random
import re

import numpy as np
from equations_reference import Reference, Tape, Unfit, evaluate, functions, real

UPDATES = 2


def noise(source, shape):
    return real(np.float32([source.uniform(-1, 1) for _ in range(math.prod(shape))])).reshape(shape)


@dataclasses.dataclass
class Case:
    """An input's values have the steps first. The weight `to_x`, if there is one, is added to x before the node."""

    spec: dict
    inputs: dict
    weights: dict
    window: int = 1
    iterations: int = 1  # of a Loop around the node

    def cell(self):
        return "loop/cell" if self.iterations > 1 else "cell"

    def trained(self):
        declared = self.spec["weights"]
        ruled = re.findall(r"^(\w+) \S?=", self.spec.get("rule", ""), re.M)
        return [name for name in self.weights if declared.get(name, {}).get("learn", True) and name not in ruled]

    def run_window(self, reference, update, weights, state):
        loss = 0
        for step in range(update * self.window, (update + 1) * self.window):
            inputs = {name: values[step] + weights.get(f"to_{name}", 0) for name, values in self.inputs.items()}
            for run in range(step * self.iterations, (step + 1) * self.iterations):
                outputs, weights, state = reference.step(run, inputs, weights, state)
            for index, y in enumerate(outputs.values()):
                loss += y.ravel() @ np.cos(2 * np.arange(y.size) + index) / self.window
        return loss, outputs, weights, state

    def expect(self, update, weights, state):
        """After one window: the outputs, weights and state, and each trained weight's slope in one direction."""
        tape = Tape()
        reference = Reference(self.spec, tape)
        with np.errstate(all="ignore"):
            loss, *after = self.run_window(reference, update, weights, state)
        if not all(np.all(np.abs(value) < 30) for values in after for value in values.values()):
            raise Unfit
        source, slopes = random.Random(update), []

        def loss_at(name, change):
            tape.replay()
            return self.run_window(reference, update, weights | {name: weights[name] + change}, state)[0]

        for name in self.trained():
            direction = noise(source, weights[name].shape)
            direction += np.sign(direction)  # so that every value of the gradient counts
            above, below = loss_at(name, 1e-6 * direction), loss_at(name, -1e-6 * direction)
            slope = (above - below) / 2e-6
            if not abs(above + below - 2 * loss) < 1e-9 * (1 + abs(slope)) or abs(slope) > 300:
                raise Unfit
            slopes.append((name, direction, slope))
        return *after, slopes

    def nodes(self, name, rate):
        """The data, and a network whose loss weighs each value of each output differently."""
        nodes, members, wires = {}, {}, {}
        for port, values in self.inputs.items():
            wires[port] = f"{name}_{port}"
            rows = values.reshape(-1, *values.shape[2:]).tolist()
            nodes[wires[port]] = {"type": "Dataset", "values": rows, "batch": values.shape[1], "shuffle": False}
            if f"to_{port}" in self.weights:
                members[f"to_{port}"] = {"type": "Parameter", "shape": values.shape[1:]}
                members[port] = {"type": "Expression", "formula": "x + y", "inputs": [wires[port], f"to_{port}"]}
                wires[port] = port
        outputs = self.spec["outputs"]
        code = [f"f = reshape({y}, [-1]); all += f @ cos(2 * arange(width(f)) + {i})" for i, y in enumerate(outputs)]
        cell = {"cell": {"type": "Equations", "inputs": wires, **self.spec}}
        if self.iterations > 1:
            cell = {"loop": {"type": "Loop", "iterations": self.iterations, "nodes": cell}}
        members |= cell | {
            "total": {
                "type": "Equations",
                "inputs": {y: f"{self.cell()}.{y}" for y in outputs},
                "code": "\n".join(["all = 0", *code, "all = all[None, None]"]),
                "outputs": ["all"],
            },
            "loss": {"type": "Loss", "kind": "gradient", "inputs": ["total", "one"]},
        }
        return nodes | {name: {"type": "Network", "rate": rate, "window": self.window, "nodes": members}}


SMOOTH = ["tanh({})", "sin({})", "cos({})", "sigmoid({})", "erf({})", "softplus({})", "silu({})", "gelu({})", "(-{})"]
SMOOTH += ["exp(sin({}))", "expm1(cos({}))", "log(2 + sin({}))", "log1p({} ** 2)", "sqrt(1 + {} ^ 2)", "(0.7 * {})"]
ROUGH = ["abs({} - 0.1)", "relu({} + 0.1)", "clamp({}, -0.3, 0.4)", "stop_gradient({})", "spike({} - 0.13)"]
ROUGH += ["floor({} + 0.37)", "(({} + 0.11) % 0.7)", "sign({} - 0.21)", "(not {})"]
PAIRS = ["({} + {})", "({} - {})", "({} * {})", "({} * {})", "({} / (2 + sin({})))", "min({}, {} + 0.1)"]
PAIRS += ["max({} - 0.1, {})", "atan2({}, 2 + cos({}))", "(2 + sin({})) ** tanh({})", "({} > {} + 0.17)"]


class Maker:
    """Grows formulas by trial: NumPy says which shapes go together."""

    def __init__(self, source):
        self.source, self.pick = source, source.choice
        self.table = functions(Tape(allows_ties=True)) | {"step": 0}
        self.names, self.weights = {}, {}

    def shape(self, text):
        with np.errstate(all="ignore"):
            return evaluate(text, self.names | self.weights, self.table).shape

    def sizes(self, *ranks):
        return tuple(self.pick([1, 2, 3, 3, 4, 5]) for _ in range(self.pick(ranks)))

    def weight(self, shape):
        name = f"w{len(self.weights)}"
        self.weights[name] = noise(self.source, shape)
        return name

    def index(self, shape):
        parts = []
        for length in shape:
            bounds = [self.pick(["", "", self.source.randint(-length - 1, length + 1)]) for _ in range(2)]
            ranged = f"{bounds[0]}:{bounds[1]}:{self.pick(['', 1, 2, -1, -1, -2, 3])}"
            parts.append(self.pick([":", "::-1", ranged, ranged, str(self.source.randrange(-length, length))]))
        first = self.source.randint(0, len(parts))
        parts[first : self.source.randint(first, len(parts))] = ["..."]
        if self.source.random() < 0.3:
            parts.insert(self.source.randint(0, len(parts)), "None")
        return ", ".join(parts)

    def fitted(self, text, shape):
        own, size = self.shape(text), math.prod(shape)
        if own == tuple(shape):
            return text
        if math.prod(own) == size:
            return f"reshape({text}, {list(shape)})"
        if math.prod(own) > size:
            return f"reshape(reshape({text}, [-1])[{self.pick([f':{size}', f'-{size}:'])}], {list(shape)})"
        if len(own) <= len(shape) and all(a in (1, b) for a, b in zip(own[::-1], shape[::-1], strict=False)):
            return f"({text} * {self.weight(shape)})"
        return self.fitted(f"(reshape({text}, [-1, 1]) * cos(arange({-(-size // math.prod(own))})))", shape)

    def grown(self, depth):
        a = self.formula(depth - 1)
        shape = self.shape(a)
        axis = self.source.randrange(-len(shape), len(shape)) if shape else None
        kinds = ["smooth", "rough", "pair", "pair", "pair", "where"]
        if shape:
            kinds += ["index", "index", "reduce", "reduce", "along", "concat", "reshape", "@", "@", "@", ".T", "take"]
        kind = self.pick(kinds)

        def other(wanted):
            return self.weight(wanted) if self.source.random() < 0.3 else self.fitted(self.formula(depth - 2), wanted)

        def thinned(sizes):
            return tuple(self.pick([1, size, size]) for size in sizes[self.pick([0, 0, 1, 2]) :])

        if kind in ("smooth", "rough"):
            return self.pick(SMOOTH if kind == "smooth" else ROUGH).format(a)
        if kind == "pair":
            b = self.pick([self.formula, lambda _: other(thinned(shape))])(depth - 1)
            return "(" + self.pick(PAIRS).format(*self.source.sample([a, b], 2)) + ")"
        if kind == "where":
            return f"where({other(thinned(shape))} > 0.07, {a}, {other(thinned(shape))})"
        if kind == "index":
            return f"{a}[{self.index(shape)}]"
        if kind == "reduce":
            name = self.pick(["sum", "sum", "mean", "mean", "amax", "amin", "argmax", "argmin"])
            several = tuple(self.source.sample(range(len(shape)), min(2, len(shape))))
            axes = self.pick([axis, axis, None, axis if name.startswith("arg") else several])
            return f"{name}({a}, axis={axes}, keepdims={self.pick([True, False])})"
        if kind == "along":
            shift = self.source.randint(-6, 6)
            return self.pick([f"softmax({a}, {axis})", f"cumsum({a}, {axis})", f"roll({a}, {shift}, {axis})"])
        if kind == "concat":
            wanted = list(shape)
            wanted[axis] = self.pick([1, 2, 3])
            parts = self.source.sample([a, a, other(tuple(wanted))], self.pick([2, 3]))
            return f"concat([{', '.join(parts)}], {axis})"
        if kind == "reshape":
            return f"reshape({a}, {self.pick([[-1], [-1, shape[0]], [shape[-1], 1, -1], list(shape[::-1])])})"
        if kind == "@":
            batch, width = self.pick([(), (), thinned(shape[:-2]), (2,)]), self.pick([1, 2, 3, 5])
            if self.source.random() < 0.6:
                return f"({a} @ {other(self.pick([(*batch, shape[-1], width)] * 3 + [shape[-1:]]))})"
            rows = shape[-2:][0]
            return f"({other(self.pick([(*batch, width, rows)] * 3 + [(rows,)]))} @ {a})"
        if kind == ".T":
            return f"{a}.T"
        rows = f"floor({shape[0]} * (0.51 + 0.48 * sin({other(self.sizes(0, 1, 2))})))"
        return self.pick([f"take({a}, {rows})"] * 2 + [f"one_hot({rows}, {shape[0]})"])

    def formula(self, depth):
        if depth <= 0:
            return self.pick([*self.names] * 3 + [*self.weights] + ["cos(step)"])
        while True:
            try:
                text = self.grown(depth)
                shape = self.shape(text)
            except (ValueError, IndexError):
                continue
            if 0 < math.prod(shape) <= 90 and len(shape) <= 4 and len(text) < 700:
                return text

    def assign(self, name, text):
        self.names[name] = np.ones(self.shape(text))
        return f"{name} = {text}"

    def rate_of(self, name, method):
        own = self.names[name]
        if method != "exponential_euler":
            return f"sin({self.fitted(self.formula(2), own.shape)}) - 0.5 * {name}"
        del self.names[name]
        drive, decay = (self.fitted(self.formula(1), own.shape) for _ in range(2))
        self.names[name] = own
        return f"sin({drive}) - (1.5 + cos({decay})) * {name}"

    def case(self):
        chance, pick = self.source.random, self.pick
        batch, time, window = pick([1, 2, 3]), pick([0, 0, 0, 1, 2, 3, 4]), pick([1, 1, 2, 3])
        spec, inputs = {}, {}
        if time:
            spec |= {"sequences": pick([["x"], ["x", "u"]]), "stateful": chance() < 0.5}
        for name in ("x", "u"):
            row = self.sizes(1, 1, 2)
            timed = (time,) * (name in spec.get("sequences", []))
            inputs[name] = noise(self.source, (UPDATES * window, batch, *timed, *row))
            self.names[name] = np.ones((batch, *row))
        rows = [self.names["x"].shape[1:], self.sizes(0, 1, 1, 2)]
        starts = [0, 0.25, "0.2 * cos(2)"]
        state = {f"s{i}": {"shape": list(pick(rows)), "start": pick(starts)} for i in range(pick([0, 1, 2, 2, 3]))}
        self.names |= {name: np.ones((batch, *entry["shape"])) for name, entry in state.items()}
        self.weight(self.sizes(0, 1, 2))
        if state:
            spec["state"] = state
            if chance() < 0.4:
                inputs["reset"] = real(noise(self.source, (UPDATES * window, pick([1, batch]), 1)) > 0.3)
            if chance() < 0.4:
                method = pick(["euler", "rk4", "exponential_euler"])
                rates = {name: self.rate_of(name, method) for name in list(state)[: pick([1, 2, 3])]}
                spec |= {"derivatives": rates, "method": method, "dt": pick([0.1, 0.5])}
        lines, targets = [], [f"t{i}" for i in range(pick([1, 2, 3]))] + [name for name in state if chance() < 0.9]
        for name in self.source.sample(targets, len(targets)):
            if name not in state:
                lines.append(self.assign(name, self.formula(pick([0, 1, 2, 3]))))
                continue
            shape = self.names[name].shape
            twins = [each for each, value in self.names.items() if value.shape == shape and each != name]
            if twins and chance() < 0.3:
                twin = pick(twins)
                lines.append(pick([f"{name} = {twin}", f"old = {name}; {name} = {twin}; {twin} = old"]))
            else:
                form = pick(["{0} = tanh({1})", "{0} = 0.6 * {0} + sin({1})", "{0} += 0.3 * sin({1})"])
                lines.append(form.format(name, self.fitted(self.formula(pick([0, 1, 2, 3])), shape)))
        lines.append(self.assign("y", self.formula(2)))
        spec |= {"code": "\n".join(lines), "outputs": ["y", *(name for name in targets if chance() < 0.6)]}
        if not time and chance() < 0.5:
            ruled = self.source.sample(list(self.weights), min(2, len(self.weights)))
            changes = {name: self.fitted(self.formula(2), self.weights[name].shape) for name in ruled}
            spec["rule"] = "\n".join(f"{name} += 0.2 * sin({change})" for name, change in changes.items())
        used = re.findall(r"w\d+", str(spec))
        weights = {name: value for name, value in self.weights.items() if name in used}
        spec["weights"] = {name: {"shape": list(value.shape)} for name, value in weights.items()}
        weights |= {f"to_{name}": noise(self.source, inputs[name].shape[1:]) / 4 for name in "xu" if chance() < 0.6}
        return Case(spec, inputs, weights, window, pick([1, 1, 1, 2]))


def random_case(seed):
    source = random.Random(seed)
    while True:
        case = Maker(source).case()
        try:
            slopes = case.expect(0, case.weights, None)[-1]
        except Unfit:
            continue
        # A weight that no gradient reaches is an error.
        for name in (name for name, _, slope in slopes if abs(slope) < 1e-6):
            if name in case.spec["weights"]:
                case.spec["weights"][name]["learn"] = False
            else:
                del case.weights[name]
        if case.trained():
            return case
