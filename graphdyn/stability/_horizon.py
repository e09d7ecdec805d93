"""How long a tangent run lasts, and which part of it counts."""

from dataclasses import replace
from typing import Any

import numpy as np

from .. import _checks
from .._errors import InputError
from .._running.network import Network, from_system
from .._system.system import System
from .._system.timed_layers import Scheduled
from ._growth import BLOCKS
from ._linearise import follows_base
from ._slow import creeping_time, forcing_time

# In units of the fastest time scale, which is about one step.
_SMALL_SYSTEM, _LEAST, SETTLING = 4e5, 3e3, 500
_SMALL_SIZE = 25  # numbers in the perturbations; beyond it, the horizon shrinks as the work grows
_LEAST_SWITCHES, _MOST_SWITCHES = 2e3, 1e6
_TRANSIENT = 0.1  # of the run, in which the perturbation turns towards the fastest direction
_LONGEST_LEAD_IN = 20  # times the run
_SHORTEST_SCHEDULE = 10
_CREEPS = 10  # in a run
_MOST_FOR_FORCING = 100  # times the usual run


def checked_times(t_end: Any, transient: Any) -> tuple[float | None, float | None]:
    """Check the user's `t_end` and `transient`, either of which may be None."""
    return (
        None if t_end is None else _checks.positive("t_end", t_end),
        None if transient is None else _checks.number("transient", transient),
    )


def is_autonomous(system: System) -> bool:
    """Return whether the equations are the same at all times."""
    return not (system.switching or system.equations.uses_time)


def schedule_span(system: System) -> tuple[float, float] | None:
    """Return when the first contact of any `Scheduled` layer starts, or 0, and when the last one ends."""
    if layers := [layer for layer in system.layers if isinstance(layer, Scheduled)]:
        return max(float(min(x.starts[0] for x in layers)), 0.0), float(max(x.ends.max() for x in layers))
    return None


def without_schedules(network: Network) -> Network:
    """Return a stand-in for a short first run, which might meet no contact: schedules are averaged."""
    if not schedule_span(network._system):
        return network
    layers = tuple(x.averaged() if isinstance(x, Scheduled) else x for x in network.layers)
    return from_system(replace(network._system, layers=layers))


def schedule_end(system: System, rate: float) -> float | None:
    """Return the end of the last contact. After it the network is another, so a default run stops there."""
    if not (span := schedule_span(system)):
        return None
    first, last = span
    for layer in system.layers:
        if isinstance(layer, Scheduled):  # contacts at Unix times would take for ever to reach
            layer.check_meets(0, max(100 * (last - first), _SMALL_SYSTEM / rate))
    if (last - first) * rate < _SHORTEST_SCHEDULE:
        raise InputError(
            f"The contacts last only from t = {first:g} to {last:g}, too short beside the time scale "
            f"{1 / rate:.2g} to measure over. Repeat them, use network.averaged(), or give t_end to count "
            "the time after them too."
        )
    return last


def sampling(system: System, rate: float, t_end: float, transient: float | None = None) -> dict[str, Any]:
    """Return the options of a tangent run that say when it is sampled.

    Where a tenth of the run is too short to settle in, an autonomous system starts earlier.
    """
    if transient is None:
        first, _ = schedule_span(system) or (0, 0)
        transient = first + _TRANSIENT * (t_end - first) if first < t_end else _TRANSIENT * t_end
        if is_autonomous(system):
            lead_in = max(min(SETTLING / rate, _LONGEST_LEAD_IN * t_end) - transient, 0)
            t_end, transient = t_end + lead_in, transient + lead_in
    return {"t_end": t_end, "transient": transient, "samples": BLOCKS + 1}


def horizon(
    tangent: Network, start: np.ndarray, node: Network, rates: tuple[float, float], transient: float | None
) -> float:
    """Return the default end time of a tangent network that starts at `start`.

    `node` is a lone one, and `rates` are the network's fastest and that node's.
    """
    system, (rate, node_rate) = tangent._system, rates
    if end := schedule_end(system, max(rates)):
        return end
    assert system.tangents is not None
    copies, base, _ = system.tangents
    wanted = _SMALL_SYSTEM * min(1, (_SMALL_SIZE / (copies * base * len(system.nodes))) ** 0.75) / rate
    if taus := [layer.dwell for layer in system.switching.values()]:
        wanted = min(max(wanted, _LEAST_SWITCHES * max(taus)), _MOST_SWITCHES * min(taus))
        wanted = max(wanted, BLOCKS * max(taus))
    # Strong coupling is fast, but mixes nothing: the nodes' own time scale sets the least.
    wanted = max(wanted, _LEAST / min(rate, max(node_rate, rate / 300)))
    if system.equations.uses_time:
        most = _MOST_FOR_FORCING * max(wanted, _SMALL_SYSTEM / rate)
        wanted = forcing_time(tangent, start, wanted, most)
    elif follows_base(system.equations, base):
        wanted = max(wanted, _CREEPS * creeping_time(node, start[:1, :base].T, node_rate))
    return wanted + (transient or 0)
