"""Summing over a fixed graph that has nearly all pairs, as the total less those that it lacks."""

import math
from collections.abc import Sequence

import numpy as np

from ..runtime.calls import Call
from ..simd.elementary import maximum
from ..simd.lanes import Numbers, Vector, Vectors, absolute, any_lane, inlined, invert, where, zero
from .base import Aggregator

_SWAMPING = 1 + 2.0**-8


class AllBut(Aggregator):
    """Sums in a time that follows the nodes and the missing pairs."""

    def sum_calls(self, totals: Sequence[np.ndarray], features: Sequence[np.ndarray]) -> list[Call]:
        """Return a call for each feature."""
        site, members = self.site, self.site.wiring.members
        missing = dict(zip(("starts", "absent", "most_absent"), site.wiring.absent, strict=True))
        return [
            Call(
                sum_all_but,
                sums=site.by_node(total),
                values=site.by_node(x),
                members=members,
                size=len(members),
                **missing,
            )
            for total, x in zip(totals, features, strict=True)
        ]


def sum_all_but(
    sums: Vectors,
    values: Vectors,
    members: Numbers,
    starts: Numbers,
    absent: Numbers,
    most_absent: int,
    size: int,
) -> None:
    """Sum over all other members but those `absent`, which are sorted by target and then by row.

    That is the total less a few terms, unless those are nearly all of it and would swamp the rest.
    """
    everyone = size_of_all = largest = zero(sums)
    for row in range(size):
        value = values[members[row]]
        everyone, size_of_all = everyone + value, size_of_all + absolute(value)
        largest = maximum(largest, absolute(value))
    may_swamp = any_lane(
        invert(largest * ((1 + most_absent) * _SWAMPING**2) <= size_of_all) | (largest == math.inf)
    )
    for row in range(size):
        total = everyone - values[members[row]]
        for pair in range(starts[row], starts[row + 1]):
            total -= values[absent[pair]]
        sums[members[row]] = total
    for row in range(size if may_swamp else 0):
        left_out = absolute(values[members[row]])
        for pair in range(starts[row], starts[row + 1]):
            left_out += absolute(values[absent[pair]])
        swamped = (left_out * _SWAMPING > size_of_all) | invert(left_out < math.inf)
        if any_lane(swamped):
            direct = _sum_directly(values, members, starts, absent, size, row, swamped)
            sums[members[row]] = where(swamped, direct, sums[members[row]])


@inlined
def _sum_directly(
    values: Vectors,
    members: Numbers,
    starts: Numbers,
    absent: Numbers,
    size: int,
    target: int,
    wanted: Vector,
) -> Vector:
    total, pair = zero(values), starts[target]
    for row in range(size):
        if pair < starts[target + 1] and absent[pair] == members[row]:
            pair += 1
        elif row != target:
            total = where(absolute(total) < math.inf, total + values[members[row]], total)
            if not any_lane(wanted & (absolute(total) < math.inf)):  # else a blow-up would cost N**2
                break
    return total
