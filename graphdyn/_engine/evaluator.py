"""The compiled right-hand side on its own, and the rate at which it makes states change."""

import threading
from collections.abc import Sequence

import numpy as np

from .._expressions.expression import find
from .._expressions.operations import JUMPS
from .codegen.stage_updates import Stage
from .jacobian import ActiveArcs
from .problem import Problem
from .right_hand_side import RightHandSide
from .runtime import control as c
from .runtime.buffers import vectors
from .runtime.calls import Program
from .starts import draw_starts
from .switching.base import layer_keys

_POWER_ITERATIONS = 8


class Evaluator:
    """Evaluates a problem's slopes. Layers that switch keep their edges until `switch` is called."""

    def __init__(self, problem: Problem, seed: int = 0) -> None:
        self._problem = problem
        self.rhs = rhs = RightHandSide(
            problem, 1, {k: problem.wirings[k].capacity for k in problem.system.switching}, own={}
        )
        self._slope, self._lock = vectors(rhs.size), threading.Lock()
        rhs.control[c.ROWS :] = problem.settings[:, None]
        self.by_node(rhs.loaded[rhs.size :], len(problem.node_constants))[:] = problem.node_constants
        for position in problem.system.switching:
            rhs.clock(position)[c.KEY] = layer_keys(np.array([seed], np.uint64), position)
        self._state, self._slopes = self.by_node(rhs.state), self.by_node(self._slope)
        self._switch = Program(rhs.on_load + rhs.on_switch).callable()
        self._switch()
        no_stage = Stage.scaling(vectors(rhs.size), vectors(rhs.size), 0)
        self._evaluate = Program(rhs.slope_calls(rhs.state, self._slope, no_stage)).callable()

    def switch(self, t: float, t_end: float) -> float:
        """Turn on the edges of a time no earlier than the last, and return the next switch or `t_end`."""
        control = self.rhs.control
        control[c.T], control[c.BARRIER] = t, t_end
        self._switch()
        return float(control[c.BARRIER, 0])

    def active_arcs(self) -> list[ActiveArcs]:
        """Return each layer's arcs that are on."""
        return [edges.active_arcs() for edges in self.rhs.layers]

    def by_node(self, buffer: np.ndarray, rows: int | None = None) -> np.ndarray:
        """Return a view of a state, or of so many rows, as variable x node."""
        blocks, rows = self.rhs.blocks, self.rhs.rows if rows is None else rows
        return buffer[: rows * blocks].reshape(rows, blocks * buffer.shape[1])[:, : self._problem.nodes]

    def __call__(self, t: float, state: np.ndarray) -> np.ndarray:
        """Return the slopes at a state; both are variable x node."""
        with self._lock:
            self.rhs.control[c.STAGE_TIME] = t
            self._state[:] = state
            self._evaluate()
            return self._slopes.copy()


def fastest_rate(problem: Problem, states: Sequence[np.ndarray] = ()) -> float:
    """Estimate the Jacobian's mean spectral radius at some states, or a typical start. It may be NaN."""
    evaluate = Evaluator(problem)
    start, other = draw_starts(problem.system, np.arange(2, dtype=np.uint64))
    return float(
        np.mean([_power_iteration(evaluate, state, other - start) for state in [*states] or [start]])
    )


def why_crawling(problem: Problem, t: float, state: np.ndarray, step: float) -> str | None:
    """Return advice if something other than the solution's own motion is keeping the step short."""
    system = problem.system
    if system.tangents or system.switching or system.delays or system.link_rows or system.watches:
        return None
    stiffness, moved = (
        step * fastest_rate(problem, [state]),
        step * np.abs(Evaluator(problem)(t, state)).max(),
    )
    if stiffness > 1.5 and moved < 1e-4 * np.abs(state).max():
        return (
            "These equations are stiff: the explicit method is crawling to stay stable, while the solution "
            "hardly moves. Try method='bdf' or method='radau'."
        )
    jumps = find(system.equations.expressions, *JUMPS)
    if jumps and stiffness < 1e-3 and moved < 1e-4 * max(np.abs(state).max(), 1e-2):
        return (
            "The run is crawling: the solution chatters along a jump in the equations. Smooth the jump, "
            "as with np.tanh(x / width) for np.sign(x), or give a fixed dt=."
        )
    return None


def _power_iteration(evaluate: Evaluator, state: np.ndarray, direction: np.ndarray) -> float:
    slope, growth = evaluate(0, state), []
    with np.errstate(all="ignore"):
        reach = 1e-7 * max(np.abs(direction).max(), np.abs(state).max())
        for _ in range(_POWER_ITERATIONS):
            direction = evaluate(0, state + direction * (reach / np.abs(direction).max())) - slope
            growth.append(np.abs(direction).max() / reach)
            if growth[-1] == 0:
                return 0.0
        # An oscillator's growth alternates between variables of different units, so take a mean.
        return float(np.exp(np.log(growth[_POWER_ITERATIONS // 2 :]).mean()))
