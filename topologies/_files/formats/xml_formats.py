"""GraphML and GEXF. Every element is visited, as networkx passes over nested graphs and some edges."""

from collections.abc import Callable, Iterator
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np

from ..._errors import TopologyError
from ..._keywords import Options
from ..archives import parsing
from ..reading import Result
from .records import Edge, records_result

_DEEPEST = 200  # elements within elements
_LINE = " line"  # no attribute in a file can have this name
_ARC, _NO_ARC = ("directed", "true", "1"), ("undirected", "mutual", "false", "0")


def read_graphml(content: bytes, options: Options) -> Result:
    """Read a GraphML file."""
    root = _parse(content, "graphml")
    names = {key.get("id"): key.get("attr.name", key.get("id")) for key in root.iter("key")}
    of_edges = [key for key in root.iter("key") if key.get("for", "all") in ("edge", "all")]
    defaults = {names[key.get("id")]: key.findtext("default") for key in of_edges}

    def attributes(element: Element) -> Iterator[tuple[Any, Any]]:
        for data in element.findall("data"):
            if len(data):  # as yEd writes it
                yield "label", data.findtext(".//NodeLabel")
            else:
                yield names.get(data.get("key"), data.get("key", "")), data.text

    return _result(root, options, ("edgedefault", "directed"), attributes, defaults)


def read_gexf(content: bytes, options: Options) -> Result:
    """Read a GEXF file of any version. An edge counts once, whenever it is present."""
    root = _parse(content, "gexf")
    keys = [(group.get("class"), key) for group in root.iter("attributes") for key in group]
    names = {(kind, key.get("id")): key.get("title", key.get("id")) for kind, key in keys}
    defaults = {names[kind, key.get("id")]: key.findtext("default") for kind, key in keys if kind == "edge"}

    def attributes(element: Element) -> Iterator[tuple[Any, Any]]:
        for given in (given for group in element.findall("attvalues") for given in group):
            key = given.get("for", given.get("id", ""))
            yield names.get((element.tag, key), key), given.get("value")

    return _result(root, options, ("defaultedgetype", "type"), attributes, defaults)


def _parse(content: bytes, tag: str) -> Element:
    """Return the tree, with line numbers, and without the namespaces that differ between versions."""
    builder, parser = TreeBuilder(), expat.ParserCreate()
    stripped = content.lstrip()  # as bytes, since XML declares its own encoding
    skipped = content.count(b"\n", 0, len(content) - len(stripped))
    parser.StartElementHandler = lambda name, given: builder.start(
        name.rpartition(":")[2], given | {_LINE: parser.CurrentLineNumber + skipped}
    )
    parser.EndElementHandler = lambda name: builder.end(name.rpartition(":")[2])
    parser.CharacterDataHandler = builder.data
    with parsing(f"{tag} file"):
        parser.Parse(stripped, True)
    if (root := builder.close()).tag != tag or len(root.findall("graph")) != 1:
        raise TopologyError(f"a {tag} file must hold exactly one graph. Save each in a file of its own.")
    return root


def _members(parent: Element, key: str, is_arc: bool, depth: int = 0) -> Iterator[tuple[Element, bool]]:
    """Yield each node and edge at any depth, with the default direction around it."""
    if depth > _DEEPEST:
        raise TopologyError(f"line {parent.get(_LINE)} is nested over {_DEEPEST} deep. Export it flat.")
    is_arc = _is_arc(parent, key, is_arc)
    for element in parent:
        tag = element.tag
        if tag in ("node", "edge"):
            yield element, is_arc
        if tag in ("node", "edge", "nodes", "edges", "graph"):
            yield from _members(element, key, is_arc, depth + 1) if len(element) else ()
        elif tag not in ("key", "data") and (
            tag in ("hyperedge", "locator")
            or {"id", "source"} & {*element.attrib}
            or [*element.iter("node"), *element.iter("edge")]
        ):
            raise TopologyError(
                f"line {element.get(_LINE)} holds <{tag}>, which is neither a node nor an edge between two. "
                "Correct it, or replace it by plain nodes and edges."
            )


def _is_arc(element: Element, key: str, default: bool) -> bool:
    if (word := element.get(key)) is not None and word.strip().lower() not in _ARC + _NO_ARC:
        raise TopologyError(f'line {element.get(_LINE)} has {key}="{word}". Make it directed or undirected.')
    return default if word is None else word.strip().lower() in _ARC


def _result(
    root: Element, options: Options, keys: tuple[str, str], attributes: Callable[..., Any], defaults: Any
) -> Result:
    nodes: dict[Any, Any] = {}
    edges, arcs = [], []
    defaults = {name: value for name, value in defaults.items() if value and value.strip()}
    for element, default in _members(root, keys[0], False):
        found: dict[str, Any] = {}
        for name, value in attributes(element):
            if value and (value := value.strip()):  # values that change in time are no one number
                found[name] = value if found.get(name, value) == value else f"{found[name]}, {value}"
        found |= element.attrib
        line = found.pop(_LINE)
        try:
            if element.tag == "node":
                nodes.setdefault(element.attrib["id"], {}).update(found)
            else:
                edges.append(Edge(element.attrib["source"], element.attrib["target"], defaults | found, line))
                arcs.append(_is_arc(element, keys[1], default))
        except KeyError as key:
            raise TopologyError(f"the {element.tag} in line {line} has no {key}. Add it.") from None
    is_arc = np.array(arcs) if edges else _is_arc(root.findall("graph")[0], keys[0], False)
    return records_result(nodes, edges, options, is_arc)
