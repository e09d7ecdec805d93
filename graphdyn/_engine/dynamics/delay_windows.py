"""Sums over arcs that each have a delay, found for eight times at once.

No step is longer than a delay, so what arrives during a step is known before it is taken. A vector
therefore holds a window of times, and one visit to an arc serves them all:

- Any step can put its stages in the window, which is then read off the ring's pieces.
- Whole fixed steps put one stage of eight steps in it. They are also kept on a grid, node by node, where
  an arc's window is one load for each power, at a place and a fraction that never change. An arc that is
  fewer than eight steps long is visited every fourth, second or single step.

Each lane is done on its own, so a run gives the same bits alone and in a sweep.
"""

from typing import NamedTuple

from ..runtime import control as c
from ..runtime.clock import stage_time
from ..runtime.programs import pointer, run
from ..simd.elementary import maximum, minimum
from ..simd.lanes import (
    WIDTH,
    Calls,
    Numbers,
    Vector,
    Vectors,
    absolute,
    as_number,
    flat,
    fma,
    inlined,
    lane_of,
    load_from,
    splat,
    store_from,
    where,
)
from .delays import (
    HEAD,
    JUST_AFTER,
    POLYNOMIALS,
    POWERS,
    Ring,
    end_of,
    first_number,
    locate,
    newest,
    value_at,
)

STRIDES = 1, 2, 4, WIDTH  # steps from one visit to an arc to the next

# The vectors of a window. SIDE is what is read in place of time 0, and WANTED marks the times that count.
TIMES, SIDE, WANTED = range(3)
STEP_NUMBERS, COUNTING = 3, 4  # of its steps on the grid; and 0, 1, 2, ...
STAGE_TIMES, STEP_START, GRID_START = range(5, 8)
WINDOW_ROWS = 8

# Its integers. The first four tell a visit its arcs, its sums, and how far back the grid goes (or -1).
FIRST, LAST, STAGE, REACH = range(4)
STEPS, VISITED = 4, 5  # how many steps are on the grid, and were at the last visit; -1 before the first
BEFORE = 6  # how many steps before those it holds too, as a history that is constant
RESULT = 7  # where the present stage's sums start, among the plain numbers
CURSOR_SIZE = 8


class Window(NamedTuple):
    """One lane's window, and its sums: `size` vectors for each stage on the grid, and then for any step."""

    rows: Vectors
    cursor: Numbers
    sums: Vectors
    size: int
    fractions: Vectors  # of a step, at which its stages are
    bounds: Numbers  # where the arcs of each stride start
    add_arcs: Calls


class Grid(NamedTuple):
    """Whole steps as node x variable x plane x step, round a ring whose first vector is repeated at its end.

    The planes are the powers of a step's polynomial or, if all delays are whole steps, its stages' values.
    """

    values: Numbers
    capacity: int
    planes: int
    is_whole: int
    degree: int  # of the method's polynomials
    stages: int  # 0 if there is no grid
    variables: Numbers  # their places in the ring
    kept: int
    nodes: int


@inlined
def on_grid(values: Numbers, at: int, pitch: int, planes: int, fraction: float) -> Vector:
    """Return a variable at one fraction of eight steps."""
    total = load_from(values, at + (planes - 1) * pitch)
    for power in range(planes - 2, -1, -1):
        total = fma(total, fraction, load_from(values, at + power * pitch))
    return total


@inlined
def times_ago(ring: Ring, lane: int, times: Vector, side: Vector, delay: float) -> Vector:
    """Return the times one delay back."""
    then = times - delay
    return minimum(where(absolute(then) > times * c.SAME_TIME, then, side), splat(newest(ring, lane)))


@inlined
def on_pieces(ring: Ring, lane: int, slot: int, k: int, node: int, then: Vector) -> Vector:
    """Return a node's kept variable k at rising times, of which the first is in `slot`."""
    numbers, pitch = pointer(ring.header[POLYNOMIALS], "float64"), ring.blocks * WIDTH
    begin, end, place = end_of(ring, lane, slot - 1), end_of(ring, lane, slot), node * ring.lanes + lane
    values = value_at(numbers, first_number(ring, slot, k) + place, pitch, (then - begin) / (end - begin))
    while end < lane_of(then, WIDTH - 1):
        slot += 1
        begin, end = end, end_of(ring, lane, slot)
        if end > begin:
            at = first_number(ring, slot, k) + place
            values = where(then > begin, value_at(numbers, at, pitch, (then - begin) / (end - begin)), values)
    return values


