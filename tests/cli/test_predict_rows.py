"""Which rows a prediction sees, and in what order. The projects need no weights, so the answers are plain sums."""

from data_files import DataTest
from program import CPU, GRAPH, needs_gpu

ROWS = [1, 2, 4, 8, 16]
SUM = "result: {type: Expression, formula: x + 10 * y, inputs: [data, other]}"
OTHER = "other: {type: Dataset, values: [[0]], batch: BATCH}"


def equations(code, more="", inputs="x: data"):
    return f'result: {{type: Equations, code: "{code}", outputs: [y], inputs: {{{inputs}}}, {more}}}'


# The nodes after `data`, and what they make of the rows as one stream.
STREAMS = [
    (["result: {type: Delay, inputs: data}"], [0, 1, 2, 4, 8]),
    (
        [
            "last: {type: Delay, shape: [BATCH, 1], inputs: result}",
            "result: {type: Join, operation: add, inputs: [data, last]}",
        ],
        [1, 3, 7, 15, 31],
    ),
    (["result: {type: WindowAverage, steps: 2, inputs: data}"], [1, 1.5, 3, 6, 12]),
    (["result: {type: Expression, formula: x * step, inputs: data}"], [0, 2, 8, 24, 64]),
    (
        [
            "all: {type: Reduce, over: batch, inputs: data}",
            "result: {type: Expression, formula: x + y, inputs: [data, all]}",
        ],
        [2, 4, 8, 16, 32],
    ),
    (
        [
            "pairs: {type: MatMul, transpose: true, inputs: [data, data]}",
            "result: {type: MatMul, inputs: [pairs, data]}",
        ],
        [1, 8, 64, 512, 4096],
    ),
    (
        [
            "deep: {type: Reshape, shape: [1, 1], inputs: data}",
            "both: {type: MatMul, inputs: [deep, deep]}",
            "result: {type: LastStep, inputs: both}",
        ],
        [1, 4, 16, 64, 256],
    ),
    (
        [
            "deep: {type: Reshape, shape: [1, 1], inputs: data}",
            "both: {type: MatMul, inputs: [data, deep]}",
            "result: {type: LastStep, inputs: both}",
        ],
        [1, 4, 16, 64, 256],
    ),
    (
        [
            "deep: {type: Reshape, shape: [1, 1], inputs: data}",
            "both: {type: Expression, formula: x + y, inputs: [deep, data]}",
            "result: {type: LastStep, inputs: both}",
        ],
        [2, 4, 8, 16, 32],
    ),
    (
        [
            'odd: {type: Expression, formula: "step % 2 == 0"}',
            "sometimes: {type: If, inputs: odd, nodes: {held: {type: Activation, inputs: data}}}",
            "result: {type: Activation, inputs: sometimes/held}",
        ],
        [1, 1, 4, 4, 16],
    ),
    (
        [
            "three: {type: Constant, value: 3, shape: [BATCH, 1]}",
            "result: {type: Join, operation: add, inputs: [data, three]}",
        ],
        [4, 5, 7, 11, 19],
    ),
    (["result: {type: Gaussian, sigma: 5, inputs: data}"], ROWS),
    ([equations("y = sum(x[:, None] * arange(3), -1)")], [3, 6, 12, 24, 48]),
    ([equations("y += x", "state: {y: {shape: [1]}}, batch: BATCH")], [1, 3, 7, 15, 31]),
    (
        ["last: {type: Delay, shape: [BATCH, 1], inputs: result}", equations("y = x + z", inputs="x: data, z: last")],
        [1, 3, 7, 15, 31],
    ),
]


