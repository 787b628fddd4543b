"""What an Equations node means, in float64 NumPy."""

import ast
import functools
import math

import numpy as np

MARGIN = 1e-4


class Unfit(Exception):
    """A value lies so near a jump or a kink that float32 may fall on its other side."""


class Tape:
    """Holds what passes no gradient at its first value, so that differences of the replays are the gradients."""

    def __init__(self, allows_ties=False):
        self.held, self.replayed, self.allows_ties = [], None, allows_ties

    def replay(self):
        self.replayed = iter(self.held)

    def hold(self, x):
        if self.replayed is not None:
            return next(self.replayed)
        self.held.append(x)
        return x

    def jump(self, distance):
        if self.replayed is None and not self.allows_ties and np.min(np.abs(distance)) < MARGIN:
            raise Unfit


def real(x):
    return np.asarray(x, np.float64)


def functions(tape):
    def compare(test):
        return lambda a, b: (tape.jump(a - b), real(test(a, b)))[1]

    def stairs(f, offset=0):
        return lambda x: (tape.jump(x + offset - np.round(x + offset)), f(x))[1]

    def divided(f):
        return lambda a, b: (tape.jump(a / b - np.round(a / b)), f(a, b))[1]

    def is_raised(x):
        return compare(np.greater)(x, 0.5) > 0

    def spike(x):
        soft = x / (1 + 10 * np.abs(x))
        return tape.hold(compare(np.greater)(x, 0)) + (soft - tape.hold(soft))

    def reduction(f):
        return lambda x, axis=None, keepdims=False: real(f(x, axis=axis, keepdims=bool(keepdims)))

    def place_of(sign):
        def find(x, axis, keepdims):
            ranked = np.sort(sign * x, axis=axis)
            if ranked.shape[axis or 0] > 1:
                tape.jump(np.take(ranked, -1, axis or 0) - np.take(ranked, -2, axis or 0))
            has_nan = np.isnan(x).any(axis, keepdims=keepdims)
            return np.where(has_nan, np.nan, np.argmax(sign * x, axis=axis, keepdims=keepdims))

        return reduction(find)

    def softmax(x, axis=-1):
        weights = np.exp(x - x.max(axis, keepdims=True))
        return weights / weights.sum(axis, keepdims=True)

    def take(table, i):
        rows = np.where(np.isin(i, np.arange(-len(table), len(table))), i % len(table), len(table)).astype(int)
        return np.concatenate([table, np.full_like(table[:1], np.nan)])[rows]

    erf = np.vectorize(math.erf, otypes=[float])
    same = ["abs", "sqrt", "exp", "expm1", "log", "log1p", "sin", "cos", "tan", "tanh", "cumsum", "roll", "eye"]
    return {name: getattr(np, name) for name in same} | {
        "Lt": compare(np.less),
        "LtE": compare(np.less_equal),
        "Gt": compare(np.greater),
        "GtE": compare(np.greater_equal),
        "Eq": lambda a, b: real(a == b),
        "NotEq": lambda a, b: real(a != b),
        "And": lambda *parts: real(functools.reduce(np.logical_and, map(is_raised, parts))),
        "Or": lambda *parts: real(functools.reduce(np.logical_or, map(is_raised, parts))),
        "Not": lambda x: real(~is_raised(x)),
        "Mod": divided(lambda a, b: a % b),
        "FloorDiv": divided(lambda a, b: a // b),
        "Transpose": lambda x: np.swapaxes(x, -1, -2),
        "where": lambda condition, a, b: np.where(is_raised(condition), a, b),
        "sign": lambda x: (tape.jump(x), np.sign(x))[1],
        "floor": stairs(np.floor),
        "ceil": stairs(np.ceil),
        "round": stairs(np.round, 0.5),
        "isnan": lambda x: real(np.isnan(x)),
        "sigmoid": lambda x: 0.5 + 0.5 * np.tanh(x / 2),
        "erf": erf,
        "relu": lambda x: np.maximum(x, 0),
        "softplus": lambda x: np.logaddexp(x, 0),
        "silu": lambda x: x * (0.5 + 0.5 * np.tanh(x / 2)),
        "gelu": lambda x: x * (1 + erf(x / math.sqrt(2))) / 2,
        "min": np.minimum,
        "max": np.maximum,
        "pow": lambda a, b: real(a) ** b,
        "atan2": np.arctan2,
        "clamp": np.clip,
        "stop_gradient": tape.hold,
        "spike": spike,
        "sum": reduction(np.sum),
        "mean": reduction(np.mean),
        "amax": reduction(np.max),
        "amin": reduction(np.min),
        "argmax": place_of(1),
        "argmin": place_of(-1),
        "softmax": softmax,
        "concat": lambda parts, axis=-1: np.concatenate(parts, axis),
        "reshape": np.reshape,
        "arange": lambda n: real(np.arange(n)),
        "one_hot": lambda i, n: real(real(i)[..., None] == np.arange(n)),
        "take": take,
        "width": lambda x: x.shape[-1],
        "pi": math.pi,
        "nan": math.nan,
    }


class AsCalls(ast.NodeTransformer):
    """Turns the operators that differ from Python's, or that jump, into calls."""

    def call(self, name, *parts):
        return ast.Call(ast.Name(name, ast.Load()), [self.visit(part) for part in parts], [])

    def visit_Compare(self, node):
        return self.call(type(node.ops[0]).__name__, node.left, *node.comparators)

    def visit_BoolOp(self, node):
        return self.call(type(node.op).__name__, *node.values)

    def visit_UnaryOp(self, node):
        return self.call("Not", node.operand) if isinstance(node.op, ast.Not) else self.generic_visit(node)

    def visit_BinOp(self, node):
        if isinstance(node.op, ast.Mod | ast.FloorDiv):
            return self.call(type(node.op).__name__, node.left, node.right)
        return self.generic_visit(node)

    def visit_Attribute(self, node):
        return self.call("Transpose", node.value)

    def visit_AugAssign(self, node):
        value = ast.BinOp(ast.Name(node.target.id, ast.Load()), node.op, node.value)
        return ast.Assign([node.target], self.visit(value))


@functools.cache
def statements(text):
    tree = ast.fix_missing_locations(AsCalls().visit(ast.parse(text.replace("^", "**"))))
    return [(each.targets[0].id, compile(ast.Expression(each.value), text, "eval")) for each in tree.body]


def evaluate(text, names, table):
    return real(eval(statements(f"_ = {text}")[0][1], table, names))


class Reference:
    def __init__(self, spec, tape):
        self.spec, self.tape = spec, tape
        self.table = functions(tape) | spec.get("constants", {}) | {"dt": spec.get("dt", 1), "learning": 1}

    def start(self, batch):
        return {
            name: np.broadcast_to(evaluate(entry.get("start", 0), {}, self.table), (batch, *entry["shape"]))
            for name, entry in self.spec.get("state", {}).items()
        }

    def run(self, key, names):
        names = dict(names)
        for name, formula in statements(self.spec.get(key, "")):
            value = real(eval(formula, self.table, names))
            keeps_shape = name in self.spec.get("state" if key == "code" else "weights", {})
            names[name] = np.broadcast_to(value, names[name].shape) if keeps_shape else value
        return names

    def integrate(self, names):
        formulas, dt = self.spec.get("derivatives", {}), self.table["dt"]

        def rates(at):
            return {name: evaluate(text, at, self.table) for name, text in formulas.items()}

        def moved(by, slopes):
            return names | {name: names[name] + by * slopes[name] for name in formulas}

        slopes = rates(names)
        if self.spec.get("method") == "rk4":
            second = rates(moved(dt / 2, slopes))
            third = rates(moved(dt / 2, second))
            fourth = rates(moved(dt, third))
            slopes = {name: (slopes[name] + 2 * second[name] + 2 * third[name] + fourth[name]) / 6 for name in formulas}
        if self.spec.get("method") == "exponential_euler":  # only for a rate that is linear in its own state
            for name, text in formulas.items():
                growth = dt * (evaluate(text, names | {name: names[name] + 1}, self.table) - slopes[name])
                slopes[name] = slopes[name] * np.expm1(growth) / growth
        return moved(dt, slopes)

    def step(self, step, inputs, weights, state):
        """The outputs, and the weights and the state that the next step finds."""
        sequences = self.spec.get("sequences", [])
        start = self.start(len(inputs["x"]))
        if state is None or (sequences and not self.spec.get("stateful")):
            state = start
        if "reset" in inputs:
            state = {
                name: np.where(inputs["reset"].reshape(-1, *[1] * (value.ndim - 1)) > 0.5, start[name], value)
                for name, value in state.items()
            }
        history = []
        for time in range(inputs[sequences[0]].shape[1] if sequences else 1):
            given = inputs | {name: inputs[name][:, time] for name in sequences}
            names = self.run("code", self.integrate(given | weights | state | {"step": step}))
            state = {name: names[name] for name in state}
            history.append({name: np.atleast_1d(names[name]) for name in self.spec["outputs"]})
        outputs = (
            {name: np.stack([each[name] for each in history], 1) for name in history[0]} if sequences else history[0]
        )
        ruled = self.run("rule", names)
        assigned = {name for name, _ in statements(self.spec.get("rule", ""))}
        return outputs, weights | {name: self.tape.hold(ruled[name]) for name in weights if name in assigned}, state
