"""Validation, sweeps and estimators from Python, and what a notebook shows."""

import contextlib
import io
import json
import os
import pickle
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from ganglion.estimators import Classifier, Regressor
from models import ModelTest
from numpy.testing import assert_allclose, assert_array_equal
from program import CPU, ROOT, XOR
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import ganglion

WEIGHTS = "net/out.weights"


def on_cpu(project):
    return ganglion.Simulation(project, device="cpu")


def network(kind, units=None, steps=300, **data):
    project = ganglion.Project(seed=1, steps=steps)
    project.add("data", "Dataset", batch=16, **data)
    project.add("net", "Network", optimizer="adam", rate=0.02)
    project.add("net/hidden", "Dense", units=32, activation="tanh", inputs="data")
    project.add("net/out", "Dense", units=units, inputs="hidden")
    project.add("net/loss", "Loss", kind=kind, inputs=["out", "data.targets"])
    return project


def examples_under(heading):
    section = (ROOT / "docs/python.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"^```python\n(.*?)^```", section, re.MULTILINE | re.DOTALL)


class Validation(ModelTest):
    def overfitting(self):
        x = self.noise(100, 8)
        return network("squared", 1, 2000, values=x, target_values=x[:, 0] + self.noise(100), validation=0.3)

    def test_early_stopping_equals_the_command_lines(self):
        project = self.overfitting()
        project.save(self.folder / "p.yaml")
        result = self.result("p.yaml", "--validate-every=10", "--patience=4", f"--print={WEIGHTS}", *CPU)
        simulation = on_cpu(project)
        losses = simulation.run(validate_every=10, patience=4, track="net/loss.value")["net/loss.value"]
        self.assertTrue(simulation.stopped_early)
        self.assertEqual((len(losses), simulation.validation["step"]), (result["steps"], result["validation_step"]))
        assert_array_equal(simulation[WEIGHTS].ravel(), np.float32(result["blocks"][WEIGHTS]["values"]))
        self.assertEqual([row["step"] for row in simulation.validations], list(range(10, len(losses) + 1, 10)))
        self.assertEqual(simulation.validation, min(simulation.validations, key=lambda row: row["net/loss.value"]))
        self.assertEqual(simulation.validate()["net/loss.value"], simulation.validation["net/loss.value"])

    def test_validating_changes_no_bit(self):
        project = self.overfitting()
        plain, watched = on_cpu(project), on_cpu(project)
        plain.run()
        watched.run(validate_every=300)
        assert_array_equal(plain[WEIGHTS], watched[WEIGHTS])
        self.assertEqual([row["step"] for row in watched.validations], [*range(300, 2000, 300), 2000])

    def test_more_patience_goes_on_exactly(self):
        project = self.overfitting()
        whole, first, resumed = on_cpu(project), on_cpu(project), on_cpu(project)
        wanted = whole.run(validate_every=10, patience=9, track="net/loss.value")["net/loss.value"]
        first.run(validate_every=10, patience=2)
        stop, best = first.steps_done, first[WEIGHTS]
        self.assertRaisesRegex(ganglion.InputError, "no score", first.run, best="net/loss.nothing")
        first.run()
        first.save(self.folder / "run")
        resumed.resume(self.folder / "run")
        unpickled = pickle.loads(pickle.dumps(first))
        for simulation in first, unpickled:
            self.assertEqual(simulation.steps_done, stop)
            assert_array_equal(simulation[WEIGHTS], best)
        for simulation in first, resumed, unpickled:
            assert_array_equal(simulation.run(patience=9, track="net/loss.value")["net/loss.value"], wanted[stop:])
            assert_array_equal(simulation[WEIGHTS], whole[WEIGHTS])

    def test_steps_after_the_choice_are_not_undone(self):
        simulation = on_cpu(self.overfitting())
        simulation.run(patience=2)
        simulation.step(5)
        self.assertEqual((simulation.validation, simulation.stopped_early), (None, False))
        assert_array_equal(pickle.loads(pickle.dumps(simulation))[WEIGHTS], simulation[WEIGHTS])

    def test_wrong_options_are_named(self):
        self.assertRaisesRegex(ganglion.InputError, "validation", on_cpu(XOR).run, patience=3)
        simulation = on_cpu(self.overfitting())
        for option, value in ("patience", 0), ("validate_every", 0), ("validate_every", "soon"):
            self.assertRaisesRegex(ganglion.InputError, option, simulation.run, **{option: value})

    def test_a_sweep_equals_the_command_lines(self):
        x = self.noise(200, 2)
        project = network("squared", 1, 100, values=x, target_values=x[:, 0] * x[:, 1], held_out=0.2)
        vary = {"net.rate": np.array([1e-6, 0.02]), "net/hidden.activation": ["tanh", "relu"]}
        with self.assertWarnsRegex(UserWarning, "validation"):
            result = ganglion.sweep(project, vary, repeats=2, evaluate=True, device="cpu")
        project.save(self.folder / "p.yaml")
        words = ("--vary=net.rate=1e-6,0.02", "--vary=net/hidden.activation=tanh,relu", "--repeats=2", "--evaluate")
        members = json.loads(self.succeed("sweep", "p.yaml", *words, "--json", "-o", "out", *CPU).stdout)
        self.assertEqual([each["metric"] for each in result.members], [each["metric"] for each in members])
        winner = min((each for each in members if each["evaluation"]), key=lambda each: each["metric"])
        self.assertEqual(result.best, winner["settings"] | {"seed": winner["seed"]})
        self.assertEqual([row["net.rate"] for row in result.ranking], [0.02, 0.02, 1e-6, 1e-6])
        self.assertAlmostEqual(result.simulation.evaluate()["net/loss.value"], winner["evaluation"]["net/loss.value"])
        self.assertAlmostEqual(result.simulation.validate()["net/loss.value"], winner["metric"])

    def test_a_sweep_names_its_failures(self):
        self.assertRaisesRegex(ganglion.InputError, "nett", ganglion.sweep, XOR, {"nett.rate": [1]}, device="cpu")
        with self.assertWarnsRegex(UserWarning, "units.*failed"):
            result = ganglion.sweep(XOR, {"net/hidden.units": [0, 8]}, device="cpu")
        self.assertEqual(result.best["net/hidden.units"], 8)


class Estimators(ModelTest):
    def test_a_classifier_in_a_pipeline_and_in_cross_validation(self):
        x = 1000 + 100 * self.noise(240, 2)
        y = np.where(x[:, 0] > 1030, "east", np.where(x[:, 1] > 1000, "north", "south"))
        for kind, labels in ("softmax_cross_entropy", y), ("sigmoid_cross_entropy", 7 * (y == "east") - 2):
            model = make_pipeline(StandardScaler(), Classifier(network(kind), device="cpu"))
            self.assertGreater(cross_val_score(model, x, labels, cv=3).min(), 0.9)
            chances = model.fit(x, labels).predict_proba(x)
            self.assertEqual(chances.shape, (240, len(set(labels))))
            assert_allclose(chances.sum(1), 1)
            assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(x), chances)

    def test_a_regressor_in_a_search(self):
        x = self.noise(200, 2)
        model = Regressor(network("squared", validation=0.2), patience=5, device="cpu")
        for y in x[:, 0] - x[:, 1], x @ [[1, 2, 0], [0, 1, 1]]:
            search = GridSearchCV(model, {"settings": [{"net.rate": 1e-6}, {"net.rate": 0.01}]}, cv=2).fit(x, y)
            self.assertEqual(search.best_params_["settings"], {"net.rate": 0.01})
            self.assertGreater(search.best_score_, 0.98)
            self.assertEqual(search.predict(x).shape, y.shape)

    def test_class_weights_mean_what_they_do_in_a_simulation(self):
        x, sizes = self.noise(90, 2), ["low", "mid", "high"]
        for labels, classes, weights, favoured in (
            (sizes, sizes, [1, 1, 1000], "high"),
            (sizes, None, {"high": 1000}, "high"),
            (["c1", "c2", "c10"], None, [1, 1, 1000], "c10"),
            ([1, 2, 3], [1, 2, 3], {1: 1000}, 1),
            ([1, 2, 3], [3, 2, 1], [1000, 1, 1], 3),
            ([0, 1, 2], sizes, {"mid": 1000}, 1),
            ([0, 2, 0], None, [1, 1, 1000], 2),
            (["low", "high", "low"], sizes, [1, 1, 1000], "high"),
            (["yes", "no", "no"], ["yes", "no"], [1000, 1], "yes"),
        ):
            with self.subTest(labels=labels, classes=classes):
                kind = "sigmoid_cross_entropy" if "yes" in labels else "softmax_cross_entropy"
                project = network(kind, steps=60, classes=classes)
                project.set("net/loss.class_weights", weights)
                model = Classifier(project, device="cpu").fit(x, labels * 30)
                self.assertEqual(model.classes_.tolist(), sorted(set(labels)))
                self.assertEqual(set(model.predict(x).tolist()), {favoured})
        self.assertRaisesRegex(ganglion.InputError, "is for the classes", model.fit, x, sizes * 30)
        project.set("data.classes", None)
        self.assertRaisesRegex(ganglion.InputError, "lists 2 weights", model.fit, x, sizes * 30)

    def test_what_is_no_feature_in_the_project_is_none_in_a_frame(self):
        frame = pd.DataFrame({"a": self.noise(40), "id": range(40), "y": [0, 1] * 20})
        for estimator, kind in (Classifier, "softmax_cross_entropy"), (Regressor, "squared"):
            for named in {"target_column": "y", "skip_columns": "id"}, {"columns": ["a"]}:
                model = estimator(network(kind, steps=5, **named), device="cpu").fit(frame, frame["y"])
                self.assertEqual(model.feature_names_in_.tolist(), ["a"])
                assert_array_equal(model.predict(frame), model.predict(frame[["a"]]))

    def test_scikit_learns_own_checks_pass(self):
        for estimator, kind in (Classifier, "softmax_cross_entropy"), (Regressor, "squared"):
            project = network(kind, steps=100, standardize=True, standardize_targets=estimator is Regressor)
            check_estimator(estimator(project, device="cpu"), on_skip=None)

    def test_the_projects_own_data_is_replaced(self):
        frame = pd.DataFrame({"a": ["on", "on", "off", "off"], "b": [0, 1, 0, 1]})
        model = Classifier(XOR, device="cpu").fit(frame, ["same", "other", "other", "same"])
        self.assertEqual(model.predict(frame[1:]).tolist(), ["other", "other", "same"])
        self.assertRaisesRegex(ValueError, "feature names", model.predict, frame[["b", "a"]])
        self.assertRaises(ganglion.InputError, model.fit, frame, [0, 1, 2, 2])


