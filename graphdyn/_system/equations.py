"""Tracing: call the user's functions on symbols, and keep the expressions that come back.

Symbols are named by position (x0, p1, c2_0), so that no text of the user's reaches generated code.
"""

import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy
from sympy import Symbol

from .. import _checks
from .._errors import InputError, TraceError
from .functions import Expr
from .parts import REQUIRED, Coupling, Model
from .tracer import Tracer, expression_of

TIME = Symbol("t")
_SOURCE = "source_"


def at_source(symbol: Symbol) -> Symbol:
    """Return the symbol for a node's value at an edge's source. The plain symbol is the target's."""
    return Symbol(_SOURCE + symbol.name)


def on_node(symbol: Symbol) -> Symbol:
    """Undo `at_source`, and leave any other symbol as it is."""
    return Symbol(symbol.name.removeprefix(_SOURCE))


@dataclass(frozen=True)
class Link:
    """One layer's coupling: what an edge adds to the target's derivatives and parameters."""

    parameters: tuple[Symbol, ...]
    inputs: tuple[tuple[Symbol, Expr], ...]


@dataclass(frozen=True)
class Equations:
    """A network's mathematics, without its graphs and values. It is the key to compiled code."""

    variables: tuple[Symbol, ...]
    parameters: tuple[Symbol, ...]
    slopes: tuple[Expr, ...]
    links: tuple[Link, ...]


class _End:
    """An edge's source or target, as a coupling sees it."""

    def __init__(self, model: Model, symbols: Mapping[str, Symbol]) -> None:
        vars(self).update({name: Tracer(symbol) for name, symbol in symbols.items()})
        self.__model = model

    def __getattr__(self, name: str) -> Any:
        return _check_name(name, self.__model)

    def __getitem__(self, name: str) -> Tracer:
        _check_name(name, self.__model)
        return getattr(self, name)

    def __dir__(self) -> list[str]:
        return [*self.__model.variables, *self.__model.parameters]


def _check_name(name: str, model: Model) -> None:
    _checks.known(name, [*model.variables, *model.parameters], f"a variable or parameter of {model.name}")


@contextmanager
def _blaming(part: Model | Coupling) -> Iterator[None]:
    """Report any failure as a TraceError that names the function and its line."""
    if unset := [name for name, value in part.parameters.items() if value is REQUIRED]:
        raise InputError(f"{part.name} needs a value for {unset[0]!r}: call {part.name}({unset[0]}=...).")
    try:
        yield
    except Exception as error:
        # NumPy wraps what __float__ raises when an array element is set.
        cause = error.__cause__ if isinstance(error.__cause__, TraceError) else error
        reason = str(cause) if isinstance(cause, InputError) else f"{type(cause).__name__}: {cause}"
        frames = traceback.extract_tb(error.__traceback__)
        line = next((f" at `{frame.line}`" for frame in frames if frame.name == part.name and frame.line), "")
        raise TraceError(f"{part.name} cannot be traced{line}: {reason}") from error


def _call(part: Model | Coupling, positional: Sequence[Any], parameters: Sequence[Symbol]) -> Any:
    keywords = dict(zip(part.parameters, map(Tracer, parameters), strict=True))
    return part.function(*positional, **keywords, **({"t": Tracer(TIME)} if part.uses_time else {}))


def _result(value: Any) -> Expr:
    expression = expression_of(value)
    if expression.has(sympy.zoo) or expression is sympy.nan:
        raise TraceError("it divides by zero or holds a NaN.")
    return expression


def _trace_slopes(
    model: Model, variables: Sequence[Symbol], parameters: Sequence[Symbol]
) -> tuple[Expr, ...]:
    with _blaming(model):
        results = _call(model, [*map(Tracer, variables)], parameters)
        if isinstance(results, np.ndarray):
            results = results.tolist()
        if not isinstance(results, tuple | list):
            results = [results]
        slopes = tuple(map(_result, results))
        if len(slopes) != len(variables):
            raise TraceError(
                f"it returns {len(slopes)} values. Return one derivative for each of its variables, "
                f"{_checks.listed(model.variables, most=20)}, and pass per-node data as a parameter."
            )
        return slopes


def _trace_link(coupling: Coupling, position: int, model: Model, symbols: Mapping[str, Symbol]) -> Link:
    parameters = tuple(Symbol(f"c{position}_{k}") for k in range(len(coupling.parameters)))
    source = _End(model, {name: at_source(symbol) for name, symbol in symbols.items()})
    with _blaming(coupling):
        results = _call(coupling, [source, _End(model, symbols)], parameters)
        if not isinstance(results, Mapping) or not results:
            example = f"{{{model.variables[0]!r}: ...}}"
            raise TraceError(f"it must return a dict that names what each input is added to, like {example}.")
        for name in results:
            _check_name(name, model)
        return Link(parameters, tuple((symbols[name], _result(value)) for name, value in results.items()))


def trace(model: Model, couplings: Sequence[Coupling]) -> Equations:
    """Return the equations of a model under one coupling for each layer."""
    variables = tuple(Symbol(f"x{k}") for k in range(len(model.variables)))
    parameters = tuple(Symbol(f"p{k}") for k in range(len(model.parameters)))
    symbols = dict(zip([*model.variables, *model.parameters], variables + parameters, strict=True))
    slopes = _trace_slopes(model, variables, parameters)
    links = tuple(_trace_link(coupling, k, model, symbols) for k, coupling in enumerate(couplings))
    return Equations(variables, parameters, slopes, links)
