#!/usr/bin/env python3
"""Compute expected.json for each case in equations/ and spiking/, from its files. Needs what make.py needs."""

import json
from pathlib import Path

import yaml
from reference import Reference
from safetensors.numpy import load_file

HERE = Path(__file__).parent

for path in sorted([*HERE.glob("equations/*/expected.json"), *HERE.glob("spiking/*/expected.json")]):
    project = yaml.safe_load((path.parent / "project.yaml").read_text())
    weights = path.parent / "start.safetensors"
    run = Reference(project, path.parent, load_file(weights) if weights.exists() else {})
    for _ in range(project["steps"]):
        run.step()
    values = {name: run.blocks[name].detach().flatten().tolist() for name in json.loads(path.read_text())}
    path.write_text(json.dumps({name: [float(f"{v:.9g}") for v in each] for name, each in values.items()}) + "\n")
