"""Cells as Arrow columns, and back again with their exact types.

All parts of a store share one schema, which only ever widens in ways that Arrow can cast the older
parts to. A value that does not fit its column goes to a column beside it.
"""

import reprlib
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .._errors import InputError
from .measuring import Cells, Entry, Key, objects
from .results import column_names

_NUMBERS = [pa.bool_(), pa.int64(), pa.float64()]  # each can be cast to the later ones
_BY_KIND = dict(zip("biuf", [pa.bool_(), pa.int64(), pa.int64(), pa.float64()], strict=True))
_CONTAINERS = {"list": list, "tuple": tuple}


class Kind(NamedTuple):
    """The type of a cell."""

    leaf: str  # a NumPy dtype, "str" or "None"
    nesting: tuple[str, ...] = ()  # "list", "tuple" or "array" for each level, from the outside
    empty_shape: tuple[int, ...] = ()  # which the lists of an array without items do not show


_REALS = [*"?bhilqBHILQefd"]
_SCALARS: dict[type, Kind] = {
    **{np.dtype(code).type: Kind(np.dtype(code).name) for code in _REALS},
    **{kind: Kind(np.dtype(kind).name) for kind in (bool, int, float)},
    **{str: Kind("str"), np.str_: Kind("str"), type(None): Kind("None")},
}
_ALWAYS_FIT = frozenset(kind for kind, each in _SCALARS.items() if kind is not int and each.leaf != "uint64")


def kind_of(value: Any) -> Kind:
    """Return the kind of a value, or raise TypeError if Parquet cannot hold it."""
    if type(value) in _SCALARS:
        return _SCALARS[type(value)]
    if type(value) is np.ndarray and (value.dtype.char in _REALS or value.dtype.kind == "U"):
        leaf = "str" if value.dtype.kind == "U" else value.dtype.name
        return Kind(leaf, ("array",) * value.ndim, () if value.size else value.shape)
    level, nesting = [value], []
    while (types := set(map(type, level))) in ({list}, {tuple}):
        nesting.append(types.pop().__name__)
        level = [item for each in level for item in each]
    leaves = {_SCALARS[kind].leaf if kind in _SCALARS else "?" for kind in types} - {"None"}
    if "?" in leaves or (len(leaves) > 1 and leaves & {"str", "bool"}):
        raise TypeError
    return Kind(np.result_type(*leaves).name if leaves - {"str"} else next(iter(leaves), "None"), (*nesting,))


def check_storable(cells: Cells) -> None:
    """Refuse a row with a cell that a store cannot give back as it is."""
    for key, value in cells.items():
        if type(value) in _ALWAYS_FIT or (type(value) is int and value.bit_length() < 64):
            continue
        try:
            kind = kind_of(value)
            if kind.nesting[:1] != ("array",) or kind.leaf == "uint64":
                to_arrow(objects([value]), kind)
        except (TypeError, OverflowError, pa.ArrowException):
            raise InputError(
                f"measure {key.measure if isinstance(key, Entry) else key!r} returned {reprlib.repr(value)}, "
                f"a {type(value).__name__} that a store cannot hold. Return real numbers, text, an array or "
                "list of those, or a dict or Series of such values. To keep a whole run, use run.save."
            ) from None


def to_arrow(cells: np.ndarray, kind: Kind) -> pa.Array:
    """Return cells of one kind as a column."""
    leaf = {"str": pa.string(), "None": pa.null()}.get(kind.leaf) or _BY_KIND[np.dtype(kind.leaf).kind]
    if not cells.dtype.hasobject:
        return pa.array(cells.astype(float) if leaf == pa.float64() else cells).cast(leaf)
    values = cells.tolist()
    if kind.nesting == ("array",) and leaf == pa.float64():
        values = [np.asarray(value, float) for value in values]
    elif "array" in kind.nesting:
        values = [value.tolist() for value in values]
    for _ in kind.nesting:
        leaf = pa.list_(leaf)
    return pa.array(values, leaf)


