"""Taking the numbers and tables out of equations, so that those that differ in no more share their code."""

from functools import lru_cache
from typing import Any

from ..._expressions import operations as op
from ..._expressions.expression import Expr, Symbol, fold, with_args
from ..._system.equations import Equations

_NUMBER, _TABLE = "literal", "table"


def is_table(symbol: Symbol) -> bool:
    """Return whether a symbol stands for a table, which a kernel takes as a pointer."""
    return symbol.name.startswith(_TABLE)


def is_literal(symbol: Symbol) -> bool:
    """Return whether a symbol stands for a number or table of the equations."""
    return symbol.name.startswith((_NUMBER, _TABLE))


def _stays_in_code(node: Expr, position: int) -> bool:
    """Return whether a number shapes the code: a whole exponent, or a bound as in clip(x, -1, 1)."""
    if node.operation == "power":
        return position == 1 and op.whole_exponent(node) is not None
    return node.operation not in op.ARITHMETIC and node.args[position].value in (0, 1, -1)


@lru_cache(maxsize=256)
def lift_literals(
    equations: Equations, events: tuple[Expr, ...]
) -> tuple[Equations, tuple[Expr, ...], dict[Symbol, Any]]:
    """Return the equations and events with symbols for their literals, and the value of each.

    Equal numbers share a symbol only in the same role, so that a swept one seldom merges with another.
    """
    symbols: dict[tuple[Expr, str, int], Symbol] = {}

    def lifted(leaf: Expr, role: str, position: int) -> Expr:
        prefix = _TABLE if leaf.operation == "table" else _NUMBER
        return symbols.setdefault((leaf, role, position), Symbol(f"{prefix}{len(symbols)}"))

    def rule(node: Expr, args: list[Expr]) -> Expr:
        for k, arg in enumerate(args):
            if arg.operation in ("number", "table") and not _stays_in_code(node, k):
                args[k] = lifted(arg, node.operation, k)
        return with_args(node, args)

    roots = [*equations.expressions, *events]
    new = fold(roots, rule)
    new |= {x: lifted(x, "result", 0) for x in roots if x.operation == "number" and x.value != 0}
    values = {symbol: leaf.value for (leaf, _, _), symbol in symbols.items()}
    return equations.rewritten(new), tuple(new[x] for x in events), values
