"""Arrays, workbooks, JSON and archives."""

import bz2
import gzip
import io
import json
import pickle
import zipfile

import networkx as nx
import numpy as np
import openpyxl
import pytest
from scipy import sparse
from scipy.io import savemat

import topologies as tp
from topologies._files import archives

ARCS = np.array([[0, 2, 0], [0, 0, 0.5], [0, 0, 0]])


def written(write, *arguments, **keywords):
    write(file := io.BytesIO(), *arguments, **keywords)
    return file.getvalue()


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()  # its first sheet stays empty
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return written(book.save)


def edges(graph):
    return sorted(graph.to_frame().itertuples(index=False, name=None))


ARRAYS = {
    "npy": written(np.save, ARCS),
    "npy, by columns": written(np.save, np.asfortranarray(ARCS, ">f4")),
    "npz": written(np.savez_compressed, A=ARCS, places=np.ones((3, 2)), settings=np.array([{}])),
    "npz, csr": written(sparse.save_npz, sparse.csr_array(ARCS)),
    "npz, coo": written(sparse.save_npz, sparse.coo_matrix(ARCS)),
    "mat": written(savemat, {"A": ARCS, "n": 3, "title": "three"}, do_compression=True),
    "mat, struct": written(savemat, {"Problem": {"A": sparse.csc_array(ARCS), "id": 7}}),
    "mat, version 4": written(savemat, {"A": ARCS}, format="4"),
}


@pytest.mark.parametrize("name", ARRAYS)
def test_rows_of_an_array_are_sources(saved, name):
    reading = tp.inspect(path := saved(ARRAYS[name], f"graph.{name[:3]}"))
    assert (reading.format, edges(reading.topology)) == (name[:3], [(0, 1, 2), (1, 2, 0.5)])
    assert edges(tp.read(path, name[:3], rows="target")) == [(1, 0, 2), (2, 1, 0.5)]
    with pytest.raises(tp.TopologyError, match="damaged"):
        tp.read(saved(ARRAYS[name][:-9], path.name))


@pytest.mark.parametrize("write", [savemat, lambda file, arrays: np.savez(file, **arrays)])
def test_several_arrays_ask_which(saved, write):
    path = saved(written(write, {"sc": ARCS, "len": 3 * ARCS, "labels": np.array(["a", "bb", "c"])}))
    with pytest.raises(tp.TopologyError, match='weight="sc" or weight="len"'):
        tp.read(path)
    assert edges(tp.read(path, weight="len")) == [("a", "bb", 6), ("bb", "c", 1.5)]
    assert tp.read(path, sheet="sc", weight=None).total_weight == 2
    assert tp.read_numbers(path, sheet="sc").tolist() == ARCS.tolist()


@pytest.mark.parametrize("turn", [np.array, np.transpose])
def test_an_array_of_edges(saved, turn):
    path = saved(written(np.save, turn(list(nx.cycle_graph(6).edges))))
    with pytest.raises(tp.TopologyError, match='format="edgelist"'):
        tp.read(path)
    assert tp.read(path, "edgelist") == tp.ring(6)


def test_matlabs_columns_and_cells_of_names(saved):
    names = np.array([["a"], ["bb"], ["c"]], object)
    assert edges(tp.read(saved(written(savemat, {"CIJ": ARCS, "Names": names})))) == [
        ("a", "bb", 2),
        ("bb", "c", 0.5),
    ]
    assert tp.read_numbers(saved(written(savemat, {"x": [[1.0], [2.0]]}))).tolist() == [[1], [2]]


def test_a_pickle_is_never_loaded(saved, tmp_path):
    class Marking:
        def __reduce__(self):
            return (tmp_path / "mark").touch, ()

    array = np.array([Marking()])
    for content in (pickle.dumps(array), written(np.save, array), written(np.savez, A=array)):
        with pytest.raises(tp.TopologyError, match="code"):
            tp.read(saved(content, "graph.npy"))
    assert not (tmp_path / "mark").exists()


def test_a_sheet_is_read_like_any_table(saved):
    roads = [["Roads"], [], [None, "From", "To", "km", "hours"], [None, "Bern", "Thun, BE", 30.5, 2]]
    assert edges(tp.read(saved(workbook(Roads=roads)))) == [("Bern", "Thun, BE", 30.5)]
    path = saved(workbook(Roads=roads, Links=[[None, "a", "b"], ["a", 0, 0.1], ["b", 0, 0]]))
    with pytest.raises(tp.TopologyError, match='weight="Roads" or weight="Links"'):
        tp.read(path)
    assert edges(tp.read(path, weight="Links")) == [("a", "b", 0.1)]
    assert tp.read(path, sheet="Roads", weight="hours").total_weight == 2
    assert tp.read_contacts(saved(workbook(Log=[[20, 7, 9]])), 5).to_numpy().tolist() == [[7, 9, 15, 20]]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[1, 2], [], [3, None], [4, 5]], "row 3, column 2 is empty"),
        ([[1, 2, "=A1+B1"], [3, 4, "=A2+B2"]], "row 1, column 3 holds a formula"),
        ([[1, 2], [3, "#DIV/0!"]], "row 2, column 2 holds '#DIV/0!'"),
        ([], "no sheet with data"),
    ],
)
def test_a_bad_sheet_is_refused_with_its_cell(saved, rows, message):
    with pytest.raises(tp.TopologyError, match=message):
        tp.read_numbers(saved(workbook(Data=rows)))


