"""ONNX's own test data. Each form of each case is right or refused, and those in onnx_cases_that_pass.txt are right."""

import contextlib
import re
import unittest
from pathlib import Path

import numpy as np
import onnx
from models import ModelTest
from onnx import numpy_helper, version_converter
from program import call

CASES = Path("/usr/share/libonnx-testdata/data")
PASSING = Path(__file__).with_name("onnx_cases_that_pass.txt")


def tensors(folder, kind):
    paths = sorted(folder.glob(f"{kind}_*.pb"), key=lambda path: int(path.stem.split("_")[1]))
    return [numpy_helper.to_array(onnx.load_tensor(path)) for path in paths]


@unittest.skipUnless(CASES.is_dir(), "libonnx-testdata is not installed")
class Cases(ModelTest):
    def passes(self, model, inputs, outputs):
        done = call("import", self.write("m.onnx", model.SerializeToString()), "-o", "p.yaml", cwd=self.folder)
        if done.returncode != 0:
            self.assertEqual(done.returncode, 2, done.stderr)
            self.assertRegex(done.stderr, r"m\.onnx: .{12}")
            return False
        batch = int(re.search(r"batch: (\d+)", (self.folder / "p.yaml").read_text())[1])
        is_second = "second axis" in done.stderr
        rows = [(x.swapaxes(0, 1) if is_second else x).reshape(batch, -1).astype(np.float32) for x in inputs]
        for ours, theirs in zip(self.results_of("p.yaml", rows, len(outputs)), outputs, strict=True):
            expected = np.where(np.isfinite(theirs.astype(np.float32)), theirs, np.nan)  # as JSON has it
            # The project has the batch first, wherever the model has it.
            forms = [np.moveaxis(expected, axis, 0) for axis, size in enumerate(expected.shape) if size == batch > 1]
            forms = [form for form in forms if form.shape == ours.shape] or [expected.reshape(ours.shape)]
            close = [np.allclose(ours, form, rtol=1e-3, atol=1e-5, equal_nan=True) for form in forms]
            self.assertTrue(any(close), f"{ours.ravel()[:8]} should be {forms[0].ravel()[:8]}")
        return True

    def outcomes(self, case):
        """Whole; with every input after the first stored, as a model has its weights; and with the first output."""
        model = onnx.load(case / "model.onnx")
        data = case / "test_data_set_0"
        if not all(port.type.HasField("tensor_type") for port in [*model.graph.input, *model.graph.output]):
            return
        inputs, outputs = tensors(data, "input"), tensors(data, "output")
        stored = {tensor.name for tensor in model.graph.initializer}
        names = [port.name for port in model.graph.input if port.name not in stored]
        read = {name for node in model.graph.node for name in node.input}
        # A case of one operator has the opset that last changed it, and so means the same in the later ones.
        if case.parent.name == "node":
            model.opset_import[0].version = max(7, model.opset_import[0].version)
        elif model.opset_import[0].version < 7:
            with contextlib.suppress(RuntimeError):
                model = version_converter.convert_version(model, 7)
        yield "whole", self.passes(model, [x for name, x in zip(names, inputs, strict=True) if name in read], outputs)
        if len(inputs) > 1:
            model.graph.initializer.extend(map(numpy_helper.from_array, inputs[1:], names[1:]))
            yield "stored", self.passes(model, inputs[:1], outputs)
        if len(outputs) > 1:
            del model.graph.output[1:]
            yield "first", self.passes(model, inputs[:1], outputs[:1])

    @np.errstate(over="ignore")
    def test_each_is_right_or_refused(self):
        listed = {name: forms for name, *forms in map(str.split, PASSING.read_text().splitlines())}
        cases = {f"{path.parts[-3]}/{path.parts[-2]}": path.parent for path in sorted(CASES.glob("*/*/model.onnx"))}
        # Another release of ONNX has some other cases.
        self.assertGreater(len(listed.keys() & cases.keys()), 0.9 * len(listed))
        for name, case in cases.items():
            with self.subTest(name):
                passing = [form for form, passes in self.outcomes(case) if passes]
                self.assertEqual(set(listed.get(name, ())) - set(passing), set(), "these forms are now refused")
                if passing != listed.get(name, []):
                    print(f"\nAdd to {PASSING.name}:", name, *passing, flush=True)
