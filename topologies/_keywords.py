"""What the keywords such as `directed` and `weight` mean, for files and for graphs in memory alike."""

from collections.abc import Hashable, Iterable
from types import EllipsisType
from typing import Any, NamedTuple

from ._checks import flag
from ._errors import TopologyError

Weight = Hashable | EllipsisType | None  # A name, ... for the usual names, or None for no weights.


class Options(NamedTuple):
    """The user's keywords."""

    directed: bool | None = None
    weight: Weight = ...
    rows: str | None = None
    source: Hashable = None
    target: Hashable = None
    time: Hashable = None
    sheet: str | None = None

    def of_matrix(self) -> dict[str, Any]:
        """Return the keywords that apply to an adjacency matrix."""
        self.refuse_columns()
        return {"directed": self.directed, "weight": self.weight, "rows": self.rows}

    def with_first_ends(self) -> "Options":
        """Return the options with the first two columns as the ends, unless the user has named any column."""
        is_named = (self.source, self.target, self.time) != (None, None, None)
        return self if is_named else self._replace(source="column 1", target="column 2")

    def refuse(self, keywords: Iterable[str], home: str) -> None:
        """Refuse those of the keywords that were given, as they would have no effect."""
        for keyword in keywords:
            if (value := getattr(self, keyword)) is not None:
                raise TopologyError(f"{keyword}={value!r} applies only to {home}. Leave it out.")

    def refuse_columns(self) -> None:
        """Refuse the keywords that name the columns of a table."""
        self.refuse(("source", "target", "time"), "a table of edges")


def check_options(directed: bool | None, rows: str | None = None, *, is_matrix: bool = True) -> None:
    """Check the `directed` and `rows` keywords."""
    if directed is not None:
        flag("directed", directed)
    if not isinstance(rows, str | None) or rows not in (None, "source", "target"):
        raise TopologyError(f'rows must be "source" or "target", not {rows!r}.')
    if rows == "target" and not is_matrix:
        raise TopologyError(
            'rows="target" applies only to a matrix, and this graph is not one. Leave it out.'
        )


def weight_name(names: Iterable[Hashable], weight: Weight = ...) -> Hashable | None:
    """Return which of the edge attributes `names` holds the weight, or None if none does."""
    names = list(names)
    if weight is None or weight in names:
        return weight
    for wanted in ("weight", "value") if weight is ... else (str(weight).lower(),):
        matches = [name for name in names if str(name).lower() == wanted]
        if matches:
            return wanted if wanted in matches else matches[0]
    if weight is ...:
        return None
    choices = f"Choose from {names}, or pass" if names else "The edges have none, so pass"
    raise TopologyError(f"weight={weight!r} is not an attribute of the edges. {choices} weight=None.")
