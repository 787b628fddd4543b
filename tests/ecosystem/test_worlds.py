"""The shipped worlds against Gymnasium or their own rules, and the formulas of a world against NumPy."""

import itertools
import unittest

import gymnasium
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from program import CPU, GRAPH, RESIDENT, STEPWISE, cpu_and

import ganglion

SIGNALS = ["observation", "action", "reward", "done", "terminal", "start", "legal", "opponent"]


def simulated(project, backend=CPU):
    return ganglion.Simulation(project, device=backend[1], executor=backend[3] if len(backend) > 2 else "auto")


def played(world, steps, copies, more=(), agent=None, backend=CPU, **keys):
    """Each block's values, as [copies, steps, ...]."""
    project = ganglion.Project(seed=1)
    project.add("world", world, copies=copies, inputs="agent", **keys)
    if agent is None:
        project.add("agent", "RandomAgent", inputs="world")
    else:
        project.add("agent", "Equations", inputs={"seen": "world"}, code=agent, outputs=["action"])
    names = [*SIGNALS, *more]
    seen = simulated(project, backend).step(steps, track=[f"world.{name}" for name in names])
    return {name: np.float64(seen[f"world.{name}"]).swapaxes(0, 1) for name in names}


def transitions(play):
    """The blocks of one copy before and after each action."""
    copies, steps, _ = play["start"].shape
    for copy, step in itertools.product(range(copies), range(1, steps)):
        if not play["start"][copy, step, 0]:
            yield [{name: each[copy, at].squeeze() for name, each in play.items()} for at in (step - 1, step)]


class AgainstGymnasium(unittest.TestCase):
    def check(self, name, states, play, tolerance):
        twin = gymnasium.make(name).unwrapped
        for before, after in transitions(play):
            twin.state = np.array([before[state] for state in states])
            observation, reward, terminal, *_ = twin.step(int(after["action"]))
            assert_allclose(after["observation"], observation, atol=tolerance)
            self.assertEqual((after["reward"], after["terminal"]), (reward, terminal))
        self.assertGreater(play["terminal"].sum(), 3)

    def check_limit_and_starts(self, name, world, states):
        limit = gymnasium.spec(name).max_episode_steps
        play = played(world, limit + 2, 400, states, agent="action = 1 + 0 * seen[:, :1]")
        assert_array_equal(np.flatnonzero(play["done"].any(axis=0)), [limit])
        assert_array_equal(np.flatnonzero(play["start"].any(axis=0)), [0, limit + 1])
        self.assertFalse(play["terminal"].any())
        twin = gymnasium.make(name).unwrapped
        theirs = np.array([(twin.reset(seed=seed), twin.state)[1] for seed in range(400)])
        for step, edge in itertools.product((0, limit + 1), (np.min, np.max)):
            assert_allclose([edge(play[state][:, step]) for state in states], edge(theirs, axis=0), atol=0.005)

    def test_mountain_car(self):
        states = ["x", "speed"]
        swinging = "action = where(uniform(seen[:, :1]) < 0.1, 1, 2 * (seen[:, 1:] > 0))"
        for backend in cpu_and(GRAPH, RESIDENT):
            play = played("MountainCar", 400, 6, states, swinging, backend)
            self.check("MountainCar-v0", states, play, 1e-6)
            self.assertAlmostEqual(play["x"].min(), -1.2, places=6, msg="it meets the wall")
        self.check_limit_and_starts("MountainCar-v0", "MountainCar", states)

    def test_acrobot(self):
        states = ["hip", "knee", "hip_speed", "knee_speed"]
        swinging = "action = where(uniform(seen[:, :1]) < 0.1, 1, 2 * (seen[:, 5:] > 0))"
        for backend in cpu_and(GRAPH, RESIDENT):
            self.check("Acrobot-v1", states, played("Acrobot", 300, 5, states, swinging, backend), 1e-4)
        self.check_limit_and_starts("Acrobot-v1", "Acrobot", states)


