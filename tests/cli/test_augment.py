import json
import math
import statistics

from program import CPU, GRAPH, ProgramTest, cpu_and

HEIGHT, WIDTH, ROWS = 4, 5, 400
IMAGE = [[[0.1 + 100 * c + 10 * y + x for x in range(WIDTH)] for y in range(HEIGHT)] for c in range(2)]
TRAINED = """\
format: 1
steps: 12
nodes:
  data: {{type: Dataset, random_rows: 40, shape: [1, 3, 3], random_targets: [2], held_out: 0.25, batch: 5}}
  before: {{type: Augment, {}, inputs: data}}
  net:
    type: Network
    nodes:
      inside: {{type: Augment, {}, inputs: before}}
      out: {{type: Dense, units: 2, inputs: inside}}
      loss: {{type: Loss, inputs: [out, data.targets]}}
"""
ALL = "shift: 1, flip: true, rotate: 20, zoom: 0.1, shear: 5, noise: 0.3"


def pixel(values, c, y, x):
    return values[(c * HEIGHT + y) * WIDTH + x] if 0 <= y < HEIGHT and 0 <= x < WIDTH else 0


def places():
    return [(c, y, x) for c in range(2) for y in range(HEIGHT) for x in range(WIDTH)]


def rows_of(values, width):
    return [tuple(values[i : i + width]) for i in range(0, len(values), width)]


class Augment(ProgramTest):
    def project(self, changes, sample=IMAGE):
        nodes = f"data: {{type: Dataset, values: {[sample]}, batch: {ROWS}}}"
        return self.write("p.yaml", f"format: 1\nnodes: {{{nodes}, it: {{type: Augment, {changes}, inputs: data}}}}")

    def blocks(self, project, *addresses, words=CPU):
        blocks = self.result(project, "--steps", 1, *words, *(f"--print={each}" for each in addresses))["blocks"]
        return [rows_of(blocks[each]["values"], len(blocks[each]["values"]) // ROWS) for each in addresses]

    def test_shifts_and_flips_are_exact_copies_and_all_occur(self):
        for backend in cpu_and(GRAPH):
            seen, (image, *_) = self.blocks(
                self.project("shift: 1, flip: true"), "it.output", "data.features", words=backend
            )
            crops = {
                tuple(pixel(image, c, y + down, (WIDTH - 1 - x if flip else x) + across) for c, y, x in places())
                for down in (-1, 0, 1)
                for across in (-1, 0, 1)
                for flip in (False, True)
            }
            self.assertEqual(set(seen), crops)
            self.assertLess(max(map(seen.count, crops)), 2 * ROWS / len(crops))

    def test_affine_changes_interpolate_between_four_pixels(self):
        project = self.project("shift: 1, rotate: 40, zoom: 0.3, shear: 20")
        seen, maps, (image, *_) = self.blocks(project, "it.output", "it.maps", "data.features")
        for values, (xx, xy, x0, yx, yy, y0) in zip(seen[:40], maps, strict=False):
            for value, (c, y, x) in zip(values, places(), strict=True):
                across, down = x - (WIDTH - 1) / 2, y - (HEIGHT - 1) / 2
                u, v = xx * across + xy * down + x0 + (WIDTH - 1) / 2, yx * across + yy * down + y0 + (HEIGHT - 1) / 2
                expected = sum(
                    max(0, 1 - abs(u - j)) * max(0, 1 - abs(v - i)) * pixel(image, c, i, j)
                    for i in range(HEIGHT)
                    for j in range(WIDTH)
                )
                self.assertAlmostEqual(value, expected, delta=1e-3)

    def test_each_change_spans_its_range(self):
        for change, most, measure in (
            ("rotate", 30, lambda xx, xy, yx, yy: math.degrees(math.atan2(yx - xy, xx + yy))),
            ("zoom", 0.25, lambda xx, xy, yx, yy: 1 / math.sqrt(xx * yy - xy * yx) - 1),
            ("shear", 20, lambda xx, xy, yx, yy: math.degrees(math.atan(xy / xx + yx / yy))),
        ):
            (maps,) = self.blocks(self.project(f"{change}: {most}"), "it.maps")
            drawn = [measure(*each[:2], *each[3:5]) / most for each in maps]
            self.assertTrue(-1.0001 < min(drawn) < -0.95 and 0.95 < max(drawn) < 1.0001, change)

    def test_noise_works_on_sequences_and_differs_in_each_step(self):
        project = self.project("noise: 0.5", [[3] * 4] * 5)
        first, second = (self.values("it.output", project, "--steps", steps) for steps in (1, 2))
        self.assertAlmostEqual(statistics.fmean(first), 3, delta=0.02)
        self.assertAlmostEqual(statistics.stdev(first), 0.5, delta=0.02)
        self.assertLess(abs(statistics.correlation(first, second)), 0.05)
        self.refuse("need images", "check", project, "--set=it.flip=true")

    def test_it_acts_in_training_alone_and_resumes_exactly(self):
        weights = "net/out.weights"
        plain = self.write("plain.yaml", TRAINED.format("noise: 0", "noise: 0"))
        rows = self.write("rows.csv", "1,2,3,4,5,6,7,8,9\n")
        for places_of_changes in (ALL, "noise: 0"), ("noise: 0", ALL):
            project = self.write("p.yaml", TRAINED.format(*places_of_changes))
            self.assertNotEqual(self.values(weights, project), self.values(weights, plain))
            self.succeed("run", project, "--steps", 5, "--save", "run.safetensors")
            self.assertEqual(self.values(weights, project, "--resume=run.safetensors"), self.values(weights, project))
            answers = []
            for each in project, plain:
                loaded = each, "--load", "run.safetensors"
                scores = json.loads(self.succeed("run", *loaded, "--steps=0", "--evaluate", "--json").stdout)
                self.succeed("export", *loaded, "--set=name=same", "-o", "m.onnx")
                model = (self.folder / "m.onnx").read_bytes()
                answers.append((scores["evaluation"], self.succeed("predict", *loaded, rows).stdout, model))
            self.assertEqual(*answers)

    def test_it_rests_in_a_network_that_does_not_learn(self):
        words = self.write("p.yaml", TRAINED.format("noise: 0", ALL)), "--set=net.learn=false"
        self.assertEqual(self.values("net/inside.output", *words), self.values("data.features", *words))

    def test_it_warns_if_it_is_idle_or_cuts_a_gradient(self):
        self.assertIn("it changes nothing", self.succeed("check", self.project("tasks: {}")).stderr)
        text = TRAINED.format("noise: 0", "rotate: 5").replace("inputs: before}", "inputs: conv}")
        text += "      conv: {type: Convolution, filters: 1, size: 1, inputs: before}\n"
        self.assertIn("no gradient passes", self.succeed("check", self.write("p.yaml", text)).stderr)
