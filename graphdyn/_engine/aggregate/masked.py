"""Summing over all edges of a switching layer, with a bit that says in which lanes each is on."""

from collections.abc import Sequence

import numpy as np

from ..runtime.calls import Call
from ..simd.lanes import Numbers, Vectors, from_bits, spread_top_bit, to_bits, zero
from .base import Aggregator, Site, add_weighted


class Masked(Aggregator):
    """Sums for a run in each lane, where one instruction serves them all."""

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        assert site.wiring.switching is not None
        self._masks, self.on_switch = site.wiring.switching.mask_calls(site.control, site.clock, site.lanes)

    def sum_calls(self, totals: Sequence[np.ndarray], features: Sequence[np.ndarray]) -> list[Call]:
        """Return a call for each feature."""
        site, wiring = self.site, self.site.wiring
        (starts, partners), members = wiring.by_first_end, wiring.members
        edges = dict(
            masks=self._masks,
            starts=starts,
            partners=partners,
            weights=site.weights,
            directed=wiring.ways == 1 or None,
        )
        nodes = dict(nodes=wiring.nodes, members=members, size=len(members))
        return [
            Call(sum_masked, sums=site.by_node(total), values=site.by_node(x), **nodes, **edges)
            for total, x in zip(totals, features, strict=True)
        ]


def sum_masked(
    sums: Vectors,
    values: Vectors,
    nodes: int,
    masks: Vectors,
    members: Numbers,
    starts: Numbers,
    partners: Numbers,
    weights: Numbers | None,
    size: int,
    directed: int | None,
) -> None:
    """Sum over the edges whose bit is set, in each lane. An edge that is off adds zero.

    Edges are sorted by their first end. Each node gets its terms in the order of `sum_listed`, and a
    self-loop counts once because `total` is written last.
    """
    for i in range(nodes):
        sums[i] = zero(sums)
    bits = zero(masks)
    for row in range(size):
        node = members[row]
        own, total = to_bits(values[node]), sums[node]
        for edge in range(starts[row], starts[row + 1]):
            if edge & 63 == 0:
                bits = masks[edge >> 6]
            on = spread_top_bit(bits)
            bits += bits
            partner = partners[edge]
            if directed is None:
                total = add_weighted(
                    total, from_bits(to_bits(values[partner]) & on), weights, 2 * edge + (partner != node)
                )
                sums[partner] = add_weighted(sums[partner], from_bits(own & on), weights, 2 * edge)
            else:
                sums[partner] = add_weighted(sums[partner], from_bits(own & on), weights, edge)
        if directed is None:
            sums[node] = total
