"""Keeping perturbations orthonormal while their growth is added up (Benettin et al., 1980)."""

from ..right_hand_side import RightHandSide
from ..runtime import control as c
from ..runtime.calls import Call
from ..simd.elementary import log
from ..simd.lanes import (
    WIDTH,
    Vector,
    Vectors,
    any_lane,
    as_number,
    flat,
    inlined,
    lane_of,
    load_from,
    splat,
    sqrt,
    where,
)

# Error control keeps the growth over a few steps moderate at any time scale, so no period need be chosen.
_STEPS_BETWEEN = 5.0


# Sums go node by node, to round alike in any layout. In a single run, only the first lane sees every node.
@inlined
def _of_run(total: Vector, lanes: int) -> Vector:
    return splat(lane_of(total, 0)) if lanes == 1 else total


@inlined
def _dot(x: Vectors, a: int, b: int, rows: int, blocks: int, nodes: int, lanes: int) -> Vector:
    total = splat(0.0)
    for row in range(rows):
        for node in range(nodes):
            at = row * blocks * WIDTH + node * lanes
            total += load_from(flat(x), a * WIDTH + at) * load_from(flat(x), b * WIDTH + at)
    return _of_run(total, lanes)


@inlined
def _mean(x: Vectors, first: int, nodes: int, lanes: int) -> Vector:
    total = splat(0.0)
    for node in range(nodes):
        total += load_from(flat(x), first * WIDTH + node * lanes)
    return _of_run(total, lanes) / float(nodes)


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
    rows, filled = copy_rows - base - 1, (nodes * lanes + WIDTH - 1) // WIDTH  # vectors of a row
    for copy in range(copies):
        own = (copy * copy_rows + base) * blocks
        end = own + rows * blocks
        for first in range(own, end if transverse else own, blocks):
            mean = where(due, _mean(state, first, transverse, lanes), 0.0)
            for i in range(first, first + filled):
                state[i] -= mean
        for earlier in range(copy):
            other = (earlier * copy_rows + base) * blocks
            overlap = where(due, _dot(state, own, other, rows, blocks, nodes, lanes), 0.0)
            for i in range(rows * blocks):
                state[own + i] -= overlap * state[other + i]
        length = where(due, sqrt(_dot(state, own, own, rows, blocks, nodes, lanes)), 1.0)
        scale = 1.0 / length
        for i in range(own, end):
            state[i] *= scale
        state[end] += log(length)
    control[c.BARRIER] = where(due, control[c.T], control[c.BARRIER])  # as at a switch, renew the first slope


def tangent_calls(rhs: RightHandSide) -> list[Call]:
    """Return the calls that follow an accepted step of tangent equations."""
    problem = rhs.problem
    if not (tangents := problem.system.tangents):
        return []
    layout = dict(
        copy_rows=len(problem.plan.variables), nodes=problem.nodes, blocks=rhs.blocks, lanes=rhs.lanes
    )
    return [Call(orthonormalise, control=rhs.control, state=rhs.state, **tangents._asdict(), **layout)]
