"""How long a tangent run lasts when the user does not say."""

from .._system.system import System

# In units of the fastest time scale, which is about one step.
_SMALL_SYSTEM, _LEAST = 1e5, 3e3
_SMALL_SIZE = 100  # numbers in the perturbations; beyond it, the horizon shrinks as the work grows
_LEAST_SWITCHES, _MOST_SWITCHES = 2e3, 1e6


def horizon(system: System, rate: float, node_rate: float, size: int) -> float:
    """Return an end time, from the network's and a lone node's fastest rates and the perturbations' size."""
    wanted = _SMALL_SYSTEM * min(1, (_SMALL_SIZE / size) ** 0.5) / rate
    if taus := [layer.tau for layer in system.blinking.values()]:
        wanted = min(max(wanted, _LEAST_SWITCHES * max(taus)), _MOST_SWITCHES * min(taus))
    return max(
        wanted, _LEAST / min(rate, max(node_rate, rate / 300))
    )  # strong coupling is fast, and mixes nothing
