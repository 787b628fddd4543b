"""An exported policy takes the actions that its agent takes without exploring."""

import numpy as np
import onnx
from models import ExportTest, in_runtime

GREEDY = {
    "PPO": ["agent/policy.explore=false"],
    "RecurrentPPO": ["agent/policy.explore=false"],
    "ActorCritic": ["agent/net/policy.explore=false"],
    "DQN": ["agent.exploration=0", "agent.final_exploration=0"],
    "EvolutionStrategy": ["agent.noise=0"],
}


class AgentsExport(ExportTest):
    def check(self, agent, world, inputs):
        copies = 1 if agent["type"] == "ActorCritic" else 32
        nodes = {
            "world": world | {"copies": copies, "limit": 9, "inputs": "agent"},
            "agent": agent | {"inputs": "world"},
        }
        project = self.write_project(nodes)
        self.succeed("run", project, "--steps=60", "--save=trained.safetensors")
        model = self.exported(project, "--load=trained.safetensors")
        graph = onnx.load(model).graph
        self.assertEqual([port.name for port in graph.input][: len(inputs)], inputs)
        self.assertFalse([tensor.name for tensor in graph.initializer if "critic" in tensor.name])
        # In a run's first step every copy starts, and the statistics are still those that were loaded.
        words = project, "--load=trained.safetensors", "--steps=1", *(f"--set={s}" for s in GREEDY[agent["type"]])
        *seen, action = self.arrays([*inputs, "agent.action"], *words)
        sizes = (port.type.tensor_type.shape.dim[1].dim_value for port in graph.input[len(inputs) :])
        states = [np.zeros((copies, size), np.float32) for size in sizes]
        np.testing.assert_allclose(in_runtime(model, seen + states)[0], action, atol=1e-4)
        self.assertTrue(copies == 1 or world["type"] == "GridWorld" or np.ptp(action) > 0)
        for name in "trained.safetensors", "model.onnx":
            (self.folder / name).unlink()

    def test_policies(self):
        seen, ppo = ["world.observation"], {"type": "PPO", "steps": 8, "rate": 0.01}
        game = {"type": "TicTacToe", "self_play": False}
        for agent, world, inputs in [
            (ppo, {"type": "Pendulum"}, seen),
            (ppo, {"type": "GridWorld", "map": "..S.G"}, seen),
            (ppo, game, [*seen, "world.legal"]),
            (ppo | {"type": "RecurrentPPO"}, {"type": "TwoJointArm"}, [*seen, "world.start"]),
            ({"type": "DQN", "warmup": 9}, game, [*seen, "world.legal"]),
            ({"type": "ActorCritic"}, {"type": "Pendulum"}, seen),
            ({"type": "EvolutionStrategy"}, {"type": "Pendulum"}, seen),
        ]:
            with self.subTest(agent=agent["type"], world=world["type"]):
                self.check(agent, world, inputs)
