"""A method's table laid out as the programs that the main loop runs."""

from collections.abc import Sequence

import numpy as np

from .calls import Call, Program, repeated, vectors
from .field import Field, Stage
from .kernels import stepping, traffic
from .kernels.lanes import WIDTH
from .kernels.tangents import orthonormalise
from .methods import Method


class Stepper:
    """The programs of one step: `switch`, `attempt`, `record` and `conclude`.

    A step leads from `state` to the field's `now`, and between steps the two are equal.
    """

    def __init__(self, field: Field, method: Method, controlled: bool) -> None:
        self.field, self._method, size = field, method, field.size
        self.state, self._scratch, self._zeros = vectors(size), vectors(size), vectors(size)
        self._all_slopes = vectors(size * len(method.weights))
        self._slopes = [self._all_slopes[k * size :] for k in range(len(method.weights))]
        plan = Call(stepping.plan_controlled_step if controlled else stepping.plan_fixed_step, field.control)
        self.attempt = Program([plan, *self._stage_calls(), *self._judging_calls(controlled)])
        self.conclude = Program(self._concluding_calls(controlled))
        # A reused first slope is out of date after a switch, and missing in a new run.
        renewal = self._slope_calls(0, self._scratch, self._zeros, [0]) if method.last_is_first else []
        self.switch = Program(field.on_switch + renewal)

        dense = np.array(method.dense, float)
        used = np.flatnonzero(dense.any(axis=1))
        between = Stage(
            self._scratch, self.state, self._all_slopes, used * size, vectors(len(used)), len(used)
        )
        interpolate = Program([Call(stepping.combine, field.control, size, *between)])
        self._interpolant = (
            self._scratch,
            interpolate,
            between.weights,
            dense[used].ravel(),
            *dense[used].shape,
        )

    def record(self, samples: np.ndarray) -> Program:
        """Return the program that writes samples to an array of run x sample x variable x node."""
        field = self.field
        layout = field.rows, field.problem.nodes, field.blocks, field.lanes
        target = samples.ravel(), samples.shape[1]
        return Program([Call(traffic.record, field.control, *target, field.now, *self._interpolant, *layout)])

    def _stage(self, ahead: np.ndarray, base: np.ndarray, weights: Sequence[float], *newest: float) -> Stage:
        used = np.flatnonzero(weights)
        table = repeated([*filter(None, weights), *newest])
        return Stage(ahead, base, self._all_slopes, used * self.field.size, table, len(used))

    def _slope_calls(
        self, k: int, ahead: np.ndarray, base: np.ndarray, weights: Sequence[float]
    ) -> list[Call]:
        return self.field.slope_calls(self._slopes[k], self._stage(ahead, base, weights[:-1], weights[-1]))

    def _combine(self, ahead: np.ndarray, base: np.ndarray, weights: Sequence[float]) -> Call:
        return Call(stepping.combine, self.field.control, self.field.size, *self._stage(ahead, base, weights))

    def _stage_calls(self) -> list[Call]:
        field, method, calls = self.field, self._method, []
        for k, (time, weights) in enumerate(method.stages):
            if k == 0 and method.last_is_first:
                calls.append(self._combine(field.now, self.state, weights))
            else:
                calls += self._slope_calls(k, field.now, self.state, weights)
            if field.problem.system.equations.uses_time:
                calls.append(Call(stepping.set_stage_time, field.control, repeated([time])))
        if method.last_is_first and method.error:
            return calls + self._slope_calls(len(method.stages), self._scratch, self._zeros, method.error)
        calls += self._slope_calls(len(method.stages), field.now, self.state, method.weights)
        return calls + ([self._combine(self._scratch, self._zeros, method.error)] if method.error else [])

    def _judging_calls(self, controlled: bool) -> list[Call]:
        field, calls = self.field, []
        if in_last_block := field.problem.nodes * field.lanes % WIDTH:
            real = vectors(1)
            real[0, :in_last_block] = 1
            calls.append(
                Call(
                    stepping.hold_padding,
                    field.now,
                    self.state,
                    self._scratch,
                    field.rows,
                    field.blocks,
                    real,
                )
            )
        if not controlled:
            return [
                *calls,
                Call(stepping.accept_if_finite, field.control, field.now, field.size, field.lanes),
            ]
        layout = field.problem.size_limits, field.rows, field.problem.nodes, field.blocks, field.lanes
        return [
            *calls,
            Call(stepping.accept_if_accurate, field.control, self.state, field.now, self._scratch, *layout),
        ]

    def _concluding_calls(self, controlled: bool) -> list[Call]:
        field, control, size = self.field, self.field.control, self.field.size
        calls = [Call(stepping.keep_accepted, control, self.state, field.now, size)]
        if self._method.last_is_first:
            calls.append(Call(stepping.keep_accepted, control, self._slopes[0], self._slopes[-1], size))
        calls.append(Call(stepping.move_on, control))
        if tangents := field.problem.system.tangents:
            rows, layout = len(field.problem.plan.variables), (field.problem.nodes, field.blocks, field.lanes)
            calls.append(Call(orthonormalise, control, self.state, field.now, *tangents, rows, *layout))
        if controlled:
            return [
                Call(stepping.adapt_step, control, self._method.order),
                *calls,
                Call(stepping.watch_progress, control),
            ]
        return calls