class ByTheirRules(unittest.TestCase):
    def test_the_arm_gains_the_work_of_its_motors_and_is_paid_by_its_distance(self):
        states = ["shoulder", "elbow", "shoulder_speed", "elbow_speed", "target_angle", "target_radius"]

        def kinetic_energy(now):
            elbow = 0.5 * np.exp(1j * now["shoulder"]) * now["shoulder_speed"]
            hand = elbow + 0.5 * np.exp(1j * (now["shoulder"] + now["elbow"])) * (
                now["shoulder_speed"] + now["elbow_speed"]
            )
            return (abs(elbow) ** 2 + abs(hand) ** 2) / 2

        too_strong = "action = 3 * uniform(seen[:, :2]) - 1.5"
        for before, after in transitions(played("TwoJointArm", 110, 4, states, too_strong, friction=0, strength=1)):
            torques = np.clip(after["action"], -1, 1)
            work = torques @ [after[joint] - before[joint] for joint in states[:2]]
            self.assertAlmostEqual(kinetic_energy(after) - kinetic_energy(before), work, delta=1e-3)
            hand = 0.5 * (np.exp(1j * after["shoulder"]) + np.exp(1j * (after["shoulder"] + after["elbow"])))
            way = after["target_radius"] * np.exp(1j * after["target_angle"]) - hand
            assert_allclose(after["observation"][6:], [way.real, way.imag], atol=1e-5)
            self.assertAlmostEqual(after["reward"], -abs(way) - 0.01 * torques @ torques, delta=1e-5)
        for before, after in transitions(played("TwoJointArm", 50, 2, states, too_strong, strength=1)):
            work = np.clip(after["action"], -1, 1) @ [after[joint] - before[joint] for joint in states[:2]]
            self.assertLess(kinetic_energy(after) - kinetic_energy(before), work, "friction takes some")

    def test_breakout(self):
        # The paddle follows the ball, but now and then it rests.
        following = """
            column = arange(100) % 10
            gap = sum((seen[:, 100:200] - seen[:, :100]) * column, axis=1, keepdims=True)
            action = where(uniform(gap) < 0.005, 0, (gap < 0) + 2 * (gap > 0))"""
        for backend in cpu_and(STEPWISE, GRAPH, RESIDENT):
            play = played("Breakout", 1000, 4, ["paddle", "x", "y", "dx", "dy", "bricks"], following, backend)
            refills = 0
            for before, after in transitions(play):
                paddle = np.clip(before["paddle"] + [0, -1, 1][int(after["action"])], 0, 9)
                x, y, dx, dy = (int(before[name]) for name in ("x", "y", "dx", "dy"))
                bricks, reward, terminal = before["bricks"].reshape(10, 10).copy(), 0, False
                dx, dy = dx if 0 <= x + dx <= 9 else -dx, dy if y + dy >= 0 else 1
                if y + dy == 9 and not bricks.any():
                    bricks[1:4] = 1
                    refills += 1
                if bricks[y + dy, x + dx]:
                    bricks[y + dy, x + dx], reward, dy = 0, 1, -dy
                elif y + dy == 9 and paddle == x:
                    x, dy = x + dx, -1
                elif y + dy == 9 and paddle == x + dx:
                    dx, dy = -dx, -1
                else:
                    x, y, terminal = x + dx, y + dy, y + dy == 9
                names = "paddle", "x", "y", "dx", "dy", "reward", "terminal"
                self.assertEqual([after[name] for name in names], [paddle, x, y, dx, dy, reward, terminal])
                planes = np.zeros((4, 10, 10))
                planes[0, 9, int(paddle)] = planes[1, y, x] = planes[(2, *np.clip([y - dy, x - dx], 0, 9))] = 1
                planes[3] = bricks
                self.assertTrue(np.array_equal(after["observation"], planes.ravel()))
            self.assertGreater(refills, 0)
            self.assertGreater(play["terminal"].sum(), 0)

    @staticmethod
    def has_line(marks):
        square = marks.reshape(3, 3)
        return any(line.all() for line in [*square, *square.T, square.diagonal(), square[::-1].diagonal()])

    def test_tic_tac_toe_in_self_play(self):
        for backend in cpu_and(STEPWISE, GRAPH, RESIDENT):
            play = played("TicTacToe", 60, 20, backend=backend)
            self.assertFalse(play["observation"][play["start"][..., 0] == 1].any())
            for before, after in transitions(play):
                own, other = before["observation"].reshape(2, 9).copy()
                assert_array_equal(before["legal"], 1 - own - other)
                self.assertTrue(before["legal"][int(after["action"])])
                own[int(after["action"])] = 1
                assert_array_equal(after["observation"], [*other, *own])
                self.assertEqual((after["reward"], after["opponent"]), (self.has_line(own), 1))
                self.assertEqual(after["terminal"], self.has_line(own) or (own + other).all())
                self.assertTrue(not after["done"] or after["legal"].all())

    def test_tic_tac_toe_against_a_random_rival(self):
        play = played("TicTacToe", 60, 1000, self_play=False)
        self.assertFalse(play["opponent"].any())
        results = play["reward"][play["done"] == 1]
        # Of random games, the first player wins 58.5% and the second 28.8%.
        assert_allclose([np.mean(results == each) for each in (1, 0, -1)], [0.4365, 0.127, 0.4365], atol=0.015)

    def test_an_illegal_move_loses(self):
        play = played("TicTacToe", 3, 1, agent="action = 4 + 0 * seen[:, :1]")
        assert_array_equal([play["reward"].ravel(), play["terminal"].ravel()], [[0, 0, -1], [0, 0, 1]])


