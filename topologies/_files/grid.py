"""A table as a rectangle of numbers, with or without headings."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._columns.evidence import are_timestamps, count_rows
from .._columns.headings import Role, heads_an_index, is_value, mostly_values, plain, role
from .._errors import TopologyError
from .._keywords import Options
from .formats.arrays import ARRAY_FORMATS, chosen_array, dense
from .opening import table_in
from .recognition import binary_format
from .table import Table
from .text import FilePath, load, naming

_TOTALS = {"total", "totals", "sum", "grandtotal"}
_HEADINGS = ("none", "rows", "columns", "both")


def read_numbers(
    path: FilePath, *, headings: str | None = None, sheet: str | None = None
) -> NDArray[np.float64]:
    r"""Read a table of numbers, as a program or a spreadsheet saves it.

    A title, comments, blank rows, and row and column headings are dropped.

    Parameters
    ----------
    path : str or os.PathLike
        A local file: text with commas, semicolons, tabs or spaces between its cells, a workbook, or an array.
    headings : {"none", "rows", "columns", "both"}, optional
        Needed where numbers, such as years, could be headings: whether the first column names the rows,
        and the first row the columns.
    sheet : str, optional
        Which of several sheets or arrays to read.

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
    return read_table(path, headings=headings, sheet=sheet).to_numpy(np.float64, copy=True)


def read_table(path: FilePath, *, headings: str | None = None, sheet: str | None = None) -> pd.DataFrame:
    r"""Read a table of numbers, and keep its headings. The parameters are those of `read_numbers`.

    Returns
    -------
    pandas.DataFrame
        The headings are its index and columns, as text. Where there are none, those count from 0.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import topologies as tp
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "rain.csv")
    ...     _ = path.write_text("Year,North,South\n2023,41,17\n2024,38,52\n")
    ...     tp.read_table(path)
          North  South
    2023   41.0   17.0
    2024   38.0   52.0
    """
    if headings not in (None, *_HEADINGS):
        raise TopologyError(f"headings must be one of {', '.join(map(repr, _HEADINGS))}, not {headings!r}.")
    options = Options(weight=None, sheet=sheet)
    with naming(path):
        content = load(path)
        if (kind := binary_format(path, content)) not in ARRAY_FORMATS:
            return _headed_numbers(table_in(content, kind, options)[0], headings)
        if headings is not None:
            raise TopologyError(f"headings={headings!r} applies only to text or a workbook. Leave it out.")
        return pd.DataFrame(dense(chosen_array(kind, content, options).values))


def _headed_numbers(table: Table, headings: str | None) -> pd.DataFrame:
    if table.width == 1 and (row := table.row_of_empty_quotes()):  # else taken for a blank row
        raise TopologyError(f"row {row}, column 1 is empty, but needs a number.")
    if table.header is None and len(table) == 1 and not any(map(is_value, table.first_row())):
        raise TopologyError("there is a header, but no data below it.")
    beside = _heading_columns(table, headings)
    inside = [k for k in range(table.width) if k not in beside]
    values = grid_values(table, beside)
    if table.layout.separator == "," and values.shape[1] == table.width == 2:
        _refuse_split_decimals(table)
    if headings is None:
        _refuse_numbered_headings(table, values, beside)
    frame = pd.DataFrame(values, copy=False)
    if beside:
        frame.index = pd.Index(map(" ".join, zip(*map(table.text, beside), strict=True)))
    if table.header:
        frame.columns = pd.Index([table.header[k] for k in inside])
    elif headings in ("columns", "both"):
        frame = frame.iloc[1:].set_axis([table.text(k).iloc[0] for k in inside], axis=1)
        frame = frame if beside else frame.reset_index(drop=True)
    if frame.empty:
        raise TopologyError("there are headings, but no data beside or below them.")
    return frame


def _heading_columns(table: Table, headings: str | None) -> list[int]:
    """Return the columns that name the rows: a first one of words, and any headed as a date or an id."""
    if headings in ("none", "columns"):
        return [0] * (not mostly_values(table.first_cells(0)) and table.width > 1)
    found = [0] * (headings is not None or has_row_headings(table))
    for k, heading in enumerate(table.header or []):
        if k not in found and _names_rows(table, k, heading, found):
            found.append(k)
    return found if len(found) < table.width or headings else [0] * has_row_headings(table)


