import gzip
import subprocess
import sys

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import topologies as tp

GML = """Creator "someone" graph [
  node [ id 7 label "Zo&#235;" graphics [ x 1.5 ] ] node [ id 3 label "Bo Ray" ] node [ id 5 label "Cy" ]
  node [ id 9 label "Di" ]
  edge [ source 7 target 3 value 0.25 ] edge [ source 3 target 7 value 0.25 ] edge [ source 3 target 5 ]
]"""
PAJEK = """% a comment
*Network friends
*Vertices 4
1 "Zoë" 0.1 0.2 0.5
2 "Bo Ray"
3 Cy
4 Di

*Arcs
*Edges :1 "likes"
1 2 0.5

  % another
2 3
*Partition groups
*Vertices 4
1\n1\n2\n2
"""
GRAPHML = """<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="n" for="node" attr.name="name" attr.type="string"/>
<key id="w" for="edge" attr.name="Weight" attr.type="double"><default>0.5</default></key>
<graph edgedefault="undirected">
<node id="n0"><data key="n">Zoë</data></node><node id="n1"><data key="n">Bo Ray</data></node>
<node id="n2"><data key="n">Cy</data></node><node id="n3"><data key="n">Di</data></node>
<edge source="n0" target="n1"/><edge source="n1" target="n2"><data key="w">1</data></edge>
</graph></graphml>"""
GEXF = """<?xml version="1.0" encoding="UTF-8"?>
<gexf xmlns="http://www.gexf.net/1.3" version="1.3"><graph defaultedgetype="undirected">
<nodes><node id="0" label="Zoë"/><node id="1" label="Bo Ray"/><node id="2" label="Cy"/>
<node id="3" label="Di"/>
</nodes><edges><edge id="0" source="0" target="1" weight="0.5"/><edge id="1" source="1" target="2"/></edges>
</graph></gexf>"""
MTX = "%%MatrixMarket matrix "


