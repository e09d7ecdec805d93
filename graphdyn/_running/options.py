"""Checking the options of a run, and turning them into a job for the engine."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .. import _checks
from .._engine.dynamics.delays import Past
from .._engine.schedule import Schedule
from .._engine.solvers.implicit import STIFF_METHODS
from .._engine.solvers.tableaus import METHODS
from .._errors import InputError
from .._system.noise import as_processes
from .._system.support import check_supported
from .._system.timed_layers import Scheduled
from .network import Network
from .pasts import history_at, past_of
from .run import Run
from .starts import check_covers_nodes, split_start, start_table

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
    "events": None,
    "noise": None,
    "history": None,
}
_MOST_STEPS = 1e12  # days of work for the smallest system, and the limit of telling times apart
_LEAST_RTOL = 1e-15
_LEAST_DRIVEN_STEPS = 2000  # a system at rest takes long steps, and would stride over a pulse or an event


@dataclass(eq=False, slots=True)
class Job:
    """A run that is ready to start, but for its seed."""

    network: Network
    schedule: Schedule
    start: np.ndarray  # variable x node; NaN is drawn from the seed
    stop: Callable[[Run], Any] | None
    point: Mapping[Any, Any] = field(default_factory=dict)
    link_start: np.ndarray | None = None
    past: Past | None = None

    @property
    def state_bytes(self) -> int:
        """The size of one sample."""
        return self.start.nbytes + (0 if self.link_start is None else self.link_start.nbytes)

    @property
    def sample_bytes(self) -> int:
        """The size of the whole recording."""
        return self.schedule.samples * self.state_bytes


def make_job(network: Network, options: Mapping[str, Any], point: Mapping[Any, Any] | None = None) -> Job:
    """Check a value for each name in `DEFAULTS`."""
    x0, stop = options["x0"], options["stop"]
    if stop is not None and not callable(stop):
        raise InputError(f"stop must be a function from a Run to one boolean a sample, not {stop!r}.")
    t_start = float(x0.t[-1]) if isinstance(x0, Run) else 0.0
    if options["noise"] is not None or (isinstance(x0, Run) and x0.network.node.noises):
        network, options = _noisy(network, options)
    if options["events"] is not None:
        network = network._watching(options["events"])
    system, history = network._system, options["history"]
    schedule = _schedule(network, t_start, options)
    if history is not None and (isinstance(x0, Run) or not system.delays):
        raise InputError("history is the past of a new run on links with a delay. Leave it out here.")
    x0, links = split_start(x0, network) if system.link_rows else (x0, None)
    start = start_table(x0, network)
    if history is not None:
        start = np.where(np.isnan(start), history_at(history, network, 0.0), start)
    check_covers_nodes(x0, start, network)
    past = past_of(x0, history, network, schedule) if system.delays else None
    return Job(network, schedule, start, stop, point or {}, links, past)


def _noisy(network: Network, options: Mapping[str, Any]) -> tuple[Network, Mapping[str, Any]]:
    """Add the noise to the network. A continued run keeps its own, with its step, unless given others."""
    noise, before = options["noise"], options["x0"]
    if noise is None:
        options = {**options, **{name: options[name] or before.options[name] for name in ("dt", "method")}}
        if network.node.noises:
            return network, options
        if (noise := before.network._noise) is None:
            raise InputError("x0 is a noisy run from a file: continue its run.network, or give noise= again.")
    if network.node.noises:
        raise InputError("This network already holds the noise of an earlier run: leave noise= out.")
    dt = 0.0 if options["dt"] is None else _checks.positive("dt", options["dt"])
    return network._with_noise(as_processes(noise), options["method"], dt), options


def check_recording_fits(job: Job) -> None:
    """Refuse a job whose samples the machine cannot hold."""
    what = f"Recording {job.schedule.samples:,} samples of {job.state_bytes // 8:,} numbers"
    _checks.fits_in_memory(job.sample_bytes, what, "Ask for fewer samples, or use gd.stream.")


def check_meets_contacts(job: Job, x0: Any) -> None:
    """Refuse a job that misses every contact of a layer, unless it continues a run that had them."""
    earlier = [x for x in x0.network.layers if isinstance(x, Scheduled)] if isinstance(x0, Run) else []
    for layer in job.network.layers:
        if isinstance(layer, Scheduled) and not any(np.array_equal(x.starts, layer.starts) for x in earlier):
            layer.check_meets(job.schedule.t_start, job.schedule.t_end)


def _absolute_tolerances(network: Network, atol: Any) -> tuple[float, tuple[tuple[str, float], ...]]:
    """Return the atol of all other variables, and those of the variables that have their own."""
    if not isinstance(atol, Mapping):
        return _checks.number("atol", atol), ()
    names = [*network.variables, *(name for _, name in network._system.link_rows)]
    own = {name: value for name, value in atol.items() if name is not ...}
    for name in own:
        _checks.known(name, names, f"a variable of {network.node.name} or of a link (a key of atol)")
    checked = tuple((name, _checks.number(f"atol[{name!r}]", value)) for name, value in own.items())
    return _checks.number("atol[...]", atol.get(..., DEFAULTS["atol"])), checked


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
    rtol, (atol, atols) = (
        _checks.number("rtol", options["rtol"]),
        _absolute_tolerances(network, options["atol"]),
    )
    least = min([atol, *dict(atols).values()])
    if not _LEAST_RTOL <= rtol < 1 and not (rtol == 0 and least > 0):
        raise InputError(f"rtol must be at least {_LEAST_RTOL:g} and below 1, not {rtol:g}.")
    if least < 0:
        raise InputError(f"atol must be 0 or more, not {least:g}.")
    max_step = None if options["max_step"] is None else _checks.positive("max_step", options["max_step"])
    if max_step and dt:
        raise InputError("max_step limits error control, which dt turns off: give only one of them.")
    system = network._system
    if not (max_step or dt) and (system.equations.uses_time or system.watches):
        max_step = (t_end - t_start) / _LEAST_DRIVEN_STEPS
    delays = (float(np.min(x, where=np.greater(x, 0), initial=np.inf)) for x in system.delays.values())
    shortest = min(delays, default=None)
    if dt and shortest and dt > shortest * (1 + 1e-12):
        raise InputError(f"dt = {dt:g} is longer than the shortest delay, {shortest:g}: lower it.")
    dwell = min((layer.dwell for layer in system.switching.values()), default=None)
    for name, step in [("dt", dt), ("max_step", max_step), ("tau", dwell), ("delay", shortest)]:
        if step is not None and t_end > _MOST_STEPS * step:
            raise InputError(
                f"{name} = {step:g} needs {t_end / step:.0e} steps to reach t_end, and the limit is "
                f"{_MOST_STEPS:.0e}. Use a larger {name} or a smaller t_end."
            )
    if shortest and not dt:
        max_step = min(max_step or np.inf, shortest / 1.02)  # a step may stretch by 1%
    method = _method(network, options["method"], dt, dwell, rtol)
    first_sample = t_end if samples == 1 else max(transient, t_start)
    return Schedule(
        t_start,
        t_end,
        first_sample,
        samples,
        method,
        dt,
        rtol,
        atol,
        max_step,
        transient if system.watches else 0.0,
        atols=atols,
    )


def _method(network: Network, method: Any, dt: float | None, dwell: float | None, rtol: float) -> str:
    model = network.node
    if model.noises:
        usable = ["euler"] if model.euler_noise else ["heun", "ssprk3", "rk4"]
        if dt is None or method not in [None, *usable]:
            raise InputError(f"noise needs a fixed step: give dt=, and here method={usable[0]!r} or none.")
        return method or usable[0]
    if method is None:
        # Few stages are best where switches, not accuracy, will limit the step.
        is_fast = dwell and not dt and network._fastest_rate * dwell <= 4 * rtol ** (1 / 3)
        return "rk4" if dt else "ssprk3" if is_fast else "dopri5"
    _checks.known(method, [*METHODS, *STIFF_METHODS], "a method")
    if method in STIFF_METHODS:
        check_supported("A stiff method", network._system)
        if dt:
            raise InputError(f"method={method!r} chooses its own steps: leave dt out, or give max_step.")
    elif dt is None and METHODS[method].error is None:
        raise InputError(
            f"method={method!r} takes fixed steps: give dt=, or leave method out for error control."
        )
    return method
