"""The parameter that sets a coupling's strength, and the usual coupling of a variable."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

import topologies as tp

from ... import _checks, couplings
from ..._engine.starts import draw_starts
from ..._errors import InputError
from ..._expressions.evaluation import evaluator
from ..._running.network import Network
from ..._system.layers import Fixed
from ..._system.parts import Coupling, Model
from ...models import chua_circuit
from .._master.signs import Interval
from .._probes import sample_values
from .._synchrony import vanishing_layers


def usual_coupling(model: Model, variable: str) -> Coupling:
    """Return a resistor for the circuit's voltages, a sine for an angle, and diffusion for the rest."""
    _checks.known(variable, model.variables, f"a variable of {model.name}")
    if model.function is chua_circuit.function and variable != "iL":
        return couplings.resistor(variable, resistance=1)
    return couplings.sine(variable) if variable in model.angles else couplings.diffusive(variable)


class Dial:
    """A parameter to which a coupling is proportional, as to a strength, or inversely so."""

    def __init__(self, model: Model, coupling: Coupling, parameter: str | None) -> None:
        if parameter is None:
            parameter = (
                "strength" if "strength" in coupling.parameters else next(iter(coupling.parameters), None)
            )
        if parameter is None:
            raise InputError(f"{coupling.name} has no parameter to scan: give it one, such as strength=1.")
        _checks.known(parameter, coupling.parameters, f"a parameter of {coupling.name}")
        self.name, self._coupling = parameter, coupling
        systems = [Network(model, Fixed(tp.empty(1), self.at(value)))._system for value in (1, 3)]
        if not vanishing_layers(systems[0])[0]:
            raise InputError(
                f"The coupling {coupling.name} does not vanish between nodes in the same state, so "
                "synchronised nodes do not move as a lone one does. Use a coupling of differences."
            )
        states, inputs = draw_starts(systems[0], np.arange(64, dtype=np.uint64)), []
        for system in systems:
            values = sample_values(system, states, np.random.default_rng(0))
            with np.errstate(all="ignore"):
                inputs.append(np.hstack([evaluator(x)(values) for _, x in system.equations.links[0].inputs]))
        powers = [k for k in (1, -1) if np.allclose(inputs[1], 3.0**k * inputs[0], atol=0, equal_nan=True)]
        if not powers:
            raise InputError(
                f"{coupling.name} is not proportional to {parameter} or to its inverse. "
                "Name the parameter that sets its strength with parameter=."
            )
        self.power = powers[0]

    def at(self, value: float) -> Coupling:
        """Return the coupling with the parameter at this value."""
        return self._coupling(**{self.name: value})

    def value(self, factor: Any) -> Any:
        """Return the parameter that multiplies the coupling at 1 by `factor`. It is its own inverse."""
        with np.errstate(divide="ignore"):
            return np.float_power(factor, self.power)

    def intervals(self, factors: Iterable[Interval]) -> list[Interval]:
        """Return intervals of the factor as ascending intervals of the parameter."""
        values = [self.value(pair)[:: self.power].tolist() for pair in factors]
        return [(low, high) for low, high in values[:: self.power]]

    def threshold(self, factors: list[Interval]) -> float:
        """Return the parameter at the weak end of the weakest interval."""
        return float(self.value(factors[0][0])) if factors else math.nan
