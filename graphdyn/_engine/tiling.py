"""Making several passes over a large run's nodes while they are in the cache.

A pass that reads a node's neighbours must wait for the pass before it to have reached them, and the
pass after it must not overwrite them too soon. Where neighbours have nearby positions, as in a lattice,
it is enough for each pass to lag a little behind the last. A stretch of nodes can then go through all
the passes on its own, losing that lag at either end; the wedges between stretches are filled in afterwards.
"""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from .calls import Call, OverNodes, Program
from .kernels.team import run_tiles

_TILE = 16  # grains


class Pass(NamedTuple):
    """A call over the nodes, with how many grains it lags behind the first of its group."""

    call: Call
    loop: OverNodes
    lag: int


def grouped(calls: Iterable[Call], most_lag: int) -> Iterator[list[Pass] | Call]:
    """Yield the calls in order, with those that can be tiled together as lists."""
    group, lag, before = list[Pass](), 0, 0
    for reads_far, alike in itertools.groupby(
        calls, lambda call: call.loop.reach > 0 if isinstance(call.loop, OverNodes) else None
    ):
        run = list(alike)
        loops = [call.loop for call in run if isinstance(call.loop, OverNodes)]
        reach = max((loop.reach for loop in loops), default=0)
        lag, before = lag + before + reach if group else 0, reach
        if group and (reads_far is None or lag > most_lag):
            yield group
            group, lag = [], 0
        if reads_far is None:
            yield from run
        else:
            group += [Pass(call, loop, lag) for call, loop in zip(run, loops, strict=True)]
    if group:
        yield group


def stretch(group: list[Pass], begin: int, end: int) -> Program:
    """Return the program that does all that it can between two grains."""
    table = np.array([(lag, loop.per_grain, loop.iterations) for _, loop, lag in group]).ravel()
    calls = Program(each.call for each in group)  # a copy of its own, since the kernel writes bounds into it
    return Program([Call(run_tiles, calls, table, begin, end, _TILE, group[-1].lag)])


def wedge(group: list[Pass], before: int, after: int) -> Program:
    """Return the program that fills in between the stretch that ends at one grain and that which follows."""
    return Program(
        call.between(first * loop.per_grain, min(last * loop.per_grain, loop.iterations))
        for call, loop, lag in group
        for first, last in [(before - lag, before), (after, after + lag)]
        if lag
    )
