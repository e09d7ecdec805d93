"""How long a tangent run lasts, and which part of it counts."""

from typing import Any

from .. import _checks
from .._system.system import System
from ._growth import BLOCKS

# In units of the fastest time scale, which is about one step.
_SMALL_SYSTEM, _LEAST, SETTLING = 4e5, 3e3, 500
_SMALL_SIZE = 25  # numbers in the perturbations; beyond it, the horizon shrinks as the work grows
_LEAST_SWITCHES, _MOST_SWITCHES = 2e3, 1e6
_TRANSIENT = 0.1  # of the run, in which the perturbation turns towards the fastest direction
_LONGEST_LEAD_IN = 20  # times the run


def checked_times(t_end: Any, transient: Any) -> tuple[float | None, float | None]:
    """Check the user's `t_end` and `transient`, either of which may be None."""
    return (
        None if t_end is None else _checks.positive("t_end", t_end),
        None if transient is None else _checks.number("transient", transient),
    )


def is_autonomous(system: System) -> bool:
    """Return whether the equations are the same at all times."""
    return not (system.switching or system.equations.uses_time)


def sampling(system: System, rate: float, t_end: float, transient: float | None = None) -> dict[str, Any]:
    """Return the options of a tangent run that say when it is sampled.

    Where a tenth of the run is too short to settle in, an autonomous system starts earlier.
    """
    if transient is None:
        transient = _TRANSIENT * t_end
        if is_autonomous(system):
            lead_in = max(min(SETTLING / rate, _LONGEST_LEAD_IN * t_end) - transient, 0)
            t_end, transient = t_end + lead_in, transient + lead_in
    return {"t_end": t_end, "transient": transient, "samples": BLOCKS + 1}


def horizon(system: System, rate: float, node_rate: float, size: int) -> float:
    """Return an end time, from the network's and a lone node's fastest rates and the perturbations' size."""
    wanted = _SMALL_SYSTEM * min(1, (_SMALL_SIZE / size) ** 0.75) / rate
    if taus := [layer.dwell for layer in system.switching.values()]:
        wanted = min(max(wanted, _LEAST_SWITCHES * max(taus)), _MOST_SWITCHES * min(taus))
    # Strong coupling is fast, but mixes nothing: the nodes' own time scale sets the least.
    return max(wanted, _LEAST / min(rate, max(node_rate, rate / 300)))
