"""The parts of one Runge-Kutta step. Each lane has its own time and step size."""

import math

from . import control as c
from .elementary import largest_of_run, maximum, minimum
from .lanes import (
    Numbers,
    Vector,
    Vectors,
    absolute,
    any_lane,
    floor,
    fma,
    inlined,
    invert,
    lane_of,
    negate,
    splat,
    where,
)
from .programs import pointer, run

UNROLL = 4  # state buffers are padded to a multiple of this many vectors


@inlined
def lower_barrier(control: Vectors, t: Vector) -> None:
    """Let no step cross a time, unless the barrier is already there or before it."""
    barrier = control[c.BARRIER]
    control[c.BARRIER] = where(t < barrier * (1 - c.SAME_TIME), t, barrier)


@inlined
def _first_switch_after(
    t: Vector, solve: Numbers, time: Vectors, found: Vectors, blocks: int, lanes: int
) -> Vector:
    time[0], earliest = t, splat(math.inf)
    run(solve)
    for i in range(blocks):
        earliest = minimum(earliest, found[i])
    return negate(largest_of_run(negate(earliest), lanes))


@inlined
def _margin(control: Vectors, t: Vector) -> Vector:
    """Return how far from a switch its condition is sure to be on the right side, whatever the rounding."""
    return fma(t, 1e-14, control[c.DT] * 1e-11)


def stop_at_time_switch(
    control: Vectors, solve: Numbers, time: Vectors, found: Vectors, blocks: int, lanes: int
) -> None:
    """End a step where a condition on the time next changes. `solve` writes that to `found` for a `time`."""
    t = control[c.T]
    due, margin = t >= control[c.TIME_SWITCH] * (1 - 2 * c.SAME_TIME), _margin(control, t)
    if any_lane(due):
        at_switch = _first_switch_after(t - margin, solve, time, found, blocks, lanes) <= t + margin
        following = _first_switch_after(t + margin, solve, time, found, blocks, lanes)
        before = where(following < math.inf, following - _margin(control, following), math.inf)
        control[c.AFTER] = where(due & at_switch, t + margin, control[c.AFTER])
        control[c.BEFORE] = where(due, before, control[c.BEFORE])
        control[c.TIME_SWITCH] = where(due, following, control[c.TIME_SWITCH])
        control[c.STAGE_TIME] = where(due, maximum(t, control[c.AFTER]), control[c.STAGE_TIME])
    lower_barrier(control, control[c.TIME_SWITCH])


@inlined
def place_on_grid(control: Vectors, t: Vector) -> tuple[Vector, Vector]:
    """Return how many whole steps of dt lie between the ANCHOR and a time, and the rounding to allow for."""
    slack = c.SAME_TIME * (t + control[c.DT])
    return floor((t - control[c.ANCHOR] + slack) / control[c.DT]), slack


@inlined
def _fixed_step_from(control: Vectors, t: Vector) -> tuple[Vector, Vector, Vector]:
    """Return the end and the length of a step, and whether it holds a sample anywhere but at its end."""
    dt, barrier = control[c.DT], control[c.BARRIER]
    done, slack = place_on_grid(control, t)
    end = fma(done + 1.0, dt, control[c.ANCHOR])
    end = where(end >= barrier - slack, barrier, end)
    is_crowded = (control[c.SPACING] < 4.0 * slack) & (control[c.SAMPLES] > 1.0)
    has_sample = is_crowded | (control[c.NEXT_SAMPLE] < end * (1 - c.SAME_TIME))
    return end, where(absolute(end - t - dt) <= slack, dt, end - t), has_sample


@inlined
def _after_leap(control: Vectors, steps: int) -> tuple[Vector, bool]:
    """Return where so many steps lead, and whether the last is whole and holds no sample but at its end."""
    t, dt, running = control[c.T], control[c.DT], control[c.STATUS] == c.RUNNING
    if any_lane(running & (minimum(control[c.BARRIER], control[c.NEXT_SAMPLE]) - t < dt * (steps - 0.5))):
        return t, False
    last = fma(place_on_grid(control, t)[0] + (steps - 1.0), dt, control[c.ANCHOR])
    far, h, has_sample = _fixed_step_from(control, last)
    return far, not any_lane(running & (has_sample | (h != dt)))


