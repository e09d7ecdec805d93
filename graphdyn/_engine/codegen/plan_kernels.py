"""The kernels of a plan, each written once."""

from functools import lru_cache

from ..._expressions.expression import Symbol
from ..plan.plan import Plan
from .loops import Generated, edge_kernel, node_kernel, slope_kernel


@lru_cache(maxsize=256)
def kernel_of_features(plan: Plan) -> Generated:
    """Return the kernel of the first pass."""
    return node_kernel(plan.feature_formulas, plan.uniform)


@lru_cache(maxsize=256)
def kernel_of_edges(plan: Plan, position: int) -> Generated:
    """Return the kernel of a layer whose coupling does not split."""
    layer = plan.layers[position]
    sums, slopes = ({x: y for x, y in layer.formulas if (x in layer.own) == own} for own in (False, True))
    return edge_kernel(sums, slopes, plan.uniform, layer.data, layer.own, layer.both_ways)


@lru_cache(maxsize=256)
def kernel_of_slopes(plan: Plan) -> Generated:
    """Return the kernel of the last pass."""
    return slope_kernel(plan.slope_formulas, plan.uniform)


@lru_cache(maxsize=256)
def kernel_of_event(plan: Plan, number: int) -> Generated:
    """Return the kernel of an event's function."""
    return node_kernel({Symbol("value"): plan.event_formulas[number]}, plan.uniform)
