"""The past of a run, for links with delay: a ring of steps, each with its polynomial.

All lanes write the same slot, and one whose step was not accepted writes a step of length zero.
The ring is reached through `header`, so that Python can enlarge it between slices.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ... import _checks
from ..runtime import control as c
from ..runtime.buffers import vectors
from ..runtime.calls import Call
from ..runtime.clock import lower_barrier
from ..runtime.programs import pointer
from ..runtime.records import Interpolant, term_rise
from ..simd.lanes import WIDTH, Numbers, Vectors, any_lane, flat, floor, fma, inlined, lane_of, splat, where

ENDS, POLYNOMIALS, CAPACITY, HEAD = range(4)  # the header
POWERS = 5
_KINKS = 4  # the start's jump in slope comes back at each multiple of the delay, one order smoother


class Ring(NamedTuple):
    """The ring: its header, each lane's oldest slot, and how many variables and vectors a slot keeps."""

    header: Numbers
    oldest: Numbers
    kept: int
    blocks: int
    lanes: int


def remember(
    control: Vectors, remaining: Numbers, ring: Ring, rows: Numbers, interpolant: Interpolant
) -> None:
    """Add the step just accepted, forget what no delay reaches, and end the slice if the ring is full."""
    header, oldest, kept, blocks, lanes = ring
    accepted = control[c.ACCEPT] > 0.0
    pausing = (control[c.STATUS] == c.RUNNING) & (control[c.RECORDED] >= control[c.LIMIT])
    if not any_lane(accepted | pausing):  # a step taken back for a pause still holds the last samples
        return
    ends, polynomials = pointer(header[ENDS], "float:8"), pointer(header[POLYNOMIALS], "float:8")
    head, mask = header[HEAD], header[CAPACITY] - 1
    ends[head & mask] = where(accepted, control[c.T_NEXT], ends[(head - 1) & mask])
    header[HEAD] = head + 1
    for k in range(kept):
        to, first = ((head & mask) * kept + k) * POWERS * blocks, rows[k] * blocks
        for i in range(blocks):
            polynomials[to + i] = interpolant.state[first + i]
            for power in range(POWERS - 1):
                total = splat(0.0)
                for term in range(interpolant.terms if power < interpolant.degree else 0):
                    rise = term_rise(control, interpolant, term, first + i)
                    total = fma(rise, interpolant.coefficients[term * interpolant.degree + power], total)
                polynomials[to + (power + 1) * blocks + i] = total
    for lane in range(lanes):
        if lane_of(control[c.ACCEPT], lane) > 0.0:
            reach = lane_of(control[c.T] * (1 - c.SAME_TIME) - control[c.LONGEST_DELAY] * 1.001, lane)
            while flat(ends)[((oldest[lane] + 1) & mask) * WIDTH + lane] < reach:
                oldest[lane] += 1
        if head + 1 - oldest[lane] > mask:
            remaining[0] = 0


@inlined
def _ago(control: Vectors, lane: int, delay: float) -> float:
    """Return the time one delay back. The history may jump to x0 at 0, so there take the step's own side."""
    t = lane_of(control[c.STAGE_TIME], lane)
    if abs(t - delay) > c.SAME_TIME * t:
        return t - delay
    return 1e-300 if t == lane_of(control[c.T], lane) else 0.0


@inlined
def _locate(header: Numbers, oldest: int, slot: int, lane: int, t: float) -> tuple[int, float]:
    """Return the slot whose step holds a time, searching from the last one found, and the fraction of it."""
    ends, mask = pointer(header[ENDS], "float64"), header[CAPACITY] - 1
    slot = max(slot, oldest + 1)
    t = min(t, ends[((header[HEAD] - 1) & mask) * WIDTH + lane])
    while ends[(slot & mask) * WIDTH + lane] < t:
        slot += 1
    while slot > oldest + 1 and ends[((slot - 1) & mask) * WIDTH + lane] >= t:
        slot -= 1
    begin = ends[((slot - 1) & mask) * WIDTH + lane]
    return slot, (t - begin) / (ends[(slot & mask) * WIDTH + lane] - begin)


@inlined
def _value(numbers: Numbers, at: int, pitch: int, fraction: float) -> float:
    total = numbers[at + (POWERS - 1) * pitch]
    for power in range(POWERS - 2, -1, -1):
        total = fma(total, fraction, numbers[at + power * pitch])
    return total


