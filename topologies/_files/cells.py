"""Have pandas parse the rows of a table whose layout is known."""

import io
import os
import re
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from pandas.api.types import is_string_dtype

from .._errors import TopologyError
from .layout import SPACES, Layout

# Before pandas 3.1, the default parser could be wrong in a float's last digits.
_EXACT_FLOATS = {"float_precision": "round_trip"} if re.match(r"2\.|3\.0\.", pd.__version__) else {}
_PIECE = 2**19  # characters for each column, so that the cost of making a column stays small
_MOST_THREADS = 6
_FAULTS = pd.errors.ParserError, pd.errors.ParserWarning


def written_cells(text: str, layout: Layout) -> pd.DataFrame:
    """Return the cells in use as text, without padding or blank rows, indexed by their row in the file."""
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            cells = _parsed(text, layout, (layout.offset, _end(text)), dtype=str, skip_blank_lines=False)
    except _FAULTS as error:
        if overlong := re.search(r"in line (\d+), saw (\d+)", str(error)):
            _refuse_ragged(layout, layout.first_row - 1 + int(overlong[1]), int(overlong[2]))
        raise TopologyError("a quotation mark is opened and never closed. Close or remove it.") from None
    cells.index += layout.first_row
    return _in_use(cells, layout)


def typed_cells(text: str, layout: Layout) -> pd.DataFrame | None:
    """Return the same rows far sooner, with a column of clean numbers as numbers, and with no row numbers.

    Threads share a long text, which pandas arranges only for a file on disk. The result is None if the table
    has a fault, if words follow far below numbers, or if a cut between threads falls inside quotes.
    """
    end, step = _end(text), _PIECE * layout.padded_width
    starts = {text.find("\n", place, end) + 1 for place in range(layout.offset + step, end, step)} - {0}
    spans = pairwise([layout.offset, *sorted(starts), end])
    try:
        with (
            warnings.catch_warnings(action="error", category=pd.errors.ParserWarning),
            ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool,
        ):
            pieces = list((pool.map if starts else map)(partial(_parsed, text, layout), spans))
        for dtypes in map(set, zip(*(piece.dtypes for piece in pieces), strict=True)):
            if len(dtypes) > 1 and {dtype.kind for dtype in dtypes} != {"i", "f"}:
                return None
        return _in_use(pd.concat(pieces, ignore_index=True), layout)
    except (*_FAULTS, TopologyError):
        return None


def _end(text: str) -> int:
    """Return the length without trailing white space, and spare a long text the copy."""
    return next(end for end in range(len(text), 0, -1) if not text[end - 1].isspace())


def _parsed(text: str, layout: Layout, span: tuple[int, int], **options: Any) -> pd.DataFrame:
    content = text[span[0] : span[1]].encode()
    cells = pd.read_csv(
        io.BytesIO(content),
        sep=r"\s+" if layout.separator == SPACES else layout.separator,
        decimal=layout.decimal_mark,
        names=range(layout.padded_width),
        index_col=False,
        na_filter=False,  # "NA" is a name
        skipinitialspace=b" " in content,  # it slows parsing
        low_memory=False,
        **options,
        **_EXACT_FLOATS,
    )
    for column, dtype in enumerate(cells.dtypes):
        if dtype.kind == "O" and is_string_dtype(cells[column]):
            cells[column] = cells[column].str.strip()
    return cells


def _in_use(cells: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """Drop margins and blank rows, and refuse a row of the wrong length."""
    lengths = _row_lengths(cells)
    # Between spaces a missing cell leaves no gap, and the cells after it would slide into its column.
    ragged = lengths > layout.width
    if layout.separator == SPACES:
        ragged |= (lengths > 0) & (lengths < layout.width)
    if ragged.any():
        _refuse_ragged(layout, cells.index[ragged.argmax()], lengths[ragged.argmax()])
    cells = cells.iloc[:, layout.margin : layout.width].set_axis(range(layout.width - layout.margin), axis=1)
    return cells if lengths.all() else cells[lengths > 0]


def _row_lengths(cells: pd.DataFrame) -> np.ndarray:
    """Return the number of the last cell that each row fills, from 1."""
    lengths = np.zeros(len(cells), dtype=np.int32)
    for column in reversed(cells.columns):
        is_filled = (cells[column] != "").to_numpy() if is_string_dtype(cells[column]) else True
        np.maximum(lengths, is_filled * np.int32(column + 1), out=lengths)
        if lengths.all():
            break
    return lengths


def _refuse_ragged(layout: Layout, row: int, length: int) -> NoReturn:
    raise TopologyError(
        f"row {row} ends at column {length}, but the table ends at column {layout.width}. "
        f"Give every row as many cells, and put quotes around any that holds {layout.separator_name}."
    )
