"""Summing over one layer's edges inside the slope kernel, which saves a pass over the nodes in each stage.

It pays where a stage is little more than its loads and stores: in an ensemble of small networks, and in a
large run on a lattice. The sums add their terms as those in `kernels.sums` do.
"""

import itertools
from collections.abc import Container, Mapping, Set
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from sympy import Symbol

from .._system import functions as f
from .codegen import Gather, Generated, slope_kernel
from .layout import Layout
from .plan import Plan
from .problem import Problem

_MOST_NODES = 256  # beyond this, the processor cannot learn where each node's arcs end
_MOST_TAPS = 12


class Gathering(NamedTuple):
    """A slope kernel that finds one layer's varying sums itself."""

    position: int
    kernel: Generated
    arguments: tuple[Any, ...]
    shared: Set[Symbol]  # the scalars that it takes as plain numbers
    needs_two_states: bool  # whether variables are summed, which it must then not overwrite
    rest: Layout | None = None  # of the nodes whose sums it still takes from their buffers
    makes_features: bool = False  # whether its outputs are the features of the next stage


def _by_row(sums: Mapping[Symbol, Symbol], weighted: bool) -> Gather:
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
    return Gather(sums, "starts, ends, gains", ["arc = starts[first]"], lines)


def _by_stencil(sums: Mapping[Symbol, Symbol], adjoining: tuple[bool, ...]) -> Gather:
    """Return the code that goes through a `Lattice`. A tap next to the last needs no register."""
    lines = ["odd = irregular[i]", *(f"{total}_ = splat(0.0)" for total in sums), "if odd != 255:"]
    for total, x in sums.items():
        lines += [
            f"    {total}_ = fma(lanes.load_from(flat({x}), i * WIDTH + shift{k}), gain{k}, {total}_)"
            for k in range(len(adjoining))
        ]
    lines += ["if odd != 0:", "    is_odd = (splat(odd) >> lanes.lane_numbers()) & 1 == 1"]
    lines += [f"    {total}_ = where(is_odd, {total}[i], {total}_)" for total in sums]
    shifts = (f"shift{k - 1} + 1" if adjoins else f"shifts[{k}]" for k, adjoins in enumerate(adjoining))
    before = [f"shift{k}, gain{k} = {shift}, gains[{k}]" for k, shift in enumerate(shifts)]
    return Gather(sums, "irregular, shifts, gains", before, lines)


def _varying_sums(plan: Plan, position: int) -> dict[Symbol, Symbol]:
    return {each.total: each.feature for each in plan.layers[position].sums if each.varies}


@lru_cache(maxsize=256)
def _row_kernel(plan: Plan, position: int, weighted: bool) -> Generated:
    gather = _by_row(_varying_sums(plan, position), weighted)
    return slope_kernel(plan.slope_formulas, plan.uniform, gather)


@lru_cache(maxsize=256)
def _stencil_kernel(
    plan: Plan, position: int, adjoining: tuple[bool, ...], makes_features: bool
) -> Generated:
    gather = _by_stencil(_varying_sums(plan, position), adjoining)
    following = plan.feature_formulas if makes_features else None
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


def choose_gathering(
    problem: Problem, lanes: int, differing: Container[int], shared: Set[Symbol]
) -> Gathering | None:
    """Return how the first layer that suits is gathered. `differing` are those that differ by lane."""
    plan = problem.plan
    if not (problem.is_large if lanes == 1 else problem.nodes <= _MOST_NODES):
        return None
    sums_variables = any(each.feature in plan.variables for layer in plan.layers for each in layer.sums)
    for k, wiring in enumerate(problem.wirings):
        if wiring.switches or not wiring.listed or k in differing or not _varying_sums(plan, k):
            continue
        layout = problem.layout(k, with_stencils=lanes == 1)
        if lanes > 1:
            rows = layout.in_order
            kernel = _row_kernel(plan, k, rows.gains is not None)
            return Gathering(k, kernel, rows, shared, sums_variables)
        if (lattice := layout.lattice) and 0 < len(lattice.shifts) <= _MOST_TAPS:
            makes_features = _has_cheap_features(problem)
            adjoining = False, *(np.diff(lattice.shifts) == 1).tolist()
            kernel = _stencil_kernel(plan, k, adjoining, makes_features)
            return Gathering(k, kernel, lattice[:3], shared, sums_variables, lattice.rest, makes_features)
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
