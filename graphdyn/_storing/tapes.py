"""A model's or coupling's equations as text, and a function that replays them without eval or pickle.

The text is made from a network's equations and not by tracing its functions again, since a global
that they read may have changed since the network was built.
"""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from .._errors import InputError
from .._expressions.expression import Expr, Symbol, nodes
from .._expressions.numpy_rules import UFUNCS
from .._system.equations import TIME, Equations, at_source
from .._system.system import System
from .._system.tracer import Tracer


@dataclass(frozen=True)
class Tape:
    """A function that can only be traced.

    `equations` lists steps between semicolons. A step is ``number 0.5``, ``state 0``, ``keyword a``,
    ``source v``, ``target v``, ``table`` with its data, or an operation with the positions of earlier steps.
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
            "table": lambda text: Tracer(tape, ("table", base64.b64decode(text))),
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


def _tape(leaves: Mapping[Symbol, str], results: Sequence[tuple[str, Expr]]) -> Tape:
    """Spell expressions as steps that trace to the very same expressions."""
    places = {node: k for k, node in enumerate(nodes(expression for _, expression in results))}

    def spelled(node: Expr) -> str:
        if isinstance(node, Symbol):
            return leaves[node]
        if node.operation == "table":
            return f"table {base64.b64encode(node.value).decode()}"
        return " ".join(map(str, [node.operation, *([places[arg] for arg in node.args] or [node.value])]))

    return Tape("; ".join(map(spelled, places)), " ".join(f"{prefix}{places[x]}" for prefix, x in results))


@lru_cache(maxsize=256)
def _tapes(equations: Equations, *parts: tuple[tuple[str, ...], tuple[str, ...]]) -> list[Tape]:
    (variables, parameters), *couplings = parts

    def keywords(symbols: Sequence[Symbol], names: Sequence[str]) -> dict[Symbol, str]:
        return {s: f"keyword {name}" for s, name in zip((TIME, *symbols), ("t", *names), strict=True)}

    states = {symbol: f"state {k}" for k, symbol in enumerate(equations.variables)}
    tapes = [_tape(states | keywords(equations.parameters, parameters), [("", x) for x in equations.slopes])]
    names = dict(zip(equations.variables + equations.parameters, variables + parameters, strict=True))
    ends = {symbol: f"target {name}" for symbol, name in names.items()}
    ends |= {at_source(symbol): f"source {name}" for symbol, name in names.items()}
    for link, (link_variables, own) in zip(equations.links, couplings, strict=True):
        states = {symbol: f"state {k}" for k, symbol in enumerate(link.variables, 2)}
        inputs = [(f"{names[symbol]}=", value) for symbol, value in link.inputs]
        slopes = [(f"{name}=", slope) for name, slope in zip(link_variables, link.slopes, strict=True)]
        tapes.append(_tape(ends | states | keywords(link.parameters, own), inputs + slopes))
    return tapes


def tapes(system: System) -> list[Tape]:
    """Return the model's tape, then that of each layer's coupling."""
    parts: list[Any] = [system.model, *(layer.coupling for layer in system.layers)]
    return _tapes(system.equations, *((part.variables, tuple(part.parameters)) for part in parts))
