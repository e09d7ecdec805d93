"""Collecting the cells of a sweep's rows, in whatever order they finish, into its table."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

_PART_ROWS = 8192  # loose cells take several times the memory of a table


class Results:
    """The finished rows of a sweep."""

    def __init__(self, measures: Sequence[str]) -> None:
        self._measures = measures
        self._loose: dict[int, dict[Any, Any]] = {}
        self._parts: list[pd.DataFrame] = []

    def add(self, cells: Mapping[int, dict[Any, Any]]) -> None:
        """Take the cells of some rows, by row number."""
        self._loose.update(cells)
        if len(self._loose) >= _PART_ROWS:
            self._compact()

    def _compact(self) -> None:
        if numbers := sorted(self._loose):
            self._parts.append(pd.DataFrame([self._loose.pop(number) for number in numbers], index=numbers))

    def table(self, columns: Mapping[str, Any]) -> pd.DataFrame:
        """Return all rows in order, after the columns that say which is which."""
        self._compact()
        parts = sorted(self._parts, key=lambda part: part.index[0])
        results = parts[0] if len(parts) == 1 else pd.concat(parts).sort_index()
        cells = {name: column.array for name, column in results.items()}
        status, reason = {"status": cells.pop("status")}, {}
        if "reason" in cells:
            reason = {"reason": cells.pop("reason")}
            if set(cells) <= set(self._measures):  # a measure that failed in every row keeps its column
                cells = {name: cells.get(name, float("nan")) for name in self._measures}
        return pd.DataFrame({**columns, **status, **cells, **reason}, copy=False)
