"""Deciding how equations are evaluated: what is constant, which couplings split, and what is left to compile.

The right-hand side is three passes: features of each node, their sums over each layer's edges, and
the slopes from the state and those sums. A coupling that does not split has an edge kernel instead.
"""

import math
from collections import defaultdict
from collections.abc import Set
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from sympy import Add, Mul, Pow, S, Symbol, count_ops, ordered, sift

from .._system import functions as f
from .._system.equations import TIME, Equations, Link, at_source, on_node
from .._system.functions import Expr
from .._system.splitting import Splitter, Term
from .codegen import Generated, edge_kernel, node_kernel, slope_kernel

WEIGHT = Symbol("weight")
GATE = Symbol("gate")  # an arc's present weight in each run, where a switching layer is evaluated in full

_SLOW_CALL_OPERATIONS = 20  # about what a function such as sin or exp costs


class Traits(NamedTuple):
    """What the plan must know of a layer beside its coupling."""

    weighted: bool
    switches: bool
    directed: bool
    delay: str | None  # "layer" or "edge"


@dataclass(frozen=True)
class Sum:
    """A feature summed over one layer's edges."""

    total: Symbol
    feature: Symbol
    varies: bool  # if not, it changes only with the edges
    factor: Symbol | None = None  # a scalar, by which a sum that never changes is multiplied at the start


@dataclass(frozen=True)
class LayerPlan:
    """One layer's sums, with the per-edge data that folds into their weights, or else its edge kernel."""

    sums: tuple[Sum, ...] = ()
    edge_factor: Expr = S.One
    kernel: Generated | None = None
    past: tuple[tuple[Symbol, int], ...] = ()  # each delayed value, with its variable's row
    in_full: bool = False  # whether the kernel visits every arc, on or off
    both_ways: bool = False  # whether it does an arc and its reverse at once


@dataclass(frozen=True, eq=False)
class Plan:
    """The passes of a right-hand side, and the constants that they read."""

    variables: tuple[Symbol, ...]
    scalars: dict[Symbol, Expr]  # one number for each run, as an expression in the parameters
    fields: dict[Symbol, Expr]  # likewise, one for each node
    node_scalars: frozenset[Symbol]  # those that owe nothing to a coupling
    feature_formulas: dict[Symbol, Expr]
    layers: tuple[LayerPlan, ...]
    slope_formulas: dict[Symbol, Expr]
    events: tuple[Generated, ...]

    @property
    def uniform(self) -> set[Symbol]:
        """The symbols that are the same at all nodes."""
        return {TIME, *self.scalars}

    @cached_property
    def operations(self) -> int:
        """About how much arithmetic a node's features and slopes take."""
        formulas = [*self.feature_formulas.values(), *self.slope_formulas.values()]
        return int(count_ops(formulas)) + _SLOW_CALL_OPERATIONS * len(f.slow_calls(formulas))

    @cached_property
    def features(self) -> Generated | None:
        """The kernel of the first pass, if there is one."""
        return node_kernel(self.feature_formulas, self.uniform) if self.feature_formulas else None

    @cached_property
    def slopes(self) -> Generated:
        """The kernel of the last pass."""
        return slope_kernel(self.slope_formulas, self.uniform)


def _on_node(expression: Expr) -> Expr:
    return expression.xreplace({symbol: on_node(symbol) for symbol in expression.free_symbols})


