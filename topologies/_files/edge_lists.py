"""Tables with a row for each edge: plain lists, SNAP, KONECT, Gephi and networkx."""

import re
from typing import Any

import numpy as np
import pandas as pd

from .._errors import TopologyError
from .._keywords import weight_column, weight_name
from .headings import counts_from, end_columns, is_value, plain
from .reading import Options, Result, as_labels, edges_result, weight_note
from .table import Table

_KONECT = re.compile(r"%\s*(sym|asym|bip)\b")
_SNAP = re.compile(r"#\s*(un)?directed graph", re.IGNORECASE)
_MOST_TYPED_NAMES = 50_000  # more than this were written by a program


def states_edges(table: Table) -> bool:
    """Tell whether a table's header or comments say that it lists edges."""
    in_comments = any(_KONECT.match(line) or _SNAP.match(line) for line in table.comments)
    return in_comments or (table.header is not None and end_columns(table.header) is not None)


def read_edge_list(table: Table, options: Options) -> Result:
    """Read a table whose rows are edges."""
    ends, others = _columns(table)
    sources, targets = table.labels(*ends)
    _refuse_edge_as_title(table, sources, targets)
    name = weight_column(others, ends, options.weight, lambda third: _is_text(table, others[third]))
    try:
        weights = None if name is None else table.numbers([others[name]])[:, 0]
    except TopologyError as error:
        raise TopologyError(f"{error} If that column is not the weight, pass weight=None.") from None
    notes = [
        *table.notes(),
        f"Each row is an edge between columns {ends[0] + 1} (source) and {ends[1] + 1} (target).",
        weight_note(name, options),
    ]
    is_arc, is_doubtful = _type_column(table, others), False
    if unused := [n for n in others if n != name and (is_arc is None or plain(n) != "type")]:
        notes.append(f"Not used: {', '.join(map(repr, unused))}.")
    if konect := next(filter(None, map(_KONECT.match, table.comments)), None):
        is_arc = konect[1] == "asym"
        if konect[1] == "bip":
            sources, targets = "left " + table.text(ends[0]), "right " + table.text(ends[1])
            notes.append(
                "The file is bipartite and numbers each side from 1: labels begin with left or right."
            )
    elif snap := next(filter(None, map(_SNAP.match, table.comments)), None):
        # SNAP also calls a graph directed when it lists undirected edges both ways.
        is_arc = is_doubtful = not snap[1]
    graph, more = edges_result(
        sources, targets, weights, options, is_arc=is_arc, merge_mirrored=True, is_doubtful=is_doubtful
    )
    return graph, notes + more + _label_notes(graph.nodes)


def read_attribute_list(text: str, options: Options) -> Result:
    """Read networkx's default edge list, whose lines end in a dict of attributes."""
    import networkx as nx

    try:
        parsed = nx.parse_edgelist(text.split("\n"), create_using=nx.MultiDiGraph)
    except TypeError as error:
        raise TopologyError(f"{error} Write plain numbers, and names without spaces.") from None
    name = weight_name({key: None for *_, data in parsed.edges(data=True) for key in data}, options.weight)
    nodes = as_labels(list(parsed))
    label = dict(zip(parsed, nodes, strict=True))
    sources, targets, weights = zip(
        *((label[a], label[b], data.get(name, 1)) for a, b, data in parsed.edges(data=True)), strict=True
    )
    graph, notes = edges_result(sources, targets, weights, options, is_arc=None, nodes=nodes)
    return graph, [weight_note(name, options), *notes]


def _columns(table: Table) -> tuple[tuple[int, int], dict[str, int]]:
    """Return the positions of the two ends, and of the other columns by name."""
    if table.width < 2:
        raise TopologyError(
            "an edge needs two columns, but there is one. Separate them by commas, tabs or spaces."
        )
    header = table.header or [""] * table.width
    # pandas and R write their row numbers first, under no heading.
    first = int(table.header is not None and table.width > 2 and header[0] == "")
    if first and end_columns(header) is None and table.integers(0) is None:
        raise TopologyError(
            f"the row {header[1:]} could be a heading or an edge that lacks a cell. "
            "Complete it, or head two columns Source and Target."
        )
    ends = end_columns(header) or (first, first + 1)
    if end_columns(header) is None and {"source", "target", "weight"} & {plain(header[k]) for k in ends}:
        raise TopologyError(f"the header {header} lacks a column. It needs both Source and Target.")
    if counts_from(header[first:], 0):
        header = [""] * table.width
    others: dict[str, int] = {}
    for k in range(first, table.width):
        if header[k] in others or (k not in ends and plain(header[k]) in ("source", "target")):
            raise TopologyError(f"two columns are headed {header[k]!r}. Rename or delete one.")
        if k not in ends:
            others[header[k] or f"column {k + 1}"] = k
    return ends, others


def _is_text(table: Table, column: int) -> bool:
    # With no heading to explain it, a third column of words more likely holds the rest of a name.
    return table.header is not None and not any(map(is_value, table.first_cells(column)))


def _type_column(table: Table, others: dict[str, int]) -> bool | np.ndarray | None:
    """Return which rows Gephi's Type column calls directed, if there is such a column."""
    column = next((k for name, k in others.items() if plain(name) == "type"), None)
    if column is None:
        return None
    codes, spellings = table.text(column).factorize()
    kinds = spellings.str.lower()
    known = kinds.isin(["directed", "undirected"])
    if not known.any():
        return None
    if not known.all():
        table.refuse(~known[codes], column, "needs Directed or Undirected, like the other rows")
    return np.asarray(kinds == "directed").take(codes)


def _refuse_edge_as_title(table: Table, sources: Any, targets: Any) -> None:
    """Catch a damaged first edge, which looks like a title or a header of unknown words."""
    above = table.header or (table.layout.titles or [[]])[-1]
    if isinstance(sources, pd.Series) and len(above) > 1 and end_columns(above) is None:
        for name in above[:2]:
            if not is_value(name) and ((sources == name).any() or (targets == name).any()):
                raise TopologyError(
                    f"the row {above} above row {table.layout.first_row} could be a heading or an edge of "
                    f"the node {name!r}. Give it the same kinds of cell as the rows below, or delete it."
                )


def _label_notes(nodes: pd.Index) -> list[str]:
    """Point out a word among ids, or names that may be one node typed in two ways."""
    if nodes.dtype.kind == "i" or len(nodes) > _MOST_TYPED_NAMES:
        return []
    words = nodes[~nodes.str.isdigit()]
    if 0 < 2 * len(words) < len(nodes):
        return [f"Most labels are whole numbers, but {words[0]!r} is not, so all are kept as text."]
    spellings = nodes.str.lower().str.rstrip(".")
    twins = nodes[spellings.isin(spellings[spellings.duplicated()][:1])]
    return (
        [f"{twins[0]!r} and {twins[1]!r} are spelled differently, so they are two nodes."]
        if len(twins)
        else []
    )
