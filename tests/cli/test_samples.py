from program import CPU, GRAPH, ROOT, ProgramTest, call, needs_gpu

PROJECTS = ROOT / "projects"


class Samples(ProgramTest):
    def require_data(self, project):
        if "cannot find" in call("check", project).stderr:
            self.skipTest("Fashion-MNIST is not installed")

    def test_samples_and_workloads_have_no_warnings(self):
        for project in [*PROJECTS.glob("*.yaml"), *(ROOT / "benchmarks/workloads").glob("*.yaml")]:
            with self.subTest(project.name):
                self.require_data(project)
                self.assertEqual(self.succeed("check", project).stderr, "")

    def test_xor(self):
        for seed in range(5):
            scores = self.result(PROJECTS / "xor.yaml", "--seed", seed, "--evaluate")["evaluation"]
            self.assertEqual(scores["net/loss.accuracy"], 1)

    def test_two_neurons(self):
        for value in self.values("net/out.output", PROJECTS / "two-neurons.yaml"):
            self.assertAlmostEqual(value, 0.3, places=3)

    def check_fashion(self, backend):
        project = PROJECTS / "fashion-mlp.yaml"
        self.require_data(project)
        self.assertGreaterEqual(self.result(project, *backend, "--evaluate")["evaluation"]["net/loss.accuracy"], 0.87)

    def test_fashion_on_the_cpu(self):
        self.check_fashion(CPU)

    @needs_gpu
    def test_fashion_on_the_gpu(self):
        self.check_fashion(GRAPH)
