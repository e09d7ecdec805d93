"""Checking the options of a run, and turning them into a job for the engine."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from .. import _checks
from .._engine.methods import METHODS
from .._engine.schedule import Schedule
from .._errors import InputError
from .._system.data import check_order_is_plain, frozen, per_node
from .network import Network, state_table
from .run import Run

DEFAULTS: dict[str, Any] = {
    "t_end": None,
    "transient": 0.0,
    "samples": 1001,
    "x0": None,
    "dt": None,
    "method": None,
    "rtol": 1e-6,
    "atol": 1e-9,
    "max_step": None,
    "stop": None,
}
_MOST_STEPS = 1e12  # days of work for the smallest system, and the limit of telling times apart
_LEAST_RTOL = 1e-15
_LEAST_DRIVEN_STEPS = 2000  # a system at rest takes long steps, and would stride over a pulse


@dataclass(frozen=True, eq=False)
class Job:
    """A run that is ready to start, but for its seed."""

    network: Network
    schedule: Schedule
    start: np.ndarray  # variable x node; NaN is drawn from the seed
    stop: Callable[[Run], Any] | None
    point: Mapping[str, Any] = field(default_factory=dict)

    @property
    def sample_bytes(self) -> int:
        """The size of the whole recording."""
        return self.schedule.samples * self.start.nbytes


def make_job(network: Network, options: Mapping[str, Any], point: Mapping[str, Any] | None = None) -> Job:
    """Check a value for each name in `DEFAULTS`."""
    x0, stop = options["x0"], options["stop"]
    if stop is not None and not callable(stop):
        raise InputError(f"stop must be a function from a Run to one boolean a sample, not {stop!r}.")
    t_start = float(x0.t[-1]) if isinstance(x0, Run) else 0.0
    return Job(network, _schedule(network, t_start, options), start_table(x0, network), stop, point or {})


def check_recording_fits(job: Job) -> None:
    """Refuse a job whose samples the machine cannot hold."""
    what = f"Recording {job.schedule.samples:,} samples of {job.start.size:,} numbers"
    _checks.fits_in_memory(job.sample_bytes, what, "Ask for fewer samples, or use gd.stream.")


def _schedule(network: Network, t_start: float, options: Mapping[str, Any]) -> Schedule:
    t_end = _checks.positive("t_end", options["t_end"])
    if t_end <= t_start:
        raise InputError(
            f"t_end counts from time 0 and must be after {t_start:g}, where the run in x0 ended."
        )
    transient, samples = (
        _checks.number("transient", options["transient"]),
        _checks.count("samples", options["samples"]),
    )
    if not 0 <= transient <= t_end or (transient == t_end and samples > 1):
        raise InputError(
            f"transient must be at least 0 and below t_end = {t_end:g}, which includes it, not {transient:g}."
        )
    dt = None if options["dt"] is None else _checks.positive("dt", options["dt"])
    rtol, atol = _checks.number("rtol", options["rtol"]), _checks.number("atol", options["atol"])
    if not _LEAST_RTOL <= rtol < 1 and not (rtol == 0 and atol > 0):
        raise InputError(f"rtol must be at least {_LEAST_RTOL:g} and below 1, not {rtol:g}.")
    if atol < 0:
        raise InputError(f"atol must be 0 or more, not {atol:g}.")
    max_step = None if options["max_step"] is None else _checks.positive("max_step", options["max_step"])
    if max_step and dt:
        raise InputError("max_step limits error control, which dt turns off: give only one of them.")
    if not (max_step or dt) and network._system.equations.uses_time:
        max_step = (t_end - t_start) / _LEAST_DRIVEN_STEPS
    taus = [layer.tau for layer in network._system.blinking.values()]
    for name, step in [("dt", dt), ("max_step", max_step), ("tau", min(taus, default=None))]:
        if step is not None and t_end > _MOST_STEPS * step:
            raise InputError(
                f"{name} = {step:g} needs {t_end / step:.0e} steps to reach t_end, and the limit is "
                f"{_MOST_STEPS:.0e}. Use a larger {name} or a smaller t_end."
            )
    method = options["method"]
    if method is None:
        method = _default_pair(network, min(taus), rtol) if taus and dt is None else "rk4" if dt else "dopri5"
    _checks.known(method, METHODS, "a method")
    if dt is None and METHODS[method].error is None:
        raise InputError(
            f"method={method!r} takes fixed steps: give dt=, or leave method out for error control."
        )
    first_sample = t_end if samples == 1 else max(transient, t_start)
    return Schedule(t_start, t_end, first_sample, samples, method, dt, rtol, atol, max_step)


def _default_pair(network: Network, tau: float, rtol: float) -> str:
    """Choose few stages where switches, not accuracy, will limit the step."""
    return "ssprk3" if network._fastest_rate * tau <= 4 * rtol ** (1 / 3) else "dopri5"


def start_table(x0: Any, network: Network, name: str = "x0") -> np.ndarray:
    """Return `x0` as variable x node, with NaN for what it leaves out."""
    variables, nodes = network.variables, network._system.nodes
    if isinstance(x0, Run):
        if set(x0.network.variables) != set(variables) or len(x0.network.nodes) != len(nodes):
            raise InputError(
                f"{name} is a run of other nodes or variables. To use a part of it, pass run.final."
            )
        x0 = x0.final
    if isinstance(x0, pd.Series):
        by_variable = len(variables) > 1 or (len(nodes) == 1 and variables[0] in x0.index)
        x0 = x0.to_dict() if by_variable else {variables[0]: x0}
    if x0 is None or isinstance(x0, Mapping):
        table = np.full((len(variables), len(nodes)), np.nan)
        for variable, value in (x0 or {}).items():
            if variable not in variables and variable in nodes:
                raise InputError(
                    f"{name} goes by variable first, as in {{{variables[0]!r}: {{{variable!r}: ...}}}}."
                )
            _checks.known(variable, variables, f"a variable of {network.node.name} (a key of {name})")
            item = f"{name}[{variable!r}]"
            table[variables.index(variable)] = per_node(item, frozen(item, value), nodes, partial=True)
        return table
    if not isinstance(x0, pd.DataFrame):
        check_order_is_plain(name, nodes, "a DataFrame, or a mapping such as {variable: {label: value}}")
    return state_table(name, x0, network)
