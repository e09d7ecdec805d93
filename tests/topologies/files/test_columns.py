"""A column becomes an end or the weight only on evidence, and an error's advice gives the right graph."""

import io
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import topologies as tp

KITE = [(1, 2), (2, 3), (3, 1), (3, 4), (4, 1), (4, 5)]


def size(graph):
    return len(graph), graph.number_of_edges, graph.total_weight


def kite(header, row):
    return header + "".join(row.format(k=k, a=a, b=b) + "\n" for k, (a, b) in enumerate(KITE))


def following_advice(read, graph):
    """Take the first suggestion of each error. Return the graph, and whether anything was asked."""
    keywords = {}
    for _ in range(3):
        try:
            return read(graph, **keywords), bool(keywords)
        except tp.TopologyError as error:
            advice = re.search(r'Pass ((?:\w+=(?:"[^"]*"|None)(?:, )?)+)', str(error))[1]
            keywords |= {key: name or None for key, name in re.findall(r'(\w+)=(?:"([^"]*)"|None)', advice)}
    raise AssertionError(f"The advice leads nowhere: {keywords}")


@pytest.mark.parametrize(
    ("header", "row", "total", "asks"),
    [
        ("name,bus0,bus1,x\n", "{k},{a},{b},0.5", 3, False),
        ("line_id,from_bus,to_bus\n", "L{k},{a},{b}", 6, False),
        (",Gene A,Gene B\n", "{k},{a},{b}", 6, False),
        ("start,end,miles\n", "{a},{b},2", 12, False),
        ("year,exporter,importer,value\n", "2001,{a},{b},2", 12, False),
        ("source,target,key\n", "{a},{b},0", 6, False),
        ("source,target,timestamp\n", "{a},{b},{k}", 6, False),
        ("source,target,travel time\n", "{a},{b},2", 12, False),
        ("source,target,type,count\n", "{a},{b},x,2", 12, False),
        ("source,target,rating,date\n", "{a},{b},2,2020-01-31", 12, False),
        ("branch,fbus,tbus,r,x\n", "{k},{a},{b},0.1,0.2", 6, True),
        ("Unnamed: 0.1,Unnamed: 0,a,b\n", "{k},{k},1{a},1{b}", 6, True),
        ("id,user,item\n", "{k},1{a},2{b}", None, True),
        ("name,kind,from_bus,to_bus\n", "L{k},x,{a},{b}", 6, True),
        ("name,bus0,bus1,voltage,x\n", "{k},{a},{b},380,0.5", 6, True),
        ("source,target,time\n", "{a},{b},{k}", 6, True),
        ("source,target,layer\n", "{a},{b},2", 6, True),
        ("source,target,type,Nbr\n", "{a},{b},x,2", 6, True),
        ("who,whom,when\n", "{a},{b},160000000{k}", 6, True),
    ],
)
def test_headed_columns_in_files_and_frames(saved, header, row, total, asks):
    text = kite(header, row)
    for graph in (saved(text), pd.read_csv(io.StringIO(text))):
        topology, has_asked = following_advice(tp.as_topology, graph)
        assert (size(topology), has_asked) == ((5, 6, total) if total else (9, 6, 6), asks)


@pytest.mark.parametrize(
    ("text", "total"),
    [
        (kite("", "{k} {a} {b}"), 6),
        (kite("", "{k},10{a},10{b},0.5"), 3),
        (kite("", "L{k},{a},{b}"), 6),
        (kite("", "{k} n{a} n{b}"), 6),
        (kite("", "2020-01-1{k},n{a},n{b}"), 6),
        (kite("", "{a} {b} 160000000{k}"), 6),
        (kite("", "{a} {b} 160000000{k}000"), 6),
        (kite("", "{a} {b} {k}") + kite("", "{a} {b} 1{k}"), 12),
        (kite("", "{a} {b} {k}0") + kite("", "{b} {a} 1{k}0"), 12),
        (kite("", "{a} {b} {k}00") + "1 2 50\n", 7),
        (kite("", "{a} {b} {k}5") + "1 2 70\n", 7),
        (kite('"","x","y"\n', '"e{k}",{a},{b}'), 6),
        (kite("# a, b, time\n", "{a},{b},{k}"), 6),
        (kite("Who,Whom\n", "n{a},n{b}"), 6),
        (kite("0,1\n", "n{a},n{b}"), 6),
    ],
)
def test_the_advice_gives_the_right_graph(saved, text, total):
    graph, has_asked = following_advice(tp.read, saved(text))
    assert has_asked and size(graph) == (5, 6, total)


