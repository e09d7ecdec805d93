"""Running jobs of one outline through the lanes, in slices short enough for Ctrl-C."""

import time
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._expressions.expression import Symbol
from . import pool
from .aggregate.fusion import choose_fusion, shared_scalars
from .aggregate.lane_graphs import LaneGraphs, differing_layers
from .dynamics.delays import Past
from .dynamics.stepping import stepping_of
from .evaluator import why_crawling
from .problem import Problem
from .right_hand_side import RightHandSide
from .runtime import control as c
from .runtime.runs import Runs
from .runtime.transfers import TO, WINDOW
from .schedule import Schedule
from .simd.randomness import draw
from .solvers.choose import SOLVERS
from .stepper import Stepper
from .switching.arc_lists import list_bytes
from .switching.base import layer_keys

_SLICE_SECONDS = 0.05
_NOISE_STREAM = 2
_STEPS_BETWEEN_LOOKS = 100_000


def working_bytes(problem: Problem) -> int:
    """Return about the most memory that one lane needs, samples aside."""
    plan = problem.plan
    per_node = 2 * len(plan.node_constants) + sum(2 * len(layer.sums) + 1 for layer in plan.layers)
    return 8 * (16 * sum(problem.counts) + per_node * problem.nodes) + sum(map(list_bytes, problem.wirings))


class Columns(NamedTuple):
    """Some runs of one problem. They may have `values` of their own, as run x (1 or node)."""

    problem: Problem
    schedule: Schedule
    runs: int
    values: Mapping[Symbol, np.ndarray]


def _tables(parts: Sequence[Columns]) -> tuple[np.ndarray, np.ndarray]:
    """Return each run's control column and per-node constants."""
    problem, runs, first = parts[0].problem, sum(part.runs for part in parts), 0
    settings = np.empty((runs, c.ROWS + len(problem.settings)))
    if runs == 1 and not parts[0].values:  # which may be large
        settings[0] = np.concatenate([parts[0].schedule.settings, problem.settings])
        return settings, problem.node_constants
    constants = np.empty((runs, *problem.node_constants.shape))
    for part in parts:
        own = slice(first, first := first + part.runs)
        settings[own, : c.ROWS] = part.schedule.settings
        part.problem.fill_constants(part.values, settings[own, c.ROWS :], constants[own])
    return settings, constants


