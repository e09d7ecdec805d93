"""The noise within a step, which a sample that falls there would otherwise lack.

A step sees only the noise's increment. What the path does on the way is a Brownian bridge, which is
independent of that increment. So it is added to the sample alone, and sampling never changes a run.
"""

from functools import lru_cache

import numpy as np

from .._expressions.derivatives import differential
from .._expressions.expression import Symbol, substitute
from .._system.equations import TIME
from .calls import Call
from .codegen import Generated, node_kernel
from .field import Field
from .kernels import control as c
from .kernels.noise import draw_bridge
from .plan import Plan


def _named(prefix: str, symbol: Symbol) -> Symbol:
    return Symbol(f"{prefix}_{symbol}")


@lru_cache(maxsize=256)
def _kernel(plan: Plan, whites: tuple[Symbol, ...]) -> Generated:
    bridges = {white: _named("bridge", white) for white in whites}
    formulas = {
        _named("noisy", x): _named("smooth", x)
        + substitute(differential(slope, bridges), plan.feature_formulas)
        for x, slope in plan.slope_formulas.items()
    }
    return node_kernel(formulas, plan.uniform)


def bridge_calls(field: Field, sample: np.ndarray) -> list[Call]:
    """Return the calls that add the bridges to an interpolated sample, as strong as at the step's start."""
    plan, noises = field.problem.plan, field.problem.noises
    if not noises:
        return []
    bridges = {_named("bridge", white): field.memory.row() for white in noises}
    buffers = field.buffers | bridges | {TIME: field.control[c.T :]}
    for k, x in enumerate(plan.variables):
        buffers[x] = field.state[k * field.blocks :]
        buffers[_named("smooth", x)] = buffers[_named("noisy", x)] = sample[k * field.blocks :]
    draws = [
        Call(draw_bridge, field.control, bridge, number, common, field.blocks, field.lanes)
        for number, (bridge, common) in enumerate(zip(bridges.values(), noises.values(), strict=True))
    ]
    return [*draws, field.node_call(_kernel(plan, tuple(noises)), buffers)]
