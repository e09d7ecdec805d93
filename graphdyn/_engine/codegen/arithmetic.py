"""Writing expressions as statements on vectors, one for each step, with nothing fused or reordered."""

from collections.abc import Set

from ..._expressions import operations as op
from ..._expressions.expression import Expr, Symbol, nodes

_SIGNS = {"less": "<", "less_equal": "<=", "equal": "=="}
_CODE = {
    "add": "{0} + {1}",
    "subtract": "{0} - {1}",
    "multiply": "{0} * {1}",
    "divide": "{0} / {1}",
    "negative": "negate({0})",
    "chain": "where(({0} == 0.0) | ({1} == 0.0), 0.0, {0} * {1})",
    **{name: f"as_number({{0}} {sign} {{1}})" for name, sign in _SIGNS.items()},
    **{name: f"lanes.{name}({{0}})" for name in ("absolute", "floor", "rint", "sqrt")},
    **{
        name: f"tables.{name}({{0}}, {{1}})"
        for name in ("interp", "interp_slope", "corner_below", "corner_above")
    },
}


class Writer:
    """Writes one assignment for each distinct step: in `once` if it reads only `uniform` symbols."""

    def __init__(self, uniform: Set[Symbol] = frozenset()) -> None:
        self.lines: list[str] = []
        self.once: list[str] = []
        self._uniform, self._names = uniform, dict[Expr, str]()

    def name(self, expression: Expr) -> str:
        """Return the code for an expression's value: a local variable, or a constant."""
        for node in nodes([expression], self._names.__contains__):
            if isinstance(node, Symbol):
                self._names[node] = f"{node}_"
            elif node not in self._names:
                self._names[node] = (
                    self._assigned(node, self._code(node)) if node.args else f"splat({node.value})"
                )
        return self._names[expression]

    def _assigned(self, node: Expr, code: str) -> str:
        lines, prefix = (
            (self.once, "w") if self._uniform and node.symbols <= self._uniform else (self.lines, "v")
        )
        lines.append(f"{prefix}{len(lines)} = {code}")
        return f"{prefix}{len(lines) - 1}"

    def _code(self, node: Expr) -> str:
        args = [self._names[arg] for arg in node.args]
        if node.operation in _CODE:
            return _CODE[node.operation].format(*args)
        if node.operation == "where":
            return f"where({self._flag(node.args[0])}, {args[1]}, {args[2]})"
        if node.operation in ("minimum", "maximum"):
            return self._extreme(node)
        if exponent := op.whole_exponent(node):
            return self._whole_power(node, exponent)
        return f"elementary.{node.operation}({', '.join(args)})"

    def _flag(self, condition: Expr) -> str:
        if condition.operation in _SIGNS:
            return f" {_SIGNS[condition.operation]} ".join(self._names[arg] for arg in condition.args)
        return f"invert({self._names[condition]} == 0.0)"

    def _extreme(self, node: Expr) -> str:
        """Write a minimum or maximum that hands on a NaN from either side, as NumPy does."""
        first, second = sorted(node.args, key=lambda arg: arg.operation == "number")
        a, b = self._names[first], self._names[second]
        code = f"where({b} {'<' if node.operation == 'minimum' else '>'} {a}, {b}, {a})"
        return code if second.operation == "number" else f"where({b} == {b}, {code}, {b})"

    def _whole_power(self, node: Expr, exponent: int) -> str:
        """Multiply by squaring. What each product's rounding loses is kept, so the power rounds once."""
        high = base = self._names[node.args[0]]
        low = None
        # Each binary digit squares what there is, and a 1 then multiplies it by the base.
        squarings = [kind for digit in f"{abs(exponent):b}"[1:] for kind in [True, False][: 1 + int(digit)]]
        for left, squares in zip(range(len(squarings), 0, -1), squarings, strict=True):
            other = high if squares else base
            carried = f"({low} + {low})" if squares else low
            if left == 1 and exponent > 0:
                return f"fma({high}, {other}, elementary.finite({carried} * {other}))"
            product = self._assigned(node, f"{high} * {other}")
            lost = f"fma({high}, {other}, negate({product}))"
            high, low = product, self._assigned(node, f"fma({carried}, {other}, {lost})" if low else lost)
        q = self._assigned(node, f"1.0 / {high}")
        lost = f"fma(negate({q}), {high}, 1.0) - {q} * {low}"
        return f"fma({q}, where(lanes.absolute({lost}) < 1.0, {lost}, 1e-300), {q})"
