"""Graphs from pandas: a table of edges, or a labelled adjacency matrix."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from ._errors import TopologyError
from ._from_edges import from_edges
from ._from_matrix import from_matrix
from ._keywords import Weight, check_options, named_ends, weight_column, weight_name
from ._topology import Topology


def from_frame(frame: pd.DataFrame, *, directed: bool | None, weight: Weight, rows: str) -> Topology:
    """Tell an adjacency matrix from a table of edges, and convert it."""
    columns = _columns_in_row_order(frame)
    if _is_ambiguous(frame, is_labelled=columns is not None):
        raise TopologyError(
            "This square DataFrame could be a matrix or a table of edges. For edges, name two columns "
            "source and target. For a matrix, give both axes the same labels, or pass frame.to_numpy()."
        )
    if columns is not None:
        return from_matrix(
            frame.to_numpy()[:, columns], frame.index, directed=directed, weight=weight, rows=rows
        )
    if frame.shape[1] == len(frame) + 1 > 2 and set(map(str, frame.iloc[:, 0])) == set(
        map(str, frame.columns[1:])
    ):
        raise TopologyError(
            "This DataFrame looks like a matrix with its row labels in the first column. "
            "Make that column the index, with set_index or read_csv(..., index_col=0)."
        )
    check_options(directed, rows, is_matrix=False)
    return _from_edge_table(frame, directed, weight)


def _from_edge_table(table: pd.DataFrame, directed: bool | None, weight: Weight) -> Topology:
    """Take as the ends the columns whose names say so, in any letter case, else the first two."""
    if table.shape[1] < 2 or not table.columns.is_unique:
        raise TopologyError(
            f"A table of edges needs source and target columns, each named once, not {list(table)}."
        )
    ends = _end_columns(table.columns) or (0, 1)
    others = {name: k for k, name in enumerate(table.columns) if k not in ends}
    name = weight_column(others, ends, weight, lambda third: _is_text(table[third]))
    sources, targets = (table[table.columns[end]] for end in ends)
    return from_edges(sources, targets, None if name is None else table[name].to_numpy(), directed=directed)


def _end_columns(names: Iterable[Hashable]) -> tuple[int, int] | None:
    return named_ends([str(name).strip().lower() for name in names])


def _is_text(column: pd.Series) -> bool:
    return column.dtype.kind in "mM" or bool(pd.to_numeric(column, errors="coerce").isna().all())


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
        return _end_columns(frame.columns) is None and weight_name(frame.columns) is None
    # pd.DataFrame of two pairs or three triples has matching labels by accident.
    values = frame.to_numpy(dtype=float)
    is_unnamed = isinstance(frame.index, pd.RangeIndex) and isinstance(frame.columns, pd.RangeIndex)
    could_be_ids = (values[:, :2] == values[:, :2].round()).all() and (values[:, :2] > 1).any()
    return is_unnamed and len(frame) in (2, 3) and bool(values.diagonal().any() and could_be_ids)