@pytest.mark.parametrize(
    "graph",
    [nx.path_graph(30), nx.cycle_graph(9), nx.star_graph(9), nx.complete_graph(6), nx.full_rary_tree(2, 30)],
)
@pytest.mark.parametrize("heaviest", [5, 100])
def test_plain_weighted_edges_raise_no_question(saved, graph, heaviest):
    weights = np.random.default_rng(0).integers(1, heaviest, graph.size())
    text = "".join(f"{a} {b} {weight}\n" for (a, b), weight in zip(graph.edges, weights, strict=True))
    assert size(tp.read(saved(text))) == (len(graph), graph.size(), weights.sum())


@pytest.mark.parametrize(
    "edges",
    [
        [(k, (k - 1) // 2, 1 + k * k % 5) for k in range(1, 30)],  # each child's parent
        [(5 + k % 4, k // 3, 1 + k % 5) for k in range(12)],  # ratings
        [(1, 2, 300), (1, 2, 200), (2, 3, 100), (3, 4, 50), (4, 1, 70)],  # parallel edges
    ],
)
def test_weights_that_resemble_an_end_or_a_time(saved, edges):
    graph = tp.read(saved("".join(f"{a} {b} {weight}\n" for a, b, weight in edges)))
    assert graph.total_weight == sum(weight for *_, weight in edges)


def test_the_error_shows_the_columns(saved):
    with pytest.raises(tp.TopologyError, match=r"'a' \(1, 2, 3\), 'b' \(2, 3, 1\), 'time' \(0, 1, 2\)"):
        tp.read(path := saved(kite("a,b,time\n", "{a},{b},{k}")))
    assert tp.read(path, weight="time").total_weight == 15
    assert tp.read(path, source="B", target="column 1", time="time", directed=True).degree[1] == 1


@pytest.mark.parametrize(
    ("text", "keywords", "message"),
    [
        ("a,b,c\n1,2,0.5\n", {"source": "x", "target": "b"}, "source='x' names no column"),
        ("a,b,c\n1,2,0.5\n", {"source": "a"}, "source= and target="),
        ("a,b,c\n1,2,0.5\n", {"source": "a", "target": "a"}, "a column of their own"),
        ("*Vertices 2\n", {"source": "a"}, "only to a table"),
        ("0,0.5\n0,0\n", {"format": "matrix", "time": "t"}, "only to a table"),
        ("1 2\n", {"sheet": "a"}, "only to a workbook"),
    ],
)
def test_bad_names(saved, text, keywords, message):
    with pytest.raises(tp.TopologyError, match=message):
        tp.read(saved(text), **keywords)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("time from to\n20 1 2\n40 2 1\n60 2 3\n80 3 4\n100 3 4\n", (4, 3, 5)),
        ("source,target,year\n1,2,2001\n2,1,2002\n", (2, 1, 2)),
        ("source,target,year\n1,2,2001\n1,2,2002\n2,1,2001\n2,1,2002\n", (2, 1, 2)),
        ("% sym unweighted\n1 2 1 10\n2 1 1 11\n1 2 1 12\n2 3 1 13\n3 4 1 14\n4 3 1 15\n", (4, 3, 6)),
        ("% sym positive\n1 2\n2 1\n", (2, 1, 2)),
    ],
)
def test_edges_at_different_times_add_up(saved, text, expected):
    assert size(tp.read(saved(text))) == expected


def test_synapses_are_arcs(saved):
    text = "pre\tpost\ttype\tsynapses\nA\tB\tchemical\t5\nB\tA\tchemical\t2\nB\tC\tchemical\t3\n"
    for graph in (tp.read(saved(text)), tp.as_topology(pd.read_csv(io.StringIO(text), sep="\t"))):
        assert graph.directed and size(graph) == (3, 3, 10)
