"""Models and couplings: a user's function with values for its parameters."""

import inspect
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from types import MappingProxyType
from typing import Any, Self, overload

import cloudpickle

from .. import _checks
from .._errors import InputError
from .data import frozen

REQUIRED = inspect.Parameter.empty
ORIENTATION = "orientation"


@dataclass(frozen=True, eq=False, repr=False)
class _Part:
    function: Callable[..., Any]
    name: str
    uses_time: bool
    _values: dict[str, Any]

    def __post_init__(self) -> None:
        object.__setattr__(self, "__doc__", self.function.__doc__)

    @property
    def parameters(self) -> Mapping[str, Any]:
        """The value of each parameter, by name."""
        return MappingProxyType(self._values)

    def __call__(self, /, *unnamed: Any, **values: Any) -> Self:
        """Return a copy with these parameter values."""
        if unnamed:
            example = next(iter(self._values), "name")
            raise InputError(
                f"{self.name} takes its parameters by keyword, as in {self.name}({example}=...)."
            )
        given = self._values.copy()
        for name, value in values.items():
            if name not in given:
                _checks.known(name, given, f"a parameter of {self.name}")
            given[name] = frozen(name, value)
        copy = object.__new__(type(self))  # `dataclasses.replace` is slow enough to show in a sweep
        vars(copy).update(vars(self), _values=given)
        return copy

    def __repr__(self) -> str:
        shown = (
            f"{name}={v:g}" if isinstance(v, float) else f"{name}=..." for name, v in self._values.items()
        )
        return f"{self.name}({', '.join(shown)})"

    def __reduce__(self) -> tuple[Any, ...]:
        # Plain pickle stores a function by name, and that name now belongs to this object.
        return _restore, (type(self), cloudpickle.dumps(vars(self)))


def _restore(kind: type[_Part], stored: bytes) -> _Part:
    part = object.__new__(kind)
    vars(part).update(cloudpickle.loads(stored))
    return part


@dataclass(frozen=True, eq=False, repr=False)
class Model(_Part):
    """The dynamics of one node, made by `model`. Call it with keywords to set parameters.

    Attributes
    ----------
    variables : tuple of str
        The state variables, in order.
    parameters : mapping
        The value of each parameter.
    start : tuple of (low, high)
        The range of each variable in a random start.
    angles : tuple of str
        The variables that are phases.
    units : tuple of (name, unit)
        The units of variables, and of time under the name ``"t"``.
    """

    variables: tuple[str, ...]
    start: tuple[tuple[float, float], ...]
    angles: tuple[str, ...]
    units: tuple[tuple[str, str], ...]
    kinds: tuple[tuple[Any, ...], ...] = ()  # of a mix of models: each one's variables, start and parameters
    noises: tuple[
        tuple[str, bool], ...
    ] = ()  # the parameters that are white noise, and if all nodes share it
    euler_noise: bool = False  # whether the drift is corrected for Euler's steps or for longer ones


@dataclass(frozen=True, eq=False, repr=False)
class Coupling(_Part):
    """What one edge does to its target, made by `coupling`. Call it with keywords to set parameters.

    Attributes
    ----------
    parameters : mapping
        The value of each parameter.
    variables : tuple of str
        The state variables of each link, if it has any.
    start : tuple of float
        Their values at time 0, unless `x0` gives others.
    """

    variables: tuple[str, ...] = ()
    start: tuple[float, ...] = ()


def _read_signature(function: Any, decorator: str) -> tuple[tuple[str, ...], dict[str, Any]]:
    """Return the positional names, and the fields that models and couplings share."""
    if not callable(function) or isinstance(function, _Part):
        raise InputError(f"gd.{decorator} takes a plain function, not {function!r}.")
    name = getattr(function, "__name__", decorator)
    positional, values = [], {}
    for argument in inspect.signature(function).parameters.values():
        if argument.kind is argument.KEYWORD_ONLY:
            values[argument.name] = argument.default
        elif argument.kind in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD):
            raise InputError(f"{name} takes {argument}: name each argument instead.")
        elif argument.default is not REQUIRED or argument.name == "t":
            raise InputError(
                f"In {name}, {argument.name!r} stands among the positional arguments. Parameters and "
                f"the time t are keyword-only: put them after a `*`, as in {name}(..., *, {argument})."
            )
        else:
            positional.append(argument.name)
    defaults = {key: v if v is REQUIRED else frozen(key, v) for key, v in values.items() if key != "t"}
    return tuple(positional), dict(function=function, name=name, uses_time="t" in values, _values=defaults)


