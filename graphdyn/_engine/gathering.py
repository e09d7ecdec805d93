"""Summing over one layer's edges inside the slope kernel, which saves a pass over the nodes in each stage.

It pays where a stage is little more than its loads and stores: in an ensemble of small networks, and in a
large run on a lattice. The sums add their terms as those in `kernels.sums` do.
"""

from collections.abc import Container, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from sympy import Symbol

from .._system import functions as f
from .codegen import Gather, Generated, slope_kernel
from .layout import Layout
from .plan import Plan
from .problem import Problem
from .team import LEAST_NUMBERS

_MOST_NODES = 256  # beyond this, the processor cannot learn where each node's arcs end
_MOST_TAPS = 12


class Gathering(NamedTuple):
    """A slope kernel that finds one layer's varying sums itself."""

    position: int
    kernel: Generated
    arguments: tuple[Any, ...]
    rest: Layout | None  # of the nodes whose sums it still takes from their buffers
    makes_features: bool  # whether its last outputs are the features of the next stage


def _by_row(sums: Mapping[Symbol, Symbol], weighted: bool, heads: int) -> Gather:
    def adding(indent: int, *arcs: str) -> list[str]:
        value = "lanes.load_from(flat({x}), ends[{arc}])"
        term = "{total}_ = " + (
            f"fma({value}, gains[{{arc}}], {{total}}_)" if weighted else f"{{total}}_ + {value}"
        )
        return [
            "    " * indent + term.format(total=total, x=x, arc=arc)
            for arc in arcs
            for total, x in sums.items()
        ]

    lines = [f"{total}_ = splat(0.0)" for total in sums] + adding(
        0, *(f"{heads} * i + {k}" for k in range(heads))
    )
    lines += ["end = starts[i + 1]", "if arc < end:"]
    lines += ["    while arc + 1 < end:", *adding(2, "arc", "arc + 1"), "        arc += 2"]
    lines += ["    if arc < end:", *adding(2, "arc"), "        arc += 1"]
    return Gather(sums, "starts, ends, gains", ["arc = starts[first]"], lines)


def _by_stencil(sums: Mapping[Symbol, Symbol], taps: int) -> Gather:
    lines = ["odd = irregular[i]", *(f"{total}_ = splat(0.0)" for total in sums), "if odd != 255:"]
    for total, x in sums.items():
        lines += [
            f"    {total}_ = fma(lanes.load_from(flat({x}), i * WIDTH + shift{k}), gain{k}, {total}_)"
            for k in range(taps)
        ]
    lines += ["if odd != 0:", "    is_odd = (splat(odd) >> lanes.lane_numbers()) & 1 == 1"]
    lines += [f"    {total}_ = where(is_odd, {total}[i], {total}_)" for total in sums]
    before = [f"shift{k}, gain{k} = shifts[{k}], gains[{k}]" for k in range(taps)]
    return Gather(sums, "irregular, shifts, gains", before, lines)


def _varying_sums(plan: Plan, position: int) -> dict[Symbol, Symbol]:
    return {each.total: each.feature for each in plan.layers[position].sums if each.varies}


@lru_cache(maxsize=256)
def _row_kernel(plan: Plan, position: int, weighted: bool, heads: int) -> Generated:
    return slope_kernel(
        plan.slope_formulas, plan.uniform, _by_row(_varying_sums(plan, position), weighted, heads)
    )


@lru_cache(maxsize=256)
def _stencil_kernel(plan: Plan, position: int, taps: int, makes_features: bool) -> Generated:
    gather, features = _by_stencil(_varying_sums(plan, position), taps), plan.feature_formulas
    following = features if makes_features else None
    return slope_kernel(plan.slope_formulas, plan.uniform, gather, following)


def _has_cheap_features(problem: Problem) -> bool:
    """Return whether the features follow from a node's state alone, and cost less than a pass would."""
    plan = problem.plan
    known, formulas = {*plan.variables, *plan.scalars, *plan.fields}, plan.feature_formulas.values()
    functions = [each for formula in formulas for each in formula.atoms(f.Function)]
    return (
        bool(formulas)
        and not problem.system.tangents  # their copies of the state take turns with the features' buffers
        and all(formula.free_symbols <= known for formula in formulas)
        and all(isinstance(each, (f.where, *f.KINKED)) for each in functions)
    )


def choose_gathering(problem: Problem, lanes: int, differing: Container[int]) -> Gathering | None:
    """Return how the first layer that suits is gathered. `differing` are those that differ by lane."""
    plan = problem.plan
    if problem.nodes > _MOST_NODES if lanes > 1 else sum(problem.counts) < LEAST_NUMBERS:
        return None
    for k, wiring in enumerate(problem.wirings):
        if wiring.switches or not wiring.listed or k in differing or not _varying_sums(plan, k):
            continue
        if lanes > 1:
            rows = problem.layout(k, with_stencils=False).in_order
            return Gathering(
                k, _row_kernel(plan, k, rows.gains is not None, rows.heads), rows[:3], None, False
            )
        lattice = problem.layout(k, with_stencils=True).lattice
        if lattice and len(lattice.shifts) <= _MOST_TAPS:
            makes_features = _has_cheap_features(problem)
            kernel = _stencil_kernel(plan, k, len(lattice.shifts), makes_features)
            return Gathering(k, kernel, lattice[:3], lattice.rest, makes_features)
    return None


def shared_scalars(problems: Sequence[Problem], settings: np.ndarray, lanes: int) -> frozenset[Symbol]:
    """Return the scalars that are alike in all lanes. Each then takes one register, and not two or four.

    A kernel is compiled for each answer, so those of the node model count all together or not at all.
    """
    plan = problems[0].plan
    if lanes == 1:
        return frozenset(plan.scalars)
    bits = settings[:, problems[0].first_scalar_row :].view(np.uint64)
    alike = {x for x, same in zip(plan.scalars, (bits == bits[0]).all(axis=0), strict=True) if same}
    return plan.node_scalars if plan.node_scalars <= alike else frozenset()
