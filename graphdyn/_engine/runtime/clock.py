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


@inlined
def stage_time(control: Vectors, t: Vector, end: Vector, fraction: Vector) -> Vector:
    """Return the time that the equations see at a fraction of a step."""
    inside = where(fraction == 1.0, end, fma(fraction, control[c.H], t))
    return maximum(minimum(inside, control[c.BEFORE]), control[c.AFTER])


def set_stage_time(control: Vectors, fraction: Vectors) -> None:
    """Move that time to a fraction of the step being tried."""
    control[c.STAGE_TIME] = stage_time(control, control[c.T], control[c.T_NEXT], fraction[0])


def move_on(control: Vectors) -> None:
    """Move the time to the end of an accepted step."""
    accepted = control[c.ACCEPT] > 0.0
    t = where(accepted, control[c.T_NEXT], control[c.T])
    control[c.T], control[c.STAGE_TIME] = t, maximum(minimum(t, control[c.BEFORE]), control[c.AFTER])
    control[c.STATUS] = where(accepted & (t >= control[c.T_END]), c.FINISHED, control[c.STATUS])


def stage_time_call(control: np.ndarray, fraction: float) -> Call:
    """Return the call of `set_stage_time`."""
    return Call(set_stage_time, control=control, fraction=repeated([fraction]))
