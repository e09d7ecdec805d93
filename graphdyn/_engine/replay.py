"""Regenerating from a run's seed which edges were on. Nodes are given by their positions."""

import numpy as np

from .. import _checks
from .._system.layers import Blinking
from .._system.timed_layers import Markov, Periodic, Scheduled
from .calls import Call, Program, vectors
from .kernels import control as c
from .kernels import programs
from .kernels.lanes import WIDTH
from .kernels.timed import chance
from .problem import Problem
from .switching import Switcher, layer_keys


def _check_size(rows: float) -> None:
    _checks.fits_in_memory(
        100 * rows, "The table of active edges", "Take it from the short runs of gd.stream."
    )


def by_interval(problem: Problem, position: int, seed: int, intervals: range) -> np.ndarray:
    """Return the rows interval, source and target for a blinking or periodic layer."""
    wiring, layer = problem.wirings[position], problem.system.layers[position]
    assert isinstance(layer, Blinking | Periodic)
    _check_size((wiring.edges * layer.p if isinstance(layer, Blinking) else wiring.capacity) * len(intervals))
    control = vectors(c.ROWS + len(problem.settings))
    control[c.ROWS :] = problem.settings[:, None]
    clock = control[problem.clock_rows[position] :]
    clock[c.KEY] = layer_keys(np.array([seed], np.uint64), position)
    switcher = Switcher(wiring, control, clock, WIDTH)
    on = switcher.add_list(wiring.capacity, spare=problem.nodes * WIDTH)
    redraw = Call(programs.run, Program(switcher.calls)).callable()
    parts = [np.empty((3, 0), np.int64)]
    for first in intervals[::WIDTH]:
        numbers = first + np.arange(WIDTH)  # a lane for each interval
        control[c.T] = (numbers + 0.5) * layer.tau
        redraw()
        sources, targets = (
            ends[: on.length[0] : wiring.ways].T // WIDTH for ends in (on.sources, on.targets)
        )
        used = (targets < problem.nodes) & (numbers < intervals.stop)[:, None]
        parts.append(np.stack([np.repeat(numbers, used.sum(axis=1)), sources[used], targets[used]]))
    return np.concatenate(parts, axis=1)


def _markov_contacts(layer: Markov, key: np.ndarray, end: float) -> tuple[np.ndarray, ...]:
    """Repeat the draws of `kernels.timed.rank_markov`, for all edges at once."""
    _check_size(end / layer.dwell)
    edges = np.arange(layer.graph.number_of_edges, dtype=np.uint64)
    starts_on = chance(key, edges, np.zeros(1, np.uint64)) * (layer.rate_on + layer.rate_off) < layer.rate_on
    draws, flips, parts = (
        (~starts_on).astype(np.uint64),
        np.zeros(len(edges)),
        [(edges[:0], np.empty(0), np.empty(0))],
    )
    while len(edges):
        draws = draws + 1
        is_on = draws % 2 == 1
        later = flips - np.log(chance(key, edges, draws)) / np.where(is_on, layer.rate_off, layer.rate_on)
        parts.append((edges[is_on], flips[is_on], later[is_on]))
        edges, draws, flips = (each[later < end] for each in (edges, draws, later))
    return tuple(map(np.concatenate, zip(*parts, strict=True)))


def contacts(problem: Problem, position: int, seed: int, begin: float, end: float) -> tuple[np.ndarray, ...]:
    """Return the sources, targets, starts and ends of a Markov or scheduled layer between two times."""
    wiring, layer = problem.wirings[position], problem.system.layers[position]
    if isinstance(layer, Markov):
        edges, starts, ends = _markov_contacts(
            layer, layer_keys(np.array([seed], np.uint64), position).view(np.uint64), end
        )
    else:
        assert isinstance(layer, Scheduled)
        edges, starts, ends = layer.edges, layer.starts, layer.ends
    order = np.flatnonzero((ends > begin) & (starts < end))
    order = order[np.argsort(starts[order], kind="stable")]
    sources, targets = (each[:: wiring.ways][edges[order]] for each in wiring.ends())
    return sources, targets, np.maximum(starts[order], begin), np.minimum(ends[order], end)
