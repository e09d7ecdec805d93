"""The growth rate of one Laplacian mode about the synchronous solution, for many strengths at once."""

from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..._errors import IntegrationError
from ..._running.network import Network, from_system
from ..._system.system import System
from .. import _growth
from .._horizon import sampling
from .._jumps import check_no_later_jumps
from .._linearise import (
    K_IMAGINARY,
    K_REAL,
    follows_base,
    input_strength,
    master_equations,
    tangent_system,
)
from .._pilot import check_bounded, lone_node, pilot, usable
from .._probes import check_no_jumps
from .._pulls import pulls
from .._quiet import quiet_sweep
from .._slow import creeping_time, forcing_time
from .._synchrony import vanishing_layers
from .rest import MOST_VARIABLES, Rest, at_rest

_BASIC_HORIZON, _LEAST_HORIZON = 2e4, 2e3  # in units of the node's time scale
_NEGLIGIBLE = 3e-5  # of the node's rate


def _at(system: System, K: complex, weight: float) -> System:
    values = {K_REAL: float(K.real), K_IMAGINARY: float(K.imag), input_strength(0): float(weight)}
    return replace(system, values=system.values | values)


class Modes:
    """A model and one coupling, as a system of a single node with one layer."""

    def __init__(
        self, system: System, t_end: float | None, x0: Any, seed: int, options: dict[str, Any]
    ) -> None:
        self._system, self.t_end, self._seed, self._options = system, t_end, seed, options
        (self.vanishing,) = vanishing_layers(system)
        node = lone_node(system, system.equations.slopes, {})
        self._pilot = pilot(node, x0, seed, t_end)
        check_no_jumps(system, self._pilot.states)
        self.rate, self._start = self._pilot.rate, self._pilot.start
        self._moves = follows_base(self._mode(1).equations, len(node.variables))
        is_steady, self._creep = not system.equations.uses_time, 0.0
        if self._moves and is_steady and not t_end:
            self._creep = creeping_time(node, self._start, self.rate)
        length = t_end or max(_BASIC_HORIZON / self.rate, 10 * self._creep)
        if self.vanishing and self._moves:
            # Every K would meet a late escape, each at great cost.
            settled = check_bounded(node, length, self._start.T, seed)
            self._start = settled if is_steady else self._start
            check_no_later_jumps(system, node, self._pilot, length, seed)

    def _mode(self, K: complex, weight: float = 0.0, is_complex: bool = False) -> System:
        equations = master_equations(self._system.equations, self.vanishing, is_complex)
        return _at(tangent_system(self._system, equations, {}), K, weight)

    def tangent(self, K: complex, weight: float) -> Network:
        """Return the node with one mode about it."""
        return from_system(self._mode(K, weight, bool(K.imag)))

    @cached_property
    def rest(self) -> Rest | None:
        """The mode's matrices, if they are constant."""
        size = len(self._start)
        if not self.vanishing or self._system.equations.uses_time or size > MOST_VARIABLES:
            return None
        network = cache(lambda K: self.tangent(K, 0))

        def slopes(state: np.ndarray, change: np.ndarray, K: float) -> tuple[np.ndarray, np.ndarray]:
            both = network(K).rhs(0, np.concatenate([state, change, [0]]))
            return both[:size], both[size:-1]

        ranges = np.ptp(self._pilot.states[:, :, 0], axis=0) * self._moves
        return at_rest(slopes, self._start[:, 0] * self._moves, ranges, self._moves)

    @cached_property
    def _shortest(self) -> float:
        """The least time for a run."""
        if not self._system.equations.uses_time:
            return 3 * self._creep
        network = self.tangent(self.unit, 1)
        start = _growth.start(network, self._start, self._seed)
        return forcing_time(network, start, 50 / self.rate, 1e2 * _BASIC_HORIZON / self.rate)

    @property
    def negligible(self) -> float:
        """An error so small that an exponent within it counts as 0."""
        return max(_NEGLIGIBLE, 3 * self._options["rtol"]) * self.rate

    @cached_property
    def unit(self) -> float:
        """The K at which the coupling acts about as fast as the node moves."""
        pull = np.abs(pulls(self._system, 0, self._pilot.states)).mean(axis=1).max()
        return self.rate / usable(float(pull))

    def exponents(self, strengths: np.ndarray, inputs: Any, effort: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the exponent and its error at each real or complex K and summed input weight.

        Among several input weights, one that makes the synchronous solution diverge gets the exponent inf.
        """
        if self.rest:
            return self.rest.exponents(strengths)
        system = self._mode(0, 0.0, bool(np.imag(strengths).any()))

        @cache
        def times(K: complex) -> dict[str, Any]:
            if self.t_end:
                return sampling(system, self.rate, effort * self.t_end)
            # Strong coupling takes many steps to the time unit, so there the run is shorter.
            stiffness = max(abs(K) / self.unit, 3)
            length = max(3 * _BASIC_HORIZON / stiffness, _LEAST_HORIZON * min(1, 1e3 / stiffness))
            t_end = max(effort * length / self.rate, self._shortest)
            return sampling(system, self.rate, t_end, t_end / 10)

        weights = np.broadcast_to(inputs, strengths.shape).astype(float)
        table = quiet_sweep(
            lambda K, weight: from_system(_at(system, K, weight)),
            pd.DataFrame({"K": strengths, "weight": weights}),
            t_end=lambda K: times(K)["t_end"],
            transient=lambda K: times(K)["transient"],
            samples=_growth.BLOCKS + 1,
            x0=_growth.start(from_system(system), self._start, self._seed),
            measure=_growth.largest_rate,
            seed=self._seed,
            progress=False,
            **self._options,
        )
        if "reason" in table and np.ptp(weights) == 0:
            raise IntegrationError(
                f"The synchronous solution cannot be followed. {table['reason'].dropna().iloc[0]}"
            )
        exponents, errors = table.reindex(columns=["exponent", "error"]).to_numpy(float).T
        # A cycle's zero exponent is only as exact as the integrator, and must not pass for a sign.
        errors = np.hypot(np.nan_to_num(errors), self._options["rtol"] * self.rate)
        return np.nan_to_num(exponents, nan=np.inf), errors
