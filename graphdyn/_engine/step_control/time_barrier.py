"""Ending steps at the switches that `time_switches` solves for."""

import math

from ..runtime import control as c
from ..runtime.clock import lower_barrier
from ..runtime.programs import run
from ..simd.elementary import largest_of_run, maximum, minimum
from ..simd.lanes import Calls, Vector, Vectors, any_lane, fma, inlined, negate, splat, where


@inlined
def _first_switch_after(
    t: Vector, solve: Calls, time: Vectors, found: Vectors, blocks: int, lanes: int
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
    control: Vectors, solve: Calls, time: Vectors, found: Vectors, blocks: int, lanes: int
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
