"""Each function's derivative rule against finite differences of NumPy's own function."""

import numpy as np
import pytest
import scipy.special

import graphdyn as gd
from graphdyn._expressions import operations as op
from graphdyn._expressions.derivatives import derivative
from graphdyn._expressions.evaluation import evaluator
from graphdyn._expressions.expression import Symbol, step, table

X, Y = Symbol("x"), Symbol("y")
BINARY = {*op.COMPARISONS, *op.ARITHMETIC, "minimum", "maximum", "power", "arctan2", "hypot"} - {"negative"}
BINARY |= {"remainder", "floor_divide"}
UNIT = {"arcsin", "arccos", "arctanh", "log1p"}
POSITIVE = {"sqrt", "log", "log2", "log10", "power", "arccosh"}
TABLE = table(op.pack_table(np.array([-3.0, -1, 0.5, 2]), np.array([1.0, 4, -2, 0])))
STEP = 1e-7


@pytest.mark.parametrize("name", op.OPERATIONS)
def test_rule_matches_central_differences_through_the_chain_rule(name):
    arguments = (2 * X, 3 * Y) if name in BINARY else (2 * X, TABLE) if "interp" in name else (2 * X,)
    if name == "where":
        arguments = (op.less(X, 0), 2 * X, X * Y)
    expression = step(name, *arguments)
    low, high = (-0.45, 0.45) if name in UNIT else (0.6, 2) if name in POSITIVE else (-2, 2)
    rng = np.random.default_rng(1)
    point = {X: rng.uniform(low, high, 50), Y: rng.uniform(-1, 1, 50)}
    for symbol in (X, Y):
        above, below = (evaluator(expression)(point | {symbol: point[symbol] + h}) for h in (STEP, -STEP))
        slope = evaluator(derivative(expression, symbol))(point)
        np.testing.assert_allclose(slope, (above - below) / (2 * STEP), rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize(
    ("expression", "x", "expected"),
    [
        (op.where(op.less(0, X), op.sqrt(X), 3 * X), -1, 3),
        (op.sqrt(op.maximum(X, 0)), -1, 0),
        (X * op.sqrt(X), 0, 0),
        (1 / (1 + op.exp(-560 * X)), -2, 0),
        (1 / (1 + op.exp(-560 * X)), -1.265, 0),
        (op.exp(560 * X) / (1 + op.exp(560 * X)), 1.265, 0),
        (1 / (1 + op.power(X, 40)), 1e10, 0),
        (1 / step("cosh", X), 1000, 0),
        (op.exp(-op.exp(X)), 1000, 0),
    ],
)
def test_a_derivative_is_finite_where_the_function_has_one(expression, x, expected):
    with np.errstate(all="ignore"):
        slope = evaluator(derivative(expression, X))({X: np.float64(x)})
    assert slope == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("sigmoid", [lambda u: 1 / (1 + np.exp(-u)), scipy.special.expit])
def test_a_steep_sigmoid_has_an_exponent(sigmoid):
    steep = gd.model(lambda x: -x - 2 + sigmoid(560 * x))
    assert gd.stability.lyapunov(steep, x0=[-2], seed=1).exponents[0] == pytest.approx(-1, abs=1e-3)
