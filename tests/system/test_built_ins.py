"""The built-in models and couplings against their equations, and their random starts."""

import numpy as np
import pytest

import graphdyn as gd


def chua_circuit(v1, v2, iL):
    inner = -0.757576e-3
    outer = inner - 0.409091e-3 * 5.97
    g = np.sign(v1) * np.interp(abs(v1), [0, 1, 6.97, 106.97], [0, inner, outer, outer + 0.4591])
    return ((v2 - v1) / 1770 - g) / 10e-9, ((v1 - v2) / 1770 + iL) / 100e-9, (-v2 - 12.5 * iL) / 18e-3


def chua(x, y, z):
    return 10 * (y - x + 0.68 * x + 0.59 * (abs(x + 1) - abs(x - 1)) / 2), x - y + z, -14.87 * y


def stuart_landau(x, y):
    z = x + 1j * y
    slope = (2 + 3j) * z - (1 + 0.5j) * abs(z) ** 2 * z
    return slope.real, slope.imag


MODELS = {
    gd.models.cnn_cell(bias=0.3): lambda x: [-x + abs(x + 1) - abs(x - 1) + 0.3],
    gd.models.kuramoto(omega=2): lambda theta: [2 + 0 * theta],
    gd.models.lorenz: lambda x, y, z: (10 * (y - x), 28 * x - y - x * z, x * y - 8 * z / 3),
    gd.models.rossler: lambda x, y, z: (-y - z, x + 0.2 * y, 0.2 + z * x - 5.7 * z),
    gd.models.chua: chua,
    gd.models.chua_circuit: chua_circuit,
    gd.models.fitzhugh_nagumo: lambda v, w: (v - v**3 / 3 - w + 0.5, 0.08 * (v + 0.7 - 0.8 * w)),
    gd.models.hindmarsh_rose: lambda x, y, z: (
        y - x**3 + 3 * x**2 - z + 3.2,
        1 - 5 * x**2 - y,
        0.006 * (4 * (x + 1.6) - z),
    ),
    gd.models.stuart_landau(mu=2, omega=3, shear=0.5): stuart_landau,
}


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.name)
def test_model_has_its_equations(model):
    state = np.random.default_rng(0).uniform(-9, 9, (100, len(model.variables)))
    slopes = gd.Network(model, nodes=range(100)).rhs(0, state)
    np.testing.assert_allclose(slopes.T, MODELS[model](*state.T), rtol=1e-10)


def test_memristor_moves_only_above_its_threshold_and_within_its_bounds():
    x, v, moves = np.transpose([(0.5, 2, 1), (0.5, -2, 1), (0.5, 0.9, 0), (0, 2, 1), (0, -2, 0), (1, 2, 0)])
    slopes = gd.Network(gd.models.memristor(v=v), nodes=range(6)).rhs(0, x)
    np.testing.assert_allclose(slopes, moves * 1e4 * v / (100 * x + 16e3 * (1 - x)))


def inputs(model, coupling, state):
    """Return what an edge 0 -> 1 of weight 2 adds to the derivatives."""
    layer = gd.Fixed(np.array([[0, 2], [0, 0]]), coupling)
    return gd.Network(model, layer).rhs(0, state) - gd.Network(model, nodes=[0, 1]).rhs(0, state)


@pytest.mark.parametrize(
    ("coupling", "expected"),
    [
        (gd.couplings.diffusive("theta", strength=3), 3 * (1.5 - 0.25)),
        (gd.couplings.linear("theta", strength=3, to="omega"), 3 * 1.5),
        (gd.couplings.saturated("theta", strength=3), 3),
        (gd.couplings.sine(strength=3, lag=0.5), 3 * np.sin(1.5 - 0.25 - 0.5)),
    ],
    ids=["diffusive", "linear", "saturated", "sine"],
)
def test_coupling_has_its_formula(coupling, expected):
    np.testing.assert_allclose(inputs(gd.models.kuramoto, coupling, [1.5, 0.25]), [0, 2 * expected])


def test_resistor_charges_the_targets_capacitor():
    circuit, resistor = gd.models.chua_circuit(C2=[1e-7, 3e-7]), gd.couplings.resistor("v2", resistance=500)
    added = inputs(circuit, resistor, [[1, 0.5, 0], [2, 0.25, 0]])
    np.testing.assert_allclose(added, [[0, 0, 0], [0, 2 * 0.25 / (500 * 3e-7), 0]], atol=1e-6)


@pytest.mark.parametrize(
    ("model", "t_end", "low", "high"),
    [
        (gd.models.lorenz, 60, 13, 21),
        (gd.models.rossler, 300, 8, 12.5),
        (gd.models.rossler(c=7), 300, 10, 15),
        (gd.models.rossler(c=9), 300, 12, 19),
        (gd.models.chua, 200, 2.5, 4.5),
        (gd.models.chua_circuit, 0.04, 3, 4),
        (gd.models.fitzhugh_nagumo, 200, 1.9, 2.1),
        (gd.models.hindmarsh_rose, 1000, 1.3, 2),
        (gd.models.stuart_landau, 40, 0.99, 1.01),
    ],
    ids=lambda value: repr(value)[:28] if isinstance(value, gd.Model) else "",
)
def test_random_starts_reach_the_usual_attractor(model, t_end, low, high):
    # Uncoupled nodes are independent starts.
    run = gd.simulate(gd.Network(model, nodes=range(400)), t_end, transient=t_end / 2, rtol=1e-5, seed=1)
    first = run.states[:, :, 0]
    amplitudes = np.abs(first).max(axis=0)
    assert low < amplitudes.min() and amplitudes.max() < high
    assert first.std(axis=0).min() > low / 10
