"""The past of a run, for links with delay: a ring of steps, each with its polynomial.

All lanes write the same slot, and one whose step was not accepted writes a step of length zero.
The ring is reached through `header`, so that Python can enlarge it between slices.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ... import _checks
from ..runtime import control as c
from ..runtime.buffers import vectors
from ..runtime.calls import Call
from ..runtime.clock import lower_barrier
from ..runtime.programs import pointer
from ..runtime.records import Interpolant, term_rise
from ..simd.lanes import (
    WIDTH,
    Numbers,
    Vector,
    Vectors,
    any_lane,
    flat,
    floor,
    fma,
    inlined,
    lane_of,
    splat,
    where,
)
from .stepping import Stepping

ENDS, POLYNOMIALS, CAPACITY, HEAD = range(4)  # the header
POWERS = 5
JUST_AFTER = 1e-300  # a time in the first step, where 0 is the history's end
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
    return JUST_AFTER if t == lane_of(control[c.T], lane) else 0.0


@inlined
def end_of(ring: Ring, lane: int, slot: int) -> float:
    """Return when a slot's step ends."""
    return pointer(ring.header[ENDS], "float64")[(slot & (ring.header[CAPACITY] - 1)) * WIDTH + lane]


@inlined
def newest(ring: Ring, lane: int) -> float:
    """Return the last time that a lane remembers."""
    return end_of(ring, lane, ring.header[HEAD] - 1)


@inlined
def locate(ring: Ring, lane: int, slot: int, t: float) -> int:
    """Return the slot whose step holds a time. It is found at once if it is the one given, or the next."""
    low, high = ring.oldest[lane] + 1, ring.header[HEAD] - 1
    slot = min(max(slot, low), high)
    if end_of(ring, lane, slot) < t:
        low = slot = min(slot + 1, high)
        if end_of(ring, lane, slot) >= t:
            return slot
    elif end_of(ring, lane, slot - 1) < t:
        return slot
    else:
        high = slot
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if end_of(ring, lane, middle) < t else (low, middle)
    return low


@inlined
def _slot_and_fraction(ring: Ring, lane: int, slot: int, t: float) -> tuple[int, float]:
    t = min(t, newest(ring, lane))
    slot = locate(ring, lane, slot, t)
    begin = end_of(ring, lane, slot - 1)
    return slot, (t - begin) / (end_of(ring, lane, slot) - begin)


@inlined
def first_number(ring: Ring, slot: int, k: int) -> int:
    """Return where a slot's polynomials of kept variable k start, among the plain numbers."""
    return ((slot & (ring.header[CAPACITY] - 1)) * ring.kept + k) * POWERS * ring.blocks * WIDTH


@inlined
def value_at(numbers: Numbers, at: int, pitch: int, fraction: Vector) -> Vector:
    """Return a step's polynomial at a fraction of it. Either may be a vector."""
    total = fma(numbers[at + (POWERS - 1) * pitch], fraction, numbers[at + (POWERS - 2) * pitch])
    for power in range(POWERS - 3, -1, -1):
        total = fma(total, fraction, numbers[at + power * pitch])
    return total