class Frames(ModelTest):
    def test_errors_speak_of_the_frame(self):
        frame = pd.DataFrame({"a": ["on", "off", "on"], "b": [4.0, 5.0, 7.0]})
        run = on_cpu(network("squared", 1, values=frame, target_values=[1, 2, 3]))
        run.run()
        assert_array_equal(run.predict(frame.iloc[0]), run.predict(frame.iloc[[0]]))
        with self.assertRaisesRegex(ganglion.InputError, "row 1, column 'b': the value is missing"):
            run.predict(frame.assign(b=np.nan))

    def test_one_row_is_matched_by_its_names(self):
        frame = pd.DataFrame(self.noise(6, 2), columns=["a", "b"])
        run = on_cpu(network("squared", 1, values=frame, target_values=self.noise(6, 1)))
        run.run()
        assert_array_equal(run.predict(frame[["b", "a"]].iloc[0]), run.predict(frame.iloc[[0]]))
        self.assertRaisesRegex(ganglion.InputError, "'b'", run.predict, pd.Series({"a": 1.0, "c": 2.0}))

    def test_a_column_may_have_names_for_its_rows(self):
        column = pd.Series(self.noise(6), list("uvwxyz"), name="a")
        run = on_cpu(network("squared", 1, values=column.to_frame(), target_values=self.noise(6, 1)))
        run.run()
        assert_array_equal(run.predict(column), run.predict(column.to_frame()))

    def test_dates_that_run_backwards_are_refused(self):
        frame = pd.DataFrame({"day": [f"2024-01-0{day}" for day in (4, 3, 2, 1)], "b": [4.0, 5.0, 7.0, 1.0]})
        project = network("squared", 1, values=frame, skip_columns="day", window=2, shape=2)
        self.assertRaisesRegex(ganglion.InputError, "row 2, column 'day': the series goes back", on_cpu, project)

    def test_an_index_that_runs_backwards_is_refused(self):
        days = pd.date_range("2024-01-01", periods=4)[::-1]
        moments = pd.date_range("2024-01-01", periods=4, freq="ms")[::-1]
        both = pd.MultiIndex.from_arrays([list("aaaa"), days])
        for index in days, days.tz_localize("Asia/Tokyo"), days.to_period("D"), moments, both:
            series = pd.Series([4.0, 5.0, 7.0, 1.0], index, name="b")
            for values in series, series.to_frame():
                with self.subTest(index=index, values=type(values)):
                    project = pickle.loads(pickle.dumps(network("squared", 1, values=values, window=2, shape=2)))
                    self.assertRaisesRegex(
                        ganglion.InputError, "row 2, the index: the series goes back", on_cpu, project
                    )
                    project.set("data.values", values.sort_index())
                    self.assertEqual(project.check(), [])

    def test_held_out_arrays_are_standardized_without_their_padding(self):
        x, lengths = self.noise(20, 4, 2).astype(np.float32), np.arange(20, dtype=np.float32) % 4 + 1
        is_padding = (np.arange(4) >= lengths[:, None])[..., None]
        means = []
        for filler in 99, np.nan:
            project = ganglion.Project()
            padded = np.where(is_padding, np.float32(filler), x)
            project.add("data", "Dataset", values=padded, standardize=True, missing="keep", held_out=0.3, batch=2)
            project.add("lengths", "Dataset", values=lengths[:, None], held_out=0.3, batch=2)
            if filler == 99:
                project.add("last", "LastStep", inputs=["data", "lengths"])
            means.append(on_cpu(project)["data.mean"])
        assert_allclose(*means, rtol=1e-6)

    def test_padding_never_counts_in_a_mean_that_is_filled_in(self):
        def padded_with(filler):
            x = np.array([[1, np.nan, 5], [3, filler, filler]], np.float32)[..., None]
            project = ganglion.Project()
            project.add("data", "Dataset", values=x, missing="mean", batch=2, shuffle=False)
            project.add("lengths", "Dataset", values=np.array([[3.0], [1.0]]), batch=2, shuffle=False)
            project.add("last", "LastStep", inputs=["data", "lengths"])
            return on_cpu(project)

        self.assertRaisesRegex(ganglion.InputError, "the means would count the padding", padded_with, 0)
        run = padded_with(np.nan)
        run.step()
        assert_array_equal(run["data.features"][0, :, 0], [1, 3, 5])


