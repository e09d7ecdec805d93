"""Every line and element becomes a node, an edge, a heading or a comment, or else is reported."""

import pytest

import topologies as tp

NAMES = '*Vertices 3\n1 "a"\n2 "b b"\n3 c\n'
NODES = '<node id="a"/><node id="b"/><node id="c"/>'
GML_NODES = "graph [\nnode [ id 1 ]\nnode [ id 2 ]\n"


def graphml(body, keys=""):
    return f'<graphml>{keys}<graph edgedefault="undirected">{NODES}\n{body}</graph></graphml>'


def gexf(edges, head="", nodes=NODES):
    return f'<gexf><graph mode="dynamic">{head}<nodes>{nodes}</nodes>\n<edges>{edges}</edges></graph></gexf>'


def edge(source, target, rest="", inner=""):
    return f'<edge source="{source}" target="{target}" {rest}>{inner}</edge>'


def weights(*values):
    return (
        "<attvalues>" + "".join(f'<attvalue for="0" value="{value}"/>' for value in values) + "</attvalues>"
    )


WEIGHT = '<attributes class="edge"><attribute id="0" title="weight" type="short"/></attributes>'
FOR_ALL = '<key id="w" for="all" attr.name="weight"><default>2.5</default></key>'
INNER = f'<node id="g"><graph><node id="x"/><node id="y"/>{edge("x", "y")}</graph></node>'
INNER_GEXF = f'<node id="g"><nodes>{NODES}</nodes><edges>{edge("b", "c")}</edges></node>'
# With the nodes, the edges, the total weight, and whether it is directed.
READ = {
    "# in names": (
        "C Java {}\nJava C# {}\n# note\n#F C# {'weight': np.float64(2.0)}\nC Go\n",
        5,
        4,
        5,
        False,
    ),
    "tags and a number": ("#a,#b\n#b,#c\n#c,#d\n#d,#e\n2020,#a\n", 6, 5, 5, False),
    "# between cells": ('id#v1#v2#shape\n1#7#8#L(1 2,3 4)\n2#8#9#"#2"\n3#9#7#L(5 6,1 2)\n', 3, 3, 3, False),
    "~ between cells": ("from~to~km\na~b~2\nb~c~3\n", 3, 2, 5, False),
    "KONECT, lone nodes": ("% sym unweighted\n% 2 5 5\n1 2\n2 4\n", 5, 2, 2, False),
    "KONECT, two sides": ("% bip unweighted\n% 2 3 2\n1 1\n2 1\n", 5, 2, 2, False),
    "KONECT, some weights": ("% asym unweighted\n1 2\n2 3 4\n3 4 1 100\n4 5\n", 5, 4, 7, True),
    "Pajek, named ends": (NAMES + '*Edges\n"a" "b b" 2\n"b b" c\n', 3, 2, 3, False),
    "Pajek, relations": (NAMES + '*Arcs :1 "x"\n1: 1 2 1\n2: 2 3 2 c Blue [1-3]\n', 3, 2, 3, True),
    "Pajek, both ends": ("*Vertices 3\n*Edgeslist\n1 2 3\n2 1 3\n3 1\n", 3, 3, 3, False),
    "Pajek, partition first": (
        "*Partition p\n*Vertices 3\n1\n1\n2\n" + NAMES + "*Arcs\n1 2 4\n",
        3,
        1,
        4,
        True,
    ),
    "Pajek, styles": ('*Vertices 2\n1 "a" ic Red 0.1 0.2 circle\n*Arcs\n1 2 w 3\n', 2, 1, 1, True),
    "Pajek, two modes": ("*Vertices 5 2\n*Matrix\n1 0 1\n0 2 0\n", 5, 3, 4, False),
    "GraphML, nested": (graphml(INNER + edge("a", "x")), 6, 2, 2, False),
    "GraphML, key for all": (graphml(edge("a", "b"), FOR_ALL), 3, 1, 2.5, False),
    "GraphML, mixed": (graphml(edge("a", "b", 'directed="1"') + edge("b", "c")), 3, 3, 3, True),
    "GraphML, same id": (graphml(2 * edge("a", "b", 'id="e"')), 3, 1, 2, False),
    "GEXF, nested": (gexf(edge("g", "a"), nodes=INNER_GEXF), 4, 2, 2, False),
    "GEXF, mutual": (gexf(edge("a", "b", 'type="mutual"') + 2 * edge("b", "c")), 3, 2, 3, False),
    "GEXF, arcs": (gexf(edge("a", "b", 'type="directed"')), 3, 1, 1, True),
    "GEXF, spells": (gexf(edge("a", "b", 'end="2"', '<spells><spell start="1"/></spells>')), 3, 1, 1, False),
    "GEXF, attribute": (gexf(edge("a", "b", inner=weights(4)), WEIGHT), 3, 1, 4, False),
    "GML, words as ids": (
        'graph [ node [ id "A" ] node [ id B ] edge [ source A target "B" ] ]',
        2,
        1,
        1,
        False,
    ),
    "GML, bare words": (
        "graph [\nCreator Gephi\nnode [ id 1 ]\nedge [ source 1 target 1 ]\n]",
        1,
        1,
        1,
        False,
    ),
    "GML, an arc": (GML_NODES + 'edge [ source 1 target 2 directed 1 label "edge [" ] ]', 2, 1, 1, True),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", READ.values(), ids=READ)
def test_nothing_is_lost(saved, case):
    graph = tp.read(saved(case[0], "graph"))
    assert (len(graph), graph.number_of_edges, graph.total_weight, graph.directed) == case[1:]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a b {}\nb\nb c {}\n", "line 2 must be two names"),
        ("a b {}\nNew York c {}\n", "line 2 must be two names"),
        ("a b {}\nb c {'weight': 'x'}\n", "line 2 has the weight 'x'"),
        (NAMES + "*Edges\n1 2\nx 3\n1 3\n", "line 7 names the vertex x"),
        (NAMES + "*Edges\n1 2\n3\n", "line 7 needs two vertices"),
        (NAMES + "*Edges\n1 2 3 1\n", "line 6 holds '1'"),
        (NAMES + "*Edges\n1 2 l0\n", "line 6 holds 'l0'"),
        (NAMES + "1 2\n", "line 5 must be a new vertex"),
        (graphml('<hyperedge><endpoint node="a"/></hyperedge>'), "line 2 holds <hyperedge>"),
        (graphml('<egde source="a" target="b"/>'), "line 2 holds <egde>"),
        (graphml(f"<edgs>{edge('a', 'b')}</edgs>"), "line 2 holds <edgs>"),
        ("*Vertices 2\n*Edgeslist\nx\n", "line 3 names the vertex x"),
        (graphml('<edge source="a"/>'), "line 2 has no 'target'"),
        (gexf(edge("a", "b", inner=weights(1, 2)), WEIGHT), "line 2 has the weight '1, 2'"),
        (gexf("", nodes='<node id="a"><nodes>' * 3000 + "</nodes></node>" * 3000), "nested over 200 deep"),
        (GML_NODES + "egde [ source 1 target 2 ] ]", "line 4 .* 'graph > egde'"),
        (GML_NODES + "]\nedge [ source 1 target 2 ]", "line 5"),
        (GML_NODES + "] graph [ node [ id 3 ] ]", "more than one graph"),
        (GML_NODES + "edge [ source 1 target 2 weight [ a 1 ] ] ]", "weight of an edge is a list"),
        ("%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 2 5\n", "line 3 has more numbers"),
    ],
    ids=lambda value: value[-24:],
)
def test_what_cannot_be_read_is_placed(saved, text, message):
    with pytest.raises(tp.TopologyError, match=message):
        tp.read(saved(text, "graph"))


