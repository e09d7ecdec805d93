"""Moving runs into lanes, and their samples out."""

import math

from ..simd.lanes import (
    WIDTH,
    Calls,
    Numbers,
    Vectors,
    any_lane,
    as_number,
    flat,
    inlined,
    invert,
    lane_of,
    where,
)
from . import control as c
from .programs import address, pointer, run
from .records import Interpolant, Segments, term_weight

# `addresses` says where the present batch keeps its arrays, so that a stepper can serve one after another.
SETTINGS, STARTS, CONSTANTS, SAMPLES, WINDOW, RUNS, NEXT_RUN = range(7)
TO, FROM, COUNT = range(7, 10)  # the row that `copy_pieces` is to copy
ADDRESSES_SIZE = 10
PIECES = 16


def copy_pieces(first: int, last: int, addresses: Numbers) -> None:
    """Copy some of the `PIECES` of a large run's row, so that threads share the wait for memory."""
    copy, original = pointer(addresses[TO], "float64"), pointer(addresses[FROM], "float64")
    for k in range(addresses[COUNT] * first // PIECES, addresses[COUNT] * last // PIECES):
        copy[k] = original[k]


@inlined
def _copy_by(copier: Calls, addresses: Numbers, copy: int, original: int, count: int) -> int:
    """Copy numbers from one address to another, if there is a program for it, and return how many."""
    if copier[0] == 0:
        return 0
    addresses[TO], addresses[FROM], addresses[COUNT] = copy, original, count
    run(copier)
    return count


@inlined
def _copy_out(
    addresses: Numbers, copier: Calls, at: int, source: Vectors, segments: Segments, lane: int
) -> None:
    out, numbers = pointer(addresses[SAMPLES], "float64"), flat(source)
    for row in range(segments.variables):
        first, count = segments.table[2 * row] * WIDTH + lane, segments.table[2 * row + 1]
        done = _copy_by(copier, addresses, address(out, at), address(numbers, first), count)
        for k in range(done, count):
            out[at + k] = numbers[first + k * segments.lanes]
        at += count


def refill(
    control: Vectors,
    addresses: Numbers,
    copier: Calls,
    setting_rows: int,
    loaded: Vectors,
    segments: Segments,
    constants: int,
    constant_size: int,
) -> None:
    """Write each ended run's control column back to its settings, and give its lane the next run.

    `segments` says where in `loaded` the rows of a start go, and then those of the per-node constants.
    """
    table, state_rows, state_size, lanes = segments
    cells, numbers, settings = flat(control), flat(loaded), pointer(addresses[SETTINGS], "float64")
    for lane in range(lanes):
        status, ended = cells[c.STATUS * WIDTH + lane], int(cells[c.RUN * WIDTH + lane])
        if status <= c.RUNNING:
            continue
        if status != c.VACANT:
            for row in range(setting_rows):
                settings[ended * setting_rows + row] = cells[row * WIDTH + lane]
        # A lane with nothing to do idles on a copy of the last run: zeros could be slow or singular.
        new = min(addresses[NEXT_RUN], addresses[RUNS] - 1)
        status = c.RUNNING if addresses[NEXT_RUN] < addresses[RUNS] else c.IDLE
        addresses[NEXT_RUN] += 1
        for column in range(lane, lane + WIDTH // lanes):
            for row in range(setting_rows):
                cells[row * WIDTH + column] = settings[new * setting_rows + row]
            cells[c.STATUS * WIDTH + column] = status
        if lanes == 1 and status == c.IDLE:  # no step follows, so there is nothing to idle on
            return
        data, at = pointer(addresses[STARTS], "float64"), new * state_size
        for row in range(state_rows + constants):
            if row == state_rows:
                data, at = pointer(addresses[CONSTANTS], "float64"), new * constant_size
            first, count = table[2 * row] * WIDTH + lane, table[2 * row + 1]
            done = _copy_by(copier, addresses, address(numbers, first), address(data, at), count)
            for k in range(done, (count * lanes + WIDTH - 1) // WIDTH * WIDTH // lanes):
                numbers[first + k * lanes] = data[at + min(k, count - 1)]
            at += count


def record(
    control: Vectors,
    addresses: Numbers,
    copier: Calls,
    now: Vectors,
    between: Vectors,
    interpolate: Calls,
    weights: Vectors,
    interpolant: Interpolant,
    segments: Segments,
) -> None:
    """Write out the samples that the accepted step covers. `interpolate` fills `between` from `weights`."""
    while True:
        due = (control[c.ACCEPT] > 0.0) & (control[c.NEXT_SAMPLE] <= control[c.T_NEXT] * (1 + c.SAME_TIME))
        if not any_lane(due):
            return
        # A run that must pause within the step takes it back, and will try the same step again.
        paused = due & (control[c.RECORDED] >= control[c.LIMIT])
        control[c.ACCEPT] = where(paused, 0.0, control[c.ACCEPT])
        due &= invert(paused)
        inside = due & (control[c.NEXT_SAMPLE] < control[c.T_NEXT] * (1 - c.SAME_TIME))
        if any_lane(inside):
            fraction = where(inside, (control[c.NEXT_SAMPLE] - control[c.T]) / control[c.H], 0.0)
            for term in range(interpolant.terms):
                weights[term] = term_weight(interpolant, term, fraction)
            control[c.INSIDE] = as_number(inside)
            run(interpolate)
        slots = control[c.RUN] * addresses[WINDOW] + control[c.RECORDED] - control[c.OFFSET]
        for lane in range(segments.lanes):
            if lane_of(as_number(due), lane) > 0.0:
                source = between if lane_of(as_number(inside), lane) > 0.0 else now
                at = int(lane_of(slots, lane)) * segments.size
                _copy_out(addresses, copier, at, source, segments, lane)
        recorded = control[c.RECORDED] + as_number(due)
        left = control[c.SAMPLES] - recorded
        inner = recorded * control[c.SPACING] + control[c.FIRST_SAMPLE]
        control[c.RECORDED] = recorded
        control[c.NEXT_SAMPLE] = where(left > 1.0, inner, where(left == 1.0, control[c.T_END], math.inf))
