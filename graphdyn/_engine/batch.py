"""Running jobs of one structure through the lanes, in slices short enough for Ctrl-C."""

import time
from collections.abc import Sequence

import numpy as np

from . import spares
from .calls import Call, Program
from .field import Field
from .kernels import control as c
from .kernels import programs, traffic
from .methods import METHODS
from .problem import Problem
from .schedule import Schedule
from .stepper import Stepper
from .switching import layer_keys, list_bytes

_SLICE_SECONDS = 0.05


def working_bytes(problem: Problem) -> int:
    """Return about the most memory that one lane needs, samples aside."""
    plan = problem.plan
    rows = (
        12 * len(problem.system.model.variables)
        + 2 * len(plan.fields)
        + sum(2 * len(layer.sums) + 1 for layer in plan.layers)
    )
    lists = sum(list_bytes(problem.wirings[k], layer.p) for k, layer in problem.system.blinking.items())
    return 8 * rows * problem.nodes + lists


class Batch:
    """Runs that share a structure and a method, each with its own values, schedule, seed and start.

    `samples` is run x sample x variable x node and holds `window` samples of each run. A run pauses
    after `limit` samples, until it is resumed or stopped. Once it has ended, its row of `settings`
    is its last control column.
    """

    def __init__(
        self,
        problems: Sequence[Problem],
        schedules: Sequence[Schedule],
        seeds: np.ndarray,
        starts: np.ndarray,
        *,
        lanes: int,
        window: int,
        limit: int,
    ) -> None:
        problem, schedule, runs = problems[0], schedules[0], len(problems)
        self.settings = np.hstack(
            [[each.settings for each in schedules], [each.settings for each in problems]]
        )
        self.settings[:, c.RUN], self.settings[:, c.LIMIT] = np.arange(runs), limit
        for position, row in problem.clock_rows.items():
            self.settings[:, row + c.KEY] = layer_keys(seeds, position)
        self.samples = np.empty((runs, window, *starts.shape[1:]))

        largest_p = {k: max(each.system.blinking[k].p for each in set(problems)) for k in problem.clock_rows}
        controlled = schedule.dt is None
        work = lanes * working_bytes(problem) + lanes * 30 * sum(wiring.edges for wiring in problem.wirings)
        small = work <= spares.MOST_BYTES
        self._key = small and (problem.structure, schedule.method, controlled, lanes, *largest_p.values())
        self._stepper = stepper = (small and spares.take(self._key)) or Stepper(
            Field(problem, lanes, largest_p), METHODS[schedule.method], controlled
        )
        field = stepper.field
        node_data = np.concatenate([starts, [each.fields for each in problems]], axis=1)
        self._control, self._lanes = field.control, lanes
        self._control[c.STATUS] = c.VACANT
        refill = Call(
            traffic.refill,
            *(field.control, self.settings.ravel(), len(field.control)),
            *(field.fields, stepper.state, node_data.ravel(), field.field_starts, len(field.field_starts)),
            *(field.size, problem.nodes, field.blocks, lanes, runs, np.zeros(1, np.int64)),
        )
        self._budget = np.array([2 + 10**9 // (work + 10**4)])
        steps = stepper.switch, stepper.attempt, stepper.record(self.samples), stepper.conclude
        self._advance = Call(
            programs.advance, field.control, self._budget, Program([refill, *field.on_load]), *steps
        ).callable()

    def advance(self) -> bool:
        """Step for a moment, and return whether there is more to do. After that, only read the results."""
        began = time.perf_counter()
        self._advance()
        elapsed = time.perf_counter() - began
        if not self._control[c.STATUS].any():
            if self._key:
                spares.keep(self._key, self._stepper)
            return False
        if elapsed > 2 * _SLICE_SECONDS:
            self._budget[0] = 1 + self._budget[0] * _SLICE_SECONDS / elapsed
        elif elapsed < _SLICE_SECONDS / 2 and not self.paused():
            self._budget[0] *= 2
        return True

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
