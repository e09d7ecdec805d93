"""Locating zero crossings within an accepted step, by bisection on its interpolant."""

import math
from typing import NamedTuple

import numpy as np

from ..._system.equations import TIME
from ..codegen.loops import Generated
from ..codegen.plan_kernels import kernel_of_event
from ..right_hand_side import RightHandSide
from ..runtime import control as c
from ..runtime.buffers import vectors
from ..runtime.calls import Call, Program
from ..runtime.clock import stage_time_call
from ..runtime.programs import run
from ..runtime.records import Interpolant, term_rise, term_weight
from ..simd.elementary import largest_of_run, maximum, minimum
from ..simd.lanes import (
    WIDTH,
    Calls,
    Numbers,
    Vector,
    Vectors,
    absolute,
    any_lane,
    as_number,
    floor,
    fma,
    inlined,
    invert,
    lane_of,
    negate,
    splat,
    where,
)
from ..solvers.base import Solver

_BISECTIONS = 48
LEADING = 4  # numbers in a log entry before the variables: the run, the event, the time and the node


class Log(NamedTuple):
    """The entries so far, and their count."""

    numbers: Numbers
    length: Numbers


class Watched(NamedTuple):
    """One event. `values` holds its function before the step, after it, and halfway.

    The last is read only if the step `may_graze`: cross and come back, which error control rules out.
    """

    number: int
    direction: int
    stops: int
    may_graze: int
    nodes: Vectors
    values: Vectors


class Probe(NamedTuple):
    """A program for an event's function on one vector of nodes.

    The rows of `scratch` are its result, the time, the variables and the per-node constants.
    """

    program: Calls
    scratch: Vectors
    rows: int
    constants: Vectors
    constant_rows: int


@inlined
def _end_runs(control: Vectors, t: Vector) -> None:
    """Make `t` the end and the last sample of the lanes in which it comes before the end."""
    ending = t < control[c.T_END]
    earlier = negate(floor((control[c.FIRST_SAMPLE] - t) / control[c.SPACING]))
    earlier = where(control[c.SPACING] > 0.0, earlier, 0.0)
    samples = minimum(maximum(earlier, control[c.RECORDED]) + 1.0, control[c.SAMPLES])
    control[c.SAMPLES] = where(ending, samples, control[c.SAMPLES])
    control[c.NEXT_SAMPLE] = where(ending & (samples - control[c.RECORDED] == 1.0), t, control[c.NEXT_SAMPLE])
    control[c.T_END] = where(ending, t, control[c.T_END])


@inlined
def _turning_point(start: Vector, middle: Vector, end: Vector) -> tuple[Vector, Vector]:
    """Return where a parabola turns, and whether that is in the step and may be across 0 from its ends."""
    bulge = (middle - start) + (middle - end)
    vertex = 0.5 + (end - start) / (4.0 * bulge)
    is_inside = (
        (vertex > 0.0) & (vertex < 1.0) & (((start > 0.0) & (end > 0.0)) | ((start < 0.0) & (end < 0.0)))
    )
    return vertex, is_inside & (minimum(absolute(start), absolute(end)) < absolute(bulge))


