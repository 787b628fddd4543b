"""What a table's columns become, and what an error says about them."""

import bz2
import lzma
import random

from data_files import DataTest
from program import call

SHUFFLED = random.Random(0).sample(range(30), 30)


def table(**columns):
    return "".join(",".join(map(str, row)) + "\n" for row in [columns, *zip(*columns.values(), strict=True)])


def one_hot(indices):
    return [int(index == place) for index in indices for place in range(max(indices) + 1)]


class ColumnTest(DataTest):
    def read(self, text, block="features", **properties):
        self.write("t.csv", text)
        if block != "features":
            return self.batch(1, f"all_{block}", file="t.csv", **properties)[0]
        # Categories become one-hot only in a batch.
        project = self.project(file="t.csv", **properties)
        address = f"data.all_{block}"
        rows = self.result(project, "--steps", 0, "--print", address)["blocks"][address]["shape"][0]
        return self.batch(rows, block, file="t.csv", **properties)[0]

    def error(self, text, **properties):
        self.write("t.csv", text)
        done = call("check", self.project(file="t.csv", **properties), cwd=self.folder)
        self.assertEqual(done.returncode, 2, done.stderr)
        return done.stderr

    def predict(self, text):
        self.write("new.csv", text)
        words = ("project.yaml", "--load", "trained", "new.csv", "--print", "data.features")
        return call("predict", *words, cwd=self.folder)

    def train(self, text, **properties):
        self.write("t.csv", text)
        project = self.project(1, "squared", file="t.csv", target_column="y", **properties)
        self.succeed("run", project, "--steps", 0, "--save", "trained")


class Words(ColumnTest):
    def test_each_word_is_a_category_and_a_class(self):
        for words in (
            ("1Room", "2Room", "Loft"),
            ("1st", "2nd", "3rd"),
            ("10-19", "20-29", "65+"),
            ("10 - 19", "20 - 29", "30 - 39"),
            ("1000-1999", "2000-2999", "3000-3999"),
            ('"(0, 10]"', '"(10, 20]"', '"(20, 30]"'),
            ("3-5-2", "4-3-3", "4-4-2"),
            ("April", "June", "May"),
            ("DEC1", "MAR1", "SEPT2"),
            ("+", "++", "-"),
            ("DE", "NA", "US"),
            ("APAC", "EMEA", "NA"),
            ("Cl", "K", "Na"),
            ("AA", "Aa", "aa"),
            ("AABB", "AaBb", "aabb"),
        ):
            with self.subTest(words):
                text = table(kind=[words[index] for index in (1, 2, 0, 1)], y=[5, 5, 5, 5])
                self.assertEqual(self.read(text, target_column="y"), one_hot([1, 2, 0, 1]))
                self.assertEqual(self.read(text, "targets", target_column="kind"), [1, 2, 0, 1])

    def test_a_mark_is_a_word_only_among_its_like(self):
        self.assertEqual(self.read(table(sign="+--+"), missing="mean"), [0, 1, 1, 0])
        text = table(land=["NA", "", "US", "NA"], x=[1, 2, "NA", 4])
        self.assertEqual(self.read(text + "US,5\n", missing="drop"), [0, 1, 0, 4, 1, 5])
        for words in (["YES", "NO", "NA"], ["M", "F", "NA"], ["MALE", "FEMALE", "NA"], ["yes", "no", "-"]):
            self.assertEqual(self.read(table(kind=words, x=[5, 7, 9]), missing="drop"), [1, 5, 0, 7])
        text = table(land=["DE", "NA", "unknown", "US"], y=[5] * 4)
        self.assertEqual(self.read(text, target_column="y"), one_hot([0, 1, 2, 3]))
        text = table(region=["Europe", "NA", "Asia"], x=[5, 5, 5])
        self.assertIn("If it is a category, name the column in 'category_columns'", self.error(text))
        self.assertEqual(self.read(text, columns="region", category_columns="region"), one_hot([1, 2, 0]))

    def test_new_rows_follow_the_words_of_training(self):
        self.train(table(sign="+-+", land=["NA", "US", "US"], gene=["AA", "Aa", "Aa"], y=[1, 2, 3]))
        self.assertEqual(self.predict("sign,land,gene\n-,NA,Aa\n").stdout.split()[1], "1,0,1")
        self.assertIn("'aa' was not in the training data", self.predict("sign,land,gene\n-,NA,aa\n").stderr)
        self.write("test.csv", "x,y\n3,-\n")
        self.assertEqual(self.read("x,y\n1,+\n2,-\n", "test_targets", target_column="y", test_file="test.csv"), [1])

    def test_case_is_ignored_in_words_and_asked_about_in_codes(self):
        for words in (["Yes", "no", "YES", "No"], ["Y", "n", "y", "N"], ["PayPal", "cash", "Paypal", "Cash"]):
            self.assertEqual(self.read(table(kind=words, x=[5] * 4), columns="kind"), [1, 0, 1, 0])
        text = table(kind=["CO", "Co", "Fe"], x=[5] * 3)
        self.assertIn("column 1 ('kind'): 'CO' and 'Co' differ only in case", self.error(text))
        self.assertEqual(self.read(text, columns="kind", category_columns="kind"), one_hot([0, 1, 2]))
        self.assertRegex(self.error(text, target_column="kind"), "t.csv: .* 'CO' and 'Co' differ only in case")
        self.assertEqual(self.read(text, "targets", target_column="kind", classes=["Co", "CO", "Fe"]), [1, 0, 2])

    def test_an_accent_is_the_same_however_it_is_spelled(self):
        text = "x,mi\u0119so\n1,\u017cubr\n2,z\u0307ubr\n3,\u0439\n4,\u0438\u0306\n5,\u00c4rger\n6,zebra\n"
        self.assertEqual(self.read(text, "targets", target_column="mie\u0328so"), [2, 2, 3, 3, 0, 1])

    def test_only_other_forms_of_one_letter_are_the_same_word(self):
        for words in (["area m²", "area m2"], ["Maße", "Masse"]):
            self.assertEqual(self.read(table(x=[1, 2], y=words), "targets", target_column="y"), [1, 0])
        text = table(x=[1, 2, 3], y=["\uff52ed wine", "red\u00a0wine\u200f", "tea"])
        self.assertEqual(self.read(text, "targets", target_column="y"), [0, 0, 1])

    def test_a_name_is_found_in_capitals(self):
        self.assertEqual(self.read("x,GRÖSSE\n1,5\n", columns="größe"), [5])

    def test_numbers_with_units_are_no_categories(self):
        for cells in (["12 kg", "7 kg"], ["1.5x", "2.5x"], ["(5)", "(7)"], [f"{n} apples" for n in range(30)]):
            self.assertIn("is not a number", self.error(table(amount=cells, x=[5] * len(cells))))

    def test_dates_in_words_are_left_out(self):
        for form in ("{} January 2024", '"Jan {}, 2024"', "0{}-Mar-24", "{}. März 2024", "Mon {} May 2024 9:30 AM"):
            text = table(day=[form.format(day) for day in (1, 2, 3)], x=[1.25, 2.25, 3.25])
            self.assertEqual(self.read(text), [1.25, 2.25, 3.25])
        self.assertEqual(self.read("Jan 2024,Feb 2024\n5,7\n6,9\n"), [5, 7, 6, 9])


