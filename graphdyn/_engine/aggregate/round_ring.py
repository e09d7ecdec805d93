"""What the ways of summing round a ring share. They do not add a node's terms in the order of its sources."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from ..arcs.circulant import Circulant
from ..runtime.buffers import vectors
from ..runtime.calls import Call
from ..simd.lanes import Numbers, Vectors, any_lane, where
from .base import Aggregator, Site


class RoundRing(Aggregator):
    """Sums over a `Circulant`, whose nodes may be anywhere in the network."""

    def __init__(self, site: Site, circulant: Circulant) -> None:
        super().__init__(site)
        self.circulant, self.size = circulant, len(circulant.kernel)
        self._is_in_order = np.array_equal(site.wiring.members, np.arange(site.problem.nodes))

    @abstractmethod
    def ring_calls(self, sums: np.ndarray, values: np.ndarray) -> list[Call]:
        """Return the calls that sum one feature. Both buffers are `by_node`, in the order of the ring."""

    def sum_calls(self, totals: Sequence[np.ndarray], features: Sequence[np.ndarray]) -> list[Call]:
        """Return the calls for one feature after another."""
        site, size, calls = self.site, self.size, []
        members, places = site.wiring.members, np.arange(size, dtype=np.int32)
        for total, x in zip(map(site.by_node, totals), map(site.by_node, features), strict=True):
            if self._is_in_order:
                calls += self._level_calls(total, x)
                continue
            sums, values = (site.by_node(vectors(site.blocks)) for _ in range(2))
            calls += [
                Call(move_nodes, into=values, to=places, values=x, origins=members, size=size),
                *self._level_calls(sums, values),
                Call(move_nodes, into=total, to=members, values=sums, origins=places, size=size),
            ]
        return calls

    def _level_calls(self, sums: np.ndarray, values: np.ndarray) -> list[Call]:
        return [*self.ring_calls(sums, values), Call(keep_level, sums=sums, values=values, size=self.size)]


def move_nodes(into: Vectors, to: Numbers, values: Vectors, origins: Numbers, size: int) -> None:
    """Copy values between their places in the network and on the ring."""
    for k in range(size):
        into[to[k]] = values[origins[k]]


def keep_level(sums: Vectors, values: Vectors, size: int) -> None:
    """Give all nodes one sum where they have one value, so that rounding does not break exact synchrony."""
    is_level = values[0] == values[1]
    for node in range(2, size):
        is_level &= values[node] == values[0]
        if not any_lane(is_level):
            return
    for node in range(1, size):
        sums[node] = where(is_level, sums[0], sums[node])
