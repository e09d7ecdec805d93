"""NumPy's .npy and .npz, SciPy's sparse .npz, and MATLAB's .mat."""

import io
import re
import struct
import warnings
import zlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._errors import TopologyError
from ..._keywords import Options
from ..archives import check_unpacked, parsing
from ..names import as_labels
from ..reading import Result, matrix_result
from ..table import Table
from .parts import choose_part

ARRAY_FORMATS = ("npy", "npz", "mat")

_MAT_HEADER, _MAT_COMPRESSED = 128, 15


class Array(NamedTuple):
    """One array of numbers from a file, and what goes with it."""

    values: Any  # dense or sparse
    labels: list[Any] | None
    note: str
    options: Options  # those that the choice of the array left


def is_square(values: Any) -> bool:
    """Tell whether an array could be an adjacency matrix. MATLAB stores a lone number as 1 x 1."""
    return values.ndim == 2 and values.shape[0] == values.shape[1] > 1


def chosen_array(
    kind: str, content: memoryview, options: Options, fits: Callable[[Any], bool] = lambda a: a.size > 1
) -> Array:
    """Return the array that the user names, or else the only one that `fits`."""
    with parsing(f".{kind} file"):
        arrays = dict(_matlab_arrays(content) if kind == "mat" else _numpy_arrays(content))
        for array in arrays.values():
            if hasattr(array, "check_format"):  # SciPy follows the indices unchecked
                array.check_format(full_check=True)
    numbers = {name: array for name, array in arrays.items() if array.dtype.kind in "biufc"}
    if not numbers:
        raise TopologyError(
            "the file holds no array of plain numbers. Python objects are never loaded, as they can run "
            "code. Save the numbers alone, with numpy.save or scipy.sparse.save_npz."
        )
    name, options = choose_part("array", list(numbers), [n for n, a in numbers.items() if fits(a)], options)
    values, note = numbers[name], f"Read the array {name!r}." if name else "Read the file's one array."
    for other, names in arrays.items():
        is_named = re.search("label|name|node|region", other, re.IGNORECASE) and names.dtype.kind in "OU"
        if is_named and names.shape == values.shape[:1] and len(set(map(str, names))) == len(names):
            labels = as_labels([str(label).strip() for label in names])
            return Array(values, labels, f"{note} Nodes are labelled by {other!r}.", options)
    return Array(values, None, note, options)


def read_adjacency(array: Array) -> Result:
    """Read an array as an adjacency matrix."""
    shape = array.values.shape
    if len(shape) != 2 or shape[0] != shape[1]:
        fix = (
            'For a list of edges, pass format="edgelist"' if len(shape) == 2 else "Save one matrix by itself"
        )
        raise TopologyError(f"an adjacency matrix must be square, but this array has shape {shape}. {fix}.")
    graph, notes = matrix_result(array.values, array.labels, array.options)
    numbered = [f"Nodes are labelled 0 to {shape[0] - 1}, in the order of the rows."] * (array.labels is None)
    return graph, [array.note, *numbered, *notes]


def dense(array: Array) -> np.ndarray:
    """Return an array as a table of finite, real numbers."""
    values = array.values
    if values.dtype.kind == "c" or values.ndim > 2 or 0 in values.shape:
        raise TopologyError(
            f"the array must hold real numbers in one or two dimensions, "
            f"not {values.dtype} of shape {values.shape}."
        )
    if hasattr(values, "toarray"):
        check_unpacked(int(np.prod(values.shape, dtype=float)) * values.dtype.itemsize)
        values = values.toarray()
    values = np.array(values, values.dtype.newbyteorder("="), ndmin=2)
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        place = f"row {row + 1}, column {column + 1}"
        raise TopologyError(f"{place} holds {values[row, column]}, but needs a finite number.")
    return values


def array_table(array: Array) -> Table:
    """Return an array with a row for each edge or contact as a table. Two long rows are the two ends."""
    values = dense(array)
    frame = pd.DataFrame(values.T if len(values) == 2 and values.shape[1] > 4 else values)
    return Table(frame.to_csv(sep="\t", header=False, index=False), array.options, array.note)


def _numpy_arrays(content: memoryview) -> Iterator[tuple[str, Any]]:
    from scipy import sparse

    def unless_pickled(load: Callable[[], Any]) -> Any:
        try:
            return load()
        except ValueError as error:
            if "allow_pickle" not in str(error):
                raise
            return np.empty(0, object)

    stored = unless_pickled(lambda: np.load(io.BytesIO(content), allow_pickle=False))
    if isinstance(stored, np.ndarray):
        yield "", stored
    elif {"format", "shape", "data"} <= set(stored):
        yield "", sparse.load_npz(io.BytesIO(content))
    else:
        yield from ((name, unless_pickled(lambda name=name: stored[name])) for name in stored)  # type: ignore[misc]


def _matlab_arrays(content: memoryview) -> Iterator[tuple[str, Any]]:
    from scipy import sparse
    from scipy.io import loadmat

    check_unpacked(sum(_matlab_sizes(content)))
    with warnings.catch_warnings(action="error", category=UserWarning):  # it warns of what it cannot read
        fields = list(loadmat(io.BytesIO(content), simplify_cells=True, spmatrix=False).items())
    for name, value in fields:
        if isinstance(value, dict):
            fields += [(f"{name}.{field}", inner) for field, inner in value.items()]
        elif sparse.issparse(value):
            yield name, value
        elif not name.startswith("__") and isinstance(value, np.ndarray | int | float):
            yield name, np.asarray(value)


def _matlab_sizes(content: memoryview) -> Iterator[int]:
    """Yield the size that each compressed variable declares in its first bytes."""
    tag, start = struct.Struct("<II" if content[126:128] == b"IM" else ">II"), _MAT_HEADER
    while start + tag.size < len(content) and 0 not in content[:4]:
        kind, length = tag.unpack_from(content, start)
        start += tag.size
        if kind == _MAT_COMPRESSED:
            yield tag.unpack(zlib.decompressobj().decompress(content[start : start + 2**12], tag.size))[1]
        start += length
