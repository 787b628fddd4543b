"""Runs the recipes from the text of their page."""

import csv
import datetime
import os
import random
import re
import shutil
import subprocess
from pathlib import Path

from data_files import npy
from program import PROGRAM, ROOT, ProgramTest

SECTIONS = (ROOT / "docs/recipes.md").read_text().split("\n## ")[1:]


def blocks_of(section, language=r"\w+"):
    return re.findall(rf"^```{language}\n(.*?)^```", section, re.MULTILINE | re.DOTALL)


class Recipes(ProgramTest):
    def follow(self, title, project=None):
        (section,) = (text for text in SECTIONS if text.startswith(title))
        if project:
            self.write(project, *blocks_of(section, "yaml"))
        environment = os.environ | {"PATH": f"{Path(PROGRAM).parent}:{os.environ['PATH']}"}
        words = ["bash", "-ec", "".join(blocks_of(section, "sh"))]
        done = subprocess.run(words, cwd=self.folder, env=environment, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)
        with (self.folder / "answers.csv").open() as answers:
            return done.stdout + done.stderr, list(csv.DictReader(answers))

    def test_each_is_short_and_has_no_loop(self):
        for section in SECTIONS:
            code = "".join(blocks_of(section))
            self.assertIn(len(code.splitlines()), range(1, 16), section)
            self.assertNotRegex(code, r"\b(for|while)\b")

    def test_an_imbalanced_table(self):
        noise = random.Random(1)

        def table(name, rows):
            frauds = {f"P-{row}": noise.random() < 0.04 for row in range(rows)}
            lines = [
                f"{key},{noise.gauss(100 + 30 * fraud, 20):.4f},{noise.gauss(12 - 4 * fraud, 3):.3f},"
                f"{noise.choice(['card', 'cash', 'bank'])},{'yes' if fraud else 'no'}\n"
                for key, fraud in frauds.items()
            ]
            self.write(name, "id,amount,hour,way,fraud\n" + "".join(lines))
            return frauds

        table("payments.csv", 4000)
        frauds = table("new-payments.csv", 2000)
        told, answers = self.follow("An imbalanced table", "fraud.yaml")
        self.assertIn("Stopped early", told)
        self.assertNotRegex(told, "warning.*")
        self.assertEqual(list(answers[0]), ["id", "class", "p(no)", "p(yes)"])
        for kind, name in (True, "yes"), (False, "no"):  # the best rule finds 84% of each
            found = [row["class"] == name for row in answers if frauds[row["id"]] == kind]
            self.assertGreater(sum(found) / len(found), 0.7)

    def test_sequences_of_different_lengths(self):
        noise = random.Random(1)

        def signals(prefix, count):
            """The class is the sign of the last value that counts, and the padding is more of the same noise."""
            rows = [[noise.choice([-1, 1]) * noise.uniform(0.3, 1) for _ in range(12)] for _ in range(count)]
            lengths = [noise.randint(1, 12) for _ in rows]
            labels = [int(row[length - 1] > 0) for row, length in zip(rows, lengths, strict=True)]
            self.write(f"{prefix}signals.npy", npy([value for row in rows for value in row], [count, 12, 1]))
            self.write(f"{prefix}lengths.npy", npy(lengths, [count]))
            self.write(f"{prefix}labels.npy", npy(labels, [count]))
            return labels

        signals("", 500)
        labels = signals("new-", 50)
        told, answers = self.follow("Sequences of different lengths", "signals.yaml")
        self.assertNotRegex(told, "warning.*")
        self.assertEqual([int(row["class"]) for row in answers], labels)

    def test_a_forecast(self):
        noise = random.Random(1)
        levels = {"north": 100, "south": 160, "east": 60, "west": 220}
        week = (0.8, 0.9, 1, 0.9, 1.2, 1.5, 0.7)
        sales = {
            shop: [round(level * (week[(day + shift) % 7] + noise.gauss(0, 0.03))) for day in range(306)]
            for shift, (shop, level) in enumerate(levels.items())
        }
        dates = [str(datetime.date(2024, 1, 1) + datetime.timedelta(day)) for day in range(300)]
        for name, days in ("sales.csv", range(300)), ("recent.csv", range(272, 300)):
            lines = (f"{dates[day]},{shop},{sales[shop][day]}\n" for day in days for shop in sales)
            self.write(name, "day,shop,sales\n" + "".join(lines))
        told, answers = self.follow("A forecast six steps ahead", "sales.yaml")
        self.assertNotRegex(told, "warning.*")
        self.assertEqual([(row["shop"], row["day"]) for row in answers], [(shop, dates[-1]) for shop in sales])
        for row in answers:
            last, *future = sales[row["shop"]][299:]
            error = sum(abs(float(row[f"sales+{step}"]) - value) for step, value in enumerate(future, 1))
            self.assertLess(error, sum(abs(last - value) for value in future) / 2, row)

    def test_a_new_head(self):
        shutil.copy(ROOT / "tests/ecosystem/pytorch/lenet-dynamo.onnx", self.folder / "lenet.onnx")
        noise = random.Random(1)
        labels = [row % 3 for row in range(300)]

        def pictures(kinds):
            """Upright stripes, level stripes, or none."""
            shades = (4 * (x % 2, y % 2, 0)[kind] for kind in kinds for y in range(16) for x in range(16))
            return npy([shade + noise.gauss(0, 0.1) for shade in shades], [len(kinds), 1, 16, 16])

        self.write("pictures.npy", pictures(labels))
        self.write("labels.npy", npy(labels, [300]))
        self.write("new-pictures.npy", pictures(labels[:30]))
        told, answers = self.follow("A new head")
        self.assertIn("net/dense_9.weights ([10, 8] in the file, [3, 8] in the project)", told)
        self.assertEqual([int(row["class"]) for row in answers], labels[:30])
        body = "net/convolution_0.weights", "lenet.yaml", "--steps", 0
        tuned = "--set=load=fitting", "--set=net/dense_9.units=3", "--load=tuned.safetensors"
        self.assertEqual(self.values(*body, *tuned), self.values(*body))