class Batch(Runs):
    """Runs that share an outline and a compiled method, each with its own values, schedule, seed and start.

    Runs with delays need their `pasts`. They need a lane each, and so do runs that differ in structure.
    """

    def __init__(
        self,
        parts: Sequence[Columns],
        seeds: np.ndarray,
        starts: np.ndarray,
        pasts: Sequence[Past] = (),
        *,
        lanes: int,
        window: int,
        limit: int,
        threads: int = 1,
    ) -> None:
        problem, schedule, runs = parts[0].problem, parts[0].schedule, len(seeds)
        self.settings, constants = _tables(parts)
        self.settings[:, c.RUN], self.settings[:, c.LIMIT] = np.arange(runs), limit
        for position in problem.system.switching:
            self.settings[:, problem.clock_rows[position] + c.KEY] = layer_keys(seeds, position)
        if problem.noises:
            self.settings[:, c.NOISE_KEY] = draw(seeds, _NOISE_STREAM).view(np.float64)
        for position in problem.system.delays:
            longest = self.settings[:, c.LONGEST_DELAY]
            np.maximum(longest, self.settings[:, problem.clock_rows[position] + c.DELAY], out=longest)
        self.samples = np.empty((runs, window, starts.shape[1]))

        problems = [part.problem for part in parts]
        capacities = {k: max(each.wirings[k].capacity for each in problems) for k in problem.system.switching}
        self._controlled = schedule.dt is None
        work = lanes * (
            working_bytes(problem) + 30 * sum(map(problem.edges_visited, range(len(problem.wirings))))
        )
        differing, stepper, self._key = differing_layers(problems), None, None
        by_lane = [part for part in parts[:lanes] for _ in range(min(part.runs, lanes))]  # of the first runs
        problems = [part.problem for part in by_lane]
        alike = shared_scalars(problem, self.settings, lanes)
        if work <= pool.MOST_BYTES and not problem.system.delays:
            outline, graphs = problem.structure
            shared = (None if graph[0] in differing else graph for graph in graphs)
            self._key = (
                outline,
                *shared,
                schedule.method,
                schedule.atols,
                self._controlled,
                lanes,
                alike,
                threads,
                *capacities.values(),
            )
            stepper = pool.take(self._key)
        if stepper is None or not stepper.rhs.load_graphs(problems):
            own = {k: LaneGraphs(problems, k) for k in differing}
            fusion = choose_fusion(problem, lanes, own, alike)
            stepping = stepping_of(problems, [part.schedule for part in by_lane], pasts)
            rhs = RightHandSide(problem, lanes, capacities, own, fusion, stepping)
            stepper = Stepper(SOLVERS[schedule.method](rhs), self._controlled, threads, dict(schedule.atols))
        self._stepper = stepper
        rhs = stepper.rhs
        if rhs.history:
            rhs.history.load(pasts)
        self._control, self._lanes, self._parts = rhs.control, lanes, parts
        self._control[c.STATUS] = c.VACANT
        self._arrays = self.settings, np.ascontiguousarray(starts), constants, self.samples
        assert all(each.flags.c_contiguous and each.dtype == float for each in self._arrays)
        stepper.addresses[:WINDOW] = [each.ctypes.data for each in self._arrays]
        stepper.addresses[WINDOW:TO] = window, runs, 0
        self._budget, self._steps = 2 + 10**9 // (work + 10**4), 0
        self._events: dict[int, list[np.ndarray]] = defaultdict(list)
        self._forgotten = -np.inf
        can_stop = any(watch.stops for watch in problem.system.watches)  # even within the transient
        self._events_from = -np.inf if can_stop else min(part.schedule.events_from for part in parts)

    def advance(self) -> bool:
        """Step for a moment, and return whether there is more to do."""
        stepper, began = self._stepper, time.perf_counter()
        steps = stepper.advance(self._budget)
        elapsed = time.perf_counter() - began
        if stepper.watcher:
            entries = stepper.watcher.drain()
            entries = entries[entries[:, 2] >= self._events_from]
            for run in np.unique(entries[:, 0]):
                self._events[int(run)].append(entries[entries[:, 0] == run, 1:])
        if not self._control[c.STATUS].any():
            if self._key:
                pool.keep(self._key, stepper)
            return False
        if stepper.rhs.history:
            stepper.rhs.history.make_room()
        self._warn_if_crawling(steps)
        if elapsed > 2 * _SLICE_SECONDS:
            self._budget = 1 + int(self._budget * _SLICE_SECONDS / elapsed)
        elif elapsed < _SLICE_SECONDS / 2 and not self.paused():
            self._budget = min(2 * max(self._budget, steps), _STEPS_BETWEEN_LOOKS)
        return True

    def _warn_if_crawling(self, steps: int) -> None:
        """Now and then, look at a run that has very many steps to go."""
        self._steps += steps
        column, rhs = self._control[:, 0], self._stepper.rhs
        if self._steps < _STEPS_BETWEEN_LOOKS or not self._controlled or column[c.STATUS] != c.RUNNING:
            return
        self._steps, step = 0, column[c.PROPOSAL]
        if column[c.T_END] - column[c.T] > 2 * _STEPS_BETWEEN_LOOKS * step and step < column[c.DT]:
            problem = self._problem_of(int(column[c.RUN]))
            state = rhs.state[: rhs.rows * rhs.blocks].reshape(rhs.rows, -1, self._lanes)
            if advice := why_crawling(problem, column[c.T], state[:, : problem.nodes, 0], step):
                warnings.warn(advice, stacklevel=2)

    def _problem_of(self, run: int) -> Problem:
        """Return a problem that has one run's own values."""
        for part in self._parts:
            if run < part.runs:
                break
            run -= part.runs
        system, own = part.problem.system, part.problem.values_of(part.values, run)
        return Problem(replace(system, values=system.values | own)) if own else part.problem

    def events(self, run: int) -> np.ndarray:
        """Return a run's events in order, as rows of event, time, node and its variables."""
        # A step that was taken back for a pause has logged its events twice.
        none = np.empty((0, 3 + len(self._parts[0].problem.system.model.variables)))
        entries = np.unique(np.concatenate([none, *self._events[run]]), axis=0)
        entries = entries[entries[:, 1] > self._forgotten]
        self._events[run] = [entries]
        return entries[np.argsort(entries[:, 1], kind="stable")]

    def forget_events(self, until: float) -> None:
        """Drop the events up to a time."""
        self._forgotten = until

    def past(self, run: int) -> Past | None:
        """Return what a run with delays remembers."""
        rhs = self._stepper.rhs
        return rhs.history.past(run, rhs.rows, rhs.problem.nodes) if rhs.history else None
