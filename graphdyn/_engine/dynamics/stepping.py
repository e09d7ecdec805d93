"""What a run with delays can know of its steps before it takes them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..problem import Problem
from ..schedule import Schedule
from ..solvers.tableaus import METHODS


class Stepping(NamedTuple):
    """The steps of the runs in the lanes. By default there is one run, of which nothing is known."""

    stages: tuple[float, ...] = (0.0,)  # the fractions of a step at which slopes are found
    degree: int = 0  # of a step's polynomial
    dts: Sequence[float | None] = (None,)  # of each run, if its steps can be kept on a grid
    most_steps: Sequence[int] = (0,)  # a bound on each run's whole steps, from time 0
    kept_steps: int = 0  # how many fixed steps the delays reach back
    abreast: bool = False  # whether there are several, and they `go_abreast`


def go_abreast(problem: Problem, schedules: Sequence[Schedule], pasts: Sequence[Any]) -> bool:
    """Return whether runs take the same whole steps from constant pasts, and sum plain variables."""
    system, first = problem.system, schedules[0]
    layers = [layer for layer in problem.plan.layers if layer.sources_alone]
    return (
        all(each == first for each in schedules)
        and not (first.dt is None or first.t_start or METHODS[first.method].last_is_first)
        and not (system.switching or system.watches or system.equations.uses_time)
        and all(past is None or (len(past[1]) == 1 and not past[1][:, :, 1:].any()) for past in pasts)
        and all(x in layer.own for layer in layers for _, x in layer.formulas if x.symbols & layer.own)
    )


def stepping_of(
    problems: Sequence[Problem], schedules: Sequence[Schedule], pasts: Sequence[Any]
) -> Stepping | None:
    """Return the steps of runs that have delays."""
    if not problems[0].system.delays:
        return None
    method, first = METHODS[schedules[0].method], schedules[0]
    watched = [] if first.dt else [0.5]  # step control looks at gates there
    stages = sorted({0.0, *watched, *(float(fraction) for fraction, _ in method.stages)})
    # A last slope that is used again must have the bits of one found afresh, which a grid would not give.
    dts = [None if method.last_is_first else each.dt for each in schedules]
    most_steps = [int(each.t_end / (each.dt or np.inf)) + 2 for each in schedules]
    reach = min(max(map(np.max, problems[0].system.delays.values())), first.t_end - first.t_start)
    return Stepping(
        (*stages,),
        len(method.dense[0]),
        dts,
        most_steps,
        int(reach / (first.dt or np.inf)),
        len(schedules) > 1 and go_abreast(problems[0], schedules, pasts),
    )
