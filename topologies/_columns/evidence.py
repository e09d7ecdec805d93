"""What the cells of a column show about its meaning."""

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from .headings import is_value

Pair = tuple[pd.Series, pd.Series]

_SAMPLE = 1000  # rows
_FEW_ROWS = 4  # among fewer, small numbers coincide by chance
_MANY, _FEW = 0.25, 0.1  # shares of labels that two columns have in common
_UNIX_TIMES = 3e8, 2.5e9  # seconds, from 1979 to 2049


def are_numbers(cells: pd.Series) -> bool:
    """Tell a column of numbers, damaged or not, from one of words or dates."""
    if is_numeric_dtype(cells):
        return bool(cells.notna().any())
    written = cells.iloc[:100].astype(str).dropna()
    return cells.dtype.kind not in "mM" and any(is_value(c) and any(map(str.isdigit, c)) for c in written)


def are_labels(cells: pd.Series) -> bool:
    """Tell whether a column could name nodes: it holds whole numbers from 0, or words."""
    first = cells.iloc[:_SAMPLE]
    if first.dtype.kind in "iuf":
        return bool(((first >= 0) & (first % 1 == 0)).all())
    return first.dtype.kind == "O" and not first.astype(str).str.fullmatch(r"|-?\d*[.,]\d+").any()


def are_timestamps(cells: pd.Series) -> bool:
    """Tell whether a column holds dates, or Unix times in seconds or their thousandth parts."""
    first = cells.iloc[:_SAMPLE]
    if first.dtype.kind not in "iuf":
        return len(first) > 0 and bool(first.astype(str).str.match(r"\d{4}-\d\d-\d\d").all())
    low, high = first.min(), first.max()
    is_unix = any(_UNIX_TIMES[0] * unit < low and high < _UNIX_TIMES[1] * unit for unit in (1, 1e3, 1e6, 1e9))
    is_dated = any(1900 * unit <= low and high < 2100 * unit for unit in (1, 1e4))  # 2024 or 20240131
    return bool(is_unix or (is_dated and low < high and (first % 1 == 0).all()))


def count_rows(cells: pd.Series) -> bool:
    """Tell whether a column holds whole numbers that rise from each row to the next."""
    is_whole = cells.dtype.kind in "iu" and len(cells) > 1
    return is_whole and all((np.diff(part.to_numpy(np.int64)) > 0).all() for part in (cells.iloc[:9], cells))


def are_row_numbers(cells: pd.Series) -> bool:
    """Tell whether a column counts up in ones."""
    return count_rows(cells) and cells.iloc[-1] - cells.iloc[0] == len(cells) - 1


def are_clock_readings(cells: pd.Series) -> bool:
    """Tell whether a column holds timestamps, or whole numbers that keep rising faster than the rows."""
    first = cells.iloc[:_SAMPLE]
    if first.dtype.kind not in "iu" or not first.is_monotonic_increasing:
        return are_timestamps(cells)
    return bool(first.iloc[-1] - first.iloc[0] > 2 * len(first) and 2 * first.nunique() > len(first))


def run_forward(cells: pd.Series, sources: pd.Series, targets: pd.Series) -> bool:
    """Tell whether a column rises as in a log of events: throughout, or each time that a pair recurs."""
    if len(cells) > 2 * _FEW_ROWS and are_clock_readings(cells):
        return True
    if cells.dtype.kind not in "iuf":
        return False
    last: dict[object, float] = {}
    steps = []
    for *pair, value in zip(*(c.iloc[:_SAMPLE].tolist() for c in (sources, targets, cells)), strict=True):
        steps.append(value - last.get(key := repr(pair), value))
        last[key] = value
    return sum(step > 0 for step in steps) > _FEW_ROWS and min(steps) >= 0


def shared(first: pd.Series, second: pd.Series) -> float:
    """Return the share of two columns' labels that stand in both, as those of an edge's ends mostly do."""
    if not (is_numeric_dtype(first) and is_numeric_dtype(second)):
        first, second = first.astype(str), second.astype(str)
    apart = first != second
    first, second = first[apart].drop_duplicates(), second[apart].drop_duplicates()
    both = int(first.isin(second).sum())
    return both / max(len(first) + len(second) - both, 1)


def rivals(own: Pair, other: Pair, *, follows_first: bool, is_named: bool) -> bool:
    """Tell whether `other` could as well be the ends as `own`, the first two columns.

    With `follows_first` it is the second and third. With `is_named` the headings speak for it.
    """
    are_words = [not is_numeric_dtype(cells) for cells in (own[0], *other)]
    is_counted = follows_first and count_rows(own[0])
    if is_counted and (all(are_words[1:]) or (is_named and not any(are_words))):
        return True
    if is_named:
        return shared(*own) < max(shared(*other), _FEW if are_words[1] == are_words[2] else 0)
    is_short = len(own[0]) < _FEW_ROWS and not all(are_words[1:])
    if is_short and (len(own[0]) < 3 or shared(*other) < 1):
        return False
    # A glance at some rows spares a long list of weighted edges the count.
    some = slice(None, None, 1 + len(own[0]) // (20 * _SAMPLE))
    glance = shared(other[0].iloc[some], other[1].iloc[some])
    if glance < 0.002 or (not is_counted and glance < 1.5 * shared(own[0].iloc[some], own[1].iloc[some])):
        return False
    if (theirs := shared(*other)) < _MANY:
        return False
    if is_counted:  # or else a path or a ring, whose second column has no repeats either
        return not own[1].is_unique or theirs > max(shared(*own), 1 - _MANY)
    is_star = not any(are_words) and own[0].nunique() == 1 and own[1].is_unique
    return shared(*own) < _FEW and not is_star and not are_row_numbers(other[1])


def end_in_time(first: pd.Series, second: pd.Series, third: pd.Series) -> bool:
    """Tell whether three columns look like ``i j t`` rather than ``t i j``."""
    if are_timestamps(first) or not are_numbers(third):
        return False
    first, second, third = (cells.iloc[: 20 * _SAMPLE] for cells in (first, second, third))
    if not are_numbers(first) or (are_timestamps(third) and not are_timestamps(second)):
        return True
    is_ordered = third.is_monotonic_increasing or not first.is_monotonic_increasing
    return is_ordered and shared(second, third) < _FEW and shared(first, second) >= _MANY
