"""`sweep --json-lines`, by which the editor follows a sweep."""

import json

from program import CPU, XOR, ProgramTest


class Lines(ProgramTest):
    def test_the_last_line_has_the_ranking_of_the_json(self):
        words = "sweep", XOR, *CPU, "--vary=net.rate=0.0001,0.05", "--repeats=2", "--metric=net/loss.value"
        first, *_, last = map(json.loads, self.succeed(*words, "--json-lines").stdout.splitlines())
        self.assertEqual((first["is_last"], last["is_last"], last["step"]), (False, True, last["steps"]))
        self.assertEqual([row["settings"] for row in last["rows"]], [["net.rate=0.05"], ["net.rate=0.0001"]])
        expected = [member["metric"] for member in json.loads(self.succeed(*words, "--json").stdout)]
        members = [member for row in last["rows"] for member in row["members"]]
        self.assertEqual({each["member"]: each["metric"] for each in members}, dict(enumerate(expected, 1)))
        self.assertLessEqual(members[0]["metric"], members[1]["metric"])
        self.assertEqual(last["rows"][0]["curve"][-1][0], last["steps"])
        self.refuse("not both", *words, "--json", "--json-lines")

    def test_printed_text_stays_out_of_the_lines(self):
        nodes = "  n: {type: Expression, formula: 0}\n  abc: {type: Constant, value: [97]}\n"
        nodes += "  say: {type: Print, inputs: [n, abc]}\n"
        project = self.write("p.yaml", "format: 1\nsteps: 3\nnodes:\n" + nodes)
        done = self.succeed("sweep", project, "--repeats=2", "--metric=n.output", "--json-lines")
        self.assertTrue([json.loads(line) for line in done.stdout.splitlines()][-1]["is_last"])
        self.assertEqual(done.stdout.count("aa"), 0)
        self.assertIn("aa", done.stderr)
