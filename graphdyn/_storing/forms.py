"""The one description of networks, schedules and their data, as a tree that JSON can hold.

Run files store it, and a sweep's store compares digests of it. A dataclass is described by its
fields, so a new field or kind of layer needs no code here. Give a new field a default: it is then
left out wherever it has that value, and older files and stores stay valid.
"""

import dataclasses
import datetime
import math
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse

import topologies as tp
from topologies._topology import all_pairs_except

from .. import _checks
from .._engine.schedule import Schedule
from .._errors import InputError
from .._system import timed_layers  # noqa: F401 (so that its kinds of layer are known)
from .._system.assembly import assemble
from .._system.layers import Layer
from .._system.parts import Coupling, Model
from .._system.system import System
from .tapes import Tape, tapes
from .validation import checked, require

# The dataclasses that a file may hold, beside every kind of layer. Their names are part of the format.
_RECORDS = (Coupling, Model, Schedule, Tape)
_PLAIN = frozenset({str, int, bool, type(None)})
_AS_TEXT: dict[type, Callable[[str], Any]] = {
    float: float,  # infinite or NaN
    complex: complex,
    pd.Timedelta: pd.Timedelta,
    datetime.date: datetime.date.fromisoformat,
    datetime.datetime: datetime.datetime.fromisoformat,
}


def _family(kind: type) -> Iterator[type]:
    yield kind
    children: list[type] = kind.__subclasses__()
    for child in children:
        yield from _family(child)


def _records() -> dict[str, type]:
    layers = (kind for kind in _family(Layer) if kind.__module__.startswith("graphdyn."))
    return {kind.__name__: kind for kind in (*_RECORDS, *layers)}


@cache
def _fields(kind: type) -> list[tuple[str, str, Any]]:
    """Return each field's stored name, its attribute and its default."""
    return [
        (f.name.lstrip("_"), f.name, f.default_factory() if callable(f.default_factory) else f.default)
        for f in dataclasses.fields(kind)
    ]


def _is_default(value: Any, default: Any) -> bool:
    return type(value) is type(default) and value == default


class Describer:
    """Turns a value into its form. A subclass says what becomes of arrays and of unknown objects."""

    def array(self, array: np.ndarray) -> Any:
        """Return what stands for an array of numbers."""
        raise NotImplementedError

    def other(self, value: Any) -> Any:
        """Return the form of a value of no known kind."""
        raise NotImplementedError

    def __call__(self, value: Any) -> Any:
        """Return the form of a value."""
        kind = type(value)
        if kind in _PLAIN or (kind is float and math.isfinite(value)):
            return value
        if isinstance(value, list):
            return [self(item) for item in value]
        if isinstance(value, tuple):
            return {"kind": "tuple", "items": [self(item) for item in value]}
        if isinstance(value, dict):
            if all(type(key) is str for key in value):
                return {"kind": "dict", "items": {key: self(item) for key, item in value.items()}}
            return {"kind": "dict", "items": [[self(key), self(item)] for key, item in value.items()]}
        if isinstance(value, _RECORDS):
            return self.record(value)
        if isinstance(value, System):
            return self.system(value)
        if isinstance(value, tp.Topology):
            return self.graph(value)
        return self._data(value)

    def record(self, value: Any, **forms: Any) -> dict[str, Any]:
        """Return the form of a dataclass, given the forms of any fields that need special care."""
        form = {"kind": type(value).__name__}
        for name, attribute, default in _fields(type(value)):  # type: ignore[arg-type]
            if name in forms:
                form[name] = forms[name]
            elif not _is_default(item := getattr(value, attribute), default):
                form[name] = self(item)
        return form

    def graph(self, graph: tp.Topology) -> dict[str, Any]:
        """Return the form of a graph. One that does not list its edges stays so."""
        if isinstance(graph, tp.Ring):
            return self._kind("ring", n=len(graph), k=graph.k, weight=graph.weight)
        if graph.missing is not None:
            return self._kind("complement", missing=graph.missing, weights=graph.input_weights)
        return self._kind("graph", nodes=graph.nodes, edges=[*graph.edge_arrays()], directed=graph.directed)

    def _kind(self, kind: str, /, **parts: Any) -> dict[str, Any]:
        return {"kind": kind} | {name: self(part) for name, part in parts.items()}

    def system(self, system: System) -> dict[str, Any]:
        """Return the form of a network: the arguments of `assemble`, with tapes for functions."""
        node, *couplings = map(self, tapes(system))
        layers = [
            self.record(layer, coupling=self.record(layer.coupling, function=tape))
            for layer, tape in zip(system.layers, couplings, strict=True)
        ]
        model = self.record(system.model, function=node)
        return {"kind": "Network", "node": model, "layers": layers, "nodes": self._data(system.nodes)}

    def _data(self, value: Any) -> Any:
        if isinstance(value, pd.RangeIndex):
            return self._kind("range", bounds=[value.start, value.stop, value.step], name=value.name)
        if type(value) is np.ndarray and not value.dtype.hasobject:
            return {"kind": "array", "data": self.array(value)}
        if isinstance(value, np.generic):
            return self(pd.Index([value])[0] if value.dtype.kind in "mM" else value.item())
        if isinstance(value, pd.Index):
            is_plain = isinstance(value.dtype, np.dtype) and not value.dtype.hasobject
            labels = value.to_numpy() if is_plain else value.tolist()
            is_text = isinstance(value.dtype, pd.StringDtype)  # pandas renames this dtype now and then
            dtype = None if is_plain or is_text or value.inferred_type == "string" else str(value.dtype)
            return self._kind("Index", labels=labels, dtype=dtype, name=value.name)
        if isinstance(value, pd.Series):
            return self._kind("Series", index=value.index, values=pd.Index(value, tupleize_cols=False))
        if isinstance(value, pd.DataFrame):
            columns = [pd.Index(column, tupleize_cols=False) for _, column in value.items()]
            return self._kind("DataFrame", index=value.index, columns=value.columns, values=columns)
        if scipy.sparse.issparse(value):
            matrix = scipy.sparse.csr_array(value)
            return self._kind("sparse", csr=[matrix.data, matrix.indices, matrix.indptr], shape=matrix.shape)
        if isinstance(value, set | frozenset):
            return {"kind": "set", "items": sorted(map(self, value), key=repr)}
        if isinstance(value, bytes):
            return self._kind("bytes", hex=value.hex())
        if isinstance(value, pd.Timestamp):
            return self._kind("Timestamp", text=value.isoformat())
        if type(value) in _AS_TEXT:
            return self._kind(type(value).__name__, text=str(value))
        return self.other(value)


