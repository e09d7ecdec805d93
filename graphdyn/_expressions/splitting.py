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

    def split(self, expression: Expr) -> list[Term] | None:
        """Return terms that add up to the expression, or None if there are none."""
        try:
            return self._terms(expression)
        except _Entangled:
            return None

    def summed(
        self, expression: Expr, total: Callable[[Expr], Expr], is_singular: Callable[[Expr], bool]
    ) -> Expr:
        """Return a split expression's sum over a node's edges, given the `total` of each source factor.

        The edge's factor must be part of that total. Linear steps stay in their order, so what cancels on
        one edge still does. A node with no input gets none, even where a singular factor is infinite.
        """

        def scaled(operation: str, inner: Expr, factor: Expr) -> Expr:
            result = inner / factor if operation == "divide" else factor * inner
            return (
                op.where(inner, result, 0)
                if is_singular(1 / factor if operation == "divide" else factor)
                else result
            )

        def sum_of(node: Expr) -> Expr:
            if node not in sums:
                parts = [(x.sign, scaled("multiply", total(x.source), x.target)) for x in self._terms(node)]
                sums[node] = signed_sum(parts)
            return sums[node]

        sums: dict[Expr, Expr] = {}
        for node in nodes([expression], lambda x: not self._linear_in(x)):
            if not (operands := self._linear_in(node)):
                continue
            inner = [*map(sum_of, operands)]
            if node.operation in op.SUMS:
                sums[node] = sum(inner[:-1], ZERO) + (1 if node.operation == "add" else -1) * inner[-1]
            else:
                (factor,) = self._terms(node.args[node.args[0] is operands[0]])
                sums[node] = scaled(node.operation, inner[0], factor.sign * factor.target)
        return sum_of(expression)

    def _linear_in(self, node: Expr) -> tuple[Expr, ...]:
        """Return the operands of a step that reads the source, if its sum over edges follows from theirs."""
        if "source" not in self._sides(node):
            return ()
        if node.operation in op.SUMS:
            return () if self._is_whole(node) else node.args
        for k in {**dict.fromkeys(op.PRODUCTS, (0, 1)), "divide": (0,)}.get(node.operation, ()):
            factor = node.args[1 - k]
            if "source" not in self._sides(factor) and len(self.split(factor) or ()) == 1:
                return (node.args[k],)
        return ()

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
