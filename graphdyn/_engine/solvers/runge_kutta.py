"""An explicit Runge-Kutta method's stages as calls, with the buffers for their slopes."""

import itertools
from collections.abc import Sequence

import numpy as np

from ..codegen.stage_updates import Along, Closing, Stage, StageUpdate
from ..right_hand_side import RightHandSide
from ..runtime.buffers import repeated, staggered
from ..runtime.calls import Call
from ..runtime.clock import stage_time_call
from ..runtime.records import Interpolant
from ..runtime.states import copy_state, keeping_call
from .base import Solver
from .combining import combining_call
from .in_registers import fits_in_registers, steps_in_registers
from .tableaus import Method


class RungeKutta(Solver):
    """In place of its slopes, a chain leaves the state at each later stage, and the result."""

    def __init__(self, rhs: RightHandSide, method: Method) -> None:
        super().__init__(rhs)
        self._method, self._pitch = method, staggered(rhs.size)
        self.order, self.evaluations = method.order, len(method.weights)
        self._all_slopes = rhs.memory.states(len(method.weights))
        self.slopes = [self._all_slopes[k * self._pitch :] for k in range(len(method.weights))]
        self.now = self.slopes[-1] if method.is_chain else rhs.memory.states()
        self.first_slope = self.slopes[0]
        self._other = rhs.memory.states() if rhs.needs_two_states and not method.is_chain else self.now
        self._rows = [weights for _, weights in method.stages] + [method.weights] * (not method.last_is_first)
        self._steps_in_place: list[list[Call]] = []
        self._is_tiny = method.is_chain and fits_in_registers(rhs)
        if self._is_tiny:
            self.block_steps, self.blocks_keep_time = (1024, 128, 16, 4), True

        dense = np.array(method.dense, float)
        if method.is_chain:  # weigh the stages' distances, which are these sums of the slopes
            ways = [(*row, *[0] * (len(dense) - len(row))) for row in self._rows]
            dense = np.linalg.solve(np.transpose(ways), dense)
        used = np.flatnonzero(dense.any(axis=1))
        terms = self._all_slopes, used * self._pitch, dense[used].ravel()
        self.interpolant = Interpolant(rhs.state, *terms, len(used), dense.shape[1], method.is_chain)

    def step(self, *, with_error: bool = False) -> list[Call]:
        """Return the calls of one step."""
        rhs, method = self.rhs, self._method
        calls = self._step(self._states(rhs.state, self.now))
        if method.last_is_first:
            assert method.error is not None
            stage = self._summed(self.scratch, self.zeros, method.error[:-1], method.error[-1])
            calls += rhs.slope_calls(self.now, self.slopes[-1], stage, turn=len(method.stages) - 1)
        elif with_error and method.error:
            calls.append(combining_call(rhs, self._summed(self.scratch, self.zeros, method.error)))
        return calls

    def in_place(self, count: int) -> list[Call]:
        """Return the calls of some steps that end in `state`."""
        if self._method.last_is_first:
            return []
        rhs, stages, steps = self.rhs, len(self._rows), self._steps_in_place
        if self._is_tiny and count > 1:
            chain = [self._chained(k, rhs.state, rhs.state) for k in range(stages)]
            return [steps_in_registers(rhs, chain, [0, *(t for t, _ in self._method.stages)], count)]
        halfway = self._other if rhs.needs_two_states and stages == 1 else rhs.state
        ways = (rhs.state, halfway), (halfway, rhs.state)
        for k in range(len(steps), min(count, 3)):  # later ones repeat the second and the third
            steps.append(self._step(self._states(*ways[k % 2]), turn=k * stages))
        later = itertools.islice(itertools.cycle(steps[1:]), count - 1)
        calls = [*itertools.chain(steps[0], *later)]
        if count % 2 and halfway is not rhs.state:
            calls += rhs.throughout(copy_state, kept=rhs.state, given=halfway)
        return calls

    def _states(self, start: np.ndarray, result: np.ndarray) -> list[np.ndarray]:
        """Return a buffer for the state at each stage, and then the result."""
        if self._method.is_chain:
            return [start, *self.slopes[:-1], result]
        between = [self._other if left % 2 else self.now for left in range(len(self._rows) - 1, 0, -1)]
        return [start, *between, result]

    def _step(self, states: Sequence[np.ndarray], turn: int = 0) -> list[Call]:
        """Return the calls that lead from each state to the next, after `turn` stages of the steps before."""
        rhs, method, calls = self.rhs, self._method, []
        for k, weights in enumerate(self._rows):
            if method.is_chain:
                stage = self._chained(k, states[k + 1], states[0])
                calls += rhs.slope_calls(states[k], stage.ahead, stage, turn + k)
            elif k == 0 and method.last_is_first:
                calls.append(combining_call(rhs, self._summed(states[1], states[0], weights)))
            else:
                stage = self._summed(states[k + 1], states[0], weights[:-1], weights[-1])
                calls += rhs.slope_calls(states[k], self.slopes[k], stage, turn + k - method.last_is_first)
            if k < len(method.stages) and (rhs.history or rhs.problem.system.equations.uses_time):
                calls.append(stage_time_call(rhs.control, method.stages[k][0]))
        return calls

    def on_accept(self) -> list[Call]:
        """Keep a last slope that serves as the next step's first."""
        if not self._method.last_is_first:
            return []
        return [keeping_call(self.rhs.control, self.rhs.size, self.first_slope, self.slopes[-1])]

    def on_switch(self) -> list[Call]:
        """Find that slope afresh."""
        if not self._method.last_is_first:
            return []
        return self.rhs.slope_calls(
            self.rhs.state, self.first_slope, Stage.scaling(self.scratch, self.zeros, 0)
        )

    def _chained(self, k: int, ahead: np.ndarray, base: np.ndarray) -> Stage:
        *earlier, along = (row[-1] for row in self._rows[: k + 1])
        update: StageUpdate = Along()
        weights = [along]
        if 0 < k == len(self._rows) - 1:
            *shares, own = (weight / x for weight, x in zip(self._method.weights, earlier, strict=False))
            update, weights = Closing(tuple(x / own for x in shares)), [along / own, own]
        return Stage(ahead, base, self._all_slopes, np.arange(k) * self._pitch, repeated(weights), 0, update)

    def _summed(self, ahead: np.ndarray, base: np.ndarray, weights: Sequence[float], *newest: float) -> Stage:
        used, table = np.flatnonzero(weights), repeated([*filter(None, weights), *newest])
        return Stage(ahead, base, self._all_slopes, used * self._pitch, table, len(used))
