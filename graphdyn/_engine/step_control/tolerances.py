"""The calls that weigh a step's errors, each against a tolerance that follows its variable's scale."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from ..calls import Call, Program, repeated, vectors
from ..field import Field
from ..forms import Stage
from ..kernels import errors, stepping
from ..problem import Problem
from .growth import growth_kinds


def _variable_table(problem: Problem, atols: Mapping[str, float]) -> np.ndarray:
    """Return a row for each variable, with the columns that `kernels.errors` names.

    An unwrapped angle grows, and its tolerance must not. A perturbation has length 1, however small one of
    its components.
    """
    system, model, tangents = problem.system, problem.system.model, problem.system.tangents
    names = [*model.variables, *(name for _, name in system.link_rows)]
    table = np.zeros((len(names), errors.COLUMNS))
    table[:, errors.MOST] = [math.pi if name in model.angles else math.inf for name in names]
    kinds = growth_kinds(problem.equations, frozenset(system.switching), tangents.base if tangents else None)
    if tangents:
        copies = table.reshape(tangents.copies, -1, errors.COLUMNS)
        copies[:, tangents.base :, errors.LEAST] = (problem.nodes * tangents.base) ** -0.5
        copies[:, : tangents.base, errors.KIND] = kinds
    else:
        table[:, errors.KIND] = kinds
    table[np.isfinite(table[:, errors.MOST]), errors.KIND] = errors.PLAIN  # an angle's 0 is arbitrary
    table[:, errors.OWN_ATOL] = [max(atols[name], errors.TINY) if name in atols else 0 for name in names]
    return table


class Tolerances:
    """Remembers how large each variable of a field's runs has been. `atols` has those with their own atol.

    `on_load` must be run when a lane gets a new run, and `on_accept` once a step is sure to be kept.
    """

    def __init__(self, field: Field, atols: Mapping[str, float]) -> None:
        self._field, problem, memory = field, field.problem, field.memory
        rows, control = len(problem.counts), field.control
        pieces = [
            (row, begin, min(begin + errors.CHUNK, end), begin - first)
            for row, (first, count) in enumerate(field.segments[:rows].tolist())
            for end in [first + memory.blocks_for(count)]
            for begin in range(first, end, errors.CHUNK)
        ]
        self._count, self._pieces = len(pieces), np.array(pieces, np.int64).ravel()
        self._table, self._scales = _variable_table(problem, atols).ravel(), vectors(rows)
        self._partials, self._peaks = vectors(errors.PARTIALS * len(pieces)), memory.states()
        self._perturbed, self._probed, self._roundings = (memory.states() for _ in range(3))
        summary = control, self._partials, self._pieces, self._count
        self.on_accept = [Call(errors.raise_scales, *summary, self._scales, rows, field.lanes)]
        self.on_load = [
            Call(errors.start_scales, *summary, self._scales, rows, field.lanes, field.state, self._peaks)
        ]

    def _probing(self, slope: np.ndarray, zeros: np.ndarray) -> list[Call]:
        """Return the calls that find how far rounding can move each variable in a step from `state`."""
        field, pieces = self._field, (range(self._count), self._pieces)
        times_step = Stage(self._probed, zeros, zeros, np.zeros(0, np.int64), repeated([1]), 0)
        return [
            Call(stepping.set_stage_time, field.control, repeated([0])),
            Call(errors.perturb, *pieces, field.control, self._perturbed, field.state, field.lanes),
            *field.slope_calls(self._perturbed, self._probed, times_step),
            Call(
                errors.measure_roundings,
                *pieces,
                field.control,
                self._table,
                self._roundings,
                self._probed,
                slope,
            ),
        ]

    def _weighing(self, now: np.ndarray, error: np.ndarray, probed: bool, out: np.ndarray | None) -> Call:
        field = self._field
        memory = self._table, self._scales, self._peaks, self._roundings, probed
        return Call(
            errors.weigh,
            range(self._count),
            self._pieces,
            field.control,
            self._partials,
            *memory,
            field.state,
            now,
            error,
            out,
        )

    def judging(
        self,
        now: np.ndarray,
        error: np.ndarray,
        slope: np.ndarray,
        zeros: np.ndarray,
        program: Callable[[Sequence[Call]], Program],
    ) -> list[Call]:
        """Return the calls that judge a step from `state`, where the slope is `slope`, to `now`."""
        field, summary = self._field, (self._field.control, self._partials, self._count)
        again = program([*self._probing(slope, zeros), self._weighing(now, error, True, None)])
        return [
            self._weighing(now, error, False, None),
            Call(errors.accept_if_accurate, *summary, again, sum(field.problem.counts), field.lanes),
        ]

    def listing(self, slope: np.ndarray, zeros: np.ndarray, out: np.ndarray) -> list[Call]:
        """Return the calls that write each number's absolute tolerance at `state`, for another solver."""
        state = self._field.state
        return [*self._probing(slope, zeros), self._weighing(state, zeros, True, out), *self.on_accept]
