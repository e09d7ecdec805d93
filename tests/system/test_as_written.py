"""A model means what NumPy would compute."""

import inspect
import operator

import numpy as np
import pytest
import scipy.special
from hypothesis import given, settings
from hypothesis import strategies as st

import graphdyn as gd
import topologies as tp
from graphdyn._engine.runtime import calls


def slope(function, x, **parameters):
    return gd.Network(gd.model(function)(**parameters)).rhs(0, [x])[0]


def opening_rate(v):
    a = (v + 55) / 10
    return np.where(a == 0, 0.1, 0.1 * a / (1 - np.exp(-a)))


def newton(a):
    y = a
    for _ in range(20):
        y = (y + a / y) / 2
    return y


@pytest.mark.parametrize(
    ("function", "x", "expected"),
    [
        (opening_rate, -55, 0.1),
        (lambda x: x * (x / 10 - 1) * (1 - x / 50), 10, 0),
        (lambda x: 1 + np.sqrt(0.1 * (x - 3)), 3, 1),
        (lambda x: 0.1 * x - 1, 10, 0),
        (lambda x: np.floor(x / 49), 49, 1),
        (lambda x: np.floor(np.log10(x)), 1000, 3),
        (lambda x: np.log2(x), 2**29, 29),
        (lambda x: 2**x, 3, 8),
        (lambda x: 10**x, 5, 1e5),
        (lambda x: x**1.5, 49, 343),
        (lambda x: x**3 - 0.3**3, 0.3, 0),
        (lambda x: x % 0.1, 1.0, 1.0 % 0.1),
        (lambda x: 1 / (1 + (x / 1e-9) ** 40), 1e-9, 0.5),
        (lambda x: 1 / (1 + (x / 1e-9) ** 40), 1, 0),
        (newton, 2, newton(2.0)),
    ],
)
def test_a_slope_is_exactly_numpys(function, x, expected):
    assert slope(function, x) == expected


@pytest.mark.parametrize(
    "function", [np.exp, np.sin, np.tanh, np.log, np.arctan, lambda x: x**5, lambda x: x**0.3]
)
def test_a_function_of_a_parameter_rounds_as_one_of_the_state(function):
    values = np.random.default_rng(0).uniform(0.1, 5, 500)
    shifted = gd.model(lambda x, *, rest=0.0: function(x) - function(rest))
    assert not gd.Network(shifted(rest=values), nodes=range(500)).rhs(0, values).any()


# The operations that round alike in every library.
EXACT = [operator.add, operator.sub, operator.mul, operator.truediv, np.maximum, operator.mod]
EXACT += [lambda a, b: np.sqrt(np.abs(a)), lambda a, b: a**2, lambda a, b: -a, lambda a, b: np.floor(a)]
EXACT += [lambda a, b: np.where(a < b, a, 0.3 * b), lambda a, b: np.clip(a, -1, 1)]
numbers = st.sampled_from([0.1, 0.3, 3.0, 7.0, 10.0, 49.0, -55.0, 1e-9]) | st.floats(0.01, 100)
programs = st.lists(
    st.tuples(st.sampled_from(EXACT), st.integers(0, 30), st.integers(0, 30)), min_size=15, max_size=25
)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(programs, st.tuples(numbers, numbers, numbers, numbers, numbers))
def test_random_expressions_cancel_wherever_they_do_in_numpy(program, point):
    def steps(*values):
        values = [*values]
        for operation, i, j in program:
            values.append(operation(values[i % len(values)], values[-1 - j % len(values)]))
        return values[5:]

    with np.errstate(all="ignore"):
        expected = np.array(steps(*np.array(point)))
    finite = np.flatnonzero(np.isfinite(expected))

    def differences(x, y, *_, a):
        one = a / a  # so that a literal divided by zero is not refused
        found = steps(x, y, a, point[3] * one, point[4] * one)
        return [0, 0, *(found[k] - expected[k] for k in finite)]

    kinds = [inspect.Parameter.POSITIONAL_ONLY] * (len(finite) + 2) + [inspect.Parameter.KEYWORD_ONLY]
    names = [*(f"v{k}" for k in range(len(finite) + 2)), "a"]
    differences.__signature__ = inspect.Signature([*map(inspect.Parameter, names, kinds)])
    network = gd.Network(gd.model(differences)(a=point[2]))
    assert not network.rhs(0, [*point[:2], *finite]).any()