def edges(graph):
    return sorted(graph.to_frame().itertuples(index=False, name=None))


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("gml", GML),
        ("pajek", PAJEK),
        ("graphml", GRAPHML),
        ("graphml", GRAPHML.replace(' xmlns="http://graphml.graphdrawing.org/xmlns"', "")),
        ("gexf", GEXF),
        ("gexf", GEXF.replace("www.", "")),
        ("gexf", GEXF.replace("1.3", "1.1draft", 1)),
    ],
    ids=lambda value: value[:7].strip(),
)
def test_each_format_is_recognised_and_read(saved, format, text):
    reading = tp.inspect(saved(text, "graph"))
    assert reading.format == format
    assert list(reading.topology.nodes) == ["Zoë", "Bo Ray", "Cy", "Di"]
    assert edges(reading.topology) == [("Bo Ray", "Cy", 1), ("Zoë", "Bo Ray", 0.5)]
    assert not reading.topology.directed
    from_windows = gzip.compress(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert tp.read(saved(from_windows, "graph.gz"), format) == reading.topology


@pytest.mark.parametrize(
    ("text", "directed", "expected"),
    [
        ("*Vertices 3\n*Arcs\n1 2\n*Edges\n2 3\n", True, [(1, 2, 1), (2, 3, 1), (3, 2, 1)]),
        ("*Vertices 3\n*Edges\n2 2 4\n*Arcs\n2 1\n", True, [(2, 1, 1), (2, 2, 4)]),
        ("*Vertices 3\n*Arcs\n2 1\n*Edges\n", True, [(2, 1, 1)]),
        ("*vertices 3\n*edgeslist\n1 2 3\n", False, [(1, 2, 1), (1, 3, 1)]),
        ("*Vertices 2\n*Matrix\n0 2\n2 0\n", False, [(1, 2, 2)]),
        ("*Vertices 2\n", False, []),
        ('*Vertices 2\n1 "same"\n2 "same"\n*Arcs\n2 1\n', True, [(2, 1, 1)]),
        ("graph [ directed 1 node [ id 9 ] node [ id 4 ] edge [ source 9 target 4 ] ]", True, [(9, 4, 1)]),
        (MTX + "coordinate pattern symmetric\n% note\n3 3 2\n2 1\n3 3\n", False, [(1, 2, 1), (3, 3, 1)]),
        (MTX + "coordinate real symmetric\n2 2 2\n2 1 .5\n1 2 .5\n", False, [(1, 2, 0.5)]),
        (MTX + "coordinate integer general\n2 2 1\n2 1 2.5", True, [(2, 1, 2.5)]),
        (MTX + "coordinate real general\n2 2 2\n2 1 1e-3\n1 2 1e-3\n", False, [(1, 2, 0.001)]),
        (MTX + "array real general\n2 2\n0\n3\n0\n0\n", True, [(2, 1, 3)]),
    ],
)
def test_direction_and_ids(saved, text, directed, expected):
    graph = tp.read(saved(text, "graph"))
    assert (graph.directed, edges(graph)) == (directed, expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("*Vertices 99999999999\n*Edges\n1 2\n", "limit of 50,000,000"),
        (MTX + "coordinate real general\n99999999999 99999999999 1\n1 2 1\n", "limit of 50,000,000"),
        (MTX + "coordinate real general\n2 2 99999999999\n1 2 1\n", "limit of 50,000,000"),
        (MTX + "array real general\n1000000 1000000\n1\n", "limit of 50,000,000"),
        (MTX + "coordinate real general\n2 3 1\n1 2 1\n", "must be square"),
        (MTX + "coordinate real general\n2 2 2\n1 2 1\n", "Truncated"),
        (MTX + "coordinate real general\n2 2 1\n1 2 0,5\n", "line 3 holds ','"),
        (MTX + "coordinate complex general\n2 2 1\n1 2 1 1\n", "real, integer or pattern"),
        ("*Vertices 2\n\n% note\n*Edges\n1 2 0,5\n", "line 5"),
        ("*Vertices 2\n*Edges\n1 3\n", "line 3 names the vertex 3"),
        ("*Vertices 2\n*Egdes\n1 2\n", "unknown section"),
        ("*Vertices 2\n*Matrix\n0 1\n1\n", "2 rows of 2"),
        ("*Vertices 2\n*Edges\n1 2\n" * 2, "one network"),
        (GML[:-30], "Parse error"),
        (GML.replace("0.25", "NAN"), "must be finite"),
        ("graph [ ]", "no nodes"),
        (GRAPHML[:-30], "line 9|line 8"),
        (GRAPHML.replace(">1<", ">heavy<"), "heavy"),
        (GEXF.replace('weight="0.5"', 'type="sideways"'), "line 5 has type="),
    ],
    ids=lambda value: value[-24:],
)
def test_a_bad_file_is_refused_with_its_cause(saved, text, message):
    with pytest.raises(tp.TopologyError, match=message):
        tp.read(saved(text, "graph"))


def write_csv(graph, path):
    nx.to_pandas_edgelist(graph).to_csv(path, index=False)


@given(
    st.lists(st.integers(0, 10**6), min_size=5, max_size=5, unique=True)
    | st.permutations(["NA", "Zoë", "a b", "x,y", "=1"]),
    st.dictionaries(st.tuples(st.integers(0, 4), st.integers(0, 4)), st.floats(1e-9, 1e9), min_size=1),
    st.booleans(),
    st.sampled_from([nx.write_gml, nx.write_graphml, nx.write_gexf, nx.write_pajek, write_csv]),
)
def test_what_networkx_writes_comes_back(tmp_path_factory, labels, weights, directed, write):
    graph = nx.DiGraph() if directed else nx.Graph()
    graph.add_weighted_edges_from((labels[a], labels[b], weight) for (a, b), weight in weights.items())
    path = tmp_path_factory.getbasetemp() / "round-trip"
    write(graph, path)
    read = tp.read(path, directed=directed if write is write_csv else None).to_networkx()
    assert read.is_directed() == directed
    assert nx.to_dict_of_dicts(read) == nx.to_dict_of_dicts(graph)


def test_importing_the_package_loads_no_parser():
    check = (
        "import sys, topologies; assert not {'networkx', 'igraph', 'scipy.io', 'openpyxl'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", check], check=True)
