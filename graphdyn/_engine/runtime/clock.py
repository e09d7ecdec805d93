"""Each lane's time: the barrier that no step crosses, the grid of fixed steps, and the time of a stage."""

import numpy as np

from ..simd.elementary import maximum, minimum
from ..simd.lanes import Vector, Vectors, floor, fma, inlined, where
from . import control as c
from .buffers import repeated
from .calls import Call


@inlined
def lower_barrier(control: Vectors, t: Vector) -> None:
    """Let no step cross a time, unless the barrier is already there or before it."""
    barrier = control[c.BARRIER]
    control[c.BARRIER] = where(t < barrier * (1 - c.SAME_TIME), t, barrier)


@inlined
def place_on_grid(control: Vectors, t: Vector) -> tuple[Vector, Vector]:
    """Return how many whole steps of dt lie between the ANCHOR and a time, and the rounding to allow for."""
    slack = c.SAME_TIME * (t + control[c.DT])
    return floor((t - control[c.ANCHOR] + slack) / control[c.DT]), slack


def set_stage_time(control: Vectors, fraction: Vectors) -> None:
    """Move the time that the equations see to a fraction of the step."""
    inside = fma(fraction[0], control[c.H], control[c.T])
    t = where(fraction[0] == 1.0, control[c.T_NEXT], inside)
    control[c.STAGE_TIME] = maximum(minimum(t, control[c.BEFORE]), control[c.AFTER])


def move_on(control: Vectors) -> None:
    """Move the time to the end of an accepted step."""
    accepted = control[c.ACCEPT] > 0.0
    t = where(accepted, control[c.T_NEXT], control[c.T])
    control[c.T], control[c.STAGE_TIME] = t, maximum(minimum(t, control[c.BEFORE]), control[c.AFTER])
    control[c.STATUS] = where(accepted & (t >= control[c.T_END]), c.FINISHED, control[c.STATUS])


def stage_time_call(control: np.ndarray, fraction: float) -> Call:
    """Return the call of `set_stage_time`."""
    return Call(set_stage_time, control=control, fraction=repeated([fraction]))
