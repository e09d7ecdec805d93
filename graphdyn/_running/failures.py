"""Telling whether a run that has ended is a result, and if not, why."""

import math
from dataclasses import replace

from .._engine.kernels import control as c
from .._engine.kernels.judging import MOST_STEPS
from .._errors import IntegrationError
from .launch import Launch
from .options import Job
from .run import Run


def _blows_up_at_end(job: Job, run: Run, end: list[float]) -> bool:
    """Return whether a run that reached t_end is within its own error of a singularity."""
    schedule = job.schedule
    margin = 10 * max(schedule.rtol, min(schedule.atol, 1e-3)) * (schedule.t_end - schedule.t_start)
    shrinking = end[c.PROPOSAL] * end[c.ATTEMPTS] < 0.05 * (end[c.T] - end[c.MARK])
    if schedule.dt is not None or not 0 < end[c.PROPOSAL] < margin or not shrinking:
        return False
    beyond = schedule.t_end + margin
    schedule = replace(schedule, t_start=schedule.t_end, t_end=beyond, first_sample=beyond, samples=1)
    links = None if run._links is None else run._links[-1]
    further = replace(job, schedule=schedule, start=run._samples[-1], link_start=links, past=run._past)
    batch = Launch([further], [run.seed], lanes=1, window=1, limit=2).batch
    while batch.advance():
        pass
    return batch.settings[0, c.STATUS] == c.STALLED and math.isfinite(batch.settings[0, c.ERROR])


def failure(job: Job, run: Run, end: list[float]) -> IntegrationError | None:
    """Explain why a run that has ended is no result. `end` is its last control column."""
    status, t = end[c.STATUS], end[c.T]
    if run.status == "stopped" or (status == c.FINISHED and not _blows_up_at_end(job, run, end)):
        return None
    if status == c.CRAWLING:
        return IntegrationError(
            f"At t = {t:.6g} the step is down to {end[c.PROPOSAL]:.2g}, so the run would take over "
            f"{MOST_STEPS:.0e} steps. The equations are stiff, chatter at a jump or escape to infinity, or "
            "t_end is far beyond their time scale. Try method='bdf', smooth the jump, or give a fixed dt=."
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
