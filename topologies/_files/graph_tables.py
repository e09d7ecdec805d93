"""Decide whether a table is an edge list, an adjacency matrix or contacts, and read the matrices."""

import re
from typing import Any

import pandas as pd

from .._columns.evidence import are_labels, are_row_numbers
from .._columns.headings import counts_from, folded, heads_an_index, mostly_values, paired_columns, plain
from .._errors import TopologyError
from .._keywords import Options
from .contacts import read_aggregate, resembles_contacts
from .edge_lists import read_edge_list, states_edges
from .grid import grid_values, has_row_headings
from .names import as_labels
from .reading import Reading, Result, matrix_result
from .table import Table

TABLE_FORMATS = ("edgelist", "matrix", "contacts")

_WIDEST_EDGE_LIST = 4  # source, target, weight and time, unless a header says more
_CONTACTS_BEYOND_CHANCE = 100


def read_graph_table(table: Table, format: str | None, options: Options) -> Reading:
    """Read a table in the format given, or else in the one that it shows."""
    # Whoever asks for an edge list has answered whether its first column is a time.
    is_settled = format == "edgelist" and table.header is None and resembles_contacts(table)
    if is_settled and not are_row_numbers(table.cells(0)):
        options = options.with_first_ends()
    format = format or _table_format(table, options)
    reader = {"edgelist": read_edge_list, "matrix": _read_matrix, "contacts": read_aggregate}[format]
    graph, notes = reader(table, options)
    return Reading(graph, format, tuple(notes))


def _table_format(table: Table, options: Options) -> str:
    """Return "edgelist", "matrix" or "contacts", or ask for ``format=``."""
    header, length, width = table.header, len(table), table.width
    if any(name is not None for name in (options.source, options.target, options.time)):
        return "edgelist"
    if width == 1:
        return "matrix" if length == 1 else "edgelist"
    first, second, last = (mostly_values(table.first_cells(k)) for k in (0, 1, width - 1))
    if header and second and _has_labels_on_both_sides(table, header):
        return "matrix"
    may_be_matrix = header and length == width > 2 and _could_be_adjacency(table)
    is_weighted = isinstance(options.weight, str)
    if header and width > 2 and not may_be_matrix and not is_weighted and table.columns.start_with_time():
        return "contacts"
    if not second:
        return "edgelist"
    if states_edges(table):
        # A matrix's nodes may be called i and j, or source and target.
        if may_be_matrix or (
            length == 2 == width - table.columns.first and not are_labels(table.cells(width - 1))
        ):
            raise _ask("an edge list", "edgelist", "a matrix under a row of node names", "matrix")
        return "edgelist"
    if header and paired_columns(header) and length not in (width, width - 1):
        return "edgelist"
    if length > max(width, _WIDEST_EDGE_LIST) and not is_weighted and resembles_contacts(table):
        if length < _CONTACTS_BEYOND_CHANCE:
            raise _ask("weighted edges 'i j w'", "edgelist", "contacts 't i j'", "contacts")
        return "contacts"
    if first and not (header and header[0] == ""):
        return _format_of_numbers(table)
    if length != width - 1 or length == 1 or not last:
        return "edgelist" if width <= _WIDEST_EDGE_LIST else "matrix"
    if width > _WIDEST_EDGE_LIST or (header and heads_an_index(header[0]) and not first):
        return "matrix"
    raise _ask("an edge list", "edgelist", "a matrix with row headings", "matrix")


def _has_labels_on_both_sides(table: Table, header: list[str]) -> bool:
    above, beside = set(map(plain, header[1:])), set(map(plain, table.first_cells(0)))
    if len(table) == table.width - 1 and beside <= above:
        return True
    # Some labels in common make a faulty matrix, unless they are just pandas' row and column numbers.
    return heads_an_index(header[0]) and bool(above & beside) and not counts_from(header[1:], 0)


def _could_be_adjacency(table: Table) -> bool:
    columns = [table.first_cells(k) for k in range(table.width)]
    if not all(map(mostly_values, columns)):
        return False
    return table.width > _WIDEST_EDGE_LIST or not table.numbers(range(table.width)).diagonal().any()


