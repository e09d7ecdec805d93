"""The ways in which a kernel takes the next Runge-Kutta stage, while it has the slopes at hand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..._expressions.expression import Symbol
from ..runtime.buffers import repeated

STAGE_ARGUMENTS = "step, slopes, ahead, base, earlier, offsets, weights, terms"

Slopes = Mapping[Symbol, str]  # each variable, with the local that holds its slope
Lines = tuple[list[str], list[str]]  # before the loop and within it, where row k's result is left in next{k}


def _each_row(slopes: Slopes, *statements: str) -> list[str]:
    return [
        statement.format(row=row, x=x, new=new, i=f"{row} * pitch + i")
        for row, (x, new) in enumerate(slopes.items())
        for statement in statements
    ]


@dataclass(frozen=True)
class Summed:
    """Stores the slope, and sets ahead = base + h times a weighted sum of `terms` earlier slopes and it."""

    def lines(self, slopes: Slopes) -> Lines:
        """Return the code."""
        storing = "slopes[{i}], ahead[{i}] = {new}, next{row}"
        return ["h, newest = pick(step, 0), splat(flat(weights)[terms * WIDTH])"], [
            *_each_row(slopes, "mean{row} = newest * {new}"),
            "for term in range(terms):",
            "    share, at = splat(flat(weights)[term * WIDTH]), offsets[term]",
            *_each_row(slopes, "    mean{row} = fma(share, earlier[at + {i}], mean{row})"),
            *_each_row(slopes, "next{row} = fma(h, mean{row}, base[{i}])", storing),
        ]


@dataclass(frozen=True)
class Along:
    """Sets ahead = base + h w slope, where w is the one weight."""

    def value(self, slope: str, states: Sequence[str], along: str) -> str:
        """Return the code for the result, given that for h w and for the state at each stage so far."""
        return f"fma({along}, {slope}, {states[0]})"

    def lines(self, slopes: Slopes) -> Lines:
        """Return the code."""
        within = _each_row(slopes, "ahead[{i}] = next{row} = " + self.value("{new}", ["base[{i}]"], "along"))
        return ["along = pick(step, 0) * flat(weights)[0]"], within


@dataclass(frozen=True)
class Closing:
    """Ends a chain of `Along` stages, each of whose distance from the base stands for the slope before it.

    With the weights w and v, it sets ahead = base + v (h w slope + a weighted sum of those distances).
    """

    shares: tuple[float, ...]  # the weights of the `earlier` stages, beside 1 for its own

    def value(self, slope: str, states: Sequence[str], along: str, scale: str = "scale") -> str:
        """Return the code for the result, given that for h w, v and the state at each stage so far."""
        base, *earlier, own = states
        behind = f"{base} - {own}"  # this way round, a load is part of the subtraction
        for share, state in zip(self.shares, earlier, strict=True):
            behind = f"fma({share}, {base} - {state}, {behind})"
        return f"fma({scale}, fma({along}, {slope}, negate({behind})), {base})"

    def lines(self, slopes: Slopes) -> Lines:
        """Return the code."""
        before = ["along, scale = pick(step, 0) * flat(weights)[0], flat(weights)[WIDTH]"]
        before += [f"at{k} = offsets[{k}]" for k in range(len(self.shares))]
        states = ["base[{i}]", *(f"earlier[at{k} + {{i}}]" for k in range(len(self.shares))), "{x}_"]
        return before, _each_row(slopes, "ahead[{i}] = next{row} = " + self.value("{new}", states, "along"))


StageUpdate = Summed | Along | Closing


class Stage(NamedTuple):
    """The buffers and weights with which an update leads to the next state."""

    ahead: np.ndarray
    base: np.ndarray
    earlier: np.ndarray
    offsets: np.ndarray
    weights: np.ndarray
    terms: int
    update: StageUpdate = Summed()

    def arguments(self, first: int) -> dict[str, Any]:
        """Return the last of `STAGE_ARGUMENTS`, for the part of the state that starts at a block."""
        states = {"ahead": self.ahead[first:], "base": self.base[first:], "earlier": self.earlier[first:]}
        return states | {"offsets": self.offsets, "weights": self.weights, "terms": self.terms}

    @classmethod
    def scaling(cls, out: np.ndarray, zeros: np.ndarray, factor: float) -> "Stage":
        """Return the stage that only writes the slope times the step and a factor."""
        return cls(out, zeros, zeros, np.zeros(0, np.int64), repeated([factor]), 0)
