"""The times and tolerances of one run."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .runtime import control as c

_FIRST_STEP = 1e-4  # of the run's length; the controller corrects it within a few tries


@dataclass(frozen=True)
class Schedule:
    """When a run starts, ends and is sampled, and how it steps."""

    t_start: float
    t_end: float
    first_sample: float
    samples: int
    method: str
    dt: float | None
    rtol: float
    atol: float
    max_step: float | None = None
    events_from: float = 0.0
    stopped_at: float | None = None  # by an event, which is then the last sample
    atols: tuple[tuple[str, float], ...] = ()  # of the variables that have their own

    @property
    def spacing(self) -> float:
        """The time between samples."""
        return (self.t_end - self.first_sample) / max(self.samples - 1, 1)

    def times(self, start: int, stop: int) -> np.ndarray:
        """Return the times of a range of samples, exactly as the kernel finds them."""
        numbers = np.arange(start, stop)
        times = np.where(numbers == self.samples - 1, self.t_end, numbers * self.spacing + self.first_sample)
        return times if self.stopped_at is None else np.minimum(times, self.stopped_at)

    @cached_property
    def settings(self) -> np.ndarray:
        """The control column with which a run starts."""
        rows = np.zeros(c.ROWS)
        rows[c.T] = rows[c.STAGE_TIME] = rows[c.MARK] = self.t_start
        rows[c.BEFORE] = np.inf
        rows[c.FIRST_SAMPLE] = rows[c.NEXT_SAMPLE] = self.first_sample
        rows[c.T_END], rows[c.SPACING], rows[c.SAMPLES] = self.t_end, self.spacing, self.samples
        rows[c.DT], rows[c.RTOL], rows[c.ATOL] = (
            self.dt or self.max_step or np.inf,
            self.rtol,
            max(self.atol, 1e-300),
        )
        rows[c.PROPOSAL], rows[c.GROWTH_CAP] = (
            max(_FIRST_STEP * (self.t_end - self.t_start), 1e-12 * self.t_end),
            10,
        )
        return rows
