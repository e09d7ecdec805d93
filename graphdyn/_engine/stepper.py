"""A method's table laid out as the programs that the main loop runs."""

from collections.abc import Sequence

import numpy as np

from .calls import Call, Program, repeated, vectors
from .field import Field, Stage
from .kernels import stepping, traffic
from .kernels.history import stop_at_kinks
from .kernels.lanes import WIDTH
from .kernels.tangents import orthonormalise
from .methods import Method
from .team import Team
from .watching import Watcher


class Stepper:
    """The programs of one step: `switch`, `attempt`, `record` and `conclude`.

    A step leads from `state` to the field's `now`, and between steps the two are equal.
    """

    def __init__(self, field: Field, method: Method, controlled: bool, threads: int) -> None:
        self.field, self._method, size = field, method, field.size
        self.team = team = Team(threads)
        self.state, self._scratch, self._zeros = vectors(size), vectors(size), vectors(size)
        self._all_slopes = vectors(size * len(method.weights))
        self._slopes = [self._all_slopes[k * size :] for k in range(len(method.weights))]
        self.remaining = np.zeros(1, np.int64)  # steps in this slice; a kernel that needs Python sets it to 0

        dense = np.array(method.dense, float)
        used = np.flatnonzero(dense.any(axis=1))
        self._dense = dense[used].ravel(), *dense[used].shape
        self._interpolant = self.state, self._all_slopes, used * size, *self._dense
        weights = vectors(len(used))
        between = Stage(self._scratch, self.state, self._all_slopes, used * size, weights, len(used))
        self._between = self._scratch, Program(team.shared([self._combine(between)])), weights
        counts = field.problem.counts
        self._layout = sum(counts), field.segments.ravel(), len(counts), field.lanes

        self.watcher = (
            Watcher(field, self.remaining, *self._interpolant) if field.problem.plan.events else None
        )
        plan = Call(stepping.plan_controlled_step if controlled else stepping.plan_fixed_step, field.control)
        judging = self._judging_calls(controlled) + (self.watcher.calls if self.watcher else [])
        self.attempt = Program(team.shared([plan, *field.on_step, *self._stage_calls(), *judging]))
        self.conclude = Program(team.shared(self._concluding_calls(controlled)))
        delays = field.problem.system.delays if controlled else {}
        kinks = [
            Call(stop_at_kinks, field.control, field.clock(k))
            for k, x in delays.items()
            if isinstance(x, float)
        ]
        # A reused first slope is out of date after a switch, and missing in a new run.
        renewal = self._slope_calls(0, self._scratch, self._zeros, [0]) if method.last_is_first else []
        self.switch = Program(team.shared(field.on_switch + kinks + renewal))

    def record(self, samples: np.ndarray) -> Program:
        """Return the program that writes samples to an array of run x sample x number."""
        target = self.field.control, samples.ravel(), samples.shape[1], self.field.now
        return Program([Call(traffic.record, *target, *self._between, *self._dense, *self._layout)])

    def _stage(self, ahead: np.ndarray, base: np.ndarray, weights: Sequence[float], *newest: float) -> Stage:
        used = np.flatnonzero(weights)
        table = repeated([*filter(None, weights), *newest])
        # A method that reuses its last slope seldom has a stage without earlier ones: not worth compiling.
        offsets = used * self.field.size if len(used) or self._method.last_is_first else None
        return Stage(ahead, base, self._all_slopes, offsets, table, len(used))

    def _slope_calls(
        self, k: int, ahead: np.ndarray, base: np.ndarray, weights: Sequence[float]
    ) -> list[Call]:
        return self.field.slope_calls(self._slopes[k], self._stage(ahead, base, weights[:-1], weights[-1]))

    def _combine(self, stage: Stage) -> Call:
        return Call(stepping.combine, range(self.field.size // stepping.UNROLL), self.field.control, *stage)

    def _stage_calls(self) -> list[Call]:
        field, method, calls = self.field, self._method, []
        for k, (time, weights) in enumerate(method.stages):
            if k == 0 and method.last_is_first:
                calls.append(self._combine(self._stage(field.now, self.state, weights)))
            else:
                calls += self._slope_calls(k, field.now, self.state, weights)
            if field.history or field.problem.system.equations.uses_time:
                calls.append(Call(stepping.set_stage_time, field.control, repeated([time])))
        if method.last_is_first and method.error:
            return calls + self._slope_calls(len(method.stages), self._scratch, self._zeros, method.error)
        calls += self._slope_calls(len(method.stages), field.now, self.state, method.weights)
        return calls + (
            [self._combine(self._stage(self._scratch, self._zeros, method.error))] if method.error else []
        )

    def _judging_calls(self, controlled: bool) -> list[Call]:
        field, calls = self.field, []
        variables = field.segments[: len(field.problem.counts)]
        firsts, counts = variables[variables[:, 1] * field.lanes % WIDTH > 0].T
        if len(counts):
            real = vectors(len(counts))
            real[:] = np.arange(WIDTH) < counts[:, None] % WIDTH
            padding = firsts + counts // WIDTH, real, len(counts)
            calls.append(Call(stepping.hold_padding, field.now, self.state, self._scratch, *padding))
        if not controlled:
            return [
                *calls,
                Call(stepping.accept_if_finite, field.control, field.now, field.size, field.lanes),
            ]
        states = self.state, field.now, self._scratch, field.problem.size_limits
        return [*calls, Call(stepping.accept_if_accurate, field.control, *states, *self._layout)]

    def _concluding_calls(self, controlled: bool) -> list[Call]:
        field, control, size = self.field, self.field.control, self.field.size
        calls = [field.history.remember(self.remaining, *self._interpolant)] if field.history else []
        calls.append(Call(stepping.keep_accepted, range(size), control, self.state, field.now, True))
        if self._method.last_is_first:
            calls.append(
                Call(stepping.keep_accepted, range(size), control, self._slopes[0], self._slopes[-1], False)
            )
        calls.append(Call(stepping.move_on, control))
        if tangents := field.problem.system.tangents:
            rows, layout = len(field.problem.plan.variables), (field.problem.nodes, field.blocks, field.lanes)
            calls.append(Call(orthonormalise, control, self.state, field.now, *tangents, rows, *layout))
        if controlled:
            return [
                Call(
                    stepping.adapt_step, control, self._method.order, field.problem.system.equations.is_smooth
                ),
                *calls,
                Call(stepping.watch_progress, control),
            ]
        return calls
