"""Tracing: call the user's functions on symbols, and keep the expressions that come back.

Symbols are named by position (x0, p1, c2_0), so that no text of the user's reaches generated code.
"""

import inspect
import math
import traceback
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, NoReturn

import numpy as np

from .. import _checks
from .._errors import InputError, TraceError
from .._expressions import operations as op
from .._expressions.expression import ZERO, Expr, Symbol, find, substitute, symbols_in
from .._expressions.numpy_rules import from_tape
from .parts import REQUIRED, Coupling, Model
from .sealed import all_it_reads
from .tracer import Entry, Tracer, position_of

TIME = Symbol("t")
_SOURCE = "source_"
_MOST_KEPT = 256


def at_source(symbol: Symbol) -> Symbol:
    """Return the symbol for a node's value at an edge's source. The plain symbol is the target's."""
    return Symbol(_SOURCE + symbol.name)


def on_node(symbol: Symbol) -> Symbol:
    """Undo `at_source`, and leave any other symbol as it is."""
    return Symbol(symbol.name.removeprefix(_SOURCE))


def of_node(expression: Expr) -> Expr:
    """Return a function of one end of an edge as a function of a node."""
    return substitute(expression, {symbol: on_node(symbol) for symbol in expression.symbols})


@dataclass(frozen=True)
class Link:
    """One layer's coupling: what an edge adds to the target's slopes and parameters, and its own state."""

    parameters: tuple[Symbol, ...]
    inputs: tuple[tuple[Symbol, Expr], ...]
    variables: tuple[Symbol, ...] = ()
    slopes: tuple[Expr, ...] = ()

    @property
    def expressions(self) -> list[Expr]:
        """Every input and every slope."""
        return [*(expression for _, expression in self.inputs), *self.slopes]


@dataclass(frozen=True)
class Equations:
    """A network's mathematics, without its graphs and values. It is the key to compiled code."""

    variables: tuple[Symbol, ...]
    parameters: tuple[Symbol, ...]
    slopes: tuple[Expr, ...]
    links: tuple[Link, ...]

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        # A hash holds in one process only.
        return Equations, (self.variables, self.parameters, self.slopes, self.links)

    @cached_property
    def _hash(self) -> int:
        return hash((self.variables, self.parameters, self.slopes, self.links))

    @property
    def expressions(self) -> list[Expr]:
        """Every slope and every input."""
        return [*self.slopes, *(expression for link in self.links for expression in link.expressions)]

    def rewritten(self, new: Mapping[Expr, Expr]) -> "Equations":
        """Return the equations with a new form of each of their `expressions`."""
        links = [
            replace(
                x,
                inputs=tuple((name, new[y]) for name, y in x.inputs),
                slopes=tuple(new[y] for y in x.slopes),
            )
            for x in self.links
        ]
        return replace(self, slopes=tuple(new[x] for x in self.slopes), links=tuple(links))

    @cached_property
    def is_smooth(self) -> bool:
        """Whether none of them has a kink or a jump."""
        return not find(self.expressions, *op.JUMPS, *op.KINKS)

    @cached_property
    def uses_time(self) -> bool:
        """Whether the time appears in any of them."""
        return TIME in symbols_in(self.expressions)


class Recording(NamedTuple):
    """What one function did. A model has a result for each variable, a coupling for each symbol it feeds."""

    name: str
    parameters: int
    tape: tuple[Entry, ...]
    results: tuple[tuple[str, int], ...]  # a symbol's name, and a position on the tape


class _End(np.lib.mixins.NDArrayOperatorsMixin):
    """An edge's source or target, as a coupling sees it."""

    def __init__(self, model: Model, tape: list[Entry], prefix: str) -> None:
        self.__model, self.__tape, self.__prefix = model, tape, prefix

    def __getitem__(self, name: str) -> Tracer:
        return Tracer(self.__tape, ("symbol", self.__prefix + _symbol_name(name, self.__model)))

    def __getattr__(self, name: str) -> Tracer:
        if name.startswith("__"):
            raise AttributeError(name)
        return self[name]

    def __array_ufunc__(self, *args: Any, **options: Any) -> NoReturn:
        example = self.__model.variables[0]
        raise TraceError(f"source and target are whole nodes. Name a variable, as in source.{example}.")


