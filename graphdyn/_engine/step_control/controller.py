"""Judging a step that has been tried, and choosing the size of the next."""

from ..runtime import control as c
from ..simd.elementary import exp, log_of_normal, maximum, minimum
from ..simd.lanes import Vectors, any_lane, as_number, fma, invert, where


def plan_controlled_step(control: Vectors) -> None:
    """Take the proposed step, or stop at the barrier if that is nearer or barely further."""
    t, proposal = control[c.T], minimum(control[c.PROPOSAL], control[c.DT])
    end = where(fma(proposal, 1.01, t) >= control[c.BARRIER], control[c.BARRIER], t + proposal)
    control[c.T_NEXT] = end
    control[c.H] = end - t


MOST_STEPS = 1e9  # a run that would need more steps of the controller's choosing is crawling
_CRAWL_WINDOW = 2.0**17
_LEAST_FACTOR, _MOST_FACTOR = 0.2, 10.0
# Across a kink the error is underestimated and steps are often rejected, so shorter ones cost no more.
_SAFETY, _SAFETY_WITH_KINKS = 0.9, 0.8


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
