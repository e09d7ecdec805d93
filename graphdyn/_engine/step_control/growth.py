"""Reading off the equations which variables still matter when they are tiny.

Some sets of variables, such as an epidemic's exposed and infected, can vanish together: their slopes are then
0, or an input that owes nothing to the state. Near 0 such a set is multiplied, so its relative error is what
counts once it grows.
"""

from collections.abc import Mapping, Sequence, Set
from functools import lru_cache, reduce
from operator import and_, or_

from ..._expressions import operations as op
from ..._expressions.derivatives import gradient
from ..._expressions.expression import ZERO, Expr, Symbol, fold, nodes, substitute_all, symbols_in, with_args
from ..._expressions.properties import degrees
from ..._system.equations import TIME, Equations, at_source, on_node
from .error_norm import PLAIN, REGROWS, SEEDED

_SWITCH = Symbol("switch")
_THROUGH_ZERO = {*op.SUMS, "absolute", "minimum", "maximum", "sin", "tanh", "expm1", "log1p", "arctan", "erf"}
_ALL = -1


def _coupled_slopes(equations: Equations, switching: Set[int]) -> dict[Symbol, Expr]:
    """Return the slope of each node and link variable, with one edge of each layer as its input."""
    inputs = dict.fromkeys(equations.variables + equations.parameters, ZERO)
    for position, link in enumerate(equations.links):
        for name, value in link.inputs:
            inputs[name] += _SWITCH * value if position in switching else value
    own = substitute_all(equations.slopes, {p: p + inputs[p] for p in equations.parameters})
    slopes = {x: slope + inputs[x] for x, slope in zip(equations.variables, own, strict=True)}
    return slopes | {
        x: y for link in equations.links for x, y in zip(link.variables, link.slopes, strict=True)
    }


def _vanishing(steps: Sequence[Expr], zero: Mapping[Symbol, int]) -> dict[Expr, int]:
    """Return where each step is 0, given where the variables are. Each bit stands for one trial set."""
    masks: dict[Expr, int] = {}
    for node in steps:
        name, inner = node.operation, [masks[arg] for arg in node.args]
        if isinstance(node, Symbol):
            masks[node] = zero.get(on_node(node), 0)
        elif name in op.PRODUCTS:
            masks[node] = reduce(or_, inner)
        elif name in ("divide", "power") and (op.whole_exponent(node) or 1) > 0:
            masks[node] = inner[0]
        elif name in _THROUGH_ZERO or name == "where":
            masks[node] = reduce(and_, inner[name == "where" :])
        else:
            masks[node] = _ALL if node is ZERO else 0
    return masks


def _closed(
    slopes: Mapping[Symbol, Expr], steps: Sequence[Expr], zero: dict[Symbol, int]
) -> dict[Symbol, int]:
    """Return the largest part of each trial set whose slopes it leaves free of the state."""
    state = {*slopes, *map(at_source, slopes)}
    while True:
        masks = _vanishing(steps, zero)
        for node in steps:
            moving = [masks[arg] for arg in node.args if arg.symbols & state]
            is_scaled = node.operation in op.PRODUCTS or (
                node.operation == "divide" and not node.args[1].symbols & state
            )
            if not node.symbols & state:
                masks[node] = _ALL
            elif node.operation in op.SUMS or (is_scaled and len(moving) == 1):
                masks[node] = reduce(and_, moving)
        kept = {x: zero[x] & masks[slope] for x, slope in slopes.items()}
        if kept == zero:
            return kept
        zero = kept


def _least_sets(slopes: Mapping[Symbol, Expr]) -> list[frozenset[Symbol]]:
    """Return for each variable a set that can vanish and has no other member to spare, or an empty one."""
    steps, bits = nodes(slopes.values()), {x: 1 << k for k, x in enumerate(slopes)}
    zero = _closed(slopes, steps, dict.fromkeys(slopes, _ALL))
    for spare in slopes:
        tried = _closed(slopes, steps, zero | {spare: zero[spare] & bits[spare]})
        stands = reduce(or_, (tried[x] & bit for x, bit in bits.items()))
        zero = {x: (tried[x] & stands) | (zero[x] & ~stands) for x in slopes}
    return [frozenset(y for y in slopes if zero[y] & bit and zero[x] & bit) for x, bit in bits.items()]


def _kind(vanishing: Set[Symbol], slopes: Mapping[Symbol, Expr]) -> int:
    own, state = [slopes[x] for x in vanishing], {*slopes, *map(at_source, slopes)}
    rates = [rate for slope in own for rate in gradient(slope, [*vanishing, *map(at_source, vanishing)])]
    # A source is another node, which need not be near 0.
    zero = _vanishing(nodes(rates), dict.fromkeys(vanishing, _ALL))
    at_zero = fold(
        rates,
        lambda x, args: (
            ZERO if zero[x] and x.symbols.isdisjoint(state - slopes.keys()) else with_args(x, args)
        ),
    )
    if symbols_in(at_zero[rate] for rate in rates) & {*state, TIME, _SWITCH}:
        return REGROWS
    found = degrees(own, state)
    return SEEDED if any(found[slope] > 1 for slope in own) else PLAIN


@lru_cache(maxsize=256)
def growth_kinds(equations: Equations, switching: frozenset[int], count: int | None = None) -> list[int]:
    """Return the kind of each node variable and then of each link variable, or of the first `count`."""
    slopes = dict([*_coupled_slopes(equations, switching).items()][:count])
    sets = _least_sets(slopes)
    kinds = {each: _kind(each, slopes) for each in set(sets)}
    return [kinds[each] for each in sets]
