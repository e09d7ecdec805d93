"""Holding what a file gives to the constructors' rules, since kernels check no bounds."""

from typing import Any

import numpy as np

import topologies as tp

from .. import _checks
from .._engine.schedule import Schedule
from .._system.data import frozen
from .._system.layers import Layer
from .._system.parts import Coupling, Model
from .._system.system import System
from .._system.timed_layers import Listing, Periodic, Scheduled


def require(condition: Any, what: str) -> None:
    """Raise the error that `files.reading` reports as damage."""
    if not condition:
        raise ValueError(f"{what} cannot be right")


def _is_within(numbers: np.ndarray, end: int) -> bool:
    return bool(((numbers >= 0) & (numbers < end) & (numbers % 1 == 0)).all())


def _has_shape(array: Any, *shape: int) -> bool:
    return isinstance(array, np.ndarray) and array.dtype == float and array.shape == shape


def _check_listing(layer: Listing) -> None:
    graph, edges = layer.graph, layer.edges
    require(isinstance(graph, tp.Topology) and graph.missing is None, "a layer's graph")
    Layer.__init__(layer, graph, layer.coupling, layer.delay)
    require(edges.dtype == np.int64 and edges.ndim == 1, "a layer's edges")
    require(_is_within(edges, graph.number_of_edges), "a layer's edges")
    require(len(np.unique(edges)) == graph.number_of_edges, "a layer's edges")
    require((graph.edge_arrays()[2] == 1).all(), "a layer's graph")
    for name in ["weights", *(["starts", "ends"] if isinstance(layer, Scheduled) else [])]:
        array = getattr(layer, name)
        require(_has_shape(array, len(edges)) and np.isfinite(array).all(), f"a layer's {name}")
    if isinstance(layer, Scheduled):
        is_in_order = (np.diff(layer.starts) >= 0).all() and (layer.starts < layer.ends).all()
        require(len(edges) and is_in_order, "the times of its contacts")
    else:
        require(isinstance(layer, Periodic), "a layer's kind")
        firsts = vars(layer)["firsts"]
        require(firsts.dtype == np.int64 and firsts.ndim == 1 and len(firsts) > 1, "a layer's cycle")
        require(
            (firsts[0], firsts[-1]) == (0, len(edges)) and (np.diff(firsts) >= 0).all(), "a layer's cycle"
        )
        vars(layer)["tau"] = _checks.positive("tau", vars(layer)["tau"])


def _check_part(part: Model | Coupling) -> None:
    names = [*part.variables, *part.parameters]
    require(
        all(isinstance(name, str) for name in names) and len({*names}) == len(names), f"{part.name}'s names"
    )
    vars(part)["_values"] = {name: frozen(name, value) for name, value in part.parameters.items()}
    if isinstance(part, Coupling):
        require(_checks.finite_array("start", part.start).shape == (len(part.variables),), "a link's start")
        return
    for variables, start, *_ in [(part.variables, part.start), *part.kinds]:
        for name, bounds in zip(variables, start, strict=True):
            _checks.known(name, part.variables, f"a variable of {part.name}")
            _checks.interval(f"start[{name!r}]", bounds)
    require({*part.angles} <= {*part.variables}, f"{part.name}'s angles")
    require(dict(part.noises).keys() <= part.parameters.keys(), f"{part.name}'s noise")


def _check_schedule(schedule: Schedule) -> None:
    times = _checks.finite_array("Its time", [schedule.t_start, schedule.first_sample, schedule.t_end])
    require((np.diff(times) >= 0).all(), "the order of its times")
    _checks.count("samples", schedule.samples)
    if schedule.dt is not None:
        _checks.positive("dt", schedule.dt)
    if schedule.stopped_at is not None:
        require(schedule.t_start <= schedule.stopped_at <= schedule.t_end, "the time at which it stopped")


def checked(record: Any) -> Any:
    """Return a dataclass that was restored field by field, as its constructor would have made it."""
    if isinstance(record, Listing):  # it keeps other data than it takes
        _check_listing(record)
    elif isinstance(record, Layer):
        require(type(record) is not Layer, "a layer's kind")
        return type(record)(**vars(record))
    elif isinstance(record, Model | Coupling):
        _check_part(record)
    elif isinstance(record, Schedule):
        _check_schedule(record)
    return record


def check_run(run: Any, system: System) -> None:
    """Refuse a Run whose arrays do not fit its network and its schedule."""
    count, shape = len(run._samples), (len(system.model.variables), len(system.nodes))
    require(
        _has_shape(run._samples, count, *shape) and _has_shape(run._start, *shape), "the shape of its states"
    )
    is_counted = type(run._offset) is int and 0 <= run._offset < run._offset + count <= run._schedule.samples
    require(is_counted, "the number of its samples")
    require(type(run.seed) is int and 0 <= run.seed < 2**64, "its seed")
    require(run.status in ("ok", "stopped") and isinstance(run.point, dict), "its status or point")
    if system.model.kinds:
        require(_is_within(system.kinds, len(system.model.kinds)), "the models of its nodes")
    if links := max((rows.stop for rows in system.link_rows.values()), default=0):
        require(_has_shape(run._links, count, links), "the shape of its links' states")
    if system.delays:
        ends, pieces = run._past
        fits = _has_shape(pieces, len(ends) - 1, shape[0], pieces.shape[2], shape[1])
        require(fits and _has_shape(ends, len(ends)) and (np.diff(ends) > 0).all(), "its past")
    if (events := run._events) is not None:
        require(_has_shape(events, len(events), 3 + shape[0]), "the shape of its events")
        require(_is_within(events[:, 0], len(run._event_names)), "the names of its events")
        require(_is_within(events[:, 2], shape[1]), "the nodes of its events")
