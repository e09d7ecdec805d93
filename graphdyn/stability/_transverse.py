"""The rate at which a network leaves or returns to synchrony."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import topologies as tp

from .. import _checks
from .._engine.evaluator import fastest_rate
from .._errors import GraphdynError, InputError
from .._running.network import Network, as_network, from_system
from .._running.run import Run
from .._running.simulate import simulate
from .._sweeping.sweep import sweep
from . import _growth
from ._horizon import checked_times, horizon, sampling, without_schedules
from ._jumps import check_no_later_jumps
from ._leaning import Leaning, transverse_rate
from ._linearise import tangent_equations, tangent_system
from ._master.modes import Modes
from ._master.worst import Contest, distinct
from ._pilot import Pilot, pilot, usable
from ._probes import check_no_jumps
from ._pulls import as_one_layer, may_lean
from ._synchrony import Synchrony

_SWEEP_OPTIONS = ("trials", "paired", "workers", "progress", "store", "verify", "executor")
_CROWDED, _SIZES_WORTH_SOLVING = 1e3, range(30, 2001)  # an eigenratio, and numbers of nodes


@dataclass(frozen=True)
class Transverse:
    """The outcome of `transverse_exponent`.

    Attributes
    ----------
    exponent : float
        Negative if small differences between the nodes die out.
    error : float
        Its standard error.
    t_end, seed
        The settings that were used.
    """

    exponent: float
    error: float
    t_end: float
    seed: int


def _least_stable_mode(
    synchrony: Synchrony, first: Pilot, t_end: float | None, seed: int, tolerances: dict[str, Any]
) -> Network | None:
    """Return the one Laplacian mode that decides, where a run of the whole network would not find it.

    Such a run is misled by rounding on a directed graph, and cannot part crowded eigenvalues.
    """
    system = synchrony.system
    leans = may_lean(system)
    if not (leans or len(system.nodes) in _SIZES_WORTH_SOLVING):
        return None
    if not (layer := as_one_layer(system, synchrony.vanishing, first.states)):
        return None
    try:
        if not leans and not _CROWDED < tp.spectrum(layer.graph).eigenratio < math.inf:
            return None
        values = distinct(tp.eigenvalues(layer.graph))
        modes = Modes(layer.node, t_end, first.start.T, seed, tolerances)
        weight = sum(synchrony.strengths.values())
        return modes.tangent(Contest(modes, values, weight).least_stable(1 if t_end else 20), weight)
    except (tp.TopologyError, GraphdynError):
        # The eigenvalues may be out of reach, and a node may be bounded only when it is coupled.
        return None


def _whole_network(synchrony: Synchrony, first: Pilot) -> Network:
    system = synchrony.system
    if not (leaning := Leaning.of(system, first.states)):
        equations = tangent_equations(system.equations, synchrony.vanishing)
        return from_system(
            tangent_system(system, equations, synchrony.strengths, transverse=len(system.nodes))
        )
    if not any(layer.is_random for layer in system.layers):
        scatter, fastest = leaning.scatter()
        if scatter > 2e-3 * fastest:
            raise InputError(
                "The layers make a graph with a repeated eigenvalue that has too few eigenvectors, so "
                f"rounding could move the exponent by {scatter:.1g}. That is no obstacle on fixed layers "
                "whose couplings differ only in strength. Otherwise let the weights differ from edge to edge."
            )
    return from_system(leaning.transverse(synchrony))


def _prepare(
    network: Network,
    t_end: float | None,
    transient: float | None,
    x0: Any,
    seed: int,
    tolerances: dict[str, Any],
) -> tuple[float, dict[str, Any]]:
    """Return the horizon, and the arguments of `simulate` for the tangent network."""
    if len(network.nodes) < 2:
        raise InputError("network needs at least two nodes to have a transverse exponent.")
    x0 = x0.final if isinstance(x0, Run) else x0
    if getattr(x0, "ndim", 1) == 2 and len(x0) > 1:
        raise InputError("x0 is the state that all nodes share: give one node's, such as run.states[-1, 0].")
    synchrony = Synchrony.of(network)
    system, node = synchrony.system, synchrony.node
    first = pilot(node, x0, seed, t_end)
    check_no_jumps(system, first.states)
    mode = _least_stable_mode(synchrony, first, t_end, seed, tolerances)
    tangent = mode or _whole_network(synchrony, first)
    start = _growth.start(tangent, first.start, seed)
    if t_end is None:
        together = np.broadcast_to(first.states[-1], (len(network.variables), len(system.nodes)))
        rate = fastest_rate(without_schedules(mode or network)._problem, [start.T if mode else together])
        rate = usable(rate, first.rate)
        node_rate = first.rate if node._fastest_rate > 0 else rate
        t_end = horizon(tangent, start, node, (max(rate, node_rate), node_rate), transient)
    check_no_later_jumps(system, node, first, t_end, seed)
    return t_end, {"system": tangent, "x0": start, **sampling(system, first.rate, t_end, transient)}


def _table(
    build: Callable[..., Network],
    over: Any,
    prepare: Callable[[Network, int], dict[str, Any]],
    options: dict[str, Any],
) -> pd.DataFrame:
    """Sweep over tangent networks, each prepared from its own row's seed."""
    prepared, asked = dict[str, Any](), inspect.signature(build).parameters

    def tangent(rng: Any, **point: Any) -> Network:
        network = as_network("What network returns", build(**point, **{"rng": rng} if "rng" in asked else {}))
        prepared.update(prepare(network, rng.bit_generator.seed_seq.entropy))
        return prepared["system"]

    # A sweep reads the signature for the names to pass. It calls build first, and then the options.
    wanted = {**asked, "rng": inspect.Parameter("rng", inspect.Parameter.KEYWORD_ONLY)}
    tangent.__signature__ = inspect.Signature(sorted(wanted.values(), key=lambda x: x.kind))  # type: ignore[attr-defined]
    return sweep(
        tangent,
        over,
        x0=lambda rng: prepared["x0"],
        t_end=lambda rng: prepared["t_end"],
        transient=lambda rng: prepared["transient"],
        samples=_growth.BLOCKS + 1,
        measure=transverse_rate,
        **options,
    )


