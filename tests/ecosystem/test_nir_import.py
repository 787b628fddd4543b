"""Graphs that the package nir writes give in Ganglion what NumPy gives, and come back from an export as they were."""

import os
import warnings

import h5py
import nir
import numpy as np
from nir_reference import DT, NirTest, flat, simulate
from program import CPU, call

import ganglion

STEPS = 30


def chain(*nodes, type_check=True):
    return nir.NIRGraph.from_list(*nodes, type_check=type_check)


def wired(paths, **nodes):
    """Each path is a text of names."""
    edges = [edge for path in paths for edge in zip(path.split(), path.split()[1:], strict=False)]
    return nir.NIRGraph(nodes, edges)


def ends(inputs, outputs):
    return {"input": nir.Input(np.array([inputs])), "output": nir.Output(np.array([outputs]))}


class GraphTest(NirTest):
    def affine(self, outputs, inputs):
        return nir.Affine(self.between(-0.6, 1, outputs, inputs), self.between(-0.1, 0.2, outputs))

    def linear(self, outputs, inputs):
        return nir.Linear(self.between(-0.8, 0.8, outputs, inputs))

    def neurons(self, kind, *shape, alike=False):
        bounds = {"r": (2, 4) if "L" in kind else (2000, 5000)}
        if "L" in kind:
            bounds |= {"v_leak": (-0.3, 0.3), "tau_mem" if "Cuba" in kind else "tau": (3e-4, 1e-3)}
        if "Cuba" in kind:
            bounds |= {"tau_syn": (2e-4, 6e-4), "w_in": (0.8, 1.5)}
        if "F" in kind:
            bounds |= {"v_threshold": (0.7, 1.2), "v_reset": (-0.4, 0.2)}
        drawn = {key: self.between(*range_, *([1] if alike else shape)) for key, range_ in bounds.items()}
        return getattr(nir, kind)(**{key: np.broadcast_to(values, shape).copy() for key, values in drawn.items()})

    def convolution(self, shape, size, stride=1, padding=0, dilation=1, groups=1):
        weight = self.between(-0.4, 0.6, 4, shape[0] // groups, *size)
        kind, image = (nir.Conv1d, shape[1]) if len(size) == 1 else (nir.Conv2d, shape[1:])
        return kind(image, weight, stride, padding, dilation, groups, self.between(-0.1, 0.1, 4))

    def classifier(self):
        return chain(self.affine(6, 5), self.neurons("LIF", 6), self.linear(3, 6), self.neurons("LI", 3))


class Import(GraphTest):
    def check(self, graph, late=(), dt=DT, comes_back=True, type_check=True):
        inputs = [self.spikes(3, STEPS, *graph.nodes[name].input_type["input"]) for name in sorted(graph.inputs)]
        expected = simulate(graph, inputs, dt, late)
        for ours, theirs in zip(self.imported(graph, inputs, "--dt", dt), expected, strict=True):
            self.assert_agree(ours, theirs)
        back = self.exported("model.yaml", type_check=type_check)
        self.assertEqual(back.metadata["dt"], dt)
        if comes_back:
            self.assert_same_parts(back, graph)
        for ours, theirs in zip(self.imported(back, inputs), expected, strict=True):
            self.assert_agree(ours, theirs)

    def assert_same_parts(self, ours, theirs):
        def parts(graph):
            found = []
            for node in flat(graph)[0].values():
                arrays = {key: value for key, value in node.to_dict().items() if np.asarray(value).dtype.kind == "f"}
                if not isinstance(node, nir.Input | nir.Output):
                    found.append(
                        (type(node).__name__, [(key, np.float32(arrays[key]).tolist()) for key in sorted(arrays)])
                    )
            return sorted(found)

        self.assertEqual(parts(ours), parts(theirs))

    def test_each_neuron(self):
        for kind in "I", "IF", "LI", "LIF", "CubaLI", "CubaLIF":
            for alike in True, False:
                with self.subTest(kind, alike=alike):
                    self.check(chain(self.affine(6, 5), self.neurons(kind, 6, alike=alike)))

    def test_another_time_step(self):
        self.check(self.classifier(), dt=2.5e-4)

    def test_delays_without_neurons_keep_their_seconds(self):
        self.check(chain(nir.Delay(np.float32([0.5, 1, 0.25])), self.linear(4, 3)), dt=0.25)

    def test_the_time_step_may_be_an_array_of_one_number(self):
        graph = self.classifier()
        graph.metadata = {"dt": np.array([2e-4])}
        x = self.spikes(2, STEPS, 5)
        self.assert_agree(self.imported(graph, [x])[0], simulate(graph, [x], dt=2e-4)[0])

    def test_scales_and_thresholds(self):
        self.check(chain(self.linear(6, 5), nir.Scale(self.between(-2, 2, 6)), nir.Threshold(self.between(0, 0.5, 6))))

    def test_delays(self):
        for steps in [1] * 4, [7] * 4, [0, 3, 1, 12], [2, 5, STEPS + 3, 2]:
            with self.subTest(steps):
                self.check(chain(nir.Delay(np.float32(np.array(steps) * DT)), self.neurons("LIF", 4)))

    def test_images(self):
        for pooling in nir.SumPool2d, nir.AvgPool2d:
            for padding in 0, 1:
                with self.subTest(pooling, padding=padding):
                    side = 2 + padding
                    graph = chain(
                        self.convolution((2, 9, 9), (3, 3), stride=2, padding=1),
                        self.neurons("LIF", 4, 5, 5),
                        pooling(np.array([3, 3]), np.array([2, 2]), np.array([padding, padding])),
                        nir.Flatten(np.array([4, side, side]), 0, -1),
                        self.linear(3, 4 * side * side),
                        self.neurons("LI", 3),
                    )
                    self.check(graph)

    def test_convolutions(self):
        for shape, size, settings in (
            ((3, 11), (3,), {"stride": 2, "padding": 2, "dilation": 2}),
            ((3, 8), (3,), {"padding": "same"}),
            ((2, 7, 6), (3, 3), {"padding": "valid", "dilation": (2, 1)}),
            ((2, 7, 6), (2, 3), {"stride": (1, 2), "padding": (1, 0), "groups": 2}),
        ):
            with self.subTest(settings):
                layer = self.convolution(shape, size, **settings)
                graph = chain(nir.Input(np.array(shape)), layer, type_check=False)
                output = simulate(graph, [np.zeros((1, 1, *shape))])[0].shape[2:]
                graph = chain(nir.Input(np.array(shape)), layer, self.neurons("IF", *output), type_check=False)
                self.check(graph, type_check="groups" not in settings)

    def test_sums_of_several_inputs_and_outputs(self):
        graph = wired(
            ["input a cells c output", "input_2 b cells output_2", "input_2 c", "a output_2"],
            **ends(5, 3),
            input_2=nir.Input(np.array([6])),
            output_2=nir.Output(np.array([6])),
            a=self.affine(6, 5),
            b=self.linear(6, 6),
            c=self.affine(3, 6),
            cells=self.neurons("CubaLIF", 6),
        )
        self.check(graph)

    def test_a_nested_recurrent_layer(self):
        for kind in "LIF", "CubaLIF", "LI":
            with self.subTest(kind):
                weights = nir.Affine(self.between(-0.3, 0.2, 6, 6), self.between(0, 0.3, 6))
                layer = wired(
                    ["input cells output", "cells back cells"], **ends(6, 6), cells=self.neurons(kind, 6), back=weights
                )
                self.check(chain(self.affine(6, 5), layer, self.linear(3, 6)))

    def test_a_cycle_of_two_layers(self):
        graph = wired(
            ["input first up second down first", "second output"],
            **ends(5, 6),
            first=self.neurons("LIF", 5),
            up=self.affine(6, 5),
            second=self.neurons("CubaLIF", 6),
            down=self.linear(5, 6),
        )
        self.check(graph, late=[("second", "down")])

    def test_a_cycle_with_two_entries_gets_a_warning_and_then_a_delay(self):
        graph = wired(
            ["input first up second down first", "input second output"],
            **ends(5, 5),
            first=self.neurons("LIF", 5),
            up=self.affine(5, 5),
            second=self.neurons("LIF", 5),
            down=self.linear(5, 5),
        )
        told = self.succeed("import", self.saved(graph), "-o", "model.yaml").stderr
        self.assertIn("what returns to 'first' comes a step late", told)
        self.check(graph, late=[("second", "down")], comes_back=False)
        self.assertEqual(self.succeed("import", "exported.nir", "-o", "model.yaml").stderr.count("warning"), 0)

    def test_a_cycle_takes_just_the_time_of_its_delay(self):
        for steps, late in ([3] * 5, []), ([1, 4, 2, 1, 6], []), ([0, 4, 2, 0, 6], [("wait", "back")]):
            with self.subTest(steps):
                graph = wired(
                    ["input cells wait back cells output"],
                    **ends(5, 5),
                    cells=self.neurons("LIF", 5),
                    wait=nir.Delay(np.float32(np.array(steps) * DT)),
                    back=self.linear(5, 5),
                )
                self.check(graph, late)

    def test_what_older_programs_write(self):
        """They give one number for all neurons, no reset, and a batch axis."""
        graph = chain(self.affine(6, 5), self.neurons("LIF", 6, alike=True))
        graph.nodes["lif"].v_reset *= 0
        with h5py.File(self.folder / self.saved(graph), "a") as file:
            nodes = file["node/nodes"]
            del nodes["lif/v_reset"], nodes["input/shape"]
            nodes["input/shape"] = [1, 5]
            for key in "tau", "r", "v_leak", "v_threshold":
                nodes["lif"][key] = nodes["lif"].pop(key)[0]
        self.assertIn("a step is 0.0001 s", self.succeed("import", "model.nir", "-o", "model.yaml").stderr)
        x = self.spikes(2, 100, 5)
        self.assert_agree(self.predicted("model.yaml", [x[:, :, None]]), simulate(graph, [x])[0])

    def test_without_time_constants_a_step_is_1(self):
        graph = chain(self.affine(6, 5), nir.IF(np.ones(6), np.ones(6)))
        x = self.spikes(2, STEPS, 5)
        self.assert_agree(self.imported(graph, [x])[0], simulate(graph, [x], dt=1)[0])

    def test_it_learns_by_surrogate_gradients(self):
        back = nir.Linear(self.between(-0.1, 0.1, 16, 16))
        layer = wired(
            ["input cells output", "cells back cells"], **ends(16, 16), cells=self.neurons("LIF", 16), back=back
        )
        graph = chain(
            self.convolution((1, 4, 4), (2, 2), stride=2),
            self.neurons("IF", 4, 2, 2),
            nir.Flatten(np.array([4, 2, 2]), 0, -1),
            layer,
            self.affine(4, 16),
            self.neurons("LIF", 4, alike=True),
        )
        classes = np.arange(64) % 4
        x = self.spikes(64, 12, 1, 4, 4) * (np.arange(4)[:, None] == classes[:, None, None, None, None]) * 2
        np.save(self.folder / "x.npy", x)
        np.save(self.folder / "classes.npy", classes)
        self.succeed("import", self.saved(graph), "-o", "model.yaml", "--loss", "softmax_cross_entropy")
        data = "--set=data.file=x.npy", "--set=data.target_file=classes.npy", "--set=data.batch=16"
        self.succeed("run", "model.yaml", *CPU, *data, "--set=net.rate=0.02", "--steps=300", "--save=w.safetensors")
        tuned = self.exported("model.yaml", *data, "--load=w.safetensors")
        before, after = (
            np.mean(simulate(each, [x])[0].sum(axis=1).argmax(axis=1) == classes) for each in (graph, tuned)
        )
        self.assertLess(before, 0.5)
        self.assertGreater(after, 0.9)
        self.assertGreater(np.abs(tuned.nodes["conv2d"].weight - graph.nodes["conv2d"].weight).max(), 0.05)

    def test_python(self):
        graph = self.classifier()
        project = ganglion.import_model(self.folder / self.saved(graph), self.folder / "model.yaml", shape=[7], dt=2e-4)
        simulation = ganglion.Simulation(project, device="cpu")
        self.assertEqual(simulation.blocks["result.output"], (1, 7, 3))
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            simulation.export_nir(self.folder / "back.nir")
        self.assert_same_parts(nir.read(self.folder / "back.nir"), graph)
        simulation.export_nir(self.folder / "part.nir", "net/lif.spikes", inputs="net/affine.output", dt=4e-4)
        part = nir.read(self.folder / "part.nir")
        self.assertEqual(sorted(part.nodes), ["input", "lif", "output"])
        np.testing.assert_array_equal(part.nodes["lif"].tau, 2 * graph.nodes["lif"].tau)


class Refusals(GraphTest):
    def refuse_import(self, message, *words):
        self.refuse(message, "import", "model.nir", "-o", "model.yaml", *words)
        self.assertEqual([path.name for path in self.folder.iterdir()], ["model.nir"])

    def test_wrong_contents(self):
        def edges(*more):
            pairs = [*self.classifier().edges, *more]
            return np.array(pairs, dtype=h5py.string_dtype())

        for path, value, message in (
            ("nodes/lif/type", "AdEx", "no counterpart of [the 'AdEx' 'lif']"),
            ("nodes/lif/refractory", 0.002, "the LIF 'lif' has the unknown parameter 'refractory'"),
            ("nodes/lif/tau", None, "the LIF 'lif': it has no 'tau'"),
            ("nodes/lif/tau", np.zeros(6), "a time constant must be positive"),
            ("nodes/lif/tau", np.full(6, 1e-5), "give a shorter time step (--dt)"),
            ("nodes/lif/r", np.ones(4), "its 'r' has the shape [4]"),
            ("nodes/lif/r", "one", "its 'r' holds no numbers"),
            ("nodes/lif/r", np.ones(6, complex), "holds neither numbers nor text"),
            ("nodes/lif/r", h5py.SoftLink("/node/nodes/lif/tau"), "is a link"),
            ("nodes/lif/v_reset", {"value": 0.5}, "'node/nodes/lif/v_reset' is a group"),
            ("nodes/affine/weight", np.full((6, 5), np.nan), "not finite"),
            ("nodes/affine/weight", np.ones((6, 4)), "does not fit an input of the shape [5]"),
            ("nodes/input/shape", [-5], "whole numbers from 1 up"),
            ("nodes/output/shape", [4], "it has the shape [4], and gets [3]"),
            ("edges", edges(("lif", "nowhere")), "'nowhere', and there is no such node"),
            ("edges", edges(("lif", "linear")), "is there twice"),
            ("edges", edges(("li", "lif")), "'lif' takes the shape [6], and 'li' gives [3]"),
            ("edges", edges()[1:], "no path leads from an Input"),
            ("edges", [1, 2], "holds no pairs of names"),
            ("type", None, "holds no NIR graph"),
            ("metadata/dt", -1, "must be a positive number of seconds"),
        ):
            with self.subTest(message):
                with h5py.File(self.folder / self.saved(self.classifier()), "a") as file:
                    file["node"].pop(path, None)
                    if isinstance(value, dict):
                        file["node"].create_group(path).update(value)
                    elif value is not None:
                        file["node"][path] = value
                self.refuse_import(message)

    def test_wrong_options(self):
        self.saved(self.classifier())
        self.refuse_import("positive number of seconds", "--dt", 0)
        self.refuse_import("(--dt) needs a number", "--dt", "1ms")
        self.refuse_import("(--shape) needs the number of time steps", "--shape", "10,4")

    def test_a_convolution_on_a_cycle(self):
        ports = {"input": nir.Input(np.array([4, 3, 3])), "output": nir.Output(np.array([4, 3, 3]))}
        back = self.convolution((4, 3, 3), (1, 1))
        self.saved(wired(["input cells back cells output"], **ports, cells=self.neurons("LIF", 4, 3, 3), back=back))
        self.refuse_import("the Conv2d 'back': it lies on a cycle")

    def test_damaged_files(self):
        whole = (self.folder / self.saved(self.classifier())).read_bytes()
        for content, message in (b"", "not an HDF5 file"), (whole[: len(whole) // 2], "damaged or cut short"):
            self.write("model.nir", content)
            self.refuse_import(message)
        for _ in range(12):
            damaged = np.frombuffer(whole, np.uint8).copy()
            damaged[self.random.integers(8, len(whole), 20)] = 255
            done = call("import", self.write("model.nir", damaged.tobytes()), "-o", self.folder / "model.yaml")
            self.assertIn(done.returncode, (0, 2), done.stderr)

    def test_without_the_library(self):
        words = "import", self.saved(self.classifier()), "-o", "model.yaml"
        done = call(*words, cwd=self.folder, env=os.environ | {"GANGLION_HDF5": str(self.folder / "none.so")})
        self.assertEqual(done.returncode, 2)
        self.assertIn("GANGLION_HDF5 names no library", done.stderr)
