"""The master stability function and the transverse exponent, against each other and independent values."""

from math import inf

import networkx as nx
import numpy as np
import pytest

import graphdyn as gd
import topologies as tp
from graphdyn import models
from graphdyn.couplings import diffusive, linear, resistor, sine
from graphdyn.stability import lyapunov, msf, transverse_exponent

DIRECTED_RING = nx.cycle_graph(4, nx.DiGraph)


@gd.model
def growing(x, *, a=0.0):
    return a * x


def rosslers(strength, graph=DIRECTED_RING):
    return gd.Network(models.rossler(c=9), gd.Fixed(graph, diffusive("x", strength=strength)))


def ends(intervals):
    return np.ravel(intervals).tolist()


@pytest.fixture(scope="module")
def rossler():
    return msf(models.rossler(c=9), diffusive("x"), seed=1)


def test_a_bounded_range(rossler):
    assert ends(rossler.stable) == pytest.approx([0.188, 4.61], rel=0.03)
    assert rossler.zeros["K"].tolist() == ends(rossler.stable)
    assert list(rossler.curve) == ["K", "exponent", "error"]


@pytest.mark.parametrize(
    ("model", "coupling", "threshold"),
    [
        (models.lorenz(beta=2), diffusive("x"), 7.30),
        (models.chua_circuit(), resistor("v1", resistance=4025), 1),  # it moves in microseconds
    ],
)
def test_an_unbounded_range(model, coupling, threshold):
    assert ends(msf(model, coupling, seed=1).stable) == pytest.approx([threshold, inf], rel=0.03)


def test_two_ranges_and_a_graph_that_straddles_the_gap():
    result = msf(models.lorenz(beta=2), diffusive("z"), t_end=1000, seed=1)
    (a, b), (c, d) = result.stable
    assert (a, d) == pytest.approx((1.365, inf), rel=0.03)
    assert (b, c) == pytest.approx((9.17, 52), rel=0.15)
    assert ends(result.sync_range(tp.star(20))) == pytest.approx([c / 20, b, c, inf])  # eigenvalues 1 and 20


def test_a_limit_cycle_is_stable_from_zero_and_never_under_repulsion():
    pulled, pushed = (
        msf(models.stuart_landau(), diffusive("x", strength=s), t_end=60, seed=1) for s in (1, -1)
    )
    assert (pulled.stable, pushed.stable) == ([(0, inf)], [])


def test_a_linear_node_whose_state_would_overflow():
    result = msf(growing(a=0.5), diffusive("x"), t_end=2000, seed=1)
    assert ends(result.stable) == pytest.approx([0.5, inf], rel=1e-4)


def test_a_negative_eigenvalue_bounds_the_range():
    weights = 1 - np.eye(4)
    weights[0, 1] = weights[1, 0] = -3  # the eigenvalues are -4, 4 and 4
    result = msf(growing(a=-0.5), diffusive("x"), t_end=20, seed=1)
    assert ends(result.sync_range(weights)) == pytest.approx([0, 0.5 / 4], rel=1e-4)


@pytest.mark.parametrize(
    ("graph", "lambda2", "lambda_max"),
    [
        (tp.ring(8), 2 - 2**0.5, 4),
        (tp.complete(100_000), 1e5, 1e5),
        (tp.star(6000).normalised(), 1, 2),
        (nx.DiGraph([(0, 1), (1, 2), (2, 1)]), 0.381966, 2.618034),  # a leader that pins one node
    ],
)
def test_real_eigenvalues_scale_the_range(rossler, graph, lambda2, lambda_max):
    low, high = rossler.stable[0]
    assert ends(rossler.sync_range(graph)) == pytest.approx([low / lambda2, high / lambda_max], rel=1e-5)


@pytest.mark.parametrize("graph", [tp.ring(32), tp.empty(3), nx.DiGraph([(0, 2), (1, 2)])])
def test_graphs_that_never_synchronise(rossler, graph):
    assert rossler.sync_range(graph) == []


