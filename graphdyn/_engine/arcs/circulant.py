"""Finding that a graph is a ring on which an arc's weight depends only on how far round it reaches."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

import topologies as tp

_LEAST_TAPS = 64  # arcs into a node; fewer are as quickly added one by one
_MOST_BANDS = 6
_TAPS_PER_LEVEL = 12  # a level of a Fourier transform, there and back, costs as much as so many
_ROUNDING = 1e-12  # weights computed from the nodes' positions differ by this much from row to row


@dataclass(frozen=True, eq=False)
class Circulant:
    """The matrix by which node i gets `kernel[d]` times the value at node i + d, round the ring."""

    kernel: np.ndarray

    @cached_property
    def bands(self) -> list[tuple[int, int, float]] | None:
        """The first offset, the length and the weight of each stretch of equal weights, if they are few."""
        kernel = self.kernel
        firsts = np.flatnonzero(kernel != np.roll(kernel, 1)) if np.ptp(kernel) else np.zeros(1, int)
        lengths, used = np.diff(firsts, append=firsts[0] + len(kernel)), kernel[firsts] != 0
        if used.sum() > _MOST_BANDS:
            return None
        return [*zip(firsts[used].tolist(), lengths[used].tolist(), kernel[firsts[used]], strict=True)]

    @property
    def levels(self) -> int:
        """The exponent of the least power of two that holds the nodes."""
        return (len(self.kernel) - 1).bit_length()

    @property
    def saves_work(self) -> bool:
        """Whether the arcs are too many to be best added one by one."""
        taps = np.count_nonzero(self.kernel)
        by_transform = _TAPS_PER_LEVEL * self.levels * 2**self.levels
        return bool(taps >= _LEAST_TAPS and (self.bands or taps * len(self.kernel) >= by_transform))


def _kernel(graph: tp.Topology) -> np.ndarray | None:
    """Return the weights into node 0, if those into every node are the same."""
    size = len(graph)
    sources, targets, weights = graph.edge_arrays()
    kernel, arcs = np.zeros(size), len(sources)
    if graph.directed:
        kernel[sources[targets == 0]] = weights[targets == 0]
    else:
        kernel[targets[sources == 0]] = weights[sources == 0]
        arcs += int(np.count_nonzero(sources != targets))
    if arcs != size * np.count_nonzero(kernel):
        return None
    # Where a kernel passes through zero, its rounding goes by the weights on either side.
    beside = np.minimum(abs(np.roll(kernel, 1)), abs(np.roll(kernel, -1)))
    slack = np.where(kernel == 0, 0, _ROUNDING * np.maximum(abs(kernel), beside))
    for part in slice(size), slice(size, None):  # most graphs fail within their first edges
        offsets = sources[part] - targets[part]
        for each in [offsets] if graph.directed else [offsets, -offsets]:
            if (abs(kernel[each] - weights[part]) > slack[each]).any():
                return None
    return kernel


def find_circulant(graph: tp.Topology) -> Circulant | None:
    """Return a graph as a circulant matrix, if it is one and that saves work."""
    if graph.number_of_edges * (1 if graph.directed else 2) < _LEAST_TAPS * len(graph):
        return None
    kernel = graph.kernel if isinstance(graph, tp.Ring) else _kernel(graph)
    return None if kernel is None or not (found := Circulant(kernel)).saves_work else found
