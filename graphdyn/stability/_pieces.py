"""Taking a long time average in pieces, which fill the vector lanes and cores where a few nodes cannot.

The pieces start close together in time, so they never see the late part of the run. They can stand for it
only on a chaotic attractor with nothing slow about it, and are dropped unless they show that they are on one.
"""

from typing import Any

import numpy as np

from .._engine.simd.lanes import WIDTH
from .._running.network import Network, from_system, state_frame
from .._running.run import Run
from .._running.simulate import simulate
from . import _growth
from ._horizon import SETTLING, is_autonomous, sampling
from ._linearise import follows_base, tangent_equations, tangent_system
from ._pilot import Pilot
from ._quiet import quiet_sweep

_PIECES = 2 * WIDTH  # not tied to the cores, on which the result must not depend
_LEAST_SPAN = 4e4  # in units of the fastest time scale
_TURNING = 0.2  # of a piece: the time before it counts, in which it parts from the others
_MOST_WORK = 4  # vectors for each one of an unbroken run, beyond which the pieces gain too little
_QUARTER = _growth.BLOCKS // 4


def _recur(runs: list[Run], variables: int) -> bool:
    """Return whether every variable ends on both sides of where it mostly was at first."""
    states = np.array([run._samples[:, :variables] for run in runs])
    early, late = np.median(states[:, :_QUARTER], axis=(0, 1)), states[:, -_QUARTER:]
    return bool(((late.min(axis=(0, 1)) < early) & (early < late.max(axis=(0, 1)))).all())


def _mix(runs: list[Run], turning: float) -> bool:
    """Return whether the chaos lasts in every piece, and is strong enough to make them independent.

    Any slow motion would add an exponent near the 0 of the flow, so the gaps must be as wide.
    """
    by_quarter = np.array([_growth.by_block(run) for run in runs]).reshape(4 * len(runs), _QUARTER, -1)
    exponents = by_quarter.mean(axis=(0, 1))
    slowest = min([exponents[0], *-np.diff(exponents)])
    lasts = by_quarter[..., 0].mean(axis=1).min() > exponents[0] / 2
    return bool(lasts and slowest * turning > -np.log(runs[0].options["rtol"]))


def in_pieces(network: Network, k: int, first: Pilot, options: dict[str, Any]) -> list[Run] | None:
    """Return runs of all perturbations that can stand for one of `k` with these options, or else None."""
    base, nodes, variables = network._system, len(network.nodes), len(network.variables)
    equations, span = tangent_equations(base.equations), options["t_end"] - options["transient"]
    size, piece = nodes * variables, span / _PIECES
    can_mix = size >= 3 and is_autonomous(base) and follows_base(equations, variables)
    if not can_mix or size * nodes > _MOST_WORK * k or span * first.rate < _LEAST_SPAN:
        return None
    tangent = from_system(tangent_system(base, equations, {}, copies=size))
    x0 = state_frame(first.start, network)
    rng = np.random.default_rng(options["seed"])
    lead_in: dict[str, Any] = {"t_end": options["transient"] + SETTLING / first.rate, "samples": _PIECES}
    starts = [_growth.start(tangent, x, rng) for x in simulate(network, x0=x0, **options | lead_in)._samples]
    times = sampling(base, first.rate, (1 + _TURNING) * piece, _TURNING * piece)
    table = quiet_sweep(tangent, {"x0": dict(enumerate(starts))}, progress=False, **options | times)
    if "reason" in table:
        return None
    runs = list(table["run"])
    return runs if _recur(runs, variables) and _mix(runs, _TURNING * piece) else None