@pytest.mark.parametrize("options", [{}, {"dt": 0.01}, {"method": "bdf"}])
def test_a_rate_that_is_zero_over_zero_is_named_and_has_a_remedy(options):
    def gate(opening):
        return gd.model(
            lambda v, n: (0, opening((v + 55) / 10) * (1 - n) - 0.125 * np.exp(-(v + 65) / 80) * n)
        )

    with pytest.raises(gd.IntegrationError, match=r"0/0.*exprel"):
        gd.simulate(gate(lambda a: 0.1 * a / (1 - np.exp(-a))), 100, x0=[-55, 0.3], **options)
    run = gd.simulate(gate(lambda a: 0.1 / scipy.special.exprel(-a)), 100, x0=[-55, 0.3], **options)
    assert run.final.loc[0, "n"] == pytest.approx(0.47548, abs=1e-5)


@pytest.mark.parametrize(
    "function", [lambda x: (x > 0) + (x > 1), lambda x: x.astype(int) & 1, lambda x: ~x.astype(int)]
)
def test_arithmetic_that_depends_on_a_type_is_refused(function):
    with pytest.raises(gd.TraceError, match="conditions"):
        gd.Network(gd.model(function))


def test_conditions_can_be_counted_as_numbers():
    assert slope(lambda x: 1.0 * (x > 0) + (x > 1) + (x > -1).astype(float) + sum([x > 0, x > 5]), 2) == 4


def test_a_long_chain_of_steps_is_compiled_and_stored(tmp_path):
    def deep(x):
        for _ in range(520):
            x = 0.5 * x + 0.25
        return x

    gd.simulate(gd.model(deep), 1, x0=[0], dt=1, method="euler", samples=1).save(tmp_path / "run.npz")
    assert gd.load(tmp_path / "run.npz").network.rhs(0, [3.0])[0] == deep(3.0)


def test_other_numbers_and_tables_need_no_compiling():
    def build(a):
        times = np.linspace(0, 1, round(100 * a))
        return gd.model(lambda x, *, t: -a * x + np.interp(t, times, a + 0 * times))

    def finals(values):
        table = gd.sweep(
            build, {"a": values}, measure=lambda run: {"x": run.final.loc[0, "x"]}, t_end=1, x0=[2]
        )
        return table["x"].astype(float)

    finals([0.7, 0.8])
    compiled, values = calls._address.cache_info().misses, np.linspace(0.5, 3, 6)
    np.testing.assert_allclose(finals(values), 1 + np.exp(-values), rtol=1e-6)
    assert calls._address.cache_info().misses == compiled


def test_rows_that_differ_in_a_literal_keep_their_own_edge_factors():
    def build(a):
        link = gd.coupling(lambda source, target, *, d: {"x": np.exp(-a * d) * source.x})
        return gd.Network(gd.model(lambda x: -x), gd.Fixed(tp.ring(3), link(d=np.ones((3, 3)))))

    for row in gd.sweep(build, {"a": [2, 3, 4, 5]}, t_end=1, x0=np.ones(3)).itertuples():
        np.testing.assert_allclose(row.run.final["x"], np.exp(2 * np.exp(-row.a) - 1), rtol=1e-6)


@pytest.mark.parametrize("graph", [tp.complete(20), tp.complement(tp.ring(20))])
@pytest.mark.parametrize("large", [40, 300])
def test_a_term_that_is_left_out_cannot_swamp_an_input(graph, large):
    link = gd.coupling(lambda source, target: {"x": -np.exp(source.x)})
    x = np.r_[large, np.zeros(19)]
    inputs = gd.Network(gd.model(lambda x: 0.0), gd.Fixed(graph, link)).rhs(0, x)
    np.testing.assert_allclose(inputs, -np.exp(x) @ graph.adjacency().toarray(), rtol=1e-14)


@pytest.mark.parametrize(
    "link",
    [
        lambda s, t, k: (s - t) / 10 - 1,
        lambda s, t, k: 0.1 * (s - t) - 1,
        lambda s, t, k: k * (s - t - 10) / t,
        lambda s, t, k: s / 13 - t / 3,
        lambda s, t, k: 0.1 * s * t - 0.1 * 13 * 3,
        lambda s, t, k: np.tanh((s - t) / 10 - 1),
    ],
)
def test_a_coupling_cancels_on_an_edge_where_it_does_in_numpy(link):
    coupling = gd.coupling(lambda source, target, *, k=0.3: {"x": link(source.x, target.x, k)})
    network = gd.Network(gd.model(lambda x: 0.0), gd.Fixed(tp.Topology(2, [0], [1], directed=True), coupling))
    assert network.rhs(0, [13, 3]).tolist() == [0, link(13.0, 3.0, 0.3)] == [0, 0]
