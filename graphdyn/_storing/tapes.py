"""A model's or coupling's equations as text, and a function that replays them without eval or pickle.

The text is made from a network's equations and not by tracing its functions again, since a global
that they read may have changed since the network was built.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Any

from sympy import Symbol

from .._errors import InputError
from .._system.equations import TIME, Equations, at_source
from .._system.functions import Expr
from .._system.numpy_rules import UFUNCS
from .._system.system import System
from .._system.tracer import Tracer

_DIGIT = 2**52  # larger whole numbers are written in this base, since a tape holds only floats
_SMALL_POWER = 32


@dataclass(frozen=True)
class Tape:
    """A function that can only be traced.

    `equations` lists steps between semicolons. A step is ``number 0.5``, ``state 0``, ``keyword a``,
    ``source v``, ``target v``, or the name of a NumPy function with the positions of earlier steps.
    `results` lists positions, for a coupling each as ``name=position``.
    """

    equations: str
    results: str

    def __call__(self, /, *positional: Any, **keywords: Any) -> Any:
        """Record the steps on the tracers' own tape."""
        named = dict(result.split("=") for result in self.results.split() if "=" in result)
        tape = (positional[1][next(iter(named))] if named else positional[0]).tape
        leaves = {
            "number": lambda text: Tracer(tape, ("number", float(text))),
            "state": lambda position: positional[int(position)],
            "keyword": lambda name: keywords[name],
            "source": lambda name: positional[0][name],
            "target": lambda name: positional[1][name],
        }
        made: list[Tracer] = []
        for step in self.equations.split(";"):
            name, *args = step.split()
            if name in leaves:
                made.append(leaves[name](*args))
            elif name in UFUNCS:
                made.append(Tracer(tape, (name, *(made[int(k)].position for k in args))))
            else:
                raise InputError(f"its stored equations use {name!r}, which this graphdyn does not know.")
        if named:
            return {name: made[int(k)] for name, k in named.items()}
        return [made[int(k)] for k in self.results.split()]


class _Writer:
    """Spells expressions as steps that SymPy turns back into the very same expressions."""

    def __init__(self, leaves: Mapping[Symbol, str]) -> None:
        self._leaves, self._steps, self._written = leaves, dict[str, int](), dict[Expr, int]()

    def tape(self, results: Sequence[tuple[str, Expr]]) -> Tape:
        positions = [f"{prefix}{self._position(expression)}" for prefix, expression in results]
        return Tape("; ".join(self._steps), " ".join(positions))

    def _step(self, *words: Any) -> int:
        return self._steps.setdefault(" ".join(map(str, words)), len(self._steps))

    def _position(self, expression: Expr) -> int:
        if expression not in self._written:
            self._written[expression] = self._write(expression)
        return self._written[expression]

    def _write(self, expression: Expr) -> int:
        if expression.is_Symbol:
            return self._step(self._leaves[expression])
        if expression.is_Rational:
            top = self._whole(expression.p)
            return top if expression.q == 1 else self._step("divide", top, self._whole(expression.q))
        if expression.is_Number:
            value = float(expression)
            if value.is_integer() and abs(value) < 2**53:  # as one number, it would become an Integer
                return self._step("multiply", self._step("number", 0.5), self._whole(2 * int(value)))
            return self._step("number", value)
        if expression.is_Pow:
            return self._power(self._position(expression.base), int(expression.exp))
        args = [self._position(arg) for arg in expression.args]
        if expression.is_Add or expression.is_Mul:
            # The number goes last: times a lone sum, it would be multiplied out.
            name = "add" if expression.is_Add else "multiply"
            return reduce(lambda a, b: self._step(name, a, b), reversed(args))
        return self._step(type(expression).__name__, *args)

    def _whole(self, value: int) -> int:
        if abs(value) <= _DIGIT:
            return self._step("number", value)
        high, low = divmod(value, _DIGIT)
        shifted = self._step("multiply", self._whole(high), self._whole(_DIGIT))
        return self._step("add", shifted, self._whole(low))

    def _power(self, base: int, exponent: int) -> int:
        if abs(exponent) <= _SMALL_POWER:
            return self._step("power", base, self._whole(exponent))
        half = exponent // 2
        return self._step("multiply", self._power(base, half), self._power(base, exponent - half))


@lru_cache(maxsize=256)
def _tapes(equations: Equations, *parts: tuple[tuple[str, ...], tuple[str, ...]]) -> list[Tape]:
    (variables, parameters), *couplings = parts

    def keywords(symbols: Sequence[Symbol], names: Sequence[str]) -> dict[Symbol, str]:
        return {s: f"keyword {name}" for s, name in zip((TIME, *symbols), ("t", *names), strict=True)}

    states = {symbol: f"state {k}" for k, symbol in enumerate(equations.variables)}
    writer = _Writer(states | keywords(equations.parameters, parameters))
    tapes = [writer.tape([("", slope) for slope in equations.slopes])]
    names = dict(zip(equations.variables + equations.parameters, variables + parameters, strict=True))
    ends = {symbol: f"target {name}" for symbol, name in names.items()}
    ends |= {at_source(symbol): f"source {name}" for symbol, name in names.items()}
    for link, (link_variables, own) in zip(equations.links, couplings, strict=True):
        states = {symbol: f"state {k}" for k, symbol in enumerate(link.variables, 2)}
        writer = _Writer(ends | states | keywords(link.parameters, own))
        inputs = [(f"{names[symbol]}=", value) for symbol, value in link.inputs]
        slopes = [(f"{name}=", slope) for name, slope in zip(link_variables, link.slopes, strict=True)]
        tapes.append(writer.tape(inputs + slopes))
    return tapes


def tapes(system: System) -> list[Tape]:
    """Return the model's tape, then that of each layer's coupling."""
    parts: list[Any] = [system.model, *(layer.coupling for layer in system.layers)]
    return _tapes(system.equations, *((part.variables, tuple(part.parameters)) for part in parts))
