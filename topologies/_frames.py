"""Graphs from pandas: a table of edges, or a labelled adjacency matrix."""

from numbers import Real

import numpy as np
import pandas as pd

from ._columns.choice import Columns
from ._columns.headings import counts_from, end_columns
from ._errors import TopologyError
from ._from_edges import from_edges
from ._from_matrix import from_matrix
from ._keywords import Options, check_options, weight_name
from ._topology import Topology


def from_frame(frame: pd.DataFrame, options: Options) -> Topology:
    """Tell an adjacency matrix from a table of edges, and convert it."""
    if options.source is not None or options.target is not None:
        return _from_edge_table(frame, options)
    columns = _columns_in_row_order(frame)
    if _is_ambiguous(frame, is_labelled=columns is not None):
        raise TopologyError(
            "This square DataFrame could be a matrix or a table of edges. For edges, name the ends with "
            "source= and target=. For a matrix, give both axes the same labels, or pass frame.to_numpy()."
        )
    if columns is not None:
        return from_matrix(frame.to_numpy()[:, columns], frame.index, **options.of_matrix())
    if frame.shape[1] == len(frame) + 1 > 2 and set(map(str, frame.iloc[:, 0])) == set(
        map(str, frame.columns[1:])
    ):
        raise TopologyError(
            "This DataFrame looks like a matrix with its row labels in the first column. "
            "Make that column the index, with set_index or read_csv(..., index_col=0)."
        )
    return _from_edge_table(frame, options)


def _from_edge_table(table: pd.DataFrame, options: Options) -> Topology:
    check_options(options.directed, options.rows, is_matrix=False)
    if table.shape[1] < 2 or not table.columns.is_unique:
        raise TopologyError(
            f"A table of edges needs source and target columns, each named once, not {list(table)}."
        )
    headings = list(map(str, table.columns))
    headings = [""] * len(headings) if counts_from(headings, 0) else headings
    choice = Columns(table.columns, headings, lambda k: _plain(table.iloc[:, k])).of_edges(options)
    return from_edges(
        table.iloc[:, choice.source],
        table.iloc[:, choice.target],
        None if choice.weight is None else table.iloc[:, choice.weight].to_numpy(),
        stated_directed=choice.are_arcs or None,
        directed=options.directed,
        times=None if choice.time is None else table.iloc[:, choice.time],
    )


def _plain(column: pd.Series) -> pd.Series:
    """Return a column of any type as a file would give it: as NumPy's numbers, or as text."""
    if isinstance(column.dtype, pd.StringDtype):
        return column
    column = pd.Series(column.to_numpy(), column.index).infer_objects()
    if column.dtype.kind != "O" or all(isinstance(cell, str | Real) for cell in column.iloc[:1]):
        return column
    return "item " + column.astype(str)  # a tuple must not pass for a number in brackets


def _columns_in_row_order(frame: pd.DataFrame) -> np.ndarray | None:
    """Return where each row's label is among the columns, or None if the two differ."""
    if frame.shape[0] != frame.shape[1] or not frame.columns.is_unique:
        return None
    # read_csv(index_col=0) gives integer rows and text columns.
    for spell in (lambda label: label, str):
        position = {spell(label): place for place, label in enumerate(frame.columns)}
        if position.keys() == set(map(spell, frame.index)):
            return np.array([position[spell(label)] for label in frame.index], dtype=int)
    return None


def _is_ambiguous(frame: pd.DataFrame, is_labelled: bool) -> bool:
    if frame.shape[0] != frame.shape[1] or not all(dtype.kind in "biuf" for dtype in frame.dtypes):
        return False
    if not is_labelled:
        return end_columns(list(map(str, frame.columns))) is None and weight_name(frame.columns) is None
    # pd.DataFrame of two pairs or three triples has matching labels by accident.
    values = frame.to_numpy(dtype=float)
    is_unnamed = isinstance(frame.index, pd.RangeIndex) and isinstance(frame.columns, pd.RangeIndex)
    could_be_ids = (values[:, :2] == values[:, :2].round()).all() and (values[:, :2] > 1).any()
    return is_unnamed and len(frame) in (2, 3) and bool(values.diagonal().any() and could_be_ids)
