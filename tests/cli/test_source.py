"""`plan --source`, which needs no GPU."""

import os

from program import CPU, XOR, ProgramTest, call

ODD_NAMES = r"""format: 1
nodes:
  data: {type: Dataset, random_rows: 8, shape: [4], random_classes: 2, batch: 2}
  "net #error \\":
    type: Network
    nodes:
      "out $1 *": {type: Dense, units: 2, inputs: data}
      loss: {type: Loss, kind: softmax_cross_entropy, inputs: ["out $1 *", data.targets]}
"""


class Source(ProgramTest):
    def source(self, project, executor):
        return self.succeed("plan", project, "--source", "--executor", executor).stdout

    def test_it_is_indented_and_names_tasks_blocks_and_arguments(self):
        for executor, kernel in ("graph", "fused_0"), ("resident", "resident"):
            source = self.source(XOR, executor)
            self.assertRegex(source, f"^// Executor {executor}, planned for ")
            self.assertRegex(source, rf'extern "C" __global__ .*\n{kernel}\(')
            self.assertRegex(source, r"\n +// .*net/hidden")
            self.assertRegex(source, r"\b[gsr]_net_hidden_weights\b")
            self.assertIn("/*output=*/{", source)
            self.assertLessEqual(max(map(len, source.splitlines())), 120)

    def test_names_stay_text(self):
        for executor in "graph", "resident":
            lines = self.source(self.write("p.yaml", ODD_NAMES), executor).splitlines()
            code = [line for line in lines if not line.lstrip().startswith("//")]
            self.assertTrue(any("#error" in line for line in lines))
            self.assertEqual([line for line in code if "#error" in line or "$" in line], [])
            self.assertEqual([line for line in lines if "\\" in line], [])

    def test_without_a_gpu_it_says_what_it_plans_for(self):
        done = call("plan", XOR, "--source", env=os.environ | {"CUDA_VISIBLE_DEVICES": ""})
        self.assertRegex(done.stdout, "^// Executor resident, planned for an H100 without cuDNN, because CUDA is not")

    def test_executors_without_source_are_refused(self):
        for words in CPU, ("--executor", "stepwise"), ("--skip-pass", "fuse"):
            self.refuse("only the graph and resident executors", "plan", XOR, "--source", *words)
