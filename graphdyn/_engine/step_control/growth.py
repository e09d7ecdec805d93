"""Reading off the equations which variables still matter when they are tiny.

Near 0, a variable is multiplied by the gains of the loop that feeds it back. If another variable, the time or
a switch changes one of them, as the susceptible do for the infected, it can fall to any depth and come back.
"""

import itertools
from collections.abc import Mapping, Sequence, Set
from functools import lru_cache, reduce
from operator import and_, or_

import numpy as np
from scipy.sparse.csgraph import connected_components

from ..._expressions import operations as op
from ..._expressions.derivatives import gradient
from ..._expressions.expression import (
    ZERO,
    Expr,
    Symbol,
    nodes,
    substitute,
    substitute_all,
)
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


def _loops(slopes: Mapping[Symbol, Expr]) -> list[frozenset[Symbol]]:
    """Return for each variable those that it both feeds and is fed by."""
    read = [{*map(on_node, slope.symbols)} for slope in slopes.values()]
    _, labels = connected_components(
        np.array([[x in each for x in slopes] for each in read]), connection="strong"
    )
    return [frozenset(itertools.compress(slopes, labels == label)) for label in labels]


def _still_reads(expression: Expr, symbols: Set[Symbol]) -> bool:
    """Return whether an expression reads a symbol outside its products with 0."""
    zero = _vanishing(nodes([expression]), {})
    return not symbols.isdisjoint(nodes([expression], lambda x: bool(zero[x])))


def _kind(loop: Set[Symbol], vanishing: Set[Symbol], slopes: Mapping[Symbol, Expr]) -> int:
    """Return the kind of a variable in a loop.

    Squares of the variables that vanish with it change no gain: an oscillation that has died stays so.
    """
    own, state = [slopes[x] for x in loop], {*slopes, *map(at_source, slopes)}
    read, changing = [*loop, *map(at_source, loop)], {*state, TIME, _SWITCH}
    squares = {x * x: ZERO for x in vanishing}
    for slope in own:
        for x, gain in zip(read, gradient(slope, read), strict=True):
            if gain.symbols & changing - {x} and _still_reads(
                substitute(gain, squares | {x: ZERO}), changing
            ):
                return REGROWS
    found = degrees(own, state)
    return SEEDED if any(found[slope] > 1 for slope in own) else PLAIN


@lru_cache(maxsize=256)
def growth_kinds(equations: Equations, switching: frozenset[int], count: int | None = None) -> list[int]:
    """Return the kind of each node variable and then of each link variable, or of the first `count`."""
    slopes = dict([*_coupled_slopes(equations, switching).items()][:count])
    pairs = [*zip(_loops(slopes), _least_sets(slopes), strict=True)]
    kinds = {pair: _kind(*pair, slopes) for pair in set(pairs)}
    return [kinds[pair] for pair in pairs]
