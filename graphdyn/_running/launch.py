"""Jobs in the engine's hands: their states laid out flat on the way in, and made into Runs on the way out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._engine.aggregate.lane_graphs import differing_layers
from .._engine.batch import Batch
from .._engine.runtime import control as c
from .._engine.runtime.runs import Runs
from .._engine.solvers.implicit import STIFF_METHODS, ImplicitRun
from .._engine.starts import draw_starts
from .options import Job
from .pasts import constant_past, longest_delay
from .run import Run


def _fill_starts(jobs: Sequence[Job], seeds: np.ndarray) -> np.ndarray:
    starts = np.array([job.start for job in jobs]) if len(jobs) > 1 else jobs[0].start[None]  # may be large
    if (missing := np.isnan(starts)).any():
        if jobs[0].network.node.kinds:  # which model a node has may differ from job to job
            drawn = np.concatenate(
                [draw_starts(job.network._system, seeds[k : k + 1]) for k, job in enumerate(jobs)]
            )
        else:
            drawn = draw_starts(jobs[0].network._system, seeds)
        return np.where(missing, drawn, starts)
    return starts


def most_at_once(jobs: Sequence[Job], lanes: int) -> int:
    """Return how many of these jobs a batch can take."""
    if jobs[0].schedule.method in STIFF_METHODS:
        return 1
    needs_a_lane_each = jobs[0].network._system.delays or differing_layers(
        [job.network._problem for job in jobs]
    )
    return lanes if needs_a_lane_each else len(jobs)


class Launch:
    """A `batch` of jobs of one outline, and the Runs that its samples make."""

    def __init__(
        self, jobs: Sequence[Job], seeds: Sequence[int], lanes: int, window: int, limit: int, threads: int = 1
    ) -> None:
        self._jobs, self._seeds, first = jobs, seeds, jobs[0]
        self._has_delays = bool(first.network._system.delays)
        words = np.array(seeds, np.uint64)
        self.starts = _fill_starts(jobs, words)
        flat = self.starts.reshape(len(jobs), -1)
        if first.link_start is not None:
            flat = np.hstack([flat, [job.link_start for job in jobs]])
        problems, schedules = [job.network._problem for job in jobs], [job.schedule for job in jobs]
        self.batch: Runs
        if first.schedule.method in STIFF_METHODS:
            self.batch = ImplicitRun(problems[0], schedules[0], seeds[0], flat[0], window, limit)
            return
        pasts = [
            job.past or constant_past(start, job.schedule.t_start, longest_delay(job.network))
            for job, start in zip(jobs if self._has_delays else [], self.starts, strict=False)
        ]
        self.batch = Batch(
            problems, schedules, words, flat, pasts, lanes=lanes, window=window, limit=limit, threads=threads
        )

    def run(self, k: int, samples: np.ndarray, offset: int = 0, start: np.ndarray | None = None) -> Run:
        """Return a job's Run from some of its flat samples, the first of which has the number `offset`."""
        job, start = self._jobs[k], self.starts[k] if start is None else start
        nodes, system = samples[:, : start.size].reshape(len(samples), *start.shape), job.network._system
        if system.absent is not None:
            nodes[:, system.absent] = np.nan
            start = np.where(system.absent, np.nan, start)
        network = job.network._unwatched or job.network
        run = Run(network, self._seeds[k], "ok", job.point, job.schedule, nodes, offset, start)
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
        run._event_names = tuple(x.name for x in self._jobs[k].network._system.watches)


def first_samples(run: Run, count: int) -> Run:
    """Return a run stopped after its first samples."""
    short = replace(run, status="stopped", _samples=run._samples[:count])
    if run._links is not None:
        short._links = run._links[:count]
    if run._events is not None:
        short._events = run._events[run._events[:, 1] <= short.t[-1]]
    return short
