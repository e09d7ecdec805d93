"""What the main loop needs of a way to step."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from ..codegen.stage_updates import Stage
from ..right_hand_side import RightHandSide
from ..runtime.buffers import vectors
from ..runtime.calls import Call
from ..runtime.records import Interpolant
from .combining import combining_call


class Solver(ABC):
    """Leads from the right-hand side's `state` to `now`. Errors and interpolated states go to `scratch`."""

    order: int  # the power of the step at which the estimated error grows
    evaluations: int  # of the right-hand side, in a step
    now: np.ndarray
    first_slope: np.ndarray  # at `state`, once a step with an error estimate has been tried
    interpolant: Interpolant
    blocks_keep_time = False  # whether `in_place` moves the time on between its steps
    block_steps: tuple[int, ...] = (32, 8)  # how many steps `in_place` is best given in a small run

    def __init__(self, rhs: RightHandSide) -> None:
        self.rhs, self.scratch = rhs, vectors(rhs.size, zeroed=False)

    @abstractmethod
    def step(self, *, with_error: bool = False) -> list[Call]:
        """Return the calls of one step."""

    def in_place(self, count: int) -> list[Call]:
        """Return the calls of some steps that end in `state` and leave no interpolant, if there are such."""
        return []

    def on_accept(self) -> list[Call]:
        """Return the calls that keep what the next step reuses, beside the state."""
        return []

    def on_switch(self) -> list[Call]:
        """Return the calls that renew that, which a switch outdates and a new run lacks."""
        return []

    @cached_property
    def zeros(self) -> np.ndarray:
        """A state of zeros."""
        return vectors(self.rhs.size)

    def interpolation(self) -> tuple[Call, np.ndarray]:
        """Return the call that writes a state within the step to `scratch`, and the weights that it reads."""
        state, values, offsets, _, terms, _, are_states = self.interpolant
        stage = Stage(self.scratch, state, values, offsets, vectors(terms), terms)
        return combining_call(self.rhs, stage, bool(are_states)), stage.weights

    def halfway(self) -> Call:
        """Return the call that writes the state in the middle of the step to `scratch`."""
        (call, weights), degree = self.interpolation(), self.interpolant.degree
        weights[:] = (self.interpolant.coefficients.reshape(-1, degree) @ 0.5 ** np.arange(1, degree + 1))[
            :, None
        ]
        return call
