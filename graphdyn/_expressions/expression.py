"""The graph of steps that a traced function takes.

Nothing is rearranged, since what is exact on paper is not in floating point: x / 10 - 1 is 0 at 10, and
0.1 * (x - 10) multiplied out is not. Equal expressions are one object, so a shared value is one node,
and no walk is recursive, so a long chain of steps costs its length.
"""

import itertools
import threading
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeVar
from weakref import WeakValueDictionary

_T = TypeVar("_T")
_known: WeakValueDictionary[Hashable, "Expr"] = WeakValueDictionary()
_lock = threading.RLock()


class Expr:
    """An operation on earlier expressions, or else a leaf with a `value`: a symbol, a number or a table.

    The operators leave out a term of 0 and a factor of 1, which suits formulas that we derive. A user's own
    steps are made by `step`, which leaves out nothing.
    """

    __slots__ = ("__weakref__", "args", "operation", "symbols", "value")
    __array_ufunc__ = None  # so that a NumPy number beside an expression defers to it

    operation: str
    args: tuple["Expr", ...]
    value: Any
    symbols: frozenset["Symbol"]

    def __add__(self, other: "Expr | float") -> "Expr":
        a, b = self, as_expression(other)
        if b.operation == "negative":
            return a - b.args[0]
        return b if a is ZERO else a if b is ZERO else step("add", a, b)

    def __sub__(self, other: "Expr | float") -> "Expr":
        a, b = self, as_expression(other)
        return -b if a is ZERO else a if b is ZERO else step("subtract", a, b)

    def __mul__(self, other: "Expr | float") -> "Expr":
        a, b = self, as_expression(other)
        for factor, rest in [(a, b), (b, a)]:
            if factor.operation == "number" and factor.value in (0, 1, -1):
                return ZERO if factor.value == 0 else rest if factor.value == 1 else -rest
        return step("multiply", a, b)

    def __truediv__(self, other: "Expr | float") -> "Expr":
        divisor = as_expression(other)
        return self if self is ZERO or divisor is ONE else step("divide", self, divisor)

    def __neg__(self) -> "Expr":
        if self.operation == "number":
            return number(0 - self.value)
        return self.args[0] if self.operation == "negative" else step("negative", self)

    def __radd__(self, other: float) -> "Expr":
        return number(other) + self

    def __rsub__(self, other: float) -> "Expr":
        return number(other) - self

    def __rmul__(self, other: float) -> "Expr":
        return number(other) * self

    def __rtruediv__(self, other: float) -> "Expr":
        return number(other) / self

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_listing, (listing([self]),)

    def __repr__(self) -> str:
        return f"<{self.operation} of {', '.join(map(str, by_name(self.symbols)))}>"


class Symbol(Expr):
    """A named unknown."""

    __slots__ = ()

    def __new__(cls, name: str) -> "Symbol":
        return _interned(cls, ("symbol", name), "symbol", (), name)

    @property
    def name(self) -> str:
        """What generated code calls it."""
        return self.value

    def __repr__(self) -> str:
        return self.value


def _interned(kind: type[Expr], key: Hashable, operation: str, args: tuple[Expr, ...], value: Any) -> Any:
    with _lock:
        if (made := _known.get(key)) is None:
            made = _known[key] = object.__new__(kind)
            made.operation, made.args, made.value = operation, args, value
            made.symbols = frozenset([made]) if isinstance(made, Symbol) else symbols_in(args)
        return made


def symbols_in(expressions: Iterable[Expr]) -> frozenset[Symbol]:
    """Return the symbols that any of the expressions reads."""
    return frozenset[Symbol]().union(*(each.symbols for each in expressions))


def by_name(symbols: Iterable[Symbol]) -> list[Symbol]:
    """Return symbols in an order that is the same in every process, as a set's is not."""
    return sorted(symbols, key=str)


def number(value: float) -> Expr:
    """Return a constant."""
    return _interned(Expr, ("number", float(value).hex()), "number", (), float(value))


def table(data: bytes) -> Expr:
    """Return the points of an interpolation, as `operations.pack_table` lays them out."""
    return _interned(Expr, ("table", data), "table", (), data)


def as_expression(value: Expr | float) -> Expr:
    """Return a plain number as an expression, and an expression as it is."""
    return value if isinstance(value, Expr) else number(value)


def step(operation: str, *operands: Expr | float) -> Expr:
    """Return an operation, named as in `operations.OPERATIONS`, on exactly these operands."""
    args = tuple(map(as_expression, operands))
    return _interned(Expr, (operation, *map(id, args)), operation, args, None)


ZERO, ONE = number(0), number(1)


def nodes(expressions: Iterable[Expr], is_leaf: Callable[[Expr], bool] | None = None) -> list[Expr]:
    """Return each distinct subexpression after its operands, without entering those that count as leaves."""
    done: dict[Expr, None] = {}
    pending = [(each, False) for each in reversed([*expressions])]
    while pending:
        node, is_ready = pending.pop()
        if node in done:
            continue
        if is_ready or not node.args or (is_leaf and is_leaf(node)):
            done[node] = None
        else:
            pending += [(node, True), *zip(reversed(node.args), itertools.repeat(False))]
    return [*done]


def find(expressions: Iterable[Expr], *operations: str) -> list[Expr]:
    """Return the subexpressions that are one of these operations."""
    return [node for node in nodes(expressions) if node.operation in operations]


def fold(expressions: Iterable[Expr], rule: Callable[[Expr, list[_T]], _T]) -> dict[Expr, _T]:
    """Return `rule(node, its operands' results)` for every subexpression."""
    results: dict[Expr, _T] = {}
    for node in nodes(expressions):
        results[node] = rule(node, [results[arg] for arg in node.args])
    return results


def with_args(node: Expr, args: Sequence[Expr]) -> Expr:
    """Return the same operation on other operands."""
    return node if node.args == tuple(args) else step(node.operation, *args)


def substitute_all(expressions: Sequence[Expr], replacements: Mapping[Any, Expr]) -> list[Expr]:
    """Return the expressions with some subexpressions replaced."""
    made = fold(expressions, lambda node, args: replacements.get(node) or with_args(node, args))
    return [made[each] for each in expressions]


def substitute(expression: Expr, replacements: Mapping[Any, Expr]) -> Expr:
    """Return one expression with some subexpressions replaced."""
    return substitute_all([expression], replacements)[0]


def listing(expressions: Sequence[Expr]) -> list[tuple[Any, ...]]:
    """Return the steps as plain tuples: an operation with the positions of its operands, or a leaf."""
    places = {node: k for k, node in enumerate(nodes(expressions))}
    return [(x.operation, *map(places.get, x.args)) if x.args else (x.operation, x.value) for x in places]


LEAVES: dict[str, Callable[[Any], Expr]] = {"symbol": Symbol, "number": number, "table": table}


def _from_listing(steps: list[tuple[Any, ...]]) -> Expr:
    made: list[Expr] = []
    for name, *args in steps:
        made.append(LEAVES[name](*args) if name in LEAVES else step(name, *(made[k] for k in args)))
    return made[-1]
