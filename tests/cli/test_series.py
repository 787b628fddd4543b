"""Windows with several horizons, and tables that hold several series."""

import json
import statistics

from data_files import DataTest, npy
from program import GRAPH, RESIDENT, STEPWISE, cpu_and

LOAD = "--load=w.safetensors"
SHOPS = {"file": "t.csv", "series_column": "shop", "window": 2}


class Horizons(DataTest):
    def test_each_has_a_target(self):
        rows = {"values": list(range(1, 10)), "window": 2}
        self.assertEqual(self.batch(3, **rows, horizon=[1, 3]), [[1, 2, 2, 3, 3, 4], [3, 5, 4, 6, 5, 7]])
        self.assertEqual(self.batch(3, **rows, horizon=[1, 4], stride=3), [[1, 2, 4, 5, 1, 2], [3, 6, 6, 9, 3, 6]])
        self.assertEqual(self.batch(2, **rows, horizon=[3]), [[1, 2, 2, 3], [5, 6]])

    def test_columns_categories_and_classes_lie_side_by_side(self):
        self.write("t.csv", "x,kind\n1,a\n2,b\n3,c\n4,a\n")
        table = {"file": "t.csv", "window": 1, "horizon": [1, 2]}
        self.assertEqual(self.batch(1, **table), [[1, 1, 0, 0], [2, 0, 1, 0, 3, 0, 0, 1]])
        self.assertEqual(self.batch(2, "targets", **table, target_column="kind"), [[1, 2, 2, 0]])

    def test_no_row_is_a_target_in_two_parts(self):
        rows = {"values": list(range(1, 15)), "window": 2, "horizon": [1, 3], "held_out": 0.2, "validation": 0.1}
        blocks = "all_features", "all_targets", "all_validation_targets", "all_test_features", "all_test_targets"
        self.assertEqual(
            self.batch(1, *blocks, **rows),
            [[1, 2, 3, 4], [3, 5, 4, 6, 5, 7], [8, 10], [9, 10, 11], [11, 13, 12, 14]],
        )

    def test_lists_that_cannot_work_are_refused(self):
        for message, more in (
            ("each number once", {"horizon": [2, 2]}),
            ("from the nearest to the farthest", {"horizon": [2, 1]}),
            ("cannot hold 0", {"horizon": [0, 1]}),
            ("a sample needs 10 rows, and the training data has 9", {"horizon": [1, 8]}),
            ("leaves none to learn from", {"horizon": [1, 4], "held_out": 0.2}),
        ):
            self.refuse(message, "check", self.project(values=list(range(9)), window=2, **more))