def recall_nodes(control: Vectors, ring: Ring, k: int, slots: Numbers, out: Vectors, clock: Vectors) -> None:
    """Write every node's kept variable k as it was one delay ago."""
    header, _, _, blocks, lanes = ring
    numbers, pitch, results = pointer(header[POLYNOMIALS], "float64"), blocks * WIDTH, flat(out)
    for lane in range(lanes):
        if lane_of(control[c.STATUS], lane) == c.RUNNING:
            then = _ago(control, lane, lane_of(clock[c.DELAY], lane))
            slots[lane], fraction = _slot_and_fraction(ring, lane, slots[lane], then)
            first = first_number(ring, slots[lane], k)
            if lanes == 1:
                polynomials = pointer(header[POLYNOMIALS], "float:8")
                for i in range(blocks):
                    out[i] = value_at(polynomials, first // WIDTH + i, blocks, fraction)
            else:
                for i in range(blocks):
                    results[i * WIDTH + lane] = value_at(numbers, first + i * WIDTH + lane, pitch, fraction)


def recall_arcs(
    control: Vectors,
    ring: Ring,
    k: int,
    out: Vectors,
    present: Vectors,
    order: Numbers,
    sources: Numbers,
    delays: Numbers,
    arcs: int,
) -> None:
    """Write each arc's source's kept variable k as it was that arc's delay ago.

    The arcs come in an `order` of falling delays, so the past is read from one end to the other.
    """
    numbers, results, lanes = pointer(ring.header[POLYNOMIALS], "float64"), flat(out), ring.lanes
    for lane in range(lanes):
        slot, first, begin, end, last = 0, 0, 0.0, -math.inf, newest(ring, lane)
        for i in range(arcs if lane_of(control[c.STATUS], lane) == c.RUNNING else 0):
            at, source = order[i] * lanes + lane, sources[i] * lanes + lane
            if delays[i] == 0.0:
                results[at] = flat(present)[source]
                continue
            then = min(_ago(control, lane, delays[i]), last)
            if then > end:
                slot = locate(ring, lane, slot, then)
                first = first_number(ring, slot, k)
                begin, end = end_of(ring, lane, slot - 1), end_of(ring, lane, slot)
            results[at] = value_at(
                numbers, first + source, ring.blocks * WIDTH, (then - begin) / (end - begin)
            )


def stop_at_kinks(control: Vectors, clock: Vectors) -> None:
    """End a step at each of the first multiples of a layer's delay."""
    passed = floor(control[c.T] * (1 + c.SAME_TIME) / clock[c.DELAY])
    lower_barrier(control, where(passed < _KINKS, (passed + 1.0) * clock[c.DELAY], math.inf))


# A run's past: the times that bound its pieces, and piece x variable x power x node. Each piece is a
# polynomial in the fraction of its length. A variable that no delay reads may be NaN.
Past = tuple[np.ndarray, np.ndarray]


class History:
    """The past of the variables in `rows`, for one run in each lane."""

    def __init__(
        self, control: np.ndarray, rows: Sequence[int], blocks: int, lanes: int, stepping: Stepping
    ) -> None:
        self.stepping = stepping
        self._control, self._rows, self._blocks, self._lanes = control, np.array(rows), blocks, lanes
        self._header, self._oldest = np.zeros(4, np.int64), np.zeros(lanes, np.int64)
        self.ring = Ring(self._header, self._oldest, len(rows), blocks, lanes)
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
        self._allocate(1 << (head + max(self.stepping.kept_steps + 2, 32)).bit_length())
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
        polynomials = kept = self._polynomials[..., :nodes, lane][slots[1:]]
        if len(self._rows) < variables:
            polynomials = np.full((len(kept), variables, POWERS, nodes), np.nan)
            polynomials[:, self._rows] = kept
        return ends[has_length], polynomials

    def remember(self, remaining: np.ndarray, interpolant: Interpolant) -> Call:
        """Return the call that stores an accepted step."""
        if interpolant.degree >= POWERS:
            raise NotImplementedError(f"The ring keeps polynomials of degree up to {POWERS - 1}.")
        return Call(
            remember,
            control=self._control,
            remaining=remaining,
            ring=self.ring,
            rows=self._rows,
            interpolant=interpolant,
        )

    def place(self, row: int) -> int:
        """Return which of the kept variables a row is."""
        return self._rows.tolist().index(row)

    def recall_nodes(self, row: int, out: np.ndarray, clock: np.ndarray) -> Call:
        """Return the call that reads a variable at every node, under a layer's one delay."""
        reading = dict(control=self._control, ring=self.ring, k=self.place(row))
        return Call(recall_nodes, **reading, slots=np.zeros(self._lanes, np.int64), out=out, clock=clock)

    def recall_arcs(self, row: int, out: np.ndarray, now: np.ndarray, arcs: Mapping[str, Any]) -> Call:
        """Return the call that reads a variable at the source of each of `falling_delays`."""
        reading = dict(control=self._control, ring=self.ring, k=self.place(row))
        return Call(recall_arcs, **reading, out=out, present=now, **arcs)


def falling_delays(sources: np.ndarray, delays: np.ndarray) -> dict[str, Any]:
    """Return a layer's arcs as `recall_arcs` takes them."""
    order = np.argsort(-delays)
    return {"order": order, "sources": sources[order], "delays": delays[order], "arcs": len(order)}
