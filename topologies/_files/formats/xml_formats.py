"""GraphML and GEXF. Every element is visited, as networkx passes over nested graphs and some edges."""

from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np

from ..._errors import TopologyError
from ..._keywords import Options
from ..reading import Result
from .records import Edge, records_result

_DEEPEST = 1000  # elements within elements
_LINE = " line"  # no attribute in a file can have this name
_HOLDERS = {"graph", "nodes", "edges"}
_IS_ARC = {"directed": True, "true": True, "1": True} | dict.fromkeys(
    ("undirected", "mutual", "false", "0"), False
)


def read_graphml(content: memoryview, options: Options) -> Result:
    """Read a GraphML file."""
    root = _parse(content, "graphml")
    keys = {key.get("id", ""): key for key in root.iter("key")}
    names = {id: key.get("attr.name", id) for id, key in keys.items()}
    defaults = {
        names[id]: default
        for id, key in keys.items()
        if key.get("for", "all") in ("edge", "all") and (default := key.findtext("default", "").strip())
    }

    def attributes(element: Element) -> dict[Any, Any]:
        found = {}
        for data in element.findall("data"):
            if len(data) and (label := data.findtext(".//NodeLabel")):  # as yEd writes it
                found["label"] = label
            elif data.text and not data.text.isspace():
                found[names.get(key := data.get("key", ""), key)] = data.text.strip()
        return found

    return _result(root, options, ("edgedefault", "directed"), attributes, defaults)


def read_gexf(content: memoryview, options: Options) -> Result:
    """Read a GEXF file of any version. An edge counts once, whenever it is present."""
    root = _parse(content, "gexf")
    titles, defaults = {}, {}
    for group in root.iter("attributes"):
        for declared in group:
            title = titles[group.get("class"), declared.get("id")] = declared.get("title", declared.get("id"))
            if group.get("class") == "edge" and (default := declared.findtext("default", "").strip()):
                defaults[title] = default

    def attributes(element: Element) -> dict[Any, Any]:
        found: dict[Any, Any] = {}
        for given in (given for group in element.findall("attvalues") for given in group):
            key, value = given.get("for", given.get("id", "")), given.get("value")
            title = titles.get((element.tag, key), key)
            # Values that change in time are no one number.
            found[title] = value if found.get(title, value) == value else f"{found[title]}, {value}"
        return found

    return _result(root, options, ("defaultedgetype", "type"), attributes, defaults)


def _parse(content: memoryview, tag: str) -> Element:
    """Return the tree, with line numbers, and without the namespaces that differ between versions."""
    builder, parser, depth = TreeBuilder(), expat.ParserCreate(), 0
    stripped = bytes(content).lstrip()  # as bytes, since XML declares its own encoding
    skipped = bytes(content[: len(content) - len(stripped)]).count(b"\n")

    def start(name: str, attributes: dict[str, Any]) -> None:
        nonlocal depth
        attributes[_LINE] = line = parser.CurrentLineNumber + skipped
        if (depth := depth + 1) > _DEEPEST:
            raise TopologyError(f"line {line} is nested over {_DEEPEST:,} deep. Export the graph flat.")
        builder.start(name.rpartition(":")[2], attributes)

    def end(name: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(name.rpartition(":")[2])

    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = (
        start,
        end,
        builder.data,
    )
    try:
        parser.Parse(stripped, True)
    except TopologyError:
        raise
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise TopologyError(
            f"this {tag} file cannot be read ({error}). Correct it, or export it again."
        ) from None
    root = builder.close()
    if root.tag != tag or len(root.findall("graph")) != 1:
        raise TopologyError(f"a {tag} file must hold exactly one graph. Save each in a file of its own.")
    return root


def _members(root: Element, default_key: str) -> Iterator[tuple[Element, bool]]:
    """Yield each node and edge at any depth, in the file's order, with the default direction around it."""
    stack = [(element, root, False) for element in reversed(root)]
    while stack:
        element, parent, is_arc = stack.pop()
        tag, inner = element.tag, list(element)
        if tag in ("node", "edge"):
            yield element, is_arc
            inner = [child for child in inner if child.tag in (*_HOLDERS, "node", "edge", "locator")]
        elif tag in _HOLDERS:
            is_arc = _is_arc(element, default_key, is_arc)
        elif tag in ("hyperedge", "locator") or (
            parent is not root and tag != "key" and {"id", "source", "target"} & {*element.attrib}
        ):
            raise TopologyError(
                f"line {element.get(_LINE)} holds <{tag}>, which is neither a node nor an edge between two. "
                "Correct it, or replace it by plain nodes and edges."
            )
        else:
            continue
        stack += [(child, element, is_arc) for child in reversed(inner)]


def _is_arc(element: Element, key: str, default: bool) -> bool:
    if (word := element.get(key)) is None:
        return default
    if word.strip().lower() not in _IS_ARC:
        raise TopologyError(
            f'line {element.get(_LINE)} has {key}="{word}", which is no direction. Correct it.'
        )
    return _IS_ARC[word.strip().lower()]


def _result(
    root: Element, options: Options, direction_keys: tuple[str, str], attributes: Any, defaults: Any
) -> Result:
    nodes: dict[Any, Any] = {}
    edges, arcs = [], []
    for element, default in _members(root, direction_keys[0]):
        own: dict[str, Any] = dict(element.attrib)
        line = own.pop(_LINE)
        try:
            if element.tag == "node":
                nodes[own["id"]] = nodes.get(own["id"], {}) | attributes(element) | own
            else:
                ends = own.pop("source"), own.pop("target")
                edges.append(Edge(*ends, defaults | attributes(element) | own, line))
                arcs.append(_is_arc(element, direction_keys[1], default))
        except KeyError as key:
            raise TopologyError(f"the {element.tag} in line {line} has no {key}. Add it.") from None
    is_arc = np.array(arcs) if edges else _is_arc(root.findall("graph")[0], direction_keys[0], False)
    return records_result(nodes, edges, options, is_arc)
