"""NumPy's .npy and .npz, SciPy's sparse .npz, and MATLAB's .mat."""

import io
import re
import struct
import warnings
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..._errors import TopologyError
from ..._keywords import Options
from ..archives import check_unpacked, choose_part, parsing
from ..names import as_labels
from ..reading import Reading, matrix_result

ARRAY_FORMATS = ("npy", "npz", "mat")

_MAT_HEADER, _MAT_COMPRESSED = 128, 15


class Array(NamedTuple):
    """One array of numbers from a file, and what goes with it."""

    values: Any  # dense or sparse
    labels: list[Any] | None
    note: str
    options: Options  # those that the choice of the array left


def chosen_array(kind: str, content: bytes, options: Options, *, square: bool = False) -> Array:
    """Return the array that the user names, or else the only one that fits."""
    with parsing(f".{kind} file"):
        arrays = dict(_matlab_arrays(content) if kind == "mat" else _numpy_arrays(content))
        for array in arrays.values():
            if hasattr(array, "check_format"):  # SciPy follows the indices unchecked
                array.check_format(full_check=True)
    shapes = {name: array.shape for name, array in arrays.items() if array.dtype.kind in "biufc"}
    if not shapes:
        raise TopologyError(
            "the file holds no array of plain numbers. Python objects are never loaded, as they can run "
            "code. Save the numbers alone, as a dense or sparse matrix."
        )
    fitting = [n for n, s in shapes.items() if max(s, default=0) > 1 and (s == s[:1] * 2 or not square)]
    name, options = choose_part("array", list(shapes), fitting, options)
    values, note = arrays[name], f"Read the array {name!r}." if name else "Read the file's one array."
    for other, names in arrays.items():
        if names.dtype.kind in "OU" and re.search("label|name|node|region", other, re.IGNORECASE):
            labels = ["".join(map(str, np.ravel(label))).strip() for label in names.flat]
            if (len(labels),) == (len(set(labels)),) == values.shape[:1]:
                return Array(values, as_labels(labels), f"{note} Nodes are labelled by {other!r}.", options)
    return Array(values, None, note, options)


def read_adjacency(kind: str, content: bytes, options: Options) -> Reading:
    """Read an array as an adjacency matrix."""
    values, labels, note, options = chosen_array(kind, content, options, square=True)
    if values.shape != values.shape[:1] * 2 or not values.ndim:
        fix = 'For a list of edges, pass format="edgelist"' if values.ndim == 2 else "Save one by itself"
        raise TopologyError(f"an adjacency matrix must be square, not of shape {values.shape}. {fix}.")
    graph, notes = matrix_result(values, labels, options)
    return Reading(graph, kind, (note, *notes))


def dense(values: Any) -> np.ndarray:
    """Return an array as a table of finite, real numbers."""
    if values.dtype.kind == "c" or values.ndim > 2 or 0 in values.shape:
        found = f"{values.dtype} of shape {values.shape}"
        raise TopologyError(f"the array must hold real numbers in one or two dimensions, not {found}.")
    if hasattr(values, "toarray"):
        check_unpacked(int(np.prod(values.shape, dtype=float)) * values.dtype.itemsize)
        values = values.toarray()
    values = np.array(values, values.dtype.newbyteorder("="), ndmin=2)
    for row, column in np.argwhere(~np.isfinite(values))[:1]:
        place = f"row {row + 1}, column {column + 1}"
        raise TopologyError(f"{place} holds {values[row, column]}, but needs a finite number.")
    return values


def _numpy_arrays(content: bytes) -> Iterator[tuple[str, Any]]:
    from scipy import sparse

    stored = np.load(io.BytesIO(content), allow_pickle=False) if content[:2] == b"PK" else {"": None}
    if {"format", "shape", "data"} <= set(stored):
        yield "", sparse.load_npz(io.BytesIO(content))
        return
    for name in stored:
        try:
            yield name, stored[name] if name else np.load(io.BytesIO(content), allow_pickle=False)
        except ValueError as error:
            if "allow_pickle" not in str(error):
                raise


def _matlab_arrays(content: bytes) -> Iterator[tuple[str, Any]]:
    from scipy.io import loadmat

    check_unpacked(sum(_matlab_sizes(content)))
    with warnings.catch_warnings(action="error", category=UserWarning):  # it warns of what it cannot read
        fields = [item for item in loadmat(io.BytesIO(content), spmatrix=False).items() if item[0][0] != "_"]
    for name, value in fields:
        if value.dtype.names and value.size == 1:  # a struct
            fields += [(f"{name}.{field}", value[field].item()) for field in value.dtype.names]
        else:
            yield name, value


def _matlab_sizes(content: bytes) -> Iterator[int]:
    """Yield the size that each compressed variable declares in its first bytes."""
    tag, start = struct.Struct("<II" if content[126:128] == b"IM" else ">II"), _MAT_HEADER
    while start + tag.size < len(content) and 0 not in content[:4]:
        kind, length = tag.unpack_from(content, start)
        start += tag.size
        if kind == _MAT_COMPRESSED:
            yield tag.unpack(zlib.decompressobj().decompress(content[start : start + 2**12], tag.size))[1]
        start += length
