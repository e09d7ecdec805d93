"""Summing over a fixed graph that has many of its pairs, as a matrix.

The matrix is cut into panels of a few targets, each laid out source by source. Its zeros change no bit of a
sum, unless they meet a value that is not finite: such a panel is summed again without them.
"""

import weakref
from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from ..arcs.wiring import DENSE
from ..problem import Problem
from ..runtime.buffers import round_up, vectors
from ..runtime.calls import Call
from ..simd.lanes import WIDTH, Numbers, has_wide_registers
from .base import Aggregator, add_weighted

_LEAST_NODES = 48
_DENSE_IN_LANES = 0.5
_PANEL = 3 * WIDTH
_LOOK_AHEAD = 32 * _PANEL

_panels = weakref.WeakKeyDictionary[object, dict[int, np.ndarray]]()


def is_dense(problem: Problem, position: int, lanes: int) -> bool:
    """Return whether a fixed, listed layer is quicker as a matrix."""
    wiring, least = problem.wirings[position], DENSE if lanes == 1 else _DENSE_IN_LANES
    return problem.nodes >= _LEAST_NODES and wiring.density >= least


def _cut_into_panels(problem: Problem, position: int) -> np.ndarray:
    nodes, (sources, targets) = problem.nodes, problem.wirings[position].ends()
    panels = vectors(round_up(nodes, _PANEL) // _PANEL * nodes, width=_PANEL).ravel()
    arcs = {"sources": sources, "targets": targets, "weights": problem.weights(position)}
    Call(enter_arcs, panels=panels, **arcs, count=len(sources), nodes=nodes).callable()()
    return panels


def enter_arcs(
    panels: Numbers, sources: Numbers, targets: Numbers, weights: Numbers | None, count: int, nodes: int
) -> None:
    """Add each arc's weight to its entry. In NumPy, the indices would take longer than a short run."""
    for arc in range(count):
        at = (targets[arc] // _PANEL * nodes + sources[arc]) * _PANEL + targets[arc] % _PANEL
        panels[at] = add_weighted(panels[at], 1.0, weights, arc)


def _panel_loop(terms: list[tuple[str, str, str]], stores: list[tuple[str, str]]) -> list[str]:
    """Return the code for some sums: each is a name, a value and a weight, and a place and a condition."""
    names = [name for name, _, _ in terms]

    def loop(term: str) -> list[str]:
        return [
            f"{' = '.join(names)} = splat(0.0)",
            "for j in range(nodes):",
            f"    at = (panel * nodes + j) * {_PANEL}",
            *(f"    prefetch(weights, at + {_LOOK_AHEAD + k})" for k in range(0, _PANEL, WIDTH)),
            *(f"    {s} = " + term.format(s=s, x=x, w=w) for s, x, w in terms),
        ]

    return [
        *loop("fma({x}, {w}, {s})"),
        f"check = {' + '.join(names)}",
        "if any_lane(invert(check == check)):",
        *("    " + line for line in loop("where({w} == 0.0, {s}, fma({x}, {w}, {s}))")),
        *(f"if {row} < rows: {into}[{row}] = {s}" for s, (into, row) in zip(names, stores, strict=True)),
    ]


@cache
def _kernel(features: int, in_lanes: bool) -> str:
    """Return a kernel in which a vector holds a target in each run, or else consecutive targets."""
    if in_lanes:
        at_once = _PANEL if has_wide_registers() else _PANEL // 4
        groups = [[(0, k) for k in range(first, first + at_once)] for first in range(0, _PANEL, at_once)]
        value, weight, per_panel = "x{}[j]", "splat(weights[at + {}])", _PANEL
    else:
        per_panel = _PANEL // WIDTH
        groups = [[(f, k) for f in range(features) for k in range(per_panel)]]
        value, weight = "flat(x{})[j]", f"load_from(weights, at + {WIDTH} * {{}})"
    body = [
        line
        for group in groups
        for line in _panel_loop(
            [(f"s{f}_{k}", value.format(f), weight.format(k)) for f, k in group],
            [(f"sums{f}", f"panel * {per_panel} + {k}") for f, k in group],
        )
    ]
    buffers = ", ".join(f"sums{f}, x{f}" for f in range(features))
    lines = [
        "from graphdyn._engine.simd.lanes import any_lane, flat, fma, invert, load_from, prefetch",
        "from graphdyn._engine.simd.lanes import splat, where",
        f"def kernel(first, last, weights, nodes, rows, backwards, {buffers}):",
        "    for turn in range(first, last):",
        f"        panel = (nodes - 1) // {_PANEL} - turn if backwards[0] else turn",
        *("        " + line for line in body),
    ]
    return "\n".join(lines)


class Dense(Aggregator):
    """Sums over a matrix. A single run reads it once for two features."""

    @cached_property
    def _weights(self) -> np.ndarray:
        problem, position = self.site.problem, self.site.position
        has_own = not isinstance(problem.edge_factors[position], float)
        kept = _panels.setdefault(problem if has_own else self.site.wiring, {})
        if position not in kept:
            kept[position] = _cut_into_panels(problem, position)
        return kept[position]

    @cached_property
    def _backwards(self) -> np.ndarray:
        return np.zeros(1, np.int64)

    def sum_calls(self, totals: Sequence[np.ndarray], features: Sequence[np.ndarray]) -> list[Call]:
        """Return the calls. Each goes back the way the last came, to begin with what the cache still has."""
        nodes, lanes, calls = self.site.problem.nodes, self.site.lanes, []
        loop, at_once = range(round_up(nodes, _PANEL) // _PANEL), 2 if lanes == 1 else 1
        matrix = {"weights": self._weights, "nodes": nodes, "rows": round_up(nodes * lanes, WIDTH) // WIDTH}
        for first in range(0, len(totals), at_once):
            buffers = {f"sums{f}": x for f, x in enumerate(totals[first : first + at_once])}
            kernel = _kernel(len(buffers), lanes > 1)
            buffers |= {f"x{f}": x for f, x in enumerate(features[first : first + at_once])}
            calls += [
                Call(kernel, loop, **matrix, backwards=self._backwards, **buffers),
                Call(turn_round, backwards=self._backwards),
            ]
        return calls


def turn_round(backwards: Numbers) -> None:
    """Change the direction in which the panels are taken."""
    backwards[0] = 1 - backwards[0]
