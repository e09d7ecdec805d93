"""Nodes and edges with attributes, and networkx's two formats that list just those."""

import ast
import json
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from ..._columns.headings import end_columns
from ..._errors import TopologyError
from ..._keywords import Options, weight_name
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
    doubts = []
    if stray and nodes:
        end, number = next(iter(stray.items()))
        doubts = [
            Doubt(
                f"Nodes that are not declared were added: {len(stray):,}, such as {end!r} ({place} {number})."
            )
        ]
    nodes = nodes | {end: {} for end in stray}
    labels, label_note = _labels(nodes)
    label = dict(zip(nodes, labels, strict=True))
    name = weight_name({key: None for edge in edges for key in edge.attributes}, options.weight)
    graph, notes = edges_result(
        [label[edge.source] for edge in edges],
        [label[edge.target] for edge in edges],
        None if name is None else [_weight(edge, str(name), place) for edge in edges],
        options,
        is_arc=is_arc,
        nodes=labels,
    )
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
            written = (
                re.sub(r"np\.\w+\(([^()]*)\)", r"\1", match[3]) if match else ""
            )  # as NumPy 2 prints a number
            attributes = {} if match and len(written) < 3 else dict(ast.literal_eval(written))
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            raise TopologyError(
                f"line {number} must be two names without spaces and then a dict of plain values, "
                "such as a b {'weight': 2}."
            ) from None
        if match:
            edges.append(Edge(match[1], match[2], attributes, number))
    return records_result({}, edges, options, None)


def read_node_link(text: str, options: Options) -> Result:
    """Read the node-link JSON of networkx and D3. networkx's own reader can drop repeated edges."""
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise TopologyError(
            f"this JSON file cannot be read ({error}). Correct it, or export it again."
        ) from None
    keys = [key for key in ("edges", "links") if isinstance(data, dict) and isinstance(data.get(key), list)]
    keys = [key for key in keys if data[key]] or keys[:1]
    if len(keys) != 1 or not isinstance(nodes := data.get("nodes", []), list):
        raise TopologyError(
            'this is JSON, but not node-link data, which has the lists "nodes" and "edges" or "links". '
            "Write it with networkx.node_link_data, or as CSV."
        )
    nodes = [node if isinstance(node, dict) else {"id": node} for node in nodes]
    if 0 < sum(has_id := ["id" in node for node in nodes]) < len(nodes):
        raise TopologyError(f"node {has_id.index(False) + 1} has no id. Give every node one.")
    edges = [_link(link, number, options) for number, link in enumerate(data[keys[0]], 1)]
    ends = {end for edge in edges for end in edge[:2]}
    ids: Sequence[Any] = range(len(nodes))  # D3, and networkx before 2.0, point to a node by its position
    for key in ("id", "name"):
        if all(key in node for node in nodes):
            named = [_hashable(node[key]) for node in nodes]
            if ends <= set(named) or not ends <= set(ids):
                ids = named
            elif key == "id":
                nodes = [node | {"name": node[key]} for node in nodes]
            break
    if not isinstance(is_arc := data.get("directed"), bool | None):
        raise TopologyError(f'"directed" must be true or false, not {is_arc!r}.')
    return records_result(dict(zip(ids, nodes, strict=True)), edges, options, is_arc, "edge")


def _link(link: Any, number: int, options: Options) -> Edge:
    keys = list(link) if isinstance(link, dict) else []
    ends = [options.source or "source", options.target or "target"]
    if not set(ends) <= set(keys) and options.source is None and (named := end_columns(keys)):
        ends = [keys[k] for k in named]
    if any(end not in keys or link[end] is None for end in ends):
        raise TopologyError(
            f"edge {number} is {json.dumps(link)[:80]}, but needs a {ends[0]!r} and a {ends[1]!r}. "
            "If the ends have other keys, name them with source= and target=."
        )
    return Edge(_hashable(link[ends[0]]), _hashable(link[ends[1]]), link, number)


def _hashable(node: Any) -> Any:
    """Return a node's id. JSON has a list for a tuple, and D3 may put the whole node at an edge's end."""
    if isinstance(node, dict):
        return _hashable(node.get("id", node.get("name", str(node))))
    return tuple(map(_hashable, node)) if isinstance(node, list) else node
