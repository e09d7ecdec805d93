"""Ensembles in the engine's hands: states laid out flat on the way in, and made into Runs on the way out."""

import bisect
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from .._engine.aggregate.lane_graphs import differing_layers
from .._engine.batch import Batch
from .._engine.runtime import control as c
from .._engine.runtime.runs import Runs
from .._engine.solvers.implicit import STIFF_METHODS, ImplicitRun
from .._engine.starts import draw_starts
from .ensemble import Ensemble, columns_of
from .pasts import constant_past, longest_delay
from .run import Run


def _fill_starts(ensembles: Sequence[Ensemble], seeds: np.ndarray) -> np.ndarray:
    first = ensembles[0]
    given = [each.job.start[None] if each.starts is None else each.starts for each in ensembles]
    starts = np.concatenate(given) if len(given) > 1 else given[0]  # it may be large
    missing = np.isnan(starts)
    if len(starts) < len(seeds):
        repeats = [[len(each)] if each.starts is None else [1] * len(each) for each in ensembles]
        starts = starts.repeat(np.concatenate(repeats), axis=0)
    if not missing.any():
        return starts
    gaps = missing.any(axis=(0, 2))
    variables = slice(None) if gaps.all() else gaps
    if first.job.network.node.kinds:  # which model a node has may differ from job to job
        drawn = np.concatenate([draw_starts(x.job.network._system, x.seeds, variables) for x in ensembles])
    else:
        drawn = draw_starts(first.job.network._system, seeds, variables)
    if missing.all():
        return drawn
    starts = starts.copy() if starts is given[0] else starts
    for k, variable in enumerate(np.flatnonzero(gaps)):
        np.copyto(starts[:, variable], drawn[:, k], where=np.isnan(starts[:, variable]))
    return starts


def launchable(ensembles: Sequence[Ensemble], lanes: int) -> Iterator[Sequence[Ensemble]]:
    """Split ensembles of one outline into as many runs as a batch can take."""
    job = ensembles[0].job
    size = 1 if job.schedule.method in STIFF_METHODS else lanes
    if (
        job.schedule.method in STIFF_METHODS
        or job.network._system.delays
        or differing_layers([each.problem for each in ensembles])
    ):
        runs = [each[k : k + 1] for each in ensembles for k in range(len(each))]
        yield from (runs[first : first + size] for first in range(0, len(runs), size))
    else:
        yield ensembles


class Launch:
    """A `batch` of ensembles of one outline, and the Runs that its samples make."""

    def __init__(
        self, ensembles: Sequence[Ensemble], lanes: int, window: int, limit: int, threads: int = 1
    ) -> None:
        self.ensembles, first = ensembles, ensembles[0].job
        self.counts = [*map(len, ensembles)]
        self.firsts = [0, *itertools.accumulate(self.counts)]
        self._has_delays = bool(first.network._system.delays)
        self.seeds = np.concatenate([each.seeds for each in ensembles], dtype=np.uint64, casting="unsafe")
        self.starts = _fill_starts(ensembles, self.seeds)
        flat = self.starts.reshape(len(self.seeds), -1)
        if first.link_start is not None:
            flat = np.hstack([flat, np.array([x.job.link_start for x in ensembles]).repeat(self.counts, 0)])
        self.batch: Runs
        if first.schedule.method in STIFF_METHODS:
            problem = ensembles[0].job_of(0).network._problem
            self.batch = ImplicitRun(problem, first.schedule, self.seeds.item(0), flat[0], window, limit)
            return
        jobs = [each.job for each in ensembles for _ in range(len(each))] if self._has_delays else []
        pasts = [
            job.past or constant_past(start, job.schedule.t_start, longest_delay(job.network))
            for job, start in zip(jobs, self.starts, strict=False)
        ]
        parts = columns_of(ensembles)
        self.batch = Batch(
            parts, self.seeds, flat, pasts, lanes=lanes, window=window, limit=limit, threads=threads
        )

    def locate(self, k: int) -> tuple[Ensemble, int]:
        """Return a run's ensemble, and its place there."""
        position = bisect.bisect(self.firsts, k) - 1
        return self.ensembles[position], k - self.firsts[position]

    def run(self, k: int, samples: np.ndarray, offset: int = 0, start: np.ndarray | None = None) -> Run:
        """Return a Run from some of its flat samples, the first of which has the number `offset`."""
        ensemble, place = self.locate(k)
        job, start = ensemble.job, self.starts[k] if start is None else start
        nodes, system = samples[:, : start.size].reshape(len(samples), *start.shape), job.network._system
        if system.absent is not None:
            nodes[:, system.absent] = np.nan
            start = np.where(system.absent, np.nan, start)
        network = job.network._unwatched or job.network
        if ensemble.values:
            network = network._with_values(ensemble.values_of(place))
        point = ensemble.point_of(place) if ensemble.points else job.point
        run = Run(network, self.seeds.item(k), "ok", point, job.schedule, nodes, offset, start)
        if job.link_start is not None:
            run._links = samples[:, start.size :]
        if self._has_delays and isinstance(self.batch, Batch):
            run._past = self.batch.past(k)
        if system.watches and len(samples) and isinstance(self.batch, Batch):
            self._add_events(k, run, self.batch)
        return run

    def _add_events(self, k: int, run: Run, batch: Batch) -> None:
        schedule, end = run._schedule, batch.settings[k]
        if end[c.STATUS] == c.FINISHED and end[c.T_END] < schedule.t_end:
            run.status, run._schedule = "stopped", replace(schedule, stopped_at=float(end[c.T_END]))
        entries, times = batch.events(k), run.t
        wanted = (entries[:, 1] >= min(schedule.events_from, times[-1] * (1 - 1e-13))) & (
            entries[:, 1] <= times[-1]
        )
        run._events = entries[wanted]
        run._event_names = tuple(x.name for x in self.locate(k)[0].job.network._system.watches)


def first_samples(run: Run, count: int) -> Run:
    """Return a run stopped after its first samples."""
    short = replace(run, status="stopped", _samples=run._samples[:count])
    if run._links is not None:
        short._links = run._links[:count]
    if run._events is not None:
        short._events = run._events[run._events[:, 1] <= short.t[-1]]
    return short
