"""Keeping perturbations orthonormal while their growth is added up (Benettin et al., 1980)."""

import math

from . import control as c
from .lanes import WIDTH, Numbers, Vectors, any_lane, as_number, flat, inlined, lane_of, where

# Error control keeps the growth over a few steps moderate at any time scale, so no period need be chosen.
_STEPS_BETWEEN = 5.0


@inlined
def _dot(x: Numbers, a: int, b: int, rows: int, pitch: int, nodes: int, lanes: int) -> float:
    total = 0.0
    for row in range(rows):
        for node in range(nodes):
            at = row * pitch + node * lanes
            total += x[a + at] * x[b + at]
    return total


@inlined
def _mix(
    x: Numbers, a: int, own: float, b: int, other: float, rows: int, pitch: int, nodes: int, lanes: int
) -> None:
    for row in range(rows):
        for node in range(nodes):
            at = row * pitch + node * lanes
            x[a + at] = own * x[a + at] + other * x[b + at]


@inlined
def _remove_mean(x: Numbers, first: int, nodes: int, lanes: int) -> None:
    total = 0.0
    for node in range(nodes):
        total += x[first + node * lanes]
    for node in range(nodes):
        x[first + node * lanes] -= total / nodes


def orthonormalise(
    control: Vectors,
    state: Vectors,
    copies: int,
    base: int,
    transverse: int,
    copy_rows: int,
    nodes: int,
    blocks: int,
    lanes: int,
) -> None:
    """Run Gram-Schmidt every few steps, adding each vector's log length to its last row's first node."""
    # Rejected steps count too, so that lanes which start together also renew their slopes together.
    skewed = control[c.SKEWED] + as_number(control[c.STATUS] == c.RUNNING)
    due = skewed >= _STEPS_BETWEEN
    control[c.SKEWED] = where(due, 0.0, skewed)
    if not any_lane(due):
        return
    x, pitch, rows = flat(state), blocks * WIDTH, copy_rows - base - 1
    for lane in range(lanes):
        for copy in range(copies if lane_of(as_number(due), lane) > 0.0 else 0):
            own = (copy * copy_rows + base) * pitch + lane
            for row in range(rows if transverse else 0):
                _remove_mean(x, own + row * pitch, nodes, lanes)
            for earlier in range(copy):
                other = (earlier * copy_rows + base) * pitch + lane
                _mix(
                    x,
                    own,
                    1.0,
                    other,
                    -_dot(x, own, other, rows, pitch, nodes, lanes),
                    rows,
                    pitch,
                    nodes,
                    lanes,
                )
            length = math.sqrt(_dot(x, own, own, rows, pitch, nodes, lanes))
            _mix(x, own, 1 / length, own, 0.0, rows, pitch, nodes, lanes)
            x[own + rows * pitch] += math.log(length)
    control[c.BARRIER] = where(due, control[c.T], control[c.BARRIER])  # as at a switch, renew the first slope
