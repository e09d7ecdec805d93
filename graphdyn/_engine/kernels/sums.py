"""Summing a value over the edges into each node: all that a split coupling needs from a graph."""

from .lanes import (
    WIDTH,
    Numbers,
    Vector,
    Vectors,
    flat,
    fma,
    from_bits,
    inlined,
    spread_top_bit,
    to_bits,
    zero,
)


@inlined
def _add(total: Vector, value: Vector, weights: Numbers, arc: int) -> Vector:
    if weights is None:
        return total + value
    return fma(value, weights[arc], total)


def sum_fixed(
    sums: Vectors, values: Vectors, starts: Numbers, sources: Numbers, weights: Numbers, nodes: int
) -> None:
    """Sum over a listed graph, whose arcs are sorted by target."""
    for node in range(nodes):
        total = zero(sums)
        for arc in range(starts[node], starts[node + 1]):
            total = _add(total, values[sources[arc]], weights, arc)
        sums[node] = total


def sum_all_but(
    sums: Vectors, values: Vectors, members: Numbers, starts: Numbers, absent: Numbers, size: int
) -> None:
    """Sum over all other members but those `absent`, which are sorted by target."""
    everyone = zero(sums)
    for row in range(size):
        everyone += values[members[row]]
    for row in range(size):
        total = everyone - values[members[row]]
        for pair in range(starts[row], starts[row + 1]):
            total -= values[absent[pair]]
        sums[members[row]] = total


def scale_sums(sums: Vectors, gains: Numbers, nodes: int) -> None:
    """Apply an unlisted graph's weights, which depend on the target alone."""
    for node in range(nodes):
        sums[node] *= gains[node]


def sum_listed(
    sums: Vectors,
    values: Vectors,
    blocks: int,
    length: Numbers,
    sources: Numbers,
    targets: Numbers,
    arcs: Numbers,
    weights: Numbers,
) -> None:
    """Sum over the arcs that are on, whose ends are positions among the plain numbers."""
    for i in range(blocks):
        sums[i] = zero(sums)
    totals, numbers = flat(sums), flat(values)
    for slot in range(length[0] * WIDTH):
        target, value = targets[slot], numbers[sources[slot]]
        if weights is None:
            totals[target] += value
        else:
            totals[target] = fma(value, weights[arcs[slot]], totals[target])


def sum_masked(
    sums: Vectors,
    values: Vectors,
    nodes: int,
    masks: Vectors,
    members: Numbers,
    starts: Numbers,
    partners: Numbers,
    weights: Numbers,
    size: int,
    directed: bool | None,
) -> None:
    """Sum over the edges whose bit is set, in each lane. An edge that is off adds zero.

    Edges are sorted by their first end. Each node gets its terms in the order of `sum_listed`, and a
    self-loop counts once because `total` is written last.
    """
    for i in range(nodes):
        sums[i] = zero(sums)
    for row in range(size):
        node = members[row]
        own, total = to_bits(values[node]), sums[node]
        for edge in range(starts[row], starts[row + 1]):
            on = spread_top_bit(masks[edge >> 6] << (~edge & 63))
            partner = partners[edge]
            if directed is None:
                total = _add(
                    total, from_bits(to_bits(values[partner]) & on), weights, 2 * edge + (partner != node)
                )
                sums[partner] = _add(sums[partner], from_bits(own & on), weights, 2 * edge)
            else:
                sums[partner] = _add(sums[partner], from_bits(own & on), weights, edge)
        if directed is None:
            sums[node] = total