class Headers(ColumnTest):
    def test_column_numbers_are_a_header_where_the_rows_show_it(self):
        self.assertEqual(self.read("0,1,2\n0.5,0.25,0.75\n"), [0.5, 0.25, 0.75])
        self.assertEqual(self.read("0,1\n0.5,1.5\n1.0,2.5\n"), [0.5, 1.5, 1, 2.5])
        self.assertEqual(self.read("0\n2.0\n0.5\n"), [2, 0.5])
        for rows in ("0,1\n1,0\n1,1\n", "0,1\n1,3\n2,5\n", "0,1,2\n3,4,5\n6,7,8\n", "0\n7\n3\n"):
            self.assertEqual(self.read(rows), [int(cell) for cell in rows.replace(",", " ").split()])

    def test_a_first_line_that_may_be_either_is_refused(self):
        for text in ("0,1,2\n5,7,1\n9,2,2\n", "0,1\n0.5,0.25\n0.75,2.5\n", "0\n1.5\n2.5\n", "1,2,3,4,5\n9,3,5,1,1\n"):
            self.assertIn("set 'header' to", self.error(text))
        self.assertEqual(self.read("0,1,2\n0,1,2\n3,4,5\n", header=True), [0, 1, 2, 3, 4, 5])

    def test_new_rows_may_have_the_numbered_header_of_training(self):
        self.train("0,1,y\n5,7,1\n9,2,2\n")
        self.assertEqual(self.predict("0,1\n4,8\n").stdout.split()[1:], ["4,8"])


