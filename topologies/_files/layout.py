"""Work out from a table's first rows what separates its cells and where its data begin."""

import csv
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from .._columns.headings import (
    NUMBER,
    SPREADSHEET_ERROR,
    Row,
    counts_from,
    folded,
    heads_edges,
    heads_with_numbers,
    is_value,
    role,
)
from .._errors import TopologyError
from .text import plain_lines

SPACES = " "
_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", SPACES: "spaces or tabs"}
_RARE_SEPARATORS = "#~^:@/&!"  # the first three seldom stand in a name or a date

_SAMPLE_ROWS = 60
_TOP = 2**16  # characters beyond the last comment
_RECORD = re.compile(r'(?:(?<![^\n,;\t| ])"[^"]*"|[^\n"]+|")*\n?')  # a line break may stand inside quotes
_SEVERAL_NUMBERS = re.compile(rf"{NUMBER}(?:\s+{NUMBER})+", re.ASCII)


@dataclass(frozen=True)
class Layout:
    """The shape of a table. Rows are counted from 1, as in a spreadsheet."""

    separator: str
    decimal_mark: str  # a comma only where it cannot mean anything else
    titles: list[Row]
    header: Row | None
    first_row: int  # the first row of data,
    offset: int  # and where it starts in the text
    margin: int  # empty columns to the left
    width: int  # columns in use, with the margin
    padded_width: int  # with empty columns to the right too

    @property
    def separator_name(self) -> str:
        """The separator, in words."""
        return _SEPARATORS.get(self.separator, repr(self.separator))


class _Record(NamedTuple):
    row: int
    offset: int
    text: str


def split_comments(text: str) -> tuple[str, int, list[str]]:
    """Return a text with no comments from some offset on, that offset, and the comment lines.

    A long text is seldom copied, as comments mostly stand first and pandas takes any line end.
    """
    last_mark = max(text.rfind(mark) if mark in text else 0 for mark in '#%`"')
    top = text[: text.find("\n", last_mark + _TOP) + 1 or len(text)]
    blanked, comments = _blank_comments(plain_lines(top))
    below = blanked.lstrip("\n")
    rest = top.split("\n", len(blanked) - len(below))[-1]
    if below and below == (rest if '"' in rest else rest.replace("\r\n", "\n")):
        return text, len(top) - len(rest), comments
    return text.replace(top, blanked, 1), 0, comments


def _blank_comments(text: str) -> tuple[str, list[str]]:
    last_mark = max((text.rfind(mark) for mark in "#%`" if mark in text), default=0)
    end = text.find("\n", last_mark) % (len(text) + 1)
    unmarked = [
        line for line in text[: end + 4096].split("\n")[-_SAMPLE_ROWS:-1] if re.match(r"\s*[^#%\s]", line)
    ]
    # Among rows that start with names, "#tag" is one more name, and so is "% change" before numbers.
    numbered = sum(bool(re.match(r'\s*"?[-+.\d]++(?![^\W\deE])', line)) for line in unmarked)
    has_tags = any(re.search(rf"[,;\t ](?!{SPREADSHEET_ERROR})#\w", line) for line in unmarked)
    if 2 * numbered >= len(unmarked) > 0 and not has_tags:
        marked = rf"%|(?!{SPREADSHEET_ERROR})#(?![,;])"
    else:
        marked = rf"(?![#%] ?[^\W\d][^,;\t\n]*(?:[,;\t] *{NUMBER})+$)(?:%|#(?![^\s#]))"
    comment = re.compile(rf'^ *(?:```|"?sep=|{marked}).*', re.MULTILINE)
    comments = comment.findall(text, 0, end)
    return (comment.sub("", text[:end]) + text[end:] if comments else text), comments


def find_layout(
    text: str, offset: int, comments: list[str], named: Collection[str], separator: str | None
) -> Layout:
    """Return the layout of a table, given what `split_comments` returns and the headings `named`."""
    matches = enumerate(_RECORD.finditer(text, offset), 1 + text.count("\n", 0, offset))
    every_record = (_Record(row, match.start(), match[0].strip("\r\n")) for row, match in matches)
    records = list(islice((r for r in every_record if r.text.strip(' \t,;|"')), _SAMPLE_ROWS))
    if not records:
        raise TopologyError("the file holds no data.")
    lines = [record.text for record in records]
    separator = separator or _rare_separator(lines) or _find_separator(lines, text.find(" ", offset) >= 0)
    padded = [_split(record.text, separator) for record in records]
    margin = min(next((k for k, cell in enumerate(row) if cell), 0) for row in padded)
    rows = [_trimmed(row[margin:]) or [""] for row in padded]

    def is_named(row: Row) -> bool:
        return bool(named) and set(named) <= set(map(folded, row))

    start, header = _find_start(rows, records)
    if not is_named(header or []) and (found := [k for k, r in enumerate(rows[: start + 1]) if is_named(r)]):
        start, header = found[0] + 1, rows[found[0]]
    if start == len(rows):
        raise TopologyError("there is a header, but no data below it.")
    titles = rows[: start - (header is not None)]
    width = len(header) if header else _usual_length(rows[start:])
    if header is None and comments:
        commented = _trimmed(_split(comments[-1].lstrip("#% \t"), separator))
        # Between spaces, a sentence about time is too easily taken for headings.
        has_time = separator != SPACES and any(role(heading).is_time for heading in commented[2:])
        if len(commented) == width and (has_time or is_named(commented) or heads_edges(commented, rows)):
            header = commented
    first = records[start]
    padded_width = max(margin + width, *map(len, padded[start:]))
    has_commas = separator == ";" and any(re.search(r"\d,\d", record.text) for record in records[start:])
    mark = "," if has_commas else "."
    return Layout(
        separator, mark, titles, header, first.row, first.offset, margin, margin + width, padded_width
    )


