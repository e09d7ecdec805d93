import gzip

import networkx as nx
import pandas as pd
import pytest

import topologies as tp


def edges(graph):
    return sorted(graph.to_frame().itertuples(index=False, name=None))


NAMED = [("NA", "Zoë Ray", 0.5), ("Zoë Ray", "Bo", 2.0)]
SAME_EDGES = {
    "header": "Source,Target,Weight\nNA,Zoë Ray,0.5\nZoë Ray,Bo,2\n",
    "no header": "NA,Zoë Ray,0.5\nZoë Ray,Bo,2\n",
    "unknown header": "who,whom,letters\nNA,Zoë Ray,0.5\nZoë Ray,Bo,2\n",
    "tabs": "FROM\tTO\tVALUE\r\nNA\tZoë Ray\t0.5\r\nZoë Ray\tBo\t2",
    "spaces": 'NA "Zoë Ray" 0.5\n"Zoë Ray"   Bo 2\n',
    "spreadsheet": "Friends;;\n;;\nsource ;target ;weight \n NA ;Zoë Ray;0,5\n;;\nZoë Ray;Bo;2\n;;\n",
    "any order": "Id,Weight,Target,Source\n1,0.5,Zoë Ray,NA\n2,2,Bo,Zoë Ray\n",
    "Gephi": "Source,Target,Type,Id,Label,Weight\nNA,Zoë Ray,Undirected,0,,0.5\nZoë Ray,Bo,Undirected,1,,2\n",
    "both ways": "NA,Zoë Ray,0.5\nZoë Ray,Bo,2\nBo,Zoë Ray,2\n",
    "repeats": "NA,Zoë Ray,0.5\nZoë Ray,Bo,1.5\nZoë Ray,Bo,0.5\n",
    "separate accent": "NA,Zoe\u0308 Ray,0.5\nZoe\u0308 Ray,Bo,2\n",
    "commented header": "# weight,source,target\n0.5,NA,Zoë Ray\n2,Zoë Ray,Bo\n",
    "pandas": pd.DataFrame(NAMED).to_csv(),
    "pandas with names": pd.DataFrame(NAMED, columns=["a", "b", "n"]).to_csv(),
    "matrix": ",NA,Zoë Ray,Bo\nNA,0,0.5,0\nZoë Ray,0.5,0,2\nBo,0,2,0\n",
    "matrix, any order": "People;Bo;NA;Zoë Ray\nNA;0;0;0,5\nZoë Ray;2;0,5;0\nBo;0;0;2\n",
    "matrix, another case": ",na,ZOË RAY,bo\nNA,0,0.5,0\nZoë Ray,0.5,0,2\nBo,0,2,0\n",
    "line break in a remark": 'Source,Target,Remark,Weight\nNA,Zoë Ray,"x\ny",0.5\nZoë Ray,Bo,,2\n',
    "matrix from R": '"NA" "Zoë Ray" "Bo"\n"NA" 0 0.5 0\n"Zoë Ray" 0.5 0 2\n"Bo" 0 2 0\n',
    "edges from R": '"from" "to" "weight"\n"1" "NA" "Zoë Ray" 0.5\n"2" "Zoë Ray" "Bo" 2\n',
    "matrix, header only": "NA,Zoë Ray,Bo\n0,0.5,0\n0.5,0,2\n0,2,0\n",
}


@pytest.mark.parametrize("text", SAME_EDGES.values(), ids=SAME_EDGES)
def test_a_graph_reads_the_same_however_it_was_saved(saved, text):
    graph = tp.read(saved(text))
    assert (edges(graph), graph.directed) == (NAMED, False)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings_and_gzip(saved, encoding):
    content = SAME_EDGES["header"].encode(encoding)
    assert edges(tp.read(saved(content))) == NAMED
    assert edges(tp.as_topology(saved(gzip.compress(content), "data.csv.gz"))) == NAMED


