"""Weighing a step's errors against atol * scale + rtol * size.

A scale is a size over 0.001, and at most 1. Without it nothing would hold a variable in tiny units to any
accuracy. The size that counts depends on the variable's kind, which `step_control.growth` finds.

The state is cut into pieces, each of one variable: its row, its first and last vector, and how many of that
variable's come before.
"""

import math
from typing import NamedTuple

import numpy as np

from ..runtime import control as c
from ..runtime.programs import run
from ..simd.elementary import largest_of_run, maximum, minimum, uniform
from ..simd.lanes import (
    WIDTH,
    Calls,
    Numbers,
    Vector,
    Vectors,
    absolute,
    any_lane,
    as_number,
    fma,
    inlined,
    lane_numbers,
    lane_of,
    splat,
    sqrt,
    to_bits,
    where,
)
from ..simd.randomness import STRIDE, mix

PLAIN = 0  # the most that it has reached at this node, or at any while this one has only begun to leave 0
SEEDED = 1  # the same, but a node counts from far below the others, since a seed can grow
REGROWS = 2  # as early, and then its present size, since it can come back from any depth

# A variable's size is held between LEAST and MOST. An OWN_ATOL that is not 0 is not scaled.
LEAST, MOST, KIND, OWN_ATOL = range(4)
COLUMNS = 4
_WORST, _SQUARES, _LARGEST, _WORST_SCALED = range(4)
PARTIALS = 4

CHUNK = 2048  # vectors, whose errors are added up by one thread
TINY = 1e-300
_PER_SIZE = 1e3
# No scale is below this share of the largest, or each start like t**10 would be followed from 1e-300.
WIDEST_RANGE = 1e-30
_LEAST_SEED = 1e-12  # beside the largest scale; following a front further ahead takes many more steps
_MOST_DILUTION = 8.0
# Squares are rounded to multiples of 2**-16 and capped, so that their sum is exact in any order.
_COARSE, _LARGEST_RATIO = 2.0**36, 2.0**5
_PERTURBATION = 2.0**-41  # so many roundings that it is hardly ever less than one
FADING_IN_A_STEP = 0.35  # faster than a variable that is followed can fall
_SUSPECT = 0.05  # of the tolerance; the controller aims at several times this


class Pieces(NamedTuple):
    """The pieces of a state, with the `PARTIALS` that `weigh` finds for each."""

    table: Numbers
    length: int
    partials: Vectors
    rows: int
    lanes: int


class Scales(NamedTuple):
    """The `COLUMNS` and the scale of each variable, and the peak and the rounding of each number."""

    table: Numbers
    of_rows: Vectors
    peaks: Vectors
    roundings: Vectors


@inlined
def _scale_of(size: Vector) -> Vector:
    return minimum(size * _PER_SIZE, 1.0)


@inlined
def _raise(control: Vectors, cut: Pieces, scales: Vectors, chosen: Vector) -> None:
    pieces, count, partials, rows, lanes = cut
    for piece in range(count):
        row = pieces[4 * piece]
        if any_lane(scales[row] < 1.0):
            reached = _scale_of(largest_of_run(partials[PARTIALS * piece + _LARGEST], lanes))
            scales[row] = where(chosen, maximum(scales[row], reached), scales[row])
    largest = splat(0.0)
    for row in range(rows):
        largest = maximum(largest, scales[row])
    control[c.LEAST_SCALE] = where(largest > 0.0, largest, WIDEST_RANGE) * WIDEST_RANGE


def raise_scales(control: Vectors, cut: Pieces, scales: Vectors) -> None:
    """Take the end of an accepted step into each variable's scale, after `weigh`."""
    accepted, fading = control[c.ACCEPT] > 0.0, control[c.FADING]
    control[c.FADING] = where(accepted, where(fading > 1e-100, fading * FADING_IN_A_STEP, 0.0), fading)
    _raise(control, cut, scales, accepted)


def start_scales(control: Vectors, cut: Pieces, memory: Scales, state: Vectors) -> None:
    """Take the scales of each new run from its start."""
    (pieces, count, partials, rows, _), scales, peaks = cut, memory.of_rows, memory.peaks
    is_new = control[c.LEAST_SCALE] == 0.0
    for row in range(rows):
        scales[row] = where(is_new, 0.0, scales[row])
    for piece in range(count):
        largest = splat(0.0)
        for i in range(pieces[4 * piece + 1], pieces[4 * piece + 2]):
            largest = maximum(largest, absolute(state[i]))
            peaks[i] = where(is_new, _scale_of(absolute(state[i])), peaks[i])
        partials[PARTIALS * piece + _LARGEST] = largest
    _raise(control, cut, scales, is_new)


