#!/usr/bin/env python3
"""Write the cases in agents/: make_agents.py GANGLION. Needs torch, numpy, safetensors and pyyaml.

What chance decides comes from a run of the program: the first weights, the worlds' steps, the sampled actions and the
order of the rows. PyTorch then does all the learning on those, in float64.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
import yaml
from safetensors.numpy import load_file, save_file
from torch.distributions import Categorical, Independent, Normal

NET = "agent/learn/updates/net/"
SETTINGS = {"rate": 0.02, "discount": 0.9, "lambda": 0.8, "entropy_weight": 0.05}
PPO = SETTINGS | {"steps": 16, "epochs": 2, "minibatches": 2, "clip": 0.1, "value_clip": 0.1, "layers": {"units": 6}}


def run(project, *words):
    command = [sys.argv[1], "run", project, "--device", "cpu", "--json", *map(str, words)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)["blocks"]


def block_after(project, address, steps, *words):
    block = run(project, "--steps", steps, "--print", address, *words)[address]
    return torch.tensor(block["values"], dtype=torch.float64).reshape(block["shape"])


def scaled(values, measured, centres):
    """Each step is scaled by the statistics of all steps before it."""
    steps = [values[0]]
    for now in range(1, len(values)):
        before = measured[:now].flatten(0, 1)
        steps.append((values[now] - centres * before.mean(0)) / (before.var(0, correction=0) + 1e-8).sqrt())
    return torch.stack(steps).clamp(-10, 10)


def history(project, steps, policy):
    """Each block as [steps, copies, ...]."""
    names = "observation", "reward", "start", "done", "terminal", "legal", "opponent"
    addresses = {name: f"world.{name}" for name in names} | {"sample": f"{policy}.sample"}
    h = {
        name: torch.stack([block_after(project, address, step + 1) for step in range(steps)])
        for name, address in addresses.items()
    }
    totals = h["reward"].clone()
    for now in range(1, steps):
        totals[now] += SETTINGS["discount"] * (1 - h["start"][now]) * totals[now - 1]
    h["observation"] = scaled(h["observation"], h["observation"], 1)
    h["reward"] = scaled(h["reward"], totals, 0)
    h["factor"] = SETTINGS["discount"] * (1 - 2 * h["opponent"])
    assert h["done"].any()
    return h


def dense(w, name, x):
    return x @ w[name + ".weights"].T + w[name + ".bias"]


def mlp(w, name, x):
    return dense(w, name + "/second", dense(w, name + "/first", x).tanh()).tanh()


def score(w, policy, scores, rows):
    """The log-probability of the sample, and the entropy."""
    if policy + ".log_deviation" in w:
        distribution, sample = Independent(Normal(scores, w[policy + ".log_deviation"].exp()), 1), rows["sample"]
    else:
        distribution = Categorical(logits=scores.masked_fill(rows["legal"] == 0, -torch.inf))
        sample = rows["sample"][..., 0]
    return distribution.log_prob(sample)[..., None], distribution.entropy()[..., None]


def feed_forward(w, rows, state):
    actor, critic = (
        dense(w, f"{NET}{part}/out", mlp(w, f"{NET}{part}/layers", rows["observation"])) for part in ("actor", "critic")
    )
    return *score(w, NET + "policy", actor, rows), critic, state


def recurrent(w, rows, state):
    cell, states = NET + "model/memory.", []
    for x, start in zip(dense(w, NET + "model/layers", rows["observation"]).tanh(), rows["start"], strict=True):
        weights = w[cell + "input_weights"].T, w[cell + "recurrent_weights"].T
        state = torch.gru_cell(x, state * (1 - start), *weights, w[cell + "bias"], 0 * w[cell + "bias"])
        states.append(state)
    actor, critic = (dense(w, f"{NET}model/{part}", torch.stack(states)) for part in ("out", "value"))
    return *score(w, NET + "policy", actor, rows), critic, state


def advantages(rollout):
    value, result = rollout["value"], torch.zeros_like(rollout["value"])
    for now in reversed(range(len(value) - 1)):
        reward, factor, terminal, done = (rollout[name][now + 1] for name in ("reward", "factor", "terminal", "done"))
        error = reward + factor * (1 - terminal) * value[now + 1] - value[now]
        result[now] = error + factor * PPO["lambda"] * (1 - done) * result[now + 1]
    return result


def clipped_loss(batch, log_probability, entropy, value):
    counts = batch["done"] == 0
    advantage, old_value, value = batch["advantage"][counts], batch["value"][counts], value[counts]
    ratio, target = (log_probability - batch["log_probability"])[counts].exp(), old_value + advantage
    advantage = (advantage - advantage.mean()) / (advantage.std(correction=0) + 1e-8)
    gain = torch.minimum(ratio * advantage, ratio.clamp(1 - PPO["clip"], 1 + PPO["clip"]) * advantage)
    near = old_value + (value - old_value).clamp(-PPO["value_clip"], PPO["value_clip"])
    error = torch.maximum((value - target) ** 2, (near - target) ** 2) / 2
    return (0.5 * error - gain - PPO["entropy_weight"] * entropy[counts]).mean()


def train_ppo(project, w, steps):
    model = recurrent if NET + "model/memory.bias" in w else feed_forward
    h, length, updates = history(project, steps, "agent/policy"), PPO["steps"], PPO["epochs"] * PPO["minibatches"]
    copies = h["done"].shape[1]
    state = torch.zeros(copies, 5, dtype=torch.float64)
    optimizer = torch.optim.Adam(w.values(), PPO["rate"], eps=1e-5)
    acted = {"state": [], "log_probability": [], "value": []}
    for step in range(steps):
        with torch.no_grad():
            acted["state"].append(state)
            log_probability, _, value, state = model(w, {name: h[name][step : step + 1] for name in h}, state)
            acted["log_probability"].append(log_probability[0])
            acted["value"].append(value[0])
            if step == 0 or step % length:
                continue
            rollout = {name: values[step - length : step + 1] for name, values in h.items()}
            rollout |= {name: torch.stack(values[-length - 1 :]) for name, values in acted.items()}
            if model is feed_forward:
                rollout["value"] = model(w, rollout, state)[2]
            rollout["advantage"] = advantages(rollout)
        for update in range(updates):
            runs = f"--set=agent/learn/updates.iterations={(step // length - 1) * updates + update + 1}"
            order = block_after(project, "agent/learn/updates/batch.order", length + 1, runs).long()
            order = order.reshape(-1, length).T if model is recurrent else order.T
            batch = {name: values.flatten(0, 1)[order] for name, values in rollout.items()}
            optimizer.zero_grad()
            loss = clipped_loss(batch, *model(w, batch, batch["state"][0])[:3])
            loss.backward()
            torch.nn.utils.clip_grad_norm_(w.values(), 0.5)
            optimizer.step()
    return {NET + "loss.value": [loss.item()]}


def train_with_traces(project, w, steps):
    net, h = "agent/net/", history(project, steps, "agent/net/policy")
    optimizer = torch.optim.Adam(w.values(), SETTINGS["rate"], betas=(0.0, 0.999), maximize=True)
    traces, expected = [torch.zeros_like(weight) for weight in w.values()], 0
    for step in range(steps):
        now = {name: values[step] for name, values in h.items()}
        scores = dense(w, net + "out", mlp(w, net + "actor", now["observation"]))
        value = dense(w, net + "value", mlp(w, net + "critic", now["observation"]))
        log_probability = score(w, net + "policy", scores, now)[0]
        error = ((1 - now["start"]) * (now["reward"] + now["factor"] * (1 - now["terminal"]) * value - expected)).item()
        decay = ((1 - now["start"]) * now["factor"]).item() * SETTINGS["lambda"]
        gradients = torch.autograd.grad(value + log_probability, list(w.values()))
        for weight, trace, gradient in zip(w.values(), traces, gradients, strict=True):
            weight.grad = error * trace
            trace.mul_(decay).add_(gradient)
        expected = (value + SETTINGS["entropy_weight"] * log_probability).item()
        optimizer.step()
    return {}


def write(name, world, agent, train):
    folder = Path(__file__).parent / "agents" / name
    folder.mkdir(parents=True, exist_ok=True)
    nodes = {"world": world | {"inputs": "agent"}, "agent": agent | {"inputs": "world"}}
    project, steps = folder / "project.yaml", 2 * PPO["steps"] + 1
    tree = {"format": 1, "seed": 1, "steps": steps, "precision": "fp32", "nodes": nodes}
    project.write_text(yaml.safe_dump(tree, sort_keys=False, default_flow_style=None, width=120))
    with tempfile.TemporaryDirectory() as temporary:
        run(project, "--steps", 0, "--save", f"{temporary}/start")
        saved = load_file(f"{temporary}/start")
    endings = "weights", ".bias", ".log_deviation", ".mean", ".variance", ".count"
    start = {
        address: values for address, values in saved.items() if address.endswith(endings) and ".of/" not in address
    }
    save_file(start, folder / "start.safetensors")
    w = {address: torch.tensor(np.float64(v), requires_grad=True) for address, v in start.items() if "net/" in address}
    expected = train(project, w, steps)
    expected |= {address: [float(f"{v:.9g}") for v in values.flatten().tolist()] for address, values in w.items()}
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")


def main():
    cart, pendulum = {"type": "CartPole", "copies": 4, "limit": 13}, {"type": "Pendulum", "copies": 3, "limit": 9}
    write("ppo-discrete", cart, {"type": "PPO"} | PPO, train_ppo)
    write("ppo-continuous", pendulum, {"type": "PPO"} | PPO, train_ppo)
    write("ppo-recurrent", cart, {"type": "RecurrentPPO", "memory": {"units": 5}} | PPO, train_ppo)
    write("traces", cart | {"copies": 1}, {"type": "ActorCritic", "layers": {"units": 6}} | SETTINGS, train_with_traces)


if __name__ == "__main__":
    main()
