"""Tells the engine where pip has put NVIDIA's libraries."""

from __future__ import annotations

import os
import sys
from pathlib import Path


def name_nvidia_wheels() -> None:
    """By a variable, so that the command and the editor inherit it. Nothing is loaded until a GPU needs it."""
    folders = [folder for place in sys.path if place for folder in sorted(Path(place).absolute().glob("nvidia/*/lib"))]
    if folders:
        os.environ.setdefault("GANGLION_NVIDIA_WHEELS", os.pathsep.join(map(str, folders)))
