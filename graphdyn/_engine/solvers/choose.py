"""The solver for each name of a compiled method."""

from collections.abc import Callable
from functools import partial

from ..right_hand_side import RightHandSide
from .base import Solver
from .runge_kutta import RungeKutta
from .tableaus import METHODS

SOLVERS: dict[str, Callable[[RightHandSide], Solver]] = {
    name: partial(RungeKutta, method=method) for name, method in METHODS.items()
}
