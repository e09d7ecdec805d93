import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csgraph

import topologies as tp
from topologies import _describe
from topologies._hops import hops_from


@pytest.mark.parametrize(
    "graph",
    [
        nx.karate_club_graph(),
        nx.gnp_random_graph(30, 0.06, 1),
        nx.gnp_random_graph(15, 0.2, 1, directed=True),
    ],
)
def test_figures_match_networkx(graph):
    row = tp.describe({"name": graph}).loc["name"]
    lengths = [d for _, reach in nx.all_pairs_shortest_path_length(graph) for d in reach.values() if d]
    degrees = [degree for _, degree in (graph.in_degree if graph.is_directed() else graph.degree)]
    assert (row.nodes, row.edges, row.total_weight) == (len(graph), graph.size(), graph.size("weight"))
    assert (row.min_degree, row.mean_degree, row.max_degree) == (min(degrees), np.mean(degrees), max(degrees))
    assert row.components == nx.number_connected_components(graph.to_undirected())
    assert (row.path_length, row.path_length_error) == (pytest.approx(np.mean(lengths)), 0)
    assert row.clustering == pytest.approx(nx.average_clustering(graph.to_undirected()))
    assert row.lambda2 == tp.spectrum(graph).lambda2


@pytest.mark.parametrize(
    "missing",
    [tp.empty(1), tp.empty(2), tp.path(4), tp.ring(4), tp.ring(12, 2), tp.star(6)]
    + [nx.gnp_random_graph(12, p, 1, directed=True) for p in (0.2, 0.6)],
)
def test_an_unlisted_graph_reads_like_its_listed_copy(missing):
    graph = tp.complement(missing)
    pd.testing.assert_frame_equal(tp.describe(graph), tp.describe(graph.to_networkx()))


def test_a_huge_complete_graph_needs_no_listing():
    row = tp.describe(tp.complete(100_000)).iloc[0]
    assert (row.path_length, row.clustering, row.eigenratio) == (1, 1, 1)


def test_sampled_path_length_is_within_its_error(monkeypatch):
    graph = tp.watts_strogatz(500, 4, 0.05, seed=1)
    exact = tp.describe(graph).iloc[0].path_length
    monkeypatch.setattr(_describe, "_MAX_EXACT_PATH_WORK", 0)
    row = tp.describe(graph).iloc[0]
    assert 0 < abs(row.path_length - exact) < 3 * row.path_length_error < 0.1 * exact


def test_figures_beyond_a_limit_are_nan_with_a_warning():
    with pytest.warns(UserWarning, match="left as NaN"):
        row = tp.describe(tp.complement(tp.tree(6000, branching=5998)).normalised()).iloc[0]
    assert np.isnan([row.lambda2, row.eigenratio, row.path_length]).all()


@pytest.mark.parametrize(
    ("graphs", "message"), [({}, "map names"), ([tp.ring(3)], "map names"), ({"a": 3}, "'a'")]
)
def test_bad_input_is_named(graphs, message):
    with pytest.raises(tp.TopologyError, match=message):
        tp.describe(graphs)


def test_hops_are_those_of_dijkstra():
    links = tp.erdos_renyi(200, 0.012, seed=1).adjacency()
    for start in range(0, 200, 20):
        np.testing.assert_array_equal(hops_from(links, start), csgraph.dijkstra(links, indices=start))
