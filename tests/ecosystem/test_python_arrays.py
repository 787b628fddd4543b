"""Arrays and tables into a project, and predictions out of it."""

import gc
import json
import os
import pickle
import subprocess
import sys
import warnings
import zlib

import numpy as np
import pandas as pd
from models import ModelTest
from numpy.testing import assert_allclose, assert_array_equal
from program import ROOT, XOR

import ganglion


def on_cpu(project):
    return ganglion.Simulation(project, device="cpu")


def linear(units=1, kind="squared", **data):
    project = ganglion.Project(seed=1, steps=300)
    project.add("data", "Dataset", **{"batch": 8} | data)
    project.add("net", "Network", optimizer="adam", rate=0.05)
    project.add("net/out", "Dense", units=units, inputs="data")
    project.add("net/loss", "Loss", kind=kind, inputs=["out", "data.targets"])
    return project


def trained(project):
    simulation = on_cpu(project)
    simulation.run()
    return simulation


def double(x):
    return 2 * x


class Arrays(ModelTest):
    def setUp(self):
        super().setUp()
        caught = warnings.catch_warnings()
        caught.__enter__()
        self.addCleanup(caught.__exit__)
        warnings.simplefilter("error", UserWarning)

    def first_batch(self, values, **data):
        project = ganglion.Project()
        project.add("data", "Dataset", values=values, batch=len(values), shuffle=False, **data)
        return on_cpu(project).step(track="data.features")["data.features"][0]

    def pets(self, rows=60):
        colours = np.array(["red", "green", "blue"])[np.arange(rows) % 3]
        frame = pd.DataFrame({"id": [f"n{row}" for row in range(rows)], "size": self.noise(rows), "colour": colours})
        return frame.assign(kind=np.where(colours == "red", "cat", np.where(frame["size"] > 0, "dog", "eel")))

    def test_every_layout_and_type_arrives(self):
        class OnlyDLPack:
            def __init__(self, values):
                self.__dlpack__, self.__dlpack_device__ = values.__dlpack__, values.__dlpack_device__

            def __len__(self):
                return 4

        whole = np.arange(24).reshape(4, 2, 3)
        for values in (
            *(whole.astype(code) for code in ("u1", "i2", "i8", "f2", ">f4", "f8", "?")),
            whole.T,
            whole[::-2],
        ):
            assert_array_equal(self.first_batch(values), values)
        assert_array_equal(self.first_batch(OnlyDLPack(whole)), whole)
        masked = np.ma.masked_equal([[1, 2], [3, 4]], 4)
        assert_array_equal(self.first_batch(masked, missing="mean"), [[1, 2], [3, 2]])

    def test_a_wide_table_arrives_in_its_order(self):
        values = self.noise(4100, 70)
        assert_array_equal(self.first_batch(pd.DataFrame(values)), values)

    def test_a_large_array_is_taken_as_it_was_and_never_becomes_text(self):
        values = self.noise(2000, 784)
        project = linear(values=values, target_values=values[:, 0], shuffle=False)
        first = values[:8].copy()
        values[:] = 0
        self.assertLess(len(project.text()), 600)
        simulation = on_cpu(ganglion.Project.from_text(project.text()))
        del project
        gc.collect()
        assert_array_equal(simulation.step(track="data.features")["data.features"][0], first)

    def test_the_checksum_of_a_large_array_is_its_crc(self):
        project = ganglion.Project()
        project.add("data", "Dataset", values=(values := self.noise(4301, 1001)))
        on_cpu(project).save(saved := self.folder / "run.safetensors")
        self.assertRegex(saved.read_bytes(), rb'"checksum\\*":%d\b' % zlib.crc32(values.tobytes()))

    def test_the_benchmark_finds_one_copy(self):
        words = [sys.executable, ROOT / "benchmarks/arrays.py", "float32", "--once", "--split", "--megabytes=200"]
        self.assertLess(json.loads(subprocess.check_output(words))[1], 1.25)

    def test_a_split_that_shares_the_array_equals_one_that_copies_a_file(self):
        x, y = self.noise(90, 4), self.noise(90, 1)
        gaps = np.where(self.noise(90, 4) > 0.8, np.float32("nan"), x)
        for name, values, options in (
            ("floats", x, {}),
            ("bytes", (100 * np.abs(x)).astype(np.uint8), {"standardize": True}),
            ("images", x.reshape(90, 2, 1, 2), {"standardize": True}),
            ("offsets", x + np.float32(1e6), {"standardize": True}),
            ("gaps", gaps, {"missing": "mean", "standardize": True}),
            ("table", pd.DataFrame(gaps, columns=list("abcd")), {"missing": "mean"}),
        ):
            with self.subTest(name):
                project = linear(values=values, target_values=y, held_out=0.2, validation=0.3, **options)
                project.save(self.folder / f"{name}.yaml")
                shared, copied = trained(project), trained(self.folder / f"{name}.yaml")
                self.assertEqual(len(shared["data.picks"]), 45)
                assert_array_equal(shared["net/out.weights"], copied["net/out.weights"])
                self.assertEqual((shared.evaluate(), shared.validate()), (copied.evaluate(), copied.validate()))
                # The hashes of the rows agree too, or the test rows would pass for ones that were trained on.
                shared.save(self.folder / f"{name}.safetensors")
                with self.assertWarnsRegex(UserWarning, "was array"):
                    copied.resume(self.folder / f"{name}.safetensors")
                self.assertEqual(copied.evaluate(), shared.evaluate())
                project.set("data.held_out", 0.6)
                leaking = on_cpu(project)
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    leaking.load(self.folder / f"{name}.safetensors")
                self.assertRaisesRegex(ganglion.InputError, "trained on", leaking.evaluate)

    def test_large_doubles_keep_the_digits_that_matter(self):
        noise = self.noise(600_000, 2).astype(float) / 3
        for values, kept in ((noise, np.float32), (noise + np.array([0, 1.7e9]), np.float64)):
            project = linear(values=values, target_values=noise[:, 0], standardize=True, shuffle=False)
            self.assertEqual(project.get("data.values").dtype, kept)
            features = on_cpu(project).step(track="data.features")["data.features"][0]
            assert_allclose(features, ((values - values.mean(0)) / values.std(0))[:8], atol=1e-4)

    def test_a_saved_project_has_its_arrays_beside_it(self):
        x = self.noise(40, 3)
        project = linear(values=x, target_values=x.sum(1))
        (self.folder / "a").mkdir()
        for _ in range(2):
            project.save(self.folder / "a/p.yaml")
        (self.folder / "a").rename(self.folder / "b")
        self.assertEqual(len(list((self.folder / "b").iterdir())), 3)
        assert_array_equal(np.load(next(self.folder.glob("b/p.data.values-*.npy"))), x)
        assert_array_equal(self.arrays(["net/out.weights"], "b/p.yaml")[0], trained(project)["net/out.weights"])
        self.refuse("only in a program's memory", "run", self.write("text.yaml", project.text()))

    def test_a_table_means_what_its_file_would(self):
        frame = self.pets()
        frame.loc[4, "size"] = frame.loc[5, "colour"] = None
        frame.to_csv(self.folder / "pets.csv", index=False)
        data = {"target_column": "kind", "skip_columns": "id", "missing": "mean", "standardize": True, "held_out": 0.2}
        ours, theirs = (
            trained(linear(3, "softmax_cross_entropy", **source, **data))
            for source in ({"values": frame}, {"file": self.folder / "pets.csv"})
        )
        assert_allclose(ours["net/out.weights"], theirs["net/out.weights"], rtol=1e-4, atol=1e-5)
        self.assertEqual(ours.evaluate().keys(), theirs.evaluate().keys())

        new = pd.DataFrame({"colour": ["red", "green", "green"], "size": [0.5, 0.9, -0.9]})
        for simulation in ours, theirs:
            self.assertEqual(simulation.predict_classes(new).tolist(), ["cat", "dog", "eel"])
        ours.project.save(self.folder / "p.yaml")
        ours.save(self.folder / "w")
        new.to_csv(self.folder / "new.csv", index=False)
        self.succeed("predict", "p.yaml", "--load=w", "new.csv", "-o", "out.npy", "--device=cpu")
        assert_array_equal(ours.predict(new), np.load(self.folder / "out.npy"))
        assert_array_equal(self.arrays(["net/out.weights"], "p.yaml")[0], ours["net/out.weights"])
        for message, rows in (("'pink' was not in", new.assign(colour="pink")), ("no column 'size'", new[["colour"]])):
            self.assertRaisesRegex(ganglion.InputError, message, ours.predict, rows)

    def test_a_table_as_a_series_with_times_that_floats_would_round(self):
        frame = pd.DataFrame({"wave": np.sin(np.arange(80) / 3), "time": 1.7e9 + np.arange(80)})
        frame.to_csv(self.folder / "s.csv", index=False)
        data = {"window": 4, "target_column": "time", "standardize": True, "standardize_targets": True, "shape": 8}
        ours, theirs = (trained(linear(**own, **data)) for own in ({"values": frame}, {"file": self.folder / "s.csv"}))
        assert_array_equal(ours.predict(frame), theirs.predict(frame))
        assert_allclose(ours.predict(frame).ravel() - 1.7e9, np.arange(4, 81), atol=0.5)
        before = ours.predict(frame)
        ours.set("data.values", frame[40:])
        assert_allclose(ours.predict(frame) - 1.7e9, before - 1.7e9, atol=1e-3)

    def test_a_table_of_several_series(self):
        data = {"series_column": "shop", "window": 2, "horizon": [1, 2], "shape": 2, "shuffle": False, "batch": 4}
        for shops in ["north", "south"], [7, 3]:
            frame = pd.DataFrame({"shop": shops * 5, "sales": [1, 10, 2, 20, 3, 30, 4, 40, 5, 50]})
            simulation = on_cpu(linear(2, values=frame, **data))
            simulation.step()
            assert_array_equal(simulation["data.features"], [[1, 2], [2, 3], [10, 20], [20, 30]])
            assert_array_equal(simulation["data.targets"], [[3, 4], [4, 5], [30, 40], [40, 50]])
            new = frame[5:][["sales", "shop"]]
            assert_array_equal(simulation.predict(new, "data.features"), [[30, 40], [40, 50], [4, 5]])
            for message, rows in (
                (f"fewer of the series '{shops[0]}'", frame[7:]),
                ("no column 'shop'", frame[["sales"]]),
                ("no table with columns", np.ones((4, 1))),
                ("name of the series is missing", frame.assign(shop=frame.shop.where(frame.sales != 3))),
            ):
                self.assertRaisesRegex(ganglion.InputError, message, simulation.predict, rows)

    def test_an_array_replaces_a_list_that_others_refer_to(self):
        project = ganglion.Project.open(XOR)
        project.set("data.values", np.eye(4, 2))
        project.save(self.folder / "p.yaml")
        saved = ganglion.Project.open(self.folder / "p.yaml")
        self.assertEqual(saved.get("data.test_values"), [[0, 0], [0, 1], [1, 0], [1, 1]])
        assert_array_equal(on_cpu(saved).step(track="data.features")["data.features"][0], np.eye(4, 2))

    def test_wrong_data_is_named(self):
        frame, x = self.pets(), self.noise(8, 2)
        for message, data in (
            ("'id' has 60 different texts", {"values": frame, "target_column": "kind"}),
            ("no column 'knid'.*kind", {"values": frame, "target_column": "knid"}),
            ("'target_values' has 7 rows and 'values' has 8", {"values": x, "target_values": x[1:]}),
            ("row 1, column 1: the value is missing", {"values": x * np.nan, "target_values": x}),
            ("no rows", {"values": x[:0]}),
            ("complex", {"values": x * 1j}),
            ("either real numbers or texts", {"values": pd.DataFrame({"a": [1, "b"]})}),
            ("not both", {"values": x, "file": "a.csv"}),
        ):
            with self.subTest(message), self.assertRaisesRegex(ganglion.InputError, message):
                linear(**data).check()

    def test_a_prediction_is_in_the_targets_units_and_changes_nothing(self):
        x = 5 + self.noise(64, 2)
        project = linear(values=x, target_values=x @ [200, -100], standardize=True, standardize_targets=True)
        asked, left_alone = on_cpu(project), trained(project)
        self.assertRaisesRegex(ganglion.InputError, "untrained", asked.predict, x)
        asked.step(100)
        asked.predict(x[:3])
        asked.run()
        assert_array_equal(asked["net/out.weights"], left_alone["net/out.weights"])
        assert_allclose(asked.predict([[5, 5], [6, 4], [4, 5]]), [[500], [800], [300]], rtol=1e-3)
        assert_allclose(asked.predict(x, "data.features"), (x - x.mean(0)) / x.std(0), atol=1e-4)
        self.assertRaisesRegex(
            ganglion.InputError, r"takes numbers of the shape \[2\]", asked.predict, self.noise(4, 3)
        )
        self.assertRaisesRegex(ganglion.InputError, "not classes", asked.predict_classes, x)

    def test_a_prediction_takes_several_inputs_and_written_constants(self):
        project = ganglion.Project()
        for name in "ab":
            project.add(name, "Dataset", values=np.ones((4, 1)))
        project.add("k", "Constant", value=1)
        project.add("result", "Expression", formula="a - k * b", inputs={"a": "a", "b": "b", "k": "k"})
        simulation = on_cpu(project)
        simulation["k.output"] = 10
        for each in simulation, pickle.loads(pickle.dumps(simulation)):
            assert_array_equal(each.predict({"a": [[1], [2]], "b": [[3], [4]]}), [[-29], [-38]])

    def test_replaced_data_keeps_the_rest_of_the_run(self):
        x = self.noise(40, 2)
        project = linear(values=x, target_values=x.sum(1))
        replaced = on_cpu(project)
        replaced.step(33)
        loss = replaced["net/loss.value"]
        replaced.set("data.values", x.copy())
        assert_array_equal(replaced["net/loss.value"], loss)
        replaced.run()
        assert_array_equal(replaced["net/out.weights"], trained(project)["net/out.weights"])

    def test_new_rows_keep_the_scaling_and_the_classes(self):
        x, new = self.noise(40, 2), 3 + self.noise(16, 2)
        labels = np.array(["a", "b, or so", "c", "c"] * 10)
        simulation = on_cpu(
            linear(3, "softmax_cross_entropy", values=x, target_values=labels, standardize=True, shuffle=False)
        )
        simulation.step(3)
        for message, rows in (
            ("has 40 rows and 'values' has 16", {"data.values": new}),
            (r"shape \[2\]", {"data.values": self.noise(40, 3)}),
            ("none of the classes", {"data.target_values": ["d"] * 40}),
            ("not a Dataset's", {"net.values": new}),
        ):
            self.assertRaisesRegex(ganglion.InputError, message, simulation.set_data, rows)
        simulation.set_data({"data.values": new, "data.target_values": ["c"] * 16})
        seen = simulation.step(track=["data.features", "data.targets"])
        assert_allclose(seen["data.features"][0], (new[:8] - x.mean(0)) / x.std(0), rtol=1e-5)
        assert_array_equal(seen["data.targets"], 2)
        self.assertEqual(simulation.steps_done, 4)
        assert_array_equal(simulation.project.get("data.values"), new)

    def test_get_is_the_reverse_of_set(self):
        project = ganglion.Project.open(XOR)
        project.add("cell", "Equations", constants={"Leak": 0.5}, code="y = Leak", outputs=["y"])
        for address, value in {
            "seed": 1,
            "net.optimizer": "adam",
            "data.shuffle": False,
            "data.test_target_values": [0, 1, 1, 0],
            "net/loss.inputs": {"input": "out", "target": "data.targets"},
            "cell.constants.Leak": 0.5,
            "data.scale": 1,
            "net/out.tasks.update": True,
            "data.held_out": None,
        }.items():
            self.assertEqual(project.get(address), value, address)
        for address, value in (("name", "123"), ("name", '["a"]: #'), ("net.rate", 1e-7), ("data.shape", [1, 2])):
            project.set(address, value)
            self.assertEqual(project.get(address), value)
        project.set("data.batch", None)
        self.assertEqual(project.get("data.batch"), 1)
        self.assertRaisesRegex(ganglion.InputError, "rate", project.get, "net.rte")
        self.assertRaisesRegex(ganglion.InputError, "net/out", project.get, "net/ou.units")
        frame = self.pets(6)
        project.set("data.values", frame)
        self.assertEqual(project.get("data.values").to_dict(), frame.to_dict())
        project.set("data.values", [[1, 2]])
        self.assertEqual((project.get("data.values"), project.get("data.file")), ([[1, 2]], None))

    def test_a_pickle_goes_on_exactly_in_another_process(self):
        frame = self.pets().drop(columns="id")
        simulation = on_cpu(linear(3, "softmax_cross_entropy", values=frame, target_column="kind"))
        simulation.step(70)
        simulation.set("net.rate", 0.01)
        program = "import pickle, sys; s = pickle.load(sys.stdin.buffer); s.run(); pickle.dump(s, sys.stdout.buffer)"
        back = subprocess.check_output([sys.executable, "-Werror", "-c", program], input=pickle.dumps(simulation))
        simulation.run()
        assert_array_equal(pickle.loads(back)["net/out.weights"], simulation["net/out.weights"])

    def test_a_pickle_holds_functions_and_finds_its_files(self):
        np.save(self.folder / "x.npy", [[3.0]])
        project = ganglion.Project.open(XOR)
        project.define("Double", double, inputs=["x"], outputs={"output": (1, 1)})
        project.add("other", "Dataset", file="x.npy")
        project.add("twice", "Double", inputs="other")
        self.addCleanup(os.chdir, before := os.getcwd())
        os.chdir(self.folder)
        pickled = pickle.dumps(project)
        os.chdir(before)
        self.assertEqual(on_cpu(pickle.loads(pickled)).step(track="twice.output")["twice.output"].item(), 6)