def _symbol_name(name: str, model: Model) -> str:
    if name in model.variables:
        return f"x{model.variables.index(name)}"
    _checks.known(name, [*model.variables, *model.parameters], f"a variable or parameter of {model.name}")
    return f"p{list(model.parameters).index(name)}"


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    """Report any failure as a TraceError that names the function and its line."""
    try:
        yield
    except Exception as error:
        # NumPy wraps what __float__ raises when an array element is set.
        cause = error.__cause__ if isinstance(error.__cause__, TraceError) else error
        reason = str(cause) if isinstance(cause, InputError) else f"{type(cause).__name__}: {cause}"
        frames = traceback.extract_tb(error.__traceback__)
        line = next((f" at `{frame.line}`" for frame in frames if frame.name == name and frame.line), "")
        raise TraceError(f"{name} cannot be traced{line}: {reason}") from error


def _call(part: Model | Coupling, positional: Sequence[Any], tape: list[Entry], prefix: str) -> Any:
    if unset := [name for name, value in part.parameters.items() if value is REQUIRED]:
        raise TraceError(f"it needs a value for {unset[0]!r}: call {part.name}({unset[0]}=...).")
    keywords = {name: Tracer(tape, ("symbol", f"{prefix}{k}")) for k, name in enumerate(part.parameters)}
    if part.uses_time:
        keywords["t"] = Tracer(tape, ("symbol", TIME.name))
    return part.function(*positional, **keywords)


def as_results(returned: Any) -> Sequence[Any]:
    """Return what a model returned as a sequence of derivatives."""
    results = returned.tolist() if isinstance(returned, np.ndarray) else returned
    return results if isinstance(results, tuple | list) else [results]


def call_by_name(function: Callable[..., Any], node: Any, t: Any) -> Any:
    """Call a function with the time, variables and parameters that its arguments are named after."""
    if isinstance(function, np.ufunc):
        raise TraceError(
            f"name the argument of {function.__name__}, as in lambda t: np.{function.__name__}(t)."
        )
    names = [x.name for x in inspect.signature(function).parameters.values() if x.default is x.empty]
    return function(**{name: t if name == "t" else node[name] for name in names})


def node_expression(function: Callable[..., Any], model: Model) -> Expr:
    """Trace a function of one node, as for `call_by_name`."""
    tape: list[Entry] = []
    name = getattr(function, "__name__", "function")
    with _blaming(name):
        result = call_by_name(function, _End(model, tape, ""), Tracer(tape, ("symbol", TIME.name)))
        position = position_of(result, tape)
    return _results(Recording(name, 0, tuple(tape), (("result", position),)))[0][1]


def _record_model(model: Model) -> Recording:
    tape: list[Entry] = []
    names = [f"x{k}" for k in range(len(model.variables))]
    with _blaming(model.name):
        results = _call(model, [Tracer(tape, ("symbol", name)) for name in names], tape, "p")
        slopes = [position_of(result, tape) for result in as_results(results)]
        if len(slopes) != len(names):
            raise TraceError(
                f"it returns {len(slopes)} value(s) for its {len(names)} variables "
                f"({_checks.listed(model.variables, most=20)}). Return one derivative for each. "
                "Parameters go after a `*`, and per-node data is a parameter."
            )
    return Recording(model.name, len(model.parameters), tuple(tape), tuple(zip(names, slopes, strict=True)))


