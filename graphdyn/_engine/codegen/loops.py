"""Writing formulas as loops over nodes or arcs."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from ..._expressions.expression import Expr, Symbol, symbols_in
from ..._system.equations import on_node
from ..plan.literals import is_table
from ..plan.reverse_arcs import forward, on_reverse_arc
from ..runtime.calls import Call, OverNodes
from .arithmetic import Writer
from .stage_updates import STAGE_ARGUMENTS, StageUpdate

HEADER = """\
from math import inf, nan
from graphdyn._engine.simd import elementary, lanes, tables
from graphdyn._engine.simd.lanes import add_at, as_number, fma, invert, negate, pick, splat, where, zero
from graphdyn._engine.simd.lanes import WIDTH, flat, inlined
"""


def at_next_stage(feature: Symbol) -> Symbol:
    """Return the symbol for a feature at the state that a stage leads to."""
    return Symbol(f"next_{feature}")


def indented(lines: Iterable[str]) -> list[str]:
    """Return the lines one level deeper."""
    return [f"    {line}" for line in lines]


def uniform_lines(symbols: Iterable[Symbol]) -> list[str]:
    """Return the lines that read what is the same at all nodes."""
    return [f"{x}_ = {x if is_table(x) else f'pick({x}, 0)'}" for x in symbols]


def over_vectors(body: list[str]) -> list[str]:
    """Return the plain loop that does a body for each vector, `i`."""
    return ["for i in range(first, last):", *indented(body)]


class FusedSums(NamedTuple):
    """How a loop finds some sums over edges itself."""

    found: Set[Symbol] = frozenset()  # the totals, and any features, which then need no buffer
    read: Set[Symbol] = frozenset()
    arguments: str = ""
    loop: Callable[[list[str]], list[str]] = over_vectors  # it sets what is found, ahead of the body
    definitions: Sequence[str] = ()  # the lines of the functions that it calls


@dataclass(frozen=True, eq=False)
class Generated:
    """A kernel's source, with the symbols whose buffers follow its leading arguments."""

    source: Callable[[StageUpdate | None], str]  # for an update if it takes a stage, and otherwise for None
    inputs: tuple[Symbol, ...]
    outputs: tuple[Symbol, ...]

    def call(
        self,
        loop: range | OverNodes | None,
        buffers: Mapping[Symbol, Any],
        update: StageUpdate | None = None,
        **leading: Any,
    ) -> Call:
        """Return the call with a buffer for each symbol."""
        named = {x.name: buffers[x] for x in self.inputs + self.outputs}
        return Call(self.source(update), loop, **leading, **named)


class _Loop:
    """A kernel under construction: one loop over vectors, in which each output is written its own way."""

    def __init__(self, leading: str, formulas: Iterable[Expr], uniform: Set[Symbol], *before: str) -> None:
        self._leading, self._uniform, self._before = leading, uniform, [*before]
        self._read: set[Symbol] = {*symbols_in(formulas)}
        self._fused = FusedSums()
        self._writer = Writer(uniform)
        self._outputs: dict[Symbol, None] = {}  # in order, and each once
        self._slopes: dict[Symbol, str] = {}
        self._results: list[str] = []
        self._after_stage: list[str] = []

    def _values(self, formulas: Mapping[Symbol, Expr]) -> dict[Symbol, str]:
        self._outputs |= dict.fromkeys(formulas)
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
        """Find each variable's slope and, while they are at hand, take the next stage.

        The variables' rows are `pitch` apart in each buffer of the stage.
        """
        self._leading += f", {STAGE_ARGUMENTS}"
        self._slopes = {x: self._writer.name(slope) for x, slope in slopes.items()}
        self._read |= slopes.keys()

    def fuse(self, fused: FusedSums) -> None:
        """Find some sums in the loop, in place of reading them."""
        self._leading += f", {fused.arguments}"
        self._fused = fused

    def store_after_stage(self, formulas: Mapping[Symbol, Expr]) -> None:
        """Write each formula's value at the state that the stage leads to."""
        self._read |= symbols_in(formulas.values())
        writer = Writer()
        values = {at_next_stage(out): writer.name(formula) for out, formula in formulas.items()}
        self._outputs |= dict.fromkeys(values)
        self._after_stage = [f"{x}_ = next{row}" for row, x in enumerate(self._slopes)] + writer.lines
        self._after_stage += [f"{out}[i] = {value}" for out, value in values.items()]

    def finish(self, read: Callable[[Symbol], str] = "{}[i]".format) -> Generated:
        """Return the kernel. Uniform symbols are read once, and the others by `read` in the loop."""
        fused, uniform = self._fused, self._uniform
        inputs = tuple(sorted((self._read - fused.found) | fused.read, key=str))
        names = ", ".join([self._leading, *map(str, inputs), *map(str, self._outputs)])

        once = uniform_lines(x for x in inputs if x in uniform)
        once += self._writer.once + self._before
        loads = [f"{x}_ = {read(x)}" for x in inputs if x in self._read and x not in uniform]

        @cache
        def source(update: StageUpdate | None) -> str:
            before, within = ([], []) if update is None else update.lines(self._slopes)
            loop = fused.loop(loads + self._writer.lines + self._results + within + self._after_stage)
            return HEADER + "\n".join(
                [*fused.definitions, f"def kernel({names}):", *indented(once + before + loop), ""]
            )

        return Generated(source, inputs, tuple(self._outputs))


def node_kernel(formulas: Mapping[Symbol, Expr], uniform: Set[Symbol]) -> Generated:
    """Return a kernel that evaluates the formulas at every node."""
    loop = _Loop("first, last, pitch", formulas.values(), uniform)
    loop.store(formulas)
    return loop.finish()


def slope_kernel(
    slopes: Mapping[Symbol, Expr],
    uniform: Set[Symbol],
    fused: FusedSums | None = None,
    following: Mapping[Symbol, Expr] | None = None,
) -> Generated:
    """Return a kernel that evaluates each variable's slope at every node, and takes the next stage.

    It also evaluates the `following` formulas at that stage.
    """
    loop = _Loop("first, last, pitch", slopes.values(), uniform)
    loop.advance(slopes)
    if fused:
        loop.fuse(fused)
    if following:
        loop.store_after_stage(following)
    return loop.finish()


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

    back = {total: on_reverse_arc(x, uniform, data) for total, x in sums.items() if both_ways}
    formulas = [*sums.values(), *back.values(), *slopes.values()]
    loop = _Loop(
        "blocks, length, sources, targets, arcs",
        formulas,
        uniform,
        "first, last, pitch = 0, length[0], length[0]",
    )
    loop.sum_at_ends(sums, back)
    if slopes:
        loop.advance(slopes)
    return loop.finish(read)
