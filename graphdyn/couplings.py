"""Built-in couplings. None divides by degree or size, and an edge's weight multiplies each.

Every number may be per-edge data instead: a matrix with row = source, or a mapping by pair.
"""

from collections.abc import Callable
from functools import lru_cache, partial
from inspect import Parameter, Signature, signature
from typing import Any

import numpy as np

from . import _checks, models
from ._errors import InputError
from ._system.parts import Coupling, coupling

__all__ = ["capacitor", "diffusive", "inductor", "linear", "memristive", "resistor", "saturated", "sine"]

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
    """Return the coupling ``strength * (source - target)``.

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
    """Return the coupling ``strength * source``.

    The arguments are those of `diffusive`.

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
    """Return the coupling ``strength * clip(source, -1, 1)``.

    The arguments are those of `diffusive`.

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
    """Return the coupling ``strength * sin(source - target - lag)``.

    The other arguments are those of `diffusive`.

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
    """Return a resistor between capacitors: ``(source - target) / (resistance * capacitance)``.

    The capacitance is the target's. An edge's weight multiplies the conductance.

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
    return _built_in(_resistor, *_terminal(variable, capacitor))(resistance=resistance)


def _terminal(variable: str, capacitor: str | None) -> tuple[str, str]:
    """Return the voltage that a link joins, and the parameter that holds the capacitance there."""
    if (capacitance := capacitor or _CAPACITORS.get(str(variable))) is None:
        raise InputError(
            f"This link joins capacitor voltages: use 'v1' or 'v2', or name the parameter that holds "
            f"the capacitance at {variable!r} with capacitor=."
        )
    return variable, capacitance


def _resistor(
    variable: str, capacitance: str, source: Any, target: Any, *, resistance: Any
) -> dict[str, Any]:
    return {variable: (source[variable] - target[variable]) / (resistance * target[capacitance])}


def inductor(
    variable: str, *, inductance: Any, resistance: Any = 0.0, capacitor: str | None = None
) -> Coupling:
    """Return an inductor and a resistor in series. The rest is as for `resistor`.

    The link variable ``i`` is the current from the edge's first node to its second, and starts at 0:
    ``inductance i' = (first - second) - resistance i``.

    Examples
    --------
    >>> gd.couplings.inductor("v1", inductance=0.01, resistance=1000).variables
    ('i',)
    """
    return _built_in(_inductor, *_terminal(variable, capacitor))(inductance=inductance, resistance=resistance)


def _inductor(
    variable: str,
    own: str,
    source: Any,
    target: Any,
    i: Any,
    *,
    inductance: Any,
    resistance: Any,
    orientation: Any,
) -> dict[str, Any]:
    across = orientation * (source[variable] - target[variable])
    return {variable: orientation * i / target[own], "i": (across - resistance * i) / inductance}


def capacitor(variable: str, *, capacitance: Any, resistance: Any, capacitor: str | None = None) -> Coupling:
    """Return a capacitor and a resistor in series. The rest is as for `resistor`.

    The link variable ``u`` is the capacitor's voltage, which starts at 0. The current from the edge's
    first node to its second is ``capacitance u' = (first - second - u) / resistance``.

    Examples
    --------
    >>> gd.couplings.capacitor("v1", capacitance=1e-8, resistance=1000).variables
    ('u',)
    """
    return _built_in(_capacitor, *_terminal(variable, capacitor))(
        capacitance=capacitance, resistance=resistance
    )


def _capacitor(
    variable: str,
    own: str,
    source: Any,
    target: Any,
    u: Any,
    *,
    capacitance: Any,
    resistance: Any,
    orientation: Any,
) -> dict[str, Any]:
    current = (orientation * (source[variable] - target[variable]) - u) / resistance
    return {variable: orientation * current / target[own], "u": current / capacitance}


def memristive(variable: str, *, capacitor: str | None = None, **device: Any) -> Coupling:
    """Return a `models.memristor` between capacitors, with its parameters. The rest is as for `resistor`.

    The link variable ``doped`` is the memristor's x, and starts at 0. A voltage from the edge's first
    node to its second raises it.

    Examples
    --------
    >>> gd.couplings.memristive("v1", r_off=5000).variables
    ('doped',)
    """
    defaults = {name: value for name, value in models.memristor.parameters.items() if name != "v"}
    for name in device:
        _checks.known(name, defaults, "a parameter of the memristive link")
    return _built_in(_memristive, *_terminal(variable, capacitor))(**defaults | device)


def _memristive(
    variable: str, own: str, source: Any, target: Any, doped: Any, *, orientation: Any, **device: Any
) -> dict[str, Any]:
    across = source[variable] - target[variable]
    resistance = device["r_off"] - (device["r_off"] - device["r_on"]) * np.clip(doped, 0, 1)
    drift = models.memristor.function(doped, v=orientation * across, **device)
    return {variable: across / (resistance * target[own]), "doped": drift}


# Its keywords are the model's, so that the device is written down once.
_memristive.__signature__ = Signature(  # type: ignore[attr-defined]
    [
        *list(signature(_memristive).parameters.values())[:-1],
        *(Parameter(name, Parameter.KEYWORD_ONLY) for name in models.memristor.parameters if name != "v"),
    ]
)
