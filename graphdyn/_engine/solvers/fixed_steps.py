"""Taking fixed steps, in the quickest of three ways that give the same bits.

A full step can hold a sample, and be taken back. A step in place overwrites the state. A time block is
several of those with nothing to do between them, which lets a large run keep its nodes in the cache.
"""

import math

from ..runtime import control as c
from ..runtime.clock import place_on_grid
from ..runtime.programs import pointer, run
from ..simd.elementary import minimum
from ..simd.lanes import (
    Calls,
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
    splat,
    to_bits,
    where,
)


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
def _after_block(control: Vectors, steps: int) -> tuple[Vector, bool]:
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
    full: Calls,
    in_place: Calls,
    time_blocks: Numbers,
    undo: Calls,
    land: Calls,
) -> None:
    """Step to the next point of the grid of spacing dt that starts at the last switch, the ANCHOR.

    Steps in place end with `land`. If a time block blows up, it is undone, so that single steps find when.
    `time_blocks` holds the steps and the address of each, longest first, then 0. An address is 0 until the
    block is needed. It then becomes minus the steps that remain, for Python to bind the block and go on.
    """
    t, dt, running = control[c.T], control[c.DT], control[c.STATUS] == c.RUNNING
    end, h, has_sample = _fixed_step_from(control, t)
    control[c.T_NEXT], control[c.H] = end, h
    if in_place[0] == 0 or any_lane(running & has_sample):
        run(full)
        return
    at, far, is_clear = 0, t, False
    must_go_singly = any_lane(running & ((h != dt) | (t < control[c.SINGLY_UNTIL])))
    while time_blocks[at] != 0 and not (is_clear or must_go_singly):
        far, is_clear = _after_block(control, time_blocks[at])
        at += 2
    if is_clear:
        steps, block = time_blocks[at - 2], time_blocks[at - 1]
        if block == 0:
            time_blocks[at - 1], remaining[0] = -1 - remaining[0], 0
            return
        control[c.T_NEXT] = far
        run(pointer(block, "int64"))
        remaining[0] -= steps - 1
        if not any_lane(running & (control[c.ERROR] > 0.0)):
            run(land)
            return
        control[c.SINGLY_UNTIL] = where(control[c.ERROR] > 0.0, far, 0.0)
        control[c.ERROR], control[c.T_NEXT] = splat(0.0), end
        run(undo)
    run(in_place)
    run(land)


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
