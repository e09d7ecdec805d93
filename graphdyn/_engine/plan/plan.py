"""How equations are evaluated, as formulas.

The right-hand side is three passes: features of each node, their sums over each layer's edges, and
the slopes from the state and those sums. A coupling that does not split is evaluated edge by edge instead.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..._expressions.expression import ONE, Expr, Symbol
from ..._expressions.properties import operation_count, slow_calls
from ..._system.equations import TIME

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


@dataclass(frozen=True)
class LayerPlan:
    """One layer's sums, with the per-edge data that folds into their weights, or else its formulas."""

    sums: tuple[Sum, ...] = ()
    edge_factor: Expr = ONE
    formulas: tuple[tuple[Symbol, Expr], ...] = ()  # on an edge, for each total and link variable
    data: frozenset[Symbol] = frozenset()  # what they read for each edge, the same in all runs
    own: frozenset[Symbol] = frozenset()  # and what is laid out like the list of arcs
    past: tuple[tuple[Symbol, int], ...] = ()  # each delayed value, with its variable's row
    in_full: bool = False  # whether they are evaluated on every arc, on or off
    both_ways: bool = False  # whether an arc and its reverse are done at once
    sources_alone: bool = False  # whether they are the source's factors of a split coupling, with no weight


@dataclass(frozen=True, eq=False)
class Plan:
    """The passes of a right-hand side, and the constants that they read."""

    variables: tuple[Symbol, ...]
    scalars: dict[Symbol, Expr]  # one number for each run, as an expression in the parameters
    node_constants: dict[Symbol, Expr]  # likewise, one for each node
    node_scalars: frozenset[Symbol]  # those that owe nothing to a coupling
    feature_formulas: dict[Symbol, Expr]
    layers: tuple[LayerPlan, ...]
    slope_formulas: dict[Symbol, Expr]
    event_formulas: tuple[Expr, ...]
    tables: frozenset[Symbol]
    shared_functions: frozenset[str]  # see `codegen.constants`

    @property
    def uniform(self) -> set[Symbol]:
        """The symbols that are the same at all nodes."""
        return {TIME, *self.scalars, *self.tables}

    @property
    def constants(self) -> set[Symbol]:
        """The symbols that stay the same at a node throughout a run."""
        return {*self.scalars, *self.node_constants, *self.tables}

    @property
    def formulas(self) -> list[Expr]:
        """All that a right-hand side evaluates."""
        on_edges = (formula for layer in self.layers for _, formula in layer.formulas)
        return [*self.feature_formulas.values(), *on_edges, *self.slope_formulas.values()]

    @cached_property
    def operations(self) -> int:
        """About how much arithmetic a node's features and slopes take."""
        formulas = [*self.feature_formulas.values(), *self.slope_formulas.values()]
        return operation_count(formulas) + _SLOW_CALL_OPERATIONS * len(slow_calls(formulas))
