"""Locating zero crossings within an accepted step, by bisection on its interpolant."""

import math

from . import control as c
from .elementary import largest_of_run, maximum, minimum
from .lanes import (
    WIDTH,
    Numbers,
    Vector,
    Vectors,
    absolute,
    any_lane,
    as_number,
    floor,
    fma,
    inlined,
    invert,
    lane_of,
    negate,
    splat,
    where,
)
from .programs import run
from .traffic import dense_weight, rise_of

_BISECTIONS = 48
LEADING = 4  # numbers in a log entry before the variables: the run, the event, the time and the node


@inlined
def _end_runs(control: Vectors, t: Vector) -> None:
    """Make `t` the end and the last sample of the lanes in which it comes before the end."""
    ending = t < control[c.T_END]
    earlier = negate(floor((control[c.FIRST_SAMPLE] - t) / control[c.SPACING]))
    earlier = where(control[c.SPACING] > 0.0, earlier, 0.0)
    samples = minimum(maximum(earlier, control[c.RECORDED]) + 1.0, control[c.SAMPLES])
    control[c.SAMPLES] = where(ending, samples, control[c.SAMPLES])
    control[c.NEXT_SAMPLE] = where(ending & (samples - control[c.RECORDED] == 1.0), t, control[c.NEXT_SAMPLE])
    control[c.T_END] = where(ending, t, control[c.T_END])


@inlined
def _turning_point(start: Vector, middle: Vector, end: Vector) -> tuple[Vector, Vector]:
    """Return where a parabola turns, and whether that is in the step and may be across 0 from its ends."""
    bulge = (middle - start) + (middle - end)
    vertex = 0.5 + (end - start) / (4.0 * bulge)
    is_inside = (
        (vertex > 0.0) & (vertex < 1.0) & (((start > 0.0) & (end > 0.0)) | ((start < 0.0) & (end < 0.0)))
    )
    return vertex, is_inside & (minimum(absolute(start), absolute(end)) < absolute(bulge))


def locate(
    control: Vectors,
    remaining: Numbers,
    log: Numbers,
    logged: Numbers,
    room: int,
    event: int,
    direction: int,
    stops: int,
    may_graze: int,
    watched: Vectors,
    values: Vectors,
    probe: Numbers,
    scratch: Vectors,
    constants: Vectors,
    fields: int,
    rows: int,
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
    """Log one event's crossings. `values` holds its function before the step, after it, and halfway.

    The last is read only if the step `may_graze`: cross and come back, which error control rules out.
    `probe` evaluates the function on one vector of nodes in `scratch`, whose rows are its result, the
    time, the variables and the per-node constants. The slice ends once more than `room` are logged.
    """

    def value_at(fraction: Vector, i: int) -> Vector:
        for row in range(fields):
            scratch[2 + rows + row] = constants[row * blocks + i]
        scratch[1] = fma(fraction, control[c.H], control[c.T])
        for row in range(rows):
            scratch[2 + row] = state[row * blocks + i]
        for term in range(terms):
            weight = dense_weight(dense, term, degree, fraction)
            for row in range(rows):
                rise = rise_of(control, state, slopes, offsets[term], row * blocks + i, is_chain)
                scratch[2 + row] = fma(weight, rise, scratch[2 + row])
        run(probe)
        return scratch[0]

    accepted, first_stop = control[c.ACCEPT] > 0.0, splat(math.inf)
    for i in range(blocks):
        start, end, is_watched = values[i], values[blocks + i], accepted & (watched[i] > 0.0)
        turn, at_turn = splat(1.0), end
        if may_graze:
            vertex, is_near = _turning_point(start, values[2 * blocks + i], end)
            if any_lane(is_near & is_watched):
                at_vertex = value_at(where(is_near, vertex, 1.0), i)
                grazes = is_near & (at_vertex * where(start > 0.0, 1.0, -1.0) < 0.0)
                turn, at_turn = where(grazes, vertex, 1.0), where(grazes, at_vertex, end)
        for half in range(1 + may_graze):
            before, after = (at_turn, end) if half else (start, at_turn)
            rises, falls = (before < 0.0) & (after >= 0.0), (before > 0.0) & (after <= 0.0)
            crosses = is_watched & (rises if direction > 0 else falls if direction < 0 else rises | falls)
            if not any_lane(crosses):
                continue
            low, high = (turn, splat(1.0)) if half else (splat(0.0), turn)
            for bisection in range(_BISECTIONS + 1):
                # End just past the crossing, so that a run continued from there does not meet it again.
                fraction = high if bisection == _BISECTIONS else (low + high) * 0.5
                value = value_at(fraction, i)
                not_yet = (rises & (value < 0.0)) | (invert(rises) & (value > 0.0))
                low, high = where(not_yet, fraction, low), where(not_yet, high, fraction)
            first_stop = minimum(first_stop, where(crosses, scratch[1], math.inf))
            for lane in range(WIDTH):
                if lane_of(as_number(crosses), lane) > 0.0:
                    at = logged[0] * (LEADING + rows)
                    log[at], log[at + 1] = lane_of(control[c.RUN], lane), event
                    log[at + 2], log[at + 3] = lane_of(scratch[1], lane), (i * WIDTH + lane) // lanes
                    for row in range(rows):
                        log[at + LEADING + row] = lane_of(scratch[2 + row], lane)
                    logged[0] += 1
    if logged[0] > room:
        remaining[0] = 0
    if stops:
        first_stop = negate(largest_of_run(negate(first_stop), lanes))
        _end_runs(control, first_stop * (1 + 4 * c.SAME_TIME))