@pytest.mark.parametrize(
    ("text", "nodes"),
    [
        ("1 2\n2 3\n", [1, 2, 3]),
        ("30\t4\n4 100\n100 \t30\n", [4, 30, 100]),
        ("1.0e+00 2.0e+00 0.5\n2.0e+00 3.0e+00 0.5\n", [1, 2, 3]),
        ("1,2\n\n#7,8\n2,9007199254740993\n", [1, 2, 9007199254740993]),
        ("gene1,gene2\n5,6\n", [5, 6]),
        ("Node A,Node B\nx,y\n", ["x", "y"]),
        ("node1,node2\nnode3,node4\n", ["node1", "node2", "node3", "node4"]),
        ("u v\nv w\n", ["u", "v", "w"]),
        ("source,a\na,target\n", ["source", "a", "target"]),
        ("# tags\n#a,#b\nc,#a\n", ["#a", "#b", "c"]),
        ("1,x\n2,1\n2,x\n", ["1", "x", "2"]),
        ("True,False\n", ["True", "False"]),
        ("source,target\n1.1,1.10\n", ["1.1", "1.10"]),
        ("% bip unweighted\n1 1\n2 1\n", ["left 1", "right 1", "left 2"]),
        (",i,j,k\ni,0,1,0\nj,1,0,1\nk,0,1,0\n", ["i", "j", "k"]),
        (",V1,V2,V3,V4\n" + "".join(f"{k},1,1,1,1\n" for k in range(1, 5)), [1, 2, 3, 4]),
        (",30,4\n30,0,1\n4,1,0\n", [4, 30]),
    ],
)
def test_ids_are_labels(saved, text, nodes):
    assert list(tp.read(saved(text)).nodes) == nodes


def test_a_name_far_below_many_numbers(saved):
    graph = tp.read(saved("1,2\n" * 300_000 + "2,x\n"))
    assert edges(graph) == [("1", "2", 300_000), ("2", "x", 1)]


@pytest.mark.parametrize(
    ("text", "directed", "expected"),
    [
        ("% asym posweighted\n% 2 2 2\n1 2 3 99\n2 1 4 99\n", True, [(1, 2, 3), (2, 1, 4)]),
        ("% sym unweighted\n1 2\n2 3\n", False, [(1, 2, 1), (2, 3, 1)]),
        ("# Directed graph: x\n# FromNodeId\tToNodeId\n1\t2\n3\t2\n", True, [(1, 2, 1), (3, 2, 1)]),
        ("# Directed graph: x\n1\t2\n2\t1\n2\t2\n", False, [(1, 2, 1), (2, 2, 1)]),
        ("Source,Target,Type\n2,1,Directed\n", True, [(2, 1, 1)]),
        ("Source,Target,Type\n1,2,Directed\n2,3,undirected\n", True, [(1, 2, 1), (2, 3, 1), (3, 2, 1)]),
        ("Source,Target,Type\n2,1,friend\n", False, [(1, 2, 1)]),
        ("0,0.5\n0,0\n", True, [(0, 1, 0.5)]),
        ("0 1 0 0\n1 0 0 0\n0 0 0 2\n0 0 2 0\n", False, [(0, 1, 1), (2, 3, 2)]),
    ],
)
def test_direction(saved, text, directed, expected):
    graph = tp.read(saved(text))
    assert (graph.directed, edges(graph)) == (directed, expected)


def test_keywords(saved):
    path = saved("source,target,km,hours\n2,1,30,2\n")
    assert edges(tp.read(path)) == [(1, 2, 30)]
    assert edges(tp.read(path, weight="Hours", directed=True)) == [(2, 1, 2)]
    assert edges(tp.read(path, weight=None)) == [(1, 2, 1)]
    assert edges(tp.read(saved("1 2 30 2\n"), weight="column 4")) == [(1, 2, 2)]
    assert edges(tp.read(saved("0,0.5\n0,0\n"), rows="target")) == [(1, 0, 0.5)]
    for keywords, message in [
        ({"format": "csv"}, "one of"),
        ({"weight": "x"}, "km"),
        ({"rows": "target"}, "matrix"),
    ]:
        with pytest.raises(tp.TopologyError, match=message):
            tp.read(saved("source,target,km\n2,1,30\n"), **keywords)


