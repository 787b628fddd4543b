"""Products of stacks against NumPy, and an output layer that is tied to its embedding."""

import numpy as np
from models import ExportTest, in_runtime
from program import CPU

TIED = """\
format: 1
precision: fp32
steps: 300
nodes:
  data: {type: Dataset, file: codes.npy, target_file: next.npy, batch: 4}
  net:
    type: Network
    optimizer: adam
    rate: 0.02
    nodes:
      embed: {type: Embedding, symbols: 7, units: 6, inputs: data}
      bent: {type: Dense, units: 6, activation: tanh, inputs: embed}
      out: {type: MatMul, transpose: true, inputs: {left: bent, right: embed.weights}}
      loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}
"""


class MatMul(ExportTest):
    def product_of(self, left, right, transpose=False):
        nodes = {name: {"type": "Constant", "value": x.tolist()} for name, x in (("a", left), ("b", right))}
        return self.write_project(nodes | {"c": {"type": "MatMul", "transpose": transpose, "inputs": ["a", "b"]}})

    def test_stacks_broadcast_as_in_numpy(self):
        stacks = [((), (2,)), ((2,), (2,)), ((2, 3), (1,)), ((2, 3), (3,)), ((2, 1), (1, 3)), ((2, 1, 2), (2, 3, 1))]
        for first, second in [*stacks, ((2, 1, 2), (3, 2)), ((1,), (1, 1))]:
            for transpose in (False, True):
                with self.subTest(first=first, second=second, transpose=transpose):
                    left, right = self.noise(*first, 3, 4), self.noise(*second, 4, 5)
                    project = self.product_of(left, right.swapaxes(-1, -2) if transpose else right, transpose)
                    [ours] = self.arrays(["c.output"], project)
                    self.assertEqual(ours.shape, (left @ right).shape)
                    self.assert_close(ours, left @ right)

    def test_shapes_that_do_not_fit_are_named(self):
        for message, right in (("need matrices of [4, n]", (2, 3, 5)), ("do not broadcast", (3, 4, 5))):
            self.refuse(message, "check", self.product_of(self.noise(2, 3, 4), self.noise(*right)))

    def test_a_tied_output_layer_learns_predicts_and_travels(self):
        codes = np.float32(self.random.integers(0, 7, (21, 3)))
        np.save(self.folder / "codes.npy", codes)
        np.save(self.folder / "next.npy", (codes + 1) % 7)
        project = self.write("tied.yaml", TIED)
        self.succeed("run", project, *CPU, "--save=w.safetensors")
        self.succeed("predict", project, *CPU, "--load=w.safetensors", "codes.npy", "-o", "out.npy")
        predicted = np.load(self.folder / "out.npy")
        np.testing.assert_array_equal(predicted.argmax(-1), (codes + 1) % 7)
        model = self.exported(project, "--load=w.safetensors")
        self.assert_close(in_runtime(model, [codes])[1], predicted)
        self.succeed("import", model, "-o", "back.yaml")
        self.assertRegex(self.succeed("check", "back.yaml").stdout, rf"Total +{7 * 6 + 6 * 6 + 6}\n")
        self.assert_close(self.results_of("back.yaml", [codes], 2)[1], predicted)
