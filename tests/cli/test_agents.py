"""The shipped agents. tests/cases/agents holds their updates against PyTorch."""

import itertools
import math
import signal
import statistics
import subprocess

from program import CPU, GRAPH, PROGRAM, RESIDENT, ROOT, ProgramTest, call, needs_gpu, trains_at_length

PROJECTS = ROOT / "projects"
AGENTS = {"PPO": "steps: 8", "RecurrentPPO": "steps: 8", "DQN": "warmup: 8", "EvolutionStrategy": "", "ActorCritic": ""}
WORLDS = "CartPole", "Pendulum", "TwoJointArm", "TicTacToe", "GridWorld, map: S..G", "Pong, observe: pixels"
# Copies that drew a long episode keep their length, and are rewarded for each step.
LENGTHS = """format: 1
nodes:
  agent: {type: RandomAgent, inputs: world}
  world:
    type: World
    copies: 2000
    inputs: agent
    actions: 2
    state: {left: "where(uniform() < 0.5, 1, 21)"}
    code: |
      left -= 1
      reward = 1
      terminal = left == 0
    observe: observation = left
"""


class Agents(ProgramTest):
    def project(self, agent, world, settings=""):
        copies = 1 if agent == "ActorCritic" else 8
        if agent == "EvolutionStrategy":
            world = world.replace("TicTacToe", "TicTacToe, self_play: false")
        keys = ", ".join(filter(None, [f"type: {agent}", "inputs: world", settings or AGENTS[agent]]))
        nodes = f"world: {{type: {world}, copies: {copies}, limit: 9, inputs: agent}}, agent: {{{keys}}}"
        return self.write("project.yaml", f"format: 1\nsteps: 40\nnodes: {{{nodes}}}")

    def test_each_agent_fits_each_world(self):
        for agent, world in itertools.product(AGENTS, WORLDS):
            with self.subTest(agent=agent, world=world):
                project = self.project(agent, world)
                if agent == "DQN" and world in ("Pendulum", "TwoJointArm"):
                    self.refuse("action", "run", project)
                    continue
                self.assertEqual(self.succeed("check", project).stderr, "")
                scores = self.result(project, *CPU, "--evaluate")["evaluation"]
                self.assertEqual(list(scores), ["world.return", "world.return_deviation"])
                self.assertTrue(math.isfinite(scores["world.return"]))

    def test_no_agent_makes_an_illegal_move(self):
        for agent in AGENTS.keys() - {"EvolutionStrategy"}:  # its rival's wins look like illegal moves
            with self.subTest(agent):
                project = self.project(agent, "TicTacToe")
                self.succeed("run", project, *CPU, "--steps=200", "--track=world.reward", "--log=log.csv")
                rows = (self.folder / "log.csv").read_text().splitlines()[1:]
                self.assertEqual({float(value) for row in rows for value in row.split(",")[1:]}, {0, 1})

    def check_resuming(self, backend):
        for agent in AGENTS:
            with self.subTest(agent):
                words = self.project(agent, "CartPole"), *backend
                self.assertIn("Round trips to the host in a step: none.", self.succeed("plan", *words).stdout)
                self.result(*words, "--steps", 40, "--save", f"{agent}-whole")
                self.result(*words, "--steps", 13, "--evaluate", "--save", f"{agent}-first")
                self.result(*words, "--steps", 27, "--resume", f"{agent}-first", "--save", f"{agent}-second")
                whole, second = ((self.folder / f"{agent}-{name}").read_bytes() for name in ("whole", "second"))
                self.assertTrue(whole == second)
                for name in "whole", "first", "second":
                    (self.folder / f"{agent}-{name}").unlink()

    def test_an_agent_resumes_exactly_within_a_rollout(self):
        self.check_resuming(CPU)

    @needs_gpu
    def test_an_agent_resumes_exactly_on_the_gpu(self):
        self.check_resuming(GRAPH)
        self.check_resuming(RESIDENT)

    def test_evaluation_does_not_favour_short_episodes(self):
        done = self.succeed("run", self.write("lengths.yaml", LENGTHS), "--steps=7", "--evaluate")
        self.assertIn("over 2,000 episodes", done.stdout)
        for copies in 2000, 3:
            words = "lengths.yaml", "--steps=7", "--evaluate", f"--set=world.copies={copies}"
            scores = self.result(*words)["evaluation"]
            self.assertAlmostEqual(scores["world.return"], 11, delta=0.7 if copies > 100 else 3)
            self.assertAlmostEqual(scores["world.return_deviation"], 10, delta=0.5)

    def test_evaluation_does_not_explore(self):
        for agent in AGENTS:
            with self.subTest(agent):
                project = self.project(agent, "Pong, initial_state: [0, 0, -0.1, 0.03, 0.4, 0], hit_reward: 1")
                scores = self.result(project, "--set=world.limit=30", "--evaluate")["evaluation"]
                self.assertEqual(scores["world.return_deviation"], 0)

    def test_an_epoch_takes_each_row_once_in_a_new_order(self):
        text = """format: 1
nodes:
  row: {type: Equations, code: "y = 5 * step + arange(5)[:, None]", outputs: [y]}
  kept: {type: Rollout, steps: 6, inputs: {row: row}}
  learn:
    type: If
    inputs: kept.full
    nodes:
      parts:
        type: Loop
        iterations: 6
        nodes:
          batch: {type: Minibatch, minibatches: 3, inputs: {row: kept.row}}
          seen: {type: History, steps: 6, inputs: batch.row}
"""
        rows = self.values("learn/parts/seen.output", self.write("p.yaml", text), "--steps=13")
        parts = [[rows[row * 6 + part] for row in range(10)] for part in range(6)]
        first, second = (list(itertools.chain(*epoch)) for epoch in (parts[:3], parts[3:]))
        self.assertEqual([sorted(first), sorted(second)], [list(range(30, 60))] * 2)
        self.assertNotIn(first, (second, sorted(first)))

    def test_a_policy_draws_from_its_distribution(self):
        text = """format: 1
steps: 1
nodes:
  x: {type: Equations, code: "y = ones([4000, 1]) * log(stack([1, 2, 9, 5])); legal = y < 2", outputs: [y, legal]}
  choice: {type: Policy, inputs: [x, x.legal]}
  move: {type: Policy, distribution: gaussian, deviation: 0.5, inputs: x}
"""
        choices = self.values("choice.action", self.write("p.yaml", text))
        for action, chance in enumerate([1 / 8, 2 / 8, 0, 5 / 8]):
            self.assertAlmostEqual(choices.count(action) / 4000, chance, delta=0.025 * bool(chance))
        moves = self.values("move.action", "p.yaml")[1::4]
        self.assertAlmostEqual(statistics.mean(moves), math.log(2), delta=0.03)
        self.assertAlmostEqual(statistics.stdev(moves), 0.5, delta=0.02)

    def test_orthogonal_weights(self):
        text = """format: 1
steps: 1
nodes:
  x: {type: Random, shape: [1, 5]}
  few: {type: Dense, units: 3, initializer: orthogonal, gain: 2, inputs: x}
  many: {type: Dense, units: 9, initializer: orthogonal, inputs: x}
  errors:
    type: Equations
    inputs: {a: few.weights, b: many.weights}
    weights: {c: {shape: [4, 4], start: orthogonal}}
    code: y = amax(abs(a @ a.T - 4 * eye(3))) + amax(abs(b.T @ b - eye(5))) + amax(abs(c @ c.T - eye(4)))
    outputs: [y]
"""
        self.assertLess(self.values("errors.y", self.write("p.yaml", text))[0], 1e-5)

    def test_own_layers_act_learn_and_are_followed(self):
        self.write(
            "mine.yaml",
            "format: 1\nports: [x]\nweights: {W: {shape: [width(x), 3]}}\ncode: y = sin(x @ W)\noutputs: [y]",
        )
        project = self.project("DQN", "CartPole", "warmup: 8, target_rate: 1, layers: {type: mine.yaml}")
        first, last_but_one, last = (
            self.values("agent/net/values/layers.W", project, f"--steps={steps}") for steps in (0, 39, 40)
        )
        self.assertNotIn(last, (first, last_but_one))
        self.assertEqual(self.values("agent/judge/layers.W", project), last_but_one)
        self.refuse("shares 'agent/net/values/layers.W'", "run", project, "--print=agent/actor/layers.W")

    def test_the_rate_falls_over_the_updates_of_the_run(self):
        project = self.project("PPO", "CartPole", "steps: 8, rate: 1, schedule: linear")
        rate = "agent/learn/updates/net.current_rate"
        self.assertAlmostEqual(self.values(rate, project, "--steps=17")[0], 1 - 31 / 80, places=5)
        self.assertAlmostEqual(self.values(rate, project, "--steps=81")[0], 1 / 160, places=5)

    def test_refusals(self):
        for agent, settings, message in [
            ("ActorCritic", "--set=world.copies=2", "traces follow one copy of a world"),
            ("ActorCritic", "--set=agent/net.clip_norm=1", "no 'clip_norm'"),
            ("RecurrentPPO", "--set=world.copies=3", "4 minibatches are too many for a rollout of 3 copies"),
            ("PPO", "--set=agent.layers=wide", "a map from names to values"),
            ("PPO", "--set=agent.layers.unit=3", "Did you mean 'units'?"),
            ("DQN", "--set=agent/judge/layers.units=3", "there are no weights 'agent/net/values/layers/first.weights'"),
        ]:
            with self.subTest(settings):
                self.refuse(message, "run", self.project(agent, "CartPole"), settings)

    def test_slips_that_would_only_learn_badly_are_refused(self):
        project = self.project("PPO", "CartPole")
        self.refuse("has another activation than", "check", project, "--set=agent/actor/layers.activation=relu")
        self.refuse("use RecurrentPPO", "check", self.project("PPO", "CartPole", "layers: {type: LSTM, cells: 4}"))
        self.assertIn("never ready", self.succeed("check", self.project("DQN", "CartPole", "warmup: 999")).stderr)

    def test_an_evolution_strategy_stops_where_it_cannot_learn(self):
        project = self.project("EvolutionStrategy", "TicTacToe")
        for setting in "world.copies=1", "world.self_play=true":
            done = call("run", project, "--set", setting, cwd=self.folder)
            self.assertEqual(done.returncode, 1)
            self.assertIn("needs several copies", done.stderr)

    def test_a_mistake_in_the_world_is_the_only_error(self):
        done = self.refuse("Did you mean 'limit'?", "check", self.project("PPO", "CartPole, limt: 3"))
        self.assertNotIn("cycle", done.stderr)

    def own_world(self, agent, keys, code):
        world = f"{{type: World, copies: 8, inputs: agent, state: {{x: uniform()}}, {keys}, code: '{code}'}}"
        return self.write(
            "own.yaml", f"format: 1\nsteps: 200\nnodes: {{world: {world}, agent: {{{agent}, inputs: world}}}}"
        )

    def test_q_learning_stops_at_a_reward_that_is_nan(self):
        project = self.own_world("type: DQN, warmup: 8", "actions: 2", "reward = sqrt(x - 2 * action); terminal = 1")
        done = call("run", project, cwd=self.folder)
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("world.", done.stderr.splitlines()[-1])

    def test_a_policy_does_not_load_under_other_bounds(self):
        project = self.own_world("type: PPO", "actions: 1, low: 0, high: 1", "reward = -action; terminal = 1")
        self.succeed("run", project, "--save=w.safetensors")
        self.succeed("run", project, "--load=w.safetensors")
        self.refuse("policy.high", "run", project, "--load=w.safetensors", "--set=world.high=3")

    def test_a_signal_ends_a_long_evaluation(self):
        project = self.own_world("type: RandomAgent", "actions: 2, limit: 16000000", "reward = x; terminal = 0")
        words = [PROGRAM, "run", project, "--evaluate", "--save=w.safetensors"]
        with subprocess.Popen(words, cwd=self.folder, stderr=subprocess.PIPE, text=True) as process:
            next(line for line in process.stderr if line.startswith("Saved"))
            process.terminate()
            try:
                self.assertEqual(process.wait(timeout=60), -signal.SIGTERM)
            finally:
                process.kill()

    @trains_at_length
    def test_the_samples_learn(self):
        for name, least in {
            "cartpole-ppo": 450,
            "pendulum-ppo": -250,
            "cartpole-traces": 300,
            "cartpole-evolution": 400,
            "cartpole-memory": 200,
            "acrobot-ppo": -150,  # where random play gets -500,
            "mountaincar-ppo": -150,  # -200,
            "arm-ppo": -40,  # -78
            "breakout-ppo": 4,  # and 0.3
        }.items():
            with self.subTest(name):
                result = self.result(PROJECTS / f"{name}.yaml", *CPU, "--print=score.output", "--evaluate")
                self.assertGreater(result["blocks"]["score.output"]["values"][0], least)
                self.assertGreater(result["evaluation"]["world.return"], least)

    @trains_at_length
    def test_self_play_learns_to_draw_and_beats_a_random_rival(self):
        sample = PROJECTS / "tictactoe-ppo.yaml"
        self.assertLess(self.values("score.output", sample, *CPU, "--save=player.safetensors")[0], 0.2)
        words = sample, "--load=player.safetensors", "--steps=0", "--evaluate", "--set=world.self_play=false"
        self.assertGreater(self.result(*words)["evaluation"]["world.return"], 0.7)

    def test_no_sample_returns_to_the_host(self):
        samples = [path for path in PROJECTS.glob("*.yaml") if "type: EpisodeAverage" in path.read_text()]
        self.assertGreater(len(samples), 11)
        for sample in samples:
            self.assertIn("Round trips to the host in a step: none.", self.succeed("plan", sample, *CPU).stdout, sample)

    def test_a_project_that_reads_the_released_group_of_q_learning_still_runs(self):
        text = f"""format: 1
steps: 200
nodes:
  action: {{type: Delay, shape: [16, 1], inputs: agent/choice}}
  world: {{type: CartPole, inputs: action}}
  actions: {{type: Constant, shape: [1, 2]}}
  agent: {{type: Group, file: "{PROJECTS}/groups/dqn.yaml", inputs: {{world: world, action: action, actions: actions}}}}
"""
        self.assertGreater(self.values("agent/net/loss.value", self.write("p.yaml", text))[0], 0)

    @needs_gpu
    def test_ppo_learns_on_the_gpu(self):
        self.assertGreater(self.values("score.output", PROJECTS / "cartpole-ppo.yaml", *GRAPH)[0], 450)
        words = ROOT / "benchmarks/workloads/ppo.yaml", *RESIDENT, "--evaluate"
        self.assertGreater(self.result(*words)["evaluation"]["world.return"], 300)
