"""The one reader for tables of text, whether they hold a graph, contacts or plain numbers."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_float_dtype, is_integer_dtype, is_string_dtype

from .._columns.choice import Columns
from .._columns.headings import NO_VALUE, NUMBER, SPREADSHEET_ERRORS, counts_from, folded
from .._errors import TopologyError
from .._keywords import Options
from .cells import typed_cells, written_cells
from .layout import find_layout, split_comments
from .text import plain_lines

_THOUSANDS = r"[-+]?[1-9]\d{0,2},\d{3}"


class Table:
    """A table's cells, without its comments, titles, header and blank rows.

    Columns are addressed by position from 0. Messages count rows and columns from 1, as spreadsheets do.
    """

    def __init__(self, text: str, options: Options, origin: str | None = None) -> None:
        """Parse a text. If it was written from a sheet or an array, with tabs, `origin` says so."""
        text, offset, self.comments = split_comments(text)
        named = [folded(name) for name in (options.source, options.target, options.time) if name is not None]
        self.layout = layout = find_layout(text, offset, self.comments, named, "\t" if origin else None)
        self._origin = origin
        self.header, self.width = layout.header, layout.width - layout.margin
        self._text = text
        typed = typed_cells(text, layout)
        self._cells = self._written if typed is None else typed

    def __len__(self) -> int:
        return len(self._cells)

    def notes(self) -> list[str]:
        """Say how the table was laid out."""
        notes = [self._origin or f"Cells are separated by {self.layout.separator_name}."]
        if self.comments:
            notes.append(f"Comment lines skipped: {len(self.comments)}.")
        notes += [f"Skipped as a title: {' '.join(title).strip()!r}." for title in self.layout.titles]
        if self.header is None:
            return [*notes, f"There is no header: the data begin in row {self.layout.first_row}."]
        return [*notes, f"The header is {', '.join(map(repr, self.header[:6]))}{', ...' * (self.width > 6)}."]

    @cached_property
    def columns(self) -> Columns:
        """The columns, for a choice among them."""
        header = self.header or [""] * self.width
        # pandas and R write their row numbers first, under no heading.
        first = int(self.header is not None and self.width > 2 and header[0] == "")
        headings = [""] * self.width if counts_from(header[first:], 0) else header
        names = [heading or f"column {k + 1}" for k, heading in enumerate(header)]
        return Columns(names, headings, self.cells, first)

    def cells(self, column: int) -> pd.Series:
        """Return a column as numbers if they are clean, else as text."""
        return self._cells[column]

    def first_row(self) -> list[str]:
        """Return the first row of data."""
        return list(map(str, self._cells.iloc[0]))

    def row_of_empty_quotes(self) -> int | None:
        """Return the first row that holds nothing but ``""``, as a lone empty cell is written."""
        gap = re.search('^""$', text := plain_lines(self._text), re.MULTILINE)
        return text.count("\n", 0, gap.start()) + 1 if gap else None

    def text(self, column: int) -> pd.Series:
        """Return a column as it is written."""
        cells = self._cells if is_string_dtype(self._cells[column]) else self._written
        return cells[column].reset_index(drop=True)

    def first_cells(self, column: int) -> list[str]:
        """Return enough of a column to tell words from numbers."""
        return [str(cell) for cell in self._cells[column].iloc[:100] if cell != ""]

    def integers(self, column: int) -> NDArray[np.int64] | None:
        """Return a column that holds only whole numbers, however they are written; else None."""
        cells = self._cells[column]
        if cells.dtype == np.int64:
            return cells.to_numpy()
        if not is_float_dtype(cells):
            cells = self.text(column)
            if not all(
                part.str.fullmatch(r"[-+]?\d{1,18}(?:[.,]0+)?").all() for part in (cells[:100], cells)
            ):
                return None
            return cells.str.replace(r"^\+|[.,].*", "", regex=True).astype(np.int64).to_numpy()
        values = cells.to_numpy()
        whole = (np.abs(values) < 2**53).all() and (values == np.round(values)).all()
        return values.astype(np.int64) if whole else None

    def labels(self, *columns: int) -> list[NDArray[Any] | pd.Series]:
        """Return columns of node labels: integers if all of them are, else text."""
        integers = [whole for column in columns if (whole := self.integers(column)) is not None]
        if len(integers) == len(columns):
            return list(integers)
        names = [self.text(column) for column in columns]
        # Among names "NA" is one more; among ids it marks a missing one.
        among_ids = any(cells[:100].str.isdigit().any() for cells in names) and all(
            cells.str.fullmatch(rf"\d*|{NO_VALUE}", case=False).all() for cells in names
        )
        for column, cells in zip(columns, names, strict=True):
            if among_ids or (cells < "$").any():  # a quick look for cells that are empty or start with #
                missing = ~cells.str.isdigit() if among_ids else cells.isin(["", *SPREADSHEET_ERRORS])
                self.refuse(missing, column, "needs the name or id of a node")
        if self.header and (repeated := names[0] == self.header[columns[0]]).any():
            for column, cells in zip(columns, names, strict=True):
                repeated &= cells == self.header[column]
            self.refuse(repeated, columns[0], "the header may stand only once. Delete that row")
        return list(names)

    def numbers(self, columns: Sequence[int]) -> NDArray[np.float64]:
        """Return columns of finite numbers, as a row x column array."""
        cells = self._cells[list(columns)]
        if all(is_float_dtype(dtype) or is_integer_dtype(dtype) for dtype in cells.dtypes):
            values = cells.to_numpy(dtype=float)
        else:
            values = self._convert(columns)
        self._refuse_any(~np.isfinite(values), columns, "needs a finite number")
        return values

    def refuse(self, wrong: NDArray[np.bool_] | pd.Series, column: int, need: str) -> None:
        """Raise an error about the first wrong cell of a column, if there is one."""
        self._refuse_any(np.asarray(wrong)[:, None], [column], need)

    def _refuse_any(self, wrong: NDArray[np.bool_], columns: Sequence[int], need: str) -> None:
        if wrong.any():
            position, k = np.argwhere(wrong)[0]
            cell = self.text(columns[k]).iloc[position]
            place = f"row {self._written.index[position]}, column {self.layout.margin + columns[k] + 1}"
            raise TopologyError(f"{place} {f'holds {cell[:40]!r}' if cell else 'is empty'}, but {need}.")

    def _convert(self, columns: Sequence[int]) -> NDArray[np.float64]:
        """Read numbers from text, with a decimal comma where that is the only reading."""
        cells = pd.concat([self.text(column) for column in columns], ignore_index=True)

        def matching(pattern: str) -> NDArray[np.bool_]:
            return cells.str.fullmatch(pattern).to_numpy(dtype=bool).reshape(len(columns), -1).T

        self._refuse_any(~matching(NUMBER), columns, "needs a plain, finite number such as -1234.5")
        commas = matching(".*,.*")
        if commas.any() and matching(r".*\..*").any():
            self._refuse_any(commas, columns, "other cells have a decimal point. Use one decimal mark only")
        if self.layout.separator != ";" and (commas == matching(_THOUSANDS)).all():
            need = "its comma could mark decimals or thousands. Write a decimal point, or no comma"
            self._refuse_any(commas, columns, need)
        digits = cells.str.replace(",", ".").str.replace("−", "-")
        return digits.to_numpy(dtype=object).astype(float).reshape(len(columns), -1).T

    @cached_property
    def _written(self) -> pd.DataFrame:
        return written_cells(self._text, self.layout)
