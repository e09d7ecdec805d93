"""An external input to chosen nodes."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

import topologies as tp

from .. import _checks
from .._errors import InputError
from .data import chosen_labels, per_node
from .equations import call_by_name
from .layers import Fixed
from .parts import coupling


class OpenDrive(Fixed):
    """A drive with a factor for every other node, `...`. Only a network can tell which those are."""

    def on(self, nodes: pd.Index) -> Fixed:
        """Return the drive with a self-loop on each of these nodes."""
        factors = pd.Series(self.graph.adjacency().diagonal(), self.graph.nodes)
        return Fixed(_loops(nodes, per_node("drive", factors, nodes)), self.coupling)


def _loops(labels: pd.Index, factors: Any) -> tp.Topology:
    return tp.Topology(labels, range(len(labels)), range(len(labels)), factors, directed=True)


def drive(nodes: Iterable[Any] | Mapping[Any, float], inputs: Mapping[str, Any]) -> Fixed:
    """Return a layer that drives some nodes from outside. It is a self-loop on each of them.

    Parameters
    ----------
    nodes : sequence or mapping
        The labels of the driven nodes, or a mapping from each to a factor on its input. Its key
        ``...`` stands for every other node.
    inputs : mapping
        For each variable or node parameter, what is added to it: a number, or a function whose
        arguments are named ``t`` or after the node's variables and parameters.

    Returns
    -------
    Fixed

    Examples
    --------
    >>> pacemaker = gd.drive([0], {"theta": lambda t, theta: np.sin(2 * t - theta)})
    >>> gd.Network(gd.models.kuramoto(), pacemaker, nodes=[0, 1]).rhs(np.pi / 4, [0, 0])
    array([1., 0.])
    """
    if not isinstance(inputs, Mapping) or not inputs:
        raise InputError(f"inputs must be a mapping such as {{'x': lambda t: np.sin(t)}}, not {inputs!r}.")
    nodes = nodes.to_dict() if isinstance(nodes, pd.Series) else nodes
    labels, given = chosen_labels(nodes), dict(inputs)
    factors = _checks.finite_array("nodes", list(nodes.values())) if isinstance(nodes, Mapping) else None

    def drive(source: Any, target: Any, *, t: Any) -> dict[str, Any]:
        return {name: call_by_name(x, target, t) if callable(x) else x for name, x in given.items()}

    kind = OpenDrive if isinstance(nodes, Mapping) and ... in nodes else Fixed
    return kind(_loops(labels, factors), coupling(drive))