def _format_of_numbers(table: Table) -> str:
    length, width = len(table), table.width
    if length == width + 1 > 3 and table.header is None and _starts_with_column_numbers(table):
        if width > _WIDEST_EDGE_LIST:
            return "matrix"
        raise _ask("an edge list", "edgelist", "a matrix under a row of column numbers", "matrix")
    ids = [table.integers(0), table.integers(1)]
    could_be_ids = all(column is not None and (column >= 0).all() for column in ids)
    if length != width:
        only_bits = could_be_ids and width > 2 and length > 1 and table.numbers([0, 1]).max() <= 1
        if only_bits or (width > _WIDEST_EDGE_LIST and table.header is None):
            raise _ask(
                "an edge list with further columns", "edgelist", "a matrix that is not square", "matrix"
            )
        for k in (k for k in (0, 1) if ids[k] is None):
            need = (
                f"a node needs a whole number or a name, and a matrix must be square, not {length} x {width}"
            )
            fractions = table.text(k).str.fullmatch(r"[-+]?\d*[.,]\d*[1-9]\d*(?:[eE].*)?")
            table.refuse(fractions, k, f'{need}. If these are names, pass format="edgelist"')
        return "edgelist"
    if width > _WIDEST_EDGE_LIST or not could_be_ids:
        return "matrix"
    values = table.numbers(range(width))
    has_loops = values.diagonal().any()
    if width == 2 and has_loops and values.max() > 1:  # "1 2" and "2 3" is the shortest of paths
        return "edgelist"
    if width == _WIDEST_EDGE_LIST and not has_loops:
        return "matrix"
    raise _ask(f"a list of {length} edges", "edgelist", f"a {length} x {length} adjacency matrix", "matrix")


def _starts_with_column_numbers(table: Table) -> bool:
    """Recognise the header that pandas writes by default when it leaves out the index."""
    return counts_from([table.text(k).iloc[0] for k in range(table.width)], 0)


def _ask(one: str, one_format: str, other: str, other_format: str) -> TopologyError:
    return TopologyError(
        f'this table could be {one} or {other}. Pass format="{one_format}" or format="{other_format}".'
    )


def _read_matrix(table: Table, options: Options) -> Result:
    """Read an adjacency matrix, with labels above it, beside it, both or neither."""
    header, length = table.header, len(table)
    row_labels = column_labels = None
    if has_row_headings(table) or (
        header and length == table.width - 1 and header[1:] == list(table.text(0))
    ):
        table.refuse(table.text(0) == "", 0, "needs the name of a node")
        row_labels = as_labels(list(table.text(0)))
    values = grid_values(table, [0] * (row_labels is not None))
    if header:
        column_labels = as_labels(header[row_labels is not None :])
    elif length == table.width + 1 and _starts_with_column_numbers(table):
        values = values[1:]
    if values.shape[0] != values.shape[1]:
        raise TopologyError(
            f"an adjacency matrix must be square, but this one has {values.shape[0]} rows and "
            f'{values.shape[1]} columns of numbers. For a list of edges, pass format="edgelist".'
        )
    if row_labels and column_labels:
        values = values[:, _column_order(row_labels, column_labels)]
    labels = row_labels or column_labels
    graph, notes = matrix_result(values, labels, options)
    labelled = "by the headings" if labels else f"0 to {len(values) - 1}, in the order of the rows"
    return graph, [*table.notes(), f"Nodes are labelled {labelled}.", *notes]


def _column_order(row_labels: list[Any], column_labels: list[Any]) -> Any:
    """Return where each row's node stands among the columns."""
    rows, columns = pd.Index(row_labels), pd.Index(column_labels)
    if rows.equals(columns):
        return slice(None)
    for spell in (str, folded, lambda name: re.sub(r"^[VX](?=\d)", "", str(name))):  # R heads column 1 "V1"
        spelled = columns.map(spell)
        if spelled.is_unique and (order := spelled.get_indexer(rows.map(spell))).min() >= 0:
            return order
    stray = next((label for label in row_labels if column_labels.count(label) != 1), row_labels[0])
    raise TopologyError(
        f"the row heading {stray!r} needs one column heading of the same spelling. "
        "An adjacency matrix has the same nodes along both sides."
    )