def _split(line: str, separator: str) -> Row:
    if separator == SPACES:
        line = line.replace("\t", " ").strip()
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error:  # a line break inside quotes that only another separator would open
        return [line]


def _trimmed(row: Row) -> Row:
    return row[: max((k + 1 for k, cell in enumerate(row) if cell), default=0)]


def _usual_length(rows: list[Row]) -> int:
    counts = Counter(map(len, rows))
    return max(counts, key=lambda length: (counts[length], length))


def _rare_separator(lines: list[str]) -> str | None:
    """Return a mark that cuts every row alike, and does so before any usual separator."""
    first_cell = re.split(r"[\t;,| ]", lines[0])[0]
    for mark in _RARE_SEPARATORS:
        count = first_cell.count(mark)
        is_header = first_cell == lines[0] and all(map(str.isidentifier, first_cell.split(mark)))
        counts = {line.count(mark) for line in lines}
        if is_header and count and min(counts) == count:
            return mark
        if count > 1 and counts == {count} and mark in _RARE_SEPARATORS[:3]:
            return mark
    return None


def _find_separator(lines: list[str], has_spaces: bool) -> str:
    """Choose the separator that splits the most rows alike. Spaces come last, as names contain them."""
    lower_half = slice(len(lines) // 2, None)  # clear of titles
    splits = {mark: [_split(line, mark) for line in lines] for mark in _SEPARATORS if mark != SPACES}
    alike = {
        mark: max(Counter(len(row) for row in rows if len(row) > 1).values())
        for mark, rows in splits.items()
        if 2 * sum(len(row) > 1 for row in rows[lower_half]) >= len(rows[lower_half])
    }
    if not alike:
        return SPACES
    separator = max(alike, key=alike.__getitem__)
    if separator in "\t,":
        cells = [cell for row in splits[separator][lower_half] for cell in row]
        if any(_SEVERAL_NUMBERS.fullmatch(cell) for cell in cells):
            return SPACES
    if separator == "\t" and has_spaces:
        # Tabs and spaces may be mixed, further down too; but only tabs keep an empty cell or a long name.
        by_tabs, by_spaces = splits["\t"], [_split(line, SPACES) for line in lines]
        only_numbers = all(is_value(cell) for row in by_tabs[lower_half] for cell in row)
        even_by_tabs, even_by_spaces = (len(set(map(len, rows))) == 1 for rows in (by_tabs, by_spaces))
        if (only_numbers and by_tabs == by_spaces) or (even_by_spaces and not even_by_tabs):
            return SPACES
    return separator


def _find_start(rows: list[Row], records: list[_Record]) -> tuple[int, Row | None]:
    """Return the position of the first row of data, and the header above it."""
    width = _usual_length(rows[len(rows) // 2 :])
    start = _first_data_row(rows, width)
    is_headed = any(heads_edges(row, rows[k + 1 :]) for k, row in enumerate(rows[: start + 1]))
    if start < len(rows) and not is_headed:
        row, below = rows[start], rows[start + 1 :]
        if len(row) == width and heads_with_numbers(row, below):
            return start + 1, row
        if len(row) == width - 1 and counts_from(row, 0) and counts_from([other[0] for other in below], 0):
            return start + 1, ["", *row]
    has_values = any(map(is_value, rows[-1]))
    for k, row in enumerate(rows[: start + 1] if has_values else rows[:10]):
        if heads_edges(row, rows[k + 1 :]) and (len(row) == width or k in (start - 1, start)):
            is_short = len(row) == width - 1 and _are_quoted(records[k : k + 2])
            return k + 1, [""] * is_short + row
    if start == 0:
        return 0, None
    above = rows[start - 1]
    if len(above) == width:
        return start, above
    has_row_names = _are_quoted(records[start - 1 : start + 1]) or not is_value(rows[-1][0])
    if len(above) == width - 1 > 1 and has_row_names:
        return start, ["", *above]
    return start, None


def _are_quoted(records: list[_Record]) -> bool:
    """Recognise R's header and row names, above which it leaves out the corner."""
    return all(record.text.startswith('"') for record in records)


def _first_data_row(rows: list[Row], width: int) -> int:
    """Pass over titles and headings: the rows that have only words where the rows below have numbers."""
    lower_half = rows[len(rows) // 2 :]
    values = Counter(k for row in lower_half for k, cell in enumerate(row) if is_value(cell))
    numeric = {k for k, count in values.items() if 2 * count >= len(lower_half)}
    for position, row in enumerate(rows):
        cells = [cell for k, cell in enumerate(row) if k in numeric and cell]
        # "NA" among words is a heading; on its own it is a missing number.
        has_number = any(is_value(c) and (re.search(r"\d", c) or all(map(is_value, cells))) for c in cells)
        if len(row) >= width and (has_number if numeric else len(row) == width):
            return position
        if width == 1 and any(re.fullmatch(r"-?\d+[.,]\d+", cell) for cell in row):  # such as "about 0.5"
            return position
        short_of_cells = all(is_value(cell) or not cell for cell in row[0 not in numeric :])
        if has_number and short_of_cells and any(map(is_value, chain(*rows[position + 1 : position + 2]))):
            return position
    return 0
