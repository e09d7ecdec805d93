"""Running jobs of one outline through the lanes, in slices short enough for Ctrl-C."""

import time
import warnings
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from . import spares
from .evaluator import why_crawling
from .field import Field
from .gathering import choose_gathering, shared_scalars
from .history import Past
from .kernels import control as c
from .kernels import traffic
from .kernels.randomness import draw
from .methods import METHODS
from .own_graphs import OwnGraphs, differing_layers
from .problem import Problem
from .schedule import Schedule
from .stepper import Stepper
from .switching import layer_keys, list_bytes

_SLICE_SECONDS = 0.05
_NOISE_STREAM = 2
_STEPS_BETWEEN_LOOKS = 100_000


def working_bytes(problem: Problem) -> int:
    """Return about the most memory that one lane needs, samples aside."""
    plan = problem.plan
    per_node = 2 * len(plan.fields) + sum(2 * len(layer.sums) + 1 for layer in plan.layers)
    return 8 * (16 * sum(problem.counts) + per_node * problem.nodes) + sum(map(list_bytes, problem.wirings))


class Batch:
    """Runs that share an outline and a method, each with its own values, schedule, seed and start.

    A state is a flat array: each node variable in turn, then each link variable. `samples` is run x
    sample x state and holds `window` samples of each run. A run pauses after `limit` samples, until it
    is resumed or stopped. Once it has ended, its row of `settings` is its last control column.
    Runs with delays need their `pasts`. They need a lane each, and so do runs that differ in structure.
    """

    def __init__(
        self,
        problems: Sequence[Problem],
        schedules: Sequence[Schedule],
        seeds: np.ndarray,
        starts: np.ndarray,
        pasts: Sequence[Past] = (),
        *,
        lanes: int,
        window: int,
        limit: int,
        threads: int = 1,
    ) -> None:
        problem, schedule, runs = problems[0], schedules[0], len(problems)
        columns = [each.settings for each in schedules], [each.settings for each in problems]
        self.settings = np.concatenate(columns, axis=1)
        self.settings[:, c.RUN], self.settings[:, c.LIMIT] = np.arange(runs), limit
        for position in problem.system.switching:
            self.settings[:, problem.clock_rows[position] + c.KEY] = layer_keys(seeds, position)
        if problem.noises:
            self.settings[:, c.NOISE_KEY] = draw(seeds, _NOISE_STREAM).view(np.float64)
        for position in problem.system.delays:
            longest = self.settings[:, c.LONGEST_DELAY]
            np.maximum(longest, self.settings[:, problem.clock_rows[position] + c.DELAY], out=longest)
        self.samples = np.empty((runs, window, starts.shape[1]))

        capacities = {
            k: max(each.wirings[k].capacity for each in set(problems)) for k in problem.system.switching
        }
        self._controlled = schedule.dt is None
        work = lanes * working_bytes(problem) + lanes * 30 * sum(wiring.edges for wiring in problem.wirings)
        differing, stepper, self._key = differing_layers(problems), None, None
        alike = shared_scalars(problem, self.settings, lanes)
        if work <= spares.MOST_BYTES and not problem.system.delays:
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
            stepper = spares.take(self._key)
        if stepper is None or not stepper.field.load_graphs(problems):
            own = {k: OwnGraphs(problems, k) for k in differing}
            field = Field(problem, lanes, capacities, own, choose_gathering(problem, lanes, own, alike))
            stepper = Stepper(
                field, METHODS[schedule.method], self._controlled, threads, dict(schedule.atols)
            )
        self._stepper = stepper
        field = stepper.field
        if field.history:
            field.history.load(pasts)
        self._control, self._lanes, self._problems = field.control, lanes, problems
        self._control[c.STATUS] = c.VACANT
        constants = problem.fields if runs == 1 else np.array([each.fields for each in problems])
        self._on_desk = self.settings, np.ascontiguousarray(starts), constants, self.samples
        assert all(each.flags.c_contiguous and each.dtype == float for each in self._on_desk)
        stepper.desk[: traffic.WINDOW] = [each.ctypes.data for each in self._on_desk]
        stepper.desk[traffic.WINDOW : traffic.TO] = window, runs, 0
        self._budget, self._steps = 2 + 10**9 // (work + 10**4), 0
        self._events: dict[int, list[np.ndarray]] = defaultdict(list)
        self._forgotten = -np.inf
        can_stop = any(watch.stops for watch in problem.system.watches)  # even within the transient
        self._events_from = -np.inf if can_stop else min(each.events_from for each in schedules)

    def advance(self) -> bool:
        """Step for a moment, and return whether there is more to do. After that, only read the results."""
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
                spares.keep(self._key, stepper)
            return False
        if stepper.field.history:
            stepper.field.history.make_room()
        self._warn_if_crawling(steps)
        if elapsed > 2 * _SLICE_SECONDS:
            self._budget = 1 + int(self._budget * _SLICE_SECONDS / elapsed)
        elif elapsed < _SLICE_SECONDS / 2 and not self.paused():
            self._budget = min(2 * max(self._budget, steps), _STEPS_BETWEEN_LOOKS)
        return True

    def _warn_if_crawling(self, steps: int) -> None:
        """Now and then, look at a run that has very many steps to go."""
        self._steps += steps
        column, field = self._control[:, 0], self._stepper.field
        if self._steps < _STEPS_BETWEEN_LOOKS or not self._controlled or column[c.STATUS] != c.RUNNING:
            return
        self._steps, step, problem = 0, column[c.PROPOSAL], self._problems[int(column[c.RUN])]
        if column[c.T_END] - column[c.T] > 2 * _STEPS_BETWEEN_LOOKS * step and step < column[c.DT]:
            state = field.state[: field.rows * field.blocks].reshape(field.rows, -1, self._lanes)
            if advice := why_crawling(problem, column[c.T], state[:, : problem.nodes, 0], step):
                warnings.warn(advice, stacklevel=2)

    def events(self, run: int) -> np.ndarray:
        """Return a run's events in order, as rows of event, time, node and its variables."""
        # A step that was taken back for a pause has logged its events twice.
        none = np.empty((0, 3 + len(self._problems[0].system.model.variables)))
        entries = np.unique(np.concatenate([none, *self._events[run]]), axis=0)
        entries = entries[entries[:, 1] > self._forgotten]
        self._events[run] = [entries]
        return entries[np.argsort(entries[:, 1], kind="stable")]

    def forget_events(self, until: float) -> None:
        """Drop the events up to a time."""
        self._forgotten = until

    def past(self, run: int) -> Past | None:
        """Return what a run with delays remembers."""
        field = self._stepper.field
        return field.history.past(run, field.rows, field.problem.nodes) if field.history else None

    def progress(self) -> float:
        """Return how many runs are done, counting those under way by their time."""
        lanes = self._control[:, : self._lanes]
        busy = lanes[:, lanes[c.STATUS] >= c.RUNNING]
        return float(np.count_nonzero(self.settings[:, c.STATUS]) + (busy[c.T] / busy[c.T_END]).sum())

    def paused(self) -> dict[int, int]:
        """Return how many samples each paused run has recorded."""
        lanes = self._control[:, : self._lanes]
        waiting = (lanes[c.STATUS] == c.RUNNING) & (lanes[c.RECORDED] >= lanes[c.LIMIT])
        return {int(lanes[c.RUN, k]): int(lanes[c.RECORDED, k]) for k in np.flatnonzero(waiting)}

    def resume(self, run: int, limit: int, offset: int = 0) -> None:
        """Let a paused run go on to `limit` samples, writing sample `offset` at the start of its window."""
        self._set(run, c.LIMIT, limit)
        self._set(run, c.OFFSET, offset)

    def stop(self, run: int) -> None:
        """End a paused run."""
        self._set(run, c.STATUS, c.STOPPED)

    def _set(self, run: int, row: int, value: float) -> None:
        self._control[row, (self._control[c.RUN] == run) & (self._control[c.STATUS] == c.RUNNING)] = value
