"""Nodes and edges with attributes, and networkx's two formats that list just those."""

import ast
import json
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ..._errors import TopologyError
from ..._keywords import Options, weight_name
from ..archives import parsing
from ..names import Doubt, node_labels
from ..reading import Result, edges_result, weight_note

ATTRIBUTE_LINE = re.compile(r"^[ \t]*(\S+)\s+(\S+)\s+(\{(?:['\"].*)?\})[ \t]*$", re.MULTILINE)


class Edge(NamedTuple):
    """An edge between ids, and its line in the file or else its number."""

    source: Any
    target: Any
    attributes: Mapping[str, Any]
    place: int


def records_result(
    nodes: dict[Any, Mapping[str, Any]],
    edges: Sequence[Edge],
    options: Options,
    is_arc: bool | np.ndarray | None,
    place: str = "line",
) -> Result:
    """Apply the rules to the attributes of nodes, by id, and to edges."""
    stray = {end: edge.place for edge in edges for end in edge[:2] if end not in nodes}
    doubts = [
        Doubt(f"Nodes that are not declared were added: {len(stray):,}, such as {end!r} ({place} {number}).")
        for end, number in list(stray.items())[: bool(nodes)]
    ]
    nodes = nodes | {end: {} for end in stray}
    labels, label_note = _labels(nodes)
    label = dict(zip(nodes, labels, strict=True))
    name = weight_name({key: None for edge in edges for key in edge.attributes}, options.weight)
    weights = None if name is None else [_weight(edge, str(name), place) for edge in edges]
    sources, targets = ([label[edge[k]] for edge in edges] for k in (0, 1))
    graph, notes = edges_result(sources, targets, weights, options, is_arc=is_arc, nodes=labels)
    return graph, [label_note, weight_note(name, options), *notes, *doubts]


def _labels(nodes: dict[Any, Mapping[str, Any]]) -> tuple[list[Any], str]:
    ids, names = [str(node) for node in nodes], None
    if not all(isinstance(node, str | int) for node in nodes) or len(set(ids)) < len(ids):
        return list(nodes), "Nodes are labelled by their ids."
    if all(re.fullmatch(r"n?\d+(\.0)?", node) for node in ids):  # mere serial numbers
        keys = {key: None for attributes in nodes.values() for key in attributes}
        named_by = next((key for word in ("name", "label") for key in keys if key.lower() == word), "")
        names = ["" if (name := a.get(named_by)) is None else str(name).strip() for a in nodes.values()]
    return node_labels(ids, names)


def _weight(edge: Edge, name: str, place: str) -> float:
    value = edge.attributes.get(name, 1)
    with suppress(TypeError, ValueError, OverflowError):
        if math.isfinite(weight := float({"true": 1, "false": 0}.get(str(value).lower(), value))):
            return weight
    raise TopologyError(
        f"{place} {edge.place} has the {name} {str(value)[:40]!r}, but needs one finite number. "
        "Correct it, or pass weight=None."
    )


def read_attribute_list(text: str, options: Options) -> Result:
    """Read networkx's default edge list. Its own reader passes over short lines, and cuts names at a #."""
    edges = []
    for number, line in enumerate(text.split("\n"), 1):
        # Those commented out aside, a line that starts with # is an edge of a node such as #tag.
        match = ATTRIBUTE_LINE.match(line) or re.fullmatch(r"\s*([^#\s]\S*)\s+(\S+)()\s*", line)
        if not match and re.match(r"\s*(#|$)", line):
            continue
        try:
            source, target, written = match.groups() if match else ()
            written = re.sub(r"np\.\w+\(([^()]*)\)", r"\1", written)  # as NumPy 2 prints a number
            edges.append(Edge(source, target, dict(ast.literal_eval(written)) if written[2:] else {}, number))
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            raise TopologyError(
                f"line {number} must be two names without spaces and then a dict of plain values, "
                "such as a b {'weight': 2}."
            ) from None
    return records_result({}, edges, options, None)


def read_node_link(text: str, options: Options) -> Result:
    """Read the node-link JSON of networkx and D3."""
    import networkx as nx

    with parsing("JSON file"):
        data = json.loads(text)
    data = data if isinstance(data, dict) else {}
    nodes = data.get("nodes", [])
    links: Any = data.get("edges") or data.get("links", data.get("edges"))
    if {type(nodes), type(links)} != {list} or (data.get("edges") and data.get("links")):
        raise TopologyError(
            'this is JSON, but not node-link data, which has the lists "nodes" and "edges" or "links". '
            "Write it with networkx.node_link_data, or as CSV."
        )
    ends = {"source": options.source or "source", "target": options.target or "target"}
    for number, link in enumerate(links, 1):
        if not isinstance(link, dict) or None in map(link.get, ends.values()):
            raise TopologyError(
                f"edge {number} is {json.dumps(link)[:80]}, but needs a source and a target. "
                "If they have other keys, name those with source= and target=."
            )
        link["key"] = number  # or else networkx would keep only one of a pair's edges
    if not isinstance(is_arc := data.get("directed"), bool | None):
        raise TopologyError(f'"directed" must be true or false, not {is_arc!r}.')
    with parsing("node-link data"):
        nodes = _with_ids(nodes, {str(link[key]) for link in links for key in ends.values()})
        graph = nx.node_link_graph({"nodes": nodes, "edges": links}, directed=True, edges="edges", **ends)
    edges = [Edge(a, b, found, number) for a, b, number, found in graph.edges(keys=True, data=True)]
    declared = islice(graph.nodes(data=True), len({str(node["id"]) for node in nodes}))  # they come first
    return records_result(dict(declared), edges, options, is_arc, "edge")


def _with_ids(nodes: list[Any], ends: set[str]) -> list[dict[str, Any]]:
    """Give each node the id that the edges use. D3, and networkx before 2.0, use its position."""
    nodes = [node if isinstance(node, dict) else {"id": node} for node in nodes]
    key = "id" if any("id" in node for node in nodes) else "name"
    if 0 < sum(has_key := [key in node for node in nodes]) < len(nodes) and key == "id":
        raise TopologyError(f"node {has_key.index(False) + 1} has no id. Give every node one.")
    are_positions = ends <= set(map(str, range(len(nodes))))
    if all(has_key) and (ends <= {str(node[key]) for node in nodes} or not are_positions):
        return [node | {"id": node[key]} for node in nodes]
    return [{"name": node.get("id")} | node | {"id": k} for k, node in enumerate(nodes)]
