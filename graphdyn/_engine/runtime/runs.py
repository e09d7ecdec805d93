"""What the rest of graphdyn needs of some runs under way, whichever solver steps them."""

from abc import ABC, abstractmethod

import numpy as np

from . import control as c


class Runs(ABC):
    """Runs that are advanced in slices, short enough for Ctrl-C.

    A state is a flat array: each node variable in turn, then each link variable. `samples` is run x sample x
    state, and holds a window of each run's samples. A run pauses at its limit of samples, until it is resumed
    or stopped. Once it has ended, its row of `settings` is its last control column.
    """

    samples: np.ndarray
    settings: np.ndarray
    _control: np.ndarray  # with a column for each lane
    _lanes: int

    @abstractmethod
    def advance(self) -> bool:
        """Step for a moment, and return whether there is more to do. After that, only read the results."""

    def progress(self) -> float:
        """Return how many runs are done, counting those under way by their time."""
        lanes = self._control[:, : self._lanes]
        busy = lanes[:, lanes[c.STATUS] >= c.RUNNING]
        return float(np.count_nonzero(self.settings[:, c.STATUS]) + (busy[c.T] / busy[c.T_END]).sum())

    def paused(self) -> dict[int, int]:
        """Return how many samples each paused run has recorded."""
        lanes = self._control[:, : self._lanes]
        waiting = (lanes[c.STATUS] == c.RUNNING) & (lanes[c.RECORDED] >= lanes[c.LIMIT])
        return {int(lanes[c.RUN, k]): int(lanes[c.RECORDED, k]) for k in np.flatnonzero(waiting)}

    def resume(self, run: int, limit: int, offset: int = 0) -> None:
        """Let a paused run go on to `limit` samples, writing sample `offset` at the start of its window."""
        self._set(run, c.LIMIT, limit)
        self._set(run, c.OFFSET, offset)

    def stop(self, run: int) -> None:
        """End a paused run."""
        self._set(run, c.STATUS, c.STOPPED)

    def _set(self, run: int, row: int, value: float) -> None:
        self._control[row, (self._control[c.RUN] == run) & (self._control[c.STATUS] == c.RUNNING)] = value
