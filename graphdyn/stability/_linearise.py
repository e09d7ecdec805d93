"""Tangent equations, made by differentiating the traced ones. They are ordinary systems to the engine."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import pandas as pd

from .._expressions.derivatives import derivative, differential
from .._expressions.expression import ZERO, Expr, Symbol, substitute, symbols_in
from .._system.equations import Equations, Link, at_source
from .._system.system import System, Tangents

K_REAL, K_IMAGINARY = Symbol("K_real"), Symbol("K_imaginary")
_LOG = Symbol("log_growth")


def _delta(symbol: Symbol, part: str = "") -> Symbol:
    return Symbol(f"d{part}{symbol}")


def input_strength(position: int) -> Symbol:
    """Return the symbol for the summed weight of a layer's edges into one node."""
    return Symbol(f"strength{position}")


def source_gain(position: int) -> Symbol:
    """Return the symbol for a factor, on each arc of a layer, on the perturbation of its source."""
    return Symbol(f"gain{position}")


def _ends_alike(equations: Equations) -> dict[Symbol, Symbol]:
    return {at_source(symbol): symbol for symbol in equations.variables + equations.parameters}


def at_synchrony(equations: Equations, link: Link) -> dict[Symbol, Expr]:
    """Return what an edge adds when both its ends are in the same state."""
    return {name: substitute(expression, _ends_alike(equations)) for name, expression in link.inputs}


def source_slopes(equations: Equations) -> list[list[Expr]]:
    """Return how one edge's source moves each slope of its target at synchrony: the matrix H."""
    (link,), alike = equations.links, _ends_alike(equations)

    def entry(variable: Symbol, slope: Expr, column: Symbol) -> Expr:
        inputs = {
            name: substitute(derivative(expression, at_source(column)), alike)
            for name, expression in link.inputs
        }
        return _with_inputs(equations, variable, slope, inputs, {})

    pairs = list(zip(equations.variables, equations.slopes, strict=True))
    return [[entry(variable, slope, column) for column in equations.variables] for variable, slope in pairs]


def _with_inputs(
    equations: Equations,
    variable: Symbol,
    slope: Expr,
    inputs: Mapping[Symbol, Expr],
    own: Mapping[Symbol, Expr],
) -> Expr:
    """Return the change in a slope when the node's `own` variables and its `inputs` change."""
    fed = {name: change for name, change in inputs.items() if name in equations.parameters}
    return differential(slope, {**own, **fed}) + inputs.get(variable, ZERO)


def synchronous(equations: Equations, vanishing: Sequence[bool]) -> tuple[list[Expr], dict[Symbol, Expr]]:
    """Return the slopes of a node among identical neighbours, and its parameters with their inputs."""
    received = dict.fromkeys(equations.variables + equations.parameters, ZERO)
    for position, link in enumerate(equations.links):
        for name, value in ({} if vanishing[position] else at_synchrony(equations, link)).items():
            received[name] += input_strength(position) * value
    shifted = {p: p + received[p] for p in equations.parameters}
    pairs = zip(equations.variables, equations.slopes, strict=True)
    return [substitute(slope, shifted) + received[variable] for variable, slope in pairs], shifted


def _without_idle_base(equations: Equations, count: int) -> Equations:
    """Hold the first `count` variables still if no perturbation reads them.

    So it is in a linear system, whose state may overflow long before its exponents are known.
    """
    base = equations.variables[:count]
    changed = {*equations.variables[count:], *map(_delta, equations.parameters)}
    links = [replace(x, inputs=tuple(i for i in x.inputs if i[0] in changed)) for x in equations.links]
    still = replace(equations, slopes=(ZERO,) * count + equations.slopes[count:], links=tuple(links))
    reads = symbols_in(still.expressions)
    fed = {name for link in equations.links for name, _ in link.inputs} - changed
    return equations if reads & {*base, *map(at_source, base), *fed} else still


def follows_base(tangent: Equations, count: int) -> bool:
    """Return whether tangent equations integrate the `count` variables that they are linearised about."""
    return any(slope is not ZERO for slope in tangent.slopes[:count])


