"""Writing formulas as kernels. This is the only code that is compiled for each model."""

from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass
from enum import Enum, IntEnum

from sympy import Symbol

from .._system.equations import on_node
from .._system.functions import Expr
from .arithmetic import Writer
from .both_ways import forward, there_and_back

_HEADER = """\
from math import inf, nan
from numpy import int64
from graphdyn._engine.kernels import elementary, lanes
from graphdyn._engine.kernels.lanes import add_at, as_number, fma, invert, negate, pick, splat, where, zero
from graphdyn._engine.kernels.lanes import WIDTH, flat
"""
_STAGE = "step, ahead, base, earlier, offsets, weights, terms"
_PLAIN = "def kernel({names}):\n    {body}\n"
# Numba types the loop once, and LLVM makes a copy without branches for each place in a chain.
_BY_PLACE = """\
@lanes.inlined
def loop(place, {names}):
    {body}
def kernel({names}):
    if terms == 0:
        loop(int64(0), {names})
    elif terms == 1:
        loop(int64(1), {names})
    else:
        loop(int64(2), {names})
"""


class Form(Enum):
    """How a kernel that finds slopes takes the next stage. The new slope's weight is the last."""

    SUMMED = "ahead = base + h times a weighted sum of the new slope and `terms` earlier ones"
    CHAINED = "the earlier slope is a running sum, its weight is a carry, and `terms` is a `Place`"


class Place(IntEnum):
    """Where a stage stands in a chain."""

    FIRST = 0  # it stores its slope, and steps along it
    MIDDLE = 1  # it stores the running sum, and steps along its own slope
    LAST = 2  # it stores its slope, and steps along the running sum


@dataclass(frozen=True, eq=False)
class Generated:
    """A kernel's source, with the symbols whose buffers follow its leading arguments."""

    sources: Mapping[Form | None, str]  # one for each form if it takes a stage, and otherwise one for None
    inputs: tuple[Symbol, ...]
    outputs: tuple[Symbol, ...]


def _stage_lines(form: Form, slopes: Mapping[Symbol, str]) -> tuple[list[str], list[str]]:
    """Return what comes before the loop and within it, given the names of the slopes' values."""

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
    running = "fma(carry, earlier[at + {i}], {new})"
    return ["carry, newest, at = splat(flat(weights)[0]), step[0] * weights[1], offsets[0]"], [
        f"if place == {Place.FIRST:d}:",
        *each_row("    {out}[i], ahead[{i}] = {new}, fma(newest, {new}, base[{i}])"),
        f"elif place == {Place.MIDDLE:d}:",
        *each_row("    {out}[i], ahead[{i}] = " + running + ", fma(newest, {new}, base[{i}])"),
        "else:",
        *each_row("    {out}[i], ahead[{i}] = {new}, fma(newest, " + running + ", base[{i}])"),
    ]


class _Loop:
    """A kernel under construction: one loop over vectors, in which each output is written its own way."""

    def __init__(self, leading: str, formulas: Iterable[Expr], *before: str) -> None:
        self._leading, self._before = leading, [*before]
        self._inputs = tuple(sorted(set().union(*(each.free_symbols for each in formulas)), key=str))
        self._writer = Writer()
        self._outputs: dict[Symbol, Expr] = {}
        self._slopes: dict[Symbol, str] = {}
        self._results: list[str] = []

    def _values(self, formulas: Mapping[Symbol, Expr]) -> dict[Symbol, str]:
        self._outputs |= formulas
        return {out: self._writer.name(formula) for out, formula in formulas.items()}

    def store(self, formulas: Mapping[Symbol, Expr]) -> None:
        """Write each value in its place."""
        self._results += [f"{out}[i] = {value}" for out, value in self._values(formulas).items()]

    def sum_at_ends(self, at_targets: Mapping[Symbol, Expr], at_sources: Mapping[Symbol, Expr]) -> None:
        """Add each value to its end of the arc.

        A node's arcs in come before its arcs out in a sorted edge list, so targets go first.
        """
        self._before += ["for i in range(blocks):", *(f"    {out}[i] = zero({out})" for out in at_targets)]
        for ends, formulas in [("targets", at_targets), ("sources", at_sources)]:
            self._results += [f"add_at({out}, {ends}[i], {x})" for out, x in self._values(formulas).items()]

    def advance(self, slopes: Mapping[Symbol, Expr]) -> None:
        """Store slopes and, while they are at hand, take the next stage. Their rows are `pitch` apart."""
        self._leading += f", {_STAGE}"
        self._slopes = self._values(slopes)

    def finish(self, uniform: Set[Symbol], read: Callable[[Symbol], str] = "{}[i]".format) -> Generated:
        """Return the kernel. Uniform symbols are read once, and the others by `read` in the loop."""
        names = ", ".join([self._leading, *map(str, self._inputs), *map(str, self._outputs)])

        once = [f"{x}_ = {x}[0]" for x in self._inputs if x in uniform] + self._before
        loop = (
            [f"{x}_ = {read(x)}" for x in self._inputs if x not in uniform]
            + self._writer.lines
            + self._results
        )

        def source(before: list[str], within: list[str], template: str = _PLAIN) -> str:
            body = [
                *once,
                *before,
                "for i in range(first, last):",
                *(f"    {line}" for line in loop + within),
            ]
            return _HEADER + template.format(names=names, body="\n    ".join(body))

        sources: dict[Form | None, str]
        if self._slopes:
            templates = {Form.SUMMED: _PLAIN, Form.CHAINED: _BY_PLACE}
            sources = {form: source(*_stage_lines(form, self._slopes), x) for form, x in templates.items()}
        else:
            sources = {None: source([], [])}
        return Generated(sources, self._inputs, tuple(self._outputs))


def node_kernel(formulas: Mapping[Symbol, Expr], uniform: Set[Symbol]) -> Generated:
    """Return a kernel that evaluates the formulas at every node."""
    loop = _Loop("first, last, pitch", formulas.values())
    loop.store(formulas)
    return loop.finish(uniform)


def slope_kernel(slopes: Mapping[Symbol, Expr], uniform: Set[Symbol]) -> Generated:
    """Return a kernel that evaluates the slopes at every node, and takes the next stage."""
    loop = _Loop("first, last, pitch", slopes.values())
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

    there, back = dict(sums), {}
    for total in sums if both_ways else ():
        there[total], back[total] = there_and_back(sums[total], uniform, data)
    formulas = [*there.values(), *back.values(), *slopes.values()]
    loop = _Loop(
        "blocks, length, sources, targets, arcs", formulas, "first, last, pitch = 0, length[0], length[0]"
    )
    loop.sum_at_ends(there, back)
    if slopes:
        loop.advance(slopes)
    return loop.finish(uniform, read)