def test_a_formula_counts_as_its_result(saved):
    archive = zipfile.ZipFile(io.BytesIO(workbook(Data=[[1, 2, "=A1+B1"]])))
    members = {name: archive.read(name) for name in archive.namelist()}
    sheet = "xl/worksheets/sheet2.xml"
    before, _, after = members[sheet].partition(b"</f>")
    members[sheet] = before + b"</f><v>3</v>" + after[after.index(b"</c>") :]
    assert tp.read_numbers(saved(zipped(members))).tolist() == [[1, 2, 3]]


@pytest.mark.parametrize(
    "graph",
    [
        nx.les_miserables_graph(),
        nx.grid_2d_graph(2, 3),
        nx.MultiDiGraph([(0, 1), (0, 1), (1, 0, {"weight": 3}), (2, 2)]),
        nx.empty_graph(3),
    ],
)
@pytest.mark.parametrize("key", ["edges", "links"])
def test_node_link_data_comes_back(saved, graph, key):
    text = json.dumps(nx.node_link_data(graph)).replace('"links"', '"edges"').replace('"edges"', f'"{key}"')
    assert tp.read(saved(text)) == tp.as_topology(graph)


@pytest.mark.parametrize(
    ("key", "link"),
    [
        ("name", {"source": 0, "target": 1}),
        ("id", {"source": 0, "target": 1}),
        ("name", {"source": "a", "target": "b"}),
    ],
)
def test_other_programs_json(saved, key, link):
    graph = tp.read(
        saved(json.dumps({"nodes": [{key: name} for name in "abc"], "links": [link | {"value": 3}]}))
    )
    assert (len(graph), edges(graph)) == (3, [("a", "b", 3)])


def test_the_virtual_brains_columns_act_on_its_rows(saved):
    members = {
        "brain/weights.txt.bz2": bz2.compress(written(np.savetxt, ARCS)),
        "brain/tract_lengths.txt": written(np.savetxt, np.arange(9).reshape(3, 3)),
        "brain/centres.txt": "rA1 0 0 1\n rA2 0 1 0\nlA1 1 0 0\n",
        "__MACOSX/brain/._weights.txt": "\0",
    }
    reading = tp.inspect(path := saved(zipped(members)))
    assert edges(reading.topology) == [("lA1", "rA2", 0.5), ("rA2", "rA1", 2)]
    assert (reading.lengths.loc["rA2", "rA1"], reading.lengths.loc["lA1", "rA2"]) == (1, 5)
    assert ("lA1", "rA2", 5) in edges(tp.read(path, weight="tract_lengths"))
    assert edges(tp.read(path, rows="source"))[0] == ("rA1", "rA2", 2)
    with pytest.raises(tp.TopologyError, match=r"2 centres, but \(3, 3\) weights"):
        tp.read(saved(zipped(members | {"brain/centres.txt": "a 0 0 1\nb 0 1 0\n"})))


ZEROS = np.zeros((100, 100))


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(ZEROS.tobytes()),
        gzip.compress(ZEROS.tobytes()) + gzip.compress(b"0"),
        zipped({"weights.txt.bz2": bz2.compress(ZEROS.tobytes()), "centres.txt": ""}),
        written(np.savez_compressed, ZEROS),
        written(savemat, {"A": ZEROS}, do_compression=True),
        workbook(Data=ZEROS.tolist()),
    ],
    ids=["gzip", "two gzips", "tvb", "npz", "mat", "xlsx"],
)
def test_an_archive_over_the_limit_is_refused(saved, monkeypatch, content):
    monkeypatch.setattr(archives, "MAX_UNPACKED", 70_000)
    with pytest.raises(tp.TopologyError, match="unpacks to more than"):
        tp.read(saved(content))


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (b"MATLAB 7.3 MAT-file", "g.mat", "MATLAB 7.3 .* '-v7'"),
        (b"\x89HDF\r\n", "g.h5", "HDF5 .* h5py"),
        (b"\xd0\xcf\x11\xe0\xa1", "g.xls", r"\.xls\).* Save it as \.xlsx"),
        (zipped({"edges.csv": "1,2"}), "g.zip", "zip archive of edges.csv.* Unpack"),
        ("// roads\ndigraph G\n{\na -> b\n}\n", "g", "DOT.* Export"),
        (bz2.compress(b"1 2"), "g.bz2", "bzip2.* Unpack"),
        ("c roads\np edge 3 2\ne 1 2\n", "g", "DIMACS"),
        ("1 2 3\n2 3\n", "g.adjlist.gz", "adjacency list.* networkx.read_adjlist"),
        ("<!DOCTYPE html>\n<p>Not found</p>\n", "g.csv", "web page"),
        ('{"elements": {}}', "g", "JSON, but not node-link"),
        ('{"links": [{"source": 1}]}', "g", "edge 1 .* needs"),
        ('{"links": [', "g", "line 1"),
        ('{"links": [{"source": 1, "target": 2, "weight": null}]}', "g", "edge 1 has the weight"),
        ('{"nodes": [{"id": "a"}, {}], "links": []}', "g", "node 2 has no id"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_another_format_is_named_with_a_way_out(saved, content, name, message):
    with pytest.raises(tp.TopologyError, match=message):
        tp.read(saved(content, name))
