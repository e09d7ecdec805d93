"""Noticing that a run's threads do not each get a core, so that some of them step back.

They meet after every pass over the nodes, so one that waits for a core keeps all the others waiting.
What is learnt holds for the whole process, and so for its next run too.
"""

from collections import defaultdict
from dataclasses import dataclass
from time import perf_counter, thread_time

_TOLERATED = 0.2  # the share of its time that a thread may spend off its core
_MOST_LOST = 0.02  # seconds beyond that share; Windows counts a thread's time in ticks of 0.016
_FIRST_REST, _LONGEST_REST = 0.25, 4.0


@dataclass
class Seat:
    """The record of the thread that has one place among a run's. Place 0 is that of the run's own thread."""

    lost: float = 0.0
    rest: float = 0.0
    back_at: float = 0.0

    def is_crowded(self, elapsed: float, worked: float) -> bool:
        """Count some seconds, of which the thread spent some on a core, and return whether too few were."""
        self.lost = max(0.0, self.lost + (1 - _TOLERATED) * elapsed - worked)
        if is_crowded := self.lost > _MOST_LOST:
            self.lost = 0.0
        return is_crowded

    def step_back(self) -> None:
        """Stay empty for a while, and for longer if the last try was in vain."""
        now = perf_counter()
        is_again = now < self.back_at + _FIRST_REST
        self.rest = min(2 * self.rest, _LONGEST_REST) if is_again and self.rest else _FIRST_REST
        self.back_at = now + self.rest


seats = defaultdict[int, Seat](Seat)


def helping(threads: int) -> list[Seat]:
    """Return the seats of a run's helpers that are to be filled now."""
    return [seats[k] for k in range(1, threads) if seats[k].back_at <= perf_counter()]


class Stopwatch:
    """Times the thread that makes it."""

    def __init__(self) -> None:
        self._last = perf_counter(), thread_time()

    def lap(self) -> tuple[float, float]:
        """Return the seconds since the last lap, and how many of them the thread spent on a core."""
        before, self._last = self._last, (perf_counter(), thread_time())
        return self._last[0] - before[0], self._last[1] - before[1]
