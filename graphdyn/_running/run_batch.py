"""Many runs as one array, and the measures that take them so."""

import itertools
import reprlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from .._errors import InputError
from .ensemble import Ensemble
from .launch import Launch
from .run import Run


class RunBatch:
    """Runs with the same nodes, variables and sample times, as a `batched` measure gets them.

    It has a length, and ``batch[k]`` is a Run.

    Attributes
    ----------
    t : ndarray
        The times of the samples.
    states : ndarray
        The samples, as run x time x node x variable.

    Examples
    --------
    >>> error = gd.batched(lambda runs: runs.states[:, -1, 0, 0] - runs.points["omega"] * runs.t[-1])
    >>> table = gd.sweep(gd.models.kuramoto(), {"omega": [1, 2]}, x0=[0], t_end=3, measure=error)
    >>> bool(table["value"].abs().max() < 1e-12)
    True
    """

    def __init__(
        self,
        samples: np.ndarray,
        starts: np.ndarray,
        run_at: Callable[[int], Run],
        points: Callable[[], dict[Any, np.ndarray]],
    ) -> None:
        self.t, self.states = run_at(0).t, samples.transpose(0, 1, 3, 2)
        self._starts, self._run_at, self._points = starts, run_at, points

    @cached_property
    def points(self) -> pd.DataFrame:
        """The swept values, with a row for each run and a column for each name."""
        return pd.DataFrame(self._points(), pd.RangeIndex(len(self))).infer_objects()

    def __len__(self) -> int:
        return len(self.states)

    def __getitem__(self, k: int) -> Run:
        """Return one of the runs."""
        if isinstance(k, str):
            raise InputError(
                f"A batch is indexed by run. For {k!r}, take its place in the last axis of .states."
            )
        return self._run_at(range(len(self))[k])

    def __iter__(self) -> Iterator[Run]:
        return map(self._run_at, range(len(self)))

    def __repr__(self) -> str:
        return f"<RunBatch: {len(self):,} runs of {self[0].network._title}, {len(self.t):,} samples>"


def _repeated(point: Mapping[Any, Any], runs: int) -> dict[Any, np.ndarray]:
    return {name: np.fromiter([value], object).repeat(runs) for name, value in point.items()}


def _points(ensembles: Sequence[Ensemble], chosen: np.ndarray) -> dict[Any, np.ndarray]:
    parts = [each.points or _repeated(each.job.point, len(each)) for each in ensembles]
    return {name: np.concatenate([part[name] for part in parts])[chosen] for name in parts[0]}


def _run_among(launch: Launch, chosen: np.ndarray, k: int) -> Run:
    return launch.run(chosen.item(k), launch.batch.samples[chosen[k]])


def _are_alike(a: Ensemble, b: Ensemble) -> bool:
    x, y = a.job.network._system, b.job.network._system
    return (
        a.job.schedule == b.job.schedule
        and x.model.variables == y.model.variables
        and (x.nodes is y.nodes or x.nodes.equals(y.nodes))
        and (x.absent is y.absent or np.array_equal(x.absent, y.absent))  # type: ignore[arg-type]
    )


def batches_of(launch: Launch, are_whole: np.ndarray) -> Iterator[tuple[np.ndarray, RunBatch]]:
    """Yield the runs that have all their samples in as few batches as will do, each with their positions."""
    ensembles, samples = launch.ensembles, launch.batch.samples
    breaks = [k for k, pair in enumerate(itertools.pairwise(ensembles), 1) if not _are_alike(*pair)]
    for first, last in itertools.pairwise([0, *breaks, len(ensembles)]):
        own, job = slice(launch.firsts[first], launch.firsts[last]), ensembles[first].job
        if len(chosen := own.start + np.flatnonzero(are_whole[own])):
            rows = own if are_whole[own].all() else chosen  # a slice copies nothing
            nodes, starts = samples[rows, :, : job.start.size], launch.starts[rows]
            nodes = nodes.reshape(*nodes.shape[:2], *job.start.shape)
            if (absent := job.network._system.absent) is not None:
                nodes[:, :, absent], starts = np.nan, np.where(absent, np.nan, starts)
            points = partial(_points, ensembles, chosen)
            yield chosen, RunBatch(nodes, starts, partial(_run_among, launch, chosen), points)


class CountError(InputError):
    """A batched measure did not return a value for each run."""


def _checked(column: Any, runs: int) -> Any:
    column = column.to_numpy() if isinstance(column, pd.Series | pd.Index) else column
    is_array = isinstance(column, np.ndarray) and column.ndim > 0
    if not (is_array or isinstance(column, list | tuple)) or len(column) != runs:
        shown = f"an array of shape {column.shape}" if is_array else reprlib.repr(column)
        raise CountError(
            f"A batched measure must return a value for each run, but for {runs:,} it returned {shown}. "
            "Keep the first axis of .states, as in runs.states[:, -1].max(axis=(1, 2))."
        )
    return column


def value_at(columns: Any, k: int) -> Any:
    """Return one run's share of what `Batched.columns` gives."""
    return {key: x[k] for key, x in columns.items()} if isinstance(columns, dict) else columns[k]


@dataclass(frozen=True)
class Batched:
    """A measure of many runs at once. Called on a Run, it gives that run's value."""

    function: Callable[[RunBatch], Any]

    def columns(self, batch: RunBatch) -> Any:
        """Return a sequence with a value for each run, or a dict of them."""
        result = self.function(batch)
        if isinstance(result, dict | pd.DataFrame):
            return {key: _checked(column, len(batch)) for key, column in result.items()}
        return _checked(result, len(batch))

    def __call__(self, run: Run | RunBatch) -> Any:
        if isinstance(run, RunBatch):
            return self.function(run)
        points = partial(_repeated, run.point, 1)
        alone = RunBatch(run._samples[None], run._start[None], [run].__getitem__, points)
        return value_at(self.columns(alone), 0)


def batched(function: Callable[[RunBatch], Any]) -> Batched:
    """Mark a measure as one that takes many runs at once, so that `sweep` spends no Python on each row.

    Parameters
    ----------
    function : callable
        It takes a `RunBatch`, and returns an array, Series or list with a value for each run. A dict of
        those, or a DataFrame, spreads over columns. A run's value must not depend on the others in its batch.

    Returns
    -------
    callable
        A measure for `sweep`. Called on one Run, it returns that run's value.

    Examples
    --------
    >>> last = gd.batched(lambda runs: runs.states[:, -1, 0, 0])
    >>> table = gd.sweep(gd.models.kuramoto(), {"omega": [1, 2]}, x0=[0], t_end=3, measure={"theta": last})
    >>> table["theta"].round(6).tolist()
    [3.0, 6.0]
    """
    if not callable(function):
        raise InputError(f"gd.batched takes a function of a batch of runs, not {reprlib.repr(function)}.")
    return Batched(function)
