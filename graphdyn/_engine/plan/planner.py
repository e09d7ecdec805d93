"""Making a plan: what is constant, which couplings split, and what is left to evaluate."""

import math
from collections import defaultdict
from collections.abc import Iterable, Set
from functools import lru_cache

from ..._expressions import operations as op
from ..._expressions.expression import (
    ONE,
    ZERO,
    Expr,
    Symbol,
    find,
    nodes,
    substitute,
    substitute_all,
    symbols_in,
    with_args,
)
from ..._expressions.properties import degree, may_be_singular, slow_calls
from ..._expressions.splitting import Splitter, signed_sum
from ..._system.equations import TIME, Equations, Link, at_source, of_node, on_node
from .literals import is_literal, is_table
from .plan import GATE, WEIGHT, LayerPlan, Plan, Sum, Traits


def _shared_functions(expressions: list[Expr], constant: Set[Symbol]) -> frozenset[str]:
    """Return the functions with a rounding of their own that are applied to constants and to the rest."""
    calls = [x for x in slow_calls(expressions) if x.operation not in ("sqrt", "interp", "interp_slope")]
    fixed, moving = set[str](), set[str]()
    for call in calls + find(expressions, "power"):
        (fixed if {*map(on_node, call.symbols)} <= constant else moving).add(call.operation)
    return frozenset(fixed & moving)


