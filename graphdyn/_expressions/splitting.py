"""Writing a coupling as a sum of f(source) g(target), so that an edge costs one multiply-add.

Only products of sums and the angle formulas are opened, and whatever reads one end alone stays as it was
written. Opening a power of a difference or exp(source - target) would be exact on paper, and cancel or
overflow in floating point.
"""

import itertools
import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Set
from typing import NamedTuple

from . import operations as op
from .expression import ONE, ZERO, Expr, Symbol, find, nodes

_MOST_TERMS = 16


class Term(NamedTuple):
    """A sign times factors that depend on the source alone, the edge alone and the target alone."""

    source: Expr = ONE
    edge: Expr = ONE
    target: Expr = ONE
    sign: int = 1


class Split(NamedTuple):
    """A factor that reads the target alone, times a sum of terms.

    With the factor kept outside, strength * (source - target) still sums to exactly 0 over a few equal ends.
    """

    factor: Expr
    terms: list[Term]


class _Entangled(Exception):
    """The expression does not split."""


def signed_sum(parts: Iterable[tuple[int, Expr]]) -> Expr:
    """Return the sum of expressions, each with its sign."""
    total = ZERO
    for sign, part in sorted(parts, key=lambda pair: -pair[0]):
        total = total + part if sign > 0 else total - part
    return total


def _combined(join: Callable[[Expr, Expr], Expr], a: Term, b: Term) -> Term:
    return Term(join(a.source, b.source), join(a.edge, b.edge), join(a.target, b.target), a.sign * b.sign)


class Splitter:
    """Splits expressions, given which symbols belong where. All other symbols are the same everywhere."""

    def __init__(self, source: Set[Symbol], edge: Set[Symbol], target: Set[Symbol]) -> None:
        self._symbols = {"source": source, "edge": edge, "target": target}

    def split(self, expression: Expr) -> Split | None:
        """Return the split form, or None if there is none."""
        factor = ONE
        while expression.operation in (*op.PRODUCTS, "divide"):
            a, b = expression.args
            if set(self._sides(b)) <= {"target"}:
                factor, expression = factor / b if expression.operation == "divide" else factor * b, a
            elif set(self._sides(a)) <= {"target"} and expression.operation != "divide":
                factor, expression = factor * a, b
            else:
                break
        try:
            return Split(factor, self._terms(expression))
        except _Entangled:
            return None

    def _sides(self, expression: Expr) -> tuple[str, ...]:
        return tuple(side for side, symbols in self._symbols.items() if expression.symbols & symbols)

    def _is_whole(self, node: Expr) -> bool:
        sides = self._sides(node)
        if sides == ("edge",):  # its bare data folds into the weights
            return node.operation not in (*op.PRODUCTS, "divide", "negative")
        return len(sides) <= 1 and node.operation != "negative"

    def _merged(self, terms: Iterable[Term]) -> list[Term]:
        """Join the terms that differ only in their target's factor."""
        alike: dict[tuple[Expr, Expr, tuple[str, ...]], list[Term]] = defaultdict(list)
        for term in terms:
            alike[term.source, term.edge, self._sides(term.target)].append(term)
        if len(alike) > _MOST_TERMS:
            raise _Entangled
        return [
            group[0] if len(group) == 1 else Term(source, edge, signed_sum((x.sign, x.target) for x in group))
            for (source, edge, _), group in alike.items()
        ]

    def _terms(self, expression: Expr) -> list[Term]:
        terms: dict[Expr, list[Term]] = {}
        for node in nodes([expression], self._is_whole):
            if self._is_whole(node):
                terms[node] = [Term(**{(*self._sides(node), "target")[0]: node})]  # type: ignore[arg-type]
            else:
                terms[node] = self._merged(self._opened(node, *(terms[arg] for arg in node.args)))
        return terms[expression]

    def _opened(self, node: Expr, *operands: list[Term]) -> list[Term]:
        first, last = operands[0], operands[-1]
        if node.operation in op.SUMS:
            sign = 1 if node.operation == "add" else -1
            return [*itertools.chain(*operands[:-1]), *(x._replace(sign=sign * x.sign) for x in last)]
        if node.operation in op.PRODUCTS and not (len(first) > 1 < len(last) and self._would_cancel(node)):
            return [_combined(operator.mul, a, b) for a, b in itertools.product(first, last)]
        if node.operation == "divide" and len(last) == 1:
            return [_combined(operator.truediv, a, last[0]) for a in first]
        if node.operation in op.WAVES:
            return self._terms(self._by_angle_formulas(node, first))
        raise _Entangled

    def _would_cancel(self, product: Expr) -> bool:
        """Return whether a product of two sums is like the square of a difference."""
        a, b = product.args
        return bool(a.symbols & b.symbols & self._symbols["source"]) and not find([product], *op.WAVES)

    def _by_angle_formulas(self, wave: Expr, angle: list[Term]) -> Expr:
        """Return a wave in terms of the sines and cosines of each end's part of its angle."""
        by_side: dict[tuple[str, ...], list[tuple[int, Expr]]] = defaultdict(list)
        for term in angle:
            part = term.target * term.edge * term.source
            if len(sides := self._sides(part)) > 1:
                raise _Entangled
            by_side[sides].append((term.sign, part))
        sine, cosine = ZERO, ONE
        for sides in sorted(by_side, key=lambda sides: sides == ("source",)):  # keep f(source) bare
            sign = by_side[sides][0][0]  # taken out, so that sin(-x) reuses sin(x)
            part = signed_sum((sign * own, each) for own, each in by_side[sides])
            s, c = sign * op.sin(part), op.cos(part)
            sine, cosine = sine * c + cosine * s, cosine * c - sine * s
        return sine if wave.operation == "sin" else cosine
