"""The edges that are on in scheduled, periodic and Markov layers, as ranks like those of `blinking`."""

import math
from typing import Any

import numpy as np
from numba.extending import register_jitable

from . import control as c
from .blinking import bound_step
from .lanes import WIDTH, Numbers, Vectors, flat, inlined, lane_of, to_bits
from .randomness import STRIDE, mix


@register_jitable
def chance(key: Any, edge: Any, draw: Any) -> Any:
    """Return an edge's n-th uniform number, in NumPy or a kernel. All arguments are unsigned."""
    return ((mix(mix(key + edge * STRIDE) + draw * STRIDE) >> np.uint64(12)) + 0.5) * 2.0**-52


@inlined
def _report(clock: Vectors, lane: int, lanes: int, last: float, following: float) -> None:
    """Note a lane's switches on either side of now."""
    cells = flat(clock)
    for column in range(lane, lane + WIDTH // lanes):
        cells[c.LAST * WIDTH + column], cells[c.NEXT * WIDTH + column] = last, following
        cells[c.CHANGED * WIDTH + column], cells[c.INTERVAL * WIDTH + column] = 1.0, 0.0


def rank_cycle(
    clock: Vectors, ranks: Numbers, counts: Numbers, capacity: int, lanes: int, firsts: Numbers, graphs: int
) -> None:
    """List the pieces of the graph whose turn it is."""
    for lane in range(lanes):
        turn = int(max(lane_of(clock[c.INTERVAL], lane), 0.0)) % graphs
        counts[lane] = firsts[turn + 1] - firsts[turn]
        for k in range(counts[lane]):
            ranks[lane * capacity + k] = firsts[turn] + k


def rank_contacts(
    control: Vectors,
    clock: Vectors,
    ranks: Numbers,
    counts: Numbers,
    capacity: int,
    lanes: int,
    contacts: int,
    starts: Numbers,
    ends: Numbers,
    begun: Numbers,
) -> None:
    """Drop the contacts that have ended and add those that have begun. They are sorted by start."""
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
        _report(
            clock,
            lane,
            lanes,
            last,
            min(following, starts[begun[lane]]) if begun[lane] < contacts else following,
        )
    bound_step(control, clock[c.LAST], clock[c.NEXT])


def rank_markov(
    control: Vectors,
    clock: Vectors,
    ranks: Numbers,
    counts: Numbers,
    capacity: int,
    lanes: int,
    edges: int,
    flips: Numbers,
    draws: Numbers,
) -> None:
    """Flip each edge up to now. Draw 0 gives its first state; it is on while waiting out an odd draw."""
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
        _report(clock, lane, lanes, last, following)
    bound_step(control, clock[c.LAST], clock[c.NEXT])
