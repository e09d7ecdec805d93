"""Writing expressions as kernels. This is the only code that is compiled for each model."""

from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass

from sympy import Mul, S, Symbol

from .._system import functions as f
from .._system.equations import on_node
from .._system.functions import Expr

_HEADER = """\
from math import inf, nan
from graphdyn._engine.kernels import elementary, lanes
from graphdyn._engine.kernels.lanes import add_at, as_number, fma, invert, negate, pick, splat, where, zero
"""
_SIGNS = {f.less: "<", f.less_equal: "<=", f.equal: "=="}
_INSTRUCTIONS = (f.absolute, f.floor, f.rint, f.sqrt)


@dataclass(frozen=True)
class Generated:
    """A kernel's source, with the symbols whose buffers follow its leading arguments."""

    source: str
    inputs: tuple[Symbol, ...]
    outputs: tuple[Symbol, ...]


class _Writer:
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


_STAGE = "step, ahead, base, earlier, offsets, weights, terms"


class _Loop:
    """A kernel under construction: one loop over vectors, in which each output is written its own way."""

    def __init__(self, leading: str, count: str, bounds: str = "first, last") -> None:
        self._leading, self._count, self._writer = leading, count, _Writer()
        self._bounds = bounds
        self._formulas: dict[Symbol, Expr] = {}
        self._before: list[str] = []
        self._results: list[str] = []

    def _each(self, formulas: Mapping[Symbol, Expr], statement: str) -> None:
        self._formulas |= formulas
        self._results += [
            statement.format(out=out, value=self._writer.name(x)) for out, x in formulas.items()
        ]

    def store(self, formulas: Mapping[Symbol, Expr]) -> None:
        """Write each value in its place."""
        self._each(formulas, "{out}[i] = {value}")

    def sum_at_targets(self, formulas: Mapping[Symbol, Expr]) -> None:
        """Add each value to its arc's target."""
        self._before += ["for i in range(blocks):", *(f"    {out}[i] = zero({out})" for out in formulas)]
        self._each(formulas, "add_at({out}, targets[i], {value})")

    def advance(self, slopes: Mapping[Symbol, Expr]) -> None:
        """Store slopes and, while they are at hand, take the next stage.

        ahead = base + h (weights[terms] slope + the sum of weights[k] earlier[offsets[k]]), with one row
        of vectors for each slope. With `offsets` None, a leaner kernel without that sum is compiled.
        """
        self._leading += f", {_STAGE}"
        self._before.append("h, newest = step[0], weights[terms]")
        self._each(slopes, "{out}[i], {out}_ = {value}, newest * {value}")
        places = {out: f"{row} * count + i" for row, out in enumerate(slopes)}
        self._results += ["if offsets is not None:", "    for term in range(terms):"]
        self._results.append("        share, at = weights[term], offsets[term]")
        self._results += [
            f"        {out}_ = fma(share, earlier[at + {i}], {out}_)" for out, i in places.items()
        ]
        self._results += [f"ahead[{i}] = fma(h, {out}_, base[{i}])" for out, i in places.items()]

    def finish(self, uniform: Set[Symbol], read: Callable[[Symbol], str] = "{}[i]".format) -> Generated:
        """Return the kernel. Uniform symbols are read once, and the others by `read` in the loop."""
        inputs = tuple(sorted(set().union(*(each.free_symbols for each in self._formulas.values())), key=str))
        loop = [f"{symbol}_ = {read(symbol)}" for symbol in inputs if symbol not in uniform]
        body = [f"{symbol}_ = {symbol}[0]" for symbol in inputs if symbol in uniform]
        body += [*self._before, f"count = {self._count}", f"for i in range({self._bounds}):"]
        body += [f"    {line}" for line in loop + self._writer.lines + self._results]
        names = ", ".join([self._leading, *map(str, inputs), *map(str, self._formulas)])
        source = f"{_HEADER}def kernel({names}):\n" + "".join(f"    {line}\n" for line in body)
        return Generated(source, inputs, tuple(self._formulas))


def node_kernel(formulas: Mapping[Symbol, Expr], uniform: Set[Symbol]) -> Generated:
    """Return a kernel that evaluates the formulas at every node."""
    loop = _Loop("first, last, blocks", "blocks")
    loop.store(formulas)
    return loop.finish(uniform)


def slope_kernel(slopes: Mapping[Symbol, Expr], uniform: Set[Symbol]) -> Generated:
    """Return a kernel that evaluates the slopes at every node, and takes the next stage."""
    loop = _Loop("first, last, blocks", "blocks")
    loop.advance(slopes)
    return loop.finish(uniform)


def edge_kernel(
    sums: Mapping[Symbol, Expr],
    slopes: Mapping[Symbol, Expr],
    uniform: Set[Symbol],
    data: Set[Symbol],
    own: Set[Symbol],
) -> Generated:
    """Return a kernel that sums formulas over a list of arcs, and advances the links' own state.

    `data` is per-edge data, the same for all runs; `own` are buffers laid out like the list itself.
    """

    def read(symbol: Symbol) -> str:
        index = "arcs" if symbol in data else "targets" if on_node(symbol) == symbol else "sources"
        return f"{symbol}[i]" if symbol in own else f"pick({symbol}, {index}[i])"

    loop = _Loop("blocks, length, sources, targets, arcs", "length[0]", "count")
    loop.sum_at_targets(sums)
    if slopes:
        loop.advance(slopes)
    return loop.finish(uniform, read)
