"""Built-in couplings. None divides by degree or size, and an edge's weight multiplies each.

Every number may be per-edge data instead: a matrix with row = source, or a mapping by pair.
"""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np

from ._errors import InputError
from ._system.parts import Coupling, coupling

__all__ = ["diffusive", "linear", "resistor", "saturated", "sine"]

_CAPACITORS = {"v1": "C1", "v2": "C2"}


def _built_in(function: Callable[..., Any], *names: str) -> Coupling:
    """Return a coupling whose function takes the names of variables before the edge's ends."""
    for name in names:
        if not isinstance(name, str):
            raise InputError(f"A variable is named by text such as 'x', not {name!r}. Numbers go by keyword.")
    return _bound(function, names)


@lru_cache
def _bound(function: Callable[..., Any], names: tuple[str, ...]) -> Coupling:
    bound = partial(function, *names)
    bound.__name__ = function.__name__.lstrip("_")  # type: ignore[attr-defined]
    return coupling(bound)


def diffusive(variable: str, *, strength: Any = 1.0, to: str | None = None) -> Coupling:
    """Return the coupling strength (source - target).

    Parameters
    ----------
    variable : str
        The variable that is compared.
    strength : float or per-edge data
    to : str, optional
        The variable or node parameter that gets the input; by default, `variable`.

    Examples
    --------
    >>> layer = gd.Fixed(tp.path(2), gd.couplings.diffusive("theta", strength=2))
    >>> gd.Network(gd.models.kuramoto(), layer).rhs(0, [1, 0])
    array([-2.,  2.])
    """
    return _built_in(_diffusive, variable, to or variable)(strength=strength)


def _diffusive(variable: str, to: str, source: Any, target: Any, *, strength: Any) -> dict[str, Any]:
    return {to: strength * (source[variable] - target[variable])}


def linear(variable: str, *, strength: Any = 1.0, to: str | None = None) -> Coupling:
    """Return the coupling strength * source. The arguments are those of `diffusive`.

    Examples
    --------
    >>> layer = gd.Fixed(tp.path(2), gd.couplings.linear("theta", strength=2))
    >>> gd.Network(gd.models.kuramoto(), layer).rhs(0, [1, 0])
    array([0., 2.])
    """
    return _built_in(_linear, variable, to or variable)(strength=strength)


def _linear(variable: str, to: str, source: Any, target: Any, *, strength: Any) -> dict[str, Any]:
    return {to: strength * source[variable]}


def saturated(variable: str = "x", *, strength: Any = 1.0, to: str | None = None) -> Coupling:
    """Return the coupling strength * clip(source, -1, 1). The arguments are those of `diffusive`.

    Examples
    --------
    >>> layer = gd.Fixed(tp.path(2), gd.couplings.saturated("theta"))
    >>> gd.Network(gd.models.kuramoto(), layer).rhs(0, [3, 0.5])
    array([0.5, 1. ])
    """
    return _built_in(_saturated, variable, to or variable)(strength=strength)


def _saturated(variable: str, to: str, source: Any, target: Any, *, strength: Any) -> dict[str, Any]:
    return {to: strength * np.clip(source[variable], -1, 1)}


def sine(variable: str = "theta", *, strength: Any = 1.0, lag: Any = 0.0, to: str | None = None) -> Coupling:
    """Return the coupling strength * sin(source - target - lag). The rest is as for `diffusive`.

    Examples
    --------
    >>> layer = gd.Fixed(tp.path(2), gd.couplings.sine(lag=np.pi / 6))
    >>> gd.Network(gd.models.kuramoto(), layer).rhs(0, [0, 0])
    array([-0.5, -0.5])
    """
    return _built_in(_sine, variable, to or variable)(strength=strength, lag=lag)


def _sine(variable: str, to: str, source: Any, target: Any, *, strength: Any, lag: Any) -> dict[str, Any]:
    return {to: strength * np.sin(source[variable] - target[variable] - lag)}


def resistor(variable: str, *, resistance: Any, capacitor: str | None = None) -> Coupling:
    """Return a resistor between capacitors: (source - target) / (resistance * the target's capacitance).

    An edge's weight multiplies the conductance.

    Parameters
    ----------
    variable : str
        The capacitor's voltage: "v1" or "v2" in `models.chua_circuit`.
    resistance : float or per-edge data
        In ohms.
    capacitor : str, optional
        The node parameter that holds the capacitance. The default is C1 for v1 and C2 for v2.

    Examples
    --------
    >>> gd.couplings.resistor("v1", resistance=2200)
    resistor(resistance=2200)
    """
    if (capacitance := capacitor or _CAPACITORS.get(str(variable))) is None:
        raise InputError(
            f"resistor joins capacitor voltages: use 'v1' or 'v2', or name the parameter that holds "
            f"the capacitance at {variable!r} with capacitor=."
        )
    return _built_in(_resistor, variable, capacitance)(resistance=resistance)


def _resistor(
    variable: str, capacitance: str, source: Any, target: Any, *, resistance: Any
) -> dict[str, Any]:
    return {variable: (source[variable] - target[variable]) / (resistance * target[capacitance])}
