"""The network: a node model on layers of edges."""

from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from .. import _checks
from .._engine.evaluator import Evaluator, fastest_rate
from .._engine.problem import Problem
from .._errors import InputError
from .._expressions.expression import Symbol
from .._system.assembly import assemble, averaged
from .._system.data import positions, rows_by_node
from .._system.events import with_events
from .._system.layers import Layer
from .._system.noise import Noise, with_noise
from .._system.parameters import with_values
from .._system.parts import Model
from .._system.support import check_supported
from .._system.system import System

_index_of = lru_cache(pd.Index)  # making one costs more than a short run


class Network:
    """A model on every node, coupled through any number of layers.

    The model and couplings are traced here, so later changes to the globals or helpers that they
    use show in the next network that is built, and never in this one.

    Parameters
    ----------
    node : Model or mapping
        The dynamics of each node, or a mapping from each label to its own model. The network then has
        the variables of all the models, and one that a node lacks is NaN in its results.
    *layers : Fixed, Blinking, Scheduled, Periodic or Markov
        Their inputs add up. They are matched by node label.
    nodes : sequence, optional
        Every node's label, in order. By default, those of the first layer that holds all the others'.

    Examples
    --------
    >>> net = gd.Network(gd.models.kuramoto(), gd.Fixed(tp.ring(5), gd.couplings.sine()))
    >>> net
    <Network: kuramoto on 5 nodes, layers: Fixed sine>
    >>> net.variables
    ('theta',)
    """

    _noise: list[Noise] | None = None  # what `_with_noise` added
    _unwatched: "Network | None" = None  # what `_watching` was called on
    _origin: tuple[System, Mapping[Symbol, Any]]  # what `_with_values` was called on, and with

    def __init__(
        self, node: Model | Mapping[Any, Model], *layers: Layer, nodes: Iterable[Any] | None = None
    ) -> None:
        self._system = assemble(node, layers, nodes)

    @property
    def node(self) -> Model:
        """The node model."""
        return self._system.model

    @property
    def nodes(self) -> pd.Index:
        """The node labels, in the order of every array."""
        return self._system.nodes.view()

    @property
    def variables(self) -> tuple[str, ...]:
        """The names of a node's state variables."""
        return self.node.variables

    @property
    def layers(self) -> tuple[Layer, ...]:
        """The layers, as given."""
        return self._system.layers

    def averaged(self) -> "Network":
        """Return the limit of fast switching: every layer fixed at its mean weight.

        Raises
        ------
        InputError
            If switching edges feed a parameter in which the model is not affine. Fast switching
            then has another limit.

        Examples
        --------
        >>> layer = gd.Blinking(tp.ring(5), gd.couplings.sine(), p=0.5, tau=0.1)
        >>> gd.Network(gd.models.kuramoto(), layer).averaged().layers[0].graph.total_weight
        2.5
        """
        return from_system(averaged(self._system))

    def rhs(self, t: float, state: Any) -> np.ndarray:
        """Return the derivatives of a network that does not switch.

        Parameters
        ----------
        t : float
        state : array_like, Series or DataFrame
            Node x variable. An array is in the order of `nodes`, and may be flat if there is only
            one variable or one node.

        Returns
        -------
        ndarray
            Shaped like `state`, in the order of `nodes` and `variables`.

        Examples
        --------
        >>> gd.Network(gd.models.lorenz()).rhs(0, [1, 2, 3])
        array([10., 23., -6.])
        """
        check_supported("network.rhs", self._system)
        table = state_table("state", state, self)
        if np.isnan(table).any():
            raise InputError("state must have a row for every node and a column for every variable.")
        return self._evaluator(_checks.number("t", t), table).T.reshape(np.shape(state))

    def _with_noise(self, processes: list[Noise], method: Any, dt: float) -> "Network":
        if not processes:
            return self
        noisy = from_system(with_noise(self._system, processes, method, dt))
        noisy._noise = processes
        return noisy

    def _watching(self, events: Any) -> "Network":
        watched = from_system(with_events(self._system, events))
        watched._unwatched = self
        return watched

    def _with_values(self, values: Mapping[Symbol, Any]) -> "Network":
        """Return the network with other values. Its system is made on first use, as few measures need it."""
        if not values:
            return self
        varied = object.__new__(Network)
        varied._origin, varied._noise = (self._system, values), self._noise
        varied._unwatched = self._unwatched and self._unwatched._with_values(values)
        return varied

    @cached_property
    def _system(self) -> System:
        return with_values(*self._origin)

    @cached_property
    def _problem(self) -> Problem:
        return Problem(self._system)

    @cached_property
    def _evaluator(self) -> Evaluator:
        return Evaluator(self._problem)

    @cached_property
    def _fastest_rate(self) -> float:
        return fastest_rate(self._problem)

    @property
    def _columns(self) -> pd.Index:
        return _index_of(self.variables).view()

    def __reduce__(self) -> tuple[Any, ...]:
        return from_system, (self._system,), {"_unwatched": self._unwatched, "_noise": self._noise}

    def __repr__(self) -> str:
        layers = ", ".join(f"{type(layer).__name__} {layer.coupling.name}" for layer in self.layers)
        return f"<Network: {self._title}, layers: {layers or 'none'}>"

    @property
    def _title(self) -> str:
        return f"{self.node.name} on {len(self.nodes):,} node{'s' * (len(self.nodes) > 1)}"


