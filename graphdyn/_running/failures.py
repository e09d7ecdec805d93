"""Telling whether a run that has ended is a result, and if not, why."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from .._engine.runtime import control as c
from .._engine.step_control.controller import MOST_STEPS
from .._errors import IntegrationError
from .._expressions.expression import find, nodes, symbols_in
from .._expressions.operations import whole_exponent
from .._expressions.properties import is_singular_step
from .._system.equations import at_source
from .._system.system import System
from .ensemble import Ensemble
from .launch import Launch
from .options import Job
from .run import Run


def _is_shrinking(end: Any) -> Any:
    """Return whether a run's last step is far below its mean one. `end` may have a column for each run."""
    return end[c.PROPOSAL] * end[c.ATTEMPTS] < 0.05 * (end[c.T] - end[c.MARK])


def may_have_failed(ends: np.ndarray, is_controlled: bool) -> np.ndarray:
    """Flag the runs that `failure` must look at, from their last control columns."""
    is_cut_short = ends[c.STATUS] != c.FINISHED
    return is_cut_short | _is_shrinking(ends) if is_controlled else is_cut_short


def _blows_up_at_end(job: Job, run: Run, end: list[float]) -> bool:
    """Return whether a run that reached t_end is within its own error of a singularity."""
    schedule = job.schedule
    margin = 10 * max(schedule.rtol, min(schedule.atol, 1e-3)) * (schedule.t_end - schedule.t_start)
    if schedule.dt is not None or not 0 < end[c.PROPOSAL] < margin or not _is_shrinking(end):
        return False
    beyond = schedule.t_end + margin
    schedule = replace(schedule, t_start=schedule.t_end, t_end=beyond, first_sample=beyond, samples=1)
    links = None if run._links is None else run._links[-1]
    further = replace(job, schedule=schedule, start=run._samples[-1], link_start=links, past=run._past)
    batch = Launch([Ensemble.of_one(further, run.seed)], lanes=1, window=1, limit=2).batch
    while batch.advance():
        pass
    return batch.settings[0, c.STATUS] == c.STALLED and math.isfinite(batch.settings[0, c.ERROR])


def _singularities(system: System) -> list[str]:
    """Return advice on each kind of step in the equations that can give NaN."""
    equations = system.equations
    moving = symbols_in(equations.expressions) - {*system.values, *map(at_source, system.values)}
    steps = [x for x in nodes(equations.expressions) if is_singular_step(x, moving)]
    divisors = [x.args[1] for x in steps if x.operation == "divide"]
    advice = []
    if any(x.operation in ("sqrt", "power", "log", "log2", "log10") and not whole_exponent(x) for x in steps):
        advice.append(
            "It may take a root or logarithm of a negative number: if a step can overshoot 0, "
            "write np.sqrt(np.maximum(x, 0))."
        )
    if any(x.operation in ("subtract", "expm1") and find([x], "exp", "expm1") for x in divisors):
        advice.append(
            "A rate such as a / (1 - np.exp(-a)) is 0/0 at a = 0: write 1 / scipy.special.exprel(-a) for it."
        )
    elif divisors:
        advice.append("It may divide by zero, or 0/0.")
    return advice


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
        fix = "lower dt" if job.network.node.noises else "lower dt, or leave it out for error control"
        suspects = _singularities(job.network._system)
        advice = f"{'Otherwise' if suspects else 'Either'} the solution blows up or dt is too large: {fix}."
        advice = " ".join([*suspects, advice])
    elif math.isfinite(end[c.ERROR]):
        advice = (
            "The solution blows up there, or jumps too sharply for rtol and atol. Check the signs and x0."
        )
    else:
        advice = " ".join(
            ["The derivatives become infinite or NaN there.", *_singularities(job.network._system)]
        )
    return IntegrationError(f"The run diverged at t = {t:.6g}. {advice}")