@inlined
def _copy_to_grid(ring: Ring, lane: int, grid: Grid, slot: int, step: int) -> None:
    numbers, pitch = pointer(ring.header[POLYNOMIALS], "float64"), ring.blocks * WIDTH
    at, length = step & (grid.capacity - 1), grid.capacity + WIDTH
    again = grid.capacity if at < WIDTH else 0
    for k in range(grid.kept):
        first = first_number(ring, slot, grid.variables[k]) + lane
        for plane in range(grid.planes):
            is_end = grid.is_whole and plane > 0
            for node in range(grid.nodes):
                place = first + node * ring.lanes
                value = value_at(numbers, place, pitch, 1.0) if is_end else numbers[place + plane * pitch]
                to = ((node * grid.kept + k) * grid.planes + plane) * length + at
                grid.values[to] = grid.values[to + again] = value


@inlined
def _is_whole_step(begin: float, end: float, dt: float) -> bool:
    return begin >= 0.0 and abs(end - begin - dt) <= c.SAME_TIME * (begin + dt)


@inlined
def _has_degree(ring: Ring, lane: int, grid: Grid, slot: int, degree: int) -> bool:
    """Return whether a slot's polynomials have no higher powers."""
    numbers, pitch = pointer(ring.header[POLYNOMIALS], "float64"), ring.blocks * WIDTH
    for k in range(grid.kept):
        for power in range(degree + 1, POWERS):
            first = first_number(ring, slot, grid.variables[k]) + power * pitch + lane
            for node in range(grid.nodes):
                if numbers[first + node * ring.lanes] != 0.0:
                    return False
    return True


@inlined
def _take_over_past(ring: Ring, lane: int, grid: Grid, cursor: Numbers, slot: int, dt: float) -> int:
    """Return the last slot of a given past that is unlike a whole step. A constant history fills the grid."""
    while (
        slot > ring.oldest[lane]
        and _is_whole_step(end_of(ring, lane, slot - 1), end_of(ring, lane, slot), dt)
        and _has_degree(ring, lane, grid, slot, grid.degree)
    ):
        slot -= 1
    if slot == ring.oldest[lane] + 1 and _has_degree(ring, lane, grid, slot, 0):
        _copy_to_grid(ring, lane, grid, slot, 0)
        cursor[BEFORE], length = grid.capacity, grid.capacity + WIDTH
        for row in range(grid.nodes * grid.kept * grid.planes):
            value = splat(grid.values[row * length])
            for at in range(row * length, (row + 1) * length, WIDTH):
                store_from(grid.values, at, value)
    return slot


@inlined
def _extend_grid(ring: Ring, lane: int, grid: Grid, window: Window, t: float, dt: float) -> None:
    """Add the step that led to a time, or start anew. A run that is continued adds its earlier steps."""
    rows, cursor = window.rows, window.cursor
    first = last = locate(ring, lane, ring.header[HEAD], t)
    if _is_whole_step(lane_of(rows[STEP_START], 0), t, dt):
        first -= 1
    else:
        cursor[BEFORE] = 0
        if cursor[STEPS] < 0:
            first = _take_over_past(ring, lane, grid, cursor, last, dt)
        cursor[STEPS], cursor[VISITED], rows[GRID_START] = 0, -1, splat(end_of(ring, lane, first))
    for slot in range(first + 1, last + 1):
        _copy_to_grid(ring, lane, grid, slot, cursor[STEPS])
        cursor[STEPS] += 1


@inlined
def _clear(window: Window, stage: int) -> None:
    for i in range(stage * window.size, (stage + 1) * window.size):
        window.sums[i] = splat(0.0)


