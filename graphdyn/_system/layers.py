"""Layers: a graph, the coupling on its edges, and how those edges switch."""

import math
from dataclasses import dataclass, field
from typing import Any

import topologies as tp

from .. import _checks
from .._errors import InputError
from .data import frozen
from .parts import Coupling


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Layer:
    """What every kind of layer has."""

    graph: tp.Topology
    coupling: Coupling
    delay: Any = field(default=None, kw_only=True)

    def __init__(self, graph: Any, coupling: Coupling, delay: Any = None) -> None:
        if not isinstance(coupling, Coupling):
            raise InputError(
                f"coupling must be a coupling, not {coupling!r}. Call a built-in one, as in "
                "gd.couplings.diffusive('x'), or decorate your function with @gd.coupling."
            )
        graph = graph if isinstance(graph, tp.Topology) else tp.as_topology(graph)
        vars(self).update(graph=graph, coupling=coupling)
        if delay is not None:
            vars(self).update(delay=frozen("delay", delay))

    @property
    def dwell(self) -> float:
        """The typical time between switches; infinite if there are none."""
        return math.inf

    @property
    def is_random(self) -> bool:
        """Whether the seed decides the switching."""
        return False

    def averaged(self) -> "Fixed":
        """Return the layer with each edge fixed at its mean weight."""
        raise NotImplementedError

    def _fixed(self, graph: tp.Topology) -> "Fixed":
        return Fixed(graph, self.coupling, self.delay)

    def __repr__(self) -> str:
        numbers = "".join(f", {name}={x:g}" for name, x in vars(self).items() if isinstance(x, float))
        return f"{type(self).__name__}({self.graph!r}, {self.coupling!r}{numbers})"


class Fixed(Layer):
    """Edges that are always on.

    Parameters
    ----------
    graph : graph-like
        Anything that `topologies.as_topology` takes. An edge j -> i means that j acts on i.
    coupling : Coupling
        What each edge adds to its target. The edge's weight multiplies it.
    delay : float or per-edge data, optional
        The coupling sees the source's variables as they were this long ago, and the target's as they are.

    Examples
    --------
    >>> gd.Fixed(tp.ring(8), gd.couplings.diffusive("x", strength=0.5)).coupling
    diffusive(strength=0.5)
    """

    def averaged(self) -> "Fixed":
        """Return the layer itself, since it does not switch."""
        return self


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Blinking(Layer):
    """Edges that are drawn afresh on each interval [k tau, (k + 1) tau).

    Each edge is on with probability `p`, independently of all other edges and intervals, and then
    has its full weight. Both directions of an undirected edge switch together.

    Parameters
    ----------
    graph : graph-like
        The edges that may be on: anything that `topologies.as_topology` takes.
    coupling : Coupling
        What an edge that is on adds to its target.
    p : float
        The probability that an edge is on.
    tau : float
        The time between switches.
    delay : float or per-edge data, optional
        As for `Fixed`.

    Examples
    --------
    >>> shortcuts = gd.Blinking(tp.complement(tp.ring(8)), gd.couplings.diffusive("x"), p=0.25, tau=0.1)
    >>> float(shortcuts.averaged().graph.adjacency()[0, 4])
    0.25
    """

    p: float
    tau: float

    def __init__(self, graph: Any, coupling: Coupling, *, p: float, tau: float, delay: Any = None) -> None:
        super().__init__(graph, coupling, delay)
        vars(self).update(p=_checks.probability("p", p), tau=_checks.positive("tau", tau))

    @property
    def dwell(self) -> float:
        """The time between switches."""
        return self.tau

    @property
    def is_random(self) -> bool:
        """Whether the seed decides the switching."""
        return 0 < self.p < 1

    def averaged(self) -> Fixed:
        """Return the fixed layer in which every weight is multiplied by `p`."""
        return self._fixed(self.graph.scaled(self.p))