def transverse_exponent(
    network: Network | Callable[..., Network],
    over: Mapping[str, Any] | pd.DataFrame | None = None,
    *,
    t_end: float | None = None,
    transient: float | None = None,
    x0: Any = None,
    seed: int | np.random.Generator | None = None,
    rtol: float = 1e-6,
    atol: float = 1e-9,
    **options: Any,
) -> Transverse | pd.DataFrame:
    """Return the largest Lyapunov exponent across the synchronous solution of a fixed or blinking network.

    Parameters
    ----------
    network : Network or callable
        Its nodes must be identical. With `over`, a function from swept names to a network.
    over : mapping or DataFrame, optional
        The points of a sweep, as for `graphdyn.sweep`.
    t_end : float, optional
        The default suits each network's time scales and switching, and stops where a `Scheduled` layer's
        contacts do.
    transient : float, optional
        The time left out at the start; the default is that of `lyapunov`.
    x0 : array_like or mapping, optional
        The start of the synchronous solution: one node's state.
    seed, rtol, atol
        As for `graphdyn.simulate`.
    **options
        With `over`: ``trials``, ``paired``, ``workers``, ``progress``, ``store``, ``verify``, ``executor``,
        as for `graphdyn.sweep`. A row's seed replays it without `over`.

    Returns
    -------
    Transverse or DataFrame
        With `over`, the sweep's table, with the columns ``exponent`` and ``error``.

    Examples
    --------
    Two Rössler oscillators that do not synchronise on average do so when their link blinks.

    >>> link = gd.Blinking(tp.path(2), gd.couplings.diffusive("x", strength=7), p=0.5, tau=0.5)
    >>> pair = gd.Network(gd.models.rossler(c=7), link)
    >>> [gd.stability.transverse_exponent(net, seed=1).exponent < 0 for net in (pair.averaged(), pair)]
    [False, True]
    """
    times = checked_times(t_end, transient)
    tolerances: dict[str, Any] = {"rtol": _checks.number("rtol", rtol), "atol": atol}
    for name in options:
        _checks.known(name, _SWEEP_OPTIONS, "an option of transverse_exponent")
    if over is None:
        if options:
            raise InputError(f"{next(iter(options))} is an option of transverse_exponent only with over=.")
        seed = _checks.seed(seed)
        t_end, arguments = _prepare(as_network("network", network), *times, x0, seed, tolerances)
        run = simulate(**arguments, seed=seed, **tolerances)
        return Transverse(**transverse_rate(run), t_end=t_end, seed=seed)
    if not callable(network):
        raise InputError("With over=, network must be a function from the swept names to a network.")
    options |= {"seed": seed, **tolerances}
    return _table(
        network, over, lambda each, its_seed: _prepare(each, *times, x0, its_seed, tolerances)[1], options
    )
