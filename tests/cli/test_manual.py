"""The projects that the README and the pages of equations and agents invite a reader to paste."""

import re

from program import ROOT, ProgramTest


def projects_in(page):
    return re.findall(r"^```yaml\n(format: 1\n.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


class Manual(ProgramTest):
    def pasted(self, node, page="docs/equations.md"):
        (text,) = (text for text in projects_in(page) if f" {node}:\n" in text)
        return self.write("pasted.yaml", text)

    def test_no_project_has_a_warning(self):
        for text in projects_in("README.md") + projects_in("docs/equations.md") + projects_in("docs/agents.md"):
            with self.subTest(text):
                self.assertEqual(self.succeed("check", self.write("pasted.yaml", text)).stderr, "")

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
