"""The numbers to compare, as the starting states of a network's cells."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import topologies as tp

from .. import _checks
from .._errors import InputError
from .._system.data import frozen, per_node
from ._network import local_graph

# Two close cells linger on the corner of clip, where error control takes steps long enough to swap them.
_STEP_FOR_A_PAIR = 0.05


class TieError(InputError):
    """The largest value is shared, exactly or to within rounding. `cells` names those that share it."""

    def __init__(self, message: str, cells: Iterable[Any] = ()) -> None:
        super().__init__(message)
        self.cells = list(cells)


@dataclass(frozen=True)
class Cells:
    """Values in [-1, 1] on the nodes of the local graph."""

    graph: tp.Topology
    states: np.ndarray
    shape: tuple[int, ...] | None  # None if cells are known by label

    @property
    def x0(self) -> dict[str, pd.Series]:
        """The start of a run."""
        return {"x": pd.Series(self.states, self.graph.nodes)}

    @property
    def dt(self) -> float | None:
        """The fixed step that these cells need, if any."""
        return _STEP_FOR_A_PAIR if len(self.states) == 2 else None

    @property
    def largest(self) -> int:
        """The position of the right winner."""
        return int(self.states.argmax())

    def name(self, position: int) -> Any:
        """Return a cell's index tuple or label."""
        if self.shape is None:
            return self.graph.nodes[position : position + 1].tolist()[0]
        return tuple(map(int, np.unravel_index(position, self.shape)))

    def tie(self, positions: np.ndarray, exact: bool) -> TieError:
        """Return the error for leaders that cannot be told apart."""
        names = [self.name(position) for position in positions]
        cause = "tie for the largest value" if exact else "lead by a gap that rounding closes"
        return TieError(
            f"The cells {_checks.listed(names)} {cause}, so none can win. Make one of them larger.", names
        )


def _into_range(values: np.ndarray) -> np.ndarray:
    if np.abs(values).max() <= 1:
        return values
    scaled = values / np.abs(values).max()  # first, so that the span cannot overflow
    span = np.ptp(scaled)
    return 2 * (scaled - scaled.min()) / span - 1 if span else scaled


def cells_of(values: Any, graph: Any) -> Cells:
    """Check the values, and put them on `graph` or on a lattice of their own shape."""
    labelled = isinstance(values, Mapping | pd.Series)
    given = frozen("values", values) if labelled else _checks.finite_array("values", values)
    if given.ndim not in (1, 2) or not given.size:
        raise InputError(
            f"values must be a list or table with at least one number, not of shape {given.shape}."
        )
    if graph is not None:
        local = local_graph(graph)
    elif isinstance(given, pd.Series):
        if ... in given.index:
            raise InputError("values has the key ... for every other cell: give graph= to say which.")
        local = tp.Topology(given.index, *tp.path(len(given)).edge_arrays())
    else:
        local = local_graph(given.shape)
    numbers = np.asarray(per_node("values", given if labelled else given.ravel(), local.nodes))
    cells = Cells(local, _into_range(numbers), None if labelled or graph is not None else given.shape)
    # A cell's state is added to terms of about 1 at the first step.
    for compared, exact in [(numbers, True), (cells.states + 1, False)]:
        if len(leaders := np.flatnonzero(compared == compared.max())) > 1:
            raise cells.tie(leaders, exact)
    return cells
