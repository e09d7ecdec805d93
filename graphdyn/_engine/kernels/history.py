"""The past of a run, for links with delay: a ring of steps, each with its polynomial.

All lanes write the same slot, and one whose step was not accepted writes a step of length zero.
The ring is reached through `header`, so that Python can enlarge it between slices.
"""

import math

from . import control as c
from .lanes import WIDTH, Numbers, Vectors, any_lane, flat, floor, fma, inlined, lane_of, splat, where
from .programs import pointer
from .stepping import lower_barrier
from .traffic import rise_of

ENDS, POLYNOMIALS, CAPACITY, HEAD = range(4)  # the header
POWERS = 5
_KINKS = 4  # the start's jump in slope comes back at each multiple of the delay, one order smoother


def remember(
    control: Vectors,
    remaining: Numbers,
    header: Numbers,
    oldest: Numbers,
    rows: Numbers,
    kept: int,
    blocks: int,
    lanes: int,
    state: Vectors,
    slopes: Vectors,
    offsets: Numbers,
    dense: Numbers,
    terms: int,
    degree: int,
    is_chain: int,
) -> None:
    """Add the step just accepted, forget what no delay reaches, and end the slice if the ring is full."""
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
            polynomials[to + i] = state[first + i]
            for power in range(POWERS - 1):
                total = splat(0.0)
                for term in range(terms if power < degree else 0):
                    rise = rise_of(control, state, slopes, offsets[term], first + i, is_chain)
                    total = fma(rise, dense[term * degree + power], total)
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


def recall_nodes(
    control: Vectors,
    header: Numbers,
    oldest: Numbers,
    k: int,
    kept: int,
    blocks: int,
    lanes: int,
    slots: Numbers,
    out: Vectors,
    clock: Vectors,
) -> None:
    """Write every node's kept variable k as it was one delay ago."""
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
    header: Numbers,
    oldest: Numbers,
    k: int,
    kept: int,
    blocks: int,
    lanes: int,
    slots: Numbers,
    out: Vectors,
    present: Vectors,
    sources: Numbers,
    delays: Numbers,
    arcs: int,
) -> None:
    """Write each arc's source's kept variable k as it was that arc's delay ago."""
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
