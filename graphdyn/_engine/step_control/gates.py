"""Telling whether a step may have passed over something that its stages did not see.

A gate is a function that can be flat, such as a comparison, a sigmoid or a high power. While it is, the
estimated error is 0, and steps grow until one strides over a whole pulse. So each gate's argument is followed
through the step, as a parabola through its start, middle and end, and gives a ratio that must not exceed 1.
"""

import math
from collections.abc import Iterable, Sequence, Set
from functools import reduce

from ..._expressions import operations as op
from ..._expressions.expression import (
    ONE,
    ZERO,
    Expr,
    Symbol,
    as_expression,
    find,
    fold,
    nodes,
    step,
    substitute_all,
    with_args,
)
from ..._expressions.properties import degrees
from ..._system.equations import at_source, on_node
from .error_norm import WIDEST_RANGE
from .time_switches import border

POINTS = ("start", "middle", "end")
ATOL, LEAST_SCALE = Symbol("atol"), Symbol("least_scale")  # they tell how much of a dip is mere error
RATIO_POWER = 16  # ratios are raised to this, so that their sum over edges is about the largest

# Each sigmoid or exponential, with how many e-folds one unit of its argument is worth.
SMOOTH = {"exp": 1, "expm1": 1, "sinh": 1, "cosh": 1, "tanh": 2, "erf": 4, "erfc": 4, "arctan": 1}
_BORDERS = (*op.COMPARISONS, "absolute", "minimum", "maximum")
_ACTIVE_E_FOLDS, _MOST_E_FOLDS = 20, 4  # beyond the first it is flat, and no step covers more than the second
_LEAST_SHARP_POWER = 5
_REFUSAL, _LARGEST_RATIO = 2.5, 8  # the first about halves the step
_ROUNDING = 1e-12

_Range = tuple[Expr, Expr]


def at_point(point: str, symbol: Symbol) -> Symbol:
    """Return the symbol for a value at one of the `POINTS` of a step."""
    own = Symbol(f"{point}_{on_node(symbol)}")
    return own if on_node(symbol) is symbol else at_source(own)


def _larger(a: Expr, b: Expr) -> Expr:
    """Return the larger value, and `a` where either is NaN, as it may be in a branch that is not taken."""
    return op.where(op.less(a, b), b, a)


def _smaller(a: Expr, b: Expr) -> Expr:
    return op.where(op.less(b, a), b, a)


def find_gates(formulas: Iterable[Expr], moving: Set[Symbol]) -> list[Expr]:
    """Return the steps that can be flat while their argument moves."""
    degree = degrees(formulas := [*formulas], moving)

    def is_gate(node: Expr) -> bool:
        if node.operation == "divide":  # a peak such as 1 / (1 + x**2); one of exponentials has its own gates
            return degree[node.args[1]] > 1 and not find([node.args[1]], *SMOOTH)
        if node.operation == "power":
            is_sharp = abs(op.whole_exponent(node) or math.inf) >= _LEAST_SHARP_POWER
            return is_sharp and degree[node.args[0]] > 1
        return node.operation in {*SMOOTH, *op.JUMPS, *op.KINKS}

    return [node for node in degree if node.args and degree[node] and is_gate(node)]


