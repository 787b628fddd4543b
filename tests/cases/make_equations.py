#!/usr/bin/env python3
"""Compute expected.json for each case in equations/, from its project and first weights. Needs what make.py needs."""

import json
from pathlib import Path

import yaml
from reference import Reference
from safetensors.numpy import load_file

for path in sorted(Path(__file__).parent.glob("equations/*/expected.json")):
    project = yaml.safe_load((path.parent / "project.yaml").read_text())
    run = Reference(project, path.parent, load_file(path.parent / "start.safetensors"))
    for _ in range(project["steps"]):
        run.step()
    values = {name: run.blocks[name].detach().flatten().tolist() for name in json.loads(path.read_text())}
    path.write_text(json.dumps({name: [float(f"{v:.9g}") for v in each] for name, each in values.items()}) + "\n")
