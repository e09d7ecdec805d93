"""Judging a step that has been tried, and choosing the size of the next."""

import math

from . import control as c
from .elementary import exp, largest_of_run, log_of_normal, maximum, minimum
from .lanes import (
    WIDTH,
    Vectors,
    any_lane,
    as_number,
    fma,
    from_bits,
    invert,
    lane_numbers,
    splat,
    sqrt,
    to_bits,
    where,
)

MOST_STEPS = 1e9  # a run that would need more steps of the controller's choosing is crawling
_CRAWL_WINDOW = 2.0**17
_LEAST_FACTOR, _MOST_FACTOR = 0.2, 10.0
# Across a kink the error is underestimated and steps are often rejected, so shorter ones cost no more.
_SAFETY, _SAFETY_WITH_KINKS = 0.9, 0.8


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


def heed_gates(control: Vectors, ratios: Vectors, nodes: int, lanes: int) -> None:
    """Count the largest of some gates' ratios as an error of the step, unless that is as short as can be."""
    worst = splat(0.0)
    for i in range((nodes * lanes + WIDTH - 1) // WIDTH):
        worst = maximum(worst, where(lane_numbers() + i * WIDTH < nodes * lanes, ratios[i], 0.0))
    error = sqrt(
        sqrt(largest_of_run(worst, lanes))
    )  # about the power of the step that the controller expects
    error = where(control[c.H] > 1e-12 * control[c.T], error, 0.0)
    control[c.ERROR] = maximum(control[c.ERROR], error)
    control[c.ACCEPT] = where(error > 1.0, 0.0, control[c.ACCEPT])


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
