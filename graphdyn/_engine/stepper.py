"""A method's table laid out as the programs that the main loop runs."""

from collections.abc import Sequence

import numpy as np

from .calls import Call, Program, repeated, vectors
from .field import Field
from .kernels import stepping, traffic
from .methods import Method


class Stepper:
    """The programs of one step: `switch`, `attempt`, `record` and `conclude`."""

    def __init__(self, field: Field, method: Method, controlled: bool, samples: np.ndarray) -> None:
        self._field, control, size = field, field.control, field.size
        self.state, self._scratch = vectors(size), vectors(size)
        self._slopes = vectors(size * len(method.weights))
        slopes = [self._slopes[k * size :] for k in range(len(method.weights))]

        first_stage = field.slope_calls(slopes[0])
        attempt = [Call(stepping.plan_controlled_step if controlled else stepping.plan_fixed_step, control)]
        attempt += [] if method.last_is_first else first_stage
        for slope, (time, weights) in zip(slopes[1:], method.stages, strict=True):
            attempt += [self._combine(field.now, self.state, weights, time), *field.slope_calls(slope)]
        conclude = [Call(stepping.keep_accepted, control, self.state, field.now, size)]
        if method.last_is_first:
            conclude.append(Call(stepping.keep_accepted, control, slopes[0], slopes[-1], size))
        else:
            attempt.append(self._combine(field.now, self.state, method.weights, 1))
        conclude.append(Call(stepping.move_on, control))

        if controlled:
            assert method.error is not None
            layout = field.problem.error_caps, field.rows, field.blocks, field.lanes
            attempt.append(self._combine(self._scratch, None, method.error, 1))
            attempt.append(
                Call(stepping.accept_if_accurate, control, self.state, field.now, self._scratch, *layout)
            )
            conclude = [Call(stepping.adapt_step, control, method.order), *conclude]
            conclude.append(Call(stepping.watch_progress, control))
        else:
            attempt.append(Call(stepping.accept_if_finite, control, field.now, size, field.lanes))

        self.switch = Program(field.on_switch + (first_stage if method.last_is_first else []))
        self.attempt, self.conclude = Program(attempt), Program(conclude)
        self.record = Program([self._record(method, samples)])

    def _combination(
        self, out: np.ndarray, base: np.ndarray | None, used: np.ndarray, weights: np.ndarray
    ) -> Call:
        control, size = self._field.control, self._field.size
        return Call(stepping.combine, control, out, base, self._slopes, size, used * size, weights, len(used))

    def _combine(
        self, out: np.ndarray, base: np.ndarray | None, weights: Sequence[float], time: float
    ) -> Call:
        return self._combination(out, base, np.flatnonzero(weights), repeated([*filter(None, weights), time]))

    def _record(self, method: Method, samples: np.ndarray) -> Call:
        field, dense = self._field, np.array(method.dense, float)
        used = np.flatnonzero(dense.any(axis=1))
        weights = vectors(len(used) + 1)
        interpolate = Program([self._combination(self._scratch, self.state, used, weights)])
        interpolant = self._scratch, interpolate, weights, dense[used].ravel(), *dense[used].shape
        layout = field.rows, field.problem.nodes, field.blocks, field.lanes
        return Call(
            traffic.record, field.control, samples.ravel(), samples.shape[1], field.now, *interpolant, *layout
        )
