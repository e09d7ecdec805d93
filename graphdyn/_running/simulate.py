"""One run, whole or in parts."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from .. import _checks
from .._engine.runtime.threads import available_cores
from .._system.parts import Model
from .ensemble import Ensemble
from .execute import execute, execute_in_parts
from .network import Network, as_network
from .options import DEFAULTS, Job, check_meets_contacts, check_recording_fits, make_job
from .run import Run

_PART_BYTES, _PART_SAMPLES = 2**23, 256


def _prepare(system: Network | Model, options: Mapping[str, Any], seed: Any) -> tuple[Job, int]:
    if seed is None and isinstance(options["x0"], Run):
        seed = options["x0"].seed
    job = make_job(as_network("system", system), options)
    check_meets_contacts(job, options["x0"])
    return job, _checks.seed(seed)


def simulate(
    system: Network | Model,
    t_end: float,
    *,
    transient: float = DEFAULTS["transient"],
    samples: int = DEFAULTS["samples"],
    x0: Any = None,
    dt: float | None = None,
    method: str | None = None,
    rtol: float = DEFAULTS["rtol"],
    atol: float | Mapping[Any, float] = DEFAULTS["atol"],
    max_step: float | None = None,
    seed: int | np.random.Generator | None = None,
    stop: Callable[[Run], Any] | None = None,
    events: Any = None,
    noise: Any = None,
    history: Any = None,
) -> Run:
    """Integrate a network, or a lone model, from time 0.

    Parameters
    ----------
    system : Network or Model
    t_end : float
        The time at which the run ends.
    transient : float
        The time of the first sample.
    samples : int
        How many samples lie evenly on [transient, t_end], ends included; 1 keeps only the end.
        They are interpolated, and never move a step.
    x0 : array_like, DataFrame, mapping or Run, optional
        A node x variable array or DataFrame, a flat array for one variable or one node, or a mapping
        from variable to a number or per-node data. A variable that is left out is drawn from the seed.
        A Run is continued from its last sample, with its time, seed and switching; give `dt` and the
        other options again.
    dt : float, optional
        A fixed step. Without it, the step is chosen by error control.
    method : {"euler", "heun", "rk4", "ssprk3", "dopri5", "bdf", "radau"}, optional
        The first three need `dt`. The default is "rk4" with `dt`; without, it is "dopri5", or
        "ssprk3" where switching is fast compared with the dynamics. The last two are SciPy's
        implicit methods, for stiff systems.
    rtol, atol : float
        Each step's estimated errors, over ``atol + rtol * abs(x)``, have a root mean square below 1,
        and none is above 8. `atol` shrinks for a variable in tiny units and for a population in a dip.
        A mapping such as ``{"q": 1e-15}`` gives variables an `atol` of their own, which stays as it is.
    max_step : float, optional
        The longest step under error control. If the equations use the time, or there are events, the
        default is 1/2000 of the run.
    seed : int or Generator, optional
        It decides the random start and the switching. One is drawn and recorded if none is given.
    stop : callable, optional
        A function from the Run so far to one boolean for each sample. The run ends at the first true one.
    events : Event, or a list or mapping of them, optional
        Zero crossings to locate, for ``run.events`` or to end the run.
    noise : mapping, Noise or list of Noise, optional
        ``{"x": sigma}`` adds sigma dW to x at every node, with an independent W for each. It needs
        `dt`, and the default method is then "heun", or "euler" for Itô noise with a root of the state.
        A continued Run keeps its noise and step.
    history : state or callable, optional
        For links with delay, the state before time 0: given like `x0`, or a function from the time to
        that. By default it is the start, and what `x0` leaves out is its value at 0.

    Returns
    -------
    Run

    Raises
    ------
    IntegrationError
        If the solution blows up, becomes NaN or cannot be advanced.

    Examples
    --------
    >>> net = gd.Network(gd.models.kuramoto(), gd.Fixed(tp.path(2), gd.couplings.sine()))
    >>> run = gd.simulate(net, t_end=10, x0=[0, 1])
    >>> run.final["theta"].round(3).tolist()
    [0.5, 0.5]
    >>> float(gd.simulate(net, t_end=15, x0=run).t[0])
    10.0
    """
    options = dict(t_end=t_end, transient=transient, samples=samples, x0=x0, max_step=max_step, stop=stop)
    options |= dict(events=events, noise=noise, history=history)
    job, seed = _prepare(system, dict(options, dt=dt, method=method, rtol=rtol, atol=atol), seed)
    check_recording_fits(job)
    (ended,) = execute([Ensemble.of_one(job, seed)], threads=available_cores())
    if isinstance(result := ended.result(0), Exception):
        raise result
    return result


def stream(
    system: Network | Model,
    t_end: float,
    *,
    chunk: int | None = None,
    seed: int | np.random.Generator | None = None,
    **options: Any,
) -> Iterator[Run]:
    """Integrate as `simulate` does, and yield the samples as short Runs, in constant memory.

    Joined together, the parts are exactly the run that `simulate` gives.

    Parameters
    ----------
    system : Network or Model
    t_end : float
    chunk : int, optional
        The number of samples in each part. The default is 256, or fewer to stay within 8 MB.
    seed : int or Generator, optional
    **options
        Those of `simulate`. `samples` counts the whole run's, and `stop` sees one part at a time.

    Returns
    -------
    iterator of Run

    Examples
    --------
    >>> parts = gd.stream(gd.models.kuramoto(omega=1), t_end=9, samples=10, chunk=4, x0=[0])
    >>> [part.t.tolist() for part in parts]
    [[0.0, 1.0, 2.0, 3.0], [4.0, 5.0, 6.0, 7.0], [8.0, 9.0]]
    """
    for name in options:
        _checks.known(name, DEFAULTS, "an option of stream")
    job, seed = _prepare(system, DEFAULTS | options | {"t_end": t_end}, seed)
    if chunk is None:
        chunk = min(_PART_SAMPLES, 1 + _PART_BYTES // job.state_bytes)
    chunk = min(_checks.count("chunk", chunk), job.schedule.samples)
    _checks.fits_in_memory(2 * chunk * job.state_bytes, f"A part of {chunk:,} samples", "Lower chunk.")
    return execute_in_parts(job, seed, chunk)
