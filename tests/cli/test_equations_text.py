"""How equations may be written, and the errors for what is wrong in them."""

from equations import ONE, ROWS, EquationsTest, equations, network, pushed
from program import call

HEAD = "format: 1\nsteps: 1\nnodes:\n  data: {type: Constant, value: [[1, 2, 3], [4, 5, 6]]}\n"
CELL = HEAD + "  cell:\n    type: Equations\n    inputs: {x: data}\n"  # the next line is the eighth


class Errors(EquationsTest):
    def test_an_error_names_its_line_column_and_shapes(self):
        for text, line, message in (
            ("code: y = x + wrong", 8, "column 19, in 'code': 'wrong' has no value here"),
            ("code: |\n      y = x\n\n      # é\n      z = y @ x", 12, "column 13, in 'code': the shapes [2, 3] and"),
            ("code: |\n      y = (x +\n           x.T)", 9, "column 14, in 'code': the shapes [2, 3] and [3, 2]"),
            ("code: |  # a remark\n      y = x; z = q", 9, "column 18, in 'code': 'q' has no value"),
            ("code: |\n\n      y = q", 10, "column 11, in 'code': 'q' has no value"),
            ("code: größe = x; y = größer", 8, "column 26, in 'code': 'größer' has no value"),
            ("code: 'y = x + q'", 8, "column 20, in 'code': 'q' has no value"),
            ("code: >\n      y = x +\n      2 * q", 10, "column 11, in 'code': 'q' has no value"),
            ("code: y = x +\n      x +\n        q", 10, "column 9, in 'code': 'q' has no value"),
            ("code: |2\n        \n      y = x\n      z = q", 11, "column 11, in 'code': 'q' has no value"),
            (r'code: "\u00e4 = x\ny\x20= q"', 8, "column 31, in 'code': 'q' has no value"),
            ('code: "y = x \\\n      + q"', 9, "column 9, in 'code': 'q' has no value"),
            ("code: 'y = x # it''s\n\n      z = q'", 10, "column 11, in 'code': 'q' has no value"),
            ("code: !!str\n      y = q", 9, "column 11, in 'code': 'q' has no value"),
            ("rule: &text |\n      y = q\n    code: *text", 9, "column 11, in 'code': 'q' has no value"),
            ("constants: {größe: 1, n: q}\n    code: y = x", 8, "column 30, in the constant 'n'"),
            (
                "state: {v: {shape: [3]}}\n    code: v = x[0]",
                9,
                "has the shape [2, 3], and this would change it to [3]",
            ),
            (
                "state: {v: {shape: [3]}}\n    derivatives:\n      v: -v / tau",
                10,
                "column 15, in the derivative of 'v'",
            ),
            ("weights:\n      W: {shape: [3, m]}\n    code: y = x @ W", 9, "column 22, in the shape of 'W': 'm' has"),
            ("weights: {W: {shape: [3]}}\n    rule: |\n      W += x", 10, "the weight 'W' has the shape [3], and"),
            ("weights: {W: {shape: [3], start: max(1, 2)}}\n    code: y = W", 8, "put quotes around a formula"),
            ("weights: {W: {shape: [max(1, 2)]}}\n    code: y = W", 8, "quotes"),
            ("constants: {n: max(1, 2)}\n    code: y = x", 8, "put quotes around a formula"),
        ):
            for ending in ("\n", "\r\n"):
                with self.subTest(text, ending=ending):
                    done = call("check", self.write("cell.yaml", f"{CELL}    {text}\n".replace("\n", ending)))
                    self.assertEqual(done.returncode, 2, done.stderr)
                    self.assertIn(f"cell.yaml:{line}: error: cell: ", done.stderr)
                    self.assertIn(message, done.stderr)

    def test_wrong_code(self):
        wrong = {
            "y = tanhh(x)": "Did you mean 'tanh'?",
            "y = y + 1": "'y' has no value here",
            "y = sin(t)": "the time is step * dt",
            "if x: y = 1": "write v = where(condition, a, v)",
            "y = x @ W": "declare it under inputs, constants, weights or state",
            "y = clip(x, 0, 1)": "write clamp(x, low, high)",
            "y = stack([x, x.T])": "the shapes [2, 3] and [3, 2] cannot be stacked",
            "y = transpose(x, [0, 0])": "each axis of the shape [2, 3] once",
            "y = x if x else 0": "write where(condition, a, b)",
            "y = 0 < x < 1": "comparisons do not chain",
            "y = x & x": "'and' and 'or'",
            "y[0] = x": "only a whole name can be assigned to",
            "y, z = x, x": "must assign to one name",
            "y = x.sum()": "sum(x) for x.sum()",
            "y = (x": "')' is missing",
            "y = max(x)": "amax(x, axis)",
            "y = sum(x, dim=0)": "has no argument 'dim'",
            "y = sum(x, 2)": "there is no axis 2",
            "y = sum(x, (0, -2))": "the axis 0 is given twice",
            "y = cumsum(x)": "needs 'axis'",
            "y = x[2]": "axis 0 of the shape [2, 3] has no index 2",
            "y = x[0, 0, 0]": "more indices than the shape [2, 3] has axes",
            "y = x[:, 2:1]": "is empty",
            "y = x[::0]": "step cannot be 0",
            "y = x[0.5]": "must be a whole number, not 0.5",
            "y = x[step]": "must follow from constants",
            "y = x @ 2": "use *",
            "y = reshape(x, [4, -1])": "the shape [2, 3] cannot become [4, -1]",
            "y = reshape(x, [7])": "the shape [2, 3] cannot become [7]",
            "y = concat([x, x.T])": "the shapes [2, 3] and [3, 2] cannot be joined",
            "y = normal()": "as in normal(x)",
            "y = arange(0)": "at least 1",
            "y = eye(1e6)": "[1000000, 1000000]",
            "y = x; dt = 1": "'dt' is a constant",
            "z = x": "'outputs' names 'y'",
        }
        self.refuse_all([(equations(code, inputs={"x": "data"}), message) for code, message in wrong.items()])

    def test_wrong_declarations(self):
        row = {"shape": [3]}
        wrong = [
            ({"constants": {"x": 1}}, "'x' is both an input and a constant"),
            ({"weights": {"v": row}, "state": {"v": row}}, "'v' is both a weight and a state"),
            ({"constants": {"dt": 1}}, "the name 'dt' is taken"),
            ({"constants": {"a-b": 1}}, "'a-b' cannot be a name"),
            ({"constants": {"a": "b", "b": 1}}, "'b' has no value here"),
            ({"constants": {"a": "x"}}, "a constant is one number"),
            ({"constants": {"y": 1}}, "'y' is a constant"),
            ({"weights": {"y": row}}, "only 'rule' can assign to it"),
            ({"weights": {"W": row}}, "no equation uses the weight 'W'"),
            ({"weights": {"w": row}, "rule": "W = w + 1"}, "the rule assigns to no weight"),
            ({"weights": {"W": {"start": 1}}}, "'W' needs a shape"),
            ({"state": {"v": {"shape": [0]}}}, "at least 1"),
            ({"state": {"v": row | {"learn": False}}}, "'v' has no key 'learn'"),
            ({"state": {"v": row | {"start": "he_norml"}}}, "Did you mean 'he_normal'?"),
            ({"state": {"v": row | {"start": "x"}}}, "a start can use constants"),
            ({"state": {"v": row | {"start": "sum(normal())"}}}, "no products, sums"),
            ({"state": {"v": row | {"start": "arange(4)"}}}, "[4]"),
            ({"state": {"v": row}, "derivatives": {"w": 1}}, "'w' has a derivative, but is not in 'state'"),
            ({"state": {"v": row}, "derivatives": {"v": "x.T"}}, "[3, 2]"),
            ({"state": {"v": row}, "inputs": {"x": "data", "reset": "data"}}, "one for each of the 2 rows"),
            ({"sequences": ["z"]}, "'sequences' names 'z', which is no input"),
            ({"sequences": ["x"], "rule": "z = 1"}, "cannot have a 'rule'"),
            ({"sequences": ["x", "u"], "inputs": {"x": "data", "u": "one"}}, "another sequence"),
        ]
        self.refuse_all([(equations("y = x", inputs={"x": "data"}) | keys, message) for keys, message in wrong])

    def test_a_weight_that_no_gradient_reaches(self):
        def learner(code):
            weights = {"W": {"shape": [1]}, "b": {"shape": [1]}}
            cell = equations(code, inputs={"x": "one"}, weights=weights, state={"v": {"shape": [1]}})
            return network({"cell": cell, "loss": pushed("cell")})

        self.refuse_all(
            [
                (learner("y = x * b + stop_gradient(W)"), "no gradient reaches the weight 'W'"),
                (learner("y = x * b + (W > 0)"), "give it 'learn: false'"),
                (learner("y = x * b; z = W"), "no gradient reaches the weight 'W'"),
                (learner("y = v * b; v = x * W"), "give the network a 'window'"),
            ]
        )

    def test_a_rule_cannot_lose_a_state_in_silence(self):
        cell = equations("y = W", state={"trace": {"shape": [1]}}, weights={"W": {"shape": [1, 1]}})
        project = self.project(cell=cell | {"rule": "trace += 1; W += trace"})
        self.assertIn("'trace'", call("check", project).stderr)

    def test_a_state_that_nothing_assigns_to_is_noticed(self):
        cell = equations("y = h + x", inputs={"x": "data"}, state={"h": {"shape": [3]}})
        project = self.project(data={"type": "Random", "shape": [2, 3]}, cell=cell)
        self.assertIn("nothing assigns to the state 'h'", self.succeed("check", project).stderr)

    def test_the_limits_are_where_the_manual_puts_them(self):
        def nodes(beyond):
            codes = (
                "y = x" + " + x" * (1000 + beyond),
                "y = " + "(" * (100 + beyond) + "x" + ")" * (100 + beyond),
                "y = x[" + "None, " * (4 + beyond) + "...]",
            )
            return [equations(code, inputs={"x": "data"}) for code in codes]

        long, deep, wide = nodes(0)
        found = self.printed(["long.y", "deep.y", "wide.y"], self.project(data=ROWS, long=long, deep=deep, wide=wide))
        self.assertEqual([values[1] for values in found], [2002, 2, 2])
        many = equations("y = x\n" + "y = sin(y)\n" * 20000, inputs={"x": "data"})
        messages = ["more than 1000 operators", "more than 100 deep", "6 axes", "20,000"]
        self.refuse_all(list(zip([*nodes(1), many], messages, strict=True)))


