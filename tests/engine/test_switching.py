"""Edges switch with frequency p, independently, in a sequence that only the seed and the layer decide."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import graphdyn as gd
import topologies as tp

STILL, DIFFUSIVE = gd.model(lambda x: 0), gd.couplings.diffusive("x")
ARCS = tp.as_topology(1 - np.eye(12), directed=True)
PATHS = {
    "masks, dense": (tp.complete(17), 0.9, 4000),
    "masks, sparse": (tp.complete(17), 1 / 32, 8000),
    "masks, directed": (ARCS, 0.3, 4000),
    "skips": (tp.complete(17), 0.03, 8000),
    "skips, directed": (ARCS, 0.03, 8000),
    "unlisted": (tp.complement(tp.ring(371)), 0.02, 400),
}
LEVEL = 1e-4


def blinking(graph, p, layers=1):
    return gd.Network(STILL, *[gd.Blinking(graph, DIFFUSIVE, p=p, tau=0.01)] * layers)


def switches(graph, p, intervals, seed=1, layer=0):
    """Return which edges were on, as interval x edge."""
    run = gd.simulate(blinking(graph, p, layer + 1), 0.01 * intervals, dt=0.01, samples=1, seed=seed)
    edges, (sources, targets, _) = run.active_edges(layer), graph.edge_arrays()
    assert not edges.duplicated().any()
    rank = np.full((len(graph),) * 2, graph.number_of_edges)
    rank[sources, targets] = np.arange(graph.number_of_edges)
    on = np.zeros((intervals, graph.number_of_edges), bool)
    on[edges["interval"], rank[edges["source"], edges["target"]]] = True
    return on


def assert_uncorrelated(first, second, p):
    both = np.count_nonzero(first & second)
    covariance = both - p * (np.count_nonzero(first) + np.count_nonzero(second)) + p * p * first.size
    assert abs(covariance) / (p * (1 - p) * np.sqrt(first.size)) < stats.norm.isf(LEVEL / 2)


@pytest.fixture(scope="module", params=PATHS)
def drawn(request):
    graph, p, intervals = PATHS[request.param]
    return switches(graph, p, intervals), p


def test_edges_are_on_with_frequency_p(drawn):
    on, p = drawn
    assert stats.binomtest(np.count_nonzero(on), on.size, p).pvalue > LEVEL


@pytest.mark.parametrize("axis", [0, 1], ids=["by edge", "by interval"])
def test_counts_have_the_binomial_spread(drawn, axis):
    on, p = drawn
    counts, trials = on.sum(axis=axis), on.shape[axis]
    spread = ((counts - trials * p) ** 2).sum() / (trials * p * (1 - p))
    assert LEVEL < stats.chi2.cdf(spread, len(counts)) < 1 - LEVEL


def test_edges_and_intervals_are_uncorrelated(drawn):
    on, p = drawn
    for shift in [(0, 1), (0, 8), (0, 64), (1, 0), (1, 1), (8, 0)]:
        assert_uncorrelated(on, np.roll(on, shift, axis=(0, 1)), p)


@pytest.mark.parametrize("p", [0.03, 0.3])
def test_seeds_layers_and_the_two_arcs_of_a_pair_are_uncorrelated(p):
    on = switches(ARCS, p, 4000)
    assert_uncorrelated(on, switches(ARCS, p, 4000, seed=2), p)
    assert_uncorrelated(on, switches(ARCS, p, 4000, layer=1), p)
    square = np.zeros((4000, 12, 12), bool)
    square[:, *ARCS.edge_arrays()[:2]] = on
    rows, columns = np.triu_indices(12, 1)
    assert_uncorrelated(square[:, rows, columns], square[:, columns, rows], p)


@pytest.mark.parametrize("p", [0, 1])
def test_certain_switches(p):
    assert (switches(tp.complete(17), p, 50) == p).all()


@pytest.mark.parametrize("p", [0.02, 0.3])
@pytest.mark.parametrize(
    "options",
    [{"dt": 0.0007}, {"dt": 1, "method": "dopri5"}, {"method": "ssprk3"}, {"t_end": 2}, {"transient": 0.5}],
    ids=str,
)
def test_the_sequence_ignores_method_step_horizon_and_sampling(p, options):
    network = blinking(tp.complete(9), p)
    first = gd.simulate(network, 1, samples=2, rtol=1e-10, seed=4)
    second = gd.simulate(network, **{"t_end": 1, "samples": 11, "rtol": 1e-8, "seed": 4} | options)
    pd.testing.assert_frame_equal(first.active_edges(0), second.active_edges(0).query("interval < 100"))
    np.testing.assert_allclose(second["x"].loc[1.0], first.final["x"], atol=1e-6)


@pytest.mark.parametrize("p", [0.02, 0.3])
def test_the_sequence_ignores_the_start_the_coupling_and_how_the_graph_is_stored(p):
    rule = tp.complement(tp.ring(371))
    other = gd.Blinking(rule.adjacency(), DIFFUSIVE(strength=0.1), p=p, tau=0.01)
    first = gd.simulate(blinking(rule, p), 0.02, seed=4)
    second = gd.simulate(gd.Network(STILL, other), 0.02, x0={"x": 0}, seed=4)
    pd.testing.assert_frame_equal(first.active_edges(0), second.active_edges(0))


def test_a_huge_complement_blinks_without_being_listed():
    graph = tp.complement(tp.ring(100_000))
    edges = gd.simulate(blinking(graph, 2e-5), 0.02, samples=1, dt=0.01, seed=1).active_edges(0)
    assert len(edges) == pytest.approx(2 * 2e-5 * graph.number_of_edges, rel=0.01)
    assert (edges["target"] - edges["source"]).between(2, 99_998).all()
