"""JSON Lines, wherever a CSV table is taken."""

import gzip
import json

from program import ProgramTest, call

CSV = """id,size,ripe,colour,kind
7,1.250,true,red,plum
8,,false,green,pear
9,950,true,,pear
10,-3e-2,false,"blue, dark",plum
"""
LINES = """{"id": 7, "size": 1.250, "ripe": true, "colour": "red", "kind": "plum"}
{"kind": "pear", "id": 8, "size": null, "ripe": false, "colour": "green"}

{"id": 9, "size": 950, "ripe": true, "kind": "pear"}
{"id": 10, "size": -3e-2, "ripe": false, "colour": "blue, dark", "kind": "pl\\u0075m"}
"""


class JsonLines(ProgramTest):
    def project(self, content, kind="Dataset", **settings):
        self.write("t.jsonl", content)
        node = {"type": kind, "file": "t.jsonl"} | ({"shuffle": False} if kind == "Dataset" else {}) | settings
        return self.write("p.yaml", json.dumps({"format": 1, "steps": 1, "nodes": {"data": node}}))

    def test_it_gives_what_the_equal_csv_gives(self):
        def read(content):
            project = self.project(content, target_column="kind", missing="mean", batch=4)
            return self.result(project, "--print", "data.features", "--print", "data.targets")["blocks"]

        expected = read(CSV)
        self.assertEqual(expected["data.features"]["values"][:5], [1.25, 1, 0, 0, 1])
        for content in (
            LINES,
            LINES.replace("null", "NaN").strip(),
            LINES.replace("\n", "\r\n").encode("utf-8-sig"),
            LINES.encode("utf-16"),
            gzip.compress(LINES.encode()),
        ):
            self.assertEqual(read(content), expected)

    def test_lists_and_objects_become_columns(self):
        lines = '{"x": null, "at": {"y": 1}}\n{"x": [2, 3], "at": {"y": 4}}\n{"x": [6], "at": {"y": 5}}\n'
        project = self.project(lines, target_column="at.y", missing="mean", batch=3)
        self.assertEqual(self.values("data.features", project), [4, 3, 2, 3, 6, 3])
        self.assertEqual(self.values("data.targets", project), [1, 4, 5])

    def test_its_numbers_always_have_a_decimal_point(self):
        self.assertEqual(self.values("data.features", self.project('{"x": 1.250}', decimal="comma")), [1.25])

    def test_errors_name_the_line(self):
        for rest, message in (
            ('\n{"x": 2, "y"', "line 3 is not one whole JSON object"),
            ('{"x": 2} {"x": 3}', "line 2 is not one whole JSON object"),
            ("[2, 3]", "line 2 is no JSON object"),
            ('{"x": 2, "y": 3, "x": 4}', "line 2 has the key 'x' twice"),
            ('{"x": 2}', "line 2, column 2 ('y'): the value is missing"),
            ('{"x": ' + "[" * 9999 + "]" * 9999 + "}", "line 2 nests too deeply"),
        ):
            self.refuse("t.jsonl: " + message, "check", self.project('{"x": 1.5, "y": 7}\n' + rest))
        self.refuse("line 1 is no JSON object", "check", self.project('// a note\n{"x": 1, "y": 2}\n'))
        self.refuse("each record on a line of its own", "check", self.project('{"x": {"0": 1, "1": 2}}'))
        self.refuse("read it with pandas", "check", self.project(b"PAR1\x15\x04\x15\x00"))

    def test_a_stream_reads_a_file_or_a_pipe(self):
        lines = '{"x": 1.5, "y": 2}\n{"y": 4, "x": 3}\n{"x": 5, "z": 6}\n'
        project = self.project(lines[: lines.rindex("{")], "Stream", shape=[1, 2])
        self.assertEqual(self.values("data.output", project, "--steps", 2), [3, 4])
        words = "run", project, "--set", "data.file=/dev/stdin", "--json", "--print", "data.output", "--steps"
        self.assertEqual(json.loads(call(*words, 2, input=lines).stdout)["blocks"]["data.output"]["values"], [3, 4])
        self.assertIn("line 3 has the key 'z', which the first lines lack", call(*words, 3, input=lines).stderr)

    def test_spikes_are_read(self):
        project = self.project('{"step": 1, "neuron": 1}', "SpikeFile", units=2)
        self.assertEqual(self.values("data.spikes", project), [0, 1])

    def test_a_model_of_a_csv_predicts_and_carries(self):
        self.write("t.csv", CSV)
        self.write("t.jsonl", LINES)
        self.write(
            "p.yaml",
            """format: 1
steps: 20
nodes:
  data: {type: Dataset, file: t.csv, target_column: kind, missing: mean, standardize: true}
  net:
    type: Network
    nodes:
      out: {type: Dense, units: 2, inputs: data}
      loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}
""",
        )
        self.succeed("run", "p.yaml", "--save", "w.safetensors")
        of_csv, of_lines = (
            self.succeed("predict", "p.yaml", "--load", "w.safetensors", name, "--carry", "id").stdout
            for name in ("t.csv", "t.jsonl")
        )
        self.assertEqual((of_lines, len(of_lines.splitlines())), (of_csv, 5))
