"""Writing a coupling as a sum of f(source) g(target), so that an edge costs one multiply-add.

Only products of sums and the angle formulas are opened. Opening a power of a difference or
exp(source - target) would be exact on paper, and cancel or overflow in floating point.
"""

import itertools
from collections import defaultdict
from collections.abc import Set
from typing import NamedTuple

import sympy
from sympy import Add, Mul, S, Symbol

from .functions import Expr, cos, sin

_MOST_TERMS = 16


class Term(NamedTuple):
    """A product of factors that depend on the source alone, the edge alone and the target alone."""

    source: Expr = S.One
    edge: Expr = S.One
    target: Expr = S.One


class _Entangled(Exception):
    """The expression does not split."""


class Splitter:
    """Splits expressions, given which symbols belong where. All other symbols are the same everywhere."""

    def __init__(self, source: Set[Symbol], edge: Set[Symbol], target: Set[Symbol]) -> None:
        self._symbols = {"source": source, "edge": edge, "target": target}

    def split(self, expression: Expr) -> list[Term] | None:
        """Return terms that add up to the expression, no two with the same source and edge factors."""
        try:
            terms = self._terms(expression)
        except _Entangled:
            return None
        merged: dict[tuple[Expr, Expr], Expr] = defaultdict(lambda: S.Zero)
        for term in terms:
            merged[term.source, term.edge] += term.target
        return [Term(*factors, target) for factors, target in merged.items()]

    def _sides(self, expression: Expr) -> tuple[str, ...]:
        return tuple(side for side, symbols in self._symbols.items() if expression.free_symbols & symbols)

    def _terms(self, expression: Expr) -> list[Term]:
        sides = self._sides(expression)
        if expression.is_Mul:
            terms = [Term()]
            for factor in expression.args:
                pairs = itertools.product(terms, self._terms(factor))
                terms = [Term(*map(Mul, left, right)) for left, right in pairs]
                if len(terms) > _MOST_TERMS:
                    raise _Entangled
            return terms
        if len(sides) <= 1:
            return [Term(**{sides[0] if sides else "target": expression})]
        if expression.is_Add:
            return [term for part in self._parts(expression) for term in self._terms(part)]
        if isinstance(expression, sin | cos):
            return self._angle_terms(expression)
        raise _Entangled

    def _parts(self, total: Expr) -> list[Expr]:
        """Return a sum's addends, joining those that depend on the same one side."""
        groups = defaultdict(list)
        for addend in Add.make_args(total):
            sides = self._sides(addend)
            groups[sides if len(sides) <= 1 else addend].append(addend)
        return [Add(*group) for group in groups.values()]

    def _angle_terms(self, wave: Expr) -> list[Term]:
        parts = self._parts(sympy.expand_mul(wave.args[0]))
        if any(len(self._sides(part)) > 1 for part in parts):
            raise _Entangled
        sine, cosine = S.Zero, S.One
        for part in sorted(parts, key=lambda part: self._sides(part) == ("source",)):  # keep f(source) bare
            sign = -1 if part.could_extract_minus_sign() else 1  # so that sin(-x) reuses sin(x)
            s, c = sign * sin(sign * part), cos(sign * part)
            sine, cosine = sine * c + cosine * s, cosine * c - sine * s
        return self._terms(sine if isinstance(wave, sin) else cosine)