@pytest.mark.parametrize(
    ("text", "nodes", "message"),
    [
        ("Bern,Thun\nbern,St.\nSt,Thun\n", 5, "'Bern' and 'bern'; 'St.' and 'St'"),
        ("Zoe\u0308,Bo\nZoë,Bo\n", 3, r"Zoe\\u0308.*Zo\\xeb"),
        ('*Vertices 2\n1 "Bern"\n2 "BERN"\n', 2, "'Bern' and 'BERN'"),
        (graphml(edge("a", "z")), 4, r"not declared .* 'z' \(line 2\)"),
        ("".join(f"1 {2 + k % 2} {k * 7 % 11 + 1}\n" for k in range(9)), 3, 'time="column 3" if they are'),
        ("a b\n%b c\nc d\n", 4, "'%b', 'c'.* may be an edge"),
        ("Ann Lee Bo\nBo Cy\nCy Di\nDi Bo\n", 3, "'Lee'.* may be an edge"),
    ],
)
def test_a_doubt_draws_one_warning_at_the_callers_line(saved, text, nodes, message):
    with pytest.warns(UserWarning, match=message) as caught:
        assert len(tp.read(saved(text))) == nodes
    assert [warning.filename for warning in caught] == [__file__]


def test_contacts_are_named_as_the_graph_is(saved):
    path = saved("time,i,j\n20,Jose\u0301,Bo\n40,bo,Jose\u0301\n")
    with pytest.warns(UserWarning, match="'Bo' and 'bo'|'bo' and 'Bo'"):
        contacts, graph = tp.read_contacts(path, 20), tp.read(path)
    assert {*contacts["source"], *contacts["target"]} == set(graph.nodes) == {"José", "Bo", "bo"}
