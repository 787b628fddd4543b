import subprocess

from program import CPU, GRAPH, PROGRAM, ROOT, STEPWISE, ProgramTest, call, cpu_and, needs_gpu, trains_at_length

PROJECTS = ROOT / "projects"
SAMPLES = ("gridworld-q", "cartpole-dqn", "pong-dqn", "pendulum-pid", "life", "text-generate")
SAMPLES += "cartpole-ppo", "pendulum-ppo", "cartpole-memory", "cartpole-traces", "cartpole-evolution"
BACKENDS = cpu_and(STEPWISE, GRAPH)
COPYING = """format: 1
nodes:
  odd: {type: Expression, formula: step % 2}
  some:
    type: If
    inputs: odd
    nodes:
      many:
        type: Loop
        iterations: 3
        nodes:
          rows: {type: Stream, file: in.txt, shape: [1, 2]}
          log: {type: Logger, file: out.csv, inputs: rows}
"""


class Samples(ProgramTest):
    def check_samples_resume(self, backend):
        for name in SAMPLES:
            with self.subTest(name):
                words = PROJECTS / f"{name}.yaml", *backend
                self.assertIn("Round trips to the host in a step: none.", self.succeed("plan", *words).stdout)
                self.result(*words, "--steps", 200, "--save", "whole")
                self.result(*words, "--steps", 87, "--save", "first")
                self.result(*words, "--steps", 113, "--resume", "first", "--save", "second")
                self.assertTrue((self.folder / "second").read_bytes() == (self.folder / "whole").read_bytes())

    def test_samples_resume_exactly_on_the_cpu(self):
        self.check_samples_resume(CPU)

    @needs_gpu
    def test_samples_resume_exactly_on_the_gpu(self):
        self.check_samples_resume(GRAPH)

    def test_the_grid_agent_finds_a_shortest_path(self):
        for seed in range(5):
            self.assertEqual(self.values("length.output", PROJECTS / "gridworld-q.yaml", "--seed", seed), [11])

    @trains_at_length
    def test_cartpole_is_balanced(self):
        self.assertGreaterEqual(self.values("score.output", PROJECTS / "cartpole-dqn.yaml", *CPU)[0], 400)

    @trains_at_length
    def test_pong_beats_random_play(self):
        words = PROJECTS / "pong-dqn.yaml", *CPU, "--steps", 15000
        self.assertGreater(self.values("score.output", *words)[0], 0.3)
        self.assertLess(self.values("score.output", *words, "--set", "agent/choice.final_exploration=1")[0], -0.5)

    def test_the_pendulum_stands_unless_its_controller_is_off(self):
        self.result(PROJECTS / "pendulum-pid.yaml")
        done = call("run", PROJECTS / "pendulum-pid.yaml", "--set", "pid.limit=0")
        self.assertEqual(done.returncode, 1)
        self.assertIn("'check' failed in its run 401: a pendulum is not where it should be", done.stderr)

    def test_a_glider_glides(self):
        cells = self.values("next.output", PROJECTS / "life.yaml", "--steps", 4)
        self.assertEqual(
            [divmod(i, 8) for i, alive in enumerate(cells) if alive], [(1, 2), (2, 3), (3, 1), (3, 2), (3, 3)]
        )

    def test_text_goes_on_from_its_prompt(self):
        self.write("song.txt", "раз, два, три. " * 100)
        text = "--set", "data.file=song.txt"
        self.result(PROJECTS / "text-lstm.yaml", *text, "--steps", 100, "--save", "lstm")
        settings = "--set", "prompt.text=три. раз, д", "--set", "next.temperature=0"
        done = self.succeed("run", PROJECTS / "text-generate.yaml", *text, *settings, "--load", "lstm", "--steps", 23)
        self.assertEqual(done.stdout.strip(), "три. раз, два, три. раз")
        self.assertNotIn("warning", done.stderr)

    def test_a_generator_learns_as_it_writes_and_no_progress_cuts_its_text(self):
        self.write("song.txt", "раз, два, три. " * 100)
        words = "--set", "data.file=song.txt", "--set", "prompt.text=раз", "--steps", "200"
        done = subprocess.run(
            [PROGRAM, "run", PROJECTS / "text-generate.yaml", *words],
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=True,
        )
        self.assertIn("раз, два, три. " * 5, done.stdout)


class Host(ProgramTest):
    def test_no_row_is_dropped_across_rings_and_resumes(self):
        self.write("p.yaml", COPYING)
        self.write("in.txt", "\ufeffa, b\r\n" + "".join(f"{i}, {-i}\r\n" for i in range(1, 60001)))
        expected = [f"{i},{i},{-i}" for i in range(1, 60001)]
        for backend in BACKENDS:
            self.result("p.yaml", *backend, "--steps", 1001, "--save", "a")
            self.result("p.yaml", *backend, "--steps", 38999, "--resume", "a")
            self.assertTrue((self.folder / "out.csv").read_text().splitlines()[1:] == expected)

    def test_a_stream_reads_tables_as_people_save_them(self):
        self.write("p.yaml", "format: 1\nsteps: 2\nnodes: {rows: {type: Stream, file: in.txt, shape: 2}}")
        for content in ("a;b\r0;0\r1,5;-2\r", "0,0,\n\n1.5, -2,", '0,0\r\n"1.5","-2"\r\n'):
            self.write("in.txt", content)
            self.assertEqual(self.values("rows.output", "p.yaml"), [1.5, -2])

    def test_a_stream_says_where_it_ends_or_goes_wrong(self):
        self.write("p.yaml", COPYING)
        for content, message in (
            ("1 2\n" * 4, "has come to its end after 4 rows"),
            ("1,2\n3,\n", "in.txt: line 2, column 2: the value is missing"),
        ):
            self.write("in.txt", content)
            done = call("run", "p.yaml", "--steps", 9, cwd=self.folder)
            self.assertEqual(done.returncode, 1)
            self.assertIn(message, done.stderr)

    def test_a_logger_replaces_nothing_but_a_log(self):
        self.write("p.yaml", COPYING)
        self.write("in.txt", "1 2\n")
        self.write("out.csv", "step,mine\n")
        self.refuse("new or an earlier log", "run", "p.yaml", "--steps", 1)
        self.assertEqual((self.folder / "out.csv").read_text(), "step,mine\n")

    def test_no_file_has_a_writer_and_another_user(self):
        self.write("p.yaml", COPYING)
        self.write("in.txt", "1 2\n")
        self.write("in.csv", "1 2\n")
        self.refuse(
            "which 'some/many/rows' uses too",
            "check",
            "p.yaml",
            "--set",
            "some/many/rows.file=in.csv",
            "--set",
            "some/many/log.file=./in.csv",
        )
        self.refuse(
            "would replace a file of 'some/many/log'",
            "run",
            "p.yaml",
            "--steps=1",
            "--track",
            "odd.output",
            "--log",
            "out.csv",
        )

    def test_a_stream_in_an_if_may_end_with_its_last_use(self):
        self.write("p.yaml", COPYING)
        self.write("in.txt", "1 2\n" * 3)
        self.assertEqual(self.result("p.yaml", "--steps", 3)["steps"], 3)

    def test_a_group_finds_data_beside_its_file(self):
        (self.folder / "parts").mkdir()
        self.write("parts/in.txt", "7\n")
        self.write("parts/g.yaml", "format: 1\nnodes: {rows: {type: Stream, file: in.txt, shape: 1}}")
        self.write("p.yaml", "format: 1\nsteps: 1\nnodes: {g: {type: Group, file: parts/g.yaml}}")
        self.assertEqual(self.values("g/rows.output", "p.yaml"), [7])
