"""What the keywords `directed`, `weight` and `rows` mean, for files and for graphs in memory alike."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from types import EllipsisType
from typing import Any

from ._checks import flag
from ._errors import TopologyError

Weight = Hashable | EllipsisType | None  # A name, ... for the usual names, or None for no weights.

_END_NAMES = [
    ("source", "target"),
    ("from", "to"),
    ("src", "dst"),
    ("src", "dest"),
    ("src", "tgt"),
    ("src", "trg"),
    ("source", "destination"),
    ("origin", "destination"),
    ("sender", "receiver"),
    ("sender", "recipient"),
    ("parent", "child"),
    ("pre", "post"),
    ("ego", "alter"),
    ("node1", "node2"),
    ("u", "v"),
    ("i", "j"),
]


def check_options(directed: bool | None, rows: str = "source", *, is_matrix: bool = True) -> None:
    """Check the `directed` and `rows` keywords."""
    if directed is not None:
        flag("directed", directed)
    if not isinstance(rows, str) or rows not in ("source", "target"):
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


def named_ends(names: Sequence[str]) -> tuple[int, int] | None:
    """Return the positions of the source and the target among a table's lower-case column names."""
    for source, target in _END_NAMES:
        if source in names and target in names:
            return names.index(source), names.index(target)
    return None


def weight_column(
    others: Mapping[Any, int], ends: tuple[int, int], weight: Weight, is_text: Callable[[Any], bool]
) -> Any:
    """Return the name of a table's column of weights, or None. `others` places all columns but the ends.

    If no name says which it is, it is the third column, provided that the ends come first and it is not text.
    """
    name = weight_name(others, weight)
    if name is not None or weight is None or not others:
        return name
    third = min(others, key=others.__getitem__)
    return third if others[third] == max(ends) + 1 and not is_text(third) else None
