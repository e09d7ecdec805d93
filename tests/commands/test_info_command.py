import re
import shlex
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from graphdyn.commands._graphs import BUILDERS


@pytest.mark.parametrize(
    ("spec", "graph"),
    [
        ("ring:8", nx.cycle_graph(8)),
        ("ring:9,k=2", nx.circulant_graph(9, [1, 2])),
        ("Star:8", nx.star_graph(7)),
        ("lattice:3x5", nx.grid_2d_graph(3, 5)),
        ("lattice:3x5,periodic=true", nx.grid_2d_graph(3, 5, periodic=True)),
        ("complete:6", nx.complete_graph(6)),
    ],
)
def test_specs_against_networkx(graphdyn, spec, graph):
    result, spectrum = graphdyn.json("info", spec), nx.laplacian_spectrum(graph)
    assert (result["nodes"], result["edges"], result["directed"]) == (len(graph), graph.size(), False)
    assert (result["lambda2"], result["lambda_max"]) == pytest.approx((spectrum[1], spectrum[-1]))
    assert result["path_length"] == pytest.approx(nx.average_shortest_path_length(graph))


@pytest.mark.parametrize("spec", [f"{name}:{example}" for name, example in BUILDERS.items()] + ["path:1"])
def test_each_example_names_one_graph(graphdyn, spec):
    assert graphdyn.text("info", spec) == graphdyn.text("info", spec)


def test_what_is_not_finite_is_null(graphdyn):
    result = graphdyn.json("info", "empty:3")
    assert (result["lambda2"], result["eigenratio"], result["path_length"]) == (0, None, None)


def test_reading_options(graphdyn):
    Path("g.csv").write_text("Source,Target,Weight,km\nAnn,Bo,2,10\nBo,Zoë,3,20\n", encoding="utf-8")
    result = graphdyn.json("info", "g.csv")
    assert (result["format"], result["total_weight"]) == ("edgelist", 5)
    assert result["first_labels"] == ["Ann", "Bo", "Zoë"]
    assert result["lambda2"] == pytest.approx(5 - np.sqrt(7))
    assert graphdyn.json("info", "g.csv", "--weight", "km")["total_weight"] == 30
    assert graphdyn.json("info", "g.csv", "--unweighted")["total_weight"] == 2
    assert graphdyn.json("info", "g.csv", "--directed")["directed"]
    text = graphdyn.text("info", "g.csv")
    assert "taken from 'Weight'" in text and "unless --directed is given" in text


def test_advice_on_columns_can_be_pasted(graphdyn):
    Path("g.txt").write_text("20 Ann Bo\n40 Bo Ann\n60 Cy Ann\n80 Cy Bo\n")
    advice = re.search("Pass (.*) if", graphdyn.error("info", "g.txt"))[1]
    result = graphdyn.json("info", "g.txt", *shlex.split(advice))
    assert (result["nodes"], result["edges"], result["total_weight"]) == (3, 3, 4)


def test_matrix_rows(graphdyn):
    Path("m.csv").write_text(",a,b,c\na,0,1,1\nb,0,0,0\nc,0,0,0\n")
    assert graphdyn.json("info", "m.csv")["max_degree"] == 1
    assert graphdyn.json("info", "m.csv", "--rows", "target")["max_degree"] == 2


@pytest.mark.parametrize(
    ("content", "options", "advice"),
    [
        ("a b 1\nb a 2\n", "", "Pass --directed"),
        ("0 1 1\n1 2 1\n2 0 1\n", "", "--format edgelist"),
        ("a b\nb c\n", "--weight km", "--unweighted"),
        ("a b\nb c\n", "--rows target", "--rows target applies only"),
        ("a b\nb c\n", "--rows up", "--rows must"),
        ("a b\nb c\n", "--format xml", "--format must"),
        ("a b 1\nb c 2\n", "--weight km --unweighted", "no effect"),
    ],
)
def test_advice_names_options(graphdyn, content, options, advice):
    Path("g.txt").write_text(content)
    message = graphdyn.error("info", "g.txt", *options.split())
    assert advice in message and "=" not in message


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("ring", "ring:8"),
        ("ring:", "ring:8"),
        ("ring:eight", "ring:8"),
        ("ring:8,colour=1", "takes n, k"),
        ("ring:8,k=1,k=2", "takes n, k"),
        ("lattice:4", "lattice:4x4"),
        ("ring:0", "at least 1"),
        ("ring:1e12", "limit"),
        ("rign:8", "ring, path"),
        ("missing.gml", "cannot open"),
        ("ring:8 --undirected", "no effect"),
    ],
)
def test_bad_graphs(graphdyn, arguments, message):
    assert message in graphdyn.error("info", *arguments.split())
