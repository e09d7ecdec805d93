"""The parts of one Runge-Kutta step. Each lane has its own time and step size."""

from . import control as c
from .elementary import minimum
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
    splat,
    where,
)
from .programs import run

UNROLL = 4  # state buffers are padded to a multiple of this many vectors


@inlined
def lower_barrier(control: Vectors, t: Vector) -> None:
    """Let no step cross a time, unless the barrier is already there or before it."""
    barrier = control[c.BARRIER]
    control[c.BARRIER] = where(t < barrier * (1 - c.SAME_TIME), t, barrier)


@inlined
def place_on_grid(control: Vectors) -> tuple[Vector, Vector]:
    """Return how many whole steps of dt lie between the ANCHOR and now, and the rounding to allow for."""
    t, dt = control[c.T], control[c.DT]
    slack = c.SAME_TIME * (t + dt)
    return floor((t - control[c.ANCHOR] + slack) / dt), slack


def take_fixed_step(
    control: Vectors,
    remaining: Numbers,
    full: Numbers,
    hop: Numbers,
    leap: Numbers,
    undo: Numbers,
    leap_steps: int,
) -> None:
    """Step to the next point of the grid of spacing dt that starts at the last switch, the ANCHOR.

    The three ways give the same bits. A `hop` overwrites the state, so it cannot interpolate a sample or be
    taken back. A `leap` is several hops with nothing to do between them; if it blows up, it is undone, so
    that a hop finds when. Either program may be empty.
    """
    t, dt, barrier = control[c.T], control[c.DT], control[c.BARRIER]
    done, slack = place_on_grid(control)
    end = fma(done + 1.0, dt, control[c.ANCHOR])
    end = where(end >= barrier - slack, barrier, end)
    is_whole = absolute(end - t - dt) <= slack
    control[c.T_NEXT], control[c.H] = end, where(is_whole, dt, end - t)

    running, sample = control[c.STATUS] == c.RUNNING, control[c.NEXT_SAMPLE]
    crowded = (control[c.SPACING] < 4.0 * slack) & (control[c.SAMPLES] > 1.0)
    far = fma(done + float(leap_steps), dt, control[c.ANCHOR])
    is_clear = is_whole & (fma(dt, 0.5, far) < minimum(barrier, sample))
    if leap[0] != 0 and not any_lane(running & invert(is_clear)):
        control[c.ACCEPT] = splat(1.0)  # for the copies that keep the state and bring it back
        run(leap)
        remaining[0] -= leap_steps - 1
        if not any_lane(running & (control[c.ERROR] > 0.0)):
            control[c.T] = control[c.STAGE_TIME] = where(running, far, t)
            return
        control[c.ERROR] = splat(0.0)
        run(undo)
    if hop[0] != 0 and not any_lane(running & (crowded | (sample < end * (1 - c.SAME_TIME)))):
        run(hop)
    else:
        run(full)


def plan_controlled_step(control: Vectors) -> None:
    """Take the proposed step, or stop at the barrier if that is nearer or barely further."""
    t, proposal = control[c.T], minimum(control[c.PROPOSAL], control[c.DT])
    end = where(fma(proposal, 1.01, t) >= control[c.BARRIER], control[c.BARRIER], t + proposal)
    control[c.T_NEXT] = end
    control[c.H] = end - t


def set_stage_time(control: Vectors, fraction: Vectors) -> None:
    """Move the time that the equations see to a fraction of the step."""
    inside = fma(fraction[0], control[c.H], control[c.T])
    control[c.STAGE_TIME] = where(fraction[0] == 1.0, control[c.T_NEXT], inside)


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


def fill_padding(values: Vectors, lasts: Numbers, real: Vectors, count: int, keep: int) -> None:
    """Set what only fills up a single run's last vector of each variable: to a real value, or else to 0."""
    for k in range(count):
        last = values[lasts[k]]
        values[lasts[k]] = where(real[k] > 0.0, last, lane_of(last, 0) if keep else 0.0)


def keep_accepted(first: int, last: int, control: Vectors, kept: Vectors, tried: Vectors) -> None:
    """Keep what was tried where the step was accepted."""
    accepted = control[c.ACCEPT] > 0.0
    if not any_lane(invert(accepted)):
        for i in range(first, last):
            kept[i] = tried[i]
    elif any_lane(accepted):
        for i in range(first, last):
            kept[i] = where(accepted, tried[i], kept[i])


def move_on(control: Vectors) -> None:
    """Move the time to the end of an accepted step."""
    accepted = control[c.ACCEPT] > 0.0
    t = where(accepted, control[c.T_NEXT], control[c.T])
    control[c.T] = control[c.STAGE_TIME] = t
    control[c.STATUS] = where(accepted & (t >= control[c.T_END]), c.FINISHED, control[c.STATUS])
