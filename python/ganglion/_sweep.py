"""Sweeps are left to the command, so that they rank and test by the very same rules."""

from __future__ import annotations

import csv
import json
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ._core import Error, InputError
from ._project import Project
from ._simulation import Simulation
from ._values import PathLike, pass_on, yaml_of

_WRONG_INPUT = 2


@dataclass(frozen=True)
class Sweep:
    best: dict[str, Any]
    """The settings and the seed of the best member."""
    ranking: list[dict[str, Any]] = field(repr=False)
    """A row for each setting, the best first."""
    members: list[dict[str, Any]] = field(repr=False)
    """For each run, the object that `ganglion sweep --json` prints."""
    simulation: Simulation = field(repr=False)
    """The best member's project, with its trained weights loaded."""


def _cell(text: str) -> Any:
    try:
        return json.loads(text) if text else None
    except ValueError:
        return text


def _listed(option: str, choices: Mapping[str, Iterable[Any]]) -> list[str]:
    for address, values in choices.items():
        if isinstance(values, str):
            raise TypeError(f"'{address}' needs a list of values, not {values!r}")
    return [
        f"--{option}={address}={','.join(yaml_of(value, nested=True) for value in values)}"
        for address, values in choices.items()
    ]


def sweep(
    project: Project | PathLike,
    vary: Mapping[str, Iterable[Any]] | None = None,
    *,
    uniform: Mapping[str, tuple[float, float]] | None = None,
    log_uniform: Mapping[str, tuple[float, float]] | None = None,
    samples: int | None = None,
    repeats: int | None = None,
    metric: str | None = None,
    goal: str | None = None,
    validate_every: int | str | None = None,
    best: str | None = None,
    patience: int | None = None,
    evaluate: bool = False,
    device: str = "auto",
    executor: str = "auto",
) -> Sweep:
    """Runs the project with several settings or seeds. The arguments are the options of `ganglion sweep`."""
    project = project.copy() if isinstance(project, Project) else Project.open(project)
    if used := {node.type for node in project._core.outline()} & set(project._functions):
        raise InputError(f"a sweep runs in another process, which cannot call the Python function of '{min(used)}'")
    choices = {"vary": vary or {}, "uniform": uniform or {}, "log-uniform": log_uniform or {}}
    options = {"samples": samples, "repeats": repeats, "metric": metric, "goal": goal, "device": device}
    options |= {"validate-every": validate_every, "best": best, "patience": patience, "executor": executor}
    words = [word for option, own in choices.items() for word in _listed(option, own)]
    words += [f"--{option}={value}" for option, value in options.items() if value is not None]
    words += [f"--plugin={library}" for library in project._plugins] + ["--evaluate"] * evaluate

    with tempfile.TemporaryDirectory() as folder:
        file, results = Path(folder, "project.yaml"), Path(folder, "results")
        project.copy().save(file)
        command = [str(Path(__file__).parent / "bin/ganglion"), "sweep", str(file), "--json", f"--output={results}"]
        done = subprocess.run([*command, *words], capture_output=True, encoding="utf-8", errors="replace", check=False)
        messages = done.stderr.replace(f"{folder}/", "").strip()
        if not (results / "best.yaml").exists() or done.returncode not in (0, 1):
            if done.returncode == 0:
                raise InputError("the project has nothing to rank by; name a block or a score as the metric")
            raise (InputError if done.returncode == _WRONG_INPUT else Error)(messages)
        members = json.loads(done.stdout)
        pass_on(line for line in messages.splitlines() if "warning:" in line or "validation rows" in line)
        pass_on(f"the member with {each['settings']} failed: {each['error']}" for each in members if "error" in each)
        with (results / "ranking.csv").open(encoding="utf-8", newline="") as table:
            ranking = [{title: _cell(text) for title, text in row.items()} for row in csv.DictReader(table)]

        winner = Project.open(results / "best.yaml")
        for library in project._plugins:
            winner.load_plugin(library)
        chosen = {address: winner.get(address) for address in [*members[0]["settings"], "seed"]}
        for address, value in chosen.items():
            project.set(address, value)
        # The sweep may have taken validation rows.
        for node in winner._core.outline():
            if node.type in ("Dataset", "Text") and (share := winner.get(f"{node.address}.validation")) is not None:
                project.set(f"{node.address}.validation", share)
        simulation = Simulation(project, device=device, executor=executor)
        simulation.load(results / "best.safetensors")
    return Sweep(chosen, ranking, members, simulation)
