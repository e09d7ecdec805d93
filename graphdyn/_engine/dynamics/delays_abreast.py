"""Sums of delayed variables for runs that take the same whole steps side by side.

A vector then holds one step of all the runs, so they share each arc's place and every load is aligned.
The terms and their order are those of `delay_windows`, and so are the bits.
"""

from typing import NamedTuple

from ..runtime import control as c
from ..runtime.programs import pointer, run
from ..simd.lanes import WIDTH, Calls, Numbers, Vector, Vectors, fma, inlined, lane_of, splat
from .delay_windows import CURSOR_SIZE, RESULT, Grid, place_of
from .delays import HEAD, POLYNOMIALS, Ring, first_number, locate, value_at


class Gathered(NamedTuple):
    """Arcs in groups with one target. Then come those shorter than eight steps, from `starts[groups]` on."""

    groups: int
    size: int
    starts: Numbers
    sources: Numbers
    targets: Numbers
    weights: Numbers
    backs: Numbers  # stage x arc, as are the fractions
    fractions: Numbers


class Sums(NamedTuple):
    """Vectors as stage x step of eight x node x total, and the variable on the grid that each total sums."""

    values: Vectors
    variables: Numbers
    totals: int
    steps: Numbers  # how many the grid holds, which is -1 in a new run
    step_start: Numbers


@inlined
def _read(values: Vectors, at: int, pitch: int, powers: int, fraction: float) -> Vector:
    total = values[at + (powers - 1) * pitch]
    for power in range(powers - 2, -1, -1):
        total = fma(total, fraction, values[at + power * pitch])
    return total


@inlined
def _keep_step(ring: Ring, grid: Grid, values: Vectors, slot: int, first: int, last: int) -> None:
    """Put a slot's polynomials at some places of the grid."""
    polynomials, length = pointer(ring.header[POLYNOMIALS], "float:8"), grid.capacity + WIDTH
    for k in range(grid.kept):
        for plane in range(grid.planes):
            for node in range(grid.nodes):
                at = first_number(ring, slot, grid.variables[k]) // WIDTH + node
                if grid.is_whole and plane > 0:
                    value = value_at(polynomials, at, ring.blocks, 1.0)
                else:
                    value = polynomials[at + plane * ring.blocks]
                row = ((node * grid.kept + k) * grid.planes + plane) * length
                for place in range(first, last):
                    values[row + place] = values[row + place + grid.capacity * (place < WIDTH)] = value


@inlined
def _add_arcs(grid: Grid, values: Vectors, arcs: Gathered, sums: Sums, stage: int, powers: int) -> None:
    """Bring one stage's sums up to this step. At every eighth, the long arcs are summed for eight."""
    steps, pitch, size, out = sums.steps[0], grid.capacity + WIDTH, grid.nodes * sums.totals, sums.values
    apart, table, mask = grid.kept * grid.planes * pitch, stage * arcs.size, grid.capacity - 1
    first = (stage * WIDTH + steps % WIDTH) * size
    for i in range(WIDTH * size if steps % WIDTH == 0 else 0):
        out[first + i] = splat(0.0)
    for k in range(sums.totals):
        plane = (sums.variables[k] * grid.planes + stage * grid.is_whole) * pitch
        for group in range(arcs.groups if steps % WIDTH == 0 else 0):
            to = first + arcs.targets[arcs.starts[group]] * sums.totals + k
            s0, s1, s2, s3 = out[to], out[to + size], out[to + 2 * size], out[to + 3 * size]
            s4, s5, s6, s7 = out[to + 4 * size], out[to + 5 * size], out[to + 6 * size], out[to + 7 * size]
            for arc in range(arcs.starts[group], arcs.starts[group + 1]):
                at = arcs.sources[arc] * apart + plane + ((steps - arcs.backs[table + arc]) & mask)
                weight, fraction = arcs.weights[arc], arcs.fractions[table + arc]
                s0 = fma(_read(values, at, pitch, powers, fraction), weight, s0)
                s1 = fma(_read(values, at + 1, pitch, powers, fraction), weight, s1)
                s2 = fma(_read(values, at + 2, pitch, powers, fraction), weight, s2)
                s3 = fma(_read(values, at + 3, pitch, powers, fraction), weight, s3)
                s4 = fma(_read(values, at + 4, pitch, powers, fraction), weight, s4)
                s5 = fma(_read(values, at + 5, pitch, powers, fraction), weight, s5)
                s6 = fma(_read(values, at + 6, pitch, powers, fraction), weight, s6)
                s7 = fma(_read(values, at + 7, pitch, powers, fraction), weight, s7)
            out[to], out[to + size], out[to + 2 * size], out[to + 3 * size] = s0, s1, s2, s3
            out[to + 4 * size], out[to + 5 * size], out[to + 6 * size], out[to + 7 * size] = s4, s5, s6, s7
        for arc in range(arcs.starts[arcs.groups], arcs.size):
            at = arcs.sources[arc] * apart + plane + ((steps - arcs.backs[table + arc]) & mask)
            value = _read(values, at, pitch, powers, arcs.fractions[table + arc])
            to = first + arcs.targets[arc] * sums.totals + k
            out[to] = fma(value, arcs.weights[arc], out[to])


def bring_sums_abreast(
    control: Vectors,
    ring: Ring,
    grid: Grid,
    values: Vectors,
    arcs: Gathered,
    sums: Sums,
    fractions: Vectors,
    cursors: Numbers,
    offsets: Numbers,
    one_by_one: Calls,
) -> None:
    """Do as `bring_sums` for all lanes, whose own sums lie at `offsets`. A short step goes one by one."""
    lead = place_of(control[c.STATUS], c.RUNNING, 0.0)
    t, dt = lane_of(control[c.T], lead), lane_of(control[c.DT], lead)
    if lane_of(control[c.H], lead) != dt:
        run(one_by_one)
        return
    if sums.steps[0] < 0 or t != sums.step_start[0]:
        place = sums.steps[0] & (grid.capacity - 1)
        first = 0 if sums.steps[0] < 0 else place  # the history, which is constant, fills the grid
        _keep_step(ring, grid, values, locate(ring, lead, ring.header[HEAD], t), first, place + 1)
        sums.steps[0], sums.step_start[0] = sums.steps[0] + 1, t
        for stage in range(grid.stages):
            if grid.is_whole:  # a loop of its own, with no polynomials
                _add_arcs(grid, values, arcs, sums, stage, 1)
            else:
                _add_arcs(grid, values, arcs, sums, stage, grid.planes)
    now = lane_of(control[c.STAGE_TIME], lead)
    stage = place_of(fma(fractions[0], dt, t), now, 4 * c.SAME_TIME * (t + dt))
    result = (stage * WIDTH + sums.steps[0] % WIDTH) * grid.nodes * sums.totals * WIDTH
    for lane in range(WIDTH):
        cursors[lane * CURSOR_SIZE + RESULT] = result + lane - offsets[lane] * WIDTH
