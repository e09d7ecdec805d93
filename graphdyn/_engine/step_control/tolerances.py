"""The calls that weigh a step's errors, each against a tolerance that follows its variable's scale."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from ..codegen.stage_updates import Stage
from ..problem import Problem
from ..right_hand_side import RightHandSide
from ..runtime.buffers import vectors
from ..runtime.calls import Call, Program
from ..runtime.clock import stage_time_call
from ..solvers.base import Solver
from .error_norm import (
    CHUNK,
    COLUMNS,
    KIND,
    LEAST,
    MOST,
    OWN_ATOL,
    PARTIALS,
    PLAIN,
    TINY,
    Pieces,
    Scales,
    accept_if_accurate,
    measure_roundings,
    perturb,
    raise_scales,
    start_scales,
    weigh,
)
from .growth import growth_kinds


def _variable_table(problem: Problem, atols: Mapping[str, float]) -> np.ndarray:
    """Return a row for each variable, with the columns that `error_norm` names.

    An unwrapped angle grows, and its tolerance must not. A perturbation has length 1, however small one of
    its components.
    """
    system, model, tangents = problem.system, problem.system.model, problem.system.tangents
    names = [*model.variables, *(name for _, name in system.link_rows)]
    table = np.zeros((len(names), COLUMNS))
    table[:, MOST] = [math.pi if name in model.angles else math.inf for name in names]
    kinds = growth_kinds(problem.equations, frozenset(system.switching), tangents.base if tangents else None)
    if tangents:
        copies = table.reshape(tangents.copies, -1, COLUMNS)
        copies[:, tangents.base :, LEAST] = (problem.nodes * tangents.base) ** -0.5
        copies[:, : tangents.base, KIND] = kinds
    else:
        table[:, KIND] = kinds
    table[np.isfinite(table[:, MOST]), KIND] = PLAIN  # an angle's 0 is arbitrary
    table[:, OWN_ATOL] = [max(atols[name], TINY) if name in atols else 0 for name in names]
    return table


class Tolerances:
    """Remembers how large each variable of some runs has been. `atols` has those with their own atol.

    `on_load` must be run when a lane gets a new run, and `on_accept` once a step is sure to be kept.
    """

    def __init__(self, rhs: RightHandSide, atols: Mapping[str, float]) -> None:
        self._rhs, problem, memory = rhs, rhs.problem, rhs.memory
        rows, control = len(problem.counts), rhs.control
        pieces = [
            (row, begin, min(begin + CHUNK, end), begin - first)
            for row, (first, count) in enumerate(rhs.segments[:rows].tolist())
            for end in [first + memory.blocks_for(count)]
            for begin in range(first, end, CHUNK)
        ]
        cut = Pieces(
            np.array(pieces, np.int64).ravel(), len(pieces), vectors(PARTIALS * len(pieces)), rows, rhs.lanes
        )
        scales = Scales(
            _variable_table(problem, atols).ravel(), vectors(rows), memory.states(), memory.states()
        )
        self._call = partial(Call, control=control, cut=cut)
        self._scales, self._loop = scales, range(len(pieces))
        self._perturbed, self._probed = memory.states(), memory.states()
        self.on_accept = [self._call(raise_scales, scales=scales.of_rows)]
        self.on_load = [self._call(start_scales, memory=scales, state=rhs.state)]

    def _probing(self, slope: np.ndarray, zeros: np.ndarray) -> list[Call]:
        """Return the calls that find how far rounding can move each variable in a step from `state`."""
        rhs = self._rhs
        return [
            stage_time_call(rhs.control, 0),
            self._call(perturb, self._loop, perturbed=self._perturbed, state=rhs.state),
            *rhs.slope_calls(self._perturbed, self._probed, Stage.scaling(self._probed, zeros, 1)),
            self._call(measure_roundings, self._loop, memory=self._scales, probed=self._probed, slope=slope),
        ]

    def _weighing(
        self, now: np.ndarray, error: np.ndarray, is_probed: bool, out: np.ndarray | None = None
    ) -> Call:
        states = {"state": self._rhs.state, "now": now, "error": error, "out": out}
        return self._call(weigh, self._loop, memory=self._scales, is_probed=is_probed, **states)

    def judging(self, solver: Solver, program: Callable[[Sequence[Call]], Program]) -> list[Call]:
        """Return the calls that judge the step that a solver has tried. `program` may share calls out."""
        plain, probed = (self._weighing(solver.now, solver.scratch, is_probed) for is_probed in (False, True))
        again = program([*self._probing(solver.first_slope, solver.zeros), probed])
        return [plain, self._call(accept_if_accurate, again=again, components=sum(self._rhs.problem.counts))]

    def listing(self, slope: np.ndarray, zeros: np.ndarray, out: np.ndarray) -> list[Call]:
        """Return the calls that write each number's absolute tolerance at `state`, for another solver."""
        state = self._rhs.state
        return [*self._probing(slope, zeros), self._weighing(state, zeros, True, out), *self.on_accept]
