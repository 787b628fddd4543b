"""The projects that the README and the manual invite a reader to paste."""

import re

from program import ROOT, ProgramTest, trains_at_length


def projects_in(page):
    return re.findall(r"^```yaml\n(format: 1\n.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


class Manual(ProgramTest):
    def pasted(self, node, page="docs/equations.md"):
        (text,) = (text for text in projects_in(page) if f" {node}:\n" in text)
        return self.write("pasted.yaml", text)

    def test_no_project_has_a_warning(self):
        pages = "README.md", "docs/equations.md", "docs/agents.md", "docs/networks.md", "docs/play.md"
        for text in (text for page in pages for text in projects_in(page)):
            with self.subTest(text):
                self.assertEqual(self.succeed("check", self.write("pasted.yaml", text)).stderr, "")

    def test_the_spiking_projects_do_what_their_page_says(self):
        page = "docs/spiking.md"
        tables = re.findall(r"^```csv\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)
        for name, table in zip(("wires.csv", "spikes.csv"), tables, strict=True):
            self.write(name, table)
        for text in projects_in(page):
            self.assertNotIn("warning", self.succeed("run", self.write("p.yaml", text), "--steps", 100).stderr, text)
        silent, slow, fast = self.values("rate.rates", self.pasted("quadratic", page))
        self.assertEqual((silent, round(fast / slow)), (0, 2))
        self.assertEqual(len(set(self.values("rate.rates", self.pasted("ring", page)))), 1, "each fires once")
        (played,) = (self.write("played.yaml", text) for text in projects_in(page) if "SpikeFile" in text)
        for step, spikes in (7, [1, 0]), (35, [0, 0]), (36, [0, 1]):
            self.assertEqual(self.values("cells.spikes", played, "--steps", step), spikes)
        self.assertEqual(self.values("trained/loss.accuracy", self.pasted("trained", page)), [1])

    @trains_at_length
    def test_the_deep_networks_learn(self):
        self.assertLess(self.values("net/loss.value", self.pasted("large", "docs/networks.md"))[0], 0.3)
        scores = self.result(self.pasted("blocks", "docs/networks.md"), "--evaluate")["evaluation"]
        self.assertLess(scores["net/loss.value"], 0.08)  # without memory the best loss is 0.47

    def test_the_tank_fills(self):
        self.assertAlmostEqual(self.values("tank.v", self.pasted("tank"), "--steps", 3)[0], 2.71, places=5)

    def test_the_cell_learns(self):
        for page in "README.md", "docs/equations.md":
            scores = self.result(self.pasted("cell", page), "--evaluate")["evaluation"]
            self.assertLess(scores["net/loss.value"], 0.05)  # without memory the best loss is 0.47

    def test_the_rule_finds_the_first_component(self):
        x, y = self.values("oja.W", self.pasted("oja"))
        self.assertAlmostEqual(abs(0.6 * x + 0.8 * y), 1, places=4)
        self.assertAlmostEqual(0.8 * x - 0.6 * y, 0, places=4)

    def test_the_parts_make_an_agent(self):
        self.assertGreater(self.values("score.output", self.pasted("kept", "docs/agents.md"))[0], 150)
