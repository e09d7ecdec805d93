"""The winner-take-all network and its parameters."""

import numbers
from typing import Any, NamedTuple

import numpy as np

import topologies as tp

from .. import _checks, couplings, models
from .._errors import InputError
from .._running.network import Network, as_network
from .._system.layers import Blinking, Fixed
from .._system.parts import coupling


class Design(NamedTuple):
    """The outcome of `design`.

    Attributes
    ----------
    delta, kappa : float
        The parameters of the network.
    winner, loser : float
        The states at which the winner and each loser rest.
    """

    delta: float
    kappa: float
    winner: float
    loser: float


def design(n: int) -> Design:
    """Return the parameters under which only the patterns with exactly one winner are stable.

    The network of n cells is ``x_i' = -x_i + (1 + delta) y_i - sum_j y_j + kappa``, where
    ``y = clip(x, -1, 1)`` and the sum includes j = i.

    Examples
    --------
    >>> [round(value, 2) for value in gd.wta.design(16)]
    [1.11, -13.89, 2.22, -2.0]
    """
    n = _checks.count("n", n)
    delta = (n + 4) / (n + 2)
    return Design(delta, kappa=-(n * n - 6) / (n + 2), winner=2 * delta, loser=-2.0)


@coupling
def centred_output(source: Any, target: Any, *, strength: Any) -> dict[str, Any]:
    """Carry y + 1, which is zero from a cell that has lost."""
    return {"x": strength * (np.clip(source.x, -1, 1) + 1)}


def local_graph(shape_or_graph: Any) -> tp.Topology:
    """Return the fixed links: an open lattice for a shape, or a graph without its weights and loops."""
    shape = (shape_or_graph,) if isinstance(shape_or_graph, numbers.Real) else shape_or_graph
    if not isinstance(shape, tuple | list) or not all(isinstance(side, numbers.Real) for side in shape):
        return tp.as_topology(shape_or_graph, weight=None).simple()
    if len(shape) not in (1, 2):
        raise InputError(f"shape must be a length or (rows, columns), not {shape_or_graph!r}.")
    rows, columns = (_checks.count("Each side of shape", side) for side in (1, *shape)[-2:])
    return tp.lattice(rows, columns)


def network(
    shape_or_graph: Any,
    tau: float | None = None,
    p: float = 0.1,
    centred: bool = False,
    directed: bool = False,
) -> Network:
    """Return a winner-take-all network, whose cells' starting states are the numbers to compare.

    Parameters
    ----------
    shape_or_graph : int, (rows, columns) or graph-like
        A shape is an open lattice with four neighbours, labelled row by row. A graph gives any other
        fixed local links; its weights and self-loops are ignored.
    tau : float, optional
        The switching time of the shortcuts. By default the network is all-to-all and does not switch.
    p : float
        The probability that a shortcut, any pair without a local link, is on. It then has weight 1 / p,
        so the averaged network is the all-to-all one. With 0 there are no shortcuts.
    centred : bool
        Let a shortcut carry y + 1 in place of y, with the bias raised to match. The average and the
        traffic are the same, but a cell that has lost adds no noise.
    directed : bool
        Switch the two directions of each shortcut separately.

    Returns
    -------
    Network
        If it blinks, layer 0 holds the local links and layer 1 the shortcuts.

    Examples
    --------
    >>> gd.wta.network((4, 4), tau=1e-3)
    <Network: cnn_cell on 16 nodes, layers: Fixed saturated, Blinking saturated>
    """
    local, p = local_graph(shape_or_graph), _checks.probability("p", p)
    centred, directed = _checks.flag("centred", centred), _checks.flag("directed", directed)
    n, (delta, kappa, _, _) = len(local), design(len(local))
    cell = models.cnn_cell(feedback=delta)  # the sum's own term leaves (1 + delta) - 1
    tau = None if tau is None else _checks.positive("tau", tau)
    links = Fixed(local, couplings.saturated(strength=-1))
    if p == 0:
        return Network(cell(bias=kappa), links)
    if tau is None:
        # The centred form is the same equation. It keeps the sums near 1, where kappa is near -n and
        # would round away the gap between the leaders. The bias is kappa + n - 1.
        everyone = tp.complement(tp.Topology(local.nodes))
        return Network(cell(bias=delta), Fixed(everyone, centred_output(strength=-1)))
    pairs = tp.complement(local.to_directed() if directed else local)
    if centred:
        cell, shortcut = cell(bias=kappa + (n - 1) - local.degree), centred_output(strength=-1 / p)
    else:
        cell, shortcut = cell(bias=kappa), couplings.saturated(strength=-1 / p)
    return Network(cell, links, Blinking(pairs, shortcut, p=p, tau=tau))


def traffic(net: Network) -> float:
    """Return the mean number of messages per unit time on a network's blinking layers.

    In each interval, an edge that is on carries one message in each direction in which it acts.

    Examples
    --------
    >>> round(gd.wta.traffic(gd.wta.network((4, 4), tau=1e-3)))  # 96 pairs, both ways, a tenth of the time
    19200
    """
    blinking = [layer for layer in as_network("net", net).layers if isinstance(layer, Blinking)]
    return float(sum(layer.graph.degree.sum() * layer.p / layer.tau for layer in blinking))
