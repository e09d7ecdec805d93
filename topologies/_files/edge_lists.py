"""Tables with a row for each edge: plain lists, SNAP, KONECT and Gephi."""

import re
from typing import Any

import numpy as np
import pandas as pd

from .._checks import node_count
from .._columns.choice import Choice
from .._columns.evidence import steps
from .._columns.headings import counts_from, end_columns, is_value, plain
from .._errors import TopologyError
from .._keywords import Options
from .names import Doubt
from .reading import Result, edges_result, weight_note
from .table import Table

_KONECT = re.compile(r"%\s*(sym|asym|bip)\b\s*(\w*)")
_KONECT_SIZES = re.compile(r"%\s*(\d+)\s+(\d+)\s+(\d+)\s*$")
_KONECT_REPEATS = ("positive", "multi", "dynamic")  # the kinds of network with parallel edges
_SNAP = re.compile(r"#\s*(un)?directed graph", re.IGNORECASE)
_ROWS_THAT_SHOW_A_HEADER = 4


def states_edges(table: Table) -> bool:
    """Tell whether a table's header or comments say that it lists edges."""
    in_comments = _comment(table, _KONECT) or _comment(table, _SNAP)
    return bool(in_comments) or (table.header is not None and end_columns(table.header) is not None)


def graph_table(text: str, options: Options) -> Table:
    """Parse a text, in which KONECT may leave out any row's weight and time."""
    try:
        return Table(text, options)
    except TopologyError:
        if not _KONECT.match(text):
            raise
    filled = re.sub(r"^(\d+[ \t]+\d+)[ \t]*\r?$", r"\1 1", text, flags=re.MULTILINE)
    return Table(re.sub(r"^(\d+[ \t]+\d+[ \t]+\S+)[ \t]*\r?$", r"\1 0", filled, flags=re.MULTILINE), options)


def read_edge_list(table: Table, options: Options) -> Result:
    """Read a table whose rows are edges."""
    _check_header(table, options)
    konect, snap = _comment(table, _KONECT), _comment(table, _SNAP)
    if (konect or snap) and table.header is None:
        options = options.with_first_ends()
    if konect and konect[2] != "unweighted" and table.width > 2 and options.weight is ...:
        options = options._replace(weight="column 3")
    choice = table.columns.of_edges(options)
    if konect and choice.time is None and table.width == 4 and choice.weight != 3:
        choice = choice._replace(time=3)
    names, ends = table.columns.names, [choice.source, choice.target]
    sources, targets = table.labels(*ends)
    if options.source is None and isinstance(sources, pd.Series):
        _check_first_row(table, sources, targets)
    weights = _weights(table, choice, options)
    notes = [
        *table.notes(),
        f"Each row is an edge between columns {ends[0] + 1} (source) and {ends[1] + 1} (target).",
        weight_note(None if choice.weight is None else names[choice.weight], options),
    ]
    type_column, is_arc = _type_column(table, choice)
    if choice.time is not None:
        notes.append(f"{names[choice.time]!r} is taken for a time: edges at different times add up.")
    if unused := [name for k, name in enumerate(names) if k not in (*choice[:4], type_column)]:
        notes.append(f"Not used: {', '.join(map(repr, unused))}.")
    if options.weight is ... and not (konect or table.header) and choice.weight == 2:
        notes += _recurrence_notes(table)
    nodes = None
    if konect:
        is_arc = konect[1] == "asym"
        if konect[1] == "bip":
            sources, targets = "left " + table.text(ends[0]), "right " + table.text(ends[1])
            notes.append("The file numbers each of two sides from 1: labels begin with left or right.")
        if sizes := _comment(table, _KONECT_SIZES):
            nodes = _konect_nodes(sources, targets, sizes, is_bipartite=konect[1] == "bip")
    elif snap:
        is_arc = not snap[1]
    graph, more = edges_result(
        sources,
        targets,
        weights,
        options,
        is_arc=is_arc,
        nodes=nodes,
        merge_mirrored=not (konect and konect[2].startswith(_KONECT_REPEATS)),
        times=None if choice.time is None else table.cells(choice.time),
        is_doubtful=bool(snap and not snap[1]),  # SNAP also says so of undirected edges listed both ways
    )
    return graph, notes + more + _name_notes(table, graph.nodes)


def _comment(table: Table, pattern: re.Pattern[str]) -> re.Match[str] | None:
    return next(filter(None, map(pattern.match, table.comments)), None)


def _konect_nodes(sources: Any, targets: Any, sizes: re.Match[str], is_bipartite: bool) -> pd.Index | None:
    """Return the nodes that KONECT counts, some of which may have no edge."""
    left, right = (np.arange(node_count(int(sizes[k]), 0, "the count of nodes")) + 1 for k in (2, 3))
    if is_bipartite:
        listed = np.column_stack([sources, targets]).ravel()
        return pd.Index([*listed, *(f"left {k}" for k in left), *(f"right {k}" for k in right)]).unique()
    if isinstance(sources, pd.Series) or min(sources.min(), targets.min()) < 1:
        return None  # they are not numbered as KONECT does it
    return pd.Index(left) if max(sources.max(), targets.max()) <= len(left) else None


