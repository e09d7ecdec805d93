"""Collecting the cells of a sweep's rows into its table.

The table depends on the cells alone, never on the order or the groups in which they arrive: that
makes it the same for any workers, and after any interruption.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from .measuring import Block, Cells, Entry, Key, objects

_MOST_LOOSE_ROWS = 8192  # loose cells take several times the memory of a table


def _array(values: Sequence[Any]) -> np.ndarray | None:
    kind = type(values[0])
    if kind in (float, int, bool, complex) or issubclass(kind, (np.inexact, np.integer, np.bool_)):
        with suppress(OverflowError):
            return np.array(values, None if kind is np.timedelta64 else kind)
    return None if values[0] is None else objects(values)


def _is_mixed(values: Sequence[Any], kind_of: Callable[[Any], Hashable]) -> bool:
    if isinstance(values[0], (list, tuple, np.ndarray)) and len(set(map(kind_of, values))) > 1:
        return True
    return len(set(map(type, values))) > 1


def blocks(rows: Mapping[int, Cells], kind_of: Callable[[Any], Hashable] = type) -> Iterator[Block]:
    """Group rows by their keys and the kinds of their values."""
    groups = defaultdict(list)
    for number, cells in rows.items():
        groups[tuple(cells)].append(number)
    for keys, numbers in groups.items():
        columns = [[rows[number][key] for number in numbers] for key in keys]
        if not (mixed := [column for column in columns if _is_mixed(column, kind_of)]):
            yield Block(np.array(numbers), dict(zip(keys, map(_array, columns), strict=True)))
            continue
        by_kind: dict[Hashable, dict[int, Cells]] = defaultdict(dict)
        for number, *values in zip(numbers, *mixed, strict=True):
            by_kind[(*map(type, values), *map(kind_of, values))][number] = rows[number]
        for alike in by_kind.values():
            yield from blocks(alike, kind_of)


def column_names(keys: Collection[Key], taken: Iterable[str]) -> dict[Key, str]:
    """Name each entry's column by its key, after the measure's name if that alone would not be clear."""
    names: dict[Key, str] = {key: key for key in keys if isinstance(key, str)}
    if entries := [key for key in keys if isinstance(key, Entry)]:
        used = {*taken, *names.values()}
        uses = Counter([*used, *(entry.key for entry in entries)])
        unclear = {entry.measure for entry in entries if not entry.is_text or uses[entry.key] > 1}
        for entry in entries:
            name = f"{entry.measure}_{entry.key}" if entry.measure in unclear else entry.key
            while name in used:
                name += "_"
            used.add(names.setdefault(entry, name))
    return names


def _column(pieces: Sequence[tuple[np.ndarray, np.ndarray]], rows: int) -> Any:
    """Join one column's pieces, with NaN for the rows that have none."""
    dtypes = {array.dtype for _, array in pieces}
    kinds, has_gaps = {dtype.kind for dtype in dtypes}, sum(len(array) for _, array in pieces) < rows
    dtype = np.dtype(object)
    if kinds <= set("iufc") or (kinds == {"b"} and not has_gaps):
        dtype = np.result_type(*dtypes, *([float] if has_gaps else []))
    column = np.full(rows, np.nan, dtype) if has_gaps else np.empty(rows, dtype)
    for numbers, array in pieces:
        column[numbers] = array
    return column


class Results:
    """The finished rows of a sweep."""

    def __init__(self, measures: Iterable[str]) -> None:
        self._order = {name: k for k, name in enumerate(["status", *measures, "reason"])}
        self._loose: dict[int, Cells] = {}
        self.blocks: list[Block] = []

    def add(self, cells: Mapping[int, Cells], whole: Iterable[Block]) -> None:
        """Take the cells of some rows, by row number, and those of others in blocks."""
        self.blocks += whole
        self._loose.update(cells)
        if len(self._loose) >= _MOST_LOOSE_ROWS:
            self._compact()

    def _compact(self) -> None:
        self.blocks += blocks(self._loose)
        self._loose.clear()

    def table(self, columns: Mapping[str, Any]) -> pd.DataFrame:
        """Return all rows in order, after the columns that say which is which."""
        self._compact()
        pieces: dict[Key, list[tuple[np.ndarray, np.ndarray]]] = {}
        self.blocks.sort(key=lambda block: block.numbers.min(), reverse=True)
        while self.blocks:
            numbers, arrays = self.blocks.pop()
            for key, array in arrays.items():
                pieces.setdefault(key, []).extend([] if array is None else [(numbers, array)])
        # A measure that failed in every row keeps its column; one that spreads has none for its Nones.
        spread = {key.measure for key in pieces if isinstance(key, Entry)}
        keys = [key for key in pieces if pieces[key] or key not in spread]
        keys += [name for name in self._order if name not in (*pieces, *spread, "reason")]
        keys.sort(key=lambda key: self._order[key if isinstance(key, str) else key.measure])
        names, rows = column_names(keys, [*columns, "reason"]), len(columns["seed"])
        cells = {names[key]: _column(pieces.pop(key, []), rows) for key in keys}
        return pd.DataFrame({**columns, **cells}, copy=False)
