"""Explicit Runge-Kutta methods, each as its table."""

from dataclasses import dataclass

Row = tuple[float, ...]


@dataclass(frozen=True)
class Method:
    """A Butcher tableau with its interpolant and, for a pair, its error estimate."""

    order: int
    stages: tuple[tuple[float, Row], ...]  # each stage after the first: its time and its weights
    weights: Row
    dense: tuple[Row, ...]  # each stage's weight within the step, as coefficients of theta, theta**2, ...
    error: Row | None = None  # the weights less those of the embedded method, which is one order lower

    @property
    def last_is_first(self) -> bool:
        """Whether the last stage is taken at the step's result, and so serves as the next step's first."""
        return bool(self.stages) and (*self.stages[-1][1], 0) == self.weights

    @property
    def is_chain(self) -> bool:
        """Whether each stage steps along one slope, the one before it, and so can stand in for it."""
        return self.error is None and not any(any(weights[:-1]) for _, weights in self.stages)


_DOPRI5_WEIGHTS = (35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84)

METHODS = {
    "euler": Method(1, (), (1,), dense=((1,),)),
    "heun": Method(2, ((1, (1,)),), (1 / 2, 1 / 2), dense=((1, -1 / 2), (0, 1 / 2))),
    # Shu and Osher (1988), with Heun's method embedded. A switch makes a reused last stage worthless,
    # and three stages are the fewest that a third-order pair can have.
    "ssprk3": Method(
        3,
        ((1, (1,)), (1 / 2, (1 / 4, 1 / 4))),
        (1 / 6, 1 / 6, 2 / 3),
        dense=((1, -5 / 6), (0, 1 / 6), (0, 2 / 3)),
        error=(-1 / 3, -1 / 3, 2 / 3),
    ),
    "rk4": Method(
        4,
        ((1 / 2, (1 / 2,)), (1 / 2, (0, 1 / 2)), (1, (0, 0, 1))),
        (1 / 6, 1 / 3, 1 / 3, 1 / 6),
        dense=((1, -3 / 2, 2 / 3), (0, 1, -2 / 3), (0, 1, -2 / 3), (0, -1 / 2, 2 / 3)),
    ),
    # Dormand and Prince (1980), with the interpolant of Shampine (1986).
    "dopri5": Method(
        5,
        (
            (1 / 5, (1 / 5,)),
            (3 / 10, (3 / 40, 9 / 40)),
            (4 / 5, (44 / 45, -56 / 15, 32 / 9)),
            (8 / 9, (19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729)),
            (1, (9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656)),
            (1, _DOPRI5_WEIGHTS),
        ),
        (*_DOPRI5_WEIGHTS, 0),
        dense=(
            (1, -8048581381 / 2820520608, 8663915743 / 2820520608, -12715105075 / 11282082432),
            (0, 0, 0, 0),
            (0, 131558114200 / 32700410799, -68118460800 / 10900136933, 87487479700 / 32700410799),
            (0, -1754552775 / 470086768, 14199869525 / 1410260304, -10690763975 / 1880347072),
            (0, 127303824393 / 49829197408, -318862633887 / 49829197408, 701980252875 / 199316789632),
            (0, -282668133 / 205662961, 2019193451 / 616988883, -1453857185 / 822651844),
            (0, 40617522 / 29380423, -110615467 / 29380423, 69997945 / 29380423),
        ),
        error=(71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40),
    ),
}
