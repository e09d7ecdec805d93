"""Taking jobs through the engine, and making a Run or a reason for failure of each."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from .._engine.batch import Batch
from .._engine.kernels import control as c
from .._engine.kernels.stepping import MOST_STEPS
from .._engine.starts import draw_starts
from .._errors import InputError, IntegrationError
from .options import Job
from .run import Run

_FIRST_STOP_CHECK = 8  # samples
_STOP_CHECK_GROWTH = 1.25  # `stop` sees the whole run so far, so ask it ever more rarely


def _fill_starts(jobs: Sequence[Job], seeds: np.ndarray) -> np.ndarray:
    starts = np.array([job.start for job in jobs])
    if (missing := np.isnan(starts)).any():
        np.copyto(starts, draw_starts(jobs[0].network._system, seeds), where=missing)
    return starts


def _batch(
    jobs: Sequence[Job], seeds: Sequence[int], lanes: int, window: int, limit: int
) -> tuple[Batch, np.ndarray]:
    words = np.array(seeds, np.uint64)
    starts = _fill_starts(jobs, words)
    problems, schedules = [job.network._problem for job in jobs], [job.schedule for job in jobs]
    return Batch(problems, schedules, words, starts, lanes=lanes, window=window, limit=limit), starts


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
    return replace(run, status="stopped", _samples=run._samples[: flags.argmax() + 1]) if flags.any() else run


def _blows_up_at_end(job: Job, seed: int, end: list[float], state: np.ndarray) -> bool:
    """Return whether a run that reached t_end is within its own error of a singularity."""
    schedule = job.schedule
    margin = 10 * max(schedule.rtol, min(schedule.atol, 1e-3)) * (schedule.t_end - schedule.t_start)
    shrinking = end[c.PROPOSAL] * end[c.ATTEMPTS] < 0.05 * (end[c.T] - end[c.MARK])
    if schedule.dt is not None or not 0 < end[c.PROPOSAL] < margin or not shrinking:
        return False
    beyond = schedule.t_end + margin
    schedule = replace(schedule, t_start=schedule.t_end, t_end=beyond, first_sample=beyond, samples=1)
    batch, _ = _batch([replace(job, schedule=schedule, start=state)], [seed], 1, 1, 2)
    while batch.advance():
        pass
    return batch.settings[0, c.STATUS] == c.STALLED and math.isfinite(batch.settings[0, c.ERROR])


def _failure(job: Job, run: Run, end: list[float]) -> IntegrationError | None:
    """Explain why a run that has ended is no result. `end` is its last control column."""
    status, t = end[c.STATUS], end[c.T]
    if run.status == "stopped" or (
        status == c.FINISHED and not _blows_up_at_end(job, run.seed, end, run._samples[-1])
    ):
        return None
    if status == c.CRAWLING:
        return IntegrationError(
            f"At t = {t:.6g} the step is down to {end[c.PROPOSAL]:.2g}, so the run would take over "
            f"{MOST_STEPS:.0e} steps. The equations are stiff or chatter at a jump, or t_end is far beyond "
            "their time scale. Smooth the jump, loosen rtol and atol, or give a fixed dt=."
        )
    if names := job.network._problem.singular_parameters():
        advice = (
            f"The values of {', '.join(names)} make a constant infinite or NaN, as by a division by zero."
        )
    elif status == c.NOT_FINITE:
        advice = (
            "Either the solution blows up or dt is too large: lower dt, or leave it out for error control."
        )
    elif math.isfinite(end[c.ERROR]):
        advice = (
            "The solution blows up there, or jumps too sharply for rtol and atol. Check the signs and x0."
        )
    else:
        advice = (
            "The derivatives become infinite or NaN there, as at a root or logarithm of a negative number."
        )
    return IntegrationError(f"The run diverged at t = {t:.6g}. {advice}")


def execute(
    jobs: Sequence[Job], seeds: Sequence[int], lanes: int = 1, report: Callable[[float], None] | None = None
) -> list[Run | Exception]:
    """Run jobs of one structure. `report` is told now and then how many are done, and may raise to cancel."""
    samples = jobs[0].schedule.samples
    batch, starts = _batch(jobs, seeds, lanes, samples, _FIRST_STOP_CHECK if jobs[0].stop else samples + 1)
    decided: dict[int, Run | Exception] = {}

    def so_far(k: int, recorded: int) -> Run | Exception:
        job = jobs[k]
        run = Run(
            job.network, seeds[k], "ok", job.point, job.schedule, batch.samples[k, :recorded], 0, starts[k]
        )
        try:
            return _until_stop(job, run)
        except Exception as error:  # it is this run's alone; the caller decides whether to raise it
            return error

    while batch.advance():
        if report:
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
        results.append((isinstance(run, Run) and _failure(jobs[k], run, end)) or run)
    return results


def checked(result: Run | Exception) -> Run:
    """Return one of `execute`'s results, or raise it."""
    if isinstance(result, Exception):
        raise result
    return result


def execute_in_parts(job: Job, seed: int, size: int) -> Iterator[Run]:
    """Run one job, and yield its samples `size` at a time."""
    batch, (start,) = _batch([job], [seed], 1, size, size)
    offset, going = 0, True
    while going:
        going = batch.advance()
        if going and not batch.paused():
            continue
        end = batch.settings[0].tolist()
        recorded = offset + size if going else int(end[c.RECORDED])
        samples = batch.samples[0, : recorded - offset].copy()
        part = _until_stop(job, Run(job.network, seed, "ok", {}, job.schedule, samples, offset, start))
        failure = None if going else _failure(job, part, end)
        if len(samples) and not (failure and end[c.STATUS] == c.FINISHED):
            start = samples[-1].copy()
            yield part
        if failure:
            raise failure
        if part.status == "stopped":
            return
        if going:
            offset = recorded
            batch.resume(0, offset + size, offset)
