"""The calls that watch for events, and the log that they fill."""

import numpy as np

from .._system.equations import TIME
from .calls import Call, Program, repeated, vectors
from .codegen import Generated
from .field import Field
from .kernels import control as c
from .kernels import events
from .kernels.lanes import WIDTH
from .kernels.stepping import set_stage_time
from .stages import Stages

_ROOM = 2**14  # entries, beyond those that one step can add


class Watcher:
    """Logs the events of a field's runs. `calls` come after a step is judged."""

    def __init__(self, field: Field, stages: Stages, remaining: np.ndarray, may_graze: bool) -> None:
        self._field, problem = field, field.problem
        watches, constants = problem.system.watches, len(problem.plan.fields)
        self._log = np.empty((_ROOM + 2 * len(watches) * field.blocks * WIDTH, events.LEADING + field.rows))
        self._logged, per_node = np.zeros(1, np.int64), field.fields[field.size :]
        points = [(c.T, field.state), (c.T_NEXT, stages.now)] + [(c.STAGE_TIME, stages.scratch)] * may_graze
        self.calls = [Call(set_stage_time, field.control, repeated([0.5])), stages.halfway()] * may_graze
        for number, (watch, kernel) in enumerate(zip(watches, problem.plan.events, strict=True)):
            values, watched = vectors(3 * field.blocks), vectors(field.blocks)
            watched.reshape(-1, field.lanes)[: problem.nodes] = np.frombuffer(watch.nodes, bool)[:, None]
            self.calls += [
                self._evaluation(
                    kernel, field.blocks, field.control[time:], state, per_node, values[k * field.blocks :]
                )
                for k, (time, state) in enumerate(points)
            ]
            scratch = vectors(2 + field.rows + constants)
            probe = self._evaluation(kernel, 1, scratch[1:], scratch[2:], scratch[2 + field.rows :], scratch)
            locate = Call(
                events.locate,
                *(field.control, remaining, self._log.ravel(), self._logged, _ROOM),
                *(
                    number,
                    watch.direction,
                    watch.stops,
                    may_graze,
                    watched,
                    values,
                    Program([probe]),
                    scratch,
                ),
                *(per_node, constants, field.rows, field.blocks, field.lanes, *stages.interpolant),
            )
            self.calls.append(locate)

    def _evaluation(
        self,
        kernel: Generated,
        blocks: int,
        time: np.ndarray,
        state: np.ndarray,
        per_node: np.ndarray,
        out: np.ndarray,
    ) -> Call:
        plan = self._field.problem.plan
        buffers = {**self._field.buffers, TIME: time}
        for symbols, rows in [(plan.variables, state), (plan.fields, per_node)]:
            buffers |= {symbol: rows[k * blocks :] for k, symbol in enumerate(symbols)}
        return Call(
            kernel.source(None), range(blocks), blocks, *(buffers[symbol] for symbol in kernel.inputs), out
        )

    def drain(self) -> np.ndarray:
        """Empty the log, whose rows are the run, the event, the time, the node and its variables."""
        entries, self._logged[0] = self._log[: self._logged[0]].copy(), 0
        return entries
