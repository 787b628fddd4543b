from equations import ONE, EquationsTest, equations, network, pushed


class Delays(EquationsTest):
    def cycle(self, **keys):
        """y = W * (an earlier y), from W = 2 and y = 1."""
        cell = equations("y = x * W", inputs={"x": "last"}, weights={"W": {"shape": [1], "start": 2}})
        return {"last": {"type": "Delay", "shape": [1, 1], "inputs": "cell", **keys}, "cell": cell}

    def windowed(self, window, **keys):
        return network(self.cycle(initial=1, **keys) | {"loss": pushed("cell")}, window=window)

    def looped(self, start="seed", **keys):
        seed = equations("y = x * S", inputs={"x": "one"}, weights={"S": {"shape": [1], "start": 3}})
        loop = {"type": "Loop", "iterations": 3, "nodes": self.cycle(inputs={"input": "cell", "start": start}, **keys)}
        return network({"seed": seed, "loop": loop, "loss": pushed("loop/cell")})

    def test_a_loop_behind_a_stopped_gradient_stays_as_it_is(self):
        layer = {"type": "Dense", "units": 1, "inputs": "one"}
        nodes = {"loop": {"type": "Loop", "iterations": 2, "nodes": {"fixed": layer}}}
        nodes |= {"cut": {"type": "StopGradient", "inputs": "loop/fixed"}, "out": layer | {"inputs": "cut"}}
        project = self.project(one=ONE, net=network(nodes | {"loss": pushed("out")}, l2=1))
        first, later = (self.printed(["net/loop/fixed.weights"], project, f"--steps={steps}") for steps in (1, 3))
        self.assertEqual(first, later)

    def test_the_gradient_goes_back_through_the_window(self):
        nets = {
            "whole": (self.windowed(4, gradient=True), 1 + 2 * 2 + 3 * 4 + 4 * 8),
            "cut": (self.windowed(4, gradient=False), 1 + 2 + 4 + 8),
            "halves": (self.windowed(4, gradient=True, steps=2), 1 + 1 + 2 * 2 + 2 * 2),
            "late": (self.windowed(4, gradient=True, steps=3), 1 + 1 + 1 + 2 * 2),
        }
        project = self.project(one=ONE, **{name: net for name, (net, _) in nets.items()})
        found = self.printed([f"{name}/cell.W" for name in nets], project, "--steps=4")
        self.assertEqual(found, [[2 - slopes / 4 / 8] for _, slopes in nets.values()])
        self.assertNotIn("warning", self.succeed("check", project, "--set=steps=4").stderr)

    def test_no_gradient_leaves_its_window(self):
        project = self.project(one=ONE, net=self.windowed(2, gradient=True))
        weight = 2 - (1 + 2 * 2) / 2 / 8
        self.assert_close(self.values("net/cell.W", project, "--steps=4"), [weight - 4 * (1 + 2 * weight) / 2 / 8])

    def test_a_loop_starts_afresh_and_passes_the_gradient_to_its_start(self):
        project = self.project(one=ONE, net=self.looped(gradient=True))
        weight, seed = 2, 3
        for steps in (1, 2):
            y, weight, seed = seed * weight**3, weight - 3 * seed * weight**2 / 8, seed - weight**3 / 8
            found = self.printed(["net/loop/cell.y", "net/loop/cell.W", "net/seed.S"], project, f"--steps={steps}")
            self.assert_close([value for [value] in found], [y, weight, seed])

    def test_a_loss_in_a_loop_counts_with_its_mean_over_the_iterations(self):
        inside, both = self.looped(gradient=True), self.looped(gradient=True)
        for net in (inside, both):
            net["nodes"]["loop"]["nodes"]["each"] = pushed("cell")
        del inside["nodes"]["loss"]
        project = self.project(one=ONE, inside=inside, both=both)
        found = self.printed(
            [f"{net}/{name}" for net in ("inside", "both") for name in ("loop/cell.W", "seed.S")], project
        )
        by_weight, by_seed = 3 * (1 + 2 * 2 + 3 * 4) / 3, (2 + 4 + 8) / 3
        wanted = [2 - by_weight / 8, 3 - by_seed / 8, 2 - (by_weight + 36) / 8, 3 - (by_seed + 8) / 8]
        self.assert_close([value for [value] in found], wanted)
        self.assertNotIn("warning", self.succeed("check", project).stderr)

    def test_loops_within_loops(self):
        """Twice, the inner loop multiplies by W three times and then the square is taken."""
        inner = self.cycle(gradient=True, inputs={"input": "cell", "start": "before"})
        inner["cell"]["weights"]["W"]["start"] = 1.0625
        outer = {
            "before": {"type": "Delay", "shape": [1, 1], "gradient": True, "inputs": ["square", "seed"]},
            "inner": {"type": "Loop", "iterations": 3, "nodes": inner},
            "square": {"type": "Expression", "formula": "x * x", "inputs": "inner/cell"},
        }
        nodes = {"seed": {"type": "Parameter", "shape": [1], "start": 0.75}}
        nodes |= {"outer": {"type": "Loop", "iterations": 2, "nodes": outer}, "loss": pushed("outer/square")}
        for window in (1, 2):
            project = self.project(one=ONE, net=network(nodes, window=window, rate=1 / 256))
            weight, seed = 1.0625, 0.75
            for _ in range(2):
                y = seed**4 * weight**18
                weight, seed = weight - 18 * y / weight / 256, seed - 4 * y / seed / 256
            found = self.printed(["net/outer/inner/cell.W", "net/seed.values"], project, f"--steps={2 * window}")
            self.assert_close([value for [value] in found], [weight, seed])

    def test_warnings(self):
        for net, message in (
            (self.windowed(3), "say 'gradient: true' to learn through time"),
            (self.looped(), "say 'gradient: true' to learn through time"),
            (self.windowed(1, gradient=True), "'window' is 1, so no gradient goes back"),
            (self.looped(gradient=True, initial=1), "'initial'"),
        ):
            with self.subTest(message):
                self.assertIn(message, self.succeed("check", self.project(one=ONE, net=net)).stderr)

    def test_errors(self):
        def holding(node):
            net = self.looped(gradient=True)
            net["nodes"]["loop"]["nodes"]["extra"] = node
            return net

        self.refuse_all(
            [
                ({"type": "Delay", "inputs": ["one", "one"]}, "'start' is for a Delay that stands in a Loop"),
                (self.looped("cell", gradient=True), "'start' must come from outside the Loop"),
                (self.looped("data", gradient=True), "'start' has the shape [2, 3], and the output [1, 1]"),
                (self.looped(gradient=True, steps=2), "'steps' must be 1"),
            ]
        )
        for node in ({"type": "If", "inputs": "one", "nodes": {"other": ONE}}, network({"other": ONE})):
            self.refuse("while it holds an If or a Network", "check", self.project(one=ONE, net=holding(node)))
