"""Pajek's networks and projects. igraph would stop at the first line that it does not expect."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple, NoReturn

import numpy as np

from ..._checks import node_count
from ..._edges import real_weights
from ..._errors import TopologyError
from ..._keywords import Options, weight_name
from ..names import node_labels
from ..reading import Result, edges_result, matrix_result, weight_note
from ..text import unescaped

Edge = tuple[int, int, float]  # between positions

_EDGE_SECTIONS = ("arcs", "edges", "arcslist", "edgeslist", "matrix")
_NODE_DATA = ("partition", "vector", "permutation", "cluster", "hierarchy")  # each has a *Vertices of its own
_WORD = re.compile(r'"[^"]*"|\S+')
_STYLE = re.compile(r"[A-Za-z_]\w*|\[.*|%.*")  # a drawing parameter, a time interval or a comment


class _Section(NamedTuple):
    kind: str
    number: int
    heading: str
    lines: dict[int, str]  # by their number in the file


def read_pajek(text: str, options: Options) -> Result:
    """Read the one network in a Pajek file. Its relations, if there are several, add up."""
    vertices, sections = _network(text)
    declared = re.match(r"\S+\s+(\d{1,30})(?:\s+(\d{1,30}))?", vertices.heading)
    if declared is None:
        _refuse(vertices.number, "must count the nodes, as in '*Vertices 12'")
    size = node_count(int(declared[1]), name="the declared number of nodes")
    ids, names = [str(k) for k in range(1, size + 1)], _names(vertices, size)
    labels, label_note = node_labels(ids, names)
    counts = Counter(names)
    position = {
        key: k for k, name in enumerate(names) if name and counts[name] == 1 for key in (name, f'"{name}"')
    }
    position |= {id: k for k, id in enumerate(ids)}
    first_mode = int(declared[2]) if declared[2] and 0 < int(declared[2]) < size else 0
    if [section.kind for section in sections] == ["matrix"] and not first_mode:
        graph, notes = matrix_result(_matrix(sections[0], size, size), labels, options)
        return graph, [label_note, *notes]

    edges: list[Edge] = []
    arcs: list[bool] = []
    for section in sections:
        if section.kind == "matrix":
            matrix = _matrix(section, first_mode or size, size - first_mode)
            found = [(i, j + first_mode, matrix[i, j]) for i, j in np.argwhere(matrix).tolist()]
        else:
            found = (_lists if section.kind.endswith("list") else _pairs)(section, position)
        edges += found
        arcs += [section.kind.startswith("arcs") or (section.kind == "matrix" and not first_mode)] * len(
            found
        )
    weights = [weight for _, _, weight in edges]
    name = weight_name(["weight"], options.weight)
    name = None if options.weight is ... and weights.count(1) == len(weights) else name
    graph, notes = edges_result(
        [labels[source] for source, _, _ in edges],
        [labels[target] for _, target, _ in edges],
        weights if name else None,
        options,
        is_arc=np.array(arcs),
        nodes=labels,
    )
    return graph, [label_note, weight_note(name, options), *notes]


def _network(text: str) -> tuple[_Section, list[_Section]]:
    """Return the network's vertices, and its sections of edges that are not empty."""
    sections = [_Section("network", 0, "", {})]  # what stands above the first is a title
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith("*"):
            sections.append(_Section(re.split(r"[\s:]", line[1:].lower())[0], number, line, {}))
        elif line and not line.startswith(("%", "# ")):
            sections[-1].lines[number] = line
    vertices, edges = None, []
    for before, section in pairwise(sections):
        if section.kind == "vertices" and before.kind in _NODE_DATA and not before.lines:
            continue
        if section.kind == "vertices" and vertices is None:
            vertices = section
        elif section.kind in _EDGE_SECTIONS and vertices is not None:
            edges += [section] * bool(section.lines)
        elif section.kind in ("vertices", *_EDGE_SECTIONS):
            _refuse(section.number, "is out of place: a file may hold one network, with *Vertices first")
        elif section.kind not in ("network", *_NODE_DATA):
            _refuse(section.number, f"opens the unknown section *{section.kind}")
        elif section.kind == "network" and vertices is not None and section.lines:
            _refuse(min(section.lines), "belongs to no section")
    if vertices is None:
        raise TopologyError("a Pajek file needs a line such as '*Vertices 12' that counts its nodes.")
    return vertices, edges