class _Planner:
    def __init__(
        self,
        equations: Equations,
        literals: Set[Symbol],
        arrays: frozenset[Symbol],
        noises: tuple[Symbol, ...],
    ) -> None:
        self.equations = equations
        self.per_node = arrays & set(equations.parameters)
        self.per_arc = arrays - self.per_node
        self.varying = {TIME, *equations.variables, *noises}
        every_parameter = {*equations.parameters, *(p for link in equations.links for p in link.parameters)}
        self.constant = (every_parameter | literals) - self.per_arc - self.varying
        self.tables = frozenset(filter(is_table, literals))
        self.scalars: dict[Expr, Symbol] = {}
        self.node_constants: dict[Expr, Symbol] = {}
        self.features: dict[Expr, Symbol] = {}
        self.inputs: dict[Symbol, Expr] = defaultdict(lambda: ZERO)

    def scalar(self, expression: Expr) -> Symbol:
        return self.scalars.setdefault(expression, Symbol(f"u{len(self.scalars)}"))

    def node_constant(self, expression: Expr) -> Symbol:
        return self.node_constants.setdefault(expression, Symbol(f"n{len(self.node_constants)}"))

    def hoist(self, expression: Expr) -> Expr:
        """Replace each step that depends on parameters alone by a constant, which is evaluated once."""
        new: dict[Expr, Expr] = {}
        for node in nodes([expression], lambda x: x.symbols <= self.constant):
            if node.operation == "number" or node in self.tables:
                new[node] = node
            elif node.symbols <= self.constant:
                new[node] = self.node_constant(node) if node.symbols & self.per_node else self.scalar(node)
            elif isinstance(node, Symbol) and on_node(node) in self.per_node:
                new[node] = at_source(self.node_constant(on_node(node)))
            else:
                new[node] = with_args(node, [new[arg] for arg in node.args])
        return new[expression]

    def with_reciprocal(self, result: Expr) -> Expr:
        """Multiply where a result ends by dividing by a constant, since no difference can follow."""
        if (
            result.operation == "divide"
            and result.args[1].symbols <= self.constant
            and result.symbols - self.constant
        ):
            return result.args[0] * (1 / result.args[1])
        return result

    def layer(self, position: int, link: Link, traits: Traits) -> LayerPlan:
        reads = {at_source(p): p for p in self.equations.parameters if p not in self.per_node}
        used = symbols_in(link.expressions)
        past = {}
        for row, variable in enumerate(self.equations.variables):
            if traits.delay and at_source(variable) in used:
                past[symbol := Symbol(f"past{position}_{row}")] = row
                reads[at_source(variable)] = at_source(symbol) if traits.delay == "layer" else symbol
        self.varying |= {*past}
        inputs = {name: substitute(expression, reads) for name, expression in link.inputs}
        own = {*link.variables, *(past if traits.delay == "edge" else ())}
        splitter = self.splitter({*past}, set())
        if not own and (factor := self.edge_factor(inputs.values(), splitter)):
            return LayerPlan(self.sums(position, inputs, splitter), factor, past=(*past.items(),))
        if (
            own
            and not (link.variables or traits.switches)
            and (split := self.delayed(position, inputs, past))
        ):
            return split
        changes = [substitute(slope, reads) for slope in link.slopes]
        waves = self.opened_waves([*inputs.values(), *changes], own) if changes and not past else {}
        formulas: dict[Symbol, Expr] = {}
        for name, expression in inputs.items():
            total, value = (
                Symbol(f"s{position}_{len(formulas)}"),
                self.hoist(self.with_reciprocal(substitute(expression, waves))),
            )
            gated = own and traits.switches
            formulas[total] = (
                op.where(GATE, GATE * value, 0) if gated else value * (WEIGHT if traits.weighted else 1)
            )
            self.inputs[name] += total
        slopes = {
            x: self.hoist(self.with_reciprocal(substitute(slope, waves)))
            for x, slope in zip(link.variables, changes, strict=True)
        }
        both_ways = not (own or past or traits.switches or traits.directed)
        data, by_arc = frozenset({WEIGHT, *self.per_arc}), frozenset({GATE, *own})
        return LayerPlan(
            formulas=(*formulas.items(), *slopes.items()),
            data=data,
            own=by_arc,
            past=(*past.items(),),
            in_full=bool(own),
            both_ways=both_ways,
        )

    def delayed(self, position: int, inputs: dict[Symbol, Expr], past: dict[Symbol, int]) -> LayerPlan | None:
        """Split a coupling whose arcs each have a delay, so that its sums can be found ahead of time."""
        splitter = self.splitter(set(), set(), on_arcs={*past})
        factor = self.edge_factor(inputs.values(), splitter)
        terms = [term for x in inputs.values() for term in splitter.split(x) or ()]
        if factor is None or TIME in symbols_in(term.source for term in terms):
            return None
        totals: dict[Expr, Symbol] = {}

        def total(source: Expr) -> Expr:
            return totals.setdefault(source, Symbol(f"s{position}_{len(totals)}"))

        for name, expression in inputs.items():
            self.inputs[name] += self.with_reciprocal(
                splitter.summed(expression, total, self.may_be_singular)
            )
        return LayerPlan(
            edge_factor=factor,
            formulas=tuple((symbol, self.hoist(source)) for source, symbol in totals.items()),
            own=frozenset(past),
            past=(*past.items(),),
            in_full=True,
            sources_alone=True,
        )

    def splitter(
        self, at_ends: Set[Symbol], on_edges: Set[Symbol], on_arcs: Set[Symbol] = frozenset()
    ) -> Splitter:
        own = {*self.equations.variables, *self.per_node}
        return Splitter(
            source={*map(at_source, own | at_ends), *on_arcs}, edge={*self.per_arc, *on_edges}, target=own
        )

    def opened_waves(self, expressions: list[Expr], own: Set[Symbol]) -> dict[Expr, Expr]:
        """Write sines and cosines of both ends in terms of features, for a link with state.

        That costs accuracy near their zeros, so it is done only where they are merely added and multiplied.
        """
        if any(map(self.may_be_singular, expressions)):
            return {}
        opened, stand_in = {}, Symbol("wave")
        for wave in find(expressions, *op.WAVES):
            terms = self.splitter(set(), own).split(wave) or []
            degrees = [degree(each, {stand_in}) for each in substitute_all(expressions, {wave: stand_in})]
            if len(terms) > 1 and all(term.edge is ONE for term in terms) and max(degrees) < math.inf:
                total = signed_sum((term.sign, term.source * term.target) for term in terms)
                opened[wave] = substitute(total, {x: self.at_its_end(x) for x in find([total], *op.WAVES)})
        return opened

    def at_its_end(self, expression: Expr) -> Expr:
        """Return the feature that stands for a function of one end of an arc."""
        if expression.symbols <= self.constant:
            return expression
        feature = self.feature(own := of_node(expression))
        return feature if own is expression else at_source(feature)

    def edge_factor(self, inputs: Iterable[Expr], splitter: Splitter) -> Expr | None:
        """Return the one per-edge factor that all terms of the inputs share, if they split so."""
        splits = [*map(splitter.split, inputs)]
        factors = {term.edge for terms in splits for term in terms or ()}
        is_data = all(x in self.per_arc or is_literal(x) for x in symbols_in(factors))
        return factors.pop() if None not in splits and len(factors) == 1 and is_data else None

    def sums(self, position: int, inputs: dict[Symbol, Expr], splitter: Splitter) -> tuple[Sum, ...]:
        sums: dict[Expr, Sum] = {}

        def total(factor: Expr) -> Expr:
            if (source := of_node(factor)) not in sums:
                varies = bool(source.symbols & self.varying)
                feature = self.feature(source) if varies else self.node_constant(source)
                sums[source] = Sum(Symbol(f"s{position}_{len(sums)}"), feature, varies)
            return sums[source].total

        for name, expression in inputs.items():
            self.inputs[name] += self.with_reciprocal(
                splitter.summed(expression, total, self.may_be_singular)
            )
        return tuple(sums.values())

    def may_be_singular(self, expression: Expr) -> bool:
        return may_be_singular(expression, self.varying | self.per_node)

    def feature(self, expression: Expr) -> Symbol:
        if isinstance(expression, Symbol) and expression is not TIME:
            return expression
        return self.features.setdefault(expression, Symbol(f"f{len(self.features)}"))

    def slopes(self) -> dict[Symbol, Expr]:
        variables, inputs = self.equations.variables, self.inputs
        fed = {p: p + inputs[p] for p in self.equations.parameters if p in inputs}
        own = map(self.with_reciprocal, substitute_all(self.equations.slopes, fed))
        slopes = substitute_all(
            [x + inputs[name] for name, x in zip(variables, own, strict=True)], self.features
        )
        return dict(zip(variables, map(self.hoist, slopes), strict=True))


