"""Summing a coupling that splits over arcs that each have a delay."""

from collections.abc import Mapping
from functools import cache, partial
from typing import Any

import numpy as np

from ... import _checks
from ..._expressions.expression import Symbol
from ..._system.equations import on_node
from ..arcs.delayed import Arcs, DelayedArcs, by_delay, by_stride
from ..codegen.delayed_arcs import kernel_of_totals, kernel_of_window, source_formulas
from ..codegen.loops import Generated
from ..dynamics import delay_windows as windows
from ..problem import Problem
from ..runtime.buffers import vectors
from ..runtime.calls import Call, Program
from ..simd.lanes import WIDTH
from .base import Site
from .edge_by_edge import EdgeByEdge

_MOST_ARCS_SIDE_BY_SIDE = 512


def is_quicker_alone(problem: Problem) -> bool:
    """Return whether windows fill the vectors, so that runs side by side would only crowd the cache."""
    layers = zip(problem.plan.layers, problem.wirings, strict=True)
    return any(plan.sources_alone and x.edges * x.ways > _MOST_ARCS_SIDE_BY_SIDE for plan, x in layers)


def _in_order(
    arcs: Arcs, delays: np.ndarray, stages: tuple[float, ...], dt: float | None, most_steps: int
) -> tuple[DelayedArcs, bool]:
    """Return the arcs for a step, and whether each stage reads the start or the end of another."""
    if dt is None:
        return by_delay(arcs, delays, windows.STRIDES), False
    delayed = by_stride(arcs, delays, windows.STRIDES, dt, stages, most_steps)
    return delayed, {*stages} <= {0, 1} and not delayed.fractions[0].any()


class DelayedSums(EdgeByEdge):
    """Sums each lane through a window of its own. Only step control looks at its arcs one by one."""

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        assert site.history is not None
        self._history, self._delays = site.history, site.problem.system.delays[site.position]
        weights = np.ones(len(self._delays)) if site.weights is None else site.weights
        sources, targets = (np.ascontiguousarray(each, np.int32) for each in site.wiring.ends())
        self._all = Arcs(sources, targets, weights)
        self._instant = self._all.chosen(np.flatnonzero(self._delays == 0))
        self._in_order = cache(partial(_in_order, self._all, self._delays, site.history.stepping.stages))
        self._windows: list[tuple[windows.Window, Call]] = []

    def total_calls(self, buffers: Mapping[Symbol, np.ndarray], varying: bool) -> list[Call]:
        """Return each lane's calls for the totals that read the past, or for those that are constant."""
        site, lanes = self.site, range(len(self._history.stepping.dts))
        plan = site.problem.plan
        if not source_formulas(plan, site.position, varying):
            return []
        if not varying:
            return [self._totals(buffers, lane, self._all) for lane in lanes]
        self._windows = self._windows or [self._window(buffers, lane) for lane in lanes]
        present = {**buffers, **{x: buffers[plan.variables[row]] for x, row in site.plan.past}}
        calls = []
        for lane, (window, bringing) in enumerate(self._windows):
            calls += [
                bringing,
                self._totals(present, lane, self._instant, sums=window.sums, cursor=window.cursor),
            ]
        return calls

    def _totals(self, buffers: Mapping[Symbol, np.ndarray], lane: int, arcs: Arcs, **window: Any) -> Call:
        site = self.site
        kernel = kernel_of_totals(site.problem.plan, site.position, varying=bool(window))
        return self._bound(kernel, buffers, lane, arcs, nodes=site.problem.nodes, **window)

    def _bound(
        self, kernel: Generated, buffers: Mapping[Symbol, np.ndarray], lane: int, arcs: Arcs, **others: Any
    ) -> Call:
        own = {x: buffers[on_node(x)] for x in kernel.inputs + kernel.outputs}
        others |= {"lane": lane, "lane_count": self.site.lanes, "arcs": len(arcs.sources)}
        return kernel.call(None, own, **arcs._asdict(), **others)

    def _grid(self, delayed: DelayedArcs, is_whole: bool) -> windows.Grid:
        site, stepping = self.site, self._history.stepping
        stages, kept = len(delayed.backs), len(site.plan.past)
        planes = stages if is_whole or not stages else stepping.degree + 1
        capacity = max(1 << int(delayed.backs.max(initial=0)).bit_length(), WIDTH)
        size = site.problem.nodes * kept * planes * (capacity // WIDTH + 1)
        _checks.fits_in_memory(
            8 * WIDTH * size, "The history of the delayed links", "Use longer steps or a shorter delay."
        )
        places = np.array([self._history.place(row) for _, row in site.plan.past])
        values = vectors(size).ravel()
        return windows.Grid(
            values, capacity, planes, is_whole, stepping.degree, stages, places, kept, site.problem.nodes
        )

    def _window(self, buffers: Mapping[Symbol, np.ndarray], lane: int) -> tuple[windows.Window, Call]:
        """Return a lane's window, and the call that brings it to the present stage."""
        site, ring, stepping = self.site, self._history.ring, self._history.stepping
        delayed, is_whole = self._in_order(stepping.dts[lane], stepping.most_steps[lane])
        grid, plan = self._grid(delayed, is_whole), site.problem.plan
        size = site.problem.nodes * len(source_formulas(plan, site.position, varying=True))
        rows, cursor = vectors(windows.WINDOW_ROWS), np.zeros(windows.CURSOR_SIZE, np.int64)
        sums, fractions = vectors((grid.stages + 1) * size), vectors(1)
        rows[windows.STEP_START], rows[windows.COUNTING], cursor[windows.STEPS] = np.nan, range(WIDTH), -1
        fractions[0] = np.pad(stepping.stages, (0, WIDTH - len(stepping.stages)), constant_values=1)
        adding = self._bound(
            kernel_of_window(plan, site.position, 1 if is_whole else grid.planes),
            buffers,
            lane,
            delayed.arcs,
            **dict(header=ring.header, oldest=ring.oldest, kept=ring.kept, blocks=ring.blocks),
            **dict(rows=rows, cursor=cursor, sums=sums, size=size),
            **dict(grid=grid.values, capacity=grid.capacity, planes=grid.planes, variables=grid.variables),
            deepest=int(delayed.backs.max(initial=0)),
            **dict(lengths=delayed.delays, backs=delayed.backs.ravel(), fractions=delayed.fractions.ravel()),
        )
        window = windows.Window(rows, cursor, sums, size, fractions, delayed.bounds, Program([adding]))
        return window, Call(
            windows.bring_sums, control=site.control, lane=lane, ring=ring, grid=grid, window=window
        )
