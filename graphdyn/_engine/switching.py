"""The calls that draw a blinking layer's edges, and the replay of those draws for a finished run."""

import math
from dataclasses import dataclass

import numpy as np

from .. import _checks
from .calls import Call, Program, vectors
from .kernels import blinking, programs
from .kernels import control as c
from .kernels.lanes import WIDTH
from .kernels.randomness import draw
from .problem import Problem
from .wiring import Wiring

_SWITCHING_STREAM = 1


def layer_keys(seeds: np.ndarray, position: int) -> np.ndarray:
    """Return the key of a layer's switching in each run, as the bits of a float."""
    return draw(draw(seeds, _SWITCHING_STREAM), position).view(np.float64)


def _capacity(edges: int, p: float) -> int:
    """Return room for the edges that are on. By Chernoff's bound, more has a probability below 1e-40."""
    return min(edges, math.ceil(edges * p + 15 * math.sqrt(edges * p) + 100)) + WIDTH


def list_bytes(wiring: Wiring, p: float) -> int:
    """Return the memory that one lane's list of arcs takes."""
    return _capacity(wiring.edges, p) * (8 + 12 * wiring.ways)


@dataclass(frozen=True)
class ArcList:
    """Arcs as the kernels read them: `length[0]` rows of sources, targets and arc numbers."""

    length: np.ndarray
    sources: np.ndarray
    targets: np.ndarray
    arcs: np.ndarray


class Switcher:
    """One blinking layer's buffers, and the `calls` that bring them up to the time in `control`."""

    def __init__(self, wiring: Wiring, control: np.ndarray, clock: np.ndarray, lanes: int) -> None:
        self._wiring, self._clock, self._lanes = wiring, clock, lanes
        self.calls = [Call(blinking.tick, control, clock)]
        if wiring.draws_masks:
            self.masks = vectors(-(-wiring.edges // 64), np.uint64, lanes)
            rows = (clock[row : row + 1].reshape(-1, lanes) for row in (c.CHANGED, c.STREAM, c.P_DIGITS))
            self.calls.append(Call(blinking.draw_masks, self.masks, len(self.masks), *rows))

    def add_list(self, largest_p: float, spare: int) -> ArcList:
        """Add the calls that list the arcs that are on. Unused slots have targets from `spare` up."""
        wiring, lanes = self._wiring, self._lanes
        _checks.fits_in_memory(
            list_bytes(wiring, largest_p) * lanes,
            "The list of edges that are on",
            "Lower p or use fewer nodes.",
        )
        capacity = _capacity(wiring.edges, largest_p)
        rows = -(-capacity * wiring.ways * lanes // WIDTH)
        on = ArcList(np.zeros(1, np.int64), *(vectors(rows, np.int32) for _ in range(3)))
        on.targets[:] = spare + np.arange(WIDTH)
        ranks = self._clock, np.empty(capacity * lanes), np.zeros(lanes, np.int64), capacity
        if wiring.draws_masks:
            self.calls.append(Call(blinking.rank_masks, *ranks, wiring.edges, lanes, self.masks.ravel()))
        else:
            self.calls.append(Call(blinking.rank_skips, *ranks, wiring.edges, lanes))
        filled = np.zeros(lanes, np.int64)
        lists = *ranks, on.sources.ravel(), on.targets.ravel(), filled, on.length, wiring.ways, lanes, spare
        if wiring.listed:
            self.calls.append(Call(blinking.list_arcs, *lists, on.arcs.ravel(), *wiring.arcs[:2]))
        else:
            self.calls.append(Call(blinking.list_unlisted_arcs, *lists, wiring.members, *wiring.ranking))
        return on


def replay(problem: Problem, position: int, seed: int, intervals: range) -> np.ndarray:
    """Return the rows interval, source and target of the edges that are on, with nodes as positions."""
    wiring, layer = problem.wirings[position], problem.system.blinking[position]
    size = 100 * wiring.edges * layer.p * len(intervals)
    _checks.fits_in_memory(size, "The table of active edges", "Take it from the short runs of gd.stream.")
    control = vectors(c.ROWS + len(problem.settings))
    control[c.ROWS :] = problem.settings[:, None]
    clock = control[problem.clock_rows[position] :]
    clock[c.KEY] = layer_keys(np.array([seed], np.uint64), position)
    switcher = Switcher(wiring, control, clock, WIDTH)
    on = switcher.add_list(layer.p, spare=problem.nodes * WIDTH)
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
