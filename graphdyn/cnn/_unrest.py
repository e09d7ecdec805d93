"""Telling a network that will never settle from one that takes long."""

import math

import numpy as np

from .._errors import IntegrationError

_LEAST_TURNS = 200
_LONGEST_LULL = 1e5  # units of time in which no cell sets off or turns round
_LEAST_DECAY = 10  # a method's own damping stays below this


class UnsettledError(IntegrationError):
    """A cellular neural network oscillates or creeps, or was still moving at ``t_max``."""


class Watch:
    """Follows the pull on each output from look to look, and raises when there is no hope of rest.

    Time alone cannot tell, since a wave through a maze takes as long as the maze is. But it turns each
    output only once, and outputs that stop turning must converge. Even a procession of waves turns one
    no more often than the image is wide. So a span ends when a cell has turned that often, or after a
    long lull, and the next span must be much calmer.
    """

    def __init__(self, shape: tuple[int, ...], t_max: float | None) -> None:
        self._t_max, self._most_turns = t_max, _LEAST_TURNS + max(shape)
        self._headings = np.zeros(math.prod(shape), np.int8)
        self._turns = np.zeros(math.prod(shape), np.int32)
        self._last_turn, self._peak, self._peak_before = 0.0, 0.0, math.inf

    def look(self, t: float, moving: np.ndarray, pulls: np.ndarray) -> None:
        """Take note of the cells that are moving at time t, and of the pull on each of them."""
        if self._t_max is not None:
            if t >= self._t_max:
                raise UnsettledError(
                    f"The network has not settled by t = {self._t_max:g}: {self._share(moving)} are still "
                    "moving. Raise t_max=, or leave it out."
                )
            return
        turned = moving[self._headings[moving] != np.sign(pulls)]
        self._headings[moving] = np.sign(pulls)
        self._turns[turned] += 1
        self._peak = max(self._peak, np.abs(pulls).max())
        if len(turned):
            self._last_turn = t
        oscillates = self._turns[turned].max(initial=0) > self._most_turns
        if not oscillates and t - self._last_turn < _LONGEST_LULL:
            return
        if self._peak * _LEAST_DECAY > self._peak_before:
            raise UnsettledError(
                f"The network never settles, or too slowly to tell: at t = {t:.6g}, {self._share(moving)} "
                f"still {'oscillate' if oscillates else 'creep'}. Change the feedback or the boundary, or "
                "give t_max= to wait longer."
            )
        self._turns[:] = 0
        self._last_turn, self._peak, self._peak_before = t, 0.0, self._peak

    def _share(self, moving: np.ndarray) -> str:
        return f"{len(moving):,} of its {len(self._turns):,} cells"
