"""The noise within a step, which a sample that falls there would otherwise lack.

A step sees only the noise's increment. What the path does on the way is a Brownian bridge, which is
independent of that increment. So it is added to the sample alone, and sampling never changes a run.
"""

from functools import lru_cache

import numpy as np

from ..._expressions.derivatives import differential
from ..._expressions.expression import Symbol, substitute
from ..._system.equations import TIME
from ..codegen.loops import Generated, node_kernel
from ..plan.plan import Plan
from ..right_hand_side import RightHandSide
from ..runtime import control as c
from ..runtime.calls import Call
from .noise import draw_bridge, noise_calls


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


def bridge_calls(rhs: RightHandSide, sample: np.ndarray) -> list[Call]:
    """Return the calls that add the bridges to an interpolated sample, as strong as at the step's start."""
    plan, noises = rhs.problem.plan, rhs.problem.noises
    if not noises:
        return []
    bridges = {white: rhs.memory.row() for white in noises}
    buffers = (
        rhs.buffers | {_named("bridge", x): row for x, row in bridges.items()} | {TIME: rhs.control[c.T :]}
    )
    for k, x in enumerate(plan.variables):
        buffers[x] = rhs.state[k * rhs.blocks :]
        buffers[_named("smooth", x)] = buffers[_named("noisy", x)] = sample[k * rhs.blocks :]
    draws = noise_calls(rhs.control, noises, bridges, rhs.blocks, rhs.lanes, draw_bridge)
    return [*draws, rhs.node_call(_kernel(plan, tuple(noises)), buffers)]