@lru_cache
def tangent_equations(
    equations: Equations, vanishing: tuple[bool, ...] | None = None, gains: bool = False
) -> Equations:
    """Return the equations of a network and a perturbation of it.

    Given which layers vanish at synchrony, the perturbation is of the synchronous solution. Each node
    then follows that solution on its own, so that rounding cannot drive the nodes apart. With `gains`, each
    link has the parameter `source_gain`.
    """
    own = {x: _delta(x) for x in equations.variables}
    fed = {name: _delta(name) for link in equations.links for name, _ in link.inputs if name not in own}
    slopes = list(equations.slopes)
    changes = [differential(slope, own | fed) for slope in slopes]
    links = []
    for position, link in enumerate(equations.links):
        gain = [source_gain(position)] * gains
        ends = own | {at_source(x): gain[0] * at_source(d) if gains else at_source(d) for x, d in own.items()}
        link = replace(link, parameters=(*link.parameters, *gain))
        inputs = tuple((_delta(name), differential(expression, ends)) for name, expression in link.inputs)
        if vanishing is None:
            links.append(Link(link.parameters, link.inputs + inputs))
        else:
            links.append(
                Link(link.parameters, tuple((n, substitute(x, _ends_alike(equations))) for n, x in inputs))
            )
    parameters = (*equations.parameters, *fed.values())
    if vanishing is not None:
        slopes, shifted = synchronous(equations, vanishing)
        changes = [substitute(change, shifted) for change in changes]
        parameters += tuple(map(input_strength, range(len(links))))
    tangent = Equations((*own, *own.values(), _LOG), parameters, (*slopes, *changes, ZERO), tuple(links))
    return _without_idle_base(tangent, len(own))


@lru_cache
def master_equations(equations: Equations, vanishing: bool, is_complex: bool) -> Equations:
    """Return one node on the synchronous solution, and a Laplacian mode of strength K about it.

    The mode obeys d' = (J - K H) d, where J is the Jacobian along the solution and H is `source_slopes`.
    """
    (link,), alike = equations.links, _ends_alike(equations)
    slopes, shifted = synchronous(equations, [vanishing])
    real, imaginary = ({x: _delta(x, part) for x in equations.variables} for part in ("", "i"))
    if is_complex:
        parts = [
            (real, {x: K_REAL * real[x] - K_IMAGINARY * imaginary[x] for x in real}),
            (imaginary, {x: K_REAL * imaginary[x] + K_IMAGINARY * real[x] for x in real}),
        ]
    else:
        parts = [(real, {x: K_REAL * real[x] for x in real})]
    # The coupling reads the parameters as they are set; only the model sees its inputs added.
    stand_ins = {p: Symbol(f"plain_{p}") for p in equations.parameters}
    restore = shifted | {stand_in: p for p, stand_in in stand_ins.items()}
    changes = []
    for mode, times_k in parts:
        pulls = {at_source(x): -change for x, change in times_k.items()}
        inputs = {
            name: substitute(substitute(differential(x, pulls), alike), stand_ins) for name, x in link.inputs
        }
        for variable, bare, slope in zip(equations.variables, equations.slopes, slopes, strict=True):
            coupled = substitute(_with_inputs(equations, variable, bare, inputs, {}), restore)
            changes.append(differential(slope, mode) + coupled)
    variables = (*equations.variables, *(change for mode, _ in parts for change in mode.values()), _LOG)
    parameters = (*equations.parameters, *link.parameters, input_strength(0), K_REAL, K_IMAGINARY)
    return _without_idle_base(Equations(variables, parameters, (*slopes, *changes, ZERO), ()), len(real))


def tangent_system(
    system: System,
    equations: Equations,
    values: Mapping[Symbol, float],
    copies: int = 1,
    transverse: int = 0,
) -> System:
    """Return the system under tangent equations. Their new parameters are 0 unless in `values`."""
    model, rows = system.model, len(equations.variables)
    names = tuple(f"{copy}:{row}" for copy in range(copies) for row in range(rows))
    phases = [model.variables.index(name) for name in model.angles]
    angles = tuple(f"{copy}:{row}" for copy in range(copies) for row in phases)
    layers = system.layers[: len(equations.links)]
    return replace(
        system,
        model=replace(model, variables=names, start=((-1.0, 1.0),) * len(names), angles=angles),
        layers=layers,
        members=system.members[: len(layers)],
        nodes=pd.RangeIndex(len(system.nodes)),
        equations=equations,
        values=system.values
        | {p: values.get(p, 0.0) for p in equations.parameters if p not in system.values},
        tangents=Tangents(copies, len(model.variables), transverse),
    )
