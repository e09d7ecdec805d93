"""The one reader for tables of text, whether they hold a graph, contacts or plain numbers."""

import io
import re
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_float_dtype, is_integer_dtype, is_string_dtype

from .._errors import TopologyError
from .headings import NO_VALUE, NUMBER, SPREADSHEET_ERRORS
from .layout import SEPARATORS, SPACES, find_layout, split_comments

# Before pandas 3.1, the default parser could be wrong in a float's last digits.
_EXACT_FLOATS = {"float_precision": "round_trip"} if re.match(r"2\.|3\.0\.", pd.__version__) else {}
_THOUSANDS = r"[-+]?[1-9]\d{0,2},\d{3}"


class Table:
    """A table's cells, without its comments, titles, header and blank rows.

    Columns are addressed by position from 0. Messages count rows and columns from 1, as spreadsheets do.
    """

    def __init__(self, text: str) -> None:
        text, self.comments = split_comments(text)
        self.layout = layout = find_layout(text, self.comments)
        self.header, self.width = layout.header, layout.width - layout.margin
        ends_cleanly = text[-2:].removesuffix("\n") == text[-2:].rstrip()  # spares a large file a copy
        self._content = (text if ends_cleanly else text.rstrip()).encode()
        self._body_start = len(text[: layout.offset].encode())
        self._cells = self._parse(dtype=None)  # columns of clean numbers never become strings: the fast path

    def __len__(self) -> int:
        return len(self._cells)

    def notes(self) -> list[str]:
        """Say how the table was laid out."""
        notes = [f"Cells are separated by {SEPARATORS[self.layout.separator]}."]
        if self.comments:
            notes.append(f"Comment lines skipped: {len(self.comments)}.")
        notes += [f"Skipped as a title: {' '.join(title).strip()!r}." for title in self.layout.titles]
        if self.header is None:
            return [*notes, f"There is no header: the data begin in row {self.layout.first_row}."]
        return [*notes, f"The header is {', '.join(map(repr, self.header[:6]))}{', ...' * (self.width > 6)}."]

    def text(self, column: int) -> pd.Series:
        """Return a column as it is written."""
        if not is_string_dtype(self._cells[column]):
            self._cells = self._parse(dtype=str)
        return self._cells[column]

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
            missing = ~cells.str.isdigit() if among_ids else cells.isin(["", *SPREADSHEET_ERRORS])
            self.refuse(missing, column, "needs the name or id of a node")
        if self.header:
            repeated = [cells == self.header[column] for column, cells in zip(columns, names, strict=True)]
            self.refuse(
                np.all(repeated, axis=0), columns[0], "the header may stand only once. Delete that row"
            )
        return [cells.reset_index(drop=True) for cells in names]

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
            place = f"row {self._cells.index[position]}, column {self.layout.margin + columns[k] + 1}"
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

    def _parse(self, dtype: type[str] | None) -> pd.DataFrame:
        layout, body = self.layout, io.BytesIO(self._content)
        body.seek(self._body_start)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error", pd.errors.ParserWarning)
                warnings.simplefilter("error", pd.errors.DtypeWarning)
                cells = pd.read_csv(
                    body,
                    sep=r"\s+" if layout.separator == SPACES else layout.separator,
                    names=range(layout.padded_width),
                    index_col=False,
                    dtype=dtype,
                    na_filter=False,  # "NA" is a name
                    skipinitialspace=self._content.find(b" ", self._body_start) >= 0,  # it slows parsing
                    skip_blank_lines=False,  # so that the index counts rows
                    **_EXACT_FLOATS,
                )
        except pd.errors.DtypeWarning:  # numbers at first, and words further down
            return self._parse(dtype=str)
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            if overlong := re.search(r"in line (\d+), saw (\d+)", str(error)):
                self._refuse_ragged(layout.first_row - 1 + int(overlong[1]), int(overlong[2]))
            raise TopologyError("a quotation mark is opened and never closed. Close or remove it.") from None
        cells.index += layout.first_row
        words = [column for column in cells if is_string_dtype(cells[column])]
        if words:
            cells = cells.apply(lambda c: c.str.strip() if c.name in words else c)
            filled = (cells != "").to_numpy()
            lengths = np.where(filled.any(axis=1), filled.shape[1] - filled[:, ::-1].argmax(axis=1), 0)
        else:
            lengths = np.full(len(cells), layout.padded_width)
        # Between spaces a missing cell leaves no gap, and the cells after it would slide into its column.
        ragged = (lengths > layout.width) | (
            (layout.separator == SPACES) & (lengths > 0) & (lengths < layout.width)
        )
        if ragged.any():
            self._refuse_ragged(cells.index[ragged.argmax()], lengths[ragged.argmax()])
        if words:
            cells = cells[lengths > 0]
        return cells.iloc[:, layout.margin : layout.width].set_axis(range(self.width), axis=1)

    def _refuse_ragged(self, row: int, length: int) -> NoReturn:
        separator = self.layout.separator
        raise TopologyError(
            f"row {row} ends at column {length}, but the table ends at column {self.layout.width}. "
            f"Give every row as many cells, and put quotes around any that holds {SEPARATORS[separator]}."
        )
