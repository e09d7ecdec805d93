"""Small cases with exact answers, which other tools have been known to get wrong."""

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import graphdyn as gd
import topologies as tp

STILL = gd.model(lambda x: 0)
ARC = np.array([[0, 1], [0, 0]])


def diffused(graph, x):
    network = gd.Network(STILL, gd.Fixed(graph, gd.couplings.diffusive("x")))
    return gd.simulate(network, 1, x0={"x": x}, rtol=1e-10).final["x"]


def exactly(expected):
    return pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(
    "graph",
    [nx.DiGraph([("a", "b")]), igraph.Graph([(0, 1)], directed=True), ARC, scipy.sparse.csr_array(ARC)],
    ids=["networkx", "igraph", "dense", "sparse"],
)
def test_the_source_acts_on_the_target(graph):
    assert diffused(graph, [1, 0]).tolist() == exactly([1, 0.63212056])


def test_direction_and_labels_survive_a_file(tmp_path):
    (tmp_path / "arcs.net").write_text("*Vertices 2\n*Arcs\n1 2\n")
    assert diffused(tmp_path / "arcs.net", [1, 0]).tolist() == exactly([1, 0.63212056])


def test_a_file_counted_from_one_has_no_phantom_node(tmp_path):
    (tmp_path / "edges.txt").write_text("1 2\n2 3\n")
    final = diffused(tp.read(tmp_path / "edges.txt"), [0, 1, 0])
    assert final.to_dict() == exactly({1: 0.31673764, 2: 0.36652471, 3: 0.31673764})


def test_nodes_go_by_label_and_not_by_order_of_appearance():
    final = diffused(nx.Graph([(0, 2), (2, 1)]), {0: 0, 1: 0, 2: 1})
    assert final.to_dict() == exactly({0: 0.31673764, 1: 0.31673764, 2: 0.36652471})


def test_a_self_loop_adds_nothing_to_diffusion():
    assert diffused(nx.Graph([(0, 1), (1, 1)]), [1, 0]).tolist() == exactly([0.56766764, 0.43233236])


@pytest.mark.parametrize("name", ["weight", "Weight", "value"])
def test_a_weight_is_found_under_its_usual_names(name):
    table = pd.DataFrame({"source": [0], "target": [1], name: [0.25]})
    for graph in (table, nx.Graph([(0, 1, {name: 0.25})])):
        assert diffused(graph, [1, 0]).tolist() == exactly([0.80326533, 0.19673467])


def test_two_layers_add_up_by_label():
    layers = [
        gd.Fixed(nx.DiGraph([(source, "c", {"weight": weight})]), gd.couplings.linear("x"))
        for source, weight in [("a", 2), ("b", 3)]
    ]
    run = gd.simulate(gd.Network(STILL, *layers, nodes=["a", "b", "c"]), 1, x0=[1, 1, 0])
    assert run.final["x"].tolist() == exactly([1, 1, 5])
