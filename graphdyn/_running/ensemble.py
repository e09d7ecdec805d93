"""Many runs of one job, as columns of what tells them apart."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .._engine.batch import Columns
from .._engine.problem import Problem
from .._expressions.expression import Symbol
from .network import Network
from .options import Job


@dataclass(eq=False, slots=True)
class Ensemble:
    """A run of a job for each seed. Every column has an entry for each run, and overrides the job's own.

    `like` is a network that differs from the job's in values alone, and whose problem will do for both.
    """

    job: Job
    seeds: np.ndarray
    like: Network | None = None
    values: Mapping[Symbol, np.ndarray] = field(default_factory=dict)
    starts: np.ndarray | None = None
    points: Mapping[Any, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of_one(cls, job: Job, seed: int) -> "Ensemble":
        """Return a single run."""
        return cls(job, np.array([seed], np.uint64))

    def __len__(self) -> int:
        return len(self.seeds)

    def __getitem__(self, part: slice) -> "Ensemble":
        values, points = ({key: x[part] for key, x in each.items()} for each in (self.values, self.points))
        starts = None if self.starts is None else self.starts[part]
        return Ensemble(self.job, self.seeds[part], self.like, values, starts, points)

    @property
    def problem(self) -> Problem:
        """The problem of all its runs, but for their values."""
        return (self.like or self.job.network)._problem

    def values_of(self, k: int) -> dict[Symbol, float]:
        """Return one run's entries in the columns of values."""
        return {symbol: column.item(k) for symbol, column in self.values.items()}

    def point_of(self, k: int) -> Mapping[Any, Any]:
        """Return one run's swept values."""
        return {name: column[k] for name, column in self.points.items()} or self.job.point

    def job_of(self, k: int) -> Job:
        """Return one run's own job."""
        start = self.job.start if self.starts is None else self.starts[k]
        network = self.job.network._with_values(self.values_of(k))
        return replace(self.job, network=network, start=start, point=self.point_of(k))


def _value_columns(alike: Sequence[Ensemble]) -> dict[Symbol, np.ndarray]:
    """Return the values in which ensembles differ from the problem that they share, as run x (1 or node)."""
    columns, counts = {}, [*map(len, alike)]
    for symbol, shared in alike[0].problem.system.values.items():
        own = [each.job.network._system.values[symbol] for each in alike]
        if symbol in alike[0].values:
            columns[symbol] = np.concatenate([each.values[symbol] for each in alike])[:, None]
        elif any(value is not shared for value in own):
            columns[symbol] = np.array(own).reshape(len(own), -1).repeat(counts, axis=0)
    return columns


def columns_of(ensembles: Sequence[Ensemble]) -> list[Columns]:
    """Return the runs as the engine takes them. Neighbours that share a problem and a schedule are joined."""
    if len(ensembles) == 1 and not (ensembles[0].like or ensembles[0].values):
        return [Columns(ensembles[0].problem, ensembles[0].job.schedule, len(ensembles[0]), {})]
    joined = []
    for (problem, schedule, _), group in itertools.groupby(
        ensembles, lambda each: (each.problem, each.job.schedule, each.values.keys())
    ):
        alike = list(group)
        values = _value_columns(alike) if any(each.like or each.values for each in alike) else {}
        joined.append(Columns(problem, schedule, sum(map(len, alike)), values))
    return joined