def _names(vertices: _Section, size: int) -> list[str]:
    """Return each vertex's name. Those that are not described have none."""
    names: dict[int, str] = {}
    for number, line in vertices.lines.items():
        match = re.match(r'(\d{1,30})(?:\s+(?:"([^"]*)"|([^"\s]\S*))|$)', line)
        if not match or not 0 < int(match[1]) <= size or int(match[1]) in names:
            _refuse(number, f"must be a new vertex from 1 to {size} and its name, not {line[:40]!r}")
        names[int(match[1])] = unescaped(match[2] or match[3] or "").strip()
    return [names.get(k, "") for k in range(1, size + 1)]


def _words(section: _Section) -> Iterator[tuple[int, list[str]]]:
    for number, line in section.lines.items():
        if ":" in line:  # the number of a relation
            line = re.sub(r"^\d+\s*:", "", line)
        yield number, _WORD.findall(line) if '"' in line else line.split()


def _vertex(word: str, position: dict[str, int], number: int) -> int:
    if (
        found := position.get(word, position.get(word.lstrip("-+0")) if word[-1].isdigit() else None)
    ) is None:
        _refuse(number, f"names the vertex {word[:40]}, which is not declared")
    return found


def _pairs(section: _Section, position: dict[str, int]) -> list[Edge]:
    edges = []
    for number, words in _words(section):
        if len(words) < 2:
            _refuse(number, "needs two vertices")
        try:
            source, target = position[words[0]], position[words[1]]
        except KeyError:
            source, target = (_vertex(word, position, number) for word in words[:2])
        edges.append((source, target, _weight(words[2:], number) if len(words) > 2 else 1.0))
    return edges


def _weight(words: list[str], number: int) -> float:
    """Return the weight among the words that follow an edge's ends."""
    try:
        weight, style = float(words[0]), words[1:]
    except ValueError:
        weight, style = 1.0, words
    if not math.isfinite(weight):
        _refuse(number, f"has the weight {weight}, but needs a finite number")
    # A drawing parameter has a value, so a lone word in the weight's place is a damaged weight.
    if style and (not _STYLE.fullmatch(style[0]) or (len(words) == 1 and style[0][0] not in "[%")):
        _refuse(number, f"holds {style[0][:40]!r}, but needs two vertices and at most one plain number")
    return weight


def _lists(section: _Section, position: dict[str, int]) -> list[Edge]:
    listed: Counter[tuple[int, int]] = Counter()
    for number, words in _words(section):
        vertices = [_vertex(word, position, number) for word in words]
        listed.update((vertices[0], other) for other in vertices[1:])
    if section.kind == "edgeslist":  # an edge may be named from both of its ends
        listed -= Counter({(b, a): count for (a, b), count in listed.items() if a < b})
    return [(source, target, 1.0) for source, target in listed.elements()]


def _matrix(section: _Section, rows: int, columns: int) -> np.ndarray:
    entries = []
    for number, line in section.lines.items():
        try:
            entries.append(real_weights(line.split()))
        except TopologyError:
            _refuse(number, "needs plain, finite numbers such as -1234.5")
    if sum(map(len, entries)) != rows * columns:
        _refuse(section.number, f"opens a *Matrix that must have {rows} rows of {columns} numbers")
    return np.concatenate(entries).reshape(rows, columns)


def _refuse(number: int, fault: str) -> NoReturn:
    raise TopologyError(f"line {number} {fault}. Correct the Pajek file, or export it again.")
