"""Drawing the edges that are on. An edge's rank is its place in the graph's sorted edge list.

There are two ways to draw, which give different sequences: a mask bit for every edge, or skipping
from one edge that is on to the next. Either can be turned into a list of arcs.
"""

import numpy as np

from . import control as c
from .elementary import log_of_normal, maximum, uniform
from .lanes import (
    WIDTH,
    Numbers,
    Vector,
    Vectors,
    any_lane,
    as_number,
    flat,
    floor,
    from_bits,
    inlined,
    invert,
    lane_numbers,
    lane_of,
    leading_zeros,
    splat,
    spread_top_bit,
    to_bits,
    zero,
)
from .randomness import STRIDE, mix
from .stepping import lower_barrier


@inlined
def bound_step(control: Vectors, last: Vector, following: Vector) -> None:
    """Take note of a layer's switches on either side of now."""
    lower_barrier(control, following)
    control[c.ANCHOR] = maximum(control[c.ANCHOR], last)


def tick(control: Vectors, clock: Vectors) -> None:
    """Find a layer's interval, its random stream and the switches on either side of now."""
    tau = clock[c.TAU]
    interval = floor(control[c.T] * (1 + c.SAME_TIME) / tau)
    clock[c.CHANGED] = as_number(invert(interval == clock[c.INTERVAL]))
    clock[c.INTERVAL] = interval
    clock[c.STREAM] = from_bits(mix(to_bits(clock[c.KEY]) + to_bits(interval + 2.0**52) * STRIDE))
    bound_step(control, interval * tau, (interval + 1.0) * tau)


def draw_masks(masks: Vectors, words: int, changed: Vectors, stream: Vectors, p_digits: Vectors) -> None:
    """Set each bit with probability p; edge e is in word e // 64, counting from the top bit.

    Each bit's uniform number is compared with p one binary digit at a time, 64 edges at once. Every
    digit decides half of those still open, so a word takes about eight draws.
    """
    if not any_lane(changed[0] > 0.0):
        return
    for word in range(words):
        on, undecided = zero(masks), invert(zero(masks))
        digits, counter = to_bits(p_digits[0]), to_bits(stream[0]) + np.uint64(64 * word) * STRIDE
        while any_lane((undecided != 0) & (digits != 0)):
            counter += STRIDE
            digit, differs = spread_top_bit(digits), mix(counter)
            on |= undecided & differs & digit
            undecided &= invert(differs)
            digits <<= 1
        masks[word] = on


def rank_masks(
    clock: Vectors, ranks: Numbers, counts: Numbers, capacity: int, edges: int, lanes: int, masks: Numbers
) -> None:
    """List the ranks of the set bits."""
    for lane in range(lanes):
        if flat(clock)[c.CHANGED * WIDTH + lane] > 0.0:
            count = 0
            for word in range((edges + 63) >> 6):
                bits = masks[word * lanes + lane]
                while bits != 0 and count < capacity:
                    skipped = leading_zeros(bits)
                    rank = 64 * word + skipped
                    ranks[lane * capacity + count] = rank
                    count += rank < edges
                    bits ^= np.uint64(1) << np.uint64(63 - skipped)
            counts[lane] = count


def rank_skips(
    clock: Vectors, ranks: Numbers, counts: Numbers, capacity: int, edges: int, lanes: int
) -> None:
    """List the ranks of the edges that are on by drawing the geometric gaps between them."""
    for lane in range(lanes):
        if flat(clock)[c.CHANGED * WIDTH + lane] > 0.0:
            counter = splat(lane_of(to_bits(clock[c.STREAM]), lane)) + (lane_numbers() + 1) * STRIDE
            scale, rank, count = lane_of(clock[c.SKIP_SCALE], lane), -1.0, 0
            while rank < edges and count + WIDTH <= capacity:
                gaps = floor(log_of_normal(uniform(mix(counter), 52)) * scale) + 1.0
                for k in range(WIDTH):
                    rank += lane_of(gaps, k)
                    ranks[lane * capacity + count] = rank
                    count += rank < edges
                counter += splat(WIDTH) * STRIDE
            counts[lane] = count


@inlined
def _close_lists(
    targets: Numbers, filled: Numbers, counts: Numbers, length: Numbers, ways: int, lanes: int, spare: int
) -> None:
    """Point the slots that are no longer used at the spare node, and find the longest list."""
    longest = 0
    for lane in range(lanes):
        used = counts[lane] * ways
        for slot in range(used, filled[lane]):
            targets[slot * lanes + lane] = spare + lane
        filled[lane] = used
        longest = max(longest, used)
    length[0] = (longest * lanes + WIDTH - 1) // WIDTH


def list_arcs(
    clock: Vectors,
    ranks: Numbers,
    counts: Numbers,
    capacity: int,
    sources: Numbers,
    targets: Numbers,
    filled: Numbers,
    length: Numbers,
    ways: int,
    lanes: int,
    spare: int,
    arcs: Numbers,
    arc_sources: Numbers,
    arc_targets: Numbers,
) -> None:
    """Turn a listed graph's ranks into arcs, `ways` for each edge, with the lanes interleaved."""
    for lane in range(lanes):
        if flat(clock)[c.CHANGED * WIDTH + lane] > 0.0:
            for k in range(counts[lane]):
                first = int(ranks[lane * capacity + k]) * ways
                for way in range(ways):
                    slot, arc = (k * ways + way) * lanes + lane, first + way
                    sources[slot] = arc_sources[arc] * lanes + lane
                    targets[slot] = arc_targets[arc] * lanes + lane
                    arcs[slot] = arc
    _close_lists(targets, filled, counts, length, ways, lanes, spare)


def list_unlisted_arcs(
    clock: Vectors,
    ranks: Numbers,
    counts: Numbers,
    capacity: int,
    sources: Numbers,
    targets: Numbers,
    filled: Numbers,
    length: Numbers,
    ways: int,
    lanes: int,
    spare: int,
    members: Numbers,
    first_ranks: Numbers,
    starts: Numbers,
    skipped: Numbers,
) -> None:
    """Do as `list_arcs` for an unlisted graph, given each row's first rank and the columns that it skips."""
    for lane in range(lanes):
        if flat(clock)[c.CHANGED * WIDTH + lane] > 0.0:
            row = passed = 0
            for k in range(counts[lane]):
                rank = int(ranks[lane * capacity + k])
                while first_ranks[row + 1] <= rank:
                    row += 1
                passed = max(passed, starts[row])
                column = rank - first_ranks[row] + passed - starts[row] + (row + 1 if ways == 2 else 0)
                while passed < starts[row + 1] and skipped[passed] <= column:
                    passed += 1
                    column += 1
                slot = k * ways * lanes + lane
                source, target = members[row] * lanes + lane, members[column] * lanes + lane
                sources[slot], targets[slot] = source, target
                if ways == 2:
                    sources[slot + lanes], targets[slot + lanes] = target, source
    _close_lists(targets, filled, counts, length, ways, lanes, spare)
