"""Every NumPy function that a model may call, compiled and compared with NumPy."""

import inspect

import numpy as np
import pytest
import scipy.special

import graphdyn as gd
from graphdyn._expressions.numpy_rules import UFUNCS

ONLY_FOR_CONDITIONS = {"bitwise_and", "bitwise_or", "bitwise_xor", "invert", "where"}
NOT_IN_NUMPY = {"chain", "interp", "interp_slope"}
SPECIAL = [0, 1, -1, 0.5, -0.5, 2, -2, 2.5, 3, 49, 0.1, 0.3, 1e-9, np.pi, np.pi / 2, 709.7, 710, -745, -800]
EXTREME = [1e-320, 1e-300, -1e-300, 1e300, -1e300, np.inf, -np.inf]
POINTS = np.sinh(np.linspace(-7, 7, 300))
# These are written as formulas, or reduce their argument, and do not reach the ends of the floats.
ORDINARY_ONLY = {"sin", "cos", "tan", "sinc", "floor_divide", "fmod", "logaddexp"}
ORDINARY_ONLY |= {"exprel", "x // 49", "round", "polyval", "x**-3"}
ROUNDING = {"erfc": 2e-13}
# A difference of nearly equal numbers is accurate in absolute terms only.
FLOOR = dict.fromkeys(["logit", "sinc", "logaddexp"], 1e-15)


def plain(name):
    function = getattr(np, name, None) or getattr(scipy.special, name)
    return lambda x, y: function(*(x, y)[: getattr(function, "nin", 1)])


CASES = {name: plain(name) for name in UFUNCS if name not in ONLY_FOR_CONDITIONS | NOT_IN_NUMPY} | {
    "where": lambda x, y: np.where(x > y, np.sqrt(x - y), y),
    "clip": lambda x, y: np.clip(x, -1, y),
    "clip method": lambda x, y: x.clip(max=2),
    "select": lambda x, y: np.select([x < 0, x < 2], [y, -y], 7),
    "interp": lambda x, y: np.interp(x, [-1, 0, 2], [3, 1, 4]),
    "long interp": lambda x, y: np.interp(x, POINTS, np.cos(POINTS)),
    "interp with ends": lambda x, y: np.interp(x, np.arange(9), np.arange(9) ** 2, left=-5, right=7),
    "periodic interp": lambda x, y: np.interp(x, [5, 0, 1, 2.5, 3], [1, 2, 4, 8, 0], period=6),
    "polyval": lambda x, y: np.polyval([2, 0, 1], x),
    "round": lambda x, y: np.round(x, 1),
    "astype": lambda x, y: (x > y).astype(float),
    "& | ~": lambda x, y: ((x > 0) & (y > 0)) | ~(x > -1),
    "^": lambda x, y: (x > 0) ^ (y > 0),
    "x % 49": lambda x, y: x % 49,
    "x // 49": lambda x, y: x // 49,
    "x**-3": lambda x, y: x**-3,
    "x**1.5": lambda x, y: x**1.5,
    "x**(1/3)": lambda x, y: x ** (1 / 3),
    "exp(x - 1000)": lambda x, y: np.exp(x - 1000.0),
}


@pytest.fixture(scope="module")
def table():
    """Evaluate all the cases in one model, whose variable k has case k as its derivative."""

    def everything(x, y, *_):
        return [case(x, y) for case in CASES.values()]

    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    everything.__signature__ = inspect.Signature(
        [inspect.Parameter(f"v{k}", kind) for k in range(len(CASES))]
    )
    rng = np.random.default_rng(0)
    grid = np.reshape(np.meshgrid(*[[*SPECIAL, *EXTREME, np.nan]] * 2), (2, -1))
    pairs = np.hstack([grid, rng.normal(size=(2, 4000)) * 10 ** rng.uniform(-4, 4, (2, 4000))])
    state = np.zeros((len(CASES), pairs.shape[1]))
    state[:2] = pairs
    network = gd.Network(gd.model(everything), nodes=range(pairs.shape[1]))
    # `rhs` refuses NaN and infinity, but a trial step can meet them.
    return pairs, dict(zip(CASES, network._evaluator(0.0, state), strict=True))


@pytest.mark.parametrize("name", CASES)
def test_compiled_function_agrees_with_numpy(table, name):
    pairs, results = table
    kept = ~np.isin(pairs, EXTREME if name in ORDINARY_ONLY else []).any(axis=0)
    with np.errstate(all="ignore"):
        expected = 1.0 * CASES[name](*pairs[:, kept])
    tolerance = {"rtol": ROUNDING.get(name, 1e-15), "atol": FLOOR.get(name, 1e-307)}
    np.testing.assert_allclose(results[name][kept], expected, **tolerance)


def test_sine_and_cosine_stay_accurate_for_a_phase_unwrapped_far():
    waves = gd.model(lambda x, y: (np.sin(x), np.cos(x)))
    x = np.geomspace(1e3, 1e14, 500)
    slopes = gd.Network(waves, nodes=range(500)).rhs(0, np.column_stack([x, x]))
    np.testing.assert_allclose(slopes, np.column_stack([np.sin(x), np.cos(x)]), rtol=0, atol=1e-15)
