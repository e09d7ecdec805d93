"""How often a blinking network picks the wrong cell, and how fast it must switch not to."""

import math
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .. import _checks
from .._errors import GraphdynError, InputError, IntegrationError
from .._running.run import Run
from .._statistics import wilson_interval
from ._cells import cells_of
from ._network import network, traffic

_SLOWEST_TAU = 1.0
_PILOT_TRIALS = 64
_BISECTIONS = 3  # leave tau known to 2**(1 / 8), or 9%


def _verdict(largest: int, run: Run) -> int:
    """Return 1 for an error, plus 2 for an undecided end."""
    x = run.states[-1, :, 0]
    return int(x.argmax() != largest) + 2 * int(np.count_nonzero(x > 0) != 1)


def misclassification(
    values: Any,
    tau: Any,
    trials: int = 1000,
    *,
    p: float = 0.1,
    centred: bool = False,
    directed: bool = False,
    graph: Any = None,
    t_end: float = 10.0,
    seed: int | np.random.Generator | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Estimate how often the blinking network picks the wrong cell, over many switching sequences.

    Parameters
    ----------
    values, graph
        As for `find`.
    tau : float or sequence of float
        One switching time, or many. None stands for the all-to-all network.
    trials : int
        The number of switching sequences at each `tau`.
    p, centred, directed
        As for `network`.
    t_end : float
        The time at which the outcome is read.
    seed : int or Generator, optional
    **options
        Passed to `graphdyn.sweep`: ``dt``, ``method``, ``rtol``, ``workers``, ``progress`` and so on.

    Returns
    -------
    DataFrame
        A row for each `tau`, with ``tau, p, centred, trials, errors, undecided, rate, low, high``.
        A trial is an error if its largest final state is not the largest input's. It is also counted
        as undecided if it does not end with exactly one positive state. ``low`` and ``high`` are the
        Wilson 95% interval of ``rate``.

    Examples
    --------
    >>> table = gd.wta.misclassification([[0.1, 0.9], [0.4, 0.2]], [1, 0.01], trials=200, seed=1)
    >>> bool(table["low"][0] > table["high"][1])  # faster switching errs less
    True
    """
    from .._sweeping.sweep import sweep  # slow to import, and `find` has no use for it

    cells, trials, seed = cells_of(values, graph), _checks.count("trials", trials), _checks.seed(seed)
    if taken := sorted({"x0", "samples", "measure", "over", "carry"} & set(options)):
        raise InputError(f"{taken[0]} is not an option of misclassification: use gd.sweep on gd.wta.network.")
    taus = [tau] if np.ndim(tau) == 0 else list(tau)
    networks = {each: network(cells.graph, each, p, centred, directed) for each in taus}
    if not networks:
        raise InputError("tau is empty: give one switching time or several.")
    if not options.keys() & {"dt", "method", "rtol", "atol", "max_step"}:
        options["dt"] = cells.dt
    runs = trials if 0 < p < 1 and taus != [None] else 1  # without chance, every trial is the same
    table = sweep(
        lambda tau: networks[tau],
        {"tau": list(networks)},
        trials=runs,
        t_end=t_end,
        samples=1,
        x0=cells.x0,
        seed=seed,
        measure={"verdict": partial(_verdict, cells.largest)},
        **options,
    )
    if "reason" in table:
        raise IntegrationError(table["reason"].dropna().iloc[0])
    verdicts = table["verdict"].to_numpy().reshape(-1, runs)[[list(networks).index(each) for each in taus]]
    errors, undecided = (np.count_nonzero(verdicts & flag, axis=1) * (trials // runs) for flag in (1, 2))
    low, high = wilson_interval(errors, trials)
    counts = {"trials": trials, "errors": errors, "undecided": undecided}
    rates = pd.DataFrame(
        {
            "tau": np.array(taus, float),
            "p": float(p),
            "centred": bool(centred),
            **counts,
            "rate": errors / trials,
            "low": low,
            "high": high,
        }
    )
    rates.attrs["seed"] = seed
    return rates


@dataclass(frozen=True)
class Switching:
    """The outcome of `slowest_switching`.

    Attributes
    ----------
    tau : float
        The slowest switching time found that keeps the error under the rate.
    traffic : float
        The messages per unit time that it takes.
    rate, low, high : float
        The error rate measured there, and its 95% interval.
    table : DataFrame
        Every `tau` that was tried, as from `misclassification`, with its ``traffic``.
    seed : int
    """

    tau: float
    traffic: float
    rate: float
    low: float
    high: float
    table: pd.DataFrame = field(repr=False)
    seed: int


def slowest_switching(
    values: Any,
    rate: float,
    trials: int | None = None,
    *,
    fastest: float = 1e-5,
    seed: int | np.random.Generator | None = None,
    **options: Any,
) -> Switching:
    """Find the slowest switching, and so the least traffic, that keeps the error under a rate.

    The search halves tau from 1 until the upper end of the 95% interval is below `rate`, and then
    narrows it down to 9%.

    Parameters
    ----------
    values
        As for `find`.
    rate : float
        The largest acceptable probability of error.
    trials : int, optional
        At each tau. The default is 1,000, or 20 / `rate` if that is more.
    fastest : float
        The least tau to try. The work grows as 1 / tau.
    seed : int or Generator, optional
    **options
        Those of `misclassification`.

    Returns
    -------
    Switching

    Examples
    --------
    >>> best = gd.wta.slowest_switching([[0.1, 0.9], [0.4, 0.2]], rate=0.1, trials=200, seed=1)
    >>> best.high < 0.1, round(best.traffic * best.tau, 1)
    (True, 0.4)
    """
    rate = _checks.positive("rate", _checks.probability("rate", rate))
    fastest, seed = _checks.positive("fastest", fastest), _checks.seed(seed)
    trials = max(1000, math.ceil(20 / rate)) if trials is None else _checks.count("trials", trials)
    if "tau" in options:
        raise InputError(
            "tau is what slowest_switching finds. For the rate at one tau, use misclassification."
        )
    if wilson_interval(0, trials)[1] > rate:
        raise InputError(
            f"{trials} trials cannot show a rate below {rate:g}: use trials={math.ceil(4 / rate)} or more."
        )
    if options.get("p") == 0:
        raise InputError("With p = 0 there are no shortcuts to switch: give a positive p.")
    tried: dict[float, pd.DataFrame] = {}

    def is_enough(tau: float) -> bool:
        for count in sorted({min(_PILOT_TRIALS, trials), trials}):
            tried[tau] = misclassification(values, tau, count, seed=seed, **options)
            if tried[tau]["low"].item() > rate:
                return False
        return bool(tried[tau]["high"].item() <= rate)

    too_slow = enough = max(_SLOWEST_TAU, fastest)
    while not is_enough(enough):
        if enough <= fastest:
            raise GraphdynError(
                f"Even at tau = {enough:g} the error rate is {tried[enough]['rate'].item():.3g}. "
                "Allow a higher rate, try centred=True or a larger p, or lower fastest."
            )
        too_slow, enough = enough, max(enough / 2, fastest)
    for _ in range(_BISECTIONS if too_slow > enough else 0):
        middle = math.sqrt(too_slow * enough)
        too_slow, enough = (too_slow, middle) if is_enough(middle) else (middle, enough)

    shape = {name: options[name] for name in ("p", "directed") if name in options}
    per_interval = traffic(network(cells_of(values, options.get("graph")).graph, 1.0, **shape))
    table = pd.concat([tried[tau] for tau in sorted(tried, reverse=True)], ignore_index=True)
    table["traffic"] = per_interval / table["tau"]
    measured = {name: tried[enough][name].item() for name in ("rate", "low", "high")}
    return Switching(enough, per_interval / enough, table=table, seed=seed, **measured)
