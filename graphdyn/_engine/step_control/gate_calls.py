"""The calls that count gates among a step's errors."""

import numpy as np

from ..._system.equations import TIME
from ..aggregate.edge_by_edge import EdgeByEdge
from ..right_hand_side import RightHandSide
from ..runtime import control as c
from ..runtime.buffers import vectors
from ..runtime.calls import Call
from ..runtime.clock import stage_time_call
from ..runtime.states import copy_state
from ..simd.elementary import largest_of_run, maximum
from ..simd.lanes import WIDTH, Vectors, lane_numbers, splat, sqrt, where
from .gate_choice import RATIO, gate_kernels
from .gates import ATOL, LEAST_SCALE, POINTS, at_point


def heed_gates(control: Vectors, ratios: Vectors, nodes: int, lanes: int) -> None:
    """Count the largest of some gates' ratios as an error of the step, unless that is as short as can be."""
    worst = splat(0.0)
    for i in range((nodes * lanes + WIDTH - 1) // WIDTH):
        worst = maximum(worst, where(lane_numbers() + i * WIDTH < nodes * lanes, ratios[i], 0.0))
    error = sqrt(sqrt(largest_of_run(worst, lanes)))  # the fourth power, much as the controller expects
    error = where(control[c.H] > 1e-12 * control[c.T], error, 0.0)
    control[c.ERROR] = maximum(control[c.ERROR], error)
    control[c.ACCEPT] = where(error > 1.0, 0.0, control[c.ACCEPT])


def gate_calls(rhs: RightHandSide, *states: np.ndarray) -> list[Call]:
    """Return the calls that count gates among a step's errors, given the state at each of its `POINTS`."""
    problem, calls = rhs.problem, list[Call]()
    plan, tangents = problem.plan, problem.system.tangents
    kernels, moving = gate_kernels(plan, tangents.base if tangents else None)
    if not kernels:
        return []
    in_state = {*plan.variables, *(x for link in problem.equations.links for x in link.variables)}
    copied, buffers = [x for x in moving if x not in in_state], dict(rhs.buffers)
    for point, fraction, state in zip(POINTS, (0, 0.5, 1), states, strict=True):
        inputs = rhs.input_calls(state)
        calls += [stage_time_call(rhs.control, fraction)] * bool(copied)
        calls += inputs if set(copied) - {TIME} else []
        buffers |= {at_point(point, x): rhs.buffers[x] for x in moving}
        for x in copied:
            kept = buffers[at_point(point, x)] = vectors(1 if x is TIME else len(rhs.buffers[x]))
            calls.append(
                Call(copy_state, range(len(kept)), control=rhs.control, kept=kept, given=rhs.buffers[x])
            )
    buffers = {
        **rhs.buffers,
        **buffers,
        RATIO: rhs.memory.row(),
        ATOL: rhs.control[c.ATOL :],
        LEAST_SCALE: rhs.control[c.LEAST_SCALE :],
    }
    for position, kernel in kernels.items():
        layer = None if position is None else rhs.layers[position]
        calls.append(
            layer.call(kernel, buffers) if isinstance(layer, EdgeByEdge) else rhs.node_call(kernel, buffers)
        )
        calls.append(
            Call(heed_gates, control=rhs.control, ratios=buffers[RATIO], nodes=problem.nodes, lanes=rhs.lanes)
        )
    return calls
