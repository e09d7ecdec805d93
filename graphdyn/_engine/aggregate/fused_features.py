"""Choosing how the stages of a large run on a lattice come by the features that they sum."""

from enum import Enum, auto
from functools import lru_cache

from ..._expressions.expression import find
from ..._expressions.operations import STAIRS
from ..._expressions.properties import operation_count, slow_calls
from ..._system.equations import on_node
from ..arcs.taps import Stencil
from ..plan.plan import Plan
from ..problem import Problem

_MOST_OPERATIONS_AFRESH = 6


class Features(Enum):
    """Where a stage gets its features."""

    APART = auto()  # from a pass of their own
    AHEAD = auto()  # from the slope kernel of the stage before, whose outputs they are
    AFRESH = auto()  # the slope kernel evaluates them as it reads them, and they are never stored


def _has_cheap_features(problem: Problem) -> bool:
    """Return whether the features follow from a node's state alone, and cost less than a pass would."""
    plan = problem.plan
    known, formulas = {*plan.variables, *plan.scalars, *plan.node_constants}, plan.feature_formulas.values()
    return (
        bool(formulas)
        and not problem.system.tangents  # their copies of the state take turns with the features' buffers
        and all(formula.symbols <= known for formula in formulas)
        and not slow_calls(formulas)
    )


@lru_cache(maxsize=256)
def _can_do_without_buffers(plan: Plan, position: int) -> bool:
    """Return whether only this layer needs the features, and evaluating one is quicker than storing it."""
    others = [layer for k, layer in enumerate(plan.layers) if k != position]
    needed = {each.feature for layer in others for each in layer.sums}
    needed |= {on_node(x) for layer in others for _, formula in layer.formulas for x in formula.symbols}
    return needed.isdisjoint(plan.feature_formulas) and all(
        operation_count([formula]) <= _MOST_OPERATIONS_AFRESH
        and not find([formula], "divide", "power", *STAIRS)
        for formula in plan.feature_formulas.values()
    )


def choose_features(problem: Problem, position: int, stencil: Stencil) -> Features:
    """Return the quickest way for the slope kernel that sums over a layer."""
    if not _has_cheap_features(problem):
        return Features.APART
    is_afresh = stencil.slides and _can_do_without_buffers(problem.plan, position)
    return Features.AFRESH if is_afresh else Features.AHEAD
