"""The engine's switches, tolerances and gates, for a solver that takes its steps in Python."""

from typing import Any

import numpy as np

from ..codegen.stage_updates import Stage
from ..evaluator import Evaluator
from ..runtime import control as c
from ..runtime.calls import Program
from ..runtime.clock import stage_time_call
from ..schedule import Schedule
from .error_norm import FADING_IN_A_STEP
from .gate_calls import gate_calls
from .time_switches import time_switch_calls
from .tolerances import Tolerances


class Supervisor:
    """Watches over the run of an evaluator. A state is flat, one variable after another."""

    def __init__(self, evaluator: Evaluator, schedule: Schedule, start: np.ndarray) -> None:
        self._evaluator, rhs = evaluator, evaluator.rhs
        self._control = control = rhs.control
        control[: c.ROWS], control[c.SUSPECT] = schedule.settings[:, None], 1
        middle, end, slope, unused, zeros, atol = (rhs.memory.states() for _ in range(6))
        zeros[:] = 0
        *self._states, self._atol = (evaluator.by_node(x) for x in (rhs.state, middle, end, atol))
        self._states[0][:] = start.reshape(self._atol.shape)
        tolerances, gates = (
            Tolerances(rhs, dict(schedule.atols)),
            gate_calls(rhs, rhs.state, middle, end),
        )
        Program(tolerances.on_load).callable()()
        weighing = [
            stage_time_call(control, 0),
            *rhs.slope_calls(rhs.state, slope, Stage.scaling(unused, zeros, 0)),
            *tolerances.listing(slope, zeros, atol),
        ]
        self._weigh = Program(weighing).callable()
        self._find_switch = Program(time_switch_calls(rhs, with_kinks=True)).callable()
        self._heed_gates = Program(gates).callable() if gates else None

    def switch(self, t: float) -> tuple[float, float, float]:
        """Go past the switches at a time. Return the next, and the bounds on the time that equations see."""
        self._evaluator.switch(t, self._control[c.T_END, 0])
        self._find_switch()
        barrier, earliest, latest = self._control[[c.BARRIER, c.AFTER, c.BEFORE], 0].tolist()
        return barrier, earliest, latest

    def tolerances(self, t: float, state: np.ndarray, step: float) -> np.ndarray:
        """Return each number's absolute tolerance for a step from a state that the run has reached."""
        control = self._control
        control[c.T], control[c.H], control[c.ACCEPT] = t, step, 1
        self._states[0][:] = state.reshape(self._atol.shape)
        self._weigh()
        control[c.FADING] = FADING_IN_A_STEP
        return self._atol.flatten()

    def gate_error(self, solver: Any, start: np.ndarray, origin: float) -> float:
        """Return the gates' error for the last step of one of SciPy's solvers, whose time 0 is `origin`."""
        if self._heed_gates is None:
            return 0
        control, middle = self._control, solver.dense_output()((solver.t_old + solver.t) / 2)
        control[c.T], control[c.T_NEXT], control[c.H], control[c.ERROR] = (
            origin + solver.t_old,
            origin + solver.t,
            solver.step_size,
            0,
        )
        for buffer, state in zip(self._states, (start, middle, solver.y), strict=True):
            buffer[:] = state.reshape(buffer.shape)
        self._heed_gates()
        return float(control[c.ERROR, 0])