def locate(
    control: Vectors,
    remaining: Numbers,
    entries: Log,
    watch: Watched,
    probe: Probe,
    interpolant: Interpolant,
    blocks: int,
    lanes: int,
) -> None:
    """Log one event's crossings. The slice ends once more than `_ROOM` are logged."""
    (log, logged), (event, direction, stops, may_graze, watched, values) = entries, watch
    program, scratch, rows, constants, constant_rows = probe

    def value_at(fraction: Vector, i: int) -> Vector:
        for row in range(constant_rows):
            scratch[2 + rows + row] = constants[row * blocks + i]
        scratch[1] = fma(fraction, control[c.H], control[c.T])
        for row in range(rows):
            scratch[2 + row] = interpolant.state[row * blocks + i]
        for term in range(interpolant.terms):
            weight = term_weight(interpolant, term, fraction)
            for row in range(rows):
                rise = term_rise(control, interpolant, term, row * blocks + i)
                scratch[2 + row] = fma(weight, rise, scratch[2 + row])
        run(program)
        return scratch[0]

    accepted, first_stop = control[c.ACCEPT] > 0.0, splat(math.inf)
    for i in range(blocks):
        start, end, is_watched = values[i], values[blocks + i], accepted & (watched[i] > 0.0)
        turn, at_turn = splat(1.0), end
        if may_graze:
            vertex, is_near = _turning_point(start, values[2 * blocks + i], end)
            if any_lane(is_near & is_watched):
                at_vertex = value_at(where(is_near, vertex, 1.0), i)
                grazes = is_near & (at_vertex * where(start > 0.0, 1.0, -1.0) < 0.0)
                turn, at_turn = where(grazes, vertex, 1.0), where(grazes, at_vertex, end)
        for half in range(1 + may_graze):
            before, after = (at_turn, end) if half else (start, at_turn)
            rises, falls = (before < 0.0) & (after >= 0.0), (before > 0.0) & (after <= 0.0)
            crosses = is_watched & (rises if direction > 0 else falls if direction < 0 else rises | falls)
            if not any_lane(crosses):
                continue
            low, high = (turn, splat(1.0)) if half else (splat(0.0), turn)
            for bisection in range(_BISECTIONS + 1):
                # End just past the crossing, so that a run continued from there does not meet it again.
                fraction = high if bisection == _BISECTIONS else (low + high) * 0.5
                value = value_at(fraction, i)
                not_yet = (rises & (value < 0.0)) | (invert(rises) & (value > 0.0))
                low, high = where(not_yet, fraction, low), where(not_yet, high, fraction)
            first_stop = minimum(first_stop, where(crosses, scratch[1], math.inf))
            for lane in range(WIDTH):
                if lane_of(as_number(crosses), lane) > 0.0:
                    at = logged[0] * (LEADING + rows)
                    log[at], log[at + 1] = lane_of(control[c.RUN], lane), event
                    log[at + 2], log[at + 3] = lane_of(scratch[1], lane), (i * WIDTH + lane) // lanes
                    for row in range(rows):
                        log[at + LEADING + row] = lane_of(scratch[2 + row], lane)
                    logged[0] += 1
    if logged[0] > _ROOM:
        remaining[0] = 0
    if stops:
        first_stop = negate(largest_of_run(negate(first_stop), lanes))
        _end_runs(control, first_stop * (1 + 4 * c.SAME_TIME))


_ROOM = 2**14  # entries, beyond those that one step can add


class Watcher:
    """Logs the events of a batch's runs. `calls` come after a step is judged."""

    def __init__(self, rhs: RightHandSide, solver: Solver, remaining: np.ndarray, may_graze: bool) -> None:
        self._rhs, problem = rhs, rhs.problem
        watches, constants = problem.system.watches, len(problem.plan.node_constants)
        self._log = np.empty((_ROOM + 2 * len(watches) * rhs.blocks * WIDTH, LEADING + rhs.rows))
        self._logged, per_node = np.zeros(1, np.int64), rhs.loaded[rhs.size :]
        points = [(c.T, rhs.state), (c.T_NEXT, solver.now)] + [(c.STAGE_TIME, solver.scratch)] * may_graze
        self.calls = [stage_time_call(rhs.control, 0.5), solver.halfway()] * may_graze
        for number, watch in enumerate(watches):
            kernel = kernel_of_event(problem.plan, number)
            values, watched = vectors(3 * rhs.blocks), vectors(rhs.blocks)
            watched.reshape(-1, rhs.lanes)[: problem.nodes] = np.frombuffer(watch.nodes, bool)[:, None]
            self.calls += [
                self._evaluation(
                    kernel, rhs.blocks, rhs.control[time:], state, per_node, values[k * rhs.blocks :]
                )
                for k, (time, state) in enumerate(points)
            ]
            scratch = vectors(2 + rhs.rows + constants)
            probe = self._evaluation(kernel, 1, scratch[1:], scratch[2:], scratch[2 + rhs.rows :], scratch)
            locating = Call(
                locate,
                control=rhs.control,
                remaining=remaining,
                entries=Log(self._log.ravel(), self._logged),
                watch=Watched(number, watch.direction, watch.stops, may_graze, watched, values),
                probe=Probe(Program([probe]), scratch, rhs.rows, per_node, constants),
                interpolant=solver.interpolant,
                blocks=rhs.blocks,
                lanes=rhs.lanes,
            )
            self.calls.append(locating)

    def _evaluation(
        self,
        kernel: Generated,
        blocks: int,
        time: np.ndarray,
        state: np.ndarray,
        per_node: np.ndarray,
        out: np.ndarray,
    ) -> Call:
        plan = self._rhs.problem.plan
        buffers = {**self._rhs.buffers, TIME: time}
        for symbols, rows in [(plan.variables, state), (plan.node_constants, per_node)]:
            buffers |= {symbol: rows[k * blocks :] for k, symbol in enumerate(symbols)}
        return kernel.call(range(blocks), buffers | {kernel.outputs[0]: out}, pitch=blocks)

    def drain(self) -> np.ndarray:
        """Empty the log, whose rows are the run, the event, the time, the node and its variables."""
        entries, self._logged[0] = self._log[: self._logged[0]].copy(), 0
        return entries
