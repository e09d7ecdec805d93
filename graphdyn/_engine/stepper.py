"""The programs that the main loop runs, for one right-hand side and one solver."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext

import numpy as np

from .dynamics.bridges import bridge_calls
from .dynamics.delays import stop_at_kinks
from .dynamics.events import Watcher
from .dynamics.tangents import tangent_calls
from .runtime.calls import Call, Program
from .runtime.clock import move_on
from .runtime.programs import advance
from .runtime.states import copy_state, keeping_call, padding_calls
from .runtime.threads import Threads
from .runtime.transfers import ADDRESSES_SIZE, PIECES, copy_pieces, record, refill
from .solvers.base import Solver
from .solvers.fixed_steps import accept_if_finite, spot_non_finite, take_fixed_step
from .step_control.controller import adapt_step, plan_controlled_step, watch_progress
from .step_control.gate_calls import gate_calls
from .step_control.time_switches import time_switch_calls
from .step_control.tolerances import Tolerances

_MOST_BLOCK_STAGES = 128  # in a large run, where a longer time block keeps more of its passes in the cache
_MOST_BLOCK_WORK = 2**32  # stages times the work of one, which take under a second, for the sake of Ctrl-C


class Stepper:
    """The main loop, bound to buffers. It takes its runs from the arrays that `addresses` points to.

    A step leads from `rhs.state` to the solver's `now`, which is copied back if the step is accepted.
    """

    def __init__(self, solver: Solver, controlled: bool, threads: int, atols: Mapping[str, float]) -> None:
        self.rhs = rhs = solver.rhs
        self._solver, problem, control = solver, rhs.problem, rhs.control
        self.addresses = np.zeros(ADDRESSES_SIZE, np.int64)
        self.remaining = np.zeros(1, np.int64)  # steps in this slice; a kernel that needs Python sets it to 0
        self._threads = Threads(threads, problem.nodes, self._node_bytes()) if rhs.memory.is_large else None
        copying = [Call(copy_pieces, range(PIECES), addresses=self.addresses)] if self._threads else []
        self._transfer = dict(
            control=control,
            addresses=self.addresses,
            copier=self._program(copying),
            segments=rhs.memory.variables,
        )
        self._time_blocks, self._bound_blocks = np.zeros((1, 2), np.int64), list[Program]()
        may_graze = not (controlled or problem.noises)
        self.watcher = (
            Watcher(rhs, solver, self.remaining, may_graze) if problem.plan.event_formulas else None
        )
        between, self._weights = solver.interpolation()
        self._interpolate = self._program([between, *bridge_calls(rhs, solver.scratch)])

        tolerances = Tolerances(rhs, atols) if controlled else None
        delays = problem.system.delays if controlled else {}
        kinks = [
            Call(stop_at_kinks, control=control, clock=rhs.clock(k))
            for k, x in delays.items()
            if np.ndim(x) == 0
        ]
        self._advance = Call(
            advance,
            control=control,
            remaining=self.remaining,
            step=self._controlled_step(tolerances) if tolerances else self._fixed_step(),
            refill=self._program([self._refill()]),
            load=self._program(rhs.on_load + (tolerances.on_load if tolerances else [])),
            switch=self._program(
                rhs.on_switch + kinks + time_switch_calls(rhs, controlled) + solver.on_switch()
            ),
        ).callable()

    def advance(self, steps: int) -> int:
        """Try about this many steps, or fewer if Python is needed, and return how many."""
        self.remaining[0] = steps
        while True:
            with self._threads.assisting() if self._threads else nullcontext():
                self._advance()
            if self.remaining[0] or not self._bind_wanted_block():
                return steps - int(self.remaining[0])

    def _bind_wanted_block(self) -> bool:
        """Bind the time block that a step has stopped for, and return whether there was one."""
        rhs, block = self.rhs, self._time_blocks[self._time_blocks[:, 1].argmin()]
        if block[1] >= 0:
            return False
        saving = rhs.throughout(copy_state, kept=self._solver.scratch, given=rhs.state)
        program = self._program(saving + self._solver.in_place(int(block[0])) + self._spotting(rhs.state))
        self._bound_blocks.append(program)
        self.remaining[0], block[1] = -block[1], program.words.ctypes.data
        return True

    def _node_bytes(self) -> int:
        """Return about how much memory a step touches for each node."""
        rhs = self.rhs
        return 8 * (self._solver.evaluations * rhs.rows + len(rhs.buffers) - len(rhs.problem.plan.scalars))

    def _program(self, calls: Sequence[Call]) -> Program:
        return Program(self._threads.shared(calls) if self._threads else calls)

    def _controlled_step(self, tolerances: Tolerances) -> Program:
        rhs, solver, is_smooth = self.rhs, self._solver, self.rhs.problem.system.equations.is_smooth
        control, gates = rhs.control, gate_calls(rhs, rhs.state, solver.scratch, solver.now)
        return self._program(
            [
                Call(plan_controlled_step, control=control),
                *solver.step(with_error=True),
                *padding_calls(solver.now, rhs.memory.variables, keep=True),
                *padding_calls(solver.scratch, rhs.memory.variables, keep=False),
                *tolerances.judging(solver, self._program),
                *([solver.halfway(), *gates] if gates else []),
                *self._looking_back(),
                Call(adapt_step, control=control, error_order=solver.order, is_smooth=is_smooth),
                *tolerances.on_accept,
                *self._keeping(),
                *self._moving_on(),
                Call(watch_progress, control=control),
            ]
        )

    def _fixed_step(self) -> Program:
        rhs, solver, system = self.rhs, self._solver, self.rhs.problem.system
        accepting, moving_on = Call(accept_if_finite, control=rhs.control, lanes=rhs.lanes), self._moving_on()
        full = [*rhs.on_step, *solver.step(), *self._spotting(solver.now), accepting]
        full += self._looking_back() + self._keeping() + moving_on
        in_place = [] if rhs.history or self.watcher else solver.in_place(1)
        if in_place:
            in_place = rhs.on_step + in_place + self._spotting(rhs.state)
            loses_time = system.equations.uses_time and not solver.blocks_keep_time
            if not (rhs.on_step or loses_time or system.tangents):
                self._time_blocks = np.array([(steps, 0) for steps in (*self._block_steps(), 0)])
        taking = Call(
            take_fixed_step,
            control=rhs.control,
            remaining=self.remaining,
            full=self._program(full),
            in_place=self._program(in_place),
            time_blocks=self._time_blocks.ravel(),
            undo=self._program(rhs.throughout(copy_state, kept=rhs.state, given=solver.scratch)),
            land=self._program([accepting, self._record(rhs.state), *moving_on]),
        )
        return Program([taking])

    def _block_steps(self) -> Sequence[int]:
        if not self._threads:
            return self._solver.block_steps
        stages = min(_MOST_BLOCK_STAGES, _MOST_BLOCK_WORK // self.rhs.work)
        return range(stages // self._solver.evaluations, 1, -1)

    def _refill(self) -> Call:
        rhs, constants = self.rhs, self.rhs.problem.node_constants
        sizes = dict(setting_rows=len(rhs.control), constants=len(constants), constant_size=constants.size)
        return Call(refill, **self._transfer, loaded=rhs.loaded, **sizes)

    def _record(self, end: np.ndarray) -> Call:
        solver = self._solver
        between = dict(between=solver.scratch, interpolate=self._interpolate, weights=self._weights)
        return Call(record, **self._transfer, now=end, interpolant=solver.interpolant, **between)

    def _spotting(self, end: np.ndarray) -> list[Call]:
        """Return the calls that look for a blow-up at the end of a fixed step."""
        rhs = self.rhs
        return padding_calls(end, rhs.memory.variables, keep=True) + rhs.throughout(spot_non_finite, now=end)

    def _looking_back(self) -> list[Call]:
        """Return the calls that need the inside of a step that has been judged."""
        calls = [*(self.watcher.calls if self.watcher else []), self._record(self._solver.now)]
        if history := self.rhs.history:
            calls.append(history.remember(self.remaining, self._solver.interpolant))
        return calls

    def _keeping(self) -> list[Call]:
        rhs = self.rhs
        return [keeping_call(rhs.control, rhs.size, rhs.state, self._solver.now), *self._solver.on_accept()]

    def _moving_on(self) -> list[Call]:
        return [Call(move_on, control=self.rhs.control), *tangent_calls(self.rhs)]