def _check_header(table: Table, options: Options) -> None:
    if table.width < 2:
        raise TopologyError("an edge needs two columns. Separate them by commas, tabs or spaces.")
    header = table.header or []
    lacks_corner = len(header) > 2 and header[0] == "" and options.source is None
    if lacks_corner and end_columns(header) is None and table.integers(0) is None:
        table.columns.ask(
            f"the row {header[1:]} could be a heading or an edge that lacks a cell.",
            f'Pass source="{header[1]}", target="{header[2]}" if it is a heading, or else complete it.',
        )
    words = [plain(heading) if plain(heading) in ("source", "target") else heading for heading in header]
    for heading in (header[k] for k, word in enumerate(words) if word and word in words[:k]):
        raise TopologyError(f"two columns are headed {heading!r}. Rename or delete one.")


def _check_first_row(table: Table, sources: pd.Series, targets: pd.Series) -> None:
    """Catch a damaged first edge that passed for a header, and a header that passed for an edge."""

    def edges_at(name: str) -> int:
        return int(((sources == name) | (targets == name)).sum())

    above = table.header or (table.layout.titles or [[]])[-1]
    if len(above) > 1 and end_columns(above) is None:
        for name in above[:2]:
            if not is_value(name) and edges_at(name):
                raise TopologyError(
                    f"the row {above} above row {table.layout.first_row} could be a heading or an edge of "
                    f"the node {name!r}. Give it the same kinds of cell as the rows below, or delete it."
                )
    first = [sources.iloc[0], targets.iloc[0]]
    are_words = all(len(name) > 1 and not re.search(r"\d", name) for name in first) or counts_from(first, 0)
    if table.header or not are_words or len(table) < _ROWS_THAT_SHOW_A_HEADER:
        return
    if all(edges_at(name) == 1 for name in first) and not any(map(is_value, table.first_row()[2:])):
        recurs = pd.concat([sources, targets]).duplicated(keep=False).to_numpy().reshape(2, -1).any(axis=0)
        if recurs[1:].mean() > 0.95:
            raise TopologyError(
                f"row {table.layout.first_row} could be a header, as no other row names {first[0]!r} or "
                f'{first[1]!r}. Pass source="{first[0]}", target="{first[1]}" if it is, '
                'or else source="column 1", target="column 2".'
            )


def _weights(table: Table, choice: Choice, options: Options) -> np.ndarray | None:
    column = choice.weight
    # With no heading to explain it, a third column of words more likely holds an end, or the rest of a name.
    is_unexplained = table.header is None and options.weight is ... and options.source is None
    if column is None and is_unexplained and table.width > 2 and 2 not in choice[:4]:
        column = 2
    try:
        return None if column is None else table.numbers([column])[:, 0]
    except TopologyError as error:
        if column == choice.weight:
            raise TopologyError(f"{error} If that column is not the weight, pass weight=None.") from None
        table.columns.ask(
            str(error), "If it is an end, name both with source= and target=. If not, pass weight=None."
        )


def _recurrence_notes(table: Table) -> list[str]:
    """Point out that parallel edges with whole weights look just like a log of events in no order."""
    if table.cells(2).dtype.kind != "i":
        return []
    moves = steps(*map(table.cells, (2, 0, 1)))
    doubt = Doubt(
        "Many pairs recur with another number in column 3. These were added up as weights: pass "
        'time="column 3" if they are times, or weight="column 3" to confirm.'
    )
    return [doubt] if np.count_nonzero(moves) > max(4, len(moves) / 10) else []


def _type_column(table: Table, choice: Choice) -> tuple[int | None, bool | np.ndarray | None]:
    """Return Gephi's Type column, if there is one, and which rows are arcs, if anything says so."""
    for column in (k for k, h in enumerate(table.header or []) if plain(h) == "type" and k not in choice[:4]):
        codes, spellings = table.text(column).factorize()
        kinds = spellings.str.lower()
        if (known := kinds.isin(["directed", "undirected"])).any():
            table.refuse(~known[codes], column, "needs Directed or Undirected, like the other rows")
            return column, np.asarray(kinds == "directed").take(codes)
    return None, choice.are_arcs or None


def _name_notes(table: Table, nodes: pd.Index) -> list[str]:
    """Point out a word among ids, and a title or a comment that may have been meant as an edge."""
    above = table.layout.titles if end_columns(table.header or []) is None else []
    doubtful = [row for row in above if table.header and len(row) == table.width]
    notes: list[str] = []
    if nodes.dtype.kind != "i":
        words = nodes[~nodes.str.isdigit()]
        if 0 < 2 * len(words) < len(nodes):
            notes = [f"Most labels are whole numbers, but {words[0]!r} is not, so all are kept as text."]
        marked = [line.split(table.layout.separator) for line in table.comments if re.match(r"[#%]\w", line)]
        skipped = above + [row for row in marked if len(row) == table.width]
        doubtful += [row for row in skipped if nodes.isin(row).any()]
    doubt = "The row {} was skipped as a title or a comment, but it may be an edge."
    return notes + [Doubt(doubt.format(row)) for row in doubtful[:1]]