def _names_rows(table: Table, column: int, heading: str, before: list[int]) -> bool:
    """Tell whether the cells bear out a heading, as Day may stand beside Night, and NO for Norway."""
    kind = role(heading)
    if kind is Role.INDEX:
        return len(heading) > 2 and table.cells(column).is_unique and table.integers(column) is not None
    if not (kind is Role.DATE or (kind is Role.TIME and column == 0)):
        return False
    cells = table.cells(column)
    completes_a_name = len(before) == column > 0 and not table.cells(before[-1]).is_unique
    is_ordered = len(before) == column and cells.is_monotonic_increasing
    return is_ordered or completes_a_name or are_timestamps(cells)


def has_row_headings(table: Table) -> bool:
    """Tell whether the first column names the rows."""
    if table.width == 1:
        return False
    # A dash below a full row of headings is the unit of a column of numbers.
    is_unit = table.header and table.header[0] == "-" and table.width in map(len, table.layout.titles[-1:])
    if table.header and heads_an_index(table.header[0]) and not is_unit:
        return True
    return not mostly_values(table.first_cells(0))


def grid_values(table: Table, beside: list[int]) -> NDArray[np.float64]:
    """Return the numbers that are not headings, given the columns that hold those of the rows."""
    values = table.numbers([k for k in range(table.width) if k not in beside])
    if beside:
        totals = np.array([plain(cell) in _TOTALS for cell in table.text(beside[0])])
        table.refuse(totals, beside[0], "a total would be read as data. Delete that row")
    if table.header and table.width > 1 + len(beside) and plain(table.header[-1]) in _TOTALS:
        raise TopologyError(f"the column {table.header[-1]!r} would be read as data. Delete that column.")
    return values


def _refuse_split_decimals(table: Table) -> None:
    """Catch one column with decimal commas, which splits into two columns of whole numbers."""
    whole, fraction = table.text(0), table.text(1)
    if whole.str.fullmatch(r"-?\d+").all() and fraction.str.fullmatch(r"\d+").all():
        lone_heading = table.header is None and len(table.layout.titles) == 1
        below_one = len(table) > 2 and (whole == "0").all()
        suspect = fraction.str.match(r"0\d") | (whole == "-0") | lone_heading | below_one
        need = "the comma before it could be a decimal mark. Use decimal points, or semicolons between cells"
        table.refuse(suspect, 1, need)


def _refuse_numbered_headings(table: Table, values: NDArray[np.float64], beside: list[int]) -> None:
    """Ask about a first row or column of whole numbers that is unlike the rest."""
    is_headed = table.header is not None
    in_row = not is_headed and _are_unlike(values[0], values[1:], 3 - bool(beside), False)
    in_row = in_row and table.text(table.width - 1).iloc[0].isdigit()
    in_column = not beside and _are_unlike(values[:, 0], values[:, 1:].T, 3, is_headed)
    in_column = in_column and table.text(0).iloc[-1].isdigit()
    if in_row or in_column:
        place, first = (f"row {table.layout.first_row}", values[0]) if in_row else ("column 1", values[:, 0])
        answer = _HEADINGS[bool(beside or in_column) + 2 * in_row]
        raise TopologyError(
            f"{place} ({', '.join(f'{x:.0f}' for x in first[:3])}, ...) could hold headings or data. "
            f'Pass headings="{answer}" if it holds headings, or else headings="none".'
        )


def _are_unlike(line: NDArray[np.float64], rest: NDArray[np.float64], fewest: int, is_headed: bool) -> bool:
    """Tell whether a line holds years or the like, or counts up beside numbers that do not."""
    if not rest.size or len(line) < 2 or (line % 1).any() or abs(line).max() > 2**53:
        return False
    cells = pd.Series(line.astype(np.int64))
    is_above = line.min() > rest.max()
    if (is_headed or is_above) and are_timestamps(cells) and not are_timestamps(pd.Series(rest[0])):
        return True
    if len(line) < fewest or not count_rows(cells):
        return False
    is_even = (np.diff(line, 2) == 0).all()
    if is_headed:
        return bool(is_above or (is_even and len(line) > 3 and np.diff(rest, 2).any(axis=1).all()))
    return bool(
        are_timestamps(cells) or (is_even and line[1] - line[0] == 1 and (rest % 1).any(axis=0).all())
    )
