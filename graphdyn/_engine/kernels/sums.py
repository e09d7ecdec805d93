"""Summing a value over the edges into each node: all that a split coupling needs from a graph."""

import math

from .elementary import maximum
from .lanes import (
    WIDTH,
    Numbers,
    Vector,
    Vectors,
    absolute,
    any_lane,
    flat,
    fma,
    from_bits,
    inlined,
    invert,
    lane_of,
    load_from,
    prefetch,
    splat,
    spread_top_bit,
    store_from,
    to_bits,
    where,
    zero,
)

GROUP = 4
LOOK_AHEAD = 128  # arcs
_SWAMPING = 1 + 2.0**-8


@inlined
def _add(total: Vector, value: Vector, weights: Numbers, arc: int) -> Vector:
    if weights is None:
        return total + value
    return fma(value, weights[arc], total)


def sum_stencils(
    first: int,
    last: int,
    sums: Numbers,
    values: Numbers,
    grains: Numbers,
    runs: Numbers,
    offsets: Numbers,
    weights: Numbers,
) -> None:
    """Sum over runs of consecutive nodes whose arcs have the same offsets and weights, as in a lattice.

    This is for a single run, in which a vector holds consecutive nodes. Each row of `runs` has the first
    node, the count of at least `GROUP` vectors, and where its offsets start and end. `grains` says where
    each grain's runs start.
    """
    for run in range(grains[first], grains[last]):
        start, count = runs[4 * run], runs[4 * run + 1]
        # Groups start on whole vectors, but for the first and the last, which overlap their neighbours.
        for aligned in range(start - start % WIDTH, start + count, GROUP * WIDTH):
            node = min(max(aligned, start), start + count - GROUP * WIDTH)
            s0 = s1 = s2 = s3 = splat(0.0)
            for tap in range(runs[4 * run + 2], runs[4 * run + 3]):
                at, weight = node + offsets[tap], weights[tap]
                s0, s1 = (
                    fma(load_from(values, at), weight, s0),
                    fma(load_from(values, at + WIDTH), weight, s1),
                )
                s2 = fma(load_from(values, at + 2 * WIDTH), weight, s2)
                s3 = fma(load_from(values, at + 3 * WIDTH), weight, s3)
            store_from(sums, node, s0)
            store_from(sums, node + WIDTH, s1)
            store_from(sums, node + 2 * WIDTH, s2)
            store_from(sums, node + 3 * WIDTH, s3)


def pair_up(first: int, last: int, pairs: Numbers, one: Numbers, other: Numbers) -> None:
    """Put two values of each node side by side, so that an arc fetches both at once."""
    for node in range(first, last):
        pairs[2 * node], pairs[2 * node + 1] = one[node], other[node]


@inlined
def _put(sums: Vectors, second: Numbers, node: int, total: Vector) -> None:
    if second is None:
        sums[node] = total
    else:
        flat(sums)[node], second[node] = lane_of(total, 0), lane_of(total, 1)


def sum_fixed(
    begin: int,
    end: int,
    sums: Vectors,
    second: Numbers,
    values: Vectors,
    grains: Numbers,
    runs: Numbers,
    targets: Numbers,
    sources: Numbers,
    weights: Numbers,
    coming: Numbers,
) -> None:
    """Sum over a listed graph, whose targets come in runs of equal in-degree, `GROUP` at a time.

    Each row of `runs` has the degree, the count of targets, and where they and their arcs start. With
    `second`, the values are pairs, and it gets the other sum. In a graph too large for the cache,
    `coming` holds the sources from `LOOK_AHEAD` arcs on, whose values are fetched early.
    """
    for run in range(grains[begin], grains[end]):
        degree, count, row, first = runs[4 * run], runs[4 * run + 1], runs[4 * run + 2], runs[4 * run + 3]
        for _ in range(count // GROUP):
            s0 = s1 = s2 = s3 = zero(values)
            for arc in range(first, first + degree):
                if coming is not None:
                    for k in range(GROUP):
                        prefetch(values, coming[first + (arc - first) * GROUP + k])
                s0 = _add(s0, values[sources[arc]], weights, arc)
                s1 = _add(s1, values[sources[arc + degree]], weights, arc + degree)
                s2 = _add(s2, values[sources[arc + 2 * degree]], weights, arc + 2 * degree)
                s3 = _add(s3, values[sources[arc + 3 * degree]], weights, arc + 3 * degree)
            _put(sums, second, targets[row], s0)
            _put(sums, second, targets[row + 1], s1)
            _put(sums, second, targets[row + 2], s2)
            _put(sums, second, targets[row + 3], s3)
            row, first = row + GROUP, first + GROUP * degree
        for _ in range(count % GROUP):
            total = zero(values)
            for arc in range(first, first + degree):
                if coming is not None:
                    prefetch(values, coming[arc])
                total = _add(total, values[sources[arc]], weights, arc)
            _put(sums, second, targets[row], total)
            row, first = row + 1, first + degree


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


def open_gates(
    gates: Vectors,
    blocks: int,
    spare: int,
    length: Numbers,
    targets: Numbers,
    arcs: Numbers,
    owners: Numbers,
    weights: Numbers,
    lanes: int,
) -> None:
    """Give every arc of the graph its present weight, from the list of those that are on."""
    for i in range(blocks):
        gates[i] = zero(gates)
    for slot in range(length[0] * WIDTH):
        if targets[slot] < spare:
            flat(gates)[owners[arcs[slot]] * lanes + slot % lanes] += weights[arcs[slot]]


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
                total = _add(
                    total, from_bits(to_bits(values[partner]) & on), weights, 2 * edge + (partner != node)
                )
                sums[partner] = _add(sums[partner], from_bits(own & on), weights, 2 * edge)
            else:
                sums[partner] = _add(sums[partner], from_bits(own & on), weights, edge)
        if directed is None:
            sums[node] = total