def _sparse(csr: list[np.ndarray], shape: tuple[int, int]) -> Any:
    matrix = scipy.sparse.csr_array(tuple(csr), shape=shape)
    matrix.check_format()
    return matrix


def _complement(missing: tp.Topology, weights: np.ndarray) -> tp.Topology:
    weights = _checks.finite_array("A graph's weights", weights).reshape(len(missing))
    require(
        missing.missing is None and (missing.directed or len(np.unique(weights)) <= 1), "an unlisted graph"
    )
    return all_pairs_except(missing.simple(), weights)


_MAKERS: dict[str, Callable[..., Any]] = {
    "tuple": lambda items: tuple(items),
    "ellipsis": lambda: ...,
    "set": lambda items: frozenset(items),
    "bytes": lambda hex: bytes.fromhex(hex),
    "Timestamp": lambda text: pd.Timestamp(text),
    **{kind.__name__: lambda text, parse=parse: parse(text) for kind, parse in _AS_TEXT.items()},
    "range": lambda bounds, name: pd.RangeIndex(*bounds, name=name),
    "Index": lambda labels, dtype, name: pd.Index(labels, dtype, name=name, tupleize_cols=False),
    "Series": lambda index, values: pd.Series(values.array, index),
    "DataFrame": lambda index, columns, values: pd.DataFrame(
        {k: column.array for k, column in enumerate(values)}, index
    ).set_axis(columns, axis=1),
    "sparse": _sparse,
    "graph": lambda nodes, edges, directed: tp.Topology(nodes, *edges, directed=directed),
    "ring": tp.Ring,
    "complement": _complement,
    "Network": lambda node, layers, nodes: assemble(node, layers, nodes),
}


def make_record(kind: type, parts: dict[str, Any]) -> Any:
    """Return a dataclass with these fields, by their stored names, and defaults for the rest."""
    record: Any = object.__new__(kind)
    for name, attribute, default in _fields(kind):
        vars(record)[attribute] = (
            parts.pop(name) if default is dataclasses.MISSING else parts.pop(name, default)
        )
    if parts:
        raise InputError(f"The file gives a {kind.__name__} the unknown {[*parts]}: upgrade graphdyn.")
    return record


def rebuild(form: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    """Return the value that a form describes; a network comes back as its System."""
    if isinstance(form, list):
        return [rebuild(item, arrays) for item in form]
    if not isinstance(form, dict):
        return form
    kind = form["kind"]
    if kind == "array":
        return arrays[form["data"]]
    if kind == "dict":
        pairs = form["items"].items() if isinstance(form["items"], dict) else form["items"]
        return {rebuild(key, arrays): rebuild(item, arrays) for key, item in pairs}
    parts = {name: rebuild(part, arrays) for name, part in form.items() if name != "kind"}
    if kind in _MAKERS:
        return _MAKERS[kind](**parts)
    if kind not in _records():
        raise InputError(f"The file holds a {kind}, which this graphdyn does not know: upgrade it.")
    return checked(make_record(_records()[kind], parts))