class Series(DataTest):
    def table(self, name="t.csv", interleaved=True, **series):
        rows = [(day, shop, value) for shop, values in series.items() for day, value in enumerate(values)]
        if interleaved:
            rows.sort(key=lambda row: row[0])
        self.write(name, "shop,sales\n" + "".join(f"{shop},{value}\n" for _, shop, value in rows))

    def test_no_window_crosses_into_another(self):
        for interleaved in True, False:
            self.table(interleaved=interleaved, south=[1, 2, 3, 4, 5], north=[10, 20, 30, 40])
            self.assertEqual(self.batch(5, **SHOPS), [[1, 2, 2, 3, 3, 4, 10, 20, 20, 30], [3, 4, 5, 30, 40]])
            self.assertEqual(self.batch(3, **SHOPS, stride=2), [[1, 2, 3, 4, 10, 20], [3, 5, 30]])
            self.assertEqual(
                self.batch(3, **SHOPS, target_column="sales", horizon=[1, 2]),
                [[1, 2, 2, 3, 10, 20], [3, 4, 4, 5, 30, 40]],
            )

    def test_shuffled_windows_keep_their_targets(self):
        self.table(south=[1, 2, 3, 4, 5], north=[10, 20, 30, 40])
        project = self.project(**SHOPS, horizon=[1, 2], batch=3)
        for backend in cpu_and(STEPWISE, GRAPH, RESIDENT):
            x, y = (self.values(f"data.{name}", project, *backend, "--steps=2") for name in ("features", "targets"))
            samples = sorted(x[at : at + 2] + y[at : at + 2] for at in (0, 2, 4))
            self.assertEqual(samples, [[1, 2, 3, 4], [2, 3, 4, 5], [10, 20, 30, 40]])

    def test_names_labels_and_other_files(self):
        self.write("t.csv", "store_id,x,up\n7,1,no\n3,10,no\n7,2,yes\n3,20,no\n")
        labelled = SHOPS | {"series_column": "store_id", "target_column": "up", "horizon": 0}
        self.assertEqual(self.batch(2, **labelled), [[1, 2, 10, 20], [1, 0]])
        self.write("t.csv", "7,1\n3,10\n7,2\n3,20\n7,3\n3,30\n")
        self.assertEqual(self.batch(2, **SHOPS | {"series_column": 1}), [[1, 2, 10, 20], [3, 30]])
        self.write("t.csv", "shop,sales\nNorth,1\nsouth,10\nnorth,2\nsouth,20\nNORTH,3\nsouth,30\n")
        self.write("y.npy", npy([-1, -10, -2, -20, -3, -30], [6]))
        self.assertEqual(self.batch(2, **SHOPS, target_file="y.npy"), [[1, 2, 10, 20], [-3, -30]])
        self.table("u.csv", east=[4, 5, 6], west=[7, 8, 9])
        tested = self.batch(1, "all_test_features", "all_test_targets", **SHOPS, test_file="u.csv")
        self.assertEqual(tested, [[4, 5, 7, 8], [6, 9]])

    def test_an_export_with_semicolons_and_decimal_commas(self):
        rows = (
            f"2024-01-{day};{shop};{day * size},5\n" for day in range(10, 30) for shop, size in (("a", 1), ("b", 2))
        )
        self.write("t.csv", "day;shop;sales\n" + "".join(rows))
        self.assertEqual(self.batch(2, **SHOPS, stride=18), [[10.5, 11.5, 20.5, 22.5], [12.5, 24.5]])

    def test_the_end_of_each_is_held_out(self):
        self.table(south=range(1, 14), north=range(101, 110))
        split = SHOPS | {"horizon": [1, 2], "held_out": 0.2, "validation": 0.1}
        parts = [f"all_{part}{name}" for part in ("", "validation_", "test_") for name in ("features", "targets")]
        self.assertEqual(
            self.batch(1, *parts, **split),
            [
                [1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 101, 102, 102, 103],
                [3, 4, 4, 5, 5, 6, 6, 7, 7, 8, 103, 104, 104, 105],
                [7, 8, 104, 105],
                [9, 10, 106, 107],
                [9, 10, 10, 11, 106, 107],
                [11, 12, 12, 13, 108, 109],
            ],
        )
        scaling = self.batch(1, "mean", "deviation", "target_mean", **split, standardize=True, standardize_targets=True)
        rows = [1, 2, 3, 4, 5, 6, 101, 102, 103]
        wanted = statistics.mean(rows), statistics.pstdev(rows), 232 / 7, 239 / 7
        for value, expected in zip([value for block in scaling for value in block], wanted, strict=True):
            self.assertAlmostEqual(value, expected, places=4)

    def test_a_short_one_is_named(self):
        self.table(south=range(1, 8), north=[10, 20], east=[100, 200, 300])
        told = self.succeed("check", self.project(**SHOPS, held_out=0.2)).stderr
        self.assertIn("a sample needs 3 rows, and the training data has fewer of the series 'north' (2 rows)", told)
        self.assertIn("no sample to learn from in the series 'east'", told)
        targets = self.batch(1, "all_targets", "all_test_targets", **SHOPS, held_out=0.2)
        self.assertEqual(targets, [[3, 4, 5, 6, 300], [7]])
        self.refuse("'south' (7 rows), 'north' (2 rows)", "check", self.project(**SHOPS | {"window": 7}))
        self.refuse("no sample to learn from", "check", self.project(**SHOPS, held_out=0.95))

    def test_dates_that_go_back_within_one_get_a_warning(self):
        project = self.project(**SHOPS | {"window": 1, "columns": "sales"})
        rows = "day,shop,sales\n2024-01-02,south,1\n2024-01-03,south,2\n2024-01-02,north,10\n2024-01-0{},north,20\n"
        self.write("t.csv", rows.format(3))
        self.assertNotIn("warning", self.succeed("check", project).stderr)
        self.write("t.csv", rows.format(1))
        told = self.succeed("check", project).stderr
        self.assertIn("line 5, column 1 ('day'): the series 'north' goes back from 2024-01-02 to 2024-01-01", told)

    def dated(self, dates, **more):
        self.write("t.csv", "when;sales\n" + "".join(f"{date};{row}\n" for row, date in enumerate(dates)))
        return self.project(file="t.csv", columns="sales", **{"window": 2} | more)

    def test_dates_that_run_backwards_are_refused(self):
        for dates in (
            ["2023-12-31", "2024-01-01", "2024-01-02"],
            ["2023-11", "2023-12", "2024-01"],
            ["2024-01-05 09:00:00", "2024-01-05 10:00:00", "2024-01-05 10:00:00.5"],
            ["2024-10-27T02:30:00+02:00", "2024-10-27T02:00:00+01:00", "2024-10-27T01:30:00Z"],
            ["30.01.2024", "31.01.2024", "01.02.2024"],
            ["1/31/2024 11:00 AM", "1/31/2024 12:00 PM", "1/31/2024 1:00 PM", "2/1/2024 12:00 AM"],
        ):
            with self.subTest(dates):
                self.assertEqual(self.succeed("check", self.dated(dates)).stderr, "")
                self.refuse("sort the rows with the oldest first", "check", self.dated(dates[::-1]))
                self.succeed("check", self.dated(dates[::-1], window=1, horizon=0))

    def test_doubtful_dates_get_a_warning(self):
        for days, cause in ("112233", "2024-01-01 comes again"), ("123123", "goes back from 2024-01-03 to 2024-01-01"):
            told = self.succeed("check", self.dated(f"2024-01-0{day}" for day in days)).stderr
            self.assertIn(cause, told)
            self.assertIn("set 'series_column'", told)
        self.write("t.csv", "due,day,sales\n" + "".join(f"2024-02-0{9 - n},2024-01-0{n},{n}\n" for n in range(1, 6)))
        self.assertIn("goes back", self.succeed("check", self.project(file="t.csv", columns="sales", window=2)).stderr)

    def test_a_prediction_is_refused_for_hours_that_run_backwards(self):
        def table(hours):
            return "day,time,shop,sales\n" + "".join(f"2024-01-05,{hour}:00,a,{hour}\n" for hour in hours)

        self.write("t.csv", table(range(8, 13)))
        self.write("new.csv", table(range(12, 7, -1)))
        project = self.project(1, "squared", **SHOPS, columns="sales", shape=2)
        self.succeed("run", project, "--steps=1", "--save=w.safetensors")
        self.refuse("'a' goes back from 2024-01-05 12:00 to 2024-01-05 11:00", "predict", project, LOAD, "new.csv")

    def test_a_prediction_ends_at_the_last_row_of_each(self):
        self.table(south=range(1, 9), north=range(10, 90, 10))
        project = self.project(2, "squared", **SHOPS, horizon=[1, 3], stride=2, shape=2, batch=2)
        self.succeed("run", project, "--save=w.safetensors")
        self.write("new.csv", "sales,shop\n1,west\n10,east\n2,west\n20,east\n3,west\n4,west\n30,east\n5,west\n")
        words = "predict", project, LOAD, "new.csv", "--carry=shop"
        lines = self.succeed(*words, "--print=data.features").stdout.splitlines()
        self.assertEqual(lines[1:], ["west,5,2,3", "west,8,4,5", "east,7,20,30"])
        self.assertEqual(self.succeed(*words).stdout.splitlines()[0], "shop,last_row,sales+1,sales+3")
        self.refuse("data.horizon was", *words, "--set=data.horizon=[1, 2]")
        self.table("new.csv", west=[1, 2], east=[10])
        self.refuse("the input has fewer of the series 'east' (1 row)", *words)
        self.write("new.csv", "sales\n1\n2\n")
        self.refuse("no column 'shop'", *words)

    def test_what_cannot_work_is_refused(self):
        self.table(south=[1, 2, 3], north=[10, 20, 30])
        self.write("gap.csv", "shop,sales\nsouth,1\n,2\nsouth,3\n")
        self.write("a.npy", npy(range(6), [3, 2]))
        for message, data in (
            ("needs a 'window'", {"file": "t.csv", "series_column": "shop"}),
            ("needs a table in a file", {"values": [1, 2, 3], "series_column": "shop", "window": 2}),
            ("no table with columns", SHOPS | {"file": "a.npy"}),
            ("Did you mean 'shop'?", SHOPS | {"series_column": "shops"}),
            ("takes one column", SHOPS | {"series_column": ["shop", "sales"]}),
            ("and not its number", SHOPS | {"series_column": 1}),
            ("cannot be a feature or a target", SHOPS | {"columns": ["shop", "sales"]}),
            ("cannot be a feature or a target", SHOPS | {"target_column": "shop"}),
            ("line 3, column 1 ('shop'): the name of the series is missing", SHOPS | {"file": "gap.csv"}),
        ):
            self.refuse(message, "check", self.project(**data))

    def test_paired_data_sets_need_the_same_series(self):
        self.table(south=[1, 2, 3], north=[10, 20, 30])
        self.table("u.csv", interleaved=False, south=[1, 2, 3], north=[10, 20, 30])
        nodes = {
            "one": {"type": "Dataset", **SHOPS},
            "other": {"type": "Dataset", **SHOPS, "file": "u.csv"},
            "loss": {"type": "Loss", "kind": "squared", "inputs": ["one", "other"]},
        }
        self.refuse("different series", "check", self.write("p.yaml", json.dumps({"format": 1, "nodes": nodes})))