@lru_cache(maxsize=256)
def make_plan(
    equations: Equations,
    arrays: frozenset[Symbol],
    traits: tuple[Traits, ...],
    noises: tuple[Symbol, ...],
    events: tuple[Expr, ...],
) -> Plan:
    """Plan the equations and events, given which parameters are arrays and which are white noise."""
    expressions = [*equations.expressions, *events]
    literals = {*filter(is_literal, symbols_in(expressions))}
    planner = _Planner(equations, literals, arrays, noises)
    layers = tuple(planner.layer(k, link, traits[k]) for k, link in enumerate(equations.links))
    watched = tuple(map(planner.hoist, events))
    features = {symbol: planner.hoist(expression) for expression, symbol in planner.features.items()}
    slopes = planner.slopes()
    return Plan(
        equations.variables,
        scalars={symbol: expression for expression, symbol in planner.scalars.items()},
        node_constants={symbol: expression for expression, symbol in planner.node_constants.items()},
        node_scalars=frozenset(
            symbol for x, symbol in planner.scalars.items() if x.symbols <= {*equations.parameters, *literals}
        ),
        feature_formulas=features,
        layers=layers,
        slope_formulas=slopes,
        event_formulas=watched,
        tables=planner.tables,
        shared_functions=_shared_functions(expressions, planner.constant),
    )
