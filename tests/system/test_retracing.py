"""A function is traced once only if nothing that it reads can have changed."""

import functools
import types

import numpy as np
import pytest

import graphdyn as gd
import topologies as tp

SOURCES = {
    "a global": ("def f(x): return rate * x", "rate = {}"),
    "an item": ("def f(x): return rates[0] * x", "rates[0] = {}"),
    "an attribute": ("def f(x): return settings.rate * x", "settings.rate = {}"),
    "an attribute named as in NumPy": ("def f(x): return settings.e * x", "settings.e = {}"),
    "a helper's global": ("def g(): return rate\ndef f(x): return g() * x", "rate = {}"),
    "a comprehension's global": ("def f(x): return [rate * x for _ in 'a'][0]", "rate = {}"),
    "a closure": (
        "def make():\n    def put(new):\n        nonlocal r\n        r = new\n"
        "    r = 0\n    return put, lambda x: r * x\nput, f = make()",
        "put({})",
    ),
    "a file": ("def f(x): return np.load(path) * x", "np.save(path, {})"),
}


@pytest.mark.parametrize("source", SOURCES)
def test_a_change_shows_in_the_next_network(source, tmp_path):
    definition, change = SOURCES[source]
    names = {"np": np, "rates": [0], "settings": types.SimpleNamespace(), "path": str(tmp_path / "rate.npy")}
    exec(definition, names)
    model = gd.model(names["f"])
    for rate in (2.0, 3.0, 2.0):
        exec(change.format(rate), names)
        assert gd.Network(model).rhs(0, [1.0]) == rate


def test_wrappers_that_differ_only_in_a_hidden_default():
    for function, expected in [(lambda x: -x, -2), (lambda x: x, 2)]:

        @functools.wraps(function)
        def doubled(*variables, inner=function):
            return 2 * inner(*variables)

        assert gd.Network(gd.model(doubled)).rhs(0, [1.0]) == expected


def test_a_constant_may_be_a_long_sum():
    model = gd.model(lambda x, *, a=0.3: sum(np.cos(k * a) for k in range(1, 1100)))
    assert gd.Network(model).rhs(0, [0]) == pytest.approx(np.cos(0.3 * np.arange(1, 1100)).sum())


def test_one_function_under_other_names_is_another_coupling():
    first, second = gd.model(lambda x, y: (0, 0)), gd.model(lambda y, x: (0, 0))
    layer, state = gd.Fixed(tp.path(2), gd.couplings.linear("x")), [[1, 2], [3, 4]]
    assert gd.Network(first, layer).rhs(0, state).tolist() == [[3, 0], [1, 0]]
    assert gd.Network(second, layer).rhs(0, state).tolist() == [[0, 4], [0, 2]]


def test_a_sweep_follows_each_change_in_what_build_returns():
    ring, link, lorenz = tp.ring(4), gd.couplings.diffusive("x"), gd.models.lorenz
    networks = [
        gd.Network(lorenz(), gd.Fixed(ring, link)),
        gd.Network(lorenz(rho=20), gd.Fixed(ring, link(strength=2))),
        gd.Network(lorenz(rho=[20, 21, 22, 23]), gd.Fixed(ring, link)),
        gd.Network(lorenz(rho=[9, 8, 7, 6]), gd.Fixed(ring, link)),
        gd.Network(lorenz(), gd.Fixed(ring, link(strength=np.eye(4, k=1)))),
        gd.Network(lorenz(), gd.Fixed(ring, link(strength=np.eye(4, k=-1)))),
        gd.Network(lorenz(), gd.Fixed(tp.star(4), link)),
        gd.Network(lorenz(), gd.Fixed(tp.star(4), link), nodes=[3, 2, 1, 0]),
        gd.Network(lorenz(), gd.Fixed(tp.star(4), link, delay=0.01)),
        gd.Network(lorenz(), gd.Fixed(tp.star(5), link)),
        gd.Network(lorenz(), gd.Blinking(tp.star(5), link, p=0.5, tau=0.001)),
    ]
    options = {"t_end": 0.2, "samples": 2, "x0": {"y": {0: 1.0, ...: 0.5}}}
    for row in gd.sweep(lambda k: networks[k], {"k": range(len(networks))}, seed=1, **options).itertuples():
        given = networks[row.k]
        alone = gd.simulate(
            gd.Network(given.node, *given.layers, nodes=given.nodes), seed=row.seed, **options
        )
        np.testing.assert_array_equal(row.run.states, alone.states)
