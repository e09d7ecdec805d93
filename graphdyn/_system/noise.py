"""Noise, as an input that is constant over each step.

A Runge-Kutta step of order 2 or more then converges to the Stratonovich solution (Wong and Zakai,
1965), and Euler's to the Itô one. The other reading is had by correcting the drift.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import cloudpickle
import numpy as np

from .. import _checks
from .._errors import InputError
from .._expressions import operations as op
from .._expressions.continuity import largest_jump, steepest_slope
from .._expressions.derivatives import differential
from .._expressions.expression import Expr, Symbol, find, nodes
from .data import frozen, per_node
from .equations import TIME, Equations, node_expression
from .support import check_reads_no_input
from .system import System

_CALCULI = ("ito", "stratonovich")
_PROBES = 1024
_RISES = ("tanh", "erf", "erfc", "arctan", "divide", "interp", "where")
_STEEP = 0.1  # the square of the share by which a typical step may change the strength


@dataclass(frozen=True, init=False, eq=False)
class Noise:
    """One Wiener process W at each node, which adds strength * dW to some variables.

    Parameters
    ----------
    strengths : mapping
        For each variable, a number, per-node data, or a function whose arguments are named after the
        node's variables and parameters, or ``t``.
    calculus : {"ito", "stratonovich"}, optional
        How to read a strength that depends on the state. It must then be stated.
    common : bool
        Give all nodes the same process, in place of independent ones.

    Examples
    --------
    >>> noise = gd.Noise({"x": lambda x: 0.1 * x}, calculus="ito")
    >>> gd.simulate(gd.models.lorenz(), t_end=1, dt=0.001, noise=noise, seed=1).options["method"]
    'heun'
    """

    strengths: dict[str, Any]
    calculus: str | None
    common: bool

    def __init__(
        self, strengths: Mapping[str, Any], calculus: str | None = None, *, common: bool = False
    ) -> None:
        if not isinstance(strengths, Mapping) or not strengths:
            raise InputError(
                f"strengths must map variables to their noise, as in {{'x': 0.1}}, not {strengths!r}."
            )
        if calculus is not None:
            _checks.known(calculus, _CALCULI, "a calculus")
        own = {
            name: x if callable(x) else frozen(f"The noise on {name!r}", x) for name, x in strengths.items()
        }
        vars(self).update(strengths=own, calculus=calculus, common=bool(common))

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (cloudpickle.dumps(vars(self)),)  # plain pickle cannot hold a lambda


def _restore(stored: bytes) -> Noise:
    return Noise(**cloudpickle.loads(stored))


def as_processes(noise: Any) -> list[Noise]:
    """Return the option `noise` as a list; a plain mapping gives each variable a process of its own."""
    if isinstance(noise, Mapping):
        return [Noise({name: strength}) for name, strength in noise.items()]
    processes = [noise] if isinstance(noise, Noise) else noise
    if not isinstance(processes, list | tuple) or not all(isinstance(each, Noise) for each in processes):
        raise InputError(
            f"noise must be a mapping such as {{'x': 0.1}}, a gd.Noise or a list of them, not {noise!r}."
        )
    return list(processes)


_Process = tuple[Symbol, tuple[tuple[Symbol, Expr], ...], str | None]


@lru_cache
def _noisy(
    equations: Equations, parameters: tuple[Symbol, ...], processes: tuple[_Process, ...], by_euler: bool
) -> Equations:
    slopes = dict(zip(equations.variables, equations.slopes, strict=True))
    for white, strengths, calculus in processes:
        for variable, strength in strengths:
            pull = differential(strength, dict(strengths))
            if calculus is None and strength.symbols & set(slopes):
                raise InputError(
                    "This noise depends on the state, so say how to read it: "
                    "gd.Noise({...}, calculus='ito') or calculus='stratonovich'."
                )
            correction = ((calculus == "stratonovich") - (not by_euler)) / 2
            slopes[variable] += strength * white + correction * pull
    return replace(equations, parameters=parameters, slopes=tuple(slopes.values()))


def _segments(
    strength: Expr, values: Mapping[Symbol, Any], variables: Sequence[Symbol]
) -> tuple[dict[Symbol, Any], dict[Symbol, np.ndarray]]:
    """Return the two ends of segments between random states of all sizes."""
    rng, shape = np.random.default_rng(0), (2, len(variables), _PROBES)
    near, far = rng.normal(size=shape) * 10 ** rng.uniform(-12, 6, _PROBES)
    known = {x: rng.choice(np.ravel(value), _PROBES) for x, value in values.items() if x in strength.symbols}
    known |= {TIME: 10 ** rng.uniform(-6, 6, _PROBES), **dict(zip(variables, near, strict=True))}
    return known, dict(zip(variables, far, strict=True))


def _is_rough(strength: Expr, values: Mapping[Symbol, Any], variables: Sequence[Symbol], dt: float) -> bool:
    """Return whether a strength takes a root of the state, or has a rise that one step can cross."""
    steps = [
        x for x in nodes([strength]) if x.args and x.args[x.operation == "divide"].symbols & {*variables}
    ]
    if any(x.operation in ("sqrt", "cbrt", "power") and not op.whole_exponent(x) for x in steps):
        return True
    rises = [x for x in steps if x.operation in _RISES] or find([strength], "minimum", "maximum")
    return (
        bool(rises) and steepest_slope(strength, *_segments(strength, values, variables)) ** 2 * dt > _STEEP
    )


def _takes_euler_steps(
    processes: Sequence[_Process],
    values: Mapping[Symbol, Any],
    variables: Sequence[Symbol],
    method: Any,
    dt: float,
) -> bool:
    """Return whether the method is Euler's. No correction of the drift holds where a strength is rough."""
    by_euler = method == "euler"
    for _, strengths, calculus in processes:
        for _, strength in strengths:
            if calculus is None:
                continue
            jumps = (
                bool(find([strength], *op.JUMPS))
                and largest_jump(strength, *_segments(strength, values, variables)) > 0
            )
            if jumps and (calculus == "stratonovich" or method not in (None, "euler")):
                raise InputError(
                    "A noise strength that jumps with the state needs calculus='ito' and method='euler'. "
                    "Otherwise smooth the jump, as with np.tanh(x / width), and keep dt well below width**2."
                )
            if method is None and calculus == "ito":
                by_euler |= jumps or _is_rough(strength, values, variables, dt)
    return by_euler