class _Paths:
    """The value of each step at the `POINTS`, and the range that it may cover between them."""

    def __init__(self, formulas: Sequence[Expr], moving: Set[Symbol]) -> None:
        self._moving = moving
        self.at = [
            dict(zip(steps, substitute_all(steps, {x: at_point(point, x) for x in moving}), strict=True))
            for steps in [nodes(formulas)]
            for point in POINTS
        ]
        self.ranges = fold(formulas, self._range)
        # The sum of the sizes of a step's terms, to which its rounding is proportional.
        self.sizes: dict[Expr, Expr] = fold(
            formulas,
            lambda x, inner: sum(inner, ZERO) if x.operation in op.SUMS else op.absolute(self.at[0][x]),
        )

    def ends(self, node: Expr) -> _Range:
        start, _, end = (at[node] for at in self.at)
        return _smaller(start, end), _larger(start, end)

    def _range(self, node: Expr, inner: list[_Range]) -> _Range:
        """Carry a range through the steps that a parabola cannot follow, and through those around them."""
        name, moving = node.operation, [x for x in node.args if x.symbols & self._moving]
        if not node.symbols & self._moving:
            return node, node
        if name in ("minimum", "maximum"):
            choose = _smaller if name == "minimum" else _larger
            return choose(inner[0][0], inner[1][0]), choose(inner[0][1], inner[1][1])
        is_carried = name in (*op.ARITHMETIC, "absolute", "sqrt", "remainder") and len(moving) == 1
        if not is_carried or (name in ("divide", "remainder") and moving[0] is not node.args[0]):
            return self._parabola(node)
        low, high = inner[node.args.index(moving[0])]
        a, b = (with_args(node, [bound if x is moving[0] else x for x in node.args]) for bound in (low, high))
        if name == "absolute":
            return _larger(_larger(ZERO, low), -high), _larger(a, b)
        if name == "sqrt":
            return _larger(ZERO, a), b
        if name == "remainder":
            stays = op.less(op.absolute(b - a - (high - low)), 0.5 * op.absolute(node.args[1]))
            a, b = op.where(stays, a, 0), op.where(stays, b, node.args[1])
        return _smaller(a, b), _larger(a, b)

    def _parabola(self, node: Expr) -> _Range:
        """Return the range of a parabola that bulges twice as far as the true one, to be safe."""
        start, middle, end = (at[node] for at in self.at)
        bulge, rise = (middle - start) + (middle - end), end - start
        turns = op.less(op.absolute(rise), 4 * op.absolute(bulge))
        vertex = op.where(turns, start + (0.5 * rise + bulge + rise * rise / (16 * bulge)), start)
        low, high = self.ends(node)
        return _smaller(low, vertex), _larger(high, vertex)

    def _noise(self, node: Expr) -> Expr:
        return _ROUNDING * self.sizes[node] + ATOL * LEAST_SCALE * (10 / WIDEST_RANGE)

    def dips_through_zero(self, node: Expr) -> Expr:
        """Return whether a step may cross 0 and come back."""
        (least, most), (low, high), noise = self.ends(node), self.ranges[node], self._noise(node)
        return op.less(0, least) * op.less(low, -noise) + op.less(most, 0) * op.less(noise, high)

    def cross_apart(self, borders: Sequence[Expr]) -> Expr:
        """Return whether two steps cross 0 at different times, as at both edges of a window."""
        first, last = as_expression(2), as_expression(-1)
        for node in borders:
            (least, most), start, end = self.ends(node), self.at[0][node], self.at[2][node]
            crosses = op.less(least, 0) * op.less(0, most) * op.less(self._noise(node), most - least)
            # What jumps across 0 has no time of its own, and bulges by as much as it rises.
            is_even = op.less(op.absolute(2 * self.at[1][node] - start - end), 0.9 * (most - least))
            when = op.where(crosses * is_even, start / (start - end), math.nan)
            first, last = _smaller(first, when), _larger(last, when)
        return op.less(first + 1e-9, last)


def _argument(gate: Expr) -> Expr:
    return border(gate) if gate.operation in _BORDERS else gate.args[gate.operation == "divide"]


def _ratio(gate: Expr, paths: _Paths) -> Expr:
    name, argument = gate.operation, _argument(gate)
    (low, high), (least, most) = paths.ranges[argument], paths.ends(argument)
    if name in _BORDERS:
        return op.where(paths.dips_through_zero(argument), _REFUSAL, 0)
    if name in op.WAVES:
        return high - low
    if name in op.STAIRS:
        return 3 * (high - low) / op.absolute(paths.at[1][gate.args[1]] if gate.args[1:] else ONE)
    if name in SMOOTH:
        limit = as_expression(_ACTIVE_E_FOLDS / SMOOTH[name])
        return (_smaller(high, limit) - _larger(low, -limit)) * (SMOOTH[name] / _MOST_E_FOLDS)
    if name == "power":  # the ends must see a third of its peak
        seen = _larger(most, -least)
        missed = (_larger(high, -low) - seen) * op.absolute(paths.at[1][gate.args[1]])
        return op.where(op.less(seen, missed), _REFUSAL, 0)
    if name == "divide":  # and here half
        return op.where(
            op.less(0, least) * op.less(2 * low, least) + op.less(most, 0) * op.less(most, 2 * high),
            _REFUSAL,
            0,
        )
    # A table: no step may cross two of its corners.
    after = step("corner_above", step("corner_above", low, gate.args[1]), gate.args[1])
    return op.where(op.less(after, high), _REFUSAL, 0)


def worst_ratio(gates: Sequence[Expr], crossings: Sequence[Expr], moving: Set[Symbol]) -> Expr:
    """Return the largest ratio to the `RATIO_POWER`. Waves count as gates, and `crossings` must not dip."""
    arguments = [*map(_argument, gates)]
    paths = _Paths([*gates, *arguments, *crossings], moving)
    ratios = [_ratio(gate, paths) for gate in gates]
    refusals = [*map(paths.dips_through_zero, crossings)]
    borders = [
        *dict.fromkeys(x for gate, x in zip(gates, arguments, strict=True) if gate.operation in _BORDERS)
    ]
    refusals += [paths.cross_apart(borders)] if len(borders) > 1 else []
    worst = reduce(_larger, [*ratios, *(op.where(x, _REFUSAL, 0) for x in refusals)], as_expression(0.01))
    worst = _smaller(worst, as_expression(_LARGEST_RATIO))
    for _ in range(RATIO_POWER.bit_length() - 1):
        worst *= worst
    return worst
