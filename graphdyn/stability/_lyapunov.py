"""Lyapunov spectra."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .. import _checks
from .._engine.evaluator import fastest_rate
from .._engine.kernels.lanes import WIDTH
from .._engine.team import available_cores
from .._errors import InputError
from .._running.execute import checked, execute
from .._running.network import Network, as_network, from_system
from .._running.options import DEFAULTS, make_job
from .._running.simulate import simulate
from .._system.parts import Model
from .._system.support import check_supported
from . import _growth
from ._horizon import SETTLING, checked_times, horizon, is_autonomous, sampling
from ._linearise import follows_base, tangent_equations, tangent_system
from ._pilot import pilot, usable
from ._probes import check_no_jumps

_MOST_EXPONENTS = 1000  # the work grows as the square of their number
_LEAST_PIECE = 5e3  # in units of the fastest time scale


@dataclass(frozen=True)
class Spectrum:
    """The outcome of `lyapunov`.

    Attributes
    ----------
    exponents : ndarray
        Largest first, in inverse units of the model's time.
    errors : ndarray
        Their standard errors, from the scatter and the drift between twenty stretches of the run.
    t_end, seed
        The settings that were used.
    """

    exponents: np.ndarray
    errors: np.ndarray
    t_end: float
    seed: int


def lyapunov(
    system: Network | Model,
    k: int | None = None,
    *,
    t_end: float | None = None,
    transient: float | None = None,
    x0: Any = None,
    seed: int | np.random.Generator | None = None,
    rtol: float = 1e-6,
    atol: float = 1e-9,
) -> Spectrum:
    """Return the largest Lyapunov exponents of a model or a whole network, fixed or blinking.

    Perturbations follow the exact tangent equations, and no Jacobian matrix is formed. For up to
    four nodes that neither switch nor depend on time, a long average is taken in eight pieces side by
    side, which start from the trajectory after the transient.

    Parameters
    ----------
    system : Network or Model
    k : int, optional
        How many exponents, up to 1,000; by default all.
    t_end : float, optional
        The default suits the system's time scale.
    transient : float, optional
        The time left out at the start; by default a tenth of `t_end`. Where that is too short to
        settle in, a system that neither switches nor depends on time is started earlier.
    x0, seed, rtol, atol
        As for `graphdyn.simulate`, but of a Run only the last state is used.

    Returns
    -------
    Spectrum

    Examples
    --------
    >>> abs(gd.stability.lyapunov(gd.models.lorenz(), seed=1).exponents).round(1)
    array([ 0.9,  0. , 14.6])
    """
    network, seed = as_network("system", system), _checks.seed(seed)
    base, size = network._system, len(network.nodes) * len(network.variables)
    check_supported("Linear stability", base)
    k = size if k is None else _checks.count("k", k)
    if k > min(size, _MOST_EXPONENTS):
        raise InputError(
            f"k can be at most {min(size, _MOST_EXPONENTS):,}, not {k:,}: there are {size:,} exponents, "
            f"and the limit is {_MOST_EXPONENTS:,}. Ask for the largest few, as with k={min(size, 3)}."
        )
    _checks.fits_in_memory(1200 * k * size, f"Following {k:,} perturbations", "Lower k.")
    t_end, transient = checked_times(t_end, transient)
    first = pilot(network, x0, seed, t_end)
    check_no_jumps(base, first.states)
    if t_end is None:
        apart = from_system(replace(base, layers=(), members=(), equations=replace(base.equations, links=())))
        node_rate = usable(fastest_rate(apart._problem, list(first.states[4::4])), first.rate)
        t_end = horizon(base, first.rate, node_rate, k * size) + (transient or 0)
    tangent = from_system(tangent_system(base, tangent_equations(base.equations), {}, copies=k))
    options = DEFAULTS | sampling(base, first.rate, t_end, transient) | {"rtol": rtol, "atol": atol}
    starts, piece = [first.start], (options["t_end"] - options["transient"]) / WIDTH
    can_split = is_autonomous(base) and follows_base(tangent._system.equations, len(network.variables))
    if can_split and 2 * len(network.nodes) <= WIDTH and piece * first.rate >= _LEAST_PIECE:
        # A few nodes cannot fill the vector lanes, but pieces of the time average can.
        state = pd.DataFrame(first.start.T, network.nodes, network._columns)
        settled = options["transient"] + SETTLING / first.rate
        lead_in: dict[str, Any] = options | {"t_end": settled, "samples": WIDTH, "x0": state}
        starts = list(simulate(network, **lead_in, seed=seed)._samples)
        options |= sampling(base, first.rate, 1.1 * piece, 0.1 * piece)
    rng = np.random.default_rng(seed)
    jobs = [make_job(tangent, options | {"x0": _growth.start(tangent, start, rng)}) for start in starts]
    runs = execute(jobs, [seed] * len(jobs), lanes=len(jobs), threads=available_cores())
    exponents, errors = _growth.rates(*map(checked, runs))
    order = np.argsort(-exponents)
    return Spectrum(exponents[order], errors[order], t_end, seed)
