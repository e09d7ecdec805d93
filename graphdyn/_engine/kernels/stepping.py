"""The parts of one Runge-Kutta step. Each lane has its own time and step size."""

import math

from . import control as c
from .elementary import exp, log_of_normal, maximum, minimum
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
    splat,
    sqrt,
    where,
)

UNROLL = 4  # state buffers are padded to a multiple of this many vectors
MOST_STEPS = 1e9  # a run that would need more steps of the controller's choosing is crawling
_CRAWL_WINDOW = 2.0**17
_LEAST_FACTOR, _MOST_FACTOR = 0.2, 10.0
# Across a kink the error is underestimated and steps are often rejected, so shorter ones cost no more.
_SAFETY, _SAFETY_WITH_KINKS = 0.9, 0.8
_MOST_DILUTION = 8.0
_SMALL_STATE = 1e-3
# Squares are rounded to multiples of 2**-16 and capped, so that their sum is exact in any order.
_COARSE, _LARGEST_SQUARE = 2.0**36, 2.0**10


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


def plan_fixed_step(control: Vectors) -> None:
    """Aim at the next point of the grid of spacing dt that starts at the last switch, the ANCHOR."""
    t, dt, barrier = control[c.T], control[c.DT], control[c.BARRIER]
    done, slack = place_on_grid(control)
    end = fma(done + 1.0, dt, control[c.ANCHOR])
    end = where(end >= barrier - slack, barrier, end)
    control[c.T_NEXT] = end
    control[c.H] = where(absolute(end - t - dt) <= slack, dt, end - t)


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


def hold_padding(
    now: Vectors, state: Vectors, error: Vectors, lasts: Numbers, real: Vectors, count: int
) -> None:
    """Undo the step at the nodes and arcs that only fill up a single run's last vector of each variable."""
    for k in range(count):
        last = lasts[k]
        now[last] = where(real[k] > 0.0, now[last], state[last])
        error[last] = where(real[k] > 0.0, error[last], 0.0)