def from_system(system: System) -> Network:
    """Return the network of a system that is already traced."""
    network = object.__new__(Network)
    network._system = system
    return network


def as_network(name: str, system: Any) -> Network:
    """Return a network as it is, and a lone model as a network of one node."""
    if isinstance(system, Model):
        return Network(system)
    if not isinstance(system, Network):
        raise InputError(
            f"{name} must be a gd.Network, or a function decorated with @gd.model, not {system!r}."
        )
    return system


def state_frame(state: np.ndarray, network: Network) -> pd.DataFrame:
    """Return a copy of a variable x node array as label x variable, which `state_table` reads back."""
    return pd.DataFrame(state.copy().T, network.nodes, network._columns, copy=False)


def state_table(name: str, state: Any, network: Network) -> np.ndarray:
    """Return a node x variable array or DataFrame as variable x node; what a DataFrame lacks is NaN."""
    shape = len(network._system.nodes), len(network.variables)
    if isinstance(state, pd.Series):
        by_variable = shape[0] == 1 and set(state.index) == set(network.variables)
        state = state.to_frame(network.nodes[0]).T if by_variable else state.to_frame(network.variables[0])
    is_in_order = isinstance(state, pd.DataFrame) and state.index.equals(network._system.nodes)
    if is_in_order and tuple(state.columns.tolist()) == network.variables:
        state = state.to_numpy()
    absent = network._system.absent
    has_gaps = absent is not None and np.asarray(state).dtype.kind == "f"  # NaN marks what a node lacks
    values = _checks.finite_array(name, np.where(np.isnan(state), 0, state) if has_gaps else state)
    values = np.asarray(state) if has_gaps else values
    if isinstance(state, pd.DataFrame):
        for column in state.columns:
            _checks.known(
                column, network.variables, f"a variable of {network.node.name} (a column of {name})"
            )
        table = np.full(shape, np.nan)
        rows = rows_by_node(name, state.index, network.nodes)
        table[np.ix_(rows >= 0, positions(name, state.columns, network._columns))] = values[rows[rows >= 0]]
    elif values.shape == shape or (values.ndim <= 1 and 1 in shape and values.size == max(shape)):
        table = values.reshape(shape)
    else:
        raise InputError(
            f"{name} has shape {values.shape}, but this network needs {shape}: a row for each node and "
            f"a column for each variable ({_checks.listed(network.variables, most=20)})."
        )
    return table.T if absent is None else np.where(absent, 0, table.T)
