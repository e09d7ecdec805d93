"""A method's stages as calls, with the buffers for their slopes."""

import itertools
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from .calls import Call, repeated, staggered, vectors
from .field import Field
from .forms import Along, Closing, Form, Stage
from .kernels import stepping
from .methods import Method


class Stages:
    """Leads from the field's `state` to `now`. Errors and interpolated states go to `scratch`.

    In place of its slopes, a chain leaves the state at each later stage, and the result.
    """

    def __init__(self, field: Field, method: Method) -> None:
        self._field, self._method, self._pitch = field, method, staggered(field.size)
        self._all_slopes = field.memory.states(len(method.weights))
        self.slopes = [self._all_slopes[k * self._pitch :] for k in range(len(method.weights))]
        self.now = self.slopes[-1] if method.is_chain else field.memory.states()
        self.scratch = vectors(field.size, zeroed=False)
        self._other = field.memory.states() if field.needs_two_states and not method.is_chain else self.now
        self._rows = [weights for _, weights in method.stages] + [method.weights] * (not method.last_is_first)
        self._steps_in_place: list[list[Call]] = []

        dense = np.array(method.dense, float)
        if method.is_chain:  # weigh the stages' distances, which are these sums of the slopes
            ways = [(*row, *[0] * (len(dense) - len(row))) for row in self._rows]
            dense = np.linalg.solve(np.transpose(ways), dense)
        used = np.flatnonzero(dense.any(axis=1))
        self._dense_offsets, self.dense = used * self._pitch, (dense[used].ravel(), *dense[used].shape)
        stored = field.state, self._all_slopes, self._dense_offsets
        self.interpolant: tuple[Any, ...] = *stored, *self.dense, method.is_chain

    @cached_property
    def zeros(self) -> np.ndarray:
        """A state of zeros."""
        return vectors(self._field.size)

    def calls(self, *, with_error: bool = False) -> list[Call]:
        """Return the calls of one step."""
        field, method = self._field, self._method
        calls = self._step(self._states(field.state, self.now))
        if method.last_is_first:
            assert method.error is not None
            stage = self._summed(self.scratch, self.zeros, method.error[:-1], method.error[-1])
            calls += field.slope_calls(self.now, self.slopes[-1], stage, turn=len(method.stages) - 1)
        elif with_error and method.error:
            calls.append(self._combine(self._summed(self.scratch, self.zeros, method.error)))
        return calls

    def in_place(self, count: int) -> list[Call]:
        """Return the calls of some steps that end in `state`."""
        field, stages, steps = self._field, len(self._rows), self._steps_in_place
        halfway = self._other if field.needs_two_states and stages == 1 else field.state
        ways = (field.state, halfway), (halfway, field.state)
        for k in range(len(steps), min(count, 3)):  # later ones repeat the second and the third
            steps.append(self._step(self._states(*ways[k % 2]), turn=k * stages))
        later = itertools.islice(itertools.cycle(steps[1:]), count - 1)
        calls = [*itertools.chain(steps[0], *later)]
        if count % 2 and halfway is not field.state:
            calls += field.throughout(stepping.copy, field.state, halfway)
        return calls

    def _states(self, start: np.ndarray, result: np.ndarray) -> list[np.ndarray]:
        """Return a buffer for the state at each stage, and then the result."""
        if self._method.is_chain:
            return [start, *self.slopes[:-1], result]
        between = [self._other if left % 2 else self.now for left in range(len(self._rows) - 1, 0, -1)]
        return [start, *between, result]

    def _step(self, states: Sequence[np.ndarray], turn: int = 0) -> list[Call]:
        """Return the calls that lead from each state to the next, after `turn` stages of the steps before."""
        field, method, calls = self._field, self._method, []
        for k, weights in enumerate(self._rows):
            if method.is_chain:
                stage = self._chained(k, states[k + 1], states[0])
                calls += field.slope_calls(states[k], stage.ahead, stage, turn + k)
            elif k == 0 and method.last_is_first:
                calls.append(self._combine(self._summed(states[1], states[0], weights)))
            else:
                stage = self._summed(states[k + 1], states[0], weights[:-1], weights[-1])
                calls += field.slope_calls(states[k], self.slopes[k], stage, turn + k - method.last_is_first)
            if k < len(method.stages) and (field.history or field.problem.system.equations.uses_time):
                calls.append(Call(stepping.set_stage_time, field.control, repeated([method.stages[k][0]])))
        return calls

    def renewal(self) -> list[Call]:
        """Return the calls that find a reused first slope, which a switch outdates and a new run lacks."""
        if not self._method.last_is_first:
            return []
        stage = self._summed(self.scratch, self.zeros, [], 0)
        return self._field.slope_calls(self._field.state, self.slopes[0], stage)

    def interpolation(self) -> tuple[Call, np.ndarray]:
        """Return the call that writes a state within the step to `scratch`, and the weights that it reads."""
        weights, slopes = vectors(len(self._dense_offsets)), (self._all_slopes, self._dense_offsets)
        stage = Stage(self.scratch, self._field.state, *slopes, weights, len(weights))
        if not self._method.is_chain:
            return self._combine(stage), weights
        return Call(stepping.blend, range(self._field.size // stepping.UNROLL), *stage.arguments(0)), weights

    def halfway(self) -> Call:
        """Return the call that writes the state in the middle of the step to `scratch`."""
        call, weights = self.interpolation()
        coefficients, terms, degree = self.dense
        weights[:] = (coefficients.reshape(terms, degree) @ 0.5 ** np.arange(1, degree + 1))[:, None]
        return call

    def _chained(self, k: int, ahead: np.ndarray, base: np.ndarray) -> Stage:
        *earlier, along = (row[-1] for row in self._rows[: k + 1])
        form: Form = Along()
        weights = [along]
        if 0 < k == len(self._rows) - 1:
            *shares, own = (weight / x for weight, x in zip(self._method.weights, earlier, strict=False))
            form, weights = Closing(tuple(x / own for x in shares)), [along / own, own]
        return Stage(ahead, base, self._all_slopes, np.arange(k) * self._pitch, repeated(weights), 0, form)

    def _summed(self, ahead: np.ndarray, base: np.ndarray, weights: Sequence[float], *newest: float) -> Stage:
        used, table = np.flatnonzero(weights), repeated([*filter(None, weights), *newest])
        return Stage(ahead, base, self._all_slopes, used * self._pitch, table, len(used))

    def _combine(self, stage: Stage) -> Call:
        field = self._field
        return Call(
            stepping.combine, range(field.size // stepping.UNROLL), field.control, *stage.arguments(0)
        )
