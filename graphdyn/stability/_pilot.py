"""A short first run, which finds a system's time scale and checks that it can be linearised."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sympy import Symbol

from .._engine.evaluator import fastest_rate
from .._errors import InputError
from .._running.network import Network, from_system
from .._running.run import Run
from .._running.simulate import simulate, stream
from .._system import functions as f
from .._system.equations import TIME, at_source
from .._system.functions import Expr, evaluator
from .._system.system import System

_LENGTH, _SAMPLES = 300, 33  # in units of the time scale at the start
_TEST_PAIRS = 512
_LOOKS, _RISES = 129, 4  # at a run that may escape, and how many in a row must find it larger
_LARGER, _FASTER = 1e6, 1e3  # than at the start, in a run that has escaped


@dataclass(frozen=True)
class Pilot:
    """A system's start, states from its motion (sample x variable x node) and its fastest rate there."""

    start: np.ndarray
    states: np.ndarray
    rate: float


def usable(rate: float, otherwise: float = 1.0) -> float:
    """Return a rate, unless the system has none to give."""
    return rate if 0 < rate < math.inf else otherwise


def pilot_length(network: Network) -> float:
    """Return how long the first run is."""
    return _LENGTH / usable(network._fastest_rate)


def escapes(network: Network, t_end: float, seed: int) -> bool:
    """Tell whether a run keeps growing and speeding up, before it crawls on in ever shorter steps."""
    sizes: list[float] = []
    for part in stream(network, t_end, samples=_LOOKS, chunk=1, seed=seed):
        sizes.append(np.abs(part._samples).max())
        if (
            sizes[-1] > _LARGER * sizes[0]
            and (np.diff(sizes[-_RISES - 1 :]) > 0).all()
            and fastest_rate(network._problem, list(part._samples)) > _FASTER * usable(network._fastest_rate)
        ):
            return True
    return False


def pilot(network: Network, x0: Any, seed: int, t_end: float | None = None) -> Pilot:
    """Run the network briefly, and never past the `t_end` that the user chose."""
    first_rate, x0 = usable(network._fastest_rate), x0.final if isinstance(x0, Run) else x0
    run = simulate(network, min(pilot_length(network), t_end or math.inf), samples=_SAMPLES, x0=x0, seed=seed)
    # A system that comes to rest may be far slower there, but a very long run would tell no more.
    rate = max(usable(fastest_rate(network._problem, list(run._samples[4::4])), first_rate), first_rate / 30)
    return Pilot(run._start, run._samples, rate)


def lone_node(system: System, slopes: Iterable[Expr], extra: Mapping[Symbol, float]) -> Network:
    """Return one node of a system of identical ones, with other slopes, which may hold `extra` parameters."""
    values = {symbol: value for symbol, value in system.values.items() if isinstance(value, float)}
    values.update(extra)
    equations = replace(system.equations, parameters=tuple(values), slopes=tuple(slopes), links=())
    return from_system(
        replace(system, layers=(), members=(), nodes=pd.RangeIndex(1), equations=equations, values=values)
    )


def sample_values(system: System, states: np.ndarray, rng: np.random.Generator) -> dict[Symbol, Any]:
    """Return values for every symbol, with an edge's two ends at random nodes and times of the states."""
    equations = system.equations
    values: dict[Symbol, Any] = {TIME: rng.random(_TEST_PAIRS)}
    for symbol, value in system.values.items():
        values[symbol] = values[at_source(symbol)] = (
            value if np.size(value) <= 1 else rng.choice(value, _TEST_PAIRS)
        )
    for end in (equations.variables, map(at_source, equations.variables)):
        times, nodes = (
            rng.integers(len(states), size=_TEST_PAIRS),
            rng.integers(states.shape[2], size=_TEST_PAIRS),
        )
        values.update(zip(end, states[times, :, nodes].T, strict=True))
    return values


def check_no_jumps(system: System, states: np.ndarray) -> None:
    """Refuse equations that jump where the motion goes: tangent equations would miss the kick there."""
    equations, rng = system.equations, np.random.default_rng(0)
    moving = {*equations.variables, *map(at_source, equations.variables)}
    near, far = sample_values(system, states, rng), sample_values(system, states, rng)
    inputs = [each for link in equations.links for each in link.inputs]
    fed = [{name: name + value} for name, value in inputs if name in equations.parameters]
    for expression in equations.expressions + [x.xreplace(each) for x in equations.slopes for each in fed]:
        breaks = [x for x in expression.atoms(*f.COMPARISONS, f.floor, f.rint) if x.free_symbols & moving]
        if breaks and _jumps(expression, breaks, near, {symbol: far[symbol] for symbol in moving}):
            raise InputError(
                f"{system.model.name} or its coupling has a jump (np.sign, np.where, % or the like), "
                "so there are no tangent equations. Smooth the jump, as with np.tanh(x / width)."
            )


def _jumps(expression: Expr, breaks: list[Expr], near: dict[Symbol, Any], far: dict[Symbol, Any]) -> bool:
    """Bisect each segment down to where a comparison flips, and see whether the value is continuous there."""

    def at(share: np.ndarray, expressions: list[Expr]) -> np.ndarray:
        values = near | {symbol: near[symbol] + share * (end - near[symbol]) for symbol, end in far.items()}
        return np.array([np.broadcast_to(evaluator(each)(values), share.shape) for each in expressions])

    low, high = np.zeros(_TEST_PAIRS), np.ones(_TEST_PAIRS)
    with np.errstate(all="ignore"):
        size, first = np.nanmax(np.abs(at(low, [expression])), initial=0), at(low, breaks)
        for _ in range(40):
            middle = (low + high) / 2
            same = (at(middle, breaks) == first).all(axis=0)
            low, high = np.where(same, middle, low), np.where(same, high, middle)
        return bool((np.abs(at(high, [expression]) - at(low, [expression])) > 1e-5 * size).any())
