"""An evaluation's scores against scikit-learn's, on the rows that `predict` gives."""

import importlib.util
import math
import unittest

import numpy as np
from program import ProgramTest

HAS_SKLEARN = importlib.util.find_spec("sklearn") is not None
if HAS_SKLEARN:
    from sklearn import metrics

PROJECT = """\
format: 1
steps: 30
nodes:
  data: {{type: Dataset, file: x.npy, target_file: y.npy, test_file: tx.npy, test_target_file: ty.npy, batch: 16, {}}}
  net:
    type: Network
    rate: 0.05
    nodes:
      out: {{type: Dense, units: {}, inputs: data}}
      loss: {{type: Loss, kind: {}, inputs: [out, data.targets]}}
"""


@unittest.skipUnless(HAS_SKLEARN, "scikit-learn is not installed")
class Metrics(ProgramTest):
    def setUp(self):
        super().setUp()
        self.random = np.random.default_rng(1)
        self.x = self.random.integers(-2, 3, (301, 3)).astype(np.float32)  # rows repeat, so scores tie

    def scores_and_predictions(self, y, units, kind, more=""):
        for name, values in {"x": self.x[:200], "y": y[:200], "tx": self.x[200:], "ty": y[200:]}.items():
            np.save(self.folder / f"{name}.npy", values.astype(np.float32))
        project = self.write("p.yaml", PROJECT.format(more, units, kind))
        scores = self.result(project, "--evaluate", "--save", "w.safetensors")["evaluation"]
        self.succeed("predict", project, "--load", "w.safetensors", "tx.npy", "-o", "out.npy")
        return {name.split(".")[1]: value for name, value in scores.items()}, np.load(self.folder / "out.npy")

    def assert_scores(self, scores, expected, tolerance=1e-9):
        self.assertEqual(set(scores) - {"value", "accuracy"}, set(expected))
        for name, value in expected.items():
            self.assertTrue(math.isclose(scores[name], value, rel_tol=tolerance), (name, scores[name], value))

    def test_regression_in_the_units_of_the_targets(self):
        y = (self.x[:, :2] + self.random.normal(size=(301, 2))) * [30, 0.2] + [100, -1]
        for more in "", "standardize_targets: true":
            scores, predicted = self.scores_and_predictions(y, 2, "squared", more)
            expected = {
                "rmse": metrics.root_mean_squared_error(y[200:], predicted),
                "mae": metrics.mean_absolute_error(y[200:], predicted),
                "r2": metrics.r2_score(y[200:], predicted),
            }
            self.assert_scores(scores, expected, 1e-5)  # fp32 rounds the targets and the predictions

    def test_unknown_targets_do_not_count(self):
        y = self.x[:, 0] + self.random.normal(size=301)
        y[::4] = np.nan
        scores, predicted = self.scores_and_predictions(y, 1, "huber")
        known = ~np.isnan(y[200:])
        self.assertAlmostEqual(scores["r2"], metrics.r2_score(y[200:][known], predicted[known]), places=6)

    def test_two_classes(self):
        y = (self.x[:, 0] + self.random.normal(size=301) > 1).astype(int)
        for units, kind in (1, "sigmoid_cross_entropy"), (2, "softmax_cross_entropy"):
            scores, predicted = self.scores_and_predictions(y, units, kind)
            second = predicted.reshape(101, -1)[:, -1]
            *three, _ = metrics.precision_recall_fscore_support(y[200:], second > 0.5, average="binary")
            expected = dict(zip(("precision", "recall", "f1"), three, strict=True))
            self.assert_scores(scores, expected | {"auc": metrics.roc_auc_score(y[200:], second)})

    def test_several_classes_as_indices_or_one_hot(self):
        y = np.digitize(self.x[:, 0] + self.random.normal(size=301), [-1, 1, 1.4])
        for targets in y, np.eye(4)[y]:
            scores, predicted = self.scores_and_predictions(targets, 4, "softmax_cross_entropy")
            *three, _ = metrics.precision_recall_fscore_support(
                y[200:], predicted.argmax(1), average="macro", zero_division=0
            )
            expected = dict(zip(("precision", "recall", "f1"), three, strict=True))
            self.assert_scores(scores, expected | {"auc": metrics.roc_auc_score(y[200:], predicted, multi_class="ovr")})
