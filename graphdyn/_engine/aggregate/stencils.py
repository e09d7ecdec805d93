"""Writing the loop that sums over a lattice.

A sliding loop goes along a few rows of the grid at a time. Each line of nodes that they read stays in a
window of registers, from which the taps to either side are shifted out. So a source is fetched about once,
and a cheap feature can be evaluated as it enters the window. The other kind of loop loads each tap.
"""

import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

from ..._expressions.expression import Expr, Symbol
from ..arcs.taps import Stencil, Tap
from ..codegen.arithmetic import Writer
from ..codegen.loops import FusedSums, indented
from ..simd.lanes import WIDTH

_TERMS = "starts, shifts, own_gains, takers"
STENCIL_ARGUMENTS = ("gains", "stride", "origins", "irregular", *_TERMS.split(", "))

_Line = tuple[int, int]  # a plane, and a row within it


class _Summand(NamedTuple):
    """A feature, with its total and the formula that gives it from buffers and uniform numbers."""

    total: Symbol
    feature: Symbol
    formula: Expr
    uniform: Set[Symbol]

    @property
    def _operands(self) -> str:
        symbols = sorted(self.formula.symbols, key=str)
        return ", ".join(f"{x}_" if x in self.uniform else str(x) for x in symbols)

    def read(self, node: str) -> str:
        """Return the code for the vector of its values from a node on."""
        return f"read_{self.total}({node}, {self._operands})"

    def read_on(self, line: _Line, vector: str, column: int) -> str:
        """Return the same for a place on a line, counted from a vector of the loop's first row."""
        return self.read(f"({vector} + {line[1]} * stride) * WIDTH + origin{line[0]} + {column}")

    @property
    def own_sum(self) -> str:
        """The code for its total at the irregular nodes of the vector `i`."""
        return f"sum_{self.total}(i, {_TERMS}, {self._operands})"

    def definitions(self) -> list[str]:
        """Return the two functions that this code calls."""
        writer = Writer()
        value = writer.name(self.formula)
        buffers = sorted(self.formula.symbols - self.uniform, key=str)
        loads = [f"{x}_ = lanes.load_from(flat({x}), node)" for x in buffers]
        return [
            "@inlined",
            f"def {self.read('node')}:",
            *indented([*loads, *writer.lines, f"return {value}"]),
            "@inlined",
            f"def {self.own_sum}:",
            "    total = splat(0.0)",
            "    for term in range(starts[i], starts[i + 1]):",
            f"        more = fma({self.read('i * WIDTH + shifts[term]')}, own_gains[term], total)",
            "        total = where(lanes.flags_of(takers[term]), more, total)",
            "    return total",
        ]


class _Windows:
    """The registers that hold one feature along each line, around the vector `place`."""

    def __init__(self, summand: _Summand) -> None:
        self._summand = summand
        self._used: dict[_Line, set[int]] = defaultdict(set)
        self._shifted: set[str] = set()

    def _register(self, line: _Line, vector: int) -> str:
        return f"{self._summand.total}_{line[0]}_{line[1]}_{vector}".replace("-", "m")

    def value(self, tap: Tap, row: int, lines: list[str]) -> str:
        """Return the code for a tap of one of the loop's rows. The first use of a shift adds to the lines."""
        line, (vector, lane) = (tap.plane, tap.row + row), divmod(tap.column, WIDTH)
        self._used[line] |= {vector, vector + (lane > 0)}
        name = low = self._register(line, vector)
        if lane and (name := f"{low}_{lane}") not in self._shifted:
            self._shifted.add(name)
            lines.append(f"{name} = lanes.shifted({low}, {self._register(line, vector + 1)}, {lane})")
        return name

    def _load(self, line: _Line, vector: int, place: str) -> str:
        return f"{self._register(line, vector)} = {self._summand.read_on(line, place, vector * WIDTH)}"

    def around(self, within: list[str]) -> tuple[list[str], list[str]]:
        """Return the lines that fill the windows, and those of the loop with the ones that slide them."""
        kept = [(line, k) for line, used in self._used.items() for k in range(min(used), max(used))]
        entering = [self._load(line, max(used), "place") for line, used in self._used.items()]
        sliding = [f"{self._register(line, k)} = {self._register(line, k + 1)}" for line, k in kept]
        return [self._load(line, k, "begin") for line, k in kept], entering + within + sliding


def _in_turn(taps: Sequence[Tap], rows: int) -> list[tuple[int, int]]:
    """Return each row with each tap's number, source by source, which keeps a row's taps in order.

    The rows' sums then overlap in time, and a shifted source is not kept for long.
    """
    turns = []
    for _, in_plane in itertools.groupby(range(len(taps)), lambda k: taps[k].plane):
        uses = itertools.product(range(rows), in_plane)
        turns += sorted(uses, key=lambda use: (use[0] + taps[use[1]].row, taps[use[1]].column))
    return turns


def _along(summands: list[_Summand], stencil: Stencil, rows: int, end: str, body: list[str]) -> list[str]:
    """Return the loop from `begin` to `end`, which does the body there and in the next rows."""
    windows, lines = {summand.total: _Windows(summand) for summand in summands}, []
    within = [f"{total}_in{row} = splat(0.0)" for total in windows for row in range(rows)]
    for x in summands:
        for row, k in _in_turn(stencil.taps, rows):
            tap, total = stencil.taps[k], f"{x.total}_in{row}"
            if stencil.slides:
                value = windows[x.total].value(tap, row, within)
            else:
                value = x.read_on((tap.plane, tap.row + row), "place", tap.column)
            within.append(f"{total} = fma({value}, gain{k}, {total})")
    for row in range(rows):
        within += [f"i = place + {row} * stride", *(f"{total}_ = {total}_in{row}" for total in windows)]
        for x in summands:
            if x.formula != x.feature:
                within.append(f"{x.feature}_ = {windows[x.total].value(Tap(0, 0, 0), row, within)}")
        own = [f"{x.total}_ = where(lanes.flags_of(irregular[i]), {x.own_sum}, {x.total}_)" for x in summands]
        within += ["if lanes.rarely(irregular[i] != 0):", *indented(own), *body]
    for window in windows.values():
        filling, within = window.around(within)
        lines += filling
    return [*lines, f"for place in range(begin, {end}):", *indented(within)]


def by_stencil(
    sums: Mapping[Symbol, Symbol],
    formulas: Mapping[Symbol, Expr],
    uniform: Set[Symbol],
    stencil: Stencil,
) -> FusedSums:
    """Return the code that goes through a `Lattice`. Features that have `formulas` are found from them."""
    summands = [_Summand(total, x, formulas.get(x, x), uniform) for total, x in sums.items()]
    taps, rows = stencil.taps, stencil.rows_at_once

    def loop(body: list[str]) -> list[str]:
        lines = [f"gain{k} = gains[{k}]" for k in range(len(taps))] + ["begin, origin0 = first, 0"]
        lines += [f"origin{k} = origins[{k}]" for k in range(1, 1 + max(tap.plane for tap in taps))]
        if rows > 1:
            block = [*_along(summands, stencil, rows, "begin + stride", body), f"begin += {rows} * stride"]
            lines += [f"while begin + {rows} * stride <= last:", *indented(block)]
        return [*lines, "if begin < last:", *indented(_along(summands, stencil, 1, "last", body))]

    return FusedSums(
        found={*sums, *formulas},
        read=set().union(*(summand.formula.symbols for summand in summands)),
        arguments=", ".join(STENCIL_ARGUMENTS),
        loop=loop,
        definitions=[line for summand in summands for line in summand.definitions()],
    )
