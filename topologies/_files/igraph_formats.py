"""GML and Pajek, which igraph parses."""

import html
import math
import re
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from .._checks import node_count
from .._errors import TopologyError
from .._keywords import weight_name
from .reading import Options, Result, edges_result, matrix_result, node_labels, weight_note

Lines = dict[int, str]  # by their number in the file

_EDGE_SECTIONS = ("arcs", "edges", "arcslist", "edgeslist", "matrix")
_OTHER_SECTIONS = ("network", "vertices", "partition", "vector", "permutation", "cluster", "hierarchy")


def read_gml(text: str, options: Options) -> Result:
    """Read a GML file."""
    if len(re.findall(r"^graph\s*\[", text, re.MULTILINE)) > 1:
        raise TopologyError("the file holds more than one graph. Save each in a file of its own.")
    text = re.sub(
        r"(?<=\d\.)(?=E[-+]\d+$)", "0", text, flags=re.MULTILINE
    )  # igraph rejects networkx's 1.E-09
    graph = _parse("GML", dict(enumerate(text.split("\n"), 1)))
    named_by = next((name for name in ("label", "name") if name in graph.vs.attributes()), None)
    ids = _spelled(graph.vs["id"]) if "id" in graph.vs.attributes() else [""] * graph.vcount()
    if not all(ids):
        raise TopologyError(f"node number {ids.index('') + 1} has no id. Give every node one.")
    # igraph leaves entities such as &#233; as they are, and networkx writes every accent that way.
    names = named_by and [html.unescape(name) for name in _spelled(graph.vs[named_by])]
    labels, label_note = node_labels(ids, names or None)
    name = weight_name(graph.es.attributes(), options.weight)
    if name and re.search(rf"\b{name}\s+[-+]?nan\b", text, re.IGNORECASE):  # igraph marks absent ones so too
        raise TopologyError(f"an edge's {name} is NaN. Replace it with a number, or pass weight=None.")
    topology, notes = edges_result(
        *_edges(graph, labels, name), options, is_arc=graph.is_directed(), nodes=labels
    )
    return topology, [label_note, weight_note(name, options), *notes]


def read_pajek(text: str, options: Options) -> Result:
    """Read a Pajek file one section at a time, as igraph would give every edge the last one's direction."""
    graphs = _pajek_graphs(text)
    vertices = graphs[0][1].vs
    named_by = next((name for name in ("name", "id") if name in vertices.attributes()), None)  # by version
    names = _spelled(vertices[named_by]) if named_by else None
    labels, label_note = node_labels([str(k) for k in range(1, len(vertices) + 1)], names)
    if [(kind, graph.is_directed()) for kind, graph in graphs] == [("matrix", True)]:
        matrix = graphs[0][1].get_adjacency_sparse("weight" if graphs[0][1].ecount() else None)
        topology, notes = matrix_result(matrix, labels, options)
        return topology, [label_note, *notes]
    name = weight_name([name for _, graph in graphs for name in graph.es.attributes()], options.weight)
    parts = [_edges(graph, labels, name) for _, graph in graphs]
    sources, targets, weights = ([item for part in parts for item in part[k]] for k in range(3))
    is_arc = np.repeat([graph.is_directed() for _, graph in graphs], [graph.ecount() for _, graph in graphs])
    topology, notes = edges_result(sources, targets, weights, options, is_arc=is_arc, nodes=labels)
    return topology, [label_note, weight_note(name, options), *notes]


def _pajek_sections(text: str) -> list[tuple[str, Lines]]:
    """Split a file at its * lines. Blank lines and comments go, as igraph stops at the first blank one."""
    sections: list[tuple[str, Lines]] = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith("*"):
            kind = re.split(r"[\s:]", line[1:].lower())[0]
            # igraph stumbles on a relation's name, as in '*Arcs :1 "likes"'.
            sections.append((kind, {number: f"*{kind}" if kind in _EDGE_SECTIONS else line}))
        elif line and not line.startswith("%") and sections:
            sections[-1][1][number] = line
    return sections


def _pajek_graphs(text: str) -> list[tuple[str, Any]]:
    """Return each section of edges as a graph of its own, with its kind."""
    sections = _pajek_sections(text)
    kinds = [kind for kind, _ in sections]
    vertices = sections[kinds.index("vertices")][1] if "vertices" in kinds else {0: ""}
    declared = re.match(r"\S+\s+(\d{1,30})(\s+\d)?", vertices[min(vertices)])
    if declared is None:
        raise TopologyError("a Pajek file needs a line such as '*Vertices 12' that counts its nodes.")
    size = node_count(int(declared[1]), name="the declared number of nodes")
    graphs = []
    for position, (kind, lines) in enumerate(sections):
        if kind not in _EDGE_SECTIONS:
            if kind not in _OTHER_SECTIONS:
                raise TopologyError(f"line {min(lines)} opens the unknown section *{kind}. Correct its name.")
            continue
        if kinds[:position].count("vertices") != 1:
            raise TopologyError("a file may hold one network, with *Vertices first. Split or reorder it.")
        if kind == "matrix" and not declared[2] and len(" ".join(lines.values()).split()) != 1 + size * size:
            raise TopologyError(f"the *Matrix must have {size} rows of {size} numbers. Complete it.")
        if len(lines) > 1:
            graphs.append((kind, _parse("Pajek", vertices | lines)))
    return graphs or [("edges", _parse("Pajek", vertices))]


def _parse(format_name: str, lines: Lines) -> Any:
    import igraph

    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # about drawing attributes and entities
        copy = Path(folder, "graph")  # igraph reads only from a real file
        copy.write_text("\n".join([*lines.values(), ""]), encoding="utf-8")
        try:
            with copy.open("rb") as file:
                return getattr(igraph.Graph, f"Read_{format_name}")(file)
        except igraph.InternalError as error:
            numbers = list(lines)
            cause = re.sub(r"^Error at \S+ |\.? -- .*", "", str(error))
            cause = re.sub(r"(?<=line )\d+", lambda m: str(numbers[min(int(m[0]), len(numbers)) - 1]), cause)
            raise TopologyError(f"{cause}. Correct the {format_name} file, or export it again.") from None


def _is_absent(value: Any) -> bool:
    return value is None or value == "" or (isinstance(value, float) and math.isnan(value))


def _spelled(values: list[Any]) -> list[str]:
    """Return ids or names as text. igraph gives every number as a float."""
    return [
        "" if _is_absent(v) else v.strip() if isinstance(v, str) else str(v).removesuffix(".0")
        for v in values
    ]


def _edges(graph: Any, labels: list[Any], weight: Any) -> tuple[list[Any], list[Any], list[Any]]:
    pairs = graph.get_edgelist()
    weights = graph.es[weight] if weight in graph.es.attributes() else [None] * len(pairs)
    return (
        [labels[source] for source, _ in pairs],
        [labels[target] for _, target in pairs],
        [1.0 if _is_absent(value) else value for value in weights],
    )
