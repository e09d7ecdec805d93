"""A method's table laid out as the programs that the main loop runs."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext

import numpy as np

from .bridges import bridge_calls
from .calls import Call, Program, vectors
from .field import Field
from .kernels import judging, programs, stepping, traffic
from .kernels.history import stop_at_kinks
from .kernels.lanes import WIDTH
from .kernels.tangents import orthonormalise
from .methods import Method
from .stages import Stages
from .step_control.gate_calls import gate_calls
from .step_control.time_switches import time_switch_calls
from .step_control.tolerances import Tolerances
from .team import Team
from .watching import Watcher

_LEAP_STEPS = 32, 8
_MOST_LEAP_STAGES = 128  # in a large run, where a longer leap keeps more of its passes in the cache
_MOST_LEAP_WORK = 2**32  # stages times `Field.work`, which take under a second, for the sake of Ctrl-C


class Stepper:
    """The main loop, bound to a field. It takes its runs from the arrays that `desk` points to.

    A step leads from the field's `state` to `now`, which is copied back if the step is accepted.
    """

    def __init__(
        self, field: Field, method: Method, controlled: bool, threads: int, atols: Mapping[str, float]
    ) -> None:
        self.field, self._method, self._stages = field, method, Stages(field, method)
        self.desk = np.zeros(traffic.DESK_SIZE, np.int64)
        self.remaining = np.zeros(1, np.int64)  # steps in this slice; a kernel that needs Python sets it to 0
        problem, stages = field.problem, self._stages
        self._team = Team(threads, problem.nodes, self._node_bytes()) if field.memory.is_large else None
        copying = [Call(traffic.copy_pieces, range(traffic.PIECES), self.desk)] if self._team else []
        self._traffic = field.control, self.desk, self._program(copying)
        self._leaps, self._bound_leaps = np.zeros((1, 2), np.int64), list[Program]()
        may_graze = not (controlled or problem.noises)
        self.watcher = Watcher(field, stages, self.remaining, may_graze) if problem.plan.events else None
        between, weights = stages.interpolation()
        self._between = (
            stages.scratch,
            self._program([between, *bridge_calls(field, stages.scratch)]),
            weights,
            *stages.dense,
        )

        tolerances = Tolerances(field, atols) if controlled else None
        step = self._controlled_step(tolerances) if tolerances else self._fixed_step()
        delays = problem.system.delays if controlled else {}
        kinks = [
            Call(stop_at_kinks, field.control, field.clock(k)) for k, x in delays.items() if np.ndim(x) == 0
        ]
        on_switch = field.on_switch + kinks + time_switch_calls(field, controlled) + stages.renewal()
        ways = [self._refill()], field.on_load + (tolerances.on_load if tolerances else []), on_switch
        self._advance = Call(
            programs.advance, field.control, self.remaining, *map(self._program, ways), step
        ).callable()

    def advance(self, steps: int) -> int:
        """Try about this many steps, or fewer if Python is needed, and return how many."""
        self.remaining[0] = steps
        while True:
            with self._team.assisting() if self._team else nullcontext():
                self._advance()
            if self.remaining[0] or not self._bind_wanted_leap():
                return steps - int(self.remaining[0])

    def _bind_wanted_leap(self) -> bool:
        """Bind the leap that a step has stopped for, and return whether there was one."""
        field, leap = self.field, self._leaps[self._leaps[:, 1].argmin()]
        if leap[1] >= 0:
            return False
        saving = field.throughout(stepping.copy, self._stages.scratch, field.state)
        program = self._program(saving + self._stages.in_place(int(leap[0])) + self._spotting(field.state))
        self._bound_leaps.append(program)
        self.remaining[0], leap[1] = -leap[1], program.words.ctypes.data
        return True

    def _node_bytes(self) -> int:
        """Return about how much memory a step touches for each node."""
        field, stages = self.field, len(self._method.weights)
        return 8 * (stages * field.rows + len(field.buffers) - len(field.problem.plan.scalars))

    def _program(self, calls: Sequence[Call]) -> Program:
        return Program(self._team.shared(calls) if self._team else calls)

    def _controlled_step(self, tolerances: Tolerances) -> Program:
        field, stages, problem = self.field, self._stages, self.field.problem
        control, gates = field.control, gate_calls(field, field.state, stages.scratch, stages.now)
        return self._program(
            [
                Call(stepping.plan_controlled_step, control),
                *stages.calls(with_error=True),
                *self._padding(stages.now, True),
                *self._padding(stages.scratch, False),
                *tolerances.judging(
                    stages.now, stages.scratch, stages.slopes[0], stages.zeros, self._program
                ),
                *([stages.halfway(), *gates] if gates else []),
                *self._looking_back(),
                Call(judging.adapt_step, control, self._method.order, problem.system.equations.is_smooth),
                *tolerances.on_accept,
                *self._keeping(),
                *self._moving_on(),
                Call(judging.watch_progress, control),
            ]
        )

    def _fixed_step(self) -> Program:
        field, stages, system = self.field, self._stages, self.field.problem.system
        accepting, moving_on = Call(judging.accept_if_finite, field.control, field.lanes), self._moving_on()
        full = [*field.on_step, *stages.calls(), *self._spotting(stages.now), accepting]
        full += self._looking_back() + self._keeping() + moving_on
        hop = list[Call]()
        if not (field.history or self.watcher or self._method.last_is_first):
            hop = field.on_step + stages.in_place(1) + self._spotting(field.state)
            if not (field.on_step or system.equations.uses_time or system.tangents):
                self._leaps = np.array([(steps, 0) for steps in (*self._leap_steps(), 0)])
        undo, land = (
            field.throughout(stepping.copy, field.state, stages.scratch),
            [accepting, self._record(field.state), *moving_on],
        )
        ways = *map(self._program, (full, hop)), self._leaps.ravel(), *map(self._program, (undo, land))
        return Program([Call(stepping.take_fixed_step, field.control, self.remaining, *ways)])

    def _leap_steps(self) -> Sequence[int]:
        if not self._team:
            return _LEAP_STEPS
        stages = min(_MOST_LEAP_STAGES, _MOST_LEAP_WORK // self.field.work)
        return range(stages // len(self._method.weights), 1, -1)

    def _refill(self) -> Call:
        field, counts = self.field, self.field.problem.counts
        rows = field.segments.ravel(), len(counts), len(field.segments)
        sizes = sum(counts), field.problem.fields.size, field.lanes
        return Call(traffic.refill, *self._traffic, len(field.control), field.fields, *rows, *sizes)

    def _record(self, end: np.ndarray) -> Call:
        field, counts = self.field, self.field.problem.counts
        layout = sum(counts), field.segments.ravel(), len(counts), field.lanes
        return Call(traffic.record, *self._traffic, end, *self._between, *layout)

    def _padding(self, values: np.ndarray, keep: bool) -> list[Call]:
        field = self.field
        variables = field.segments[: len(field.problem.counts)]
        firsts, counts = variables[variables[:, 1] * field.lanes % WIDTH > 0].T
        if not len(counts):
            return []
        real = vectors(len(counts))
        real[:] = np.arange(WIDTH) < counts[:, None] % WIDTH
        return [Call(stepping.fill_padding, values, firsts + counts // WIDTH, real, len(counts), keep)]

    def _spotting(self, end: np.ndarray) -> list[Call]:
        """Return the calls that look for a blow-up at the end of a fixed step."""
        return [*self._padding(end, True), *self.field.throughout(judging.spot_non_finite, end)]

    def _looking_back(self) -> list[Call]:
        """Return the calls that need the inside of a step that has been judged."""
        calls = [*(self.watcher.calls if self.watcher else []), self._record(self._stages.now)]
        if history := self.field.history:
            calls.append(history.remember(self.remaining, *self._stages.interpolant))
        return calls

    def _keep(self, kept: np.ndarray, tried: np.ndarray) -> Call:
        return Call(stepping.keep_accepted, range(self.field.size), self.field.control, kept, kept, tried)

    def _keeping(self) -> list[Call]:
        slopes, calls = self._stages.slopes, [self._keep(self.field.state, self._stages.now)]
        return [*calls, self._keep(slopes[0], slopes[-1])] if self._method.last_is_first else calls

    def _moving_on(self) -> list[Call]:
        field, problem = self.field, self.field.problem
        calls = [Call(stepping.move_on, field.control)]
        if tangents := problem.system.tangents:
            layout = len(problem.plan.variables), problem.nodes, field.blocks, field.lanes
            calls.append(Call(orthonormalise, field.control, field.state, *tangents, *layout))
        return calls
