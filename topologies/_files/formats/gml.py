"""GML, which igraph parses."""

import math
import re
import tempfile
import warnings
from collections import Counter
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
    text = (
        re.sub(r"(?<=\d\.)(?=E[-+]\d+$)", "0", text, flags=re.MULTILINE) if ".E" in text else text
    )  # 1.E-09
    text, written_ids = _with_integer_ids(text)
    graph, dropped = _parse(text)
    _check_complete(text, graph)
    ids = _spelled(graph.vs["id"]) if "id" in graph.vs.attributes() else [""] * graph.vcount()
    if not all(ids):
        raise TopologyError(f"node number {ids.index('') + 1} has no id. Give every node one.")
    named_by = next((name for name in ("label", "name") if name in graph.vs.attributes()), None)
    labels, label_note = node_labels(
        [unescaped(written_ids[int(id)]) for id in ids] if written_ids else ids,
        list(map(unescaped, _spelled(graph.vs[named_by]))) if named_by else None,
    )
    name = weight_name([*graph.es.attributes(), *dropped], options.weight)
    # igraph takes either for an edge without a weight.
    if name and (odd := re.search(rf"\b{name}\s*(?:\[|[-+]?nan\b)", text, re.IGNORECASE)):
        raise TopologyError(
            f"the {name} in line {_line(text, odd)} is NaN or a list. "
            "Replace it with a number, or pass weight=None."
        )
    pairs, is_arc = graph.get_edgelist(), graph.is_directed()
    if "directed" in graph.es.attributes():  # as Gephi writes it
        is_arc = np.array(
            [is_arc if _is_absent(flag) else flag not in (0, "0") for flag in graph.es["directed"]]
        )
    topology, notes = edges_result(
        [labels[source] for source, _ in pairs],
        [labels[target] for _, target in pairs],
        None if name is None else [1.0 if _is_absent(value) else value for value in graph.es[name]],
        options,
        is_arc=is_arc,
        nodes=labels,
    )
    return topology, [label_note, weight_note(name, options), *notes]


def _with_integer_ids(text: str) -> tuple[str, list[str]]:
    """Number the ids if some are words, which igraph refuses. Return the text, and each id as written."""
    ids: dict[str, int] = {}

    def numbered(match: re.Match[str]) -> str:
        return match[1] + str(ids.setdefault(match[2].strip('"'), len(ids))) if match[1] else match[0]

    if any(re.search(rf'{key}\s+["A-Za-z]', text) for key in ("id", "source", "target")):
        pattern = rf'{_QUOTED}|\b((?:id|source|target)\s+)("[^"]*"|[^\s\[\]]+)'
        text = re.sub(pattern, numbered, text, flags=re.MULTILINE)
    return text, list(ids)


def _parse(text: str) -> tuple[Any, list[str]]:
    """Return the graph, and the attributes of edges that igraph left out as they hold lists."""
    import igraph

    with (
        tempfile.TemporaryDirectory() as folder,
        warnings.catch_warnings(record=True, action="always") as caught,
    ):
        copy = Path(folder, "graph")  # igraph reads only from a real file
        copy.write_text(text + "\n", encoding="utf-8")
        try:
            with copy.open("rb") as file:
                graph = igraph.Graph.Read_GML(file)
        except igraph.InternalError as error:
            cause = re.sub(r"^Error at \S+ |\.? -- .*", "", str(error))
            raise TopologyError(f"{cause}. Correct the GML file, or export it again.") from None
    return graph, re.findall(r"edge attribute '(\w+)'", " ".join(str(warning.message) for warning in caught))


def _check_complete(text: str, graph: Any) -> None:
    """Refuse what igraph passes over: a second graph, or a node or an edge that is nested or misspelled."""
    expected = {"graph": 1, "node": graph.vcount(), "edge": graph.ecount()}
    has_others = text.count("target") > graph.ecount() or re.search(r"N(?:ode|ODE)\s*\[", text)
    if not has_others and all(len(re.findall(rf"{key}\s*\[", text)) == n for key, n in expected.items()):
        return
    path: list[str] = []
    seen: Counter[str] = Counter()
    for match in re.finditer(
        rf"{_QUOTED}|(\w+)\s*\[|(\])|\b(source|target)\s+\S+\s+(?:source|target)\s", text, re.MULTILINE
    ):
        if match[2]:
            path.pop()
        elif match[1]:
            path.append(match[1])
            seen[match[1]] += 1
        if path == ["graph"] and seen["graph"] > 1 and match[1]:
            raise TopologyError("the file holds more than one graph. Save each in a file of its own.")
        kind = "edge" if match[3] else (match[1] or "").lower()
        if kind in ("node", "edge") and path != ["graph", kind]:
            raise TopologyError(
                f"line {_line(text, match)} holds a node or an edge under {' > '.join(path)!r}. "
                "Put it in a 'node' or an 'edge' directly under 'graph'."
            )


def _line(text: str, match: re.Match[str]) -> int:
    return text.count("\n", 0, match.start()) + 1


def _is_absent(value: Any) -> bool:
    return value is None or value == "" or (isinstance(value, float) and math.isnan(value))


def _spelled(values: list[Any]) -> list[str]:
    """Return ids or names as text. igraph gives every number as a float."""
    return [
        "" if _is_absent(v) else v.strip() if isinstance(v, str) else str(v).removesuffix(".0")
        for v in values
    ]
