"""Making several passes over a large run's nodes while they are in the cache.

A pass that reads a node's neighbours must wait for the pass before it to have reached them, and the
pass after it must not overwrite them too soon. Where neighbours have nearby positions, as in a lattice,
it is enough for each pass to lag a little behind the last. A stretch of nodes can then go through all
the passes on its own, losing that lag at either end; the wedges between stretches are filled in afterwards.
"""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .calls import Call, OverNodes


class Pass(NamedTuple):
    """A call over the nodes, with how many grains it lags behind the first of its group."""

    call: Call
    loop: OverNodes
    lag: int


def _reads_far(call: Call) -> bool | None:
    return call.loop.reach > 0 if isinstance(call.loop, OverNodes) else None


def _side_by_side(calls: Iterable[Call]) -> Iterator[list[Call]]:
    """Yield the calls in lists, within which none reads at other nodes what another writes."""
    for _, alike in itertools.groupby(calls, _reads_far):
        run = []
        for call in alike:
            run.append(call)
            if isinstance(call.loop, OverNodes) and call.loop.ends_stage:
                yield run
                run = []
        if run:
            yield run


def grouped(calls: Iterable[Call], most_lag: int) -> Iterator[list[Pass] | Call]:
    """Yield the calls in order, with those that can be tiled together as lists."""
    group, lag, before = list[Pass](), 0, 0
    for run in _side_by_side(calls):
        loops = [call.loop for call in run if isinstance(call.loop, OverNodes)]
        reach = max((loop.reach for loop in loops), default=0)
        lag, before = lag + max(before, reach) if group else 0, reach
        if group and (not loops or lag > most_lag):
            yield group
            group, lag = [], 0
        if loops:
            group += [Pass(call, loop, lag) for call, loop in zip(run, loops, strict=True)]
        else:
            yield from run
    if group:
        yield group
