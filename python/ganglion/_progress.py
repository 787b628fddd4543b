"""A line on standard error that is drawn over and over, which terminals and notebooks both show as a bar."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from . import _core

_BAR_WIDTH = 24
_SECONDS_BETWEEN_DRAWS = 0.2


def _duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"


class _Bar:
    def __init__(self, simulation: _core.Simulation, count: int) -> None:
        self.simulation, self.count = simulation, count
        self.first_step = simulation.steps_done()
        self.started = self.drawn = time.monotonic()
        self.width = 0
        self.losses = [f"{node.address}.value" for node in simulation.project().outline() if node.type == "Loss"]

    def draw_if_due(self) -> None:
        if time.monotonic() - self.drawn >= _SECONDS_BETWEEN_DRAWS:
            self.draw(is_last=False)

    def draw(self, is_last: bool) -> None:
        self.drawn = time.monotonic()
        done, seconds = self.simulation.steps_done() - self.first_step, self.drawn - self.started
        bar = ("█" * (_BAR_WIDTH * done // self.count)).ljust(_BAR_WIDTH)
        line = f"|{bar}| {done:,}/{self.count:,} steps  "
        line += _duration(seconds) if is_last else f"{_duration(seconds * (self.count - done) / max(done, 1))} left"
        if self.losses and done > 0:
            line += f"  loss {self.simulation.read(self.losses[0]).item():.4g}"
        if is_last and self.simulation.has_run_out_of_patience() and done < self.count:
            line += "  stopped early"
        sys.stderr.write("\r" + line.ljust(self.width))
        sys.stderr.flush()
        self.width = len(line)


@contextmanager
def progress_bar(simulation: _core.Simulation, count: int, is_shown: bool) -> Iterator[Callable[[], None]]:
    """Gives what to call between steps."""
    if not is_shown or count <= 0:
        yield lambda: None
        return
    bar = _Bar(simulation, count)
    try:
        yield bar.draw_if_due
        bar.draw(is_last=True)
    finally:
        sys.stderr.write("\n")
