"""Ganglion runs neural systems that are wired as a graph of nodes."""

from pathlib import Path as _Path

from ._core import Error, InputError
from ._core import version as _version
from ._gymnasium import define_gymnasium
from ._project import Project, import_model
from ._simulation import Simulation
from ._sweep import Sweep, sweep
from ._wheels import name_nvidia_wheels as _name_nvidia_wheels

__all__ = [
    "SAMPLES",
    "Error",
    "InputError",
    "Project",
    "Simulation",
    "Sweep",
    "define_gymnasium",
    "import_model",
    "sweep",
]
__version__: str = _version()

SAMPLES: _Path = _Path(__file__).parent / "share/ganglion/projects"
"""The folder of the sample projects."""

_name_nvidia_wheels()
