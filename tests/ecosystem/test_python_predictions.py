"""Carried columns and continued texts in Python, against the command line's."""

import io

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose, assert_array_equal
from program import CPU, ProgramTest
from test_python_arrays import linear, on_cpu, trained

import ganglion


class Predictions(ProgramTest):
    def command(self, project, simulation, *words):
        project.save(self.folder / "p.yaml")
        simulation.save(self.folder / "w.safetensors")
        return self.succeed("predict", "p.yaml", "--load=w.safetensors", *CPU, *words).stdout

    def test_the_table_is_that_of_the_command_and_keeps_its_types(self):
        sizes = np.linspace(-1, 1, 40)
        table = pd.DataFrame({"size": sizes, "pet": np.where(sizes > 0, "dog", "cat")})
        project = linear(2, "softmax_cross_entropy", values=table, target_column="pet")
        simulation = trained(project)
        days = pd.date_range("2024-05-01", periods=2, tz="UTC")
        new = pd.DataFrame({"day": days, "size": [0.9, -0.9], "id": [2**60 + 1, 7]}, index=["b", "a"])
        result = simulation.predict(new, carry=["id", "day", "size"])
        pd.testing.assert_frame_equal(result.iloc[:, :3], new[["id", "day", "size"]])
        new.to_csv(self.folder / "new.csv", index=False)
        text = self.command(project, simulation, "new.csv", "--carry=id", "--carry=day", "--carry=size")
        wanted = pd.read_csv(io.StringIO(text))
        self.assertEqual((list(result), list(result["class"])), (list(wanted), ["dog", "cat"]))
        assert_allclose(result[["p(cat)", "p(dog)"]], wanted[["p(cat)", "p(dog)"]], rtol=1e-6)
        self.assertEqual(list(simulation.predict(sizes[:3], carry=[])), ["class", "p(cat)", "p(dog)"])
        self.assertRaisesRegex(ganglion.InputError, "Did you mean 'day'", simulation.predict, new, carry="dy")
        self.assertRaisesRegex(ganglion.InputError, "only a DataFrame", simulation.predict, sizes, carry="id")

    def test_a_window_carries_its_last_row_in_each_series(self):
        table = pd.DataFrame({"shop": ["north", "south"] * 5, "sales": np.arange(10.0)})
        simulation = trained(linear(values=table, series_column="shop", window=2, horizon=1, shape=2))
        result = simulation.predict(table[4:], carry=["shop", "sales"])
        pd.testing.assert_frame_equal(result.iloc[:, :2], table.loc[[6, 8, 7, 9]])
        assert_array_equal(result["predicted sales"], simulation.predict(table[4:])[:, 0])

    def test_a_text_goes_on_as_with_the_command(self):
        project = ganglion.Project(seed=1, steps=150)
        project.add("data", "Text", text="ab aä " * 60, window=8, batch=8)
        project.add("net", "Network", optimizer="adam", rate=0.03)
        project.add("net/cell", "LSTM", cells=16, inputs="data")
        project.add("net/out", "Dense", units=4, inputs="cell")
        project.add("net/loss", "Loss", kind="softmax_cross_entropy", inputs=["out", "data.targets"])
        self.assertRaisesRegex(ganglion.InputError, "untrained", on_cpu(project).predict, prompt="a")
        simulation = trained(project)
        self.assertEqual(simulation.predict(prompt="ab a", length=8, temperature=0), "ab aä ab aä ")
        drawn = simulation.predict(prompt="a", temperature=5, seed=3)
        self.assertEqual(drawn + "\n", self.command(project, simulation, "--prompt=a", "--temperature=5", "--seed=3"))
        self.assertNotEqual(simulation.predict(prompt="a", temperature=5), drawn)
        for message, options in (
            ("the prompt has 'z'", {"prompt": "z"}),
            ("at least one character", {"prompt": ""}),
            ("length needs", {"prompt": "a", "length": -1}),
            ("temperature needs", {"prompt": "a", "temperature": np.nan}),
            ("takes no rows", {"prompt": "a", "rows": [1]}),
            ("need a prompt", {"rows": [1], "length": 3}),
            ("needs new rows", {}),
        ):
            self.assertRaisesRegex(ganglion.InputError, message, simulation.predict, **options)
