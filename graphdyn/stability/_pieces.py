"""Taking a long time average in pieces, which fill the vector lanes and cores where a few nodes cannot."""

from typing import Any

import numpy as np
import pandas as pd

from .._engine.kernels.lanes import WIDTH
from .._errors import IntegrationError
from .._running.network import Network
from .._running.run import Run
from .._running.simulate import simulate
from . import _growth
from ._horizon import SETTLING, is_autonomous, sampling
from ._linearise import follows_base
from ._pilot import Pilot
from ._quiet import quiet_sweep

_LEAST_SPAN = 4e4  # in units of the fastest time scale


def can_split(network: Network, tangent: Network, first: Pilot, options: dict[str, Any]) -> bool:
    """Return whether a tangent run with these options is better taken in pieces."""
    return (
        2 * len(network.nodes) <= WIDTH
        and (options["t_end"] - options["transient"]) * first.rate >= _LEAST_SPAN
        and is_autonomous(network._system)
        and follows_base(tangent._system.equations, len(network.variables))
    )


def _forgets_within(time: float, probe: Run) -> bool:
    """Return whether nearby starts part within a time, and each perturbation parts from the next."""
    exponents, errors = _growth.rates(probe)
    slowest = min([exponents[0] - errors[0], *-np.diff(exponents)])
    return bool(slowest * time > -np.log(probe.options["rtol"]))


def in_pieces(network: Network, tangent: Network, first: Pilot, options: dict[str, Any]) -> list[Run]:
    """Return tangent runs whose counted parts add up to the span that the options ask for.

    They start along one trajectory, and are not independent until its errors have grown. So only strong
    chaos gets a second set of lanes. The number of cores plays no part, as it would change the result.
    """
    rng, settling = np.random.default_rng(options["seed"]), SETTLING / first.rate
    span = options["t_end"] - options["transient"]
    x0 = pd.DataFrame(first.start.T, network.nodes, network._columns)
    lead_in: dict[str, Any] = {"t_end": options["transient"] + settling, "samples": 2 * WIDTH}
    trajectory = simulate(network, x0=x0, **options | lead_in)
    starts, turning = [_growth.start(tangent, x, rng) for x in trajectory._samples], 0.1 * span / WIDTH
    briefly: dict[str, Any] = {"t_end": settling, "transient": 0}
    probe = simulate(tangent, x0=starts[0], **options | briefly)
    starts = starts if _forgets_within(turning, probe) else starts[::2]
    times = sampling(network._system, first.rate, turning + span / len(starts), turning)
    table = quiet_sweep(tangent, {"x0": dict(enumerate(starts))}, progress=False, **options | times)
    if "reason" in table:
        raise IntegrationError(table["reason"].dropna().iloc[0])
    return list(table["run"])