def test_a_directed_ring_agrees_with_the_transverse_exponent_and_with_simulation():
    ((low, high),) = msf(models.rossler(c=9), diffusive("x"), t_end=2000, seed=1).sync_range(DIRECTED_RING)
    strengths = [0.75 * low, 1.25 * low, 0.9 * high, 1.1 * high]
    table = transverse_exponent(rosslers, {"strength": strengths}, t_end=10_000, seed=1)
    assert (table["exponent"] < 0).tolist() == [False, True, True, False]
    start = {"x": 1 + 1e-4 * np.arange(4), "y": 1, "z": 0}
    runs = [gd.simulate(rosslers(s), t_end=2000, transient=1900, x0=start) for s in (low / 2, 2 * low)]
    assert [gd.metrics.rms_distance(run) < 1e-3 for run in runs] == [False, True]


def test_a_complex_strength_gives_the_exponent_of_its_mode(rossler):
    modes, whole = rossler.at([1 + 1j, 2]), transverse_exponent(rosslers(1), t_end=20_000, seed=1)
    assert modes["exponent"].max() == pytest.approx(whole.exponent, abs=0.006)


def test_the_spectrum_of_a_synchronous_network_holds_the_mode(rossler):
    whole = lyapunov(rosslers(0.2, tp.path(2)), k=3, t_end=20_000, seed=1)
    assert whole.exponents[2] == pytest.approx(rossler.at(0.4)["exponent"].item(), abs=0.008)


def test_a_coupling_that_feeds_a_parameter_and_does_not_split_or_vanish():
    @gd.model
    def rate(x, *, u=0.3):
        return np.tanh(u) - x

    @gd.coupling
    def synapse(source, target):
        return {"u": 0.4 * np.tanh(source.x * target.x + 0.5)}

    network = gd.Network(rate, gd.Fixed(tp.ring(4), synapse))
    rest = gd.simulate(network, t_end=100, x0={"x": 0.5}, rtol=1e-10).states[-1, :, 0]
    steps = 1e-6 * np.eye(4)
    jacobian = [(network.rhs(0, rest + step) - network.rhs(0, rest - step)) / 2e-6 for step in steps]
    exact = np.linalg.eigvalsh(jacobian)[::-1]
    assert lyapunov(network, t_end=500, seed=1).exponents == pytest.approx(exact, abs=1e-4)
    assert transverse_exponent(network, t_end=500, seed=1).exponent == pytest.approx(exact[1], abs=1e-4)
    assert msf(rate, synapse, degree=2, t_end=50, seed=1).at(2)["exponent"][0] == pytest.approx(
        exact[1], 1e-4
    )


def test_a_coupling_that_does_not_vanish_needs_equal_inputs():
    model, lagged = models.kuramoto(omega=1), sine(lag=0.5)
    network = gd.Network(model, gd.Fixed(tp.star(5).normalised(), lagged))
    assert transverse_exponent(network, t_end=50, seed=1).exponent == pytest.approx(-np.cos(0.5), rel=1e-4)
    with pytest.raises(ValueError, match=r"in-degrees are unequal.*normalised"):
        transverse_exponent(gd.Network(model, gd.Fixed(tp.star(5), lagged)))
    with pytest.raises(ValueError, match="its layer switches"):
        transverse_exponent(gd.Network(model, gd.Blinking(tp.ring(5), lagged, p=0.5, tau=1)))
    with pytest.raises(ValueError, match="in-degrees are unequal"):
        msf(model, lagged).sync_range(tp.star(5))
    with pytest.raises(ValueError, match="degree="):
        _ = msf(model, lagged).curve


def test_the_range_ends_where_the_synchronous_solution_is_lost():
    @gd.model
    def fold(x):
        return x**2 - 1

    # Two nodes rest at x^2 - 1 + factor x = 0, and from x = 0.5 they get there while the factor is under 1.5.
    result = msf(fold, linear("x"), x0=[0.5], t_end=20, seed=1)
    assert ends(result.sync_range(tp.path(2))) == pytest.approx([0, 1.5], rel=0.02)


@pytest.mark.parametrize(("tau", "exponent"), [(0.01, 0.065), (0.3, -0.124), (0.5, -0.179), (3, 0.085)])
def test_the_window_of_opportunity(tau, exponent):
    link = gd.Blinking(tp.path(2), diffusive("x", strength=7), p=0.5, tau=tau)
    found = transverse_exponent(gd.Network(models.rossler(c=7), link), t_end=5000, seed=1)
    assert found.exponent == pytest.approx(exponent, abs=0.002 + 3 * found.error)
    assert found.error < 0.02


