"""Telling a jump from a kink, which the form np.where(x > 0, a, b) hides, and finding steep rises."""

from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from . import operations as op
from .derivatives import gradient
from .evaluation import evaluator
from .expression import Expr, Symbol, find

_BISECTIONS = 24, 16


@np.errstate(all="ignore")
def largest_jump(expression: Expr, near: Mapping[Symbol, Any], far: Mapping[Symbol, np.ndarray]) -> float:
    """Return the largest jump found on segments, along which the symbols in `far` move there from `near`.

    Each is bisected down to where a condition flips. Across a kink, the difference shrinks with the segment.
    """
    moving: Set[Symbol] = far.keys()
    levels = [op.level(x) for x in find([expression], *op.JUMPS) if x.symbols & moving]
    if not levels:
        return 0.0

    def at(share: np.ndarray, expressions: list[Expr]) -> np.ndarray:
        values = {**near, **{x: near[x] + share * (end - near[x]) for x, end in far.items()}}
        return np.array([np.broadcast_to(evaluator(each)(values), share.shape) for each in expressions])

    low = np.zeros(len(next(iter(far.values()))))
    high, first, gaps = low + 1, at(low, levels), []
    for count in _BISECTIONS:
        for _ in range(count):
            middle = (low + high) / 2
            same = (at(middle, levels) == first).all(axis=0)
            low, high = np.where(same, middle, low), np.where(same, high, middle)
        gaps.append(np.abs(at(high, [expression]) - at(low, [expression]))[0])
    is_jump = (gaps[1] > 0.5 * gaps[0]) & (gaps[1] > 1e-9 * np.abs(at(low, [expression])[0]))
    return float(gaps[1].max(initial=0, where=is_jump & (at(high, levels) != first).any(axis=0)))


@np.errstate(all="ignore")
def steepest_slope(expression: Expr, near: Mapping[Symbol, Any], far: Mapping[Symbol, np.ndarray]) -> float:
    """Return the largest slope found on such segments, each bisected towards where the value changes most."""

    def at(share: np.ndarray) -> dict[Symbol, Any]:
        return {**near, **{x: near[x] + share * (end - near[x]) for x, end in far.items()}}

    value, low = evaluator(expression), np.zeros(len(next(iter(far.values()))))
    high = low + 1
    for _ in range(sum(_BISECTIONS)):
        first, middle, last = (value(at(share)) for share in (low, (low + high) / 2, high))
        is_later = np.abs(last - middle) > np.abs(middle - first)
        low, high = np.where(is_later, (low + high) / 2, low), np.where(is_later, high, (low + high) / 2)
    slopes = [np.abs(evaluator(x)(at((low + high) / 2))) for x in gradient(expression, [*far])]
    return max(float(np.nanmax(x, initial=0)) for x in slopes)