def recall_nodes(control: Vectors, ring: Ring, k: int, slots: Numbers, out: Vectors, clock: Vectors) -> None:
    """Write every node's kept variable k as it was one delay ago."""
    header, oldest, kept, blocks, lanes = ring
    numbers, pitch, results = pointer(header[POLYNOMIALS], "float64"), blocks * WIDTH, flat(out)
    for lane in range(lanes):
        if lane_of(control[c.STATUS], lane) == c.RUNNING:
            then = _ago(control, lane, lane_of(clock[c.DELAY], lane))
            slots[lane], fraction = _locate(header, oldest[lane], slots[lane], lane, then)
            first = ((slots[lane] & (header[CAPACITY] - 1)) * kept + k) * POWERS * pitch
            if lanes == 1:
                polynomials = pointer(header[POLYNOMIALS], "float:8")
                for i in range(blocks):
                    out[i] = _value(polynomials, first // WIDTH + i, blocks, fraction)
            else:
                for i in range(blocks):
                    results[i * WIDTH + lane] = _value(numbers, first + i * WIDTH + lane, pitch, fraction)


def recall_arcs(
    control: Vectors,
    ring: Ring,
    k: int,
    slots: Numbers,
    out: Vectors,
    present: Vectors,
    sources: Numbers,
    delays: Numbers,
    arcs: int,
) -> None:
    """Write each arc's source's kept variable k as it was that arc's delay ago."""
    header, oldest, kept, blocks, lanes = ring
    numbers, pitch, results = pointer(header[POLYNOMIALS], "float64"), blocks * WIDTH, flat(out)
    for lane in range(lanes):
        for arc in range(arcs if lane_of(control[c.STATUS], lane) == c.RUNNING else 0):
            at, source = arc * lanes + lane, sources[arc] * lanes + lane
            if delays[arc] == 0.0:
                results[at] = flat(present)[source]
                continue
            slots[at], fraction = _locate(
                header, oldest[lane], slots[at], lane, _ago(control, lane, delays[arc])
            )
            first = ((slots[at] & (header[CAPACITY] - 1)) * kept + k) * POWERS * pitch
            results[at] = _value(numbers, first + source, pitch, fraction)


def stop_at_kinks(control: Vectors, clock: Vectors) -> None:
    """End a step at each of the first multiples of a layer's delay."""
    passed = floor(control[c.T] * (1 + c.SAME_TIME) / clock[c.DELAY])
    lower_barrier(control, where(passed < _KINKS, (passed + 1.0) * clock[c.DELAY], math.inf))


# A run's past: the times that bound its pieces, and piece x variable x power x node. Each piece is a
# polynomial in the fraction of its length. A variable that no delay reads may be NaN.
Past = tuple[np.ndarray, np.ndarray]


class History:
    """The past of the variables in `rows`, for one run in each lane."""

    def __init__(self, control: np.ndarray, rows: Sequence[int], blocks: int, lanes: int) -> None:
        self._control, self._rows, self._blocks, self._lanes = control, np.array(rows), blocks, lanes
        self._header, self._oldest = np.zeros(4, np.int64), np.zeros(lanes, np.int64)
        self._ring = Ring(self._header, self._oldest, len(rows), blocks, lanes)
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

    def remember(self, remaining: np.ndarray, interpolant: Interpolant) -> Call:
        """Return the call that stores an accepted step."""
        if interpolant.degree >= POWERS:
            raise NotImplementedError(f"The ring keeps polynomials of degree up to {POWERS - 1}.")
        return Call(
            remember,
            control=self._control,
            remaining=remaining,
            ring=self._ring,
            rows=self._rows,
            interpolant=interpolant,
        )

    def _reading(self, row: int, cursors: int) -> dict[str, Any]:
        slots = np.zeros(cursors * self._lanes, np.int64)
        return {
            "control": self._control,
            "ring": self._ring,
            "k": self._rows.tolist().index(row),
            "slots": slots,
        }

    def recall_nodes(self, row: int, out: np.ndarray, clock: np.ndarray) -> Call:
        """Return the call that reads a variable at every node, under a layer's one delay."""
        return Call(recall_nodes, **self._reading(row, 1), out=out, clock=clock)

    def recall_arcs(
        self, row: int, out: np.ndarray, now: np.ndarray, sources: np.ndarray, delays: np.ndarray
    ) -> Call:
        """Return the call that reads a variable at every arc's source, under that arc's delay."""
        arcs = {"sources": sources, "delays": delays, "arcs": len(delays)}
        return Call(recall_arcs, **self._reading(row, len(delays)), out=out, present=now, **arcs)