def accept_if_finite(control: Vectors, now: Vectors, size: int, lanes: int) -> None:
    """Judge a fixed step."""
    poison = splat(0.0)
    for block in range(size // UNROLL):
        i = block * UNROLL
        poison = fma((now[i] + now[i + 1]) + (now[i + 2] + now[i + 3]), 0.0, poison)
    if lanes == 1 and any_lane(invert(poison == 0.0)):
        poison = splat(math.nan)
    running = control[c.STATUS] == c.RUNNING
    control[c.ACCEPT] = as_number(running & (poison == 0.0))
    control[c.STATUS] = where(running & invert(poison == 0.0), c.NOT_FINITE, control[c.STATUS])


@inlined
def _absolute_tolerance(control: Vectors) -> Vector:
    """Return atol, scaled down while the whole state has never been above `_SMALL_STATE`.

    Otherwise nothing would hold a system in tiny units, or a tiny perturbation, to any accuracy. A
    jump from such a state can be crossed only at the full atol, so that returns for the shortest steps.
    """
    scale = minimum(control[c.LARGEST] * (1 / _SMALL_STATE), 1.0)
    is_scaled = (scale > 1e-200) & (control[c.H] > 1e-10 * control[c.T])
    return where(is_scaled, maximum(control[c.ATOL] * scale, 1e-300), control[c.ATOL])


def accept_if_accurate(
    control: Vectors,
    state: Vectors,
    now: Vectors,
    error: Vectors,
    size_limits: Numbers,
    components: int,
    segments: Numbers,
    rows: int,
    lanes: int,
) -> None:
    """Judge a controlled step by the root mean square of its errors, each over its tolerance.

    A large network would dilute one node's error, so the worst one is bounded too. A variable's size
    is held between its two `size_limits`.
    """
    rtol, atol = control[c.RTOL], _absolute_tolerance(control)
    worst = squares = poison = largest = splat(0.0)
    for row in range(rows):
        least, most = splat(size_limits[2 * row]), splat(size_limits[2 * row + 1])
        first = segments[2 * row]
        for i in range(first, first + (segments[2 * row + 1] * lanes + WIDTH - 1) // WIDTH):
            size = minimum(maximum(maximum(absolute(state[i]), absolute(now[i])), least), most)
            largest = maximum(largest, absolute(now[i]))
            ratio = absolute(error[i]) / fma(size, rtol, atol)
            worst = maximum(worst, ratio)
            squares += (minimum(ratio * ratio, _LARGEST_SQUARE) + _COARSE) - _COARSE
            poison += (error[i] + now[i]) * 0.0
    worst = where(poison == 0.0, worst, math.inf)
    if lanes == 1:
        worsts, sizes, sums, squares = worst, largest, squares, splat(0.0)
        for lane in range(WIDTH):
            worst = maximum(worst, splat(lane_of(worsts, lane)))
            largest = maximum(largest, splat(lane_of(sizes, lane)))
            squares += lane_of(sums, lane)
    worst = maximum(worst / min(math.sqrt(components), _MOST_DILUTION), sqrt(squares / float(components)))
    control[c.ERROR] = worst
    control[c.ACCEPT] = as_number((control[c.STATUS] == c.RUNNING) & (worst <= 1.0))
    control[c.NEW_LARGEST] = maximum(control[c.LARGEST], largest)


def adapt_step(control: Vectors, error_order: int, is_smooth: int) -> None:
    """Propose the next step size by proportional-integral control (Hairer and Wanner, 1996)."""
    h, proposal = control[c.H], control[c.PROPOSAL]
    accepted = control[c.ACCEPT] > 0.0
    rejected = (control[c.STATUS] == c.RUNNING) & (control[c.ERROR] > 1.0)
    log_error = log_of_normal(minimum(maximum(control[c.ERROR], 1e-10), 1e10))
    memory = where(accepted, control[c.LAST_LOG_ERROR], 0.0)
    factor = (_SAFETY if is_smooth else _SAFETY_WITH_KINKS) * exp(
        fma(memory, 0.2, log_error * -0.85) * (1 / error_order)
    )
    size = h * minimum(maximum(factor, _LEAST_FACTOR), control[c.GROWTH_CAP])
    # A step cut short by a switch says nothing against the longer one that was proposed.
    cut_short = accepted & (control[c.T_NEXT] >= control[c.BARRIER])
    size = where(cut_short & (factor >= 1.0), maximum(size, proposal), size)
    control[c.PROPOSAL] = where(accepted | rejected, size, proposal)
    control[c.LAST_LOG_ERROR] = where(accepted, maximum(log_error, -9.0), control[c.LAST_LOG_ERROR])
    control[c.LARGEST] = where(accepted, control[c.NEW_LARGEST], control[c.LARGEST])
    control[c.GROWTH_CAP] = where(accepted, _MOST_FACTOR, where(rejected, 1.0, control[c.GROWTH_CAP]))
    control[c.ATTEMPTS] += as_number((accepted | rejected) & invert(cut_short))


def watch_progress(control: Vectors) -> None:
    """End the runs whose step has shrunk to rounding, or that would never reach their next pause."""
    t, running = control[c.T], control[c.STATUS] == c.RUNNING
    stalled = running & (control[c.PROPOSAL] <= fma(t, 2 * c.SAME_TIME, 1e-300))
    control[c.STATUS] = where(stalled, c.STALLED, control[c.STATUS])
    checked = running & (control[c.ATTEMPTS] >= _CRAWL_WINDOW)
    if any_lane(checked):
        pause = minimum(fma(control[c.LIMIT], control[c.SPACING], control[c.FIRST_SAMPLE]), control[c.T_END])
        crawling = checked & ((pause - t) * _CRAWL_WINDOW > (t - control[c.MARK]) * MOST_STEPS)
        control[c.STATUS] = where(crawling, c.CRAWLING, control[c.STATUS])
        control[c.MARK] = where(checked, t, control[c.MARK])
        control[c.ATTEMPTS] = where(checked, 0.0, control[c.ATTEMPTS])


def keep_accepted(
    first: int, last: int, control: Vectors, kept: Vectors, tried: Vectors, restore: int
) -> None:
    """Keep what was tried where the step was accepted. With `restore`, undo it in `tried` elsewhere."""
    accepted = control[c.ACCEPT] > 0.0
    if not any_lane(invert(accepted)):
        for i in range(first, last):
            kept[i] = tried[i]
    elif restore:
        for i in range(first, last):
            kept[i] = tried[i] = where(accepted, tried[i], kept[i])
    else:
        for i in range(first, last):
            kept[i] = where(accepted, tried[i], kept[i])


def move_on(control: Vectors) -> None:
    """Move the time to the end of an accepted step."""
    accepted = control[c.ACCEPT] > 0.0
    t = where(accepted, control[c.T_NEXT], control[c.T])
    control[c.T] = control[c.STAGE_TIME] = t
    control[c.STATUS] = where(accepted & (t >= control[c.T_END]), c.FINISHED, control[c.STATUS])
