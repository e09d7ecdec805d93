"""Tangent systems for networks whose edges lean one way, as along a directed path.

There a perturbation is amplified from node to node, so that rounding upstream sets its growth downstream.
Scaling each node's perturbation undoes that, and changes no exponent.
"""

import math
from dataclasses import replace

import numpy as np

import topologies as tp

from .._running.run import Run
from .._system.system import System
from ._growth import largest_rate
from ._linearise import source_gain, tangent_equations, tangent_system
from ._pulls import can_be_listed, ends, graph_of_rates, may_lean
from ._synchrony import Synchrony

_CUT = 1e-200  # the gain from one strongly connected component to the next
_HARMLESS = 3  # a range of log scales
_MOST_NODES_CHECKED = 500


def transverse_rate(run: Run) -> dict[str, float]:
    """Return the cells ``exponent`` and ``error`` of a run across synchrony.

    Under random switching each component has its own luck, and the run shows the largest of their rates.
    """
    cells, system = largest_rate(run), run.network._system
    if any(layer.is_random for layer in system.layers):
        cuts = sum(np.sum(system.values.get(source_gain(k)) == _CUT) for k in range(len(system.layers)))
        cells["error"] *= math.sqrt(1 + 2 * math.log(max(min(cuts, len(system.nodes)), 1)))
    return cells


class Leaning:
    """A network's strongly connected components, and the scales that balance each."""

    def __init__(self, system: System, states: np.ndarray) -> None:
        self._system, self._graph = system, graph_of_rates(system, states)
        table = tp.balance(self._graph)
        self._component, self._scales = table["component"].to_numpy(), table["log_scale"].to_numpy()
        self._leader = int(table["log_scale"][table["is_root"]].idxmin())

    @classmethod
    def of(cls, system: System, states: np.ndarray) -> "Leaning | None":
        """Return None for a network that cannot lean."""
        return cls(system, states) if may_lean(system) and can_be_listed(system) else None

    @property
    def _is_slight(self) -> bool:
        return not self._component.any() and np.ptp(self._scales) < _HARMLESS

    def whole(self, copies: int) -> System:
        """Return the tangent system of the whole network."""
        equations = tangent_equations(self._system.equations, None, not self._is_slight)
        return self._with_gains(tangent_system(self._system, equations, {}, copies), self._scales)

    def transverse(self, synchrony: Synchrony) -> System:
        """Return the tangent system across synchrony, in differences from the node that leads the others.

        Differences from the mean would round away what happens upstream. These keep their digits, so the
        leader's component needs no scales, and a shift of all its nodes alike stays what it was.
        """
        system, order = self._system, np.arange(len(self._component))
        equations = tangent_equations(system.equations, synchrony.vanishing, not self._is_slight)
        tangent = tangent_system(system, equations, synchrony.strengths, transverse=1)
        tangent = self._with_gains(tangent, self._scales * (self._component != self._component[self._leader]))
        order[[0, self._leader]] = self._leader, 0
        return replace(tangent, members=tuple(order if x is None else order[x] for x in system.members))

    def _with_gains(self, tangent: System, scales: np.ndarray) -> System:
        layers = range(0 if self._is_slight else len(tangent.layers))
        gains = {source_gain(k): self._gains(*ends(self._system, k), scales) for k in layers}
        return replace(tangent, values=tangent.values | gains)

    def _gains(self, sources: np.ndarray, targets: np.ndarray, scales: np.ndarray) -> np.ndarray:
        inside = self._component[sources] == self._component[targets]
        return np.where(inside, np.exp((scales[sources] - scales[targets]) * inside), _CUT)

    def scatter(self) -> tuple[float, float]:
        """Return how far rounding can still move an exponent, and the fastest rate of the coupling.

        No scaling mends an eigenvalue that is repeated within one component and has too few eigenvectors.
        """
        fastest = float(self._graph.strength.max())
        if len(self._graph) > _MOST_NODES_CHECKED:
            return 0.0, fastest
        laplacian = self._graph.laplacian().tocoo()
        inside = self._component[laplacian.row] == self._component[laplacian.col]
        laplacian.data *= inside * self._gains(laplacian.col, laplacian.row, self._scales)
        rounded = np.sort(np.linalg.eigvals(laplacian.toarray()).real)
        try:
            return float(np.abs(rounded - tp.eigenvalues(self._graph).real).max()), fastest
        except tp.TopologyError:
            return 1e-3 * fastest, fastest