def weigh(
    first: int,
    last: int,
    control: Vectors,
    cut: Pieces,
    memory: Scales,
    is_probed: int,
    state: Vectors,
    now: Vectors,
    error: Vectors,
    out: Vectors | None,
) -> None:
    """Find each piece's worst error over its tolerance, and the sum of their squares, which keeps any NaN.

    `peaks` holds the scale that each number has reached, or 0 while a front has yet to arrive. If the step
    `is_probed`, scaling takes no tolerance below what the slopes' `roundings` add up to. Any `out` gets each
    absolute tolerance.
    """
    pieces, partials, (table, scales, peaks, roundings) = cut.table, cut.partials, memory
    rtol, h = control[c.RTOL], control[c.H]
    # A jump from a tiny state can be crossed only at the full atol.
    at_jump, heeds_rounding = h <= 1e-10 * control[c.T], control[c.SUSPECT] > 0.0
    for piece in range(first, last):
        row, begin, end = pieces[4 * piece], pieces[4 * piece + 1], pieces[4 * piece + 2]
        least, most = splat(table[COLUMNS * row + LEAST]), splat(table[COLUMNS * row + MOST])
        kind, own_atol = table[COLUMNS * row + KIND], table[COLUMNS * row + OWN_ATOL]
        atol = splat(own_atol) if own_atol else control[c.ATOL]
        shared = maximum(scales[row], control[c.LEAST_SCALE])
        arrival = shared * (1.0 if kind == PLAIN else _LEAST_SEED)
        regrown = 1 / _PER_SIZE if kind == REGROWS else 0.0
        worst = squares = largest = worst_scaled = splat(0.0)
        for i in range(begin, end):
            before, after, peak = absolute(state[i]), absolute(now[i]), peaks[i]
            size, tolerance = minimum(maximum(maximum(after, before), least), most), atol
            largest, scale = maximum(largest, after), splat(1.0)
            if own_atol == 0 and any_lane((peak < 1.0) | (size < regrown)):
                own, reached = _scale_of(size), _scale_of(before)
                peaks[i] = peak = where((peak > 0.0) | (reached >= arrival), maximum(peak, reached), 0.0)
                here = own if kind == REGROWS else maximum(maximum(own, peak), control[c.LEAST_SCALE])
                scale = where(peak > 0.0, here, maximum(own, arrival))
                tolerance = where(at_jump, atol, maximum(atol * scale, TINY))
                if is_probed:
                    rounding = where(heeds_rounding, minimum(roundings[i] * h, atol), 0.0)
                    tolerance = maximum(tolerance, rounding)
            if out is not None:
                out[i] = tolerance
            ratio = absolute(error[i]) / fma(size, rtol, tolerance)
            worst, capped = maximum(worst, ratio), minimum(ratio, _LARGEST_RATIO)
            worst_scaled = maximum(worst_scaled, where(scale < 1.0, ratio, 0.0))
            squares += fma(capped, capped, _COARSE) - _COARSE
        at = PARTIALS * piece
        partials[at + _WORST], partials[at + _SQUARES] = worst, squares
        partials[at + _LARGEST], partials[at + _WORST_SCALED] = largest, worst_scaled


def perturb(first: int, last: int, control: Vectors, cut: Pieces, perturbed: Vectors, state: Vectors) -> None:
    """Change the last digits of each number at random, in a way that does not depend on the layout."""
    pieces, lanes = cut.table, cut.lanes
    per_vector, salt = WIDTH // lanes, mix(to_bits(control[c.H]))
    for piece in range(first, last):
        row, begin, done = pieces[4 * piece], pieces[4 * piece + 1], pieces[4 * piece + 3]
        for i in range(begin, pieces[4 * piece + 2]):
            node = lane_numbers() * np.uint64(lanes == 1) + np.uint64((done + i - begin) * per_vector)
            word = mix(to_bits(state[i]) + salt + (node + np.uint64(row << 32)) * STRIDE)
            perturbed[i] = fma(state[i], (uniform(word, 32) - 0.5) * _PERTURBATION, state[i])


def measure_roundings(
    first: int, last: int, control: Vectors, cut: Pieces, memory: Scales, probed: Vectors, slope: Vectors
) -> None:
    """Find how far each slope is from the one at the perturbed state, which `probed` holds times the step.

    Rounding may by chance give no difference at all, so the largest so far is kept. In a dip, that fades.
    """
    pieces, table, roundings = cut.table, memory.table, memory.roundings
    per_step, fading = 1.0 / control[c.H], control[c.FADING]
    for piece in range(first, last):
        kept = fading if table[COLUMNS * pieces[4 * piece] + KIND] == REGROWS else splat(1.0)
        for i in range(pieces[4 * piece + 1], pieces[4 * piece + 2]):
            found = maximum(
                where(fading > 0.0, roundings[i] * kept, 0.0), absolute(probed[i] * per_step - slope[i])
            )
            roundings[i] = where(control[c.SUSPECT] > 0.0, minimum(found, 1e300), roundings[i])


def accept_if_accurate(control: Vectors, cut: Pieces, again: Calls, components: int) -> None:
    """Judge a controlled step by the root mean square of its errors, after `weigh`.

    A large network would dilute one node's error, so the worst one is bounded too. A tiny variable may be
    nothing but the rounding of larger ones, so where one limits the step, `again` probes and weighs anew.
    """
    count, partials, lanes = cut.length, cut.partials, cut.lanes
    running, worst = control[c.STATUS] == c.RUNNING, splat(0.0)
    for piece in range(count):
        worst = maximum(worst, partials[PARTIALS * piece + _WORST_SCALED])
    if any_lane(running & (worst > _SUSPECT)):
        is_suspect = largest_of_run(worst, lanes) > _SUSPECT
        control[c.SUSPECT] = as_number(is_suspect)
        run(again)
        control[c.FADING] = where(is_suspect, 1.0, control[c.FADING])
    worst = squares = largest = splat(0.0)
    for at in range(0, PARTIALS * count, PARTIALS):
        worst, largest = maximum(worst, partials[at + _WORST]), maximum(largest, partials[at + _LARGEST])
        squares += partials[at + _SQUARES]
    worst = largest_of_run(where((squares + largest) * 0.0 == 0.0, worst, math.inf), lanes)
    if lanes == 1:
        sums, squares = squares, splat(0.0)
        for lane in range(WIDTH):
            squares += lane_of(sums, lane)
    worst = maximum(worst / min(math.sqrt(components), _MOST_DILUTION), sqrt(squares / float(components)))
    control[c.ERROR] = worst
    control[c.ACCEPT] = as_number(running & (worst <= 1.0))
