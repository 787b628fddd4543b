import gzip

from data_files import DataTest

CLEAN = "size,weight,kind\n1.5,1200.25,plum\n-2,0.5,Äpfel\n3.25,7,plum\n"
EXPECTED = [[1.5, 1200.25, -2, 0.5, 3.25, 7], [1, 0, 1]]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")

SAME = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "utf-16 with tabs": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "windows-1252": GERMAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "gzip": gzip.compress(CLEAN.encode()),
    "decimal commas": GERMAN,
    "thousands": GERMAN.replace("1200", "1.200"),
    "quoted thousands": CLEAN.replace("1200.25", '"1,200.25"'),
    "excel's hint": "sep=;\n" + GERMAN,
    "bars": CLEAN.replace(",", "|"),
    "aligned with spaces": "  " + CLEAN.replace(",", "   "),
    "all quoted": '"' + CLEAN.strip().replace(",", '","').replace("\n", '"\n"') + '"',
    "stray spaces": CLEAN.replace(",", " ,\u00a0").replace("\n", " \n"),
    "other case": CLEAN.replace("kind", "KIND").replace("7,plum", "7,Plum"),
    "title": "Fruit, as weighed\n\n" + CLEAN,
    "padded title": "Fruit;;\nWeighed;2024;\n;;\n" + GERMAN,
    "comments": "# one\n# two, three\n# " + CLEAN + "# the end\n",
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "real minus": CLEAN.replace("-", "\u2212"),
    "header twice": CLEAN.replace("-2", "size,weight,kind\n-2"),
    "index of pandas": ",size,weight,kind\n0,1.5,1200.25,plum\n1,-2,0.5,Äpfel\n2,3.25,7,plum\n",
    "row names of R": 'size weight kind\n"1" 1.5 1200.25 plum\n"2" -2 0.5 Äpfel\n"3" 3.25 7 plum\n',
    "dates": "day,size,weight,kind\n2024-01-01,1.5,1200.25,plum\n2024-01-02,-2,0.5,Äpfel\n2024-01-03,3.25,7,plum\n",
}

REFUSED = {
    "line 3, column 2 ('weight'): the value is missing": CLEAN.replace("0.5", ""),
    "line 3, column 2 ('weight'): the value is missing ('N/A')": CLEAN.replace("0.5", "N/A"),
    "line 3, column 3 ('kind'): the value is missing": CLEAN.replace("Äpfel", ""),
    "line 2, column 1 ('size'): '1.5x' is not a number": CLEAN.replace("1.5", "1.5x"),
    "line 4, column 2 ('weight'): 'inf' is not a number": CLEAN.replace(",7", ",inf"),
    "line 4, column 2 ('weight'): '1e39' is too large": CLEAN.replace(",7", ",1e39"),
    "line 4, column 2 ('weight'): '7%' is not in the unit": CLEAN.replace(",7", ",7%"),
    "line 3, column 3: the row has 2 cells": CLEAN.replace("0.5,", ""),
    "line 3, column 4: the row has 4 cells": CLEAN.replace("0.5", "0,5"),
    "line 3, column 3: a quote is never closed": CLEAN.replace("Äpfel", '"Äpfel'),
    "line 2, column 1 ('size'): '1.500' may have a decimal mark or a thousands mark": "size;kind\n1.500;a\n2;b\n",
    "line 4, column 1 ('size'): '3,25' does not fit the column's decimal point": ("size;kind\n1.5;a\n2.5;b\n3,25;a\n"),
    "line 3, column 3 ('kind'): '4' is a number in a column of text": CLEAN.replace("Äpfel", "4"),
    "line 5, column 3 ('kind'): the last row is a total": CLEAN + "2.75,1207.75,Total\n",
    "there is no column 'kind'. Did you mean 'kinds'?": CLEAN.replace("kind", "kinds"),
    "columns 2 and 3 are both named 'kind'": CLEAN.replace("weight", "kind"),
    "it is marked as UTF-8, but holds text in another encoding too": b"\xef\xbb\xbf" + CLEAN.encode("cp1252"),
    "it starts as UTF-16 text, but is damaged or cut short": CLEAN.encode("utf-16")[:-1],
    "it has no rows": "size,weight,kind\n",
    "it is empty": "",
}