class Identifiers(ColumnTest):
    X = tuple(row % 3 for row in range(30))

    def test_an_identifier_is_no_feature_unless_it_is_listed(self):
        gaps = [1000 + 7 * row for row in SHUFFLED]
        for name, ids in (
            ("id", SHUFFLED),
            ("PassengerId", range(1, 31)),
            ("user_id", gaps),
            ("userid", gaps),
            ("Customer ID", [*gaps[1:], gaps[1]]),
            ("index", range(30)),
            ("Serial No.", range(1, 31)),
            ("patient", gaps),
            ("uuid", [f"{row}e{row % 2 * 'f'}1" for row in gaps]),
            ("code", [f"{row:x}-a" for row in range(150, 180)]),
        ):
            with self.subTest(name):
                self.assertEqual(self.read(table(**{name: ids}, x=self.X)), list(self.X))
        self.assertEqual(self.read(table(id=gaps, x=self.X), columns="id"), gaps)
        self.assertEqual(self.read("id,x\nA7,5\nB2,6\n"), [5, 6])

    def test_a_measurement_stays_a_feature(self):
        for name, values in (
            ("year", range(1990, 2020)),
            ("depth", range(1, 31)),
            ("x1", SHUFFLED),
            ("amount_paid", SHUFFLED[::-1]),
            ("uv_index", range(30)),
            ("atomic_number", range(1, 31)),
            ("has_id", [0, 1] * 15),
            ("ID", [row + 0.5 for row in range(30)]),
        ):
            with self.subTest(name):
                self.assertEqual(self.read(table(**{name: values}, y=self.X), target_column="y"), list(values))

    def test_what_may_be_either_is_refused(self):
        text = table(nummer=SHUFFLED, store_id=self.X, x=self.X)
        self.assertIn("column 1 ('nummer') and column 2 ('store_id') may only identify the rows", self.error(text))
        self.assertEqual(self.read(text, skip_columns=["nummer", "x"], category_columns="store_id"), one_hot(self.X))

    def test_an_identifier_is_no_target(self):
        self.write("labels.csv", "id,price\n17,5\n4,6\n")
        self.assertEqual(self.read("x\n1\n2\n", "targets", target_file="labels.csv"), [5, 6])


class Errors(ColumnTest):
    def test_all_columns_with_one_trouble_are_listed(self):
        for bad, cause in (
            ("", "the value is missing"),
            ("x", "'x' is not a number"),
            ("7%", "'7%' is not in the unit"),
        ):
            error = self.error(f"a,b,c,d\n1,2,3,4\n{bad},2,3,{bad}\n1,{bad},3,4\n1,2,{bad},4\n", skip_columns="c")
            self.assertIn(f"t.csv: line 3, column 1 ('a'): {cause}", error)
            self.assertIn("The same goes for column 2 ('b') at line 4, column 4 ('d') at line 3\n", error)
        self.assertIn("there are no columns [p, q]", self.error("a,b\n1,2\n", columns=["p", "a", "q"]))

    def test_only_remedies_that_work_are_offered(self):
        self.assertNotIn("skip_columns", self.error("a,y\n1,2\n2,x\n3,4\n", target_column="y"))
        self.train("a,b,c,y\n1,2,u,3\n4,5,v,6\n")
        for text, ending in (
            ("a,b,c\n1,2,u\nx,2,u\n", "'x' is not a number; mend it"),
            ("a,b,c\n1,,u\n", "set 'missing' to mean, since no row can be dropped here"),
            ("c,p,q\nu,1,2\n", "there are no columns [a, b]; it has [c, p, q]"),
        ):
            error = self.predict(text).stderr
            self.assertIn("new.csv: ", error)
            self.assertIn(ending + "\n", error)

    def test_a_label_is_told_with_its_file(self):
        self.write("test.csv", "x,y\n1,fig\n")
        error = self.error("x,y\n1,pear\n2,plum\n", target_column="y", test_file="test.csv")
        self.assertIn("test.csv: line 2, column 2 ('y'): 'fig' is none", error)

    def test_dates_with_one_value_suggest_a_window(self):
        text = "day,sales\n2024-01-01,5\n2024-01-02,7\n2024-01-03,6\n"
        error = self.error(text, target_column="sales")
        self.assertIn("set 'window'", error)
        self.assertNotIn("skip_columns", error)
        self.assertEqual(self.read(text, "targets", target_column="sales", window=1), [7, 6])

    def test_other_files_are_named_for_what_they_are(self):
        rows = table(x=SHUFFLED).encode()
        for content, kind in (
            (b"fLaC\0\0\0\x22", "a FLAC sound"),
            (bz2.compress(rows), "a bz2 archive"),
            (lzma.compress(rows), "an xz archive"),
            (b"PAR1\x15\x04\x15\x00", "a Parquet file"),
            (random.Random(1).randbytes(999), "a binary file"),
            (b"H\0" + random.Random(1).randbytes(998), "a binary file"),
            (b'{\n  "a": 1\n}\n', "JSON"),
            (b"[1,2]\n[3,4]\n", "JSON"),
            (b'[\n  {"a": 1}\n]\n', "JSON"),
            (b'<?xml version="1.0"?>\n<a>1</a>\n', "XML"),
        ):
            self.write("t.csv", content)
            nodes = ["Dataset", "Stream, shape: 2"] + ([] if kind.isupper() else ["Text"])
            for node in nodes:
                with self.subTest(kind, node=node):
                    self.write("p.yaml", f"format: 1\nnodes: {{data: {{type: {node}, file: t.csv}}}}")
                    self.refuse(f"t.csv: it is {kind}", "check", "p.yaml")
        self.assertEqual(self.read("PAR1,ID3\n5,7\n"), [5, 7])
        self.assertEqual(self.read("[s],[m]\n5,7\n"), [5, 7])
