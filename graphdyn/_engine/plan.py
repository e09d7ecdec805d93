"""Deciding how equations are evaluated: what is constant, which couplings split, and what is left to compile.

The right-hand side is three passes: features of each node, their sums over each layer's edges, and
the slopes from the state and those sums. A coupling that does not split has an edge kernel instead.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

from sympy import Pow, S, Symbol

from .._system import functions as f
from .._system.equations import TIME, Equations, Link, at_source, on_node
from .._system.functions import Expr
from .._system.splitting import Splitter, Term
from .codegen import Generated, edge_kernel, node_kernel, slope_kernel

WEIGHT = Symbol("weight")


@dataclass(frozen=True)
class Sum:
    """A feature summed over one layer's edges."""

    total: Symbol
    feature: Symbol
    varies: bool  # if not, it changes only with the edges


@dataclass(frozen=True)
class LayerPlan:
    """One layer's sums, with the per-edge data that folds into their weights, or else its edge kernel."""

    sums: tuple[Sum, ...] = ()
    edge_factor: Expr = S.One
    kernel: Generated | None = None


@dataclass(frozen=True, eq=False)
class Plan:
    """The passes of a right-hand side, and the constants that they read."""

    variables: tuple[Symbol, ...]
    scalars: dict[Symbol, Expr]  # one number for each run, as an expression in the parameters
    fields: dict[Symbol, Expr]  # likewise, one for each node
    features: Generated | None
    layers: tuple[LayerPlan, ...]
    slopes: Generated


class _Planner:
    def __init__(self, equations: Equations, arrays: frozenset[Symbol]) -> None:
        self.equations = equations
        self.per_node = arrays & set(equations.parameters)
        self.per_arc = arrays - self.per_node
        self.varying = {TIME, *equations.variables}
        every_parameter = {*equations.parameters, *(p for link in equations.links for p in link.parameters)}
        self.constant = every_parameter - self.per_arc
        self.scalars: dict[Expr, Symbol] = {}
        self.fields: dict[Expr, Symbol] = {}
        self.features: dict[Expr, Symbol] = {}
        self.inputs: dict[Symbol, Expr] = defaultdict(lambda: S.Zero)

    def field(self, expression: Expr) -> Symbol:
        return self.fields.setdefault(expression, Symbol(f"n{len(self.fields)}"))

    def hoist(self, expression: Expr) -> Expr:
        """Replace all that depends on parameters alone by constants, which are evaluated once."""
        symbols = expression.free_symbols
        if expression.is_Number:
            return expression
        if symbols <= self.constant:
            if symbols & self.per_node:
                return self.field(expression)
            return self.scalars.setdefault(expression, Symbol(f"u{len(self.scalars)}"))
        if expression.is_Symbol:
            node_symbol = on_node(expression)
            return at_source(self.field(node_symbol)) if node_symbol in self.per_node else expression
        args = expression.args
        if expression.is_Add or expression.is_Mul:
            fixed = expression.func(*(arg for arg in args if arg.free_symbols <= self.constant))
            args = (fixed, *(arg for arg in args if not arg.free_symbols <= self.constant))
        return expression.func(*map(self.hoist, args))

    def uniform(self) -> set[Symbol]:
        return {TIME, *self.scalars.values()}

    def layer(self, position: int, link: Link, weighted: bool) -> LayerPlan:
        alike = {at_source(p): p for p in self.equations.parameters if p not in self.per_node}
        inputs = {name: expression.xreplace(alike) for name, expression in link.inputs}
        own = {*self.equations.variables, *self.per_node}
        splitter = Splitter(source={*map(at_source, own)}, edge=self.per_arc, target=own)
        split = {name: terms for name, each in inputs.items() if (terms := splitter.split(each)) is not None}
        factors = {term.edge for terms in split.values() for term in terms}
        foldable = len(factors) == 1 and all(factor.free_symbols <= self.per_arc for factor in factors)
        if len(split) == len(inputs) and foldable:
            return LayerPlan(self.sums(position, split), factors.pop())
        formulas = {}
        for name, expression in inputs.items():
            total = Symbol(f"s{position}_{len(formulas)}")
            formulas[total] = self.hoist(expression) * (WEIGHT if weighted else 1)
            self.inputs[name] += total
        return LayerPlan(kernel=edge_kernel(formulas, self.uniform(), {WEIGHT, *self.per_arc}))

    def sums(self, position: int, split: dict[Symbol, list[Term]]) -> tuple[Sum, ...]:
        sums: dict[Expr, Sum] = {}
        for name, terms in split.items():
            for term in terms:
                source = term.source.xreplace(
                    {symbol: on_node(symbol) for symbol in term.source.free_symbols}
                )
                if source not in sums:
                    varies = bool(source.free_symbols & self.varying)
                    feature = self.feature(source) if varies else self.field(source)
                    sums[source] = Sum(Symbol(f"s{position}_{len(sums)}"), feature, varies)
                total = sums[source].total
                if self.may_be_singular(term.target):
                    # A node with no input must get none, even where the target's factor is infinite.
                    self.inputs[name] += f.where(total, term.target * total, 0)
                else:
                    self.inputs[name] += term.target * total
        return tuple(sums.values())

    def may_be_singular(self, expression: Expr) -> bool:
        risky = expression.atoms(f.log, f.sqrt, f.power) | {x for x in expression.atoms(Pow) if x.exp < 0}
        return any(x.free_symbols & self.varying for x in risky)

    def feature(self, expression: Expr) -> Symbol:
        if expression in self.equations.variables:
            return expression
        return self.features.setdefault(expression, Symbol(f"f{len(self.features)}"))

    def slopes(self) -> dict[Symbol, Expr]:
        fed = {p: p + self.inputs[p] for p in self.equations.parameters if p in self.inputs}
        return {
            Symbol(f"k{k}"): self.hoist((slope.xreplace(fed) + self.inputs[variable]).xreplace(self.features))
            for k, (variable, slope) in enumerate(
                zip(self.equations.variables, self.equations.slopes, strict=True)
            )
        }


@lru_cache(maxsize=256)
def make_plan(equations: Equations, arrays: frozenset[Symbol], weighted: tuple[bool, ...]) -> Plan:
    """Plan the equations, given which parameters are arrays and which layers have weights."""
    planner = _Planner(equations, arrays)
    layers = tuple(planner.layer(k, link, weighted[k]) for k, link in enumerate(equations.links))
    features = {symbol: planner.hoist(expression) for expression, symbol in planner.features.items()}
    slopes = planner.slopes()
    return Plan(
        equations.variables,
        scalars={symbol: expression for expression, symbol in planner.scalars.items()},
        fields={symbol: expression for expression, symbol in planner.fields.items()},
        features=node_kernel(features, planner.uniform()) if features else None,
        layers=layers,
        slopes=slope_kernel(slopes, planner.uniform()),
    )
