"""Pajek's networks and projects. igraph stops at the first line that it does not expect, and only warns."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, product
from typing import NamedTuple, NoReturn

import numpy as np

from ..._checks import node_count
from ..._errors import TopologyError
from ..._keywords import Options, weight_name
from ..names import node_labels
from ..reading import Result, edges_result, matrix_result, weight_note
from ..text import unescaped

_EDGE_SECTIONS = ("arcs", "edges", "arcslist", "edgeslist", "matrix")
_NODE_DATA = ("partition", "vector", "permutation", "cluster", "hierarchy")  # each has a *Vertices of its own
_STYLE = re.compile(
    r"[A-Za-z_]\w* |[\[%]"
)  # a drawing parameter with its value, a time interval or a comment


class _Section(NamedTuple):
    kind: str
    number: int
    heading: str
    lines: dict[int, str]  # by their number in the file


def read_pajek(text: str, options: Options) -> Result:
    """Read the one network in a Pajek file. Its relations, if there are several, add up."""
    vertices, *sections = _network(text)
    if not (declared := re.match(r"\S+\s+(\d{1,30})\s*(\d{0,30})", vertices.heading)):
        _refuse(vertices.number, "must count the nodes, as in '*Vertices 12'")
    size = node_count(int(declared[1]), name="the declared number of nodes")
    first_mode = int(declared[2] or 0) % size
    ids, names = [str(k) for k in range(1, size + 1)], _names(vertices, size)
    labels, label_note = node_labels(ids, names)
    if [section.kind for section in sections] == ["matrix"] and not first_mode:
        graph, notes = matrix_result(_matrix(sections[0], size, size), labels, options)
        return graph, [label_note, *notes]
    counts = Counter(names)
    position = {f'"{name}"': k for k, name in enumerate(names) if counts[name] == 1}
    position |= {id: k for k, id in enumerate(ids)}
    edges: list[tuple[int, int, float]] = []
    arcs: list[bool] = []
    for section in sections:
        if section.kind == "matrix":
            matrix = _matrix(section, first_mode or size, size - first_mode)
            edges += [(i, j + first_mode, matrix[i, j]) for i, j in np.argwhere(matrix).tolist()]
        else:
            edges += _edges(section, position)
        is_arc = not first_mode if section.kind == "matrix" else section.kind.startswith("arcs")
        arcs += [is_arc] * (len(edges) - len(arcs))
    weights = [weight for _, _, weight in edges]
    name = weight_name(["weight"], options.weight)
    name = None if options.weight is ... and weights.count(1) == len(weights) else name
    sources, targets = [labels[edge[0]] for edge in edges], [labels[edge[1]] for edge in edges]
    graph, notes = edges_result(
        sources, targets, weights if name else None, options, is_arc=np.array(arcs), nodes=labels
    )
    return graph, [label_note, weight_note(name, options), *notes]


def _network(text: str) -> list[_Section]:
    """Return the network's vertices, and then its sections of edges that are not empty."""
    sections = [_Section("network", 0, "", {})]  # what stands above the first is a title
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith("*"):
            sections.append(_Section(re.split(r"[\s:]", line[1:].lower())[0], number, line, {}))
        elif line and not line.startswith(("%", "# ")):
            sections[-1].lines[number] = line
    network: list[_Section] = []
    for before, section in pairwise(sections):
        if section.kind in _NODE_DATA or (section.kind == "network" and not (network and section.lines)):
            continue
        if section.kind == "vertices" and before.kind in _NODE_DATA and not before.lines:
            continue
        if section.kind not in ("network", "vertices", *_EDGE_SECTIONS):
            _refuse(section.number, f"opens the unknown section *{section.kind}")
        if section.kind not in (_EDGE_SECTIONS if network else ["vertices"]):
            _refuse(section.number, "is out of place: a file may hold one network, with *Vertices first")
        network += [section] * bool(section.lines or not network)
    if not network:
        raise TopologyError("a Pajek file needs a line such as '*Vertices 12' that counts its nodes.")
    return network


def _names(vertices: _Section, size: int) -> list[str]:
    """Return each vertex's name. Those that are not described have none."""
    names: dict[int, str] = {}
    for number, line in vertices.lines.items():
        match = re.match(r'(\d{1,30})(?:\s+(?:"([^"]*)"|([^"\s]\S*))|$)', line)
        if not match or not 0 < int(match[1]) <= size or int(match[1]) in names:
            _refuse(number, f"must be a new vertex from 1 to {size} and its name, not {line[:40]!r}")
        names[int(match[1])] = unescaped(match[2] or match[3] or "").strip()
    return [names.get(k, "") for k in range(1, size + 1)]


def _edges(section: _Section, position: dict[str, int]) -> Iterator[tuple[int, int, float]]:
    def vertex(word: str) -> int:
        for spelling in (word, word.lstrip("-+0"), f'"{word}"'):
            if spelling in position:
                return position[spelling]
        _refuse(number, f"names the vertex {word[:40]}, which is not declared")

    listed: Counter[tuple[int, int]] = Counter()
    is_list = section.kind.endswith("list")
    for number, line in section.lines.items():
        line = re.sub(r"^\d+\s*:", "", line) if ":" in line else line  # the number of a relation
        words = re.findall(r'"[^"]*"|\S+', line) if '"' in line else line.split()
        if is_list:
            listed.update(product(map(vertex, words[:1]), map(vertex, words[1:])))
        elif len(words) < 2:
            _refuse(number, "needs two vertices")
        else:
            source = position[words[0]] if words[0] in position else vertex(words[0])
            target = position[words[1]] if words[1] in position else vertex(words[1])
            yield source, target, _weight(words[2:], number) if len(words) > 2 else 1.0
    if section.kind == "edgeslist":  # an edge may be named from both of its ends
        listed -= Counter({(b, a): count for (a, b), count in listed.items() if a < b})
    yield from ((source, target, 1.0) for source, target in listed.elements())


def _weight(words: list[str], number: int) -> float:
    """Return the weight among the words that follow an edge's ends."""
    try:
        weight, style = float(words[0]), words[1:]
    except ValueError:
        weight, style = 1.0, words
    if not math.isfinite(weight) or (style and not _STYLE.match(" ".join(style))):
        _refuse(number, f"holds {(style or words)[0][:40]!r}, but needs two vertices and one plain number")
    return weight


def _matrix(section: _Section, rows: int, columns: int) -> np.ndarray:
    entries: list[float] = []
    for number, line in section.lines.items():
        try:
            entries += map(float, line.split())
        except ValueError:
            _refuse(number, "needs plain numbers such as -1234.5")
    if len(entries) != rows * columns:
        _refuse(section.number, f"opens a *Matrix that must have {rows} rows of {columns} numbers")
    return np.reshape(entries, (rows, columns))


def _refuse(number: int, fault: str) -> NoReturn:
    raise TopologyError(f"line {number} {fault}. Correct the Pajek file, or export it again.")
