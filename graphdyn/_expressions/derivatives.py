"""Derivatives, by the chain rule from the result back to the symbols.

That order keeps them finite where the function's are. In 1 / (1 + exp(-k x)) the exponential may overflow,
but the result's sensitivity to it is 0 by then, and `chain` lets that win.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from . import operations as op
from .expression import ONE, ZERO, Expr, Symbol, nodes
from .properties import is_singular_step


def _selected(node: Expr, sensitivity: Expr) -> tuple[Expr, ...] | None:
    """Return what each operand of a selection gets of the result's sensitivity."""
    if node.operation == "absolute":
        (x,) = node.args
        return (op.where(op.less(0, x), sensitivity, op.where(op.less(x, 0), -sensitivity, 0)),)
    if node.operation not in ("where", "minimum", "maximum"):
        return None
    *_, a, b = node.args
    first = {"where": node.args[0], "minimum": op.less(a, b), "maximum": op.less(b, a)}[node.operation]
    shares = op.where(first, sensitivity, 0), op.where(first, 0, sensitivity)
    return (ZERO, *shares) if node.operation == "where" else shares


def gradient(expression: Expr, symbols: Sequence[Symbol]) -> list[Expr]:
    """Return the derivative by each symbol. One that is zero everywhere is `ZERO`."""
    wanted = frozenset(symbols)
    steps = [x for x in nodes([expression], lambda x: wanted.isdisjoint(x.symbols)) if x.symbols & wanted]
    singular: set[Expr] = set()  # the steps that hold a singular one
    for node in steps:
        if is_singular_step(node, node.symbols) or not singular.isdisjoint(node.args):
            singular.add(node)
    sensitivities: dict[Expr, Expr] = defaultdict(lambda: ZERO, {expression: ONE})
    within: set[Expr] = set()  # the steps whose sensitivity may not be finite

    def times(node: Expr, partial: Expr) -> Expr:
        sensitivity = sensitivities[node]
        is_plain = not (node in singular or node in within) or not (sensitivity.symbols and partial.symbols)
        return sensitivity * partial if is_plain else op.chain(sensitivity, partial)

    for node in reversed(steps):
        if not node.args or sensitivities[node] is ZERO:
            continue
        shares = _selected(node, sensitivities[node])
        if shares is None and (rule := op.OPERATIONS[node.operation].partials):
            partials = rule(node, *node.args)
            shares = tuple(times(node, x) for x in (partials if isinstance(partials, tuple) else [partials]))
        for arg, share in zip(node.args, shares or (), strict=False):
            sensitivities[arg] += share
        if node in within or (node in singular and node.operation not in op.SUMS):
            within.update(node.args)
    return [sensitivities[symbol] for symbol in symbols]


def derivative(expression: Expr, symbol: Symbol) -> Expr:
    """Return the derivative by one symbol."""
    return gradient(expression, [symbol])[0]


def differential(expression: Expr, changes: Mapping[Symbol, Expr]) -> Expr:
    """Return how much an expression moves, to first order, when some symbols do."""
    slopes = gradient(expression, [*changes])
    return sum((slope * change for slope, change in zip(slopes, changes.values(), strict=True)), ZERO)
