"""A function that cannot be traced gets an error that names the fix, and never a wrong equation."""

import math
import re

import numpy as np
import pytest

import graphdyn as gd
import topologies as tp


def fills_an_array(x):
    slopes = np.zeros(1)
    slopes[0] = x
    return slopes


def unpacks_a_vector(state):
    x, y = state
    return y, -x


def assigns_under_a_mask(x):
    x[x < 0] = 0
    return x


def branches(x):
    if x > 0:
        return x
    return 0


MODELS = {
    "if": (branches, "branches.*`if x > 0:`.*np.where"),
    "max": (lambda x: max(x, 0), "np.maximum"),
    "np.max": (lambda x: np.max(x, 0), "np.maximum"),
    "chained comparison": (lambda x: 0 < x < 1, "`&`"),
    "clip of a list": (lambda x: np.clip([x], -1, 1), "one variable at a time"),
    "math.sin": (lambda x: math.sin(x), "np.sin"),
    "float": (lambda x: float(x > 0), r"drop float\(\)"),
    "filled array": (fills_an_array, "return a tuple"),
    "state vector": (unpacks_a_vector, "one positional argument for each variable"),
    "index": (lambda x: x[0], "one positional argument for each variable"),
    "mask": (assigns_under_a_mask, "np.where"),
    "caret": (lambda x: x ^ 2, r"x\*\*2"),
    "log with a base": (lambda x: np.log(x, 2), r"np.log\(base\)"),
    "ufunc under a mask": (lambda x: np.add(x, 1, where=x > 0), "np.where"),
    "where without branches": (lambda x: np.where(x > 0), "both branches"),
    "falling interp": (lambda x: np.interp(x, [1, 0], [0, 1]), "increasing"),
    "mean field": (lambda x: np.mean(x) - x, "add a layer"),
    "adjacency product": (lambda x: np.eye(3) @ x, "add a layer"),
    "piecewise": (lambda x: np.piecewise(x, [x < 0], [0, 1]), "np.select"),
    "unsupported": (lambda x: np.unwrap(x), "unwrap is not supported"),
    "complex": (lambda x: 1j * x, "two parts"),
    "no return": (lambda x: None, "`return` missing"),
    "too many results": (lambda x: (x, x), "one derivative for each"),
    "data as a global": (lambda x, y: (x * np.arange(3), y), "keyword parameter"),
    "division by zero": (lambda x: x / 0, "divides by zero"),
    "own error": (lambda x: {}["rate"], "KeyError: 'rate'"),
}
COUPLINGS = {
    "no dict": (lambda source, target: source.x, "must return a dict"),
    "unknown input": (lambda source, target: {"dx": source.x}, "'dx' is not a variable.*Did you mean 'x'"),
    "unknown attribute": (lambda source, target: {"x": source.v}, "'v' is not a variable.*'x', 'y', 'z'"),
}
SIGNATURES = {
    "time first": (lambda t, x: x, "keyword-only"),
    "parameter without the star": (lambda x, a=1: x, r"\*, a=1"),
    "star arguments": (lambda *x: x, "name each"),
    "no variable": (lambda *, a=1: a, "no state variable"),
}


@pytest.mark.parametrize("mistake", MODELS)
def test_mistake_in_a_model(mistake):
    function, fix = MODELS[mistake]
    with pytest.raises(gd.TraceError) as caught:
        gd.Network(gd.model(function))
    # The message quotes the offending line, which in this table holds the expected words too.
    assert re.search(fix, re.sub(r" at `.*?\),`", "", str(caught.value)))


@pytest.mark.parametrize("mistake", COUPLINGS)
def test_mistake_in_a_coupling(mistake):
    function, fix = COUPLINGS[mistake]
    with pytest.raises(gd.TraceError, match=fix):
        gd.Network(gd.models.lorenz, gd.Fixed(tp.path(2), gd.coupling(function)))


@pytest.mark.parametrize("mistake", SIGNATURES)
def test_mistake_in_a_signature(mistake):
    function, fix = SIGNATURES[mistake]
    with pytest.raises(gd.InputError, match=fix):
        gd.model(function)


def test_a_value_kept_from_an_earlier_call_is_refused():
    history = []

    @gd.model
    def remembers(x):
        history.append(x)
        return x - history[0]

    with pytest.raises(gd.TraceError, match="earlier call"):
        for _ in range(2):
            gd.Network(remembers)


def test_a_model_that_draws_random_numbers_is_refused():
    rng = np.random.default_rng(0)
    with pytest.raises(gd.TraceError, match="random numbers"):
        gd.Network(gd.model(lambda x: rng.normal() - x))


def test_a_coupling_with_its_ends_swapped_is_refused():
    with pytest.raises(gd.InputError, match=r"\(source, target"):
        gd.coupling(lambda target, source: {"x": source.x - target.x})
