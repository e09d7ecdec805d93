import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import linalg, sparse

import topologies as tp
from topologies._from_edges import from_edges
from topologies._from_matrix import from_matrix

ARC = np.array([[0, 1], [0, 0]])


def table(*edges, columns=("source", "target", "weight")):
    return pd.DataFrame(edges, columns=columns[: len(edges[0])])


def edges_of(graph, **options):
    return list(tp.as_topology(graph, **options).to_frame().itertuples(index=False, name=None))


def diffused(graph, start, **options):
    return linalg.expm(-tp.as_topology(graph, **options).laplacian().toarray()) @ start


@pytest.mark.parametrize(
    ("graph", "options"),
    [
        (nx.DiGraph([("a", "b")]), {}),
        (igraph.Graph([(0, 1)], directed=True), {}),
        (ARC, {}),
        (ARC.tolist(), {}),
        (ARC.astype(bool), {}),
        (ARC.T, {"rows": "target"}),
        (sparse.csr_matrix(ARC), {}),
        (sparse.dok_array(ARC), {}),
        (sparse.csr_matrix(ARC).todense(), {}),
        (pd.DataFrame(ARC), {}),
        (pd.DataFrame(ARC, index=["a", "b"], columns=["a", "b"])[["b", "a"]], {}),
        (pd.DataFrame(ARC, index=[1, 2], columns=["1", "2"]), {}),
        (table(("a", "b")), {"directed": True}),
        (table((1, 0), columns=["Target", "Source"]), {"directed": True}),
    ],
)
def test_the_source_acts_on_the_target_by_every_route(graph, options):
    np.testing.assert_allclose(diffused(graph, [1, 0], **options), [1, 1 - np.exp(-1)])


def test_a_self_loop_counts_once():
    graph = nx.Graph([(0, 1), (1, 1)])
    assert tp.as_topology(graph).adjacency().toarray().tolist() == [[0, 1], [1, 1]]
    np.testing.assert_allclose(diffused(graph, [1, 0]), [0.56766764, 0.43233236])


@pytest.mark.parametrize("name", ["weight", "Weight", "value"])
def test_weights_are_found_under_their_usual_names(name):
    for graph in (
        nx.Graph([(0, 1, {"other": 9, name: 0.25})]),
        igraph.Graph([(0, 1)], edge_attrs={"other": [9], name: [0.25]}),
        table((0, 1, 9, 0.25), columns=["source", "target", "other", name]),
    ):
        assert edges_of(graph) == [(0, 1, 0.25)]
        assert edges_of(graph, weight="other") == [(0, 1, 9)]
        assert edges_of(graph, weight=None) == [(0, 1, 1)]


def test_networkx_edges_may_spell_the_weight_differently():
    graph = nx.Graph([(0, 1, {"weight": 2}), (1, 2, {"Weight": 3}), (2, 3, {"value": 4}), (3, 4, {})])
    assert [weight for *_, weight in edges_of(graph)] == [2, 3, 4, 1]


def test_the_third_column_is_the_weight_unless_it_is_text():
    assert edges_of(table((0, 1, 2.5), columns=["a", "b", "c"])) == [(0, 1, 2.5)]
    assert edges_of(table((0, 1, "friend"), columns=["a", "b", "c"])) == [(0, 1, 1)]


@pytest.mark.parametrize("dtype", ["category", "Int64", "int64[pyarrow]", object])
def test_columns_of_any_type(dtype):
    frame = table((0, 1, 7), (1, 2, 8), (2, 3, 9), (3, 0, 7), columns=["a", "b", "c"])
    assert edges_of(frame.astype(dtype)) == [(0, 1, 7), (0, 3, 7), (1, 2, 8), (2, 3, 9)]


def test_ids_are_labels():
    assert list(tp.as_topology(table((30, 2), (2, 10))).nodes) == [2, 10, 30]
    assert list(tp.as_topology(table(("c", "a"), ("b", "a"))).nodes) == ["c", "a", "b"]
    assert list(tp.as_topology(nx.Graph([(0, 2), (2, 1)])).nodes) == [0, 2, 1]
    assert tp.as_topology(pd.DataFrame(np.array([[1, 2, 0.5]]))).nodes.dtype == np.int64
    assert tp.as_topology(table((2**60 + 1, 1.0))).nodes.tolist() == [1, 2**60 + 1]
    assert tp.as_topology(nx.grid_2d_graph(2, 2)).nodes.nlevels == 1


