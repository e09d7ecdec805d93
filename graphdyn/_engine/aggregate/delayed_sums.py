"""Summing a coupling that splits over arcs that each have a delay."""

from collections.abc import Iterable, Mapping
from functools import cache, partial
from typing import Any

import numpy as np

from ... import _checks
from ..._expressions.expression import Symbol
from ..._system.equations import on_node
from ..arcs.delayed import Arcs, DelayedArcs, by_delay, by_stride, by_target
from ..codegen.delayed_arcs import kernel_of_totals, kernel_of_window, source_formulas
from ..codegen.loops import Generated
from ..dynamics import delay_windows as windows
from ..dynamics.delays_abreast import Gathered, Sums, bring_sums_abreast
from ..dynamics.stepping import go_abreast
from ..problem import Problem
from ..runtime.buffers import vectors
from ..runtime.calls import Call, Program
from ..simd.lanes import WIDTH
from .base import Site
from .edge_by_edge import EdgeByEdge

_MOST_ARCS_SIDE_BY_SIDE = 512
_MOST_BYTES_ABREAST = 6e6  # of the past, which eight runs read anew every eighth step


def is_quicker_alone(problem: Problem, jobs: Iterable[Any]) -> bool:
    """Return whether some jobs fill windows of their own, so that lanes would only crowd the cache."""
    layers = zip(problem.plan.layers, problem.wirings, strict=True)
    if not any(plan.sources_alone and x.edges * x.ways > _MOST_ARCS_SIDE_BY_SIDE for plan, x in layers):
        return False
    schedules, pasts = zip(*((job.schedule, job.past) for job in jobs), strict=True)
    if not go_abreast(problem, schedules, pasts):
        return True
    reaches = (np.max(x) * len(problem.plan.layers[k].past) for k, x in problem.system.delays.items())
    return bool(8 * WIDTH * problem.nodes * sum(reaches) > _MOST_BYTES_ABREAST * schedules[0].dt)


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
        self._windows: list[windows.Window] = []
        self._bringing: list[Call] = []

    def total_calls(self, buffers: Mapping[Symbol, np.ndarray], varying: bool) -> list[Call]:
        """Return each lane's calls for the totals that read the past, or for those that are constant."""
        site, lanes = self.site, range(len(self._history.stepping.dts))
        plan = site.problem.plan
        if not source_formulas(plan, site.position, varying):
            return []
        if not varying:
            return [self._totals(buffers, lane, self._all) for lane in lanes]
        if not self._windows:
            self._bind_windows(buffers)
        present = {**buffers, **{x: buffers[plan.variables[row]] for x, row in site.plan.past}}
        return self._bringing + [
            self._totals(present, lane, self._instant, sums=window.sums, cursor=window.cursor)
            for lane, window in enumerate(self._windows)
        ]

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

    def _grid(self, delayed: DelayedArcs, is_whole: bool, stages: int, runs: int = 1) -> windows.Grid:
        site, degree, kept = self.site, self._history.stepping.degree, len(self.site.plan.past)
        planes = stages if is_whole or not stages else degree + 1
        capacity = max(1 << int(delayed.backs.max(initial=0)).bit_length(), WIDTH)
        size = runs * site.problem.nodes * kept * planes * (capacity // WIDTH + 1)
        _checks.fits_in_memory(
            8 * WIDTH * size, "The history of the delayed links", "Use longer steps or a shorter delay."
        )
        places = np.array([self._history.place(row) for _, row in site.plan.past])
        values = vectors(size).ravel()
        return windows.Grid(
            values, capacity, planes, is_whole, degree, stages, places, kept, site.problem.nodes
        )

    def _bind_windows(self, buffers: Mapping[Symbol, np.ndarray]) -> None:
        """Make each lane's window, and the calls that bring their sums to the present stage."""
        site, ring, stepping = self.site, self._history.ring, self._history.stepping
        formulas, stages = (
            source_formulas(site.problem.plan, site.position, varying=True),
            len(stepping.stages),
        )
        size, cursors = site.problem.nodes * len(formulas), np.zeros((WIDTH, windows.CURSOR_SIZE), np.int64)
        # Runs abreast share the first sums, and need their own for a short last step alone.
        shared, own = (stages * WIDTH, 1) if stepping.abreast else (0, stages + 1)
        offsets = (shared + own * np.arange(WIDTH)) * size
        sums, fractions = vectors((shared + own * len(stepping.dts)) * size), vectors(1)
        fractions[0] = np.pad(stepping.stages, (0, WIDTH - stages), constant_values=1)
        for lane, steps in enumerate(zip(stepping.dts, stepping.most_steps, strict=True)):
            delayed, is_whole = self._in_order(*steps)
            grid = self._grid(delayed, is_whole, 0 if stepping.abreast else len(delayed.backs))
            rows, cursor, mine = vectors(windows.WINDOW_ROWS), cursors[lane], sums[offsets[lane] :]
            rows[windows.STEP_START], rows[windows.COUNTING], cursor[windows.STEPS] = np.nan, range(WIDTH), -1
            adding = self._adding(
                buffers, lane, delayed, grid, rows=rows, cursor=cursor, sums=mine, size=size
            )
            window = windows.Window(rows, cursor, mine, size, fractions, delayed.bounds, adding)
            self._windows.append(window)
            self._bringing.append(
                Call(windows.bring_sums, control=site.control, lane=lane, ring=ring, grid=grid, window=window)
            )
        if stepping.abreast:
            pasts = [x for x, _ in site.plan.past]
            variables = np.array([pasts.index(x) for x in formulas.values()])  # type: ignore[arg-type]
            totals = Sums(sums, variables, len(variables), np.array([-1]), np.zeros(1))
            self._bringing = [
                self._abreast(sums=totals, fractions=fractions, cursors=cursors.ravel(), offsets=offsets)
            ]

    def _adding(
        self,
        buffers: Mapping[Symbol, np.ndarray],
        lane: int,
        delayed: DelayedArcs,
        grid: windows.Grid,
        **window: Any,
    ) -> Program:
        """Return the program that adds some arcs to a lane's window."""
        site, ring = self.site, self._history.ring
        powers = min(grid.planes, 1) if grid.is_whole else grid.planes
        window |= dict(header=ring.header, oldest=ring.oldest, kept=ring.kept, blocks=ring.blocks)
        window |= dict(grid=grid.values, capacity=grid.capacity, planes=grid.planes, variables=grid.variables)
        window |= dict(
            lengths=delayed.delays, backs=delayed.backs.ravel(), fractions=delayed.fractions.ravel()
        )
        kernel, deepest = (
            kernel_of_window(site.problem.plan, site.position, powers),
            delayed.backs.max(initial=0),
        )
        return Program([self._bound(kernel, buffers, lane, delayed.arcs, deepest=deepest, **window)])

    def _abreast(self, **sums: Any) -> Call:
        """Return the call that serves all lanes in a whole step."""
        stepping = self._history.stepping
        delayed, is_whole = self._in_order(stepping.dts[0], stepping.most_steps[0])
        (order, starts), grid = by_target(delayed), self._grid(delayed, is_whole, len(stepping.stages), WIDTH)
        tables = (each[:, order].ravel() for each in (delayed.backs, delayed.fractions))
        return Call(
            bring_sums_abreast,
            control=self.site.control,
            ring=self._history.ring,
            grid=grid,
            values=grid.values.reshape(-1, WIDTH),
            arcs=Gathered(len(starts) - 1, len(order), starts, *delayed.arcs.chosen(order), *tables),
            one_by_one=Program(self._bringing),
            **sums,
        )
