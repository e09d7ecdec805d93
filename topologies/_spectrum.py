"""Laplacian eigenvalues. The solvers are imported on first use, since SciPy's take a while to load."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._convert import as_topology
from ._errors import TopologyError
from ._ring import Ring
from ._topology import Topology

_MAX_NODES_SOLVED_DENSELY = 600  # Above this the sparse methods are quicker.
_RESOLUTION = 1e-13  # The smallest lambda2 / lambda_max that rounding leaves a few digits of.


@dataclass(frozen=True)
class Spectrum:
    """The ends of a Laplacian's spectrum, leaving out the 0 that belongs to the uniform state.

    Attributes
    ----------
    lambda2, lambda_max : float
        The smallest and the largest eigenvalue, or real part of one.

    Examples
    --------
    >>> import topologies as tp
    >>> tp.spectrum(tp.complete(5))
    Spectrum(lambda2=5.0, lambda_max=5.0)
    """

    lambda2: float
    lambda_max: float

    @property
    def eigenratio(self) -> float:
        """The ratio lambda_max / lambda2, small where synchrony is easy. Infinite if lambda2 <= 0."""
        return math.inf if self.lambda2 <= 0 else self.lambda_max / self.lambda2


def spectrum(graph: Any) -> Spectrum:
    """Return lambda2, lambda_max and their ratio for the weighted in-degree Laplacian.

    lambda2 is exactly 0 if the graph is disconnected or, being directed, has no node that reaches all others.
    A single node gets 0 for both. Negative weights can make lambda2 negative.

    Large graphs are solved by sparse methods, to a relative residual of 1e-6. Those do not cover negative
    weights, or direction other than that from `Topology.normalised`, which are limited to 5,000 nodes in a
    strongly connected component.

    Parameters
    ----------
    graph : object
        Anything that `as_topology` takes.

    Examples
    --------
    >>> import topologies as tp
    >>> ends = tp.spectrum(tp.ring(8))
    >>> round(ends.lambda2, 4), round(ends.lambda_max, 4), round(ends.eigenratio, 2)
    (0.5858, 4.0, 6.83)
    """
    graph = as_topology(graph)
    if graph.number_of_edges == 0:
        return Spectrum(0.0, 0.0)
    if isinstance(graph, Ring):
        others = _other_eigenvalues(graph)
        return Spectrum(float(others.min()), float(others.max()))
    if (left_out := _uniform_complement(graph)) is None:
        return Spectrum(*_ends(graph))
    missing, weight = left_out
    ends = weight * _complementary(np.array(_ends(missing)), len(graph))
    return Spectrum(float(ends.min()), float(ends.max()))


def eigenvalues(graph: Any) -> np.ndarray:
    """Return all eigenvalues of the weighted in-degree Laplacian, ascending in their real parts.

    They are complex if the graph is directed. Each component that nothing else acts on gives an exact 0.
    The method is dense, and is limited to 5,000 nodes in a strongly connected component.

    Parameters
    ----------
    graph : object
        Anything that `as_topology` takes.

    Examples
    --------
    >>> import topologies as tp
    >>> tp.eigenvalues(tp.star(4)).round(12)
    array([0., 1., 1., 4.])
    """
    graph = as_topology(graph)
    if (left_out := _uniform_complement(graph)) is None:
        others = _other_eigenvalues(graph)
    else:
        missing, weight = left_out
        others = weight * _complementary(_other_eigenvalues(missing), len(graph))
    return np.sort(np.append(others, 0j if graph.directed else 0.0))


def _uniform_complement(graph: Topology) -> tuple[Topology, float] | None:
    """Return the missing pairs and the one weight of an unlisted graph, if they are the quicker way."""
    from ._blocks import check_dense_size

    missing, weights = graph.missing, graph.input_weights
    if missing is None or weights is None or missing.number_of_edges > graph.number_of_edges:
        return None
    if (weights == weights[0]).all():
        return missing, float(weights[0])
    check_dense_size(len(graph))
    return None


def _complementary(values: np.ndarray, size: int) -> np.ndarray:
    """Map a graph's eigenvalues to its complement's: off the uniform state, the two Laplacians sum to n I."""
    values = size - values
    return np.where(abs(values) < 1e-10 * size, 0, values)


def _other_eigenvalues(graph: Topology) -> np.ndarray:
    """Return all eigenvalues but the 0 of the uniform state."""
    from ._blocks import split

    if isinstance(graph, Ring):
        waves = np.fft.fft(graph.kernel).real
        return waves[0] - waves[1:]
    blocks, lone, roots = split(graph)
    return np.concatenate([np.zeros(roots - 1), lone, *(block.other_eigenvalues() for block in blocks)])


def _ends(graph: Topology) -> tuple[float, float]:
    from scipy.sparse.csgraph import connected_components

    from ._blocks import MAX_DENSE_NODES, TINY, split
    from ._extremes import SparseSolver

    if graph.number_of_edges == 0:
        return 0.0, 0.0
    is_positive = bool((graph.edge_arrays()[2] > 0).all())
    if is_positive and not graph.directed and len(graph) > _MAX_NODES_SOLVED_DENSELY:
        laplacian = graph.laplacian()
        if laplacian.nnz and connected_components(laplacian, directed=False)[0] > 1:
            return 0.0, SparseSolver(laplacian).highest()  # Quicker than thousands of components in turn.

    blocks, lone, roots = split(graph)
    candidates = [np.zeros(roots - 1), lone]
    for block in blocks:
        size = block.matrix.shape[0]
        if is_positive and block.is_symmetric and size > _MAX_NODES_SOLVED_DENSELY:
            solver = SparseSolver(block.matrix)
            lowest, highest = solver.lowest(block.null) if roots == 1 else 0.0, solver.highest()
            if roots > 1 or lowest > (TINY if size <= MAX_DENSE_NODES else _RESOLUTION) * highest:
                candidates.append(np.array([lowest, highest]))
                continue
            if size > MAX_DENSE_NODES:
                raise TopologyError(
                    f"lambda2 is positive but below {_RESOLUTION * highest:.1g}, too small beside lambda_max "
                    f"to compute on over {MAX_DENSE_NODES:,} nodes. graph.simple() drops the weights."
                )
        candidates.append(block.other_eigenvalues(ends_only=True).real)
    values = np.concatenate(candidates)
    if not len(values):  # One node with a self-loop.
        return 0.0, 0.0
    lowest, highest = float(values.min()), float(values.max())
    return 0.0 if not is_positive and abs(lowest) < _RESOLUTION * highest else lowest, highest
