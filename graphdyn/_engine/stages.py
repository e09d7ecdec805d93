"""A method's stages as calls, with the buffers for their slopes."""

from collections.abc import Sequence

import numpy as np

from .calls import Call, repeated, staggered, vectors
from .codegen import Form, Place
from .field import Field, Stage
from .kernels import stepping
from .methods import Method


class Stages:
    """Leads from the field's `state` to `now`. Errors and interpolated states go to `scratch`."""

    def __init__(self, field: Field, method: Method) -> None:
        self._field, self._method, self._pitch = field, method, staggered(field.size)
        self.now, self.scratch, self._zeros = (vectors(field.size) for _ in range(3))
        self._all_slopes = vectors(self._pitch * len(method.weights))
        self.slopes = [self._all_slopes[k * self._pitch :] for k in range(len(method.weights))]

        dense = np.array(method.dense, float)
        for k in range(1, len(dense) - 1) if method.is_chain else ():
            dense[k - 1] -= method.carry(k) * dense[k]  # these stages store running sums, not slopes
        used = np.flatnonzero(dense.any(axis=1))
        self._dense_offsets, self.dense = used * self._pitch, (dense[used].ravel(), *dense[used].shape)
        self.interpolant = field.state, self._all_slopes, self._dense_offsets, *self.dense

    def calls(self, *, with_error: bool = False, in_place: bool = False) -> list[Call]:
        """Return the calls of one step. One that is `in_place` ends in `state`, and keeps no slopes."""
        field, method, calls = self._field, self._method, []
        rows = [*(weights for _, weights in method.stages), method.weights]
        for k, weights in enumerate(rows[:-1]):
            if k == 0 and method.last_is_first:
                calls.append(self._combine(self._summed(self.now, field.state, weights)))
            else:
                calls += self._slope_calls(k, self.now, weights, in_place)
            if field.history or field.problem.system.equations.uses_time:
                calls.append(Call(stepping.set_stage_time, field.control, repeated([method.stages[k][0]])))
        if method.last_is_first:
            assert method.error is not None
            stage = self._summed(self.scratch, self._zeros, method.error[:-1], method.error[-1])
            return calls + field.slope_calls(self.now, self.slopes[-1], stage)
        calls += self._slope_calls(len(rows) - 1, field.state if in_place else self.now, rows[-1], in_place)
        if with_error and method.error:
            calls.append(self._combine(self._summed(self.scratch, self._zeros, method.error)))
        return calls

    def renewal(self) -> list[Call]:
        """Return the calls that find a reused first slope, which a switch outdates and a new run lacks."""
        if not self._method.last_is_first:
            return []
        stage = self._summed(self.scratch, self._zeros, [], 0)
        return self._field.slope_calls(self._field.state, self.slopes[0], stage)

    def interpolation(self) -> tuple[Call, np.ndarray]:
        """Return the call that writes a state within the step to `scratch`, and the weights that it reads."""
        weights, slopes = vectors(len(self._dense_offsets)), (self._all_slopes, self._dense_offsets)
        return self._combine(Stage(self.scratch, self._field.state, *slopes, weights, len(weights))), weights

    def _slope_calls(self, k: int, ahead: np.ndarray, weights: Sequence[float], in_place: bool) -> list[Call]:
        """Return the calls that find slope k, and from it the next stage or the result."""
        field, method = self._field, self._method
        is_shared, is_last = in_place and method.is_chain, k == len(method.weights) - 1
        # A slope is stored just before `ahead`, so one that is not wanted can be sent to the same place.
        slope = ahead if in_place and is_last else self.slopes[0 if is_shared else k]
        if method.is_chain:
            place = Place.FIRST if k == 0 else Place.LAST if is_last else Place.MIDDLE
            sum_so_far = np.array([0 if is_shared else (k - 1) * self._pitch])
            table = repeated([method.carry(k), weights[-1]])
            stage = Stage(ahead, field.state, self._all_slopes, sum_so_far, table, place, Form.CHAINED)
        else:
            stage = self._summed(ahead, field.state, weights[:-1], weights[-1])
        return field.slope_calls(self.now if k else field.state, slope, stage)

    def _summed(self, ahead: np.ndarray, base: np.ndarray, weights: Sequence[float], *newest: float) -> Stage:
        used, table = np.flatnonzero(weights), repeated([*filter(None, weights), *newest])
        return Stage(ahead, base, self._all_slopes, used * self._pitch, table, len(used))

    def _combine(self, stage: Stage) -> Call:
        field = self._field
        return Call(
            stepping.combine, range(field.size // stepping.UNROLL), field.control, *stage.arguments(0)
        )
