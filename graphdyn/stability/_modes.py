"""The growth rate of one Laplacian mode about the synchronous solution, for many strengths at once."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._errors import IntegrationError
from .._running.network import Network, from_system
from .._system.functions import evaluator
from .._system.system import System
from . import _growth
from ._horizon import sampling
from ._linearise import (
    K_IMAGINARY,
    K_REAL,
    follows_base,
    input_strength,
    master_equations,
    source_slopes,
    tangent_system,
)
from ._pilot import check_bounded, lone_node, pilot, usable
from ._probes import check_no_jumps, sample_values
from ._quiet import quiet_sweep
from ._synchrony import vanishing_layers

_BASIC_HORIZON, _LEAST_HORIZON = 2e4, 2e3  # in units of the node's time scale


class Modes:
    """A model and one coupling, as a system of a single node with one layer."""

    def __init__(
        self, system: System, t_end: float | None, x0: Any, seed: int, options: dict[str, Any]
    ) -> None:
        self._system, self._t_end, self._seed, self._options = system, t_end, seed, options
        (self.vanishing,) = vanishing_layers(system)
        node = lone_node(system, system.equations.slopes, {})
        self._pilot = pilot(node, x0, seed, t_end)
        check_no_jumps(system, self._pilot.states)
        equations = master_equations(system.equations, self.vanishing, False)
        if self.vanishing and follows_base(equations, len(node.variables)):
            # Every K would meet a late escape, each at great cost.
            check_bounded(node, t_end or _BASIC_HORIZON / self._pilot.rate, self._pilot.start.T, seed)

    @cached_property
    def unit(self) -> float:
        """The K at which the coupling acts about as fast as the node moves."""
        values = sample_values(self._system, self._pilot.states, np.random.default_rng(0))
        with np.errstate(all="ignore"):
            pull = np.array(
                [
                    [np.mean(np.abs(evaluator(x)(values))) for x in row]
                    for row in source_slopes(self._system.equations)
                ]
            )
        # Variables may differ in units, so measure each against its own range.
        ranges = [
            usable(max(high - low, np.ptp(x)))
            for (low, high), x in zip(self._system.model.start, self._pilot.states.T[0], strict=True)
        ]
        return self._pilot.rate / usable(float((pull * ranges / np.c_[ranges]).max()))

    def exponents(self, strengths: np.ndarray, inputs: Any, effort: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the exponent and its error at each real or complex K and summed input weight.

        Among several input weights, one that makes the synchronous solution diverge gets the exponent inf.
        """
        is_complex = bool(np.imag(strengths).any())
        equations = master_equations(self._system.equations, self.vanishing, is_complex)
        system = tangent_system(self._system, equations, {})

        def build(K: complex, weight: float) -> Network:
            values = {K_REAL: float(K.real), K_IMAGINARY: float(K.imag), input_strength(0): weight}
            return from_system(replace(system, values=system.values | values))

        def times(K: complex) -> dict[str, Any]:
            # Strong coupling takes many steps to the time unit, so there the run is shorter.
            length = max(_BASIC_HORIZON / max(1, abs(K) / (3 * self.unit)), _LEAST_HORIZON)
            t_end = effort * length / self._pilot.rate
            return sampling(
                system, self._pilot.rate, self._t_end or t_end, None if self._t_end else t_end / 10
            )

        weights = np.broadcast_to(inputs, strengths.shape).astype(float)
        table = quiet_sweep(
            build,
            pd.DataFrame({"K": strengths, "weight": weights}),
            t_end=lambda K: times(K)["t_end"],
            transient=lambda K: times(K)["transient"],
            samples=_growth.BLOCKS + 1,
            x0=_growth.start(from_system(system), self._pilot.start, self._seed),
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
        errors = np.hypot(np.nan_to_num(errors), self._options["rtol"] * self._pilot.rate)
        return np.nan_to_num(exponents, nan=np.inf), errors
