"""Regenerating from a run's seed which edges were on. Nodes are given by their positions."""

import numpy as np

from ..problem import Problem
from ..runtime import control as c
from ..runtime.buffers import vectors
from ..runtime.calls import Program
from ..simd.lanes import WIDTH
from .arc_lists import list_active_arcs
from .base import check_table_fits, layer_keys


def by_interval(problem: Problem, position: int, seed: int, intervals: range) -> np.ndarray:
    """Return the rows interval, source and target for a layer that has intervals."""
    wiring, layer = problem.wirings[position], problem.system.layers[position]
    check_table_fits(min(wiring.edges * getattr(layer, "p", 1), wiring.capacity) * len(intervals))
    control = vectors(c.ROWS + len(problem.settings))
    control[c.ROWS :] = problem.settings[:, None]
    clock = control[problem.clock_rows[position] :]
    clock[c.KEY] = layer_keys(np.array([seed], np.uint64), position)
    on, calls = list_active_arcs(wiring, control, clock, WIDTH, wiring.capacity, spare=problem.nodes * WIDTH)
    redraw = Program(calls).callable()
    parts = [np.empty((3, 0), np.int64)]
    for first in intervals[::WIDTH]:
        numbers = first + np.arange(WIDTH)  # a lane for each interval
        control[c.T] = (numbers + 0.5) * layer.dwell
        redraw()
        sources, targets = (
            ends[: on.length[0] : wiring.ways].T // WIDTH for ends in (on.sources, on.targets)
        )
        used = (targets < problem.nodes) & (numbers < intervals.stop)[:, None]
        parts.append(np.stack([np.repeat(numbers, used.sum(axis=1)), sources[used], targets[used]]))
    return np.concatenate(parts, axis=1)


def contacts(problem: Problem, position: int, seed: int, begin: float, end: float) -> tuple[np.ndarray, ...]:
    """Return the sources, targets, starts and ends of any other layer between two times."""
    wiring, key = problem.wirings[position], layer_keys(np.array([seed], np.uint64), position).view(np.uint64)
    assert wiring.switching is not None
    edges, starts, ends = wiring.switching.contacts(key, end)
    order = np.flatnonzero((ends > begin) & (starts < end))
    order = order[np.argsort(starts[order], kind="stable")]
    sources, targets = (each[:: wiring.ways][edges[order]] for each in wiring.ends())
    return sources, targets, np.maximum(starts[order], begin), np.minimum(ends[order], end)
