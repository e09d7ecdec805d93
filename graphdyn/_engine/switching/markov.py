"""Markov switching: each edge flips after exponential waits."""

import math
from typing import Any

import numpy as np
from numba.extending import register_jitable

from ..runtime import control as c
from ..runtime.calls import Call
from ..simd.lanes import WIDTH, Numbers, Vectors, flat, lane_of, to_bits
from ..simd.randomness import STRIDE, mix
from .base import Ranks, Switching, bound_step, check_table_fits, note_switches


class MarkovRule(Switching):
    """The rule of a `Markov` layer."""

    def fill_clock(self, rows: np.ndarray) -> None:
        """Write the rates."""
        rows[c.RATE_ON], rows[c.RATE_OFF] = self.layer.rate_on, self.layer.rate_off

    def rank_calls(self, control: np.ndarray, clock: np.ndarray, on: Ranks) -> list[Call]:
        """Return the call that flips the edges."""
        flips, draws = np.zeros(self.edges * on.lanes), np.zeros(self.edges * on.lanes, np.int64)
        return [
            Call(rank_markov, control=control, clock=clock, on=on, edges=self.edges, flips=flips, draws=draws)
        ]

    def contacts(self, key: np.ndarray, end: float) -> tuple[np.ndarray, ...]:
        """Repeat the draws of `rank_markov`, for all edges at once."""
        rate_on, rate_off = self.layer.rate_on, self.layer.rate_off
        check_table_fits(end / self.layer.dwell)
        edges, flips = np.arange(self.edges, dtype=np.uint64), np.zeros(self.edges)
        starts_on = chance(key, edges, np.zeros(1, np.uint64)) * (rate_on + rate_off) < rate_on
        draws, parts = (~starts_on).astype(np.uint64), [(edges[:0], np.empty(0), np.empty(0))]
        while len(edges):
            draws = draws + 1
            is_on = draws % 2 == 1
            later = flips - np.log(chance(key, edges, draws)) / np.where(is_on, rate_off, rate_on)
            parts.append((edges[is_on], flips[is_on], later[is_on]))
            edges, draws, flips = (each[later < end] for each in (edges, draws, later))
        return tuple(map(np.concatenate, zip(*parts, strict=True)))


@register_jitable
def chance(key: Any, edge: Any, draw: Any) -> Any:
    """Return an edge's n-th uniform number, in NumPy or a kernel. All arguments are unsigned."""
    return ((mix(mix(key + edge * STRIDE) + draw * STRIDE) >> np.uint64(12)) + 0.5) * 2.0**-52


def rank_markov(
    control: Vectors, clock: Vectors, on: Ranks, edges: int, flips: Numbers, draws: Numbers
) -> None:
    """Flip each edge up to now. Draw 0 gives its first state; it is on while waiting out an odd draw."""
    ranks, counts, capacity, lanes = on
    for lane in range(lanes):
        t, key = lane_of(control[c.T], lane) * (1 + c.SAME_TIME), lane_of(to_bits(clock[c.KEY]), lane)
        rate_on, rate_off = lane_of(clock[c.RATE_ON], lane), lane_of(clock[c.RATE_OFF], lane)
        is_new = lane_of(clock[c.INTERVAL], lane) < 0.0
        if not is_new and t < lane_of(clock[c.NEXT], lane):
            flat(clock)[c.CHANGED * WIDTH + lane] = 0.0
            continue
        count, last, following = 0, 0.0, math.inf
        for edge in range(edges):
            at = lane * edges + edge
            if is_new:
                starts_on = chance(key, np.uint64(edge), np.uint64(0)) * (rate_on + rate_off) < rate_on
                flips[at], draws[at] = 0.0, 0 if starts_on else 1
            while flips[at] <= t:
                last = max(last, flips[at])
                draws[at] += 1
                rate = rate_off if draws[at] & 1 else rate_on
                flips[at] -= math.log(chance(key, np.uint64(edge), np.uint64(draws[at]))) / rate
            following = min(following, flips[at])
            ranks[lane * capacity + count] = edge
            count += draws[at] & 1
        counts[lane] = count
        note_switches(clock, lane, lanes, last, following)
    bound_step(control, clock[c.LAST], clock[c.NEXT])
