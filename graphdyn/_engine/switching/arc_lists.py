"""Turning the ranks of the pieces that are on into a list of arcs."""

import numpy as np

from ... import _checks
from ..arcs.wiring import Wiring
from ..runtime import control as c
from ..runtime.buffers import vectors
from ..runtime.calls import Call
from ..runtime.records import ArcList
from ..simd.lanes import WIDTH, Numbers, Vectors, flat, inlined
from .base import Ranks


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
    on: Ranks,
    out: ArcList,
    filled: Numbers,
    ways: int,
    spare: int,
    arc_sources: Numbers,
    arc_targets: Numbers,
) -> None:
    """Turn a listed graph's ranks into arcs, `ways` for each edge, with the lanes interleaved."""
    (ranks, counts, capacity, lanes), (length, sources, targets, arcs) = on, out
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
    on: Ranks,
    out: ArcList,
    filled: Numbers,
    ways: int,
    spare: int,
    members: Numbers,
    first_ranks: Numbers,
    starts: Numbers,
    skipped: Numbers,
) -> None:
    """Do as `list_arcs` for an unlisted graph, given each row's first rank and the columns that it skips."""
    (ranks, counts, capacity, lanes), (length, sources, targets, _) = on, out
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


def list_bytes(wiring: Wiring) -> int:
    """Return the memory that one lane's list of arcs takes."""
    return wiring.capacity * (8 + 12 * wiring.ways) if wiring.switches else 0


def list_active_arcs(
    wiring: Wiring, control: np.ndarray, clock: np.ndarray, lanes: int, capacity: int, spare: int
) -> tuple[ArcList, list[Call]]:
    """Return a list of the arcs that are on, and the calls that fill it. Unused slots point to `spare`."""
    assert wiring.switching is not None
    _checks.fits_in_memory(
        list_bytes(wiring) * lanes, "The list of edges that are on", "Lower p or use fewer nodes."
    )
    rows = -(-capacity * wiring.ways * lanes // WIDTH)
    arcs = ArcList(np.zeros(1, np.int64), *(vectors(rows, np.int32) for _ in range(3)))
    arcs.targets[:] = spare + np.arange(WIDTH)
    on = Ranks(np.empty(capacity * lanes), np.zeros(lanes, np.int64), capacity, lanes)
    shared = dict(
        clock=clock, on=on, out=arcs.flat(), filled=np.zeros(lanes, np.int64), ways=wiring.ways, spare=spare
    )
    if wiring.listed:
        sources, targets = (ends[wiring.owners] for ends in wiring.ends())
        listing = Call(list_arcs, **shared, arc_sources=sources, arc_targets=targets)
    else:
        firsts, starts, skipped = wiring.ranking
        listing = Call(
            list_unlisted_arcs,
            **shared,
            members=wiring.members,
            first_ranks=firsts,
            starts=starts,
            skipped=skipped,
        )
    return arcs, [*wiring.switching.rank_calls(control, clock, on), listing]
