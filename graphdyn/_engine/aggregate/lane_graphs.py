"""A fixed layer whose graph or per-edge data differs from lane to lane.

The lanes' graphs are joined into one, in which node i of lane k is number i * WIDTH + k.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..._expressions.expression import Symbol
from ..arcs.layout import Layout, lay_out
from ..problem import Problem
from ..runtime.buffers import vectors
from ..runtime.records import ArcList
from ..simd.lanes import WIDTH


def differing_layers(problems: Sequence[Problem]) -> list[int]:
    """Return the positions of the layers in which problems of one outline differ."""
    if len(problems) == 1:  # which spares a large graph its digest
        return []
    by_layer = zip(*(each.structure.graphs for each in problems), strict=True)
    return [alike[0][0] for alike in by_layer if len({*alike}) > 1]


class LaneGraphs:
    """Hands out arrays with room to spare, so that `load` can fill them with the next eight graphs."""

    def __init__(self, problems: Sequence[Problem], position: int) -> None:
        self._problems, self._position = problems, position
        self._held: list[tuple[Sequence[Any], Callable[[], Sequence[Any]]]] = []

    def load(self, problems: Sequence[Problem]) -> bool:
        """Take other graphs, and return whether they fit. If not, the arrays are of no further use."""
        self._problems = problems
        return all(all(map(_copy_if_it_fits, rooms, make())) for rooms, make in self._held)

    def weights(self) -> np.ndarray | None:
        """Return the arcs' weights, one lane after another; None if all are 1."""
        return self._refillable(lambda: [self._weights()])[0]

    def data(self, symbol: Symbol) -> np.ndarray:
        """Return per-edge data, in the order of `weights`."""

        def make() -> list[np.ndarray]:
            return [np.concatenate([each.system.values[symbol] for each in self._problems])]

        return self._refillable(make)[0]

    def layout(self) -> Layout:
        """Lay the joined graph out for summing."""
        layout = self._layout()
        return replace(layout, rows=self._refillable(lambda: self._layout().rows, layout.rows))

    def arc_list(self, stride: int, spare: int) -> ArcList:
        """List every `stride`-th arc for an edge kernel, in its own lane. Unused slots point at `spare`."""

        def make() -> list[np.ndarray]:
            sources, targets, counts = self._arcs()
            used = np.arange(0, max(counts), stride) < np.array(counts)[:, None]
            columns = np.zeros((3, WIDTH, used.shape[1]), np.int32)
            columns[:2] = spare + np.arange(WIDTH)[:, None]
            arcs = np.array([sources, targets, np.arange(len(sources))])
            columns[:, : len(counts)][:, used] = arcs[:, ::stride]
            return [np.array([used.shape[1]]), *columns.transpose(0, 2, 1)]

        return ArcList(*self._refillable(make))

    def _refillable(self, make: Callable[[], Sequence[Any]], made: Sequence[Any] = ()) -> tuple[Any, ...]:
        rooms = tuple(map(_roomy_copy, made or make()))
        self._held.append((rooms, make))
        return rooms

    def _arcs(self) -> tuple[np.ndarray, np.ndarray, list[int]]:
        """Return the sources and targets of one lane after another, and how many each lane has."""
        ends = [problem.wirings[self._position].ends() for problem in self._problems]
        counts = [len(sources) for sources, _ in ends]
        lanes = np.arange(len(counts), dtype=np.int32).repeat(counts)
        sources, targets = (np.concatenate(each) * WIDTH + lanes for each in zip(*ends, strict=True))
        return sources, targets, counts

    def _weights(self) -> np.ndarray | None:
        own = [(each.weights(self._position), each.wirings[self._position]) for each in self._problems]
        if all(given is None for given, _ in own):
            return None
        return np.concatenate([np.ones(x.edges * x.ways) if given is None else given for given, x in own])

    def _layout(self) -> Layout:
        return lay_out(
            self._problems[0].nodes * WIDTH, *self._arcs()[:2], self._weights(), with_stencils=False
        )


def _roomy_copy(array: np.ndarray | None) -> np.ndarray | None:
    if array is None:
        return None
    room = vectors(2 * len(array) + 2, array.dtype, *array.shape[1:] or [1]).reshape(-1, *array.shape[1:])
    _copy_if_it_fits(room, array)
    return room


def _copy_if_it_fits(room: np.ndarray | None, array: np.ndarray | None) -> bool:
    if room is None or array is None:
        return room is array
    if fits := len(array) <= len(room):
        room[: len(array)] = array
    return fits
