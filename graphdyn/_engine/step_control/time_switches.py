"""Solving the conditions on the time, so that steps end exactly where one changes.

A condition is solved if it leads back to a piecewise linear function of t through steps that can be undone,
such as a sine or a square. Each solution holds until the next switch, and is then found anew.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Set
from functools import lru_cache

import numpy as np

from ..._expressions import operations as op
from ..._expressions.expression import ONE, ZERO, Expr, Symbol, nodes, number, step, symbols_in
from ..._system.equations import TIME, of_node, on_node
from ..codegen.loops import Generated, node_kernel
from ..plan.plan import WEIGHT, Plan
from ..right_hand_side import RightHandSide
from ..runtime.buffers import vectors
from ..runtime.calls import Call, Program
from .time_barrier import stop_at_time_switch

_Line = tuple[Expr, Expr]  # a slope and an intercept, which are constant until the next switch
_MOST_UNDONE = 12
_EARLIEST = Symbol("earliest")
_INVERSES: dict[str, Callable[[Expr], Expr]] = {
    "negative": lambda y: -y,
    "exp": op.log,
    "log": op.exp,
    "sqrt": lambda y: y * y,
    "tanh": lambda y: step("arctanh", y),
}


class _Unsolved(Exception):
    """A condition cannot be solved for the time."""


def border(node: Expr) -> Expr:
    """Return what is 0 where a comparison, or one of the simple kinks, changes."""
    return node.args[0] - node.args[1] if len(node.args) == 2 else node.args[0]


def _levels(node: Expr) -> tuple[Expr, list[Expr]]:
    """Return an expression, and the values at which it would next make a step jump or bend."""
    x = node.args[0]
    if node.operation in op.STAIRS:
        size, below = (*node.args, ONE)[1], op.level(node) - 0.5 * (node.operation == "rint")
        return x, [below * size, (below + 1) * size]
    if node.operation in ("interp", "interp_slope"):
        return x, [step(name, *node.args) for name in ("corner_below", "corner_above")]
    return border(node), [ZERO]


class Solutions:
    """For each jump or kink in some expressions that can be solved, the `times` at which it may change."""

    def __init__(self, expressions: Iterable[Expr], constants: Set[Symbol]) -> None:
        self.times: dict[Expr, list[Expr]] = {}
        self._lines: dict[Expr, _Line] = {}
        self._solvable: set[Expr] = set()  # the functions of t alone whose jumps and kinks are all solved
        for node in nodes(expressions):
            if not {*map(on_node, node.symbols - {TIME})} <= constants or not self._solvable.issuperset(
                node.args
            ):
                continue
            if TIME in node.symbols and node.operation in (*op.JUMPS, *op.KINKS):
                x, levels = _levels(node)
                self._note_line(x)
                try:
                    self.times[node] = [t for y in levels for t in self._when(x, y, _MOST_UNDONE)]
                except _Unsolved:
                    continue
            self._solvable.add(node)
            self._note_line(node)

    def _note_line(self, node: Expr) -> None:
        if line := self._line(node):
            self._lines[node] = line

    def _line(self, node: Expr) -> _Line | None:
        """Return a step as a line in t, if it is one between switches."""
        name = node.operation
        if node is TIME:
            return ONE, ZERO
        if TIME not in node.symbols or name in {*op.JUMPS} - {"remainder"}:
            return ZERO, node
        if not all(arg in self._lines for arg in node.args):
            return None
        slopes, intercepts = zip(*(self._lines[arg] for arg in node.args), strict=True)
        if all(slope is ZERO for slope in slopes):
            return ZERO, node
        first, last = node.args[0], node.args[-1]
        if name in op.SUMS:
            sign = 1 if name == "add" else -1
            return sum(slopes[:-1], ZERO) + sign * slopes[-1], sum(intercepts[:-1], ZERO) + sign * intercepts[
                -1
            ]
        if name in op.PRODUCTS and ZERO in slopes:
            k = slopes.index(ZERO)
            return node.args[k] * slopes[1 - k], node.args[k] * intercepts[1 - k]
        if name == "divide" and slopes[1] is ZERO:
            return slopes[0] / last, intercepts[0] / last
        if name == "remainder" and slopes[1] is ZERO:
            return slopes[0], intercepts[0] - op.level(node) * last
        if name == "absolute":
            sign_of = op.where(op.less(first, 0), -1, 1)
            return sign_of * slopes[0], sign_of * intercepts[0]
        if name in ("minimum", "maximum", "where") and (name != "where" or slopes[0] is ZERO):
            condition = {"minimum": op.less(first, last), "maximum": op.less(last, first)}.get(name, first)
            return op.choose(condition, *slopes[-2:]), op.choose(condition, *intercepts[-2:])
        return None

    def _is_steady(self, node: Expr) -> bool:
        return self._lines.get(node, (ONE,))[0] is ZERO

    def _when(self, node: Expr, level: Expr, depth: int) -> Iterator[Expr]:
        """Yield times among which is the next at which a step equals a level. NaN stands for none."""
        if node in self._lines:
            slope, intercept = self._lines[node]
            yield from [] if slope is ZERO else [(level - intercept) / slope]
        elif node.operation in op.WAVES and node.args[0] in self._lines:
            slope, intercept = self._lines[node.args[0]]
            angle = op.arcsin(level) if node.operation == "sin" else op.arccos(level)
            for root in (angle, math.pi * (node.operation == "sin") - angle):
                turns = op.floor((node.args[0] - root) / math.tau) + op.less(0, slope)
                yield (root + turns * math.tau - intercept) / slope
        elif depth:
            for inner, value in self._undone(node, level):
                yield from self._when(inner, value, depth - 1)
        else:
            raise _Unsolved

    def _undone(self, node: Expr, y: Expr) -> list[tuple[Expr, Expr]]:
        """Return operands with values, one of which holds whenever a step equals y."""
        name, a, b = node.operation, node.args[0], node.args[-1]
        if name in _INVERSES:
            return [(a, _INVERSES[name](y))]
        if name == "absolute" or (name == "multiply" and a is b):
            size = y if name == "absolute" else op.sqrt(y)
            return [(a, size), (a, -size)]
        if name in ("minimum", "maximum") or (name == "where" and self._is_steady(a)):
            return [(x, y) for x in node.args[-2:]]
        if name in op.ARITHMETIC and self._is_steady(b):
            return [(a, {"add": y - b, "subtract": y + b, "divide": y * b}.get(name, y / b))]
        if name in op.ARITHMETIC and self._is_steady(a):
            return [(b, {"add": y - a, "subtract": a - y, "divide": a / y}.get(name, y / a))]
        raise _Unsolved


def _place(plan: Plan, node: Expr) -> int | None:
    """Return the position of the layer whose per-edge data a step reads, or None."""
    own = (
        k
        for k, layer in enumerate(plan.layers)
        if node.symbols & layer.data & symbols_in(dict(layer.formulas).values())
    )
    return next(own, None)


@lru_cache(maxsize=256)
def time_switches(plan: Plan, with_kinks: bool) -> dict[Expr, list[Expr]]:
    """Return the steps at whose changes a run stops, with their times.

    A kink counts only if it is the same at all nodes, or each node's would end a step for all the others.
    """
    per_edge = set[Symbol]().union(*(layer.data for layer in plan.layers)) - {WEIGHT}
    times = Solutions([x for x in plan.formulas if TIME in x.symbols], plan.constants | per_edge).times

    def is_of_one_place(node: Expr) -> bool:
        return len({(x in per_edge, on_node(x) is x) for x in node.symbols - plan.uniform}) <= 1

    jumps = [x for x in times if x.operation in op.JUMPS and is_of_one_place(x)]
    kinks = [x for x in times if with_kinks and x.symbols <= plan.uniform]
    return {x: times[x] for x in nodes(jumps + kinks) if x in times}


@lru_cache(maxsize=256)
def _kernels(plan: Plan, with_kinks: bool) -> dict[int | None, Generated]:
    """Return kernels for the first switch after a time: at each node, and on each arc of some layers."""
    earliest: dict[int | None, Expr] = {}
    for node, times in time_switches(plan, with_kinks).items():
        place = _place(plan, node)
        for t in map(of_node, times):
            so_far = earliest.get(place, number(math.inf))
            earliest[place] = op.where(op.less(TIME, t), op.where(op.less(t, so_far), t, so_far), so_far)
    return {place: node_kernel({_EARLIEST: x}, plan.uniform) for place, x in earliest.items()}


def _repeated(values: np.ndarray, rhs: RightHandSide) -> np.ndarray:
    """Return per-edge data laid out like a row of nodes."""
    row = vectors(rhs.memory.blocks_for(len(values)))
    row.ravel()[:] = np.resize(values.repeat(rhs.lanes), row.size)
    return row


def time_switch_calls(rhs: RightHandSide, with_kinks: bool) -> list[Call]:
    """Return the calls that put the barrier at the next switch in time. A fixed step may cross a kink."""
    problem, time, parts = rhs.problem, vectors(1), []
    for place, kernel in _kernels(problem.plan, with_kinks).items():
        own = {*kernel.inputs} - problem.plan.uniform
        data = {} if place is None else {x: _repeated(problem.system.values[x], rhs) for x in own}
        blocks = min(map(len, data.values()), default=rhs.memory.blocks_for(problem.nodes if own else 1))
        parts.append((kernel, rhs.buffers | data | {TIME: time}, blocks))
    if not parts:
        return []
    *firsts, end = itertools.accumulate((blocks for _, _, blocks in parts), initial=0)
    found = vectors(end)
    solve = Program(
        kernel.call(range(blocks), buffers | {_EARLIEST: found[first:]}, pitch=blocks)
        for (kernel, buffers, blocks), first in zip(parts, firsts, strict=True)
    )
    return [
        Call(
            stop_at_time_switch,
            control=rhs.control,
            solve=solve,
            time=time,
            found=found,
            blocks=end,
            lanes=rhs.lanes,
        )
    ]
