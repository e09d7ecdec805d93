"""GraphML and GEXF, which networkx parses."""

import io
import re
import warnings
from collections.abc import Callable
from typing import Any
from xml.etree import ElementTree

from .._errors import TopologyError
from .._keywords import weight_name
from .reading import Options, Result, edges_result, node_labels, weight_note

_GEXF_1_2 = "{http://www.gexf.net/1.2draft}"


def read_graphml(content: bytes, options: Options) -> Result:
    """Read a GraphML file."""
    import networkx as nx

    graph = _parse(nx.read_graphml, content, "graphml", "{http://graphml.graphdrawing.org/xmlns}")
    return _result(graph, options)


def read_gexf(content: bytes, options: Options) -> Result:
    """Read a GEXF file of any version. They agree on nodes and edges, but networkx knows few namespaces."""
    import networkx as nx

    return _result(_parse(nx.read_gexf, content, "gexf", _GEXF_1_2), options)


def _parse(reader: Callable[[Any], Any], content: bytes, tag: str, namespace: str) -> Any:
    """Parse a file, after moving it to the namespace that networkx expects."""
    import networkx as nx

    try:
        content = content.lstrip()
        root = ElementTree.fromstring(content)  # as bytes, since XML declares its own encoding
        if (own_namespace := root.tag.removesuffix(tag)) != namespace:
            for element in root.iter():
                if element.tag.rpartition("}")[0] == own_namespace[:-1]:
                    element.tag = namespace + element.tag.removeprefix(own_namespace)
            content = ElementTree.tostring(root)
        if len(root.findall(f"{namespace}graph")) != 1:
            raise ValueError("it must hold exactly one graph")
        del root  # networkx makes a tree of its own
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # about ports and untyped attributes
            return reader(io.BytesIO(content))
    except (ElementTree.ParseError, nx.NetworkXError, ValueError, LookupError, TypeError) as error:
        if "directed" in str(error).lower():
            fix = "Make all edges directed or all undirected, or export a CSV file with a Type column"
        else:
            fix = "Correct it, or export it again"
        raise TopologyError(f"this {tag} file cannot be read ({str(error).rstrip('.')}). {fix}.") from None


def _result(graph: Any, options: Options) -> Result:
    ids, names = [str(node) for node in graph], None
    if all(re.fullmatch(r"n?\d+(\.0)?", node) for node in ids):  # mere serial numbers
        attributes = {key: None for _, data in graph.nodes(data=True) for key in data}
        named_by = next(
            (key for word in ("name", "label") for key in attributes if key.lower() == word), None
        )
        names = [str(data.get(named_by) or "").strip() for _, data in graph.nodes(data=True)]
    labels, label_note = node_labels(ids, names)
    label = dict(zip(graph, labels, strict=True))
    edges, defaults = list(graph.edges(data=True)), graph.graph.get("edge_default", {})
    name = weight_name({key: None for *_, data in edges for key in data} | defaults, options.weight)
    topology, notes = edges_result(
        [label[source] for source, _, _ in edges],
        [label[target] for _, target, _ in edges],
        [data.get(name, defaults.get(name, 1.0)) for _, _, data in edges],
        options,
        is_arc=graph.is_directed(),
        nodes=labels,
    )
    return topology, [label_note, weight_note(name, options), *notes]