def _record_coupling(coupling: Coupling, position: int, model: Model) -> Recording:
    tape: list[Entry] = []
    with _blaming(coupling.name):
        own = {name: f"y{position}_{k}" for k, name in enumerate(coupling.variables)}
        states = [Tracer(tape, ("symbol", symbol)) for symbol in own.values()]
        if clashes := [name for name in own if name in model.variables or name in model.parameters]:
            raise TraceError(
                f"its link variable {clashes[0]!r} has a name that {model.name} uses: rename it."
            )
        results = _call(
            coupling, [_End(model, tape, _SOURCE), _End(model, tape, ""), *states], tape, f"c{position}_"
        )
        if not isinstance(results, Mapping) or not results.keys() - own:
            example = f"{{{model.variables[0]!r}: ...}}"
            raise TraceError(f"it must return a dict that names what each input is added to, like {example}.")
        if missing := [name for name in own if name not in results]:
            raise TraceError(
                f"it returns no derivative for its link variable {missing[0]!r}. "
                "If that is a parameter, put it after a `*`."
            )
        symbols = {name: _symbol_name(name, model) for name in results if name not in own} | own
        inputs = tuple((symbol, position_of(results[name], tape)) for name, symbol in symbols.items())
    return Recording(coupling.name, len(coupling.parameters), tuple(tape), inputs)


@lru_cache(maxsize=_MOST_KEPT)
def _results(recording: Recording) -> tuple[tuple[Symbol, Expr], ...]:
    made = from_tape(recording.tape)
    results = tuple((Symbol(name), made[position]) for name, position in recording.results)
    steps = find(dict(results).values(), *op.ARITHMETIC)
    constants = [*dict(results).values(), *(arg for each in steps for arg in each.args)]
    if any(x.operation == "divide" and x.args[1] is ZERO for x in steps) or any(
        x.operation == "number" and math.isnan(x.value) for x in constants
    ):
        raise TraceError(f"{recording.name} divides by zero or holds a NaN: check its constants.")
    return results


def _link(position: int, recording: Recording) -> Link:
    results = dict(_results(recording))
    own = {symbol: results.pop(symbol) for symbol in list(results) if symbol.name.startswith("y")}
    parameters = tuple(Symbol(f"c{position}_{k}") for k in range(recording.parameters))
    return Link(parameters, tuple(results.items()), tuple(own), tuple(own.values()))


@lru_cache(maxsize=_MOST_KEPT)
def _equations(model: Recording, *couplings: Recording) -> Equations:
    variables, slopes = zip(*_results(model), strict=True)
    links = tuple(_link(k, each) for k, each in enumerate(couplings))
    return Equations(variables, tuple(Symbol(f"p{k}") for k in range(model.parameters)), slopes, links)


def _record(model: Model, couplings: Sequence[Coupling]) -> list[Recording]:
    return [_record_model(model), *(_record_coupling(each, k, model) for k, each in enumerate(couplings))]


def _seal(part: Model | Coupling) -> Hashable | None:
    """Return all that decides a part's recording, if that is known without calling it."""
    reads, values = all_it_reads(part.function), part._values
    if reads is None or id(REQUIRED) in map(id, values.values()):
        return None
    return reads, part.variables, *values


_by_seals: dict[Hashable, Equations] = {}


def trace(model: Model, couplings: Sequence[Coupling]) -> Equations:
    """Return the equations of a model under one coupling for each layer."""
    seals = _seal(model), *map(_seal, couplings)
    if equations := _by_seals.get(seals):
        return equations
    recordings, known = _record(model, couplings), _equations.cache_info().misses
    equations = _equations(*recordings)
    if _equations.cache_info().misses > known:  # new equations, as those that hold a random number always are
        for first, second in zip(recordings, _record(model, couplings), strict=True):
            if first != second:
                raise TraceError(
                    f"{first.name} gives other equations each time it is called, so it draws random numbers "
                    "or keeps a state. Use the option noise=, or pass fixed random values as a parameter."
                )
    if None not in seals:
        if len(_by_seals) >= _MOST_KEPT:
            _by_seals.clear()
        _by_seals[seals] = equations
    return equations
