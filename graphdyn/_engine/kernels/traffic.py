"""Moving runs into lanes, and their samples out."""

import math

from . import control as c
from .lanes import (
    WIDTH,
    Numbers,
    Vector,
    Vectors,
    any_lane,
    as_number,
    flat,
    inlined,
    invert,
    lane_of,
    splat,
    where,
)
from .programs import address, pointer, run

# The desk says where the present batch keeps its arrays, so that a stepper can serve one after another.
SETTINGS, STARTS, CONSTANTS, SAMPLES, WINDOW, RUNS, NEXT_RUN = range(7)
TO, FROM, COUNT = range(7, 10)  # the row that `copy_pieces` is to copy
DESK_SIZE = 10
PIECES = 16


def copy_pieces(first: int, last: int, desk: Numbers) -> None:
    """Copy some of the `PIECES` of a large run's row, so that threads share the wait for memory."""
    copy, original = pointer(desk[TO], "float64"), pointer(desk[FROM], "float64")
    for k in range(desk[COUNT] * first // PIECES, desk[COUNT] * last // PIECES):
        copy[k] = original[k]


@inlined
def _copy_by(copier: Numbers, desk: Numbers, copy: int, original: int, count: int) -> int:
    """Copy numbers from one address to another, if there is a program for it, and return how many."""
    if copier[0] == 0:
        return 0
    desk[TO], desk[FROM], desk[COUNT] = copy, original, count
    run(copier)
    return count


@inlined
def _copy_out(
    desk: Numbers,
    copier: Numbers,
    at: int,
    source: Vectors,
    segments: Numbers,
    rows: int,
    lane: int,
    lanes: int,
) -> None:
    out, numbers = pointer(desk[SAMPLES], "float64"), flat(source)
    for row in range(rows):
        first, count = segments[2 * row] * WIDTH + lane, segments[2 * row + 1]
        done = _copy_by(copier, desk, address(out, at), address(numbers, first), count)
        for k in range(done, count):
            out[at + k] = numbers[first + k * lanes]
        at += count


@inlined
def dense_weight(dense: Numbers, term: int, degree: int, fraction: Vector) -> Vector:
    """Return a stage's weight in the interpolant, at a fraction of the step."""
    weight = splat(0.0)
    for power in range(degree):
        weight = (weight + dense[(term + 1) * degree - 1 - power]) * fraction
    return weight


@inlined
def rise_of(control: Vectors, state: Vectors, slopes: Vectors, offset: int, i: int, is_chain: int) -> Vector:
    """Return what `dense_weight` weighs: a stage's slope times the step, or its distance from the start."""
    return slopes[offset + i] - state[i] if is_chain else slopes[offset + i] * control[c.H]


def refill(
    control: Vectors,
    desk: Numbers,
    copier: Numbers,
    setting_rows: int,
    fields: Vectors,
    segments: Numbers,
    state_rows: int,
    rows: int,
    state_size: int,
    constant_size: int,
    lanes: int,
) -> None:
    """Write each ended run's control column back to its settings, and give its lane the next run.

    `segments` says where in `fields` the rows of a start go, and then those of the per-node constants.
    """
    cells, numbers, settings = flat(control), flat(fields), pointer(desk[SETTINGS], "float64")
    for lane in range(lanes):
        status, ended = cells[c.STATUS * WIDTH + lane], int(cells[c.RUN * WIDTH + lane])
        if status <= c.RUNNING:
            continue
        if status != c.VACANT:
            for row in range(setting_rows):
                settings[ended * setting_rows + row] = cells[row * WIDTH + lane]
        # A lane with nothing to do idles on a copy of the last run: zeros could be slow or singular.
        new = min(desk[NEXT_RUN], desk[RUNS] - 1)
        status = c.RUNNING if desk[NEXT_RUN] < desk[RUNS] else c.IDLE
        desk[NEXT_RUN] += 1
        for column in range(lane, lane + WIDTH // lanes):
            for row in range(setting_rows):
                cells[row * WIDTH + column] = settings[new * setting_rows + row]
            cells[c.STATUS * WIDTH + column] = status
        if lanes == 1 and status == c.IDLE:  # no step follows, so there is nothing to idle on
            return
        data, at = pointer(desk[STARTS], "float64"), new * state_size
        for row in range(rows):
            if row == state_rows:
                data, at = pointer(desk[CONSTANTS], "float64"), new * constant_size
            first, count = segments[2 * row] * WIDTH + lane, segments[2 * row + 1]
            done = _copy_by(copier, desk, address(numbers, first), address(data, at), count)
            for k in range(done, (count * lanes + WIDTH - 1) // WIDTH * WIDTH // lanes):
                numbers[first + k * lanes] = data[at + min(k, count - 1)]
            at += count


def record(
    control: Vectors,
    desk: Numbers,
    copier: Numbers,
    now: Vectors,
    between: Vectors,
    interpolate: Numbers,
    weights: Vectors,
    dense: Numbers,
    terms: int,
    degree: int,
    sample_size: int,
    segments: Numbers,
    rows: int,
    lanes: int,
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
            for term in range(terms):
                weights[term] = dense_weight(dense, term, degree, fraction)
            control[c.INSIDE] = as_number(inside)
            run(interpolate)
        slots = control[c.RUN] * desk[WINDOW] + control[c.RECORDED] - control[c.OFFSET]
        for lane in range(lanes):
            if lane_of(as_number(due), lane) > 0.0:
                source = between if lane_of(as_number(inside), lane) > 0.0 else now
                at = int(lane_of(slots, lane)) * sample_size
                _copy_out(desk, copier, at, source, segments, rows, lane, lanes)
        recorded = control[c.RECORDED] + as_number(due)
        left = control[c.SAMPLES] - recorded
        inner = recorded * control[c.SPACING] + control[c.FIRST_SAMPLE]
        control[c.RECORDED] = recorded
        control[c.NEXT_SAMPLE] = where(left > 1.0, inner, where(left == 1.0, control[c.T_END], math.inf))
