"""Lyapunov spectra."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import _checks
from .._engine.evaluator import fastest_rate
from .._errors import InputError
from .._running.network import Network, as_network, from_system
from .._running.simulate import simulate
from .._system.parts import Model
from .._system.support import check_supported
from . import _growth
from ._horizon import checked_times, horizon, sampling, without_schedules
from ._jumps import check_no_later_jumps
from ._leaning import Leaning
from ._linearise import tangent_equations, tangent_system
from ._pieces import in_pieces
from ._pilot import lone_node, pilot, usable
from ._probes import check_no_jumps

_MOST_EXPONENTS = 1000  # the work grows as the square of their number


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


def _may_be_split(exponents: np.ndarray, errors: np.ndarray, small: float) -> bool:
    """Return whether a small exponent may be the integrator's doing.

    A conservative system has a double 0, which an error of rtol splits into a pair of about ± its root.
    """
    suspects = (np.abs(exponents) > 2 * errors) & (np.abs(exponents) < small)
    return bool((exponents[suspects] > 0).any() and (suspects[exponents.argmax()] or suspects.sum() > 1))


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

    Perturbations follow the exact tangent equations, and no Jacobian matrix is formed. For a few
    nodes on a plainly chaotic attractor, a long average is taken in 16 pieces side by side.

    Parameters
    ----------
    system : Network or Model
    k : int, optional
        How many exponents, up to 1,000; by default all.
    t_end : float, optional
        The default suits the system's time scales, and stops where a `Scheduled` layer's contacts do.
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
    first = pilot(without_schedules(network), x0, seed, t_end)
    check_no_jumps(base, first.states)
    leaning = Leaning.of(base, first.states)
    tangent = from_system(
        leaning.whole(k) if leaning else tangent_system(base, tangent_equations(base.equations), {}, copies=k)
    )
    start = _growth.start(tangent, first.start, seed)
    if t_end is None:
        apart = replace(base, layers=(), members=(), equations=replace(base.equations, links=()))
        node_rate = usable(fastest_rate(from_system(apart)._problem, list(first.states[4::4])), first.rate)
        values = {p: float(np.ravel(base.values[p])[0]) for p in base.equations.parameters}
        node = lone_node(apart, base.equations.slopes, values)
        t_end = horizon(tangent, start, node, (first.rate, node_rate), transient)
    check_no_later_jumps(base, network, first, t_end, seed)
    options = sampling(base, first.rate, t_end, transient) | {"seed": seed}

    def measured(rtol: float, atol: Any) -> tuple[np.ndarray, np.ndarray]:
        settings: dict[str, Any] = options | {"rtol": rtol, "atol": atol}
        runs = in_pieces(network, k, first, settings) or [simulate(tangent, x0=start, **settings)]
        return _growth.rates(*runs)

    exponents, errors = measured(rtol, atol)
    if rtol > 1e-11 and _may_be_split(exponents, errors, first.rate * rtol**0.5):
        rough, (exponents, errors) = exponents, measured(rtol / 100, atol)
        errors = np.hypot(errors, exponents - rough)
    if leaning:
        errors = np.hypot(errors, leaning.scatter()[0])
    order = np.argsort(-exponents)[:k]
    return Spectrum(exponents[order], errors[order], t_end, seed)