def test_a_square_table_of_ids_asks_for_the_format(saved):
    text = "0 1 2\n1 2 3\n2 0 1\n"
    with pytest.raises(tp.TopologyError, match='format="edgelist" or format="matrix"'):
        tp.read(saved(text))
    assert tp.read(saved(text), "matrix").total_weight == 12
    assert tp.read(saved(text), "edgelist").total_weight == 6
    assert tp.read(saved(text, "ring.EDGES")).total_weight == 6


def test_networkx_writes_attributes_as_dicts(tmp_path):
    nx.write_edgelist(nx.Graph([(3, 1, {"weight": 0.5, "kind": "a b"}), (1, 2)]), tmp_path / "g")
    assert edges(tp.read(tmp_path / "g")) == [(1, 2, 1), (1, 3, 0.5)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Source,Target\n", "no data"),
        ("a\nb\n", "two columns"),
        ("Source,Weight\na,1\n", "both Source and Target"),
        ("source,target,source\na,b,c\n", "two columns are headed"),
        ("Source,Target\na,b\n,c\n", "row 3, column 1 is empty"),
        ("Source,Target\na,b\nc\n", "row 3, column 2 is empty"),
        ("Source,Target\na,b,1\n", "row 2 ends at column 3"),
        ("Source,Target,Weight\na,b,1\nb,c,\n", "row 3, column 3 is empty"),
        ("Source,Target,Weight\na,b,heavy\n", "row 2, column 3 holds 'heavy'"),
        ("Source,Target,Type\na,b,Directed\nb,c,Mutual\n", "row 3, column 3 holds 'Mutual'"),
        ("a,b,\nb,c,2\nc,d,3\n", "heading or an edge"),
        ("1 2\n2 3 0.5\n3 4\n", "row 2 ends at column 3"),
        ("Ann Bo Ray\nCy Di Ray\n", "row 1, column 3 holds 'Ray'"),
        ("a,b,1\nb,a,2\nc,a,1\n", "directed=True"),
        ("1,2\n2,NA\n3,4\n", "row 2, column 2 holds 'NA'"),
        ("a,b\nb,#REF!\n", "row 2, column 2 holds '#REF!'"),
        ("about 0,0.5,1\n0.5,0,2\n1,3,0\n", "row 1, column 1 holds 'about 0'"),
        ("Source,Target\na,b\nSource,Target\n", "row 3, .* only once"),
        ("i,j,k\n0,1,0\n1,0,1\n0,1,0\n", "format="),
        ("0 1\n1 0\n", "format="),
        ("0,1,2\n0,1,0\n1,0,1\n0,1,0\n", "format="),
        ("0,1,0,1\n1,0,1,0\n0,1,0,1\n", "not square"),
        ("0,0.5,1\n0.5,0,1\n", "must be square"),
        (",a,b\na,0,1\nc,1,0\n", "heading 'c'"),
        (",a,b,c\na,0,1,0\nb,1,0,1\n", "must be square"),
        (",a,b\na,0,\nb,1,0\n", "row 2, column 3 is empty"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(saved, text, message):
    with pytest.raises(tp.TopologyError, match=message):
        tp.read(saved(text))


def test_inspect_says_what_it_made_of_the_file(saved):
    path = saved("Friends\nsource;target;km;lanes\nAnn;Bo;1;2\nAnn;Bo;2;2\nann;Bo;1;4\n")
    with pytest.warns(UserWarning, match="'Ann' and 'ann'"):
        reading = tp.inspect(path)
    assert reading.format == "edgelist"
    for phrase in [
        "semicolons",
        "'Friends'",
        "from 'km'",
        "used: 'lanes'",
        "Undirected",
        "3 listed edges make 2",
    ]:
        assert phrase in " ".join(reading.notes)
    assert "'Ann' and 'ann'" in reading.notes[-1]
