"""Digests of what each row is made from."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from ..._running.options import Job
from ..fingerprints import Digester, digest
from ..grid import Grid
from ..measuring import Group, Row
from ..writer import HIDDEN
from .header import value_name

KEY, NETWORK, OPTIONS = (f"{HIDDEN}{name}" for name in ("key", "network", "options"))


class Inputs:
    """Each row's `keys`, and the `digests` of its network and of its options, once it is read or made.

    `values` is the header's entry of that name.
    """

    def __init__(self, grid: Grid, values: Mapping[str, str]) -> None:
        self.keys, self.digests = grid.row_keys(), np.zeros((2, grid.rows), np.uint64)
        self._trials, self._points = grid.trials, np.zeros(grid.points, np.uint64)
        for name, axis in grid.axes.items():
            own = axis.keys.copy()
            for k, label in axis.opaque.items():
                own[k] = int(values[value_name(name, label)], 16)
            self._points += own[grid.indices[name]]
        self._digester = Digester()
        self._last: tuple[Job | None, int, int] = None, 0, 0

    def of(self, row: Row) -> tuple[int, int]:
        """Return a row's two digests."""
        job, (last, network, options) = row.job, self._last
        if job is not last:
            if last is None or job.network is not last.network:
                network = digest(self._digester(job.network._system))
            options = digest(self._digester.record(job, network=None, stop=None, point=None))
            self._last = job, network, options
        return network, options ^ self._points.item(row.number // self._trials)

    def noting(self, groups: Iterable[Group]) -> Iterator[Group]:
        """Pass on rows that were made by point, and note what each is made from."""
        for group in groups:
            numbers, ensemble = group
            row = Row(numbers.item(0), ensemble.job, ensemble.seeds.item(0))
            self.digests[0, numbers], self.digests[1, numbers] = self.of(row)
            yield group
