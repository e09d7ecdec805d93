"""Basin stability (Menck, Heitzig, Marwan and Kurths, 2013)."""

import math
import reprlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from .. import _checks
from .._errors import InputError
from .._running.network import Network, as_network, state_frame
from .._running.run import Run
from .._running.starts import start_table
from .._statistics import wilson_interval
from .._system.data import chosen_labels, positions
from .._system.parts import Model
from .._system.support import check_supported
from ._horizon import schedule_end, without_schedules
from ._pilot import pilot
from ._quiet import quiet_sweep

_HORIZON = 3e3  # in units of the fastest time scale
_MOST_TRIED, _FEW, _MOST_LENGTHENINGS = 256, 8, 5


@dataclass(frozen=True)
class BasinStability:
    """The outcome of `basin_stability`.

    Attributes
    ----------
    fraction : float
        The share of perturbations from which the network returned.
    low, high : float
        Its Wilson 95% interval.
    table : DataFrame
        The trials, with their ``seed``, ``status`` and ``returned``.
    t_end, seed
        The settings that were used.
    """

    fraction: float
    low: float
    high: float
    table: pd.DataFrame = field(repr=False)
    t_end: float
    seed: int


def _ranges(box: Any, network: Network) -> np.ndarray:
    """Return the low and high end of each variable's perturbation, as 2 x variable x 1."""
    ranges = np.zeros((len(network.variables), 2))
    for name, bounds in (box if isinstance(box, Mapping) else dict.fromkeys(network.variables, box)).items():
        _checks.known(name, network.variables, f"a variable of {network.node.name} (a key of box)")
        ranges[network.variables.index(name)] = _checks.interval(f"box[{name!r}]", bounds)
    return ranges.T[:, :, None]


def _verdict(answer: Any) -> bool:
    """Refuse what is merely truthy, such as a distance or a forgotten return."""
    if np.size(answer) != 1 or np.asarray(answer).dtype != bool:
        raise TypeError(f"it gave {reprlib.repr(answer)}.")
    return bool(np.asarray(answer).item())


def _long_enough(verdicts: Callable[[float, int], np.ndarray], t_end: float, trials: int) -> float:
    """Lengthen the runs until that no longer changes how many of the first trials return."""

    def differ(before: np.ndarray, after: np.ndarray) -> bool:
        gained, lost = (after > before).sum(), (after < before).sum()
        # A verdict that depends on the moment changes both ways alike.
        return bool(abs(gained - lost) > 3 * math.sqrt(2 * min(gained, lost)) + len(before) // 200)

    count = min(trials, _MOST_TRIED)
    now = verdicts(t_end, count)
    for _ in range(_MOST_LENGTHENINGS):
        later, few = verdicts(4 * t_end, count), min(count, _FEW)
        is_steady = (now == later).mean() > 0.99
        if not (differ(now, later) or (is_steady and differ(now[:few], verdicts(64 * t_end, few)))):
            return t_end
        t_end, now = 4 * t_end, later
    raise InputError(
        f"The number of trials that return is still changing at t = {t_end:.3g}. "
        "Give t_end: the time within which a trial must come back."
    )


def basin_stability(
    network: Network | Model,
    *,
    around: Any,
    box: Mapping[str, tuple[float, float]] | tuple[float, float],
    returned: Callable[[Run], Any],
    nodes: Iterable[Any] | None = None,
    trials: int = 1000,
    t_end: float | None = None,
    seed: int | np.random.Generator | None = None,
    **options: Any,
) -> BasinStability:
    """Estimate the probability that a network comes back from a large random perturbation.

    Parameters
    ----------
    network : Network or Model
    around : array_like, DataFrame, mapping or Run
        The state that is perturbed, given in full like ``x0``. Of a Run, its last sample.
    box : mapping or (low, high)
        The range of what is added to each variable, drawn uniformly. Variables left out are not moved.
    returned : callable
        A function from a Run to whether it came back. A run that diverges did not.
    nodes : sequence, optional
        The labels of the nodes that are perturbed, all at once; by default, every node.
    trials : int
    t_end : float, optional
        The default is so long that longer runs bring no more trials back, or ends with a `Scheduled`
        layer's contacts.
    seed : int or Generator, optional
    **options
        Passed to `graphdyn.sweep`. By default, `returned` sees 101 samples of the run's last tenth.

    Returns
    -------
    BasinStability

    Examples
    --------
    >>> at_plus_two = lambda run: run.states[-1, 0, 0] > 0
    >>> cell = gd.models.cnn_cell()
    >>> basin = gd.stability.basin_stability(cell, around=[2], box=(-4, 4), returned=at_plus_two, seed=1)
    >>> bool(basin.low < 0.75 < basin.high)
    True
    """
    network = as_network("network", network)
    seed, trials = _checks.seed(seed), _checks.count("trials", trials)
    if taken := sorted({"x0", "measure", "over", "carry"} & set(options)):
        raise InputError(f"{taken[0]} is not an option of basin_stability: use around, box and returned.")
    if isinstance(around, Run):
        check_supported("basin_stability around a Run", network._system)
    centre = start_table(around, network, "around")
    if np.isnan(centre).any():
        raise InputError("around must give every variable of every node.")
    if not callable(returned):
        raise InputError(f"returned must be a function from a Run to True or False, not {returned!r}.")
    low, high = _ranges(box, network)
    labels = network.nodes
    chosen = np.arange(len(labels)) if nodes is None else positions("nodes", chosen_labels(nodes), labels)
    if not len(chosen) or not (low.any() or high.any()):
        raise InputError("Nothing is perturbed: give box a range, and nodes at least one label.")

    def perturbed(rng: np.random.Generator) -> pd.DataFrame:
        state = centre.copy()
        state[:, chosen] += rng.uniform(low, high, (len(state), len(chosen)))
        return state_frame(state, network)

    def outcomes(t_end: float, trials: int, **others: Any) -> pd.DataFrame:
        settings = {"transient": 0.9 * t_end, "samples": 101, **options, **others}
        measure = {"returned": lambda run: _verdict(returned(run))}
        table = quiet_sweep(
            network, trials=trials, x0=perturbed, t_end=t_end, seed=seed, measure=measure, **settings
        )
        if (failed := table["status"] == "failed").any():
            raise InputError(
                f"returned must give True or False for a Run, but {table['reason'][failed].iloc[0]}"
            )
        return table.assign(returned=table.reindex(columns=["returned"])["returned"].eq(True))

    def verdicts(t_end: float, trials: int) -> np.ndarray:
        return outcomes(t_end, trials, store=None, progress=False)["returned"].to_numpy()

    if t_end is None:
        rate = pilot(without_schedules(network), state_frame(centre, network), seed).rate
        t_end = schedule_end(network._system, rate)
        # Noise never settles: given long enough, it takes every run out of its basin.
        t_end = t_end or (
            _HORIZON / rate if options.get("noise") else _long_enough(verdicts, _HORIZON / rate, trials)
        )
    table = outcomes(_checks.positive("t_end", t_end), trials)
    count = int(table["returned"].sum())
    least, most = map(float, wilson_interval(count, trials))
    return BasinStability(count / trials, least, most, table, t_end, seed)
