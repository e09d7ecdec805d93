import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp

import graphdyn as gd
import topologies as tp


@gd.model(start={"x": (3, 4)})
def leak(x, *, a=1.0):
    return -a * np.log(x**2 + 1)


lorenz = gd.models.lorenz
MODELS = {"c": leak(a=2), "a": lorenz(), "b": lorenz(rho={"b": 20}), "d": leak}
PATH = tp.Topology(list("abcd"), [0, 1, 2], [1, 2, 3])
mixed = gd.Network(MODELS, gd.Fixed(PATH, gd.couplings.diffusive("x", strength=2)))


def test_a_mixed_network_matches_scipy():
    def slope(_, state):
        x, y, z = state[:4], state[4:6], state[6:]
        own = np.append(10 * (y - x[:2]), -np.array([2, 1]) * np.log(x[2:] ** 2 + 1))
        return np.concatenate(
            [own - 2 * PATH.laplacian() @ x, x[:2] * ([28, 20] - z) - y, x[:2] * y - 8 / 3 * z]
        )

    run = gd.simulate(mixed, 1, seed=1, rtol=1e-11, atol=1e-13)
    start, end = (frame.to_numpy().T[frame.notna().to_numpy().T] for frame in (run.x0, run.final))
    assert run.final.isna().sum().to_dict() == {"x": 0, "y": 2, "z": 2}
    assert ((start[2:4] > 3) & (start[2:4] < 4)).all()
    np.testing.assert_allclose(
        end, solve_ivp(slope, (0, 1), start, "DOP853", rtol=1e-11, atol=1e-13).y[:, -1], atol=1e-7
    )
    assert gd.simulate(mixed, 1, x0=run.x0, rtol=1e-11, atol=1e-13).final.equals(run.final)


def test_a_mixed_network_replays(replays, tmp_path):
    replays(mixed, tmp_path, t_end=1, samples=20)


@pytest.mark.parametrize(
    ("models", "variable", "message"),
    [
        (MODELS, "y", "model of its source 'c' lacks"),
        ({"a": leak, "b": leak}, "x", "no value for the nodes 'c', 'd'"),
        ({**MODELS, "a": lorenz(rho=[1, 2])}, "x", "rho must be a number, or a mapping"),
    ],
)
def test_a_bad_mix_is_refused(models, variable, message):
    with pytest.raises(gd.InputError, match=message):
        gd.Network(models, gd.Fixed(PATH, gd.couplings.diffusive(variable)))


def test_a_drive_reaches_only_its_nodes():
    decay = gd.model(lambda x, *, u=0.0: u - x)
    net = gd.Network(decay, gd.drive({"b": 2, "c": 1}, {"u": lambda t: np.sin(t)}), nodes=list("abc"))
    run = gd.simulate(net, 10, x0=np.zeros(3))
    response = (np.sin(run.t) - np.cos(run.t) + np.exp(-run.t)) / 2
    np.testing.assert_allclose(run["x"], np.outer(response, [0, 2, 1]), atol=1e-6)


def test_the_pinning_threshold_is_the_zero_over_the_grounded_eigenvalue():
    model, coupling = gd.models.lorenz(beta=2), gd.couplings.diffusive("x")
    graph = tp.pinned(tp.ring(6), [0, 2], gain=3)
    grounded = np.linalg.eigvalsh(tp.ring(6).laplacian().toarray() + np.diag([3, 0, 3, 0, 0, 0]))[0]
    ((low, high),) = gd.stability.msf(model, coupling, seed=1, t_end=2000).sync_range(graph)
    assert (low, high) == (pytest.approx(7.30 / grounded, rel=0.03), np.inf)
    for factor, follows in [(0.7, False), (1.3, True)]:
        net = gd.Network(model, gd.Fixed(graph, coupling(strength=factor * low)))
        x = gd.simulate(net, 300, transient=250, seed=1)["x"]
        assert (x.sub(x["leader"], axis=0).abs().max().max() < 1e-3) == follows


@pytest.mark.parametrize("kind", [dict, pd.Series])
def test_factors_go_by_label(kind):
    factors = kind({2: 1, 0: 2})
    driven = gd.Network(gd.models.kuramoto(), gd.drive(factors, {"theta": 3}), nodes=range(3))
    assert driven.rhs(0, np.zeros(3)).tolist() == [6, 0, 3]
    assert tp.pinned(tp.empty(3), factors, gain=3).adjacency().toarray()[-1].tolist() == [6, 0, 3, 0]


def test_one_gain_is_for_all_pinned_nodes():
    with pytest.raises(tp.TopologyError, match="give nodes as a mapping"):
        tp.pinned(tp.ring(3), [1, 0], gain=[1, 2])