@overload
def model(function: Callable[..., Any], /, **options: Any) -> Model: ...
@overload
def model(**options: Any) -> Callable[[Callable[..., Any]], Model]: ...
def model(  # type: ignore[misc]
    function: Callable[..., Any] | None = None,
    /,
    *,
    start: Mapping[str, tuple[float, float]] | None = None,
    angles: Iterable[str] = (),
    units: Mapping[str, str] | None = None,
) -> Any:
    """Turn a plain NumPy function into a node model.

    Parameters
    ----------
    function : callable
        Its positional arguments are the state variables and its keyword-only arguments the
        parameters; one named ``t`` receives the time. It returns each variable's derivative.
    start : mapping, optional
        The range ``(low, high)`` of a variable in a random start. The default is -1 to 1.
    angles : sequence of str, optional
        The variables that are phases. They start on the whole circle and are stored unwrapped.
    units : mapping, optional
        The unit of a variable, or of ``"t"``, for the axes of figures.

    Returns
    -------
    Model

    Examples
    --------
    >>> @gd.model(start={"v": (-2, 2)})
    ... def neuron(v, w, *, a=0.7, current=0.5):
    ...     return v - v**3 / 3 - w + current, 0.08 * (v + a - 0.8 * w)
    >>> neuron(a=0.6)
    neuron(a=0.6, current=0.5)
    """
    if function is None:
        return partial(model, start=start, angles=angles, units=units)
    variables, shared = _read_signature(function, "model")
    if not variables:
        raise InputError(f"{shared['name']} has no state variable: give it a positional argument.")
    phases = (angles,) if isinstance(angles, str) else tuple(angles)
    start, units = start or {}, units or {}
    if not isinstance(start, Mapping):
        raise InputError(
            f"start must map variables to ranges, as in {{{variables[0]!r}: (0, 1)}}, not {start!r}."
        )
    for name in [*phases, *start, *(units.keys() - {"t"})]:
        _checks.known(name, variables, f"a variable of {shared['name']}")
    box = dict.fromkeys(variables, (-1.0, 1.0)) | dict.fromkeys(phases, (-math.pi, math.pi))
    box |= {name: _checks.interval(f"start[{name!r}]", bounds) for name, bounds in start.items()}
    return Model(
        **shared, variables=variables, start=(*box.values(),), angles=phases, units=(*units.items(),)
    )


@overload
def coupling(function: Callable[..., Any], /, **options: Any) -> Coupling: ...
@overload
def coupling(**options: Any) -> Callable[[Callable[..., Any]], Coupling]: ...
def coupling(  # type: ignore[misc]
    function: Callable[..., Any] | None = None, /, *, start: Mapping[str, float] | None = None
) -> Any:
    """Turn a plain NumPy function of an edge's two ends into a coupling.

    Parameters
    ----------
    function : callable
        It takes ``source`` and ``target``, whose attributes are the nodes' variables and
        parameters, then keyword-only parameters; one named ``t`` receives the time. It returns a
        dict. The value under a variable's name is added to that variable's derivative at the
        target, and the value under a node parameter's name is added to that parameter.

        Further positional arguments are state variables of the link, and the dict gives the derivative
        of each under its name. Each direction of an edge has its own. A keyword-only argument named
        ``orientation`` receives 1, or -1 when an undirected edge acts from its later node on its earlier.
    start : mapping, optional
        The value of a link variable at time 0. The default is 0.

    Returns
    -------
    Coupling

    Examples
    --------
    >>> @gd.coupling
    ... def gap_junction(source, target, *, strength=1.0):
    ...     return {"current": strength * (source.v - target.v)}
    >>> gap_junction(strength=0.2)
    gap_junction(strength=0.2)
    """
    if function is None:
        return partial(coupling, start=start)
    ends, shared = _read_signature(function, "coupling")
    if len(ends) < 2 or ends[0] == "target" or ends[1] == "source":
        name = shared["name"]
        raise InputError(
            f"{name} must take an edge's two ends in order, as in {name}(source, target, *, strength=1)."
        )
    if shared["_values"].get(ORIENTATION) is REQUIRED:
        shared["_values"][ORIENTATION] = 1.0
    variables, start = ends[2:], start or {}
    for name in start:
        _checks.known(name, variables, f"a link variable of {shared['name']}")
    values = tuple(_checks.number(f"start[{name!r}]", start.get(name, 0)) for name in variables)
    return Coupling(**shared, variables=variables, start=values)
