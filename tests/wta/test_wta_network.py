import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphdyn as gd
import topologies as tp

LOCAL = {
    "lattice": (3, 4),
    "line": 7,
    "ring": tp.ring(9),
    "star": tp.star(9),
    "tree": tp.tree(10),
    "complete": tp.complete(5),
    "weighted, with a loop": nx.Graph([("a", "b", {"weight": 5}), ("b", "c"), ("c", "c"), ("c", "d")]),
    "directed": nx.DiGraph([(3, 1), (1, 0), (1, 2), (2, 1)]),
}


def all_to_all(x):
    """Eq. (3) of Devoe (2012), with the parameters of Eq. (8)."""
    n, y = len(x), np.clip(x, -1, 1)
    return -x + (1 + (n + 4) / (n + 2)) * y - y.sum() - (n**2 - 6) / (n + 2)


def assert_is_all_to_all(net):
    for x in np.random.default_rng(0).uniform(-2, 2, (5, len(net.nodes))):
        state = pd.DataFrame({"x": x}, net.nodes)
        assert np.ravel(net.rhs(0, state)) == pytest.approx(all_to_all(x), abs=1e-12)


@pytest.mark.parametrize("local", LOCAL.values(), ids=list(LOCAL))
def test_every_variant_averages_to_the_all_to_all_equation(local):
    assert_is_all_to_all(gd.wta.network(local))
    for centred in (False, True):
        for directed in (False, True):
            assert_is_all_to_all(gd.wta.network(local, 0.01, 0.3, centred, directed).averaged())


@pytest.mark.parametrize("centred", [False, True])
@pytest.mark.parametrize("directed", [False, True])
def test_blinking_run_against_euler_steps_on_its_own_shortcuts(centred, directed):
    tau, p, x = 0.01, 0.3, np.linspace(-0.9, 0.9, 12)
    net = gd.wta.network((3, 4), tau, p, centred, directed)
    run = gd.simulate(net, 0.5, x0=x, method="euler", dt=tau, seed=1)
    local = nx.to_numpy_array(nx.grid_2d_graph(3, 4))
    possible, edges = 1 - local - np.eye(12), run.active_edges(1)
    for k in range(50):
        on, y = np.zeros((12, 12)), np.clip(x, -1, 1)
        on[tuple(edges.loc[edges["interval"] == k, ["source", "target"]].to_numpy().T)] = 1
        on = on if directed else on + on.T
        assert (on <= possible).all()
        x = x + tau * (all_to_all(x) + (y + centred) @ (possible - on / p))
    assert run.final["x"].to_numpy() == pytest.approx(x, abs=1e-10)


@pytest.mark.parametrize("n", [2, 3, 16, 100])
def test_design_gives_the_resting_states(n):
    design = gd.wta.design(n)
    assert all_to_all(np.r_[design.winner, [design.loser] * (n - 1)]) == pytest.approx(0, abs=1e-12)


def test_design_gives_the_thesis_s_numbers():
    assert gd.wta.design(100)[:2] == pytest.approx((1.01961, -97.9804), abs=1e-5)


def test_traffic_counts_both_directions():
    for directed in (False, True):
        net = gd.wta.network(tp.ring(10), tau=0.01, p=0.2, directed=directed)
        assert gd.wta.traffic(net) == pytest.approx(10 * 7 * 0.2 / 0.01)
    assert gd.wta.traffic(gd.wta.network((4, 4))) == 0


@pytest.mark.parametrize(
    ("arguments", "name"),
    [(((4, 4), 0), "tau"), (((4, 4), 0.1, 1.5), "p "), (((2, 2, 2),), "shape"), (((0, 3),), "shape")],
)
def test_bad_arguments(arguments, name):
    with pytest.raises(gd.InputError, match=name):
        gd.wta.network(*arguments)
