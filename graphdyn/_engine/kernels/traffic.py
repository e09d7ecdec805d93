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
from .programs import run, sample_is_due


@inlined
def _copy_out(
    out: Numbers, at: int, source: Vectors, segments: Numbers, rows: int, lane: int, lanes: int
) -> None:
    numbers = flat(source)
    for row in range(rows):
        first, count = segments[2 * row] * WIDTH + lane, segments[2 * row + 1]
        for k in range(count):
            out[at + k] = numbers[first + k * lanes]
        at += count


@inlined
def dense_weight(dense: Numbers, term: int, degree: int, fraction: Vector) -> Vector:
    """Return a stage's weight in the interpolant, at a fraction of the step."""
    weight = splat(0.0)
    for power in range(degree):
        weight = (weight + dense[(term + 1) * degree - 1 - power]) * fraction
    return weight


def refill(
    control: Vectors,
    settings: Numbers,
    setting_rows: int,
    fields: Vectors,
    state: Vectors,
    state_size: int,
    data: Numbers,
    run_size: int,
    segments: Numbers,
    rows: int,
    lanes: int,
    runs: int,
    next_run: Numbers,
) -> None:
    """Write each ended run's control column back to its settings, and give its lane the next run.

    `data` holds `run_size` numbers for each run: its start, then its per-node constants. `segments`
    says where in `fields` they go. The start is copied on to `state`.
    """
    cells, numbers = flat(control), flat(fields)
    for lane in range(lanes):
        status, ended = cells[c.STATUS * WIDTH + lane], int(cells[c.RUN * WIDTH + lane])
        if status <= c.RUNNING:
            continue
        if status != c.VACANT:
            for row in range(setting_rows):
                settings[ended * setting_rows + row] = cells[row * WIDTH + lane]
        # A lane with nothing to do idles on a copy of the last run: zeros could be slow or singular.
        new, status = min(next_run[0], runs - 1), c.RUNNING if next_run[0] < runs else c.IDLE
        next_run[0] += 1
        for column in range(lane, lane + WIDTH // lanes):
            for row in range(setting_rows):
                cells[row * WIDTH + column] = settings[new * setting_rows + row]
            cells[c.STATUS * WIDTH + column] = status
        at = new * run_size
        for row in range(rows):
            first, count = segments[2 * row] * WIDTH + lane, segments[2 * row + 1]
            for k in range((count * lanes + WIDTH - 1) // WIDTH * WIDTH // lanes):
                numbers[first + k * lanes] = data[at + min(k, count - 1)]
            at += count
    for i in range(state_size):
        state[i] = fields[i]


def record(
    control: Vectors,
    samples: Numbers,
    window: int,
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
        due = sample_is_due(control)
        # A run that must pause within the step takes it back, and will try the same step again.
        paused = due & (control[c.RECORDED] >= control[c.LIMIT])
        control[c.ACCEPT] = where(paused, 0.0, control[c.ACCEPT])
        due &= invert(paused)
        if not any_lane(due):
            return
        inside = due & (control[c.NEXT_SAMPLE] < control[c.T_NEXT] * (1 - c.SAME_TIME))
        if any_lane(inside):
            fraction = where(inside, (control[c.NEXT_SAMPLE] - control[c.T]) / control[c.H], 0.0)
            for term in range(terms):
                weights[term] = dense_weight(dense, term, degree, fraction)
            run(interpolate)
        slots = control[c.RUN] * window + control[c.RECORDED] - control[c.OFFSET]
        for lane in range(lanes):
            if lane_of(as_number(due), lane) > 0.0:
                source = between if lane_of(as_number(inside), lane) > 0.0 else now
                at = int(lane_of(slots, lane)) * sample_size
                _copy_out(samples, at, source, segments, rows, lane, lanes)
        recorded = control[c.RECORDED] + as_number(due)
        left = control[c.SAMPLES] - recorded
        inner = recorded * control[c.SPACING] + control[c.FIRST_SAMPLE]
        control[c.RECORDED] = recorded
        control[c.NEXT_SAMPLE] = where(left > 1.0, inner, where(left == 1.0, control[c.T_END], math.inf))