def with_noise(system: System, processes: Sequence[Noise], method: Any, dt: float) -> System:
    """Return the system with white noise as further node parameters, which the engine draws each step."""
    model, equations = system.model, system.equations
    named: dict[str, Any] = {}

    def parameter(name: str, value: Any) -> Symbol:
        named[name] = value
        return Symbol(f"p{len(equations.parameters) + len(named) - 1}")

    traced, whites = [], []
    for number, process in enumerate(processes):
        strengths = []
        for name, strength in process.strengths.items():
            _checks.known(name, model.variables, f"a variable of {model.name} (a key of noise)")
            made = (
                node_expression(strength, model)
                if callable(strength)
                else parameter(f"noise[{number}][{name}]", strength)
            )
            check_reads_no_input("A noise strength", made, system)
            variable = equations.variables[model.variables.index(name)]
            if (system.having({variable}) & ~system.having(made.symbols)).any():
                raise InputError(f"The noise on {name!r} reads what the model of some node with it lacks.")
            strengths.append((variable, made))
        whites.append((f"noise[{number}]", process.common))
        traced.append((parameter(f"noise[{number}]", 0.0), tuple(strengths), process.calculus))
    added = [Symbol(f"p{len(equations.parameters) + k}") for k in range(len(named))]
    values = {
        symbol: per_node(name, value, system.nodes)
        for symbol, (name, value) in zip(added, named.items(), strict=True)
    }
    by_euler = _takes_euler_steps(traced, system.values | values, equations.variables, method, dt)
    node_values = {symbol: system.values[symbol] for symbol in equations.parameters}
    return replace(
        system,
        model=replace(model, _values=model._values | named, noises=tuple(whites), euler_noise=by_euler),
        equations=_noisy(equations, (*equations.parameters, *added), tuple(traced), by_euler),
        values=node_values | values | system.values,
    )