class _Planner:
    def __init__(self, equations: Equations, arrays: frozenset[Symbol], noises: tuple[Symbol, ...]) -> None:
        self.equations = equations
        self.per_node = arrays & set(equations.parameters)
        self.per_arc = arrays - self.per_node
        self.varying = {TIME, *equations.variables, *noises}
        every_parameter = {*equations.parameters, *(p for link in equations.links for p in link.parameters)}
        self.constant = every_parameter - self.per_arc - self.varying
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

    def layer(self, position: int, link: Link, traits: Traits) -> LayerPlan:
        reads = {at_source(p): p for p in self.equations.parameters if p not in self.per_node}
        used = set().union(*(expression.free_symbols for expression in link.expressions))
        past = {}
        for row, variable in enumerate(self.equations.variables):
            if traits.delay and at_source(variable) in used:
                past[symbol := Symbol(f"past{position}_{row}")] = row
                reads[at_source(variable)] = at_source(symbol) if traits.delay == "layer" else symbol
        self.varying |= {*past}
        inputs = {name: expression.xreplace(reads) for name, expression in link.inputs}
        own = {*link.variables, *(past if traits.delay == "edge" else ())}
        if not own and (split := self.split(inputs, {*past})):
            return LayerPlan(self.sums(position, split[0], traits.switches), split[1], past=(*past.items(),))
        changes = [slope.xreplace(reads) for slope in link.slopes]
        waves = self.opened_waves([*inputs.values(), *changes], own) if changes and not past else {}
        formulas: dict[Symbol, Expr] = {}
        for name, expression in inputs.items():
            total, value = Symbol(f"s{position}_{len(formulas)}"), self.hoist(expression.xreplace(waves))
            gated = own and traits.switches
            formulas[total] = (
                f.where(GATE, GATE * value, 0) if gated else value * (WEIGHT if traits.weighted else 1)
            )
            self.inputs[name] += total
        slopes = {
            x: self.hoist(slope.xreplace(waves)) for x, slope in zip(link.variables, changes, strict=True)
        }
        both_ways = not (own or past or traits.switches or traits.directed)
        kernel = edge_kernel(
            formulas, slopes, self.uniform(), {WEIGHT, *self.per_arc}, {GATE, *own}, both_ways
        )
        return LayerPlan(kernel=kernel, past=(*past.items(),), in_full=bool(own), both_ways=both_ways)

    def splitter(self, at_ends: Set[Symbol], on_edges: Set[Symbol]) -> Splitter:
        own = {*self.equations.variables, *self.per_node}
        return Splitter(source={*map(at_source, own | at_ends)}, edge={*self.per_arc, *on_edges}, target=own)

    def opened_waves(self, expressions: list[Expr], own: Set[Symbol]) -> dict[Expr, Expr]:
        """Write sines and cosines of both ends in terms of features, for a link with state.

        That costs accuracy near their zeros, so it is done only where they are merely added and multiplied.
        """
        if any(map(self.may_be_singular, expressions)):
            return {}
        opened, stand_in = {}, Symbol("wave")
        for wave in ordered(set().union(*(each.atoms(f.sin, f.cos) for each in expressions))):
            terms = self.splitter(set(), own).split(wave) or []
            degrees = [f.degree(each.xreplace({wave: stand_in}), {stand_in}) for each in expressions]
            if len(terms) > 1 and all(term.edge == 1 for term in terms) and max(degrees) < math.inf:
                total = Add(*(term.source * term.target for term in terms))
                opened[wave] = total.xreplace(
                    {x: self.at_its_end(x) for x in ordered(total.atoms(f.sin, f.cos))}
                )
        return opened

    def at_its_end(self, expression: Expr) -> Expr:
        """Return the feature that stands for a function of one end of an arc."""
        if expression.free_symbols <= self.constant:
            return expression
        of_node = _on_node(expression)
        return self.feature(of_node) if of_node == expression else at_source(self.feature(of_node))

    def split(
        self, inputs: dict[Symbol, Expr], past: set[Symbol]
    ) -> tuple[dict[Symbol, list[Term]], Expr] | None:
        """Return each input's terms and the one per-edge factor that they share, if there are such."""
        splitter = self.splitter(past, set())
        split = {name: terms for name, each in inputs.items() if (terms := splitter.split(each)) is not None}
        factors = {term.edge for terms in split.values() for term in terms}
        foldable = len(factors) == 1 and all(factor.free_symbols <= self.per_arc for factor in factors)
        return (split, factors.pop()) if len(split) == len(inputs) and foldable else None

    def sums(self, position: int, split: dict[Symbol, list[Term]], switches: bool) -> tuple[Sum, ...]:
        uses: dict[Expr, list[tuple[Symbol, Expr]]] = defaultdict(list)
        for name, terms in split.items():
            for term in terms:
                uses[_on_node(term.source)].append((name, term.target))
        sums: list[Sum] = []
        for source, targets in uses.items():
            total, varies = Symbol(f"s{position}_{len(sums)}"), bool(source.free_symbols & self.varying)
            factor, rests = S.One, [target for _, target in targets]
            if not (varies or switches):
                factor, rests = self.common_scalar(rests)
            feature = self.feature(source) if varies else self.field(source)
            sums.append(Sum(total, feature, varies, None if factor == 1 else self.hoist(factor)))
            for (name, _), rest in zip(targets, rests, strict=True):
                # A node with no input must get none, even where the target's factor is infinite.
                self.inputs[name] += (
                    f.where(total, rest * total, 0) if self.may_be_singular(rest) else rest * total
                )
        return tuple(sums)

    def common_scalar(self, products: list[Expr]) -> tuple[Expr, list[Expr]]:
        """Return the scalar factor that all the products have, or else 1, and what is left of each."""
        scalars, rests = set(), []
        for product in products:
            fixed, others = sift(
                Mul.make_args(product), lambda x: x.free_symbols <= self.constant - self.per_node, binary=True
            )
            scalars.add(Mul(*fixed))
            rests.append(Mul(*others))
        factor = scalars.pop()
        return (factor, rests) if factor.free_symbols and not scalars else (S.One, products)

    def may_be_singular(self, expression: Expr) -> bool:
        risky = expression.atoms(f.log, f.sqrt, f.power, f.exp, f.arcsin, f.arccos, f.arctanh, f.log1p)
        risky |= {x for x in expression.atoms(Pow) if x.exp < 0}
        return any(x.free_symbols & (self.varying | self.per_node) for x in risky)

    def feature(self, expression: Expr) -> Symbol:
        if expression.is_Symbol and expression != TIME:
            return expression
        return self.features.setdefault(expression, Symbol(f"f{len(self.features)}"))

    def slopes(self) -> dict[Symbol, Expr]:
        fed = {p: p + self.inputs[p] for p in self.equations.parameters if p in self.inputs}
        return {
            variable: self.hoist((slope.xreplace(fed) + self.inputs[variable]).xreplace(self.features))
            for variable, slope in zip(self.equations.variables, self.equations.slopes, strict=True)
        }


@lru_cache(maxsize=256)
def make_plan(
    equations: Equations,
    arrays: frozenset[Symbol],
    traits: tuple[Traits, ...],
    noises: tuple[Symbol, ...],
    events: tuple[Expr, ...],
) -> Plan:
    """Plan the equations and events, given which parameters are arrays and which are white noise."""
    planner = _Planner(equations, arrays, noises)
    layers = tuple(planner.layer(k, link, traits[k]) for k, link in enumerate(equations.links))
    watched = [{Symbol("value"): planner.hoist(expression)} for expression in events]
    features = {symbol: planner.hoist(expression) for expression, symbol in planner.features.items()}
    slopes = planner.slopes()
    return Plan(
        equations.variables,
        scalars={symbol: expression for expression, symbol in planner.scalars.items()},
        fields={symbol: expression for expression, symbol in planner.fields.items()},
        node_scalars=frozenset(
            symbol for x, symbol in planner.scalars.items() if x.free_symbols <= {*equations.parameters}
        ),
        feature_formulas=features,
        layers=layers,
        slope_formulas=slopes,
        events=tuple(node_kernel(formula, planner.uniform()) for formula in watched),
    )
