"""Taking jobs through the engine to their ends, or to where `stop` says."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from .._engine.batch import Batch
from .._engine.runtime import control as c
from .._engine.runtime.threads import available_cores
from .._errors import InputError
from .ensemble import Ensemble
from .failures import failure, may_have_failed
from .launch import Launch, first_samples, launchable
from .options import Job
from .run import Run

_FIRST_STOP_CHECK = 8  # samples
_STOP_CHECK_GROWTH = 1.25  # `stop` sees the whole run so far, so ask it ever more rarely

Report = Callable[[float], None]


def _until_stop(job: Job, run: Run) -> Run:
    """Return the run up to the first sample at which `stop` is true, or as it is."""
    if job.stop is None or not len(run._samples):
        return run
    flags = np.asarray(job.stop(run))
    if flags.shape not in [(len(run._samples),), (len(run._samples), 1)] or flags.dtype != bool:
        raise InputError(
            f"stop must return one boolean for each sample, but for {len(run._samples)} samples it returned "
            f"{flags.dtype} of shape {flags.shape}. For example: lambda run: (run['x'] > 1).any(axis=1)."
        )
    return first_samples(run, int(flags.argmax()) + 1) if flags.any() else run


class Ended:
    """The runs of one launch, taken to their ends. A Run is made only when it is asked for.

    `are_plain` flags those that are sure to be results with all their samples.
    """

    def __init__(self, ensembles: Sequence[Ensemble], lanes: int, threads: int, report: Report) -> None:
        job, samples = ensembles[0].job, ensembles[0].job.schedule.samples
        limit = _FIRST_STOP_CHECK if job.stop else samples + 1
        self.launch = Launch(ensembles, lanes, samples, limit, threads)
        self._results: dict[int, Run | Exception] = {}
        batch = self.launch.batch
        while batch.advance():
            report(batch.progress())
            for k, recorded in batch.paused().items():
                run = self._so_far(k, recorded)
                if isinstance(run, Run) and run.status == "ok":
                    batch.resume(k, math.ceil(recorded * _STOP_CHECK_GROWTH))
                else:
                    self._results[k] = run
                    batch.stop(k)
        ends = batch.settings.T
        is_doubted = may_have_failed(ends, job.schedule.dt is None)
        self.are_plain = ~is_doubted if job.stop is None else np.zeros_like(is_doubted)
        if job.network._system.watches:  # an event may have ended a run
            planned = np.repeat([each.job.schedule.t_end for each in ensembles], self.launch.counts)
            self.are_plain &= ends[c.T_END] == planned
        for k in (~self.are_plain).nonzero()[0].tolist():
            end = batch.settings[k].tolist()
            run = self._results[k] if k in self._results else self._so_far(k, int(end[c.RECORDED]))
            if is_doubted[k] and isinstance(run, Run):
                ensemble, place = self.launch.locate(k)
                run = failure(ensemble.job_of(place), run, end) or run
            self._results[k] = run
            self.are_plain[k] = isinstance(run, Run) and run.status == "ok"

    def __len__(self) -> int:
        return len(self.are_plain)

    def _so_far(self, k: int, recorded: int) -> Run | Exception:
        run = self.launch.run(k, self.launch.batch.samples[k, :recorded])
        try:
            return _until_stop(self.launch.locate(k)[0].job, run)
        except Exception as error:  # it is this run's alone; the caller decides whether to raise it
            return error

    def result(self, k: int) -> Run | Exception:
        """Return a run, or why it is no result."""
        return self._results.get(k) or self.launch.run(k, self.launch.batch.samples[k])


def execute(
    ensembles: Sequence[Ensemble], lanes: int = 1, threads: int = 1, report: Report | None = None
) -> Iterator[Ended]:
    """Run ensembles of one outline. `report` is told now and then how many runs are done, and may raise.

    Only a large run has any use for `threads`.
    """
    before = 0

    def tell(done: float) -> None:
        if report:
            report(before + done)

    for some in launchable(ensembles, lanes):
        yield (ended := Ended(some, lanes, threads, tell))
        before += len(ended)


def execute_in_parts(job: Job, seed: int, size: int) -> Iterator[Run]:
    """Run one job, and yield its samples `size` at a time."""
    launch = Launch([Ensemble.of_one(job, seed)], 1, size, size, available_cores())
    batch, start, offset, going = launch.batch, launch.starts[0], 0, True
    while going:
        going = batch.advance()
        if going and not batch.paused():
            continue
        end = batch.settings[0].tolist()
        count = size if going else int(end[c.RECORDED]) - offset
        part = _until_stop(job, launch.run(0, batch.samples[0, :count].copy(), offset, start))
        error = None if going else failure(job, part, end)
        if count and not (error and end[c.STATUS] == c.FINISHED):
            start = part._samples[-1].copy()
            if part._events is not None and isinstance(batch, Batch):
                batch.forget_events(until=part.t[-1])
            yield part
        if error:
            raise error
        if part.status == "stopped":
            return
        if going:
            offset += count
            batch.resume(0, offset + size, offset)
