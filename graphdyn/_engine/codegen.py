"""Writing expressions as kernels. This is the only code that is compiled for each model."""

from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass
from enum import Enum

from sympy import Mul, S, Symbol

from .._system import functions as f
from .._system.equations import on_node
from .._system.functions import Expr
from .both_ways import forward, there_and_back

_HEADER = """\
from math import inf, nan
from numpy import int64
from graphdyn._engine.kernels import elementary, lanes
from graphdyn._engine.kernels.lanes import add_at, as_number, fma, invert, negate, pick, splat, where, zero
from graphdyn._engine.kernels.lanes import WIDTH, flat
"""
_SIGNS = {f.less: "<", f.less_equal: "<=", f.equal: "=="}
_INSTRUCTIONS = (f.absolute, f.floor, f.rint, f.sqrt)


class Form(Enum):
    """How a kernel that finds slopes takes the next stage. The new slope's weight is the last."""

    SUMMED = "ahead = base + h times a weighted sum of the new slope and `terms` earlier ones"
    CHAINED = "the same for at most one earlier slope, which may instead be carried into what is stored"


@dataclass(frozen=True, eq=False)
class Generated:
    """A kernel's source, with the symbols whose buffers follow its leading arguments."""

    sources: Mapping[Form | None, str]  # one for each form if it takes a stage, and otherwise one for None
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
_PLAIN = "def kernel({names}):\n    {body}\n"
# Numba types the loop once, and LLVM makes a copy without branches for each case.
_BY_CASE = """\
@lanes.inlined
def loop(case, {names}):
    {body}
def kernel({names}):
    if offsets[0] < 0:
        loop(int64(0), {names})
    elif terms == 0:
        loop(int64(1), {names})
    else:
        loop(int64(2), {names})
"""


def _stage_lines(form: Form, slopes: Mapping[Symbol, str]) -> tuple[list[str], list[str]]:
    """Return what comes before the loop and within it, given the names of the slopes' values.

    A slope is stored just before `ahead`, so one that is not wanted can be sent to the same place.
    """

    def each_row(statement: str) -> list[str]:
        places = (f"{row} * pitch + i" for row in range(len(slopes)))
        return [
            statement.format(out=out, new=slopes[out], i=i) for out, i in zip(slopes, places, strict=True)
        ]

    if form is Form.SUMMED:
        return ["h, newest = step[0], splat(flat(weights)[terms * WIDTH])"], [
            *each_row("{out}_ = newest * {new}"),
            "for term in range(terms):",
            "    share, at = splat(flat(weights)[term * WIDTH]), offsets[term]",
            *each_row("    {out}_ = fma(share, earlier[at + {i}], {out}_)"),
            *each_row("{out}[i], ahead[{i}] = {new}, fma(h, {out}_, base[{i}])"),
        ]
    return ["share, newest, at = splat(flat(weights)[0]), step[0] * weights[1], offsets[0]"], [
        "if case == 0:",
        *each_row("    {out}[i], ahead[{i}] = {new}, fma(newest, {new}, base[{i}])"),
        "elif case == 1:",
        *each_row(
            "    {out}[i], ahead[{i}] = fma(share, earlier[at + {i}], {new}), fma(newest, {new}, base[{i}])"
        ),
        "else:",
        *each_row(
            "    {out}[i], ahead[{i}] = {new}, fma(newest, fma(share, earlier[at + {i}], {new}), base[{i}])"
        ),
    ]


