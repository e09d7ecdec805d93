"""Periodic switching: graphs take turns."""

import numpy as np

from ..runtime import control as c
from ..runtime.calls import Call
from ..simd.lanes import Numbers, Vectors, lane_of
from .base import Ranks, Switching, tick


class PeriodicRule(Switching):
    """The rule of a `Periodic` layer."""

    has_intervals = True

    @property
    def most_on(self) -> int:
        """The edges of the largest graph."""
        return int(np.diff(self.layer.firsts).max())

    def rank_calls(self, control: np.ndarray, clock: np.ndarray, on: Ranks) -> list[Call]:
        """Return the calls that find whose turn it is."""
        firsts = self.layer.firsts
        ranking = Call(rank_cycle, clock=clock, on=on, firsts=firsts, graphs=len(firsts) - 1)
        return [Call(tick, control=control, clock=clock), ranking]


def rank_cycle(clock: Vectors, on: Ranks, firsts: Numbers, graphs: int) -> None:
    """List the pieces of the graph whose turn it is."""
    ranks, counts, capacity, lanes = on
    for lane in range(lanes):
        turn = int(max(lane_of(clock[c.INTERVAL], lane), 0.0)) % graphs
        counts[lane] = firsts[turn + 1] - firsts[turn]
        for k in range(counts[lane]):
            ranks[lane * capacity + k] = firsts[turn] + k