def take_fixed_step(
    control: Vectors,
    remaining: Numbers,
    full: Numbers,
    hop: Numbers,
    leaps: Numbers,
    undo: Numbers,
    land: Numbers,
) -> None:
    """Step to the next point of the grid of spacing dt that starts at the last switch, the ANCHOR.

    The three ways give the same bits. A `hop`, if there is one, overwrites the state, so it cannot
    interpolate a sample or be taken back. A leap is several hops with nothing to do between them; if it
    blows up, it is undone, so that a hop finds when. Both end with `land`. `leaps` holds the steps and the
    address of each, longest first, then 0. An address is 0 until the leap is needed. It then becomes
    minus the steps that remain, for Python to bind the leap and go on.
    """
    t, dt, running = control[c.T], control[c.DT], control[c.STATUS] == c.RUNNING
    end, h, has_sample = _fixed_step_from(control, t)
    control[c.T_NEXT], control[c.H] = end, h
    if hop[0] == 0 or any_lane(running & has_sample):
        run(full)
        return
    at, far, is_clear = 0, t, False
    must_hop = any_lane(running & ((h != dt) | (t < control[c.HOP_UNTIL])))
    while leaps[at] != 0 and not (is_clear or must_hop):
        far, is_clear = _after_leap(control, leaps[at])
        at += 2
    if is_clear:
        steps, leap = leaps[at - 2], leaps[at - 1]
        if leap == 0:
            leaps[at - 1], remaining[0] = -1 - remaining[0], 0
            return
        run(pointer(leap, "int64"))
        remaining[0] -= steps - 1
        if not any_lane(running & (control[c.ERROR] > 0.0)):
            control[c.T_NEXT] = far
            run(land)
            return
        control[c.HOP_UNTIL] = where(control[c.ERROR] > 0.0, far, 0.0)
        control[c.ERROR] = splat(0.0)
        run(undo)
    run(hop)
    run(land)


def plan_controlled_step(control: Vectors) -> None:
    """Take the proposed step, or stop at the barrier if that is nearer or barely further."""
    t, proposal = control[c.T], minimum(control[c.PROPOSAL], control[c.DT])
    end = where(fma(proposal, 1.01, t) >= control[c.BARRIER], control[c.BARRIER], t + proposal)
    control[c.T_NEXT] = end
    control[c.H] = end - t


def set_stage_time(control: Vectors, fraction: Vectors) -> None:
    """Move the time that the equations see to a fraction of the step."""
    inside = fma(fraction[0], control[c.H], control[c.T])
    t = where(fraction[0] == 1.0, control[c.T_NEXT], inside)
    control[c.STAGE_TIME] = maximum(minimum(t, control[c.BEFORE]), control[c.AFTER])


def combine(
    first: int,
    last: int,
    control: Vectors,
    ahead: Vectors,
    base: Vectors,
    slopes: Vectors,
    offsets: Numbers,
    weights: Vectors,
    terms: int,
) -> None:
    """Set ahead = base + h times a weighted sum of slopes, where no slope kernel does it in passing."""
    h = control[c.H]
    for block in range(first, last):
        i = block * UNROLL
        s0 = s1 = s2 = s3 = splat(0.0)
        for term in range(terms):
            weight, at = weights[term], offsets[term] + i
            s0, s1 = fma(weight, slopes[at], s0), fma(weight, slopes[at + 1], s1)
            s2, s3 = fma(weight, slopes[at + 2], s2), fma(weight, slopes[at + 3], s3)
        ahead[i], ahead[i + 1] = fma(h, s0, base[i]), fma(h, s1, base[i + 1])
        ahead[i + 2], ahead[i + 3] = fma(h, s2, base[i + 2]), fma(h, s3, base[i + 3])


def blend(
    first: int,
    last: int,
    ahead: Vectors,
    base: Vectors,
    states: Vectors,
    offsets: Numbers,
    weights: Vectors,
    terms: int,
) -> None:
    """Set ahead = base + a weighted sum of how far some states are from it."""
    for i in range(first * UNROLL, last * UNROLL, 2):
        b0, b1 = base[i], base[i + 1]
        s0 = s1 = splat(0.0)
        for term in range(terms):
            weight, at = weights[term], offsets[term] + i
            s0, s1 = fma(weight, states[at] - b0, s0), fma(weight, states[at + 1] - b1, s1)
        ahead[i], ahead[i + 1] = b0 + s0, b1 + s1


def fill_padding(values: Vectors, lasts: Numbers, real: Vectors, count: int, keep: int) -> None:
    """Set what only fills up a single run's last vector of each variable: to a real value, or else to 0."""
    for k in range(count):
        last = values[lasts[k]]
        values[lasts[k]] = where(real[k] > 0.0, last, lane_of(last, 0) if keep else 0.0)


def copy(first: int, last: int, control: Vectors, kept: Vectors, given: Vectors) -> None:
    """Copy a state. It takes `control` as every kernel of `Field.throughout` does."""
    for i in range(first, last):
        kept[i] = given[i]


def keep_accepted(
    first: int, last: int, control: Vectors, kept: Vectors, old: Vectors, tried: Vectors
) -> None:
    """Keep what was tried where the step was accepted.

    `old` is `kept` again. If LLVM knew that, it would use masked stores, which are slow on AMD.
    """
    accepted = control[c.ACCEPT] > 0.0
    if not any_lane(invert(accepted)):
        for i in range(first, last):
            kept[i] = tried[i]
    elif any_lane(accepted):
        for i in range(first, last):
            kept[i] = where(accepted, tried[i], old[i])


def move_on(control: Vectors) -> None:
    """Move the time to the end of an accepted step."""
    accepted = control[c.ACCEPT] > 0.0
    t = where(accepted, control[c.T_NEXT], control[c.T])
    control[c.T], control[c.STAGE_TIME] = t, maximum(minimum(t, control[c.BEFORE]), control[c.AFTER])
    control[c.STATUS] = where(accepted & (t >= control[c.T_END]), c.FINISHED, control[c.STATUS])