def _restored(value: Any, kind: Kind, depth: int = 0) -> Any:
    if depth == len(kind.nesting):
        return value if value is None or kind.leaf == "str" else np.dtype(kind.leaf).type(value).item()
    return _CONTAINERS[kind.nesting[depth]](_restored(item, kind, depth + 1) for item in value)


def from_arrow(column: pa.ChunkedArray, kind: Kind) -> np.ndarray | None:
    """Undo `to_arrow`, on a column that may have been widened since."""
    if "array" in kind.nesting:
        values = column.to_numpy() if len(kind.nesting) == 1 else column.to_pylist()
        shape = kind.empty_shape
        return objects([np.empty(shape, kind.leaf) if shape else np.array(x, kind.leaf) for x in values])
    if kind.nesting:
        return objects([_restored(value, kind) for value in column.to_pylist()])
    if kind.leaf == "str":  # equal cells share one object, as a million statuses should
        encoded = column.combine_chunks().dictionary_encode()
        return objects(encoded.dictionary.to_pylist())[encoded.indices.to_numpy()]
    return None if kind.leaf == "None" else column.to_numpy().astype(kind.leaf)


def label_text(label: Any) -> str:
    """Return a function's name, or any other label's text."""
    return getattr(label, "__name__", None) or str(label)


def labels_to_arrow(labels: pd.Series) -> pa.Array:
    """Return a swept name's labels as numbers, booleans or text. They are for people, and never read back."""
    values = labels.tolist()
    try:
        kind = kind_of(values)
        if kind.nesting == ("list",):
            return to_arrow(objects(values), Kind(kind.leaf))
    except (TypeError, OverflowError, pa.ArrowException):
        pass
    return pa.array(map(label_text, values), pa.string())


def _wider(a: pa.DataType, b: pa.DataType) -> pa.DataType | None:
    """Return a type that both can be cast to, if there is one."""
    if a == b or pa.null() in (a, b):
        return b if a == pa.null() else a
    if pa.types.is_list(a) and pa.types.is_list(b):
        inner = _wider(a.value_type, b.value_type)
        return None if inner is None else pa.list_(inner)
    return max(a, b, key=_NUMBERS.index) if a in _NUMBERS and b in _NUMBERS else None


def _exceeds_floats(column: Any) -> bool:
    """Return whether a column has whole numbers that a float would round."""
    while pa.types.is_list(column.type):
        column = pc.list_flatten(column)
    return column.type == pa.int64() and any(abs(x or 0) > 2**53 for x in pc.min_max(column).as_py().values())


class Schema:
    """The columns of a store so far."""

    def __init__(self, taken: Collection[str], measures: Collection[str]) -> None:
        self.types: dict[str, pa.DataType] = {}
        self.names: dict[Key, str] = {}
        self._taken, self._measures, self._exact = taken, {*measures}, set[str]()

    def name(self, keys: Sequence[Key]) -> None:
        """Give new keys their columns' names. Those already given stay."""
        new = [key for key in keys if key not in self.names]
        plain = self._measures - {key.measure for key in [*self.names, *new] if isinstance(key, Entry)}
        for key, name in column_names(new, [*self._taken, *plain, *self.types]).items():
            while name in self.names.values():
                name += "_"
            self.names[key] = name

    def place(self, name: str, column: Any) -> str:
        """Make room for a column, and return `name`, or the name of one beside it if it does not fit."""
        present, is_exact = self.types.get(name, pa.null()), _exceeds_floats(column)
        wider = _wider(present, column.type)
        would_round = "double" in str(wider) and (is_exact or name in self._exact)
        if wider is None or would_round:
            return self.place(f"{name} ({column.type})", column)
        self.types[name] = wider
        self._exact.update([name] if is_exact else [])
        return name

    def arrow(self) -> pa.Schema:
        """Return the schema, with the reason last."""
        return pa.schema(sorted(self.types.items(), key=lambda field: field[0] == "reason"))
