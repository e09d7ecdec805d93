"""What the cells of a column show about its meaning."""

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from .headings import is_value

Pair = tuple[pd.Series, pd.Series]

_SAMPLE = 1000  # rows
_FEW_ROWS = 4  # among fewer, small numbers coincide by chance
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
        return bool(((values := first.to_numpy()) >= 0).all() and (values == values.round()).all())
    return first.dtype.kind == "O" and not first.astype(str).str.fullmatch(r"|-?\d*[.,]\d+").any()


def are_timestamps(cells: pd.Series) -> bool:
    """Tell whether a column holds dates, years, or Unix times in seconds or their thousandth parts."""
    first = cells.iloc[:_SAMPLE]
    if first.dtype.kind not in "iuf":
        return len(first) > 0 and bool(first.astype(str).str.match(r"\d{4}-\d\d-\d\d").all())
    low, high = first.min(), first.max()
    is_unix = any(_UNIX_TIMES[0] * unit < low and high < _UNIX_TIMES[1] * unit for unit in (1, 1e3, 1e6, 1e9))
    is_dated = any(1900 * unit <= low and high < 2100 * unit for unit in (1, 1e4))  # 2024 or 20240131
    return bool(is_unix or (is_dated and low < high and are_labels(first)))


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


def steps(cells: pd.Series, sources: pd.Series, targets: pd.Series) -> np.ndarray:
    """Return by how much each of the first rows' numbers differs from the last one of the same pair."""
    last: dict[str, float] = {}
    found = []
    for *pair, value in zip(*(c.iloc[:_SAMPLE].tolist() for c in (sources, targets, cells)), strict=True):
        found.append(value - last.get(key := repr(pair), value))
        last[key] = value
    return np.array(found)


def log_events(cells: pd.Series, sources: pd.Series, targets: pd.Series) -> bool:
    """Tell whether a column looks like the times in a log of events, and unlike weights.

    It runs like a clock; or pairs recur with other numbers, and these always rise, or are counted from 0.
    """
    if cells.dtype.kind not in "iuf":
        return False
    changes = np.count_nonzero(moves := steps(cells, sources, targets))
    if len(cells) > (_FEW_ROWS if changes else 2 * _FEW_ROWS) and are_clock_readings(cells):
        return True
    has_origin = changes > 0 and cells.min() == 0 and cells.max() > len(moves)  # a weight of 0 is no edge
    return bool(has_origin or (changes > _FEW_ROWS and moves.min() >= 0))


def shared(first: pd.Series, second: pd.Series) -> float:
    """Return the share of two columns' labels that stand in both, as those of an edge's ends mostly do."""
    first, second = _comparable(first, second)
    some, others = (cells[first != second].drop_duplicates() for cells in (first, second))
    both = int(some.isin(others).sum())
    return both / max(len(some) + len(others) - both, 1)


def could_be_ends(other: Pair, own: Pair, *, follows_first: bool) -> bool:
    """Tell by their cells whether `other` could as well be the ends as `own`, the first two columns.

    Ends share their labels and seldom agree in a row. With `follows_first`, `other` is the second and third.
    """
    rows, are_words = len(own[0]), [not is_numeric_dtype(cells) for cells in (own[0], *other)]
    is_key = count_rows(own[0]) or (own[0].iloc[:_SAMPLE].is_unique and (are_words[0] or rows > 20))
    is_key = is_key and follows_first and own[0].is_unique
    if is_key and all(are_words[1:]) and not are_words[0]:
        return True
    if not is_key:  # a glance at some rows spares a long list of weighted edges the count
        own, other = ((a.iloc[:: 1 + rows // 20_000], b.iloc[:: 1 + rows // 20_000]) for a, b in (own, other))
    if (theirs := shared(*other)) < (1 if rows < _FEW_ROWS and not all(are_words[1:]) else 0.25):
        return False
    if _loops(*other) > _loops(*own) + 0.02:
        return False
    ours = shared(*own)
    # Many programs write an edge's smaller end first.
    ascends = not any(are_words[1:]) and rows >= 2 * _FEW_ROWS and (other[0] < other[1]).all()
    ascends = ascends and not other[1].is_unique
    if not is_key:
        is_star = own[0].nunique() == 1 and own[1].is_unique
        return theirs > 3 * ours and (ascends or theirs >= 0.5) and not is_star
    # A path, a ring and a tree that lists each child's parent have no repeats in the first column either.
    is_tree = own[1].is_unique or (not any(are_words) and (own[1] < own[0]).all())
    if is_tree and ours > 0.1 and not _loops(*own) and not ascends:
        return theirs > max(ours, 0.7) and not _loops(*other)
    return True


def end_in_time(first: pd.Series, second: pd.Series, later: pd.Series, *, is_third: bool) -> bool:
    """Tell whether three columns look like ``i j t``, though contacts usually start with the time."""
    if are_timestamps(first) or not are_numbers(later):
        return False
    first, second, later = (cells.iloc[: 20 * _SAMPLE] for cells in (first, second, later))
    if not are_numbers(first) or (are_timestamps(later) and not are_timestamps(second)):
        return True
    is_ordered, rises = first.is_monotonic_increasing, later.is_monotonic_increasing and later.nunique() > 1
    is_apart = is_third and (rises or not is_ordered) and shared(second, later) < 0.1
    return (is_apart or (rises and not is_ordered and len(first) > 20)) and shared(first, second) >= 0.25


def _loops(first: pd.Series, second: pd.Series) -> float:
    first, second = _comparable(first, second)
    return float((first == second).mean())


def _comparable(*pair: pd.Series) -> list[pd.Series]:
    return list(pair) if all(map(is_numeric_dtype, pair)) else [cells.astype(str) for cells in pair]
