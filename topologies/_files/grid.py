"""A table as a rectangle of numbers, with or without headings."""

import re

import numpy as np
from numpy.typing import NDArray

from .._errors import TopologyError
from .headings import heads_an_index, is_value, mostly_values, plain
from .table import Table
from .text import FilePath, decode, load, naming, plain_lines

_TOTALS = {"total", "totals", "sum", "grandtotal"}


def read_numbers(path: FilePath) -> NDArray[np.float64]:
    r"""Read a table of numbers, as a program or a spreadsheet saves it.

    A title, comments, blank rows, and row and column headings are dropped.

    Parameters
    ----------
    path : str or os.PathLike
        A local text file, gzipped or not, with commas, semicolons, tabs or spaces between its cells.

    Returns
    -------
    numpy.ndarray
        The numbers, row x column. A single row or column is two-dimensional too.

    Raises
    ------
    TopologyError
        If the table is ragged or ambiguous, or a cell holds no finite number. The message names the cell.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import topologies as tp
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "levels.csv")
    ...     _ = path.write_text("Levels\n;left;right\ntop;0,5;1\nbottom;2;-0,25\n")
    ...     tp.read_numbers(path)
    array([[ 0.5 ,  1.  ],
           [ 2.  , -0.25]])
    """
    with naming(path):
        text = plain_lines(decode(load(path)))
        table = Table(text)
        if table.width == 1 and (gap := re.search('^""$', text, re.MULTILINE)):  # else taken for a blank row
            row = text.count("\n", 0, gap.start()) + 1
            raise TopologyError(f"row {row}, column 1 is empty, but needs a number.")
        if table.header is None and len(table) == 1 and not any(map(is_value, _first_row(table))):
            raise TopologyError("there is a header, but no data below it.")
        values = grid_values(table, has_row_headings(table))
        if table.layout.separator == "," and values.shape[1] == table.width == 2:
            _refuse_split_decimals(table)
        if table.header is None:
            _refuse_numbered_columns(table, values)
        return values


def has_row_headings(table: Table) -> bool:
    """Tell whether the first column names the rows."""
    if table.width == 1:
        return False
    # A dash below a full row of headings is the unit of a column of numbers.
    is_unit = table.header and table.header[0] == "-" and table.width in map(len, table.layout.titles[-1:])
    if table.header and heads_an_index(table.header[0]) and not is_unit:
        return True
    return not mostly_values(table.first_cells(0))


def grid_values(table: Table, named_rows: bool) -> NDArray[np.float64]:
    """Return the numbers that are not headings."""
    values = table.numbers(range(named_rows, table.width))
    if named_rows:
        totals = np.array([plain(cell) in _TOTALS for cell in table.text(0)])
        table.refuse(totals, 0, "a total would be read as data. Delete that row")
    if table.header and table.width > 1 + named_rows and plain(table.header[-1]) in _TOTALS:
        raise TopologyError(f"the column {table.header[-1]!r} would be read as data. Delete that column.")
    return values


def _first_row(table: Table) -> list[str]:
    return [cell for column in range(table.width) for cell in table.first_cells(column)[:1]]


def _refuse_split_decimals(table: Table) -> None:
    """Catch one column with decimal commas, which splits into two columns of whole numbers."""
    whole, fraction = table.text(0), table.text(1)
    if whole.str.fullmatch(r"-?\d+").all() and fraction.str.fullmatch(r"\d+").all():
        lone_heading = table.header is None and len(table.layout.titles) == 1
        below_one = len(table) > 2 and (whole == "0").all()
        suspect = fraction.str.match(r"0\d") | (whole == "-0") | lone_heading | below_one
        need = "the comma before it could be a decimal mark. Use decimal points, or semicolons between cells"
        table.refuse(suspect, 1, need)


def _refuse_numbered_columns(table: Table, values: NDArray[np.float64]) -> None:
    """Catch a first row such as 2019,2020,2021, or 0,1,2 above columns of fractions."""
    first, below = values[0], values[1:]
    unlike_data = (below % 1).any(axis=0).all() or (len(below) > 0 and 1900 < first[0] < 2100)
    counting = len(first) > 2 - has_row_headings(table) and (np.diff(first) == 1).all()
    if counting and unlike_data and re.fullmatch(r"\d+", table.text(table.width - 1).iloc[0]):
        raise TopologyError(
            f"row {table.layout.first_row} counts up from {first[0]:g}, so it could hold headings or data. "
            "Delete it if it holds headings; otherwise write its numbers with a decimal mark."
        )
