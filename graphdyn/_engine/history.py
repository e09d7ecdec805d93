"""The ring that holds runs' pasts, and the calls that write and read it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _checks
from .calls import Call, vectors
from .kernels import control as c
from .kernels import history as kernel
from .kernels.history import CAPACITY, ENDS, HEAD, POLYNOMIALS, POWERS
from .kernels.lanes import WIDTH

# A run's past: the times that bound its pieces, and piece x variable x power x node. Each piece is a
# polynomial in the fraction of its length. A variable that no delay reads may be NaN.
Past = tuple[np.ndarray, np.ndarray]


class History:
    """The past of the variables in `rows`, for one run in each lane."""

    def __init__(self, control: np.ndarray, rows: Sequence[int], blocks: int, lanes: int) -> None:
        self._control, self._rows, self._blocks, self._lanes = control, np.array(rows), blocks, lanes
        self._header, self._oldest = np.zeros(4, np.int64), np.zeros(lanes, np.int64)
        self._allocate(2)

    def _allocate(self, capacity: int) -> None:
        size = capacity * len(self._rows) * POWERS * self._blocks
        _checks.fits_in_memory(
            8 * WIDTH * size, "The history of the delayed links", "Use longer steps or a shorter delay."
        )
        self._ends, polynomials = vectors(capacity), vectors(size)
        self._polynomials = polynomials.reshape(capacity, len(self._rows), POWERS, -1, self._lanes)
        self._header[[ENDS, POLYNOMIALS, CAPACITY]] = (
            self._ends.ctypes.data,
            polynomials.ctypes.data,
            capacity,
        )

    def load(self, pasts: Sequence[Past]) -> None:
        """Give each lane its run's past. They all end at the same slot."""
        head = max(len(ends) for ends, _ in pasts)
        self._allocate(1 << (head + 32).bit_length())
        self._header[HEAD], self._oldest[:] = head, np.iinfo(np.int32).max  # lanes without a run hold nothing
        for lane, (ends, polynomials) in enumerate(pasts):
            first = self._oldest[lane] = head - len(ends)
            self._ends[first:head, lane :: self._lanes] = ends[:, None]
            self._polynomials[first + 1 : head, ..., : polynomials.shape[-1], lane] = polynomials[
                :, self._rows
            ]

    def make_room(self) -> None:
        """Double the ring if it is full."""
        capacity, slots = len(self._ends), np.arange(self._oldest.min(), self._header[HEAD])
        if len(slots) >= capacity:
            ends, polynomials = self._ends, self._polynomials
            self._allocate(2 * capacity)
            self._ends[slots % (2 * capacity)] = ends[slots % capacity]
            self._polynomials[slots % (2 * capacity)] = polynomials[slots % capacity]

    def past(self, lane: int, variables: int, nodes: int) -> Past:
        """Return what a lane remembers, with the step within which it has paused."""
        slots = np.arange(self._oldest[lane], self._header[HEAD]) % len(self._ends)
        ends, column = self._ends[slots, lane], self._control[:, lane]
        if column[c.STATUS] == c.RUNNING and column[c.RECORDED] >= column[c.LIMIT]:
            ends[-1] = column[c.T_NEXT]
        has_length = np.diff(ends, prepend=-np.inf) > 0
        slots = slots[has_length]
        polynomials = np.full((len(slots) - 1, variables, POWERS, nodes), np.nan)
        polynomials[:, self._rows] = self._polynomials[..., :nodes, lane][slots[1:]]
        return ends[has_length], polynomials

    def remember(self, remaining: np.ndarray, *interpolant: Any) -> Call:
        """Return the call that stores an accepted step."""
        ring = self._header, self._oldest, self._rows, len(self._rows), self._blocks, self._lanes
        return Call(kernel.remember, self._control, remaining, *ring, *interpolant)

    def _reading(self, row: int, cursors: int) -> tuple[Any, ...]:
        ring = self._header, self._oldest, self._rows.tolist().index(row), len(self._rows)
        return self._control, *ring, self._blocks, self._lanes, np.zeros(cursors * self._lanes, np.int64)

    def recall_nodes(self, row: int, out: np.ndarray, clock: np.ndarray) -> Call:
        """Return the call that reads a variable at every node, under a layer's one delay."""
        return Call(kernel.recall_nodes, *self._reading(row, 1), out, clock)

    def recall_arcs(
        self, row: int, out: np.ndarray, now: np.ndarray, sources: np.ndarray, delays: np.ndarray
    ) -> Call:
        """Return the call that reads a variable at every arc's source, under that arc's delay."""
        return Call(
            kernel.recall_arcs, *self._reading(row, len(delays)), out, now, sources, delays, len(delays)
        )
