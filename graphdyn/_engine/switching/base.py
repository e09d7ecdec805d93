"""What the engine needs of a kind of switching layer: a list of the pieces that are on.

A piece is an edge, unless the layer lists its own, such as contacts. Its rank is its place in that list.
"""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from ... import _checks
from ..runtime import control as c
from ..runtime.calls import Call
from ..runtime.clock import lower_barrier
from ..simd.elementary import maximum
from ..simd.lanes import (
    WIDTH,
    Numbers,
    Vector,
    Vectors,
    as_number,
    flat,
    floor,
    from_bits,
    inlined,
    invert,
    to_bits,
)
from ..simd.randomness import STRIDE, draw, mix


@inlined
def bound_step(control: Vectors, last: Vector, following: Vector) -> None:
    """Take note of a layer's switches on either side of now."""
    lower_barrier(control, following)
    control[c.ANCHOR] = maximum(control[c.ANCHOR], last)


def tick(control: Vectors, clock: Vectors) -> None:
    """Find a layer's interval, its random stream and the switches on either side of now."""
    tau = clock[c.TAU]
    interval = floor(control[c.T] * (1 + c.SAME_TIME) / tau)
    clock[c.CHANGED] = as_number(invert(interval == clock[c.INTERVAL]))
    clock[c.INTERVAL] = interval
    clock[c.STREAM] = from_bits(mix(to_bits(clock[c.KEY]) + to_bits(interval + 2.0**52) * STRIDE))
    bound_step(control, interval * tau, (interval + 1.0) * tau)


@inlined
def note_switches(clock: Vectors, lane: int, lanes: int, last: float, following: float) -> None:
    """Note a lane's switches on either side of now."""
    cells = flat(clock)
    for column in range(lane, lane + WIDTH // lanes):
        cells[c.LAST * WIDTH + column], cells[c.NEXT * WIDTH + column] = last, following
        cells[c.CHANGED * WIDTH + column], cells[c.INTERVAL * WIDTH + column] = 1.0, 0.0


_SWITCHING_STREAM = 1


class Ranks(NamedTuple):
    """Room for the ranks of the pieces that are on: `capacity` for each lane, of which `counts` are used."""

    ranks: Numbers
    counts: Numbers
    capacity: int
    lanes: int


class Switching(ABC):
    """One switching layer's rule. Its state in a run is in the layer's `clock`, some rows of `control`."""

    has_intervals = False  # whether it switches only at multiples of the layer's tau
    takes_unlisted = False  # whether it needs no more of a graph than its count of edges
    draws_masks = False  # whether it has `mask_calls`

    def __init__(self, layer: Any) -> None:
        self.layer, self.edges = layer, layer.graph.number_of_edges

    @property
    def most_on(self) -> int:
        """How many pieces can be on at one time."""
        return self.edges

    def fill_clock(self, rows: np.ndarray) -> None:  # noqa: B027
        """Write what may differ between runs that share a batch."""

    @abstractmethod
    def rank_calls(self, control: np.ndarray, clock: np.ndarray, on: Ranks) -> list[Call]:
        """Return the calls that list the pieces that are on now, note any change, and bound the step."""

    def mask_calls(self, control: np.ndarray, clock: np.ndarray, lanes: int) -> tuple[np.ndarray, list[Call]]:
        """Return a bit for each edge in each lane, and the calls that set it in place of listing ranks."""
        raise NotImplementedError

    def contacts(self, key: np.ndarray, end: float) -> tuple[np.ndarray, ...]:
        """Return the edges, starts and ends of a run's contacts up to a time, unless it `has_intervals`."""
        raise NotImplementedError


def check_table_fits(rows: float) -> None:
    """Refuse a table of active edges that the machine cannot hold."""
    _checks.fits_in_memory(
        100 * rows, "The table of active edges", "Take it from the short runs of gd.stream."
    )


def layer_keys(seeds: np.ndarray, position: int) -> np.ndarray:
    """Return the key of a layer's switching in each run, as the bits of a float."""
    return draw(draw(seeds, _SWITCHING_STREAM), position).view(np.float64)