def test_the_blinking_lorenz_ring_needs_more_than_its_average():
    def ring(strength):
        link, local = diffusive("x", strength=strength), tp.ring(30)
        shortcuts = gd.Blinking(tp.complement(local), link, p=0.01, tau=0.1)
        return gd.Network(models.lorenz(), gd.Fixed(local, link), shortcuts)

    networks = [ring(30).averaged(), ring(30), ring(55)]
    assert [transverse_exponent(x, t_end=200, seed=1).exponent < 0 for x in networks] == [True, False, True]


def test_trials_differ_and_each_row_replays_from_its_seed():
    def random(strength, rng):
        return rosslers(strength, tp.erdos_renyi(5, 0.8, seed=rng, connected=True))

    fixed, drawn = (
        transverse_exponent(build, {"strength": [0.3, 2]}, trials=2, t_end=100, seed=1)
        for build in (rosslers, random)
    )
    assert fixed["exponent"].nunique() == drawn["exponent"].nunique() == 4
    seed = fixed["seed"][3]
    assert transverse_exponent(rosslers(2), t_end=100, seed=seed).exponent == fixed["exponent"][3]
    replay = transverse_exponent(random(2, np.random.default_rng(seed)), t_end=100, seed=seed)
    assert replay.exponent == drawn["exponent"][3]


UNLIKE = models.rossler(c=[5, 9])
BAD = {
    "nodes differ in 'c'.*one value": lambda: msf(UNLIKE, diffusive("x")),
    "nodes differ in 'c'": lambda: transverse_exponent(gd.Network(UNLIKE, nodes=[0, 1])),
    "model must be a node model": lambda: msf(rosslers(1), diffusive("x")),
    "strength is per-edge data": lambda: msf(models.rossler, diffusive("x", strength=np.ones((2, 2)))),
    "K is empty": lambda: msf(models.rossler, diffusive("x")).at([]),
    "graph needs at least two nodes": lambda: msf(models.rossler, diffusive("x")).sync_range(tp.empty(1)),
    "network needs at least two nodes": lambda: transverse_exponent(models.rossler),
    "only with over=": lambda: transverse_exponent(rosslers(1), trials=2),
    "network must be a function": lambda: transverse_exponent(rosslers(1), {"strength": [1]}),
    "'measure' is not an option": lambda: transverse_exponent(rosslers, {"strength": [1]}, measure={}),
    "'strength', which is not swept": lambda: transverse_exponent(rosslers, {"strenght": [1]}),
}


@pytest.mark.parametrize("message", BAD)
def test_bad_input(message):
    with pytest.raises(ValueError, match=message):
        BAD[message]()


@pytest.mark.parametrize("seed", range(3))
def test_a_node_that_escapes_gets_no_exponent(seed):
    node, link = models.rossler(a=0.6), diffusive("x")
    ring = gd.Network(node, gd.Fixed(tp.ring(4), link))
    for measure, arguments in [(msf, (node, link)), (lyapunov, (node,)), (transverse_exponent, (ring,))]:
        with pytest.raises(gd.InputError, match="escapes to infinity"):
            measure(*arguments, seed=seed)


def test_a_late_escape_is_refused_before_the_scan():
    creeping = gd.model(lambda x, y: (x / 100, -y * (1 + x / 1e5)))  # y's rate doubles only by t = 1,150
    with pytest.raises(gd.InputError, match="escapes to infinity"):
        msf(creeping, diffusive("x"), x0=[1, 1], seed=1)


def test_a_distant_attractor_is_no_escape():
    # x rests at 1e7, where the slope of its equation is -(1 + 3 * 20).
    far = gd.model(lambda x: 21e7 - x - 20e7 * (x / 1e7) ** 3)
    assert lyapunov(far, seed=1).exponents == pytest.approx([-61], rel=1e-3)


def test_a_whole_networks_state_is_no_synchronous_start():
    ring = gd.Network(models.lorenz(), gd.Fixed(tp.ring(4), diffusive("x")))
    run = gd.simulate(ring, t_end=1, seed=1)
    for x0 in (run, run.final, run.states[-1]):
        with pytest.raises(gd.InputError, match="one node's"):
            transverse_exponent(ring, x0=x0)
