"""The operators of ai.onnx.ml, put together as skl2onnx does it, against ONNX Runtime."""

import numpy as np
from models import ModelTest, in_runtime
from onnx import TensorProto, helper
from onnx_draws import Graph

ML = "ai.onnx.ml"
SCORE = helper.make_tensor_type_proto(TensorProto.FLOAT, [])
NAMES = ["ant", "bee", "cat"]


class Classical(ModelTest):
    def start(self):
        g = Graph(self.random, 17)
        x = g.data(3 * self.noise(30, 4))
        return g, g("Scaler", x, domain=ML, offset=self.noise(4).tolist(), scale=(self.noise(4) + 2).tolist())

    def saved(self, g, outputs, label_type=None):
        model = g.model(outputs)
        model.opset_import.append(helper.make_opsetid(ML, 1))
        if label_type:
            model.graph.output[0].type.tensor_type.elem_type = label_type
            maps = helper.make_sequence_type_proto(helper.make_map_type_proto(label_type, SCORE))
            model.graph.output[1].type.CopyFrom(maps)
        return self.write("m.onnx", model.SerializeToString())

    def check_classifier(self, g, label, scores, classes):
        are_names = classes is NAMES
        listed = {"classlabels_strings" if are_names else "classlabels_int64s": classes}
        outputs = [label, g("ZipMap", scores, domain=ML, **listed)]
        model = self.saved(g, outputs, TensorProto.STRING if are_names else TensorProto.INT64)
        told = self.succeed("import", model, "-o", "p.yaml").stderr
        self.assertEqual("['ant', 'bee', 'cat'] become numbers" in told, are_names)
        labels, maps = in_runtime(model, list(g.inputs.values()))
        ours = self.results_of("p.yaml", list(g.inputs.values()), 2)
        self.assertGreater(len(set(labels)), 1)
        self.assertEqual(ours[0].ravel().tolist(), [NAMES.index(each) if are_names else each for each in labels])
        self.assert_close(ours[1], np.float32([[row[each] for each in classes] for row in maps]))
        return model

    def linear(self, classes, transform):
        g, x = self.start()
        settings = {"classlabels_strings" if classes is NAMES else "classlabels_ints": classes}
        settings |= {
            "coefficients": self.noise(4 * len(classes)).tolist(),
            "intercepts": self.noise(len(classes)).tolist(),
        }
        label, scores = g("LinearClassifier", x, outputs=2, domain=ML, post_transform=transform, **settings)
        if transform != "NONE":
            scores = g("Normalizer", scores, domain=ML, norm="L1")
        return self.check_classifier(g, label, scores, classes)

    def test_linear_classifiers(self):
        for classes in ([0, 1], [0, 1, 2], [-1, 7, 3], NAMES):
            for transform in ("NONE", "SOFTMAX", "LOGISTIC"):
                with self.subTest(transform, classes=classes):
                    self.linear(classes, transform)

    def test_the_head_of_a_perceptron(self):
        for classes in ([0, 1, 2], [5, 2, 9], NAMES):
            with self.subTest(classes=classes):
                g, x = self.start()
                scores = g("Softmax", g("MatMul", x, self.noise(4, 3)))
                table = np.array(classes, object if classes is NAMES else np.int64)
                label = g("ArrayFeatureExtractor", table, g("ArgMax", scores, axis=1), domain=ML)
                self.check_classifier(g, g("Reshape", label, [-1]), scores, classes)

    def test_a_classifier_learns_on_from_its_scores(self):
        self.succeed("import", self.linear([-1, 7, 3], "SOFTMAX"), "-o", "q.yaml", "--loss=softmax_cross_entropy")
        rows = 3 * self.noise(32, 4)
        np.save(self.folder / "x.npy", rows)
        np.save(self.folder / "y.npy", rows[:, :3].argmax(1))
        words = "q.yaml", "--set=data.file=x.npy", "--set=data.target_file=y.npy", "--set=data.batch=32"
        first, last = (self.values("net/loss.value", *words, "--steps", steps)[0] for steps in (1, 3000))
        self.assertLess(last, first / 3)

    def test_preprocessing_and_regression(self):
        g, x = self.start()
        holes = np.where(self.noise(30, 4) > 0.5, np.nan, self.noise(30, 4))
        holes[0] = 0
        filled = g(
            "Imputer", g.data(holes), domain=ML, imputed_value_floats=[1.0, 2.0, 3.0, 4.0], replaced_value_float=np.nan
        )
        weights = {"coefficients": self.noise(8).tolist(), "intercepts": [0.5, -1.0]}
        outputs = [
            *(g("Normalizer", each, domain=ML, norm=norm) for norm in ("MAX", "L1", "L2") for each in (x, filled)),
            g("Binarizer", x, domain=ML, threshold=0.3),
            g("ArrayFeatureExtractor", x, [3, 0], domain=ML),
            g("LinearRegressor", x, domain=ML, targets=2, **weights),
        ]
        model, inputs = self.saved(g, outputs), list(g.inputs.values())
        self.succeed("import", model, "-o", "p.yaml")
        for ours, theirs in zip(
            self.results_of("p.yaml", inputs, len(outputs)), in_runtime(model, inputs), strict=True
        ):
            self.assert_close(ours, theirs)

    def test_what_has_no_counterpart_is_refused(self):
        for message, settings in (
            ("post_transform 'PROBIT'", {"coefficients": [1.0] * 4, "post_transform": "PROBIT"}),
            ("a row of 4 coefficients", {"coefficients": [1.0] * 5}),
        ):
            g, x = self.start()
            self.refuse(
                message, "import", self.saved(g, [g("LinearRegressor", x, domain=ML, **settings)]), "-o", "p.yaml"
            )