def test_repeats_add_up_but_a_mirrored_pair_is_one_edge():
    assert edges_of(table((0, 1, 2), (0, 1, 3))) == [(0, 1, 5)]
    assert edges_of(table((0, 1, 2), (1, 0, 2), (1, 1, 1), (1, 1, 1))) == [(0, 1, 2), (1, 1, 2)]
    assert edges_of(nx.MultiGraph([(0, 1), (1, 0)])) == [(0, 1, 2)]
    assert edges_of(igraph.Graph([(0, 1), (1, 0)])) == [(0, 1, 2)]
    with pytest.raises(tp.TopologyError, match="directed=True"):
        tp.as_topology(table((0, 1, 2), (1, 0, 3)))


def test_direction_is_believed_unless_overridden():
    both = nx.DiGraph([(0, 1), (1, 0)])
    assert tp.as_topology(both).directed
    assert edges_of(both, directed=False) == edges_of(ARC, directed=False) == [(0, 1, 1)]
    assert tp.as_topology(nx.path_graph(2), directed=True) == tp.as_topology(both)
    assert tp.as_topology(ARC + ARC.T, directed=True) == tp.as_topology(both)


def test_a_matrix_is_undirected_if_symmetric_to_rounding():
    assert not tp.as_topology([[0, 0.1 + 0.2], [0.3, 0]]).directed
    assert not tp.as_topology(np.float32([[0, 1], [1 + 1e-7, 0]])).directed
    assert tp.as_topology([[0, 1e-20], [2e-20, 0]]).directed
    assert tp.as_topology([[0, 1], [1 + 1e-6, 0]]).directed


@pytest.mark.parametrize("graph", [nx.les_miserables_graph(), nx.grid_2d_graph(2, 3), nx.gn_graph(9, seed=1)])
def test_round_trips(graph):
    topology = tp.as_topology(graph)
    np.testing.assert_array_equal(topology.adjacency().toarray(), nx.to_numpy_array(graph))
    for other in (topology.to_networkx(), topology.to_igraph(), igraph.Graph.from_networkx(graph)):
        assert tp.as_topology(other) == topology
    again = tp.as_topology(topology.to_frame(), directed=topology.directed)
    assert nx.utils.graphs_equal(again.to_networkx(), topology.to_networkx())


def test_declared_nodes_are_kept_and_sorted():
    assert list(from_edges([3], [1], nodes=[3, 2, 1]).nodes) == [1, 2, 3]
    assert edges_of(from_matrix(ARC, [9, 4], sort_labels=True)) == [(9, 4, 1)]
    with pytest.raises(tp.TopologyError, match="not declared"):
        from_edges([3], [7], nodes=[3, 2, 1])


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (nx.Graph(), {}, "no nodes"),
        (igraph.Graph(), {}, "no nodes"),
        ([], {}, "no nodes"),
        (pd.DataFrame(columns=["source", "target"]), {}, "no nodes"),
        (8, {}, "not int"),
        ([[0, 1], [1]], {}, "differ in length"),
        (np.ones((3, 2)), {}, "square"),
        ([(0, 1), (1, 2)], {}, "list of tuples"),
        (pd.DataFrame([(0, 1), (1, 2)]), {}, "could be"),
        (pd.DataFrame(np.eye(3), columns=list("abc")), {}, "could be"),
        (pd.DataFrame(np.eye(3), list("abc"), list("abc")).reset_index(names="name"), {}, "index_col"),
        ([[0, np.nan], [1, 0]], {}, "finite"),
        ([[0, 1j], [1, 0]], {}, "real"),
        (table((0, 1, "heavy")), {}, "real"),
        (table((0, 1), (1, None)), {}, "Edge number 2"),
        (sparse.coo_array((10**10, 10**10)), {}, "limit"),
        (nx.path_graph(2), {"weight": "cost"}, "cost"),
        (nx.path_graph(2), {"rows": "target"}, "only to a matrix"),
        (ARC, {"rows": "columns"}, "rows must"),
        (ARC, {"directed": "no"}, "directed must"),
    ],
)
def test_bad_input_is_named(graph, options, message):
    with pytest.raises(tp.TopologyError, match=message):
        tp.as_topology(graph, **options)
