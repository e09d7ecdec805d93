"""Judging a step that has been tried, and choosing the size of the next."""

import math

from . import control as c
from .elementary import exp, largest_of_run, log_of_normal, maximum, minimum
from .lanes import (
    WIDTH,
    Numbers,
    Vector,
    Vectors,
    absolute,
    any_lane,
    as_number,
    fma,
    from_bits,
    inlined,
    invert,
    lane_of,
    splat,
    sqrt,
    to_bits,
    where,
)

CHUNK = 2048  # vectors, whose errors are added up by one thread
MOST_STEPS = 1e9  # a run that would need more steps of the controller's choosing is crawling
_CRAWL_WINDOW = 2.0**17
_LEAST_FACTOR, _MOST_FACTOR = 0.2, 10.0
# Across a kink the error is underestimated and steps are often rejected, so shorter ones cost no more.
_SAFETY, _SAFETY_WITH_KINKS = 0.9, 0.8
_MOST_DILUTION = 8.0
_SMALL_STATE = 1e-3
# Squares are rounded to multiples of 2**-16 and capped, so that their sum is exact in any order.
_COARSE, _LARGEST_RATIO = 2.0**36, 2.0**5


def spot_non_finite(first: int, last: int, control: Vectors, now: Vectors) -> None:
    """Make the error infinite in each lane that holds such a number, or NaN."""
    poison = splat(0.0)
    for i in range(first, last):
        poison = from_bits(to_bits(poison) | to_bits(now[i] - now[i]))
    if any_lane(invert(poison == 0.0)):
        control[c.ERROR] = where(poison == 0.0, control[c.ERROR], math.inf)


def accept_if_finite(control: Vectors, lanes: int) -> None:
    """Judge a fixed step, after `spot_non_finite`."""
    running, is_finite = control[c.STATUS] == c.RUNNING, control[c.ERROR] == 0.0
    if lanes == 1 and any_lane(invert(is_finite)):
        is_finite = invert(running)
    control[c.ACCEPT] = as_number(running & is_finite)
    control[c.STATUS] = where(running & invert(is_finite), c.NOT_FINITE, control[c.STATUS])


@inlined
def _absolute_tolerance(control: Vectors) -> Vector:
    """Return atol, scaled down while the whole state has never been above `_SMALL_STATE`.

    Otherwise nothing would hold a system in tiny units, or a tiny perturbation, to any accuracy. A
    jump from such a state can be crossed only at the full atol, so that returns for the shortest steps.
    """
    scale = minimum(control[c.LARGEST] * (1 / _SMALL_STATE), 1.0)
    is_scaled = (scale > 1e-200) & (control[c.H] > 1e-10 * control[c.T])
    return where(is_scaled, maximum(control[c.ATOL] * scale, 1e-300), control[c.ATOL])


def measure_errors(
    first: int,
    last: int,
    control: Vectors,
    partials: Vectors,
    state: Vectors,
    now: Vectors,
    error: Vectors,
    size_limits: Numbers,
    segments: Numbers,
    rows: int,
    lanes: int,
) -> None:
    """Find each chunk's worst error over its tolerance, the sum of their squares, and its largest number.

    A variable's size is held between its two `size_limits`. Any NaN ends up in the sum.
    """
    rtol, atol = control[c.RTOL], _absolute_tolerance(control)
    for chunk in range(first, last):
        worst = squares = largest = splat(0.0)
        for row in range(rows):
            least, most = splat(size_limits[2 * row]), splat(size_limits[2 * row + 1])
            begin = segments[2 * row]
            end = begin + (segments[2 * row + 1] * lanes + WIDTH - 1) // WIDTH
            for i in range(max(begin, chunk * CHUNK), min(end, (chunk + 1) * CHUNK)):
                size = minimum(maximum(maximum(absolute(now[i]), absolute(state[i])), least), most)
                largest = maximum(largest, absolute(now[i]))
                ratio = absolute(error[i]) / fma(size, rtol, atol)
                worst = maximum(worst, ratio)
                squares += (
                    fma(minimum(ratio, _LARGEST_RATIO), minimum(ratio, _LARGEST_RATIO), _COARSE) - _COARSE
                )
        partials[3 * chunk], partials[3 * chunk + 1], partials[3 * chunk + 2] = worst, squares, largest


def accept_if_accurate(control: Vectors, partials: Vectors, chunks: int, components: int, lanes: int) -> None:
    """Judge a controlled step by the root mean square of its errors, after `measure_errors`.

    A large network would dilute one node's error, so the worst one is bounded too.
    """
    worst = squares = largest = splat(0.0)
    for chunk in range(chunks):
        worst, largest = maximum(worst, partials[3 * chunk]), maximum(largest, partials[3 * chunk + 2])
        squares += partials[3 * chunk + 1]
    worst = largest_of_run(where((squares + largest) * 0.0 == 0.0, worst, math.inf), lanes)
    if lanes == 1:
        sums, squares = squares, splat(0.0)
        for lane in range(WIDTH):
            squares += lane_of(sums, lane)
    worst = maximum(worst / min(math.sqrt(components), _MOST_DILUTION), sqrt(squares / float(components)))
    control[c.ERROR] = worst
    control[c.ACCEPT] = as_number((control[c.STATUS] == c.RUNNING) & (worst <= 1.0))
    control[c.NEW_LARGEST] = maximum(control[c.LARGEST], largest_of_run(largest, lanes))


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
