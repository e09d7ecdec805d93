"""Excel's .xlsx, which openpyxl parses."""

import io
import warnings
from typing import Any

from ..._errors import TopologyError
from ..._keywords import Options
from ..archives import choose_part, parsing


def chosen_sheet(content: bytes, options: Options) -> tuple[list[Any], str, Options]:
    """Return the rows of the sheet that is named or alone in use, a note, and the options that are left."""
    from openpyxl import load_workbook

    # It warns of styles and extensions that it would not save again.
    with parsing("workbook"), warnings.catch_warnings(action="ignore", category=UserWarning):
        book = load_workbook(io.BytesIO(content), read_only=True)
        names = [s.title for s in book.worksheets if any(c.value is not None for r in _rows(s) for c in r)]
        name, options = choose_part("sheet", names, names, options)
        rows = list(_rows(book[name]))
        if formulas := [cell for row in rows for cell in row if cell.data_type == "f"]:
            rows = list(_rows(load_workbook(io.BytesIO(content), read_only=True, data_only=True)[name]))
    for cell in (rows[formula.row - 1][formula.column - 1] for formula in formulas):
        if cell.value is None and cell.data_type == "n":
            raise TopologyError(
                f"row {cell.row}, column {cell.column} holds a formula, but not its result. "
                "Open the workbook in a spreadsheet program, and save it."
            )
    width = max(map(len, rows))
    values = [[cell.value for cell in row] + [None] * (width - len(row)) for row in rows]
    return values, f"Read the sheet {name!r}.", options


def _rows(sheet: Any) -> Any:
    sheet.reset_dimensions()  # some programs declare too few
    return sheet.iter_rows()
