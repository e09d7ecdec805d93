"""Excel's .xlsx, which openpyxl parses. A sheet is then read like any table of text."""

import csv
import io
import warnings
from contextlib import closing
from typing import Any

from ..._errors import TopologyError
from ..._keywords import Options
from ..archives import parsing
from ..table import Table
from .parts import choose_part


def sheet_table(content: memoryview, options: Options) -> tuple[Table, Options]:
    """Return the sheet that the user names, or else the only one in use, and the options that are left."""
    from openpyxl import load_workbook

    # It warns of styles and extensions that it would not save again.
    with parsing("workbook"), warnings.catch_warnings(action="ignore", category=UserWarning):
        with closing(load_workbook(io.BytesIO(content), read_only=True)) as book:
            names = [sheet.title for sheet in book.worksheets if any(map(_is_filled, _rows(sheet)))]
            name, options = choose_part("sheet", names, names, options)
            rows = list(_rows(book[name]))
        if any(map(_formulas, rows)):
            with closing(load_workbook(io.BytesIO(content), read_only=True, data_only=True)) as book:
                rows = list(map(_results, rows, _rows(book[name], values_only=False)))
    text, width = io.StringIO(), max(map(len, rows))
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        [*map(_on_one_line, row), *[None] * (width - len(row))] if _is_filled(row) else [] for row in rows
    )
    return Table(text.getvalue(), options, f"Read the sheet {name!r}."), options


def _rows(sheet: Any, values_only: bool = True) -> Any:
    sheet.reset_dimensions()  # some programs declare too few
    return sheet.iter_rows(values_only=values_only)


def _is_filled(row: tuple[Any, ...]) -> bool:
    return any(cell is not None for cell in row)


def _on_one_line(cell: Any) -> Any:
    return cell.replace("\n", " ") if isinstance(cell, str) else cell


def _formulas(row: tuple[Any, ...]) -> list[int]:
    return [k for k, cell in enumerate(row) if str(getattr(cell, "text", cell)).startswith("=")]


def _results(row: tuple[Any, ...], computed: tuple[Any, ...]) -> tuple[Any, ...]:
    for cell in (computed[k] for k in _formulas(row)):
        if cell.value is None and cell.data_type == "n":
            raise TopologyError(
                f"row {cell.row}, column {cell.column} holds a formula, but not its result. "
                "Open the workbook in a spreadsheet program, and save it."
            )
    return tuple(cell.value for cell in computed)