@inlined
def _visit_due_arcs(window: Window, stages: int, dt: float) -> None:
    """Add the arcs whose turn it is to the sums of the steps to come: always the longest strides first."""
    rows, cursor, is_first = window.rows, window.cursor, window.cursor[VISITED] < 0
    steps = cursor[VISITED] = cursor[STEPS]
    cursor[REACH] = steps + cursor[BEFORE]
    numbers = rows[STEP_NUMBERS] = rows[COUNTING] + float(steps - steps % WIDTH)
    for stage in range(stages):
        fraction = flat(window.fractions)[stage]
        cursor[STAGE], rows[SIDE] = stage, splat(JUST_AFTER if fraction == 0.0 else 0.0)
        if is_first or steps % WIDTH == 0:
            _clear(window, stage)
        for level in range(len(STRIDES) - 1, -1, -1):
            cursor[FIRST], cursor[LAST], rest = (
                window.bounds[level],
                window.bounds[level + 1],
                (1 << level) - 1,
            )
            if (is_first or steps & rest == 0) and cursor[FIRST] < cursor[LAST]:
                within = minimum(maximum(numbers, splat(float(steps))), splat(float(steps | rest)))
                rows[TIMES] = fma(within + fraction, dt, rows[GRID_START])
                rows[WANTED] = as_number(within == numbers)
                run(window.add_arcs)


@inlined
def place_of(times: Vector, t: float, slack: float) -> int:
    """Return the first lane that holds a time, or WIDTH."""
    for k in range(WIDTH):
        if abs(lane_of(times, k) - t) <= slack:
            return k
    return WIDTH


@inlined
def _visit_all_arcs(control: Vectors, lane: int, window: Window, stage: int) -> None:
    """Find the sums at all the stages of this step or, if the time is none of those, at that time."""
    rows, cursor, now = window.rows, window.cursor, lane_of(control[c.STAGE_TIME], lane)
    for k in range(WIDTH):
        time = stage_time(control, control[c.T], control[c.T_NEXT], splat(flat(window.fractions)[k]))
        flat(rows)[TIMES * WIDTH + k] = lane_of(time, lane)
    times = minimum(rows[TIMES], splat(lane_of(rows[TIMES], WIDTH - 1)))  # at a switch, H is the last step's
    rows[STAGE_TIMES] = rows[TIMES] = times if place_of(times, now, 0.0) < WIDTH else splat(now)
    rows[SIDE] = where(rows[TIMES] == lane_of(control[c.T], lane), JUST_AFTER, 0.0)
    rows[WANTED], cursor[STAGE], cursor[REACH] = splat(1.0), stage, -1
    cursor[FIRST], cursor[LAST] = window.bounds[0], window.bounds[len(STRIDES)]
    _clear(window, stage)
    run(window.add_arcs)


def bring_sums(control: Vectors, lane: int, ring: Ring, grid: Grid, window: Window) -> None:
    """See that the window's sums hold the present stage, and say where in `cursor[RESULT]`."""
    if lane_of(control[c.STATUS], lane) != c.RUNNING:
        return
    rows, cursor = window.rows, window.cursor
    t, dt = lane_of(control[c.T], lane), lane_of(control[c.DT], lane)
    now = lane_of(control[c.STAGE_TIME], lane)
    if t != lane_of(rows[STEP_START], 0):
        if grid.stages:
            _extend_grid(ring, lane, grid, window, t, dt)
        rows[STEP_START], rows[STAGE_TIMES] = splat(t), splat(-1.0)
    if grid.stages and lane_of(control[c.H], lane) == dt:
        if cursor[VISITED] != cursor[STEPS]:
            _visit_due_arcs(window, grid.stages, dt)
        stage = place_of(fma(window.fractions[0], dt, t), now, 4 * c.SAME_TIME * (t + dt))
        if stage < grid.stages:
            cursor[RESULT] = stage * window.size * WIDTH + cursor[STEPS] % WIDTH
            return
    if place_of(rows[STAGE_TIMES], now, 0.0) == WIDTH:
        _visit_all_arcs(control, lane, window, grid.stages)
    cursor[RESULT] = grid.stages * window.size * WIDTH + place_of(rows[STAGE_TIMES], now, 0.0)
