"""One run by SciPy's implicit methods, on the compiled right-hand side and the exact Jacobian."""

import copy
import math
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..evaluator import Evaluator
from ..jacobian import jacobian
from ..problem import Problem
from ..runtime import control as c
from ..runtime.runs import Runs
from ..schedule import Schedule
from ..step_control.supervisor import Supervisor

STIFF_METHODS = {"bdf": "BDF", "radau": "Radau"}
_SLICE_SECONDS = 0.05
_LARGEST_DENSE = 100  # below this, a dense factorisation is the quicker
_LEAST_RTOL = 2.3e-14  # SciPy's


def _stepped(solver: Any, atol: np.ndarray, max_step: float) -> Any:
    """Return a copy of a solver after one more step, so that the step can be taken back."""
    solver = copy.copy(solver)
    if hasattr(solver, "D"):  # BDF's differences are all that a step changes in place
        solver.D = solver.D.copy()
    solver.atol, solver.max_step = atol, max_step
    solver.step()
    return solver


class ImplicitRun(Runs):
    """A single run, which SciPy steps in Python."""

    def __init__(
        self, problem: Problem, schedule: Schedule, seed: int, start: np.ndarray, window: int, limit: int
    ) -> None:
        self._problem, self._schedule, self._shape = problem, schedule, (-1, problem.nodes)
        self._evaluate = Evaluator(problem, seed)
        self._supervisor = Supervisor(self._evaluate, schedule, start)
        self.samples, self.settings = np.empty((1, window, start.size)), np.zeros((1, c.ROWS))
        self._row = schedule.settings.copy()
        self._control, self._lanes = self._row[:, None], 1
        self._row[c.LIMIT], self._row[c.STATUS] = limit, c.RUNNING
        self._span = schedule.t_start, schedule.t_end  # of the present solver
        self._steps = self._integrate(start)

    def _solver(self, t: float, state: np.ndarray) -> Any:
        """Return a solver that runs up to the next switch. It counts from 0, to resolve a fast start."""
        import scipy.integrate

        schedule, shape = self._schedule, self._shape
        barrier, earliest, latest = self._supervisor.switch(t)
        layers, self._span = self._evaluate.active_arcs(), (t, barrier)

        def time_at(elapsed: float) -> float:
            return max(min(t + elapsed, latest), earliest)

        def slope(elapsed: float, state: np.ndarray) -> np.ndarray:
            return self._evaluate(time_at(elapsed), state.reshape(shape)).ravel()

        def derivative(elapsed: float, state: np.ndarray) -> Any:
            matrix = jacobian(self._problem.system, time_at(elapsed), state.reshape(shape), layers)
            return matrix.toarray() if state.size <= _LARGEST_DENSE else matrix

        limits = dict(rtol=max(schedule.rtol, _LEAST_RTOL), atol=self._row[c.ATOL], max_step=self._row[c.DT])
        method = getattr(scipy.integrate, STIFF_METHODS[schedule.method])
        return method(slope, 0, state, barrier - t, jac=derivative, **limits)

    def _step(self, solver: Any) -> Any:
        """Return the solver after a step that meets each variable's tolerance and passes over no gate."""
        supervisor, longest, t = self._supervisor, self._row[c.DT], self._row[c.T]
        atol = supervisor.tolerances(t, solver.y, solver.h_abs)
        while True:
            tried = _stepped(solver, atol, longest)
            if tried.status == "failed":  # perhaps at a jump, which only the shortest step's tolerance allows
                return _stepped(solver, supervisor.tolerances(t, solver.y, 0), longest)
            if (error := supervisor.gate_error(tried, solver.y, self._span[0])) <= 1:
                return tried
            longest = tried.step_size * max(0.8 * error**-0.25, 0.2)

    def _integrate(self, state: np.ndarray) -> Iterator[None]:
        """Yield after every step and every sample."""
        row, schedule, solver = self._row, self._schedule, None
        while row[c.T] < schedule.t_end:
            try:
                if solver is None or solver.status == "finished":
                    solver = self._solver(row[c.T], state)
                solver = self._step(solver)
            except (ValueError, RuntimeError):  # the factorisation met a NaN
                row[c.ERROR] = math.inf
            if solver is None or solver.status == "failed" or row[c.ERROR] or not np.isfinite(solver.y).all():
                row[c.STATUS] = c.STALLED
                return
            (origin, barrier), state, interpolant = self._span, solver.y, None
            row[c.T] = now = (
                barrier if solver.status == "finished" else min(origin + solver.t, math.nextafter(barrier, 0))
            )
            while (k := int(row[c.RECORDED])) < schedule.samples and (
                t := schedule.times(k, k + 1)[0]
            ) <= now:
                interpolant = interpolant or solver.dense_output()
                self.samples[0, k - int(row[c.OFFSET])] = state if t == now else interpolant(t - origin)
                row[c.RECORDED] += 1
                if k + 1 < schedule.samples:
                    yield
            row[c.PROPOSAL] = solver.step_size
            row[c.ATTEMPTS] += 1
            if row[c.T] < schedule.t_end:
                yield
        row[c.STATUS] = c.FINISHED

    def advance(self) -> bool:
        """Step for a moment, and return whether there is more to do."""
        deadline = time.perf_counter() + _SLICE_SECONDS
        with np.errstate(all="ignore"):
            while self._row[c.STATUS] == c.RUNNING and not self.paused() and time.perf_counter() < deadline:
                next(self._steps, None)
        if self._row[c.STATUS] != c.RUNNING:
            self.settings[0] = self._row
        return bool(self._row[c.STATUS] == c.RUNNING)
