"""Many fixed steps of a lone model or a tiny network in one kernel, whose state never leaves the registers.

A stage of such a system is a few operations, and calling a kernel for it would cost more than they do. The
arithmetic is that of the ordinary stages, so the bits are the same.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ..._expressions.expression import Symbol, by_name, substitute, symbols_in
from ..._expressions.properties import may_be_singular
from ..._system.equations import TIME
from ..codegen.arithmetic import Writer
from ..codegen.loops import HEADER, indented, uniform_lines
from ..codegen.stage_updates import Along, Closing, Stage
from ..plan.plan import Plan
from ..right_hand_side import RightHandSide
from ..runtime.calls import Call
from ..simd.lanes import WIDTH

_IMPORTS = [
    "from graphdyn._engine.runtime import control as c",
    "from graphdyn._engine.runtime.clock import place_on_grid, stage_time",
]
_MOST_VECTORS, _MOST_STATE, _MOST_OPERATIONS = 4, 12, 160

_Link = tuple[Along | Closing, tuple[float, ...], float]  # a stage, its weights, and its share of the time


def fits_in_registers(rhs: RightHandSide) -> bool:
    """Return whether a system is small enough, and any edges are a fixed matrix between its vectors."""
    problem, plan = rhs.problem, rhs.problem.plan
    count = rhs.memory.blocks_for(problem.nodes)
    if count > _MOST_VECTORS or count * rhs.rows > _MOST_STATE or count * plan.operations > _MOST_OPERATIONS:
        return False
    # A missing edge is a weight of 0, which would not cancel an infinite feature.
    return not any(may_be_singular(x, x.symbols) for x in plan.feature_formulas.values()) and all(
        rhs.lanes == WIDTH
        and site.wiring.listed
        and not (site.wiring.switches or site.plan.formulas or site.plan.past or site.lane_graphs)
        for site in (layer.site for layer in rhs.layers)
    )


def _slopes(
    plan: Plan, writer: Writer, stage: int, time: Symbol, count: int, constants: Sequence[Symbol]
) -> list[list[str]]:
    """Write one evaluation at the locals of a stage, and return the slopes as node x variable."""
    own = [
        {x: Symbol(f"{x}_{stage}_{i}") for x in plan.variables}
        | {x: Symbol(f"{x}_{i}") for x in constants}
        | {TIME: time}
        for i in range(count)
    ]
    known = [at | {x: substitute(formula, at) for x, formula in plan.feature_formulas.items()} for at in own]
    for k, layer in enumerate(plan.layers):
        for each in (each for each in layer.sums if each.varies):
            values = [writer.name(at[each.feature]) for at in known]
            for i, at in enumerate(known):
                total, at[each.total] = "splat(0.0)", Symbol(f"{each.total}_{stage}_{i}")
                for j, value in enumerate(values):
                    total = f"fma({value}, weights{k}[{i * count + j}], {total})"
                writer.lines.append(f"{at[each.total]}_ = {total}")
    return [[writer.name(substitute(slope, at)) for slope in plan.slope_formulas.values()] for at in known]


@lru_cache(maxsize=256)
def _source(plan: Plan, count: int, chain: tuple[_Link, ...]) -> tuple[str, list[Symbol]]:
    """Return the kernel for so many vectors of nodes, and the symbols whose buffers it takes."""
    found = {
        *plan.variables,
        *plan.feature_formulas,
        *(x.total for y in plan.layers for x in y.sums if x.varies),
    }
    inputs = by_name(symbols_in(plan.formulas) - found - {TIME})
    constants, writer = [x for x in inputs if x not in plan.uniform], Writer()
    places = [(i, row, x) for i in range(count) for row, x in enumerate(plan.variables)]
    before = uniform_lines([x for x in inputs if x in plan.uniform])
    before += [f"{x}_{i}_ = {x}[{i}]" for x in constants for i in range(count)]
    before += [f"{x}_0_{i}_ = state[{row} * pitch + {i}]" for i, row, x in places]
    times = {fraction: Symbol(f"time{k}") for k, (_, _, fraction) in enumerate(chain)}
    before.append("t, done = control[c.T], place_on_grid(control, control[c.T])[0]")
    writer.lines.append("end = fma(done + (k + 1.0), control[c.DT], control[c.ANCHOR])")
    writer.lines.append("end = control[c.T_NEXT] if k + 1 == steps else end")
    writer.lines += [f"{x}_ = stage_time(control, t, end, splat({share!r}))" for share, x in times.items()]
    for stage, (update, (along, *scale), fraction) in enumerate(chain):
        before.append(f"along{stage} = control[c.H] * {along}")
        slopes = _slopes(plan, writer, stage, times[fraction], count, constants)
        for i, row, x in places:
            states = [f"{x}_{k}_{i}_" for k in range(stage + 1)]
            value = update.value(slopes[i][row], states, f"along{stage}", *map(str, scale))
            writer.lines.append(f"{x}_{stage + 1}_{i}_ = {value}")
    within = [*writer.lines, "t = end"] + [f"{x}_0_{i}_ = {x}_{len(chain)}_{i}_" for i, _, x in places]
    after = [f"state[{row} * pitch + {i}] = {x}_0_{i}_" for i, row, x in places]
    names = [
        "control, steps, state, pitch",
        *(f"weights{k}" for k in range(len(plan.layers))),
        *map(str, inputs),
    ]
    body = [*before, "for k in range(steps):", *indented(within), *after]
    return HEADER + "\n".join([*_IMPORTS, f"def kernel({', '.join(names)}):", *indented(body), ""]), inputs


def steps_in_registers(
    rhs: RightHandSide, stages: Sequence[Stage], fractions: Sequence[float], steps: int
) -> Call:
    """Return the call that takes so many steps of a chain, in place, up to T_NEXT."""
    problem, matrices = rhs.problem, {}
    for k, wiring in enumerate(problem.wirings):
        (sources, targets), weights = wiring.ends(), problem.weights(k)
        matrices[f"weights{k}"] = (
            np.bincount(targets * problem.nodes + sources, weights, problem.nodes**2) * 1.0
        )
    chain = tuple(
        (x.update, tuple(x.weights[:, 0].tolist()), float(t)) for x, t in zip(stages, fractions, strict=True)
    )
    source, inputs = _source(problem.plan, rhs.memory.blocks_for(problem.nodes), chain)
    buffers = {x.name: rhs.buffers[x] for x in inputs}
    return Call(
        source, steps=steps, control=rhs.control, state=rhs.state, pitch=rhs.blocks, **matrices, **buffers
    )
