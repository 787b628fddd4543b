"""Worlds as equations: their episodes, pictures and errors. tests/ecosystem/test_worlds.py checks what they compute."""

import json

from program import CPU, GRAPH, RESIDENT, STEPWISE, ProgramTest, call, cpu_and

WALK = {"actions": 3, "state": {"x": 0}, "code": "x += action\nreward = 10 * x\nterminal = x >= 4"}
FILE = """format: 1
constants: {stride: 1}
actions: 2
state:
  x: 0
code: |
  x += stride * action
  reward = x
  terminal = x > 3
"""


class Worlds(ProgramTest):
    def project(self, action=1, **keys):
        nodes = {"act": {"type": "Constant", "value": action, "shape": [2, 1]}}
        nodes["world"] = {"type": "World", "inputs": "act"} | WALK | keys
        return self.write("p.yaml", json.dumps({"format": 1, "nodes": nodes}, indent=1))

    def history(self, project, names, *words):
        """The first copy's values, for each block."""
        self.succeed("run", project, "--log", "log.csv", *(f"--track=world.{name}" for name in names), *words)
        rows = [line.split(",")[1::2] for line in (self.folder / "log.csv").read_text().splitlines()[1:]]
        return [[float(value) for value in column] for column in zip(*rows, strict=True)]

    def test_an_episode_ends_by_its_rules_or_by_its_limit(self):
        names = "observation", "reward", "done", "terminal", "start"
        for backend in cpu_and(STEPWISE, GRAPH, RESIDENT):
            self.assertEqual(
                self.history(self.project(2), names, "--steps", 5, *backend),
                [[0, 2, 4, 0, 2], [0, 20, 40, 0, 20], [0, 0, 1, 0, 0], [0, 0, 1, 0, 0], [1, 0, 0, 1, 0]],
            )
            self.assertEqual(
                self.history(self.project(1, limit=2), names, "--steps", 5, *backend),
                [[0, 1, 2, 0, 1], [0, 10, 20, 0, 10], [0, 0, 1, 0, 0], [0, 0, 0, 0, 0], [1, 0, 0, 1, 0]],
            )

    def test_copies_does_what_a_delay_does(self):
        for world in "CartPole", "Pendulum", "Pong", "TicTacToe", "Acrobot":
            agent = "agent: {type: RandomAgent, inputs: world}"
            results = []
            for wiring in (
                "copies: 3, inputs: agent}",
                "inputs: last}, last: {type: Delay, shape: [3, 1], inputs: agent}",
            ):
                self.write("p.yaml", f"format: 1\nnodes: {{{agent}, world: {{type: {world}, limit: 9, {wiring}}}")
                results.append(
                    self.result("p.yaml", "--steps", 25, "--print=world.observation", "--print=world.action")
                )
            self.assertEqual(results[0]["blocks"], results[1]["blocks"])
        self.write("p.yaml", f"format: 1\nnodes: {{{agent}, world: {{type: CartPole, inputs: agent}}}}")
        self.refuse("Give 'world' the number of its 'copies'", "check", "p.yaml")

    def test_an_action_that_is_none_stops_the_run(self):
        self.write("w.yaml", FILE)
        action = "{type: Expression, formula: 'where(step < 2, 0, x)', inputs: odd}"
        for odd in 2, 0.5, -1:
            nodes = (
                f"odd: {{type: Constant, value: [[1], [{odd}]]}}, act: {action}, world: {{type: w.yaml, inputs: act}}"
            )
            done = call("run", self.write("p.yaml", f"format: 1\nnodes: {{{nodes}}}"), "--steps", 9)
            self.assertEqual(done.returncode, 1)
            self.assertIn("'world' failed in its run 3: an action must be a whole number from 0 to 1", done.stderr)

    def test_a_continuous_action_is_clipped_for_the_formulas(self):
        keys = {"actions": 2, "low": [-1, 0], "high": 2, "state": {"x": {"shape": 2}}}
        project = self.project(**keys, code="x = action\nreward = 0\nterminal = 0")
        words = project, "--steps", 2, "--set", "act.value=[[-3, -3], [5, 1]]", "--set", "act.shape=[2, 2]"
        self.assertEqual(self.values("world.x", *words), [-1, 0, 2, 1])
        self.assertEqual(self.values("world.action", *words), [-3, -3, 5, 1])
        self.assertEqual(self.values("world.low", *words), [-1, 0])

    def test_a_file_is_a_type_whose_constants_are_properties(self):
        self.write("w.yaml", FILE)
        nodes = "act: {type: Constant, value: [[1]]}, world: {type: w.yaml, inputs: act}"
        project = self.write("p.yaml", f"format: 1\nsteps: 3\nnodes: {{{nodes}}}")
        self.assertEqual(self.values("world.x", project, "--set", "world.stride=0.25"), [0.5])
        self.assertEqual(self.values("world.start", project, "--set", "world.limit=1"), [1])
        self.write("w.yaml", FILE.replace("stride * action", "strode * action"))
        self.refuse("w.yaml:7: column 8, in 'code': 'strode' has no value here. Did you mean", "check", project)
        self.write("w.yaml", FILE + "ports: [wind]\n")
        self.refuse("w.yaml:10: a type of world has the ports and blocks of World", "check", project)

    def test_shapes_are_painted_in_their_order_where_the_state_puts_them(self):
        shapes = [
            {"grid": [2, 3, 4, 2], "colour": ["reshape(arange(4), [2, 2]) / 4", 0, 0]},
            {"rectangle": ["x + 0.5", 1, 1, 2], "colour": [1, 0, 0], "opacity": 0.5},
            {"line": [3.5, 0.5, 5.5, 0.5], "color": 0.75},
            {"circle": [5.5, "2.5 + arange(2)", 0.5], "opacity": "arange(2)"},
        ]
        picture = {"size": [4, 6], "x": [0, 6], "y": [0, 4], "background": [0.5, 0, 1], "shapes": shapes}
        red = [0, 0, 0.25, 0.25, 0.5, 1]
        red += [0.5, 0.5, 0.75, 0.75, 0.5, 0.5]
        red += [0.5, 0.5, 0.75, 0.5, 0.5, 0.5]
        red += [0.5, 0.5, 0.75, 0.75, 0.75, 0.75]
        for backend in cpu_and(STEPWISE, GRAPH):
            pixels = self.values("world.picture", self.project(picture=picture, drawn=1), "--steps", 3, *backend)
            self.assertEqual((len(pixels), pixels[:24], pixels[-12:-6]), (72, red, [1, 1, 0.5, 1, 1, 1]))
        self.assertNotIn("draw", self.succeed("plan", "p.yaml", *CPU).stdout)

    def test_a_world_of_small_arrays_is_one_job_of_elements(self):
        for world in "CartPole", "Pendulum", "MountainCar", "Acrobot", "TwoJointArm", "TicTacToe":
            width = 2 if world == "TwoJointArm" else 1
            nodes = f"act: {{type: Constant, shape: [4096, {width}]}}, world: {{type: {world}, inputs: act}}"
            self.write("p.yaml", f"format: 1\nnodes: {{{nodes}}}")
            plan = self.succeed("plan", "p.yaml", *CPU).stdout
            self.assertIn("fused into 2 phases", plan)  # the second counts the run
            self.assertNotIn("row by row", plan)

    def test_mistakes_are_refused(self):
        ending = "\nreward = 0\nterminal = 0"
        for keys, message in (
            ({"code": "x += 1\nreward = 0"}, "'code' must assign to 'terminal'"),
            ({"code": "done = 1" + ending}, "so assign to 'terminal'"),
            ({"code": "legal = 1" + ending}, "assign to 'legal' under the key 'observe'"),
            ({"code": "oponent = 1" + ending}, "nothing uses 'oponent'. Did you mean 'opponent'?"),
            ({"code": "x = ones(2)" + ending}, "the state 'x' has the shape []"),
            ({"code": "reward = ones(2)\nterminal = 0"}, "'reward' is a single value"),
            ({"observe": "observation = [x, action]"}, "this needs the action"),
            ({"observe": "observation = reward"}, "this needs the action or a name from 'code'"),
            ({"observe": "legal = ones(2)"}, "'legal' needs a value for each of the 3 actions"),
            ({"observe": "x = 1"}, "'x' is a state, so only 'code' can change it"),
            ({"definitions": "y = uniform()"}, "cannot draw random numbers"),
            ({"state": {"age": 0}}, "the name 'age' is the world's own"),
            ({"actions": 1}, "one action leaves no choice"),
            ({"actions": 1, "low": 1, "high": 1}, "'high' the greater"),
            ({"actions": 2, "low": 0, "high": 1}, "'action' takes 2 values for each of the 2 rows"),
            ({"picture": {"shapes": [{"circel": [0, 0, 1]}]}}, "Did you mean 'circle'?"),
            ({"picture": {"shapes": [{"circle": [0, 0]}]}}, "must be [x, y, radius]"),
            ({"picture": {"shapes": [{"grid": [0, 0, 1, 1]}]}}, "needs the shape [rows, columns]"),
            ({"picture": {"size": [0, 3]}}, "'size' is [height, width]"),
        ):
            with self.subTest(message):
                self.refuse(message, "check", self.project(**keys))
