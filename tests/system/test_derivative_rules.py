"""Each function's derivative rule against finite differences of NumPy's own function."""

import numpy as np
import pytest
import sympy

from graphdyn._system.functions import FUNCTIONS, evaluator

X, Y = sympy.symbols("x y")
BINARY = {"less", "less_equal", "equal", "minimum", "maximum", "power", "arctan2"}
UNIT = {"arcsin", "arccos", "arctanh", "log1p"}
POSITIVE = {"sqrt", "log", "power", "arccosh"}
STEP = 1e-6


@pytest.mark.parametrize("name", FUNCTIONS)
def test_rule_matches_central_differences_through_the_chain_rule(name):
    arguments = (2 * X, 3 * Y) if name in BINARY else (2 * X,)
    if name == "where":
        arguments = (FUNCTIONS["less"](X, 0), 2 * X, X * Y)
    expression = FUNCTIONS[name](*arguments)
    low, high = (-0.45, 0.45) if name in UNIT else (0.6, 2) if name in POSITIVE else (-2, 2)
    rng = np.random.default_rng(1)
    point = {X: rng.uniform(low, high, 50), Y: rng.uniform(-1, 1, 50)}
    for symbol in (X, Y):
        above, below = (evaluator(expression)(point | {symbol: point[symbol] + h}) for h in (STEP, -STEP))
        slope = evaluator(expression.diff(symbol))(point)
        np.testing.assert_allclose(slope, (above - below) / (2 * STEP), rtol=1e-6, atol=1e-8)


def test_a_branch_that_is_not_taken_cannot_spoil_the_derivative():
    guarded = FUNCTIONS["where"](FUNCTIONS["less"](0, X), FUNCTIONS["sqrt"](X), 3 * X)
    with np.errstate(invalid="ignore"):
        assert evaluator(guarded.diff(X))({X: np.array([-1.0, 4.0])}).tolist() == [3, 0.25]
