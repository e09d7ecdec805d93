"""Built-in couplings. None divides by degree or size, and an edge's weight multiplies each.

Every number may be per-edge data instead: a matrix with row = source, or a mapping by pair.
"""

from typing import Any

import numpy as np

from ._errors import InputError
from ._system.parts import Coupling, coupling

__all__ = ["diffusive", "linear", "resistor", "saturated", "sine"]

_CAPACITORS = {"v1": "C1", "v2": "C2"}


def _check_names(*names: Any) -> None:
    for name in names:
        if not isinstance(name, str | None):
            raise InputError(f"A variable is named by text such as 'x', not {name!r}. Numbers go by keyword.")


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
    _check_names(variable, to)

    def diffusive(source: Any, target: Any, *, strength: Any = strength) -> dict[str, Any]:
        return {to or variable: strength * (source[variable] - target[variable])}

    return coupling(diffusive)


def linear(variable: str, *, strength: Any = 1.0, to: str | None = None) -> Coupling:
    """Return the coupling strength * source. The arguments are those of `diffusive`.

    Examples
    --------
    >>> layer = gd.Fixed(tp.path(2), gd.couplings.linear("theta", strength=2))
    >>> gd.Network(gd.models.kuramoto(), layer).rhs(0, [1, 0])
    array([0., 2.])
    """
    _check_names(variable, to)

    def linear(source: Any, target: Any, *, strength: Any = strength) -> dict[str, Any]:
        return {to or variable: strength * source[variable]}

    return coupling(linear)


def saturated(variable: str = "x", *, strength: Any = 1.0, to: str | None = None) -> Coupling:
    """Return the coupling strength * clip(source, -1, 1). The arguments are those of `diffusive`.

    Examples
    --------
    >>> layer = gd.Fixed(tp.path(2), gd.couplings.saturated("theta"))
    >>> gd.Network(gd.models.kuramoto(), layer).rhs(0, [3, 0.5])
    array([0.5, 1. ])
    """
    _check_names(variable, to)

    def saturated(source: Any, target: Any, *, strength: Any = strength) -> dict[str, Any]:
        return {to or variable: strength * np.clip(source[variable], -1, 1)}

    return coupling(saturated)


def sine(variable: str = "theta", *, strength: Any = 1.0, lag: Any = 0.0, to: str | None = None) -> Coupling:
    """Return the coupling strength * sin(source - target - lag). The rest is as for `diffusive`.

    Examples
    --------
    >>> layer = gd.Fixed(tp.path(2), gd.couplings.sine(lag=np.pi / 6))
    >>> gd.Network(gd.models.kuramoto(), layer).rhs(0, [0, 0])
    array([-0.5, -0.5])
    """
    _check_names(variable, to)

    def sine(source: Any, target: Any, *, strength: Any = strength, lag: Any = lag) -> dict[str, Any]:
        return {to or variable: strength * np.sin(source[variable] - target[variable] - lag)}

    return coupling(sine)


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
    _check_names(variable, capacitor)
    if (capacitance := capacitor or _CAPACITORS.get(variable)) is None:
        raise InputError(
            f"resistor joins capacitor voltages: use 'v1' or 'v2', or name the parameter that holds "
            f"the capacitance at {variable!r} with capacitor=."
        )

    def resistor(source: Any, target: Any, *, resistance: Any = resistance) -> dict[str, Any]:
        return {variable: (source[variable] - target[variable]) / (resistance * target[capacitance])}

    return coupling(resistor)
