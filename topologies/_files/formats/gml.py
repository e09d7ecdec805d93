"""GML, which igraph parses."""

import re
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from ..._errors import TopologyError
from ..._keywords import Options, weight_name
from ..names import node_labels
from ..reading import Result, edges_result, weight_note
from ..text import unescaped

_QUOTED = r'"[^"]*"|^#.*'  # matched first, so that nothing is found inside it


def read_gml(text: str, options: Options) -> Result:
    """Read a GML file."""
    text, written_ids = _standard(text)
    graph, lists = _parse(text)
    _check_complete(text, graph)
    ids, names = _spelled(graph.vs, "id"), _spelled(graph.vs, "label", "name")
    if not all(ids):
        raise TopologyError(f"node number {ids.index('') + 1} has no id. Give every node one.")
    labels, label_note = node_labels([written_ids[int(id)] for id in ids] if written_ids else ids, names)
    if (name := weight_name([*graph.es.attributes(), *lists], options.weight)) in lists:
        raise TopologyError(
            f"the {name} of an edge is a list. Replace it with a number, or pass weight=None."
        )
    pairs, is_arc = graph.get_edgelist(), graph.is_directed()
    if "directed" in graph.es.attributes():  # as Gephi writes it
        is_arc = np.array([flag != "0" if flag else is_arc for flag in _spelled(graph.es, "directed")])
    sources, targets = ([labels[pair[k]] for pair in pairs] for k in (0, 1))
    weights = None if name is None else [1.0 if _is_absent(value) else value for value in graph.es[name]]
    topology, notes = edges_result(sources, targets, weights, options, is_arc=is_arc, nodes=labels)
    return topology, [label_note, weight_note(name, options), *notes]


def _standard(text: str) -> tuple[str, list[str]]:
    """Return the text with words in quotes and numbers as ids, as igraph needs, and each id as written."""
    ids: dict[str, int] = {}

    def respelled(match: re.Match[str]) -> str:
        if match[2] in ("id", "source", "target"):
            return match[1] + str(ids.setdefault(unescaped(match[3].strip('"')), len(ids)))
        return f'{match[1]}"{match[3]}"' if re.match(r"[-+]?[^\W\d]", match[3] or "") else match[0]

    text = re.sub(r"\.E(?<=\d\.E)(?=[-+]\d+\n)", ".0E", text)  # networkx's 1.E-09
    if re.search(r'\b[ \t]+[-+]?[A-Za-z]|id\s+"', re.sub(r'"[^"]*"', '"', text)):
        text = re.sub(rf'{_QUOTED}|\b((\w+)\s+)("[^"]*"|[^\s\[\]]+)', respelled, text, flags=re.MULTILINE)
    return text, list(ids)


def _parse(text: str) -> tuple[Any, list[str]]:
    """Return the graph, and the attributes of edges that igraph left out as they hold lists."""
    import igraph

    with (
        tempfile.TemporaryDirectory() as folder,
        warnings.catch_warnings(record=True, action="always") as said,
    ):
        copy = Path(folder, "graph")  # igraph reads only from a real file
        copy.write_text(text + "\n", encoding="utf-8")
        try:
            with copy.open("rb") as file:
                graph = igraph.Graph.Read_GML(file)
        except igraph.InternalError as error:
            cause = re.sub(r"^Error at \S+ |\.? -- .*", "", str(error))
            raise TopologyError(f"{cause}. Correct the GML file, or export it again.") from None
    return graph, re.findall(r"edge attribute '(\w+)'", " ".join(str(warning.message) for warning in said))


def _check_complete(text: str, graph: Any) -> None:
    """Refuse what igraph passes over: a second graph, or a node or an edge that is nested or misspelled."""
    lower, edges = text.lower(), graph.ecount()
    counts = {r"graph\s*\[": 1, r"node\s*\[": graph.vcount(), r"edge\s*\[": edges, "target": edges}
    if all(len(re.findall(pattern, lower)) == count for pattern, count in counts.items()):
        return
    path: list[str] = []
    graphs = 0
    for match in re.finditer(rf"{_QUOTED}|(\w+)\s*\[|(\])|\b(source)\s+\S+\s+target\s", text, re.MULTILINE):
        path = path[:-1] if match[2] else [*path, match[1]] if match[1] else path
        if (graphs := graphs + (path == [match[1]] == ["graph"])) > 1:
            raise TopologyError("the file holds more than one graph. Save each in a file of its own.")
        kind = "edge" if match[3] else (match[1] or "").lower()
        if kind in ("node", "edge") and path != ["graph", kind]:
            line = text.count("\n", 0, match.start()) + 1
            raise TopologyError(
                f"line {line} holds a node or an edge under {' > '.join(path)!r}. "
                "Put it in a 'node' or an 'edge' directly under 'graph'."
            )


def _is_absent(value: Any) -> bool:
    return value in (None, "") or value != value


def _spelled(items: Any, *names: str) -> list[str]:
    """Return the first of these attributes that there is, as text. igraph gives every number as a float."""
    values = next((items[name] for name in names if name in items.attributes()), [""] * len(items))
    return [
        "" if _is_absent(v) else unescaped(v).strip() if isinstance(v, str) else str(v).removesuffix(".0")
        for v in values
    ]
