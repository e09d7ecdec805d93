"""Scheduled switching: a table of contacts."""

import math

import numpy as np

from ..runtime import control as c
from ..runtime.calls import Call
from ..simd.lanes import Numbers, Vectors, lane_of
from .base import Ranks, Switching, bound_step, note_switches


class ScheduledRule(Switching):
    """The rule of a `Scheduled` layer."""

    @property
    def most_on(self) -> int:
        """The most contacts that overlap."""
        starts, ends = self.layer.starts, np.sort(self.layer.ends)
        return int((1 + np.arange(len(starts)) - np.searchsorted(ends, starts, "right")).max())

    def rank_calls(self, control: np.ndarray, clock: np.ndarray, on: Ranks) -> list[Call]:
        """Return the call that goes on through the table."""
        table = {"contacts": len(self.layer.starts), "starts": self.layer.starts, "ends": self.layer.ends}
        begun = np.zeros(on.lanes, np.int64)
        return [Call(rank_contacts, control=control, clock=clock, on=on, begun=begun, **table)]

    def contacts(self, key: np.ndarray, end: float) -> tuple[np.ndarray, ...]:
        """Return the table."""
        return self.layer.edges, self.layer.starts, self.layer.ends


def rank_contacts(
    control: Vectors, clock: Vectors, on: Ranks, contacts: int, starts: Numbers, ends: Numbers, begun: Numbers
) -> None:
    """Drop the contacts that have ended and add those that have begun. They are sorted by start."""
    ranks, counts, capacity, lanes = on
    for lane in range(lanes):
        t, first = lane_of(control[c.T], lane) * (1 + c.SAME_TIME), lane * capacity
        if lane_of(clock[c.INTERVAL], lane) < 0.0:  # a new run
            counts[lane] = begun[lane] = 0
        old, count, last, following = counts[lane], 0, 0.0, math.inf
        k = 0
        while k < old or (begun[lane] < contacts and starts[begun[lane]] <= t):
            contact = int(ranks[first + k]) if k < old else begun[lane]
            begun[lane] += k >= old
            k += 1
            last = max(last, starts[contact] if ends[contact] > t else ends[contact])
            if ends[contact] > t:
                ranks[first + count], following = contact, min(following, ends[contact])
                count += 1
        counts[lane] = count
        note_switches(
            clock,
            lane,
            lanes,
            last,
            min(following, starts[begun[lane]]) if begun[lane] < contacts else following,
        )
    bound_step(control, clock[c.LAST], clock[c.NEXT])
