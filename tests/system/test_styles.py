"""The many ways to write one model in NumPy all give the same derivatives."""

import math

import numpy as np
import pytest

import graphdyn as gd

TURN = np.array([[0, 1], [-2, 0]])


def in_place(x, y):
    before = x
    x *= -3
    x += before
    return y, x


def in_place_on_an_array(x, y):
    slopes = np.array([y, x])
    slopes *= [1, -2]
    return slopes


def with_a_loop(x, y):
    total = np.zeros_like(x, dtype=float)
    for _ in range(2):
        total -= x
    return y, total


STYLES = {
    "tuple": lambda x, y: (y, -2 * x),
    "list": lambda x, y: [y, -2 * x],
    "array": lambda x, y: np.array([y, -2 * x]),
    "matrix product": lambda x, y: TURN @ [x, y],
    "dot": lambda x, y: np.dot(TURN, np.array([x, y])),
    "cross": lambda x, y: np.cross([2 * x, y, 0], [0, 0, 1])[:2],
    "stack": lambda x, y: np.stack([y, -2 * x], axis=-1),
    "hstack": lambda x, y: np.hstack((y, -2 * x)),
    "r_": lambda x, y: np.r_[y, -2 * x],
    "sums": lambda x, y: (sum([y]), -np.sum([x, x])),
    "NumPy scalars": lambda x, y: (np.float32(1) * y, np.int64(-2) * x * np.array(1.0)),
    "math on constants": lambda x, y: (y, -math.sqrt(4) * x),
    "polynomials": lambda x, y: (np.poly1d([1, 0])(y), np.polynomial.Polynomial([0, -2])(x)),
    "in place": in_place,
    "in place on an array": in_place_on_an_array,
    "loop": with_a_loop,
}


@pytest.mark.parametrize("style", STYLES)
def test_style_gives_the_oscillator(style):
    assert gd.Network(gd.model(STYLES[style])).rhs(0, [3, 5]).tolist() == [5, -6]


def test_names_that_mean_something_to_the_engine_are_plain_variables():
    model = gd.model(lambda gamma, θ, *, self=1.0, weight=2.0: (self * θ, -weight * gamma))
    assert gd.Network(model(self=4)).rhs(0, [3, 5]).tolist() == [20, -6]


def test_constants_keep_every_digit():
    assert gd.Network(gd.model(lambda x: 0.1 + 0.2)).rhs(0, [0]) == 0.1 + 0.2


def test_a_changed_closure_shows_in_the_next_network_and_never_in_the_last():
    rate = 2
    model = gd.model(lambda x, y: (y, -rate * x))
    before = gd.Network(model)
    rate = 3
    assert gd.Network(model).rhs(0, [1, 0])[1] == -3
    assert before.rhs(0, [1, 0])[1] == -2


def test_setting_a_parameter_leaves_the_model_and_the_callers_array_alone():
    omega = np.array([1.0, 2.0])
    model = gd.models.kuramoto(omega=omega)
    omega[:] = 0
    assert gd.Network(model, nodes=["a", "b"]).rhs(0, [0, 0]).tolist() == [1, 2]
    assert gd.models.kuramoto.parameters == {"omega": 0}
    with pytest.raises(AttributeError):
        model.variables = ("phi",)
