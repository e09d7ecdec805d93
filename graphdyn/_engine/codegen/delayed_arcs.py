"""The loops over arcs with delays of their own, for formulas that read the source alone.

A vector holds one lane's source at the times of a window: see `dynamics.delay_windows`.
"""

from collections.abc import Mapping
from functools import lru_cache

from ..._expressions.expression import Expr, Symbol, by_name, symbols_in
from ..._system.equations import on_node
from ..plan.literals import is_table
from ..plan.plan import Plan
from .arithmetic import Writer
from .loops import HEADER, Generated, indented

_IMPORTS = """\
from graphdyn._engine.dynamics import delay_windows as windows, delays
"""


def source_formulas(plan: Plan, position: int, varying: bool) -> dict[Symbol, Expr]:
    """Return a layer's formulas that read the past, or those that are constant."""
    layer = plan.layers[position]
    return {total: x for total, x in layer.formulas if bool(x.symbols & layer.own) == varying}


class _Body:
    """The lines that evaluate some formulas at an arc's `source`, once the symbols in `given` are set."""

    def __init__(self, plan: Plan, formulas: Mapping[Symbol, Expr], given: frozenset[Symbol]) -> None:
        writer, self.inputs = Writer(plan.uniform), tuple(by_name(symbols_in(formulas.values()) - given))
        self.values = [*map(writer.name, formulas.values())]
        self.once = [
            f"{x}_ = {x if is_table(x) else f'splat(flat({x})[lane])'}"
            for x in self.inputs
            if on_node(x) in plan.uniform
        ]
        self.once += writer.once
        self.lines = [
            f"{x}_ = splat(flat({x})[source * lane_count + lane])"
            for x in self.inputs
            if on_node(x) not in plan.uniform
        ]
        self.lines += writer.lines

    def kernel(self, leading: str, lines: list[str], outputs: tuple[Symbol, ...] = ()) -> Generated:
        names = ", ".join([leading, *map(str, self.inputs + outputs)])
        source = HEADER + _IMPORTS + "\n".join([f"def kernel({names}):", *indented(self.once + lines), ""])
        return Generated(lambda _: source, self.inputs, outputs)


@lru_cache(maxsize=256)
def kernel_of_window(plan: Plan, position: int, powers: int) -> Generated:
    """Return the kernel that adds some arcs to a window's sums.

    The grid has polynomials of so many `powers`. With 1 it has each stage's values, and with 0 there is none.
    """
    layer = plan.layers[position]
    body = _Body(plan, source_formulas(plan, position, varying=True), layer.own)
    count, pasts = len(body.values), [*enumerate(x for x, _ in layer.past)]
    fraction = "fractions[table + arc]" if powers > 1 else "0.0"
    from_grid = [
        "back = backs[table + arc]",
        "at = source * node_pitch + ((origin - back) & (capacity - 1)) + plane",
        *(f"{x}_ = windows.on_grid(grid, at + {k} * span, pitch, {powers}, {fraction})" for k, x in pasts),
    ]
    locating = [
        "then = windows.times_ago(ring, lane, rows[windows.TIMES], rows[windows.SIDE], lengths[arc])",
        "slot = delays.locate(ring, lane, slot, lanes.lane_of(then, 0))",
    ]
    pieces = {x: f"windows.on_pieces(ring, lane, slot, variables[{k}], source, then)" for k, x in pasts}

    def loop(reading: list[str]) -> list[str]:
        adding = (
            f"sums[to + {k}] = where(wanted, fma({x}, gain, sums[to + {k}]), sums[to + {k}])"
            for k, x in enumerate(body.values)
        )
        ends = f"source, to, gain = sources[arc], out + targets[arc] * {count}, weights[arc]"
        return [
            "for arc in range(cursor[windows.FIRST], cursor[windows.LAST]):",
            *indented([ends, *reading, *body.lines, *adding]),
        ]

    lines = [
        "ring, slot = delays.Ring(header, oldest, kept, blocks, lane_count), 0",
        "stage, wanted = cursor[windows.STAGE], rows[windows.WANTED] > 0.0",
        "out = stage * size",
    ]
    if powers:
        early = [
            "if back > reach:",
            *indented([*locating, "early = rows[windows.STEP_NUMBERS] < float(back)"]),
            *(f"    {x}_ = where(early, {piece}, {x}_)" for x, piece in pieces.items()),
        ]
        lines += [
            "reach, origin, pitch = cursor[windows.REACH], cursor[windows.STEPS] & -WIDTH, capacity + WIDTH",
            f"span, table, plane = planes * pitch, stage * arcs, {'stage * pitch' if powers == 1 else 0}",
            f"node_pitch = {len(pasts)} * span",
            "if reach >= deepest:",
            *indented([*loop(from_grid), "return"]),
            "if reach >= 0:",
            *indented([*loop(from_grid + early), "return"]),
        ]
    lines += loop(locating + [f"{x}_ = {piece}" for x, piece in pieces.items()])
    return body.kernel(
        "lane, lane_count, header, oldest, kept, blocks, rows, cursor, sums, size, grid, capacity, planes, "
        "deepest, variables, arcs, sources, targets, weights, lengths, backs, fractions",
        lines,
    )


@lru_cache(maxsize=256)
def kernel_of_totals(plan: Plan, position: int, varying: bool) -> Generated:
    """Return the kernel that takes one lane's totals from a window, and adds some arcs as they are now.

    Constant totals have no window, and start from 0.
    """
    formulas = source_formulas(plan, position, varying)
    body, count = _Body(plan, formulas, frozenset()), len(formulas)
    taken = "flat(sums)[at + (node * {count} + {k}) * WIDTH]" if varying else "0.0"
    lines = [
        *["at = cursor[windows.RESULT]"] * varying,
        "for node in range(nodes):",
        *(
            f"    flat({total})[node * lane_count + lane] = {taken.format(count=count, k=k)}"
            for k, total in enumerate(formulas)
        ),
        "for arc in range(arcs):",
        "    source, to = sources[arc], targets[arc] * lane_count + lane",
        *indented(body.lines),
        *(
            f"    flat({total})[to] = lanes.lane_of(fma({x}, splat(weights[arc]), flat({total})[to]), 0)"
            for total, x in zip(formulas, body.values, strict=True)
        ),
    ]
    leading = "lane, lane_count, nodes, arcs, sources, targets, weights" + ", sums, cursor" * varying
    return body.kernel(leading, lines, tuple(formulas))
