"""A Stream reads tables as a Dataset does, and a Text its characters however they were saved."""

import gzip
import os
import threading

from program import CPU, ProgramTest, call

CLEAN = "größe,weight\n-1.5,1200.25\n3,4\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAME = {
    "no header": CLEAN.split("\n", 1)[1],
    "title and comments": "Readings\nRun 3\n\n# from the roof\n" + GERMAN.replace("\n3", "\n# later\n3"),
    "real minus": GERMAN.replace("-", "\u2212"),
    "thousands": GERMAN.replace("1200", "1.200"),
    "quoted thousands": CLEAN.replace("1200.25", '"1,200.25"'),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", "  "),
    "decimal commas between tabs": GERMAN.replace(";", "\t"),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 with the high byte first": CLEAN.encode("utf-16-be"),
    "windows-1252": GERMAN.encode("cp1252"),
    "header twice": CLEAN.replace("\n3", "\ngröße,weight\n3"),
    "header of two lines": CLEAN.replace("weight", '"weight\nin g"'),
    "dates": "day,a,b\n1 May 2024,-1.5,1200.25\n2 May 2024,3,4\n",
    "index of pandas": ",a,b\n0,-1.5,1200.25\n1,3,4\n",
    "header of pandas": "0,1\n-1.5,1200.25\n3.0,4.0\n",
    "identifiers": "id,a,b\n17,-1.5,1200.25\n4,3,4\n",
}


class Streams(ProgramTest):
    def project(self, properties="shape: [1, 2]"):
        rows = f"rows: {{type: Stream, file: in.txt, {properties}}}"
        return self.write("p.yaml", f"format: 1\nnodes: {{{rows}, last: {{type: Delay, inputs: rows}}}}")

    def last_rows(self, steps=2, *properties):
        words = ("--steps", steps, "--print", "last.output", "--print", "rows.output")
        blocks = self.result(self.project(*properties), *CPU, *words)["blocks"]
        return blocks["last.output"]["values"] + blocks["rows.output"]["values"]

    def test_every_way_of_saving_gives_the_same_numbers(self):
        for name, content in (SAME | {"gzip": gzip.compress(CLEAN.encode())}).items():
            with self.subTest(name):
                self.write("in.txt", content)
                self.assertEqual(self.last_rows(), [-1.5, 1200.25, 3, 4])

    def test_a_pipe_gives_the_same_numbers(self):
        os.mkfifo(self.folder / "in.txt")
        for name, content in SAME.items():
            with self.subTest(name):
                writer = threading.Thread(target=self.write, args=("in.txt", content), daemon=True)
                writer.start()
                self.assertEqual(self.last_rows(), [-1.5, 1200.25, 3, 4])
                writer.join()

    def test_a_pipe_is_not_read_past_the_rows_that_are_needed(self):
        os.mkfifo(self.folder / "in.txt")
        with open(os.open(self.folder / "in.txt", os.O_RDWR), "wb", buffering=0) as pipe:
            pipe.write(b"Readings\nof today\n\na;b\n1,5;2\n")
            self.assertEqual(self.last_rows(1), [0, 0, 1.5, 2])

    def test_later_rows_may_show_the_decimal_mark_or_be_no_numbers(self):
        self.write("in.txt", "1;2\n" * 300 + "0,5;1,250\nnan;7\n3;")
        self.assertEqual(self.last_rows(302), [0.5, 1.25, None, 7])

    def test_what_is_ambiguous_is_settled_by_a_property(self):
        self.write("in.txt", "1,5\n2,25\n")
        self.refuse("its rows have 2 values, and 'shape' takes 1", "check", self.project("shape: 1"))
        self.assertEqual(self.last_rows(2, "shape: 1, decimal: comma"), [1.5, 2.25])
        self.write("in.txt", "1.500;2\n3;4\n")
        self.assertIn("set 'decimal'", call("run", self.project(), "--steps", 1).stderr)
        self.assertEqual(self.last_rows(2, "shape: 2, decimal: comma"), [1500, 2, 3, 4])

    def test_numbers_that_fp32_cannot_keep_apart_are_not_rounded_silently(self):
        self.write("in.txt", "time,x\n1700000001,5\n1700000061,6\n")
        cause = "column 1 ('time'): it spans only 60, and fp32 rounds its numbers by up to 61; subtract 1700000001"
        self.refuse(cause, "check", self.project())
        self.write("in.txt", "time,x\n" + "1700000001,5\n" * 300 + "1700000061,6\n")
        done = call("run", self.project(), "--steps", 301)
        self.assertEqual((done.returncode, cause in done.stderr), (1, True), done.stderr)
        self.write("in.txt", "north,x\n52.520008,5\n52.520011,6\n")
        self.assertIn("column 1 ('north'): it spans only 3e-06", self.succeed("check", self.project()).stderr)
        self.write("in.txt", "people,x\n83000001,0.1\n1400000001,0.2\n")
        self.assertNotIn("fp32", self.succeed("check", self.project()).stderr)

    def test_characters_and_line_ends_may_lie_across_two_reads(self):
        for encoding in ("utf-8", "utf-16"):
            self.write("in.txt", "".join(f"\u2212{row},1\r\n# \U0001f34f\r\n" for row in range(20000)).encode(encoding))
            self.assertEqual(self.last_rows(20000), [-19998, 1, -19999, 1])

    def test_a_bad_row_is_told_without_the_remedies_of_a_data_set(self):
        for row, message in (
            ("x,y", "line 3, column 1 ('a'): 'x' is not a number; mend it. The same goes for column 2 ('b') at line 3"),
            ("1,NA", "line 3, column 2 ('b'): the value is missing; fill it in"),
            ("1,2,3", "line 3, column 3: the row has 3 cells, and the others have 2"),
        ):
            self.write("in.txt", f"a,b\n5,2\n{row}\n3,4\n5,6\n")
            self.assertIn(f"in.txt: {message}\n", call("run", self.project(), "--steps", 3).stderr)


class Texts(ProgramTest):
    def project(self, content):
        self.write("text.txt", content)
        prompt = 'start: {type: Prompt, text: "e\u0301", inputs: [data.codes, data.alphabet]}'
        return self.write(
            "p.yaml", f"format: 1\nnodes: {{data: {{type: Text, file: text.txt, held_out: 0}}, {prompt}}}"
        )

    def test_line_ends_and_accents_have_one_form(self):
        for end in ("\n", "\r", "\r\n", "\r\r\n"):
            for letters in ("\u00e9\ud55c", "e\u0301\u1112\u1161\u11ab"):
                words = (self.project(f"a{end}{end}{letters}"), *CPU, "--steps", 1)
                self.assertEqual(self.values("data.alphabet", *words), [10, 97, 0xE9, 0xD55C])
                self.assertEqual(self.values("data.all_codes", *words), [1, 0, 0, 2, 3])
        self.assertEqual(self.values("start.output", *words), [2])