class Text(EquationsTest):
    def test_yaml_as_people_write_it(self):
        texts = (
            "code: y = 2 * x[:, 0] + 1  # a remark",
            "code: 'y = 2 * x[:, 0] + 1'",
            'code: "t = x[:, 0]\\ny =\\t2 * t + 1"',
            "code: >\n      y = 2 * x[:, 0]\n      + 1",
            "code: y = 2 * x[:, 0]\n      + 1",
            "code: |-\n      # a remark; (\n      t = x[:, 0]  # y = 0\n\n      y\t=\t2 * t;\n      y += 1",
            "code: |\n      y = (2 * x[:,  # the rows\n               0]\n           + 1)",
            "code: |\n      y = 2 * x[:, 0] \\\n        + 1",
            "constants: {τ: 2, Δ_1: τ / 2}\n    code: größe = x[:, 0]; y = τ * größe + Δ_1",
            "constants: {n: 2, on: 'max(1, -n)'}\n    code: y = n * x[:, 0] + on",
            "weights:\n      w:\n        shape:\n          - 3\n        start: 2 * eye(3)[0]\n    code: y = x @ w + 1",
        )
        cells = [f"  c{i}:\n    type: Equations\n    inputs: {{x: data}}\n    {text}\n" for i, text in enumerate(texts)]
        cells += [f'  c{len(texts)}: {{type: Equations, inputs: data, code: "y = 2 * x[:, 0] + 1", outputs: y}}\n']
        for ending in ("\n", "\r\n"):
            project = self.write("project.yaml", (HEAD + "".join(cells)).replace("\n", ending))
            self.assertEqual(self.printed([f"c{i}.y" for i in range(len(cells))], project), [[3, 9]] * len(cells))

    def test_names_that_are_also_blocks_or_functions(self):
        names = ["bias", "output", "value", "Y", "W_1", "_", "type", "inputs", "sum", "state", "weights", "share"]
        code = "; ".join(f"{name} = x + {index}" for index, name in enumerate(names)) + "; y = sum(sum)"
        reader = {"type": "Expression", "formula": "x + y", "inputs": ["cell", "cell.output"]}
        project = self.project(one=ONE, cell=equations(code, ["Y", "output"], inputs={"x": "one"}), reader=reader)
        found = self.printed([f"cell.{name}" for name in [*names, "y"]] + ["reader.output"], project)
        self.assertEqual(found, [[index + 1] for index in range(len(names))] + [[9], [6]])

    def test_a_name_cannot_take_the_place_of_a_gradient(self):
        def learner(code):
            cell = equations(code, inputs={"x": "one"}, weights={"W": {"shape": [1]}})
            return network({"cell": cell, "loss": pushed("cell")})

        self.refuse_all([(learner(f"{name} = x; y = {name} * W"), f"cell.{name}'") for name in ("W_delta", "y_delta")])

    def test_constants_can_be_set(self):
        cell = equations("y = k * arange(m)", constants={"k": 2, "n": 1, "m": "2 * n"})
        project = self.project(cell=cell)
        self.assertEqual(self.values("cell.y", project), [0, 2])
        changes = ("--set=cell.constants.k=0.5", "--set=cell.constants.n=2")
        self.assertEqual(self.values("cell.y", project, *changes), [0, 0.5, 1, 1.5])

    def test_a_misspelt_constant_is_noticed(self):
        project = self.project(cell=equations("y = k", constants={"k": 2}))
        self.assertIn("'kk'", call("check", project, "--set=cell.constants.kk=1").stderr)

    def test_a_checkpoint_holds_no_comment(self):
        text = "    weights: {W: {shape: [3]}}\n    code: |\n      # private one\n      y = x * W  # private two\n"
        project = self.write("project.yaml", CELL + text + '    rule: "W += 1  # private three"\n')
        self.succeed("run", project, "--save=saved")
        saved = (self.folder / "saved").read_bytes()
        self.assertIn(b"y = x * W", saved)
        self.assertNotIn(b"private", saved)
        self.write("project.yaml", project.read_text().replace("private", "other"))
        self.assertEqual(self.values("cell.y", project, "--resume=saved", "--steps=1"), [1, 2, 3, 4, 5, 6])