class _Loop:
    """A kernel under construction: one loop over vectors, in which each output is written its own way."""

    def __init__(self, leading: str, before: str, bounds: str) -> None:
        self._leading, self._bounds, self._writer = leading, bounds, _Writer()
        self._outputs: dict[Symbol, Expr] = {}
        self._read: set[Symbol] = set()
        self._slopes: dict[Symbol, str] = {}
        self._before = [before] if before else []
        self._results: list[str] = []

    def _each(self, formulas: Mapping[Symbol, Expr], statement: str) -> None:
        self._outputs |= formulas
        for out, formula in formulas.items():
            self._read |= formula.free_symbols
            self._results.append(statement.format(out=out, value=self._writer.name(formula)))

    def store(self, formulas: Mapping[Symbol, Expr]) -> None:
        """Write each value in its place."""
        self._each(formulas, "{out}[i] = {value}")

    def sum_at_ends(self, at_targets: Mapping[Symbol, Expr], at_sources: Mapping[Symbol, Expr]) -> None:
        """Add each value to its end of the arc.

        A node's arcs in come before its arcs out in a sorted edge list, so targets go first.
        """
        self._before += ["for i in range(blocks):", *(f"    {out}[i] = zero({out})" for out in at_targets)]
        self._each(at_targets, "add_at({out}, targets[i], {value})")
        self._each(at_sources, "add_at({out}, sources[i], {value})")

    def advance(self, slopes: Mapping[Symbol, Expr]) -> None:
        """Store slopes and, while they are at hand, take the next stage. Their rows are `pitch` apart."""
        self._leading += f", {_STAGE}"
        self._outputs |= slopes
        self._read.update(*(slope.free_symbols for slope in slopes.values()))
        self._slopes = {out: self._writer.name(slope) for out, slope in slopes.items()}

    def finish(self, uniform: Set[Symbol], read: Callable[[Symbol], str] = "{}[i]".format) -> Generated:
        """Return the kernel. Uniform symbols are read once, and the others by `read` in the loop."""
        inputs = tuple(sorted(self._read, key=str))
        loop = [f"{symbol}_ = {read(symbol)}" for symbol in inputs if symbol not in uniform]
        once = [f"{symbol}_ = {symbol}[0]" for symbol in inputs if symbol in uniform] + self._before
        names = ", ".join([self._leading, *map(str, inputs), *map(str, self._outputs)])

        def source(before: list[str], within: list[str], template: str = _PLAIN) -> str:
            body = [*once, *before, f"for i in range({self._bounds}):"]
            body += [f"    {line}" for line in loop + self._writer.lines + self._results + within]
            return _HEADER + template.format(names=names, body="\n    ".join(body))

        sources: dict[Form | None, str] = (
            {
                form: source(*_stage_lines(form, self._slopes), _BY_CASE if form is Form.CHAINED else _PLAIN)
                for form in Form
            }
            if self._slopes
            else {None: source([], [])}
        )
        return Generated(sources, inputs, tuple(self._outputs))


def node_kernel(formulas: Mapping[Symbol, Expr], uniform: Set[Symbol]) -> Generated:
    """Return a kernel that evaluates the formulas at every node."""
    loop = _Loop("first, last, pitch", "", "first, last")
    loop.store(formulas)
    return loop.finish(uniform)


def slope_kernel(slopes: Mapping[Symbol, Expr], uniform: Set[Symbol]) -> Generated:
    """Return a kernel that evaluates the slopes at every node, and takes the next stage."""
    loop = _Loop("first, last, pitch", "", "first, last")
    loop.advance(slopes)
    return loop.finish(uniform)


def edge_kernel(
    sums: Mapping[Symbol, Expr],
    slopes: Mapping[Symbol, Expr],
    uniform: Set[Symbol],
    data: Set[Symbol],
    own: Set[Symbol],
    both_ways: bool,
) -> Generated:
    """Return a kernel that sums formulas over a list of arcs, and advances the links' own state.

    `data` is per-edge data, the same for all runs; `own` are buffers laid out like the list itself.
    With `both_ways`, the list holds only the first arc of each edge, and the kernel does its reverse too.
    """

    def read(symbol: Symbol) -> str:
        if forward(symbol) != symbol:
            return f"pick({symbol}, arcs[i] + 1)"
        index = "arcs" if symbol in data else "targets" if on_node(symbol) == symbol else "sources"
        return f"{symbol}[i]" if symbol in own else f"pick({symbol}, {index}[i])"

    loop = _Loop("blocks, length, sources, targets, arcs", "pitch = length[0]", "pitch")
    if both_ways:
        pairs = {total: there_and_back(formula, uniform, data) for total, formula in sums.items()}
        loop.sum_at_ends(*({total: pair[way] for total, pair in pairs.items()} for way in (0, 1)))
    else:
        loop.sum_at_ends(sums, {})
    if slopes:
        loop.advance(slopes)
    return loop.finish(uniform, read)
