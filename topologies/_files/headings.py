"""What the words in a table's cells and headings mean."""

import re
from collections.abc import Sequence

from .._keywords import named_ends

Row = list[str]

NUMBER = r"[-+−]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?"
SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!")
SPREADSHEET_ERROR = "|".join(map(re.escape, SPREADSHEET_ERRORS))
NO_VALUE = rf"[-+]?(?:nan|inf|infinity)|n/?a|null|none|[-?]|{SPREADSHEET_ERROR}"
# A failed or oddly written value must count as data, so that it is reported and not dropped as a heading.
_VALUE = re.compile(rf"{NUMBER}|[-+−(]?[$€£]?\d[\d.,．'\s]*[-)%$€£]?|{NO_VALUE}", re.IGNORECASE)
_INDEX_HEADINGS = {"", "id", "index", "row", "no", "node", "name", "label", "unnamed0"}


def plain(heading: str) -> str:
    """Return a heading without letter case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", heading).casefold()


def is_value(cell: str) -> bool:
    """Tell whether a cell holds a number, or stands in for one."""
    return _VALUE.fullmatch(cell) is not None


def mostly_values(cells: Sequence[str]) -> bool:
    """Tell a column of numbers from one of names. One word among numbers is a damaged cell."""
    return 2 * sum(map(is_value, cells)) >= len(cells)


def heads_an_index(heading: str) -> bool:
    """Tell whether a column with this heading names the rows."""
    return plain(heading) in _INDEX_HEADINGS


def counts_from(cells: Sequence[str], *firsts: int) -> bool:
    """Tell whether the cells count up in ones from any of the given numbers."""
    return any(list(cells) == [str(first + k) for k in range(len(cells))] for first in firsts)


def end_columns(header: Row) -> tuple[int, int] | None:
    """Return the positions of the headings that name an edge's source and target."""
    names = [plain(heading) for heading in header]
    for words in (names, [re.sub(r"(?<=.)(node)?(id|name|label)?$", "", name, count=1) for name in names]):
        if ends := named_ends(words):
            return ends
    # Pairs such as user1, user2 or "Gene A", "Gene B".
    if len(names) > 1 and len(stem := names[0][:-1]) > 1 and stem.isalpha():
        numbered = [name[-1] for name in names if name[:-1] == stem]
        if names[1][:-1] == stem and numbered in (["1", "2"], ["a", "b"]):
            return 0, 1
    return None


def heads_edges(row: Row, below: Sequence[Row]) -> bool:
    """Tell whether a row is an edge table's header, and not an edge between nodes with such names."""
    ends = end_columns(row)
    if ends is None:
        return False
    source, target = (row[end] for end in ends)
    if (plain(source), plain(target)) == ("source", "target") and source not in [
        r[0] for r in below if r != row
    ]:
        return True
    labels = {cell for other in below if other != row for cell in other}
    siblings = source[:-1] == target[:-1] != "" and any(label[:-1] == source[:-1] for label in labels)
    return not (siblings or source in labels or target in labels)


def heads_with_numbers(row: Row, below: Sequence[Row]) -> bool:
    """Tell whether a row that looks like data is a header of numbers, as pandas writes by default."""
    corner, *headings = row
    first_column = [other[0] for other in below]
    if not (below and headings and all(headings) and all(first_column) and heads_an_index(corner)):
        return False
    return (
        corner != ""
        or not any(map(is_value, first_column))
        or counts_from(headings, 0)
        or counts_from(first_column, 0)
        or (len(below) > 1 and counts_from(first_column, 1))
        or (len(below) > 1 and len(set(first_column) & set(headings)) == len(below))
    )
