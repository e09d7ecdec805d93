"""A short first run, which finds a system's time scale and refuses one that escapes to infinity."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .._engine.evaluator import fastest_rate
from .._errors import InputError
from .._expressions.expression import Expr, Symbol
from .._running.execute import execute_in_parts
from .._running.network import Network, from_system
from .._running.options import DEFAULTS, make_job
from .._running.run import Run
from .._system.system import System
from ._quiet import no_advice_on_methods

_LENGTH, _SAMPLES = 300, 33  # in units of the time scale at the start
_LOOKS, _RISE = 129, 1.05  # at a run that may escape, and its growth from one to the next if it does
_LARGER, _FASTER = 1e6, 30  # than at the start, in a run that has escaped
_LONGER = 10  # than the first run, if that ends still growing


@dataclass(frozen=True)
class Pilot:
    """A system's start, states from its motion (sample x variable x node) and its fastest rate there."""

    start: np.ndarray
    states: np.ndarray
    rate: float


def usable(rate: float, otherwise: float = 1.0) -> float:
    """Return a rate, unless the system has none to give."""
    return rate if 0 < rate < math.inf else otherwise


def bounded_states(network: Network, t_end: float, looks: int, x0: Any, seed: int) -> Iterator[np.ndarray]:
    """Yield a run's samples. Refuse one that keeps growing and speeding up, before its steps grow tiny."""
    sizes: list[float] = []
    box = np.abs(network.node.start).max()
    job = make_job(network, DEFAULTS | {"t_end": t_end, "samples": looks, "x0": x0})
    for part in execute_in_parts(job, seed, 1):  # `stream` would refuse to end before a first contact
        sizes.append(np.abs(part._samples).max())
        if (
            len(sizes) > 2  # the first rise may be the way to a distant attractor
            and sizes[-1] > max(_LARGER * max(sizes[0], box), _RISE * sizes[-2])
            and fastest_rate(network._problem, list(part._samples)) > _FASTER * usable(network._fastest_rate)
        ):
            raise InputError(
                f"{network.node.name} escapes to infinity: at t = {part.t[0]:.3g} it has reached "
                f"{sizes[-1]:.1e} and is still speeding up, so it has no attractor to measure. "
                "Check its parameters and its start."
            )
        yield part._samples[0]


@no_advice_on_methods()
def check_bounded(network: Network, t_end: float, x0: Any, seed: int) -> np.ndarray:
    """Refuse a network that escapes to infinity before `t_end`, and return its state then."""
    return deque(bounded_states(network, t_end, _LOOKS, x0, seed), maxlen=1)[0]


def pilot(network: Network, x0: Any, seed: int, t_end: float | None = None) -> Pilot:
    """Run the network briefly, and never past the `t_end` that the user chose."""
    first_rate, x0 = usable(network._fastest_rate), x0.final if isinstance(x0, Run) else x0
    length, limit = _LENGTH / first_rate, t_end or math.inf
    states = np.array([*bounded_states(network, min(length, limit), _SAMPLES, x0, seed)])
    # A system that comes to rest may be far slower there, but a very long run would tell no more.
    rate = max(usable(fastest_rate(network._problem, list(states[4::4])), first_rate), first_rate / 30)
    early, late = (np.abs(part).max() for part in np.split(states, [-_SAMPLES // 4]))
    if late > 2 * early and rate > 2 * first_rate and length < limit:
        # The rate of a run that is escaping would give a horizon too short to show it.
        check_bounded(network, min(_LONGER * length, limit), x0, seed)
    return Pilot(states[0], states, rate)


def lone_node(system: System, slopes: Iterable[Expr], extra: Mapping[Symbol, float]) -> Network:
    """Return one node of a system of identical ones, with other slopes, which may hold `extra` parameters."""
    values = {symbol: value for symbol, value in system.values.items() if isinstance(value, float)}
    values.update(extra)
    equations = replace(system.equations, parameters=tuple(values), slopes=tuple(slopes), links=())
    return from_system(
        replace(system, layers=(), members=(), nodes=pd.RangeIndex(1), equations=equations, values=values)
    )