class Rows(DataTest):
    def setUp(self):
        super().setUp()
        self.write("new", "".join(f"{row}\n" for row in ROWS))

    def nodes(self, *nodes, batch=4):
        lines = ["data: {type: Dataset, values: [[0]], batch: BATCH}", *nodes]
        text = "format: 1\nnodes:\n" + "".join(f"  {line}\n" for line in lines)
        return self.write("p.yaml", text.replace("BATCH", str(batch)))

    def answers(self, *words):
        return [float(line) for line in self.succeed("predict", "p.yaml", *words).stdout.split()[1:]]

    def check_streams(self, backend, batches):
        for nodes, wanted in STREAMS:
            for batch in batches:
                with self.subTest(nodes[-1], batch=batch):
                    self.nodes(*nodes, batch=batch)
                    self.assertEqual(self.answers("new", *backend), wanted)

    def test_the_batch_changes_nothing(self):
        self.check_streams(CPU, (1, 3, 8))

    @needs_gpu
    def test_on_the_gpu(self):
        self.check_streams(GRAPH, (3,))

    def test_equations_with_independent_rows_take_a_batch_at_a_time(self):
        # This node, on which the answer does not depend, fits only the whole batch.
        whole = "whole: {type: Equations, code: 'y = x[3]', outputs: [y], inputs: {x: data}}"
        self.nodes(whole, equations("y = where(learning, x - mean(x, 0), (x @ eye(1)) * 2)"))
        self.assertEqual(self.answers("new"), [2, 4, 8, 16, 32])

    def test_equations_that_tie_rows_together_need_a_batch_of_one(self):
        for formula in ("2 * x - mean(x, 0)", "cumsum(x, 0)", "x * len(x)", "x + arange(len(x))[:, None]", "x[::-1]"):
            with self.subTest(formula):
                node = equations(f"y = {formula}")
                self.refuse("would not get the answer that it gets in a batch of 4", "predict", self.nodes(node), "new")
                self.nodes(node, batch=1)
                self.assertEqual(self.answers("new"), ROWS)

    def test_a_sample_is_drawn_by_the_rows_number(self):
        drawn = []
        self.write("new", "0,0\n" * 40)
        for batch in (1, 4):
            self.nodes("result: {type: Sample, inputs: data}", batch=batch)
            drawn.append(self.answers("new", "--set=data.values=[[0, 0]]"))
        self.assertEqual(drawn[0], drawn[1])
        self.assertEqual(set(drawn[0]), {0, 1})

    def test_a_constant_for_each_place_in_the_batch_is_refused(self):
        places = "other: {type: Constant, value: [[1], [2], [3], [4]]}"
        self.refuse("no numbers for each row", "predict", self.nodes(places, SUM), "new")
        joined = self.nodes(places, "result: {type: Join, inputs: [data, other]}")
        self.refuse("taken one at a time, and 'result' does not allow that", "predict", joined, "new")

    def test_a_row_that_an_if_skips_is_refused(self):
        early = "early: {type: Expression, formula: step < 3}"
        self.nodes(early, "net: {type: If, inputs: early, nodes: {result: {type: Activation, inputs: data}}}")
        self.refuse("row 4 gets no prediction, since the signal of the If 'net'", "predict", "p.yaml", "new")
        self.assertEqual(self.answers("new", "--set=early.formula=1"), ROWS)

    def test_each_dataset_takes_its_own_input(self):
        self.nodes(OTHER, SUM)
        self.write("a=b", "1\n0\n0\n0\n2\n")
        for words in (
            ("new", "other=a=b"),
            ("other=a=b", "data=new"),
            ("data=new", "a=b"),
            ("a=b", "--data=other", "data=new"),
        ):
            self.assertEqual(self.answers(*words), [11, 2, 4, 8, 36])
        self.assertEqual(self.answers("new", "other=a=b", "--set=other.batch=1"), [11, 2, 4, 8, 36])
        self.assertEqual(self.answers("new", "--print=data.features"), ROWS)

    def test_inputs_that_do_not_fit_are_refused(self):
        words = "predict", self.nodes(OTHER, SUM)
        self.write("short", "1\n2\n")
        self.refuse("depends on the Dataset 'other', and no input is given for it; add other=FILE", *words, "new")
        self.refuse("the input of 'data' has 5 samples, and that of 'other' has 2", *words, "new", "other=short")
        self.refuse("as NODE=FILE", *words, "new", "short")
        self.refuse("'data' is given two inputs", *words, "data=new", "data=short")
        self.refuse("Did you mean 'other'?", *words, "new", "othre=new")
        self.refuse("would replace the input", *words, "new", "other=short", "--print=data.features", "-o", "short")

    def test_no_other_source_stands_in_for_an_input(self):
        for kind, properties in (
            ("Random", "shape: [1, 1]"),
            ("Stream", "file: new, shape: [1, 1]"),
            ("Wave", "period: 5"),
        ):
            project = self.nodes(f"other: {{type: {kind}, {properties}}}", SUM)
            self.refuse(f"depends on the {kind} 'other'", "predict", project, "new")
            self.assertEqual(self.answers("new", "--print=data.features"), ROWS)
        project = self.nodes("result: {type: Delay, inputs: data.targets}")
        self.refuse("depends on 'data.targets'", "predict", project, "new", "--set=data.target_values=[1]")
        self.refuse("does not depend on the input", "predict", self.nodes("result: {type: Constant}"), "new")

    def test_only_the_weights_behind_the_answer_are_needed(self):
        first = "first: {type: Dense, units: 1, initializer: ones, inputs: data}"
        self.succeed("run", self.nodes(first), "--steps=0", "--save=w")
        self.nodes(first, "result: {type: Dense, units: 1, inputs: first}")
        self.assertEqual(self.answers("new", "--load=w", "--print=first.output"), ROWS)
        self.refuse("these weights are untrained: [result.", "predict", "p.yaml", "new", "--load=w")
