"""Looking for a jump in the equations that the motion meets only later, or seldom."""

import numpy as np

from .._errors import InputError
from .._running.network import Network, state_frame
from .._running.simulate import simulate
from .._system.system import System
from ._pilot import Pilot
from ._probes import check_no_jumps
from ._quiet import no_advice_on_methods

_WIDENINGS = (4, 100, 1e4)
_MOST_SAMPLES, _MOST_VALUES = 20_001, 4_000_000


@no_advice_on_methods()
def check_no_later_jumps(system: System, network: Network, first: Pilot, t_end: float, seed: int) -> None:
    """Refuse a system whose equations jump where `network`, which moves as it does, goes before `t_end`."""
    if system.equations.is_smooth or not _jumps_somewhere(system, first.states):
        return
    samples = int(np.clip(_MOST_VALUES // first.start.size, 33, _MOST_SAMPLES))
    x0 = state_frame(first.start, network)
    states = simulate(network, t_end, x0=x0, samples=samples, seed=seed)._samples
    # The probe draws its states at random, so the farthest come as a set of their own.
    cloud = states.swapaxes(1, 2).reshape(-1, len(network.variables))
    for chosen in (states, cloud[np.append(cloud.argmin(axis=0), cloud.argmax(axis=0)), :, None]):
        check_no_jumps(system, chosen)


def _jumps_somewhere(system: System, states: np.ndarray) -> bool:
    """Return whether there is a jump far around these states. Most such equations have only kinks."""
    reach = np.abs(states).max(axis=(0, 2)) + np.ptp(system.model.start, axis=1)
    offsets = np.random.default_rng(0).uniform(-1, 1, (256, len(reach), 1)) * reach[:, None]
    try:
        for widening in _WIDENINGS:
            check_no_jumps(system, widening * offsets)
    except InputError:
        return True
    return False
