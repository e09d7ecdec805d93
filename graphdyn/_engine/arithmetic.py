"""Writing expressions as statements on vectors, with every rounding fixed."""

from collections.abc import Iterable

from sympy import Add, Mul, S

from .._system import functions as f
from .._system.functions import Expr

_SIGNS = {f.less: "<", f.less_equal: "<=", f.equal: "=="}
_INSTRUCTIONS = (f.absolute, f.floor, f.rint, f.sqrt)


class Writer:
    """Writes one assignment for each distinct subexpression."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._names: dict[Expr, str] = {}

    def name(self, expression: Expr) -> str:
        """Return the local variable that holds an expression's value."""
        if expression.is_Symbol:
            return f"{expression}_"
        if expression not in self._names:
            code = self._code(expression)
            self._names[expression] = f"v{len(self.lines)}"
            self.lines.append(f"{self._names[expression]} = {code}")
        return self._names[expression]

    def _code(self, expression: Expr) -> str:
        if expression.is_Atom:
            return f"splat({float(expression)!r})"
        if expression.is_Add:
            return self._sum(expression)
        if expression.is_Mul or expression.is_Pow:
            return self._product(expression)
        kind = type(expression)
        if kind in _SIGNS:
            return f"as_number({self._flag(expression)})"
        if kind is f.where:
            condition, chosen, otherwise = expression.args
            return f"where({self._flag(condition)}, {self.name(chosen)}, {self.name(otherwise)})"
        if kind in (f.minimum, f.maximum):
            return self._extreme(expression)
        module = "lanes" if kind in _INSTRUCTIONS else "elementary"
        return f"{module}.{kind.__name__}({', '.join(map(self.name, expression.args))})"

    def _flag(self, condition: Expr) -> str:
        if type(condition) in _SIGNS:
            return f" {_SIGNS[type(condition)]} ".join(map(self.name, condition.args))
        return f"invert({self.name(condition)} == 0.0)"

    def _extreme(self, expression: Expr) -> str:
        """Write a minimum or maximum that hands on a NaN from either side, as NumPy does."""
        first, second = sorted(expression.args, key=lambda arg: bool(arg.is_Number))
        a, b = self.name(first), self.name(second)
        code = f"where({b} {'<' if isinstance(expression, f.minimum) else '>'} {a}, {b}, {a})"
        return code if second.is_Number else f"where({b} == {b}, {code}, {b})"

    def _sum(self, total: Expr) -> str:
        # SymPy opens 0.3 * (a - b), which would then not be 0 where a equals b.
        parts = [term.as_coeff_Mul() for term in total.args]
        if len(sizes := {abs(float(number)) for number, _ in parts}) == 1 and sizes != {1}:
            closed = Add(*(rest if number > 0 else -rest for number, rest in parts))
            return self._chain([abs(parts[0][0]), closed])
        # Products come last, so that each is fused with its addition.
        first, *rest = sorted(total.args, key=lambda term: (_factors(term) is not None, _is_negated(term)))
        code = self.name(first)
        for term in rest:
            if factors := _factors(term):
                code = f"fma({self.name(factors[0])}, {self.name(factors[1])}, {code})"
            else:
                code = (
                    f"({code} - {self.name(-term)})" if _is_negated(term) else f"({code} + {self.name(term)})"
                )
            if len(code) > 200:  # Python's parser limits nesting
                self.lines.append(f"v{len(self.lines)} = {code}")
                code = f"v{len(self.lines) - 1}"
        return code

    def _product(self, product: Expr) -> str:
        if _is_negated(product):
            return f"negate({self.name(-product)})"
        below = [1 / factor for factor in Mul.make_args(product) if _is_divisor(factor)]
        above = [factor for factor in Mul.make_args(product) if not _is_divisor(factor)]
        if below:
            return f"{self._chain(above or [S.One])} / ({self._chain(below)})"
        if product.is_Pow:
            half, odd = divmod(int(product.exp), 2)
            return self._chain([product.base**half] * 2 + [product.base] * odd)
        return self._chain(above)

    def _chain(self, factors: Iterable[Expr]) -> str:
        return " * ".join(map(self.name, factors))


def _is_negated(term: Expr) -> bool:
    return bool(term.is_Mul) and term.args[0] is S.NegativeOne


def _is_divisor(factor: Expr) -> bool:
    return bool(factor.is_Pow and factor.exp < 0)


def _factors(term: Expr) -> tuple[Expr, Expr] | None:
    """Return two factors whose product is the term, unless it is a quotient or a mere change of sign."""
    if not term.is_Mul or len(term.args) - _is_negated(term) < 2 or any(map(_is_divisor, term.args)):
        return None
    return term._new_rawargs(*term.args[:-1]), term.args[-1]
