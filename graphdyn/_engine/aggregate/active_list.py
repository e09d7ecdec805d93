"""Summing over a list of the arcs that are on."""

from collections.abc import Sequence

import numpy as np

from ..runtime.calls import Call
from ..runtime.records import ArcList
from ..simd.lanes import WIDTH, Numbers, Vectors, flat, fma, zero
from .base import Aggregator, Site


class ActiveList(Aggregator):
    """Sums over a switching layer in a time that follows the edges that are on."""

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self._arcs = self._list_active().flat()

    def sum_calls(self, totals: Sequence[np.ndarray], features: Sequence[np.ndarray]) -> list[Call]:
        """Return a call for each feature."""
        return [
            Call(
                sum_listed,
                sums=total,
                values=x,
                blocks=self.site.blocks,
                on=self._arcs,
                weights=self.site.weights,
            )
            for total, x in zip(totals, features, strict=True)
        ]


def sum_listed(sums: Vectors, values: Vectors, blocks: int, on: ArcList, weights: Numbers | None) -> None:
    """Sum over the arcs that are on, whose ends are positions among the plain numbers."""
    length, sources, targets, arcs = on
    for i in range(blocks):
        sums[i] = zero(sums)
    totals, numbers = flat(sums), flat(values)
    for slot in range(length[0] * WIDTH):
        target, value = targets[slot], numbers[sources[slot]]
        if weights is None:
            totals[target] += value
        else:
            totals[target] = fma(value, weights[arcs[slot]], totals[target])