# Each is NumPy too. `a` is [rows, columns], `v` is [columns], and `s` and the index `i` are single values.
FORMULAS = [
    "a * v + s",
    "a[::-1, 1:] - a[:, :1]",
    "a[1, 2] + v[-1]",
    "a.T * sum(a, axis=1)",
    "sum(a) + mean(v)",
    "amax(a, axis=0) - amin(a)",
    "argmax(a, axis=1) + 10 * argmin(v)",
    "argmax(floor(2 * v))",
    "amax(where(v > 0.8, nan, v))",
    "argmax(where(v > 0.8, nan, v))",
    "a @ v",
    "a.T @ a",
    "a @ (arange(len(v))[:, None] * arange(3))",
    "arange(len(a)) @ a",
    "stack([a, 2 * a]) @ stack([a.T, a.T])",
    "cumsum(a, 1) + cumsum(arange(len(v)), 0)",
    "roll(a, 1, 0) + roll(v, 2, 0)",
    "concat([a, v[None], ones([1, len(v)])], 0)",
    "stack([s, 1, s * s])",
    "reshape(a.T, [-1])[1::2]",
    "softmax(a)",
    "one_hot(i, 20) * s",
    "take(v, i) + take(a.T, i - 3)",
    "take(v, 100 * i)",
    "take(arange(40) ** 2, i + arange(2))",
    "take(stack([5, 7, 9]), i)",
    "take(a, stack([1, 0]))",
    "sum(arange(30) ** 2) * s + take(arange(30), 3)",
    "ones([5, 6]) * 3",
    "zeros([4, 5]) + v[0]",
]


def numpy_meaning():
    def take(table, i):
        rows = np.where(np.isin(i, np.arange(-len(table), len(table))), i % len(table), len(table)).astype(int)
        return np.concatenate([table, np.full(table[:1].shape, np.nan)])[rows]

    return vars(np) | {
        "take": take,
        "argmax": lambda x, axis=None: np.where(np.isnan(x).any(axis), np.nan, np.argmax(x, axis)),
        "softmax": lambda x: np.exp(x) / np.exp(x).sum(-1, keepdims=True),
        "one_hot": lambda i, n: np.arange(n) == i,
    }


class Formulas(unittest.TestCase):
    def test_each_copy_gets_what_numpy_gives_for_it_alone(self):
        code = "\n".join([*(f"y{n} = {each}" for n, each in enumerate(FORMULAS)), "reward = 0", "terminal = 0"])
        shapes = [(2, 3), (4, 5), (3, 20)]  # whose arrays are taken apart, some of them, and none
        for (rows, columns), copies, backend in itertools.product(shapes, (1, 5), cpu_and(GRAPH)):
            state = {
                "a": {"shape": [rows, columns], "start": "normal()"},
                "v": {"shape": [columns], "start": "uniform()"},
                "s": "normal()",
                "i": "floor(3 * uniform())",
            }
            project = ganglion.Project(seed=2, precision="fp32")
            project.add("world", "World", actions=2, copies=copies, state=state, code=code, inputs="agent")
            project.add("agent", "RandomAgent", inputs="world")
            simulation = simulated(project, backend)
            for n in range(len(FORMULAS)):
                simulation.observe(f"world.y{n}")
            simulation.step(2)
            self.assertEqual(len(np.unique(simulation["world.a"])), copies * rows * columns)
            for copy, (n, formula) in itertools.product(range(copies), enumerate(FORMULAS)):
                values = {name: np.float64(simulation[f"world.{name}"][copy]).squeeze() for name in state}
                wanted = np.atleast_1d(eval(formula, numpy_meaning(), values))
                with self.subTest(formula, shape=(rows, columns), copies=copies, backend=backend):
                    assert_allclose(simulation[f"world.y{n}"][copy], np.float32(wanted), 1e-5, 1e-5, strict=True)


class EpisodeStatistics(unittest.TestCase):
    def test_the_mean_is_that_of_the_latest_episodes_in_the_order_of_their_copies(self):
        for (copies, episodes, chance), backend in itertools.product(
            [(5, 7, 0.3), (64, 100, 0.2), (65, 7, 0.5), (700, 100, 0.02), (700, 300, 0.9), (70_000, 100, 0.001)],
            cpu_and(STEPWISE, GRAPH),
        ):
            project = ganglion.Project()
            project.add("value", "Random", shape=[copies, 1])
            project.add("done", "Random", shape=[copies, 1], distribution="bernoulli", probability=chance)
            project.add("score", "EpisodeAverage", episodes=episodes, inputs=["value", "done"])
            simulation = simulated(project, backend)
            totals, finished = np.zeros(copies), []
            for _ in range(12):
                simulation.step(1)
                totals += simulation["value.output"][:, 0]
                ends = simulation["done.output"][:, 0] == 1
                finished += list(totals[ends])
                totals[ends] = 0
                self.assertEqual(simulation["score.count"][0], len(finished))
                assert_allclose(simulation["score.output"][0, 0], np.mean(finished[-episodes:] or 0), rtol=1e-5)
