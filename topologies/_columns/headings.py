"""What the words in a table's cells and headings mean."""

import re
import unicodedata
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache

Row = list[str]

NUMBER = r"[-+−]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?"
SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!")
SPREADSHEET_ERROR = "|".join(map(re.escape, SPREADSHEET_ERRORS))
NO_VALUE = rf"[-+]?(?:nan|inf|infinity)|n/?a|null|none|[-?]|{SPREADSHEET_ERROR}"
# A failed or oddly written value must count as data, so that it is reported and not dropped as a heading.
_VALUE = re.compile(rf"{NUMBER}|[-+−(]?[$€£]?\d[\d.,．'\s]*[-)%$€£]?|{NO_VALUE}", re.IGNORECASE)
_INDEX_HEADINGS = {"", "id", "index", "row", "no", "node", "name", "label", "unnamed0"}
_END_NAMES = re.findall(
    r"(\w+)/(\w+)",
    """source/target from/to src/dst src/dest src/tgt src/trg source/destination origin/destination u/v i/j
    sender/receiver sender/recipient parent/child pre/post presynaptic/postsynaptic ego/alter node1/node2""",
)
_MOST_HEADINGS = 100  # more than this head a matrix
_NUMBERED = (["0", "1"], ["1", "2"], ["a", "b"], ["i", "j"], ["u", "v"])


class Role(Enum):
    """What a heading says that its column holds."""

    WEIGHT = auto()
    INDEX = auto()
    DATE = auto()
    TIME = auto()  # a moment, or else a span that could serve as a weight
    OTHER = auto()  # seldom a weight
    UNKNOWN = auto()

    @property
    def is_time(self) -> bool:
        """Whether it is a date or a time."""
        return self in (Role.DATE, Role.TIME)


_DATE = "timestamp|stamp|ts|datetime|date|year|month|week|day|epoch|onset|unix|unixtime|unixts|created( at)?"
# In order of precedence. Each is sought among a heading's words, which are joined by spaces.
_ROLES = {
    Role.INDEX: r"\b(id|idx|index|key|no|name)$|^(row|line|edge|link|unnamed \d+)( number)?$",
    Role.WEIGHT: r"\b(weight|value|count|strength|synapse|freq|frequency|score|rating|amount|flow|capacity"
    r"|cost|distance|length|km|duration|travel|per)s?\b|^(w|wt|n)$",
    Role.DATE: rf"^(time )?({_DATE})( ({_DATE}|time))*$",
    Role.TIME: rf"\b({_DATE}|\w*time)\b|^(t|step|frame|hour)$",
    Role.OTHER: r"\b(type|kind|class|category|group|layer|label|code|colou?r|(lat|lon)(g?itude)?)\b"
    r"|^(start|end)$",
}


def plain(heading: str) -> str:
    """Return a heading without letter case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", heading).casefold()


def folded(name: object) -> str:
    """Return a name without letter case, and with one spelling of each accent."""
    return unicodedata.normalize("NFC", str(name)).casefold()


def _words(heading: str) -> list[str]:
    return [word.casefold() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+", heading)]


@lru_cache(maxsize=1024)
def role(heading: str) -> Role:
    """Return what a heading says that its column holds."""
    words = " ".join(_words(heading))
    return next((role for role, pattern in _ROLES.items() if re.search(pattern, words)), Role.UNKNOWN)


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
        for source, target in _END_NAMES:
            if source in words and target in words:
                return words.index(source), words.index(target)
    # A pair that stands further right may just describe the ends, as age1 and age2 do.
    for pair in paired_columns(header):
        if all(not h or role(h) is Role.INDEX or role(h).is_time for h in header[: min(pair)]):
            return pair
    return None


def paired_columns(header: Row) -> list[tuple[int, int]]:
    """Return the pairs of headings such as bus0 and bus1, "Gene A" and "Gene B", or from_bus and to_bus."""
    if len(header) > _MOST_HEADINGS:
        return []
    names, words, pairs = [plain(heading) for heading in header], list(map(_words, header)), []
    for k, name in enumerate(names):
        if not name[:-1].isalpha() or role(header[k]).is_time:
            continue
        alike = sorted((n[-1:], other) for other, n in enumerate(names) if n[:-1] == name[:-1])
        is_long = len(name) + k > 2  # x1 and x2 in front may be anything
        if alike[0][1] == k and [last for last, _ in alike] in _NUMBERED and is_long:
            pairs.append((k, alike[1][1]))
        for source, target in [*_END_NAMES, ("start", "end")]:
            if source in words[k] and (twin := [target if w == source else w for w in words[k]]) in words:
                pairs.append((k, words.index(twin)))
    return pairs


def heads_arcs(source: str, target: str) -> bool:
    """Tell whether the ends are headed as the two sides of a synapse, which acts one way."""
    return bool({"pre", "presynaptic"} & {*_words(source)} and {"post", "postsynaptic"} & {*_words(target)})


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
