"""Taking jobs through the engine to their ends, or to where `stop` says."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from .._engine.batch import Batch
from .._engine.runtime import control as c
from .._engine.runtime.threads import available_cores
from .._errors import InputError
from .failures import failure
from .launch import Launch, first_samples, most_at_once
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


def execute(
    jobs: Sequence[Job], seeds: Sequence[int], lanes: int = 1, threads: int = 1, report: Report | None = None
) -> list[Run | Exception]:
    """Run jobs of one outline. `report` is told now and then how many are done, and may raise to cancel.

    Only a large run has any use for `threads`.
    """
    size, results = most_at_once(jobs, lanes), list[Run | Exception]()

    def tell(done: float) -> None:
        if report:
            report(len(results) + done)

    for first in range(0, len(jobs), size):
        own = slice(first, first + size)
        results += _execute(jobs[own], seeds[own], lanes, tell, threads)
    return results


def _execute(
    jobs: Sequence[Job], seeds: Sequence[int], lanes: int, report: Report, threads: int
) -> list[Run | Exception]:
    samples = jobs[0].schedule.samples
    launch = Launch(jobs, seeds, lanes, samples, _FIRST_STOP_CHECK if jobs[0].stop else samples + 1, threads)
    batch, decided = launch.batch, dict[int, Run | Exception]()

    def so_far(k: int, recorded: int) -> Run | Exception:
        run = launch.run(k, batch.samples[k, :recorded])
        try:
            return _until_stop(jobs[k], run)
        except Exception as error:  # it is this run's alone; the caller decides whether to raise it
            return error

    while batch.advance():
        report(batch.progress())
        for k, recorded in batch.paused().items():
            run = so_far(k, recorded)
            if isinstance(run, Run) and run.status == "ok":
                batch.resume(k, math.ceil(recorded * _STOP_CHECK_GROWTH))
            else:
                decided[k] = run
                batch.stop(k)
    results = []
    for k, end in enumerate(batch.settings[:, : c.ROWS].tolist()):
        run = decided[k] if k in decided else so_far(k, int(end[c.RECORDED]))
        results.append((isinstance(run, Run) and failure(jobs[k], run, end)) or run)
    return results


def execute_in_parts(job: Job, seed: int, size: int) -> Iterator[Run]:
    """Run one job, and yield its samples `size` at a time."""
    launch = Launch([job], [seed], 1, size, size, available_cores())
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