class Notebook(ModelTest):
    def test_the_bar_ends_full(self):
        with contextlib.redirect_stderr(io.StringIO()) as shown:
            on_cpu(XOR).run(progress=True)
        self.assertRegex(shown.getvalue(), r"\r\|█+\| 500/500 steps  0:\d\d  loss [\d.e-]+ *\n$")

    def test_a_project_draws_its_nodes_and_wires_with_names_as_text(self):
        project = ganglion.Project.open(XOR)
        name = "<b onclick='x'>&\""
        project.add(name, "Delay", shape=[4, 1], inputs="late")
        project.add("late", "<i>\x07", inputs=[name])
        picture = ElementTree.fromstring(project._repr_svg_())
        self.assertEqual(
            {each.tag.split("}")[1] for each in picture.iter()}, {"svg", "g", "title", "path", "rect", "text"}
        )
        heights = {each.text: float(each.get("y")) for each in picture.iterfind("{*}text")}
        self.assertIn(name, heights)
        in_order = [heights[address] for address in ("data", "net/hidden", "net/out", "net/loss")]
        self.assertEqual(in_order, sorted(set(in_order)))
        self.assertIn("data.targets", [each.text for each in picture.iterfind(".//{*}title")])
        for sample in ganglion.SAMPLES.glob("cartpole*.yaml"):
            self.assertGreater(len(ElementTree.fromstring(ganglion.Project.open(sample)._repr_svg_())), 3)


class Manual(ModelTest):
    def test_the_recipe_is_short_and_the_examples_after_it_run(self):
        (recipe,) = examples_under("Fitting and predicting")
        self.assertLessEqual(len(recipe.splitlines()), 15)
        self.assertNotRegex(recipe, r"\b(for|while)\b")
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        names = {}
        with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.redirect_stderr(io.StringIO()):
            exec(recipe, names)
            self.assertGreater(float(printed.getvalue().split()[-1]), 0.9)
            headings = (
                "Carrying columns",
                "Continuing a text",
                "Validation and early stopping",
                "Sweeps",
                "scikit-learn",
            )
            for heading in *headings, "Pickling", "Building a project", "Arrays and tables":
                for example in examples_under(heading):
                    exec(example, names)
        self.assertGreater(names["scores"].min(), 0.9)
