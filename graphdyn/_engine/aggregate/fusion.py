"""Summing over one layer's edges inside the slope kernel, which saves a pass over the nodes in each stage.

It pays where a stage is little more than its loads and stores: in an ensemble of small networks, and in a
large run on a lattice. The sums add their terms as every `Aggregator` does.
"""

import itertools
from collections.abc import Container, Mapping, Set
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..._expressions.expression import Symbol
from ..arcs.layout import Layout
from ..arcs.taps import Stencil, place, row_length
from ..codegen.loops import FusedSums, Generated, over_vectors, slope_kernel
from ..plan.plan import Plan
from ..problem import Problem
from ..simd.lanes import WIDTH, has_wide_registers
from .dense import is_dense
from .fused_features import Features, choose_features
from .stencils import STENCIL_ARGUMENTS, by_stencil

_MOST_NODES = 256  # beyond this, the processor cannot learn where each node's arcs end
_MOST_OPERATIONS_SLIDING = 32  # beside more arithmetic than this, the loads hardly count
_LEAST_NODES_FOR_ANY_WIDTH = 2**19  # a sliding loop is compiled for each width modulo a vector


class Fusion(NamedTuple):
    """A slope kernel that finds one layer's varying sums itself."""

    position: int
    kernel: Generated
    arguments: dict[str, Any]
    shared: Set[Symbol]  # the scalars that it takes as plain numbers
    needs_two_states: bool  # whether variables are read at other nodes, which it must then not overwrite
    features: Features = Features.APART
    reach: int = 0  # how many grains away it reads
    margin: int = 0  # vectors that it may read beyond the nodes, in any buffer
    block: int = 1  # it is quickest on a multiple of so many vectors


def _by_row(sums: Mapping[Symbol, Symbol], weighted: bool) -> FusedSums:
    """Return the code that goes through `Rows`."""
    value = "lanes.load_from(flat({x}), ends[{arc}])"
    term = "{total}_ = " + (
        "fma(" + value + ", gains[{arc}], {total}_)" if weighted else "{total}_ + " + value
    )

    def adding(indent: int, arcs: list[str]) -> list[str]:
        return [" " * indent + term.format(total=s, x=x, arc=arc) for arc in arcs for s, x in sums.items()]

    lines = [f"{total}_ = splat(0.0)" for total in sums]
    lines += ["if ends[2 * i] >= 0:", *adding(4, ["2 * i", "2 * i + 1"])]
    lines += ["end = starts[i + 1]", "if arc < end:"]
    lines += ["    while arc + 1 < end:", *adding(8, ["arc", "arc + 1"]), "        arc += 2"]
    lines += ["    if arc < end:", *adding(8, ["arc"]), "        arc += 1"]
    return FusedSums(
        found=sums.keys(),
        read={*sums.values()},
        arguments="starts, ends, gains",
        loop=lambda body: ["arc = starts[first]", *over_vectors(lines + body)],
    )


def _varying_sums(plan: Plan, position: int) -> dict[Symbol, Symbol]:
    return {each.total: each.feature for each in plan.layers[position].sums if each.varies}


@lru_cache(maxsize=256)
def _row_kernel(plan: Plan, position: int, weighted: bool) -> Generated:
    fused = _by_row(_varying_sums(plan, position), weighted)
    return slope_kernel(plan.slope_formulas, plan.uniform, fused)


@lru_cache(maxsize=256)
def _stencil_kernel(plan: Plan, position: int, stencil: Stencil, features: Features) -> Generated:
    afresh = plan.feature_formulas if features is Features.AFRESH else {}
    fused = by_stencil(_varying_sums(plan, position), afresh, plan.uniform, stencil)
    following = plan.feature_formulas if features is Features.AHEAD else None
    return slope_kernel(plan.slope_formulas, plan.uniform, fused, following)


def _slides(problem: Problem, position: int, shifts: np.ndarray) -> bool:
    """Return whether a loop that slides gains enough to be worth its compiling."""
    plan = problem.plan
    return (
        has_wide_registers()
        and len(plan.variables) == len(_varying_sums(plan, position)) == 1
        and plan.operations <= _MOST_OPERATIONS_SLIDING
        and (problem.nodes >= _LEAST_NODES_FOR_ANY_WIDTH or row_length(shifts) % WIDTH == 0)
    )


def _on_lattice(
    problem: Problem, position: int, layout: Layout, shared: Set[Symbol], sums_variables: bool
) -> Fusion:
    assert layout.lattice is not None
    shifts, gains, terms = layout.lattice
    stencil, stride, origins = placing = place(shifts, _slides(problem, position, shifts))
    rows, features = stencil.rows_at_once, choose_features(problem, position, stencil)
    return Fusion(
        position,
        _stencil_kernel(problem.plan, position, stencil, features),
        dict(zip(STENCIL_ARGUMENTS, (gains, stride, origins, *terms), strict=True)),
        shared,
        sums_variables or features is Features.AFRESH,
        features,
        layout.reach,
        placing.margin,
        rows * stride if rows > 1 else 1,
    )


def choose_fusion(
    problem: Problem, lanes: int, differing: Container[int], shared: Set[Symbol]
) -> Fusion | None:
    """Return how the first layer that suits is fused. `differing` are those that differ by lane."""
    plan = problem.plan
    if not (problem.is_large if lanes == 1 else problem.nodes <= _MOST_NODES):
        return None
    sums_variables = any(each.feature in plan.variables for layer in plan.layers for each in layer.sums)
    for k, wiring in enumerate(problem.wirings):
        if wiring.switches or not wiring.listed or k in differing or not _varying_sums(plan, k):
            continue
        if wiring.circulant or is_dense(problem, k, lanes):
            continue
        layout = problem.layout(k, with_stencils=lanes == 1)
        if lanes > 1:
            rows = layout.in_order
            kernel = _row_kernel(plan, k, rows.gains is not None)
            return Fusion(k, kernel, rows._asdict(), shared, sums_variables)
        if layout.lattice:
            return _on_lattice(problem, k, layout, shared, sums_variables)
    return None


def shared_scalars(problem: Problem, settings: np.ndarray, lanes: int) -> frozenset[Symbol]:
    """Return the scalars that all runs of a batch have alike. Each then needs one register, not two.

    A kernel is compiled for each answer, so in an ensemble it is all of the node model's scalars, or none.
    """
    plan = problem.plan
    if lanes == 1:
        return frozenset(plan.scalars)
    bits = settings[:, problem.first_scalar_row :].view(np.uint64)
    differing = itertools.compress(plan.scalars, (bits != bits[0]).any(axis=0).tolist())
    return plan.node_scalars if plan.node_scalars.isdisjoint(differing) else frozenset()