class Tables(DataTest):
    def read(self, text, rows, *blocks, **properties):
        self.write("table.csv", text)
        return self.batch(rows, *blocks, file="table.csv", **properties)

    def refuse_table(self, message, text, **properties):
        self.write("table.csv", text)
        self.refuse(message, "check", self.project(file="table.csv", **properties))

    def test_every_way_of_saving_gives_the_same_numbers(self):
        for name, text in SAME.items():
            for column in ("kind", -1):
                with self.subTest(name, column=column):
                    self.assertEqual(self.read(text, 3, target_column=column), EXPECTED)

    def test_what_is_wrong_is_told_with_its_place(self):
        for message, text in REFUSED.items():
            with self.subTest(message):
                self.refuse_table(message, text, target_column="kind")

    def test_a_table_without_a_header_keeps_its_first_row(self):
        rows = CLEAN.split("\n", 1)[1]
        self.assertEqual(self.read(rows, 3, target_column=3), EXPECTED)
        self.assertEqual(self.read("Fruit\n" + rows, 3, target_column=3), EXPECTED)
        self.refuse_table("line 1, column 1: 'l.5' is not a number", rows.replace("1.5", "l.5"), target_column=3)
        self.refuse_table("no header was found", rows, target_column="kind")
        self.refuse_table("they count from 1 to 3", rows, target_column=0)

    def test_row_names_beside_one_column_are_no_feature(self):
        for separator in " ,\t":
            for names in ("123", "735", "abc"):
                with self.subTest(separator=separator, names=names):
                    rows = "".join(f'"{name}"{separator}{200 + row}\n' for row, name in enumerate(names))
                    self.assertEqual(self.read('"x"\n' + rows, 3, "features"), [[200, 201, 202]])
        self.write("labels.txt", '"x"\n"1" "b"\n"2" "a"\n"3" "b"\n')
        self.assertEqual(self.read("1\n2\n3\n", 3, target_file="labels.txt"), [[1, 2, 3], [1, 0, 1]])
        self.assertEqual(self.read('"Title"\n"7","0.5"\n"3","2"\n', 2, "features"), [[7, 0.5, 3, 2]])

    def test_a_line_above_numbered_rows_may_be_a_title_or_a_name(self):
        for first in (0, 1):
            text = f"x\n{first},0.5\n{first + 1},2.5\n"
            self.assertEqual(self.read(text, 2, "features", header=True), [[0.5, 2.5]])
            self.assertEqual(self.read(text, 2, "features", header=False), [[first, 0.5, first + 1, 2.5]])
            self.assertIn("line 1 is taken as a title", self.succeed("check", self.project(file="table.csv")).stderr)

    def test_a_header_alone_is_no_row(self):
        for text in ("size,weight\n", "size\n", "Fruit\nsize,weight\n"):
            self.refuse_table("it has no rows", text)
        self.assertEqual(self.read("red,yes\n", 1, "features", header=False), [[0, 0]])

    def test_options_settle_what_is_ambiguous(self):
        self.assertEqual(self.read("a;b\n1.500;2\n", 1, "features", decimal="comma"), [[1500, 2]])
        self.assertEqual(self.read("a;b\n1.500;2\n", 1, "features", decimal="point"), [[1.5, 2]])
        self.refuse_table("set 'separator'", "a\n1,5\n2,25\n")
        self.assertEqual(self.read("a\n1,5\n2,25\n", 2, "features", separator="semicolon"), [[1.5, 2.25]])
        self.assertEqual(self.read("2019,2020\n1,2\n", 1, "features", header=True), [[1, 2]])

    def test_columns_are_chosen_and_words_become_features(self):
        text = "id,colour,ripe,zip,share\n7,red,yes,10,50%\n8,green,no,9,25%\n9,Blue,yes,10,100%\n"
        self.assertEqual(self.read(text, 2, "features", columns=["share", "ID"]), [[0.5, 7, 0.25, 8]])
        self.assertEqual(
            self.read(text, 2, "features", skip_columns=["id", "share"], category_columns="zip"),
            [[0, 0, 1, 1, 1, 0, 1, 0, 0, 0]],
        )

    def test_missing_values_are_dropped_or_filled(self):
        text = "a,b\n1,10\n,20\n4,?\n7,40\n"
        self.assertEqual(self.read(text, 2, target_column="b", missing="drop"), [[1, 7], [10, 40]])
        self.assertEqual(self.read(text, 4, target_column="b", missing="mean"), [[1, 4, 4, 7], [10, 20, None, 40]])
        self.refuse_table("no row can be dropped here", text, missing="drop", window=2)

    def test_classes_give_order_and_names(self):
        self.assertEqual(
            self.read(CLEAN, 3, "targets", target_column="kind", classes=["plum", "A\u0308pfel"]), [[0, 1, 0]]
        )
        self.assertEqual(self.read("x,y\n0,-1\n0,1\n", 2, "targets", target_column="y", classes=[-1, 1]), [[0, 1]])
        self.assertEqual(self.read("x,y\n0,a\n0,A\n", 2, "targets", target_column="y", classes=["A", "a"]), [[1, 0]])
        self.assertEqual(self.read("x,y\n0,c10\n0,c9\n", 2, "targets", target_column="y"), [[1, 0]])
        self.refuse_table(
            "line 3, column 3 ('kind'): 'Äpfel' is none", CLEAN, target_column="kind", classes=["plum", "x"]
        )

    def test_a_test_table_follows_the_training_table(self):
        self.write("test.csv", "kind;Weight;size\nÄpfel;2,5;1\n")
        blocks = ("all_test_features", "all_test_targets")
        self.assertEqual(self.read(CLEAN, 1, *blocks, target_column="kind", test_file="test.csv"), [[1, 2.5], [0]])
        self.write("test.csv", "size,weight,kind\n1,2,fig\n")
        self.refuse_table("line 2, column 3 ('kind'): 'fig' is none", CLEAN, target_column="kind", test_file="test.csv")

    def test_targets_may_have_a_file_of_their_own(self):
        for labels in ("b\na\nb\n", "kind\nb\na\nb\n", "1\n0\n1\n"):
            self.write("labels.txt", labels)
            self.assertEqual(self.read("1\n2\n3\n", 3, target_file="labels.txt"), [[1, 2, 3], [1, 0, 1]])

    def test_labels_that_look_alike_get_a_warning(self):
        self.write("table.csv", CLEAN.replace("7,plum", "7,plum."))
        warnings = self.succeed("check", self.project(file="table.csv", target_column="kind")).stderr
        self.assertIn("'plum' and 'plum.' look alike", warnings)

    def test_numbers_that_fp32_cannot_keep_apart_get_a_warning(self):
        self.write("table.csv", "time,years,same\n1700000001,1700000001,0.1\n1700000061,1800000001,0.1\n")
        warnings = self.succeed("check", self.project(file="table.csv")).stderr
        self.assertIn("column 1 ('time') spans only 60, and fp32 rounds its numbers by up to 61", warnings)
        self.assertIn("subtract 1700000001 from them", warnings)
        self.assertEqual(warnings.count("fp32 rounds"), 1)

    def test_standardize_keeps_the_digits_of_fractions_that_lie_close_together(self):
        text = "north,x\n" + "52.520008,1\n52.520009,3\n" * 2000
        for value, expected in zip(self.read(text, 2, "features", standardize=True)[0], [-1, -1, 1, 1], strict=True):
            self.assertAlmostEqual(value, expected, 4)

    def test_a_doubtful_first_line_gets_a_warning(self):
        for text, first, warning in (
            ("country,2019,2020\nA,1.5,2\nB,3,4.5\n", [0, 1.5, 2], "taken as a header"),
            ("400,410,class\n" + ".1,.3,a\n.2,.1,b\n" * 4, [0.1, 0.3, 0], "taken as a header"),
            (",0\n0,1.5\n1,2.5\n", [1.5], "taken as a header"),
            ("0 1 2\n7 1 4\n", [0, 1, 2], "may be a header"),
            ('n,a\n"a ft,1\nb,2\nb ft",3\nc,4\n', [0, 3], "a quote goes on"),
        ):
            with self.subTest(text):
                self.assertEqual(self.read(text, 1, "features"), [first])
                self.assertIn(warning, self.succeed("check", "project.yaml").stderr)

    def test_no_row_is_taken_for_a_header_or_a_comment(self):
        self.assertEqual(self.read("p,x\ne,x\ne,y\np,y\n", 4, target_column=1), [[0, 0, 1, 1], [1, 0, 0, 1]])
        self.assertEqual(self.read("t,a\n# of things,1\nb,2\n", 2, "targets", target_column="a"), [[1, 2]])
        self.assertEqual(self.read("# a y\n1 2\n", 1, target_column="y"), [[1], [2]])
        self.refuse_table("'1x' is not a number", "1x,a\n1,b\n3,a\n")
        self.refuse_table("set 'decimal'", "a\ty\n1.200\t0\n950\t1\n")
        self.refuse_table("set 'separator'", "Ventes\n1 200\n2 300\n")
        self.refuse("--steps needs a whole number", "run", self.project(values=[1]), "--steps", "10.000")
